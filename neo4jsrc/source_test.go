package neo4jsrc

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/dev/testserver"
)

func TestReadingSuite(t *testing.T) {
	var server *testserver.Neo4j
	frametest.Run(t, frametest.Backend{
		Open: func(t *testing.T, mem memory.Allocator) frametest.Source {
			server = testserver.EmptyNeo4j(t, testserver.Neo4j5)
			return struct{ frametest.Source }{openDB(t, Config{URI: server.URL(), Allocator: mem})}
		},
		Seed:     func(t *testing.T, graph frametest.Graph) { must(t, create(t.Context(), server, graph)) },
		Returns:  storedByNeo4j,
		NoTables: true,
	})
}

const ring = `UNWIND range(0, %d - 1) AS i CREATE (n:Link {id: i}) WITH n ORDER BY n.id WITH collect(n) AS links
	UNWIND range(0, size(links) - 1) AS i WITH links[i] AS a, links[(i + 1) %% size(links)] AS b CREATE (a)-[:NEXT]->(b)`

func TestEachVersion(t *testing.T) {
	const repeatedHour = "2024-10-27T02:30:00+01:00[Europe/Paris]"
	var columns []string
	for _, version := range []string{testserver.Neo4j5, testserver.Neo4j4, testserver.Neo4j2026} {
		t.Run(version, func(t *testing.T) {
			server := testserver.EmptyNeo4j(t, version)
			db := openDB(t, Config{URI: "neo4j://" + server.Address})
			odd := frametest.Vertices("a`\\u0060 b", frametest.Props{"id": 1})
			want := append(frametest.EveryType(func(v any) (any, bool) {
				_, stored := storedByNeo4j(v)
				return v, stored && !strings.Contains(value.Text(v), repeatedHour)
			}), odd, frametest.Edges(`\\u0041`, odd, odd, frametest.Props{"from": 1, "to": 1}))
			must(t, create(t.Context(), server, want))
			// Neo4j 4.4 moves a parameter in the hour that repeats, so that value is made from text.
			server.Must(t, "CREATE (:Night {id: 1, at: datetime($text)})", params{"text": repeatedHour})
			want = append(want, frametest.Vertices("Night", frametest.Props{"id": 1, "at": frametest.Samples()["datetime"][4]}))
			got := mustCopy(t, db)
			frametest.Equal(t, got, want)

			things, _ := frame.Find(got.Frames(), "Thing")
			if columns == nil {
				columns = things.ColumnNames()
			}
			frametest.EqualLines(t, things.ColumnNames(), columns)

			// The graph grows past the size at which the plans of the first copy would do.
			server.Must(t, fmt.Sprintf(ring, 12_000), nil)
			frametest.Equal(t, mustCopy(t, db), append(want, frametest.Ring(12_000)...))
			frametest.Equal(t, mustCopy(t, db, connector.Edges("HAS"), connector.Exclude("Link")), want[:2])

			set(t, &collectLimit, 100)
			server.Must(t, "MATCH (:Link)-[r:NEXT]->(b) WHERE b.id > 200 DELETE r", nil)
			if edges := mustCopy(t, db, connector.Edges("NEXT"))[1]; len(edges.Rows) != 201 {
				t.Errorf("%d sparse relationships arrived, want 201", len(edges.Rows))
			}
		})
	}
}

func partsOf(t *testing.T, db *DB, sel frame.Selection) []frame.Part {
	frames, err := db.Frames(t.Context(), sel)
	must(t, err)
	parts, err := db.Split(t.Context(), frame.Scan{Selection: sel, Frames: frames, BatchRows: 1000, Parallel: 1})
	must(t, err)
	return parts
}

func TestSparseIDsAndASupernode(t *testing.T) {
	server, db := holding(t,
		"UNWIND range(1, 20000) AS i CREATE (n:Node {id: i})-[:LOOP {id: i}]->(n)",
		"MATCH (n:Node) WHERE n.id % 500 <> 0 DETACH DELETE n",
		"MATCH (hub:Node {id: 500}), (n:Node) CREATE (hub)-[:LOOP {id: -n.id}]->(n)")
	var nodes, edges []frametest.Props
	for id := 500; id <= 20000; id += 500 {
		nodes = append(nodes, frametest.Props{"id": id})
		edges = append(edges, frametest.Props{"from": id, "to": id, "id": id}, frametest.Props{"from": 500, "to": id, "id": -id})
	}
	vertices := frametest.Vertices("Node", nodes...)
	want := frametest.Graph{vertices, frametest.Edges("LOOP", vertices, vertices, edges...)}
	if parts := partsOf(t, db, frame.Selection{}); len(parts) != 2 {
		t.Errorf("80 relationships of 40 nodes make %d parts: the gaps are being walked", len(parts))
	}
	frametest.Equal(t, mustCopy(t, db), want)

	set(t, &collectLimit, 10)
	if parts := partsOf(t, db, frame.Selection{}); !strings.Contains(string(parts[1].Spec), "by_source") {
		t.Fatalf("the relationships are not read by source: %s", parts[1].Spec)
	}
	// Each connection is cut often, so parts are taken up in the middle of a node's relationships.
	proxy := testserver.StartProxy(t, server.Address)
	cutting := openDB(t, Config{URI: "bolt://" + proxy.Address})
	cutOften := whenPlanned(func() { proxy.CutAfter(20_000) })
	got, report, err := copyOf(t.Context(), cutting, connector.BatchSize(3), connector.Retries(5, time.Millisecond), cutOften)
	must(t, err)
	if frametest.Equal(t, got, want); report.Retries == 0 {
		t.Error("no connection was cut")
	}
}

