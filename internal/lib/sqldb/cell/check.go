package cell

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// Check compares a buffer's first cells with the values that were sent, from a row on. Its error tells of the first that differs.
type Check func(b *Buffer, from, rows int) error

// Check readies a comparison with cells that are read back from a column of some base.
func (v *Values) Check(source Source, base frame.Base) Check {
	reader, same := Reader{Source: source}, v.sameAs(base)
	return func(b *Buffer, from, rows int) error {
		for i := range rows {
			cell, class, err := reader.Read(b, i)
			null := v.Null(from + i)
			if err == nil && null == (cell == nil) && (null || same(from+i, cell)) {
				continue
			}
			sent, found := "null", "null"
			if !null {
				sent = value.Brief(value.At(v.column, from+i))
			}
			if cell != nil {
				found = value.Brief(asGiven(cell, class))
			}
			return fmt.Errorf("the database changed %s to %s", sent, found)
		}
		return nil
	}
}

// sameAs makes the test that a cell holds a row's value. A database may spell anything but text and bytes in its own way.
func (v *Values) sameAs(base frame.Base) func(row int, cell []byte) bool {
	if base == frame.Text || v.stored.Base == frame.Float32 {
		base = v.stored.Base
	}
	switch v.Wire(Narrow) {
	case Binary:
		return func(row int, cell []byte) bool { return bytes.Equal(v.appendWire(nil, Binary, row), cell) }
	case Float64:
		return func(row int, cell []byte) bool { return sameFloat(v.float(row), cell, base) }
	}
	alike := func(_, _ []byte) bool { return false }
	switch {
	case v.stored.Base == frame.Text && slices.Contains(numbers, base) && !slices.Contains(numbers, v.from.Base):
	case slices.Contains(numbers, base):
		alike = sameNumber
	case base == frame.UUID:
		alike = bytes.EqualFold
	case base == frame.JSON:
		alike = sameJSON
	case base == frame.LocalTime || base == frame.Time:
		alike = sameMoment(scalar.ParseClock)
	case base == frame.Date || base == frame.LocalDateTime || base == frame.DateTime:
		alike = sameMoment(func(text string) (scalar.Moment, error) { return scalar.ParseMoment(text, maxTimestampYear) })
	}
	return func(row int, cell []byte) bool {
		sent := v.text(row)
		return bytes.Equal(sent, cell) || alike(sent, cell)
	}
}

func sameFloat(sent float64, cell []byte, base frame.Base) bool {
	found, err := strconv.ParseFloat(string(cell), 64)
	if base == frame.Float32 {
		sent, found = float64(float32(sent)), float64(float32(found))
	}
	return err == nil && (math.Float64bits(sent) == math.Float64bits(found) || math.IsNaN(sent) && math.IsNaN(found))
}

func sameNumber(sent, cell []byte) bool {
	if truth, err := parseBool(cell); err == nil {
		cell = []byte(map[bool]string{false: "0", true: "1"}[truth])
	}
	a, isNumber := new(big.Rat).SetString(string(sent))
	b, isToo := new(big.Rat).SetString(string(bytes.TrimSpace(cell)))
	return isNumber && isToo && a.Cmp(b) == 0
}

func sameJSON(sent, cell []byte) bool {
	a, errSent := value.ParseJSON(string(sent))
	b, errCell := value.ParseJSON(string(cell))
	return errSent == nil && errCell == nil && reflect.DeepEqual(a, b)
}

func sameMoment(parse func(string) (scalar.Moment, error)) func(sent, cell []byte) bool {
	return func(sent, cell []byte) bool {
		a, errSent := parse(string(sent))
		b, errCell := parse(string(cell))
		return errSent == nil && errCell == nil && a.Micros()-a.Offset*1e6 == b.Micros()-b.Offset*1e6 && a.Nanos == b.Nanos
	}
}
