// Package value holds the Go form of every value that a frame can carry, and
// converts it to and from Arrow, text and JSON.
//
// A value is nil, bool, int64, uint64, float32, float64, string, []byte, []any,
// or one of this package's types. A query's answer may also hold a map[string]any.
package value

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// Decimal is the exact number Unscaled / 10^Scale.
type Decimal struct {
	Unscaled decimal128.Num
	Scale    int
}

func (d Decimal) String() string {
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(d.Scale)), nil)
	return new(big.Rat).SetFrac(d.Unscaled.BigInt(), unit).FloatString(d.Scale)
}

// JSON is the text of a JSON document.
type JSON string

// Point is a place in the reference system that SRID names. Z counts if HasZ.
type Point struct {
	SRID    int32
	X, Y, Z float64
	HasZ    bool
}

func (p Point) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "point({srid: %d, x: %s, y: %s", p.SRID, Text(p.X), Text(p.Y))
	if p.HasZ {
		text.WriteString(", z: " + Text(p.Z))
	}
	return text.String() + "})"
}

// Node is a vertex in a query's answer.
type Node struct {
	ID         any
	Labels     []string
	Properties map[string]any
}

// Relationship is an edge in a query's answer. Source and Target are the ids of its ends.
type Relationship struct {
	ID, Source, Target any
	Type               string
	Properties         map[string]any
}

// Path is a path in a query's answer.
type Path struct {
	Nodes         []Node
	Relationships []Relationship
}
