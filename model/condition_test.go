package model

import (
	"math"
	"math/big"
	"testing"

	"github.com/graphferry/graphferry/frame/value"
)

func TestOnlyNumbersAreOrderedAmongNumbers(t *testing.T) {
	hundred := big.NewRat(100, 1)
	for v, want := range map[any]int{math.Inf(1): 1, float32(math.Inf(-1)): -1, 99.5: -1} {
		if order, ordered := compare(v, hundred); order != want || !ordered {
			t.Errorf("%v against 100 gives %d, %t", v, order, ordered)
		}
	}
	for _, v := range []any{false, value.JSON(`{"a":1}`), []any{int64(101)}, math.NaN()} {
		if _, ordered := compare(v, hundred); ordered {
			t.Errorf("%v is ordered against 100", v)
		}
	}
}

func TestDurationsAreOrderedByLength(t *testing.T) {
	rising := []value.Duration{{Seconds: -1}, {Seconds: 9}, {Seconds: 9, Nanos: 1}, {Seconds: 10}, {Days: 2}, {Months: 1}}
	for i := range len(rising) - 1 {
		if order, ordered := compare(rising[i], rising[i+1]); order >= 0 || !ordered {
			t.Errorf("%s is not less than %s", rising[i], rising[i+1])
		}
	}
}
