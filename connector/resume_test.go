package connector_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/store"
)

func storeOf(t *testing.T, graph frametest.Graph) *store.Store {
	t.Helper()
	s := storeInMemory(t)
	loadInto(t, s, frame.Create, graph)
	return s
}

func loadInto(t *testing.T, s frame.Sink, mode frame.Mode, graph frametest.Graph) {
	t.Helper()
	if _, err := frametest.Write(t.Context(), memory.DefaultAllocator, s, frame.Plan{Mode: mode}, graph, nil); err != nil {
		t.Fatal(err)
	}
}

// counting is a store that counts the rows it gives, and does not say that they are settled.
type counting struct {
	frame.VersionedSource
	rows atomic.Int64
}

func (c *counting) Frames(ctx context.Context, sel frame.Selection) ([]frame.Frame, error) {
	frames, err := c.VersionedSource.Frames(ctx, sel)
	for i := range frames {
		frames[i].Settled = false
	}
	return frames, err
}

func (c *counting) Read(ctx context.Context, scan frame.Scan, part frame.Part, from frame.Position) iter.Seq2[frame.Chunk, error] {
	return func(yield func(frame.Chunk, error) bool) {
		for chunk, err := range c.VersionedSource.Read(ctx, scan, part, from) {
			if c.rows.Add(int64(chunk.Rows())); !yield(chunk, err) {
				return
			}
		}
	}
}

// interrupt runs a copy, and cancels it once so many batches have been written.
func interrupt(t *testing.T, source frame.Source, target frame.Sink, batches int, options ...connector.Option) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := connector.Copy(ctx, source, target, append(options, connector.Resumable(), connector.Progress(func(event connector.Event) {
		switch event.(type) {
		case connector.Copied, connector.Delivered:
			if batches--; batches == 0 {
				cancel()
			}
		}
	}))...)
	if !errors.Is(err, context.Canceled) || !errors.Is(err, connector.ErrResumable) {
		t.Fatalf("got %v, want an interruption that can be resumed", err)
	}
}

func TestResumeMovesOnlyTheRest(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	want := frametest.Ring(40)
	for _, tc := range []struct {
		spool           bool
		batches, reread int
	}{{false, 1, 70}, {false, 6, 20}, {false, 8, 0}, {true, 3, 50}, {true, 9, 0}, {true, 14, 0}} {
		t.Run(fmt.Sprintf("%+v", tc), func(t *testing.T) {
			source, held, dir := &counting{VersionedSource: storeOf(t, want)}, storeInMemory(t), t.TempDir()
			var target frame.Sink = held
			if tc.spool {
				target = &asksForSpool{Store: held}
			}
			options := []connector.Option{connector.BatchSize(10), connector.Mode(frame.Append), connector.Spool(store.Spool(store.TempDir(dir)))}
			interrupt(t, source, target, tc.batches, options...)

			source.rows.Store(0)
			options = append(options, connector.Resume(), connector.BatchSize(7), connector.Parallel(3))
			report, err := connector.Copy(t.Context(), source, target, options...)
			if err != nil || report.Total() != (frame.Counts{Produced: 80, Written: 80}) || source.rows.Load() != int64(tc.reread) {
				t.Fatalf("got %+v and %v, having read %d rows", report.Total(), err, source.rows.Load())
			}
			_, err = connector.Copy(t.Context(), source, target, options...)
			frametest.Fails(t, err, frame.ErrNotFound, "nothing to resume")

			got, err := frametest.Read(t.Context(), held, frame.Selection{})
			if left, _ := os.ReadDir(dir); err != nil || len(left) > 0 {
				t.Errorf("got %v, and the spool left %v", err, left)
			}
			frametest.Equal(t, got, want)
		})
	}
}

func TestResumeRefusesChanges(t *testing.T) {
	source, target := storeOf(t, frametest.Ring(40)), storeInMemory(t)
	interrupt(t, source, target, 2, connector.BatchSize(10))
	refused := func(text string, options ...connector.Option) {
		t.Helper()
		_, err := connector.Copy(t.Context(), source, target, append(options, connector.Resume())...)
		frametest.Fails(t, err, frame.ErrConflict, text)
	}
	refused("the mode", connector.Mode(frame.Replace))
	refused("the keys", connector.Key("Link", "id"))
	refused("another source or selection", connector.Where("Link", "id > 3"))
	loadInto(t, source, frame.Append, frametest.Graph{frametest.Vertices("Link", frametest.Props{"id": 99})})
	refused("it was written to")
	loadInto(t, source, frame.Append, frametest.Graph{frametest.Vertices("Link", frametest.Props{"id": 98, "name": "x"})})
	refused("its labels, relationship types, tables or columns differ")

	if _, err := connector.Copy(t.Context(), source, target); err != nil {
		t.Fatal(err)
	}
	if left, err := target.Unfinished(t.Context(), ""); err != nil || len(left) > 0 {
		t.Errorf("starting afresh left %d loads: %v", len(left), err)
	}
}

func TestResumeWithNothingBegunStartsAfresh(t *testing.T) {
	report, err := connector.Copy(t.Context(), storeOf(t, frametest.Ring(3)), storeInMemory(t), connector.Resume())
	if err != nil || report.Total().Written != 6 {
		t.Fatalf("got %+v and %v", report.Total(), err)
	}
}

func TestResumeNoticesALostSpool(t *testing.T) {
	source, target := &counting{VersionedSource: storeOf(t, frametest.Ring(40))}, &asksForSpool{Store: storeInMemory(t)}
	interrupt(t, source, target, 10, connector.BatchSize(10), connector.Spool(store.Spool(store.TempDir(t.TempDir()))))
	_, err := connector.Copy(t.Context(), source, target, connector.Resume(), connector.Spool(store.Spool(store.TempDir(t.TempDir()))))
	frametest.Fails(t, err, frame.ErrConflict, "--temp-dir")
}

// swapped is a source with no version, whose rows are another store's once it is told so.
type swapped struct {
	frame.Source
	rows *store.Store
}

func (s *swapped) Read(ctx context.Context, scan frame.Scan, part frame.Part, from frame.Position) iter.Seq2[frame.Chunk, error] {
	scan.Frames, _ = s.rows.Frames(ctx, scan.Selection)
	return s.rows.Read(ctx, scan, part, from)
}

func TestResumeRereadsASourceWithNoVersion(t *testing.T) {
	for changed, refused := range map[int]bool{-1: false, 0: true, 19: true, 20: false} {
		graph := frametest.Ring(40)
		first, target := storeOf(t, graph), storeInMemory(t)
		source := &swapped{first, first}
		interrupt(t, source, target, 6, connector.BatchSize(10))
		if changed >= 0 { // of the edges, 20 were copied
			graph[1].Rows[changed][1] = int64(33)
		}
		source.rows = storeOf(t, graph)
		_, err := connector.Copy(t.Context(), source, target, connector.Resume(), connector.BatchSize(7))
		if refused {
			frametest.Fails(t, err, frame.ErrConflict, "the source has changed")
			continue
		}
		got, readErr := frametest.Read(t.Context(), target, frame.Selection{})
		if err := errors.Join(err, readErr); err != nil {
			t.Fatal(err)
		}
		frametest.Equal(t, got, graph)
	}
}
