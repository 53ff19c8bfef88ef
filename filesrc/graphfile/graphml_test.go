package graphfile

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
)

// xml is a document whose graph starts on line 2. Each key is its id, domain, name and type, and perhaps its default.
func xml(graph string, keys ...string) string {
	text := `<graphml xmlns="http://graphml.graphdrawing.org/xmlns">`
	for _, key := range keys {
		words := append(strings.Fields(key), "")
		text += fmt.Sprintf(`<key id=%q for=%q attr.name=%q attr.type=%q><default>%s</default></key>`, words[0], words[1], words[2], words[3], words[4])
	}
	return text + "<graph edgedefault=\"directed\">\n" + graph + "</graph></graphml>"
}

func node(id string, data ...string) string { return tag("node", `id="`+id+`"`, data) }

func edge(source, target string, data ...string) string {
	return tag("edge", `source="`+source+`" target="`+target+`"`, data)
}

func tag(name, attrs string, data []string) string {
	text := "<" + name + " " + attrs + ">"
	for _, pair := range data {
		key, content, _ := strings.Cut(pair, "=")
		text += `<data key="` + key + `">` + content + "</data>"
	}
	return text + "</" + name + ">\n"
}

const labelsKey, typeKey = "l node labels string", "t edge label string"

func TestValues(t *testing.T) {
	for _, e := range []example{{
		name: "as Python and XML Schema spell them",
		text: xml(node("1", "b=True", "f=inf", "n= 7\n", "s= a ")+node("2", "b=0", "f=-INF", "n=", "s=")+node("3", "f=NaN", "s=<![CDATA[<&>]]>&#233;")+
			node("4", "f=0.30000000000000004"), "b node b boolean", "f node f float", "n node n int", "s node s string"),
		lines: []string{
			`(:Node {b: true, f: float64(Infinity), id: 1, n: 7, s: " a "})`, `(:Node {b: false, f: float64(-Infinity), id: 2, s: ""})`,
			`(:Node {f: float64(NaN), id: 3, s: "<&>é"})`, `(:Node {f: 0.30000000000000004, id: 4})`,
		},
	}, {
		name: "defaults, for all",
		text: xml(node("a")+node("b", "c=red", "w=2")+edge("a", "b"), "c all color string blue", "w node w long 1.5", "v node w double 1.5"),
		lines: []string{
			`(:Node {color: "blue", id: "a", w: 1.5})`, `(:Node {color: "red", id: "b", w: 2})`,
			`(:Node {color: "blue", id: "a", w: 1.5})-[:EDGE {color: "blue"}]->(:Node {color: "red", id: "b", w: 2})`,
		},
	}, {
		name:  "one name with several types",
		text:  xml(node("1", "a=1")+node("2", "b=1")+node("3", "c=1"), "a node v long", "b node v double", "c node v string"),
		lines: []string{`(:Node {id: 1, v: 1})`, `(:Node {id: 2, v: 1.0})`, `(:Node {id: 3, v: "1"})`},
	}, {
		name:  "one id with several types, as NetworkX writes with named_key_ids",
		text:  xml(node("1", "v=1")+node("2", "v=1.5"), "v node v long", "v node v double"),
		lines: []string{`(:Node {id: 1, v: 1})`, `(:Node {id: 2, v: 1.5})`},
	}, {
		name:  "integers beyond Java's",
		text:  xml(node("1", "n=1")+node("2", "n=18446744073709551616"), "n node n long"),
		lines: []string{`(:Node {id: 1, n: value.Decimal(1)})`, `(:Node {id: 2, n: value.Decimal(18446744073709551616)})`},
	}, {
		name:  "a key with no type, and one that comes late",
		text:  `<graphml><key id="k"/><graph>` + node("1", "k=12", "late=5") + `</graph><key id="late" attr.name="n" attr.type="double"/></graphml>`,
		lines: []string{`(:Node {id: 1, k: "12", n: 5.0})`},
	}, {
		name:   "types that are given",
		text:   xml(node("1", "d=2024-02-28", `l=[1, 2]`)+node("2", "d=soon"), "d node d string", "l node l string"),
		config: Config{Types: map[string]frame.Type{"d": frame.Date.Type(), "l": intType.List(), "id": textType}},
		lines:  []string{`(:Node {d: value.Date(2024-02-28), id: "1", l: [1, 2]})`},
		rejects: []string{
			`g.graphml, line 3, the node "2": d: "soon" is not of type date {d: "soon", id: "2"}`,
		},
	}, {
		name: "bad rows",
		text: xml(node("1", "n=1,5")+node("2", "n=1", "n=2")+node("3", "s=\xe9")+node("4", "n=1", "n=1")+"<node/>\n"+`<edge source="4"/>`,
			"n node n double", "s node s string"),
		lines: []string{`(:Node {id: 4, n: 1.0})`},
		rejects: []string{
			`g.graphml, line 2, the node "1": n: "1,5" is not of type float {id: 1, n: "1,5"}`,
			`g.graphml, line 3, the node "2": n: it has two values, "1" and "2" {id: 2, n: 1.0}`,
			`g.graphml, line 4, the node "3": s: the text is not UTF-8: ` + encodingAdvice + ` {id: 3, s: "�"}`,
			`g.graphml, line 6, the node "": it has no id {id: ""}`,
			`g.graphml, line 7, the edge from "4" to "": it has no target {source_id: 4, target_id: ""}`,
		},
	}} {
		e.check(t, "g.graphml")
	}
}

