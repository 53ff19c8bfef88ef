package connector

import (
	"context"
	"errors"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// delivery is the second leg of a route through a spool: the copy of the full spool to the target.
type delivery struct {
	// Counts and Notes are what the spool made of the source's rows.
	Counts frame.Tally `json:"counts"`
	Notes  []string    `json:"notes,omitempty"`
	// Frames and Parts are the spool's, and Names has each frame's name in the target.
	Frames []frame.Frame     `json:"frames"`
	Parts  []frame.Part      `json:"parts"`
	Names  map[string]string `json:"names"`
}

// total is the outcome of both legs.
func (d *delivery) total(delivered frame.Outcome) frame.Outcome {
	counts := renameKeys(d.Counts, d.Names)
	for name, c := range delivered.Counts {
		// What the spool wrote is what the target was given.
		c.Produced -= counts[name].Written
		c.Written -= counts[name].Written
		counts.Add(name, c)
	}
	return frame.Outcome{Counts: counts, Notes: slices.Concat(d.Notes, delivered.Notes)}
}

// spoolName is one that a later run of the same transfer arrives at too. A spool that no later run needs has none.
func (t *transfer) spoolName() string {
	if t.memo == nil {
		return ""
	}
	return digest(t.plan.Origin, t.traits.Address, t.Plan.Namespace)
}

// throughSpool fills a spool, unless an earlier run has, and then writes the target from it.
func (t *transfer) throughSpool(ctx context.Context) (err error) {
	spool, full, err := t.takeSpool(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, spool.Close(errors.Is(err, ErrResumable))) }()
	if full == nil {
		if full, err = t.settle(ctx, &spool); err != nil {
			return err
		}
	}
	if t.route.Compares == TheSpool {
		return t.deliverDifferences(ctx, spool, full)
	}
	l := t.newLeg(spool, t.scanOf(frame.Selection{}, full.Frames), full.Parts, full.Names, t.target, t.plan)
	l.pace, l.moved = t.newPace(), func(name string, rows int64) Event { return Delivered{name, rows} }
	return l.run(ctx, func(outcome frame.Outcome) error { return t.finish(full.total(outcome)) })
}

// takeSpool opens the transfer's spool, with what an earlier attempt at the same load has left there.
func (t *transfer) takeSpool(ctx context.Context) (spool frame.Spool, full *delivery, err error) {
	if spool, err = t.openSpool(ctx, t.spoolName()); err != nil || t.memo == nil {
		return spool, nil, err
	}
	held, err := spool.Frames(ctx, frame.Selection{})
	switch full = t.memo.Delivery; {
	case err != nil:
		err = errors.Join(err, spool.Close(true))
	case full != nil && len(held) != len(full.Frames):
		err = errors.Join(cannotResume("the transfer's rows are no longer in %s, or --temp-dir has changed", spool.Name()), spool.Close(false))
	case full == nil && len(held) > 0: // of a transfer that this one starts afresh
		if err = spool.Close(false); err == nil {
			spool, err = t.openSpool(ctx, t.spoolName())
		}
	}
	return spool, full, err
}

func (t *transfer) discardSpool(ctx context.Context) error {
	spool, err := t.openSpool(ctx, t.spoolName())
	if err != nil {
		return err
	}
	return spool.Close(false)
}

// unfinishedFilling finds a load that stopped before its spool was full, and so before the target knew of it.
func (t *transfer) unfinishedFilling(ctx context.Context) (earlier frame.Pending, found bool, err error) {
	spool, err := t.openSpool(ctx, t.spoolName())
	if err != nil {
		return earlier, false, err
	}
	pending, err := spool.Unfinished(ctx, "")
	if found = len(pending) > 0 && !pending[0].Committed; found {
		earlier = pending[0]
	}
	return earlier, found, errors.Join(err, spool.Close(found || err != nil))
}

// spoolPlan is the load of an empty spool that settles all that the target's own rows have no say in.
func spoolPlan(target frame.Traits, plan frame.Plan) frame.Plan {
	plan.Frames = slices.Clone(plan.Frames)
	for i, f := range plan.Frames { // a target that cannot merge has refused to, so it lacks the frame
		plan.Frames[i].Mentioned = f.Mentioned && slices.Contains(target.Modes, frame.Upsert)
	}
	own := plan
	own.Namespace, own.Mode, own.Frames = "", frame.Create, slices.Clone(plan.Frames)
	own.Ops = nil
	own.Indexes, own.KeepIDs, own.Removals, own.Spooled, own.Shared = nil, false, nil, false, false
	if findsMatches(target, plan) {
		own.Mode = frame.Append
	}
	if plan.Mode == frame.Sync && !slices.ContainsFunc(plan.Frames, func(f frame.Frame) bool { return !plan.EndsWithin(f) }) {
		own.Mode = frame.Upsert // which also rejects the rows that have nothing to be matched on
	}
	if plan.Mode == frame.Update {
		own.OnMissing = frame.MissingSkip
	}
	for i, f := range own.Frames {
		if !plan.EndsWithin(f) {
			if f.Partial {
				f.Key = f.Identity()
			}
			f.Kind, f.Type, f.Match, f.Source, f.Target = frame.Table, "", nil, frame.End{}, frame.End{}
		} else if !plan.ModeOf(f).Keeps() && !f.Partial && (!target.Graph || !plan.OnDuplicate.Skips()) {
			f.Match = nil // which only rows that meet the target's must not share
		}
		own.Frames[i] = f
	}
	return own
}

