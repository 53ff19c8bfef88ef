package sqldb

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// Frames describes the selected tables. With none named, those are all tables of
// the namespace, and its views if asked. A table in another schema is named "schema.table".
// Conditions are SQL.
func (db *DB) Frames(ctx context.Context, sel frame.Selection) (frames []frame.Frame, err error) {
	err = db.with(ctx, func(s session) error {
		if sel.Query.Text != "" {
			f, err := s.resultFrame(sel)
			frames = []frame.Frame{f}
			return err
		}
		frames, err = s.tableFrames(sel)
		return err
	})
	if err != nil {
		return nil, err
	}
	return frames, nil
}

func (s session) tableFrames(sel frame.Selection) ([]frame.Frame, error) {
	c, err := s.catalog(sel.Namespace)
	if err == nil && sel.All() && !sel.Views { // a listing, which has the views too, goes on to name the schemas
		err = s.needSchema(c)
	}
	if err != nil {
		return nil, err
	}
	if err := s.checkSettled(c, sel); err != nil {
		return nil, err
	}
	chosen := selector{
		session: s, sel: sel, tables: map[string]table{}, layouts: map[string]layout{},
		barred: map[string]barred{}, conditions: map[string]string{}, notes: map[string][]string{},
	}
	if err := inOrder(func() error { return chosen.find(c) }, func() error { return chosen.choose(c) }); err != nil {
		return nil, err
	}
	frames := make([]frame.Frame, len(chosen.picks))
	for i, pick := range chosen.picks {
		if frames[i], err = chosen.readable(pick); err != nil {
			return nil, fmt.Errorf("table %q: %w", pick.Frame.Name, err)
		}
	}
	return frames, nil
}

// choose describes the tables, and picks what the selection takes of them.
func (s *selector) choose(c *catalog) (err error) {
	var all []frame.Frame
	for _, name := range slices.Sorted(maps.Keys(s.tables)) {
		f, err := s.describeFrame(c, name)
		if err != nil {
			return err
		}
		all = append(all, f)
	}
	slices.SortStableFunc(all, func(a, b frame.Frame) int { return a.Kind.Stage() - b.Kind.Stage() })
	sel := s.widened(all)
	if s.picks, err = kit.Select(all, sel); err != nil {
		return err
	}
	exclude, notes, err := s.settleAccess(c)
	if sel.Exclude = slices.Concat(sel.Exclude, exclude); err == nil && exclude != nil {
		s.picks, err = kit.Select(all, sel)
	}
	switch {
	case err != nil || notes == nil:
	case len(s.picks) == 0:
		err = frame.Errorf(frame.ErrDenied, "%s", notes[0])
	default:
		s.note(s.picks[0].Frame.Name, "%s", notes[0])
	}
	return err
}

// readable gives a pick's frame all that is needed to read it.
func (s *selector) readable(pick kit.Pick) (frame.Frame, error) {
	f, t := pick.Frame, s.tables[pick.Frame.Name]
	r, err := s.reading(pick)
	if err == nil && f.Kind == frame.Table {
		r.Spellings, err = s.spellings(&f)
	}
	if err == nil {
		f.Rows, err = s.estimate(t)
	}
	if err == nil {
		f.Spec, err = json.Marshal(r)
	}
	if len(r.Order) > 0 && s.dialect.RowID == "" && slices.Equal(f.Key, t.key) {
		f.Unique = f.Key // each row's key is greater than the last one's, even after a retry
	}
	if s.sel.Sample > 0 {
		f.Rows = min(f.Rows, int64(s.sel.Sample))
	}
	f.Notes = slices.Concat(f.Notes, s.notes[f.Name])
	return f, err
}

// find gathers the tables that the selection may want, each under the name that the user gave it.
func (s *selector) find(c *catalog) error {
	for _, t := range c.tables {
		// Which frames a label or an edge brings along is for the selection to say.
		f, made := frame.Find(c.frames, t.name)
		if made && (f.Kind != frame.Table || slices.Contains(s.sel.Tables, f.Name)) || s.sel.All() && (s.sel.Views || !t.view) {
			s.tables[t.name] = t
		}
	}
	if err := checkPlain(s.sel, c); err != nil {
		return err
	}
	for _, name := range s.sel.Tables {
		if slices.ContainsFunc(c.frames, func(f frame.Frame) bool { return f.Name == name }) {
			continue
		}
		t, err := s.findTable(c, name)
		if err != nil {
			return err
		}
		s.tables[name] = t
	}
	return nil
}

