package neo4jimport

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// The importer takes all the forms of Cypher's temporal values. Those that scalar does not are spelled anew for it.
var (
	dateForm = regexp.MustCompile(`^(\d{4}|[+-]\d{1,9})(?:-(\d\d?)(?:-(\d\d?))?|-?W(\d\d?)(?:-?(\d))?|-?Q(\d)(?:-?(\d\d?))?|-(\d{3}))?$`)
	// shortDate is one with no dashes, of a month or of a day of the year.
	shortDate = regexp.MustCompile(`^(\d{4})(?:(\d\d)(\d\d)?|()()()()(\d{3}))$`)
	clockForm = regexp.MustCompile(`^(?:(\d\d?):(\d\d?)(?::(\d\d?)([.,]\d{1,9})?)?|(\d\d?)(\d\d)?(\d\d)?([.,]\d{1,9})?)(Z|[+-]\d\d(?::?\d\d)?)?$`)
)

// numberOr reads what the patterns admit: digits, or nothing.
func numberOr(digits string, absent int) int {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return absent
}

func parseDate(text string) (day time.Time, ok bool) {
	m := dateForm.FindStringSubmatch(text)
	if m == nil {
		if m = shortDate.FindStringSubmatch(text); m == nil {
			return day, false
		}
	}
	year := numberOr(m[1], 0)
	on := func(month, day int) time.Time { return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC) }
	switch {
	case m[4] != "":
		week, weekday := numberOr(m[4], 1), numberOr(m[5], 1)
		day = on(1, 4-int(on(1, 4).Weekday()+6)%7+7*(week-1)+weekday-1) // the first week has the fourth of January
		inYear, inWeek := day.ISOWeek()
		return day, inYear == year && inWeek == week
	case m[6] != "":
		quarter := numberOr(m[6], 1)
		day = on(3*quarter-2, numberOr(m[7], 1))
		return day, day.Year() == year && int(day.Month()+2)/3 == quarter
	case m[8] != "":
		day = on(1, numberOr(m[8], 1))
		return day, day.Year() == year
	}
	day = on(numberOr(m[2], 1), numberOr(m[3], 1))
	return day, day.Year() == year && int(day.Month()) == numberOr(m[2], 1) && (len(m[2]) != 1 || m[3] != "")
}

// parseClock gives a time as hh:mm:ss, and its offset if it has one.
func parseClock(text string) (clock, offset string, ok bool) {
	m := clockForm.FindStringSubmatch(text)
	if m == nil || m[5] != "" && (len(m[5]) == 1 && m[6] != "" || m[8] != "" && m[7] == "") {
		return "", "", false
	}
	part := func(i int) int { return numberOr(m[i]+m[i+4], 0) }
	return fmt.Sprintf("%02d:%02d:%02d%s", part(1), part(2), part(3), m[4]+m[8]), m[9], true
}

func zoneNamed(name string) (*time.Location, error) {
	if _, offset, ok := parseClock("00:00" + name); ok && len(offset) > 1 {
		digits := strings.ReplaceAll(offset, ":", "") + "00"
		name = digits[:3] + ":" + digits[3:5]
	}
	zone, err := value.Zone(strings.ReplaceAll(name, " ", "_"))
	if err != nil {
		return nil, fmt.Errorf("there is no time zone named %q", name)
	}
	return zone, nil
}

// parseTemporal takes a value that has no offset to be in the zone of its column, or else in UTC.
func parseTemporal(text string, base frame.Base, columnZone string) (any, error) {
	spelled, name, named := strings.Cut(strings.TrimSuffix(strings.TrimSpace(text), "]"), "[")
	zone, err := zoneNamed(cmp.Or(name, columnZone))
	if err != nil {
		return nil, err
	}
	date, clock, timed := strings.Cut(strings.ToUpper(spelled), "T")
	if base == frame.Time || base == frame.LocalTime {
		date, clock, timed = "1970-01-01", strings.TrimPrefix(strings.ToUpper(spelled), "T"), true
	} else if !timed {
		clock = "00"
	}
	day, isDate := parseDate(date)
	clock, offset, isClock := parseClock(clock)
	zoned := base == frame.Time || base == frame.DateTime
	if !isDate || !isClock || base == frame.Date && timed || !zoned && offset != "" || named && base != frame.DateTime {
		return scalar.Parse(text, base.Type(), scalar.Format{Zone: zone}) // which takes more spellings than the importer, or says why not
	}
	ofDay := scalar.ReadTemporal(clock, "")
	read, ok := ofDay.Value().(value.LocalTime)
	if !ok {
		return nil, scalar.Misfit(text, base.Type())
	}
	wall := day.Add(read.Sub(time.Unix(0, 0)))
	switch base {
	case frame.Date:
		return value.Date{Time: wall}, nil
	case frame.LocalTime:
		return read, nil
	case frame.LocalDateTime:
		return value.LocalDateTime{Time: wall}, nil
	}
	return inZone(text, wall, base, offset, zone, named)
}