func TestLargeRowsComeInBoundedChunks(t *testing.T) {
	const rows, size = 30, 1 << 20
	server, db := holding(t)
	text := strings.Repeat("x", size)
	for range rows {
		server.Must(t, "CREATE (:Page {text: $text})", params{"text": text})
	}
	frames, err := db.Frames(t.Context(), frame.Selection{})
	must(t, err)
	scan := frame.Scan{Frames: frames, BatchRows: 20_000, BatchBytes: 4 << 20, Parallel: 1}
	parts, err := db.Split(t.Context(), scan)
	must(t, err)
	read := 0
	for _, part := range parts {
		for chunk, err := range db.Read(t.Context(), scan, part, nil) {
			must(t, err)
			if read += chunk.Rows(); (chunk.Rows()-1)*size > scan.BatchBytes {
				t.Errorf("a chunk has %d rows of %d bytes", chunk.Rows(), size)
			}
		}
	}
	if read != rows {
		t.Errorf("read %d rows, want %d", read, rows)
	}
}

// The host's zone is fixed when a process starts, so the test runs itself again in Paris.
func TestLocalTimesInAnHourThatTheHostSkips(t *testing.T) {
	url := os.Getenv("SERVER_SEEN_FROM_PARIS")
	if url == "" {
		server, _ := holding(t, `CREATE (n:Event {at: localdatetime('2024-03-31T02:30:00.5'), all: [localdatetime('2024-03-31T03:30')]})
			CREATE (n)-[:ON {at: localdatetime('2024-03-31T02:00')}]->(n)`)
		again := exec.Command(os.Args[0], "-test.run="+t.Name())
		again.Env = append(os.Environ(), "TZ=Europe/Paris", "SERVER_SEEN_FROM_PARIS="+server.URL())
		if output, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	db := openDB(t, Config{URI: url})
	_, _, err := copyOf(t.Context(), db, connector.Query(frame.Query{Language: frame.Cypher, Text: "MATCH (n) RETURN n.at"}))
	frametest.Fails(t, err, frame.ErrData, "set TZ=UTC")
	node := `(:Event {all: [value.LocalDateTime(2024-03-31T03:30:00)], at: value.LocalDateTime(2024-03-31T02:30:00.5)})`
	frametest.EqualLines(t, mustCopy(t, db).Lines(), []string{node, node + "-[:ON {at: value.LocalDateTime(2024-03-31T02:00:00)}]->" + node})
}

func TestAValueThatFitsNoType(t *testing.T) {
	_, db := holding(t, `CREATE (far:Event {id: 1, on: date('+999999999-12-31')})-[:BEFORE]->(near:Event {id: 2, on: date('2024-01-01')}),
		(near)-[:BEFORE]->(near)`)
	_, _, err := copyOf(t.Context(), db)
	frametest.Fails(t, err, frame.ErrData, "on: +999999999-12-31 is outside the years")

	var rejects strings.Builder
	got, report, err := copyOf(t.Context(), db, connector.Rejects(&rejects, 2))
	must(t, err)
	if total := report.Total(); total != (frame.Counts{Produced: 4, Written: 2, Rejected: 2}) || len(got.Lines()) != 2 {
		t.Errorf("counted %+v, and stored %q", total, got.Lines())
	}
	lines := strings.Split(strings.TrimSpace(rejects.String()), "\n")
	if len(lines) != 2 || !strings.Contains(lines[0], `"on":"+999999999-12-31"`) ||
		!strings.Contains(lines[1], "its source is neo4j_source=") || !strings.Contains(lines[1], `but there is no \"Event\" with that key`) {
		t.Errorf("the rejects are %q", lines)
	}
}

func TestSchema(t *testing.T) {
	_, db := holding(t, "CREATE (:L1 {age: 23})-[:R {w: 1.5}]->(:L2:Extra)-[:R]->(:L3), (:L1 {age: '32', tags: [1]}), (:L1 {tags: []})")
	schema, err := db.Schema(t.Context())
	must(t, err)
	got := fmt.Sprint(schema.Nodes, schema.Relationships, schema.Labels, schema.RelationshipTypes)
	want := "5 2 map[Extra:{1 map[]} L1:{3 map[age:[int text] tags:[list<int>]]} L2:{1 map[]} L3:{1 map[]}] " +
		"map[R:{2 map[w:[float]] [{[Extra L2] [L3] 1} {[L1] [Extra L2] 1}]}]"
	if got != want || !slices.Contains(schema.PropertyKeys, "age") {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
