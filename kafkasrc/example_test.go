package kafkasrc_test

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/kafkasrc"
)

func ExampleRows() {
	table := kafkasrc.Table(frame.Request{Table: "orders", Columns: map[string]frame.Type{"$offset": {}}})
	chunk := kafkasrc.Rows(table, []kafkasrc.Message{
		{Record: &kgo.Record{Topic: "orders", Offset: 7, Value: []byte(`{"id": 1}`)}},
		{Record: &kgo.Record{Topic: "orders", Offset: 8}},
	})
	defer chunk.Release()
	fmt.Println(table.Fields().Row(chunk.Batches[0].Rows, 0))
	fmt.Println(chunk.Rejects[0].Origin)
	// Output:
	// [{"id": 1} 7] <nil>
	// topic orders, partition 0, offset 8
}
