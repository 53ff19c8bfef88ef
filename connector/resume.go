package connector

import (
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
// it, where the target is a [frame.ResumableSink].
func Resumable() Option { return func(s *settings) { s.resumable = true } }

// Resume takes up the unfinished load of the same source and options, and is
// [Resumable] itself. It refuses if either has changed. With no such load it starts
// afresh, except in the append mode, where that could add rows twice.
func Resume() Option { return func(s *settings) { s.resumable, s.resume = true, true } }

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
		return m, frame.Errorf(frame.ErrUnsupported, "the unfinished load was begun by another version of graphferry: resume it with that, or start afresh")
	}
	return m, nil
}

func digest(of ...any) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%#v", of)))
}

// newMemo describes the transfer as it is asked for now, before the target has fitted it.
func (t *transfer) newMemo(ctx context.Context, schemas Schemas) (m memo, err error) {
	scan := t.scanOf(schemas.selection, schemas.read)
	shapes := make([]frame.Frame, len(schemas.Frames))
	for i, f := range schemas.Frames {
		shapes[i] = f.Definition()
		shapes[i].Partial, shapes[i].LatestBy, shapes[i].Indexes = f.Partial, f.LatestBy, f.Indexes
	}
	request, err := json.Marshal([]any{scan.Selection, t.plan, t.columnNames, slices.Sorted(slices.Values(t.allowedLosses))})
	shape, shapeErr := json.Marshal(shapes)
	m = memo{Format: memoFormat, Request: digest(string(request)), Shape: digest(string(shape)), Frames: schemas.read}
	if versioned, ok := t.source.(frame.VersionedSource); ok && err == nil {
		err = t.retry(ctx, func(func()) (err error) {
			m.Version, err = versioned.Version(ctx, scan)
			return err
		})
	}
	return m, errors.Join(err, shapeErr)
}

// keepsLoads reports whether a failed load is left to be resumed.
func (s settings) keepsLoads(target frame.Sink) bool {
	if through, ok := target.(spooled); ok {
		target = through.target
	}
	_, can := target.(frame.ResumableSink)
	return s.resumable && can
}

// prepareResumable is prepare for a transfer whose load may outlive it.
func (t *transfer) prepareResumable(ctx context.Context, schemas Schemas) ([]frame.Part, error) {
	if !t.keepsLoads(t.target) {
		if t.resume {
			return nil, frame.Errorf(frame.ErrUnsupported, "%s keeps no record of unfinished loads, so none can be resumed", t.target.Traits().Name)
		}
		return t.prepare(ctx, schemas)
	}
	now, err := t.newMemo(ctx, schemas)
	if err != nil {
		return nil, err
	}
	if t.checksums = now.Version == ""; t.resume {
		if earlier, found, err := t.findUnfinished(ctx, schemas); err != nil {
			return nil, err
		} else if found {
			return t.takeUp(earlier, now, schemas)
		}
	}
	if now.Parts, err = t.prepare(ctx, schemas); err != nil {
		return nil, err
	}
	now.Plan, now.Spool = t.plan, t.hasSpool()
	t.plan.Memo, err = json.Marshal(now)
	return now.Parts, err
}

// findUnfinished finds the load to resume, or that the transfer may start afresh.
func (t *transfer) findUnfinished(ctx context.Context, schemas Schemas) (plan frame.Plan, found bool, err error) {
	wanted := t.plan
	wanted.Origin, wanted.Frames = schemas.Origin, schemas.Frames
	var plans []frame.Plan
	err = t.retry(ctx, func(func()) error {
		plans, err = t.target.(frame.ResumableSink).Unfinished(ctx, wanted.Namespace)
		return err
	})
	if err != nil {
		return plan, false, err
	}
	plans = slices.DeleteFunc(plans, func(other frame.Plan) bool { return other.Memo == nil })
	if at := slices.IndexFunc(plans, func(other frame.Plan) bool { return other.Origin == wanted.Origin }); at >= 0 {
		return plans[at], true, nil
	}
	target := t.target.Traits().Name
	for _, other := range plans {
		if slices.ContainsFunc(frame.Names(other.Frames), func(name string) bool { return slices.Contains(frame.Names(wanted.Frames), name) }) {
			return plan, false, cannotResume("the unfinished load in %s is of another source or selection", target)
		}
	}
	if t.openSpool != nil {
		if plan, found, err = (spooled{t.target, t.settings}).unfinishedFilling(ctx, wanted); found || err != nil {
			return plan, found, err
		}
	}
	if wanted.Mode == frame.Append {
		return plan, false, frame.Errorf(frame.ErrNotFound, "there is nothing to resume: the transfer either finished, or ended before it wrote to %s. "+
			"See whether the rows are there, and if not run it without --resume", target)
	}
	return plan, false, nil
}

func cannotResume(format string, args ...any) error {
	return frame.Errorf(frame.ErrConflict, "cannot resume: %s. Run the command as it was, or start afresh without --resume", fmt.Sprintf(format, args...))
}

func sourceChanged(how string) error {
	return frame.Errorf(frame.ErrConflict, "cannot resume: the source has changed since the transfer began (%s). Start afresh without --resume", how)
}

// takeUp sets the transfer up as the one that began a load, if nothing has changed since.
func (t *transfer) takeUp(unfinished frame.Plan, now memo, schemas Schemas) ([]frame.Part, error) {
	then, err := readMemo(unfinished)
	switch {
	case err != nil:
		return nil, err
	case then.Request != now.Request:
		return nil, cannotResume("the selection, the keys, the mode or a policy is not what the transfer began with")
	case then.Shape != now.Shape:
		return nil, sourceChanged("it has other frames, columns or types")
	case then.Version != now.Version:
		return nil, sourceChanged("it was written to")
	}
	t.scan, t.plan.Frames = t.scanOf(schemas.selection, then.Frames), schemas.Frames
	if t.spoolIfAsked(); t.hasSpool() != then.Spool {
		return nil, cannotResume("only one of the two runs has a spool")
	}
	t.plan = then.Plan
	t.plan.Memo, t.resumed = unfinished.Memo, true
	t.follow()
	if len(t.losses.possible()) > 0 {
		t.report.Notes = append(t.report.Notes, "losses are counted only from where the transfer was resumed")
	}
	t.progress(Resumed{})
	t.progress(Planned{t.plan})
	return then.Parts, nil
}

// leave ends a load that has failed. It is kept if a later run could finish it.
func (t *transfer) leave(ctx context.Context, cause error) error {
	traits := t.target.Traits()
	is := func(kind error) bool { return errors.Is(cause, kind) }
	// These come again whenever the same rows are loaded.
	refused := slices.ContainsFunc([]error{frame.ErrData, frame.ErrLoss, frame.ErrUsage, frame.ErrExists, frame.ErrUnsupported, frame.ErrConflict}, is)
	switch {
	case is(ErrResumable): // from the target behind a spool
		return errors.Join(cause, t.load.Close())
	case !t.keepsLoads(t.target), t.plan.Memo == nil, t.unplaced.Load() > 0, refused && traits.Atomic:
		if err := cleanUp(ctx, t.load.Abort); !traits.Atomic {
			return errors.Join(cause, err)
		}
		return cause
	case !traits.Atomic:
		cause = fmt.Errorf("%w\nWhat was written so far stays in %s", cause, traits.Name)
	}
	if err := t.load.Close(); err != nil || is(frame.ErrConflict) {
		return errors.Join(cause, err)
	}
	return frame.Errorf(ErrResumable, "%w", cause)
}
