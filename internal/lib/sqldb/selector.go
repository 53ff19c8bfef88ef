package sqldb

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/sqldb/cell"
	"github.com/graphferry/graphferry/internal/lib/sqldb/dialect"
)

// rowColumn numbers the rows of a table that is read as one part.
const rowColumn = "$row"

// selector writes the queries for the rows that a selection takes. In them, a
// table goes by its own name, so that a user's condition can use that.
type selector struct {
	session
	sel frame.Selection
	// The maps are by the frame's name.
	tables  map[string]table
	layouts map[string]layout
	barred  map[string]barred
	// conditions keep out the rows of other tables.
	conditions map[string]string
	notes      map[string][]string
	picks      []kit.Pick
	// needsLabels says that a query tests labels.
	needsLabels bool
}

func (s *selector) note(name, format string, args ...any) {
	s.notes[name] = append(s.notes[name], fmt.Sprintf(format, args...))
}

func (s *selector) reading(pick kit.Pick) (reading, error) {
	f, t := pick.Frame, s.tables[pick.Frame.Name]
	if len(f.Columns) == 0 {
		return reading{}, frame.Errorf(frame.ErrUsage, "it has no columns to read: leave it out with --exclude")
	}
	if _, numbered := f.Column(rowColumn); numbered && s.layouts[f.Name].origins[rowColumn].place < 0 && s.dialect.NoWindows {
		return reading{}, frame.Errorf(frame.ErrUnsupported,
			"%s cannot number rows: give the model a key instead of %s", s.dialect.Title, rowColumn)
	}
	if s.sel.Sample > 0 && f.Kind != frame.Table && s.dialect.NoInnerOrder {
		return reading{}, frame.Errorf(frame.ErrUnsupported, "%s cannot take a sample of a graph: choose rows with --where", s.dialect.Title)
	}
	r := reading{selection: s.selectionOf(f, s.layouts[f.Name], func(c frame.Column, o origin) string {
		column := s.dialect.Quote(t.name, o.column.Name)
		if o.place < 0 {
			return cmp.Or(s.dialect.RowNumber, "ROW_NUMBER() OVER ()")
		} else if labels := pick.Hidden[c.Property]; labels != nil {
			return "(CASE WHEN NOT " + s.hasAnyLabel(f, labels) + " THEN " + column + " END)"
		}
		return column
	})}
	r.From, r.Where = s.taken(pick)
	if s.needsLabels && s.dialect.HasLabel == "" {
		return r, frame.Errorf(frame.ErrUnsupported,
			"%s cannot tell vertices apart by labels that only some have: select whole tables", s.dialect.Title)
	}
	if s.sel.Sample > 0 && f.Kind == frame.Table {
		r.Limit = s.sel.Sample
	}
	if len(s.sel.Where) > 0 {
		// A mistake in a condition shows now, and not once other tables have been copied.
		if _, err := s.rows("SELECT 1 FROM " + r.From + " WHERE " + and(append([]string{"1 = 0"}, r.Where...))); err != nil {
			return r, err
		}
	}
	if s.sel.Sample > 0 || s.sel.Estimate || s.sel.Numbered {
		return r, nil
	}
	return r, s.order(&r, f, t)
}

