package connector_test

import (
	"bytes"
	"context"
	"os"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/connector/connectortest"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/store"
)

// asksForSpool is a store that wants its loads spooled, and notes the plans that it begins.
type asksForSpool struct {
	*store.Store
	begun []frame.Plan
}

func (s *asksForSpool) Traits() frame.Traits {
	traits := s.Store.Traits()
	traits.Checks = frame.ChecksAsWritten
	return traits
}

func (s *asksForSpool) Begin(ctx context.Context, plan frame.Plan, reject func(frame.Reject) error) (frame.Load, error) {
	s.begun = append(s.begun, plan)
	return s.Store.Begin(ctx, plan, reject)
}

func storeInMemory(t *testing.T) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func TestSuiteThroughSpool(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	frametest.Run(t, frametest.Backend{Load: connectortest.Write, Open: func(t *testing.T, _ memory.Allocator) frametest.Source {
		return &asksForSpool{Store: storeInMemory(t)}
	}})
}

// keyedByName shows a store's tables as vertices, whose keys may then repeat.
type keyedByName struct{ *store.Store }

func (s keyedByName) Frames(ctx context.Context, sel frame.Selection) ([]frame.Frame, error) {
	frames, err := s.Store.Frames(ctx, sel)
	for i := range frames {
		frames[i].Kind, frames[i].Key, frames[i].Settled = frame.Vertex, []string{"name"}, false
	}
	return frames, err
}

func TestSpoolSettlesRowsBeforeTheTargetSeesAny(t *testing.T) {
	source, target, dir := keyedByName{storeInMemory(t)}, &asksForSpool{Store: storeInMemory(t)}, t.TempDir()
	people := frametest.Table("people", frametest.Props{"name": "Ada"}, frametest.Props{"name": "Bo"}, frametest.Props{"name": "Ada"})
	if _, err := frametest.Write(t.Context(), memory.DefaultAllocator, source, frame.Plan{Mode: frame.Create}, frametest.Graph{people},
		nil); err != nil {
		t.Fatal(err)
	}
	spool := connector.Spool(store.Spool(store.TempDir(dir)))

	_, err := connector.Copy(t.Context(), source, target, spool)
	frametest.Fails(t, err, frame.ErrData, "another row has the same")
	if len(target.begun) > 0 {
		t.Fatal("the target was written to")
	}

	var rejects bytes.Buffer
	var copied, delivered int64
	report, err := connector.Copy(t.Context(), source, target, spool, connector.Rejects(&rejects, 1), connector.Progress(func(event connector.Event) {
		switch event := event.(type) {
		case connector.Copied:
			copied += event.Rows
		case connector.Delivered:
			delivered += event.Rows
		}
	}))
	if want := (frame.Counts{Produced: 3, Written: 2, Rejected: 1}); err != nil || report.Total() != want || copied != 3 || delivered != 2 {
		t.Fatalf("got %+v, %d copied, %d delivered and %v; want %+v", report.Total(), copied, delivered, err, want)
	}
	if plan := target.begun[0]; !plan.Spooled || plan.Frames[0].Rows != 2 || !strings.Contains(rejects.String(), `"row":{"name":"Ada"}`) {
		t.Errorf("the target got the plan %+v, and the rejects are %s", plan, &rejects)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("the spool left %v", left)
	}
}
