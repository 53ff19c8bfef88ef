package connector

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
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

// Preview is what a copy would do.
type Preview struct {
	Plan frame.Plan `json:"plan"`
	// Losses are the columns in which the target may change values. None are counted.
	Losses []Loss `json:"losses,omitempty"`
}

// DryRun plans a copy from counts and samples, and changes nothing.
func DryRun(ctx context.Context, source frame.Source, target frame.Sink, options ...Option) (Preview, error) {
	t, err := newTransfer(source, target, options)
	if err != nil {
		return Preview{}, err
	}
	t.selection.Estimate = true
	schemas, err := t.describe(ctx, source)
	if err == nil {
		err = t.fit(ctx, schemas)
	}
	if err != nil {
		return Preview{}, err
	}
	return Preview{t.plan, t.losses.possible()}, nil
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

// newPace is nil if the rate has no cap.
func (s settings) newPace() *rate.Limiter {
	if s.maxRate == 0 {
		return nil
	}
	return rate.NewLimiter(rate.Limit(s.maxRate), s.batchRows)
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

func (t *transfer) fit(ctx context.Context, schemas Schemas) (err error) {
	if len(schemas.Frames) != len(schemas.read)+schemas.keyOnly {
		return frame.Errorf(frame.ErrUsage, "the schemas must be as GetXGTSchemas gave them")
	}
	t.scan = t.scanOf(schemas.selection, schemas.read)
	t.plan.ID, t.plan.Origin, t.plan.Frames = rand.Text(), schemas.Origin, schemas.Frames
	if schemas.keyOnly > 0 {
		t.plan.OnMissing = frame.MissingCreate
	}
	t.spoolIfAsked()
	if t.plan.Merging() && !t.target.Traits().Merges {
		return frame.Errorf(frame.ErrUsage, "%s cannot merge a model's vertices by itself: give the transfer a Spool", t.target.Traits().Name)
	}
	t.askForIndexes()
	asked := t.plan
	err = t.retry(ctx, func(func()) (err error) {
		t.plan, err = t.target.Fit(t.limited(ctx), asked)
		return err
	})
	if err != nil {
		return err
	}
	t.follow()
	return nil
}

// askForIndexes passes on the indexes that the source's frames ask for.
func (t *transfer) askForIndexes() {
	target := t.target.Traits()
	for _, f := range t.plan.Frames {
		for _, index := range f.Indexes {
			if !target.Graph && !target.Indexes {
				t.plan.Notes = append(t.plan.Notes, fmt.Sprintf("%s is not built in %s", index, target.Name))
			} else if !slices.ContainsFunc(t.plan.Indexes, index.Covers) {
				t.plan.Indexes = append(t.plan.Indexes, index)
			}
		}
	}
}

// follow takes note of the names and the risks of the fitted plan.
func (t *transfer) follow() {
	t.names, t.rejects.frames = map[string]string{}, t.plan.Frames
	for i, f := range t.scan.Frames {
		t.names[f.Name] = t.plan.Frames[i].Name
	}
	t.losses = newLossLedger(t.target.Traits(), t.plan.Frames, t.allowedLosses)
}

// prepare does all that comes before the first write.
func (t *transfer) prepare(ctx context.Context, schemas Schemas) (parts []frame.Part, err error) {
	if schemas.selection.Estimate {
		return nil, frame.Errorf(frame.ErrUsage, "an estimate may lack columns, so it cannot be copied")
	}
	if err := t.fit(ctx, schemas); err != nil {
		return nil, err
	}
	err = t.retry(ctx, func(func()) error {
		parts, err = t.source.Split(ctx, t.scan)
		return err
	})
	if err == nil && !t.target.Traits().Atomic && t.losses.anyForbidden() {
		err = t.searchForLosses(ctx, parts)
	}
	if err == nil {
		t.progress(Planned{t.plan})
	}
	return parts, err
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

func (t *transfer) finish(outcome frame.Outcome, elapsed time.Duration) (report Report, err error) {
	report = t.report
	report.Namespace, report.Mode, report.Seconds = t.plan.Namespace, t.plan.Mode, elapsed.Seconds()
	report.Losses, report.Notes = t.losses.counted(), append(report.Notes, outcome.Notes...)
	for _, f := range t.plan.Frames {
		counts := outcome.Counts[f.Name]
		report.Frames = append(report.Frames, FrameReport{f.Name, f.Kind, counts, f.Notes})
		if !counts.Balanced() {
			err = fmt.Errorf("the transfer committed, but the rows of %q do not add up: %+v", f.Name, counts)
		}
	}
	return report, err
}
