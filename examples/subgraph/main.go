// Subgraph copies a part of a Neo4j to xGT: who acted in what, for people born before 1970.
package main

import (
	"context"
	"fmt"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/examples/internal/setup"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/neo4jsrc"
	"github.com/graphferry/graphferry/store"
	"github.com/graphferry/graphferry/xgtclient"
)

func main() { setup.Main("subgraph", run) }

func run(ctx context.Context, neo4j *neo4jsrc.DB, xgt *xgtclient.Client) error {
	// The spool holds the rows until Neo4j has been read whole, so a failure leaves the last copy standing.
	conn := connector.New(xgt, neo4j, connector.Spool(store.Spool()), connector.Mode(frame.Replace))

	// A relationship type brings the nodes at its ends.
	report, err := conn.TransferToXGT(ctx, nil, []string{"ACTED_IN"},
		connector.Where("Person", "n.born < 1970"),
		connector.Rename("Movie", "Film"),
		connector.AllowLoss("float32"), // xGT has no 64-bit float
	)
	for _, f := range report.Frames {
		fmt.Println(f.Name, f.Written)
	}
	for _, loss := range report.Losses {
		fmt.Printf("%s.%s: %d rounded\n", loss.Frame, loss.Column, loss.Values)
	}
	return err
}
