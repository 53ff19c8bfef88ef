package neo4jsrc

import (
	"context"
	"errors"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// Write stores a chunk in one transaction. Chunks are written side by side, unless
// that could go wrong; after the first clash, one at a time.
func (l *load) Write(ctx context.Context, next []frame.Cursor, batches []frame.Batch) ([]frame.Cursor, error) {
	if l.closed.Load() {
		return nil, kit.ErrEnded
	}
	if err := l.check(batches); err != nil {
		return nil, err
	} else if l.plan.Live {
		defer l.reported.Delete(next[0].Part)
		return l.writeLive(ctx, next, batches)
	}
	var turn turns
	alone, deletes := l.clashed.Load() || !l.keysAreGuarded(), false
	for _, batch := range batches {
		t := l.frames[batch.Frame]
		if t.Kind == frame.Edge {
			turn = l.commits
		}
		// What is merged or deleted is locked in no set order, and a key with no constraint has no lock at all.
		deletes = deletes || batch.Op == frame.Delete
		alone = alone || deletes || t.Kind == frame.Edge && (l.plan.ModeOf(t.Frame).Merges() || batch.Op != frame.Put) || l.addsEnds(t)
	}
	for clashes := 0; ; {
		stored, err := l.writeChunk(ctx, next, batches, turn, alone)
		var h heavy
		switch {
		case err == nil:
			l.reported.Delete(next[0].Part)
			return stored, nil
		case errors.As(err, &h):
			if err := l.lighten(ctx, next[0].Part, h); err != nil {
				return nil, err
			}
		case deletes && len(batches) == 1 && batches[0].Rows.NumRows() == 1 && l.deletesFewer(err): // as the batch cannot be halved
		case errors.Is(err, errClash) && !alone:
			alone = true
			l.clashed.Store(true)
		case errors.Is(err, errClash) && l.plan.Shared && clashes < patience: // other processes take turns only once they have clashed too
			clashes++
		default:
			return nil, err
		}
	}
}

func (l *load) writeChunk(ctx context.Context, next []frame.Cursor, batches []frame.Batch, turn turns, alone bool) ([]frame.Cursor, error) {
	seeksIDs := l.listed && turn != nil
	if seeksIDs {
		if err := l.directory.read(ctx, l.db, l.layout); err != nil {
			return nil, err
		}
	}
	if alone {
		l.gate.Lock()
		defer l.gate.Unlock()
	} else {
		l.gate.RLock()
		defer l.gate.RUnlock()
	}
	next = kit.Counted(next, nil)
	err := l.db.transact(ctx, turn, func(tx transaction) error {
		w := l.newWriter(tx, next[0].Counts)
		if seeksIDs {
			sound, err := l.directory.isSound(tx, l.layout)
			if w.wary = !sound; err != nil {
				return err
			}
		}
		if err := l.takeTurn(tx, alone); err != nil {
			return err
		}
		if err := w.writeAll(batches); err != nil {
			return err
		}
		if err := l.takeTurn(tx, turn != nil && !alone); err != nil {
			return err
		}
		return w.conclude(next)
	})
	return next, err
}

// conclude stores a write's cursors. A writer that is fenced off hears of that, and not of its rows.
func (w *writer) conclude(next []frame.Cursor) error {
	if err := w.move(w.tx, next...); err != nil {
		return err
	} else if err := w.checkHeld(w.tx.ctx); err != nil {
		return err
	}
	return w.report(next[0], w.rejects)
}

// checkHeld refuses to commit what was found by ids that may no longer be those of the nodes that were read.
func (l *load) checkHeld(ctx context.Context) error {
	if l.plan.IDsOf == "" || l.db.holds.any() && !l.db.holds.lapsed(ctx) {
		return nil
	}
	return frame.Errorf(frame.ErrConflict, "the transaction that keeps Neo4j from reusing ids has not stayed open since they were read, "+
		"so they may now belong to other nodes: read them again")
}

// handedOver counts the rejects of the chunk that leads to a cursor.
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
