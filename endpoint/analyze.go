package endpoint

import (
	"context"

	"github.com/graphferry/graphferry/analysis"
	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/model"
)

// Analyze does what graphferry analyze does with the part of a source that a copy would select. If that is a
// graph which the source does not hold as such, as one made of tables or by a query, it goes through a spool.
func (o Opener) Analyze(ctx context.Context, source frame.Source, selected connector.Request, r analysis.Request) (*analysis.Result, error) {
	_, modelled := source.(*model.Source)
	shapes := len(selected.AsVertices) + len(selected.AsEdges) + len(selected.Mappings) + len(selected.Renames) + len(selected.ColumnRenames)
	if !modelled && shapes == 0 && selected.Selection.Query.Text == "" {
		r.Selection = selected.Selection
		return analysis.Run(ctx, source, r)
	} else if r.Write {
		return nil, frame.Errorf(frame.ErrUsage, "--write needs the graph as the source holds it, "+
			"and not one that a model, a query or other names make: copy that into a .duckdb file, and analyze it there")
	}
	spool, err := o.Spool()(ctx, "")
	if err != nil {
		return nil, err
	}
	defer func() { _ = spool.Close(false) }()
	if _, err := connector.Copy(ctx, source, spool.Sink, connector.With(selected)); err != nil {
		return nil, err
	}
	return analysis.Run(ctx, spool.Source, r)
}
