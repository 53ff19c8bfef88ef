package store

import (
	"fmt"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/store/internal/duck"
)

// rejectBadKeys sets aside the rows whose key is null, and the duplicates that the plan does not excuse.
func (p *publication) rejectBadKeys(t target) error {
	f := t.Loaded
	if len(f.Key) > 0 && !f.KeyIsSound() {
		if err := p.rejectWhere(t, anyNull(columnsOf("s", f.Key)), "its key is null"); err != nil {
			return err
		}
	}
	if f.KeyedByID() && !f.KeyIsSound() {
		// Ids are compared within the load only, so what the plan excuses can go at once.
		repeated := t.repeated(func(alias string) []string { return columnsOf(alias, f.Key) }, "true")
		if err := p.rejectDuplicates(t, repeated, "its id came twice"); err != nil {
			return err
		}
		if p.skipsDuplicates() {
			if err := p.skipWhere(t, repeated("false")); err != nil {
				return err
			}
		}
	}
	if len(t.Identity) == 0 {
		return nil
	}
	if p.plan.Mode.Merges() && len(t.Matched) > 0 {
		if err := p.rejectWhere(t, "NOT ("+t.identified()+")", fmt.Sprintf("it has no %q to be matched on", f.Match)); err != nil {
			return err
		}
	}
	if err := p.checkUnambiguous(t); err != nil {
		return err
	}
	if p.plan.Mode == frame.Append && t.table != "" {
		if err := p.rejectDuplicates(t, t.known, "its key is in the store already"); err != nil {
			return err
		}
	}
	if f.KeyIsSound() && len(t.Matched) == 0 {
		return nil
	}
	return p.rejectDuplicates(t, t.repeatedIdentity(), "its key came twice")
}

// duplicate writes the condition that a staged row s repeats the key of a first
// one, and is not excused by a condition on the two.
type duplicate func(excused string) string

func (p *publication) skipsDuplicates() bool {
	return p.plan.OnDuplicate == frame.DuplicateSkip || p.plan.OnDuplicate == frame.DuplicateSkipSame
}

func (p *publication) rejectDuplicates(t target, isDuplicate duplicate, reason string) error {
	switch p.plan.OnDuplicate {
	case frame.DuplicateSkip:
		return nil
	case frame.DuplicateSkipSame:
		return p.rejectWhere(t, isDuplicate(sameValues), reason+", with other values")
	}
	return p.rejectWhere(t, isDuplicate("false"), reason+": see --on-duplicate")
}

// skipDuplicates drops the duplicates that rejectBadKeys excused, once their edges point to the row that stays.
func (p *publication) skipDuplicates(t target) error {
	if !p.skipsDuplicates() || len(t.Identity) == 0 {
		return nil
	}
	if p.plan.Mode == frame.Append && t.table != "" {
		if err := p.skipWhere(t, t.known("false")); err != nil {
			return err
		}
	}
	return p.skipWhere(t, t.repeatedIdentity()("false"))
}

// sameValues is the excuse of two rows whose properties are all equal.
const sameValues = "same"

func (t target) excuse(excused string, first func([]int) []string) string {
	if excused != sameValues {
		return excused
	}
	// As text, 0.0 differs from -0.0 and a month from thirty days.
	asText := func(expressions []string) []string {
		return []string{"row(1, " + join(expressions, ", ", func(_ int, e string) string { return e + "::VARCHAR" }) + ")"}
	}
	places := t.Carried()
	if len(places) == 0 {
		return "true"
	}
	return same(asText(t.incoming("s", places)), asText(first(places)))
}

// known is the duplicate of a row that the store has.
func (t target) known(excused string) string {
	return fmt.Sprintf("s.rowid IN (SELECT s.rowid FROM %s s JOIN %s t ON %s WHERE %s AND NOT (%s))",
		t.staged, t.table, t.equalOn(t.Identity), t.identified(), t.excuse(excused, t.present))
}

func (t target) repeatedIdentity() duplicate {
	return t.repeated(func(alias string) []string { return t.incoming(alias, t.Identity) }, t.identified())
}

// repeated is the duplicate of a row that was staged earlier.
func (t target) repeated(key func(alias string) []string, hasKey string) duplicate {
	return func(excused string) string {
		return fmt.Sprintf(`s.rowid IN (
			SELECT s.rowid FROM (SELECT min(s.rowid) AS first FROM %[1]s s WHERE %[2]s GROUP BY %[3]s HAVING count(*) > 1)
			JOIN %[1]s f ON f.rowid = first JOIN %[1]s s ON %[4]s WHERE s.rowid <> f.rowid AND NOT (%[5]s))`,
			t.staged, hasKey, commas(key("s")), same(key("f"), key("s")),
			t.excuse(excused, func(places []int) []string { return t.incoming("f", places) }))
	}
}

// checkUnambiguous refuses to match on properties that several of the store's rows share.
func (p *publication) checkUnambiguous(t target) error {
	if t.table == "" || len(t.Matched) == 0 && t.Old.Kind == t.Loaded.Kind && len(t.Old.Key) > 0 && !t.Old.KeyedByID() && p.plan.Mode != frame.Update {
		return nil
	}
	key := commas(t.present(t.Identity))
	shared, err := duck.One[any](p.ctx, p.conn, fmt.Sprintf(
		"SELECT concat_ws(', ', %[1]s) FROM %[2]s t WHERE EXISTS (FROM %[3]s s WHERE %[4]s AND %[5]s) GROUP BY %[1]s HAVING count(*) > 1 LIMIT 1",
		key, t.table, t.staged, t.equalOn(t.Identity), t.identified()))
	if err == nil && shared != nil {
		err = frame.Errorf(frame.ErrData, "several rows of %q in the store have the key %s: choose a unique one with --key", t.Old.Name, value.Brief(shared))
	}
	return err
}
