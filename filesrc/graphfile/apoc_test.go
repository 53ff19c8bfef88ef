package graphfile

import (
	"os"
	"strings"
	"testing"

	"github.com/graphferry/graphferry/frame"
)

func export(t *testing.T, name string) string {
	text, err := os.ReadFile("testdata/apoc/" + name)
	must(t, err)
	return string(text)
}

const (
	ann    = `(:Person {born: 1964, name: "Ann \"A\", Jr\\", ok: true, score: 1.0, tags: ["x", "y"], zip: "007"})`
	bo     = `(:Chef:Person {born: 1990, name: "Bo\nBø", ok: false, score: 2.5e-07, tags: [], zip: "12"})`
	oslo   = `(:City {at: value.Point(point({srid: 4326, x: 10.7, y: 59.9})), name: "Oslo"})`
	nobody = `(: {name: "nobody"})`
	knows  = ann + `-[:KNOWS {marks: [1, 2], name: "old", since: 2001}]->` + bo
)

var exported = []string{ann, bo, oslo, nobody, knows, ann + `-[:IN {}]->` + oslo, nobody + `-[:IN {}]->` + oslo}

func TestEveryFormOfAnExportGivesTheSameGraph(t *testing.T) {
	for _, name := range []string{
		"always.csv", "ifneeded.csv", "nulls.csv", "semicolon.csv", "json_lines.json", "array_json.json", "json.json", "json_id_as_keys.json",
		"plain.graphml", "types.graphml",
	} {
		e := example{name: name, text: export(t, name), lines: exported, frames: "Person City unlabeled KNOWS Person_IN_City unlabeled_IN_City"}
		switch name {
		case "always.csv", "semicolon.csv":
			e.notes = []string{`line 2: "" is read as no value`}
		case "types.graphml": // which says that a point is text
			e.config.Types = map[string]frame.Type{"at": frame.Point.Type()}
		}
		e.check(t, name)
		e.text = gzipped("\ufeff" + e.text + "\n\n")
		e.check(t, name)
	}
	spread := strings.NewReplacer(`{"`, "{\r\n  \"", `,"`, ",\r\n  \"", `":`, `" : `, `}`, "\r\n}")
	for _, name := range []string{"json_lines.json", "array_json.json", "json.json", "json_id_as_keys.json"} {
		example{name: "spread " + name, text: spread.Replace(export(t, name)), lines: exported}.check(t, name)
	}
}

func TestJSONIsReadWhereverTheBufferEnds(t *testing.T) {
	for _, name := range []string{"json.json", "json_id_as_keys.json"} {
		for padding := 4060; padding < 4100; padding++ {
			example{name: name, text: "\n" + strings.Repeat(" ", padding) + export(t, name), lines: exported}.check(t, name)
		}
	}
}

func TestEveryTypeOfAnExport(t *testing.T) {
	const common = `a: 1, a b: 2.5, a1: "x", big: 1e+21, c:d: 1, `
	const points = `p: value.Point(point({srid: 9157, x: 1.0, y: 2.0, z: 3.0})), ps: [value.Point(point({srid: 7203, x: 1.0, y: 2.0}))], `
	for name, ends := range map[string][2]string{
		"odd_json_lines.json": {
			`(:T {` + common + `d: "2024-02-28", ds: ["2024-02-28"], dt: "2024-02-28T10:00+01:00[Europe/Oslo]", du: "P1M2DT3.5S", e: "", f: "NaN", ` +
				`fl: [1.0, float64(NaN)], g: "Infinity", labels: "own", ldt: "2024-02-28T10:00", lt: "10:00:01.500", m: 1, ` + points + `t: "10:00+01:00"})`,
			`(:A:B {big: 1.0, f: 1.5, g: "-Infinity", m: "one"})`,
		},
		"odd_ifneeded_nulls.csv": {
			`(:T {` + common + `d: value.Date(2024-02-28), ds: ["2024-02-28"], dt: value.DateTime(2024-02-28T10:00:00+01:00[Europe/Oslo]), ` +
				`du: "P1M2DT3.5S", e: "", f: float64(NaN), fl: [1.0, float64(NaN)], g: float64(Infinity), labels: "own", ` +
				`ldt: value.LocalDateTime(2024-02-28T10:00:00), lt: value.LocalTime(10:00:01.5), m: 1, ` + points + `t: value.Time(10:00:00+01:00)})`,
			`(:A:B {big: 1.0, f: 1.5, g: float64(-Infinity), m: "one"})`,
		},
	} {
		example{name: name, text: export(t, name), lines: []string{ends[0], ends[1], ends[0] + `-[:R:S {label: "own"}]->` + ends[1]}}.check(t, name)
	}
	lines := strings.Join(graphIn(t, Config{Path: "testdata/apoc/odd_types.graphml"}).Lines(), "\n")
	if !strings.Contains(lines, `labels: "own"`) || !strings.Contains(lines, `-[:R:S {label: "own"}]->`) || !strings.Contains(lines, `m: 1,`) {
		t.Errorf("the GraphML gives %s", lines)
	}
}

