package analysis_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/graphferry/graphferry/analysis"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/frame/value"
)

func everything() analysis.Request {
	return analysis.Request{Algorithms: analysis.Algorithms(), Weight: "weight", From: []analysis.Start{{Value: "5"}}, Samples: 20}
}

func TestTheResultIsTheSameAtAnyParallelismAndInAnyOrderOfRows(t *testing.T) {
	g := randomGraph(5, 30_000, 120_000) // so many that moves are proposed side by side
	for i, ends := range g.Edges {
		g.Weights[i] = float64(1+(ends[0]+ends[1])%7) / 10 // parallel edges weigh the same, as they are summed in the order of their rows
	}
	frames, r := g.frames(), everything()
	r.Parallel = 1
	want := rowsOf(t, run(t, frames.Source("test"), r), 0)
	for _, r.Parallel = range []int{2, 7} {
		for _, data := range frames {
			rand.New(rand.NewPCG(uint64(r.Parallel), 0)).Shuffle(len(data.Rows), reflect.Swapper(data.Rows))
		}
		if !reflect.DeepEqual(rowsOf(t, run(t, frames.Source("test"), r), 0), want) {
			t.Errorf("%d workers give another result than one", r.Parallel)
		}
	}
	if r.Seed = 1; reflect.DeepEqual(rowsOf(t, run(t, frames.Source("test"), r), 0), want) {
		t.Error("the seed changes nothing")
	}
}

func TestTheTopVerticesAreTheFirstOfAll(t *testing.T) {
	source := randomGraph(6, 200, 500).frames().Source("test")
	for _, name := range analysis.Algorithms() {
		r := everything()
		r.Algorithms = slices.Insert(slices.DeleteFunc(r.Algorithms, func(other analysis.Algorithm) bool { return other == name }), 0, name)
		result := run(t, source, r)
		all := rowsOf(t, result, 0)
		for _, top := range []int{1, 7, 100, 200, 1000} {
			if !reflect.DeepEqual(rowsOf(t, result, top), all[:min(top, len(all))]) {
				t.Errorf("by %s, the top %d are others", name, top)
			}
		}
	}
}

func TestSampledBetweennessIsRightOnAverage(t *testing.T) {
	source, r := randomGraph(7, 200, 1000).frames().Source("test"), asking(analysis.Betweenness)
	exact := columnsOf(t, run(t, source, r))[0]
	const runs = 100
	means := make([]float64, len(exact))
	for r.Samples = 50; r.Seed < runs; r.Seed++ {
		for v, score := range columnsOf(t, run(t, source, r))[0] {
			means[v] += *score / runs
		}
	}
	var off, total float64
	for v, score := range exact {
		off, total = off+math.Abs(means[v]-*score), total+*score
	}
	if off == 0 || off > 0.08*total {
		t.Errorf("the estimates are off by %v of %v", off, total)
	}
}

// rekeyed is a graph whose keys are other values, in one column or two.
func rekeyed(g frametest.Graph, types []frame.Type, key func(int64) []any) frametest.Graph {
	columns := func(prefix string, role frame.Role) (columns []frame.Column, names []string) {
		for i, t := range types {
			columns, names = append(columns, frame.Column{Name: fmt.Sprint(prefix, i), Type: t, Role: role}), append(names, fmt.Sprint(prefix, i))
		}
		return columns, names
	}
	vertices, edges := frametest.Data{Frame: g[0].Frame}, frametest.Data{Frame: g[1].Frame}
	var targets []frame.Column
	vertices.Columns, vertices.Key = columns("key", frame.Value)
	edges.Columns, edges.Source.Columns = columns("from", frame.EndKey)
	targets, edges.Target.Columns = columns("to", frame.EndKey)
	edges.Columns = append(edges.Columns, targets...)
	for _, row := range g[0].Rows {
		vertices.Rows = append(vertices.Rows, key(row[0].(int64)))
	}
	for _, row := range g[1].Rows {
		edges.Rows = append(edges.Rows, append(key(row[0].(int64)), key(row[1].(int64))...))
	}
	return frametest.Graph{vertices, edges}
}

