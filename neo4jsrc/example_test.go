package neo4jsrc_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/graphferry/graphferry/neo4jsrc"
)

func ExampleDB_Schema() {
	ctx := context.Background()
	db, err := neo4jsrc.Open(ctx, neo4jsrc.Config{URI: "neo4j://localhost", Password: os.Getenv("NEO4J_PASSWORD")})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	schema, err := db.Schema(ctx)
	if err != nil {
		log.Print(err)
		return
	}
	for name, label := range schema.Labels {
		fmt.Println(name, label.Count, label.Properties)
	}
}
