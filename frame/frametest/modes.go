package frametest

import (
	"strings"

	"github.com/graphferry/graphferry/frame"
)

var modeTests = []test{
	{"create refuses what exists", createRefuses},
	{"append", appendAdds},
	{"append a known key", appendKnownKey},
	{"append never joins an old id", appendKeepsIDsApart},
	{"upsert", upsertMerges},
	{"upsert keyed edges", upsertKeyedEdges},
	{"upsert matches properties, not ids", upsertMatches},
	{"update", updateSets},
	{"replace", replaceSwaps},
	{"duplicate keys", duplicateKeys},
	{"dangling edges", danglingEdges},
}

// skippedOfTwo is what each policy skips of two duplicates, one the same as its first and one not.
var skippedOfTwo = map[frame.OnDuplicate]int64{frame.DuplicateError: 0, frame.DuplicateSkipSame: 1, frame.DuplicateSkip: 2}

func (s *suite) counted(got, want frame.Counts) {
	s.Helper()
	if got != want {
		s.Errorf("counted %+v, want %+v", got, want)
	}
}

func (s *suite) rejected(count int64) {
	s.Helper()
	if int64(len(s.rejects)) != count {
		s.Fatalf("%d rejects, want %d: %+v", len(s.rejects), count, s.rejects)
	}
	for _, r := range s.rejects {
		if r.Frame == "" || r.Origin == "" || r.Reason == "" || len(r.Row) == 0 {
			s.Errorf("a reject lacks its frame, origin, reason or row: %+v", r)
		}
	}
	s.rejects = nil
}

// add loads frames that the back end lacks. One that is [Backend.Whole] loses those that it has.
func (s *suite) add(plan frame.Plan, graph Graph) frame.Tally {
	s.Helper()
	plan.Mode = map[bool]frame.Mode{false: frame.Create, true: frame.Replace}[s.Whole]
	return s.load(plan, graph)
}

// after is what the back end holds once a graph is added to an earlier one.
func (s *suite) after(earlier, added Graph) Graph {
	if s.Whole {
		return added
	}
	return append(earlier, added...)
}

func createRefuses(s *suite) {
	s.needs(frame.Create)
	s.seed(Movies())
	_, err := s.tryLoad(frame.Plan{Mode: frame.Create}, Graph{Vertices("Person", Props{"id": 9})})
	s.fails(err, frame.ErrExists, map[bool]string{false: "Person", true: "is there already"}[s.Whole])
	s.holds(Movies())
}

func appendAdds(s *suite) {
	s.needs(frame.Append)
	ada, bo := Props{"id": 1, "name": "Ada"}, Props{"id": 2, "name": "Bo"}
	s.seed(friends(Vertices("Person", ada), Props{"from": 1, "to": 1}))
	counts := s.load(frame.Plan{Mode: frame.Append}, friends(Vertices("Person", bo), Props{"from": 1, "to": 1}, Props{"from": 2, "to": 1}))
	s.counted(counts["KNOWS"], frame.Counts{Produced: 2, Written: 2})
	s.holds(friends(Vertices("Person", ada, bo), Props{"from": 1, "to": 1}, Props{"from": 1, "to": 1}, Props{"from": 2, "to": 1}))
}

func appendKnownKey(s *suite) {
	s.needs(frame.Append)
	stored := Graph{Vertices("Person", Props{"id": 1, "name": "Ada"}, Props{"id": 2, "name": "Bo"})}
	s.seed(stored)
	again := Graph{Vertices("Person", Props{"id": 1, "name": "Ada"}, Props{"id": 2, "name": "other"})}
	for policy, skipped := range skippedOfTwo {
		counts := s.load(frame.Plan{Mode: frame.Append, OnDuplicate: policy}, again)
		s.counted(counts["Person"], frame.Counts{Produced: 2, Skipped: skipped, Rejected: 2 - skipped})
		s.rejected(2 - skipped)
		s.holds(stored)
	}
}

func node(id int, name string) Props { return Props{frame.IDColumn: id, "name": name} }

func appendKeepsIDsApart(s *suite) {
	s.needs(frame.Append)
	s.seed(friends(Nodes("Person", node(0, "Ada"), node(1, "Bo")), Props{"from": 0, "to": 1}))
	s.load(frame.Plan{Mode: frame.Append}, friends(Nodes("Person", node(0, "Cy"), node(1, "Di")), Props{"from": 1, "to": 0}))
	s.holds(friends(Nodes("Person", node(0, "Ada"), node(1, "Bo"), node(2, "Cy"), node(3, "Di")),
		Props{"from": 0, "to": 1}, Props{"from": 3, "to": 2}))
}

func upsertMerges(s *suite) {
	s.needs(frame.Upsert)
	s.seed(friends(Vertices("Person", Props{"id": 1, "name": "Ada", "born": 1964}, Props{"id": 2, "name": "Bo"}),
		Props{"from": 1, "to": 2, "w": 1}, Props{"from": 1, "to": 2, "w": 2}, Props{"from": 2, "to": 1, "w": 3}))
	change := friends(Vertices("Person", Props{"id": 1, "name": "Ada L"}, Props{"id": 3, "name": "Cy"}),
		Props{"from": 1, "to": 2, "w": 4}, Props{"from": 3, "to": 2, "w": 5}, Props{"from": 3, "to": 2, "w": 6})
	want := friends(Vertices("Person", Props{"id": 1, "name": "Ada L", "born": 1964}, Props{"id": 2, "name": "Bo"}, Props{"id": 3, "name": "Cy"}),
		Props{"from": 1, "to": 2, "w": 4}, Props{"from": 2, "to": 1, "w": 3}, Props{"from": 3, "to": 2, "w": 5}, Props{"from": 3, "to": 2, "w": 6})
	s.counted(s.load(frame.Plan{Mode: frame.Upsert}, change)["Person"], frame.Counts{Produced: 2, Written: 1, Merged: 1})
	s.holds(want)
	s.counted(s.load(frame.Plan{Mode: frame.Upsert}, change)["Person"], frame.Counts{Produced: 2, Merged: 2})
	s.holds(want)
}

