package store

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/kept"
	"github.com/graphferry/graphferry/store/internal/duck"
)

// Ask runs a query that reads a namespace. For Cypher see [Store.RunJob].
// SQL is one statement in DuckDB's dialect, with $name parameters.
func (s *Store) Ask(ctx context.Context, namespace string, query frame.Query) (frame.Answer, error) {
	if query.Language == frame.Cypher {
		return s.askCypher(ctx, namespace, query)
	}
	r, err := s.startSQL(ctx, namespace, query, query.Text)
	if err != nil {
		return frame.Answer{}, err
	}
	answer := frame.Answer{Rows: frame.RowsOf(r.batches(asItIs), sqlRow), Close: r.close}
	for _, field := range r.rows.Schema.Fields() {
		answer.Columns = append(answer.Columns, field.Name)
	}
	return answer, nil
}

// RunSQL is [Store.Ask] for SQL whose rows are wanted in Arrow, with DuckDB's own types. They can be read until use returns.
func (s *Store) RunSQL(ctx context.Context, namespace string, query frame.Query,
	use func(*arrow.Schema, iter.Seq2[arrow.RecordBatch, error]) error,
) error {
	r, err := s.startSQL(ctx, namespace, query, query.Text)
	if err != nil {
		return err
	}
	defer r.close()
	return use(r.rows.Schema, r.batches(asItIs))
}

func sqlRow(batch arrow.RecordBatch, i int) ([]any, error) {
	row, err := value.RowAt(batch, i)
	withInfinity(row)
	return row, err
}

// infinities has DuckDB's infinity, as it reads in the timestamps of other units, with the one that values know.
var infinities = func() map[time.Time]time.Time {
	all := map[time.Time]time.Time{}
	for _, unit := range []arrow.TimeUnit{arrow.Second, arrow.Millisecond, arrow.Nanosecond} {
		for _, end := range []arrow.Timestamp{math.MaxInt64, -math.MaxInt64} {
			all[end.ToTime(unit)] = end.ToTime(arrow.Microsecond)
		}
	}
	return all
}()

// withInfinity changes lists and maps in place.
func withInfinity(v any) any {
	switch v := v.(type) {
	case value.LocalDateTime:
		if end, endless := infinities[v.Time]; endless {
			return value.LocalDateTime{Time: end}
		}
	case []any:
		for i, item := range v {
			v[i] = withInfinity(item)
		}
	case map[string]any:
		for key, item := range v {
			v[key] = withInfinity(item)
		}
	}
	return v
}

// startSQL runs SQL with a query's parameters, on a snapshot.
func (s *Store) startSQL(ctx context.Context, namespace string, query frame.Query, sql string) (*running, error) {
	if query.Language != frame.SQL {
		return nil, frame.Errorf(frame.ErrUnsupported, "the store runs Cypher and SQL, not %q", query.Language)
	}
	return s.startQuery(ctx, func(r *running) (err error) {
		if err := r.conn.Script(r.ctx, "BEGIN TRANSACTION READ ONLY"); err != nil {
			return err
		}
		if _, err := s.existingCatalog(r.ctx, r.conn, namespace); err != nil {
			return err
		}
		if err := r.conn.Script(r.ctx, "USE "+duck.Name(s.database, cmp.Or(namespace, DefaultNamespace))); err != nil {
			return err
		}
		if r.rows, err = r.conn.Query(r.ctx, sql, duck.Named(query.Params)); err == nil {
			r.rows.Foreign = true
		}
		return err
	})
}

// sqlFrames describes a query's result, without running it.
func (s *Store) sqlFrames(ctx context.Context, sel frame.Selection) ([]frame.Frame, error) {
	r, err := s.startSQL(ctx, sel.Namespace, sel.Query, "DESCRIBE "+sel.Query.Text)
	if err != nil {
		return nil, err
	}
	defer r.close()
	f := frame.Frame{Name: frame.ResultFrame, Kind: frame.Table}
	for row, err := range frame.RowsOf(r.batches(asItIs), value.RowAt) {
		if err != nil {
			return nil, err
		}
		name, native := row[0].(string), row[1].(string)
		t, ok := typeOfSQL(native)
		if !ok {
			return nil, frame.Errorf(frame.ErrUnsupported, "column %q is %s, which is not a supported type: cast it in the query", name, native)
		}
		f.Columns = append(f.Columns, frame.Column{Name: name, Type: t})
	}
	f = f.WithColumnNames(kit.Naming{}.Distinct(f.ColumnNames()))
	for i := range f.Columns {
		f.Columns[i].Property = f.Columns[i].Name
	}
	return kit.ResultTable(sel, f)
}

// keepSQL runs a selection's query. It rejects the rows that have a date or time which DuckDB holds and no frame does.
func (s *Store) keepSQL(ctx context.Context, sel frame.Selection, f frame.Frame, into *kept.Result) error {
	casts := join(f.Columns, ", ", func(i int, c frame.Column) string { return fmt.Sprintf("#%d::%s", i+1, SQLType(c.Type)) })
	sql := "SELECT " + casts + " FROM (" + strings.TrimRight(sel.Query.Text, "; \t\r\n") + "\n)"
	if sel.Sample > 0 {
		sql += fmt.Sprint(" LIMIT ", sel.Sample)
	}
	r, err := s.startSQL(ctx, sel.Namespace, sel.Query, sql)
	if err != nil {
		return err
	}
	defer r.close()
	r.rows.Schema = f.Schema()
	for batch, err := range r.batches(asItIs) {
		if err == nil {
			err = keepChecked(into, f, batch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func keepChecked(into *kept.Result, f frame.Frame, batch arrow.RecordBatch) error {
	if !slices.ContainsFunc(batch.Columns(), func(c arrow.Array) bool { return !value.Ordinary(c) }) {
		return into.Add(f, batch)
	}
	rows, fields := make([][]any, batch.NumRows()), f.Fields()
	for i := range rows {
		rows[i], _ = fields.Row(batch, i) // only a zone can fail, and a result has none
	}
	return into.AddValues(f, rows)
}