func TestAnyKeyWillDo(t *testing.T) {
	g := randomGraph(8, 50, 200).frames()
	degrees := columnsOf(t, run(t, g.Source("test"), asking(analysis.Degree)))[0]
	whole, text := frame.Int.Type(), frame.Text.Type()
	for name, c := range map[string]struct {
		types []frame.Type
		key   func(int64) []any
	}{
		"close":     {[]frame.Type{whole}, func(n int64) []any { return []any{math.MinInt64 + 2*n} }},
		"far apart": {[]frame.Type{whole}, func(n int64) []any { return []any{(n - 25) << 58} }},
		"text":      {[]frame.Type{text}, func(n int64) []any { return []any{fmt.Sprint("é", n)} }},
		"float":     {[]frame.Type{frame.Float.Type()}, func(n int64) []any { return []any{float64(n) / 4} }},
		"pair":      {[]frame.Type{text, whole}, func(n int64) []any { return []any{fmt.Sprint(n % 7), n / 7} }},
	} {
		other := rekeyed(g, c.types, c.key)
		var got, want []string
		for _, row := range rowsOf(t, run(t, other.Source(name), asking(analysis.Degree)), 0) {
			got = append(got, fmt.Sprint(name, row))
		}
		for v, degree := range degrees {
			want = append(want, fmt.Sprint(name, slices.Concat([]any{"V"}, c.key(int64(v)), []any{*degree})))
		}
		frametest.EqualLines(t, got, want)

		other[0].Rows = append(other[0].Rows, c.key(3))
		_, err := analysis.Run(t.Context(), other.Source(name), asking(analysis.Degree))
		frametest.Fails(t, err, frame.ErrData, "two vertices of V have the same key: see the row with key0="+value.Brief(c.key(3)[0]))
		other[0].Rows = other[0].Rows[:40]
		_, err = analysis.Run(t.Context(), other.Source(name), asking(analysis.Degree))
		frametest.Fails(t, err, frame.ErrData, "an edge of E has a source or target vertex that does not exist")
	}
}

// weighing is a path whose edges have these weights.
func weighing(weights ...any) frame.Source {
	vertices, edges := []props{{"id": 0}}, []props{}
	for i, weight := range weights {
		vertices, edges = append(vertices, props{"id": i + 1}), append(edges, props{"from": i, "to": i + 1, "cost": weight})
		if weight == nil {
			delete(edges[i], "cost")
		}
	}
	v := frametest.Vertices("V", vertices...)
	return frametest.Graph{v, frametest.Edges("E", v, v, edges...)}.Source("test")
}

func TestWeights(t *testing.T) {
	r := analysis.Request{Algorithms: []analysis.Algorithm{analysis.Distances}, Weight: "cost", From: []analysis.Start{{Value: "0"}}}
	got := fmt.Sprint(rowsOf(t, run(t, weighing(2, 0.5, 0, uint64(1), float32(0.25)), r), 0))
	if got != "[[V 0 0] [V 1 2] [V 2 2.5] [V 3 2.5] [V 4 3.5] [V 5 3.75]]" {
		t.Errorf("with weights of many types: %s", got)
	}
	for bad, refusal := range map[any]string{
		-2:          "an edge of E has -2 as its cost, and a weight cannot be negative: see the row with from=1, to=2",
		nil:         "an edge of E has no cost, and each edge needs a number",
		"3":         `has "3" as its cost, and each edge needs a number`,
		math.NaN():  "a weight must be 0, or from",
		math.Inf(1): "a weight must be 0, or from",
	} {
		_, err := analysis.Run(t.Context(), weighing(1, bad), r)
		frametest.Fails(t, err, frame.ErrData, refusal)
	}
	r = everything()
	r.Weight, r.From[0].Value = "cost", "0"
	_, err := analysis.Run(t.Context(), weighing(0, 0), r)
	frametest.Fails(t, err, frame.ErrData, "betweenness needs weights above 0")
	r.Algorithms, r.Samples = []analysis.Algorithm{analysis.PageRank, analysis.Louvain, analysis.LabelPropagation}, 0
	if got := fmt.Sprint(rowsOf(t, run(t, weighing(0, 0), r), 0)); got != "[[V 0 1 0 0] [V 1 0 1 1] [V 2 0 2 2]]" {
		t.Errorf("where nothing weighs anything: %s", got)
	}
}

