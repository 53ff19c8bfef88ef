// Package neo4jfit knows what Neo4j can hold and how its statements are spelled,
// for the target that writes over Bolt and the one that writes import folders.
package neo4jfit

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// Property is a value as Neo4j stores it, or the reason why it cannot. It reuses lists.
func Property(v any) (any, error) {
	list, isList := v.([]any)
	if !isList {
		return single(v)
	}
	floats := false
	for i, item := range list {
		switch item := item.(type) {
		case nil:
			return nil, errors.New("Neo4j cannot store a list with a null in it")
		case []any, []byte:
			return nil, errors.New("Neo4j cannot store a list of lists or of bytes")
		case value.Point:
			if item.SRID != list[0].(value.Point).SRID {
				return nil, errors.New("Neo4j cannot store a list of points in several reference systems")
			}
		}
		var err error
		if list[i], err = single(item); err != nil {
			return nil, err
		}
		_, isFloat := list[i].(float64)
		floats = floats || isFloat
	}
	for i, item := range list { // a list has one type
		if n, isInt := item.(int64); isInt && floats {
			list[i] = float64(n)
		}
	}
	return list, nil
}

func single(v any) (any, error) {
	if p, isPoint := v.(value.Point); isPoint {
		return v, checkPoint(p)
	}
	plain, _ := scalar.Basic(v)
	return plain, nil
}

// Systems names the reference systems that Neo4j has, by SRID.
var Systems = map[int32]string{4326: "wgs-84", 4979: "wgs-84-3d", 7203: "cartesian", 9157: "cartesian-3d"}

func checkPoint(p value.Point) error {
	finite := !slices.ContainsFunc([]float64{p.X, p.Y, p.Z}, func(f float64) bool { return math.IsNaN(f) || math.IsInf(f, 0) })
	onEarth := p.SRID == 4326 || p.SRID == 4979
	switch {
	case Systems[p.SRID] == "" || p.HasZ != (p.SRID == 4979 || p.SRID == 9157):
		return fmt.Errorf("%s is not in a coordinate reference system that Neo4j has", p)
	case !finite || onEarth && (math.Abs(p.X) > 180 || math.Abs(p.Y) > 90):
		return fmt.Errorf("%s is outside its reference system", p)
	}
	return nil
}

// Risk tells of the numbers that only a float can stand for in Neo4j.
func Risk(c frame.Column) (frame.Risk, bool) {
	const floatDigits, integerDigits = 15, 18
	switch t := c.Type; {
	case t.Base == frame.Uint:
		return frame.Risk{Kind: "uint", Reason: "has no integer above 2^63-1", Count: Counter(Inexact)}, true
	case t.Base == frame.Decimal && t.Precision > floatDigits && (t.Scale > 0 || t.Precision > integerDigits):
		return frame.Risk{Kind: "decimal", Reason: "has no decimal, and a float keeps about 15 digits", Count: Counter(Inexact)}, true
	}
	return frame.Risk{}, false
}

// Inexact reports whether Neo4j would round a number, or one in a list.
func Inexact(v any) bool {
	if list, isList := v.([]any); isList {
		return slices.ContainsFunc(list, Inexact)
	}
	_, exact := scalar.Basic(v)
	return !exact
}

// Counter counts the values of a column that change.
func Counter(changes func(v any) bool) func(arrow.Array) int {
	return func(column arrow.Array) (count int) {
		for i := range column.Len() {
			if changes(value.At(column, i)) {
				count++
			}
		}
		return count
	}
}
