package xgtwire

import (
	"fmt"
	"net/netip"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/proto/xgtpb"
)

// Bad is told of each value that cannot be converted, which then becomes null.
type Bad func(row int, err error)

// Convert gives an array of any Arrow type the type of a column, as [Coerce] does
// for a value. The caller releases the result.
func Convert(mem memory.Allocator, from arrow.Array, to frame.Column, bad Bad) arrow.Array {
	address := to.Native == Native(xgtpb.UvalTypeEnum_IPADDRESS)
	if !address && to.Type.Base != frame.UUID && to.Type.Base != frame.JSON && value.Ordinary(from) {
		if converted := convertWhole(mem, from, to.Type.Arrow()); converted != nil {
			return converted
		}
	}
	return Build(mem, to.Type.Arrow(), from.Len(), bad, func(row int) (any, error) {
		v, err := Coerce(value.At(from, row), to.Type)
		if err == nil && address {
			return EachLeaf(v, checkAddress)
		}
		return v, err
	})
}

func checkAddress(v any) (any, error) {
	if _, err := netip.ParseAddr(value.Text(v)); err != nil {
		return nil, fmt.Errorf("%s is not an IP address", value.Brief(v))
	}
	return v, nil
}

// convertWhole is the quick way, for the conversions that most bytes go through. For others it is nil.
func convertWhole(mem memory.Allocator, from arrow.Array, to arrow.DataType) arrow.Array {
	if arrow.TypeEqual(from.DataType(), to) {
		from.Retain()
		return from
	}
	switch a := from.(type) {
	case *array.Float64:
		if to.ID() == arrow.FLOAT32 {
			return cast(a, a.Float64Values(), array.NewFloat32Builder(mem))
		}
	case *array.Float32:
		if to.ID() == arrow.FLOAT64 {
			return cast(a, a.Float32Values(), array.NewFloat64Builder(mem))
		}
	case *array.Int32:
		if to.ID() == arrow.INT64 {
			return cast(a, a.Int32Values(), array.NewInt64Builder(mem))
		}
	case *array.Timestamp:
		if to.ID() == arrow.TIMESTAMP && a.DataType().(*arrow.TimestampType).Unit == arrow.Microsecond {
			return cast(a, a.TimestampValues(), array.NewTimestampBuilder(mem, to.(*arrow.TimestampType)))
		}
	}
	return nil
}

type numeric interface {
	~int32 | ~int64 | ~float32 | ~float64
}

func cast[From, To numeric](from arrow.Array, values []From, to interface {
	array.Builder
	UnsafeAppend(To)
},
) arrow.Array {
	defer to.Release()
	to.Reserve(len(values))
	for i, v := range values {
		if from.IsNull(i) {
			to.AppendNull()
		} else {
			to.UnsafeAppend(To(v))
		}
	}
	return to.NewArray()
}

// Build makes an array of the values that at gives, which may be of [arrow.Duration] too.
func Build(mem memory.Allocator, to arrow.DataType, rows int, bad Bad, at func(row int) (any, error)) arrow.Array {
	builder := array.NewBuilder(mem, to)
	defer builder.Release()
	builder.Reserve(rows)
	for row := range rows {
		v, err := at(row)
		if err != nil {
			bad(row, err)
			v = nil
		}
		appendValue(builder, v)
	}
	return builder.NewArray()
}

func appendValue(b array.Builder, v any) {
	switch v := v.(type) {
	case []any:
		list := b.(*array.ListBuilder)
		list.Append(true)
		for _, item := range v {
			appendValue(list.ValueBuilder(), item)
		}
	case arrow.Duration:
		b.(*array.DurationBuilder).Append(v)
	default:
		value.Append(b, v)
	}
}

// EachLeaf replaces, in place, each value that is neither null nor a list.
func EachLeaf(v any, replace func(any) (any, error)) (_ any, err error) {
	switch v := v.(type) {
	case nil:
		return nil, nil
	case []any:
		for i := range v {
			if v[i], err = EachLeaf(v[i], replace); err != nil {
				return nil, err
			}
		}
		return v, nil
	}
	return replace(v)
}

// CountRows counts the rows of an array that have a value, at any depth, that passes a test.
func CountRows(column arrow.Array, test func(any) bool) (count int) {
	if column.NullN() == column.Len() {
		return 0
	}
	for row := range column.Len() {
		if anyLeaf(value.At(column, row), test) {
			count++
		}
	}
	return count
}

func anyLeaf(v any, test func(any) bool) bool {
	list, isList := v.([]any)
	for _, item := range list {
		if anyLeaf(item, test) {
			return true
		}
	}
	return !isList && v != nil && test(v)
}
