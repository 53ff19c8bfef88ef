package scalar

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
)

// Order is the order of day and month in a date of numbers whose year comes last.
type Order string

// The orders.
const (
	DayFirst   Order = "dmy"
	MonthFirst Order = "mdy"
)

// ErrAmbiguous is the cause of the error for a date that needs an [Order].
var ErrAmbiguous = errors.New("it may have the day or the month first")

// ErrNoOffset is the cause of the error for an instant that needs a zone.
var ErrNoOffset = errors.New("it has no offset from UTC")

func parseTemporal(text string, base frame.Base, format Format) (any, error) {
	if format.Unit > 0 {
		return fitTemporal(text, sinceEpoch(text, format.Unit), base, format.Zone)
	}
	s := ReadTemporal(text, format.Dates)
	if s.Ordered && format.Dates == "" {
		switch other := ReadTemporal(text, MonthFirst); {
		case s.Base == "":
			s = other
		case other.Base != "" && other != s:
			return nil, fmt.Errorf("%s is ambiguous: %w", value.Brief(text), ErrAmbiguous)
		}
	}
	return fitTemporal(text, s.Value(), base, format.Zone)
}

// fitTemporal gives a value another type only if nothing is lost.
func fitTemporal(text string, v any, base frame.Base, zone *time.Location) (any, error) {
	if date, ok := v.(value.Date); ok && base != frame.Date {
		v = value.LocalDateTime(date)
	}
	switch t := v.(type) {
	case value.LocalDateTime:
		switch {
		case base == frame.DateTime && zone == nil:
			return nil, fmt.Errorf("%s is not an exact point in time: %w", value.Brief(text), ErrNoOffset)
		case base == frame.DateTime:
			if zoned := value.WallClock(t.Time, zone); value.WallClock(zoned, time.UTC).Equal(t.Time) {
				v = value.DateTime{Time: zoned}
			} else {
				return nil, fmt.Errorf("%s is a time that the clocks of %s skip", value.Brief(text), zone)
			}
		case base == frame.Date && t.Truncate(24*time.Hour).Equal(t.Time):
			v = value.Date(t)
		}
	case epoch:
		if v = (value.DateTime{Time: t.In(value.Offset(0))}); base != frame.DateTime {
			return fitTemporal(text, value.LocalDateTime{Time: t.UTC()}, base, nil)
		} else if zone != nil {
			v = value.DateTime{Time: t.In(zone)}
		}
	}
	if v == nil || !kit.Fits(base.Type(), v) {
		return nil, Misfit(text, base.Type())
	}
	return v, value.Check(v)
}

// epoch is an instant that was written as a number, and so says nothing of its zone.
type epoch struct{ time.Time }

func sinceEpoch(text string, unit time.Duration) any {
	nanos, err := ParseDecimal(text, frame.MaxPrecision, len(strconv.Itoa(int(unit)))-1)
	if err != nil {
		return nil
	}
	total := nanos.BigInt()
	seconds, rest := total.DivMod(total, big.NewInt(1e9), new(big.Int))
	if seconds.BitLen() > 50 {
		return nil
	}
	return epoch{time.Unix(seconds.Int64(), rest.Int64())}
}
