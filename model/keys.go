package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// keyPart is one part of a label's key, as one rule has it.
type keyPart struct {
	property
	input int
	// types are none if the field has no values.
	types []frame.Type
}

func (p keyPart) declared() bool { return p.as.Base != "" && p.constant == nil }

// keyParts has, for each part of each label's key, what the rules give for it.
func (m *Model) keyParts() map[string][][]keyPart {
	parts := map[string][][]keyPart{}
	for at, in := range m.inputs {
		for _, r := range in.rules {
			if r.isEdge() {
				continue
			}
			if parts[r.labels[0]] == nil {
				parts[r.labels[0]] = make([][]keyPart, len(r.key))
			}
			for i, part := range r.key {
				parts[r.labels[0]][i] = append(parts[r.labels[0]][i], keyPart{property: part, input: at})
			}
		}
	}
	return parts
}

// keyParts gives the model's their types.
func (b *binder) keyParts() map[string][][]keyPart {
	all := b.model.keyParts()
	for _, key := range all {
		for _, parts := range key {
			for i, part := range parts {
				in := b.inputs[part.input]
				if f := b.describe(in, part.ref); part.declared() || !slices.Contains(in.table.Blank, f.column.Name) {
					parts[i].types = f.types
				}
			}
		}
	}
	return all
}

// settleKeyTypes gives each part of a label's key one type, in all the rules that have it.
// Where the model names none, and the target has integers or text, it is the target's.
func (b *binder) settleKeyTypes() {
	b.keyTypes = map[string][]conversion{}
	for label, key := range b.keyParts() {
		for i, parts := range key {
			var e frame.Expectation
			if known := b.shape.Keys[label]; len(known) == len(key) && !slices.ContainsFunc(parts, keyPart.declared) {
				e = known[i]
			}
			settled := conversion{as: e.Type, format: scalar.Format{Strict: scalar.StrictnessFor(e)}}
			if !e.Binds() || e.Type != frame.Int.Type() && e.Type != frame.Text.Type() || slices.ContainsFunc(parts, keyPart.unfit) {
				settled = conversion{as: b.keyType(parts)}
			}
			b.keyTypes[label] = append(b.keyTypes[label], settled)
		}
	}
}

// unfit reports whether the values cannot be keys.
func (p keyPart) unfit() bool {
	return slices.ContainsFunc(p.types, func(t frame.Type) bool { return t.Depth > 0 || t.Base == frame.JSON || t.Base == frame.Point })
}

// keyType is the type that a rule asks for, or else the one that all have. Integers among text become text.
func (b *binder) keyType(parts []keyPart) frame.Type {
	declared := slices.DeleteFunc(slices.Clone(parts), func(p keyPart) bool { return !p.declared() })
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

// keyUse reads a part of a key as the given type.
func (b *binder) keyUse(in *boundInput, r *ref, settled conversion, lists []string) use {
	t, converted := settled.as, *r
	if r.as.Base == "" { // in case it is read as it is
		converted.format.Strict = scalar.AsKey
	}
	if own := b.describe(in, r); b.shape.Open && own.nested {
		if _, seen := in.table.Nested[r.path.String()]; !seen && !r.optional {
			u := b.use(in, r, lists)
			in.fields[u.field].failure = fmt.Errorf("%s: no message has had this field, which is a key "+
				"(if messages may lack it, give the field \"optional: true\")", r.text)
			return u
		} else if len(own.types) == 0 {
			return b.use(in, r, lists)
		}
	}
	if !slices.Equal(b.describe(in, r).types, []frame.Type{t}) {
		if converted.as, converted.format.Strict = t, settled.format.Strict; r.constant != nil {
			var err error
			if converted.constant, err = new(field).convert(r.constant, 0, t); err != nil {
				b.add(r.at, "%s", err)
			}
		}
	}
	return b.use(in, &converted, lists)
}
