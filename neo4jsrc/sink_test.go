package neo4jsrc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/dev/testserver"
	"github.com/graphferry/graphferry/store"
)

type props = frametest.Props

func heldByNeo4j(v any) (any, bool) {
	switch v := v.(type) {
	case uint64:
		return int64(v), v <= math.MaxInt64
	case float32:
		return float64(v), true
	case value.JSON:
		return string(v), true
	case value.Decimal:
		return 1.5, v.String() == "1.5000000000"
	}
	return storedByNeo4j(v)
}

func TestWritingSuite(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		backend := frametest.Backend{Returns: heldByNeo4j, NoTables: true, Open: func(t *testing.T, mem memory.Allocator) frametest.Source {
			server := testserver.EmptyNeo4j(t, version)
			t.Cleanup(func() { noTrace(t, server) })
			return openDB(t, Config{URI: server.URL(), Allocator: mem})
		}}
		if version != testserver.Neo4j5 {
			backend.Only = "live"
		}
		frametest.Run(t, backend)
	})
}

// TestEachStatementOnOtherVersions runs every mode, with helpers and without, and the values that versions differ on.
func TestEachStatementOnOtherVersions(t *testing.T) {
	times, lateHour := frametest.Samples()["datetime"], frametest.Samples()["datetime"][4]
	people := frametest.Nodes("Person", props{frame.IDColumn: 1, "name": "Ada", "at": lateHour},
		props{frame.IDColumn: 2, "name": "Bo", "all": times}).Matching("name")
	cities := frametest.Vertices("City", props{"id": 1})
	visits := frametest.Edges("VISITED", people, cities, props{"from": 2, "to": 1, "n": 1}).Matching("n")
	graph := frametest.Graph{people, cities, visits, frametest.Edges("KNOWS", people, people, props{"from": 1, "to": 2, "at": lateHour})}
	bare := frametest.Graph{frametest.Nodes("Person", props{frame.IDColumn: 2, "name": "Bo"}).Matching("name"), cities, visits}
	bare[1].Mentioned = true
	for _, version := range []string{testserver.Neo4j4, testserver.Neo4j2026} {
		t.Run(version, func(t *testing.T) {
			server := testserver.EmptyNeo4j(t, version)
			db := openDB(t, Config{URI: "neo4j://" + server.Address})
			swappingInSteps(t)
			for _, step := range []struct {
				plan  frame.Plan
				graph frametest.Graph
				want  frame.Counts
			}{
				{frame.Plan{Mode: frame.Create, OnMissing: frame.MissingCreate}, graph, frame.Counts{Produced: 5, Written: 5}},
				{frame.Plan{Mode: frame.Replace, Spooled: true}, graph, frame.Counts{Produced: 5, Written: 5}},
				{frame.Plan{Mode: frame.Replace}, graph, frame.Counts{Produced: 5, Written: 5}},
				{frame.Plan{Mode: frame.Replace}, bare, frame.Counts{Produced: 3, Written: 1, Merged: 2}},
				{frame.Plan{Mode: frame.Upsert}, graph, frame.Counts{Produced: 5, Merged: 5}},
				{frame.Plan{Mode: frame.Update}, graph[:3], frame.Counts{Produced: 4, Merged: 4}},
				{frame.Plan{Mode: frame.Append, OnDuplicate: frame.DuplicateSkipSame}, graph[:2], frame.Counts{Produced: 3, Skipped: 3}},
			} {
				tally, err := frametest.Write(t.Context(), memory.DefaultAllocator, db, step.plan, step.graph, frametest.Refuse)
				var total frame.Counts
				for _, counts := range tally {
					total = total.Plus(counts)
				}
				if err != nil || total != step.want {
					t.Fatalf("%s: got %+v and %v, want %+v", step.plan.Mode, total, err, step.want)
				}
			}
			frametest.Equal(t, mustCopy(t, db), graph)
			noTrace(t, server)
		})
	}
}

