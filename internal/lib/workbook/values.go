package workbook

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// Kind says what a cell's text stands for.
type Kind uint8

// The kinds of cell. Dates and times are in ISO 8601, to the millisecond.
const (
	Blank Kind = iota
	Text
	// Code is text that was marked as such, or a number whose format pads it with zeros, as that shows it.
	Code
	// Number has the fewest digits that give the stored value.
	Number
	Bool
	Date
	DateTime
	Time
	// Elapsed is written as 36:30:00.
	Elapsed
	// Error is one such as #DIV/0!.
	Error
	// Unsaved is a formula whose value the workbook lacks.
	Unsaved
	// NoDate is a number that has the format of a date or time, and is none.
	NoDate
)

// IsText reports whether a cell of the kind is text, marked or not.
func (k Kind) IsText() bool { return k == Text || k == Code }

// Faulty reports whether a cell of the kind has no value to give.
func (k Kind) Faulty() bool { return k >= Error }

func appendValid(to []byte, text string) []byte {
	return append(to, strings.ToValidUTF8(text, "\ufffd")...)
}

func (c *Contents) appendValue(to []byte, raw *rawCell) (_ []byte, kind Kind, err error) {
	var f *format
	if kind = Text; 0 <= raw.style && raw.style < len(c.styles) {
		if f = c.styles[raw.style].format; c.styles[raw.style].forText {
			kind = Code
		}
	}
	switch raw.stored {
	case asShared:
		to, err = c.strings.append(to, wholeNumber(raw.value))
		return to, kind, err
	case asText:
		return append(to, raw.value...), kind, nil
	case asError:
		return appendValid(to, raw.value), Error, nil
	case asBool:
		if truth, err := strconv.ParseBool(raw.value); err == nil {
			return strconv.AppendBool(to, truth), Bool, nil
		}
		return to, Bool, fmt.Errorf("%.40q is neither true nor false", raw.value)
	case asISO:
		to, kind = appendISO(to, raw.value, f)
		return to, kind, nil
	}
	if f == nil && isPlainInteger(raw.value) { // of which a program may have written more digits than a float has
		return append(to, raw.value...), Number, nil
	}
	n, err := scalar.ParseFloat(raw.value, 64)
	switch {
	case err != nil:
		return to, Number, fmt.Errorf("%.40q is no number", raw.value)
	case f == nil || f.kind == Code && (n < 0 || n != math.Trunc(n) || n >= 1e21):
		return appendNumber(to, n), Number, nil
	case f.kind == Code && isPlainInteger(raw.value) && n > 0:
		return f.appendCode(to, raw.value), Code, nil
	case f.kind == Code:
		return f.appendCode(to, strconv.FormatFloat(math.Abs(n), 'f', -1, 64)), Code, nil
	}
	to, kind = appendSerial(to, n, f.kind, c.book.from1904)
	return to, kind, nil
}

func isPlainInteger(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	for _, c := range []byte(digits) {
		if c-'0' > 9 {
			return false
		}
	}
	return len(digits) == 1 || len(digits) > 1 && digits[0] != '0'
}

// appendNumber writes a whole number without a point, while an integer holds it.
func appendNumber(to []byte, n float64) []byte {
	switch size := math.Abs(n); {
	case size >= 1<<63 && !math.IsInf(n, 0):
		return strconv.AppendFloat(to, n, 'e', -1, 64)
	case n == math.Trunc(n) && size < 1<<63:
		return strconv.AppendFloat(to, n, 'f', -1, 64)
	}
	return value.AppendFloat(to, n, 64)
}

// Rounded is a [Number] with a fraction as a spreadsheet shows it, which is to 15 digits: 0.3 for 0.30000000000000004.
func Rounded(number string) string {
	if len(number) <= scalar.FloatDigits || !strings.Contains(number, ".") {
		return number
	}
	n, _ := strconv.ParseFloat(number, 64) // which this package has written
	n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'e', scalar.FloatDigits-1, 64), 64)
	return string(appendNumber(nil, n))
}

