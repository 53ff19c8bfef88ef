package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	graphcatalog "github.com/graphferry/graphferry/internal/lib/cypher/catalog"
	"github.com/graphferry/graphferry/internal/lib/cypher/compile"
	"github.com/graphferry/graphferry/store/internal/duck"
)

// Procedure is what Cypher calls with CALL name(…) YIELD ….
type Procedure struct {
	Name string
	// Node, unless it is empty, is the name under which it yields the vertex that each row is about.
	Node string
	// Columns are the others that it yields, each with a name and a type.
	Columns []frame.Column
	// Run gives the rows, once for each CALL in a query. Queries may run it at the same time.
	Run func(context.Context, Call) error
}

// Call is one run of a procedure.
type Call struct {
	// Args are the values in its brackets, as package value has them.
	Args []any
	// Frames are those of the query's namespace.
	Frames []frame.Frame
	// Source reads them. It fails with [frame.ErrConflict] if one has changed since the query began.
	Source frame.Source
	// Yield adds rows, which have the procedure's columns. If it yields a node, they start with the key
	// columns of a vertex frame, which is named; if not, the name is empty. Yield is for one goroutine.
	Yield func(vertices string, rows arrow.RecordBatch) error
}

// Procedures lets Cypher call further procedures.
func Procedures(procedures ...Procedure) Option {
	return func(c *config) { c.procedures = append(c.procedures, procedures...) }
}

// call runs a procedure, and puts its rows in temporary tables: one for each vertex frame.
func (s *Store) call(ctx context.Context, conn *duck.Conn, namespace, name string, args []any) ([]compile.Yielded, error) {
	p := s.procedures[slices.IndexFunc(s.procedures, func(p Procedure) bool { return p.Name == name })]
	c, err := s.existingCatalog(ctx, conn, namespace)
	if err != nil {
		return nil, err
	}
	var tables []compile.Yielded
	yield := func(vertices string, rows arrow.RecordBatch) error {
		f, key, err := p.rowsOf(vertices, c.frames)
		if err == nil {
			err = f.CheckBatch(rows)
		}
		if err != nil {
			return err
		}
		at := slices.IndexFunc(tables, func(t compile.Yielded) bool { return t.Frame == vertices })
		if at < 0 {
			at = len(tables)
			tables = append(tables, compile.Yielded{Table: duck.Name("temp", "main", "yield"+rand.Text()), Frame: vertices, Key: key})
			if err := conn.Script(ctx, createTempTable(tables[at].Table, f.Columns)); err != nil {
				return err
			}
		}
		tables[at].Rows += rows.NumRows()
		return conn.Append(ctx, tables[at].Table, rows)
	}
	if err := p.Run(ctx, Call{Args: args, Frames: c.frames, Source: snapshot{s, c}, Yield: yield}); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return tables, nil
}

// rowsOf describes what the procedure yields for a vertex frame, and names the columns that have its key.
func (p Procedure) rowsOf(vertices string, frames []frame.Frame) (rows frame.Frame, key []string, err error) {
	rows = frame.Frame{Name: p.Name, Kind: frame.Table}
	if p.Node != "" {
		f, found := frame.Find(frames, vertices)
		if !found || f.Kind != frame.Vertex {
			return rows, nil, frame.Errorf(frame.ErrNotFound, "there are no vertices named %q", vertices)
		}
		for _, name := range f.Key {
			column, _ := f.Column(name)
			rows.Columns = append(rows.Columns, frame.Column{Name: p.Node + "." + name, Type: column.Type})
		}
	}
	key = rows.ColumnNames()
	rows.Columns = append(rows.Columns, p.Columns...)
	return rows, key, nil
}

// snapshot is one namespace of a store, as a query sees it.
type snapshot struct {
	frame.Source
	seen catalog
}

// Frames fails for a frame that has changed since. From then on, Read sees to that.
func (s snapshot) Frames(ctx context.Context, sel frame.Selection) ([]frame.Frame, error) {
	sel.Namespace = cmp.Or(sel.Namespace, s.seen.namespace)
	frames, err := s.Source.Frames(ctx, sel)
	for _, f := range frames {
		var r reading
		if json.Unmarshal(f.Spec, &r) == nil && sel.Namespace == s.seen.namespace && r.Revision != s.seen.revisions[f.Name] {
			return nil, frame.Errorf(frame.ErrConflict, "%q changed while the query ran: run it again", f.Name)
		}
	}
	return frames, err
}

// Read takes a scan that names no namespace for one of the query's.
func (s snapshot) Read(ctx context.Context, scan frame.Scan, part frame.Part, from frame.Position) iter.Seq2[frame.Chunk, error] {
	scan.Selection.Namespace = cmp.Or(scan.Selection.Namespace, s.seen.namespace)
	return s.Source.Read(ctx, scan, part, from)
}

// ownProcedures are those that every store has.
var ownProcedures = []Procedure{
	listing("db.labels", "label", func(f graphcatalog.Frame) []string { return tagsIf(f, frame.Vertex) }),
	listing("db.relationshipTypes", "relationshipType", func(f graphcatalog.Frame) []string { return tagsIf(f, frame.Edge) }),
	listing("db.propertyKeys", "propertyKey", func(f graphcatalog.Frame) []string { return f.Properties() }),
}

func tagsIf(f graphcatalog.Frame, kind frame.Kind) []string {
	if f.Kind != kind {
		return nil
	}
	return slices.Concat(f.Always, f.Sometimes)
}

// listing is a procedure that yields, once each, the names that the vertex and edge frames have.
func listing(name, column string, namesIn func(graphcatalog.Frame) []string) Procedure {
	columns := []frame.Column{{Name: column, Type: frame.Text.Type()}}
	return Procedure{Name: name, Columns: columns, Run: func(_ context.Context, call Call) error {
		if len(call.Args) > 0 {
			return frame.Errorf(frame.ErrUsage, "the procedure takes no arguments")
		}
		var names []string
		for _, f := range graphcatalog.New(call.Frames).Frames {
			if f.Kind != frame.Table {
				names = append(names, namesIn(f)...)
			}
		}
		slices.Sort(names)
		builder := kit.NewBuilder(memory.DefaultAllocator, frame.Frame{Columns: columns})
		defer builder.Release()
		for _, name := range slices.Compact(names) {
			if err := builder.Append([]any{name}); err != nil {
				return err
			}
		}
		rows := builder.Batch()
		defer rows.Release()
		return call.Yield("", rows)
	}}
}