func inZone(text string, wall time.Time, base frame.Base, offset string, zone *time.Location, named bool) (any, error) {
	t := inZoneAsJava(wall, zone)
	if offset != "" {
		fixed, _ := zoneNamed(offset) // as any offset is
		if t = value.WallClock(wall, fixed); named {
			if t = t.In(zone); !value.WallClock(t, time.UTC).Equal(wall) {
				return nil, fmt.Errorf("%s has an offset that its zone does not have at that time", value.Brief(text))
			}
		}
	}
	if base == frame.DateTime {
		return value.DateTime{Time: t}, nil
	} else if name := (value.DateTime{Time: t}).ZoneName(); name != (value.Time{Time: t}).ZoneName() {
		return nil, fmt.Errorf("%s has no offset, and that of %s depends on the day of the import", value.Brief(text), name)
	}
	return value.Time{Time: t}, nil
}

// inZoneAsJava takes the offset from before a change of the clocks, for a time that they skip or repeat.
func inZoneAsJava(wall time.Time, zone *time.Location) time.Time {
	const day = 24 * time.Hour
	at := func(near time.Time) time.Time {
		_, offset := near.In(zone).Zone()
		return wall.Add(-time.Duration(offset) * time.Second).In(zone)
	}
	before, after := at(wall.Add(-day)), at(wall.Add(day))
	if shows := func(t time.Time) bool { return value.WallClock(t, time.UTC).Equal(wall) }; !shows(before) && shows(after) {
		return after
	}
	return before
}

var (
	// datedDuration is written as a date and a time are, and fractional has a fraction in its last amount.
	datedDuration = regexp.MustCompile(`^([+-]?)P(?:(\d{4})-?(\d\d)-?(\d\d))?(?:T(\d\d)(?::?(\d\d)(?::?(\d\d)([.,]\d{1,9})?)?)?)?$`)
	fractional    = regexp.MustCompile(`^([+-]?)(P.*?)([+-]?\d+[.,]\d+)([YMWDH])$`)
)

func parseDuration(text string) (any, error) {
	spelled := strings.ToUpper(strings.TrimSpace(text))
	if m := datedDuration.FindStringSubmatch(spelled); m != nil && m[2]+m[5] != "" {
		spelled = fmt.Sprintf("%sP0%sY0%sM0%sDT0%sH0%sM0%s%sS", m[1], m[2], m[3], m[4], m[5], m[6], m[7], m[8])
	}
	m := fractional.FindStringSubmatch(spelled)
	if m == nil {
		return scalar.Parse(spelled, frame.Duration.Type(), scalar.Format{})
	}
	whole, err := scalar.ParseDuration(m[2] + "0" + m[4])
	if err != nil {
		return nil, scalar.Misfit(text, frame.Duration.Type())
	}
	amount, _ := strconv.ParseFloat(strings.Replace(m[3], ",", ".", 1), 64) // as the pattern has it
	unit := m[4]
	if unit == "M" && strings.Contains(m[2], "T") {
		unit = "minute"
	}
	months := float64(whole.Months) + amount*map[string]float64{"Y": 12, "M": 1}[unit]
	days := float64(whole.Days) + amount*map[string]float64{"W": 7, "D": 1}[unit]
	seconds := float64(whole.Seconds) + amount*map[string]float64{"H": 3600, "minute": 60}[unit]
	// Each fraction goes to the next smaller unit, in nanoseconds as floats, and a month is that of the average year.
	const dayNanos, monthNanos = 86_400e9, 2_629_746e9
	days += float64(monthNanos*(months-math.Trunc(months))) / dayNanos
	seconds += float64(dayNanos*(days-math.Trunc(days))) / 1e9
	sign := int64(numberOr(m[1]+"1", 1))
	clock := time.Unix(sign*int64(seconds), sign*int64(1e9*(seconds-math.Trunc(seconds))))
	return value.Duration{Months: sign * int64(months), Days: sign * int64(days), Seconds: clock.Unix(), Nanos: clock.Nanosecond()}, nil
}
