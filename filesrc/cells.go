package filesrc

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/scalar"
)

// witness is a value that shows something about its column.
type witness struct {
	text string
	file *file
	line int64
}

func (w witness) found() bool { return w.file != nil }

func (w *witness) keep(other witness) {
	if !w.found() && other.found() {
		*w, w.text = other, strings.Clone(other.text)
	}
}

func (w witness) in(column string) string {
	return fmt.Sprintf("%s: %s in the column %q", w.file.origin(w.line, 1), value.Brief(w.text), column)
}

// cellProfile follows each way of reading a column of text, until a value rules it out.
type cellProfile struct {
	seen, notBool bool
	// fitting counts the values before the spoiler.
	fitting int
	// numbers are read with a decimal point and with a comma, and dates with the day and with the month first.
	numbers [2]numberReading
	dates   [2]dateReading
	// marked has a point or comma in a number, ordered is a date whose day and month
	// can change places, and short one whose year has two digits.
	marked, ordered, short witness
	// spoiler is the first value that was no number or date, after several that were or in the place of a null.
	spoiler witness
}

type numberReading struct {
	failed bool
	scalar.Numbers
}

type dateReading struct {
	failed bool
	base   frame.Base
	needs  scalar.Needs
}

var nullWord = regexp.MustCompile(`(?i)^(?:#?n/?a|null|none|nil|\\N|-+|\?)$`)

var orders = [2]scalar.Order{scalar.DayFirst, scalar.MonthFirst}

func (p *cellProfile) typed() bool {
	return !p.notBool || !p.numbers[0].failed || !p.numbers[1].failed || !p.dates[0].failed || !p.dates[1].failed
}

func (p *cellProfile) add(w witness) {
	if !p.typed() {
		return
	}
	if w.text = strings.TrimSpace(w.text); w.text == "" {
		return
	}
	p.notBool = p.notBool || !strings.EqualFold(w.text, "true") && !strings.EqualFold(w.text, "false")
	p.addNumber(w)
	p.addDate(w)
	if !p.typed() && (p.fitting >= 2 || p.seen && nullWord.MatchString(w.text)) {
		p.spoiler.keep(w)
	}
	p.seen, p.fitting = true, p.fitting+1
}

func (p *cellProfile) addNumber(w witness) {
	for i := range p.numbers {
		reading := &p.numbers[i]
		if reading.failed {
			continue
		}
		plain, ok := scalar.Plain(w.text, i == 1)
		if scalar.IsSpecial(w.text) {
			plain, ok = w.text, true
		}
		if reading.failed = !ok; ok {
			reading.Add(plain)
		}
		if ok && !p.marked.found() && strings.ContainsAny(w.text, ".,") {
			p.marked.keep(w)
		}
	}
}

func (p *cellProfile) addDate(w witness) {
	var read [2]scalar.Spelled
	for i := range p.dates {
		reading := &p.dates[i]
		if reading.failed {
			continue
		}
		if read[i] = read[0]; i == 0 || read[0].Ordered || p.dates[0].failed {
			read[i] = scalar.ReadTemporal(w.text, orders[i])
		}
		t, _ := frame.TypeOf(read[i].Value)
		reading.merge(dateReading{failed: t.Base == "" || len(w.text) < len("01:00") || value.Check(read[i].Value) != nil, base: t.Base}) // 2:10 may be a score
		if reading.needs.Add(read[i].Value); read[i].ShortYear {
			p.short.keep(w)
		}
	}
	if read[0].Ordered && !p.ordered.found() && value.Text(read[0].Value) != value.Text(read[1].Value) {
		p.ordered.keep(w)
	}
}

func (r *dateReading) merge(other dateReading) {
	local := func(base frame.Base) bool { return base == frame.Date || base == frame.LocalDateTime }
	r.failed, r.needs = r.failed || other.failed, r.needs.Plus(other.needs)
	switch {
	case r.base == "" || other.base == "" || r.base == other.base:
		r.base = cmp.Or(r.base, other.base)
	case local(r.base) && local(other.base):
		r.base = frame.LocalDateTime
	default:
		r.failed = true
	}
}

func (p *cellProfile) merge(other *cellProfile) {
	p.seen, p.notBool = p.seen || other.seen, p.notBool || other.notBool
	for i := range 2 {
		p.numbers[i] = numberReading{p.numbers[i].failed || other.numbers[i].failed, p.numbers[i].Plus(other.numbers[i].Numbers)}
		p.dates[i].merge(other.dates[i])
	}
	p.marked.keep(other.marked)
	p.ordered.keep(other.ordered)
	p.short.keep(other.short)
	p.spoiler.keep(other.spoiler)
}

// only tells which of two readings is left, or -1 for both or none.
func only(first, second bool) int {
	if first == second {
		return -1
	} else if first {
		return 0
	}
	return 1
}