func TestIDsAndLabels(t *testing.T) {
	pair := node("1", "k=Person") + node("2") + edge("1", "2", "r=KNOWS")
	for _, e := range []example{{
		name: "ids that only look like numbers", text: xml(node("7") + node("007") + node("-0")),
		lines: []string{`(:Node {id: "7"})`, `(:Node {id: "007"})`, `(:Node {id: "-0"})`},
	}, {
		name: "a property that repeats the id", text: xml(node("1", "i=1"), "i node id long"), lines: []string{`(:Node {id: 1})`},
	}, {
		name: "a property that differs from the id", text: xml(node("n0", "i=1"), "i node id long"),
		lines: []string{`(:Node {graphml_id: "n0", id: 1})`}, notes: []string{`keeps its nodes' ids as "graphml_id"`},
	}, {
		name: "no ids", text: xml(node("n0", "i=1")+edge("n0", "n0"), "i node id long"), config: Config{ID: None, Label: "A", Type: "B"},
		lines: []string{`(:A {id: 1})`, `(:A {id: 1})-[:B {}]->(:A {id: 1})`},
	}, {
		name: "ids of edges", text: xml(node("1") + `<edge id="5" source="1" target="1"/>`), config: Config{ID: "n", EdgeID: "e"},
		lines: []string{`(:Node {n: 1})`, `(:Node {n: 1})-[:EDGE {e: 5}]->(:Node {n: 1})`},
	}, {
		name: "attributes that are chosen", text: xml(pair, "k node kind string", "r edge rel string"), config: Config{LabelFrom: "kind", TypeFrom: "rel"},
		lines: []string{`(:Person {id: 1})`, `(:Node {id: 2})`, `(:Person {id: 1})-[:KNOWS {}]->(:Node {id: 2})`},
	}, {
		name: "a wrong choice", text: xml(pair, "k node kind string"), config: Config{LabelFrom: "kinds"}, refusal: `did you mean "kind"`,
	}, {
		name: "a type for no property", text: xml(pair, "k node kind string"), config: Config{Types: map[string]frame.Type{"kinds": textType}},
		refusal: `did you mean "kind"`,
	}, {
		name: "TinkerPop", text: xml(node("1", "v=airport")+node("2", "v=a::b")+edge("1", "2", "e=route"), "v node labelV string", "e edge labelE string"),
		lines: []string{`(:airport {id: 1})`, `(:a:b {id: 2})`, `(:airport {id: 1})-[:route {}]->(:a:b {id: 2})`},
	}, {
		name: "labels as APOC's, with ids of its own", text: xml(`<node id="ann" labels=":A"/>`), lines: []string{`(:A {id: "ann"})`},
	}, {
		name: "captions", text: xml(node("1", "l=a b", "c=Ann")+edge("1", "1", "t=once"), labelsKey, typeKey, "c node label string"),
		lines: []string{
			`(:Node {id: 1, label: "Ann", labels: "a b"})`,
			`(:Node {id: 1, label: "Ann", labels: "a b"})-[:EDGE {label: "once"}]->(:Node {id: 1, label: "Ann", labels: "a b"})`,
		},
	}, {
		name: "labels that share nodes, and edges first",
		text: xml(edge("1", "3", "t=IN")+edge("4", "3", "t=IN")+node("1", "l=:A")+node("2", "l=:B:A")+node("3", "l=:C")+node("4")+node("5", "l=:B"),
			labelsKey, typeKey),
		frames: "A_B C unlabeled A_B_IN_C unlabeled_IN_C",
		lines: []string{
			`(:A {id: 1})`, `(:A:B {id: 2})`, `(:C {id: 3})`, `(: {id: 4})`, `(:B {id: 5})`,
			`(:A {id: 1})-[:IN {}]->(:C {id: 3})`, `(: {id: 4})-[:IN {}]->(:C {id: 3})`,
		},
	}, {
		name:   "ids twice, and missing ends",
		text:   xml(node("1", "l=:A")+node("1", "l=:A")+node("1", "l=:B")+edge("1", "x", "t=R")+edge("1", "1", "t=R"), labelsKey, typeKey),
		frames: "A B R", lines: []string{`(:A {id: "1"})`, `(:A {id: "1"})`, `(:A {id: "1"})-[:R {}]->`, `(:A {id: "1"})-[:R {}]->(:A {id: "1"})`},
		rejects: []string{`g.graphml, line 4, the node "1": an earlier node has the same id, and other labels {id: "1"}`},
		notes:   []string{"line 3 and 1 more: a node has the id of an earlier one", `line 5: an edge joins a node that the file lacks, such as "x"`},
	}, {
		name: "only edges", text: xml(edge("1", "2")), frames: "Node EDGE", lines: []string{`-[:EDGE {}]->`}, notes: []string{"that the file lacks"},
	}} {
		e.check(t, "g.graphml")
	}
}

