package xgtclient

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/xgtwire"
)

// CatalogFrame is the table frame that holds, in each namespace, the definitions of the frames that transfers made.
const CatalogFrame = "graphferry_catalog"

const catalogFormat = 1

// Rows are only ever added to the catalog, so that clients cannot undo each other's.
// A frame's entry is the last one that agrees with the columns that it has now.
var catalogTable = frame.Frame{Name: CatalogFrame, Kind: frame.Table, Columns: []frame.Column{
	{Name: "frame", Type: frame.Text.Type()}, {Name: "format", Type: frame.Int.Type()}, {Name: "definition", Type: frame.Text.Type()},
}}

// readCatalog gives each frame's entries, oldest first.
func (c *Client) readCatalog(ctx context.Context, namespace string) (map[string][]frame.Frame, error) {
	entries := map[string][]frame.Frame{}
	for row, err := range frame.RowsOf(c.Rows(ctx, namespace, CatalogFrame), value.RowAt) {
		if err != nil {
			return nil, err
		}
		var f frame.Frame
		if len(row) == len(catalogTable.Columns) && row[1] != int64(catalogFormat) {
			return nil, frame.Errorf(frame.ErrUnsupported, "%s has format %v, and this graphferry reads format %d: upgrade graphferry",
				c.fullName(namespace, CatalogFrame), row[1], catalogFormat)
		}
		if json.Unmarshal([]byte(value.Text(row[len(row)-1])), &f) != nil || !wellFormed(f) {
			return nil, frame.Errorf(frame.ErrData, "%s has a row that is not a frame's definition: fix that row, or use another namespace",
				c.fullName(namespace, CatalogFrame))
		}
		entries[f.Name] = append(entries[f.Name], f)
	}
	return entries, nil
}

// wellFormed checks all of an entry but its ends' frames.
func wellFormed(f frame.Frame) bool {
	if f.Kind == frame.Edge {
		if len(f.Source.Columns) == 0 || len(f.Target.Columns) == 0 {
			return false
		}
		f.Kind, f.Key = frame.Table, slices.Concat(f.Key, f.Source.Columns, f.Target.Columns)
	}
	return kit.Validate([]frame.Frame{f}) == nil
}

// record adds definitions to a namespace's catalog, which it creates if need be.
func (c *Client) record(ctx context.Context, namespace string, frames []frame.Frame) error {
	if len(frames) == 0 {
		return nil
	}
	if _, err := c.lookUp(ctx, namespace, CatalogFrame); err != nil {
		if err := c.unlessThere(ctx, namespace, CatalogFrame, c.CreateFrame(ctx, namespace, catalogTable)); err != nil {
			return err
		}
	}
	builder := kit.NewBuilder(c.config.Allocator, catalogTable)
	defer builder.Release()
	for _, f := range frames {
		definition, err := json.Marshal(f.Definition())
		if err == nil {
			err = builder.Append([]any{f.Name, int64(catalogFormat), string(definition)})
		}
		if err != nil {
			return err
		}
	}
	rows := builder.Batch()
	defer rows.Release()
	return outlastConflicts(ctx, func() error {
		_, err := c.Insert(ctx, namespace, CatalogFrame, rows.Schema(), xgtwire.Of(rows), InsertOptions{OnMissing: frame.MissingCreate})
		return err
	})
}
