package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/graphferry/graphferry/analysis/internal/graph"
	"github.com/graphferry/graphferry/frame"
)

// Algorithm names a way to give each vertex a number.
type Algorithm string

// The algorithms.
const (
	PageRank         Algorithm = "pagerank"
	Components       Algorithm = "components"
	StrongComponents Algorithm = "strong-components"
	Louvain          Algorithm = "louvain"
	LabelPropagation Algorithm = "label-propagation"
	Triangles        Algorithm = "triangles"
	KCore            Algorithm = "kcore"
	Degree           Algorithm = "degree"
	Betweenness      Algorithm = "betweenness"
	Distances        Algorithm = "distances"
)

// setting is a set of the request's fields.
type setting int

const (
	takesDirection setting = 1 << iota
	takesWeight
	takesFrom
	takesDamping
	takesResolution
	takesSamples

	takesEdges = takesDirection | takesWeight
)

type algorithm struct {
	name  Algorithm
	takes setting
	// gives is the type of its result. If that sums the weights, it is a float where there are some.
	gives frame.Base
	sums  bool
	// ascending says that the lowest values come first.
	ascending bool
	needs     needs
	run       func(job) (outcome, error)
}

var algorithms = []algorithm{
	{name: PageRank, takes: takesEdges | takesFrom | takesDamping, gives: frame.Float, needs: needs{vertex: 24}, run: job.pageRank},
	{name: Components, gives: frame.Int, ascending: true, needs: needs{vertex: 36}, run: job.components},
	{name: StrongComponents, gives: frame.Int, ascending: true, needs: needs{vertex: 56}, run: job.strongComponents},
	{name: Louvain, takes: takesWeight | takesResolution, gives: frame.Int, ascending: true,
		needs: needs{vertex: 64, worker: 8, weightedCopies: 2}, run: job.louvain},
	{name: LabelPropagation, takes: takesWeight, gives: frame.Int, ascending: true, needs: needs{vertex: 56, worker: 8}, run: job.labelPropagation},
	{name: Triangles, gives: frame.Int, needs: needs{vertex: 44, worker: 1, plainCopies: 2}, run: job.triangles},
	{name: KCore, gives: frame.Int, needs: needs{vertex: 32, plainCopies: 2}, run: job.cores},
	{name: Degree, takes: takesEdges, gives: frame.Int, sums: true, run: job.degree},
	{name: Betweenness, takes: takesEdges | takesSamples, gives: frame.Float, needs: needs{vertex: 16, worker: 36, copies: 2}, run: job.betweenness},
	{name: Distances, takes: takesEdges | takesFrom, gives: frame.Int, sums: true, ascending: true, needs: needs{vertex: 12}, run: job.distances},
}

// Algorithms lists them all.
func Algorithms() (names []Algorithm) {
	for _, a := range algorithms {
		names = append(names, a.name)
	}
	return names
}

// ParseAlgorithm takes a name in any case, and with _ for -. [Request.Check] refuses one that is unknown.
func ParseAlgorithm(name string) Algorithm {
	return Algorithm(strings.ReplaceAll(strings.ToLower(name), "_", "-"))
}

func algorithmNamed(name Algorithm) (algorithm, bool) {
	if at := slices.Index(Algorithms(), name); at >= 0 {
		return algorithms[at], true
	}
	return algorithm{}, false
}

func namesOf(list []Algorithm) (names []string) {
	for _, name := range list {
		names = append(names, string(name))
	}
	return names
}

func thoseTaking(s setting) (names []string) {
	for _, a := range algorithms {
		if a.takes&s != 0 {
			names = append(names, string(a.name))
		}
	}
	return names
}

// Columns describes what the request's algorithms give each vertex. Each has one column, which
// is named after it with _ for -, and [Triangles] has "clustering" too.
func (r Request) Columns() (columns []frame.Column) {
	add := func(name string, base frame.Base) {
		columns = append(columns, frame.Column{Name: cmp.Or(r.WriteAs[name], name), Type: base.Type(), Derived: true})
	}
	for _, name := range r.Algorithms {
		a, _ := algorithmNamed(name)
		if a.sums && (r.Weight != "" || r.sumsAreFloats) {
			a.gives = frame.Float
		}
		if add(strings.ReplaceAll(string(name), "-", "_"), a.gives); name == Triangles {
			add("clustering", frame.Float)
		}
	}
	return columns
}

// job is a graph that has been read, and what is asked of it.
type job struct {
	Request
	graph           *graph.Graph
	vertices, edges int
	starts          []uint32
}

// outcome is an algorithm's columns, in which NaN is null, and what it has to say of them.
type outcome struct {
	values  [][]float64
	text    string
	figures map[string]float64
}

func floats[T uint32 | int64](numbers []T) []float64 {
	values := make([]float64, len(numbers))
	for i, n := range numbers {
		values[i] = float64(n)
	}
	return values
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

func counted(n int, one, many string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, one, many)
}

func rounded(v float64) string { return humanize.Commaf(math.Round(v*1000) / 1000) }

