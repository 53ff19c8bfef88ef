package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
)

// origin says where in a table a ref's values are.
type origin struct {
	column frame.Field
	// within leads on from the column: into its JSON if nested is set, else through its lists.
	within jsonrows.Path
	nested bool
	// declared is the type that a schema gives it.
	declared frame.Type
}

// locate finds a ref's column. One that is optional and absent has no variants.
func locate(table frame.Frame, r *ref) (origin, error) {
	fields := table.Fields()
	record := slices.IndexFunc(fields, func(f frame.Field) bool { return f.Role == frame.Record })
	column, within, found := findColumn(fields, r.path, func(a, b string) bool { return a == b })
	if !found && record >= 0 {
		return origin{fields[record], r.path, true, declaredType(table.Declared, r.path)}, nil
	}
	if !found {
		column, within, found = findColumn(fields, r.path, func(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), b) })
	}
	if !found && r.optional {
		return origin{}, nil
	} else if !found {
		return origin{}, kit.Unknown("field of "+table.Name, strings.TrimSuffix(r.text, "[]"), fields.Names())
	}
	o, t := origin{column: column, within: within}, column.Variants[0].Type
	single, lists := len(column.Variants) == 1, len(within.Lists())
	switch {
	case single && (t == frame.JSON.Type() && (len(within) > 0 || r.as.Base != "") || t == frame.Text.Type() && len(within) > 0 &&
		(r.split == "" || lists < len(within))):
		o.nested = true
	case lists < len(within):
		return o, fmt.Errorf("%s is of type %s, so it has no fields within it", column.Name, t)
	case lists > 0 && r.split == "" && (!single || t.Depth < lists):
		return o, fmt.Errorf("%s is of type %s, but [] needs a list", column.Name, t)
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
