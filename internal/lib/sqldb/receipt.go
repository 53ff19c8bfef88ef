package sqldb

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/stall"
)

// receipt is what the transaction that publishes a load adds to its head. From then on the load
// can only be finished, and that by any connection or process.
type receipt struct {
	Counts frame.Tally `json:"counts"`
	Notes  []string    `json:"notes,omitempty"`
	// Swap is what that transaction could not hold. It is nil once it is done.
	Swap *swap `json:"swap,omitempty"`
}

// swap puts new tables in the place of old ones.
type swap struct {
	// Moves rename tables, from or to a name of the load's. Drops are for a database that cannot rename.
	Moves [][2]string `json:"moves,omitempty"`
	Drops []string    `json:"drops,omitempty"`
	// Frames go into the catalog, and Dropped out of it.
	Frames  []frame.Frame `json:"frames,omitempty"`
	Dropped []string      `json:"dropped,omitempty"`
}

func (p *publication) receipt() *receipt {
	r := &receipt{Counts: p.merging.Tally, Notes: slices.Concat(p.change.Notes, p.merging.Notes)}
	if p.dialect.AtomicDDL {
		return r
	}
	r.Swap = &swap{Frames: p.frames(p.swapped), Dropped: p.forgotten()}
	if !p.renames() {
		r.Swap.Drops = p.dropped
		return r
	}
	for i, name := range p.dropped {
		// They are dropped in the order of their names, with the load's other tables: children first.
		r.Swap.Moves = append(r.Swap.Moves, [2]string{name, fmt.Sprintf("%sold%06d", p.load.prefix, len(p.dropped)-i)})
	}
	for _, t := range p.targets {
		if t.table == nil {
			r.Swap.Moves = append(r.Swap.Moves, [2]string{fmt.Sprint(p.load.prefix, "new", t.index), t.Result.Name})
		}
	}
	return r
}

func (l *load) storeReceipt(s session, r *receipt) error {
	state, err := json.Marshal(head{Plan: l.plan, Receipt: r})
	if err != nil {
		return err
	}
	return s.exec(l.cursorSQL("UPDATE %[1]s SET %[7]s = ? WHERE %[2]s = ?"), string(state), headPart)
}

// lockedReceipt takes the head for the rest of a transaction, and so waits for a commit in flight.
func (l *load) lockedReceipt(s session) (*receipt, error) {
	if _, err := l.lock(s); err != nil {
		return nil, err
	}
	var stored head
	state, err := s.one(l.cursorSQL("SELECT %[7]s FROM %[1]s WHERE %[2]s = ?"), headPart)
	if err == nil {
		err = json.Unmarshal([]byte(state), &stored)
	}
	return stored.Receipt, err
}

// persist is write for work that is safe to repeat, and is worth a few new connections.
func (l *load) persist(ctx context.Context, work func(session) error) error {
	return stall.Outlast(ctx, func() error { return l.write(ctx, work) })
}

// findOut asks the database what became of a commit whose connection was lost.
func (l *load) findOut(ctx context.Context, lost error) (r *receipt, err error) {
	err = l.persist(ctx, func(s session) error {
		return s.transact(func() (err error) {
			r, err = l.lockedReceipt(s)
			return err
		}, s.conn.Rollback)
	})
	switch {
	case err != nil:
		l.ended.Store(true) // so that Abort drops nothing that is published
		return nil, fmt.Errorf("the connection was lost during the commit, so the tables may have the load: %w", lost)
	case r == nil:
		return nil, lost
	}
	return r, nil
}

// finish does what is left once a load is published.
func (l *load) finish(ctx context.Context, r *receipt) (frame.Outcome, error) {
	ctx = context.WithoutCancel(ctx)
	if r.Swap != nil {
		if err := l.persist(ctx, func(s session) error { return l.swap(s, *r) }); err != nil {
			l.ended.Store(true)
			// The cause is not wrapped: whatever it is, the load is to be kept.
			return frame.Outcome{}, frame.Errorf(frame.ErrUnavailable,
				"the tables whose columns are unchanged have the new rows, but the new tables may not be in place: %s", err.Error())
		}
	}
	l.committed = true
	return frame.Outcome{Counts: r.Counts, Notes: r.Notes}, nil
}

