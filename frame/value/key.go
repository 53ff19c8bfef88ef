package value

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// AppendKey appends bytes that two values share only if they are the same in type
// and content. No key is the start of another. All NaNs are the same, and 0.0 is not -0.0.
func AppendKey(buf []byte, v any) []byte {
	switch v := v.(type) {
	case nil:
		return append(buf, 'n')
	case bool:
		if v {
			return append(buf, 't')
		}
		return append(buf, 'f')
	case int64:
		return appendIntKey(buf, v)
	case float64:
		if math.IsNaN(v) {
			v = math.NaN()
		}
		return binary.BigEndian.AppendUint64(append(buf, 'd'), math.Float64bits(v))
	case string:
		return appendTextKey(buf, v)
	case []any:
		buf = binary.AppendUvarint(append(buf, 'l'), uint64(len(v)))
		for _, item := range v {
			buf = AppendKey(buf, item)
		}
		return buf
	}
	return AppendKey(append(fmt.Appendf(append(buf, 'o'), "%T", v), 0), Text(v))
}

func appendIntKey(buf []byte, n int64) []byte { return binary.AppendVarint(append(buf, 'i'), n) }

func appendTextKey(buf []byte, text string) []byte {
	return append(binary.AppendUvarint(append(buf, 's'), uint64(len(text))), text...)
}

// AppendKeyAt is [AppendKey] for a value of a column.
func AppendKeyAt(buf []byte, column arrow.Array, i int) []byte {
	switch usual := column.(type) { // whose values need not be copied or boxed
	case *array.String:
		if usual.IsValid(i) {
			return appendTextKey(buf, usual.Value(i))
		}
	case *array.Int64:
		if usual.IsValid(i) {
			return appendIntKey(buf, usual.Value(i))
		}
	}
	return AppendKey(buf, At(column, i))
}

// AppendIdentity appends what some columns of a row hold. Unlike [AppendKey], and like databases, it takes -0.0 for 0.0.
func AppendIdentity(buf []byte, columns []arrow.Array, row int) []byte {
	for _, column := range columns {
		if floats, ok := column.(*array.Float64); ok && floats.IsValid(row) && floats.Value(row) == 0 {
			buf = AppendKey(buf, 0.0)
		} else {
			buf = AppendKeyAt(buf, column, row)
		}
	}
	return buf
}

// Same reports whether two values are the same in type and content.
func Same(a, b any) bool { return bytes.Equal(AppendKey(nil, a), AppendKey(nil, b)) }
