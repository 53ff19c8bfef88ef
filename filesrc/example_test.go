package filesrc_test

import (
	"context"
	"fmt"
	"log"

	"github.com/graphferry/graphferry/filesrc"
	"github.com/graphferry/graphferry/frame"
)

func Example() {
	files, err := filesrc.Open(filesrc.Config{Path: "../examples/events/*.jsonl"})
	if err != nil {
		log.Fatal(err)
	}
	tables, err := files.Frames(context.Background(), frame.Selection{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tables[0].Name, tables[0].Rows, tables[0].ColumnNames())
	// Output: events 5 [kind sent from to subject]
}
