package stream_test

import (
	"context"
	"log"
	"os"

	"github.com/graphferry/graphferry/kafkasrc"
	"github.com/graphferry/graphferry/model"
	"github.com/graphferry/graphferry/store"
	"github.com/graphferry/graphferry/stream"
)

func ExampleRun() {
	ctx := context.Background()
	m, err := model.Load("model.yaml")
	if err != nil {
		log.Fatal(err)
	}
	cluster, err := kafkasrc.Open(ctx, kafkasrc.Config{Brokers: []string{"localhost:9092"}})
	if err != nil {
		log.Fatal(err)
	}
	engine, err := store.Open(ctx, "graph.duckdb")
	if err != nil {
		log.Fatal(err)
	}
	defer cluster.Close()
	defer engine.Close()

	// Other goroutines can query the engine meanwhile.
	report, err := stream.Run(ctx, cluster, m, engine, stream.Config{Follow: true, DeadLetters: os.Stderr})
	log.Println(report.Messages, err)
}
