// Package frametest is the suite that every back end passes, and the fixtures that it is made of.
//
// A back end joins with one call to [Run]. What its traits do not promise is skipped.
package frametest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"go.uber.org/goleak"

	"github.com/graphferry/graphferry/frame"
)

// Backend is a back end under test.
type Backend struct {
	// Open returns a source that holds nothing. If it is a frame.Sink too, the
	// tests of writing run as well. It should take its Arrow memory from mem.
	Open func(t *testing.T, mem memory.Allocator) Source
	// Seed puts a graph into a source that is no sink, by other means.
	Seed func(t *testing.T, graph Graph)
	// Returns gives the value that the back end reads back for one that was
	// written, such as an int64 for a small uint64, or false if it holds no such
	// value. Nil says that all come back as they were.
	Returns func(v any) (any, bool)
	// Load, if it is set, takes the place of [Write], for a sink that needs others to check its rows.
	Load func(ctx context.Context, sink frame.Sink, plan frame.Plan, graph Graph, reject func(frame.Reject) error) (frame.Tally, error)
	// Only, if it is set, keeps the tests whose names start with it, such as "live".
	Only string
	// NoTables says that the back end holds only vertices and edges.
	NoTables bool
	// Whole says that the back end is one file, which holds only what the last load brought.
	Whole bool
}

// Source is a source that can be closed.
type Source interface {
	frame.Source
	Close() error
}

// Run runs the suite. Each test ends with a check that no Arrow memory or goroutine has leaked.
func Run(t *testing.T, backend Backend) {
	for _, test := range slices.Concat(readTests, modeTests, mentionTests, opTests(), loadTests, liveTests()) {
		if !strings.HasPrefix(test.name, backend.Only) {
			continue
		}
		t.Run(test.name, func(t *testing.T) {
			mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
			s := &suite{T: t, Backend: backend, mem: mem, source: backend.Open(t, mem)}
			running := goleak.IgnoreCurrent()
			defer func() {
				if err := errors.Join(s.source.Close(), s.source.Close()); err != nil {
					t.Errorf("closing twice: %v", err)
				}
				if !t.Failed() {
					mem.AssertSize(t, 0)
					goleak.VerifyNone(t, running)
				}
			}()
			s.sink, _ = s.source.(frame.Sink)
			test.run(s)
		})
	}
}

type test struct {
	name string
	run  func(*suite)
}

type suite struct {
	*testing.T
	Backend
	mem     memory.Allocator
	source  Source
	sink    frame.Sink
	rejects []frame.Reject
}

func (s *suite) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *suite) fails(err, kind error, text string) {
	s.Helper()
	Fails(s.T, err, kind, text)
}

// Fails stops the test unless err is of the kind and has the text.
func Fails(t testing.TB, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %v\nwant one of kind %q with %q", err, kind, text)
	}
}

// needs skips a test that the back end has no mode for.
func (s *suite) needs(mode frame.Mode) {
	if s.sink == nil || !slices.Contains(s.sink.Traits().Modes, mode) {
		s.Skipf("the back end has no %s mode", mode)
	}
}

// seed makes the back end hold a graph.
func (s *suite) seed(graph Graph) {
	s.Helper()
	if s.sink == nil {
		s.Seed(s.T, graph)
		return
	}
	s.load(frame.Plan{Mode: frame.Create}, graph)
}

// load writes a graph, and checks that its rows are accounted for.
func (s *suite) load(plan frame.Plan, graph Graph) frame.Tally {
	s.Helper()
	counts, err := s.tryLoad(plan, graph)
	s.must(err)
	for _, data := range graph {
		if c := counts[data.Name]; !c.Balanced() || c.Produced < int64(len(data.Rows)) {
			s.Errorf("the %d rows of %s are counted as %+v", len(data.Rows), data.Name, c)
		}
	}
	return counts
}

func (s *suite) tryLoad(plan frame.Plan, graph Graph) (frame.Tally, error) {
	return s.write(plan, graph, s.noteReject)
}

func (s *suite) noteReject(r frame.Reject) error {
	s.rejects = append(s.rejects, r)
	return nil
}

func (s *suite) write(plan frame.Plan, graph Graph, reject func(frame.Reject) error) (frame.Tally, error) {
	if s.Load != nil {
		return s.Load(s.Context(), s.sink, plan, graph, reject)
	}
	return Write(s.Context(), s.mem, s.sink, plan, graph, reject)
}

// holds checks that the back end holds just the graph, whatever its frames and ids.
func (s *suite) holds(want Graph) {
	s.Helper()
	got, err := Read(s.Context(), s.source, frame.Selection{})
	s.must(err)
	Equal(s.T, got, want)
}
