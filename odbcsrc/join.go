package odbcsrc

import (
	"context"
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/odbcsrc/internal/dialect"
)

// Sharing says that the database merges a model's rows, in the transaction that publishes them.
func (db *DB) Sharing() frame.Sharing { return frame.Sharing{Merges: true} }

// checkShared refuses what the database could not settle by itself.
func (db *DB) checkShared(plan frame.Plan) error {
	refuse := func(format string, args ...any) error {
		return frame.Errorf(frame.ErrUnsupported, "several machines cannot make this load: %s. Copy on one machine", fmt.Sprintf(format, args...))
	}
	if !db.transactions {
		return refuse("%s has no transactions, so a batch could be written twice", db.dialect.Title)
	}
	for _, f := range plan.Frames {
		if _, vary := f.LabelsColumn(); f.Partial && vary {
			return refuse("the model gives the vertices of %q different labels, which %s cannot merge", f.Name, db.dialect.Title)
		}
		if latest, has := f.Fields().Property(f.LatestBy); has && db.dialect.Stored(latest.Variants[0].Type) != latest.Variants[0].Type {
			return refuse("%s keeps %s.%s as text, so it cannot tell which row is the latest", db.dialect.Title, f.Name, f.LatestBy)
		}
	}
	return nil
}

// Join attaches to an unfinished load, beside other processes.
func (db *DB) Join(ctx context.Context, plan frame.Plan, reject func(frame.Reject) error) (frame.Load, error) {
	l := db.newLoad(plan)
	l.reject = reject
	err := l.write(ctx, func(s session) error {
		c, err := s.catalog(plan.Namespace)
		if err != nil {
			return err
		}
		stored, _, err := l.readHead(s, c)
		switch {
		case err != nil:
			return err
		case stored == nil:
			return errGone
		case stored.Receipt != nil:
			return nil
		}
		p, err := s.arrange(l.plan, c)
		if err != nil {
			return err
		}
		l.targets = p.targets
		return l.checkStaged(*stored, l.targets)
	})
	if err != nil {
		return nil, err
	}
	return joinedLoad{l}, nil
}

type joinedLoad struct{ *load }

// Close does not mark the load as abandoned.
func (l joinedLoad) Close() error {
	l.ended.Store(true)
	return nil
}

// mergesRows reports whether no spool has merged the rows of the plan's partial frames. Their
// places then start with their chunks' ranks, and so are in the input's order.
func (l *load) mergesRows() bool { return l.plan.Shared && l.plan.Merging() }

// mergeRows puts one row in the place of those that share an identity. Its place is negative.
func (p *publication) mergeRows(t *target) error {
	f := t.Loaded
	if !f.Partial || !p.load.mergesRows() {
		return nil
	}
	names := stagedNames(len(f.Columns))
	columns, place := p.cols("s", names), p.col("s", placeColumn)
	group := "PARTITION BY " + commas(p.cols("s", t.stagedOf(f.Identity())))
	repeated, err := p.fillMarks([]string{placeColumn}, fmt.Sprintf("SELECT %s FROM (SELECT %[1]s, COUNT(*) OVER (%s) AS n FROM %s s) s WHERE n > 1", place, group, p.staged(t)))
	if err != nil || repeated == 0 {
		return err
	}
	picks := slices.Clone(columns)
	for _, field := range f.Fields() {
		own := mapped(field.Variants, func(v frame.Variant) string { return columns[v.Column] })
		order := slices.Concat([]string{"CASE WHEN " + anyValue(own) + " THEN 0 ELSE 1 END"}, p.latestFirst(f, columns), []string{place + " DESC"})
		for _, at := range field.Columns() {
			if !slices.Contains(f.Identity(), f.Columns[at].Name) {
				picks[at] = fmt.Sprintf("FIRST_VALUE(%s) OVER (%s ORDER BY %s) AS %s", columns[at], group, commas(order), p.dialect.Quote(names[at]))
			}
		}
	}
	err = p.script(
		fmt.Sprintf("INSERT INTO %[1]s (%[2]s) SELECT %[3]s, -1 - %[4]s FROM (SELECT %[5]s, %[4]s, ROW_NUMBER() OVER (%[6]s ORDER BY %[4]s) AS n FROM %[1]s s WHERE %[7]s) s WHERE n = 1",
			p.staged(t), commas(p.qualified("", append(names, placeColumn))), commas(columns), place, commas(picks), group, p.isMarked()),
		"DELETE FROM "+p.staged(t)+" WHERE "+p.isMarked())
	if err != nil {
		return err
	}
	left, err := p.count(p.staged(t))
	p.counts.Add(f.Name, merged(p.remaining(t)-left))
	return err
}

// latestFirst orders the rows of a frame by its LatestBy, with nulls last.
func (p *publication) latestFirst(f frame.Frame, columns []string) []string {
	latest, has := f.Fields().Property(f.LatestBy)
	if !has {
		return nil
	}
	v := latest.Variants[0]
	order := []string{"CASE WHEN " + columns[v.Column] + " IS NULL THEN 1 ELSE 0 END", dialect.Apply(p.dialect.Ordered[v.Type.Base], columns[v.Column]) + " DESC"}
	if v.Nanos >= 0 {
		order = append(order, "COALESCE("+columns[v.Nanos]+", 0) DESC")
	}
	return order
}
