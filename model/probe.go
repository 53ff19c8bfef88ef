package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// probe watches one field.
type probe struct {
	*field
	ref *ref
	// collects says that the field's values are edge types.
	collects bool
	expected frame.Expectation
	findings
}

type findings struct {
	profile jsonrows.Profile
	search  jsonrows.Search
	seen    scalar.Needs
	values  map[string]bool
}

// typeFinder works a field's types out from its values: a profile for a survey, and a vote for a lesson.
type typeFinder interface{ Add(jsonrows.Value) }

// watch takes note of the field in one row.
func (p *probe) watch(found *findings, types typeFinder, reader *rowReader, row int) {
	if p.nested {
		root, _ := reader.root(p.field, row) // a bad row has no fields
		if found.search.Add(root, p.path()); p.as.Base == "" {
			_, _ = root.Get(p.within, func(v jsonrows.Value) (any, error) { types.Add(v); return nil, nil })
		}
	}
	if p.collects {
		v, _ := reader.value(p.field, row)
		found.collect(v)
	} else if p.as.Companions() != nil {
		v, _ := reader.value(p.field, row)
		found.seen.Add(v)
	}
}

func (f *findings) collect(v any) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			f.collect(item)
		}
	case string:
		if f.values == nil {
			f.values = map[string]bool{}
		}
		if v != "" && !f.values[v] && len(f.values) <= MaxEdgeTypes {
			f.values[strings.Clone(v)] = true
		}
	}
}

func (p *probe) types(whole bool) []frame.Type {
	types := p.profile.Types()
	switch {
	case len(types) == 0 && !whole && p.as.Base == "":
		return []frame.Type{frame.Text.Type()}
	case len(types) > 1 && len(p.lists) > 0:
		return []frame.Type{frame.JSON.Type()} // a list's items share one column
	}
	return types
}

func (p *probe) tooManyValues() error {
	return fmt.Errorf("%s has over %d values, too many for edge types: list the ones that you want under \"values\"", p.name, MaxEdgeTypes)
}

func (p *probe) absence(table frame.Frame) error {
	step, where := p.path()[p.search.Found], table.Name
	names := slices.Collect(maps.Keys(p.search.Names))
	if before := len(p.ref.path) - len(p.within) + p.search.Found; before > 0 {
		where = p.ref.path[:before].String()
	} else {
		names = append(names, table.Properties()...)
	}
	return fmt.Errorf("%w (if rows may lack it, give the field \"optional: true\")", kit.Unknown("field of "+where, step.Name, names))
}

// factsOf is what the values of a field in JSON have shown.
func factsOf(values *jsonrows.Profile) Facts {
	as, strict, _ := values.Conversion()
	return Facts{Needs: values.Needs, As: as, Strict: strict}
}

// widen adds the type of some values to those that are known. It adds no JSON, which would take values of every kind from then on.
func (p *probe) widen(types []frame.Type, values *jsonrows.Profile) []frame.Type {
	if len(values.Types()) == 0 {
		return types
	}
	switch found := values.Types()[0]; {
	case len(types) > 0 && found == frame.JSON.Type() || slices.Contains(types, found):
		return types
	case len(p.lists) == 0 || len(types) == 0:
		return append(slices.Clip(types), found)
	case types[0] == frame.Int.Type() && found == frame.Float.Type(): // a list's items share one column
		return []frame.Type{found}
	}
	return types
}
