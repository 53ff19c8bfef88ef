package merge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// keptOut accounts for rows that a table's own rules did not let in. They may be in another table, where only an append need not find them again.
func (p *Publication) keptOut(t *Target, rows int64) error {
	text := fmt.Sprintf("a trigger or rule of table %q has dropped %d rows, or put them in another table", t.Result.Name, rows)
	if t.Mode != frame.Append {
		return frame.Errorf(frame.ErrData, "%s, where %s cannot find them again: load that table, or use --mode append", text, t.Mode)
	}
	p.Notes = append(p.Notes, text)
	p.Tally.Add(t.Loaded.Name, frame.Counts{Written: -rows, Skipped: rows})
	return nil
}

// checkComputed refuses staged rows that have been placed, if the table has other values than they in columns that they could not set.
func (p *Publication) checkComputed(t *Target, columns []string) error {
	for _, name := range columns {
		place := []int{slices.Index(t.Result.ColumnNames(), name)}
		if place[0] < 0 || t.source(place[0]) < 0 {
			continue
		}
		given, found := p.incoming(t, "s", place)[0], p.Col("t", name)
		// A number is the same whatever zeros it ends in.
		if of := t.Loaded.Columns[t.source(place[0])].Type; of.Depth > 0 || !slices.Contains(numbers, of.Base) {
			c := p.comparedAt(t, place[0])
			given, found = apply(p.Exact, c.Grouped(given)), apply(p.Exact, c.Grouped(found))
		}
		differing := fmt.Sprintf("%s s %s WHERE %s IS NOT NULL AND NOT %s", t.Staged, p.Known(t), given, p.same(given, found))
		if len(t.Identity) == 0 { // then the table must have each value as often, at least
			both := fmt.Sprintf("SELECT %s AS v, 1 AS n FROM %s s WHERE %[1]s IS NOT NULL UNION ALL SELECT %[3]s, -1 FROM %[4]s t", given, t.Staged, found,
				t.Table)
			differing = "(SELECT v FROM (" + both + ") b GROUP BY v HAVING SUM(n) > 0) d"
		}
		if rows, err := p.Count(differing); err != nil || rows > 0 {
			return cmp.Or(err, frame.Errorf(frame.ErrData, "the database fills column %q of table %q itself, and its values differ from the load's: "+
				"to keep the database's, leave the column out with --exclude", name, t.Result.Name))
		}
	}
	return nil
}

var numbers = []frame.Base{frame.Int, frame.Uint, frame.Float32, frame.Float, frame.Decimal}
