package neo4jsrc

import (
	"context"
	"errors"

	"github.com/graphferry/graphferry/frame"
)

// Write stores a chunk in one transaction. Chunks are written side by side, unless
// that could go wrong; after the first clash, one at a time.
func (l *load) Write(ctx context.Context, at frame.Cursor, chunk frame.Chunk) (frame.Cursor, error) {
	if l.ended.Load() {
		return at, errEnded
	}
	if err := l.check(chunk.Batches); err != nil {
		return at, err
	}
	var turn turns
	alone := l.clashed.Load()
	for _, batch := range chunk.Batches {
		t := l.frames[batch.Frame]
		if t.Kind == frame.Edge {
			turn = l.commits
		}
		// What is merged is locked in no set order, and a key with no constraint has no lock at all.
		alone = alone || t.Kind == frame.Edge && (l.plan.ModeOf(t.Frame).Merges() || l.createsEnds(t)) || len(l.unguarded) > 0
	}
	next, err := l.writeChunk(ctx, at, chunk, turn, alone)
	if errors.Is(err, errClash) && !alone {
		l.clashed.Store(true)
		next, err = l.writeChunk(ctx, at, chunk, turn, true)
	}
	// Other processes take turns only once they have clashed too.
	for tries := 0; errors.Is(err, errClash) && l.plan.Shared && tries < patience; tries++ {
		next, err = l.writeChunk(ctx, at, chunk, turn, true)
	}
	if err != nil {
		return at, err
	}
	l.reported.Delete(at.Part)
	return next, nil
}

func (l *load) writeChunk(ctx context.Context, at frame.Cursor, chunk frame.Chunk, turn turns, alone bool) (_ frame.Cursor, err error) {
	var ids map[any]any
	if l.listed && turn != nil {
		if ids, err = l.nodes.read(ctx, l.db, l.tag); err != nil {
			return at, err
		}
	}
	if alone {
		l.gate.Lock()
		defer l.gate.Unlock()
	} else {
		l.gate.RLock()
		defer l.gate.RUnlock()
	}
	next := at.After(chunk)
	err = l.db.transact(ctx, turn, func(tx transaction) error {
		w := &writer{layout: l.layout, tx: tx, counts: next.Counts, ids: ids}
		if err := l.takeTurn(tx, alone); err != nil {
			return err
		}
		if err := w.writeAll(chunk.Batches); err != nil {
			return err
		}
		if err := l.takeTurn(tx, turn != nil && !alone); err != nil {
			return err
		}
		if err := l.move(tx, next); err != nil {
			return err
		}
		return l.report(at, w.rejects)
	})
	return next, err
}

// handedOver counts the rejects of the chunk after a cursor.
type handedOver struct {
	chunks  int64
	rejects int
}

// report hands rejects over before their chunk commits, so that no crash loses one, and only once.
func (l *load) report(at frame.Cursor, rejects []frame.Reject) error {
	stored, _ := l.reported.Load(at.Part)
	done, _ := stored.(handedOver)
	if done.chunks != at.Chunks {
		done = handedOver{chunks: at.Chunks}
	}
	for ; done.rejects < len(rejects); done.rejects++ {
		if err := l.reject(rejects[done.rejects]); err != nil {
			return err
		}
	}
	l.reported.Store(at.Part, done)
	return nil
}