// noTrace checks that no helper, state or temporary index is left.
func noTrace(t *testing.T, server *testserver.Neo4j) {
	t.Helper()
	for _, cypher := range []string{
		"MATCH (n) WHERE any(word IN labels(n) + keys(n) WHERE toLower(word) =~ '_graphferry(?!_stamp).*') RETURN labels(n) LIMIT 1",
		"MATCH ()-[r]->() WHERE r._graphferry IS NOT NULL OR type(r) STARTS WITH '_Graphferry' RETURN type(r) LIMIT 1",
		"SHOW INDEXES YIELD name WHERE name STARTS WITH '_Graphferry'",
	} {
		if left, err := server.Run(context.WithoutCancel(t.Context()), cypher, nil); err != nil || len(left) > 0 {
			t.Errorf("the load left %v (%v)", left, err)
		}
	}
}

func storeOf(t *testing.T, graph frametest.Graph) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), "")
	must(t, err)
	t.Cleanup(func() { s.Close() })
	_, err = frametest.Write(t.Context(), memory.DefaultAllocator, s, frame.Plan{Mode: frame.Create}, graph, nil)
	must(t, err)
	return s
}

func answers(t *testing.T, server *testserver.Neo4j, cypher, want string) {
	t.Helper()
	if got := fmt.Sprint(server.Must(t, cypher, nil)); got != want {
		t.Errorf("%s\ngot  %s\nwant %s", cypher, got, want)
	}
}

// crowd is people with no key of their own, and edges both ways among a few of them.
func crowd(size, edges int) frametest.Graph {
	random := rand.New(rand.NewPCG(1, 2))
	var people, knows []props
	for i := range size {
		people = append(people, props{frame.IDColumn: i, "n": i})
	}
	for i := range edges {
		knows = append(knows, props{"from": random.IntN(size), "to": random.IntN(size), "n": i})
	}
	ends := frametest.Nodes("Person", people...)
	graph := frametest.Graph{ends}
	for i, some := range slices.Collect(slices.Chunk(knows, edges/4)) {
		graph = append(graph, frametest.Edges(fmt.Sprint("KNOWS", i), ends, ends, some...))
	}
	return graph
}

// TestNoEdgeJoinsAStranger has the ids that a load has listed be those of other nodes, as after a deletion.
func TestNoEdgeJoinsAStranger(t *testing.T) {
	server, db := holding(t)
	graph := crowd(20, 40)
	plan, err := db.Fit(t.Context(), frame.Plan{ID: "one", Mode: frame.Create, Spooled: true, Frames: graph.Frames()})
	must(t, err)
	begun, err := db.Begin(t.Context(), plan, func(frame.Reject) error { return nil })
	must(t, err)
	for i, data := range graph[:3] {
		if i == 2 {
			server.Must(t, "MATCH (p:Person) REMOVE p:"+begun.(*load).tag, nil)
		}
		claimed, err := begun.Claim(t.Context(), data.Name)
		must(t, err)
		at, err := frametest.WriteRows(t.Context(), memory.DefaultAllocator, begun, claimed[0], data, nil)
		if must(t, err); at.Counts[data.Name].Rejected != []int64{0, 0, 10}[i] {
			t.Errorf("%s: counted %+v", data.Name, at.Counts)
		}
	}
	answers(t, server, "SHOW INDEXES YIELD type WHERE type <> 'LOOKUP'", "[]")
}

// TestNoEdgeJoinsAStrangerWithAnotherKey has nodes that no label marks as the load's. The hold ends, and then an id is another's.
func TestNoEdgeJoinsAStrangerWithAnotherKey(t *testing.T) {
	people := frametest.Vertices("Person", props{"id": 1}, props{"id": 2})
	knows := frametest.Edges("KNOWS", people, people, props{"from": 1, "to": 1}, props{"from": 1, "to": 2})
	eachVersion(t, func(t *testing.T, version string) {
		server := testserver.EmptyNeo4j(t, version)
		db := openDB(t, Config{URI: server.URL()})
		l := begun(t, db, frame.Plan{ID: "one", Mode: frame.Create, Spooled: true, OnMissing: frame.MissingSkip}, frametest.Graph{people, knows})
		answers(t, server, "MATCH (p:Person) RETURN DISTINCT labels(p)", "[[[Person]]]")
		endTransactions(t, server)
		server.Must(t, "MATCH (p:Person {id: 2}) SET p.id = 3", nil)
		resumed, err := db.Begin(t.Context(), l.(*load).asked, frametest.Refuse)
		must(t, err)
		for _, one := range []frame.Load{l, resumed} {
			at, err := one.Claim(t.Context(), "more")
			must(t, err)
			_, err = frametest.WriteRows(t.Context(), memory.DefaultAllocator, one, at[0], knows, nil)
			must(t, errors.Join(err, one.Close()))
		}
		answers(t, server, "MATCH (a)-->(b) RETURN a.id, b.id, count(*) ORDER BY b.id", "[[1 1 3] [1 3 1]]")
	})
}