func (j job) pageRank() (outcome, error) {
	scores, iterations := j.graph.PageRank(j.direction(Out), j.Damping, j.starts)
	text := "settled after " + counted(iterations, "iteration", "")
	if j.starts != nil {
		text = "personalized to " + counted(len(j.starts), "vertex", "vertices") + ", and " + text
	}
	return outcome{[][]float64{scores}, text, map[string]float64{"iterations": float64(iterations)}}, nil
}

func grouped(groups graph.Groups, one, many string) outcome {
	count, largest := len(groups.Sizes), groups.Sizes[0]
	return outcome{
		[][]float64{floats(groups.Of)},
		fmt.Sprintf("%s; the largest has %s", counted(count, one, many), counted(largest, "vertex", "vertices")),
		map[string]float64{"count": float64(count), "largest": float64(largest)},
	}
}

func (j job) components() (outcome, error) {
	return grouped(j.graph.Components(), "component", ""), nil
}

func (j job) strongComponents() (outcome, error) {
	return grouped(j.graph.StrongComponents(), "component", ""), nil
}

func (j job) communities(groups graph.Groups, resolution float64) outcome {
	o, modularity := grouped(groups, "community", "communities"), j.graph.Modularity(groups, resolution)
	o.text, o.figures["modularity"] = fmt.Sprintf("%s, and the modularity is %.4f", o.text, modularity), modularity
	return o
}

func (j job) louvain() (outcome, error) {
	return j.communities(j.graph.Louvain(j.Resolution, j.Seed), j.Resolution), nil
}

func (j job) labelPropagation() (outcome, error) {
	return j.communities(j.graph.LabelPropagation(j.Seed), DefaultResolution), nil
}

func (j job) triangles() (outcome, error) {
	corners, clustering := j.graph.Triangles()
	values := floats(corners)
	count, mean := sum(values)/3, sum(clustering)/float64(j.vertices)
	text := fmt.Sprintf("%s; the mean clustering coefficient is %.4f", counted(int(count), "triangle", ""), mean)
	return outcome{[][]float64{values, clustering}, text, map[string]float64{"count": count, "mean_clustering": mean}}, nil
}

func (j job) cores() (outcome, error) {
	cores := floats(j.graph.Cores())
	highest, within := slices.Max(cores), 0
	for _, k := range cores {
		if k == highest {
			within++
		}
	}
	text := fmt.Sprintf("the innermost is the %.0f-core, of %s", highest, counted(within, "vertex", "vertices"))
	return outcome{[][]float64{cores}, text, map[string]float64{"max": highest, "innermost": float64(within)}}, nil
}

func (j job) degree() (outcome, error) {
	degrees := j.graph.Degrees(j.direction(Both))
	highest, mean := slices.Max(degrees), sum(degrees)/float64(j.vertices)
	text := fmt.Sprintf("the mean is %s, and the highest %s", rounded(mean), rounded(highest))
	return outcome{[][]float64{degrees}, text, map[string]float64{"max": highest, "mean": mean}}, nil
}

// maxExactSteps is the most vertices times edges for which exact betweenness is begun unasked.
const maxExactSteps = 1e11

func (r Request) checkBetweenness(vertices, edges int64) error {
	if !slices.Contains(r.Algorithms, Betweenness) || r.Samples > 0 || float64(vertices)*float64(edges) <= maxExactSteps {
		return nil
	}
	return frame.Errorf(frame.ErrExhausted, "exact betweenness would search %s edges from each of %s vertices, which takes very long: "+
		"estimate it with --samples 1000, or run it in full with --samples %d", humanize.Comma(edges), humanize.Comma(vertices), vertices)
}

func (j job) betweenness() (outcome, error) {
	samples, text := j.vertices, "exact"
	if j.Samples > 0 && j.Samples < samples {
		samples, text = j.Samples, "estimated from the paths that start at "+counted(j.Samples, "vertex", "vertices")
	}
	scores := j.graph.Betweenness(j.direction(Out), samples, j.Seed)
	if slices.ContainsFunc(scores, math.IsNaN) {
		return outcome{}, frame.Errorf(frame.ErrUnsupported, "two vertices have over 1e308 shortest paths between them, which betweenness cannot count")
	}
	return outcome{[][]float64{scores}, text, map[string]float64{"samples": float64(samples)}}, nil
}

func (j job) distances() (outcome, error) {
	distances, reached, farthest := j.graph.Distances(j.direction(Out), j.starts), 0, 0.0
	for v, distance := range distances {
		if math.IsInf(distance, 1) {
			distances[v] = math.NaN()
		} else {
			reached, farthest = reached+1, max(farthest, distance)
		}
	}
	text := fmt.Sprintf("%s reached from %s; the farthest is %s away",
		counted(reached, "vertex is", "vertices are"), humanize.Comma(int64(len(j.starts))), rounded(farthest))
	return outcome{[][]float64{distances}, text, map[string]float64{"reached": float64(reached), "max": farthest}}, nil
}
