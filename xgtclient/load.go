package xgtclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/stall"
	"github.com/graphferry/graphferry/internal/lib/xgtwire"
)

// load writes straight into xGT's frames, as xGT cannot stage rows or rename a frame.
type load struct {
	client  *Client
	plan    frame.Plan
	reject  func(frame.Reject) error
	targets map[string]*target
	// shift is added to each id.
	shift            int64
	dropped, created []string
	notes            []string

	// uploading is shared by the uploads, but for one that goes alone.
	uploading sync.RWMutex

	mu      sync.Mutex
	cursors map[string]frame.Cursor
	// pending has the rows that are yet to be uploaded.
	pending map[*target]*pending
	results frame.Tally
	// unsure names a frame whose upload ended with no word from xGT.
	unsure string
	// unsureOfDrop says the same of the call that dropped frames.
	unsureOfDrop bool
	// marked says that this load has made its mark, and sealed that it was told that all parts are written.
	marked, sealed   bool
	committed, ended bool
}

func (c *Client) newLoad(plan frame.Plan, reject func(frame.Reject) error) *load {
	plan.Namespace = cmp.Or(plan.Namespace, c.config.Namespace)
	return &load{
		client: c, plan: plan, reject: reject,
		targets: map[string]*target{}, cursors: map[string]frame.Cursor{}, pending: map[*target]*pending{}, results: frame.Tally{},
	}
}

// Begin drops the frames that are replaced and creates the new ones. It takes up no unfinished load.
func (c *Client) Begin(ctx context.Context, plan frame.Plan, reject func(frame.Reject) error) (frame.Load, error) {
	if plan.Attach {
		return c.join(ctx, plan, reject)
	}
	l := c.newLoad(plan, reject)
	if err := l.begin(ctx); err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		stands := l.Abort(ctx)
		if stands != nil && errors.Is(err, frame.ErrUnavailable) {
			err = errors.New(err.Error()) // another try would meet what this one has left, and not know of it
		}
		return nil, errors.Join(err, stands)
	}
	return l, nil
}

func (l *load) begin(ctx context.Context) error {
	c, namespace := l.client, l.plan.Namespace
	existing, err := c.framesIn(ctx, namespace)
	if err != nil {
		return err
	}
	change, err := c.arrange(l.plan, existing)
	if err != nil {
		return err
	}
	if l.shift, err = l.idShift(ctx, existing); err != nil {
		return err
	}
	var entries []frame.Frame
	for _, t := range change.targets {
		if l.targets[t.planned.Name] = t; t.needsEntry() {
			entries = append(entries, t.Result)
		}
		if err := l.learnKeys(ctx, t); err != nil {
			return err
		}
	}
	if err := c.CreateNamespace(ctx, namespace); err != nil {
		return err
	}
	if err := l.mark(ctx); err != nil {
		return err
	}
	if err := l.drop(ctx, change.Dropped); err != nil {
		return err
	}
	l.notes = change.Notes
	slices.SortStableFunc(change.targets, func(a, b *target) int { return a.planned.Kind.Stage() - b.planned.Kind.Stage() })
	for _, t := range change.targets {
		if t.exists() {
			continue
		}
		if err := l.create(ctx, t.Result); err != nil {
			return fmt.Errorf("frame %q: %w", t.Result.Name, err)
		}
	}
	return stall.Outlast(ctx, func() error { return c.record(ctx, namespace, entries) }) // an entry may come twice
}

// unanswered reports whether xGT may have carried out a call that failed.
func unanswered(ctx context.Context, err error) bool {
	return errors.Is(err, frame.ErrUnavailable) || err != nil && ctx.Err() != nil
}

func (l *load) drop(ctx context.Context, names []string) error {
	return stall.Outlast(ctx, func() error {
		err := l.client.DropFrames(ctx, l.plan.Namespace, names...)
		if l.unsureOfDrop = err != nil; err == nil || unanswered(ctx, err) {
			l.dropped = names
		}
		return err
	})
}

