package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
	"github.com/graphferry/graphferry/internal/lib/scalar"
	"github.com/graphferry/graphferry/internal/lib/schemas"
)

// Changes says how a topic's messages change the rows of a table. With none, each message is a row of its own.
type Changes string

// The kinds of change.
const (
	// Debezium is for its change events.
	Debezium Changes = "debezium"
	// Keyed is for a topic whose latest message for a key is that row, and whose tombstones delete.
	Keyed Changes = "keyed"
)

// Topic is an input as Kafka has it.
type Topic struct {
	Name    string
	Changes Changes
	// Columns are those that the model reads.
	Columns []Column
}

// Column is what a model says of one column of a change event's row.
type Column struct {
	Name     string
	Optional bool
	// Type is the one under the input's "types" if it is Stated, and else what a field asks for, if any does.
	Type   frame.Type
	Stated bool
	// Unit is that of a number which stands for a time.
	Unit time.Duration
}

// feed is the part of an input that only Kafka heeds.
type feed struct {
	topic   string
	changes Changes
	stated  []Column
}

var units = map[string]time.Duration{"ms)": time.Millisecond, "us)": time.Microsecond, "ns)": time.Nanosecond}

// feed reads an input's. Pattern is the model's own "topic".
func (p *modelParser) feed(n *node, in *input, pattern string) {
	in.topic = strings.ReplaceAll(cmp.Or(p.text(n.get("topic")), pattern, "{table}"), "{table}", in.table)
	if changes := n.get("changes"); changes != nil {
		in.changes = Changes(p.word(changes, "kind of changes", string(Debezium), string(Keyed)))
	}
	types := n.get("types")
	if types == nil {
		return
	} else if in.changes != Debezium || !types.isMapping() {
		p.add(types.at, "\"types\" needs \"changes: debezium\", and must be a mapping from columns to their types")
	}
	for i, key := range types.keys {
		c, text := Column{Name: p.text(key), Stated: true}, p.text(types.items[i])
		if name, rest, _ := strings.Cut(text, "("); len(rest) >= 3 && units[rest[:3]] != 0 {
			text, c.Unit = name+rest[3:], units[rest[:3]]
		}
		var err error
		if c.Type, err = scalar.ParseType(text); err != nil {
			p.add(types.items[i].at, "%s", err)
		} else if c.Unit != 0 && (c.Type.Companions() == nil || c.Type.Base == frame.Time) {
			p.add(types.items[i].at, "only localtime, localdatetime, datetime and duration have a unit")
		}
		in.stated = append(in.stated, c)
	}
}

func (m *Model) checkTopics(wrong *mistakes) {
	tables := map[string]string{}
	for _, in := range m.inputs {
		if other, taken := tables[in.topic]; taken && other != in.table {
			wrong.add(in.at, "%s and %s have the same topic, %q: write {table} where a table's name goes", other, in.table, in.topic)
		}
		tables[in.topic] = in.table
	}
}

// HasChanges reports whether any input has "changes", so that a stream keeps the graph equal to its topics.
func (m *Model) HasChanges() bool {
	return slices.ContainsFunc(m.inputs, func(in *input) bool { return in.changes != "" })
}

// OfTopics is the model with each input named after its topic.
func (m *Model) OfTopics() *Model {
	renamed, own := map[*input]*input{}, *m
	rename := func(inputs []*input) (all []*input) {
		for _, in := range inputs {
			if renamed[in] == nil {
				renamed[in] = new(*in)
				renamed[in].table = in.topic
			}
			all = append(all, renamed[in])
		}
		return all
	}
	if own.inputs = rename(m.inputs); m.whole != nil {
		own.whole = new(*m.whole)
		own.whole.inputs = rename(m.whole.inputs)
	}
	return &own
}

// Topics describes each input.
func (m *Model) Topics() (topics []Topic) {
	for _, in := range m.inputs {
		t := Topic{Name: in.topic, Changes: in.changes}
		for _, r := range in.refs() {
			if r.constant != nil {
				continue
			}
			at := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == r.path[0].Name })
			if at < 0 {
				at, t.Columns = len(t.Columns), append(t.Columns, Column{Name: r.path[0].Name, Optional: true})
			}
			c := &t.Columns[at]
			if stated := slices.IndexFunc(in.stated, func(other Column) bool { return strings.EqualFold(other.Name, c.Name) }); stated >= 0 {
				c.Type, c.Unit, c.Stated = in.stated[stated].Type, in.stated[stated].Unit, true
			}
			c.Optional, c.Type = c.Optional && r.optional, cmp.Or(c.Type, r.columnType())
		}
		topics = append(topics, t)
	}
	return topics
}

// columnType is what the way in which a field is read shows of its column.
func (r *ref) columnType() frame.Type {
	t := r.as
	switch {
	case slices.ContainsFunc(r.path[1:], func(step jsonrows.Step) bool { return !step.Each }):
		return frame.JSON.Type()
	case t.Base == "":
		return t
	case r.split != "":
		return frame.Text.Type()
	case r.format.Unit > 0:
		t = frame.Type{Base: frame.Int, Depth: t.Depth}
	case r.format != scalar.Format{}:
		t = frame.Type{Base: frame.Text, Depth: t.Depth}
	}
	t.Depth += len(r.path) - 1
	return t
}

// declaredType finds a path's among those of a schema, which has a list's type for the list and not for its items.
func declaredType(types map[string]frame.Type, path jsonrows.Path) frame.Type {
	t, last := types[path.String()], len(path)-1
	if t.Base == "" && len(types) > 0 && last > 0 && path[last].Each {
		if list := declaredType(types, path[:last]); list.Depth > 0 {
			return list.Element()
		}
	}
	return t
}

// Declare widens an open mapping for the types that a schema gives the fields of one input, by path. It gives itself if it has them.
func (m *Mapping) Declare(table string, types map[string]frame.Type) (*Mapping, error) {
	input := slices.Index(m.model.Tables(), table)
	known, declared := m.shape.Tables[input].Declared, map[string]frame.Type{}
	maps.Copy(declared, known)
	for _, r := range m.model.inputs[input].refs() {
		t := declaredType(types, r.path)
		if t.Base == "" || r.as.Base != "" {
			continue
		}
		wider, ok := schemas.Wider(declared[r.path.String()], t)
		if !ok {
			return nil, fmt.Errorf("%s was of type %s, and is now of type %s: give the field a \"type\" that holds both",
				r.text, known[r.path.String()], t)
		}
		declared[r.path.String()] = wider
	}
	if maps.Equal(declared, known) {
		return m, nil
	}
	lesson := Lesson{Mapping: m}
	lesson.try(input, func(table *frame.Frame, _ map[string]Facts) { table.Declared = declared })
	return lesson.Mapping, lesson.Refused
}

// Extends reports whether the mapping has only learned more than an earlier one, so that the rows which that took give what they gave.
func (m *Mapping) Extends(earlier *Mapping) bool {
	s, names := m.shape, frame.Names(m.Frames())
	if slices.ContainsFunc(earlier.Frames(), func(f frame.Frame) bool { return !slices.Contains(names, f.Name) }) {
		return false
	}
	for i, table := range earlier.shape.Tables {
		for path, t := range s.Tables[i].Declared {
			if then, declared := table.Declared[path]; declared && then != t || !declared && len(table.Nested[path]) > 0 {
				return false
			}
		}
		for path, types := range table.Nested {
			if now := s.Tables[i].Nested[path]; len(now) < len(types) || !slices.Equal(now[:len(types)], types) {
				return false
			}
		}
	}
	return true
}
