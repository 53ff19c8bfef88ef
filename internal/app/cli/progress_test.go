package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
)

func TestPlainProgress(t *testing.T) {
	var out strings.Builder
	p, start := &progress{log: logbook{format: plainLog, out: &out}}, time.Now()
	p.plan(frame.Plan{Frames: []frame.Frame{{Name: "Person", Kind: frame.Vertex, Rows: 10_000}, {Name: "KNOWS", Kind: frame.Edge, Rows: 5}}}, start)
	p.count(connector.Copied{Frame: "Person", Rows: 4000}, start.Add(2*time.Second))
	for _, seconds := range []time.Duration{5, 10, 35, 40} {
		p.tick(start.Add(seconds * time.Second))
	}
	want := `Copying about 10,000 vertices and 5 edges
Person: 4,000 of 10,000 rows, 2,000/s, 4s left
Person has stalled: no rows for 33s
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

func TestTheFirstSecondHasNoRate(t *testing.T) {
	start := time.Now()
	m := meter{rows: 20_000, expected: 50_000, started: start, moved: start.Add(time.Millisecond)}
	if got := m.status(); got != "20,000 of 50,000 rows" {
		t.Errorf("got %s", got)
	}
}