func TestBadRequests(t *testing.T) {
	pagerank := []analysis.Algorithm{analysis.PageRank}
	for refusal, r := range map[string]analysis.Request{
		"name an algorithm": {},
		`no algorithm named "page-rank": did you mean "pagerank"?`: asking("page-rank"),
		"pagerank is named twice":                                  asking("pagerank", "pagerank"),
		"distances needs vertices to measure from":                 asking("distances"),
		"--weight has no effect on kcore: it is for betweenness":   {Algorithms: []analysis.Algorithm{"kcore"}, Weight: "cost"},
		`there is no direction "up"`:                               {Algorithms: pagerank, Direction: "up"},
		"--damping must be":                                        {Algorithms: pagerank, Damping: math.NaN()},
	} {
		_, err := analysis.Run(t.Context(), weighing(1), r)
		frametest.Fails(t, err, frame.ErrUsage, refusal)
	}
	for refusal, r := range map[string]analysis.Request{
		`no property of the edges named "cots": did you mean "cost"?`: {Algorithms: pagerank, Weight: "cots"},
		`no property of the vertices named "name"`:                    {Algorithms: pagerank, Show: []string{"name"}},
		`no selected vertex has the key "9"`:                          {Algorithms: pagerank, From: []analysis.Start{{Value: "0"}, {Value: "9"}}},
		`no selected vertex with the label W has "0" as its id`:       {Algorithms: pagerank, From: []analysis.Start{analysis.ParseStart("W: id=0")}},
	} {
		_, err := analysis.Run(t.Context(), weighing(1), r)
		frametest.Fails(t, err, frame.ErrNotFound, refusal)
	}
	for refusal, source := range map[string]frame.Source{"the graph has no edges": weighing(), "has no vertices": frametest.Graph{}.Source("")} {
		_, err := analysis.Run(t.Context(), source, asking("degree"))
		frametest.Fails(t, err, frame.ErrNotFound, refusal)
	}
}

func TestAGraphThatWillNotFitIsRefused(t *testing.T) {
	g, r := randomGraph(9, 10_000, 100_000).frames(), asking(analysis.Louvain)
	r.Memory = 1 << 20
	_, err := analysis.Run(t.Context(), g.Source("of no known size"), r)
	frametest.Fails(t, err, frame.ErrExhausted, "needs at least")

	unread := slices.Clone(g)
	for i := range unread {
		unread[i].Frame.Rows, unread[i].Rows = int64(len(g[i].Rows)), nil
	}
	_, err = analysis.Run(t.Context(), unread.Source("test"), r)
	frametest.Fails(t, err, frame.ErrExhausted, "the analysis of 10,000 vertices and 100,000 edges needs")
	need, err := strconv.Atoi(regexp.MustCompile(`needs (\d+)MiB`).FindStringSubmatch(err.Error())[1])
	must(t, err)
	r.Memory, r.Parallel = int64(need)<<20, analysis.MaxParallel
	run(t, g.Source("test"), r)

	unread[0].Frame.Rows, unread[1].Frame.Rows = 1e6, 1e6
	_, err = analysis.Run(t.Context(), unread.Source("test"), asking(analysis.Betweenness))
	frametest.Fails(t, err, frame.ErrExhausted, "estimate it with --samples")
}

// ending is a context that ends when it has been asked some number of times.
type ending struct {
	context.Context
	left atomic.Int64
}

func (c *ending) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestAnAnalysisStopsWhereverItIsInterrupted(t *testing.T) {
	source, r := randomGraph(10, 40, 150).frames().Source("test"), everything()
	r.Parallel, r.Damping = 2, 0.1
	for asked, stopped := int64(0), 0; ; asked += 1 + asked/100 {
		ctx := &ending{Context: t.Context()}
		ctx.left.Store(asked)
		result, err := analysis.Run(ctx, source, r)
		if stopped++; err == nil && ctx.left.Load() >= 0 && stopped > 100 {
			result.Close()
			return
		} else if !errors.Is(err, context.Canceled) {
			t.Fatalf("with the context ended at its look number %d: %v", asked, err)
		}
	}
}
