package compile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/cypher/ast"
	"github.com/graphferry/graphferry/internal/lib/cypher/types"
)

// A duration is written in units, or as a date and time are.
const (
	amountForm   = `([+-]?\d+(?:[.,]\d+)?)`
	durationForm = `(?i)([+-]?)P(?:(?:` + amountForm + `Y)?(?:` + amountForm + `M)?(?:` + amountForm + `W)?(?:` + amountForm + `D)?` +
		`(?:T(?:` + amountForm + `H)?(?:` + amountForm + `M)?(?:([+-]?)(\d+)(?:[.,](\d{1,9}))?S)?)?` +
		`|(?:(\d{4})-?(\d\d)-?(\d\d))?(?:T(\d\d):?(\d\d)(?::?(\d\d)(?:[.,](\d{1,9}))?)?)?)`
)

var (
	durationGroups = []string{"sign", "y", "mo", "w", "d", "h", "mi", "ssign", "s", "fr", "y2", "mo2", "d2", "h2", "mi2", "s2", "fr2"}
	wholeUnits     = regexp.MustCompile(`^[^.,]*([.,]\d+[Ss]?)?$`)
)

var (
	wholeSeconds       = floorDiv("@0.n", second)
	durationComponents = map[string]string{
		"years": "@0.m // 12", "quarters": "@0.m // 3", "months": "@0.m", "weeks": "@0.d // 7", "days": "@0.d",
		"quartersofyear": "@0.m // 3 % 4", "monthsofquarter": "@0.m % 3", "monthsofyear": "@0.m % 12", "daysofweek": "@0.d % 7",
		"hours": wholeSeconds + " // 3600", "minutes": wholeSeconds + " // 60", "seconds": wholeSeconds,
		"milliseconds": floorDiv("@0.n", millisecond), "microseconds": floorDiv("@0.n", microsecond), "nanoseconds": "@0.n",
		"minutesofhour": wholeSeconds + " // 60 % 60", "secondsofminute": wholeSeconds + " % 60",
		"millisecondsofsecond": floorMod("@0.n", second) + " // 1000000", "microsecondsofsecond": floorMod("@0.n", second) + " // 1000",
		"nanosecondsofsecond": floorMod("@0.n", second),
	}
)

func (c *compiler) duration(months, days, rest string) val {
	return c.compose(types.Of(frame.Duration), "("+months+")::BIGINT", "("+days+")::BIGINT", "("+rest+")::HUGEINT")
}

func (c *compiler) durationComponent(d val, key string) (val, bool) {
	format, ok := durationComponents[strings.ToLower(key)]
	return integer("(" + c.fill(format, []val{d}) + ")::BIGINT"), ok
}

// partwise does the same to each of a duration's parts, which the SQL calls @0.part and @1.part.
func partwise(format string) func(*compiler, []val) val {
	return guarded(func(c *compiler, args []val) val {
		of := func(name string) string { return c.fill(strings.ReplaceAll(format, ".part", "."+name), args) }
		return c.duration(of("m"), of("d"), of("n"))
	})
}

// approximate hands each unit's fraction down to the next, as Neo4j does.
func (c *compiler) approximate(months, days, seconds, rest string) val {
	c.found.companions[frame.Nanos] = true
	left := func(amount string, unit int64) string { return f("(%d * (%s - trunc(%[2]s)))", unit, amount) }
	return scalar(frame.Duration, c.let("("+months+")::DOUBLE", func(m string) string {
		return c.let(f("%s + %s / %d", days, left(m, secondsPerMonth*second), day), func(d string) string {
			return c.let(f("%s + %s / %d", seconds, left(d, day), second), func(s string) string {
				return c.whole(c.duration("trunc("+m+")", "trunc("+d+")",
					f("trunc(%s)::HUGEINT * %d + trunc(%s + %s)::HUGEINT", s, second, rest, left(s, second))))
			})
		})
	}))
}

