// Translate rewrites a Neo4j query for the frames that a transfer made on xGT, and runs it there.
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

func main() { setup.Main("translate", run) }

func run(ctx context.Context, neo4j *neo4jsrc.DB, xgt *xgtclient.Client) error {
	conn := connector.New(xgt, neo4j, connector.Rename("Movie", "Film"), connector.AllowLoss("float32"))
	if _, err := conn.TransferToXGT(ctx, nil, []string{"ACTED_IN"}); err != nil {
		return err
	}

	query, err := conn.TranslateQuery(ctx, "MATCH (p:Person {name: $name})-[:ACTED_IN]->(m:Movie) RETURN m.title")
	if err != nil {
		return err
	}
	fmt.Println(query)

	job, err := xgt.RunJob(ctx, query, map[string]any{"name": "Ada"})
	if err != nil {
		return err
	}
	for row, err := range frame.RowsOf(job.Batches, job.Frame.Fields().Row) {
		if err != nil {
			return err
		}
		fmt.Println(row...)
	}
	return nil
}
