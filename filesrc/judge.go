package filesrc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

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
	// doubtful says that the type is a guess that may make two spellings one value.
	doubtful bool
}

var asText = verdict{Type: frame.Text.Type()}

// settle finds a column's type, or how to read it as the one that was asked for.
func (j judge) settle(name string, p *cellProfile, asked frame.Type) (v verdict, err error) {
	numeric, temporal := !p.numbers[0].failed || !p.numbers[1].failed, !p.dates[0].failed || !p.dates[1].failed
	switch {
	case asked.Base == frame.Text:
		return asText, nil
	case asked.Base == "" && p.expected.Type.Base != "" && !p.seen, p.tries() && !hasReadings(p.expected.Type) && !p.misfit:
		v = verdict{Type: p.expected.Type, needs: scalar.Needs{Nanos: p.seen, Zone: p.seen}}
	case p.seen && numeric:
		v, err = j.number(name, p)
	case asked.Base.Numeric() && p.marked.found() && j.mark < 0:
		v, err = asText, j.ambiguousMark(name, p)
	case p.seen && temporal:
		v, err = j.date(name, p, asked.Base != "")
	case p.seen && !p.notBool:
		v = verdict{Type: frame.Bool.Type(), doubtful: p.keyShapes.mayHaveTwins()}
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
	v.Type, v.doubtful = asked, false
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
		return asText, j.ambiguousMark(name, p)
	}
	reading, v := &p.numbers[at], verdict{spelling: spelling{Comma: at == 1}}
	t, fits := reading.Type()
	switch {
	case reading.failed:
		return asText, nil
	case p.asked != "":
		v.Type = t
	case p.tries() && p.expected.Type.Base.Numeric() && !reading.misfit:
		v.Type = p.expected.Type
	case !fits || !reading.evident || reading.Codes():
		return asText, nil
	case p.expected.Key && !reading.Whole(): // the next file may have the key 1.10 beside this one's 1.1
		return asText, nil
	default:
		v.Type, v.doubtful = t, reading.mayHaveTwins()
	}
	return v, nil
}

func (j judge) ambiguousMark(name string, p *cellProfile) error {
	return frame.Errorf(frame.ErrData, "%s is ambiguous, as the decimal mark may be a point or a comma: write %s, decimal=comma, or type.%s=text",
		p.marked.in(name), j.option("decimal=point"), name)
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
		return asText, settle(p.short, "its year has two digits. With the option dates, such years are read as 1969 to 2068")
	case at < 0 && p.ordered.found() && j.order < 0:
		return asText, settle(p.ordered, "it may have the day or the month first")
	case at < 0:
		at = max(j.order, 0)
	}
	switch reading := p.dates[at]; {
	case reading.failed:
		return asText, nil
	case p.tries() && hasReadings(p.expected.Type) && !reading.misfit:
		return verdict{p.expected.Type, spelling{Dates: orders[at]}, reading.needs, false}, nil
	default:
		return verdict{reading.base.Type(), spelling{Dates: orders[at]}, reading.needs, p.keyShapes.mayHaveTwins()}, nil
	}
}

// explain says why a column that looks like one of numbers or dates is text, or gives nothing.
func (p *cellProfile) explain(name string) string {
	switch spoiler := p.spoiler.text; {
	case p.twin.found():
		return fmt.Sprintf("%s has the value of an earlier row in another spelling, so that column is text, which keeps them apart", p.twin.in(name))
	case !p.spoiled() || p.expected.Key:
		return ""
	case nullWord.MatchString(spoiler):
		return fmt.Sprintf("%s makes that column text (the option null=%s would take it for null)", p.spoiler.in(name), spoiler)
	case strings.Trim(spoiler, "+0123456789") == "":
		return p.spoiler.in(name) + " makes that column text, which keeps it as it is written"
	}
	return fmt.Sprintf("%s makes that column text (with the option type.%s=TYPE, such rows are rejected instead)", p.spoiler.in(name), name)
}
