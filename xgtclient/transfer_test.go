package xgtclient_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/app/server"
	"github.com/graphferry/graphferry/internal/app/server/servertest"
	"github.com/graphferry/graphferry/store"
	"github.com/graphferry/graphferry/xgtclient"
)

type (
	props = frametest.Props
	graph = frametest.Graph
)

func fill(t *testing.T, s *store.Store, g graph) *store.Store {
	t.Helper()
	_, err := frametest.Write(t.Context(), memory.DefaultAllocator, s, frame.Plan{Mode: frame.Create, OnMissing: frame.MissingCreate}, g, nil)
	must(t, err)
	return s
}

func storeOf(t *testing.T, g graph) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), "")
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return fill(t, s, g)
}

func tryCopy(t *testing.T, source frame.Source, client *xgtclient.Client, options ...connector.Option) (connector.Report, error) {
	return connector.Copy(t.Context(), source, client, append(options, connector.Spool(store.Spool(store.TempDir(t.TempDir()))))...)
}

func copyInto(t *testing.T, client *xgtclient.Client, g graph, options ...connector.Option) connector.Report {
	t.Helper()
	report, err := tryCopy(t, storeOf(t, g), client, options...)
	must(t, err)
	return report
}

func holds(t *testing.T, source frame.Source, want graph) {
	t.Helper()
	got, err := frametest.Read(t.Context(), source, frame.Selection{})
	must(t, err)
	frametest.Equal(t, got, want)
}

func decimal(unscaled int64) value.Decimal {
	return value.Decimal{Unscaled: decimal128.FromI64(unscaled), Scale: 2}
}

func TestLossesAreRefusedBeforeAnyWrite(t *testing.T) {
	at := func(nanos, offset int) value.DateTime {
		return value.DateTime{Time: time.Date(2020, 1, 2, 3, 4, 5, nanos, value.Offset(offset))}
	}
	exact := props{"id": 1, "f": 0.5, "fs": []any{0.25}, "d": decimal(1999), "at": at(1000, 0), "long": value.Duration{Seconds: 1e6}}
	lossy := props{
		"id": 2, "f": 0.1, "fs": []any{0.1, 0.2}, "d": decimal(123456789012), "at": at(1, 3600), "long": value.Duration{Days: 1},
		"b": []byte{1}, "p": value.Point{SRID: 7203},
	}
	client, source := connect(t), storeOf(t, graph{frametest.Vertices("V", exact, lossy)})
	const kinds = "bytes,decimal,duration,float32,nanos,point,zone"
	_, err := tryCopy(t, source, client)
	frametest.Fails(t, err, frame.ErrLoss, "--allow-loss "+kinds)
	_, err = connector.Copy(t.Context(), source, client, connector.AllowLoss("float32", "V.at", "V.b", "point", "duration"))
	frametest.Fails(t, err, frame.ErrLoss, "V.d: 1 would change")
	if _, err := client.Count(t.Context(), "", xgtclient.CatalogFrame); !errors.Is(err, frame.ErrNotFound) {
		t.Errorf("something was written: %v", err)
	}

	report, err := tryCopy(t, source, client, connector.AllowLoss(strings.Split(kinds, ",")...), connector.Namespace("lossy"))
	must(t, err)
	for _, loss := range report.Losses {
		if loss.Values != 1 || len(report.Losses) != 8 {
			t.Errorf("of %d losses: %+v", len(report.Losses), loss)
		}
	}
	copyInto(t, client, graph{frametest.Vertices("V", exact)})
	holds(t, client, graph{frametest.Vertices("V", exact)})
}

func TestTheLargestDecimalComesBack(t *testing.T) {
	prices := frametest.Table("prices", props{"d": decimal(9999999999)}, props{"d": decimal(-9999999999)})
	prices.Columns[0].Type.Precision = 10
	client := connect(t)
	copyInto(t, client, graph{prices}, connector.AllowLoss("decimal"))
	holds(t, client, graph{prices})
}

