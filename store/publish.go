package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/arrange"
	"github.com/graphferry/graphferry/internal/lib/merge"
	"github.com/graphferry/graphferry/internal/lib/sqltext"
	"github.com/graphferry/graphferry/store/internal/duck"
)

var dialect = merge.Dialect{
	Known: "the store", Quote: duck.Name, Place: "rowid", OwnPlaces: true, Counts: true,
	Update: "UPDATE %[1]s SET %[4]s FROM %[2]s WHERE %[3]s",
	Delete: "DELETE FROM %s USING %s WHERE %s",
	Exact:  "CAST(%s AS VARCHAR)", // as text, 0.0 differs from -0.0 and a month from thirty days
	Same:   "%s IS NOT DISTINCT FROM %s",
	Unite:  "list_sort(list_distinct(%s || %s))",
	Among:  "list_intersect(%s, %s)",
	// Rows mostly repeat what is known, and a checkpoint rewrites all that was set.
	Differs: func(of frame.Type, column, value string) string {
		switch isFloat := of.Base == frame.Float || of.Base == frame.Float32; {
		case isFloat && of.Depth == 0:
			return fmt.Sprintf("(%s IS DISTINCT FROM %s OR %[1]s = 0 AND signbit(%[1]s) <> signbit(%[2]s))", column, value)
		case isFloat, of.Base == frame.Point, of.Base == frame.Duration:
			return "CAST(" + column + " AS VARCHAR) IS DISTINCT FROM CAST(" + value + " AS VARCHAR)"
		}
		return column + " IS DISTINCT FROM " + value
	},
}

// publication is the transaction that checks a load's staged rows and makes them the store's.
type publication struct {
	merge.Publication
	*load
	ctx     context.Context
	conn    *duck.Conn
	catalog catalog
	change  arrange.Change
}

// newPublication looks at the catalog each time, as other loads may have changed it.
func (l *load) newPublication(ctx context.Context, conn *duck.Conn) (p *publication, err error) {
	p = &publication{load: l, ctx: ctx, conn: conn}
	if p.catalog, err = l.store.catalog(ctx, conn, l.plan.Namespace); err != nil {
		return nil, err
	}
	p.Publication = merge.Publication{
		Engine: p, Dialect: dialect, Plan: l.plan, Existing: p.catalog.frames, Marks: "marks", Unmarked: true, Tally: frame.Tally{},
	}
	return p, conn.Script(ctx, fmt.Sprintf("CREATE TEMP TABLE marks (%s BIGINT, %s BIGINT)", merge.PlaceColumn, merge.OtherColumn))
}

func (p *publication) newTarget(f frame.Frame, op frame.Op, staged string) *merge.Target {
	t := merge.Target{Merge: p.change.Merge(f, p.plan.ModeOf(f), naming), Mode: p.plan.ModeOf(f), Staged: staged, Table: p.Table(f.Name)}
	t.Columns = sqltext.Mapped(f.Columns, func(c frame.Column) merge.Column { return merge.Column{Name: c.Name} })
	t.Labels, t.Has, t.Unique = func(string) string { return textList(f.Common) }, t.Old.ColumnNames(), t.Old.Key
	return new(t.For(op))
}

// allStaged is a publication of all that the load has staged.
func (l *load) allStaged(ctx context.Context, conn *duck.Conn) (p *publication, err error) {
	if p, err = l.newPublication(ctx, conn); err != nil {
		return nil, err
	}
	if p.change, err = l.store.arrange(ctx, conn, l.plan, p.catalog); err != nil {
		return nil, err
	}
	for i, f := range l.plan.Frames {
		for _, op := range append([]frame.Op{frame.Put}, l.plan.Ops...) {
			p.Targets = append(p.Targets, p.newTarget(f, op, l.staged(merge.Slot(l.plan, i, op))))
		}
	}
	return p, nil
}

