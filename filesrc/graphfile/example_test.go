package graphfile_test

import (
	"context"
	"fmt"
	"log"

	"github.com/graphferry/graphferry/filesrc/graphfile"
	"github.com/graphferry/graphferry/frame"
)

func ExampleOpenAPOC() {
	export, err := graphfile.OpenAPOC(graphfile.Config{Path: "testdata/apoc/json_lines.json"})
	if err != nil {
		log.Fatal(err)
	}
	defer export.Close()
	frames, err := export.Frames(context.Background(), frame.Selection{Edges: []string{"KNOWS"}})
	for _, f := range frames {
		fmt.Println(f.Kind, f.Name, f.Rows)
	}
	fmt.Println(err)
	// Output:
	// vertex Person 2
	// edge KNOWS 1
	// <nil>
}
