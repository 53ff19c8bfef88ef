package model

import (
	"testing"

	"github.com/graphferry/graphferry/frame/value"
)

func TestDurationsAreOrderedByLength(t *testing.T) {
	rising := []value.Duration{{Seconds: -1}, {Seconds: 9}, {Seconds: 9, Nanos: 1}, {Seconds: 10}, {Days: 2}, {Months: 1}}
	for i := range len(rising) - 1 {
		if order, ordered := compare(rising[i], rising[i+1]); order >= 0 || !ordered {
			t.Errorf("%s is not less than %s", rising[i], rising[i+1])
		}
	}
}