// TestAnIDThatALoadGotTwiceIsNoEnd has a node deleted, whose id Neo4j gives to a later one of the same load.
func TestAnIDThatALoadGotTwiceIsNoEnd(t *testing.T) {
	for _, people := range []frametest.Data{
		frametest.Vertices("Person", props{"id": 1}, props{"id": 2}),
		frametest.Nodes("Person", props{frame.IDColumn: 1, "id": 1}, props{frame.IDColumn: 2, "id": 2}),
	} {
		server, db := holding(t)
		knows := frametest.Edges("KNOWS", people, people, props{"from": 1, "to": 1}, props{"from": 3, "to": 1})
		empty := knows
		empty.Rows = nil
		l := begun(t, db, frame.Plan{ID: "one", Mode: frame.Create, Spooled: true, OnMissing: frame.MissingSkip}, frametest.Graph{people, empty}).(*load)
		var deleted page
		deleted.add([]nodeName{{1, 3}}, []int64{server.Must(t, "MATCH (p:Person {id: 2}) RETURN id(p)", nil)[0][0].(int64)})
		must(t, db.transact(t.Context(), nil, func(tx transaction) error { return deleted.store(tx, l.pages) }))
		must(t, l.Close())

		resumed, err := db.Begin(t.Context(), l.asked, frametest.Refuse)
		must(t, err)
		at, err := resumed.Claim(t.Context(), "more")
		must(t, err)
		_, err = frametest.WriteRows(t.Context(), memory.DefaultAllocator, resumed, at[0], knows, nil)
		must(t, err)
		answers(t, server, "MATCH (a)-->(b) RETURN a.id, b.id", "[[1 1]]")
	}
}

func neo4jWithLittleMemory(t *testing.T) *testserver.Neo4j {
	return testserver.Shared(t, "neo4j with little memory", func(ctx context.Context) (*testserver.Neo4j, error) {
		return testserver.StartNeo4j(ctx, testserver.Neo4jOptions{Settings: []string{"db.memory.transaction.max=3m"}})
	})
}

func TestBatchesShrinkToFitNeo4j(t *testing.T) {
	server := neo4jWithLittleMemory(t)
	db := openDB(t, Config{URI: server.URL()})
	want := crowd(12_000, 24_000)
	// Halving uses up no retries, and starts from the size that a batch has.
	options := []connector.Option{connector.BatchSize(1_000_000), connector.Retries(0, 0), connector.Mode(frame.Replace)}
	for range 2 { // the second deletes the first
		report, err := connector.Copy(t.Context(), storeOf(t, want), db, options...)
		if must(t, err); report.Retries == 0 || report.Total() != (frame.Counts{Produced: 36_000, Written: 36_000}) {
			t.Errorf("got %+v after %d halvings", report.Total(), report.Retries)
		}
	}
	frametest.Equal(t, mustCopy(t, db, connector.BatchSize(1000)), want)
	noTrace(t, server)

	giant := frametest.Vertices("Giant", props{"id": 1, "text": strings.Repeat("x", 8<<20)})
	_, err := connector.Copy(t.Context(), storeOf(t, frametest.Graph{giant}), db, options...)
	frametest.Fails(t, err, frame.ErrExhausted, "db.memory.transaction.max")
}

func TestParallelEdgesDoNotFight(t *testing.T) {
	set(t, &maxHeldIDs, -1)
	server, db := holding(t)
	want := crowd(30, 4000)
	report, err := connector.Copy(t.Context(), storeOf(t, want), db, connector.Parallel(4), connector.BatchSize(100), connector.Retries(0, 0))
	must(t, err)
	if report.Total().Written != 4030 {
		t.Errorf("wrote %+v", report.Total())
	}
	frametest.Equal(t, mustCopy(t, db), want)
	noTrace(t, server)
}

// deaf is Neo4j behind a line that loses the reply to every other commit.
type deaf struct{ *DB }