const yEd = `<graphml xmlns:y="http://www.yworks.com/xml/graphml"><key for="node" id="g" yfiles.type="nodegraphics"/>
<key for="edge" id="e" yfiles.type="edgegraphics"/><key for="graphml" id="r" yfiles.type="resources"/>
<key attr.name="Description" attr.type="string" for="graph" id="d"/><graph edgedefault="directed" id="G"><data key="d"/>
<node id="n0" yfiles.foldertype="group"><data key="g"><y:ProxyAutoBoundsNode><y:Realizers><y:GroupNode><y:NodeLabel>Open</y:NodeLabel></y:GroupNode>
<y:GroupNode><y:NodeLabel>Shut</y:NodeLabel></y:GroupNode></y:Realizers></y:ProxyAutoBoundsNode></data>
<graph edgedefault="directed" id="n0:"><node id="n0::n0"><data key="g"><y:ShapeNode><y:Geometry height="30.0" x="1.5" y="-2.0"/>
<y:NodeLabel hasText="false"/><y:NodeLabel>Ann<y:LabelModel/>
</y:NodeLabel></y:ShapeNode></data></node></graph></node>
<edge id="e0" source="n0::n0" target="n0"><data key="e"><y:PolyLineEdge><y:EdgeLabel>in</y:EdgeLabel></y:PolyLineEdge></data></edge>
</graph><data key="r"><y:Resources/></data></graphml>`

