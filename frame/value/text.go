package value

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Text is a value as people read it: text as it is, bytes in base64, lists and maps as JSON.
func Text(v any) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case float64:
		return floatText(v, 64)
	case float32:
		return floatText(float64(v), 32)
	case []byte:
		return base64.StdEncoding.EncodeToString(v)
	case []any, map[string]any, Node, Relationship, Path:
		return string(AppendJSON(nil, v))
	}
	return fmt.Sprint(v)
}

// Brief is the start of a value's JSON, for messages.
func Brief(v any) string {
	const limit = 80
	text := string(AppendJSON(nil, v))
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}

// floatText always shows a point or an exponent, so that a float reads back as one.
func floatText(f float64, bits int) string {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	case math.IsNaN(f):
		return "NaN"
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.FormatFloat(f, 'e', -1, bits)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', -1, bits) + ".0"
	}
	return strconv.FormatFloat(f, 'f', -1, bits)
}

// AppendJSON appends a value as JSON. Numbers keep every digit. What JSON has no
// form for, such as a date or NaN, is its [Text] as a string.
func AppendJSON(buf []byte, v any) []byte {
	switch v := v.(type) {
	case nil, bool, int, int64, uint64, Decimal:
		return append(buf, Text(v)...)
	case float32, float64:
		if text := Text(v); json.Valid([]byte(text)) {
			return append(buf, text...)
		}
	case JSON:
		if compact := bytes.NewBuffer(buf); json.Compact(compact, []byte(v)) == nil {
			return compact.Bytes()
		}
	case []any:
		return appendJSONList(buf, v)
	case []string:
		return appendJSONList(buf, v)
	case map[string]any:
		names := slices.Sorted(maps.Keys(v))
		values := make([]any, len(names))
		for i, name := range names {
			values[i] = v[name]
		}
		return AppendJSONObject(buf, names, values)
	case Point:
		names, values := []string{"srid", "x", "y", "z"}, []any{int64(v.SRID), v.X, v.Y, v.Z}
		if !v.HasZ {
			names = names[:3]
		}
		return AppendJSONObject(buf, names, values)
	case Node:
		return AppendJSONObject(buf, []string{"id", "labels", "properties"}, []any{v.ID, v.Labels, v.Properties})
	case Relationship:
		return AppendJSONObject(buf, []string{"id", "type", "source", "target", "properties"}, []any{v.ID, v.Type, v.Source, v.Target, v.Properties})
	case Path:
		buf = appendJSONList(append(buf, `{"nodes":`...), v.Nodes)
		return append(appendJSONList(append(buf, `,"relationships":`...), v.Relationships), '}')
	}
	return appendJSONString(buf, Text(v))
}

// AppendJSONObject appends an object whose members keep the given order.
func AppendJSONObject(buf []byte, names []string, values []any) []byte {
	buf = append(buf, '{')
	for i, name := range names {
		if i > 0 {
			buf = append(buf, ',')
		}
		buf = AppendJSON(append(appendJSONString(buf, name), ':'), values[i])
	}
	return append(buf, '}')
}

func appendJSONList[T any](buf []byte, list []T) []byte {
	buf = append(buf, '[')
	for i, item := range list {
		if i > 0 {
			buf = append(buf, ',')
		}
		buf = AppendJSON(buf, item)
	}
	return append(buf, ']')
}

func appendJSONString(buf []byte, text string) []byte {
	out := bytes.NewBuffer(buf)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