func scale(op string) func(*compiler, []val) val {
	return guarded(func(c *compiler, args []val) val {
		scaled := func(format string) string { return c.fill("("+format+" "+op+" @1)", args) }
		return c.approximate(scaled("@0.m"), scaled("@0.d"), scaled(wholeSeconds), scaled(floorMod("@0.n", second)))
	})
}

func (c *compiler) durationOfMap(args []val) val {
	fs := c.fields(args[0])
	exact := !slices.ContainsFunc(args[0].t.Members, func(t types.Type) bool { return !t.Is(frame.Int) })
	c.found.companions[frame.Nanos] = c.found.companions[frame.Nanos] || fs.has("nanoseconds")
	total := func(keys string, sizes ...int64) string {
		terms := []string{"0"}
		for i, key := range strings.Fields(keys) {
			if v, given := fs.entries[key]; given && exact {
				terms = append(terms, f("%s::HUGEINT * %d", fs.integer(key, ""), sizes[i]))
			} else if given {
				delete(fs.entries, key)
				terms = append(terms, f("coalesce(%s, %s) * %d", c.asFloat(key, v), c.fail("%s is null", key), sizes[i]))
			}
		}
		return "(" + strings.Join(terms, " + ") + ")"
	}
	months, days := total("years quarters months", 12, 3, 1), total("weeks days", 7, 1)
	seconds, rest := total("hours minutes seconds", 3600, 60, 1), total("milliseconds microseconds nanoseconds", millisecond, microsecond, 1)
	if fs.done("duration"); exact {
		return c.duration(months, days, f("%s::HUGEINT * %d + %s", seconds, second, rest))
	}
	return c.approximate(months, days, seconds, rest)
}

func (c *compiler) parseDuration(args []val) val {
	c.noteText(args[0], false)
	known, isKnown := args[0].constant.(string)
	return scalar(frame.Duration, c.extract(args[0], durationForm, "P1Y2M3DT4H5M6.5S", durationGroups, func(group func(string) string) string {
		signed := func(sign, sql string) string { return f("(%s || '1')::INTEGER * (%s)", group(sign), sql) }
		total := func(sqlType, names string, sizes ...int64) string {
			var terms []string
			for i, name := range strings.Fields(names) {
				terms = append(terms, f("coalesce(nullif(replace(%s, ',', '.'), '')::%s, 0) * %d", group(name), sqlType, sizes[i]))
			}
			return signed("sign", strings.Join(terms, " + "))
		}
		seconds := signed("sign", signed("ssign", f("('0' || %s)::HUGEINT * %d + rpad(%s, 9, '0')::BIGINT", group("s"), second, group("fr"))))
		result := c.whole(c.duration(
			total("HUGEINT", "y mo", 12, 1), total("HUGEINT", "w d", 7, 1), total("HUGEINT", "h mi", hour, minute)+" + "+seconds))
		if !isKnown || !wholeUnits.MatchString(known) {
			inexact := c.approximate(total("DOUBLE", "y mo", 12, 1), total("DOUBLE", "w d", 7, 1), total("DOUBLE", "h mi", 3600, 60), seconds)
			result = choose(f("regexp_matches(%s, '%s')", group("whole"), wholeUnits), result, inexact.sql)
		}
		return choose("upper("+group("whole")+"[-1]) IN ('P', 'T')", c.fail("the duration has no number in it"), result)
	}))
}

func (c *compiler) durationText(args []val) val {
	unit := func(amount, letter string) string { return choose(amount+" = 0", "''", "("+amount+") || '"+letter+"'") }
	rest := f("(@0.n %% %d)", minute)
	seconds := choose(rest+" = 0", "''",
		f("%s || abs(%s) // %d || %s || 'S'", choose(rest+" < 0", "'-'", "''"), rest, second, fraction(f("(abs(%s) %% %d)", rest, second))))
	clock := strings.Join([]string{"'T'", unit(f("@0.n // %d", hour), "H"), unit(f("@0.n // %d %% 60", minute), "M"), seconds}, " || ")
	all := strings.Join([]string{"'P'", unit("@0.m // 12", "Y"), unit("@0.m % 12", "M"), unit("@0.d", "D"), choose("@0.n = 0", "''", clock)}, " || ")
	return scalar(frame.Text, c.fill(choose("@0.m = 0 AND @0.d = 0 AND @0.n = 0", "'PT0S'", all), args))
}

