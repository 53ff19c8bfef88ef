package connector

import (
	"context"
	"crypto/rand"
	"fmt"
	"iter"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/sqltext"
)

// The mirror has two tables for each of the source's: its rows, and the key and the changing column of each row that it has now.
// By holding one against the other it finds each row that has changed, even one that a long transaction has dated back.
func rowsOf(table string) string  { return "rows_" + digest(table) }
func marksOf(table string) string { return "marks_" + digest(table) }

// refresh is the work of bringing the mirror of one table up to date.
type refresh struct {
	*mirrored
	scan   frame.Scan
	table  frame.Frame
	column string
	// rows and marks are the mirror's frames.
	rows, marks frame.Frame
	// read counts the rows that have come from the source.
	read int64
}

func (m *mirrored) refresh(ctx context.Context, scan frame.Scan, table frame.Frame) error {
	r := &refresh{mirrored: m, scan: scan, table: table, column: m.t.ChangedBy[table.Name]}
	r.rows = frame.Frame{Name: rowsOf(table.Name), Kind: frame.Table, Columns: table.Columns, Key: tableKey(table)}
	r.rows.Origin = digest(table.Columns, table.Loose, r.rows.Key, r.column, scan.Selection.Where)
	held, err := m.mirror.Frames(ctx, frame.Selection{})
	whole := true
	if old, _ := frame.Find(held, r.rows.Name); old.Origin == r.rows.Origin {
		r.rows.Columns, r.rows.Key = old.Columns, old.Key // as the mirror has named them
		whole, err = r.readChanged(ctx)
	}
	m.notes[table.Name] = fmt.Sprintf("table %q: all keys were read, and %s whole rows, chosen by %s", table.Name, humanize.Comma(r.read), r.column)
	if err != nil || !whole {
		return err
	}
	m.notes[table.Name] = fmt.Sprintf("table %q was read whole, and a copy is kept in %s for the next sync", table.Name, m.mirror.Name())
	_, m.rejects[table.Name], err = r.load(ctx, frame.Replace, r.rows, m.Source, r.scanOf(table))
	return err
}

func (r *refresh) scanOf(f frame.Frame) frame.Scan {
	scan := r.scan
	scan.Frames = []frame.Frame{f}
	return scan
}

// readChanged reports whether that has left rows out, as where the database orders the column otherwise than the mirror does.
func (r *refresh) readChanged(ctx context.Context) (incomplete bool, err error) {
	delete(r.rejects, r.table.Name)
	if bad, err := r.readMarks(ctx); bad || err != nil {
		return bad, err
	} else if err := r.dropStale(ctx); err != nil {
		return false, err
	}
	from, missing, err := r.missing(ctx)
	if err != nil || missing == 0 {
		return false, err
	}
	changed, err := r.Source.(IncrementalSource).Since(r.table, r.column, from)
	if err == nil {
		r.read, r.rejects[r.table.Name], err = r.load(ctx, frame.Upsert, r.rows, r.Source, r.scanOf(changed))
	}
	if err == nil {
		_, missing, err = r.missing(ctx)
	}
	return missing > int64(len(r.rejects[r.table.Name])), err
}

// readMarks reports whether any could not be read.
func (r *refresh) readMarks(ctx context.Context) (bad bool, err error) {
	wanted, sel := append(slices.Clone(tableKey(r.table)), r.column), r.scan.Selection
	sel = frame.Selection{Namespace: sel.Namespace, Tables: []string{r.table.Name}, VisibleOnly: sel.VisibleOnly, Beside: r.beside()}
	if condition, limited := r.scan.Selection.Where[r.table.Name]; limited {
		sel.Where = map[string]string{r.table.Name: condition}
	}
	all, err := r.Source.Frames(ctx, sel)
	if err != nil {
		return false, err
	}
	for _, property := range all[0].Properties() {
		if !slices.Contains(wanted, property) {
			sel.Exclude = append(sel.Exclude, r.table.Name+"."+property)
		}
	}
	if all, err = r.Source.Frames(ctx, sel); err != nil {
		return false, err
	}
	scan := r.scanOf(all[0])
	scan.Selection, r.marks = sel, frame.Frame{Name: marksOf(r.table.Name), Kind: frame.Table, Columns: all[0].Columns}
	_, rejects, err := r.load(ctx, frame.Replace, r.marks, r.Source, scan)
	return rejects != nil, err
}