type deafLoad struct {
	frame.Load
	writes int
}

func (d deaf) Begin(ctx context.Context, plan frame.Plan, reject func(frame.Reject) error) (frame.Load, error) {
	load, err := d.DB.Begin(ctx, plan, reject)
	return &deafLoad{Load: load}, err
}

func (l *deafLoad) Write(ctx context.Context, at []frame.Cursor, batches []frame.Batch) ([]frame.Cursor, error) {
	next, err := l.Load.Write(ctx, at, batches)
	if l.writes++; l.writes%2 == 0 && err == nil {
		if _, err := l.Load.Write(ctx, at, batches); !errors.Is(err, frame.ErrConflict) {
			return at, fmt.Errorf("the same chunk was taken twice: %w", err)
		}
		return at, frame.Errorf(frame.ErrUnavailable, "the reply was lost")
	}
	return next, err
}

func TestLostRepliesWriteNothingTwice(t *testing.T) {
	_, db := holding(t)
	want := crowd(20, 40)
	report, err := connector.Copy(t.Context(), storeOf(t, want), deaf{db}, connector.Parallel(1), connector.BatchSize(5), connector.Retries(3, 0))
	if must(t, err); report.Retries < 5 || report.Total() != (frame.Counts{Produced: 60, Written: 60}) {
		t.Errorf("got %+v after %d retries", report.Total(), report.Retries)
	}
	frametest.Equal(t, mustCopy(t, db), want)
}

func TestUpdateSetsJustTheScore(t *testing.T) {
	server, db := holding(t, "CREATE (:Person:Staff {email: 'a', name: 'Ada'})-[:KNOWS]->(:Person {email: 'b', name: 'Bo'})",
		"CREATE (:Person {email: 'c', friends: 7})")
	engine := storeOf(t, nil)
	conn := connector.New(engine, db, connector.Spool(store.Spool(store.TempDir(t.TempDir()))))
	_, err := conn.TransferToXGT(t.Context(), nil, nil)
	must(t, err)
	job, err := engine.RunJob(t.Context(), "MATCH (p:Person)-[:KNOWS]-(q:Person) RETURN p.email AS email, count(*) AS friends INTO scores", nil)
	must(t, err)
	job.Close()
	server.Must(t, "MATCH (p {email: 'a'}) SET p.name = 'Ada L' WITH p MATCH (b {email: 'b'}) DETACH DELETE b", nil)

	update := []connector.Option{connector.Tables("scores"), connector.Mode(frame.Update), connector.Key("scores", "email")}
	_, err = conn.TransferFromXGT(t.Context(), nil, nil, update...)
	frametest.Fails(t, err, frame.ErrNotFound, "--rename scores=LABEL")
	update = append(update, connector.Rename("scores", "Person"))
	report, err := conn.TransferFromXGT(t.Context(), nil, nil, update...)
	if must(t, err); report.Total() != (frame.Counts{Produced: 2, Merged: 1, Skipped: 1}) {
		t.Errorf("counted %+v", report.Total())
	}
	answers(t, server, "MATCH (n) RETURN size(labels(n)), properties(n) ORDER BY n.email",
		"[[2 map[email:a friends:1 name:Ada L]] [1 map[email:c friends:7]]]")
	answers(t, server, "SHOW INDEXES YIELD type WHERE type <> 'LOOKUP'", "[]")

	server.Must(t, "CREATE (:Person {email: 'a'})", nil)
	_, err = conn.TransferFromXGT(t.Context(), nil, nil, update...)
	frametest.Fails(t, err, frame.ErrData, `several nodes in Neo4j match the row with email="a"`)
	noTrace(t, server)
}

func TestUpsertTakesTheKeyFromAConstraint(t *testing.T) {
	server, db := holding(t, "CREATE CONSTRAINT FOR (p:Person) REQUIRE p.email IS UNIQUE", "CREATE (:Person {email: 'a', name: 'Ada'})")
	people := frametest.Nodes("Person", props{frame.IDColumn: 5, "email": "a", "born": 1964}, props{frame.IDColumn: 6, "email": "b"})
	source := storeOf(t, frametest.Graph{people, frametest.Edges("KNOWS", people, people, props{"from": 5, "to": 6})})
	for range 2 {
		_, err := connector.Copy(t.Context(), source, db, connector.Mode(frame.Upsert))
		must(t, err)
		answers(t, server, "MATCH (a)-[r]->(b) RETURN properties(a), properties(r), b.email", "[[map[born:1964 email:a name:Ada] map[] b]]")
	}
	noTrace(t, server)
}

