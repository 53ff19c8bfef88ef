package xgtclient

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/xgtwire"
	"github.com/graphferry/graphferry/proto/xgtpb"
)

// remote is a frame on xGT. It may have further columns there: see [onWire].
type remote struct {
	frame.Frame
	// catalogued says that the catalog has its definition.
	catalogued bool
	commit     uint64
}

func framesOf(remotes []remote) []frame.Frame {
	frames := make([]frame.Frame, len(remotes))
	for i, r := range remotes {
		frames[i] = r.Frame
	}
	return frames
}

func (c *Client) lookUp(ctx context.Context, namespace, name string) (*xgtpb.AnyFrame, error) {
	reply, err := c.graph.GetFrames(ctx, &xgtpb.GetFramesMetadataRequest{Name: []string{c.fullName(namespace, name)}})
	if err != nil || len(reply.GetContainer()) == 0 {
		return nil, cmp.Or(err, frame.Errorf(frame.ErrNotFound, "xGT has no frame %s", c.fullName(namespace, name)))
	}
	return reply.GetContainer()[0], nil
}

// existingFrames is framesIn for readers, to whom an unknown namespace is an error.
func (c *Client) existingFrames(ctx context.Context, namespace string) ([]remote, error) {
	namespace = cmp.Or(namespace, c.config.Namespace)
	known, err := c.Namespaces(ctx)
	if err != nil || !slices.Contains(known, namespace) {
		return nil, cmp.Or(err, kit.Unknown("namespace", namespace, known))
	}
	return c.describeAll(ctx, namespace)
}

// framesIn describes a namespace's frames. One that does not exist has none.
func (c *Client) framesIn(ctx context.Context, namespace string) ([]remote, error) {
	if known, err := c.Namespaces(ctx); err != nil || !slices.Contains(known, namespace) {
		return nil, err
	}
	return c.describeAll(ctx, namespace)
}

// describeAll lists vertices and tables first, and leaves the catalog out.
func (c *Client) describeAll(ctx context.Context, namespace string) (frames []remote, err error) {
	reply, err := c.graph.GetFrames(ctx, &xgtpb.GetFramesMetadataRequest{NamespaceName: namespace})
	if err != nil {
		return nil, err
	}
	listed, entries := reply.GetContainer(), map[string][]frame.Frame{}
	for _, f := range listed {
		f.Name = within(namespace, f.GetName())
		f.SourceVertex, f.TargetVertex = within(namespace, f.GetSourceVertex()), within(namespace, f.GetTargetVertex())
		if f.GetName() == CatalogFrame {
			if entries, err = c.readCatalog(ctx, namespace); err != nil {
				return nil, err
			}
		}
	}
	stage := func(f *xgtpb.AnyFrame) int { kind, _ := xgtwire.KindOf(f.GetType()); return kind.Stage() }
	slices.SortFunc(listed, func(a, b *xgtpb.AnyFrame) int {
		return cmp.Or(stage(a)-stage(b), cmp.Compare(a.GetName(), b.GetName()))
	})
	for _, f := range listed {
		if _, isFrame := xgtwire.KindOf(f.GetType()); !isFrame || f.GetName() == CatalogFrame || strings.HasPrefix(f.GetName(), markPrefix) {
			continue
		}
		described, err := c.describe(ctx, namespace, f, entries[f.GetName()], frames)
		if err != nil {
			// A frame that another client dropped meanwhile is none of the namespace's.
			if _, gone := c.lookUp(ctx, namespace, f.GetName()); xgtwire.Code(gone) == xgtpb.ErrorCodeEnum_NAME_ERROR {
				continue
			}
			return nil, fmt.Errorf("frame %q: %w", f.GetName(), err)
		}
		frames = append(frames, described)
	}
	return frames, nil
}

// within takes the namespace's own prefix off a name.
func within(namespace, name string) string {
	if in, short := xgtwire.SplitName(name, namespace); in == namespace {
		return short
	}
	return name
}

