package connector

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/durable"
)

// The journals of the rows that a target rejects when it has all of a stage.
var sealDirs = [2]string{"seal", "commit"}

// whole takes a step that concerns the whole load.
func (s *Shared) whole(ctx context.Context, step func(context.Context, *transfer, *sharedPlan) error) error {
	return s.alone(ctx, func() error {
		t, saved, err := s.prepared()
		if err != nil {
			return err
		}
		return step(t.limited(ctx), t, saved)
	})
}

// eachFile reads the file of a name that each part has left, if it has.
func eachFile[T any](folder string, outline Outline, name string, use func(T)) error {
	for number := range outline.Parts[0] + outline.Parts[1] {
		v, _, err := durable.Read[T](durable.Join(partDir(folder, number), name))
		if err != nil {
			return err
		}
		use(v)
	}
	return nil
}

// Begin refuses the losses and bad rows that CheckPart has found, or else starts the load.
func (s *Shared) Begin(ctx context.Context) error {
	return s.whole(ctx, func(ctx context.Context, t *transfer, saved *sharedPlan) error {
		if t.losses.anyForbidden() {
			if err := errors.Join(eachFile(s.folder, saved.Outline, checkedFile, t.losses.add), t.losses.refusal()); err != nil {
				return err
			}
		}
		if isThere(s.path(begunFile)) {
			return nil
		}
		if err := s.refuseRejects(t, saved.Outline); err != nil {
			return err
		}
		l := t.firstLeg(t.target, t.plan)
		if err := l.begin(ctx, t.log.add); err != nil {
			return err
		}
		return errors.Join(durable.Share(s.path(begunFile), true), l.load.Close())
	})
}

func (s *Shared) refuseRejects(t *transfer, outline Outline) error {
	if !outline.Check {
		return nil
	}
	var all foundRejects
	err := eachFile(s.folder, outline, misfitsFile, func(found foundRejects) {
		if found.Count > 0 && !t.log.exceeded(all.Count) {
			all = foundRejects{all.Count + found.Count, found.Last}
		}
	})
	return errors.Join(err, t.log.refusal(all.Count, all.Last))
}

// Seal says that the vertices and tables are written. Rejected counts the rows that were set aside so far.
func (s *Shared) Seal(ctx context.Context, rejected int64) error {
	return s.whole(ctx, func(ctx context.Context, t *transfer, saved *sharedPlan) error {
		return s.sealing(ctx, t, saved, frame.Vertex.Stage(), rejected, func(frame.Load) error { return nil })
	})
}

// sealing seals a stage, and then does more with the load.
func (s *Shared) sealing(ctx context.Context, t *transfer, saved *sharedPlan, stage int, rejected int64, then func(frame.Load) error) error {
	log := &journal{dir: s.path(partsDir, sealDirs[stage])}
	t.log.out, t.log.count = log, rejected
	l, err := t.attach(ctx, func(r frame.Reject) error { return errors.Join(t.log.add(r), log.sync()) })
	if err != nil {
		if errors.Is(err, frame.ErrConflict) && stage == frame.Edge.Stage() && isThere(log.dir) {
			err = fmt.Errorf("the commit was cut short, and may have gone through, so run verify before you copy again: %w", err)
		}
		return err
	}
	defer l.load.Close()
	if t.report.SourceChanged, err = s.noticeChange(ctx, t, saved); err != nil {
		return err
	}
	if err := log.open(frame.Cursor{}); err != nil { // in the place of any earlier try's, which was rolled back
		return err
	}
	defer log.close()
	if err := l.load.Seal(ctx, stage); err != nil {
		return err
	}
	return then(l.load)
}

