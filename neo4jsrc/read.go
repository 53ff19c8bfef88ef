package neo4jsrc

import (
	"context"
	"encoding/json"
	"iter"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// position is how far a part has been read. Ids are read in ascending order.
type position struct {
	// After is the last id that was read, or -1.
	After int64 `json:"after"`
	// Sources, in a part that goes by source, bounds the ids of the nodes whose
	// relationships are being read: after the first, and up to the second.
	Sources [2]int64 `json:"sources,omitzero"`
}

// reader reads one part.
type reader struct {
	db      *DB
	queries queries
	rows    *sorter
	seeker  *seeker
	add     func(ctx context.Context, row []any) error
	at      position
	emit    func(frame.Chunk) error
}

func (db *DB) newReader(scan frame.Scan, stage int) *reader {
	r := &reader{db: db, queries: newQueries(scan), at: position{After: -1, Sources: [2]int64{-1, -1}}}
	r.rows = newSorter(db, r.queries)
	if stage == frame.Edge.Stage() {
		r.seeker, r.add = db.seeker(r.queries, r.queries.edges()), r.rows.addEdge
	} else {
		r.seeker, r.add = db.seeker(r.queries, r.queries.nodes()), r.rows.addNode
	}
	return r
}

// Read reads a part, with a short transaction for each batch.
func (db *DB) Read(ctx context.Context, scan frame.Scan, part frame.Part, from frame.Position) iter.Seq2[frame.Chunk, error] {
	if isResult(scan) {
		return db.readResult(ctx, scan, part)
	}
	return kit.Stream(func(emit func(frame.Chunk) error) error {
		var spec partSpec
		if err := json.Unmarshal(part.Spec, &spec); err != nil {
			return err
		}
		r := db.newReader(scan, part.Stage)
		defer r.rows.release()
		if r.emit = emit; from != nil {
			if err := json.Unmarshal(from, &r.at); err != nil {
				return err
			}
		}
		read := r.read
		if spec.BySource {
			read = r.readBySource
		}
		if err := read(ctx, decodeIDs(spec.IDs)); err != nil {
			return err
		}
		if err := db.checkDrift(ctx, r.queries, part.Stage == frame.Edge.Stage()); err != nil {
			return err
		}
		return r.flush()
	})
}

// read reads the ids that come after the position. Rows are held until one frame
// has half a batch, so that many small frames do not make many tiny batches.
func (r *reader) read(ctx context.Context, ids idSet) error {
	batchRows := r.queries.BatchRows
	for ids = ids.after(r.at.After); ids.len() > 0; ids = ids.after(r.at.After) {
		err := r.seeker.seek(ctx, ids.slice(0, int64(batchRows-r.rows.most())), func(group idSet, rows []any) error {
			if err := r.addAll(ctx, rows); err != nil {
				return err
			}
			if r.at.After = group.last(); r.rows.bytes >= r.queries.BatchBytes {
				return r.flush()
			}
			return nil
		})
		if err == nil && 2*r.rows.most() >= batchRows {
			err = r.flush()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) addAll(ctx context.Context, rows []any) error {
	for _, row := range rows {
		if err := r.add(ctx, row.([]any)); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) flush() (err error) {
	chunk := r.rows.chunk()
	defer chunk.Release()
	if chunk.Next, err = json.Marshal(r.at); err != nil || chunk.Rows() == 0 {
		return err
	}
	return r.emit(chunk)
}

// readBySource lists the relationships of a batch of nodes at a time, and reads them by id.
func (r *reader) readBySource(ctx context.Context, nodes idSet) error {
	lister := r.db.seeker(r.queries, r.queries.outgoing())
	for nodes = nodes.after(r.at.Sources[0]); nodes.len() > 0; nodes = nodes.after(r.at.Sources[0]) {
		if r.at.Sources[1] <= r.at.Sources[0] {
			r.at.Sources[1] = nodes.slice(0, int64(r.queries.BatchRows)).last()
		}
		sources := nodes.slice(0, nodes.len()-nodes.after(r.at.Sources[1]).len())
		var ids []int64
		err := lister.seek(ctx, sources, func(group idSet, found []any) error {
			if int64(len(found)) <= collectLimit {
				ids = append(ids, listOf[int64](found)...)
				return nil
			}
			// A supernode's ids are too many for one list.
			return r.db.appendIDs(ctx, &ids, "WITH $g AS g "+group.unwind()+" "+r.queries.fromSources()+" RETURN [id(r)]", params{"g": group.param()})
		})
		if err == nil {
			err = r.read(ctx, listedIDs(ids))
		}
		if err != nil {
			return err
		}
		r.at.After, r.at.Sources[0] = -1, r.at.Sources[1]
	}
	return nil
}

// Fetch reads the nodes of one frame that have the given ids.
func (db *DB) Fetch(ctx context.Context, scan frame.Scan, frameName string, ids []int64) (found frame.Chunk, gone []int64, err error) {
	r, present := db.newReader(scan, frame.Vertex.Stage()), map[int64]bool{}
	defer r.rows.release()
	wanted := slices.Index(frame.Names(scan.Frames), frameName)
	err = r.seeker.seek(ctx, listedIDs(slices.Clone(ids)), func(_ idSet, rows []any) error {
		for _, row := range listOf[[]any](rows) {
			labels, hidden := usersLabels(row[1])
			if hidden {
				continue
			} else if !slices.Contains(r.rows.homes.of(labels), wanted) {
				return outgrown("a relationship now joins node %d, which is not among the nodes of %s", row[0], frameName)
			}
			present[row[0].(int64)] = true
			if err := r.rows.put(ctx, wanted, row, labels); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = db.checkDrift(ctx, r.queries, true)
	}
	if err != nil {
		return frame.Chunk{}, nil, err
	}
	found = frame.Chunk{Batches: r.rows.chunk().Batches}
	return found, slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return present[id] }), nil
}
