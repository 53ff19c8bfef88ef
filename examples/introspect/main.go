// Introspect shows the frames that a Neo4j would give, and where xGT could change a value. It writes nothing.
package main

import (
	"context"
	"fmt"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/examples/internal/setup"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/neo4jsrc"
	"github.com/graphferry/graphferry/xgtclient"
)

func main() { setup.Main("introspect", run) }

func run(ctx context.Context, neo4j *neo4jsrc.DB, xgt *xgtclient.Client) error {
	preview, err := connector.DryRun(ctx, neo4j, xgt)
	if err != nil {
		return err
	}
	for _, f := range preview.Plan.Frames {
		if f.Kind == frame.Edge {
			fmt.Printf("(%s)-[%s]->(%s): about %d\n", f.Source.Frame, f.Name, f.Target.Frame, f.Rows)
		} else {
			fmt.Printf("(%s): about %d\n", f.Name, f.Rows)
		}
		for _, c := range f.Columns {
			fmt.Println("   ", c.Name, c.Type)
		}
	}
	for _, loss := range preview.Losses {
		fmt.Printf("%s.%s may change: xGT %s\n", loss.Frame, loss.Column, loss.Reason)
	}
	return nil
}
