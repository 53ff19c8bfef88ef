package odbcsrc

import (
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/arrange"
	"github.com/graphferry/graphferry/odbcsrc/internal/dialect"
)

// The marks table holds the places of the staged rows that a step is about, or else pairs of
// ids. With it, every step is a plain join, which all databases run well. In this package's
// joins, s is a staging table, f the same again for a first row, and t the frame's own table.
const (
	marksTable  = "marks"
	otherColumn = "other"
)

func (p *publication) marks() string { return p.load.own(marksTable) }

// col writes a column of an aliased table.
func (p *publication) col(alias, name string) string { return alias + "." + p.dialect.Quote(name) }

func (p *publication) cols(alias string, names []string) []string {
	return mapped(names, func(name string) string { return p.col(alias, name) })
}

// mark marks the staged rows s that are in a join, given as what follows the table's name, and counts them.
func (p *publication) mark(t *target, rest string, args ...any) (int64, error) {
	return p.fillMarks([]string{placeColumn}, fmt.Sprintf("SELECT DISTINCT %s FROM %s s %s", p.col("s", placeColumn), p.staged(t), rest), args...)
}

func (p *publication) fillMarks(columns []string, query string, args ...any) (int64, error) {
	if err := p.exec("DELETE FROM " + p.marks()); err != nil {
		return 0, err
	}
	if err := p.exec("INSERT INTO "+p.marks()+" ("+commas(p.qualified("", columns))+") "+query, args...); err != nil {
		return 0, err
	}
	return p.count(p.marks())
}

func (p *publication) isMarked() string {
	return fmt.Sprintf("%[1]s IN (SELECT %[1]s FROM %[2]s)", p.dialect.Quote(placeColumn), p.marks())
}

// remove deletes the staged rows that are in a join, and counts them.
func (p *publication) remove(t *target, rest string, counted func(int64) frame.Counts, before func() error) error {
	marked, err := p.mark(t, rest)
	if err != nil || marked == 0 {
		return err
	}
	if before != nil {
		if err := before(); err != nil {
			return err
		}
	}
	p.counts.Add(t.Loaded.Name, counted(marked))
	return p.exec("DELETE FROM " + p.staged(t) + " WHERE " + p.isMarked())
}

func merged(rows int64) frame.Counts { return frame.Counts{Merged: rows} }

func (p *publication) skip(t *target, rest string) error {
	return p.remove(t, rest, func(n int64) frame.Counts { return frame.Counts{Skipped: n} }, nil)
}

func (p *publication) rejectRows(t *target, rest, reason string) error {
	return p.remove(t, rest, func(n int64) frame.Counts { return frame.Counts{Rejected: n} }, func() error {
		if p.plan.Live {
			return frame.Errorf(frame.ErrData, "a row of %q cannot be stored: %s", t.Loaded.Name, reason)
		}
		return p.handOver(t, reason)
	})
}

// handOver reads the marked rows back, and rejects each.
func (p *publication) handOver(t *target, reason string) error {
	const batchRows, batchBytes = 1000, 4 << 20
	d, f := p.dialect, t.Loaded
	stage := table{schema: p.plan.Namespace, name: fmt.Sprint(p.load.prefix, t.index)}
	columns, err := p.columns(stage)
	if stage.columns = columns; err != nil {
		return err
	}
	r := reading{From: fmt.Sprintf("%s m JOIN %s s ON %s = %s", p.marks(), p.staged(t), p.col("s", placeColumn), p.col("m", placeColumn))}
	r.selection = p.selectionOf(f, storedLayout(f, stage, t.stagedOf(f.ColumnNames())), func(_ frame.Column, o origin) string { return p.col("s", o.column.Name) })
	place, _ := stage.column(placeColumn)
	r.Order = []orderKey{{p.col("m", placeColumn), r.take(d.Fetching(place, p.col("m", placeColumn), true)), true}}
	rows := pass{session: p.session, reading: r, frame: f, streaming: d.Streaming, batchRows: batchRows, batchBytes: batchBytes}
	if d.NoTransaction {
		rows.streaming = dialect.ByKey // the driver streams nothing within one
	}
	fields := f.Fields()
	return rows.run(func(chunk frame.Chunk) error {
		rejected := mapped(chunk.Rejects, func(r frame.Reject) map[string]any { return r.Row })
		for _, batch := range chunk.Batches {
			for i := range int(batch.Rows.NumRows()) {
				values, err := fields.Row(batch.Rows, i)
				if err != nil {
					return err
				}
				rejected = append(rejected, fields.Map(values))
			}
		}
		for _, row := range rejected {
			if err := p.load.reject(frame.Reject{Frame: f.Name, Origin: f.Describe(row), Reason: reason, Row: row}); err != nil {
				return err
			}
		}
		return nil
	})
}

