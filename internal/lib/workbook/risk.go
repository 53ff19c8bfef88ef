package workbook

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// Risk is [frame.Traits.Risk] for a workbook.
func Risk(c frame.Column) (frame.Risk, bool) {
	const (
		longNumber = "has no number of over 15 digits, and would have those as text"
		fineTime   = "keeps time in milliseconds"
		otherYears = "has no date before 1900 or after 9999, and would have those as text"
	)
	risk := func(kind, reason string, count func(arrow.Array) int) (frame.Risk, bool) {
		return frame.Risk{Kind: kind, Reason: reason, Count: count}, true
	}
	switch t := c.Type; {
	case c.Role.Companion() && t.Depth > 0, t.Depth == 0 && (t.Base == frame.UUID || t.Base == frame.Point || t.Base == frame.Duration):
	case c.Role == frame.Zone:
		return risk("zone", "keeps times in UTC, with no zone", countAll)
	case c.Role == frame.Nanos:
		return risk("time", fineTime, countAll)
	case isWrittenAsText(t):
		return risk("text", "cuts a cell's text at 32,767 characters", countLongTexts(t))
	case t.Base == frame.Int || t.Base == frame.Uint:
		return risk("integer", longNumber, countLongNumbers)
	case t.Base == frame.Decimal && t.Precision > scalar.FloatDigits:
		return risk("decimal", longNumber, countLongNumbers)
	case t.Base == frame.Float || t.Base == frame.Float32:
		return risk("nan", "has no NaN, infinity or number below 2.2e-308, and would have those as text", countSpecials)
	case t.Base == frame.Date:
		return risk("date", otherYears, counting(func(days arrow.Date32) bool { return days < 2-unixDay || days >= endDay-unixDay }))
	case t.Base == frame.LocalTime || t.Base == frame.Time:
		return risk("time", fineTime, counting(func(micros arrow.Time64) bool { return micros%1000 != 0 }))
	case t.Base == frame.LocalDateTime || t.Base == frame.DateTime:
		return risk("time", fineTime+", and "+otherYears,
			counting(func(micros arrow.Timestamp) bool { return micros%1000 != 0 || !holdsMoment(int64(micros)) }))
	}
	return frame.Risk{}, false
}

func countAll(column arrow.Array) int { return column.Len() - column.NullN() }

func countRows(column arrow.Array, changes func(row int) bool) (count int) {
	for row := range column.Len() {
		if column.IsValid(row) && changes(row) {
			count++
		}
	}
	return count
}

func counting[T any](changes func(T) bool) func(arrow.Array) int {
	return func(column arrow.Array) int {
		values := column.(interface{ Value(int) T })
		return countRows(column, func(row int) bool { return changes(values.Value(row)) })
	}
}

func countLongNumbers(column arrow.Array) int {
	integers, _ := column.(*array.Int64)
	return countRows(column, func(row int) bool {
		if integers != nil && math.Abs(float64(integers.Value(row))) < 1e15 {
			return false
		}
		return !holdsNumber(frame.Decimal, value.AppendText(nil, value.At(column, row)))
	})
}

func countSpecials(column arrow.Array) int {
	if _, isNarrow := column.(*array.Float32); isNarrow {
		return counting(func(f float32) bool { return !holdsFloat(float64(f)) })(column)
	}
	return counting(func(f float64) bool { return !holdsFloat(f) })(column)
}

func countLongTexts(t frame.Type) func(arrow.Array) int {
	isLong := func(text string, room int) bool { return len(cut(text, room)) < len(text) }
	if t.Depth == 0 && t.Base != frame.Bytes {
		return counting(func(text string) bool { return isLong(text, MaxText) })
	}
	return func(column arrow.Array) int {
		return countRows(column, func(row int) bool {
			v, room := value.At(column, row), MaxText
			if t.Companions() != nil { // whose columns are not at hand, so each item is taken to have the longest zone
				room -= countItems(v) * len(".123456789+00:00[America/Argentina/ComodRivadavia]")
			}
			return isLong(textOf(kit.CellOf(v)), room)
		})
	}
}

func countItems(v any) (count int) {
	list, isList := v.([]any)
	if !isList {
		return 1
	}
	for _, item := range list {
		count += countItems(item)
	}
	return count
}
