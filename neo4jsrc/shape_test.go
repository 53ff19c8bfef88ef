package neo4jsrc

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
)

const cinema = `CREATE (ada:Person:Actor:Entity {name: 'Ada', born: 1964, secret: 1}), (bo:Person:Entity {name: 'Bo', born: 1990, secret: 2}),
	(up:Movie:Entity {title: 'Up', secret: 3}), (loose {note: 'x'}),
	(ada)-[:KNOWS {since: 2001}]->(bo), (bo)-[:KNOWS {since: 2020}]->(bo), (ada)-[:LIKES]->(up), (bo)-[:LIKES]->(loose)`

func cypher(text string) connector.Option {
	return connector.Query(frame.Query{Language: frame.Cypher, Text: text})
}

// outline is a line for each frame: its name, its rows and its columns after the keys.
func outline(graph frametest.Graph) (lines []string) {
	for _, data := range graph {
		columns := data.ColumnNames()[len(data.Key)+2*len(data.Source.Columns):]
		lines = append(lines, strings.TrimSpace(fmt.Sprint(data.Name, " ", len(data.Rows), " ", strings.Join(columns, " "))))
	}
	return lines
}

func TestShape(t *testing.T) {
	_, db := holding(t, cinema)
	type options = []connector.Option
	entity := connector.MarkerLabels("Entity")
	const people = "Person 2 neo4j_labels born name secret"
	for name, tc := range map[string]struct {
		options options
		want    []string
	}{
		"labels that share nodes share a frame": {nil, []string{
			"Entity 3 neo4j_labels born name secret title", "unlabeled 1 note", "KNOWS 2 since", "Entity_LIKES_Entity 1", "Entity_LIKES_unlabeled 1",
		}},
		"a marker merges nothing": {options{entity}, []string{
			people, "Movie 1 neo4j_labels secret title", "unlabeled 1 note", "KNOWS 2 since", "Person_LIKES_Movie 1", "Person_LIKES_unlabeled 1",
		}},
		"one label":               {options{connector.Vertices("Actor")}, []string{"Actor 1 neo4j_labels born name secret"}},
		"nodes with no label":     {options{connector.Vertices("unlabeled")}, []string{"unlabeled 1 note"}},
		"an edge brings its ends": {options{connector.Edges("KNOWS")}, []string{people, "KNOWS 2 since"}},
		"or just their keys": {options{entity, connector.Vertices("Person"), connector.Edges("LIKES"), connector.KeyOnlyEnds()}, []string{
			people, "Movie 1 neo4j_labels", "unlabeled 1", "Person_LIKES_Movie 1", "Person_LIKES_unlabeled 1",
		}},
		"a frame a label": {options{connector.Vertices("Person", "Actor"), connector.Edges("KNOWS"), connector.FramePerLabel()}, []string{
			"Actor 1 born name secret", "Person 2 born name secret", "Actor_KNOWS_Person 1 since", "Person_KNOWS_Person 2 since",
		}},
		"an excluded label takes its edges": {options{entity, connector.Exclude("Actor", "unlabeled", "*.secret", "KNOWS.since")}, []string{
			"Person 1 neo4j_labels born name", "Movie 1 neo4j_labels title", "KNOWS 1",
		}},
		"a condition on nodes": {options{connector.Edges("KNOWS"), connector.Where("Person", "n.born > 1980 // young")}, []string{
			"Person 1 neo4j_labels born name secret", "KNOWS 1 since",
		}},
		"a condition on edges": {options{connector.Edges("KNOWS"), connector.Where("KNOWS", "r.since < 2010")}, []string{people, "KNOWS 1 since"}},
		"renames": {options{
			entity, connector.Exclude("Movie", "KNOWS"), connector.Rename("Person", "People"), connector.RenameColumn("Person.born", "year"),
		}, []string{
			"People 2 neo4j_labels year name secret", "unlabeled 1 note", "LIKES 1",
		}},
		"a query's table": {options{cypher("MATCH (p:Person) RETURN p.name AS name, p {.born} AS facts, " +
			"null AS nothing, CASE p.born WHEN 1964 THEN 1 ELSE 'x' END AS v")}, []string{
			"result 2 name facts nothing v_int v_text",
		}},
		"a query's graph": {options{entity, cypher("MATCH path = (:Actor)-[:LIKES]->() RETURN path")}, []string{
			"Actor_Person 1 neo4j_labels born name secret", "Movie 1 neo4j_labels secret title", "LIKES 1",
		}},
	} {
		t.Run(name, func(t *testing.T) { frametest.EqualLines(t, outline(mustCopy(t, db, tc.options...)), tc.want) })
	}

	t.Run("an excluded property is left out of just that label's nodes", func(t *testing.T) {
		got := mustCopy(t, db, connector.Vertices("Entity"), connector.Exclude("Person.secret", "*.born"))
		frametest.EqualLines(t, got.Lines(), []string{
			`(:Actor:Entity:Person {name: "Ada"})`, `(:Entity:Person {name: "Bo"})`, `(:Entity:Movie {secret: 3, title: "Up"})`,
		})
	})

	for text, option := range map[string]connector.Option{
		`no relationship type named "KNOW": did you mean "KNOWS"?`: connector.Edges("KNOW"),
		`no property named "secert": did you mean "secret"?`:       connector.Exclude("Person.secert"),
		`the condition for Person, in which the node is n`:         connector.Where("Person", "born > 1980"),
		`the query writes`: cypher("CREATE (n) RETURN n"),
	} {
		if _, _, err := copyOf(t.Context(), db, option); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got the error %v, want %q", err, text)
		}
	}
}

