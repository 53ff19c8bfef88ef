package sqldb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/merge"
	"github.com/graphferry/graphferry/internal/lib/sqldb/dialect"
)

// table is a table or a view, as the database describes it.
type table struct {
	schema, name string
	view         bool
	columns      []dialect.Column
	key          []string
	references   []frame.Reference
	// links has, for each of the references, the rest of what the catalog says.
	links []link
	// alone says that others inherit from it, and that their rows are not meant.
	alone bool
	// described says that the keys have been looked up.
	described bool
}

// about runs one of the dialect's queries about a table, which may take its names several times. One that it lacks gives no rows.
func (s session) about(query string, t table) (textRows, error) {
	if query == "" {
		return nil, nil
	}
	rows, err := s.rows(query, slices.Repeat([]any{t.schema, t.name}, strings.Count(query, "?")/2)...)
	return rows, inTable(t.name, err)
}

// link is the table that a foreign key refers to, and how each of its columns compares with that one's.
type link struct {
	schema, name string
	// operators are empty where only the very same values are equal. Suffixes follow the referring columns.
	operators, suffixes []string
}

// rowsOf is what a statement calls a table's rows.
func (db *DB) rowsOf(t table) string {
	if t.alone {
		return merge.Only + db.dialect.Quote(t.schema, t.name)
	}
	return db.dialect.Quote(t.schema, t.name)
}

func (t table) column(name string) (dialect.Column, bool) {
	if i := slices.IndexFunc(t.columns, func(c dialect.Column) bool { return c.Name == name }); i >= 0 {
		return t.columns[i], true
	}
	return dialect.Column{}, false
}

func (t table) columnNames() []string {
	return mapped(t.columns, func(c dialect.Column) string { return c.Name })
}

// spelled finds a name among known ones: as it is, or else the only one that differs just in case.
func spelled(name string, known []string) (string, bool) {
	if slices.Contains(known, name) {
		return name, true
	}
	alike := slices.DeleteFunc(slices.Clone(known), func(other string) bool { return !strings.EqualFold(name, other) })
	if len(alike) == 1 {
		return alike[0], true
	}
	return name, false
}

// lookUp runs one of the dialect's catalog queries, or if that is empty, asks the driver.
func (s session) lookUp(query string, topic Topic, names ...string) (textRows, error) {
	if query != "" {
		return s.rows(query, mapped(names, func(name string) any { return name })...)
	}
	names = append(names, "", "")
	return ask(s.ctx, s.conn, func(ctx context.Context) (textRows, error) {
		return s.conn.driver.(Cataloguer).LookUp(ctx, topic, names[0], names[1])
	})
}

// Namespaces lists the schemas that are not the database's own.
func (db *DB) Namespaces(ctx context.Context) (names []string, err error) {
	err = db.with(ctx, func(s session) error {
		names, err = s.schemas()
		return err
	})
	return names, err
}

func (s session) schemas() ([]string, error) {
	rows, err := s.lookUp(s.dialect.Schemas, Schemas)
	return slices.Compact(slices.Sorted(slices.Values(rows.Column(0)))), err
}

// namespace finds the schema that a user means. That may be none, which will do for queries and for tables that are named with theirs.
func (s session) namespace(name string) (string, error) {
	if name == s.schema || name == "" {
		return s.schema, nil
	}
	known, err := s.schemas()
	if found, ok := spelled(name, known); ok || err != nil {
		return found, err
	}
	return "", kit.Unknown("schema", name, known)
}

// needSchema refuses to do without one, in a database that has schemas.
func (s session) needSchema(c *catalog) error {
	if c.schema != "" || s.dialect.CurrentSchema == "" {
		return nil
	}
	known, err := s.schemas()
	return cmp.Or(err, frame.Errorf(frame.ErrUsage,
		"the connection has no default schema: name a database in its URL or connection string, or give a namespace: there are %s",
		cmp.Or(kit.Some(known), "none")))
}

// tables lists a schema's tables and views by name, without their columns.
func (s session) tables(schema string) ([]table, error) {
	rows, err := s.lookUp(s.dialect.Tables, Tables, schema)
	tables := mapped(rows, func(row []string) table { return table{schema: schema, name: row[0], view: row[1] == "1"} })
	slices.SortFunc(tables, func(a, b table) int { return cmp.Compare(a.name, b.name) })
	return slices.CompactFunc(tables, func(a, b table) bool { return a.name == b.name }), err
}

