package neo4jsrc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/internal/dev/testserver"
	"github.com/graphferry/graphferry/store"
)

var replacing = connector.Mode(frame.Replace)

// set changes a limit for one test.
func set[T any](t *testing.T, limit *T, to T) {
	was := *limit
	*limit = to
	t.Cleanup(func() { *limit = was })
}

// swappingInSteps has a small graph swapped as a large one is.
func swappingInSteps(t *testing.T) {
	set(t, &maxSwappedAtOnce, -1)
	set(t, &fewEdges, -1)
	set(t, &sweepBatch, 3)
	set(t, &deletedAtOnce, 3)
}

func linesOf(t *testing.T, db *DB) []string {
	t.Helper()
	graph, err := frametest.Read(t.Context(), db, frame.Selection{})
	must(t, err)
	return graph.Lines()
}

// begun has written a graph, and has not committed it.
func begun(t *testing.T, db *DB, plan frame.Plan, graph frametest.Graph) frame.Load {
	t.Helper()
	plan.Frames = graph.Frames()
	plan, err := db.Fit(t.Context(), plan)
	must(t, err)
	load, err := db.Begin(t.Context(), plan, frametest.Refuse)
	must(t, err)
	for _, data := range graph {
		if data.Kind == frame.Edge {
			must(t, load.Seal(t.Context(), 0))
		}
		at, err := load.Claim(t.Context(), data.Name)
		must(t, err)
		_, err = frametest.WriteRows(t.Context(), memory.DefaultAllocator, load, at[0], data, nil)
		must(t, err)
	}
	return load
}

// cast is people who know each other and act in films, of which it has only the keys.
func cast(night int) frametest.Graph {
	var people, knows, roles []props
	for i := range 5 {
		id := night + i
		people, knows = append(people, props{"id": id, "night": night}), append(knows, props{"from": id, "to": night, "night": night})
		roles = append(roles, props{"from": id, "to": 1 + i%2*night})
	}
	ends, films := frametest.Vertices("Person", people...), frametest.Vertices("Film", props{"id": 1}, props{"id": 1 + night})
	return frametest.Graph{ends, films, frametest.Edges("KNOWS", ends, ends, knows...), frametest.Edges("ACTED_IN", ends, films, roles...)}
}

// withFilms is the cast among films that have titles, or that an earlier night has added.
func withFilms(graph frametest.Graph, untitled ...props) []string {
	graph[1] = frametest.Vertices("Film", append(untitled, props{"id": 1, "title": "Up"}, props{"id": 2, "title": "Heat"})...)
	return graph.Lines()
}

// TestAReplaceIsStoppedAnywhere ends a copy at the first commit after some statement, which leaves what a kill does.
func TestAReplaceIsStoppedAnywhere(t *testing.T) {
	server, db := holding(t, "CREATE (:Film {id: 1, title: 'Up'}), (:Film {id: 2, title: 'Heat'})")
	first, second := storeOf(t, cast(1)), storeOf(t, cast(3))
	states := map[string][]string{"old": withFilms(cast(1)), "new": withFilms(cast(3), props{"id": 4})}
	for i, stop := range []struct{ after, leaves string }{
		{"CREATE (a)-[e:", "old"},
		{"DETACH DELETE", "new"},
		{"", ""}, // from here on it is swapped as a large graph is
		{"CREATE (a)-[e:", "old"},
		{"SET x:" + oldPrefix, "between"},
		{"SET x:`Person`", "between"},
		{"MERGE (n:`Film`", "between"},
		{"SET e = properties(x)", "between"},
		{"DETACH DELETE", "new"},
	} {
		if stop.after == "" {
			swappingInSteps(t)
			continue
		}
		_, err := connector.Copy(t.Context(), first, db, replacing)
		must(t, err)
		server.Must(t, "MATCH (f:Film {id: 4}) DELETE f", nil)

		ctx, tapped := stoppedAfter(t, server, stop.after)
		_, err = connector.Copy(ctx, second, sameName{tapped, db}, replacing, connector.Resumable())
		frametest.Fails(t, err, connector.ErrResumable, "")
		awaitIdle(t, server)
		if want, whole := states[stop.leaves]; whole {
			frametest.EqualLines(t, linesOf(t, db), want)
		} else if notes, _ := db.unfinishedNotes(t.Context()); !strings.Contains(fmt.Sprint(notes), "between the old graph and the new") {
			t.Errorf("after %s, a reader is told %q", stop.after, notes)
		}

		_, err = connector.Copy(t.Context(), second, db, []connector.Option{replacing, connector.Resumable(), connector.Resume()}[:2+i%2]...)
		must(t, err)
		frametest.EqualLines(t, linesOf(t, db), states["new"])
		noTrace(t, server)
	}
}

