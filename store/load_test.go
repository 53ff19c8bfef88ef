package store_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/frame/kit"
)

type props = frametest.Props

func tryWrite(t *testing.T, sink frame.Sink, plan frame.Plan, graph ...frametest.Data) error {
	_, err := frametest.Write(t.Context(), memory.DefaultAllocator, sink, plan, graph, func(r frame.Reject) error { return errors.New(r.Reason) })
	return err
}

func mustWrite(t *testing.T, sink frame.Sink, plan frame.Plan, graph ...frametest.Data) {
	t.Helper()
	if err := tryWrite(t, sink, plan, graph...); err != nil {
		t.Fatal(err)
	}
}

var creating = frame.Plan{Mode: frame.Create}

// cast is people of whom Ada acts, and who knows whom.
func cast() frametest.Graph {
	people := frametest.Nodes("Person", props{"neo4j_id": 1, "name": "Ada", "fee": 10}, props{"neo4j_id": 2, "name": "Bo", "fee": 20})
	people.Labels = []string{"Actor", "Person"}
	people.Columns = append(people.Columns, frame.Column{Name: frame.LabelsColumn, Type: frame.Text.Type().List(), Role: frame.Labels})
	people.Rows[0], people.Rows[1] = append(people.Rows[0], []any{"Actor", "Person"}), append(people.Rows[1], []any{"Person"})
	cities := frametest.Nodes("City", props{"neo4j_id": 3, "name": "Oslo"}, props{"neo4j_id": 4, "name": "Rome"})
	likesPeople := frametest.Edges("LIKES", people, people, props{"from": 1, "to": 2}, props{"from": 2, "to": 2})
	likesCities := frametest.Edges("LIKES", people, cities, props{"from": 2, "to": 4, "much": true})
	likesPeople.Name, likesCities.Name = "Person_LIKES_Person", "Person_LIKES_City"
	return frametest.Graph{people, cities, likesPeople, likesCities}
}

