package workbook

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/scalar"
	"github.com/graphferry/graphferry/internal/lib/xmlscan"
)

// Rows are encoded before it is known where they will stand. So they have these bytes, which
// XML never has, for the start of a row and for its number, and [Write] fills those in.
const (
	rowStart  = '\x01'
	rowNumber = '\x00'
)

// NullRow is the error in the first cell of a row that has only nulls, which would else be no row.
const NullRow = "#N/A"

// The styles of the cells that are written. Those of decimals follow, one for each scale.
const (
	generalStyle = iota
	headerStyle
	textStyle
	dateStyle
	dateTimeStyle
	fineDateTimeStyle
	timeStyle
	fineTimeStyle
	wholeStyle
	mostPlaces = 30
)

// Encoder turns rows into a sheet's XML. It is safe for concurrent use.
type Encoder struct{ columns []column }

type column struct {
	name string
	// base is text for all that is written as text.
	base  frame.Base
	style int
	// start is how its cells start.
	start string
}

// NewEncoder takes fields of one type each.
func NewEncoder(fields frame.Fields) *Encoder {
	e := &Encoder{}
	for i, field := range fields {
		t := field.Variants[0].Type
		c := column{name: field.Name, base: t.Base, start: `<c r="` + ColumnName(i) + string(rowNumber) + `"`}
		switch {
		case isWrittenAsText(t):
			c.base, c.style = frame.Text, textStyle
		case t.Base == frame.Int || t.Base == frame.Uint || t.Base == frame.Decimal:
			c.style = wholeStyle + min(t.Scale, mostPlaces)
		case t.Base == frame.Date:
			c.style = dateStyle
		case t.Base == frame.LocalDateTime || t.Base == frame.DateTime:
			c.style = dateTimeStyle
		case t.Base == frame.LocalTime || t.Base == frame.Time:
			c.style = timeStyle
		}
		e.columns = append(e.columns, c)
	}
	return e
}

// isWrittenAsText reports whether a sheet has no cells of a type.
func isWrittenAsText(t frame.Type) bool {
	switch t.Base {
	case frame.Text, frame.Bytes, frame.UUID, frame.JSON, frame.Duration, frame.Point:
		return true
	}
	return t.Depth > 0
}

// AppendRow appends a row that has a cell for each field.
func (e *Encoder) AppendRow(to []byte, row []kit.Cell) []byte {
	to = append(to, rowStart)
	empty := len(to)
	for i, cell := range row {
		if !cell.IsNull() {
			to = e.columns[i].appendCell(to, cell)
		}
	}
	if len(to) == empty {
		to = append(append(to, e.columns[0].start...), ` t="e"><v>`+NullRow+`</v></c>`...)
	}
	return append(to, "</row>"...)
}

func (e *Encoder) appendHeader(to []byte) []byte {
	to = append(to, rowStart)
	for i := range e.columns {
		to = e.columns[i].appendText(to, e.columns[i].name, headerStyle)
	}
	return append(to, "</row>"...)
}

func (c *column) open(to []byte, style int) []byte {
	return append(strconv.AppendInt(append(append(to, c.start...), ` s="`...), int64(style), 10), '"')
}

// appendCell writes as text what a cell cannot hold as a number or a date.
func (c *column) appendCell(to []byte, cell kit.Cell) []byte {
	const end = "</v></c>"
	switch c.base {
	case frame.Text:
	case frame.Bool:
		if to = append(append(to, c.start...), ` t="b"><v>`...); cell.Value() == true {
			return append(to, "1"+end...)
		}
		return append(to, "0"+end...)
	case frame.Int, frame.Uint, frame.Decimal, frame.Float, frame.Float32:
		opened := append(c.open(to, c.style), "><v>"...)
		if written := cell.AppendText(opened); holdsNumber(c.base, written[len(opened):]) {
			return append(written, end...)
		}
	default:
		if days, fine, held := serialOf(cell.Value()); held {
			style := c.style
			if fine {
				style++
			}
			return append(strconv.AppendFloat(append(c.open(to, style), "><v>"...), days, 'f', -1, 64), end...)
		}
	}
	return c.appendText(to, textOf(cell), textStyle)
}