// stoppedAfter returns a database whose context ends as it sends the first commit after a text.
func stoppedAfter(t *testing.T, server *testserver.Neo4j, text string) (context.Context, *DB) {
	const commit = "\x00\x02\xb0\x12\x00\x00"
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	tap := testserver.StartTap(t, server.Address)
	var seen atomic.Bool
	tap.Listen(func(sent []byte) {
		if bytes.Contains(sent, []byte(text)) {
			seen.Store(true)
		} else if seen.Load() && bytes.Contains(sent, []byte(commit)) {
			cancel()
		}
	})
	return ctx, openDB(t, Config{URI: "bolt://" + tap.Address})
}

// sameName is a database behind a tap.
type sameName struct {
	*DB
	direct *DB
}

func (s sameName) Traits() frame.Traits { return s.direct.Traits() }

// awaitIdle waits until the server has ended what a client that is gone had sent.
func awaitIdle(t *testing.T, server *testserver.Neo4j) {
	for busy := true; busy; {
		busy = len(server.Must(t, "SHOW TRANSACTIONS YIELD metaData WHERE metaData.app = 'graphferry' RETURN 1", nil)) > 0
	}
}

func TestARefusedReplaceLeavesTheOldGraph(t *testing.T) {
	const old = "CREATE (a:R:Thing {id: 1, mail: 'a'})-[:T {n: 1}]->(:R:Thing {id: 2, mail: 'b'}), (:Thing {mail: 'z'})-[:T {n: 9}]->(:Other)"
	server, db := holding(t, old, "CREATE CONSTRAINT mails FOR (r:R) REQUIRE r.mail IS UNIQUE",
		"CREATE CONSTRAINT things FOR (x:Thing) REQUIRE x.mail IS UNIQUE", "CREATE CONSTRAINT numbers FOR ()-[t:T]-() REQUIRE t.n IS UNIQUE")
	swappingInSteps(t)
	graphOf := func(second props, numbers ...int) frametest.Graph {
		second["id"] = 2
		rows := frametest.Vertices("R", props{"id": 1, "mail": "a"}, second)
		rows.Riders, rows.Common = []string{"Thing"}, []string{"R", "Thing"}
		edges := each(numbers, func(n int) props { return props{"from": 1, "to": 2, "n": n} })
		return frametest.Graph{rows, frametest.Edges("T", rows, rows, edges...)}
	}
	before := linesOf(t, db)
	for text, graph := range map[string]frametest.Graph{
		"cannot store a list with a null":              graphOf(props{"l": []any{int64(1), nil}}, 1),
		"where Neo4j allows 8167":                      graphOf(props{"mail": strings.Repeat("x", 9000)}, 1),
		"refuses two rows that have `mail` = 'a'":      graphOf(props{"mail": "a"}, 1),
		"has the same mail as one that stays":          graphOf(props{"mail": "z"}, 1),
		"`numbers` on T refuses two rows":              graphOf(props{}, 2, 2),
		`"n":9}, which has the same n as one that sta`: graphOf(props{}, 9),
	} {
		for _, source := range []frame.Source{storeOf(t, graph), graph.Source("unsettled")} {
			_, err := connector.Copy(t.Context(), source, db, replacing, connector.Resumable())
			frametest.Fails(t, err, frame.ErrData, text)
			noTrace(t, server)
		}
		frametest.EqualLines(t, linesOf(t, db), before)
	}
	good := graphOf(props{"mail": "c"}, 1, 2)
	_, err := connector.Copy(t.Context(), good.Source("rows"), db, replacing)
	must(t, err)
	answers(t, server, "MATCH (a)-[t:T]->(b) RETURN a.mail, t.n, b.mail ORDER BY t.n", "[[a 1 c] [a 2 c] [z 9 <nil>]]")
}