func upsertKeyedEdges(s *suite) {
	s.needs(frame.Upsert)
	people := Vertices("Person", Props{"id": 1}, Props{"id": 2})
	paid := func(rows ...Props) Graph {
		return Graph{people, Edges("PAID", people, people, rows...).Matching("bill")}
	}
	payment := func(bill, sum int) Props { return Props{"from": 1, "to": 2, "bill": bill, "sum": sum} }
	s.seed(paid(payment(1, 10), payment(2, 20)))
	counts := s.load(frame.Plan{Mode: frame.Upsert}, paid(payment(2, 21), payment(3, 30)))
	s.counted(counts["PAID"], frame.Counts{Produced: 2, Written: 1, Merged: 1})
	s.holds(paid(payment(1, 10), payment(2, 21), payment(3, 30)))
}

func upsertMatches(s *suite) {
	s.needs(frame.Upsert)
	s.seed(friends(Nodes("Person", node(0, "Ada"), node(1, "Bo")).Matching("name"), Props{"from": 0, "to": 1}))
	change := Nodes("Person", node(0, "Bo"), node(1, "Cy"))
	_, err := s.tryLoad(frame.Plan{Mode: frame.Upsert}, friends(Nodes("Stranger", node(0, "Bo"))))
	s.fails(err, frame.ErrUsage, "--key")
	counts := s.load(frame.Plan{Mode: frame.Upsert}, friends(change.Matching("name"), Props{"from": 0, "to": 1}))
	s.counted(counts["Person"], frame.Counts{Produced: 2, Written: 1, Merged: 1})
	s.holds(friends(Nodes("Person", node(0, "Ada"), node(1, "Bo"), node(2, "Cy")), Props{"from": 0, "to": 1}, Props{"from": 1, "to": 2}))
}

func updateSets(s *suite) {
	s.needs(frame.Update)
	bo := Props{"id": 2, "name": "Bo", "score": 0.25}
	s.seed(friends(Vertices("Person", Props{"id": 1, "name": "Ada"}, bo), Props{"from": 1, "to": 2}))
	counts := s.load(frame.Plan{Mode: frame.Update}, Graph{Vertices("Person", Props{"id": 1, "score": 0.5}, Props{"id": 9, "score": 1.0})})
	s.counted(counts["Person"], frame.Counts{Produced: 2, Merged: 1, Skipped: 1})
	s.holds(friends(Vertices("Person", Props{"id": 1, "name": "Ada", "score": 0.5}, bo), Props{"from": 1, "to": 2}))
}

func replaceSwaps(s *suite) {
	s.needs(frame.Replace)
	other := Vertices("City", Props{"id": 1})
	s.seed(Graph{other})
	s.add(frame.Plan{Origin: "movies"}, Movies())
	fresh := friends(Vertices("Person", Props{"id": 7, "nick": "Di"}), Props{"from": 7, "to": 7})
	noMovies := Movies()[1].with()
	s.load(frame.Plan{Mode: frame.Replace, Origin: "movies"}, append(fresh, noMovies, Edges("ACTED_IN", fresh[0], noMovies)))
	s.holds(s.after(Graph{other}, fresh))
}

func duplicateKeys(s *suite) {
	s.needs(frame.Create)
	ada, bo := Props{"id": 1, "name": "Ada"}, Props{"id": 2, "name": "Bo"}
	var want Graph
	for policy, skipped := range skippedOfTwo {
		label := "P" + strings.ReplaceAll(string(policy), "-", "")
		counts := s.add(frame.Plan{OnDuplicate: policy},
			Graph{Vertices(label, ada, bo, ada, Props{"id": 2, "name": "other"}, Props{"name": "no key"})})
		s.counted(counts[label], frame.Counts{Produced: 5, Written: 2, Skipped: skipped, Rejected: 3 - skipped})
		s.rejected(3 - skipped)
		want = s.after(want, Graph{Vertices(label, ada, bo)})
	}
	s.holds(want)
}

func danglingEdges(s *suite) {
	s.needs(frame.Create)
	var want Graph
	for policy, counts := range map[frame.OnMissing]frame.Counts{
		frame.MissingError:  {Produced: 3, Written: 1, Rejected: 2},
		frame.MissingSkip:   {Produced: 3, Written: 1, Skipped: 2},
		frame.MissingCreate: {Produced: 3, Written: 3},
	} {
		people, edges := []Props{{"id": 1}}, []Props{{"from": 1, "to": 1}, {"from": 1, "to": 8}, {"from": 9, "to": 8}}
		graph := func() Graph {
			ends := Vertices("P"+string(policy), people...)
			return Graph{ends, Edges("E"+string(policy), ends, ends, edges...)}
		}
		s.counted(s.add(frame.Plan{OnMissing: policy}, graph())["E"+string(policy)], counts)
		s.rejected(counts.Rejected)
		if edges = edges[:counts.Written]; policy == frame.MissingCreate {
			people = append(people, Props{"id": 8}, Props{"id": 9})
		}
		want = s.after(want, graph())
	}
	s.holds(want)
}
