package neo4jsrc

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame/frametest"
)

func TestRandomGraphsArriveExactly(t *testing.T) {
	server, db := holding(t)
	frametest.Check(t, 20, func(t *rapid.T) {
		_, err := server.Run(t.Context(), "MATCH (n) DETACH DELETE n", nil)
		must(t, err)
		want := frametest.RandomGraph(t)
		must(t, create(t.Context(), server, want))
		got, _, err := copyOf(t.Context(), db, connector.BatchSize(rapid.SampledFrom([]int{1, 3, 1000}).Draw(t, "batch size")))
		must(t, err)
		frametest.Equal(t, got, want)
	})
}
