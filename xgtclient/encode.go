package xgtclient

import (
	"cmp"
	"encoding/base64"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/xgtwire"
)

// A key on xGT is one column. For one of several parts, these further columns hold the parts as one text.
const (
	keyColumn    = "graphferry_key"
	sourceColumn = "graphferry_source"
	targetColumn = "graphferry_target"
)

// joinedKey is one such column, and the columns of its parts.
type joinedKey struct {
	name  string
	parts *[]string
}

func joinedKeys(f *frame.Frame) []joinedKey {
	keys := []joinedKey{{sourceColumn, &f.Source.Columns}, {targetColumn, &f.Target.Columns}}
	if f.Kind == frame.Vertex {
		keys = []joinedKey{{keyColumn, &f.Key}}
	}
	return slices.DeleteFunc(keys, func(key joinedKey) bool { return len(*key.parts) < 2 })
}

// sentAs has the type that goes in the place of each that xGT lacks.
var sentAs = map[frame.Base]frame.Base{
	frame.Float: frame.Float32, frame.Decimal: frame.Float32, frame.Bytes: frame.Text, frame.UUID: frame.Text, frame.JSON: frame.Text,
	frame.Time: frame.LocalTime, frame.DateTime: frame.LocalDateTime,
}

func wireType(t frame.Type) frame.Type {
	return frame.Type{Base: cmp.Or(sentAs[t.Base], t.Base), Depth: t.Depth}
}

// onWire is a held frame as xGT is told of it.
func onWire(f frame.Frame) frame.Frame {
	f.Columns = slices.Clone(f.Columns)
	for i, c := range f.Columns {
		f.Columns[i].Type = wireType(c.Type)
	}
	for _, key := range joinedKeys(&f) {
		f.Columns, *key.parts = append(f.Columns, frame.Column{Name: key.name, Type: frame.Text.Type()}), []string{key.name}
	}
	return f
}

// wireSchema is the schema of the batches that are uploaded to a held frame.
func wireSchema(f frame.Frame) *arrow.Schema {
	f = onWire(f)
	fields := f.Schema().Fields()
	for i, c := range f.Columns {
		if c.Type.Base == frame.Duration {
			fields[i].Type = xgtwire.MicrosType(c.Type.Depth)
		}
	}
	return arrow.NewSchema(fields, nil)
}

// encode gives the values of one variant of a batch as xGT takes them. The caller releases them.
func encode(mem memory.Allocator, batch arrow.RecordBatch, v frame.Variant, bad xgtwire.Bad) arrow.Array {
	column, to := batch.Column(v.Column), wireType(v.Type)
	build := func(leaf func(any) (any, error)) arrow.Array {
		field := frame.Field{Variants: []frame.Variant{v}}
		return xgtwire.Build(mem, to.Arrow(), column.Len(), bad, func(row int) (any, error) {
			whole, err := field.Value(batch, row)
			if err != nil {
				return nil, err
			}
			return xgtwire.EachLeaf(whole, leaf)
		})
	}
	switch v.Type.Base {
	case frame.Duration:
		return xgtwire.Micros(mem, column, v.Type.Depth, bad)
	case frame.Bytes:
		return build(func(bytes any) (any, error) { return value.Text(bytes), nil })
	case frame.Time: // whose column holds the wall clock, and not the time in UTC
		return build(func(clock any) (any, error) { return xgtwire.Coerce(clock, frame.LocalTime.Type()) })
	case frame.Point:
		to = frame.Type{Base: frame.Float32, Depth: v.Type.Depth + 1}
		return build(coordinates)
	}
	return xgtwire.Convert(mem, column, frame.Column{Type: to}, bad)
}

func coordinates(v any) (any, error) {
	p, _ := v.(value.Point)
	if p.HasZ {
		return []any{float32(p.X), float32(p.Y), float32(p.Z)}, nil
	}
	return []any{float32(p.X), float32(p.Y)}, nil
}

// decoded gives downloaded batches the types of a frame's columns, which are their first ones.
func (c *Client) decoded(f frame.Frame, batches xgtwire.Batches) xgtwire.Batches {
	schema := f.Schema()
	return xgtwire.Mapped(batches, func(batch arrow.RecordBatch) (_ arrow.RecordBatch, err error) {
		if int(batch.NumCols()) < len(f.Columns) {
			return nil, errChanged(f.Name)
		}
		typed := xgtwire.Assemble(schema, batch.NumRows(), func(i int) arrow.Array {
			return decode(c.config.Allocator, batch.Column(i), f.Columns[i].Type, func(_ int, bad error) {
				err = cmp.Or(err, frame.Errorf(frame.ErrData, "%s.%s: %w", f.Name, f.Columns[i].Name, bad))
			})
		})
		return typed, err
	})
}

func decode(mem memory.Allocator, column arrow.Array, to frame.Type, bad xgtwire.Bad) arrow.Array {
	build := func(leaf func(any) (any, error)) arrow.Array {
		return xgtwire.Build(mem, to.Arrow(), column.Len(), bad, func(row int) (any, error) {
			v, err := xgtwire.EachLeaf(value.At(column, row), leaf)
			if err != nil {
				return nil, err
			}
			return xgtwire.Coerce(v, to)
		})
	}
	switch {
	case arrow.TypeEqual(column.DataType(), to.Arrow()):
		column.Retain()
		return column
	case to.Base == frame.Bytes:
		return build(func(text any) (any, error) { return base64.StdEncoding.DecodeString(value.Text(text)) })
	case to.Base == frame.Decimal:
		return build(func(number any) (any, error) { return decimalOf(number, to), nil })
	case to.Base == frame.Float32 && countWide(column) > 0:
		bad(0, frame.Errorf(frame.ErrLoss, "a 64-bit float was put among the 32-bit ones: read the frame with a query"))
	}
	return xgtwire.Convert(mem, column, frame.Column{Type: to}, bad)
}

// decimalOf undoes the rounding of a decimal to a float, as far as it can.
func decimalOf(number any, to frame.Type) any {
	if wide, ok := number.(float64); ok && !isWide(wide) {
		number = float32(wide)
	}
	// The largest decimals of a type, all nines, round to a float just beyond it.
	limit := decimal128.GetScaleMultiplier(to.Precision - to.Scale).ToFloat32(0)
	if narrow, _ := number.(float32); narrow == limit || narrow == -limit {
		nines := decimal128.GetMaxValue(int32(to.Precision))
		if narrow < 0 {
			nines = nines.Negate()
		}
		return value.Decimal{Unscaled: nines, Scale: to.Scale}
	}
	return number
}
