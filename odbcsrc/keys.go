package odbcsrc

import (
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// rejectBadKeys sets aside the rows whose key is null, and the duplicates that the plan does not excuse.
func (p *publication) rejectBadKeys(t *target) error {
	f := t.Loaded
	key := t.stagedOf(f.Key)
	if len(key) > 0 && !f.KeyIsSound() {
		if err := p.rejectRows(t, "WHERE "+or(each("%s IS NULL", p.cols("s", key))), "its key is null"); err != nil {
			return err
		}
	}
	if f.KeyedByID() && !f.KeyIsSound() {
		// Ids are compared within the load only, so what the plan excuses can go at once.
		if err := p.rejectDuplicates(t, p.repeated(t, key, nil), p.incoming, "f", "its id came twice"); err != nil {
			return err
		}
		if p.skipsDuplicates() {
			if err := p.skip(t, p.repeated(t, key, nil)); err != nil {
				return err
			}
		}
	}
	if len(t.Identity) == 0 {
		return nil
	}
	if t.mode.Merges() && len(t.Matched) > 0 {
		if err := p.rejectRows(t, "WHERE NOT ("+p.identified(t, "s")+")", fmt.Sprintf("it has no %q to be matched on", f.Match)); err != nil {
			return err
		}
	}
	if err := p.checkUnambiguous(t); err != nil {
		return err
	}
	if t.mode == frame.Append && t.Kept {
		if err := p.rejectDuplicates(t, p.known(t), p.present, "t", "its key is in the table already"); err != nil {
			return err
		}
	}
	if f.KeyIsSound() && len(t.Matched) == 0 || f.Partial && p.plan.Live {
		return nil
	}
	return p.rejectDuplicates(t, p.repeatedIdentity(t), p.incoming, "f", "its key came twice")
}

func (p *publication) skipsDuplicates() bool {
	return p.plan.OnDuplicate == frame.DuplicateSkip || p.plan.OnDuplicate == frame.DuplicateSkipSame
}

// rejectDuplicates rejects the staged rows that join to a first one, which has the given alias and columns.
func (p *publication) rejectDuplicates(t *target, join string, first func(*target, string, []int) []string, alias, reason string) error {
	switch p.plan.OnDuplicate {
	case frame.DuplicateSkip:
		return nil
	case frame.DuplicateSkipSame:
		places := t.Carried()
		return p.rejectRows(t, join+" WHERE NOT "+p.identical(p.incoming(t, "s", places), first(t, alias, places)), reason+", with other values")
	}
	return p.rejectRows(t, join, reason+": see --on-duplicate")
}

func (p *publication) repeatedIdentity(t *target) string {
	return p.repeated(t, p.joinColumns(t), t.Matched)
}

// repeated joins each staged row that repeats a key to the first row f that has it.
func (p *publication) repeated(t *target, key []string, matched [][]int) string {
	hasKey, on := "1 = 1", pairs("%s = %s", p.cols("s", key), p.cols("d", key))
	if matched != nil {
		hasKey = p.identified(t, "g")
		for i := range key {
			if slices.ContainsFunc(matched, func(columns []int) bool { return len(columns) > 1 }) {
				on[i] = same(p.col("s", key[i]), p.col("d", key[i]))
			}
		}
	}
	columns, first := commas(p.cols("g", key)), p.col("d", placeColumn)
	return fmt.Sprintf("JOIN (SELECT %[1]s, MIN(%[2]s) AS %[3]s FROM %[4]s g WHERE %[5]s GROUP BY %[1]s HAVING COUNT(*) > 1) d ON %[6]s AND %[7]s <> %[8]s JOIN %[4]s f ON %[9]s = %[8]s",
		columns, p.col("g", placeColumn), p.dialect.Quote(placeColumn), p.staged(t), hasKey, and(on), p.col("s", placeColumn), first, p.col("f", placeColumn))
}

// checkUnambiguous refuses to match on columns that several of the table's rows share.
func (p *publication) checkUnambiguous(t *target) error {
	if !t.Kept || t.mode == frame.Append && !t.Loaded.KeyedByID() {
		return nil
	}
	names := mapped(t.Identity, func(place int) string { return t.Result.Columns[place].Name })
	if key := t.table.key; len(key) > 0 && !p.dialect.LooseKeys && within(key, names) {
		return nil
	}
	place := p.col("s", placeColumn)
	shared, err := p.count(fmt.Sprintf("(SELECT %[1]s FROM %[2]s s %[3]s GROUP BY %[1]s HAVING COUNT(*) > 1) d", place, p.staged(t), p.known(t)))
	if err == nil && shared > 0 {
		return frame.Errorf(frame.ErrData, "%d rows of the load each match several rows of table %q on %s: choose a unique key with --key", shared, t.Result.Name, quotedList(names))
	}
	return err
}