func TestAGuessPrintsBackAsItWasWritten(t *testing.T) {
	for want, texts := range map[string]string{
		"int":   "0 -7 9223372036854775807",
		"float": "0.0 -0.0 1.0 0.001 9999999.5 1.0E7 1.25E-4 1.7976931348623157E308 NaN",
		"bool":  "true FALSE",
		"date":  "2024-02-29",
		"text": `007 +7 -0 9223372036854775808 1.10 1. .5 0.0001 10000000.0 1.0E6 1e7 12E45 0.10000000000000001 1,000 yes 2023-02-29 03/04/2025 ` +
			`2024-2-3 [x] [1,"a"] {"a":1} {"crs":"moon"}`,
	} {
		for text := range strings.FieldsSeq(texts) {
			if _, got := new(valuer).guess(text); got.String() != want {
				t.Errorf("%s is taken for %s", text, got)
			}
		}
	}
}

func TestOtherExports(t *testing.T) {
	const header = "_id,_labels,n,_start,_end,_type\n"
	const row = `{"type":"node","id":"4:ab:0","labels":["A"],"properties":{"n":1}}`
	const bareEnds = `{"type":"relationship","id":"9","label":"R","start":{"id":"4:ab:0","labels":["A"]},"end":{"id":"4:ab:1"}}`
	for _, e := range []example{
		{name: "a query", text: export(t, "query.json") + "\n" + export(t, "query.json"), lines: []string{ann, bo, knows}},
		{name: "only relationships", text: export(t, "rels.json"), lines: []string{ann, bo, knows}},
		{
			name: "a query with values", text: `{"r":` + bareEnds + `,"count":3}` + "\n" + `{"r":[` + row + `],"count":null}`, config: Config{EdgeID: "e"},
			lines: []string{`(:A {n: 1})`, `(: {})`, `(:A {n: 1})-[:R {e: 9}]->(: {})`}, notes: []string{`line 1: a value of the column "count" is left out`},
		},
		{name: "a column named nodes", text: `{"nodes":` + row + `}`, lines: []string{`(:A {n: 1})`}},
		{name: "ids that are kept", text: header + "5,,1,,,\n", config: Config{ID: "apoc_id", Label: "A"}, lines: []string{`(:A {apoc_id: 5, n: 1})`}},
		{
			name: "a word among numbers", text: header + "1,:A,1,,,\n2,:A,2,,,\n3,:A,n/a,,,",
			lines: []string{`(:A {n: "1"})`, `(:A {n: "2"})`, `(:A {n: "n/a"})`},
			notes: []string{"A.n is text, since 1 of its 3 values"},
		},
		{name: "integers beside floats", text: header + "1,:A,1,,,\n,,,,,\n2,:A,1.0,,,\r\n", lines: []string{`(:A {n: 1})`, `(:A {n: 1.0})`}},
		{
			name: "no numbers", text: "_id:id,_labels:label,n:int,_start:id,_end:id,_type:label\n1,:A,,,,\n", lines: []string{`(:A {})`},
			notes: []string{`the column "n" has no values`},
		},
		{
			name: "both kinds", text: header + "1,:A,1,1,1,R\n",
			rejects: []string{`export, line 2, the node "1": it has values in the columns of nodes and in those of relationships {n: 1, neo4j_id: 1}`},
		},
		{name: "no quotes", text: export(t, "none.csv"), refusal: "line 2: text follows a closing quote"},
		{name: "a comma with no quotes", text: header + "1,:A,x,y,,,\n", refusal: "line 2: the row has 7 cells, and the header has 6"},
		{name: "a header in another order", text: export(t, "odd_types.csv"), refusal: "export it without useTypes"},
		{name: "cut in a quote", text: export(t, "always.csv")[:150], refusal: "a quote is not closed"},
		{name: "two headers", text: header + header, refusal: "Is it a second header?"},
		{name: "cut JSON", text: export(t, "json.json")[:700], refusal: "the file is cut short"},
		{name: "an open list", text: "[" + row + ",", refusal: "the file is cut short"},
		{name: "a bad line", text: row + "\n{\"type\":no}\n", refusal: "line 2: it is not JSON"},
		{name: "another section", text: `{"nodes":[],"links":[]}`, refusal: "is no part of what apoc.export.json writes"},
		{name: "deep JSON", text: `{"a":` + strings.Repeat("[", 200) + "}", refusal: "nested more than 100 deep"},
		{name: "rows of JSON", text: `{"name":"Ann"}`, refusal: "To read it as a table, leave out apoc:"},
		{name: "rows of CSV", text: "id,name\n", refusal: "To read it as a table, leave out apoc:"},
		{name: "a bulk export", text: `":ID","name",":LABEL"`, refusal: "neo4j-import:FOLDER"},
		{name: "nothing", text: "", refusal: "is empty"},
	} {
		e.check(t, "export")
	}
}

func TestGraphMLForOtherPrograms(t *testing.T) {
	for name, want := range map[string]string{
		"gephi.graphml":     `(:City {at: "{\"crs\":\"wgs-84\",\"latitude\":59.9,\"longitude\":10.7,\"height\":null}", label: "Oslo", name: "Oslo"})`,
		"tinkerpop.graphml": `(:Node {id: "n3", name: "nobody"})-[:IN {}]->(:City {`,
	} {
		if lines := strings.Join(graphIn(t, Config{Path: "testdata/apoc/" + name}).Lines(), "\n"); !strings.Contains(lines, want) {
			t.Errorf("%s gives %s", name, lines)
		}
	}
}
