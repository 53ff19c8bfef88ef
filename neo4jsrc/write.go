package neo4jsrc

import (
	"context"
	"errors"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/neo4jfit"
)

// Write stores a chunk in one transaction. Chunks are written side by side, unless
// that could go wrong; after the first clash, one at a time.
func (l *load) Write(ctx context.Context, at frame.Cursor, chunk frame.Chunk) (frame.Cursor, error) {
	if l.ended.Load() {
		return at, errEnded
	}
	var turn turns
	alone := l.clashed.Load()
	for _, batch := range chunk.Batches {
		t, planned := l.frames[batch.Frame]
		if !planned {
			return at, frame.Errorf(frame.ErrUsage, "frame %q is not in the plan", batch.Frame)
		}
		if err := t.CheckBatch(batch.Rows); err != nil {
			return at, err
		}
		if t.Kind == frame.Edge {
			turn = l.commits
		}
		// What is merged is locked in no set order, and a key with no constraint has no lock at all.
		alone = alone || t.Kind == frame.Edge && (l.plan.ModeOf(t.Frame).Merges() || l.createsEnds(t)) || l.unguarded
	}
	next, err := l.writeChunk(ctx, at, chunk, turn, alone)
	if errors.Is(err, errClash) && !alone {
		l.clashed.Store(true)
		next, err = l.writeChunk(ctx, at, chunk, turn, true)
	}
	if err != nil {
		return at, err
	}
	l.reported.Delete(at.Part)
	return next, nil
}

func (l *load) writeChunk(ctx context.Context, at frame.Cursor, chunk frame.Chunk, turn turns, alone bool) (frame.Cursor, error) {
	if alone {
		l.gate.Lock()
		defer l.gate.Unlock()
	} else {
		l.gate.RLock()
		defer l.gate.RUnlock()
	}
	next := at.After(chunk)
	err := l.db.transact(ctx, turn, func(tx transaction) error {
		w := &writer{load: l, tx: tx, counts: next.Counts}
		for stage := range frame.Edge.Stage() + 1 {
			for _, batch := range chunk.Batches {
				if t := l.frames[batch.Frame]; t.Kind.Stage() == stage {
					if err := w.write(t, batch); err != nil {
						return err
					}
				}
			}
		}
		if err := l.moveCursor(tx, at, next); err != nil {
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

// writer writes the batches of one chunk.
type writer struct {
	*load
	tx      transaction
	counts  frame.Tally
	rejects []frame.Reject

	// The batch in hand, and its frame.
	batch frame.Batch
	t     *target
}

// row is a row that Neo4j can hold, and its place in its batch.
type row struct {
	neo4jfit.Row
	at int
}

func (w *writer) write(t *target, batch frame.Batch) error {
	w.t, w.batch = t, batch
	rows := make([]row, 0, batch.Rows.NumRows())
	for at := range cap(rows) {
		read, reason, err := t.Row(batch, at)
		switch {
		case err != nil:
			return err
		case reason != "":
			w.setAside(at, reason)
		case hasNull(read.Values, t.key):
			w.setAside(at, "its key is null")
		case hasNull(read.Values, t.known) && w.plan.Mode.Merges():
			w.setAside(at, "it has no "+frame.Some(t.namesAt(t.known))+" to be matched on")
		default:
			rows = append(rows, row{read, at})
		}
	}
	if len(rows) == 0 {
		return nil
	} else if t.Kind == frame.Edge {
		return w.writeEdges(rows)
	}
	return w.writeNodes(rows)
}

func hasNull(values []any, places []int) bool {
	return slices.ContainsFunc(places, func(place int) bool { return values[place] == nil })
}

func (w *writer) setAside(at int, reason string) {
	w.rejects = append(w.rejects, w.t.Reject(w.batch, at, reason))
	w.count(frame.Counts{Rejected: 1})
}

func (w *writer) count(c frame.Counts) { w.counts.Add(w.t.Name, c) }

// unwind runs a statement once for each row, as the list r that send builds.
func (w *writer) unwind(cypher string, rows []row, send func(to []any, r row) []any) (result, error) {
	lists, width := make([]any, len(rows)), 0
	for i, r := range rows {
		list := send(make([]any, 0, width), r)
		lists[i], width = list, len(list)
	}
	start := "UNWIND $rows AS r "
	if w.db.server.ProtocolVersion().Major < 5 && inRepeatedHour(lists) {
		start = unwindSpelled
		spell(lists)
	}
	return w.tx.run(start+cypher, params{"rows": lists, "tag": w.tag})
}

// appendAt appends some of a row's values, for the driver.
func (r row) appendAt(to []any, places []int) []any {
	for _, place := range places {
		to = append(to, toBolt(r.Values[place]))
	}
	return to
}

// appendKey appends what the finder of a vertex frame takes, from the places where the row has that frame's key.
func (r row) appendKey(to []any, vertices *target, places []int) []any {
	switch {
	case !vertices.helped:
		return r.appendAt(to, places)
	case hasNull(r.Values, places):
		return append(to, nil)
	}
	return append(to, vertices.helper(pick(r.Values, places)))
}
