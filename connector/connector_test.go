package connector_test

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"go.uber.org/goleak"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/store"
)

func wantGraph(t *testing.T, s frame.Source, namespace string, want frametest.Graph) {
	t.Helper()
	got, err := frametest.Read(t.Context(), s, frame.Selection{Namespace: namespace})
	if err != nil {
		t.Fatal(err)
	}
	frametest.Equal(t, got, want)
}

func TestTheThreeSteps(t *testing.T) {
	ctx, engine := t.Context(), storeInMemory(t)
	conn := connector.New(engine, storeOf(t, frametest.Movies()), connector.Namespace("films"), connector.BatchSize(1))
	schemas, err := conn.GetXGTSchemas(ctx, nil, []string{"ACTED_IN"}, connector.Rename("Person", "People"), connector.RenameColumn("from", "actor"))
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(frame.Names(schemas.Frames), schemas.Frames[2].Source); got != "[Movie People ACTED_IN] {People [actor]}" {
		t.Errorf("the schemas are %s", got)
	}
	if err := conn.CreateXGTSchemas(ctx, schemas); err != nil {
		t.Fatal(err)
	}
	wantGraph(t, engine, "films", nil)
	if _, err := conn.CopyDataToXGT(ctx, schemas); err != nil {
		t.Fatal(err)
	}
	movies := frametest.Movies()
	want := frametest.Graph{movies[0], movies[1], movies[3]}
	wantGraph(t, engine, "films", want)
	_, err = conn.CopyDataToXGT(ctx, schemas)
	frametest.Fails(t, err, frame.ErrExists, "has rows already")

	back := storeInMemory(t)
	if _, err := connector.New(engine, back, connector.Namespace("films")).TransferFromXGT(ctx, nil, nil); err != nil {
		t.Fatal(err)
	}
	wantGraph(t, back, "", want)
}

func TestTransferQueryToXGT(t *testing.T) {
	engine := storeInMemory(t)
	query := frame.Query{Language: frame.Cypher, Text: "UNWIND [1, 2] AS n RETURN n + $more AS sum", Params: map[string]any{"more": int64(10)}}
	if _, err := connector.New(engine, storeOf(t, frametest.Movies())).TransferQueryToXGT(t.Context(), query); err != nil {
		t.Fatal(err)
	}
	wantGraph(t, engine, "", frametest.Graph{frametest.Table(frame.ResultFrame, frametest.Props{"sum": 11}, frametest.Props{"sum": 12})})
}

// unsteady is a store whose every third write fails, in turn before and after it is stored.
type unsteady struct {
	*store.Store
	traits func(*frame.Traits)
	writes *atomic.Int64
}

func (u unsteady) Traits() frame.Traits {
	traits := u.Store.Traits()
	u.traits(&traits)
	return traits
}

func (u unsteady) Begin(ctx context.Context, plan frame.Plan, reject func(frame.Reject) error) (frame.Load, error) {
	load, err := u.Store.Begin(ctx, plan, reject)
	return unsteadyLoad{load, u.writes}, err
}

type unsteadyLoad struct {
	frame.Load
	writes *atomic.Int64
}

var errCut = frame.Errorf(frame.ErrUnavailable, "the line was cut")

func (l unsteadyLoad) Write(ctx context.Context, at []frame.Cursor, batches []frame.Batch) ([]frame.Cursor, error) {
	turn := l.writes.Add(1) % 6
	if turn == 3 {
		return at, errCut
	}
	next, err := l.Load.Write(ctx, at, batches)
	if turn == 0 && err == nil {
		return at, errCut
	}
	return next, err
}

// picky is a source that rejects one more row with each chunk of vertices.
type picky struct{ frame.Source }

func (p picky) Read(ctx context.Context, scan frame.Scan, part frame.Part, from frame.Position) iter.Seq2[frame.Chunk, error] {
	return func(yield func(frame.Chunk, error) bool) {
		for chunk, err := range p.Source.Read(ctx, scan, part, from) {
			if err == nil && part.Stage == 0 {
				chunk.Rejects = []frame.Reject{{Frame: "Link", Origin: "before " + string(chunk.Next), Reason: "odd", Row: map[string]any{"n": int64(1)}}}
			}
			if !yield(chunk, err) {
				return
			}
		}
	}
}

// losesIDs declares that every id is changed.
func losesIDs(traits *frame.Traits) {
	traits.Risk = func(c frame.Column) (frame.Risk, bool) {
		return frame.Risk{Kind: "narrow", Reason: "has no wide numbers", Count: arrow.Array.Len}, c.Name == "id" || c.Name == "to"
	}
}