func (c *Client) describe(ctx context.Context, namespace string, listed *xgtpb.AnyFrame, entries []frame.Frame, earlier []remote) (remote, error) {
	for _, entry := range slices.Backward(entries) {
		if agrees(onWire(entry), listed) {
			return remote{entry, true, listed.GetCommitId()}, nil
		}
	}
	f, defined, err := c.probe(ctx, xgtwire.Ticket{Frame: c.fullName(namespace, listed.GetName())}, listed.GetSchema())
	if err != nil {
		return remote{}, err
	}
	if !defined {
		f = asListed(f, listed, framesOf(earlier))
	}
	if f.Name, f.Wanted = listed.GetName(), ""; f.Kind == frame.Edge {
		f.Source.Frame, f.Target.Frame = listed.GetSourceVertex(), listed.GetTargetVertex()
		if err := kit.Validate([]frame.Frame{f}, framesOf(earlier)...); err != nil {
			f = frame.Frame{Name: f.Name, Kind: frame.Table, Columns: f.Columns}
			f = f.Note("%q is read as a table, as its source or target frame is not in this namespace", f.Name)
			for i := range f.Columns {
				f.Columns[i].Role = frame.Value
			}
		}
	}
	return remote{Frame: f, commit: listed.GetCommitId()}, nil
}

func agrees(wire frame.Frame, listed *xgtpb.AnyFrame) bool {
	sameColumn := func(a, b *xgtpb.Property) bool { return a.GetName() == b.GetName() && sameType(a, b) }
	return xgtwire.FrameTypes[wire.Kind] == listed.GetType() &&
		slices.EqualFunc(xgtwire.SchemaOf(wire.Columns).GetProperty(), listed.GetSchema().GetProperty(), sameColumn) &&
		(wire.Kind != frame.Vertex || wire.Key[0] == listed.GetVertexKey()) &&
		(wire.Kind != frame.Edge || wire.Source.Frame == listed.GetSourceVertex() && wire.Target.Frame == listed.GetTargetVertex())
}

func sameType(a, b *xgtpb.Property) bool {
	leaf, depth := xgtwire.Leaf(a)
	otherLeaf, otherDepth := xgtwire.Leaf(b)
	return leaf == otherLeaf && depth == otherDepth
}

// probe describes what a ticket would give: by the definition that the server sends along, or else as a table.
func (c *Client) probe(ctx context.Context, ticket xgtwire.Ticket, declared *xgtpb.Schema) (f frame.Frame, defined bool, err error) {
	schema, err := c.schemaOf(ctx, ticket)
	if err != nil {
		return f, false, err
	}
	if definition, ok := schema.Metadata().GetValue(xgtwire.DefinitionKey); ok {
		return f, true, json.Unmarshal([]byte(definition), &f)
	}
	f.Kind = frame.Table
	if f.Columns, err = xgtwire.ColumnsOfArrow(schema); err != nil || len(f.Columns) != len(declared.GetProperty()) {
		return f, false, cmp.Or(err, fmt.Errorf("xGT sends %d columns of %d", len(f.Columns), len(declared.GetProperty())))
	}
	names := make([]string, len(f.Columns))
	for i, p := range declared.GetProperty() {
		names[i] = p.GetName()
	}
	for i, name := range (kit.Naming{}).Distinct(names) {
		leaf, _ := xgtwire.Leaf(declared.GetProperty()[i])
		f.Columns[i].Name, f.Columns[i].Property, f.Columns[i].Native = name, name, xgtwire.Native(leaf)
	}
	return f, false, nil
}

// asListed gives a frame that no transfer made the meaning that it has on xGT. The
// ids that xgt_connector copies are known by their name.
func asListed(f frame.Frame, listed *xgtpb.AnyFrame, vertices []frame.Frame) frame.Frame {
	setRole := func(name string, role frame.Role) {
		if at := slices.Index(f.ColumnNames(), name); at >= 0 {
			f.Columns[at].Role, f.Columns[at].Property = role, ""
		}
	}
	end := func(name, column string) frame.End {
		setRole(column, frame.EndKey)
		if of, _ := frame.Find(vertices, name); of.KeyedByID() {
			setRole(column, frame.ID)
		}
		return frame.End{Frame: name, Columns: []string{column}}
	}
	switch f.Kind, _ = xgtwire.KindOf(listed.GetType()); f.Kind {
	case frame.Vertex:
		f.Key, f.Labels, f.Common = []string{listed.GetVertexKey()}, []string{listed.GetName()}, []string{listed.GetName()}
		if key, _ := f.Column(f.Key[0]); key.Name == frame.IDColumn && key.Type == frame.Int.Type() {
			setRole(key.Name, frame.ID)
		}
	case frame.Edge:
		f.Type = listed.GetName()
		f.Source, f.Target = end(listed.GetSourceVertex(), listed.GetSourceKey()), end(listed.GetTargetVertex(), listed.GetTargetKey())
	}
	return f
}
