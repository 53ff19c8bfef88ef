package odbcsrc_test

import (
	"context"
	"fmt"
	"log"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/odbcsrc"
	"github.com/graphferry/graphferry/store"
)

// Three tables become a graph: the foreign keys of the third give the ends of its edges.
func Example() {
	ctx := context.Background()
	db, err := odbcsrc.Open(ctx, odbcsrc.Config{ConnectionString: "Driver=SQLite3;Database=shop.db"})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	engine, err := store.Open(ctx, "shop.duckdb")
	if err != nil {
		log.Print(err)
		return
	}
	defer engine.Close()

	report, err := connector.New(engine, db).TransferToXGT(ctx, nil, nil,
		connector.AsVertices("customers"), connector.AsVertices("products"), connector.AsEdges("purchases"))
	fmt.Println(report.Total().Written, err)
}
