package cell

import (
	"bytes"
	"errors"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

const (
	secondsPerDay = 86_400
	// The years that a frame's dates and timestamps reach.
	maxDateYear, maxTimestampYear = 5_000_000, 290_000
)

var (
	errDate     = errors.New("there is no such date")
	errClock    = errors.New("there is no such time of day")
	errDuration = errors.New("it is not a duration of up to 292 years in hours")
	errNanos    = errors.New("it is finer than a microsecond")
	errOffset   = errors.New("it has an offset")
)

// moment is a date, a time of day or both, as databases write them.
type moment struct {
	days, seconds, nanos int64
	// offset is in seconds, and counts if zoned.
	offset int64
	zoned  bool
}

// parseMoment reads "2006-01-02 15:04:05.999999999+07:00 BC", of which all after the date may be left out.
func parseMoment(text []byte, maxYear int64) (m moment, err error) {
	text, bc := bytes.CutSuffix(text, []byte(" BC"))
	s := scanner{text: text}
	s.skip(' ') // where Oracle has no sign to write
	year := s.sign() * s.digits(4, 7)
	s.expect('-')
	month := s.digits(2, 2)
	s.expect('-')
	day := s.digits(2, 2)
	if bc {
		year = 1 - year
	}
	date := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	if s.failed || month < 1 || month > 12 || day < 1 || day > 28 && int64(date.Day()) != day {
		return m, errDate
	}
	if max(year, -year) > maxYear {
		return m, errRange
	}
	if s.skip(' ') || s.skip('T') {
		m, err = parseClock(s.text)
	} else if !s.done() {
		err = errDate
	}
	m.days = date.Unix() / secondsPerDay
	return m, err
}

// parseClock reads "15:04:05.999999999+07:00", of which all after the minutes may be left out.
func parseClock(text []byte) (m moment, err error) {
	s := scanner{text: text}
	m.seconds, m.nanos = s.clock(2)
	s.skip(' ')
	if m.zoned = s.at('+') || s.at('-'); m.zoned {
		m.offset = s.offset()
	} else {
		m.zoned = s.skip('Z')
	}
	if !s.done() || m.seconds >= secondsPerDay {
		return m, errClock
	}
	return m, nil
}

func (s *scanner) clock(hourDigits int) (seconds, nanos int64) {
	seconds = s.digits(1, hourDigits) * 3600
	s.expect(':')
	if seconds += s.sexagesimal() * 60; s.skip(':') {
		return seconds + s.sexagesimal(), s.nanos()
	}
	return seconds, 0
}

func (s *scanner) sexagesimal() int64 {
	n := s.digits(2, 2)
	s.failed = s.failed || n >= 60
	return n
}

// nanos takes a fraction of a second, if one comes next.
func (s *scanner) nanos() (nanos int64) {
	if !s.skip('.') {
		return 0
	}
	digits := bytes.TrimRight(s.run(), "0")
	s.failed = s.failed || len(digits) > 9
	for i := range 9 {
		if nanos *= 10; i < len(digits) {
			nanos += int64(digits[i] - '0')
		}
	}
	return nanos
}

func (s *scanner) offset() int64 {
	sign, compact := s.sign(), len(s.text) == len("0530")
	if compact {
		both := s.digits(4, 4)
		s.failed = s.failed || both%100 >= 60 || both >= 2400
		return sign * (both/100*3600 + both%100*60)
	}
	seconds := s.digits(2, 2) * 3600
	for unit := int64(60); unit > 0 && s.skip(':'); unit /= 60 {
		seconds += s.sexagesimal() * unit
	}
	s.failed = s.failed || seconds >= secondsPerDay
	return sign * seconds
}

func (m moment) micros() int64 { return (m.days*secondsPerDay+m.seconds)*1e6 + m.nanos/1000 }

// parseDuration reads "P1Y2M3DT4H5M6.5S", where each part has its own sign, or "-838:59:59.5".
func parseDuration(text []byte) (arrow.MonthDayNanoInterval, error) {
	s := scanner{text: text}
	var months, days, seconds, nanos int64
	if !s.skip('P') {
		sign := s.sign()
		seconds, nanos = s.clock(7)
		seconds, nanos = sign*seconds, sign*nanos
	}
	units := "YMWD"
	for len(s.text) > 0 && !s.failed && text[0] == 'P' {
		if s.skip('T') {
			s.failed, units = len(units) > 0 && units[len(units)-1] == 'S', "HMS"
		}
		sign := s.sign()
		n, fraction, clock := sign*s.digits(1, 12), sign*s.nanos(), len(units) > 0 && units[len(units)-1] == 'S'
		for len(units) > 0 && !s.at(units[0]) {
			units = units[1:]
		}
		if len(units) == 0 || fraction != 0 && units[0] != 'S' {
			return arrow.MonthDayNanoInterval{}, errDuration
		}
		switch unit := units[0]; {
		case unit == 'Y':
			months += 12 * n
		case unit == 'M' && !clock:
			months += n
		case unit == 'W':
			days += 7 * n
		case unit == 'D':
			days += n
		case unit == 'H':
			seconds += 3600 * n
		case unit == 'M':
			seconds += 60 * n
		default:
			seconds, nanos = seconds+n, fraction
		}
		s.text, units = s.text[1:], units[1:]
	}
	if !s.done() || len(text) < len("P1D") || max(months, -months, days, -days) > math.MaxInt32 || max(seconds, -seconds) >= math.MaxInt64/int64(time.Second) {
		return arrow.MonthDayNanoInterval{}, errDuration
	}
	return arrow.MonthDayNanoInterval{Months: int32(months), Days: int32(days), Nanoseconds: seconds*1e9 + nanos}, nil
}