func (p *cellProfile) decimalMark() int { return only(!p.numbers[0].failed, !p.numbers[1].failed) }
func (p *cellProfile) dateOrder() int   { return only(!p.dates[0].failed, !p.dates[1].failed) }

// spelling is how a column's values are written.
type spelling struct {
	Comma bool         `json:"comma,omitempty"`
	Dates scalar.Order `json:"dates,omitempty"`
}

func (s spelling) format() scalar.Format { return scalar.Format{Comma: s.Comma, Dates: s.Dates} }

// judge settles the types of a table's columns. What one column shows, the others are taken to share.
type judge struct {
	*Files
	// mark and order index the readings that an option or the columns agree on, or are -1.
	mark, order int
}

func (s *Files) newJudge(profiles []*cellProfile) judge {
	var marks, sorted [2]bool
	for _, p := range profiles {
		// Among commas, "2,6" may well be a list, and so shows nothing.
		if at := p.decimalMark(); at == 0 || at == 1 && p.marked.found() && p.marked.file.Dialect.Delimiter != ',' {
			marks[at] = true
		}
		if at := p.dateOrder(); at >= 0 && !p.short.found() {
			sorted[at] = true
		}
	}
	j := judge{s, only(marks[0], marks[1]), only(sorted[0], sorted[1])}
	if s.config.Decimal != "" {
		j.mark = slices.Index([]string{"point", "comma"}, s.config.Decimal)
	}
	if s.config.Dates != "" {
		j.order = slices.Index(orders[:], scalar.Order(s.config.Dates))
	}
	return j
}

// verdict is how a column is read.
type verdict struct {
	frame.Type
	spelling
	needs scalar.Needs
}

var asText = verdict{Type: frame.Text.Type()}

// settle finds a column's type, or how to read it as the one that was asked for.
func (j judge) settle(name string, p *cellProfile, asked frame.Type) (v verdict, err error) {
	numeric, temporal := !p.numbers[0].failed || !p.numbers[1].failed, !p.dates[0].failed || !p.dates[1].failed
	switch {
	case asked.Base == frame.Text:
		return asText, nil
	case p.seen && numeric:
		v, err = j.number(name, p)
	case p.seen && temporal:
		v, err = j.date(name, p, asked.Base != "")
	case p.seen && !p.notBool:
		v = verdict{Type: frame.Bool.Type()}
	default:
		v = asText
	}
	if asked.Base == "" {
		return v, err
	}
	if v.Base == frame.Text { // some value will be rejected; the others are read as the table's are
		if v.Comma, v.needs = j.mark == 1, scalar.AllNeeds; j.order >= 0 {
			v.Dates = orders[j.order]
		}
	}
	v.Type = asked
	return v, err
}

func (j judge) number(name string, p *cellProfile) (verdict, error) {
	at, delimiter := p.decimalMark(), rune(0)
	if p.marked.found() {
		delimiter = p.marked.file.Dialect.Delimiter
	}
	switch hasComma := strings.Contains(p.marked.text, ","); {
	case !p.marked.found():
		at = max(at, 0)
	case j.config.Decimal != "" || j.mark >= 0 && at != 0:
		at = j.mark
	case at == 0 || at == 1 && delimiter != ',' && hasComma:
	case at == 1 && !hasComma: // as 10.100.200.250 is
		return asText, nil
	case at < 0 && !hasComma && delimiter != ';':
		at = 0
	default:
		return asText, frame.Errorf(frame.ErrData, "%s is ambiguous, as the decimal mark may be a point or a comma: write %s, decimal=comma, or type.%s=text",
			p.marked.in(name), j.option("decimal=point"), name)
	}
	t, fits := p.numbers[at].Type()
	if p.numbers[at].failed || !fits {
		return asText, nil
	}
	return verdict{Type: t, spelling: spelling{Comma: at == 1}}, nil
}

func (j judge) date(name string, p *cellProfile, asked bool) (verdict, error) {
	at := p.dateOrder()
	settle := func(w witness, why string) error {
		return frame.Errorf(frame.ErrData, "%s is ambiguous, as %s: write %s, dates=mdy, or type.%s=text", w.in(name), why, j.option("dates=dmy"), name)
	}
	switch {
	case j.config.Dates != "":
		at = j.order
	case p.short.found() && !asked && !strings.ContainsAny(p.short.text, "/- "): // as version 1.2.10 is
		return asText, nil
	case p.short.found():
		return asText, settle(p.short, "its year has two digits. With an order, such years are read as 1969 to 2068")
	case at < 0 && p.ordered.found() && j.order < 0:
		return asText, settle(p.ordered, "it may have the day or the month first")
	case at < 0:
		at = max(j.order, 0)
	}
	if reading := p.dates[at]; !reading.failed {
		return verdict{reading.base.Type(), spelling{Dates: orders[at]}, reading.needs}, nil
	}
	return asText, nil
}