// between is the time from one value to another, in the units that are named: months, days, or the rest.
func between(months, days, rest bool) func(*compiler, []val) val {
	return guarded(func(c *compiler, args []val) val {
		from, to := c.moment(args[0]), c.moment(args[1])
		undated := rest && (from.date == "" || to.date == "") // which is counted in seconds alone
		// A value with no date or no zone takes the other's.
		kind, ends := frame.LocalDateTime, []val{args[0], args[1]}
		if from.zone != "" || to.zone != "" {
			kind = frame.DateTime
		}
		for i, m := range []moment{from, to} {
			m.date, m.zone = cmp.Or(m.date, from.date, to.date, epoch), cmp.Or(m.zone, from.zone, to.zone)
			if !ends[i].t.Is(kind) {
				ends[i] = c.assemble(kind, m)
			}
		}
		return c.once(func(ends ...val) val { return c.span(ends[0], ends[1], months && !undated, days && !undated, rest) }, ends...)
	})
}

func (c *compiler) span(from, to val, months, days, rest bool) val {
	instant := func(v val) string {
		if v.t.Is(frame.DateTime) {
			return c.part(v, "t")
		}
		return v.sql
	}
	start, end := c.moment(from), instant(to)
	if to.t.Is(frame.DateTime) {
		end = f("(%s + %s * %d)", end, offsetAt(end, start.zone), second)
	}
	return scalar(frame.Duration, c.let(f("{start: %s, clock: %s, stop: %s}", start.date, start.clock, end), func(at string) string {
		date, clock, stop := "("+at+").start", "("+at+").clock", "("+at+").stop"
		// Java counts up to the last day whose time of day has been reached.
		wholeDays := func(date string) string { return f("((%s - %s - %s) // %d)", stop, midnight(date), clock, day) }
		packed := func(date string) string { return f("((year(%s) * 12 + month(%[1]s)) * 32 + day(%[1]s))", date) }
		m, d := "0", "0"
		if months {
			m = c.let(f("(%s + %s::INTEGER)", date, wholeDays(date)), func(last string) string {
				return f("((%s - %s) // 32)", packed(last), packed(date))
			})
		}
		return c.let(m, func(m string) string {
			if days {
				d = wholeDays(addCalendar(date, m, "0"))
			}
			if !rest {
				return c.whole(c.duration(m, d, "0"))
			}
			reached := c.assemble(from.t.Kind, moment{addCalendar(date, m, d), clock, start.zone, start.offset})
			return c.whole(c.duration(m, d, instant(to)+" - "+instant(reached)))
		})
	}))
}

func durationFunctions() []overload {
	swapped := func(c *compiler, args []val) val { return c.apply("*", args[1], args[0]) }
	return []overload{
		{"duration", "duration", identity},
		{"duration", "map", guarded((*compiler).durationOfMap)},
		{"duration", "text", guarded((*compiler).parseDuration)},
		{"duration.between", temporal + " " + temporal, between(true, true, true)},
		{"duration.inmonths", temporal + " " + temporal, between(true, false, false)},
		{"duration.indays", temporal + " " + temporal, between(false, true, false)},
		{"duration.inseconds", temporal + " " + temporal, between(false, false, true)},
		{"+", "duration duration", partwise("@0.part + @1.part")},
		{"-", "duration duration", partwise("@0.part - @1.part")},
		{ast.Negate, "duration", partwise("-@0.part")},
		{"*", "duration int", partwise("@0.part * @1")},
		{"*", "duration float", scale("*")},
		{"*", "int|float duration", swapped},
		{"/", "duration float", scale("/")},
	}
}