// order has a table read in the order of its key, if it has one that a position can hold.
func (s *selector) order(r *reading, f frame.Frame, t table) error {
	d := s.dialect
	columns := mapped(t.key, func(name string) dialect.Column { c, _ := t.column(name); return c })
	if d.RowID != "" {
		columns = []dialect.Column{d.Declared(d.RowID, "integer", true)}
		_, hidden := spelled(d.RowID, t.columnNames())
		_, err := s.rows("SELECT " + d.Quote(t.name, d.RowID) + " FROM " + r.From + " WHERE 1 = 0")
		if hidden || t.view || errors.Is(classify(d, err), frame.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
	}
	whole := func(c dialect.Column) bool {
		read, _ := f.Column(c.Name)
		isWhole := c.Base == frame.Decimal && d.DecimalKeys && (read.Type.Base == frame.Int || !c.Unbounded() && c.Scale == 0)
		return isWhole || c.Base == frame.Int || c.Base == frame.Uint
	}
	unordered := func(c dialect.Column) bool {
		// Types that only come as text, such as enums, need not sort as text does.
		isText := c.Base == frame.Text && (!c.Long || c.Bare == "text" && d.KeyTypes == nil) && c.Select == ""
		isScalar := whole(c) || c.Base == frame.UUID || c.Base == frame.Date
		return c.Array || !isText && !isScalar || c.Wire == cell.Binary
	}
	if d.LooseKeys || d.Key != "" || slices.ContainsFunc(columns, unordered) {
		return nil
	}
	for _, c := range columns {
		column := d.Quote(t.name, c.Name)
		param, err := s.keyParam(t, c)
		if err != nil {
			return err
		}
		r.Order = append(r.Order, orderKey{Column: column, At: r.take(d.Fetching(c, column, true)), Integer: whole(c), Param: param})
	}
	return nil
}

// keyParam writes a parameter that compares with a key's column as that sorts, where a bare one would not.
func (s *selector) keyParam(t table, c dialect.Column) (string, error) {
	if c.Param == "" {
		return "", nil
	}
	collations, err := s.about(s.dialect.Collations, t)
	if at := slices.Index(collations.Column(0), c.Name); at >= 0 {
		return strings.Replace(c.Param, "?", "? COLLATE "+collations[at][1], 1), nil
	}
	return c.Param, err
}

func (s *selector) source(f frame.Frame) string {
	return s.rowsOf(s.tables[f.Name])
}

func (s *selector) columnsOf(f frame.Frame, names []string) []string {
	return s.qualified(s.tables[f.Name].name, names)
}

func (s *selector) pick(name string) kit.Pick {
	return s.picks[slices.IndexFunc(s.picks, func(p kit.Pick) bool { return p.Frame.Name == name })]
}

func (s *selector) hasAnyLabel(f frame.Frame, labels []string) string {
	column, varies := f.LabelsColumn()
	var tests []string
	for _, label := range labels {
		if slices.Contains(f.Common, label) {
			return "(1 = 1)"
		}
		if varies && slices.Contains(f.Tags(), label) {
			s.needsLabels = true
			tests = append(tests, fmt.Sprintf(s.dialect.HasLabel, s.columnsOf(f, []string{column.Name})[0], label))
		}
	}
	return "(" + or(tests) + ")"
}

// eligible lists the conditions that a row must meet, whether or not it is sampled.
func (s *selector) eligible(pick kit.Pick) (conditions []string) {
	f := pick.Frame
	if own := s.conditions[f.Name]; own != "" {
		conditions = append(conditions, own)
	}
	if pick.AnyLabel != nil {
		conditions = append(conditions, s.hasAnyLabel(f, pick.AnyLabel))
	}
	if pick.NoLabel != nil {
		conditions = append(conditions, "NOT "+s.hasAnyLabel(f, pick.NoLabel))
	}
	for _, name := range slices.Sorted(maps.Keys(s.sel.Where)) {
		condition := "(" + s.sel.Where[name] + "\n)" // the newline ends a comment
		if name == f.Name || name == f.Type {
			conditions = append(conditions, condition)
		} else if f.AnswersTo(name) {
			conditions = append(conditions, or([]string{"NOT " + s.hasAnyLabel(f, []string{name}), condition}))
		}
	}
	for _, end := range f.Ends() {
		vertices := s.pick(end.Frame)
		if needed := s.eligible(vertices); needed != nil {
			v := vertices.Frame
			conditions = append(conditions, s.among(s.columnsOf(f, end.Columns), v, v.Key, s.source(v), needed))
		}
	}
	return conditions
}

// among is the condition that some values are those of columns in a frame's rows. Those rows
// are a derived table, so that a name in a user's condition never reaches the outer one.
func (s *selector) among(values []string, f frame.Frame, columns []string, from string, where []string) string {
	const alias = "graphferry_ends"
	return fmt.Sprintf("EXISTS (SELECT 1 FROM (SELECT %s FROM %s WHERE %s) %s WHERE %s)",
		commas(s.columnsOf(f, columns)), from, and(where), s.dialect.Quote(alias), and(pairs("%s = %s", s.qualified(alias, columns), values)))
}

// sample is a derived table of the first rows, in an order that makes the same ends come first each time.
func (s *selector) sample(f frame.Frame, where []string) string {
	order := slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.Key, f.Source.Columns, f.Target.Columns))))
	readable := slices.DeleteFunc(s.tables[f.Name].columnNames(), func(name string) bool { return slices.Contains(s.barred[f.Name].columns, name) })
	query := "SELECT " + commas(s.columnsOf(f, readable)) + " FROM " + s.source(f) + " WHERE " + and(where) + " ORDER BY " +
		commas(s.columnsOf(f, order))
	return "(" + s.dialect.First(query, s.sel.Sample) + ") " + s.dialect.Quote(s.tables[f.Name].name)
}

// taken gives the FROM clause and the conditions for the rows that are read.
func (s *selector) taken(pick kit.Pick) (from string, where []string) {
	f, where := pick.Frame, s.eligible(pick)
	switch {
	case f.Kind == frame.Table || s.sel.Sample == 0 && !pick.EndsOnly:
		return s.source(f), where
	case f.Kind == frame.Edge:
		return s.sample(f, where), nil
	}
	var reasons []string
	key := s.columnsOf(f, f.Key)
	if !pick.EndsOnly {
		reasons = append(reasons, s.among(key, f, f.Key, s.sample(f, where), nil))
	}
	for _, edges := range s.picks {
		for _, end := range edges.Frame.Ends() {
			if end.Frame == f.Name {
				from, where := s.taken(edges)
				reasons = append(reasons, s.among(key, edges.Frame, end.Columns, from, where))
			}
		}
	}
	return s.source(f), []string{or(reasons)}
}