func (l *load) publish(ctx context.Context, conn *duck.Conn) (outcome frame.Outcome, err error) {
	p, err := l.allStaged(ctx, conn)
	if err != nil {
		return outcome, err
	}
	if p.Tally, err = l.cursors.tally(ctx, conn); err != nil {
		return outcome, err
	}
	if err := merge.InOrder(p.Settle, p.Guard(p.change), p.clearTheWay, p.Place, p.record); err != nil {
		return outcome, err
	}
	return frame.Outcome{Counts: p.Tally, Notes: slices.Concat(p.change.Notes, p.Notes)}, l.discard(ctx, conn)
}

func (l *load) Mend(ctx context.Context, vertices string, fetch func(missing []int64) (gone []int64, err error)) error {
	if err := l.drainPools(ctx); err != nil {
		return err
	}
	return merge.Mend(vertices, fetch, func(work func(*merge.Publication) error) error {
		return l.write(ctx, func(conn *duck.Conn) error {
			p, err := l.allStaged(ctx, conn)
			if err == nil {
				err = work(&p.Publication)
			}
			if err != nil || len(p.Tally) == 0 {
				return err
			}
			at, err := l.cursors.claim(ctx, conn, []string{merge.MendPart})
			if err != nil {
				return err
			}
			return l.cursors.move(ctx, conn, kit.Counted([]frame.Cursor{at[0].After(frame.Chunk{})}, p.Tally))
		})
	})
}

// clearTheWay drops the views and the replaced frames.
func (p *publication) clearTheWay() error {
	drops := sqltext.Mapped(p.change.Dropped, func(name string) string { return "DROP TABLE IF EXISTS " + p.Table(name) })
	s, namespace := p.store, p.plan.Namespace
	unstamped := p.change.Unstamped(p.plan)
	return cmp.Or(s.dropViews(p.ctx, p.conn, namespace), p.conn.Script(p.ctx, drops...), s.dropStamps(p.ctx, p.conn, namespace, unstamped))
}

// record brings the catalog and the views up to date.
func (p *publication) record() error {
	s, namespace := p.store, p.plan.Namespace
	var frames []frame.Frame
	for _, t := range p.Targets {
		if t.Op == frame.Put {
			frames = append(frames, t.Result)
		}
	}
	for _, f := range p.catalog.frames {
		if _, loaded := p.index[f.Name]; !loaded && p.Tally[f.Name].Produced > 0 && !slices.Contains(p.change.Dropped, f.Name) {
			frames = append(frames, f)
		}
	}
	if err := s.addNamespace(p.ctx, p.conn, namespace); err != nil {
		return err
	}
	if err := s.saveFrames(p.ctx, p.conn, namespace, p.plan.ID, frames, p.change.Dropped); err != nil {
		return err
	}
	return s.createViews(p.ctx, p.conn, namespace)
}

func (p *publication) Exec(statement string, args ...any) (int64, error) {
	return p.conn.Exec(p.ctx, statement, args...)
}
func (p *publication) Table(name string) string                   { return p.store.table(p.plan.Namespace, name) }
func (p *publication) Labels(labels []string) (string, []any)     { return textList(labels), nil }
func (p *publication) Referrers(string) ([]merge.Referrer, error) { return nil, nil }
func (p *publication) Explain(_ string, err error) error          { return err }

func (p *publication) Rows(query string) ([][]string, error) {
	rows, err := p.conn.Values(p.ctx, query)
	return sqltext.Mapped(rows, func(row []any) []string { return sqltext.Mapped(row, value.Text) }), err
}

func (p *publication) Reject(t *merge.Target, reason merge.Reason) error {
	columns := quotedNames(t.Loaded.ColumnNames())
	rows, err := p.conn.Query(p.ctx, "SELECT "+columns+" FROM "+t.Staged+" WHERE "+p.Marked()+" ORDER BY rowid")
	if err != nil {
		return err
	}
	defer rows.Close()
	fields := t.Loaded.Fields()
	for values, err := range frame.RowsOf(rows.Batches(), fields.Row) {
		if err != nil {
			return err
		}
		row := kit.RowMap(fields, values)
		if err := p.reject(frame.Reject{Frame: t.Loaded.Name, Origin: kit.DescribeRow(t.Loaded, row), Reason: reason(row), Row: row}); err != nil {
			return err
		}
	}
	return nil
}
