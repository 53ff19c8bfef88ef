// Quickstart copies all of a Neo4j into a store in memory, and queries it. It needs no server but Neo4j.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/neo4jsrc"
	"github.com/graphferry/graphferry/store"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	neo4j, err := neo4jsrc.Open(ctx, neo4jsrc.Config{URI: os.Getenv("NEO4J_URI"), Password: os.Getenv("NEO4J_PASSWORD")})
	if err != nil {
		return err
	}
	defer neo4j.Close()
	engine, err := store.Open(ctx, "") // or a file, such as graph.duckdb
	if err != nil {
		return err
	}
	defer engine.Close()

	report, err := connector.New(engine, neo4j).TransferToXGT(ctx, nil, nil) // nil, nil: everything
	if err != nil {
		return err
	}
	fmt.Println("Copied", report.Total(frame.Vertex).Written, "nodes and", report.Total(frame.Edge).Written, "relationships")

	job, err := engine.RunJob(ctx, "MATCH (p:Person) RETURN p.name ORDER BY p.name LIMIT 10", nil)
	if err != nil {
		return err
	}
	defer job.Close()
	for row, err := range frame.RowsOf(job.Batches, job.Frame.Fields().Row) {
		if err != nil {
			return err
		}
		fmt.Println(row...)
	}
	return nil
}