func TestEdgesJoinNodesThatAreThere(t *testing.T) {
	server, db := holding(t, "CREATE CONSTRAINT FOR (p:Person) REQUIRE p.email IS UNIQUE", "CREATE (:Person {email: 'a'}), (:Person {email: 'b'})")
	source := storeOf(t, frametest.Graph{frametest.Table("WROTE", props{"from": "a", "to": "b"})})
	ends := []frame.End{{Frame: "Person", Columns: []string{"from"}}, {Frame: "Person", Columns: []string{"to"}}}
	_, err := connector.Copy(t.Context(), source, db, connector.AsEdges("WROTE", ends...))
	must(t, err)
	answers(t, server, "MATCH (a)-[r:WROTE]->(b) RETURN a.email, properties(r), b.email", "[[a map[] b]]")

	// A replace swaps just the relationships of that type between those labels.
	server.Must(t, "MATCH (a {email: 'a'}), (b {email: 'b'}) CREATE (b)-[:WROTE]->(b), (a)-[:WROTE]->(:Book), (b)-[:KNOWS]->(a)", nil)
	const all = "MATCH (a)-[r]->(b) RETURN a.email, type(r), b.email ORDER BY a.email, b.email"
	dangling := storeOf(t, frametest.Graph{frametest.Table("WROTE", props{"from": "a", "to": "c"})})
	_, err = connector.Copy(t.Context(), dangling, db, connector.AsEdges("WROTE", ends...), replacing)
	frametest.Fails(t, err, frame.ErrData, `its target is to="c", but there is no "Person" with that key`)
	answers(t, server, all, "[[a WROTE b] [a WROTE <nil>] [b KNOWS a] [b WROTE b]]")
	_, err = connector.Copy(t.Context(), source, db, connector.AsEdges("WROTE", ends...), replacing)
	must(t, err)
	answers(t, server, all, "[[a WROTE b] [a WROTE <nil>] [b KNOWS a]]")
	_, err = connector.Copy(t.Context(), dangling, db, connector.AsEdges("WROTE", ends...), replacing, connector.OnMissing(frame.MissingCreate))
	must(t, err)
	answers(t, server, all, "[[a WROTE c] [a WROTE <nil>] [b KNOWS a]]")
	noTrace(t, server)
}

func TestAnEndsColumnPicksAmongConstraints(t *testing.T) {
	server, db := holding(t, "CREATE CONSTRAINT FOR (b:Book) REQUIRE b.id IS UNIQUE", "CREATE CONSTRAINT FOR (b:Book) REQUIRE b.isbn IS UNIQUE",
		"CREATE CONSTRAINT FOR (p:Person) REQUIRE p.id IS UNIQUE", "CREATE (:Person {id: 1}), (:Book {id: 1, isbn: 2}), (:Book {id: 2, isbn: 1})")
	source := storeOf(t, frametest.Graph{frametest.Table("WROTE", props{"author": 1, "book": 1})})
	edges := connector.AsEdges("WROTE", frame.End{Frame: "Person", Columns: []string{"author"}}, frame.End{Frame: "Book", Columns: []string{"book"}})
	_, err := connector.Copy(t.Context(), source, db, edges)
	frametest.Fails(t, err, frame.ErrUsage, "--rename-column")
	for _, key := range []string{"id", "isbn"} {
		server.Must(t, "MATCH ()-[r]->() DELETE r", nil)
		_, err = connector.Copy(t.Context(), source, db, edges, connector.RenameColumn("book", key))
		must(t, err)
		answers(t, server, "MATCH ()-->(b) RETURN b."+key, "[[1]]")
	}
}

func TestAKeyBesideAFramesOwnIsNotIgnored(t *testing.T) {
	_, db := holding(t)
	source := storeOf(t, frametest.Graph{frametest.Vertices("Person", props{"id": 1, "email": "a"})})
	_, err := connector.Copy(t.Context(), source, db, connector.Mode(frame.Upsert), connector.Key("Person", "email"))
	frametest.Fails(t, err, frame.ErrUnsupported, "--key Person=id")
}

