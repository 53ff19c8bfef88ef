package roundtrip

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/graphferry/graphferry/internal/dev/testserver"
)

// TestLDBC takes LDBC's small social network through the importer, and from that Neo4j to an empty one.
func TestLDBC(t *testing.T) {
	data := os.Getenv("GRAPHFERRY_DATA")
	if data == "" || testing.Short() {
		t.Skip("needs a server, and GRAPHFERRY_DATA")
	}
	const same = "The same: 34,735 vertices and 70,842 edges"
	ldbc, dir := "neo4j-import:"+filepath.Join(data, "ldbc-snb"), t.TempDir()
	exits(t, 0, []string{"copy", ldbc, "neo4j-import:" + dir}, "34,735 nodes and 70,842 relationships")
	original := imported(t, testserver.Neo4j5, dir).URL()
	exits(t, 0, []string{"verify", ldbc, original}, same)

	address, err := testserver.FreeAddress()
	must(t, err)
	serve := command(t, "serve", filepath.Join(t.TempDir(), "served.duckdb"), "--no-auth", "--listen", address)
	said, err := serve.StderrPipe()
	must(t, err)
	must(t, serve.Start())
	t.Cleanup(func() { _ = serve.Wait() }) // which the test's context has ended
	_, err = said.Read(make([]byte, 1))    // that it is serving
	must(t, err)

	var empty *testserver.Neo4j
	for _, engine := range []string{"xgt://" + address, filepath.Join(t.TempDir(), "graph.duckdb")} {
		empty = testserver.EmptyNeo4j(t, testserver.Neo4j5)
		run(t, "copy", original, engine)
		run(t, "copy", engine, empty.URL())
		exits(t, 0, []string{"verify", original, empty.URL()}, same)
	}

	empty.Must(t, "MATCH (p:Person {id: 8796093022220}) SET p.firstName = 'José'", nil)
	empty.Must(t, "MATCH (p:Place {id: 0})-[r:IS_PART_OF]->(), (other:Place {id: 1}) DELETE r CREATE (p)-[:IS_PART_OF]->(other)", nil)
	exits(t, 4, []string{"verify", original, empty.URL(), "--index", "Person=firstName"},
		`In the source: (:Person {firstName: "Jose", id: 8796093022220})`, `In the target: (:Person {firstName: "José", id: 8796093022220})`,
		"Extra:   (:Place:country {id: 0})-[:IS_PART_OF]->(:Place:country {id: 1})", "Index: the index on Person(firstName) is missing",
		"the target lacks 2 rows of the source, and has 2")
}
