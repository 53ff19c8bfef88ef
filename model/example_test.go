package model_test

import (
	"context"
	"fmt"
	"log"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/filesrc"
	"github.com/graphferry/graphferry/model"
	"github.com/graphferry/graphferry/store"
)

func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	m, err := model.Load("../examples/events/model.yaml")
	check(err)
	rows, err := filesrc.Open(filesrc.Config{Path: "../examples/events/events.jsonl"})
	check(err)
	graph, err := store.Open(ctx, "")
	check(err)
	defer graph.Close()

	report, err := connector.Copy(ctx, m.Source(rows), graph)
	check(err)
	for _, f := range report.Frames {
		fmt.Println(f.Name, f.Written)
	}
	// Output:
	// Person 6
	// EMAILED 3
	// CHATTED_WITH 2
	// INVITED 4
}
