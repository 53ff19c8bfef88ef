package connector

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/graphferry/graphferry/frame"
)

// cleanupLimit bounds the work that is still done after a transfer is cancelled.
const cleanupLimit = time.Minute

// Copy moves what the options select from a source to a target. If it fails, a
// target that is atomic is as it was; for any other the error says what stands.
func Copy(ctx context.Context, source frame.Source, target frame.Sink, options ...Option) (Report, error) {
	t, err := newTransfer(source, target, options)
	if err != nil {
		return Report{}, err
	}
	return t.run(ctx, func() (Schemas, error) { return t.describe(ctx, source) })
}

// transfer is one run of a copy.
type transfer struct {
	settings
	source frame.Source
	target frame.Sink
	pace   *rate.Limiter

	scan    frame.Scan
	names   map[string]string // of each frame in the target, by its name in the source
	losses  *lossLedger
	rejects *rejectLog
	load    frame.Load
	report  Report
	// checksums says that cursors keep them, and resumed that the load was begun by another run.
	checksums, resumed bool
	// unplaced counts the parts that have rows in the target, and no position to go on from.
	unplaced atomic.Int64
	// rowLimit is the size of batches once the target has found one too large, and until then zero.
	rowLimit atomic.Int64
	// halvings counts the times that batches were halved after stalls.
	halvings atomic.Int64
}

func newTransfer(source frame.Source, target frame.Sink, options []Option) (*transfer, error) {
	s, err := newSettings(options)
	t := &transfer{settings: s, source: source, target: target, pace: s.newPace(), rejects: &rejectLog{out: s.rejects, limit: s.maxRejects}}
	var oneAtATime sync.Mutex
	t.progress = func(event Event) {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		if _, ok := event.(Retrying); ok {
			t.report.Retries++
		}
		s.progress(event)
	}
	return t, err
}

func (s settings) scanOf(sel frame.Selection, frames []frame.Frame) frame.Scan {
	return frame.Scan{Selection: sel, Frames: frames, BatchRows: s.batchRows, BatchBytes: s.batchBytes, Parallel: s.parallel}
}

func (t *transfer) run(ctx context.Context, describe func() (Schemas, error)) (Report, error) {
	ctx, started := t.limited(ctx), time.Now()
	watch, err := t.watch(ctx)
	if err != nil {
		return Report{}, err
	}
	defer cleanUp(ctx, watch.Close) //nolint:errcheck // the server ends a watch that is cut off
	schemas, err := describe()
	if err != nil {
		return Report{}, err
	}
	parts, err := t.prepareResumable(ctx, schemas)
	if err != nil {
		return Report{}, err
	}
	outcome, err := t.loadParts(ctx, parts, watch, t.rejects.add)
	if err != nil {
		return Report{}, t.explainLoss(ctx, parts, err)
	}
	return t.finish(outcome, time.Since(started))
}

// loadParts carries out the load, from Begin to its end.
func (t *transfer) loadParts(ctx context.Context, parts []frame.Part, watch frame.Watch, reject func(frame.Reject) error) (outcome frame.Outcome, err error) {
	err = t.retry(ctx, func(func()) error {
		t.load, err = t.target.Begin(ctx, t.plan, reject)
		return err
	})
	// A target that cannot roll back deletes as it begins. One with no positions says so itself.
	traits, cutOff := t.target.Traits(), errors.Is(err, frame.ErrUnavailable) || err != nil && ctx.Err() != nil
	if cutOff && t.plan.Mode == frame.Replace && !traits.Atomic && traits.Positions {
		err = fmt.Errorf("%w\nWhat the copy replaces in %s may be deleted already", err, traits.Name)
	}
	if err != nil {
		return outcome, err
	}
	if outcome, err = t.fill(ctx, parts, watch); err != nil {
		err = t.leave(ctx, err)
	}
	return outcome, err
}

// cleanUp runs work even if ctx has ended.
func cleanUp(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupLimit)
	defer cancel()
	return work(ctx)
}

// fill writes the vertices and tables, then the edges, and commits.
func (t *transfer) fill(ctx context.Context, parts []frame.Part, watch frame.Watch) (frame.Outcome, error) {
	if t.resumed && t.checksums {
		if err := t.eachPart(ctx, parts, t.recheck); err != nil {
			return frame.Outcome{}, err
		}
	}
	for stage := range frame.Edge.Stage() + 1 {
		var staged []frame.Part
		for _, part := range parts {
			if part.Stage == stage {
				staged = append(staged, part)
			}
		}
		err := t.eachPart(ctx, staged, t.copyPart)
		if err == nil && stage == frame.Edge.Stage() {
			err = t.mend(ctx, watch)
		}
		if err == nil {
			err = t.load.Seal(ctx, stage)
		}
		if err != nil {
			return frame.Outcome{}, err
		}
	}
	t.progress(Committing{})
	return t.load.Commit(ctx)
}

func (t *transfer) eachPart(ctx context.Context, parts []frame.Part, work func(context.Context, frame.Part) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(t.parallel)
	for _, part := range parts {
		if groupCtx.Err() == nil {
			group.Go(func() error { return work(groupCtx, part) })
		}
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return ctx.Err()
}
