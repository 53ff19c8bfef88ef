package merge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// rejectBadKeys sets aside the rows whose key is null, and the duplicates that the plan does not excuse.
func (p *Publication) rejectBadKeys(t *Target) error {
	f, key := t.Loaded, p.Cols("s", t.StagedOf(t.Loaded.Key...))
	var steps []func() error
	if len(key) > 0 && !f.KeyIsSound() {
		steps = append(steps, func() error { return p.reject(t, "WHERE "+or(each("%s IS NULL", key)), "its key is null") })
	}
	if f.KeyedByID() && !f.KeyIsSound() {
		// Ids are compared within the load only, so what the plan excuses can go at once.
		ids := p.repeated(t, t.StagedOf(f.Key...), false)
		steps = append(steps, func() error { return p.rejectDuplicates(t, ids, "f", "another row has the same id") },
			func() error { return p.excuse(t, ids) })
	}
	if t.Mode.Merges() && len(t.Matched) > 0 {
		steps = append(steps, func() error {
			return p.reject(t, "WHERE NOT ("+p.identified(t, "s")+")", fmt.Sprintf("it cannot be matched, as it has no %s", kit.Some(f.Match)))
		})
	}
	if err := InOrder(append(steps, func() error { return p.rejectKnown(t) })...); err != nil || !t.mayRepeat() {
		return err
	}
	return p.rejectDuplicates(t, p.repeatedIdentity(t), "f", "another row has the same key")
}

func (t *Target) mayRepeat() bool {
	return len(t.Identity) > 0 && !t.distinct && t.Op != frame.Delete && (!t.Loaded.KeyIsSound() || len(t.Matched) > 0)
}

// addsOnly reports whether a row that the table has is a duplicate.
func (t *Target) addsOnly() bool { return t.Mode == frame.Append && t.Kept && len(t.Identity) > 0 }

func (p *Publication) rejectKnown(t *Target) error {
	if err := p.checkUnambiguous(t); err != nil || !t.addsOnly() {
		return err
	}
	return p.rejectDuplicates(t, p.Known(t), "t", p.Dialect.Known+" already has a row with this key")
}

// rejectDuplicates takes a join of duplicates to the rows that stay, which are f or t.
func (p *Publication) rejectDuplicates(t *Target, join, stays, reason string) error {
	switch p.Plan.OnDuplicate {
	case frame.DuplicateSkip:
		return nil
	case frame.DuplicateSkipSame:
		first := p.incoming
		if stays == "t" {
			first = p.present
		}
		differs := " WHERE NOT " + p.identical(t, t.Carried(), p.incoming(t, "s", t.Carried()), first(t, stays, t.Carried()))
		return p.reject(t, join+differs, reason+", with other values")
	}
	return p.reject(t, join, reason+kit.DuplicateAdvice)
}

// skipDuplicates drops those that were not rejected. By now their edges point to the row that stays.
func (p *Publication) skipDuplicates(t *Target) (err error) {
	if t.addsOnly() {
		err = p.excuse(t, p.Known(t))
	}
	if err != nil || !t.mayRepeat() {
		return err
	}
	return p.excuse(t, p.repeatedIdentity(t))
}

func (p *Publication) excuse(t *Target, join string) error {
	if !p.Plan.OnDuplicate.Skips() {
		return nil
	}
	return p.skip(t, join)
}

// mergeMentions takes out of an append that skips duplicates the rows that only say again what the table has.
func (p *Publication) mergeMentions(t *Target) error {
	if !t.addsOnly() {
		return nil
	}
	var conditions []string
	for _, field := range t.Result.Fields() {
		if places := field.Columns(); field.Role == frame.Value {
			ours, theirs := p.incoming(t, "s", places), p.present(t, "t", places)
			conditions = append(conditions, or([]string{"NOT " + AnyValue(ours), p.identical(t, places, ours, theirs)}))
		}
	}
	return p.remove(t, p.Known(t)+" WHERE "+and(conditions), merged, nil)
}

func (p *Publication) repeatedIdentity(t *Target) string { return p.repeated(t, t.JoinColumns(), true) }

// repeated joins each staged row that repeats a key to the first row f that has it. Matched says that the key is the identity.
func (p *Publication) repeated(t *Target, key []string, matched bool) string {
	names := KeyNames(len(key))
	hasKey, on := "1 = 1", pairs("%s = %s", p.Grouped(t, "s", key), each("d.%s", names))
	if matched {
		hasKey = p.identified(t, "g")
	}
	for i := 0; i < len(key) && matched && slices.ContainsFunc(t.Matched, func(columns []int) bool { return len(columns) > 1 }); i++ {
		on[i] = p.same(p.Grouped(t, "s", key)[i], "d."+names[i])
	}
	place, columns := p.Quote(p.Dialect.Place), p.Grouped(t, "g", key)
	firsts := fmt.Sprintf("SELECT %s, MIN(g.%s) AS earliest FROM %s g WHERE %s GROUP BY %s HAVING COUNT(*) > 1",
		commas(pairs("%s AS %s", columns, names)), place, t.Staged, hasKey, commas(columns))
	return fmt.Sprintf("JOIN (%s) d ON %s AND s.%s <> d.earliest JOIN %s f ON f.%[3]s = d.earliest", firsts, and(on), place, t.Staged)
}

// checkUnambiguous refuses to match on columns that several of the table's rows share.
func (p *Publication) checkUnambiguous(t *Target) error {
	names := t.Names(t.Identity)
	switch {
	case !t.Kept || t.Rows == 0 || len(names) == 0 || t.Mode == frame.Append && !t.Loaded.KeyedByID():
		return nil
	case len(t.Unique) > 0 && within(t.Unique, names):
		return nil
	case t.byEnds() && (p.Plan.Live || t.Op != frame.Put), t.syncs() && t.Loaded.Kind == frame.Edge:
		return nil
	}
	place := p.Col("s", p.Dialect.Place)
	shared := fmt.Sprintf("SELECT %[1]s AS shared FROM %[2]s s %[3]s GROUP BY %[1]s HAVING COUNT(*) > 1", place, t.Staged, p.Known(t))
	first, err := p.numbers("SELECT MIN(shared) FROM (" + shared + ") d")
	if err != nil || first == nil {
		return err
	}
	key, err := p.Rows(fmt.Sprintf("SELECT %s FROM %s s WHERE %s = %d", commas(p.Cols("s", t.JoinColumns())), t.Staged, place, first[0]))
	if err != nil {
		return err
	}
	return frame.Errorf(frame.ErrData, "several rows of %q in %s have the key %.200s, in %s: choose a unique one with --key",
		t.Result.Name, p.Dialect.Known, strings.Join(key[0], ", "), commas(names))
}
