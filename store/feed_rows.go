package store

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/arrange"
	"github.com/graphferry/graphferry/internal/lib/merge"
	"github.com/graphferry/graphferry/store/internal/duck"
)

// feeding is the transaction of one write of a stream. Its staging tables are temporary, and go with the connection.
type feeding struct {
	*publication
	revision string
	sets     map[string]*keySet // by frame
	changed  []string
}

// feed publishes the batches at once, and counts what became of their rows.
func (l *load) feed(ctx context.Context, conn *duck.Conn, batches []frame.Batch) (_ frame.Tally, err error) {
	w := &feeding{revision: rand.Text(), sets: map[string]*keySet{}}
	if w.publication, err = l.newPublication(ctx, conn); err != nil {
		return nil, err
	}
	if w.change, err = arrange.Of(l.plan, l.store.Traits(), w.catalog.frames); err != nil {
		return nil, err
	}
	for rest := slices.Clone(batches); len(rest) > 0; {
		name := rest[0].Frame
		deletes := slices.ContainsFunc(rest, func(batch frame.Batch) bool { return batch.Frame == name && batch.Op == frame.Delete })
		for _, batch := range rest {
			if batch.Frame == name && err == nil {
				err = w.stage(batch, deletes)
			}
		}
		if err == nil {
			err = w.apply(name)
		}
		if err != nil {
			return nil, err
		}
		w.Targets, rest = nil, slices.DeleteFunc(rest, func(batch frame.Batch) bool { return batch.Frame == name })
	}
	for name, counts := range w.Tally {
		if counts.Deleted > 0 {
			w.changed = append(w.changed, name)
		}
	}
	const revise = "UPDATE %s SET revision = $1 WHERE namespace = $2 AND list_contains($3, name)"
	_, err = w.Exec(fmt.Sprintf(revise, l.store.own("frames")), w.revision, l.plan.Namespace, w.changed)
	return w.Tally, err
}

var neededColumn = frame.Column{Name: "_graphferry_needed", Type: frame.Int.Type()}

// stage makes a target of a batch's rows, but for those that the keys in memory show to change nothing.
// Deletes says that the write has some for the frame, which must come first.
func (w *feeding) stage(batch frame.Batch, deletes bool) error {
	slot, err := w.check(batch)
	if err != nil {
		return err
	}
	f, rows := w.plan.Frames[w.index[batch.Frame]], batch.Rows
	t := w.newTarget(f, batch.Op, fmt.Sprint("fed_", slot))
	if !t.Kept || len(t.Result.Columns) != len(t.Old.Columns) || !slices.Equal(t.Result.Common, t.Old.Common) {
		return frame.Errorf(frame.ErrNotFound, "%q was dropped or replaced while the stream ran: start the stream again", f.Name)
	}
	needed, err := w.consultKeys(t, batch)
	if err != nil || t.Rows == 0 {
		return err
	}
	w.changed = append(w.changed, f.Name)
	if t.EndsFound && !deletes && len(t.On()) == 0 && slices.Equal(f.Columns, t.Result.Columns) { // there is nothing to merge
		w.Tally.Add(f.Name, frame.Counts{Written: t.Rows})
		return w.conn.Append(w.ctx, t.Table, rows)
	}
	w.Targets = append(w.Targets, t)
	columns, marked := slices.Clip(f.Columns), widened(batch, needed)
	defer marked.Release()
	if t.Stamped = batch.Stamps != nil; t.Stamped {
		columns = append(columns, f.Stamps().Columns...)
	}
	if err := w.temporary(t.Staged, append(columns, neededColumn), marked); err != nil || t.Rows == rows.NumRows() {
		return err
	}
	return w.conn.Script(w.ctx, "DELETE FROM "+t.Staged+" WHERE "+neededColumn.Name+" = 0")
}

func (w *feeding) temporary(name string, columns []frame.Column, rows ...arrow.RecordBatch) error {
	if err := w.conn.Script(w.ctx, "CREATE TEMP TABLE "+name+columnList(columns)); err != nil {
		return err
	}
	return w.conn.Append(w.ctx, duck.Name("temp", "main", name), rows...)
}

// worthTakingOut goes by a row's costing as much to take out as a hundred to rewrite.
var worthTakingOut = func(rows, size int64) bool { return size >= max(1<<18, 100*rows) }

// apply merges a frame's staged rows. After an UPDATE of scattered rows DuckDB rewrites whole columns, so a few rows
// of a large frame are taken out of it in one scan, merged apart, and added again at its end.
func (w *feeding) apply(name string) error {
	var staged []string
	var rows int64
	var meeting *merge.Target
	for _, t := range w.Targets {
		if t.Kept && len(t.On()) > 0 {
			staged, rows, meeting = append(staged, "FROM "+t.Staged), rows+t.Rows, t
		}
	}
	if meeting == nil {
		return w.Apply()
	}
	size, err := w.measure(meeting, rows)
	if err != nil {
		return err
	} else if !worthTakingOut(rows, size) {
		return w.Apply()
	}
	table, apart := meeting.Table, fmt.Sprint("apart_", w.index[name])
	if err := w.takeOut(meeting, strings.Join(staged, " UNION ALL "), apart); err != nil {
		return err
	}
	for _, t := range w.Targets {
		t.Table = apart
	}
	return merge.InOrder(w.Apply, func() error { return w.conn.Script(w.ctx, "INSERT INTO "+table+" FROM "+apart) })
}

// takeOut moves the rows that those of a query meet to a temporary table.
func (w *feeding) takeOut(t *merge.Target, query, into string) error {
	const statement = "DELETE FROM %s t USING (SELECT DISTINCT %s FROM (%s)) s WHERE %s RETURNING *"
	rows, err := w.conn.Query(w.ctx, fmt.Sprintf(statement, t.Table, quotedNames(t.JoinColumns()), query, w.Meets(t, "s", "t")))
	if err != nil {
		return err
	}
	defer rows.Close()
	rows.Schema = t.Old.Schema()
	var taken []arrow.RecordBatch
	for batch, err := range rows.Batches() {
		if err != nil {
			return err
		}
		batch.Retain()
		defer batch.Release()
		taken = append(taken, batch)
	}
	rows.Close()
	return w.temporary(into, t.Old.Columns, taken...)
}

// size is about how many rows a frame has, and how many more a stream may write before it looks again.
type size struct{ rows, slack int64 }

// measure gives a frame's size. When it looks, it rebuilds a table of mostly deleted rows, as DuckDB does not if it has an index.
func (w *feeding) measure(t *merge.Target, writing int64) (int64, error) {
	const slack = 1 << 16
	known := w.sizes[t.Loaded.Name]
	if known.slack -= writing; known.slack <= 0 {
		const held = "SELECT estimated_size FROM duckdb_tables() WHERE schema_name = $1 AND table_name = $2 AND index_count > 0"
		withDeleted, err := duck.One[int64](w.ctx, w.conn, held, w.plan.Namespace, t.Loaded.Name)
		if known.slack = slack; err == nil {
			known.rows, err = w.Count(t.Table)
		}
		if err == nil && withDeleted > 2*known.rows+slack {
			err = w.rebuild(t)
		}
		if err != nil {
			return 0, err
		}
	}
	w.sizes[t.Loaded.Name] = known
	return known.rows, nil
}
