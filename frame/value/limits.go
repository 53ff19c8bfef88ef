package value

import (
	"errors"
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// The widest values that columns hold.
const (
	maxDateYear        = 5_000_000
	maxDateTimeYear    = 290_000
	maxDurationSeconds = math.MaxInt64/int64(time.Second) - 1
	secondsPerDay      = 86_400
)

// Check refuses a value that no column can hold.
func Check(v any) error {
	switch v := v.(type) {
	case string:
		if !utf8.ValidString(v) {
			return errors.New("the text is not UTF-8")
		}
	case []any:
		for _, item := range v {
			if err := Check(item); err != nil {
				return err
			}
		}
	case Date:
		return checkYear(v, v.Year(), maxDateYear)
	case LocalDateTime:
		return checkYear(v, v.Year(), maxDateTimeYear)
	case DateTime:
		return checkYear(v, v.Year(), maxDateTimeYear)
	case Duration:
		if beyond(v.Months, math.MaxInt32) || beyond(v.Days, math.MaxInt32) || beyond(v.Seconds, maxDurationSeconds) {
			return fmt.Errorf("%s is too long: a duration holds 2^31 months, 2^31 days, and 292 years in hours, minutes and seconds", v)
		}
	}
	return nil
}

func checkYear(v fmt.Stringer, year int, limit int64) error {
	if beyond(int64(year), limit) {
		return fmt.Errorf("%s is outside the years -%d to %d", v, limit, limit)
	}
	return nil
}

func beyond(n, limit int64) bool { return n > limit || n < -limit }

// Ordinary reports whether an array of a frame's Arrow type has no date or time that is near or
// past its limits. Other programs write such, as 24:00 or infinity, and then each value needs [Check].
func Ordinary(column arrow.Array) bool {
	const (
		day     = secondsPerDay * 1e6
		days    = (maxDateYear - 1970) * 365
		instant = (maxDateTimeYear - 1970) * 365 * day
	)
	switch a := column.(type) {
	case *array.Date32:
		return within(a, a.Date32Values(), -days, days)
	case *array.Timestamp:
		return within(a, a.TimestampValues(), -instant, instant)
	case *array.Time64:
		return within(a, a.Time64Values(), 0, day-1)
	case array.ListLike:
		return Ordinary(a.ListValues())
	}
	return true
}

func within[T ~int32 | ~int64](column arrow.Array, values []T, least, most T) bool {
	for i, v := range values {
		if (v < least || v > most) && column.IsValid(i) {
			return false
		}
	}
	return true
}
