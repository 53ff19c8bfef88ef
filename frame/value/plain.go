package value

import (
	"math"
	"math/big"
	"strconv"
)

// Plain gives a single value as a database with one integer, one float and one text
// type holds it. A whole number stays an integer while it fits. A decimal is exact
// in a float that prints back the same number.
func Plain(v any) (plain any, exact bool) {
	switch v := v.(type) {
	case uint64:
		if v > math.MaxInt64 {
			return float64(v), false
		}
		return int64(v), true
	case float32:
		return float64(v), true
	case JSON:
		return string(v), true
	case Decimal:
		if whole := v.Unscaled.BigInt(); v.Scale == 0 && whole.IsInt64() {
			return whole.Int64(), true
		}
		number, _ := new(big.Rat).SetString(v.String())
		nearest, _ := number.Float64()
		printed, _ := new(big.Rat).SetString(strconv.FormatFloat(nearest, 'g', -1, 64))
		return nearest, v.Scale > 0 && printed.Cmp(number) == 0
	}
	return v, true
}
