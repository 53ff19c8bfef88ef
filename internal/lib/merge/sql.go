package merge

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/sqltext"
)

// The marks table holds the places of the staged rows that a step is about, or else
// pairs of ids. With it, every step is a plain join, which all databases run well.
const (
	PlaceColumn = "place"
	OtherColumn = "other"
)

var (
	commas, and, or = sqltext.Commas, sqltext.And, sqltext.Or
	each, pairs     = sqltext.Each, sqltext.Pairs
	within          = sqltext.Within
)

func mapped[From, To any](items []From, convert func(From) To) []To {
	return sqltext.Mapped(items, convert)
}

// Only stands before the name of a table whose rows are meant without those of the tables that inherit from it.
const Only = "ONLY "

// bare is a table's name where no rows are read from it.
func bare(table string) string { return strings.TrimPrefix(table, Only) }

// Col writes a column of an aliased table, or with no alias the column alone.
func (p *Publication) Col(alias, name string) string {
	return strings.TrimPrefix(bare(alias)+"."+p.Quote(name), ".")
}

// Cols is Col for several.
func (p *Publication) Cols(alias string, names []string) []string {
	return mapped(names, func(name string) string { return p.Col(alias, name) })
}

func (p *Publication) exec(format string, args ...any) error {
	_, err := p.Exec(fmt.Sprintf(format, args...))
	return err
}

// numbers gives the integers in a result's first column.
func (p *Publication) numbers(query string) (numbers []int64, err error) {
	rows, err := p.Rows(query)
	for _, row := range rows {
		if n, null := strconv.ParseInt(strings.TrimSuffix(row[0], "."), 10, 64); null == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers, err
}

// number is the integer that a query gives. Null is zero.
func (p *Publication) number(query string) (int64, error) {
	numbers, err := p.numbers(query)
	return append(numbers, 0)[0], err
}

// Count counts the rows of what follows FROM.
func (p *Publication) Count(from string) (int64, error) {
	return p.number("SELECT COUNT(*) FROM " + from)
}

// change runs a statement, and counts the rows that it changes, which are those of what follows FROM.
func (p *Publication) change(statement, from string, args ...any) (rows int64, err error) {
	if p.Counts {
		return p.Exec(statement, args...)
	}
	if rows, err = p.Count(from); err == nil && rows > 0 {
		_, err = p.Exec(statement, args...)
	}
	return rows, err
}

// update sets columns of a table from the rows of another, which comes with its alias.
func (p *Publication) update(table, other, condition string, columns, values []string) error {
	if len(columns) == 0 {
		return nil
	}
	qualifier, from := "", " FROM "+other+" WHERE "+condition
	if p.QualifiedSet {
		qualifier = table
	}
	joined := slices.ContainsFunc(p.Cols(table, columns), func(column string) bool { return strings.Contains(condition, column) })
	if columns = p.Cols(qualifier, columns); p.Update != "" && (!joined || !p.KeepsJoined) {
		return p.exec(p.Update, table, other, condition, commas(pairs("%s = %s", columns, values)))
	}
	values = mapped(values, func(v string) string {
		if v == "NULL" { // which in a subquery would get a type
			return v
		}
		return "(SELECT " + v + from + ")"
	})
	return p.exec("UPDATE %s SET %s WHERE EXISTS (SELECT 1%s)", table, commas(pairs("%s = %s", columns, values)), from)
}

// deleteBy is the statement that deletes the rows of a table which join any of another's.
func (p *Publication) deleteBy(table, other, condition string) string {
	return fmt.Sprintf(cmp.Or(p.Delete, "DELETE FROM %s WHERE EXISTS (SELECT 1 FROM %s WHERE %s)"), table, other, condition)
}

// Mark marks the staged rows s that are in a join, given as what follows the table's name, and counts them.
func (p *Publication) Mark(t *Target, join string, args ...any) (int64, error) {
	return p.fillMarks(fmt.Sprintf("SELECT DISTINCT %s FROM %s s %s", p.Col("s", p.Dialect.Place), t.Staged, join), []string{PlaceColumn}, args...)
}

func (p *Publication) clearMarks() error {
	if p.Unmarked {
		return nil
	}
	return p.exec("DELETE FROM %s", p.Marks)
}

func (p *Publication) fillMarks(query string, columns []string, args ...any) (marked int64, err error) {
	if err = p.clearMarks(); err == nil {
		marked, err = p.Exec("INSERT INTO "+p.Marks+" ("+commas(p.Cols("", columns))+") "+query, args...)
	}
	if err == nil && !p.Counts {
		marked, err = p.Count(p.Marks)
	}
	p.Unmarked = marked == 0
	return marked, err
}

// Marked is the condition that a staged row is marked.
func (p *Publication) Marked() string {
	return fmt.Sprintf("%s IN (SELECT %s FROM %s)", p.Quote(p.Dialect.Place), p.Quote(PlaceColumn), p.Marks)
}

// remove takes the staged rows that are in a join out, and counts them. It calls last, if there are any, while they are still there.
func (p *Publication) remove(t *Target, join string, counted func(int64) frame.Counts, last func() error) error {
	if t.Rows == 0 {
		return nil
	}
	marked, err := p.Mark(t, join)
	if err == nil && marked > 0 && last != nil {
		err = last()
	}
	if err != nil || marked == 0 {
		return err
	}
	p.Tally.Add(t.Loaded.Name, counted(marked))
	t.Rows, t.Edited = t.Rows-marked, true
	return p.exec("DELETE FROM %s WHERE %s", t.Staged, p.Marked())
}

func merged(rows int64) frame.Counts { return frame.Counts{Merged: rows} }

func (p *Publication) skip(t *Target, join string) error {
	return p.remove(t, join, func(rows int64) frame.Counts { return frame.Counts{Skipped: rows} }, nil)
}

func (p *Publication) reject(t *Target, join, reason string) error {
	return p.rejectEach(t, join, func(map[string]any) string { return reason })
}

func (p *Publication) rejectEach(t *Target, join string, reason Reason) error {
	return p.remove(t, join, func(rows int64) frame.Counts { return frame.Counts{Rejected: rows} }, func() error { return p.Reject(t, reason) })
}

// AnyValue is the condition that some of the columns is not null. An empty one is.
func AnyValue(columns []string) string {
	return or(each("%s IS NOT NULL", slices.DeleteFunc(slices.Clone(columns), func(c string) bool { return c == "" })))
}

// apply fills a template of one column. With no template or no column, it gives the column.
func apply(template, column string) string {
	if template == "" || column == "" {
		return column
	}
	return fmt.Sprintf(template, column)
}