// TestConstraintsOfEnterpriseEdition holds a hidden graph against constraints as that edition lists them.
func TestConstraintsOfEnterpriseEdition(t *testing.T) {
	_, db := holding(t, "CREATE (:Film {id: 1, title: 'Up'})")
	l := begun(t, db, frame.Plan{ID: "one", Mode: frame.Replace}, cast(1)).(*load)
	on := func(label, kind, wants string, properties ...string) constraint {
		return constraint{name: "c", kind: kind, on: label, edge: label == "ACTED_IN", properties: properties, wants: wants}
	}
	for _, tc := range []struct {
		constraint
		refusal string
	}{
		{on("Person", "NODE_PROPERTY_EXISTENCE", "", "night"), ""},
		{on("Person", "NODE_PROPERTY_EXISTENCE", "", "name"), "must have name"},
		{on("Film", "NODE_PROPERTY_EXISTENCE", "", "title"), `{"id":2}, which must have title`}, // the other has one in Neo4j
		{on("Person", "NODE_KEY", "", "id", "night"), ""},
		{on("Person", "NODE_KEY", "", "id", "name"), "must have id and name"},
		{on("Person", "NODE_KEY", "", "night"), "two rows that have `night` = 1"},
		{on("Person", "NODE_PROPERTY_TYPE", "INTEGER | STRING", "night"), ""},
		{on("Person", "NODE_PROPERTY_TYPE", "DATE", "absent"), ""},
		{on("Person", "NODE_PROPERTY_TYPE", "LIST<STRING NOT NULL>", "night"), "must have night as LIST"},
		{on("Person", "NODE_LABEL_EXISTENCE", "Resident"), "must have the label Resident"},
		{on("ACTED_IN", "RELATIONSHIP_PROPERTY_EXISTENCE", "", "role"), "must have role"},
		{on("ACTED_IN", "RELATIONSHIP_SOURCE_LABEL", "Person"), ""},
		{on("ACTED_IN", "RELATIONSHIP_SOURCE_LABEL", "Film"), "must start at the label Film"},
		{on("ACTED_IN", "RELATIONSHIP_TARGET_LABEL", "Person"), "must end at the label Person"},
		{on("Person", "NODE_OF_THE_FUTURE", ""), "cannot check"},
		{on("Town", "NODE_OF_THE_FUTURE", ""), ""},
	} {
		if err := l.checkConstraint(t.Context(), tc.constraint, len(tc.properties)); (err == nil) != (tc.refusal == "") ||
			!strings.Contains(fmt.Sprint(err), tc.refusal) {
			t.Errorf("%+v: got %v, want %q", tc.constraint, err, tc.refusal)
		}
	}
	must(t, l.Abort(t.Context()))
}

func TestAReplaceSaysWhatGoes(t *testing.T) {
	server, db := holding(t, "UNWIND range(1, 300) AS i CREATE (p:Person {id: i, score: 1})-[:KNOWS {since: 1, weight: 2}]->(p)",
		"CREATE (:Dog)-[:KNOWS {bark: 1}]->(:Dog)")
	people := frametest.Vertices("Person", props{"id": 1, "name": "Ada"})
	graph := frametest.Graph{people, frametest.Edges("KNOWS", people, people, props{"from": 1, "to": 1, "since": 2})}
	plan, err := db.Fit(t.Context(), frame.Plan{Mode: frame.Replace, Frames: graph.Frames()})
	if must(t, err); fmt.Sprint(plan.Removals) != "[{Person 300 [Person] [score]} {KNOWS 300 [KNOWS] [weight]}]" {
		t.Errorf("the removals are %v", plan.Removals)
	}
	for _, source := range []frame.Source{storeOf(t, graph), graph.Source("unsettled")} {
		_, err = connector.Copy(t.Context(), source, db, replacing)
		frametest.Fails(t, err, frame.ErrConflict, "Person from 300 rows to 1")
		answers(t, server, "MATCH (n) RETURN count(n)", "[[302]]")
	}
	_, err = connector.Copy(t.Context(), storeOf(t, graph), db, replacing, connector.MaxDeletes("299"))
	must(t, err)
	answers(t, server, "MATCH (n) RETURN count(n)", "[[3]]")
}