// swap goes by the tables that are there, and so takes up where an earlier try stopped.
func (l *load) swap(s session, r receipt) error {
	c, err := s.catalog(l.in)
	if err != nil {
		return err
	}
	pending := *r.Swap
	moves := slices.DeleteFunc(slices.Clone(pending.Moves), func(move [2]string) bool {
		return slices.Contains(c.internal, move[1]) || strings.HasPrefix(move[0], l.prefix) && !slices.Contains(c.internal, move[0])
	})
	if len(moves) > 0 {
		// Another try may have got as far as dropping the old tables, and these moves would take the new ones for those.
		if stored, _, err := l.readHead(s, c); err != nil || stored == nil || stored.Receipt.Swap == nil {
			return err
		}
	}
	if err := l.rename(s, moves); err != nil {
		return err
	}
	for _, name := range slices.Backward(pending.Drops) {
		if c.table(name) == nil {
			continue
		}
		if err := s.exec("DROP TABLE " + l.dialect.Quote(l.in, name)); err != nil {
			return inTable(name, err)
		}
	}
	return s.transact(func() error {
		r.Swap = nil
		if err := l.storeReceipt(s, &r); err != nil {
			return err
		}
		return s.record(l.in, pending.Frames, pending.Dropped)
	}, s.conn.Commit)
}

// rename gives all tables their new names, or else tries to give none.
func (l *load) rename(s session, moves [][2]string) error {
	d := l.dialect
	step := func(from, to string) string {
		return fmt.Sprintf(d.Rename, d.Quote(l.in, from), d.Quote(l.in, to), d.Quote(to))
	}
	if d.RenameMany && len(moves) > 0 {
		return s.exec("RENAME TABLE " + commas(mapped(moves, func(m [2]string) string { return step(m[0], m[1]) })))
	}
	for i, m := range moves {
		err := s.exec(step(m[0], m[1]))
		if err == nil {
			continue
		}
		for _, done := range slices.Backward(moves[:i]) {
			if undoErr := s.exec(step(done[1], done[0])); undoErr != nil {
				return fmt.Errorf("%w; table %q is left under the name %q", err, done[0], done[1])
			}
		}
		return err
	}
	return nil
}

// dropPublished drops the cursors last, since their receipt is how a later load finds the rest.
func (l *load) dropPublished(s session) error {
	tables, err := s.tables(l.in)
	if err != nil {
		return err
	}
	names := mapped(tables, func(t table) string { return t.name })
	if at := slices.Index(names, l.prefix+cursorsTable); at >= 0 {
		if err := l.dropTables(s, slices.Delete(slices.Clone(names), at, at+1)); err != nil {
			return err
		}
		names = names[at : at+1]
	}
	return l.dropTables(s, names)
}

// end discards a load that another takes the place of, or finishes it if it is published.
func (l unfinished) end(s session, c *catalog) error {
	if l.receipt == nil {
		return l.dropTables(s, c.internal)
	}
	if l.receipt.Swap != nil {
		if err := l.swap(s, *l.receipt); err != nil {
			return fmt.Errorf("finishing an earlier load, whose tables are %s*: %w", l.prefix, err)
		}
	}
	return l.dropPublished(s)
}

// checkSettled refuses to read the tables of a load that has committed, and is not all in place.
func (s session) checkSettled(c *catalog, sel frame.Selection) error {
	if s.dialect.AtomicDDL || sel.Estimate {
		return nil
	}
	loads, err := s.unfinished(c)
	for _, l := range loads {
		isRead := func(f frame.Frame) bool {
			return sel.All() || slices.ContainsFunc(slices.Concat(sel.Tables, sel.Vertices, sel.Edges), f.AnswersTo)
		}
		if l.receipt == nil || l.receipt.Swap == nil || !slices.ContainsFunc(l.plan.Frames, isRead) {
			continue
		}
		toMove := func(move [2]string) bool { return slices.Contains(c.internal, move[0]) }
		if len(l.receipt.Swap.Frames) > 0 || slices.ContainsFunc(l.receipt.Swap.Moves, toMove) {
			return frame.Errorf(frame.ErrUnavailable, "a load of %s has committed, but its tables are not all in place: "+
				"if it has been stopped, run it again with --resume", kit.Some(frame.Names(l.plan.Frames)))
		}
	}
	return err
}
