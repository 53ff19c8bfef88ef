package connector

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// ErrResumable marks the error of a transfer that [Resume] can take up.
var ErrResumable = errors.New("the transfer can be resumed")

// Resumable makes a transfer that fails leave its load unfinished and not discard
// it, where the target has [frame.Traits.Positions].
func Resumable() Option { return func(s *settings) { s.Resumable = true } }

// Resume takes up the unfinished load of the same source and options, and is
// [Resumable] itself. It refuses if either has changed. With no such load it starts
// afresh, except in the append mode, where that could add rows twice.
func Resume() Option { return func(s *settings) { s.Resume = true } }

// Afresh runs a transfer whatever an earlier run of it has left. Without it, an append that was stopped
// halfway in a target that cannot roll back is refused, as it would add those rows twice.
func Afresh() Option { return func(s *settings) { s.Afresh = true } }

// memoFormat is the version of memo's JSON.
const memoFormat = 1

// memo is a plan's [frame.Plan.Memo]: all that a later process needs to go on with the load.
type memo struct {
	Format int `json:"format"`
	// Request is a digest of the options, Shape one of the frames, and Version the source's own.
	Request string `json:"request"`
	Shape   string `json:"shape"`
	Version string `json:"version,omitempty"`
	// Plan is the target's, which the plan of a spool is not.
	Plan frame.Plan `json:"plan"`
	// Frames are the source's, and Parts their split.
	Frames []frame.Frame `json:"frames"`
	Parts  []frame.Part  `json:"parts,omitempty"`
	// Spool says that the rows pass through one. Delivery is set once that is full.
	Spool    bool      `json:"spool,omitempty"`
	Delivery *delivery `json:"delivery,omitempty"`
}

func readMemo(plan frame.Plan) (m memo, err error) {
	if err := json.Unmarshal(plan.Memo, &m); err != nil || m.Format != memoFormat {
		return m, frame.Errorf(frame.ErrUnsupported,
			"the unfinished load was begun by another version of graphferry: resume it with that version, or start afresh")
	}
	return m, nil
}

func digest(of ...any) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%#v", of)))
}

// newMemo describes the transfer as it is asked for now, before the target has fitted it.
func (t *transfer) newMemo(ctx context.Context, schemas Schemas) (*memo, error) {
	shapes := make([]frame.Frame, len(schemas.Frames))
	for i, f := range schemas.Frames {
		shapes[i] = f.Definition()
		shapes[i].Partial, shapes[i].LatestBy, shapes[i].Indexes = f.Partial, f.LatestBy, f.Indexes
	}
	asked := t.Plan
	asked.MaxDeletes = "" // which may change, as the limit of rejects may
	request, requestErr := json.Marshal([]any{t.scan.Selection, asked, t.ColumnRenames, slices.Sorted(slices.Values(t.AllowLoss))})
	shape, shapeErr := json.Marshal(shapes)
	version, err := t.versionNow(ctx, t.scan)
	m := &memo{Format: memoFormat, Request: digest(string(request)), Shape: digest(string(shape)), Version: version, Frames: schemas.read}
	return m, errors.Join(err, requestErr, shapeErr)
}

// remember puts the memo, if there is one, into the plan that the target stores.
func (t *transfer) remember() (err error) {
	if t.memo != nil {
		t.plan.Memo, err = json.Marshal(t.memo)
	}
	return err
}