func TestTheEdgesOfASkippedDuplicateJoinTheNodeThatStays(t *testing.T) {
	server, db := holding(t)
	people := frametest.Nodes("Person",
		props{frame.IDColumn: 5, "email": "a"}, props{frame.IDColumn: 6, "email": "a"}, props{frame.IDColumn: 7, "email": "b"})
	source := storeOf(t, frametest.Graph{people, frametest.Edges("KNOWS", people, people, props{"from": 6, "to": 7})})
	_, err := connector.Copy(t.Context(), source, db, connector.Key("Person", "email"),
		connector.OnDuplicate(frame.DuplicateSkip), connector.Spool(store.Spool()))
	must(t, err)
	answers(t, server, "MATCH (a)-->(b) RETURN a.email, b.email", "[[a b]]")
}

func TestConstraintsIndexesAndIDs(t *testing.T) {
	server, db := holding(t)
	t.Cleanup(func() {
		const plain = "SHOW INDEXES YIELD name, type, owningConstraint WHERE type = 'RANGE' AND owningConstraint IS NULL"
		for _, row := range answer(server.Run(context.WithoutCancel(t.Context()), plain, nil)) {
			answer(server.Run(context.WithoutCancel(t.Context()), "DROP INDEX "+name(row[0].(string)), nil))
		}
	})
	source := storeOf(t, append(frametest.Movies(), frametest.Nodes("City", props{frame.IDColumn: 7})))
	_, err := connector.Copy(t.Context(), source, db, connector.Index("Person", "nam"))
	frametest.Fails(t, err, frame.ErrNotFound, `did you mean "name"`)
	_, err = connector.Copy(t.Context(), source, db,
		connector.Index("Person", "name", "born"), connector.Index("KNOWS", "since"), connector.KeepIDs())
	must(t, err)
	answers(t, server, "SHOW INDEXES YIELD labelsOrTypes AS on, properties, state, owningConstraint WHERE on IS NOT NULL "+
		"RETURN on, properties, state, owningConstraint IS NOT NULL ORDER BY on, properties",
		"[[[KNOWS] [since] ONLINE false] [[Movie] [id] ONLINE true] [[Person] [id] ONLINE true] [[Person] [name born] ONLINE false]]")
	answers(t, server, "MATCH (c:City) RETURN properties(c)", "[[map[neo4j_id:7]]]")
}

func answer(rows [][]any, _ error) [][]any { return rows }

func TestWhatNeo4jCannotHold(t *testing.T) {
	server, db := holding(t)
	digits, _ := decimal128.FromString("0.12345678901234567891", 38, 20)
	exact := frametest.Vertices("Sum", props{"id": 1, "big": uint64(math.MaxUint64), "long": value.Decimal{Unscaled: digits, Scale: 20}})
	_, err := connector.Copy(t.Context(), storeOf(t, frametest.Graph{exact}), db)
	frametest.Fails(t, err, frame.ErrLoss, "--allow-loss decimal,uint")
	answers(t, server, "MATCH (n) RETURN count(n)", "[[0]]")

	things := frametest.Vertices("Thing", props{"id": 1, "a": []any{int64(1), nil}}, props{"id": 2, "b": []any{[]any{"x"}}},
		props{"id": 3, "c": value.Point{SRID: 1, X: 1}}, props{"id": 4, "c": value.Point{SRID: 4326, X: 200}}, props{"id": 5})
	var rejects bytes.Buffer
	source := storeOf(t, frametest.Graph{things, frametest.Edges("HAS", things, things, props{"from": 5, "to": 1}, props{"from": 5, "to": 5})})
	report, err := connector.Copy(t.Context(), source, db, connector.Rejects(&rejects, connector.Unlimited))
	if must(t, err); report.Total() != (frame.Counts{Produced: 7, Written: 2, Rejected: 5}) {
		t.Errorf("counted %+v", report.Total())
	}
	for _, reason := range []string{
		`a null in it","row":{"a":[1,null],"id":1}`, "list of lists", "not in a coordinate reference system", "outside its",
		`its target is to=1, but there is no \"Thing\"`,
	} {
		if strings.Count(rejects.String(), reason) != 1 {
			t.Errorf("want %q once in\n%s", reason, &rejects)
		}
	}
}