func TestKeysOfSeveralParts(t *testing.T) {
	lines := frametest.Vertices("Line", props{"id": 1, "shop": "a,b"}, props{"id": 1, "shop": "c"})
	lines.Key = []string{"id", "shop"}
	next := frametest.Edges("NEXT", lines, lines, props{"from": 1, "from_shop": "a,b", "to": 1, "to_shop": "c"})
	next.Source.Columns, next.Target.Columns = []string{"from", "from_shop"}, []string{"to", "to_shop"}
	client := connect(t)
	copyInto(t, client, graph{lines, next})
	holds(t, client, graph{lines, next})
	job, err := client.RunJob(t.Context(), "MATCH (a)-[:NEXT]->(b) RETURN a.shop, b.shop", nil)
	must(t, err)
	frametest.EqualLines(t, rowsOf(t, job), []string{`["a,b", "c"]`})
}

// failing is a store whose edges cannot be read.
type failing struct{ *store.Store }

func (f failing) Read(ctx context.Context, scan frame.Scan, part frame.Part, from frame.Position) iter.Seq2[frame.Chunk, error] {
	if part.Stage == 0 {
		return f.Store.Read(ctx, scan, part, from)
	}
	return kit.Stream(func(func(frame.Chunk) error) error { return frame.Errorf(frame.ErrData, "the disk broke") })
}

func TestReplaceDropsNothingUntilTheSourceIsRead(t *testing.T) {
	client, source := connect(t), storeOf(t, frametest.Ring(5))
	copyInto(t, client, frametest.Ring(3))
	_, err := tryCopy(t, failing{source}, client, connector.Mode(frame.Replace))
	frametest.Fails(t, err, frame.ErrData, "the disk broke")
	_, err = connector.Copy(t.Context(), frametest.Ring(5).Source("unsettled"), client, connector.Mode(frame.Replace))
	frametest.Fails(t, err, frame.ErrUnsupported, "connector.Spool")
	for _, mode := range []frame.Mode{frame.Upsert, frame.Update} {
		_, err = tryCopy(t, source, client, connector.Mode(mode))
		frametest.Fails(t, err, frame.ErrUnsupported, "xGT has no "+string(mode))
	}
	holds(t, client, frametest.Ring(3))
}

func TestAFailureSaysWhatStands(t *testing.T) {
	client := connect(t, func(c *server.Config) { c.Limits.MessageSize = 10_000 })
	ring := frametest.Ring(3)
	tooLarge := graph{ring[0], frametest.Edges("NEXT", ring[0], ring[0], props{"from": 0, "to": 1, "text": strings.Repeat("x", 20_000)})}
	_, err := tryCopy(t, storeOf(t, tooLarge), client)
	frametest.Fails(t, err, frame.ErrExhausted, "NEXT")
	holds(t, client, nil)

	copyInto(t, client, frametest.Ring(5))
	_, err = tryCopy(t, storeOf(t, tooLarge), client, connector.Mode(frame.Replace))
	frametest.Fails(t, err, frame.ErrExhausted, "the earlier rows of Link, NEXT were dropped; Link is new, with 3 rows; NEXT is new, with 0 rows")
}

func TestEveryRefusedRowIsRejectedWhole(t *testing.T) {
	const known, total = 1500, 6000 // more bad rows than one upload lists
	rows := make([]props, total)
	for i := range rows {
		rows[i] = props{"id": i, "f": 0.5, "text": fmt.Sprint("a, ", i)}
	}
	rows[0]["text"] = strings.Repeat("long ", 1000)
	client := connect(t)
	copyInto(t, client, graph{frametest.Vertices("V", rows[:known]...)})
	var rejects bytes.Buffer
	report := copyInto(t, client, graph{frametest.Vertices("V", rows...)},
		connector.Mode(frame.Append), connector.Rejects(&rejects, connector.Unlimited))
	if want := (frame.Counts{Produced: total, Written: total - known, Rejected: known}); report.Total() != want {
		t.Errorf("got %+v, want %+v", report.Total(), want)
	}
	for _, row := range rows[:known] {
		if want := fmt.Sprintf(`"row":{"f":0.5,"id":%d,"text":%q}`, row["id"], row["text"]); strings.Count(rejects.String(), want) != 1 {
			t.Fatalf("the rejects lack %s", want)
		}
	}
	holds(t, client, graph{frametest.Vertices("V", rows...)})
}