func TestStructures(t *testing.T) {
	const ann, group = `(:Node {id: "n0::n0", label: "Ann", parent: "n0", x: 1.5, y: -2.0})`, `(:Node {id: "n0", label: "Open"})`
	const one, hyper = `(:Node {id: 1})`, `(:Hyperedge {id: "hyperedge h", w: 2})`
	graphs := `<graphml><graph id="A">` + node("1") + `</graph><graph id="B">` + node("2") + `</graph></graphml>`
	for _, e := range []example{{
		name: "yEd", text: yEd, lines: []string{ann, group, ann + `-[:EDGE {label: "in"}]->` + group},
		notes: []string{"of yEd's graphics", "a nested graph", "an edge's id is left out"},
	}, {
		name: "no direction", text: strings.Replace(xml(node("1")+edge("1", "1")+edge("1", "1")), `"directed"`, `"undirected"`, 1),
		lines: []string{one, one + `-[:EDGE {}]->` + one, one + `-[:EDGE {}]->` + one}, notes: []string{"line 3 and 1 more: an edge with no direction"},
	}, {
		name: "mixed directions", text: xml(node("1") + edge("1", "1") + `<edge source="1" target="1" directed="false"/>`),
		lines: []string{one, one + `-[:EDGE {directed: true}]->` + one, one + `-[:EDGE {directed: false}]->` + one}, notes: []string{"no direction"},
	}, {
		name:  "ports",
		text:  xml(`<node id="1"><port name="in"><port name="x"/></port></node><edge source="1" target="1" targetport="in"><desc>a loop</desc></edge>`),
		lines: []string{one, one + `-[:EDGE {desc: "a loop", targetport: "in"}]->` + one}, notes: []string{`line 2: the element "port" is left out`},
	}, {
		name:  "a hyperedge",
		text:  xml(node("1")+`<hyperedge id="h"><endpoint node="1" type="in"/><data key="w">2</data></hyperedge>`, "w hyperedge w int"),
		lines: []string{one, hyper, hyper + `-[:ENDPOINT {type: "in"}]->` + one}, notes: []string{"a hyperedge is read as a node"},
	}, {
		name:  "what is no property",
		text:  xml(`<data key="n">mine</data><node id="1">loose<data key="s"><svg/></data><locator href="other.graphml"/></node>`, "n graph name string"),
		lines: []string{one}, notes: []string{`own attribute "name"`, "text outside the data", `"s" is left out, as it has XML`, `"locator" is left out`},
	}, {
		name: "prefixes", text: `<!DOCTYPE graphml SYSTEM "graphml.dtd"><g:graphml xmlns:g="x"><g:graph><g:node id='1'/></g:graph></g:graphml>`,
		lines: []string{one},
	},
		{name: "several graphs", text: graphs, refusal: "it has several graphs, such as A, B"},
		{name: "one by id", text: graphs, config: Config{Graph: "A"}, lines: []string{one}, notes: []string{"not chosen"}},
		{name: "one by number", text: graphs, config: Config{Graph: "2"}, lines: []string{`(:Node {id: 2})`}, notes: []string{"not chosen"}},
		{name: "all graphs", text: graphs, config: Config{Graph: "all"}, lines: []string{one, `(:Node {id: 2})`}},
		{name: "no such graph", text: graphs, config: Config{Graph: "C"}, refusal: `it has no graph "C": choose one of A, B`},
	} {
		e.check(t, "g.graphml")
	}
}

func TestEncodings(t *testing.T) {
	declared := func(name string) string { return `<?xml version="1.0" encoding="` + name + `"?>` + "\r\n" }
	plain := xml(node("é") + node("b") + node("c") + node("d"))
	wide := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		text, _ := unicode.UTF16(order, mark).NewEncoder().String(declared("UTF-16") + plain)
		return text
	}
	latin := strings.ReplaceAll(plain, "é", "\xe9")
	for _, e := range []example{
		{name: "a mark", text: "\ufeff" + declared("utf-8") + plain},
		{name: "UTF-16", text: wide(unicode.LittleEndian, unicode.UseBOM)},
		{name: "UTF-16 with no mark", text: wide(unicode.BigEndian, unicode.IgnoreBOM)},
		{name: "declared", text: declared("ISO-8859-1") + latin},
		{name: "given", text: declared("UTF-8") + latin, config: Config{Encoding: "cp1252"}},
		{name: "gzip", text: gzipped(declared("windows-1252") + latin)},
		{name: "unknown", text: declared("runes") + plain, refusal: `there is no encoding named "runes"`},
	} {
		e.lines = []string{`(:Node {id: "é"})`, `(:Node {id: "b"})`, `(:Node {id: "c"})`, `(:Node {id: "d"})`}
		e.check(t, "g.graphml")
	}
}

