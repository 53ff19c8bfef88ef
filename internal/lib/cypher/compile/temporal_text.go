package compile

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/cypher/ast"
	"github.com/graphferry/graphferry/internal/lib/cypher/types"
)

// The forms of ISO 8601 that are read.
const (
	dateForm   = `(\d{4}|[+-]\d{1,9})(?:-(\d\d?)(?:-(\d\d?))?|(\d\d)(\d\d)?|-?W(\d\d?)(?:-?(\d))?|-?Q(\d)(?:-?(\d\d?))?|-?(\d{3}))?`
	clockForm  = `(\d\d?)(?::(\d\d?)(?::(\d\d?)(?:[.,](\d{1,9}))?)?|(\d\d)(?:(\d\d)(?:[.,](\d{1,9}))?)?)?`
	offsetForm = `(Z|[+-](?:(?:0\d|1[0-7])(?::?[0-5]\d)?|18(?::?00)?))?`
	zoneForm   = `[A-Za-z][\w/+-]*`
)

var (
	temporalForms = map[types.Kind]string{
		frame.Date: dateForm, frame.LocalTime: clockForm, frame.Time: clockForm + offsetForm,
		frame.LocalDateTime: dateForm + "(?:T" + clockForm + ")?",
		frame.DateTime:      dateForm + "(?:T" + clockForm + offsetForm + `(?:\[(` + zoneForm + `)\])?)?`,
	}
	temporalExamples = map[types.Kind]string{
		frame.Date: "2024-12-31", frame.LocalTime: "23:59:59", frame.Time: "23:59:59+01:00",
		frame.LocalDateTime: "2024-12-31T23:59:59", frame.DateTime: "2024-12-31T23:59:59+01:00",
	}
	dateGroups  = []string{"y", "mo", "d", "mo2", "d2", "w", "dw", "q", "dq", "dy"}
	clockGroups = []string{"h", "mi", "s", "fr", "mi2", "s2", "fr2"}

	finerThanMicros = regexp.MustCompile(`[.,]\d{7}`)
	beyondUTC       = regexp.MustCompile(`(^|T)[\d:.,]+[-+\[]|\[`)
)

// noteText notes the companions that a value read from text may need.
func (c *compiler) noteText(v val, zoned bool) {
	known, ok := v.constant.(string)
	_, clock, _ := strings.Cut(known, "T")
	if !ok || finerThanMicros.MatchString(known) {
		c.found.companions[frame.Nanos] = true
	}
	if zoned && (!ok || beyondUTC.MatchString(cmp.Or(clock, known))) {
		c.found.companions[frame.Zone] = true
	}
}

// extract matches text against a form, and gives its groups to a function. The text must match.
// A field that may be written in two ways has a second group, whose name ends in 2.
func (c *compiler) extract(text val, form, example string, groups []string, body func(group func(string) string) string) string {
	if known, ok := text.constant.(string); ok && !regexp.MustCompile("^"+form+"$").MatchString(known) {
		c.refuse(ast.Unsupported, "%.60q is not in a supported form, such as %s", known, example)
	}
	match := f("regexp_extract(%s, '^(%s)$', ['whole', '%s'])", text.sql, form, strings.Join(groups, "', '"))
	return c.let(match, func(m string) string {
		return choose("("+m+").whole = ''", c.fail("the text is not in a supported form, such as %s", example),
			body(func(name string) string {
				if slices.Contains(groups, name+"2") {
					return f("((%s).%s || (%[1]s).%[2]s2)", m, name)
				}
				return "(" + m + ")." + name
			}))
	})
}

// plainTemporal reads a constant in one of the usual forms. DuckDB would parse it again for each row.
func plainTemporal(kind types.Kind, constant any) (any, bool) {
	text, _ := constant.(string)
	if !regexp.MustCompile("^" + temporalForms[kind] + "$").MatchString(text) {
		return nil, false
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04:05", "2006-01-02T15:04", time.RFC3339, "2006-01-02T15:04Z07:00"} {
		at, err := time.Parse(layout, text)
		switch _, offset := at.Zone(); {
		case err != nil:
		case kind == frame.Date:
			return value.Date{Time: at}, true
		case kind == frame.LocalDateTime:
			return value.LocalDateTime{Time: at}, true
		case kind == frame.DateTime:
			return value.DateTime{Time: at.In(value.Offset(offset))}, true
		}
	}
	return nil, false
}

