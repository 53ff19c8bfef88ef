package store

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/store/internal/duck"
)

// Positions picks rows by their place in a frame, which counts from zero in the order of loading.
type Positions struct {
	// List has the places, in the order wanted. If it is nil, Offset and Length
	// give a range; a nil Length has no end.
	List   []int64
	Offset int64
	Length *int64
}

// ReadAt yields some columns of some rows of a frame, from one snapshot. It fails if
// the frame no longer has the columns of f. Each batch is released when yield returns.
func (s *Store) ReadAt(ctx context.Context, namespace string, f frame.Frame, at Positions) iter.Seq2[arrow.RecordBatch, error] {
	return kit.Stream(func(emit func(arrow.RecordBatch) error) error {
		return s.read(ctx, func(conn *duck.Conn) error {
			c, err := s.catalog(ctx, conn, namespace)
			if err != nil {
				return err
			}
			stored, _ := frame.Find(c.frames, f.Name)
			if slices.ContainsFunc(f.Columns, func(wanted frame.Column) bool { return !slices.Contains(stored.Columns, wanted) }) {
				return frame.Errorf(frame.ErrConflict, "%q was dropped or replaced meanwhile", f.Name)
			}
			sql, args := at.query(commas(columnsOf("t", f.ColumnNames())), s.table(c.namespace, f.Name))
			return emitRows(ctx, conn, f.Schema(), emit, sql, args...)
		})
	})
}

// emitRows runs a query whose result has a schema.
func emitRows(ctx context.Context, conn *duck.Conn, schema *arrow.Schema, emit func(arrow.RecordBatch) error, sql string, args ...any) error {
	rows, err := conn.Query(ctx, sql, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	rows.Schema = schema
	for batch, err := range rows.Batches() {
		if err == nil {
			err = emit(batch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// query relies on a plain scan having the order of loading. No column is named rowid.
func (at Positions) query(columns, table string) (sql string, args []any) {
	if at.List != nil {
		return fmt.Sprintf(`SELECT %s FROM (SELECT unnest($1) AS place, generate_subscripts($1, 1) AS turn) wanted
			JOIN (SELECT *, row_number() OVER () - 1 AS rowid FROM %s) t ON t.rowid = wanted.place ORDER BY wanted.turn`, columns, table), []any{at.List}
	}
	sql = "SELECT " + columns + " FROM " + table + " t"
	if at.Length != nil {
		sql += fmt.Sprint(" LIMIT ", min(*at.Length, maxLimit))
	}
	if at.Offset > 0 {
		sql += fmt.Sprint(" OFFSET ", min(at.Offset, maxLimit))
	}
	return sql, nil
}

// maxLimit is within what DuckDB takes for LIMIT and OFFSET, and beyond any frame.
const maxLimit = 1 << 60