// describe fills in a table's columns and keys.
func (s session) describe(t *table) (err error) {
	if t.columns == nil {
		t.columns, err = s.columns(*t)
	}
	if err == nil && !t.view && !t.described {
		t.described = true
		if t.key, err = s.primaryKey(*t); err == nil {
			err = s.foreignKeys(t)
		}
	}
	if err != nil {
		return fmt.Errorf("table %q: %w", t.name, err)
	}
	return nil
}

func (s session) columns(t table) ([]dialect.Column, error) {
	d := s.dialect
	if d.Columns == "" {
		return s.resultColumns(d.Quote(t.schema, t.name))
	}
	rows, err := s.rows(d.Columns, t.schema, t.name)
	return mapped(rows, func(row []string) dialect.Column {
		c := d.Declared(row[0], row[1], row[2] == "1")
		if c.Base == "" && d.Tag == "" {
			c.Native = dialect.Native{Base: frame.Text, Long: true}
		}
		return c
	}), err
}

// resultColumns lists the columns of what a FROM clause names.
func (s session) resultColumns(from string, args ...any) ([]dialect.Column, error) {
	return s.describeQuery("SELECT * FROM "+from+" WHERE 1 = 0", args, true)
}

func (s session) primaryKey(t table) ([]string, error) {
	if _, has := t.column(s.dialect.Key); has && s.dialect.Key != "" {
		return []string{s.dialect.Key}, nil
	}
	rows, err := s.lookUp(s.dialect.PrimaryKey, PrimaryKey, t.schema, t.name)
	return rows.Column(0), err
}

// foreignKeys fills in a table's foreign keys, in the order of their columns.
func (s session) foreignKeys(t *table) error {
	rows, err := s.lookUp(s.dialect.ForeignKeys, ForeignKeys, t.schema, t.name)
	var keys []textRows
	for _, row := range rows {
		at := slices.IndexFunc(keys, func(key textRows) bool { return key.First() == row[0] })
		if at < 0 {
			at, keys = len(keys), append(keys, nil)
		}
		keys[at] = append(keys[at], append(row, "", ""))
	}
	place := func(key textRows) int { return slices.Index(t.columnNames(), key[0][1]) }
	slices.SortStableFunc(keys, func(a, b textRows) int { return place(a) - place(b) })
	for _, key := range keys {
		other := link{key[0][2], key[0][3], key.Column(5), key.Column(6)}
		r := frame.Reference{Frame: relativeName(other.schema, other.name, t.schema), Columns: key.Column(1), To: key.Column(4)}
		t.references, t.links = append(t.references, r), append(t.links, other)
	}
	return err
}

// indexes lists the columns of each of a table's indexes, by its name.
func (s session) indexes(schema, table string) (map[string][]string, error) {
	rows, err := s.lookUp(s.dialect.Indexes, Indexes, schema, table)
	indexes := map[string][]string{}
	for _, row := range rows {
		indexes[row[0]] = append(indexes[row[0]], row[1])
	}
	return indexes, err
}

// relativeName is what a table is called from within a schema.
func relativeName(schema, name, from string) string {
	if schema == from || from == "" {
		return name
	}
	return schema + "." + name
}

// referrers names the tables that have a foreign key to one.
func (s session) referrers(t table) ([]string, error) {
	rows, err := s.lookUp(s.dialect.Referrers, Referrers, t.schema, t.name)
	return mapped(rows, func(row []string) string { return relativeName(row[0], row[1], t.schema) }), err
}

// estimate is about how many rows a table has, or zero. Statistics are often missing or stale on small tables, so those are counted.
func (s session) estimate(t table) (rows int64, err error) {
	const small = 50_000
	d, name := s.dialect, s.rowsOf(t)
	switch {
	case t.view || d.Estimate == "" && !d.CheapCounts:
		return 0, nil
	case d.Estimate == "":
		return s.count(name)
	}
	if rows, err = s.number(d.Estimate, t.schema, t.name); err == nil && rows < small && d.CheapCounts {
		rows, err = s.count("(" + d.First("SELECT 1 AS one FROM "+name, small) + ") t")
	}
	if errors.Is(classify(d, err), frame.ErrDenied) {
		return 0, nil // reading it will say so
	}
	return max(rows, 0), err
}
