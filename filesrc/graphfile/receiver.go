package graphfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
)

// receiver builds the batches of one frame.
type receiver struct {
	*kit.Builder
	*choice
	reader *reader
	fields frame.Fields
	keys   []keyFields
	// tagField is the place of the field for the labels or the type, or -1.
	tagField int
	tagCells map[*group]kit.Cell
	slots    map[*attribute]slot
	// lines has the line of each row in the builder.
	lines []int64

	// Of the element in hand: its row, the first thing that is wrong with it, and the text that each field was set from.
	row     kit.Row
	failure error
	set     []setting
}

// keyFields are where the parts of an id go. A field that the selection has left out is at -1.
type keyFields struct {
	idForm
	places []int
	types  []frame.Type
}

// slot is where an attribute's values go.
type slot struct {
	// field is -1 for one that is left out, or that repeats an id.
	field int
	conversion
	hiddenFrom []string
}

type setting struct {
	// by is one more than the number of an element.
	by   int64
	text string
}

func newReceiver(r *reader, c *choice) *receiver {
	to := &receiver{
		Builder: kit.NewBuilder(r.config.Allocator, c.frame), choice: c, reader: r, fields: c.frame.Fields(),
		tagCells: map[*group]kit.Cell{}, slots: map[*attribute]slot{},
	}
	to.set = make([]setting, len(to.fields))
	to.tagField = slices.IndexFunc(to.fields, func(f frame.Field) bool { return f.Role == frame.Labels || c.tagColumn != "" && f.Name == c.tagColumn })
	for _, form := range c.ids {
		key := keyFields{idForm: form, places: c.frame.FieldsOf(form.columns)}
		for _, name := range form.columns {
			column, _ := c.frame.Column(name)
			key.types = append(key.types, cmp.Or(column.Type, textType))
		}
		to.keys = append(to.keys, key)
	}
	return to
}

func (to *receiver) slotOf(a *attribute) slot {
	s, known := to.slots[a]
	if !known {
		s = slot{conversion: to.Conversions[a.name], hiddenFrom: to.Hidden[a.name]}
		s.field = slices.IndexFunc(to.fields, func(f frame.Field) bool { return f.Role == frame.Value && f.Name == a.name })
		if slices.ContainsFunc(to.keys, func(key keyFields) bool { return slices.Contains(key.places, s.field) }) {
			s.field = -1
		}
		to.slots[a] = s
	}
	return s
}

var errOtherLabels = errors.New("an earlier node has the same id, and other labels")

// add adds a row, or says why it cannot.
func (to *receiver) add(e *element, g *group) error {
	to.row, to.failure = to.row[:0], e.problem
	if e.edge {
		to.setKey(e, 0, e.source)
		to.setKey(e, 1, e.target)
	} else if len(to.keys) > 0 {
		to.setKey(e, 0, e.id)
		// Within one frame it is for the target to find, which may be told to skip it.
		if s := to.reader.survey; len(s.nodes.groups) > 1 && to.tagColumn == "" && s.nodes.groups[s.homes[digestOf(e.id)]].share != g.share {
			to.fail(errOtherLabels)
		}
	}
	if to.tagField >= 0 {
		to.row.Set(to.tagField, to.tagCell(g))
	}
	for i := range e.data {
		if s := to.slotOf(e.data[i].attribute); s.field >= 0 && (s.hiddenFrom == nil || !hasAny(g.names, s.hiddenFrom)) {
			to.setValue(e, &e.data[i], &s)
		}
	}
	if to.failure != nil {
		return to.failure
	}
	err := to.AppendRow(to.row)
	if err == nil {
		to.lines = append(to.lines, e.line)
	} else if slices.ContainsFunc(to.row, func(entry kit.Entry) bool { text, _ := entry.Text(); return !utf8.ValidString(text) }) {
		return fmt.Errorf("%w: %s", err, encodingAdvice)
	}
	return err
}

func (to *receiver) fail(err error) { to.failure = cmp.Or(to.failure, err) }

// isFirst reports whether the element has yet to set a field, and takes note that it does.
func (to *receiver) isFirst(e *element, field int, text string) bool {
	earlier := &to.set[field]
	if earlier.by == e.number+1 {
		if earlier.text != text {
			to.fail(fmt.Errorf("%s: it has two values, %s and %s", to.fields[field].Name, value.Brief(earlier.text), value.Brief(text)))
		}
		return false
	}
	*earlier = setting{e.number + 1, text}
	return true
}

// setValue puts a value's text in the place of one that it cannot read, so that a rejected row can be mended.
func (to *receiver) setValue(e *element, d *datum, s *slot) {
	if !to.isFirst(e, s.field, d.text) {
		return
	}
	var cell kit.Cell
	var err error
	if s.Type.Base == "" {
		cell, _, err = to.reader.own(d)
	} else {
		cell, err = to.reader.as(d, s.conversion)
	}
	if err != nil {
		cell = kit.TextCell(d.text)
		to.fail(fmt.Errorf("%s: %w", d.name, err))
	}
	to.row.Set(s.field, cell)
}

func (to *receiver) setKey(e *element, which int, written string) {
	key, id := &to.keys[which], written
	if aliases := to.reader.aliases; key.escaped && len(aliases) > 0 {
		id = cmp.Or(aliases[id], id)
	}
	rest, fits := id, true
	if key.escaped || key.types[0] != textType {
		rest, fits = strings.CutPrefix(id, key.prefix)
	}
	for i, field := range key.places {
		text := rest
		if i < len(key.places)-1 {
			var more bool
			text, rest, more = strings.Cut(rest, keySeparator)
			fits = fits && more
		}
		if field < 0 || !to.isFirst(e, field, text) { // the two ends may have a column in common
			continue
		}
		cell, err := key.parse(text, key.types[i], e.edge)
		if err != nil || !fits {
			cell = kit.TextCell(text)
			to.fail(to.badID(e, which, written, err))
		}
		to.row.Set(field, cell)
	}
}

func (to *receiver) badID(e *element, which int, id string, cause error) error {
	if _, known := to.reader.homes[digestOf(id)]; e.edge && !known {
		return fmt.Errorf("its %s is not a node of the file", []string{"source", "target"}[which])
	}
	return fmt.Errorf("%s: %w", to.keys[which].columns[0], cmp.Or(cause, errors.New("the id does not spell a key")))
}

func (to *receiver) tagCell(g *group) kit.Cell {
	cell, known := to.tagCells[g]
	if !known {
		labels := make([]any, len(g.names))
		for i, label := range g.names {
			labels[i] = label
		}
		if cell = kit.CellOf(labels); to.ofEdges {
			cell = kit.TextCell(g.names[0])
		}
		to.tagCells[g] = cell
	}
	return cell
}

// rejected is the row that was not added.
func (to *receiver) rejected() map[string]any {
	values := make([]any, len(to.fields))
	for _, entry := range to.row {
		values[entry.Field] = entry.Value()
	}
	return kit.RowMap(to.fields, values)
}