// lookBack finds what an earlier run of the same transfer has left. It takes that load up,
// refuses to run beside it, or leaves it to be superseded. It reports whether the load has committed.
func (t *transfer) lookBack(ctx context.Context, schemas Schemas) (committed bool, err error) {
	if t.Resume && !t.traits.Positions {
		return false, frame.Errorf(frame.ErrUnsupported, "%s keeps no record of unfinished loads, so none can be resumed", t.traits.Name)
	}
	if t.Resumable && t.traits.Positions && !schemas.selection.Estimate {
		if t.memo, err = t.newMemo(ctx, schemas); err != nil {
			return false, err
		}
	}
	earlier, found, err := t.findEarlier(ctx)
	switch {
	case err != nil:
		return false, err
	case !found && t.Resume && t.plan.Mode == frame.Append:
		return false, frame.Errorf(frame.ErrNotFound, "there is nothing to resume: the transfer either finished, or ended before it wrote to %s. "+
			"See whether the rows are there, and if not run it without --resume", t.traits.Name)
	case !found:
		return false, nil
	case earlier.Committed:
		return t.meetCommitted(earlier, schemas)
	case t.Resume:
		return false, t.takeUp(earlier)
	}
	return false, t.checkRepeatable(earlier)
}

// findEarlier looks in the target, and for a load that is to be resumed in the spool too.
func (t *transfer) findEarlier(ctx context.Context) (earlier frame.Pending, found bool, err error) {
	if t.Afresh || !t.Resume && t.plan.Mode != frame.Create && t.plan.Mode != frame.Append {
		return earlier, false, nil // the other modes give the same graph however often they run
	}
	others, err := t.unfinished(ctx)
	others = slices.DeleteFunc(others, func(other frame.Pending) bool {
		// A commit with no memo may be of a call that runs beside this one, and is about to tell its caller.
		return other.Live || other.Memo == nil && (t.Resume || other.Committed)
	})
	own := slices.DeleteFunc(slices.Clone(others), func(other frame.Pending) bool { return other.Origin != t.plan.Origin })
	if len(own) > 0 { // there may be an append that is half done, beside a later load in another mode
		return own[max(0, slices.IndexFunc(own, func(other frame.Pending) bool { return other.Mode == t.plan.Mode }))], true, nil
	} else if err != nil || !t.Resume {
		return earlier, false, err
	}
	for _, other := range others {
		shared := slices.ContainsFunc(other.Frames, func(f frame.Frame) bool { return slices.Contains(frame.Names(t.plan.Frames), f.Name) })
		if shared && !other.Committed {
			return earlier, false, cannotResume("the unfinished load in %s has another source or selection", t.traits.Name)
		}
	}
	if t.route.Spool {
		return t.unfinishedFilling(ctx)
	}
	return earlier, false, nil
}

func (t *transfer) unfinished(ctx context.Context) (loads []frame.Pending, err error) {
	err = t.retry(ctx, func(func()) error {
		loads, err = t.target.Unfinished(ctx, t.plan.Namespace)
		return err
	})
	return loads, err
}

// finishSwaps finishes each replace that was stopped in its commit, so that the plan is held against a whole graph.
func (t *transfer) finishSwaps(ctx context.Context) error {
	if !t.traits.Swaps {
		return nil
	}
	others, err := t.unfinished(ctx)
	for _, other := range others {
		if !other.Committed || other.Mode != frame.Replace || err != nil {
			continue
		}
		l := t.firstLeg(t.target, other.Plan)
		l.plan.Attach = true
		if err = l.begin(ctx, t.log.add); err == nil {
			_, err = l.load.Commit(ctx) // and no Close, so that its own next run can still report it
		}
		if errors.Is(err, frame.ErrConflict) { // its own process has finished it
			err = nil
		}
	}
	return err
}

// meetCommitted is for a load whose process was killed between its commit and its report.
func (t *transfer) meetCommitted(earlier frame.Pending, schemas Schemas) (same bool, err error) {
	then, unreadable := readMemo(earlier.Plan)
	known := unreadable == nil && t.memo != nil
	switch {
	case known && then.differs(t.memo) != nil:
		return false, nil //nolint:nilerr // one that differs is another transfer
	case known && (t.Resume || then.Version != "" || t.plan.Mode == frame.Create):
		return true, t.takeUp(earlier)
	case t.plan.Mode != frame.Append || schemas.selection.Estimate:
		return false, nil
	}
	return false, frame.Errorf(frame.ErrConflict, "an earlier run of this copy added all its rows to %s, but was stopped before it could say so. "+
		"Add --resume to see its report, or --afresh to add the source's rows once more", t.traits.Name)
}

