// Program is the main job, as another module writes it.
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

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	ctx := context.Background()
	db := must(neo4jsrc.Open(ctx, neo4jsrc.Config{URI: os.Args[1]}))
	defer db.Close()
	engine := must(store.Open(ctx, "graph.duckdb"))
	defer engine.Close()
	must(connector.New(engine, db).TransferToXGT(ctx, nil, nil))

	job := must(engine.RunJob(ctx, os.Args[2], nil))
	for row, err := range frame.RowsOf(job.Batches, job.Frame.Fields().Row) {
		fmt.Println(must(row, err)...)
	}
	job.Close()

	for _, group := range must(connector.Verify(ctx, db, engine, connector.Spool(store.Spool()))).Groups {
		fmt.Println(group.Name, group.Target.Rows, "rows,", group.Missing+group.Extra, "differ")
	}
}