// incoming gives columns of Result as SQL on staged rows. One that the load lacks is empty.
func (p *publication) incoming(t *target, alias string, places []int) []string {
	positions := arrange.Positions(t.Loaded, t.Result)
	return mapped(places, func(place int) string {
		switch at := positions[place]; {
		case at < 0 && t.Result.Columns[place].Role == frame.Labels && t.takesLabels():
			return p.col(alias, labelsColumn)
		case at < 0:
			return ""
		case t.staged[at].cast != "":
			return "CAST(" + p.col(alias, t.staged[at].name) + " AS " + t.staged[at].cast + ")"
		default:
			return p.col(alias, t.staged[at].name)
		}
	})
}

// present gives columns of Result as SQL on the table's rows. One that the table lacks is empty.
func (p *publication) present(t *target, alias string, places []int) []string {
	return mapped(places, func(place int) string {
		if _, has := t.table.column(t.Result.Columns[place].Name); !has {
			return ""
		}
		return p.col(alias, t.Result.Columns[place].Name)
	})
}

// same is the condition that two values are equal or both null. An empty one is null.
func same(a, b string) string {
	switch {
	case a == "" && b == "":
		return "1 = 1"
	case a == "" || b == "":
		return a + b + " IS NULL"
	}
	return fmt.Sprintf("(%[1]s = %[2]s AND %[1]s IS NOT NULL AND %[2]s IS NOT NULL OR %[1]s IS NULL AND %[2]s IS NULL)", a, b)
}

// identical is the condition that two rows have the very same values.
func (p *publication) identical(a, b []string) string {
	exact := func(value string) string {
		if value == "" {
			return ""
		}
		return dialect.Apply(p.dialect.Exact, value)
	}
	conditions := make([]string, len(a))
	for i := range a {
		conditions[i] = same(exact(a[i]), exact(b[i]))
	}
	return "(" + and(conditions) + ")"
}

// matching is the condition that two rows agree in columns of Result. It uses a plain =
// wherever null cannot count, as no database can hash or look up the other kind.
func matching(t *target, places []int, a, b []string) string {
	conditions := make([]string, len(places))
	for i, place := range places {
		mayBeNull := slices.ContainsFunc(t.Matched, func(columns []int) bool {
			variants := slices.DeleteFunc(slices.Clone(columns), func(c int) bool { return t.Result.Columns[c].Role.Companion() })
			return slices.Contains(columns, place) && !slices.Equal(variants, []int{place})
		})
		if conditions[i] = a[i] + " = " + b[i]; mayBeNull || a[i] == "" || b[i] == "" {
			conditions[i] = same(a[i], b[i])
		}
	}
	return and(conditions)
}

// identified is the condition that a staged row has a value for each property that it is matched on.
func (p *publication) identified(t *target, alias string) string {
	return and(mapped(t.Matched, func(places []int) string {
		return anyValue(p.incoming(t, alias, places))
	}))
}

// onKnown is the condition that a staged row s is the row of the table that has the given alias.
func (p *publication) onKnown(t *target, alias string) string {
	places := p.identity(t)
	return matching(t, places, p.incoming(t, "s", places), p.present(t, alias, places)) + " AND " + p.identified(t, "s")
}

// known joins the staged rows to those of the table.
func (p *publication) known(t *target) string {
	return "JOIN " + p.destination(t) + " t ON " + p.onKnown(t, "t")
}

// update sets columns of a table from the rows of another, which has the alias s.
func (p *publication) update(table, other, condition string, columns, values []string) error {
	d := p.dialect
	if len(columns) == 0 {
		return nil
	}
	if columns = p.qualified("", columns); d.QualifiedSet {
		columns = pairs("%s.%s", slices.Repeat([]string{table}, len(columns)), columns)
	}
	if d.Update != "" {
		return p.exec(fmt.Sprintf(d.Update, table, other+" s", condition, commas(pairs("%s = %s", columns, values))))
	}
	from := " FROM " + other + " s WHERE " + condition
	values = mapped(values, func(v string) string { return "(SELECT " + v + from + ")" })
	return p.exec("UPDATE " + table + " SET " + commas(pairs("%s = %s", columns, values)) + " WHERE EXISTS (SELECT 1" + from + ")")
}
