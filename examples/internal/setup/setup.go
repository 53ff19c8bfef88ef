// Package setup connects the examples to the Neo4j and the xGT that the environment names.
package setup

import (
	"context"
	"log"
	"os"

	"github.com/graphferry/graphferry/neo4jsrc"
	"github.com/graphferry/graphferry/xgtclient"
)

// Main runs an example in a namespace of its own. XGT_ADDRESS may name a graphferry serve, and is localhost unless it is set.
func Main(namespace string, example func(context.Context, *neo4jsrc.DB, *xgtclient.Client) error) {
	if err := run(context.Background(), namespace, example); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, namespace string, example func(context.Context, *neo4jsrc.DB, *xgtclient.Client) error) error {
	neo4j, err := neo4jsrc.Open(ctx, neo4jsrc.Config{URI: os.Getenv("NEO4J_URI"), Password: os.Getenv("NEO4J_PASSWORD")})
	if err != nil {
		return err
	}
	defer neo4j.Close()
	xgt, err := xgtclient.Dial(ctx, xgtclient.Config{
		Address: os.Getenv("XGT_ADDRESS"), User: os.Getenv("XGT_USERNAME"), Password: os.Getenv("XGT_PASSWORD"), Namespace: namespace,
	})
	if err != nil {
		return err
	}
	defer xgt.Close()
	return example(ctx, neo4j, xgt)
}
