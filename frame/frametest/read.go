package frametest

import (
	"context"
	"maps"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

var readTests = []test{
	{"every type", everyType},
	{"all-null rows", allNullRows},
	{"nothing at all", func(s *suite) { s.holds(nil) }},
	{"empty frames", emptyFrames},
	{"odd names", oddNames},
	{"parallel edges and self-loops", parallelEdges},
	{"tables", tables},
	{"part of the graph", partOfTheGraph},
	{"unknown name", unknownName},
	{"reading from any position", readFromAnyPosition},
	{"cancelled read", cancelledRead},
}

// EveryType is a graph with each of the [Samples] on a vertex and on an edge, as
// convert gives it. It leaves out those for which convert returns false.
func EveryType(convert func(any) (any, bool)) Graph {
	var rows, edges []Props
	samples := Samples()
	for _, name := range slices.Sorted(maps.Keys(samples)) {
		for _, sample := range samples[name] {
			if v, ok := convert(sample); ok {
				id := len(rows)
				rows, edges = append(rows, Props{"id": id, name: v}), append(edges, Props{"from": id, "to": 0, name: v})
			}
		}
	}
	things := Vertices("Thing", rows...)
	return Graph{things, Edges("HAS", things, things, edges...)}
}

func everyType(s *suite) {
	returns := s.Returns
	if returns == nil {
		returns = func(v any) (any, bool) { return v, true }
	}
	s.seed(EveryType(func(v any) (any, bool) {
		_, held := returns(v)
		return v, held
	}))
	s.holds(EveryType(returns))
}

// friends is people and who knows whom.
func friends(people Data, knows ...Props) Graph {
	return Graph{people, Edges("KNOWS", people, people, knows...)}
}

func (s *suite) roundTrip(graph Graph) {
	s.Helper()
	s.seed(graph)
	s.holds(graph)
}

func allNullRows(s *suite) {
	s.roundTrip(friends(Vertices("Person", Props{"id": 1}, Props{"id": 2, "born": 1964, "name": "Ada"}, Props{"id": 3}),
		Props{"from": 1, "to": 3}, Props{"from": 1, "to": 2, "since": 2001}))
}

func emptyFrames(s *suite) { s.roundTrip(friends(Vertices("Person"))) }

func oddNames(s *suite) {
	props := Props{"id": 1}
	for i, name := range OddNames {
		props[name] = i
	}
	var graph Graph
	for _, name := range OddNames {
		ends := Vertices(name, props)
		edges := Edges(name, ends, ends, Props{"from": 1, "to": 1, name: "x"})
		edges.Name = "of " + name
		graph = append(graph, ends, edges)
	}
	s.roundTrip(graph)
}

func parallelEdges(s *suite) {
	s.roundTrip(friends(Vertices("Person", Props{"id": 1}, Props{"id": 2}),
		Props{"from": 1, "to": 2}, Props{"from": 1, "to": 2}, Props{"from": 2, "to": 1}, Props{"from": 1, "to": 1}, Props{"from": 1, "to": 1}))
}

func tables(s *suite) {
	if s.NoTables {
		s.Skip("the back end has no tables")
	}
	s.roundTrip(Graph{Table("log", Props{"n": 1, "text": "a"}, Props{"n": 1, "text": "a"}, Props{})})
}

func partOfTheGraph(s *suite) {
	all := Movies()
	s.seed(all)
	for _, tc := range []struct {
		sel  frame.Selection
		want Graph
	}{
		{frame.Selection{Vertices: []string{"Movie"}}, Graph{all[1]}},
		{frame.Selection{Edges: []string{"KNOWS"}}, Graph{all[0], all[2]}},
		{frame.Selection{Exclude: []string{"Movie"}}, Graph{all[0], all[2]}},
		{frame.Selection{Vertices: []string{"Movie"}, Exclude: []string{"Movie.title"}}, Graph{Vertices("Movie", Props{"id": 1}, Props{"id": 2})}},
	} {
		got, err := Read(s.Context(), s.source, tc.sel)
		s.must(err)
		Equal(s.T, got, tc.want)
	}
}

func unknownName(s *suite) {
	s.seed(Movies())
	_, err := s.source.Frames(s.Context(), frame.Selection{Vertices: []string{"Persn"}})
	s.fails(err, frame.ErrNotFound, `did you mean "Person"`)
}

// readFromAnyPosition starts each part afresh after every chunk that has a position.
func readFromAnyPosition(s *suite) {
	const batchRows = 4
	want := Ring(23)
	s.seed(want)
	scan, parts, err := open(s.Context(), s.source, frame.Selection{}, batchRows)
	s.must(err)
	got := emptyGraph(scan)
	for _, part := range parts {
		for from, more := frame.Position(nil), true; more; {
			more = false
			for chunk, err := range s.source.Read(s.Context(), scan, part, from) {
				s.must(err)
				s.must(got.add(chunk))
				if slices.ContainsFunc(chunk.Batches, func(b frame.Batch) bool { return b.Rows.NumRows() > batchRows }) {
					s.Errorf("a batch has more than %d rows", batchRows)
				}
				if from, more = slices.Clone(chunk.Next), chunk.Next != nil; more {
					break
				}
			}
		}
	}
	Equal(s.T, got, want)
}

func cancelledRead(s *suite) {
	s.seed(Ring(50))
	scan, parts, err := open(s.Context(), s.source, frame.Selection{}, 2)
	s.must(err)
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	for _, part := range parts {
		for _, err = range s.source.Read(ctx, scan, part, nil) {
			cancel()
		}
	}
	s.fails(err, context.Canceled, "")
	s.holds(Ring(50))
}
