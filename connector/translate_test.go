package connector_test

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/store"
)

func TestTranslateQuery(t *testing.T) {
	var stores [2]*store.Store
	for i := range stores {
		s, err := store.Open(t.Context(), "")
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		stores[i] = s
	}
	engine, database := stores[0], stores[1]
	graph := frametest.Graph{frametest.Nodes("Movie", frametest.Props{"neo4j_id": 1})}
	if _, err := frametest.Write(t.Context(), memory.DefaultAllocator, database, frame.Plan{Mode: frame.Create}, graph, nil); err != nil {
		t.Fatal(err)
	}
	conn := connector.New(engine, database, connector.Namespace("films"))
	translates := func(want string, options ...connector.Option) {
		t.Helper()
		if got, err := conn.TranslateQuery(t.Context(), "MATCH (m:Movie) RETURN id(m) AS n", options...); got != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
	translates("MATCH (m:Movie) RETURN m.neo4j_id AS n")
	translates("MATCH (m:Planned) RETURN m.neo4j_id AS n", connector.Rename("Movie", "Planned"))
	if _, err := conn.TransferToXGT(t.Context(), nil, nil, connector.Rename("Movie", "Film"), connector.RenameColumn("neo4j_id", "id")); err != nil {
		t.Fatal(err)
	}
	translates("MATCH (m:Film) RETURN m.id AS n")
}