func TestBadFiles(t *testing.T) {
	many := func(count int, format string) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, format, i)
		}
		return text.String()
	}
	whole := xml(node("1") + node("2"))
	for refusal, text := range map[string]string{
		"line 1: the DOCTYPE has declarations":  `<!DOCTYPE graphml [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>` + xml(node("&b;")),
		`line 2: "&nbsp" is not one of XML's`:   xml(node("&nbsp;")),
		"nested more than 100 deep":             xml(strings.Repeat(`<node id="1"><graph>`, 60)),
		"larger than 64 MiB, or has more than":  xml(`<node id="1">` + strings.Repeat(`<data key="k"/>`, 10_002) + `</node>`),
		"more than 10,000 keys":                 xml(many(10_001, `<node id="%d"><data key="%[1]d"/></node>`)),
		"labelfrom=none or typefrom=none":       xml(node("1") + many(10_001, `<edge source="1" target="1" label="%d"/>`)),
		"defaults of its keys are larger":       xml(node("1"), "k node k string "+strings.Repeat("x", 70_000)),
		"line 3: the text ends within":          whole[:len(whole)-25],
		"is cut short, damaged or not gzip":     gzipped(whole)[:60],
		"more follows the end of the GraphML":   whole + whole,
		`but XML of the kind "gexf"`:            "<gexf/>",
		`it is not GraphML, as it starts with`:  "graph [ node [ id 1 ] ]",
		"g.graphml: it is empty":                "\n",
		"it has no graph":                       "<graphml/>",
		"is a zip file":                         "PK\x03\x04",
		`the graph's attribute "graphferry" is`: xml(`<data key="graphferry">{"format": 1, "frames": [{"name": "A", "kind": "vertex"}]}</data>`),
		`the column "k" of "A" cannot have its`: xml(`<data key="graphferry">{"format": 1, "frames": [{"name": "A", "kind": "vertex", "key": ["k"], ` +
			`"columns": [{"name": "k", "role": "labels", "type": {"base": "text", "depth": 1}}]}]}</data>`),
		"upgrade graphferry": xml(`<data key="graphferry">{"format": 2}</data>`),
	} {
		example{name: refusal, text: text, refusal: refusal}.check(t, "g.graphml")
	}
}

func TestSelections(t *testing.T) {
	text := xml(node("1", "l=:A", "s=x")+node("2", "l=:A:B", "s=y")+node("3", "l=:C", "s=z")+node("4", "l=:C")+
		edge("2", "4", "t=R", "w=1")+edge("1", "3", "t=R"), labelsKey, typeKey, "s node s string", "w edge w long")
	const a, ab, c3, c4 = `(:A {id: 1, s: "x"})`, `(:A:B {id: 2, s: "y"})`, `(:C {id: 3, s: "z"})`, `(:C {id: 4})`
	for _, e := range []example{
		{name: "a label that some have", sel: frame.Selection{Vertices: []string{"B"}}, lines: []string{ab}},
		{name: "all but that", sel: frame.Selection{Exclude: []string{"B"}}, lines: []string{a, c3, c4, a + `-[:R {}]->` + c3}},
		{name: "its property", sel: frame.Selection{Vertices: []string{"A"}, Exclude: []string{"B.s"}}, lines: []string{a, `(:A:B {id: 2})`}},
		{name: "a sample", sel: frame.Selection{Sample: 1}, lines: []string{a, ab, c3, c4, ab + `-[:R {w: 1}]->` + c4}},
		{name: "a sample of nodes", sel: frame.Selection{Vertices: []string{"C"}, Sample: 1}, lines: []string{c3}},
		{name: "only ends", sel: frame.Selection{Edges: []string{"R"}, KeyOnlyEnds: true, Exclude: []string{"B"}}, lines: []string{
			`(:A {id: 1})`, `(:C {id: 3})`, `(:A {id: 1})-[:R {}]->(:C {id: 3})`,
		}},
		{name: "tables", sel: frame.Selection{Tables: []string{"nodes", "edges"}, Exclude: []string{"nodes.s"}}, lines: []string{
			`nodes {id: 1, labels: ["A"]}`, `nodes {id: 2, labels: ["A", "B"]}`, `nodes {id: 3, labels: ["C"]}`, `nodes {id: 4, labels: ["C"]}`,
			`edges {source: 2, target: 4, type: "R", w: 1}`, `edges {source: 1, target: 3, type: "R"}`,
		}},
		{name: "a condition", sel: frame.Selection{Where: map[string]string{"A": "true"}}, refusal: "copy it to a store first"},
	} {
		e.text = text
		e.check(t, "g.graphml")
	}
}