// A date is stored as the days since an epoch, and these are in such days or in milliseconds.
const (
	dayMillis = 24 * 3600 * 1000
	// unixDay is 1 January 1970, and day1904 the epoch of the other date system.
	unixDay, day1904 = 25569, 1462
	// leapDay is 29 February 1900, which Excel counts, though there was none.
	leapDay = 60
	// endDay is the first of the year 10000, and firstDay that of the year 1.
	firstDay, endDay = -693593, 2958466
	// longestElapsed is within what a duration holds.
	longestElapsed = 100_000
)

func appendSerial(to []byte, days float64, kind Kind, from1904 bool) ([]byte, Kind) {
	if !(firstDay <= days && days < endDay) || kind == Elapsed && math.Abs(days) > longestElapsed {
		return appendNumber(to, days), NoDate
	}
	millis := int64(math.Round(days * dayMillis))
	switch inDay := 0 <= millis && millis < dayMillis; {
	case kind == Elapsed || kind == Time && millis < 0 && days > -longestElapsed:
		return appendElapsed(to, millis), Elapsed
	case inDay && (kind == Time || !from1904 && millis > 0):
		return append(to, value.LocalTime{Time: time.UnixMilli(millis).UTC()}.String()...), Time
	case from1904:
		millis += day1904 * dayMillis
	case millis == 0 || millis/dayMillis == leapDay: // the first is what a formula makes of an empty cell
		return appendNumber(to, days), NoDate
	case 0 < millis && millis < leapDay*dayMillis:
		millis += dayMillis
	}
	return appendMoment(to, time.UnixMilli(millis-unixDay*dayMillis).UTC(), kind)
}

// appendMoment keeps a time of day that the format hides.
func appendMoment(to []byte, t time.Time, kind Kind) ([]byte, Kind) {
	if kind == Date && t.UnixMilli()%dayMillis == 0 {
		return value.Date{Time: t}.Append(to), Date
	}
	return value.LocalDateTime{Time: t}.Append(to), DateTime
}

func appendElapsed(to []byte, millis int64) []byte {
	if millis < 0 {
		to, millis = append(to, '-'), -millis
	}
	if to = fmt.Appendf(to, "%02d:%02d:%02d", millis/3600_000, millis/60_000%60, millis/1000%60); millis%1000 != 0 {
		return bytes.TrimRight(fmt.Appendf(to, ".%03d", millis%1000), "0")
	}
	return to
}

// appendISO reads a date as strict workbooks have it, whose seconds may be 59.99999999999999850.
func appendISO(to []byte, text string, f *format) ([]byte, Kind) {
	kind, bare := DateTime, strings.TrimSuffix(text, "Z")
	if f != nil && f.kind != Code {
		kind = f.kind
	}
	if t, err := time.Parse(time.DateOnly, bare); err == nil {
		if f == nil {
			kind = Date
		}
		return appendMoment(to, t, kind)
	}
	t, err := time.Parse("2006-01-02T15:04:05", bare)
	if err != nil {
		t, err = time.Parse("2006-01-02T15:04:05", "1899-12-30T"+strings.TrimPrefix(bare, "T"))
	}
	if err == nil {
		t = t.Round(time.Millisecond)
		days := float64(t.UnixMilli())/dayMillis + unixDay
		if 0 <= days && days < 1 && kind != Elapsed {
			kind = Time
		}
		if kind == Elapsed || kind == Time && days < 1 {
			return appendSerial(to, days, kind, false)
		}
		return appendMoment(to, t, kind)
	}
	if d, err := scalar.ParseDuration(text); err == nil && d.Months == 0 {
		return appendSerial(to, float64(d.Days)+(float64(d.Seconds)+float64(d.Nanos)/1e9)*1000/dayMillis, Elapsed, false)
	}
	if scalar.ReadTemporal(text, "").Base != "" { // with an offset
		return append(to, text...), DateTime
	}
	return appendValid(to, text), NoDate
}
