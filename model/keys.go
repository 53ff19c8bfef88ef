package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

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
