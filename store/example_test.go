package store_test

import (
	"context"
	"fmt"
	"log"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/store"
)

func ExampleStore_Ask() {
	ctx := context.Background()
	engine, err := store.Open(ctx, "") // in memory; a path names a file
	if err != nil {
		log.Fatal(err)
	}
	answer, err := engine.Ask(ctx, "", frame.Query{Language: frame.SQL, Text: "SELECT $n * 2 AS twice", Params: map[string]any{"n": 21}})
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()
	defer answer.Close()
	for row, err := range answer.Rows {
		fmt.Println(answer.Columns, row, err)
	}
	// Output: [twice] [42] <nil>
}
