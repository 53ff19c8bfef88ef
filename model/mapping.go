package model

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/jsonrows"
	"github.com/graphferry/graphferry/internal/scalar"
)

// Mapping is a model that is bound to the shape of its rows. It is safe for concurrent use.
type Mapping struct {
	model  *Model
	shape  Shape
	inputs []*boundInput
	frames []frame.Frame
	// dormant names the frames of an open shape that no row can reach yet.
	dormant map[string]bool
}

// Frames describes the graph: its vertex frames, and then its edge frames.
func (m *Mapping) Frames() []frame.Frame {
	return slices.DeleteFunc(slices.Clone(m.frames), func(f frame.Frame) bool { return m.dormant[f.Name] })
}

// Shape is what the mapping is bound to.
func (m *Mapping) Shape() Shape { return m.shape }

type boundInput struct {
	*input
	table  frame.Frame
	facts  map[string]Facts
	fields []*field
	known  map[string]int // of fields, by signature
	where  *filter
	rules  []*boundRule
}

type boundRule struct {
	*rule
	in *boundInput
	// fans has the lists that the rule fans out over. Each use leads to the list, and not into it.
	fans    []use
	filters []*filter
	// keys are the parts of a vertex's key, or those of an edge's ends and then its own.
	keys []use
	// values has the use of each property, the key's parts included, and of the labels under "".
	values map[string]use
	// all lists every use that goes into a frame.
	all     []use
	typeUse use
	// routes has the frame for each value of the type's field, and fallback that for any other.
	routes   map[string]*route
	fallback *route
}

// route leads a rule's items into a frame.
type route struct {
	rule  *boundRule
	frame int
	// sources has one entry for each of the frame's columns.
	sources []source
}

// source says which column of which vector fills a column. The zero value fills it with nulls.
type source struct {
	use
	variant int
	role    frame.Role
	filled  bool
}

// filter is a condition with its fields found, and its literals in their types.
type filter struct {
	*condition
	tests map[*test]boundTest
}

type boundTest struct {
	field, other use
	operands     []any
}

// binder works a mapping out.
type binder struct {
	mistakes
	*Mapping
	// keyTypes has the types of each label's key.
	keyTypes map[string][]frame.Type
	groups   []*group
}

// Mapping binds the model to a shape that one of its surveys gave.
func (m *Model) Mapping(shape Shape) (*Mapping, error) {
	if len(shape.Tables) != len(m.inputs) || len(shape.Facts) != len(m.inputs) {
		return nil, frame.Errorf(frame.ErrUsage, "the shape is not of %s", m.name)
	}
	b := &binder{mistakes: mistakes{file: m.name}, Mapping: &Mapping{model: m, shape: shape, dormant: map[string]bool{}}}
	for i, in := range m.inputs {
		bound := &boundInput{input: in, table: shape.Tables[i], facts: shape.Facts[i], known: map[string]int{}}
		for _, r := range in.rules {
			bound.rules = append(bound.rules, &boundRule{rule: r, in: bound, values: map[string]use{}, routes: map[string]*route{}})
		}
		b.inputs = append(b.inputs, bound)
	}
	b.settleKeyTypes()
	for _, in := range b.inputs {
		in.where = b.filter(in, in.input.where, nil)
		for _, r := range in.rules {
			b.bind(r)
		}
	}
	if len(b.list) == 0 {
		b.makeFrames(m.indexes)
	}
	if err := b.err(); err != nil {
		return nil, err
	}
	return b.Mapping, frame.Validate(b.frames)
}

// describe finds a ref's field, without adding it to those that are read.
func (b *binder) describe(in *boundInput, r *ref) *field {
	if r.constant != nil {
		return newField(r, origin{})
	}
	o, err := locate(in.table, r)
	if err != nil {
		b.add(r.at, "%s", err)
		o = origin{}
	}
	f := newField(r, o)
	if facts, surveyed := in.facts[r.signature()]; f.derived && (surveyed || b.shape.Open) {
		f.needs = facts.Needs
	} else if f.derived {
		f.needs = scalar.AllNeeds
	}
	if o.nested && r.as.Base == "" {
		f.types = in.table.Nested[r.path.String()]
	}
	return f
}

// use adds a field to those that are read, for a rule that fans out over some lists.
func (b *binder) use(in *boundInput, r *ref, lists []string) use {
	at, known := in.known[r.signature()]
	if !known {
		at, in.fields = len(in.fields), append(in.fields, b.describe(in, r))
		in.known[r.signature()] = at
	}
	u := use{field: at}
	for _, list := range in.fields[at].lists {
		place := slices.Index(lists, list)
		if place < 0 {
			break
		}
		u.lists = append(u.lists, place)
	}
	return u
}

// keyUse reads a part of a key as the given type.
func (b *binder) keyUse(in *boundInput, r *ref, t frame.Type, lists []string) use {
	if own := b.describe(in, r); b.shape.Open && own.nested {
		if _, seen := in.table.Nested[r.path.String()]; !seen && !r.optional {
			u := b.use(in, r, lists)
			in.fields[u.field].failure = fmt.Errorf("%s: no message has had this field, which is a key (if they may lack it, give the field \"optional: true\")", r.text)
			return u
		} else if len(own.types) == 0 {
			return b.use(in, r, lists)
		}
	}
	if !slices.Equal(b.describe(in, r).types, []frame.Type{t}) {
		converted := *r
		if converted.as = t; r.constant != nil {
			var err error
			if converted.constant, err = new(field).convert(r.constant, 0, t); err != nil {
				b.add(r.at, "%s", err)
			}
		}
		r = &converted
	}
	return b.use(in, r, lists)
}