func TestTheTargetsTypesAreTakenWhereTheyHoldEveryValue(t *testing.T) {
	expected := frame.Expectations{
		"id": {Type: textType, Key: true}, "born": {Type: intType}, "size": {Type: intType}, "on": {Type: frame.Date.Type()}, "code": {Type: intType},
	}
	expect := func(context.Context, frame.Frame) (frame.Expectations, error) { return expected, nil }
	const first, second = `(:Node {born: 1964, code: "7", id: "1", on: value.Date(2024-02-28), size: 1.0})`, `(:Node {id: "2", size: 2.5})`
	example{
		text: xml(node("1", "b=1964.0", "s=1", "o=2024-02-28", "c=7")+node("2", "s=2.5")+edge("1", "2"),
			"b node born double", "s node size double", "o node on string", "c node code string"),
		sel:   frame.Selection{Expect: expect},
		lines: []string{first, second, first + `-[:EDGE {}]->` + second},
	}.check(t, "g.graphml")
	example{
		text: xml(node("1")), lines: []string{`nodes {id: "1", labels: ["Node"]}`},
		sel: frame.Selection{Tables: []string{"nodes"}, Expect: expect},
	}.check(t, "g.graphml")
}

func TestALargeFileIsReadInPartsWhateverItsFrames(t *testing.T) {
	var graph frametest.Graph
	for i := range 20 {
		ring := frametest.Ring(5)
		name := fmt.Sprint("L", i)
		ring[0].Name, ring[0].Labels, ring[0].Common = name, []string{name}, []string{name}
		ring[1].Name, ring[1].Source.Frame, ring[1].Target.Frame = name+"_NEXT", name, name
		graph = append(graph, ring...)
	}
	for name, parts := range map[string][2]int{"g.graphml": {8, 15}, "g.graphml.gz": {2, 2}, "g.graphml.zst": {2, 2}, "g.graphmlz": {2, 2}} {
		file := opened(t, Config{Path: written(t, Config{Path: name}, graph)})
		file.spanBytes = 2000
		r, err := read(t, file, frame.Selection{})
		must(t, err)
		if frametest.Equal(t, r.graph, graph); r.parts < parts[0] || r.parts > parts[1] {
			t.Errorf("%s has %d parts", name, r.parts)
		}
	}
}

func TestAFileThatChangesIsNoticed(t *testing.T) {
	path := saved(t, "g.graphml", xml(node("1")+node("2")))
	file, scan := opened(t, Config{Path: path}), frame.Scan{BatchRows: 1, BatchBytes: 1 << 20}
	var err error
	scan.Frames, err = file.Frames(t.Context(), frame.Selection{})
	must(t, err)
	parts, err := file.Split(t.Context(), scan)
	must(t, err)
	for range 2 { // while the part is read, and before
		for _, err = range file.Read(t.Context(), scan, parts[0], nil) {
			must(t, os.WriteFile(path, []byte(xml(node("10"))), 0o600))
		}
		frametest.Fails(t, err, frame.ErrConflict, "changed while it was being read")
	}
}
