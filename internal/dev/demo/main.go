// Command demo starts a real Neo4j, loads the air-routes data, and runs graphferry on it.
//
// Usage: demo GRAPHFERRY STORE
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"strings"

	"github.com/graphferry/graphferry/internal/dev/testserver"
)

const busiest = `MATCH (a:airport)-[:route]->() RETURN a.code, a.city, count(*) AS routes ORDER BY routes DESC, a.code LIMIT 5`

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: demo GRAPHFERRY STORE")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := demo(ctx, os.Args[1], os.Args[2])
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func demo(ctx context.Context, graphferry, store string) error {
	fmt.Println("Starting Neo4j", testserver.Neo4j5, "(the first run waits for Maven to download it, which takes a few minutes)")
	server, err := testserver.StartNeo4j(ctx, testserver.Neo4jOptions{})
	if err != nil {
		return err
	}
	defer server.Close()
	fmt.Println("Loading the air-routes data")
	if err := loadAirRoutes(ctx, server); err != nil {
		return err
	}
	for _, leftover := range []string{store, store + ".wal"} { // of the last demo
		if err := os.RemoveAll(leftover); err != nil {
			return err
		}
	}
	if err := show(ctx, graphferry, "copy", server.URL(), store); err != nil {
		return err
	}
	server.Close()
	fmt.Println("\nNeo4j has stopped. The graph is in", store)
	if err := show(ctx, graphferry, "query", store, busiest); err != nil {
		return err
	}
	return show(ctx, graphferry, "analyze", store, "pagerank,louvain", "--edges", "route", "--show", "code,city")
}

// show prints a command as one would type it, and runs it.
func show(ctx context.Context, program string, args ...string) error {
	typed := []string{program}
	for _, arg := range args {
		if strings.Contains(arg, " ") {
			arg = "'" + arg + "'"
		}
		typed = append(typed, arg)
	}
	fmt.Println("\n$", strings.Join(typed, " "))
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
