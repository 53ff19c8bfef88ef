package xgtclient

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/stall"
	"github.com/graphferry/graphferry/proto/xgtpb"
)

// xGT stores no positions, so a load cannot be resumed. But an append that would add its rows twice
// if it ran again leaves a mark until it has finished: an empty table frame, named after its origin.
const markPrefix = "graphferry_unfinished_"

func (l *load) needsMark() bool {
	return l.plan.Origin != "" && naming.Clean(l.markName()) == l.markName() && slices.ContainsFunc(l.plan.Frames, l.plan.Doubles)
}

func (l *load) markName() string { return markPrefix + l.plan.Origin }

func (l *load) mark(ctx context.Context) error {
	if !l.needsMark() {
		return nil
	}
	return stall.Outlast(ctx, func() error {
		if _, err := l.client.lookUp(ctx, l.plan.Namespace, l.markName()); !errors.Is(err, frame.ErrNotFound) {
			return err
		}
		l.marked = true
		err := l.client.CreateFrame(ctx, l.plan.Namespace, frame.Frame{Name: l.markName(), Kind: frame.Table, Columns: catalogTable.Columns[:1]})
		return l.client.unlessThere(ctx, l.plan.Namespace, l.markName(), err)
	})
}

func (l *load) unmark(ctx context.Context) error {
	if !l.needsMark() {
		return nil
	}
	return stall.Outlast(ctx, func() error { return l.client.DropFrames(ctx, l.plan.Namespace, l.markName()) })
}

// Unfinished lists the appends that have left their mark in a namespace. It knows just their origins.
func (c *Client) Unfinished(ctx context.Context, namespace string) (pending []frame.Pending, err error) {
	namespace = cmp.Or(namespace, c.config.Namespace)
	if known, err := c.Namespaces(ctx); err != nil || !slices.Contains(known, namespace) {
		return nil, err
	}
	reply, err := c.graph.GetFrames(ctx, &xgtpb.GetFramesMetadataRequest{NamespaceName: namespace})
	for _, f := range reply.GetContainer() {
		if origin, isMark := strings.CutPrefix(within(namespace, f.GetName()), markPrefix); isMark {
			pending = append(pending, frame.Pending{Plan: frame.Plan{ID: origin, Namespace: namespace, Mode: frame.Append, Origin: origin}})
		}
	}
	return pending, err
}