func (c *compiler) parseTemporal(kind types.Kind, text val) val {
	groups := map[types.Kind][]string{
		frame.Date: dateGroups, frame.LocalTime: clockGroups, frame.Time: slices.Concat(clockGroups, []string{"o"}),
		frame.LocalDateTime: slices.Concat(dateGroups, clockGroups), frame.DateTime: slices.Concat(dateGroups, clockGroups, []string{"o", "z"}),
	}[kind]
	if kind != frame.Date {
		c.noteText(text, slices.Contains(groups, "o"))
	}
	if known, ok := plainTemporal(kind, text.constant); ok {
		defer func(noted map[frame.Role]bool) { c.found.companions = noted }(maps.Clone(c.found.companions)) // the text has said which it needs
		return c.constant(known)
	}
	return scalar(kind, c.extract(text, temporalForms[kind], temporalExamples[kind], groups, func(group func(string) string) string {
		field := func(name string) string { return f("('0' || %s)::BIGINT", group(name)) }
		var m moment
		if hasDate(kind) {
			m.date = c.dateOfGroups(group)
		}
		if kind != frame.Date {
			m.clock = c.clockOf(field("h"), field("mi"), field("s"), f("rpad(%s, 9, '0')::BIGINT", group("fr")))
		}
		if !slices.Contains(groups, "o") {
			return c.whole(c.assemble(kind, m))
		}
		return c.let(parseOffset(withColon(group("o"))), func(offset string) string {
			if m.zone, m.offset = offsetText(offset), offset; kind == frame.Time {
				return c.whole(c.assemble(kind, m))
			}
			m.zone, m.offset = choose(group("z")+" = ''", m.zone, group("z")), choose(group("o")+" <> ''", offset)
			return c.let(c.whole(c.assemble(kind, m)), func(result string) string {
				return choose(f("(%s).o <> %s", result, m.offset), c.fail("the time zone and the offset do not match"), result)
			})
		})
	}))
}

func (c *compiler) dateOfGroups(group func(string) string) string {
	number := func(name string) string { return f("coalesce(nullif(%s, '')::BIGINT, 1)", group(name)) }
	in := func(cal calendar, names ...string) string {
		return c.dateIn(cal, each(append([]string{"y"}, names...), number)...)
	}
	// A map's week or day of the quarter may run over into the next, but a text's may not.
	within := func(component, name, date string) string {
		return c.let(date, func(d string) string {
			return choose(f("%s(%s) = %s", component, d, number(name)), d, c.fail("the date is out of range"))
		})
	}
	return choose(group("w")+" <> ''", within("week", "w", in(byWeek, "w", "dw")),
		group("q")+" <> ''", within("quarter", "q", in(byQuarter, "q", "dq")),
		group("dy")+" <> ''", in(byOrdinal, "dy"), in(byMonth, "mo", "d"))
}

func (c *compiler) clockOf(h, m, s, fraction string) string {
	valid := f("%s BETWEEN 0 AND 23 AND %s BETWEEN 0 AND 59 AND %s BETWEEN 0 AND 59 AND %s BETWEEN 0 AND 999999999", h, m, s, fraction)
	return choose(valid, f("%s * %d + %s * %d + %s * %d + %s", h, hour, m, minute, s, second, fraction), c.fail("the time of day is out of range"))
}

func withColon(offset string) string { return f(`regexp_replace(%s, '(\d\d)(\d\d)', '\1:\2')`, offset) }

// zoneName checks a time zone that the query gives, and spells it as Neo4j does.
func (c *compiler) zoneName(v val) string {
	const advice = "write a name such as 'Europe/Paris' or an offset such as '+02:00'"
	c.found.companions[frame.Zone] = true
	if name, known := v.constant.(string); known {
		location, err := zone(name)
		if err != nil {
			c.refuse(ast.Unsupported, "the time zone %.60q is not supported: %s", name, advice)
		}
		return c.zoneText(value.DateTime{Time: time.Unix(0, 0).In(location)}.ZoneName())
	}
	text := c.dispatch("timezone", func(args []val) (val, bool) { return args[0], args[0].t.Is(frame.Text) }, v)
	return c.let(c.widen(text, types.Of(frame.Text)).sql, func(z string) string {
		return choose(f("regexp_full_match(%s, '%s')", z, zoneForm), z,
			f("%s <> '' AND regexp_full_match(%[1]s, '%s')", z, offsetForm), offsetText(parseOffset(withColon(z))),
			c.fail("the text is not a time zone: %s", advice))
	})
}
