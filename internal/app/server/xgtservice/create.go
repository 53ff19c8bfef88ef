package xgtservice

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/xgtwire"
	"github.com/graphferry/graphferry/proto/xgtpb"
)

// maxColumns caps a frame's width.
const maxColumns = 10_000

// CreateFrame creates the frame's namespace too, if need be.
func (s *Service) CreateFrame(ctx context.Context, r *xgtpb.CreateFrameRequest) (*xgtpb.GetFramesMetadataResponse, error) {
	namespace, name := xgtwire.SplitName(r.GetName(), sessionOf(ctx).namespace())
	if err := errors.Join(asNameError(errors.Join(xgtwire.CheckNamespace(namespace), xgtwire.CheckName(name))), refuseLabels(r)); err != nil {
		return nil, err
	}
	full := xgtwire.FullName(namespace, name)
	if _, err := s.find(ctx, full); err == nil {
		return nil, frame.Errorf(frame.ErrExists, "the frame %s exists already", full)
	}
	f, err := s.define(ctx, namespace, name, r)
	if err != nil {
		return nil, err
	}
	plan, err := s.store.Fit(ctx, frame.Plan{ID: rand.Text(), Namespace: namespace, Mode: frame.Create, Origin: origin, Frames: []frame.Frame{f}})
	if err != nil {
		return nil, err
	}
	if _, err := s.load(ctx, plan, nil, func(frame.Load) error { return nil }); err != nil {
		return nil, err
	}
	return s.GetFrames(ctx, &xgtpb.GetFramesMetadataRequest{Name: []string{full}})
}

// load begins a load, lets fill write to it, and commits it or leaves nothing of it.
func (s *Service) load(ctx context.Context, plan frame.Plan, reject func(frame.Reject) error, fill func(frame.Load) error) (frame.Outcome, error) {
	load, err := s.store.Begin(ctx, plan, reject)
	if err != nil {
		return frame.Outcome{}, err
	}
	defer load.Close()
	defer load.Abort(context.WithoutCancel(ctx)) //nolint:errcheck // the next load discards what is left
	if err := fill(load); err != nil {
		return frame.Outcome{}, err
	}
	return load.Commit(ctx)
}

// define gives a vertex frame the label of its name, and an edge frame that type, as xGT's Cypher sees them.
func (s *Service) define(ctx context.Context, namespace, name string, r *xgtpb.CreateFrameRequest) (f frame.Frame, err error) {
	kind, ok := xgtwire.KindOf(r.GetType())
	if !ok {
		return f, frame.Errorf(frame.ErrUnsupported, "frames of type %s are not implemented", r.GetType())
	}
	f = frame.Frame{Name: name, Kind: kind, Origin: origin}
	if f.Columns, err = columnsOf(r.GetSchema()); err != nil {
		return f, err
	}
	switch kind {
	case frame.Vertex:
		key, err := keyColumn(f, r.GetVertexKey())
		if err != nil {
			return f, err
		}
		f.Key, f.Labels, f.Common = []string{key.Name}, []string{name}, []string{name}
	case frame.Edge:
		if f.Source, err = s.defineEnd(ctx, namespace, f, r.GetSourceVertex(), r.GetSourceKey()); err != nil {
			return f, err
		}
		f.Type = name
		f.Target, err = s.defineEnd(ctx, namespace, f, r.GetTargetVertex(), r.GetTargetKey())
	}
	return f, err
}

func columnsOf(schema *xgtpb.Schema) (columns []frame.Column, err error) {
	if count := len(schema.GetProperty()); count == 0 || count > maxColumns {
		return nil, frame.Errorf(frame.ErrUsage, "a frame must have 1 to %d columns", maxColumns)
	}
	for _, p := range schema.GetProperty() {
		c, err := xgtwire.ColumnOf(p)
		switch {
		case err != nil:
			return nil, err
		case p.GetDescription() != "":
			return nil, frame.Errorf(frame.ErrUnsupported, "descriptions of columns are not implemented")
		case c.Name == "" || slices.ContainsFunc(columns, func(other frame.Column) bool { return other.Name == c.Name }):
			return nil, xgtwire.Errorf(xgtpb.ErrorCodeEnum_NAME_ERROR, "each column needs a name of its own, which %q is not", c.Name)
		}
		columns = append(columns, c)
	}
	return columns, nil
}

func keyColumn(f frame.Frame, index uint32) (*frame.Column, error) {
	if int(index) >= len(f.Columns) {
		return nil, frame.Errorf(frame.ErrUsage, "the frame has no column %d to be a key", index)
	}
	key := &f.Columns[index]
	if key.Type.Depth > 0 {
		return nil, xgtwire.Errorf(xgtpb.ErrorCodeEnum_TYPE_ERROR, "column %q is a list or a point, which cannot be a key", key.Name)
	}
	return key, nil
}

// defineEnd makes one of an edge frame's columns the key of an end.
func (s *Service) defineEnd(ctx context.Context, namespace string, edges frame.Frame, vertexFrame string, index uint32) (end frame.End, err error) {
	vertices, err := s.find(ctx, vertexFrame)
	if err != nil {
		return end, err
	}
	column, err := keyColumn(edges, index)
	switch {
	case err != nil:
		return end, err
	case vertices.Kind != frame.Vertex:
		return end, xgtwire.Errorf(xgtpb.ErrorCodeEnum_TYPE_ERROR, "%s is not a vertex frame", vertexFrame)
	case vertices.namespace != namespace:
		return end, frame.Errorf(frame.ErrUnsupported, "edges between namespaces are not implemented: %s is not in %s", vertexFrame, namespace)
	}
	if key, _ := vertices.Column(vertices.Key[0]); key.Type != column.Type {
		return end, xgtwire.Errorf(xgtpb.ErrorCodeEnum_TYPE_ERROR,
			"column %q is %s, but the key of %s is %s", column.Name, column.Type, vertexFrame, key.Type)
	}
	column.Role = frame.EndKey
	return frame.End{Frame: vertices.stored.Name, Columns: []string{column.Name}}, nil
}
