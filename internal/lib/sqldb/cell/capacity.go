package cell

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// Capacity is what a database's column holds. Databases round or trim much of
// what is beyond that without a word, so values are checked before they are sent.
type Capacity struct {
	// Type may be a decimal of any precision, where zero means no limit.
	Type frame.Type
	// Declared is the type as the database writes it.
	Declared string
	NotNull  bool
	// Size counts characters or bytes, and Bits an integer's. Zero means no limit.
	Size, Bits int
	Unsigned   bool
	// Digits are those of a second's fraction.
	Digits int
	// Numeric says that text which looks like a number is stored as an integer or a real.
	Numeric bool
	// Changes, if not nil, finds further values that the column would change.
	Changes func(v any) bool
}

var numbers = []frame.Base{frame.Bool, frame.Int, frame.Uint, frame.Float32, frame.Float, frame.Decimal}

// Takes reports whether the column can hold values of a type, as far as each of them fits.
func (c Capacity) Takes(t frame.Type) bool {
	switch from, to := t.Base, c.Type.Base; {
	case c.Type == frame.Text.Type():
		return from != frame.Bytes || t.Depth > 0
	case t.Depth != c.Type.Depth:
		return false
	case from == frame.Text:
		return to == frame.Text || to == frame.JSON || to == frame.UUID
	case from == frame.Date:
		return to == frame.Date || to == frame.LocalDateTime
	case from == frame.Time:
		return to == frame.LocalTime // its offset is in a companion
	default:
		return from == to || slices.Contains(numbers, from) && slices.Contains(numbers, to)
	}
}

// Misfits finds the rows that the column would refuse or change, and says why, with the SQLSTATE for it.
func (c Capacity) Misfits(v *Values, found func(row int, reason string)) {
	check, state := c.checker(v)
	if c.Numeric && v.stored.Base == frame.Text {
		check, state = keptAsNumber(v, check), "22003"
	}
	for row := 0; row < v.column.Len() && (check != nil || c.NotNull); row++ {
		if v.Null(row) {
			if c.NotNull {
				found(row, "it cannot be null (SQLSTATE 23502)")
			}
		} else if check != nil {
			if err := check(row); err != nil {
				found(row, fmt.Sprintf("%s does not fit %s: %v (SQLSTATE %s)", value.Brief(value.At(v.column, row)), c.Declared, err, state))
			}
		}
	}
}

// checker returns nil if every value fits.
func (c Capacity) checker(v *Values) (check func(row int) error, state string) {
	if list, isList := v.column.(*array.List); isList && c.Type.Depth > 0 {
		return c.listChecker(v, list)
	}
	fits, state := c.typeChecker(v)
	if c.Changes == nil {
		return fits, state
	}
	return func(row int) (err error) {
		if fits != nil {
			err = fits(row)
		}
		if err == nil && c.Changes(value.At(v.column, row)) {
			return errors.New("the column would pad, round or reformat it")
		}
		return err
	}, cmp.Or(state, "22000")
}

func (c Capacity) typeChecker(v *Values) (check func(row int) error, state string) {
	switch base := c.Type.Base; {
	case slices.Contains(numbers, base):
		if fits := c.numberChecker(v.from); fits != nil {
			check = func(row int) error { return fits(v.text(row)) }
		}
		return check, "22003"
	case c.Size > 0:
		return func(row int) error {
			size := v.Bytes(row)
			if base != frame.Bytes {
				size = utf8.RuneCount(v.text(row))
			}
			if size > c.Size {
				return fmt.Errorf("its length is %d", size)
			}
			return nil
		}, "22001"
	case (base == frame.UUID || base == frame.JSON) && v.from.Base != base:
		parse := textParser(base)
		return func(row int) error { _, err := parse(v.text(row)); return err }, "22018"
	case c.Type.Companions() != nil && v.from.Base != frame.Date && c.Digits < 6:
		return func(row int) error {
			if microsAt(v.column, row)%int64(math.Pow10(6-c.Digits)) != 0 {
				return scalar.ErrFraction
			}
			return nil
		}, "22008"
	}
	return nil, ""
}

// keptAsNumber adds to a check that a row's text is no number, or is one that keeps its value.
func keptAsNumber(v *Values, check func(row int) error) func(row int) error {
	return func(row int) error {
		n, notNumber := scalar.ReadNumber(string(v.text(row)))
		digits, _ := n.Size()
		_, notInteger := strconv.ParseInt(string(v.text(row)), 10, 64)
		switch {
		case notNumber == nil && !slices.Contains(numbers, v.from.Base):
			return errors.New("it would be stored as a number")
		case notNumber == nil && notInteger != nil && digits > scalar.FloatDigits:
			return scalar.ErrInexact
		case check != nil:
			return check(row)
		}
		return nil
	}
}

func (c Capacity) listChecker(v *Values, list *array.List) (check func(row int) error, state string) {
	c.Type = c.Type.Element()
	items := Style{}.Column(v.from.Element(), c.Type, list.ListValues())
	checkItem, state := c.checker(items)
	if checkItem == nil {
		return nil, ""
	}
	return func(row int) (err error) {
		for i, end := list.ValueOffsets(row); i < end && err == nil; i++ {
			if !items.Null(int(i)) {
				err = checkItem(int(i))
			}
		}
		return err
	}, state
}

func (c Capacity) numberChecker(from frame.Type) func(text []byte) error {
	narrow := c.Bits > 0 && c.Bits < 64
	switch t := c.Type; {
	case t == from && !narrow && !c.Unsigned, t.Base == frame.Uint && from.Base == frame.Uint:
		return nil
	case t.Base == frame.Bool:
		return func(text []byte) error { _, err := parseBool(text); return err }
	case t.Base == frame.Uint:
		return func(text []byte) error { _, err := scalar.ParseUint(string(text)); return err }
	case t.Base == frame.Float32 || t.Base == frame.Float:
		bits, exact := map[frame.Base]int{frame.Float32: 32, frame.Float: 64}[t.Base], scalar.ExactFloat
		if from.Base == frame.Int || from.Base == frame.Uint {
			exact = scalar.ExactInteger
		}
		return func(text []byte) error { return exact(string(text), bits) }
	case t.Base == frame.Decimal:
		return func(text []byte) error {
			n, err := scalar.ReadNumber(string(text))
			if err != nil || t.Precision == 0 {
				return err
			}
			return n.Fits(t.Precision, t.Scale)
		}
	}
	least, most := int64(math.MinInt64), int64(math.MaxInt64)
	if narrow {
		least, most = -1<<(c.Bits-1), 1<<(c.Bits-1)-1
	}
	if c.Unsigned && narrow {
		least, most = 0, most-least
	}
	return func(text []byte) error {
		n, err := scalar.ParseInt(string(text))
		if err == nil && (n < least || n > most) {
			return scalar.ErrRange
		}
		return err
	}
}

func microsAt(column arrow.Array, row int) int64 {
	switch a := column.(type) {
	case *array.Date32:
		return int64(a.Value(row)) * microsPerDay
	case *array.Time64:
		return int64(a.Value(row))
	case *array.Timestamp:
		return int64(a.Value(row))
	}
	return column.(*array.MonthDayNanoInterval).Value(row).Nanoseconds / 1000
}
