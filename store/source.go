package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/store/internal/duck"
)

// partRows is the least that is worth cutting into parts.
const partRows = 1 << 16

// reading is a frame's Spec: the query for its selected rows, as of one revision.
type reading struct {
	// Rows selects the frame's columns and then the rowid.
	Rows     string `json:"rows"`
	Revision string `json:"revision"`
	// End is one past the last rowid.
	End int64 `json:"end"`
}

// span is a part's Spec: a range of one frame's rowids.
type span struct {
	Frame    int   `json:"frame"`
	From, To int64 `json:",omitempty"`
}

// Frames describes the selected frames, with exact counts. Conditions are SQL.
func (s *Store) Frames(ctx context.Context, sel frame.Selection) (frames []frame.Frame, err error) {
	if sel.Query.Text != "" {
		return s.resultFrames(ctx, sel)
	}
	err = s.read(ctx, func(conn *duck.Conn) error {
		c, err := s.existingCatalog(ctx, conn, sel.Namespace)
		if err != nil {
			return err
		}
		picks, err := kit.Select(c.frames, sel)
		if err != nil {
			return err
		}
		selected := newSelector(func(name string) string { return s.table(c.namespace, name) }, sel, picks)
		for _, pick := range picks {
			f, r := pick.Frame, reading{Rows: selected.query(pick), Revision: c.revisions[pick.Frame.Name]}
			if sel.InKeyOrder {
				const renumbered = "SELECT * EXCLUDE (rowid), row_number() OVER (ORDER BY %s) - 1 AS rowid FROM (%s) t"
				r.Rows = fmt.Sprintf(renumbered, commas(columnsOf("t", f.Key)), r.Rows)
			}
			sizes, err := conn.Values(ctx, fmt.Sprintf("SELECT count(*), coalesce(max(rowid) + 1, 0) FROM (%s)", r.Rows))
			if err != nil {
				return fmt.Errorf("reading %q: %w", f.Name, err)
			}
			f.Unique, f.Settled = f.Key, true // keys and ends were checked when they were loaded
			f.Rows, r.End = sizes[0][0].(int64), sizes[0][1].(int64)
			if f.Spec, err = json.Marshal(r); err != nil {
				return err
			}
			frames = append(frames, f)
		}
		return nil
	})
	return frames, err
}

// Split cuts each frame into ranges of rows.
func (s *Store) Split(_ context.Context, scan frame.Scan) ([]frame.Part, error) {
	if scan.Selection.Query.Text != "" {
		return s.splitResult(scan), nil
	}
	var parts []frame.Part
	for i, f := range scan.Frames {
		var r reading
		if err := json.Unmarshal(f.Spec, &r); err != nil {
			return nil, err
		}
		size := partSize(r.End, int64(max(scan.Parallel, 1)))
		if scan.Selection.InKeyOrder {
			size = r.End // as each part would sort all rows
		}
		for from := int64(0); from < r.End; from += size {
			spec, err := json.Marshal(span{i, from, min(from+size, r.End)})
			if err != nil {
				return nil, err
			}
			parts = append(parts, frame.Part{ID: fmt.Sprint(f.Name, "@", from), Stage: f.Kind.Stage(), Spec: spec})
		}
	}
	return parts, nil
}

// partSize cuts many rows into equal parts, up to four for each reader, so that none is left to finish alone.
func partSize(rows, readers int64) int64 {
	parts := rows/partRows + 1
	if parts > readers {
		parts = readers * min(4, (parts+readers-1)/readers)
	}
	return rows/parts + 1
}

// Read reads a part. It fails if the frame has changed since Frames described it.
func (s *Store) Read(ctx context.Context, scan frame.Scan, part frame.Part, from frame.Position) iter.Seq2[frame.Chunk, error] {
	if scan.Selection.Query.Text != "" {
		return s.readResult(ctx, scan, part)
	}
	return kit.Stream(func(emit func(frame.Chunk) error) (err error) {
		var at span
		if err := json.Unmarshal(part.Spec, &at); err != nil {
			return err
		}
		if from != nil {
			if at.From, err = strconv.ParseInt(string(from), 10, 64); err != nil {
				return err
			}
		}
		return s.read(ctx, func(conn *duck.Conn) error { return s.readSpan(ctx, conn, scan, at, emit) })
	})
}

func (s *Store) readSpan(ctx context.Context, conn *duck.Conn, scan frame.Scan, at span, emit func(frame.Chunk) error) error {
	f := scan.Frames[at.Frame]
	var r reading
	if err := json.Unmarshal(f.Spec, &r); err != nil {
		return err
	}
	if err := s.checkUnchanged(ctx, conn, scan.Selection.Namespace, f.Name, r); err != nil {
		return err
	}
	query := fmt.Sprintf("FROM (%s) t WHERE rowid >= %d AND rowid < %d", r.Rows, at.From, at.To)
	query, stamps, err := s.withStamps(ctx, conn, cmp.Or(scan.Selection.Namespace, DefaultNamespace), f, query)
	if err != nil {
		return err
	} else if joinsRows(scan.Selection) || scan.Selection.InKeyOrder || stamps.Columns != nil {
		query += " ORDER BY t.rowid" // a plain scan has that order already
	}
	rows, err := conn.Query(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	schema, width := f.Schema(), len(f.Columns)
	rowid := []arrow.Field{{Name: "rowid", Type: arrow.PrimitiveTypes.Int64}}
	rows.Schema = arrow.NewSchema(slices.Concat(schema.Fields(), rowid, stamps.Schema().Fields()), nil)
	for batch, err := range kit.Rebatch(rows.Batches(), scan.BatchRows, scan.BatchBytes) {
		if err != nil {
			return err
		}
		last := batch.Column(width).(*array.Int64).Value(int(batch.NumRows() - 1))
		own := frame.Batch{Frame: f.Name, Rows: array.NewRecordBatch(schema, batch.Columns()[:width], batch.NumRows())}
		if stamps.Columns != nil {
			own.Stamps = array.NewRecordBatch(stamps.Schema(), batch.Columns()[width+1:], batch.NumRows())
		}
		chunk := frame.Chunk{Batches: []frame.Batch{own}, Next: strconv.AppendInt(nil, last+1, 10)}
		err := emit(chunk)
		chunk.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

// checkUnchanged also looks for the last row, since a checkpoint renumbers rows once enough are deleted.
func (s *Store) checkUnchanged(ctx context.Context, conn *duck.Conn, namespace, name string, r reading) error {
	namespace = cmp.Or(namespace, DefaultNamespace)
	revision, err := duck.One[string](ctx, conn, "SELECT revision FROM "+s.own("frames")+" WHERE namespace = $1 AND name = $2", namespace, name)
	unchanged := false
	if err == nil && revision == r.Revision {
		unchanged, err = duck.One[bool](ctx, conn, fmt.Sprintf("SELECT EXISTS (FROM %s WHERE rowid >= %d)", s.table(namespace, name), r.End-1))
	}
	if err == nil && !unchanged {
		return frame.Errorf(frame.ErrConflict, "%q changed while it was being read: run the transfer again", name)
	}
	return err
}
