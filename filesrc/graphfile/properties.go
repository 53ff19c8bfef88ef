package graphfile

import (
	"context"
	"maps"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// properties are those that some groups have, with their names in the order in which they came.
type properties struct {
	names  []string
	byName map[string]*property
}

type property struct {
	types kit.TypeSet
	// These are the sums of those in each [use].
	values, words int64
}

func propertiesOf(groups []*group) properties {
	all := properties{byName: map[string]*property{}}
	for _, g := range groups {
		for _, u := range g.order {
			p := all.byName[u.name]
			if p == nil {
				p = &property{types: kit.TypeSet{}}
				all.byName[u.name], all.names = p, append(all.names, u.name)
			}
			for _, t := range u.types {
				p.types[t] = true
			}
			p.values, p.words = p.values+u.values, p.words+u.words
		}
	}
	return all
}

// addProperties gives a frame the columns that its elements need. Those that it has stay, if they hold the values.
func (s *survey) addProperties(sh *share) {
	f, all := &sh.frame, propertiesOf(sh.groups)
	sh.conversions = map[string]conversion{}
	had := map[string]frame.Field{}
	for _, field := range f.Fields() {
		if field.Role == frame.Value {
			had[field.Name] = field
		}
	}
	fromIDs := idProperties(*f)
	for _, name := range all.names {
		p, given := all.byName[name], s.config.Types[name]
		types := p.types.Types()
		field, has := had[name]
		switch {
		case has && (!sh.listed || slices.Contains(fromIDs, name)):
			continue
		case given.Base != "":
			types, sh.conversions[name] = []frame.Type{given}, conversion{Type: given}
		case p.words > 0 && len(types) > 1: // as 007 is beside 12
			if types, sh.conversions[name] = []frame.Type{textType}, (conversion{Type: textType}); 2*p.words < p.values {
				*f = f.Note("%s.%s is text, since %d of its %d values can be nothing else (with the option type.%[2]s=TYPE, such rows are rejected instead)",
					f.Name, name, p.words, p.values)
			}
		case slices.Equal(types, []frame.Type{wideType, intType}) && !has:
			types, sh.conversions[name] = []frame.Type{wideType}, conversion{Type: wideType}
		}
		switch {
		case !has:
			f.Columns = append(f.Columns, kit.PropertyColumns(name, types)...)
		case slices.ContainsFunc(types, func(t frame.Type) bool { return !slices.Contains(field.Types(), t) }):
			f.Columns = withTypes(f.Columns, name, types...)
		}
	}
}

// idProperties lists the properties whose values are spelled by ids.
func idProperties(f frame.Frame) (names []string) {
	if f.Kind == frame.Table {
		return nil
	}
	for _, name := range slices.Concat(f.Key, f.Source.Columns, f.Target.Columns) {
		if column, _ := f.Column(name); column.Role == frame.Value {
			names = append(names, column.PropertyName())
		}
	}
	return names
}

// withTypes gives a property other columns, in the place of its own.
func withTypes(columns []frame.Column, name string, types ...frame.Type) []frame.Column {
	isOwn := func(c frame.Column) bool {
		return (c.Role == frame.Value || c.Role.Companion()) && c.PropertyName() == name
	}
	at := slices.IndexFunc(columns, isOwn)
	return slices.Insert(slices.DeleteFunc(slices.Clone(columns), isOwn), at, kit.PropertyColumns(name, types)...)
}

// conform gives the chosen frames the types that are expected of them, where those hold every value.
// That takes one more pass for all of them together, if any property has another type so far.
func (s *survey) conform(ctx context.Context, chosen []*choice, expect frame.Expect) error {
	hopes, keys := map[*choice]map[string]conversion{}, map[string]frame.Type{}
	for _, c := range chosen {
		if c.listed {
			continue
		}
		expected, err := expect.Of(ctx, frame.Frame{Name: c.frame.Name, Kind: c.frame.Kind})
		if err != nil {
			return err
		}
		if own := s.hopesOf(c, expected, keys); len(own) > 0 {
			hopes[c] = own
		}
	}
	if err := s.tryHopes(ctx, chosen, hopes); err != nil {
		return err
	}
	for _, c := range chosen {
		for name, hope := range hopes[c] {
			c.Conversions[name], c.frame.Columns = hope, withTypes(c.frame.Columns, name, hope.Type)
		}
		for _, end := range append(c.frame.Ends(), frame.End{Frame: c.frame.Name, Columns: c.frame.Key}) {
			if t, changed := keys[end.Frame]; changed {
				c.setType(end.Columns[0], t)
			}
		}
		if hopes[c] != nil {
			c.frame = kit.Naming{}.Columns(c.frame)
		}
	}
	return nil
}

// setType is for a column whose values are ids.
func (c *choice) setType(column string, t frame.Type) {
	c.frame.Columns = slices.Clone(c.frame.Columns)
	c.frame.Columns[slices.Index(c.frame.ColumnNames(), column)].Type = t
}

// hopesOf lists the properties that are expected to have another type. A key has it in any case, and is added to keys by its frame.
func (s *survey) hopesOf(c *choice, expected frame.Expectations, keys map[string]frame.Type) map[string]conversion {
	hopes := map[string]conversion{}
	for _, field := range c.frame.Fields() {
		e, column := expected.Of(field.Name), c.frame.Columns[field.Variants[0].Column].Name
		fromID := slices.ContainsFunc(c.ids, func(form idForm) bool { return slices.Contains(form.columns, column) })
		switch {
		case field.Role != frame.Value || column == c.tagColumn || s.config.Types[field.Name].Base != "":
		case !e.Decides() || slices.Equal(field.Types(), []frame.Type{e.Type}):
		case !fromID:
			hopes[field.Name] = conversion{e.Type, scalar.StrictnessFor(e)}
		case c.frame.Kind == frame.Vertex && (e.Binds() || e.Type == textType):
			keys[c.frame.Name] = e.Type
		case c.frame.Kind == frame.Table && e.Binds():
			c.setType(column, e.Type)
		}
	}
	return hopes
}

// tryHopes leaves those that every value meets.
func (s *survey) tryHopes(ctx context.Context, chosen []*choice, hopes map[*choice]map[string]conversion) error {
	if len(hopes) == 0 {
		return nil
	}
	var values valuer
	takers := s.takers(chosen)
	return s.each(ctx, s.format, mark{}, func(e *element) error {
		for _, c := range takers[s.groupOf(e)] {
			own := hopes[c]
			for i := 0; i < len(e.data) && len(own) > 0; i++ {
				if hope, hoped := own[e.data[i].name]; hoped {
					if _, misfit := values.as(&e.data[i], hope); misfit != nil && hope.Strict != scalar.AsKey {
						delete(own, e.data[i].name)
						maps.DeleteFunc(hopes, func(_ *choice, left map[string]conversion) bool { return len(left) == 0 })
					}
				}
			}
		}
		if len(hopes) == 0 {
			return errEnough
		}
		return nil
	})
}
