package store

import (
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/store/internal/duck"
)

// place moves the staged rows into the frame's table.
func (p *publication) place(t target) error {
	if err := p.skipDuplicates(t); err != nil {
		return err
	}
	dropped, err := p.dropIfEmpty(t)
	if err != nil {
		return err
	}
	if t.table != "" && !dropped {
		if err := p.mergeInto(t); err != nil {
			return err
		}
		_, err := p.exec("DROP TABLE %s", t.staged)
		return err
	}
	counts := p.counts[t.Loaded.Name]
	rows, err := duck.One[int64](p.ctx, p.conn, "SELECT count(*) FROM "+t.staged)
	if err != nil {
		return err
	}
	p.counts.Add(t.Loaded.Name, frame.Counts{Written: rows})
	if counts.Skipped+counts.Rejected == 0 && !p.edited[t.Loaded.Name] {
		_, err = p.exec("ALTER TABLE %s RENAME TO %s", t.staged, duck.Name(t.Result.Name))
		return err
	}
	// After a crash, DuckDB cannot replay a transaction that changes the rows of a table and renames it.
	return p.conn.Script(p.ctx, "CREATE TABLE "+p.table(t.Result.Name)+" AS FROM "+t.staged, "DROP TABLE "+t.staged)
}

// dropIfEmpty lets the first rows of a frame that was created apart take its place, and not be written twice.
func (p *publication) dropIfEmpty(t target) (dropped bool, err error) {
	if t.table == "" || p.plan.Mode != frame.Append || !slices.Equal(t.Loaded.Columns, t.Result.Columns) {
		return false, nil
	}
	needed, err := duck.One[bool](p.ctx, p.conn, "SELECT EXISTS (FROM "+t.table+") OR EXISTS (FROM duckdb_indexes() WHERE schema_name = $1 AND table_name = $2)",
		p.plan.Namespace, t.Result.Name)
	if err != nil || needed {
		return false, err
	}
	_, err = p.exec("DROP TABLE %s", t.table)
	return true, err
}

func (p *publication) mergeInto(t target) (err error) {
	if len(t.Result.Columns) > len(t.Old.Columns) {
		if t, err = p.rebuildWider(t); err != nil {
			return err
		}
	}
	counts := frame.Counts{}
	defer func() { p.counts.Add(t.Loaded.Name, counts) }()
	if p.plan.Mode.Merges() {
		if counts.Merged, err = p.overwrite(t); err != nil {
			return err
		}
	}
	if p.plan.Mode == frame.Update {
		counts.Skipped, err = duck.One[int64](p.ctx, p.conn, "SELECT count(*) FROM "+t.staged)
		return err
	}
	added, err := p.exec("INSERT INTO %s (%s) SELECT %s FROM %s s", t.table, quotedNames(t.Result.ColumnNames()), commas(project("s", t.Loaded, t.Result)), t.staged)
	if counts.Written = added; len(t.Identity) == 0 {
		counts.Written -= counts.Merged
	}
	return err
}

// rebuildWider gives the frame's table the columns of Result, in their order, and keeps its indexes.
func (p *publication) rebuildWider(t target) (target, error) {
	indexes, err := p.store.indexesOf(p.ctx, p.conn, p.plan.Namespace, t.Result.Name)
	if err != nil {
		return t, err
	}
	rebuild := fmt.Sprintf("CREATE OR REPLACE TABLE %[1]s AS SELECT %[2]s FROM %[1]s t", t.table, selectAs(project("t", t.Old, t.Result), t.Result))
	t.Old = t.Result
	return t, p.conn.Script(p.ctx, append([]string{rebuild}, indexes...)...)
}

// overwrite sets the load's properties on the rows that match, and takes those
// out of staging. Edges with no key stay there, and the ones they replace go instead.
func (p *publication) overwrite(t target) (merged int64, err error) {
	if len(t.Identity) == 0 {
		ends := t.Find(t.Loaded.Source.Columns, t.Loaded.Target.Columns)
		if merged, err = duck.One[int64](p.ctx, p.conn, fmt.Sprintf("SELECT count(*) FROM %s s WHERE %s", t.staged, t.knownBy(ends))); err != nil {
			return 0, err
		}
		_, err = p.exec("DELETE FROM %s t WHERE EXISTS (FROM %s s WHERE %s)", t.table, t.staged, t.equalOn(ends))
		return merged, err
	}
	if assignments := t.assignments(p.plan.Mode); len(assignments) > 0 {
		if _, err := p.exec("UPDATE %s t SET %s FROM %s s WHERE %s", t.table, setList(assignments), t.staged, t.equalOn(t.Identity)); err != nil {
			return 0, err
		}
	}
	return p.exec("DELETE FROM %s s WHERE %s", t.staged, t.knownBy(t.Identity))
}

// assignment is a column's new value, as SQL.
type assignment struct {
	frame.Column
	value string
}

func setList(assignments []assignment) string {
	return join(assignments, ", ", func(_ int, a assignment) string { return duck.Name(a.Name) + " = " + a.value })
}

// assignments set what the load carries. Keys stay, labels are added, and only an upsert moves an edge's ends.
func (t target) assignments(mode frame.Mode) []assignment {
	incoming, carried := project("s", t.Loaded, t.Result), t.Carried()
	ends := slices.Concat(t.Result.Source.Columns, t.Result.Target.Columns)
	var assignments []assignment
	for i, c := range t.Result.Columns {
		isEnd := slices.Contains(ends, c.Name)
		switch {
		case slices.Contains(t.Identity, i) || slices.Contains(t.Result.Key, c.Name):
		case c.Role == frame.Labels && mode == frame.Upsert:
			assignments = append(assignments, assignment{c, fmt.Sprintf("list_sort(list_distinct(t.%s || %s))", duck.Name(c.Name), incoming[i])})
		case isEnd && mode == frame.Upsert, !isEnd && slices.Contains(carried, i):
			assignments = append(assignments, assignment{c, t.assigned(i)})
		}
	}
	return assignments
}
