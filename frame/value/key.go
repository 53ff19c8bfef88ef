package value

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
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
		return binary.AppendVarint(append(buf, 'i'), v)
	case float64:
		if math.IsNaN(v) {
			v = math.NaN()
		}
		return binary.BigEndian.AppendUint64(append(buf, 'd'), math.Float64bits(v))
	case string:
		return append(binary.AppendUvarint(append(buf, 's'), uint64(len(v))), v...)
	case []any:
		buf = binary.AppendUvarint(append(buf, 'l'), uint64(len(v)))
		for _, item := range v {
			buf = AppendKey(buf, item)
		}
		return buf
	}
	return AppendKey(append(fmt.Appendf(append(buf, 'o'), "%T", v), 0), Text(v))
}

// Same reports whether two values are the same in type and content.
func Same(a, b any) bool { return bytes.Equal(AppendKey(nil, a), AppendKey(nil, b)) }
