package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/jsonrows"
	"github.com/graphferry/graphferry/internal/scalar"
)

// origin says where in a table a ref's values are.
type origin struct {
	column frame.Field
	// within leads on from the column: into its JSON if nested is set, else through its lists.
	within jsonrows.Path
	nested bool
}

// locate finds a ref's column. One that is optional and absent has no variants.
func locate(table frame.Frame, r *ref) (origin, error) {
	fields := table.Fields()
	record := slices.IndexFunc(fields, func(f frame.Field) bool { return f.Role == frame.Record })
	column, within, found := findColumn(fields, r.path, func(a, b string) bool { return a == b })
	if !found && record >= 0 {
		return origin{fields[record], r.path, true}, nil
	}
	if !found {
		column, within, found = findColumn(fields, r.path, func(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), b) })
	}
	if !found && r.optional {
		return origin{}, nil
	} else if !found {
		return origin{}, frame.Unknown("field of "+table.Name, strings.TrimSuffix(r.text, "[]"), fields.Names())
	}
	o, t := origin{column: column, within: within}, column.Variants[0].Type
	single, lists := len(column.Variants) == 1, len(within.Lists())
	switch {
	case single && (t == frame.JSON.Type() && (len(within) > 0 || r.as.Base != "") || t == frame.Text.Type() && len(within) > 0 && r.split == ""):
		o.nested = true
	case lists < len(within):
		return o, fmt.Errorf("%s is of type %s, so it has no fields within it", column.Name, t)
	case lists > 0 && r.split == "" && (!single || t.Depth < lists):
		return o, fmt.Errorf("%s is of type %s, which [] cannot fan out over", column.Name, t)
	}
	return o, nil
}

// findColumn prefers the longest name, since a column may have dots in its own.
func findColumn(fields frame.Fields, path jsonrows.Path, same func(a, b string) bool) (column frame.Field, within jsonrows.Path, found bool) {
	for length, name := range columnNames(path) {
		if at := slices.IndexFunc(fields, func(f frame.Field) bool { return f.Role != frame.Record && same(f.Name, name) }); at >= 0 {
			column, within, found = fields[at], path[length+1:], true
		}
	}
	return column, within, found
}

// columnNames lists the columns that a path may start at: a, a.b and so on.
func columnNames(path jsonrows.Path) (names []string) {
	for i := 0; i < len(path) && !path[i].Each; i++ {
		if names = append(names, path[i].Name); i > 0 {
			names[i] = names[i-1] + "." + names[i]
		}
	}
	return names
}

// field is a ref's values in a table, read in one way.
type field struct {
	origin
	conversion
	name  string
	lists []string
	// types are those of the values at the path's end, in each of the lists.
	types []frame.Type
	needs scalar.Needs
	// derived says that the values are worked out row by row. Others are the table's own columns.
	derived  bool
	constant any
	// failure, if it is set, is that of every row.
	failure error
}

// signature is the same for refs that give the same values.
func (r *ref) signature() string {
	return fmt.Sprint(r.path, value.Text(r.constant), r.as, r.split, r.format.Comma, r.format.Dates, r.format.Unit, r.format.Zone != nil, r.format.Zone)
}

func newField(r *ref, o origin) *field {
	f := &field{origin: o, conversion: r.conversion, name: r.text, lists: r.path.Lists(), constant: r.constant, derived: true}
	if f.constant != nil {
		f.needs.Add(f.constant)
	}
	if f.as.Base != "" {
		t := f.as
		if f.split != "" && len(f.lists) == 0 {
			t = t.List()
		}
		f.types = []frame.Type{t}
	}
	if o.nested || len(o.column.Variants) == 0 {
		return f
	}
	var own []frame.Type
	var needs scalar.Needs
	for _, variant := range o.column.Variants {
		variant.Type.Depth -= len(f.lists)
		own, needs = append(own, variant.Type), needs.Plus(scalar.Needs{Nanos: variant.Nanos >= 0, Zone: variant.Zone >= 0})
	}
	if f.as.Base == "" || slices.Equal(own, f.types) && f.split == "" {
		f.types, f.needs, f.derived = own, needs, false
	}
	return f
}

// columns are those that a derived field's values go in.
func (f *field) columns(name string) []frame.Column {
	types := slices.Clone(f.types)
	for i := range types {
		types[i].Depth += len(f.lists)
	}
	return f.needs.Columns(name, types...)
}

// path is the one to follow in JSON. Text that is split supplies the last list itself.
func (f *field) path() jsonrows.Path {
	if last := len(f.within) - 1; f.split != "" && last >= 0 && f.within[last].Each {
		return f.within[:last]
	}
	return f.within
}

// fromJSON converts a value at the end of the field's path.
func (f *field) fromJSON(v jsonrows.Value) (any, error) {
	switch {
	case f.as.Base == "":
		return v.Among(f.types)
	case f.split == "":
		return v.As(f.as, f.format)
	case v.Kind() == jsonrows.List:
		return v.As(f.as.List(), f.format)
	}
	return f.splitText(v.Text())
}

// convert converts a column's value, which is within so many lists.
func (f *field) convert(v any, lists int, t frame.Type) (_ any, err error) {
	list, isList := v.([]any)
	switch {
	case v == nil:
		return nil, nil
	case f.split != "" && !isList:
		return f.splitText(value.Text(v))
	case isList && (lists > 0 || t.Depth > 0):
		if lists == 0 {
			t = t.Element()
		}
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = f.convert(list[i], max(lists-1, 0), t)
		}
		return list, err
	}
	format := f.format
	if _, isText := v.(string); !isText {
		format.Comma = false
	}
	return jsonrows.Parse(value.Text(v), t, format)
}

func (f *field) splitText(text string) (any, error) {
	list := []any{}
	for piece := range strings.SplitSeq(text, f.split) {
		if piece = strings.TrimSpace(piece); piece != "" {
			v, err := jsonrows.Parse(piece, f.as, f.format)
			if err != nil {
				return nil, err
			}
			list = append(list, v)
		}
	}
	return list, nil
}

// advise adds the setting that cures an error, if one does.
func advise(err error) error {
	switch {
	case errors.Is(err, scalar.ErrAmbiguous):
		return fmt.Errorf("%w; give the field \"format: dmy\" or \"format: mdy\"", err)
	case errors.Is(err, scalar.ErrNoOffset):
		return fmt.Errorf("%w; give the field a \"zone\", or the type localdatetime", err)
	}
	return err
}