// checkPlain explains that a plain table is no label or type.
func checkPlain(sel frame.Selection, c *catalog) error {
	for _, name := range slices.Concat(sel.Vertices, sel.Edges) {
		if c.table(name) != nil && !slices.ContainsFunc(c.frames, func(f frame.Frame) bool { return f.AnswersTo(name) }) {
			return frame.Errorf(frame.ErrUsage,
				"%q is a plain table: select it with --tables, or turn it into vertices or edges with --as-vertices or --as-edges", name)
		}
	}
	return nil
}

func (s session) findTable(c *catalog, name string) (table, error) {
	if found, ok := spelled(name, c.names()); ok {
		return *c.table(found), nil
	}
	schema, rest, qualified := strings.Cut(name, ".")
	if !qualified {
		unknown := kit.Unknown("table", name, c.names())
		if hides, _ := s.hidesTables(c.schema); hides {
			return table{}, fmt.Errorf("%w; this login sees only the tables that it has a privilege on", unknown)
		} else if len(c.names()) == 0 {
			return table{}, fmt.Errorf("%w in this schema. Name another with --source-namespace", unknown)
		}
		return table{}, unknown
	}
	other, err := s.catalog(schema)
	if err != nil {
		return table{}, fmt.Errorf("table %q: %w", name, err)
	}
	return s.findTable(other, rest)
}

// describeFrame gives the whole frame of a table.
func (s *selector) describeFrame(c *catalog, name string) (frame.Frame, error) {
	t, made := s.tables[name], c.frames
	if name != t.name {
		made = nil // under another name, its edges would not find it
	}
	if _, isMade := frame.Find(made, name); !isMade && s.sel.Excludes(name) {
		return frame.Frame{Name: name, Kind: frame.Table}, nil
	}
	if err := s.describe(&t); err != nil {
		return frame.Frame{}, err
	}
	s.settleHeirs(c, name, &t)
	l, err := s.layoutOf(c, name, &t, made)
	if err != nil {
		return frame.Frame{}, fmt.Errorf("table %q: %w", name, err)
	}
	excluded := func(property string) bool {
		return s.sel.ExcludesProperty(property, name) || slices.Contains(s.barred[name].columns, property)
	}
	if l.Kind == frame.Table && slices.ContainsFunc(l.Key, excluded) {
		l.Key = nil // a table can do without
	}
	l.References = slices.DeleteFunc(slices.Clone(l.References), func(r frame.Reference) bool { return slices.ContainsFunc(r.Columns, excluded) })
	for i, r := range l.References {
		l.References[i].Frame = s.called(t, r.Frame)
	}
	if t.schema == c.schema && slices.Contains(c.changed, t.name) {
		s.note(name, "table %q, or the source or target table of its edges, has been changed since graphferry made it, so it is read as a plain table",
			name)
	}
	s.tables[name], s.layouts[name] = t, l
	return l.Frame, nil
}

// layoutOf lays out as much of a table as the login may read.
func (s *selector) layoutOf(c *catalog, name string, t *table, made []frame.Frame) (layout, error) {
	b, err := s.barredFrom(*t)
	if err != nil {
		return layout{}, err
	}
	unread := b.columns
	if s.barred[name] = b; b.table {
		unread = t.columnNames()
	}
	if slices.ContainsFunc(t.key, func(column string) bool { return slices.Contains(unread, column) }) {
		t.key = nil
	}
	l, err := s.tableLayout(*t, name, made, unread, s.sel.Estimate)
	isKin := func(h heir) bool { return h.child.is(*t) || h.parent.is(*t) }
	if l.Inherits = slices.ContainsFunc(c.heirs, isKin); err == nil && l.Inherits && l.Kind == frame.Table && len(l.Key) == 0 {
		l.Key, err = s.inheritedKey(c, *t)
	}
	if _, taken := l.Column(rowColumn); s.sel.Numbered && !taken {
		l.add(s.dialect.Declared(rowColumn, s.dialect.ColumnTypes[frame.Int], true), -1, []variant{{Type: frame.Int.Type()}}, nil)
	}
	return l, err
}

// called is the name that the user gave the table which another refers to by a name, or else that one.
func (s *selector) called(from table, relative string) string {
	for _, name := range s.sel.Tables {
		if t := s.tables[name]; relativeName(t.schema, t.name, from.schema) == relative {
			return name
		}
	}
	return relative
}

// widened is the selection with each table's name in the list for its kind of frame, as every frame here is a table.
func (s *selector) widened(all []frame.Frame) frame.Selection {
	sel := s.sel
	sel.Vertices, sel.Edges, sel.Tables = slices.Clone(sel.Vertices), slices.Clone(sel.Edges), nil
	lists := map[frame.Kind]*[]string{frame.Vertex: &sel.Vertices, frame.Edge: &sel.Edges, frame.Table: &sel.Tables}
	for _, name := range s.sel.Tables {
		f, _ := frame.Find(all, name)
		*lists[f.Kind] = append(*lists[f.Kind], name)
	}
	return sel
}
