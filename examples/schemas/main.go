// Schemas does a transfer in its three steps: work the frames out, create them, fill them. It builds without cgo.
package main

import (
	"context"
	"fmt"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/examples/internal/setup"
	"github.com/graphferry/graphferry/neo4jsrc"
	"github.com/graphferry/graphferry/xgtclient"
)

func main() { setup.Main("schemas", run) }

func run(ctx context.Context, neo4j *neo4jsrc.DB, xgt *xgtclient.Client) error {
	conn := connector.New(xgt, neo4j, connector.AllowLoss("float32"))
	schemas, err := conn.GetXGTSchemas(ctx, []string{"Person"}, nil)
	if err != nil {
		return err
	}
	for _, f := range schemas.Frames {
		fmt.Println(f.Name, "has the columns", f.ColumnNames())
	}

	if err := conn.CreateXGTSchemas(ctx, schemas); err != nil {
		return err
	}
	report, err := conn.CopyDataToXGT(ctx, schemas)
	if err != nil {
		return err
	}
	fmt.Println("Copied", report.Total().Written, "rows")
	return nil
}