func (r *refresh) beside() []string {
	return slices.Concat(r.scan.Selection.Beside, frame.Names(r.scan.Frames))
}

// columns gives the key of a row r of the mirror, the condition that a mark m is of that row, and the changing column of each.
func (r *refresh) columns() (key []string, same, inRow, inMark string) {
	key = sqltext.Each("r.%s", sqltext.Mapped(r.rows.Key, sqltext.Quoted))
	marked := sqltext.Each("m.%s", sqltext.Mapped(tableKey(r.table), sqltext.Quoted))
	column := r.rows.Columns[slices.Index(r.table.ColumnNames(), r.column)]
	return key, sqltext.And(sqltext.Pairs("%s = %s", key, marked)), "r." + sqltext.Quoted(column.Name), "m." + sqltext.Quoted(r.column)
}

// dropStale deletes the rows that have gone or changed. Those as late as the latest may have changed again within the same moment.
func (r *refresh) dropStale(ctx context.Context) (err error) {
	key, same, inRow, inMark := r.columns()
	const stale = "SELECT %s FROM %s r WHERE %s >= (SELECT max(%[3]s) FROM %[2]s r) OR NOT EXISTS (FROM %[4]s m WHERE %[5]s AND %[6]s = %[3]s)"
	query := fmt.Sprintf(stale, sqltext.Commas(key), r.rows.Name, inRow, r.marks.Name, same, inMark)
	scan, keys := r.t.scanOf(frame.Selection{Query: frame.Query{Language: frame.SQL, Text: query}}, nil), r.rows
	if scan.Frames, err = r.mirror.Frames(ctx, scan.Selection); err != nil {
		return err
	}
	keys.Columns = sqltext.Mapped(keys.Key, func(name string) frame.Column { c, _ := r.rows.Column(name); return c })
	_, _, err = r.load(ctx, frame.Update, keys, deleting{r.mirror}, scan)
	return err
}

// missing counts the source's rows that the mirror lacks, and gives the least value that they have in the column.
func (r *refresh) missing(ctx context.Context) (from any, rows int64, err error) {
	_, same, _, inMark := r.columns()
	query := fmt.Sprintf("SELECT min(%s), count(*) FROM %s m ANTI JOIN %s r ON %s", inMark, r.marks.Name, r.rows.Name, same)
	err = r.t.askSpool(ctx, r.mirror, query, func(row []any) { from, rows = row[0], row[1].(int64) })
	return from, rows, err
}

// deleting is a source whose rows are to be deleted.
type deleting struct{ frame.Source }

func (d deleting) Read(ctx context.Context, scan frame.Scan, part frame.Part, from frame.Position) iter.Seq2[frame.Chunk, error] {
	return func(yield func(frame.Chunk, error) bool) {
		for chunk, err := range d.Source.Read(ctx, scan, part, from) {
			for i := range chunk.Batches {
				chunk.Batches[i].Op = frame.Delete
			}
			if !yield(chunk, err) {
				return
			}
		}
	}
}

// load copies the one frame of a scan into one of the mirror's. It keeps the rejects for the transfer to meet.
func (r *refresh) load(
	ctx context.Context, mode frame.Mode, into frame.Frame, source frame.Source, scan frame.Scan,
) (rows int64, rejects []frame.Reject, err error) {
	plan := frame.Plan{ID: rand.Text(), Mode: mode, MaxDeletes: frame.AnyDeletes, Frames: []frame.Frame{into}}
	if _, deletes := source.(deleting); deletes {
		plan.Ops = []frame.Op{frame.Delete}
	}
	parts, err := source.Split(ctx, scan)
	if err == nil {
		plan, err = r.mirror.Fit(ctx, plan)
	}
	if err != nil {
		return 0, nil, err
	}
	l := r.t.newLeg(source, scan, parts, map[string]string{scan.Frames[0].Name: into.Name}, r.mirror, plan)
	l.pace, l.progress = r.t.pace, func(Event) {}
	l.log = &rejectLog{limit: Unlimited, keep: func(reject frame.Reject) error {
		reject.Frame = r.table.Name
		rejects = append(rejects, reject)
		return r.t.log.foresee(int64(len(rejects)), reject)
	}}
	err = l.run(ctx, func(outcome frame.Outcome) error {
		rows = outcome.Counts[into.Name].Produced
		return nil
	})
	return rows, rejects, err
}
