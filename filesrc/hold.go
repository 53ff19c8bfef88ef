package filesrc

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/sync/errgroup"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/staged"
)

// To store a chunk is to wait for the disk, and one is too few rows for a row group of Parquet.
// So large chunks that come quickly are held in memory, and stored together with the last one's cursor.
const (
	// Those are the most for a row group.
	mostHeldBytes, mostHeldRows = 32 << 20, 1 << 20
	mostHeldForText             = 4 << 20
	mostHeldForBucket           = 8 << 20
	longestHeld                 = 2 * time.Second
	leastHeldBytes              = 64 << 10
)

// heldRows are some batches of one frame.
type heldRows struct {
	batches     []arrow.RecordBatch
	rows, bytes int64
}

// add takes over a batch.
func (h *heldRows) add(rows arrow.RecordBatch) {
	h.batches, h.rows, h.bytes = append(h.batches, rows), h.rows+rows.NumRows(), h.bytes+kit.SizeOf(rows)
}

func (h *heldRows) isFull() bool { return h.rows >= mostHeldRows || h.bytes >= mostHeldBytes }

func (h *heldRows) release() {
	for _, rows := range h.batches {
		rows.Release()
	}
	*h = heldRows{}
}

// heldPart is what a part has written since it was last stored.
type heldPart struct {
	sync.Mutex
	// first is the cursor of the first such chunk, and at that of the last.
	first, at frame.Cursor
	since     time.Time
	frames    map[int]*heldRows
	bytes     int64
	// storing stores the rows before those, and keeps any error until the next claim.
	storing *errgroup.Group
}

func (l *load) held(part string) *heldPart {
	p, _ := l.parts.LoadOrStore(part, &heldPart{storing: &errgroup.Group{}})
	return p.(*heldPart)
}

func (l *load) Claim(ctx context.Context, parts ...string) ([]frame.Cursor, error) {
	return kit.ClaimEach(parts, func(part string) (frame.Cursor, error) {
		p := l.held(part)
		p.Lock()
		defer p.Unlock()
		_ = l.store(ctx, p) // if that fails, the part goes on from an earlier cursor
		p.storing = &errgroup.Group{}
		claimed, err := l.Load.Claim(ctx, part)
		if err != nil {
			return frame.Cursor{}, err
		}
		p.at = claimed[0]
		return p.at, nil
	})
}

func (l *load) Write(ctx context.Context, next []frame.Cursor, batches []frame.Batch) ([]frame.Cursor, error) {
	p := l.held(next[0].Part)
	p.Lock()
	defer p.Unlock()
	if err := l.check(ctx, p, next[0], batches); err != nil {
		return nil, err
	}
	if p.frames == nil {
		p.first, p.since, p.frames = next[0], time.Now(), map[int]*heldRows{}
	}
	before, rejects := p.bytes, kit.Rejected(next[0]) > kit.Rejected(p.at)
	for _, batch := range batches {
		if i := l.places[batch.Frame]; batch.Rows.NumRows() > 0 {
			if p.frames[i] == nil {
				p.frames[i] = &heldRows{}
			}
			p.frames[i].add(array.NewRecordBatch(l.plan.Frames[i].Schema(), batch.Rows.Columns(), batch.Rows.NumRows()))
			p.bytes += kit.SizeOf(batch.Rows)
		}
	}
	p.at = next[0]
	switch {
	case p.bytes-before < leastHeldBytes || rejects || p.at.Done || l.plan.Shared:
		return next, l.store(ctx, p)
	case p.bytes >= l.mostHeld || time.Since(p.since) >= longestHeld:
		return next, l.startStoring(ctx, p)
	}
	return next, nil
}

func (l *load) check(ctx context.Context, p *heldPart, next frame.Cursor, batches []frame.Batch) error {
	for _, batch := range batches {
		if i, planned := l.places[batch.Frame]; !planned {
			return kit.Unplanned(batch.Frame)
		} else if err := l.plan.CheckBatch(l.plan.Frames[i], batch); err != nil {
			return err
		}
	}
	return cmp.Or(ctx.Err(), kit.CheckFollows(p.at, next)) // and another process's claim shows as the chunk is stored
}

// store stores what a part holds. If it fails, that is lost.
func (l *load) store(ctx context.Context, p *heldPart) error {
	return cmp.Or(l.startStoring(ctx, p), p.storing.Wait())
}

func (l *load) startStoring(ctx context.Context, p *heldPart) error {
	first, last, frames := p.first, p.at, p.take()
	if err := p.storing.Wait(); err != nil || frames == nil {
		release(frames)
		return err
	}
	ctx = context.WithoutCancel(ctx) // as the write that brought the rows has succeeded
	p.storing.Go(func() error {
		defer release(frames)
		_, err := l.Advance(ctx, first, last, func(at staged.State) error {
			for i, rows := range frames {
				if err := l.stage(ctx, at.(*state), i, rows); err != nil {
					return err
				}
			}
			return nil
		})
		return err
	})
	return nil
}

func (p *heldPart) take() (frames map[int]*heldRows) {
	frames, p.frames, p.bytes = p.frames, nil, 0
	return frames
}

func release(frames map[int]*heldRows) {
	for _, rows := range frames {
		rows.release()
	}
}

// storeAll is for parts that have stopped short of their ends.
func (l *load) storeAll(ctx context.Context) (err error) {
	for _, p := range l.parts.Range {
		err = errors.Join(err, l.store(ctx, p.(*heldPart)))
	}
	return err
}

func (l *load) Abort(ctx context.Context) error {
	for _, p := range l.parts.Range {
		_ = p.(*heldPart).storing.Wait() // whatever it stores goes
		release(p.(*heldPart).take())
	}
	return l.Load.Abort(ctx)
}

func (l *load) Close() error {
	_ = l.storeAll(context.Background()) // what it cannot store is read again when the load is resumed
	return l.Load.Close()
}