func TestAppendChecksKeysThatXGTDoesNot(t *testing.T) {
	table := func(rows ...props) graph {
		data := frametest.Table("t", rows...)
		data.Key = []string{"k"}
		return graph{data}
	}
	client := connect(t)
	copyInto(t, client, table(props{"k": 1, "v": "a"}))
	_, err := tryCopy(t, storeOf(t, table(props{"k": 1, "v": "b"})), client,
		connector.Mode(frame.Append), connector.OnDuplicate(frame.DuplicateSkipSame))
	frametest.Fails(t, err, frame.ErrData, "xGT already has a row with this key")
	both := table(props{"k": 1, "v": "a"}, props{"k": 2, "v": "b"})
	copyInto(t, client, both, connector.Mode(frame.Append), connector.OnDuplicate(frame.DuplicateSkipSame))
	holds(t, client, both)
	_, err = tryCopy(t, storeOf(t, table(props{"k": 3, "w": 1})), client, connector.Mode(frame.Append))
	frametest.Fails(t, err, frame.ErrConflict, "no column for w")

	friends := func(a, b string) graph {
		people := frametest.Nodes("Person", props{frame.IDColumn: 0, "name": a}, props{frame.IDColumn: 1, "name": b}).Matching("name")
		return graph{people, frametest.Edges("KNOWS", people, people, props{"from": 0, "to": 1})}
	}
	client = connect(t)
	copyInto(t, client, friends("Ada", "Bo"))
	copyInto(t, client, friends("Bo", "Cy"), connector.Mode(frame.Append), connector.OnDuplicate(frame.DuplicateSkip))
	job, err := client.RunJob(t.Context(), "MATCH (a)-->(b)-->(c) RETURN a.name, b.name, c.name", nil)
	must(t, err)
	frametest.EqualLines(t, rowsOf(t, job), []string{`["Ada", "Bo", "Cy"]`})
}

func TestAnOlderServerMakesUpNoVertices(t *testing.T) {
	client := connect(t, asOlderServer)
	copyInto(t, client, frametest.Movies())
	_, err := tryCopy(t, storeOf(t, frametest.Movies()), client, connector.Mode(frame.Append))
	frametest.Fails(t, err, frame.ErrUnsupported, "--on-missing create")
	holds(t, client, frametest.Movies())
}

func TestReshapeAndTransactionSize(t *testing.T) {
	var uploads atomic.Int64
	s := servertest.Start(t, func(c *server.Config) {
		c.Options = append(c.Options, grpc.ChainStreamInterceptor(func(
			service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler,
		) error {
			if strings.HasSuffix(info.FullMethod, "/DoPut") {
				uploads.Add(1)
			}
			return handle(service, stream)
		}))
	})
	copyInto(t, dial(t, xgtclient.Config{Address: s.Address()}), graph{frametest.Vertices("V", props{"id": 0, "name": "old"})})
	client := dial(t, xgtclient.Config{Address: s.Address(), TransactionSize: 2, Reshape: xgtclient.Reshape{
		RowFilter: "WHERE a.n % 2 = 1 RETURN toUpper(a.text) AS loud, a.n",
		ByName:    map[string]string{"name": "loud"}, ByIndex: map[string]int64{"id": 1},
	}})
	uploads.Store(0)
	three := frametest.Table("V", props{"n": 1, "text": "a"}, props{"n": 2, "text": "b"}, props{"n": 3, "text": "c"})
	report := copyInto(t, client, graph{three}, connector.Mode(frame.Append))
	if want := (frame.Counts{Produced: 3, Written: 2, Skipped: 1}); report.Total() != want || uploads.Load() != 2 {
		t.Errorf("got %+v in %d uploads", report.Total(), uploads.Load())
	}
	holds(t, client, graph{frametest.Vertices("V", props{"id": 0, "name": "old"}, props{"id": 1, "name": "A"}, props{"id": 3, "name": "C"})})
}

func TestReshapedIDsMovePastThoseThatAreThere(t *testing.T) {
	s := servertest.Start(t)
	copyInto(t, dial(t, xgtclient.Config{Address: s.Address()}), graph{frametest.Nodes("V", props{frame.IDColumn: 1, "name": "old"})})
	client := dial(t, xgtclient.Config{Address: s.Address(), Reshape: xgtclient.Reshape{RowFilter: "RETURN a.neo4j_id, toUpper(a.name)"}})
	copyInto(t, client, graph{frametest.Nodes("V", props{frame.IDColumn: 1, "name": "new"})}, connector.Mode(frame.Append))
	holds(t, client, graph{frametest.Nodes("V", props{frame.IDColumn: 1, "name": "old"}, props{frame.IDColumn: 2, "name": "NEW"})})
}