func TestReplaceTouchesOnlyItsOwn(t *testing.T) {
	server, db := holding(t, "CREATE (:Person {id: 1})-[:LIVES_IN]->(c:City {id: 1}), (c)-[:HAS]->(:Person:Staff {id: 2}), (:Dog)-[:KNOWS]->(:Dog)")
	people := frametest.Vertices("Person", props{"id": 1, "name": "Ada"}, props{"id": 3})
	source := storeOf(t, frametest.Graph{people, frametest.Edges("KNOWS", people, people, props{"from": 1, "to": 3})})
	_, err := connector.Copy(t.Context(), source, db, replacing)
	frametest.Fails(t, err, frame.ErrConflict,
		"the nodes that are :Person:Staff, the relationships (:City)-[:HAS]->(:Person:Staff), the relationships (:Person)-[:LIVES_IN]->(:City)")
	if answers(t, server, "MATCH (n) RETURN count(n)", "[[5]]"); strings.Contains(err.Error(), "--force") {
		t.Errorf("the hint would lose data: %v", err)
	}

	_, err = connector.Copy(t.Context(), source, db, replacing, connector.Force())
	must(t, err)
	const census = "MATCH (n) OPTIONAL MATCH (n)-[r]->() RETURN labels(n) AS l, count(n), count(r) ORDER BY l"
	answers(t, server, census, "[[[City] 1 0] [[Dog] 2 1] [[Person] 2 1]]")
}

func TestWhatOthersDoDuringAReplace(t *testing.T) {
	people := func(name string) frametest.Graph {
		return frametest.Graph{frametest.Vertices("Person", props{"id": 1, "name": name}, props{"id": 2})}
	}
	start := func() (*testserver.Neo4j, *DB, *load) {
		server, db := holding(t, "CREATE CONSTRAINT FOR (p:Person) REQUIRE p.id IS UNIQUE",
			"CREATE (:Person {id: 1, name: 'old'}), (:Person {id: 2})")
		return server, db, begun(t, db, frame.Plan{ID: "one", Mode: frame.Replace}, people("new")).(*load)
	}
	for statement, refusal := range map[string]string{
		"MATCH (p:Person {id: 1}) CREATE (p)-[:BOUGHT]->(p)":  "would also delete the relationships (:Person)-[:BOUGHT]->(:Person)",
		"MATCH (n {name: 'new'}) WHERE NOT n:Person DELETE n": "something else has deleted some",
	} {
		server, _, l := start()
		server.Must(t, statement, nil)
		_, err := l.Commit(t.Context())
		frametest.Fails(t, err, frame.ErrConflict, refusal)
		must(t, l.Abort(t.Context()))
		answers(t, server, "MATCH (n) RETURN labels(n), n.name ORDER BY n.id", "[[[Person] old] [[Person] <nil>]]")
	}

	// A node that comes while the old ones are hidden would keep a new one from showing.
	server, db, l := start()
	must(t, db.transact(t.Context(), nil, func(tx transaction) error { return l.commitAs(tx, clearing, frame.Tally{}) }))
	must(t, l.sweep(t.Context(), clearing, l.clear()...))
	_, err := l.advance(t.Context(), clearing, filling)
	must(t, errors.Join(err, l.Abort(t.Context())))
	server.Must(t, "CREATE (:Person {id: 1, name: 'meanwhile'})", nil)
	_, err = connector.Copy(t.Context(), frametest.Graph{frametest.Vertices("Town", props{"id": 1})}.Source("another"), db)
	must(t, err)
	answers(t, server, "MATCH (n:Person) RETURN n.name ORDER BY n.id", "[[new] [<nil>]]")
}

