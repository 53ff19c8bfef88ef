package xgtclient

import (
	"cmp"
	"context"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/xgtwire"
	"github.com/graphferry/graphferry/proto/xgtpb"
)

// The official client has the server try a creation once, and a drop ten times, if another transaction is in the way.
const createAttempts, dropAttempts = 1, 10

func attempts(count int64) map[string]*xgtpb.ConfigValue {
	return map[string]*xgtpb.ConfigValue{"attempts": intValue(count)}
}

func intValue(n int64) *xgtpb.ConfigValue {
	return &xgtpb.ConfigValue{Value: &xgtpb.ConfigValue_IntValue{IntValue: n}}
}

func boolValue(truth bool) *xgtpb.ConfigValue {
	return &xgtpb.ConfigValue{Value: &xgtpb.ConfigValue_BoolValue{BoolValue: truth}}
}

// fullName names a frame of a namespace, or with an empty one of the default.
func (c *Client) fullName(namespace, name string) string {
	return xgtwire.FullName(cmp.Or(namespace, c.config.Namespace), name)
}

// Namespaces lists the namespaces that the user may see.
func (c *Client) Namespaces(ctx context.Context) ([]string, error) {
	reply, err := c.graph.GetNamespaces(ctx, &xgtpb.GetNamespacesRequest{})
	return reply.GetNamespaceName(), err
}

// CreateNamespace creates a namespace, unless it is there.
func (c *Client) CreateNamespace(ctx context.Context, name string) error {
	if known, err := c.Namespaces(ctx); err != nil || slices.Contains(known, name) {
		return err
	}
	_, err := c.graph.CreateNamespace(ctx, &xgtpb.CreateNamespaceRequest{Name: name, Kwargs: attempts(createAttempts)})
	if err != nil {
		if known, _ := c.Namespaces(ctx); slices.Contains(known, name) {
			return nil // another client was quicker
		}
	}
	return err
}

// DropNamespace drops a namespace, if it is there. Only with force does it drop frames.
func (c *Client) DropNamespace(ctx context.Context, name string, force bool) error {
	_, err := c.graph.DeleteNamespace(ctx, &xgtpb.DeleteNamespaceRequest{Name: name, ForceDrop: force, Kwargs: attempts(dropAttempts)})
	return err
}

// CreateFrame creates an empty table, vertex or edge frame with the nearest of
// xGT's types. It is for [Client.Insert]: a transfer creates its own frames.
func (c *Client) CreateFrame(ctx context.Context, namespace string, f frame.Frame) error {
	request := &xgtpb.CreateFrameRequest{
		Name: c.fullName(namespace, f.Name), Type: xgtwire.FrameTypes[f.Kind], Schema: xgtwire.SchemaOf(f.Columns), Kwargs: attempts(createAttempts),
	}
	var err error
	index := func(key []string) uint32 {
		if len(key) != 1 || !slices.Contains(f.ColumnNames(), key[0]) {
			err = frame.Errorf(frame.ErrUsage, "frame %q: a key on xGT must be exactly one of the frame's columns, and %q is not", f.Name, key)
			return 0
		}
		return uint32(slices.Index(f.ColumnNames(), key[0]))
	}
	switch f.Kind {
	case frame.Vertex:
		request.VertexKey = index(f.Key)
	case frame.Edge:
		request.SourceVertex, request.SourceKey = c.fullName(namespace, f.Source.Frame), index(f.Source.Columns)
		request.TargetVertex, request.TargetKey = c.fullName(namespace, f.Target.Frame), index(f.Target.Columns)
	}
	if err == nil {
		_, err = c.graph.CreateFrame(ctx, request)
	}
	return err
}

// unlessThere forgives a failure to create a frame if that is there, as another client or an earlier attempt may have been quicker.
func (c *Client) unlessThere(ctx context.Context, namespace, name string, failure error) error {
	if failure != nil {
		if _, err := c.lookUp(ctx, namespace, name); err == nil {
			return nil
		}
	}
	return failure
}

// DropFrames drops those of the frames that are there, together. Edge frames must go with or before their ends.
func (c *Client) DropFrames(ctx context.Context, namespace string, names ...string) error {
	if len(names) == 0 {
		return nil
	}
	request := &xgtpb.DeleteFramesRequest{Kwargs: attempts(dropAttempts)}
	for _, name := range names {
		request.Name = append(request.Name, c.fullName(namespace, name))
	}
	_, err := c.graph.DeleteFrames(ctx, request)
	return err
}

// Count counts a frame's rows.
func (c *Client) Count(ctx context.Context, namespace, name string) (int64, error) {
	reply, err := c.graph.GetFrameSize(ctx, &xgtpb.GetFrameSizeRequest{Name: c.fullName(namespace, name)})
	return int64(reply.GetSize()), err
}
