package connector_test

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

func ExampleConnector_TransferToXGT() {
	ctx := context.Background()
	db, err := neo4jsrc.Open(ctx, neo4jsrc.Config{URI: "neo4j://localhost", Password: os.Getenv("NEO4J_PASSWORD")})
	if err != nil {
		log.Fatal(err)
	}
	engine, err := store.Open(ctx, "graph.duckdb")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	defer engine.Close()

	report, err := connector.New(engine, db).TransferToXGT(ctx, []string{"Person"}, []string{"KNOWS"})
	fmt.Println(report.Total().Written, err)
}

func ExampleCopy() {
	ctx := context.Background()
	from, _ := store.Open(ctx, "")
	to, _ := store.Open(ctx, "")
	defer from.Close()
	defer to.Close()

	squares := frame.Query{Language: frame.SQL, Text: "SELECT range AS n, n * n AS square FROM range(100)"}
	report, err := connector.Copy(ctx, from, to, connector.Query(squares), connector.Rename("result", "squares"))
	fmt.Println(report.Frames[0].Name, report.Total().Written, err)
	// Output: squares 100 <nil>
}