// checkRepeatable refuses to start afresh where that would leave rows in the target twice.
func (t *transfer) checkRepeatable(earlier frame.Pending) error {
	if t.plan.Mode != frame.Append || t.traits.Atomic {
		return nil
	}
	then, unreadable := readMemo(earlier.Plan)
	resumable := unreadable == nil && (t.memo == nil || then.differs(t.memo) == nil)
	// Rows that have keys would only be rejected, but it is better to go on.
	begun := slices.ContainsFunc(earlier.Frames, func(f frame.Frame) bool { return earlier.Counts[f.Name].Written > 0 })
	if t.traits.Positions && !wouldDouble(earlier.Plan, earlier.Counts) && (!begun || !resumable || t.memo == nil) {
		return nil
	}
	advice := "Add --resume to finish that run"
	if !resumable {
		advice = "That run cannot be resumed, so see what it has written"
	}
	return frame.Errorf(frame.ErrConflict,
		"an earlier run of this copy was stopped after it had begun to add rows to %s, and running it again would add those twice. "+
			"%s. To add all rows again regardless, add --afresh", t.traits.Name, advice)
}

func cannotResume(format string, args ...any) error {
	return frame.Errorf(frame.ErrConflict, "cannot resume: %s. Run the command as it was, or start afresh without --resume",
		fmt.Sprintf(format, args...))
}

func sourceChanged(how string) error {
	return frame.Errorf(frame.ErrConflict, "cannot resume: the source has changed since the transfer began (%s). Start afresh without --resume", how)
}

// differs says why a transfer is not the one that the memo is of.
func (m memo) differs(now *memo) error {
	switch {
	case m.Request != now.Request:
		return cannotResume("the selection, the keys, the mode or another option has changed since the transfer began")
	case m.Shape != now.Shape:
		return sourceChanged("its labels, relationship types, tables or columns differ")
	case m.Version != now.Version:
		return sourceChanged("it was written to")
	}
	return nil
}

// takeUp sets the transfer up as the one that began a load, if nothing has changed since.
func (t *transfer) takeUp(earlier frame.Pending) error {
	then, err := readMemo(earlier.Plan)
	if err := cmp.Or(err, then.differs(t.memo)); err != nil {
		return err
	} else if then.Spool && t.openSpool == nil || !then.Spool && t.route.Spool {
		return cannotResume("only one of the two runs uses a temporary store")
	}
	t.memo, t.resumed, t.route.Spool = &then, true, then.Spool
	t.scan, t.parts, t.plan = t.scanOf(t.scan.Selection, then.Frames), then.Parts, then.Plan
	t.plan.Memo, t.plan.MaxDeletes = earlier.Memo, t.Plan.MaxDeletes
	if t.follow(); len(t.losses.possible()) > 0 {
		t.report.Notes = append(t.report.Notes, "losses are counted only from where the transfer was resumed")
	}
	t.progress(Resumed{})
	t.progress(Planned{t.plan})
	return nil
}

// finishCommitted gets the outcome of a load that an earlier run has committed.
func (t *transfer) finishCommitted(ctx context.Context) error {
	t.report.Notes = append(t.report.Notes, "an earlier run had copied these rows, and was stopped before it could say so: none were copied again")
	l := t.firstLeg(t.target, t.plan)
	if err := l.begin(ctx, t.log.add); err != nil {
		return err
	}
	return l.commit(ctx, func(outcome frame.Outcome) error {
		if t.memo.Delivery == nil {
			return t.finish(outcome)
		}
		return errors.Join(t.finish(t.memo.Delivery.total(outcome)), t.discardSpool(ctx))
	})
}