// Commit publishes the load, once every part is copied.
func (s *Shared) Commit(ctx context.Context) (report Report, err error) {
	err = s.whole(ctx, func(ctx context.Context, t *transfer, saved *sharedPlan) error {
		var done bool
		if report, done, err = SharedReport(s.folder); done || err != nil {
			return err
		}
		counts, err := s.sumParts(t, saved.Outline)
		if err != nil {
			return err
		}
		if err := kit.CheckDeletes(t.plan, kit.Remaining(counts)); err != nil {
			return err
		}
		if saved.CheckKeys {
			if err := s.checkKeys(ctx, t, saved.Outline); err != nil {
				return err
			}
		}
		return s.sealing(ctx, t, saved, frame.Edge.Stage(), rejectedIn(counts), func(load frame.Load) error {
			outcome, err := load.Commit(ctx)
			if err != nil {
				return err
			}
			if !s.target.Traits().Positions {
				outcome.Counts = counts
			}
			if err := t.finish(outcome); err != nil {
				return err
			}
			report = t.report
			return durable.Share(s.path(reportFile), report)
		})
	})
	return report, err
}

// sumParts adds up what the parts did, and refuses to go on without one.
func (s *Shared) sumParts(t *transfer, outline Outline) (frame.Tally, error) {
	counts, missing := frame.Tally{}, 0
	err := eachFile(s.folder, outline, copiedFile, func(part *copiedPart) {
		if part == nil {
			missing++
			return
		}
		counts = counts.Plus(part.Counts)
		t.losses.add(part.Lost)
		t.report.Retries += part.Headway.Retries
	})
	if err == nil && missing > 0 { // or a network disk does not show them yet
		err = frame.Errorf(frame.ErrUnavailable, "%d of the copy's tasks have not finished", missing)
	}
	return counts, err
}

// SharedReport is the report of the shared transfer in a folder, once that has committed.
func SharedReport(folder string) (report Report, committed bool, err error) {
	return durable.Read[Report](durable.Join(folder, reportFile))
}

// Leave ends a transfer that has failed, and adds to the cause what stands in the target. If it is to
// keep the load, and another run with [Resume] could finish that, the error is an [ErrResumable].
func (s *Shared) Leave(ctx context.Context, cause error, keep bool) error {
	if !isThere(s.path(begunFile)) || isThere(s.path(reportFile)) {
		return cause
	}
	target := s.target.Traits()
	rollsBack := target.Atomic
	err := s.whole(ctx, func(ctx context.Context, t *transfer, _ *sharedPlan) error {
		rollsBack = target.RollsBack(t.plan.Mode)
		l, err := t.attach(ctx, t.log.add)
		if err != nil {
			return err
		}
		if keep && t.traits.Positions {
			l.plan.Memo = []byte(s.folder) // which has all that a memo would
		}
		pending, err := t.target.Unfinished(ctx, t.plan.Namespace)
		if at := slices.IndexFunc(pending, func(p frame.Pending) bool { return p.ID == t.plan.ID }); at >= 0 {
			l.stored.Store("", frame.Cursor{Counts: pending[at].Counts})
		}
		cause = l.leave(ctx, cause)
		return err
	})
	switch {
	case err == nil, errors.Is(err, frame.ErrConflict) && rollsBack:
		return cause
	case errors.Is(err, frame.ErrConflict) || !target.Positions:
		return fmt.Errorf("%w\nWhat was written so far stays in %s", cause, target.Name)
	}
	return frame.Errorf(ErrResumable, "%w\nThe unfinished load stays in %s: %s", cause, target.Name, err.Error())
}

// SharedRejects writes each row that the shared transfer in a folder has rejected, once, as [Rejects] would.
func SharedRejects(folder string, w io.Writer) error {
	saved, err := readSharedPlan(folder)
	if saved == nil {
		return err
	}
	var dirs []string
	for number := range saved.Outline.Parts[0] + saved.Outline.Parts[1] {
		// A journal may be long with keys.
		if part, copied, _ := durable.Read[copiedPart](durable.Join(partDir(folder, number), copiedFile)); !copied || part.Headway.Rejected > 0 {
			dirs = append(dirs, partDir(folder, number))
		}
	}
	for _, name := range sealDirs {
		dirs = append(dirs, durable.Join(folder, partsDir, name))
	}
	for _, dir := range dirs {
		for e, err := range entriesOf(dir) {
			if err == nil && e.Reject != nil {
				_, err = w.Write(e.Reject)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// ForgetParts removes all but the plan and the report from the folder of a shared transfer that has ended. Its rejects go too.
func ForgetParts(folder string) error { return durable.RemoveAll(durable.Join(folder, partsDir)) }