// The store applies the same selections in SQL.
func TestSelectionsAgreeWithTheStore(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	movies := frametest.Movies()
	people := &movies[0]
	people.Riders = []string{"Actor"}
	people.Columns = append(people.Columns, frame.Column{Name: frame.LabelsColumn, Type: frame.Text.Type().List(), Role: frame.Labels})
	for i, labels := range [][]any{{"Actor", "Person"}, {"Person"}, {"Actor", "Person"}} {
		people.Rows[i] = append(people.Rows[i], labels)
	}
	client, reference := connect(t), storeOf(t, movies)
	copyInto(t, client, movies)
	for _, sel := range []frame.Selection{
		{Vertices: []string{"Actor"}},
		{Exclude: []string{"Actor"}},
		{Edges: []string{"KNOWS"}, KeyOnlyEnds: true},
		{Sample: 1},
		{Where: map[string]string{"Person": "n.born < 1970"}},
		{Where: map[string]string{"KNOWS": "r.since = 2001"}, Sample: 2, Exclude: []string{"*.name"}},
	} {
		got, err := frametest.Read(t.Context(), client, sel)
		must(t, err)
		for name, condition := range sel.Where {
			sel.Where[name] = condition[2:]
		}
		want, err := frametest.Read(t.Context(), reference, sel)
		must(t, err)
		frametest.Equal(t, got, want)
	}
	_, err := client.Frames(t.Context(), frame.Selection{Where: map[string]string{"Actor": "true"}})
	frametest.Fails(t, err, frame.ErrUnsupported, "only some rows")
	actors := frame.Query{Language: frame.Cypher, Text: "MATCH (a:Actor) RETURN a.name AS name"}
	got, err := frametest.Read(t.Context(), client, frame.Selection{Query: actors})
	must(t, err)
	frametest.Equal(t, got, graph{frametest.Table("result", props{"name": "Ada"}, props{"name": "Cy"})})
}

func TestReadsAServedStoreExactly(t *testing.T) {
	s, want := servertest.Start(t), frametest.EveryType(func(v any) (any, bool) { return v, true })
	fill(t, s.Store, want)
	holds(t, dial(t, xgtclient.Config{Address: s.Address()}), want)
}

func TestAFrameThatChangesFailsItsRead(t *testing.T) {
	client := connect(t)
	copyInto(t, client, graph{frametest.Table("t", props{"n": 1})})
	frames, err := client.Frames(t.Context(), frame.Selection{})
	must(t, err)
	scan := frame.Scan{Frames: frames, BatchRows: 10, BatchBytes: 1 << 20}
	parts, err := client.Split(t.Context(), scan)
	must(t, err)
	copyInto(t, client, graph{frametest.Table("t", props{"n": 2})}, connector.Mode(frame.Replace))
	for _, err = range client.Read(t.Context(), scan, parts[0], nil) {
		continue
	}
	frametest.Fails(t, err, frame.ErrConflict, "changed")
}

func TestAnAppendThatStoppedHalfwayIsNotRunAgainUnasked(t *testing.T) {
	client, ring := connect(t), frametest.Ring(3)
	copyInto(t, client, ring)
	source, appending := storeOf(t, frametest.Ring(5)), []connector.Option{connector.Mode(frame.Append), connector.OnDuplicate(frame.DuplicateSkip)}
	_, err := tryCopy(t, failing{source}, client, appending...)
	frametest.Fails(t, err, frame.ErrData, "gained 2 rows")
	_, err = tryCopy(t, source, client, appending...)
	frametest.Fails(t, err, frame.ErrConflict, "--afresh")
	for _, options := range [][]connector.Option{{connector.Afresh()}, nil} { // after which nothing is unfinished
		_, err = tryCopy(t, source, client, append(options, appending...)...)
		must(t, err)
	}
}

func TestTheGuardComesBeforeXGTDropsAnything(t *testing.T) {
	client := connect(t)
	copyInto(t, client, frametest.Ring(300))
	_, err := tryCopy(t, storeOf(t, frametest.Ring(5)), client, connector.Mode(frame.Replace))
	frametest.Fails(t, err, frame.ErrConflict, "from 300 rows to 5")
	if rows, err := client.Count(t.Context(), "", "Link"); err != nil || rows != 300 {
		t.Errorf("xGT has %d people (%v)", rows, err)
	}
}
