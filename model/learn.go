package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
)

// Open binds the model to rows that are yet to come, such as a stream's. Table describes
// the rows of an input. What the known shapes have learned of a field holds, the first's first.
func (m *Model) Open(table func(frame.Request) frame.Frame, known ...Shape) (*Mapping, error) {
	shape, wrong := Shape{Open: true, Keys: m.expected.keys}, mistakes{file: m.name}
	for _, in := range m.inputs {
		if in.sql != "" || in.files != "" {
			wrong.add(in.at, "an input that reads a topic cannot have \"sql\" or \"files\"")
		}
		own, facts := table(frame.Request{Table: in.table, Columns: in.columns(nil)}), map[string]Facts{}
		own.Nested, own.Declared = map[string][]frame.Type{}, map[string]frame.Type{}
		for _, other := range known {
			if at := slices.Index(frame.Names(other.Tables), in.table); at >= 0 {
				inherit(own, facts, other.Tables[at], other.Facts[at])
			}
		}
		shape.Tables, shape.Facts = append(shape.Tables, own), append(shape.Facts, facts)
	}
	if err := wrong.err(); err != nil {
		return nil, err
	}
	return m.Mapping(shape)
}

// inherit adds to a table and its facts what another shape has learned of them.
func inherit(own frame.Frame, facts map[string]Facts, other frame.Frame, learned map[string]Facts) {
	for path, types := range other.Nested {
		if len(own.Nested[path]) == 0 {
			own.Nested[path] = types
		}
	}
	for path, t := range other.Declared {
		own.Declared[path] = cmp.Or(own.Declared[path], t)
	}
	for signature, more := range learned {
		facts[signature] = facts[signature].plus(more)
	}
}

// Lesson is what [Mapping.Learn] made of some rows.
type Lesson struct {
	// Mapping is a new one if anything was learned.
	Mapping *Mapping
	// Absent has a [Mistake] for each field that no row has ever had, and that is not optional.
	Absent error
	// Refused says why the model cannot take a field as the rows have it.
	Refused error
}

// Learn widens an open mapping for some rows of one input.
//
// A field takes the kind that most of its first values have: number, text, boolean,
// list or object. Later it gains only types of that kind, as floats beside integers, and a key gains none.
func (m *Mapping) Learn(rows frame.Batch) (Lesson, error) {
	survey, err := m.model.Survey(m.shape.Tables)
	if err != nil {
		return Lesson{}, err
	}
	input, lesson, absent := slices.Index(m.model.Tables(), rows.Frame), Lesson{Mapping: m}, mistakes{file: m.model.name}
	probes, reader := survey.probes[input], newRowReader(rows.Rows)
	votes := make([]jsonrows.Vote, len(probes))
	for i, p := range probes {
		votes[i].Expected = p.expected
	}
	for row := range int(rows.Rows.NumRows()) {
		for i, p := range probes {
			p.watch(&p.findings, &votes[i], reader, row)
		}
	}
	for i, p := range probes {
		table, facts, path := lesson.Mapping.shape.Tables[input], lesson.Mapping.shape.Facts[input], p.ref.path.String()
		types, seen := table.Nested[path]
		if !seen && p.search.Names != nil && !p.ref.optional {
			absent.add(p.ref.at, "%s", p.absence(table))
		}
		known, values := facts[p.ref.signature()], votes[i].Winner(types)
		learned := factsOf(values)
		if len(types) > 0 { // how it is read is settled by its first values
			learned.As, learned.Strict = known.As, known.Strict
		}
		if wider := p.widen(types, values); known.As.Base == "" && !slices.Equal(wider, types) || !seen && p.search.Reached(p.path()) {
			lesson.try(input, func(table *frame.Frame, facts map[string]Facts) {
				table.Nested[path], facts[p.ref.signature()] = wider, known.plus(learned)
			})
			known = lesson.Mapping.shape.Facts[input][p.ref.signature()]
		}
		if more := known.plus(Facts{Needs: p.seen.Plus(learned.Needs), Values: slices.Collect(maps.Keys(p.values))}); len(more.Values) > MaxEdgeTypes {
			lesson.Refused = p.tooManyValues()
		} else if len(more.Values) > len(known.Values) || more.Needs != known.Needs {
			lesson.try(input, func(_ *frame.Frame, facts map[string]Facts) { facts[p.ref.signature()] = more })
		}
	}
	lesson.Absent = absent.err()
	return lesson, nil
}

// try keeps a change to the shape of one input, if the model takes it and no key changes.
func (l *Lesson) try(input int, change func(table *frame.Frame, facts map[string]Facts)) {
	shape := l.Mapping.shape
	shape.Tables, shape.Facts = slices.Clone(shape.Tables), slices.Clone(shape.Facts)
	shape.Tables[input].Nested, shape.Facts[input] = maps.Clone(shape.Tables[input].Nested), maps.Clone(shape.Facts[input])
	change(&shape.Tables[input], shape.Facts[input])
	wider, err := l.Mapping.model.Mapping(shape)
	if err == nil {
		err = sameKeys(l.Mapping.Frames(), wider.Frames())
	}
	if l.Refused = cmp.Or(l.Refused, err); err == nil {
		l.Mapping = wider
	}
}

func sameKeys(before, after []frame.Frame) error {
	for _, old := range before {
		f, _ := frame.Find(after, old.Name)
		for _, name := range old.Identity() {
			then, _ := old.Column(name)
			if now, ok := f.Column(name); ok && now.Type != then.Type {
				return fmt.Errorf("the key of %s is of type %s, as its first values were: give it a \"type\" to have others converted", old.Name, then.Type)
			}
		}
	}
	return nil
}
