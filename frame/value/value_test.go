package value_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/graphferry/graphferry/frame/value"
)

func ExampleAppendJSON() {
	paris, _ := value.Zone("Europe/Paris")
	row := map[string]any{"at": value.DateTime{Time: time.Date(2024, 7, 1, 12, 0, 0, 5, paris)}, "big": int64(1<<53 + 1), "whole": 2.0}
	fmt.Println(string(value.AppendJSON(nil, row)))
	// Output: {"at":"2024-07-01T12:00:00.000000005+02:00[Europe/Paris]","big":9007199254740993,"whole":2.0}
}

func TestText(t *testing.T) {
	for want, v := range map[string]any{
		"PT0S":              value.Duration{},
		"P1Y2M-3DT25H0.5S":  value.Duration{Months: 14, Days: -3, Seconds: 90_000, Nanos: 5e8},
		"PT-0.999999999S":   value.Duration{Seconds: -1, Nanos: 1},
		"PT-1M-0.5S":        value.Duration{Seconds: -61, Nanos: 5e8},
		"-0044-03-15":       value.Date{Time: time.Date(-44, 3, 15, 0, 0, 0, 0, time.UTC)},
		"+12345-01-01":      value.Date{Time: time.Date(12345, 1, 1, 0, 0, 0, 0, time.UTC)},
		"01:00:00+05:00":    value.Time{Time: time.Date(0, 1, 1, 1, 0, 0, 0, value.Offset(18000))},
		"01:00:00-00:25:21": value.Time{Time: time.Date(0, 1, 1, 1, 0, 0, 0, value.Offset(-1521))},
		"-0.050":            value.Decimal{Unscaled: decimal128.FromI64(-50), Scale: 3},
		"-0.0":              math.Copysign(0, -1),
		"1e+21":             1e21,
		`["NaN","<\"é>"]`:   []any{math.NaN(), `<"é>`},
	} {
		if got := value.Text(v); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
