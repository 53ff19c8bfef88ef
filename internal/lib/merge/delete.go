package merge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// Ops are those that a merge carries out beside [frame.Put].
var Ops = []frame.Op{frame.Patch, frame.Delete}

// Slot numbers the staging tables of a plan, which has one for each frame and op. Those of Put come first.
func Slot(plan frame.Plan, index int, op frame.Op) int {
	return index + len(plan.Frames)*(1+slices.Index(plan.Ops, op))
}

// For is the target of the frame's rows that have an op. All but those of a Put only meet rows that are there, as in an update.
func (t Target) For(op frame.Op) Target {
	if op != frame.Put {
		t.Merge, t.Op, t.Mode = t.Named(), op, frame.Update
		t.Loaded.Partial, t.Stamped = false, false
	}
	return t
}

// Referrer is a foreign key to a frame's table.
type Referrer struct {
	frame.Reference
	// Table is the SQL name of the table that has the key, and that Reference names.
	Table string
}

// skipUnknown leaves the rows of a patch or a delete that name one of the table's, and of a delete only the first to do so.
func (p *Publication) skipUnknown(t *Target) error {
	switch {
	case t.Op == frame.Put || t.Op == frame.Patch && !t.Loaded.KeyedByID(): // whose ids alone are the ends of other rows
		return nil
	case !t.Kept:
		return p.skip(t, "")
	}
	err := p.skip(t, "WHERE NOT EXISTS (SELECT 1 FROM "+t.Table+" t WHERE "+p.Meets(t, "s", "t")+")")
	if err != nil || t.Op != frame.Delete || t.distinct && !t.byEnds() {
		return err
	}
	return p.skip(t, p.repeatedIdentity(t))
}

// deletes makes a step of the deletes of some kinds, children first. Rows go before others are placed, which may take
// their unique values. Where foreign keys point to them they go late, as other rows may yet be set to point elsewhere.
func (p *Publication) deletes(late bool, kinds ...frame.Kind) func() error {
	return func() error {
		for _, t := range slices.Backward(p.Targets) {
			if t.cleared || !t.syncs() && (t.Op != frame.Delete || t.Rows == 0) || kinds != nil && !slices.Contains(kinds, t.Loaded.Kind) {
				continue
			}
			referrers, err := p.Referrers(t.Result.Name)
			if err == nil && (late || len(referrers) == 0) {
				err = p.delete(t)
			}
			if err != nil {
				return p.Explain(t.Loaded.Name, err)
			}
		}
		return nil
	}
}

func (p *Publication) delete(t *Target) error {
	if t.syncs() {
		t.cleared = true
		return p.deleteUnstaged(t)
	} else if err := p.deleteEdges(t, t.Staged+" s "+p.Known(t)); err != nil {
		return err
	}
	gone, err := p.deleteKnown(t)
	p.Tally.Add(t.Loaded.Name, frame.Counts{Produced: gone - t.Rows, Deleted: gone})
	t.Rows = 0
	return err
}

// deleteEdges deletes the edges of a target's vertices t, which are given as what follows FROM. A sync sees to its own.
func (p *Publication) deleteEdges(t *Target, from string) error {
	for _, edges := range p.Existing {
		if own := p.named(edges.Name, frame.Put); own != nil && own.syncs() || slices.Contains(p.retired, edges.Name) {
			continue
		}
		for _, at := range edges.Ends() {
			if at.Frame != t.Result.Name {
				continue
			}
			s, key := apart(edges.Name), KeyNames(len(at.Columns))
			vertices := fmt.Sprintf("(SELECT %s FROM %s) %s", commas(pairs("%s AS %s", p.Cols("t", t.Old.Key), key)), from, s)
			gone, err := p.deleteJoined(edges.Name, p.Table(edges.Name), vertices, func(alias string) string {
				return equalKeys(p.keyOf(t.Loaded.Name), p.Cols(alias, at.Columns), each(s+".%s", key))
			})
			if p.Tally.Add(edges.Name, frame.Counts{Produced: gone, Deleted: gone}); err != nil {
				return err
			}
		}
	}
	return nil
}

// deleteKnown deletes the table's rows that staged ones meet.
func (p *Publication) deleteKnown(t *Target) (int64, error) {
	s := apart(t.Result.Name)
	return p.deleteJoined(t.Result.Name, t.Table, t.Staged+" "+s, func(alias string) string { return p.Meets(t, s, alias) })
}

// deleteJoined deletes and counts the rows of a frame's table that join any of another's.
func (p *Publication) deleteJoined(name, table, other string, on func(alias string) string) (int64, error) {
	goes := func(alias string) string { return "EXISTS (SELECT 1 FROM " + other + " WHERE " + on(alias) + ")" }
	return p.deleteRows(name, table, p.deleteBy(table, other, on(table)), goes)
}

// deleteRows runs a statement that deletes the rows which meet a condition, unless a foreign key points to one.
func (p *Publication) deleteRows(name, table, statement string, goes func(alias string) string) (int64, error) {
	referrers, err := p.Referrers(name)
	if err != nil {
		return 0, err
	}
	for _, r := range referrers {
		refers := and(pairs("%s = %s", p.Cols("c", r.Columns), p.Cols("t", r.To)))
		pointing := fmt.Sprintf("%s c JOIN %s t ON %s WHERE %s", r.Table, table, refers, goes("t"))
		if r.Frame == name {
			pointing += " AND NOT " + goes("c")
		}
		if rows, err := p.Count(pointing); err != nil || rows > 0 {
			return 0, cmp.Or(err, frame.Errorf(frame.ErrData, "rows of %q cannot be deleted, as table %q refers to them by %s, in %d of its rows: "+
				"change those first, or load that table too", name, r.Frame, commas(r.Columns), rows))
		}
	}
	return p.change(statement, table+" t WHERE "+goes("t"))
}
