package connector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// errHalved marks a write that is tried again in smaller batches, at once and whatever the retries.
var errHalved = errors.New("the batch size is halved")

// partCopy copies one part. Each try goes on from the cursor that the target has
// stored, so no row is written twice.
type partCopy struct {
	*leg
	part frame.Part
	read func(ctx context.Context, from frame.Position) iter.Seq2[frame.Chunk, error]

	at frame.Cursor
	// rows is the size of the batches that this try asks for.
	rows int
	// Of the chunk after at, whose write may be tried again: the rejects that are
	// logged already, and the losses that count once it is stored.
	logged map[[2]string]bool
	lost   lossCounts
	// stalledAt is the number of the chunk that last stalled.
	stalledAt int64
	// outage is what ended the try before.
	outage error
}

func (l *leg) copyPart(ctx context.Context, part frame.Part) error {
	scan := l.scan
	return l.copyFrom(ctx, part, func(ctx context.Context, from frame.Position) iter.Seq2[frame.Chunk, error] {
		scan.BatchRows, scan.BatchBytes = l.rowsAllowed(), max(1, l.scan.BatchBytes>>l.halvings.Load())
		return l.source.Read(ctx, scan, part, from)
	})
}

// sizedLoad is a load that is quickest with batches of a size of its own, which takes the default's place.
type sizedLoad interface{ BatchRows() int }

func (l *leg) rowsAllowed() int {
	rows := l.scan.BatchRows
	if load, sized := l.load.(sizedLoad); sized && rows == DefaultBatchSize {
		rows = load.BatchRows()
	}
	return max(1, min(cmp.Or(int(l.rowLimit.Load()), rows), rows>>l.halvings.Load()))
}

func (l *leg) copyFrom(ctx context.Context, part frame.Part, read func(context.Context, frame.Position) iter.Seq2[frame.Chunk, error]) error {
	p := &partCopy{leg: l, part: part, read: read, logged: map[[2]string]bool{}}
	return l.retry(ctx, func(progressed func()) error {
		err := p.try(ctx, progressed)
		for errors.Is(err, errHalved) {
			l.progress(Retrying{Err: err})
			err = p.try(ctx, progressed)
		}
		if p.shrinkIfStalling(err); p.at.Chunks > 0 && p.at.Position == nil {
			return final(err, "the source cannot go on from where it stopped")
		}
		p.outage = err
		return err
	})
}

func (p *partCopy) try(ctx context.Context, progressed func()) error {
	cursors, err := p.load.Claim(ctx, p.part.ID)
	if err != nil {
		return err
	}
	claimed := cursors[0]
	if p.advance(claimed); claimed.Done {
		return nil
	}
	if unplaced(claimed) > 0 {
		return cmp.Or(p.outage, frame.Errorf(frame.ErrConflict,
			"reading %s was interrupted, and the source cannot go on from there: run the copy again without --resume", p.part.ID))
	}
	p.rows = p.rowsAllowed()
	for chunk, err := range readAhead(ctx, p.pace, func(ctx context.Context) iter.Seq2[frame.Chunk, error] { return p.read(ctx, claimed.Position) }) {
		if err == nil {
			err = p.write(ctx, renameChunk(chunk, p.names), false)
		}
		if err != nil {
			return err
		}
		progressed()
	}
	return p.write(ctx, frame.Chunk{Next: p.at.Position}, true)
}

func (p *partCopy) write(ctx context.Context, read frame.Chunk, last bool) error {
	chunk, err := p.screened.apply(read)
	if err != nil {
		return err
	}
	defer chunk.Release()
	if p.lost, err = p.losses.check(chunk.Batches); err != nil {
		return err
	}
	if err := p.logRejects(chunk.Rejects); err != nil {
		return err
	}
	next := p.at.After(chunk)
	if next.Done = last; p.checksums {
		next.Checksums = withRows(p.at.Checksums, read)
	}
	stored, err := p.load.Write(ctx, []frame.Cursor{next}, chunk.Batches)
	switch {
	case err != nil && !p.traits.Positions:
		return final(err, "the last batch may or may not have been written, so it is not sent again")
	case errors.Is(err, frame.ErrTooLarge) && min(chunk.Rows(), p.rows) > 1 && unplaced(p.at) == 0:
		p.rowLimit.Store(int64(min(min(chunk.Rows(), p.rows)/2, p.rowsAllowed())))
		return fmt.Errorf("%s; %w", err.Error(), errHalved)
	case err != nil:
		return err
	}
	p.advance(stored[0])
	return nil
}

// logRejects comes before the write, so that no crash leaves a rejected row out of the log.
func (p *partCopy) logRejects(rejects []frame.Reject) error {
	earlier := maps.Clone(p.logged)
	for _, reject := range rejects {
		if id := [2]string{reject.Frame, reject.Origin}; !earlier[id] {
			p.logged[id] = true
			if err := p.log.add(reject); err != nil {
				return err
			}
		}
	}
	return nil
}

// advance takes note of what the target has stored since the last cursor.
func (p *partCopy) advance(next frame.Cursor) {
	if next.Chunks > p.at.Chunks {
		p.losses.add(p.lost)
		clear(p.logged)
	}
	for name, counts := range next.Counts {
		if rows := counts.Produced - p.at.Counts[name].Produced; rows > 0 {
			p.progress(p.moved(name, rows))
		}
	}
	p.unplaced.Add(unplaced(next) - unplaced(p.at))
	p.at, p.lost = next, nil
	p.stored.Store(next.Part, next)
}

// unplaced is 1 for a cursor that a part cannot go on from.
func unplaced(at frame.Cursor) int64 {
	if at.Chunks > 0 && at.Position == nil && !at.Done {
		return 1
	}
	return 0
}

// renameChunk gives a chunk other names for its frames.
func renameChunk(chunk frame.Chunk, names map[string]string) frame.Chunk {
	chunk.Batches, chunk.Rejects = slices.Clone(chunk.Batches), slices.Clone(chunk.Rejects)
	for i, batch := range chunk.Batches {
		chunk.Batches[i].Frame = names[batch.Frame]
	}
	for i, reject := range chunk.Rejects {
		chunk.Rejects[i].Frame = names[reject.Frame]
	}
	chunk.Skipped = renameKeys(chunk.Skipped, names)
	return chunk
}

func renameKeys[M ~map[string]V, V any](byFrame M, names map[string]string) M {
	renamed := M{}
	for name, v := range byFrame {
		renamed[names[name]] = v
	}
	return renamed
}

// maxHalvings bounds how far batches shrink after stalls.
const maxHalvings = 5

// shrinkIfStalling halves the batches when one stalls twice running, as one does that
// takes a slow link longer than the limit.
func (p *partCopy) shrinkIfStalling(err error) {
	if !errors.Is(err, frame.ErrStalled) {
		return
	}
	if p.stalledAt == p.at.Chunks+1 && p.halvings.Load() < maxHalvings {
		p.halvings.Add(1)
	}
	p.stalledAt = p.at.Chunks + 1
}