// fillSpool is the first leg. Its counts are by the target's names, which it returns by the spool's.
func (t *transfer) fillSpool(ctx context.Context, spool frame.Spool) (filled frame.Outcome, inTarget map[string]string, err error) {
	plan, err := spool.Fit(ctx, spoolPlan(t.traits, t.plan))
	if err != nil {
		return filled, nil, err
	}
	own := renamedLoad{inSpool: map[string]string{}, inTarget: map[string]string{}}
	for i, f := range plan.Frames {
		own.inSpool[t.plan.Frames[i].Name], own.inTarget[f.Name] = f.Name, t.plan.Frames[i].Name
	}
	l := t.firstLeg(spool, plan)
	l.screened = t.screens.of(t.plan)
	err = l.begin(ctx, func(r frame.Reject) error {
		r.Frame = own.inTarget[r.Frame]
		return t.log.add(r)
	})
	if err != nil {
		return filled, nil, err
	}
	own.MendableLoad = l.load.(frame.MendableLoad)
	l.load = own
	err = l.finish(ctx, func(outcome frame.Outcome) error {
		filled = frame.Outcome{Counts: renameKeys(outcome.Counts, own.inTarget), Notes: outcome.Notes}
		return nil
	})
	return filled, own.inTarget, err
}

// settle fills the spool, and works out its delivery.
func (t *transfer) settle(ctx context.Context, spool *frame.Spool) (*delivery, error) {
	filled, inTarget, err := t.fillSpool(ctx, *spool)
	if err == nil && t.memo != nil {
		err = t.reopen(ctx, spool)
	}
	if err != nil {
		return nil, err
	}
	full := &delivery{Counts: frame.Tally{}, Notes: filled.Notes, Names: inTarget}
	if full.Frames, err = spool.Frames(ctx, frame.Selection{}); err != nil {
		return nil, err
	}
	t.plan.Frames = slices.Clone(t.plan.Frames)
	planned := frame.Names(t.plan.Frames)
	for i, held := range full.Frames {
		f := &t.plan.Frames[slices.Index(planned, inTarget[held.Name])]
		// Edges that the spool held as a table are read as edges, and so after all vertices.
		full.Frames[i].Kind, f.Rows, full.Counts[held.Name] = f.Kind, held.Rows, filled.Counts[f.Name]
		if slices.Contains(t.traits.Modes, frame.Upsert) { // asked for so, the rows come with their stamps
			full.Frames[i].Partial, full.Frames[i].LatestBy = f.Partial, f.LatestBy
		}
	}
	if full.Parts, err = spool.Split(ctx, t.scanOf(frame.Selection{}, full.Frames)); err != nil {
		return nil, err
	}
	if t.memo != nil {
		t.memo.Plan.Frames, t.memo.Parts, t.memo.Delivery = t.plan.Frames, nil, full
	}
	return full, t.remember()
}

// reopen lets the spool tidy up now, which may renumber its rows, and not between two runs.
func (t *transfer) reopen(ctx context.Context, spool *frame.Spool) error {
	if err := spool.Close(true); err != nil {
		return err
	}
	again, err := t.openSpool(ctx, t.spoolName())
	if err == nil {
		*spool = again
	}
	return err
}

// renamedLoad takes frames under the target's names for a spool, which has its own rules for names.
type renamedLoad struct {
	frame.MendableLoad
	inSpool, inTarget map[string]string
}

func renameCursors(cursors []frame.Cursor, names map[string]string) []frame.Cursor {
	cursors = slices.Clone(cursors)
	for i, at := range cursors {
		cursors[i].Counts = renameKeys(at.Counts, names)
	}
	return cursors
}

func (l renamedLoad) Claim(ctx context.Context, parts ...string) ([]frame.Cursor, error) {
	claimed, err := l.MendableLoad.Claim(ctx, parts...)
	return renameCursors(claimed, l.inTarget), err
}

func (l renamedLoad) Write(ctx context.Context, next []frame.Cursor, batches []frame.Batch) ([]frame.Cursor, error) {
	stored, err := l.MendableLoad.Write(ctx, renameCursors(next, l.inSpool), renameChunk(frame.Chunk{Batches: batches}, l.inSpool).Batches)
	return renameCursors(stored, l.inTarget), err
}

func (l renamedLoad) Mend(ctx context.Context, vertices string, fetch func([]int64) ([]int64, error)) error {
	return l.MendableLoad.Mend(ctx, l.inSpool[vertices], fetch)
}
