package neo4jsrc

import (
	"context"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/internal/dev/testserver"
)

func apply(ctx context.Context, db *DB, plan frame.Plan, op frame.Op, data frametest.Data) (frame.Tally, error) {
	data.Op = op
	return frametest.Write(ctx, memory.DefaultAllocator, db, plan, frametest.Graph{data}, frametest.Refuse)
}

func TestASupernodeIsDeletedInSmallTransactions(t *testing.T) {
	server := neo4jWithLittleMemory(t)
	server.Must(t, "CREATE (:Hub {id: 1}), (:Hub {id: 2})", nil)
	server.Must(t, `UNWIND range(1, 15000) AS i CALL { MATCH (a:Hub {id: 1}), (b:Hub {id: 2}) CREATE (a)-[:TO]->(b), (b)-[:FROM]->(a) }
		IN TRANSACTIONS OF 500 ROWS`, nil)
	if _, err := server.Run(t.Context(), "MATCH (a:Hub {id: 1}) DETACH DELETE a", nil); err == nil {
		t.Fatal("one transaction would do, so this test shows nothing")
	}
	db := openDB(t, Config{URI: server.URL()})
	hub := frametest.Vertices("Hub", props{"id": 1})
	hub.Op = frame.Delete
	outcome, err := begun(t, db, frame.Plan{ID: "one", Mode: frame.Upsert, Ops: []frame.Op{frame.Delete}}, frametest.Graph{hub}).Commit(t.Context())
	must(t, err)
	for name, deleted := range map[string]int64{"Hub": 1, "TO": 15000, "FROM": 15000} {
		if got := outcome.Counts[name]; got != (frame.Counts{Produced: deleted, Deleted: deleted}) {
			t.Errorf("%s is counted as %+v", name, got)
		}
	}
	answers(t, server, "MATCH (h:Hub) RETURN h.id", "[[2]]")
	server.Must(t, "MATCH (n:Hub|_Graphferry) DELETE n", nil)
}

func TestAPatchByTheDatabasesOwnIDs(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		server := testserver.EmptyNeo4j(t, version, "CREATE (:Person {name: 'Ada'}), (:Person {name: 'Bo'}), (:Person {name: 'Cy'}), (:Dog), ()")
		db := openDB(t, Config{URI: server.URL()})
		var rows []props
		for i, id := range server.Must(t, "MATCH (n) RETURN id(n) ORDER BY n.name, size(labels(n)) DESC", nil) {
			rows = append(rows, props{frame.IDColumn: id[0], "score": i})
		}
		scores, own := frametest.Nodes("Person", rows[:4]...), frame.Plan{Mode: frame.Update, IDsOf: db.Name()}

		for plan, refusal := range map[*frame.Plan]string{
			{Mode: frame.Update}:                             "needs a key",
			{Mode: frame.Update, IDsOf: "neo4j://elsewhere"}: "are those of neo4j://elsewhere",
		} {
			_, err := apply(t.Context(), db, *plan, frame.Patch, scores)
			frametest.Fails(t, err, frame.ErrUsage, refusal)
		}
		_, err := apply(t.Context(), db, own, frame.Patch, scores)
		frametest.Fails(t, err, frame.ErrConflict, "may now belong to other nodes")

		release, err := db.Hold(t.Context())
		must(t, err)
		defer release()
		_, err = apply(t.Context(), db, own, frame.Put, scores)
		frametest.Fails(t, err, frame.ErrUsage, "cannot add")
		server.Must(t, "MATCH (n {name: 'Bo'}) DELETE n", nil)
		counts, err := apply(t.Context(), db, own, frame.Patch, scores)
		if must(t, err); counts["Person"] != (frame.Counts{Produced: 4, Merged: 2, Skipped: 2}) {
			t.Errorf("counted %+v", counts)
		}
		unlabeled := frametest.Nodes(frame.Unlabeled, rows[4])
		unlabeled.Labels, unlabeled.Common = nil, nil
		_, err = apply(t.Context(), db, own, frame.Patch, unlabeled)
		must(t, err)
		answers(t, server, "MATCH (n) RETURN labels(n), n.name, n.score ORDER BY n.score",
			"[[[Person] Ada 0] [[Person] Cy 2] [[] <nil> 4] [[Dog] <nil> <nil>]]")

		endTransactions(t, server)
		_, err = apply(t.Context(), db, own, frame.Patch, frametest.Nodes("Person", props{frame.IDColumn: rows[0][frame.IDColumn], "score": 9}))
		frametest.Fails(t, err, frame.ErrConflict, "may now belong to other nodes")
		answers(t, server, "MATCH (n {name: 'Ada'}) RETURN n.score", "[[0]]")
		noTrace(t, server)
	})
}