func TestNoConditionOrExclusionIsDropped(t *testing.T) {
	_, db := holding(t, "CREATE (:Entity {ssn: 1, name: 'a'}), (:Person:Employee {public: false})")
	got := mustCopy(t, db, connector.MarkerLabels("Entity"), connector.Vertices("unlabeled"), connector.Exclude("unlabeled.ssn"))
	frametest.EqualLines(t, got.Lines(), []string{`(:Entity {name: "a"})`})
	_, _, err := copyOf(t.Context(), db, connector.FramePerLabel(), connector.Vertices("Person"), connector.Where("Employee", "n.public"))
	frametest.Fails(t, err, frame.ErrUsage, "a table of its own, and Employee is not")
}

func TestColumnsAndPairs(t *testing.T) {
	for graph, want := range map[string][]string{
		"CREATE (:L1)-[:R]->(:L2)-[:R]->(:L3)":                            {"L1 1", "L2 1", "L3 1", "L1_R_L2 1", "L2_R_L3 1"},
		"CREATE (:A), (:A:B), (:B:C), (:D)":                               {"A_B_C 3 neo4j_labels", "D 1"},
		"CREATE (:P {age: '32', w: 1}), (:P {age: 23, w: 1.5})":           {"P 2 age_int age_text w_float w_int"},
		"CREATE (:P {l: [], e: []}), (:P {l: [1]}), (:P:Q {l: []})":       {"P 3 neo4j_labels e l"},
		"CREATE (:P {l: ['a']}), (:P {l: [1]}), (:P {l: 'b'})":            {"P 3 l_int_list l_text l_text_list"},
		"CREATE (:P {at: datetime(), at_zone: 1, neo4j_id: 2, AT: 3})":    {"P 1 AT at_2 at_nanos at_zone_2 at_zone neo4j_id_2"},
		"CREATE (:unlabeled {a: 1})-[:unlabeled]->({b: 1}), (:Up), (:UP)": {"unlabeled 1 a", "unlabeled_2 1 b", "unlabeled_3 1", "UP 1", "Up_2 1"},
	} {
		_, db := holding(t, graph)
		frametest.EqualLines(t, outline(mustCopy(t, db)), want)
	}
}

func TestSample(t *testing.T) {
	_, db := holding(t, fmt.Sprintf(ring, 100), "UNWIND range(1, 9) AS i CREATE (:Other)")
	got := mustCopy(t, db, connector.Sample(5))
	links, others, edges := len(got[0].Rows), len(got[1].Rows), len(got[2].Rows)
	if links < 6 || links > 15 || others != 5 || edges != 5 {
		t.Errorf("the sample is %q", outline(got))
	}
}

func TestAConstraintIsTheKey(t *testing.T) {
	_, db := holding(t, "CREATE CONSTRAINT FOR (p:Person) REQUIRE p.name IS UNIQUE", cinema)
	for markers, want := range map[string]string{"Entity": "[name]", "Actor": "[]"} { // a constraint on some of a frame's nodes is no key
		frames, err := db.Frames(t.Context(), frame.Selection{MarkerLabels: []string{markers}})
		must(t, err)
		for _, f := range frames {
			if f.AnswersTo("Person") && fmt.Sprint(f.Match) != want {
				t.Errorf("%s is matched on %v, want %s", f.Name, f.Match, want)
			}
		}
	}
}

func TestAQueryRunsOnce(t *testing.T) {
	_, db := holding(t)
	// Each run has its own types, which change midway.
	const query = `WITH [1, 'a', 1.5, true, [1], date()] AS all WITH all[toInteger(rand() * 6)] AS early, [2, 'b', 2.5][toInteger(rand() * 3)] AS late
		UNWIND range(1, 5000) AS i RETURN i, CASE WHEN i < 3000 THEN early ELSE late END AS v`
	for range 5 {
		graph, _, err := copyOf(t.Context(), db, cypher(query))
		if err != nil {
			t.Fatal(err)
		}
		times := map[string]int{}
		for _, row := range graph[0].Rows {
			times[frametest.Exact(row[1])]++
		}
		if counts := slices.Sorted(maps.Values(times)); !slices.Equal(counts, []int{2001, 2999}) {
			t.Errorf("the values came %v times", times)
		}
	}
}