func TestAnyClientReadsLabelsAndTypesByName(t *testing.T) {
	path, renamed := tempPath(t), filepath.Join(t.TempDir(), "other.duckdb")
	s := open(t, path)
	mustWrite(t, s, creating, cast()...)
	mustWrite(t, s, frame.Plan{Mode: frame.Create, Namespace: "graph"},
		append(cast(), frametest.Table("log", props{"at": frametest.Samples()["datetime"][1]}))...)
	if err := errors.Join(s.Close(), os.Rename(path, renamed)); err != nil {
		t.Fatal(err)
	}
	for query, want := range map[string]string{
		"SELECT name FROM Actor":                                "[[Ada]]",
		"SELECT name FROM graph.Actor":                          "[[Ada]]",
		"SELECT count(*), count(much) FROM LIKES":               "[[3 1]]",
		`SELECT typeof("at"), at_nanos, at_zone FROM graph.log`: "[[TIMESTAMP WITH TIME ZONE 1 -03:30]]",
		"SELECT name FROM (SHOW TABLES)":                        "[[Actor] [City] [LIKES] [Person] [Person_LIKES_City] [Person_LIKES_Person]]",
	} {
		if got := fmt.Sprint(asAnyClient(t, renamed, query)); got != want {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
}

func TestReplace(t *testing.T) {
	s := openCrashing(t)
	defer s.Close()
	frames := func() string { return fmt.Sprint(frame.Names(contents(t, s.Store, frame.Selection{}).Frames())) }
	mustWrite(t, s, frame.Plan{Mode: frame.Create, Origin: "all"}, cast()...)

	cities := frame.Plan{Mode: frame.Replace, Origin: "cities"}
	frametest.Fails(t, tryWrite(t, s, cities, cast()[1]), frame.ErrConflict,
		`would drop "Person_LIKES_City", whose edges join replaced vertices: copy those too, or use --mode upsert`)
	frametest.Equal(t, contents(t, s.Store, frame.Selection{}), cast())
	cities.Force = true
	if mustWrite(t, s, cities, cast()[1]); frames() != "[City Person Person_LIKES_Person]" {
		t.Errorf("after a forced replace there are %s", frames())
	}
	if mustWrite(t, s, frame.Plan{Mode: frame.Replace, Origin: "all", MaxDeletes: "2"}, frametest.Nodes("Robot")); frames() != "[City Robot]" {
		t.Errorf("after the first selection's refresh there are %s", frames())
	}
}

func TestAFrameWidens(t *testing.T) {
	s := openCrashing(t)
	defer s.Close()
	mustWrite(t, s, creating, frametest.Nodes("Person", props{"neo4j_id": 1, "name": "Ada", "fee": "ten", "city": "Oslo"}).Matching("name"))
	mustWrite(t, s, frame.Plan{Mode: frame.Upsert}, cast()[0].Matching("name"))
	mustWrite(t, s, frame.Plan{Mode: frame.Update}, frametest.Table("Person", props{"name": "Bo", "Fee": 1.5}).Matching("name"))
	frametest.EqualLines(t, contents(t, s.Store, frame.Selection{}).Lines(), []string{
		`(:Actor:Person {city: "Oslo", fee: 10, name: "Ada"})`, `(:Person {Fee: 1.5, fee: 20, name: "Bo"})`,
	})
}

func TestASkippedDuplicateHandsOverItsEdges(t *testing.T) {
	s := openCrashing(t)
	defer s.Close()
	mustWrite(t, s, creating, frametest.Nodes("Person", props{"neo4j_id": 7, "name": "Ada"}, props{"neo4j_id": 8}))
	people := frametest.Nodes("Person", props{"neo4j_id": 8, "name": "Ada"}, props{"neo4j_id": 1, "name": "Bo"}, props{"neo4j_id": 2, "name": "Bo"},
		props{"neo4j_id": 3}).Matching("name")
	mustWrite(t, s, frame.Plan{Mode: frame.Append, OnDuplicate: frame.DuplicateSkip}, people,
		frametest.Edges("KNOWS", people, people, props{"from": 8, "to": 2}))
	ada, bo := `(:Person {name: "Ada"})`, `(:Person {name: "Bo"})`
	frametest.EqualLines(t, contents(t, s.Store, frame.Selection{}).Lines(), []string{
		ada, bo, "(:Person {})", "(:Person {})", ada + "-[:KNOWS {}]->" + bo,
	})
}

func TestRefusedLoads(t *testing.T) {
	path := tempPath(t)
	s := open(t, path)
	twins := frametest.Nodes("Twin", props{"neo4j_id": 1, "name": "Ada"}, props{"neo4j_id": 2, "name": "Ada"})
	mustWrite(t, s, creating, twins)
	s.Close()
	asAnyClient(t, path, "CREATE TABLE notes AS SELECT 1 AS id")
	s = open(t, path)
	frametest.Fails(t, tryWrite(t, s, frame.Plan{Mode: frame.Replace, Force: true}, frametest.Vertices("Notes")), frame.ErrExists, "did not make")
	frametest.Fails(t, tryWrite(t, s, frame.Plan{Mode: frame.Append}, frametest.Vertices("Twin")), frame.ErrConflict, "another key")
	frametest.Fails(t, tryWrite(t, s, frame.Plan{Mode: frame.Create, Namespace: "MAIN"}, twins), frame.ErrUsage, "only in case")
	twins.Rows = twins.Rows[:1]
	frametest.Fails(t, tryWrite(t, s, frame.Plan{Mode: frame.Upsert}, twins.Matching("name")), frame.ErrData, "several rows")
}

func TestColumnsThatAClientHasAddedAreNotLost(t *testing.T) {
	path := tempPath(t)
	s := open(t, path)
	mustWrite(t, s, creating, frametest.Vertices("Person", props{"id": 1}))
	s.Close()
	asAnyClient(t, path, "ALTER TABLE Person ADD score DOUBLE DEFAULT 0.5")
	s = open(t, path)
	for _, mode := range []frame.Mode{frame.Upsert, frame.Replace} {
		err := tryWrite(t, s, frame.Plan{Mode: mode}, frametest.Vertices("Person", props{"id": 1, "name": "Ada"}))
		frametest.Fails(t, err, frame.ErrConflict, `"Person" has columns that graphferry did not make`)
	}
}

func TestSelections(t *testing.T) {
	s := open(t, "")
	mustWrite(t, s, creating, cast()...)
	ada, bo, rome := `(:Actor:Person {fee: 10, name: "Ada"})`, `(:Person {fee: 20, name: "Bo"})`, `(:City {name: "Rome"})`
	const likes = "-[:LIKES {}]->"
	for name, tc := range map[string]struct {
		sel  frame.Selection
		want []string
	}{
		"a label of a shared frame": {frame.Selection{Vertices: []string{"Actor"}}, []string{ada}},
		"an excluded label":         {frame.Selection{Exclude: []string{"Actor", "City"}}, []string{bo, bo + likes + bo}},
		"one label's property": {
			frame.Selection{Vertices: []string{"Person"}, Exclude: []string{"Actor.fee"}}, []string{`(:Actor:Person {name: "Ada"})`, bo},
		},
		"a condition": {
			frame.Selection{Where: map[string]string{"Person": "fee > 10 -- dear", "City": "name = 'Rome'"}},
			[]string{bo, rome, bo + likes + bo, bo + "-[:LIKES {much: true}]->" + rome},
		},
		"key-only ends": {
			frame.Selection{Edges: []string{"Person_LIKES_City"}, KeyOnlyEnds: true},
			[]string{"(:Person {})", "(:City {})", "(:Person {})-[:LIKES {much: true}]->(:City {})"},
		},
		"a sample": {frame.Selection{Edges: []string{"Person_LIKES_Person"}, Sample: 1}, []string{ada, bo, ada + likes + bo}},
		"a query": {
			frame.Selection{Query: frame.Query{
				Language: frame.SQL, Text: "SELECT sum(fee) AS total, [1] AS l FROM Person WHERE fee > $least;", Params: map[string]any{"least": int64(0)},
			}},
			[]string{"result {l: [1], total: value.Decimal(30)}"},
		},
	} {
		t.Run(name, func(t *testing.T) { frametest.EqualLines(t, contents(t, s, tc.sel).Lines(), tc.want) })
	}
}

func TestManyRowsOfEveryType(t *testing.T) {
	things := frametest.EveryType(func(v any) (any, bool) { return v, len(frametest.Exact(v)) < 1000 })[0]
	things.Kind, things.Key, things.Rows = frame.Table, nil, slices.Repeat(things.Rows, 55) // more than two of DuckDB's vectors
	s := open(t, "")
	mustWrite(t, s, creating, things)
	frametest.Equal(t, contents(t, s, frame.Selection{}), frametest.Graph{things})
}

func TestVeryManyFrames(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	var vertices, edges frametest.Graph
	for i := range 17 {
		vertices = append(vertices, frametest.Vertices(fmt.Sprint("L", i), props{"id": i, "frame": "x"}, props{"id": 99}))
	}
	for i, source := range vertices {
		for j, target := range vertices {
			pair := frametest.Edges("R", source, target, props{"from": i, "to": j, "n": 1}, props{"from": 99, "to": j, "n": 2})
			pair.Name = kit.PairName(source.Name, "R", target.Name)
			edges = append(edges, pair)
		}
	}
	s := openCrashing(t)
	defer s.Close()
	mustWrite(t, s, creating, append(vertices, edges...)...)
	frametest.Equal(t, contents(t, s.Store, frame.Selection{}), append(vertices, edges...))
}

func TestAFrameThatGainsEndsHasANewRevision(t *testing.T) {
	s, people := open(t, ""), frametest.Vertices("Person", props{"id": 1})
	mustWrite(t, s, creating, people)
	before, beforeErr := s.Catalog(t.Context(), "")
	mustWrite(t, s, frame.Plan{Mode: frame.Append, OnMissing: frame.MissingCreate}, frametest.Edges("KNOWS", people, people, props{"from": 1, "to": 2}))
	after, err := s.Catalog(t.Context(), "")
	if err := errors.Join(beforeErr, err); err != nil || after[0].Revision == before[0].Revision {
		t.Errorf("got %v, and the revision %s after %s", err, after[0].Revision, before[0].Revision)
	}
}

func TestAWiderOrClearedFrameKeepsItsIndexes(t *testing.T) {
	s, name := openCrashing(t), `a "b", 'c'`
	mustWrite(t, s, frame.Plan{Mode: frame.Create, Indexes: []frame.Index{{On: "Person", Properties: []string{name, "id"}}}},
		frametest.Vertices("Person", props{"id": 1, name: "x"}))
	mustWrite(t, s, frame.Plan{Mode: frame.Upsert}, frametest.Vertices("Person", props{"id": 1, name: "y", "age": 1}, props{"id": 2}))
	path := s.path
	if err := errors.Join(s.ClearFrames(t.Context(), "", "Person"), s.Close()); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(asAnyClient(t, path, "SELECT count(*) FROM duckdb_indexes()")); got != "[[1]]" {
		t.Errorf("the store has %s indexes", got)
	}
}
