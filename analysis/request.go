package analysis

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/analysis/internal/graph"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// The defaults and limits of an analysis.
const (
	DefaultDamping    = 0.85
	MaxDamping        = 0.99
	DefaultResolution = 1.0
	DefaultMemory     = 4 << 30
	MaxParallel       = 256
)

// Direction says which way edges are followed.
type Direction string

// The directions. With none, [Degree] counts both ways and the others follow edges out.
const (
	Out  Direction = "out"
	In   Direction = "in"
	Both Direction = "both"
)

var directions = map[Direction]graph.Direction{Out: graph.Out, In: graph.In, Both: graph.Both}

// Request is all that an analysis is asked for. Only Algorithms is needed: a zero value elsewhere is the default.
type Request struct {
	// Algorithms are run in turn. The first orders the result.
	Algorithms []Algorithm
	// Selection is as for a copy, but if it names only labels, it has the edges among their vertices too.
	Selection frame.Selection
	Direction Direction
	// Weight is a property that all selected edges have a number in.
	Weight string
	// From are where [Distances] are measured from, and where the walks of a personalized [PageRank] start.
	From []Start
	// Damping is the chance that a walk of [PageRank] goes on.
	Damping float64
	// Resolution makes the communities of [Louvain] smaller as it grows.
	Resolution float64
	// Samples has [Betweenness] estimated from the paths that start at so many vertices.
	Samples int
	// Seed settles what is left to chance.
	Seed uint64

	// Show are properties that the result has beside each vertex's key.
	Show []string

	// Write sets each result as a property of its vertex, in the source itself, which is a store or Neo4j.
	Write bool
	// Overwrite lets it replace a property that no analysis is known to have made.
	Overwrite bool
	// WriteAs gives results other names.
	WriteAs map[string]string

	// Memory is the most bytes that the graph and the algorithms may need.
	Memory int64
	// Parallel is the most cores to use. The default is all.
	Parallel int

	sumsAreFloats bool
}

// Start names the vertices that have a value in a property.
type Start struct {
	// Label may be empty for any, and Property for the key.
	Label, Property string
	// Value is written as a result prints it.
	Value string
}

// ParseStart reads KEY, property=VALUE or Label:property=VALUE. A key that has = in it is written =KEY.
func ParseStart(text string) Start {
	name, value, named := strings.Cut(text, "=")
	if !named {
		return Start{Value: text}
	}
	label, property, labelled := strings.Cut(name, ":")
	if !labelled {
		label, property = "", name
	}
	return Start{strings.TrimSpace(label), strings.TrimSpace(property), value}
}

// Check refuses a request that makes no sense for any graph.
func (r Request) Check() error {
	if len(r.Algorithms) == 0 {
		return frame.Errorf(frame.ErrUsage, "name an algorithm: there are %s", kit.Some(namesOf(Algorithms())))
	}
	var taken setting
	for i, name := range r.Algorithms {
		a, known := algorithmNamed(name)
		if taken |= a.takes; !known {
			return frame.Errorf(frame.ErrUsage, "%v", kit.Unknown("algorithm", string(name), namesOf(Algorithms())))
		} else if slices.Contains(r.Algorithms[:i], name) {
			return frame.Errorf(frame.ErrUsage, "%s is named twice", name)
		}
	}
	for _, s := range []struct {
		setting
		name  string
		given bool
	}{
		{takesDirection, "direction", r.Direction != "" && r.Direction != Both}, // which is how the others see edges
		{takesWeight, "weight", r.Weight != ""},
		{takesFrom, "from", len(r.From) > 0},
		{takesDamping, "damping", r.Damping != 0},
		{takesResolution, "resolution", r.Resolution != 0},
		{takesSamples, "samples", r.Samples != 0},
	} {
		if s.given && taken&s.setting == 0 {
			return frame.Errorf(frame.ErrUsage, "--%s has no effect on %s: it is for %s",
				s.name, kit.Some(namesOf(r.Algorithms)), kit.Some(thoseTaking(s.setting)))
		}
	}
	return cmp.Or(r.checkValues(), r.checkWrite())
}

func (r Request) checkValues() error {
	_, known := directions[cmp.Or(r.Direction, Out)]
	switch {
	case !known:
		return frame.Errorf(frame.ErrUsage, "there is no direction %q: use out, in or both", r.Direction)
	case slices.Contains(r.Algorithms, Distances) && len(r.From) == 0:
		return frame.Errorf(frame.ErrUsage, "distances needs vertices to measure from: add --from, as in --from code=AUS")
	case !(r.Damping >= 0 && r.Damping <= MaxDamping):
		return frame.Errorf(frame.ErrUsage, "--damping must be above 0, and at most %v", MaxDamping)
	case !(r.Resolution >= 0) || math.IsInf(r.Resolution, 0):
		return frame.Errorf(frame.ErrUsage, "--resolution must be a number above 0")
	case r.Samples < 0 || r.Memory < 0:
		return frame.Errorf(frame.ErrUsage, "--samples and --memory cannot be negative")
	case r.Parallel < 0 || r.Parallel > MaxParallel:
		return frame.Errorf(frame.ErrUsage, "--parallel must be 1 to %d", MaxParallel)
	case r.Selection.Query.Text != "" || len(r.Selection.Tables) > 0:
		return frame.Errorf(frame.ErrUsage,
			"an analysis cannot read tables or a query, only labels and relationship types: copy the graph into a store first")
	}
	return nil
}

func (r Request) withDefaults() Request {
	r.Damping, r.Resolution = cmp.Or(r.Damping, DefaultDamping), cmp.Or(r.Resolution, DefaultResolution)
	r.Memory, r.Parallel = cmp.Or(r.Memory, DefaultMemory), cmp.Or(r.Parallel, runtime.GOMAXPROCS(0))
	return r
}

func (r Request) direction(usual Direction) graph.Direction {
	return directions[cmp.Or(r.Direction, usual)]
}