func (l *load) create(ctx context.Context, f frame.Frame) error {
	return stall.Outlast(ctx, func() error {
		tried := slices.Contains(l.created, f.Name)
		if tried {
			if _, err := l.client.lookUp(ctx, l.plan.Namespace, f.Name); err == nil || unanswered(ctx, err) {
				return err
			}
		}
		err := l.client.CreateFrame(ctx, l.plan.Namespace, onWire(f))
		if tried {
			return l.client.unlessThere(ctx, l.plan.Namespace, f.Name, err)
		} else if err == nil || unanswered(ctx, err) {
			l.created = append(l.created, f.Name)
		}
		return err
	})
}

func (l *load) Claim(_ context.Context, parts ...string) ([]frame.Cursor, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return kit.ClaimEach(parts, func(part string) (frame.Cursor, error) {
		at := l.cursors[part]
		at.Part, at.Claim = part, at.Claim+1
		l.cursors[part] = at
		return at, nil
	})
}

func (l *load) Write(ctx context.Context, next []frame.Cursor, batches []frame.Batch) ([]frame.Cursor, error) {
	at := next[0]
	l.mu.Lock()
	stale := l.ended || l.cursors[at.Part].Claim != at.Claim
	l.mu.Unlock()
	if stale || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), kit.TakenOver(at.Part))
	}
	for _, batch := range batches {
		t := l.targets[batch.Frame]
		if t == nil {
			return nil, kit.Unplanned(batch.Frame)
		}
		if err := l.plan.CheckBatch(t.planned, batch); err != nil {
			return nil, err
		}
		fresh := kit.Rebatch(l.withoutKnown(t, batch.Rows), xgtwire.BatchRows, transactionBytes)
		if err := xgtwire.Each(fresh, func(rows arrow.RecordBatch) error { return l.gather(ctx, t, rows) }); err != nil {
			return nil, err
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cursors[at.Part] = at
	return next, nil
}

func (l *load) count(t *target, counts frame.Counts) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.results.Add(t.planned.Name, counts)
}

// Seal uploads the rows that are still held.
func (l *load) Seal(ctx context.Context, stage int) error {
	l.sealed = stage == frame.Edge.Stage()
	return l.flushAll(ctx)
}

func (l *load) flushAll(ctx context.Context) error {
	for _, f := range l.plan.Frames {
		if t := l.targets[f.Name]; l.pending[t] != nil {
			if err := l.flush(ctx, l.take(t)); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (l *load) Commit(ctx context.Context) (frame.Outcome, error) {
	if err := l.flushAll(ctx); err != nil {
		return frame.Outcome{}, err
	}
	l.committed = true
	return frame.Outcome{Counts: l.results.Plus(kit.Total(slices.Collect(maps.Values(l.cursors)))), Notes: l.notes}, nil
}

// Abort drops the frames that the load created, unless they replace others. Its error says what stands.
func (l *load) Abort(ctx context.Context) error {
	if l.ended || l.committed {
		return nil
	}
	defer l.Close()
	if len(l.dropped) == 0 && stall.Outlast(ctx, func() error { return l.client.DropFrames(ctx, l.plan.Namespace, l.created...) }) == nil {
		for _, name := range l.created {
			delete(l.results, name)
		}
		l.created = nil
	}
	var stands []string
	if len(l.dropped) > 0 {
		fate := map[bool]string{false: " were dropped", true: " may have been dropped"}[l.unsureOfDrop]
		stands = append(stands, "the earlier rows of "+kit.Some(l.dropped)+fate)
	}
	for _, f := range l.plan.Frames {
		if written := l.results[f.Name].Written; slices.Contains(l.created, f.Name) {
			stands = append(stands, fmt.Sprintf("%s is new, with %d rows", f.Name, written))
		} else if written > 0 {
			stands = append(stands, fmt.Sprintf("%s gained %d rows", f.Name, written))
		}
	}
	if l.unsure != "" && (l.targets[l.unsure].exists() || l.created != nil) {
		stands = append(stands, "an upload to "+l.unsure+" that was cut off may have been stored too")
	}
	if stands == nil && l.marked {
		_ = l.unmark(ctx) // which if it stays only makes the next run ask
	}
	if stands == nil {
		return nil
	}
	return fmt.Errorf("xGT cannot roll a load back, so in the namespace %s: %s", l.plan.Namespace, strings.Join(stands, "; "))
}

func (l *load) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for t := range l.pending {
		l.take(t).release()
	}
	finished := l.committed && l.sealed && !l.ended
	if l.ended = true; finished {
		return l.unmark(context.Background())
	}
	return nil
}