func TestARetryCountsOnce(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	source, target := picky{storeOf(t, frametest.Ring(40))}, unsteady{storeInMemory(t), losesIDs, new(atomic.Int64)}
	var rejects strings.Builder
	var progress int64
	report, err := connector.Copy(t.Context(), source, target, connector.BatchSize(4), connector.Retries(3, time.Millisecond),
		connector.Rejects(&rejects, 10), connector.AllowLoss("narrow"), connector.Progress(func(event connector.Event) {
			if copied, ok := event.(connector.Copied); ok {
				progress += copied.Rows
			}
		}))
	if err != nil {
		t.Fatal(err)
	}
	wantGraph(t, target, "", frametest.Ring(40))
	if report.Total() != (frame.Counts{Produced: 90, Written: 80, Rejected: 10}) || progress != 90 || report.Retries < 6 ||
		report.Losses[0].Values != 40 {
		t.Errorf("%d rows of progress, and the report %+v", progress, report)
	}
	if lines := strings.Count(rejects.String(), "\n"); lines != 10 ||
		!strings.HasPrefix(rejects.String(), `{"frame":"Link","origin":"before 4","reason":"odd","row":{"n":1}`) {
		t.Errorf("the rejects are %s", &rejects)
	}
}

func TestRefusals(t *testing.T) {
	source := storeOf(t, frametest.Ring(40))
	const losses = "Link.id: 40 would change, as the store has no wide numbers\n  NEXT.to: 40 would change, as the store has no wide numbers\n" +
		"leave those columns out with --exclude, or accept that with --allow-loss narrow"
	asItIs := func(*frame.Traits) {}
	for name, tc := range map[string]struct {
		source frame.Source
		traits func(*frame.Traits)
		option connector.Option
		kind   error
		text   string
	}{
		"no retries left":   {source, asItIs, connector.Retries(0, 0), frame.ErrUnavailable, "the line was cut"},
		"the first bad row": {picky{source}, asItIs, connector.Parallel(1), frame.ErrData, `in "Link", before 4: odd`},
		"too many bad rows": {picky{source}, asItIs, connector.Rejects(&strings.Builder{}, 1), frame.ErrData, "more than the 1"},
		"a loss":            {source, losesIDs, connector.AllowLoss("zone"), frame.ErrLoss, losses},
		"a loss, and no way back": {
			source, func(traits *frame.Traits) { losesIDs(traits); traits.Atomic = false }, connector.AllowLoss("NEXT.to"), frame.ErrLoss,
			"Link.id: 40 would change, as the store has no wide numbers\nleave",
		},
		"a batch of none":    {source, asItIs, connector.BatchSize(0), frame.ErrUsage, "batch size"},
		"an unknown rename":  {source, asItIs, connector.Rename("Lnk", "x"), frame.ErrNotFound, `did you mean "Link"`},
		"a clashing rename":  {source, asItIs, connector.Rename("Link", "NEXT"), frame.ErrUsage, "two labels, types or tables"},
		"rejects to nowhere": {source, asItIs, connector.Rejects(nil, 5), frame.ErrUsage, "somewhere to go"},
	} {
		t.Run(name, func(t *testing.T) {
			target := unsteady{storeInMemory(t), tc.traits, new(atomic.Int64)}
			_, err := connector.Copy(t.Context(), tc.source, target, connector.BatchSize(4), tc.option)
			frametest.Fails(t, err, tc.kind, tc.text)
			wantGraph(t, target, "", nil)
			if tc.kind == frame.ErrLoss && target.writes.Load() > 0 { //nolint:errorlint // the kinds themselves
				t.Error("rows were written before the refusal")
			}
		})
	}
}

func TestAWriteOfUnknownOutcomeIsNotSentAgain(t *testing.T) {
	target := unsteady{storeInMemory(t), func(traits *frame.Traits) { traits.Positions = false }, new(atomic.Int64)}
	_, err := connector.Copy(t.Context(), storeOf(t, frametest.Ring(40)), target, connector.BatchSize(4))
	if err == nil || !strings.Contains(err.Error(), "the last batch may or may not have been written") || target.writes.Load() != 3 {
		t.Errorf("after %d writes: %v", target.writes.Load(), err)
	}
}

// placeless is a source that cannot go on from within a part, as a table with no key.
type placeless struct{ frame.Source }

func (p placeless) Read(ctx context.Context, scan frame.Scan, part frame.Part, from frame.Position) iter.Seq2[frame.Chunk, error] {
	return func(yield func(frame.Chunk, error) bool) {
		for chunk, err := range p.Source.Read(ctx, scan, part, from) {
			if chunk.Next = nil; !yield(chunk, err) {
				return
			}
		}
	}
}

func TestALostReplyThatStrandsAPartIsNamedAsTheCause(t *testing.T) {
	target := unsteady{storeInMemory(t), func(*frame.Traits) {}, new(atomic.Int64)}
	target.writes.Store(5) // so that the first write is stored, and fails
	_, err := connector.Copy(t.Context(), placeless{storeOf(t, frametest.Ring(40))}, target, connector.BatchSize(4),
		connector.Retries(3, time.Millisecond))
	if err == nil || !strings.Contains(err.Error(), "the line was cut; the source cannot go on") {
		t.Errorf("got %v", err)
	}
	wantGraph(t, target, "", nil)
}
