package model

import (
	"cmp"
	"math"
	"math/big"
	"reflect"
	"strings"
	"time"

	"github.com/graphferry/graphferry/frame/value"
)

// recency orders two values of a LatestBy, null first.
func recency(a, b any) int {
	switch {
	case a == nil && b == nil:
		return 0
	case a == nil:
		return -1
	case b == nil:
		return 1
	}
	order, _ := compare(a, b)
	return order
}

// compare orders two numbers, two times, two durations, or two other values of one type.
func compare(a, b any) (order int, ordered bool) {
	type instant interface{ UTC() time.Time }
	switch a := a.(type) {
	case string:
		text, ok := b.(string)
		return strings.Compare(a, text), ok
	case instant:
		if t, ok := b.(instant); ok {
			return a.UTC().Compare(t.UTC()), true
		}
	case int64, uint64, float32, float64, value.Decimal:
		if x, y, whole := integers(a, b); whole {
			return cmp.Compare(x, y), true
		}
		x, y := exact(a), exact(b)
		if x != nil && y != nil {
			return x.Cmp(y), true
		}
		return cmp.Compare(beyond(a), beyond(b)), (x != nil || beyond(a) != 0) && (y != nil || beyond(b) != 0)
	case value.Duration:
		if d, ok := b.(value.Duration); ok {
			return cmp.Or(cmp.Compare(seconds(a), seconds(d)), cmp.Compare(a.Nanos, d.Nanos)), true
		}
	default:
		return strings.Compare(value.Text(a), value.Text(b)), reflect.TypeOf(a) == reflect.TypeOf(b)
	}
	return 0, false
}

// seconds takes a month for 30 days, as the store does when it merges.
func seconds(d value.Duration) int64 { return (d.Months*30+d.Days)*24*60*60 + d.Seconds }

func integers(a, b any) (x, y int64, both bool) {
	x, first := a.(int64)
	y, second := b.(int64)
	return x, y, first && second
}

// exact is a number as it prints, or nil.
func exact(v any) *big.Rat {
	switch v := v.(type) {
	case *big.Rat:
		return v
	case int64:
		return big.NewRat(v, 1)
	case uint64, float32, float64, value.Decimal:
		number, _ := new(big.Rat).SetString(value.Text(v))
		return number
	}
	return nil
}

// beyond is 1 for infinity, -1 for its negative, and 0 for any other value.
func beyond(v any) int {
	if number := reflect.ValueOf(v); number.CanFloat() && math.IsInf(number.Float(), 0) {
		return cmp.Compare(number.Float(), 0)
	}
	return 0
}
