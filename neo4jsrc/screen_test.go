package neo4jsrc

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/store"
)

func TestBadRowsAreFoundBeforeTheFirstWrite(t *testing.T) {
	server, db := holding(t, "CREATE (:R {id: 0})")
	var rows []props
	for id := range 9 {
		rows = append(rows, props{"id": id, "l": []any{int64(id)}})
	}
	graph := frametest.Graph{frametest.Vertices("R", append(rows, props{"id": 9, "l": []any{int64(1), nil}})...)}
	spool := connector.Spool(store.Spool())
	for _, mode := range []frame.Mode{frame.Append, frame.Upsert, frame.Update, frame.Replace} {
		for _, source := range []frame.Source{storeOf(t, graph), graph.Source("unsettled")} {
			options := []connector.Option{connector.Mode(mode), connector.BatchSize(2), connector.Parallel(1), spool}
			_, err := connector.DryRun(t.Context(), source, db, append(options, connector.Exact())...)
			frametest.Fails(t, err, frame.ErrData, "id=9: l: Neo4j cannot store a list with a null")
			_, err = connector.Copy(t.Context(), source, db, options...)
			frametest.Fails(t, err, frame.ErrData, "id=9: l: Neo4j cannot store a list with a null")
			answers(t, server, "MATCH (n) RETURN properties(n)", "[[map[id:0]]]")
		}
	}
	report, err := connector.Copy(t.Context(), graph.Source("unsettled"), db, replacing, spool, connector.Rejects(io.Discard, 1))
	if must(t, err); report.Total() != (frame.Counts{Produced: 10, Written: 9, Rejected: 1}) {
		t.Errorf("counted %+v", report.Total())
	}
}

// TestTheScreenAgreesWithAnIndex finds the longest text that the screen lets into an index beside each value. Neo4j must take no more.
func TestTheScreenAgreesWithAnIndex(t *testing.T) {
	server, db := holding(t, "CREATE CONSTRAINT FOR (r:R) REQUIRE (r.text, r.v) IS UNIQUE")
	values := []any{int64(1) << 40, 1.5, true, "é", []byte{1, 2}}
	for _, kind := range []string{"date", "time", "localtime", "datetime", "localdatetime", "duration"} {
		values = append(values, frametest.Samples()[kind][0])
	}
	for _, v := range slices.Clip(values) {
		if _, isBytes := v.([]byte); !isBytes {
			values = append(values, []any{v, v})
		}
	}
	for _, v := range values {
		rowOf := func(size int) frametest.Data {
			return frametest.Vertices("R", props{"id": 1, "text": strings.Repeat("x", size), "v": v})
		}
		screens, err := db.screens(t.Context(), frame.Plan{Frames: []frame.Frame{rowOf(1).Frame}})
		must(t, err)
		size := 8200
		for refused := true; refused; {
			size--
			chunk, err := rowOf(size).Chunk(memory.DefaultAllocator)
			must(t, err)
			misfits, err := screens[0](chunk.Batches[0].Rows)
			must(t, err)
			refused = misfits != nil
		}
		write := func(size int) error {
			_, err := db.do(t.Context(), "CREATE (:R {text: $text, v: $v})", params{"text": strings.Repeat("x", size), "v": toBolt(v)})
			return err
		}
		if fits, over := write(size), write(size+1); fits != nil || !errors.Is(over, frame.ErrData) {
			t.Errorf("beside %#v, %d bytes give %v, and one more %v", v, size, fits, over)
		}
		server.Must(t, "MATCH (r:R) DELETE r", nil)
	}
}
