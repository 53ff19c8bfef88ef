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
var errHalved = errors.New("batches are halved")

// partCopy copies one part. Each try goes on from the cursor that the target has
// stored, so no row is written twice.
type partCopy struct {
	*transfer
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

func (t *transfer) copyPart(ctx context.Context, part frame.Part) error {
	scan := t.scan
	return t.copyFrom(ctx, part, func(ctx context.Context, from frame.Position) iter.Seq2[frame.Chunk, error] {
		scan.BatchRows, scan.BatchBytes = t.rowsAllowed(), max(1, t.scan.BatchBytes>>t.halvings.Load())
		return t.source.Read(ctx, scan, part, from)
	})
}

func (t *transfer) rowsAllowed() int {
	return max(1, min(cmp.Or(int(t.rowLimit.Load()), t.scan.BatchRows), t.scan.BatchRows>>t.halvings.Load()))
}

func (t *transfer) copyFrom(ctx context.Context, part frame.Part, read func(context.Context, frame.Position) iter.Seq2[frame.Chunk, error]) error {
	p := &partCopy{transfer: t, part: part, read: read, logged: map[[2]string]bool{}}
	return t.retry(ctx, func(progressed func()) error {
		err := p.try(ctx, progressed)
		for errors.Is(err, errHalved) {
			t.progress(Retrying{Err: err})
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
	claimed, err := p.load.Claim(ctx, p.part)
	if err != nil {
		return err
	}
	if p.advance(claimed); claimed.Done {
		return nil
	}
	if unplaced(claimed) > 0 {
		return cmp.Or(p.outage, frame.Errorf(frame.ErrConflict, "part %s was cut short, and the source cannot go on from there: start afresh without --resume", p.part.ID))
	}
	p.rows = p.rowsAllowed()
	for chunk, err := range readAhead(ctx, p.pace, func(ctx context.Context) iter.Seq2[frame.Chunk, error] { return p.read(ctx, claimed.Position) }) {
		if err == nil {
			err = p.write(ctx, p.forTarget(chunk))
		}
		if err != nil {
			return err
		}
		progressed()
	}
	return p.write(ctx, frame.Chunk{Next: p.at.Position, Last: true})
}

func (p *partCopy) write(ctx context.Context, chunk frame.Chunk) (err error) {
	if p.lost, err = p.losses.check(chunk); err != nil {
		return err
	}
	if err := p.logRejects(chunk.Rejects); err != nil {
		return err
	}
	if p.checksums {
		chunk.Checksums = withRows(p.at.Checksums, chunk)
	}
	next, err := p.load.Write(ctx, p.at, chunk)
	switch {
	case err != nil && !p.target.Traits().Positions:
		return final(err, "there is no telling whether the last batch was written, so it is not sent again")
	case errors.Is(err, frame.ErrTooLarge) && min(chunk.Rows(), p.rows) > 1 && unplaced(p.at) == 0:
		p.rowLimit.Store(int64(min(min(chunk.Rows(), p.rows)/2, p.rowsAllowed())))
		return fmt.Errorf("%s; %w", err.Error(), errHalved)
	case err != nil:
		return err
	}
	p.advance(next)
	return nil
}

// logRejects comes before the write, so that no crash leaves a rejected row out of the log.
func (p *partCopy) logRejects(rejects []frame.Reject) error {
	earlier := maps.Clone(p.logged)
	for _, reject := range rejects {
		if id := [2]string{reject.Frame, reject.Origin}; !earlier[id] {
			p.logged[id] = true
			if err := p.rejects.add(reject); err != nil {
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
			p.progress(Copied{name, rows})
		}
	}
	p.unplaced.Add(unplaced(next) - unplaced(p.at))
	p.at, p.lost = next, nil
}

// unplaced is 1 for a cursor that a part cannot go on from.
func unplaced(at frame.Cursor) int64 {
	if at.Chunks > 0 && at.Position == nil && !at.Done {
		return 1
	}
	return 0
}

// forTarget gives a chunk the target's names for its frames.
func (t *transfer) forTarget(chunk frame.Chunk) frame.Chunk { return renameChunk(chunk, t.names) }

func renameChunk(chunk frame.Chunk, names map[string]string) frame.Chunk {
	chunk.Batches, chunk.Rejects = slices.Clone(chunk.Batches), slices.Clone(chunk.Rejects)
	for i, batch := range chunk.Batches {
		chunk.Batches[i].Frame = names[batch.Frame]
	}
	for i, reject := range chunk.Rejects {
		chunk.Rejects[i].Frame = names[reject.Frame]
	}
	skipped := map[string]int64{}
	for name, rows := range chunk.Skipped {
		skipped[names[name]] = rows
	}
	chunk.Skipped = skipped
	return chunk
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
