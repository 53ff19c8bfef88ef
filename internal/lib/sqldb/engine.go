package sqldb

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/merge"
	"github.com/graphferry/graphferry/internal/lib/sqldb/dialect"
)

// marksTable is the load's for [merge.Publication.Marks].
const marksTable = "marks"

// startMerging makes the publication the engine of a merge, and lays its targets out for that.
func (p *publication) startMerging() {
	d := p.dialect
	p.merging = &merge.Publication{
		Engine: p, Plan: p.plan, Existing: p.existing, Marks: p.load.own(marksTable), Tally: frame.Tally{},
		Dialect: merge.Dialect{
			Known: "the table", Quote: d.Quote, Place: placeColumn,
			Update: d.Update, QualifiedSet: d.QualifiedSet, Delete: d.Delete, Overriding: d.Overriding, Exact: d.Exact, Ordered: d.Ordered,
			Texts: p.comparison(frame.Text.Type(), true, false), KeepsJoined: d.KeepsJoined, Digest: d.Digest,
		},
	}
	for _, t := range p.targets.withOps() {
		t.Staged, t.Table, t.Rows = p.load.own(t.index), p.destination(t), 0
		t.Labels = func(alias string) string { return p.merging.Col(alias, labelsColumn) }
		if t.table != nil {
			t.Table, t.Triggered = p.rowsOf(*t.table), d.OnDelete != "" && !d.TriggersCount
			t.BeforeInsert, t.AfterInsert = p.identityInsert(t)
			if t.Has = t.table.columnNames(); !d.LooseKeys {
				t.Unique = t.table.key
			}
		}
		p.merging.Targets = append(p.merging.Targets, &t.Target)
	}
}

func (p *publication) Exec(statement string, args ...any) (int64, error) {
	return p.conn.Exec(p.ctx, statement, args...)
}
func (p *publication) Rows(query string) ([][]string, error) { return p.rows(query) }
func (p *publication) Table(name string) string {
	if p.placement.catalog != nil && p.placement.catalog.table(name) != nil {
		return p.rowsOf(*p.placement.catalog.table(name))
	}
	return p.final(name)
}

// Ready moves sequences before their values are in the table, so that nobody is given one of those meanwhile.
func (p *publication) Ready(t *merge.Target) (bool, error) {
	return false, inOrder(func() error { return p.advanceSequences(p.targets.named(t.Loaded.Name)) }, func() error { return p.spellOutLabels(t) })
}

func (p *publication) Explain(name string, err error) error { return inTable(name, err) }

// Referrers looks each time, as a stream may outlast what it has seen.
func (p *publication) Referrers(name string) (keys []merge.Referrer, err error) {
	others, err := p.lookUp(p.dialect.Referrers, Referrers, p.plan.Namespace, name)
	slices.SortFunc(others, slices.Compare)
	for _, row := range slices.CompactFunc(others, slices.Equal) {
		other := table{schema: cmp.Or(row[0], p.plan.Namespace), name: row[1]}
		if err := p.foreignKeys(&other); err != nil {
			return nil, err
		}
		for _, r := range other.references {
			if r.Frame != relativeName(p.plan.Namespace, name, other.schema) {
				continue
			}
			r.Frame = relativeName(other.schema, other.name, p.plan.Namespace)
			keys = append(keys, merge.Referrer{Reference: r, Table: p.dialect.Quote(other.schema, other.name)})
		}
	}
	return keys, err
}

// Reject reads the marked rows back, and rejects each.
func (p *publication) Reject(t *merge.Target, reason merge.Reason) error {
	const batchRows, batchBytes = 1000, 4 << 20
	d, f, col := p.dialect, t.Loaded, p.merging.Col
	if p.plan.Live { // whose staging tables may be temporary, and so in no catalog
		return frame.Errorf(frame.ErrData, "a row of %q cannot be stored: %s", f.Name, reason(nil))
	}
	stage := table{schema: p.plan.Namespace, name: fmt.Sprint(p.load.prefix, p.targets.of(f.Name, t.Op).index)}
	columns, err := p.columns(stage)
	if stage.columns = columns; err != nil {
		return err
	}
	r := reading{From: fmt.Sprintf("%s m JOIN %s s ON %s = %s", p.merging.Marks, t.Staged, col("s", placeColumn), col("m", placeColumn))}
	layout := storedLayout(f, stage, t.StagedOf(f.ColumnNames()...))
	r.selection = p.selectionOf(f, layout, func(_ frame.Column, o origin) string { return col("s", o.column.Name) })
	place, _ := stage.column(placeColumn)
	r.Order = []orderKey{{Column: col("m", placeColumn), At: r.take(d.Fetching(place, col("m", placeColumn), true)), Integer: true}}
	rows := pass{session: p.session, reading: r, frame: f, streaming: d.Streaming, batchRows: batchRows, batchBytes: batchBytes}
	if d.NoTransaction {
		rows.streaming = dialect.ByKey // the driver streams nothing within one
	}
	fields := f.Fields()
	return rows.run(func(chunk frame.Chunk) error {
		rejected := mapped(chunk.Rejects, func(r frame.Reject) map[string]any { return r.Row })
		for _, batch := range chunk.Batches {
			for i := range int(batch.Rows.NumRows()) {
				values, err := fields.Row(batch.Rows, i)
				if err != nil {
					return err
				}
				rejected = append(rejected, kit.RowMap(fields, values))
			}
		}
		for _, row := range rejected {
			if err := p.load.reject(frame.Reject{Frame: f.Name, Origin: kit.DescribeRow(f, row), Reason: reason(row), Row: row}); err != nil {
				return err
			}
		}
		return nil
	})
}

func (l *load) Mend(ctx context.Context, vertices string, fetch func(missing []int64) (gone []int64, err error)) error {
	return merge.Mend(vertices, fetch, func(work func(*merge.Publication) error) error {
		return l.write(ctx, func(s session) error {
			p := &publication{session: s, placement: &placement{targets: l.targets}, load: l, plan: l.plan}
			p.startMerging()
			if err := p.index(l.targets.named(vertices)); err != nil {
				return err
			}
			return s.transact(func() error {
				if err := work(p.merging); err != nil || len(p.merging.Tally) == 0 {
					return err
				}
				at, err := l.claim(s, merge.MendPart)
				if err != nil {
					return err
				}
				return l.moveCursor(s, kit.Counted([]frame.Cursor{at.After(frame.Chunk{})}, p.merging.Tally)[0])
			}, s.conn.Commit)
		})
	})
}
