package connector

import (
	"context"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// Engine is where graphs are analysed: xGT, or the embedded store.
type Engine interface {
	frame.Source
	frame.Sink
}

// Connector moves graphs between an engine and a database. It closes neither.
type Connector struct {
	engine   Engine
	database frame.Source
	options  []Option
}

// New pairs an engine with a database. The options apply to every call, before the call's own.
func New(engine Engine, database frame.Source, options ...Option) *Connector {
	return &Connector{engine, database, options}
}

func (c *Connector) with(options []Option, last ...Option) []Option {
	return slices.Concat(c.options, options, last)
}

// TransferToXGT copies labels and relationship types into the engine; with
// neither, the whole graph. It does the work of [Connector.GetXGTSchemas],
// [Connector.CreateXGTSchemas] and [Connector.CopyDataToXGT] as one load.
func (c *Connector) TransferToXGT(ctx context.Context, vertices, edges []string, options ...Option) (Report, error) {
	return Copy(ctx, c.database, c.engine, c.with(options, Vertices(vertices...), Edges(edges...))...)
}

// TransferQueryToXGT copies a query's result into the engine.
func (c *Connector) TransferQueryToXGT(ctx context.Context, query frame.Query, options ...Option) (Report, error) {
	return Copy(ctx, c.database, c.engine, c.with(options, Query(query))...)
}

// TransferFromXGT copies frames from the engine to the database; with none named, all of them.
func (c *Connector) TransferFromXGT(ctx context.Context, vertices, edges []string, options ...Option) (Report, error) {
	sink, writable := c.database.(frame.Sink)
	if !writable {
		return Report{}, frame.Errorf(frame.ErrUnsupported, "%s cannot be written to", c.database.Name())
	}
	return Copy(ctx, c.engine, sink, c.with(options, Vertices(vertices...), Edges(edges...), swapNamespaces)...)
}

// swapNamespaces makes Namespace mean the engine's in both directions.
func swapNamespaces(s *settings) {
	s.Plan.Namespace, s.Selection.Namespace = s.Selection.Namespace, s.Plan.Namespace
}

// GetXGTSchemas works out the frames that TransferToXGT would make. It does not use the engine.
func (c *Connector) GetXGTSchemas(ctx context.Context, vertices, edges []string, options ...Option) (Schemas, error) {
	return Describe(ctx, c.database, c.with(options, Vertices(vertices...), Edges(edges...))...)
}

// CreateXGTSchemas creates the frames, empty.
func (c *Connector) CreateXGTSchemas(ctx context.Context, schemas Schemas, options ...Option) error {
	t, err := newTransfer(noRows{c.database}, c.engine, c.with(options, MaxDeletes(frame.AnyDeletes))) // as it brings no rows
	if err != nil {
		return err
	}
	_, err = t.run(ctx, func() (Schemas, error) { return schemas, nil })
	return err
}

type noRows struct{ frame.Source }

func (noRows) Split(context.Context, frame.Scan) ([]frame.Part, error) { return nil, nil }

// CopyDataToXGT fills the frames that CreateXGTSchemas made. Unless the mode keeps
// rows, it refuses frames that have some. It fails with [frame.ErrOutgrown] if the source
// has gained labels or properties since GetXGTSchemas.
func (c *Connector) CopyDataToXGT(ctx context.Context, schemas Schemas, options ...Option) (Report, error) {
	t, err := newTransfer(c.database, c.engine, c.with(options))
	if err != nil {
		return Report{}, err
	}
	if !t.Plan.Mode.Keeps() {
		if err := c.checkEmpty(t.limited(ctx), t.Plan.Namespace, schemas); err != nil {
			return Report{}, err
		}
		t.Plan.Mode = frame.Append
	}
	return t.run(ctx, func() (Schemas, error) { return schemas, nil })
}

func (c *Connector) checkEmpty(ctx context.Context, namespace string, schemas Schemas) error {
	existing, err := c.engine.Frames(ctx, frame.Selection{Namespace: namespace})
	if err != nil {
		return err
	}
	for _, f := range schemas.Frames {
		at := slices.IndexFunc(existing, func(old frame.Frame) bool { return old.Wanted == f.Name || old.Wanted == "" && old.Name == f.Name })
		if at < 0 {
			return frame.Errorf(frame.ErrNotFound, "the target has no %q: call CreateXGTSchemas first", f.Name)
		}
		if existing[at].Rows > 0 {
			return frame.Errorf(frame.ErrExists, "%q has rows already: choose the append, upsert or update mode", f.Name)
		}
	}
	return nil
}