func textOf(cell kit.Cell) string {
	if text, isText := cell.Text(); isText {
		return text
	} else if point, isPoint := cell.Value().(value.Point); isPoint {
		return string(value.AppendJSON(nil, point))
	}
	return string(cell.AppendText(nil))
}

// holdsNumber reports whether Excel keeps a number that is written with some digits.
func holdsNumber(base frame.Base, digits []byte) bool {
	if base == frame.Float || base == frame.Float32 {
		if digits[len(digits)-1] <= '9' && (len(digits) < len("1e-308") || digits[len(digits)-4] != '-') {
			return true
		}
		f, err := strconv.ParseFloat(string(digits), 64)
		return err == nil && holdsFloat(f)
	} else if len(digits) <= scalar.FloatDigits {
		return true
	}
	n, _ := scalar.ReadNumber(string(digits)) // which a cell has written
	significant, _ := n.Size()
	return significant <= scalar.FloatDigits
}

// holdsFloat is false for NaN and the infinities, and for the tiniest numbers, which Excel takes for zero.
func holdsFloat(f float64) bool {
	return f == 0 || 0x1p-1022 <= math.Abs(f) && math.Abs(f) <= math.MaxFloat64
}

// serialOf gives a date or time as days, in UTC and cut to the millisecond. Fine says that it has a fraction of a second.
func serialOf(v any) (days float64, fine, held bool) {
	var micros int64
	switch v := v.(type) {
	case value.LocalTime:
		return float64(value.Ticks(v)/1000) / dayMillis, v.Nanosecond() >= 1e6, true
	case value.Time:
		return serialOf(value.LocalTime{Time: v.UTC()})
	case value.Date:
		if v.Year() < 1900 || v.Year() > 9999 {
			return 0, false, false
		}
		micros = value.Ticks(v) * dayMillis * 1000
	default:
		micros = value.Ticks(v)
	}
	if !holdsMoment(micros) {
		return 0, false, false
	}
	millis := time.UnixMicro(micros).UnixMilli() + unixDay*dayMillis
	if millis < (leapDay+1)*dayMillis {
		millis -= dayMillis
	}
	return float64(millis) / dayMillis, millis%1000 != 0, true
}

// holdsMoment reports whether some microseconds since 1970 are within the years 1900 to 9999.
func holdsMoment(micros int64) bool {
	const day = dayMillis * 1000
	return (2-unixDay)*day <= micros && micros < (endDay-unixDay)*day
}

// appendText writes a cell of the type text, which no spreadsheet works out. Its style keeps it text when someone edits it.
func (c *column) appendText(to []byte, text string, style int) []byte {
	to = append(c.open(to, style), ` t="inlineStr"><is><t`...)
	if text != "" && (text[0] <= ' ' || text[len(text)-1] <= ' ') || len(text) > MaxText || strings.Contains(text, "\n") {
		to = append(to, ` xml:space="preserve"`...)
	}
	return append(appendEscaped(append(to, '>'), cut(text, MaxText)), "</t></is></c>"...)
}

// cut leaves as much of a text as has some units of UTF-16.
func cut(text string, units int) string {
	if len(text) > units {
		for i, r := range text {
			if units -= utf16.RuneLen(r); units < 0 {
				return text[:i]
			}
		}
	}
	return text
}

// appendEscaped gives what XML cannot have, and what looks like an escape, the escapes of a workbook.
func appendEscaped(to []byte, text string) []byte {
	if xmlscan.Holds(text) && !strings.Contains(text, "_x") {
		return xmlscan.AppendText(to, text)
	}
	done := 0
	for i, r := range text {
		if xmlscan.Forbidden(r) || r == '_' && passesForEscape(text[i:]) {
			to, done = fmt.Appendf(xmlscan.AppendText(to, text[done:i]), "_x%04X_", r), i+utf8.RuneLen(r)
		}
	}
	return xmlscan.AppendText(to, text[done:])
}

// passesForEscape reports whether text starts as an escape does, or will once its next character is one.
func passesForEscape(text string) bool {
	if _, is := escapeAt(text); !is {
		return false
	}
	next, _ := utf8.DecodeRuneInString(text[escapeBytes-1:])
	return next == '_' || xmlscan.Forbidden(next)
}
