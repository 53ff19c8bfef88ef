package xgtwire

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/proto/xgtpb"
)

var arrowBases = map[arrow.Type]frame.Base{
	arrow.NULL: frame.Text, arrow.BOOL: frame.Bool,
	arrow.INT8: frame.Int, arrow.INT16: frame.Int, arrow.INT32: frame.Int, arrow.INT64: frame.Int,
	arrow.UINT8: frame.Int, arrow.UINT16: frame.Int, arrow.UINT32: frame.Int, arrow.UINT64: frame.Uint,
	arrow.FLOAT32: frame.Float32, arrow.FLOAT64: frame.Float,
	arrow.STRING: frame.Text, arrow.LARGE_STRING: frame.Text, arrow.STRING_VIEW: frame.Text,
	arrow.BINARY: frame.Bytes, arrow.LARGE_BINARY: frame.Bytes, arrow.BINARY_VIEW: frame.Bytes, arrow.FIXED_SIZE_BINARY: frame.Bytes,
	arrow.DATE32: frame.Date, arrow.DATE64: frame.LocalDateTime, arrow.TIME32: frame.LocalTime, arrow.TIME64: frame.LocalTime,
	arrow.TIMESTAMP: frame.LocalDateTime, arrow.DURATION: frame.Duration, arrow.INTERVAL_MONTH_DAY_NANO: frame.Duration,
}

// TypeOfArrow finds the type that holds an Arrow type's values, to the microsecond.
func TypeOfArrow(dataType arrow.DataType) (t frame.Type, ok bool) {
	switch dt := dataType.(type) {
	case *arrow.MapType:
		return t, false
	case arrow.ListLikeType:
		t, ok = TypeOfArrow(dt.Elem())
		return t.List(), ok && t.Depth < frame.MaxDepth
	case *arrow.DictionaryType:
		return TypeOfArrow(dt.ValueType)
	case *arrow.Decimal128Type:
		return frame.Type{Base: frame.Decimal, Precision: int(dt.Precision), Scale: int(dt.Scale)}, 0 <= dt.Scale && dt.Scale <= dt.Precision
	case *arrow.StructType:
		return frame.Point.Type(), arrow.TypeEqual(dt, frame.Point.Type().Arrow())
	case *arrow.TimestampType:
		if dt.TimeZone != "" {
			return frame.DateTime.Type(), true
		}
	}
	t.Base, ok = arrowBases[dataType.ID()]
	return t, ok
}

// ColumnsOfArrow gives a column for each field of an Arrow schema.
func ColumnsOfArrow(schema *arrow.Schema) ([]frame.Column, error) {
	columns := make([]frame.Column, schema.NumFields())
	for i, field := range schema.Fields() {
		t, ok := TypeOfArrow(field.Type)
		if !ok {
			return nil, Errorf(xgtpb.ErrorCodeEnum_TYPE_ERROR, "column %q has Arrow's type %s, which is not supported", field.Name, field.Type)
		}
		columns[i] = frame.Column{Name: field.Name, Type: t, Property: field.Name}
	}
	return columns, nil
}
