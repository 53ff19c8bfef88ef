package store_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/store"
)

// keyLength yields each vertex with the length of its key as text, times its argument.
var keyLength = store.Procedure{
	Name: "keyLength", Node: "node", Columns: []frame.Column{{Name: "score", Type: frame.Float.Type()}},
	Run: func(ctx context.Context, call store.Call) error {
		frames, err := call.Source.Frames(ctx, frame.Selection{})
		if err != nil {
			return err
		}
		for batch, err := range kit.Batches(ctx, call.Source, frame.Scan{Frames: frames, BatchRows: 2, BatchBytes: 1 << 20}) {
			if f, _ := frame.Find(frames, batch.Frame); err == nil && f.Kind == frame.Vertex {
				err = yieldLengths(call, f, batch)
			}
			if err != nil {
				return err
			}
		}
		return nil
	},
}

func yieldLengths(call store.Call, f frame.Frame, batch frame.Batch) error {
	at := slices.Index(f.ColumnNames(), f.Key[0])
	builder := kit.NewBuilder(memory.DefaultAllocator, frame.Frame{Columns: []frame.Column{f.Columns[at], {Name: "score", Type: frame.Float.Type()}}})
	defer builder.Release()
	for row := range int(batch.Rows.NumRows()) {
		key := value.At(batch.Rows.Column(at), row)
		if err := builder.Append([]any{key, float64(len(value.Text(key))) * call.Args[0].(map[string]any)["times"].(float64)}); err != nil {
			return err
		}
	}
	rows := builder.Batch()
	defer rows.Release()
	return call.Yield(f.Name, rows)
}

func TestAProcedureYieldsRowsByVertex(t *testing.T) {
	const call = "CALL keylength({times: -0.5}) "
	people := frametest.Vertices("Person", frametest.Props{"id": 1, "name": "Ada"}, frametest.Props{"id": 22, "name": "Bo"})
	towns := frametest.Vertices("Town", frametest.Props{"id": "Oslo"}, frametest.Props{"id": "Ulm"}, frametest.Props{"id": "Paris"})
	homes := frametest.Edges("IN", people, towns, frametest.Props{"from": 1, "to": "Ulm"}, frametest.Props{"from": 22, "to": "Paris"})
	towns.Columns[0].Type, homes.Columns[1].Type = frame.Text.Type(), frame.Text.Type()
	wantAnswers(t, storeOf(t, frametest.Graph{people, towns, homes}, store.Procedures(keyLength)), map[string]string{
		call + "YIELD node, score RETURN node.id, score ORDER BY score": `["Paris", -2.5] ["Oslo", -2.0] ["Ulm", -1.5] [22, ` +
			`-1.0] [1, -0.5]`,
		call + "YIELD node AS t, score WHERE score > -2 MATCH (t)<--(p) RETURN p.name, score":     `["Ada", -1.5]`,
		"MATCH (p:Person {name: 'Bo'}) " + call + "YIELD node, score WHERE node = p RETURN score": "[-1.0]",
		"MATCH (p:Person) CALL keyLength({times: p.id}) YIELD score RETURN score":                 "error: argument that is computed is not supported",
		call + "YIELD rank": "error: keyLength yields node, score, but not rank",
		"CALL keyLenght()":  "error: the procedure keyLenght is not supported: did you mean keyLength?",
		"CALL db.labels()":  `["Person"] ["Town"]`,
		"CALL db.propertyKeys() YIELD propertyKey AS key RETURN key ORDER BY key": `["id"] ["name"]`,
	})
}

func TestAProcedureReadsWhatItsQuerySees(t *testing.T) {
	var s *store.Store
	late := keyLength
	late.Run = func(ctx context.Context, call store.Call) error {
		if err := s.ClearFrames(ctx, "", frame.Names(call.Frames)...); err != nil {
			return err
		}
		return keyLength.Run(ctx, call)
	}
	s = storeOf(t, frametest.Movies(), store.Procedures(late))
	if _, err := askCypher(t.Context(), s, "CALL keyLength({times: 1.0})", nil); !errors.Is(err, frame.ErrConflict) {
		t.Errorf("got %v, want a conflict", err)
	}
}