// settleKeyTypes gives each part of a label's key one type, in all the rules that have it.
func (b *binder) settleKeyTypes() {
	parts := map[string][][]keyPart{}
	for _, in := range b.inputs {
		for _, r := range in.rules {
			if r.isEdge() {
				continue
			}
			if parts[r.labels[0]] == nil {
				parts[r.labels[0]] = make([][]keyPart, len(r.key))
			}
			for i, part := range r.key {
				parts[r.labels[0]][i] = append(parts[r.labels[0]][i], keyPart{part, b.describe(in, part.ref).types})
			}
		}
	}
	b.keyTypes = map[string][]frame.Type{}
	for label, key := range parts {
		for _, part := range key {
			b.keyTypes[label] = append(b.keyTypes[label], b.keyType(part))
		}
	}
}

type keyPart struct {
	property
	types []frame.Type
}

// keyType is the type that a rule asks for, or else the one that all have. Integers among text become text.
func (b *binder) keyType(parts []keyPart) frame.Type {
	declared := slices.DeleteFunc(slices.Clone(parts), func(p keyPart) bool { return p.as.Base == "" || p.constant != nil })
	if len(declared) > 0 {
		parts = declared
	}
	text, chosen := frame.Text.Type(), frame.Type{}
	spelledOneWay := func(t frame.Type) bool {
		return t.Depth == 0 && t.Scale == 0 && slices.Contains([]frame.Base{frame.Text, frame.Int, frame.Uint, frame.Decimal, frame.UUID}, t.Base)
	}
	for _, part := range parts {
		for _, t := range part.types {
			switch {
			case t.Depth > 0:
				b.add(part.at, "%s is a list, and cannot be a key: write \"%[1]s[]\" for a vertex of each item", part.text)
			case t.Base == frame.JSON || t.Base == frame.Point:
				b.add(part.at, "%s holds objects or values of several kinds, and cannot be a key: name a field within it, or give it a \"type\"", part.text)
			case chosen.Base == "" || t == chosen:
				chosen = t
			case len(declared) == 0 && spelledOneWay(t) && spelledOneWay(chosen):
				chosen = text
			default:
				b.add(part.at, "the key %q is of type %s here and %s elsewhere: give it one \"type\"", part.name, t, chosen)
			}
		}
	}
	return cmp.Or(chosen, text)
}

func (b *binder) bind(r *boundRule) {
	lists, in := r.lists(), r.in
	ends := []*rule{r.from, r.to}
	if !r.isEdge() {
		ends = []*rule{r.rule}
	}
	for _, end := range ends {
		for i, part := range end.key {
			r.keys = append(r.keys, b.keyUse(in, part.ref, b.keyTypes[end.labels[0]][i], lists))
		}
		r.filters = append(r.filters, b.filter(in, end.where, lists))
	}
	if r.isEdge() {
		for _, part := range r.key {
			r.keys = append(r.keys, b.keyUse(in, part.ref, b.keyType([]keyPart{{part, b.describe(in, part.ref).types}}), lists))
		}
		r.filters = append(r.filters, b.filter(in, r.where, lists))
	}
	r.filters = slices.DeleteFunc(r.filters, func(f *filter) bool { return f == nil })
	for i, part := range r.key {
		r.values[part.name] = r.keys[len(r.keys)-len(r.key)+i]
	}
	r.all = slices.Clone(r.keys)
	for _, p := range r.properties {
		r.values[p.name] = b.use(in, p.ref, lists)
		r.all = append(r.all, r.values[p.name])
	}
	fanning := r.keys
	if r.typeField != nil {
		r.typeUse = b.use(in, r.typeField, lists)
		fanning = append(slices.Clip(fanning), r.typeUse)
	}
	for place := range lists {
		u := fanning[slices.IndexFunc(fanning, func(u use) bool { return slices.Contains(u.lists, place) })]
		r.fans = append(r.fans, use{u.field, u.lists[:slices.Index(u.lists, place)]})
	}
	b.route(r)
}

func (b *binder) filter(in *boundInput, c *condition, lists []string) *filter {
	if c == nil {
		return nil
	}
	f := &filter{c, map[*test]boundTest{}}
	for _, t := range c.tests() {
		bound := boundTest{field: b.use(in, t.field, lists)}
		if t.other != nil {
			bound.other = b.use(in, t.other, lists)
		}
		for _, l := range t.literals() {
			operands, err := operandsOf(t, l, in.fields[bound.field.field].types)
			if bound.operands = append(bound.operands, operands...); err != nil {
				b.add(t.field.at, "the condition cannot compare %s: %s", t.Field, err)
			}
		}
		f.tests[t] = bound
	}
	return f
}

// operandsOf reads a literal as each of a field's types that it can be.
func operandsOf(t *test, l literal, types []frame.Type) (operands []any, err error) {
	if textTests[strings.ToUpper(t.Operator)] != nil {
		return []any{l.text()}, nil
	}
	for _, as := range types {
		var v any
		switch number, isNumber := new(big.Rat).SetString(l.Bare); {
		case as.Depth > 0 || as.Base == frame.JSON:
			err = fmt.Errorf("it is of type %s", as)
		case isNumber && slices.Contains([]frame.Base{frame.Int, frame.Uint, frame.Float, frame.Float32, frame.Decimal}, as.Base):
			v = number
		case isNumber && as.Base == frame.Text && strings.ContainsAny(t.Operator, "<>") && t.Operator != "<>":
			err = fmt.Errorf("it is text, which does not sort as numbers do")
		default:
			v, err = jsonrows.Parse(l.text(), as, scalar.Format{})
		}
		if v != nil {
			operands = append(operands, v)
		}
	}
	if len(operands) > 0 {
		return operands, nil
	}
	return nil, err
}
