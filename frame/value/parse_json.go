package value

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// ErrNotJSON is the error of [ParseJSON] for text that is no JSON.
var ErrNotJSON = errors.New("that is not JSON")

// ParseJSON reads JSON as a value. Integers keep every digit, and stay apart from floats.
func ParseJSON(text string) (any, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var v any
	if !json.Valid([]byte(text)) || decoder.Decode(&v) != nil {
		return nil, ErrNotJSON
	}
	return withNumbers(v)
}

func withNumbers(v any) (_ any, err error) {
	switch v := v.(type) {
	case json.Number:
		if strings.ContainsAny(v.String(), ".eE") {
			return v.Float64()
		}
		if n, err := v.Int64(); err == nil {
			return n, nil
		}
		return nil, fmt.Errorf("%s does not fit a 64-bit integer", v)
	case []any:
		for i := 0; i < len(v) && err == nil; i++ {
			v[i], err = withNumbers(v[i])
		}
	case map[string]any:
		for key := range v {
			if v[key], err = withNumbers(v[key]); err != nil {
				break
			}
		}
	}
	return v, err
}
