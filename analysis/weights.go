package analysis

import (
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
)

// Within these bounds, no sum, product or quotient of weights leaves the range of floats.
const leastWeight, mostWeight = 1e-100, 1e100

// scale reads the weights of a batch of edges.
type scale struct {
	frame    frame.Frame
	rows     arrow.RecordBatch
	property string
	field    frame.Field
	// numbers are the field's columns of numbers.
	numbers    []arrow.Array
	allowsZero bool
}

func (r Request) newScale(f frame.Frame, rows arrow.RecordBatch) *scale {
	s := &scale{frame: f, rows: rows, property: r.Weight, allowsZero: !slices.Contains(r.Algorithms, Betweenness)}
	s.field, _ = f.Fields().Property(r.Weight)
	for _, variant := range s.field.Variants {
		if variant.Type.Depth == 0 && variant.Type.Base.Numeric() {
			s.numbers = append(s.numbers, rows.Column(variant.Column))
		}
	}
	return s
}

func (s *scale) weigh(at int) (float64, error) {
	for _, column := range s.numbers {
		if column.IsNull(at) {
			continue
		}
		switch weight := floatAt(column, at); {
		case weight >= leastWeight && weight <= mostWeight || weight == 0 && s.allowsZero:
			return weight, nil
		case weight == 0:
			return 0, s.refuse(at, "betweenness needs weights above 0")
		case weight < 0:
			return 0, s.refuse(at, "a weight cannot be negative")
		}
		return 0, s.refuse(at, "a weight must be 0, or from 1e-100 to 1e100")
	}
	return 0, s.refuse(at, "each edge needs a number for its weight")
}

func floatAt(column arrow.Array, at int) float64 {
	switch column := column.(type) {
	case *array.Float64:
		return column.Value(at)
	case *array.Int64:
		return float64(column.Value(at))
	case *array.Float32:
		return float64(column.Value(at))
	}
	number, _ := strconv.ParseFloat(value.Text(value.At(column, at)), 64) // of a decimal or an unsigned integer
	return number
}

func (s *scale) refuse(at int, rule string) error {
	has := "no " + s.property
	if v, _ := s.field.Value(s.rows, at); v != nil {
		has = value.Brief(v) + " as its " + s.property
	}
	return frame.Errorf(frame.ErrData, "an edge of %s has %s, and %s: see %s. Leave such edges out with --where or --edges",
		s.frame.Name, has, rule, describe(s.frame, place{s.rows, at}))
}
