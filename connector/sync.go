package connector

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// ForStream says that the transfer is the work of the stream that has a name, and so may change what that stream keeps current.
func ForStream(name string) Option { return func(s *settings) { s.stream = name } }

// checkStreams refuses a sync of what a stream writes too, and any load that would undo the work of one that follows changes.
func (t *transfer) checkStreams(ctx context.Context) error {
	mode := t.plan.Mode
	upsets := func(f frame.Frame) bool {
		return mode.Deletes() && !f.Mentioned || f.Kind == frame.Edge && mode.Keeps() && mode != frame.Update
	}
	if !t.traits.Live || !slices.ContainsFunc(t.plan.Frames, upsets) {
		return nil
	}
	others, err := t.unfinished(ctx)
	for _, other := range others {
		for _, f := range t.plan.Frames {
			switch _, shared := frame.Find(other.Frames, f.Name); {
			case !shared || !other.Live || other.ID == t.stream || !upsets(f):
			case slices.Contains(other.Ops, frame.Delete):
				return frame.Errorf(frame.ErrConflict, "the stream %s keeps %q equal to its source, and this load would break that. "+
					"To go on with that stream, add --stream %[1]s to its own command. To end it, run graphferry stream drop %[1]s", other.ID, f.Name)
			case mode == frame.Sync && !t.plan.Force:
				return frame.Errorf(frame.ErrConflict, "the stream %q loads %q too, and sync would delete the rows that only it has: "+
					"use --mode upsert, which deletes no vertex", other.ID, f.Name)
			}
		}
	}
	return err
}

// syncing is a sync into a [frame.ComparedSink], once it is worked out.
type syncing struct {
	*comparison
	present     frame.Present
	differences []difference
	counts      frame.Tally
}

// workOut compares a full spool with a [frame.ComparedSink], and applies the guard. The caller closes present.
func (t *transfer) workOut(ctx context.Context, spool frame.Source, full *delivery) (s *syncing, err error) {
	s = &syncing{}
	target, compared := t.target.(frame.ComparedSink)
	if !compared {
		return s, frame.Errorf(frame.ErrUnsupported, "%s cannot list its rows for a sync to compare: use --mode replace", t.traits.Name)
	}
	err = t.retry(ctx, func(func()) (err error) {
		if s.present, err = target.Present(ctx, t.plan); err != nil {
			return err
		}
		s.comparison = &comparison{transfer: t, frames: slices.Concat(t.plan.Frames, s.present.Retired()), stored: s.present.Stored}
		if s.differences, err = s.compare(ctx, spool, full, s.printPresent); err == nil {
			s.counts = s.tally(full, s.differences)
			err = kit.CheckSync(t.plan, s.counts, frame.Names(s.frames))
		}
		if err != nil {
			s.present.Close()
		}
		return err
	})
	return s, err
}

func (s *syncing) printPresent(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(s.Parallel)
	for place, f := range s.frames {
		group.Go(func() error {
			p, err := s.newPrinter(ctx, fmt.Sprint("present ", place), place, 1)
			if err == nil {
				err = s.present.Rows(ctx, f, func(row frame.PresentRow) error { return p.add(ctx, row, ids{}) })
			}
			if err != nil {
				return err
			}
			return p.flush(ctx)
		})
	}
	return group.Wait()
}

// deliverDifferences is the second leg of a sync. One that is stopped is made good by the next, which compares anew.
func (t *transfer) deliverDifferences(ctx context.Context, spool frame.Source, full *delivery) error {
	s, err := t.workOut(ctx, spool, full)
	if err != nil {
		return err
	}
	defer s.present.Close()
	source, parts := s.differing(spool, full)
	if len(parts) == 0 && s.present.Current() && !slices.ContainsFunc(s.differences, func(d difference) bool { return d.deleted != nil }) {
		return t.finish(frame.Outcome{Counts: s.counts, Notes: slices.Concat(full.Notes, t.plan.Notes)})
	}
	l := t.newLeg(source, t.scanOf(frame.Selection{}, full.Frames), parts, full.Names, t.target, t.plan)
	l.pace, l.moved = t.newPace(), func(name string, rows int64) Event { return Delivered{name, rows} }
	if err := l.begin(ctx, t.log.add); err != nil {
		return err
	}
	// Deletes go first, as they may free unique values. But no reader is to find a frame empty that will have rows.
	steps := []func(context.Context) error{s.remove, l.fill}
	if slices.ContainsFunc(s.frames, s.isRenewed) {
		slices.Reverse(steps)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return l.leave(ctx, err)
		}
	}
	return l.commit(ctx, func(outcome frame.Outcome) error {
		s.settleUp(outcome.Counts)
		return t.finish(frame.Outcome{Counts: s.counts, Notes: slices.Concat(full.Notes, outcome.Notes)})
	})
}

// isRenewed reports whether a frame keeps none of its rows, and gets others.
func (s *syncing) isRenewed(f frame.Frame) bool {
	c := s.counts[f.Name]
	return c.Changed+c.Unchanged == 0 && c.Deleted > 0 && c.Written > 0
}

// remove deletes the edges that the source lacks, and then the vertices.
func (s *syncing) remove(ctx context.Context) error {
	for _, stage := range []int{frame.Edge.Stage(), frame.Vertex.Stage()} {
		for i, f := range s.frames {
			if f.Kind.Stage() != stage {
				continue
			}
			for handles := range slices.Chunk(s.differences[i].deleted, s.BatchSize) {
				err := s.retry(ctx, func(func()) error {
					edges, err := s.present.Remove(ctx, f, handles)
					for name, gone := range edges {
						s.counts.Add(name, frame.Counts{Produced: gone, Deleted: gone})
					}
					return err
				})
				if err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// settleUp takes account of what the target has made of the differences: rows that it did not take, and ends that it added.
func (s *syncing) settleUp(delivered frame.Tally) {
	for name, c := range delivered {
		own, created := s.counts[name], c.Produced
		if place := s.placeOf(name); place >= 0 {
			created -= int64(len(s.differences[place].sent()))
		}
		lost := c.Skipped + c.Rejected
		for _, count := range []*int64{&own.Written, &own.Changed, &own.Unchanged, &own.Merged} {
			*count, lost = max(0, *count-lost), max(0, lost-*count)
		}
		s.counts[name] = own.Plus(frame.Counts{Produced: created, Written: created, Skipped: c.Skipped, Rejected: c.Rejected})
	}
}

// sent lists, in order, the source's rows that the target is given.
func (d difference) sent() []int64 {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(d.added, d.changed, d.joined))))
}
