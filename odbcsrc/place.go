package odbcsrc

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/odbcsrc/internal/dialect"
)

// place moves the staged rows into the frame's table.
func (p *publication) place(t *target) error {
	if err := p.skipDuplicates(t); err != nil {
		return err
	}
	if err := p.spellOutLabels(t); err != nil {
		return err
	}
	if t.Kept && t.mode.Merges() {
		if err := p.overwrite(t); err != nil {
			return err
		}
	}
	if t.mode == frame.Update {
		p.counts.Add(t.Loaded.Name, frame.Counts{Skipped: p.remaining(t)})
		return nil
	}
	var names, values []string
	for i, c := range t.Result.Columns {
		if value := p.incoming(t, "s", []int{i})[0]; value != "" && t.hasPlace(c) {
			names, values = append(names, c.Name), append(values, value)
		}
	}
	p.counts.Add(t.Loaded.Name, frame.Counts{Written: p.remaining(t)})
	return p.exec(fmt.Sprintf("INSERT INTO %s (%s) %s SELECT %s FROM %s s",
		p.destination(t), commas(p.qualified("", names)), p.dialect.Overriding, commas(values), p.staged(t)))
}

// hasPlace reports whether a column of Result is one of the table's, or is being made.
func (t *target) hasPlace(c frame.Column) bool {
	return !t.plain || slices.Contains(t.table.columnNames(), c.Name)
}

// skipDuplicates drops the duplicates that rejectBadKeys excused, once their edges point to the row that stays.
func (p *publication) skipDuplicates(t *target) error {
	if !p.skipsDuplicates() || len(t.Identity) == 0 {
		return nil
	}
	if t.mode == frame.Append && t.Kept {
		if err := p.skip(t, p.known(t)); err != nil {
			return err
		}
	}
	return p.skip(t, p.repeatedIdentity(t))
}

// overwrite sets the load's properties on the rows that match, and takes those
// out of staging. Edges with no key stay there, and the ones they replace go instead.
func (p *publication) overwrite(t *target) error {
	table := p.destination(t)
	if len(t.Identity) == 0 {
		rows, err := p.mark(t, p.known(t))
		if p.counts.Add(t.Loaded.Name, merged(rows)); err != nil || rows == 0 {
			return err
		}
		return p.exec(fmt.Sprintf("DELETE FROM %s WHERE EXISTS (SELECT 1 FROM %s s WHERE %s)", table, p.staged(t), p.onKnown(t, table)))
	}
	return p.remove(t, p.known(t), merged, func() error {
		// Keys stay, labels are added, and only an upsert moves an edge's ends.
		var places []int
		carried, ends, upsert := t.Carried(), slices.Concat(t.Result.Source.Columns, t.Result.Target.Columns), t.mode == frame.Upsert
		for i, c := range t.Result.Columns {
			isEnd := slices.Contains(ends, c.Name)
			if slices.Contains(t.Identity, i) || slices.Contains(t.Result.Key, c.Name) || !t.hasPlace(c) {
				continue
			}
			if upsert && (isEnd || c.Role == frame.Labels) || !isEnd && slices.Contains(carried, i) {
				places = append(places, i)
			}
		}
		if t.Loaded.Partial {
			return p.setPartly(t, places)
		}
		return p.set(t, places, p.onKnown(t, table))
	})
}

// set gives columns of the table's rows the values of the staged rows s that they join.
func (p *publication) set(t *target, places []int, condition string) error {
	names := mapped(places, func(place int) string { return t.Result.Columns[place].Name })
	values := mapped(p.incoming(t, "s", places), func(value string) string { return cmp.Or(value, "NULL") })
	return p.update(p.destination(t), p.staged(t), condition, names, values)
}

func labelsJSON(labels []string) string {
	return string(value.AppendJSON(nil, append([]string{}, labels...)))
}

// labelsParam is the SQL for a list of labels that is given as JSON.
func (p *publication) labelsParam() string { return dialect.Apply(p.dialect.TextList, "?") }

func (p *publication) setLabels(table, column string) string {
	return "UPDATE " + table + " SET " + p.dialect.Quote(column) + " = " + p.labelsParam()
}

// spellOutOldLabels fills the column of labels that a table has just gained.
func (p *publication) spellOutOldLabels(t *target) error {
	column, varies := t.Result.LabelsColumn()
	if _, varied := t.Old.LabelsColumn(); !varies || varied || !t.Kept || t.mode == frame.Update {
		return nil
	}
	return p.exec(p.setLabels(p.destination(t), column.Name), labelsJSON(t.Old.Common))
}

// spellOutLabels lists the labels of vertices that had no need to, and for an upsert adds those that a known vertex has.
func (p *publication) spellOutLabels(t *target) error {
	column, varies := t.Result.LabelsColumn()
	if !varies || !t.Kept || t.mode == frame.Update {
		return nil
	}
	if err := p.spellOutOldLabels(t); err != nil {
		return err
	}
	staged := labelsColumn
	if own, listed := t.Loaded.LabelsColumn(); listed {
		staged = t.stagedOf([]string{own.Name})[0]
	} else if err := p.exec(p.setLabels(p.staged(t), staged), labelsJSON(t.Loaded.Common)); err != nil {
		return err
	}
	if t.mode != frame.Upsert {
		return nil
	}
	// Few sets of labels meet, so each pair is joined here.
	ours, theirs := dialect.Apply(p.dialect.ListText, p.col("s", staged)), dialect.Apply(p.dialect.ListText, p.col("t", column.Name))
	met, err := p.rows(fmt.Sprintf("SELECT DISTINCT %s, %s FROM %s s %s", ours, theirs, p.staged(t), p.known(t)))
	for i := 0; i < len(met) && err == nil; i++ {
		var a, b []string
		if json.Unmarshal([]byte(met[i][0]), &a) != nil || json.Unmarshal([]byte(met[i][1]), &b) != nil {
			continue // one of them is null
		}
		union := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
		if slices.Equal(union, a) {
			continue
		}
		if _, err = p.mark(t, p.known(t)+" WHERE "+ours+" = ? AND "+theirs+" = ?", met[i][0], met[i][1]); err == nil {
			err = p.exec(p.setLabels(p.staged(t), staged)+" WHERE "+p.isMarked(), labelsJSON(union))
		}
	}
	return err
}