func TestAReaderIsToldAndSeesNoHelper(t *testing.T) {
	server, db := holding(t, "CREATE (:Person {id: 1, name: 'Ada'})-[:KNOWS]->(:Person {id: 2}), ({n: 1})")
	set(t, &fewEdges, -1)
	want := linesOf(t, db)
	people := frametest.Vertices("Person", props{"id": 7, "nick": "new"})
	hidden := begun(t, db, frame.Plan{ID: "one", Mode: frame.Replace},
		frametest.Graph{people, frametest.Edges("KNOWS", people, people, props{"from": 7, "to": 7, "w": 1}),
			frametest.Edges("LIKES", people, people, props{"from": 7, "to": 7})})
	dogs := frametest.Nodes("Dog", props{frame.IDColumn: 1, "name": "Rex"}).Matching("name")
	shown := frametest.Graph{dogs, frametest.Edges("BIT", dogs, dogs, props{"from": 1, "to": 1})}
	helped := begun(t, db, frame.Plan{ID: "two", Origin: "dogs", Mode: frame.Upsert}, shown)

	for _, options := range [][]connector.Option{nil, {connector.Sample(5)}, {cypher("MATCH (n) OPTIONAL MATCH (n)-[r]->() RETURN n, r")}} {
		got, report, err := copyOf(t.Context(), db, options...)
		must(t, err)
		frametest.EqualLines(t, got.Lines(), append(shown.Lines(), want...))
		frametest.EqualLines(t, outline(got), []string{"Dog 1 name", "Person 2 id name", "unlabeled 1 n", "BIT 1", "KNOWS 1"})
		if notes := fmt.Sprint(report.Frames); !strings.Contains(notes, "still the old one") || !strings.Contains(notes, "only some of its rows") {
			t.Errorf("the notes are %s", notes)
		}
	}
	verdict, err := connector.Verify(t.Context(), db, db, connector.Spool(store.Spool()))
	if must(t, err); !verdict.Same || len(verdict.Notes) != 4 || verdict.Indexes != nil {
		t.Errorf("the verdict is %+v", verdict)
	}
	schema, err := db.Schema(t.Context())
	if text := strings.ToLower(fmt.Sprint(schema)); err != nil || schema.Nodes != 4 || schema.Relationships != 2 ||
		strings.Contains(text, "graphferry") || strings.Contains(text, "likes") {
		t.Errorf("got the schema %+v and %v", schema, err)
	}
	must(t, hidden.Abort(t.Context()))
	_ = helped.Abort(t.Context()) // which says that its rows stay
	noTrace(t, server)
}

func TestNightAfterNightUsesTheSameNames(t *testing.T) {
	_, db := holding(t)
	for night := range 3 {
		l := begun(t, db, frame.Plan{ID: fmt.Sprint(night), Mode: frame.Replace}, cast(1)).(*load)
		if l.tag != newPrefix+"0" {
			t.Errorf("night %d has the label %s", night, l.tag)
		}
	}
}

func TestWorkersReplace(t *testing.T) {
	server, db := holding(t, "CREATE (:Film {id: 1, title: 'Up'}), (:Film {id: 2, title: 'Heat'})")
	_, err := connector.Copy(t.Context(), storeOf(t, cast(1)), db, replacing)
	must(t, err)
	for _, commits := range []bool{false, true} {
		shared, err := connector.NewShared(t.TempDir(), cast(3).Source("cast"), db, replacing)
		must(t, err)
		outline, err := shared.Prepare(t.Context())
		must(t, errors.Join(err, shared.Begin(t.Context())))
		for part := range outline.Parts[0] + outline.Parts[1] {
			if part == outline.Parts[0] {
				must(t, shared.Seal(t.Context(), 0))
			}
			_, err = shared.CopyPart(t.Context(), part, 0, func(connector.Headway) {})
			must(t, err)
		}
		want := withFilms(cast(1))
		if frametest.EqualLines(t, linesOf(t, db), want); commits {
			_, err = shared.Commit(t.Context())
			must(t, err)
			want = withFilms(cast(3), props{"id": 4})
		} else if err := shared.Leave(t.Context(), context.Canceled, false); err.Error() != context.Canceled.Error() {
			t.Errorf("leaving says %v", err)
		}
		frametest.EqualLines(t, linesOf(t, db), want)
		noTrace(t, server)
	}
}
