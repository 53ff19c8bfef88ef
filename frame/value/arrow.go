package value

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// RowAt reads one row of any batch, a value a column. It never fails; its shape suits frame.RowsOf.
func RowAt(batch arrow.RecordBatch, i int) ([]any, error) {
	row := make([]any, batch.NumCols())
	for j, column := range batch.Columns() {
		row[j] = At(column, i)
	}
	return row, nil
}

// At reads one value of an Arrow array of any type. The value outlives the array.
func At(column arrow.Array, i int) any {
	if column.IsNull(i) {
		return nil
	}
	switch a := column.(type) {
	case *array.Boolean:
		return a.Value(i)
	case interface{ Value(int) string }:
		return strings.Clone(a.Value(i))
	case interface{ Value(int) []byte }:
		return append([]byte{}, a.Value(i)...)
	case *array.Map:
		return mapAt(a, i)
	case array.ListLike:
		start, end := a.ValueOffsets(i)
		list := make([]any, end-start)
		for j := range list {
			list[j] = At(a.ListValues(), int(start)+j)
		}
		return list
	case *array.Struct:
		return structAt(a, i)
	case *array.Dictionary:
		return At(a.Dictionary(), a.GetValueIndex(i))
	case *array.SparseUnion:
		return At(a.Field(a.ChildID(i)), i)
	case *array.Null:
		return nil
	}
	if v, ok := numberAt(column, i); ok {
		return v
	}
	if v, ok := temporalAt(column, i); ok {
		return v
	}
	return column.ValueStr(i)
}

func numberAt(column arrow.Array, i int) (any, bool) {
	switch a := column.(type) {
	case *array.Int64:
		return a.Value(i), true
	case *array.Float64:
		return a.Value(i), true
	case *array.Int32:
		return int64(a.Value(i)), true
	case *array.Int16:
		return int64(a.Value(i)), true
	case *array.Int8:
		return int64(a.Value(i)), true
	case *array.Uint64:
		return a.Value(i), true
	case *array.Uint32:
		return int64(a.Value(i)), true
	case *array.Uint16:
		return int64(a.Value(i)), true
	case *array.Uint8:
		return int64(a.Value(i)), true
	case *array.Float32:
		return a.Value(i), true
	case *array.Decimal128:
		return Decimal{a.Value(i), int(a.DataType().(*arrow.Decimal128Type).Scale)}, true
	}
	return nil, false
}

func temporalAt(column arrow.Array, i int) (any, bool) {
	switch a := column.(type) {
	case *array.Date32:
		return Date{time.Unix(int64(a.Value(i))*secondsPerDay, 0).UTC()}, true
	case *array.Date64:
		return Date{a.Value(i).ToTime()}, true
	case *array.Time32:
		return timeOfDay(a.Value(i).ToTime(a.DataType().(*arrow.Time32Type).Unit)), true
	case *array.Time64:
		return timeOfDay(a.Value(i).ToTime(a.DataType().(*arrow.Time64Type).Unit)), true
	case *array.Timestamp:
		t := a.DataType().(*arrow.TimestampType)
		if t.TimeZone == "" {
			return LocalDateTime{a.Value(i).ToTime(t.Unit)}, true
		}
		return DateTime{a.Value(i).ToTime(t.Unit).In(zulu)}, true
	case *array.MonthDayNanoInterval:
		v := a.Value(i)
		clock := time.Unix(0, v.Nanoseconds)
		return Duration{int64(v.Months), int64(v.Days), clock.Unix(), clock.Nanosecond()}, true
	case *array.Duration:
		clock := arrow.Timestamp(a.Value(i)).ToTime(a.DataType().(*arrow.DurationType).Unit)
		return Duration{Seconds: clock.Unix(), Nanos: clock.Nanosecond()}, true
	}
	return nil, false
}

// timeOfDay gives text for what is none, such as the 24:00 of SQL, which a clock would show as midnight.
func timeOfDay(t time.Time) any {
	if t.Unix() < 0 || t.Unix() >= secondsPerDay {
		return fmt.Sprint(t.Truncate(time.Hour).Unix()/3600, t.Format(":04:05.999999999"))
	}
	return LocalTime{t}
}

func mapAt(a *array.Map, i int) map[string]any {
	entries := map[string]any{}
	start, end := a.ValueOffsets(i)
	for j := int(start); j < int(end); j++ {
		entries[Text(At(a.Keys(), j))] = At(a.Items(), j)
	}
	return entries
}

func structAt(a *array.Struct, i int) any {
	var names []string
	fields := map[string]any{}
	for j, field := range a.DataType().(*arrow.StructType).Fields() {
		names = append(names, field.Name)
		fields[field.Name] = At(a.Field(j), i)
	}
	srid, hasSRID := fields["srid"].(int64)
	x, hasX := fields["x"].(float64)
	y, hasY := fields["y"].(float64)
	z, hasZ := fields["z"].(float64)
	if hasSRID && hasX && hasY && slices.Equal(names, []string{"srid", "x", "y", "z"}) {
		return Point{int32(srid), x, y, z, hasZ}
	}
	return fields
}
