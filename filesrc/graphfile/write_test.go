package graphfile

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/dev/testserver"
	"github.com/graphferry/graphferry/internal/lib/xmlscan"
)

// keyed is a ring of vertices whose key is all of their properties.
func keyed(label string, rows ...props) frametest.Graph {
	vertices := frametest.Table(label, rows...)
	vertices.Kind, vertices.Labels, vertices.Common = frame.Vertex, []string{label}, []string{label}
	edges := frametest.Data{Frame: frame.Frame{Name: "to " + label, Kind: frame.Edge, Type: "TO:%"}}
	for _, end := range []*frame.End{&edges.Source, &edges.Target} {
		end.Frame, vertices.Key = label, nil
		for _, field := range vertices.Fields() {
			name := field.Name + strings.Repeat("'", len(edges.Columns))
			vertices.Key, end.Columns = append(vertices.Key, field.Name), append(end.Columns, name)
			edges.Columns = append(edges.Columns, frame.Column{Name: name, Type: field.Variants[0].Type, Role: frame.EndKey})
		}
	}
	for i, row := range vertices.Rows {
		edges.Rows = append(edges.Rows, append(slices.Clip(row), vertices.Rows[(i+1)%len(rows)]...))
	}
	return frametest.Graph{vertices, edges}
}

// awkward has every kind of key and frame, and the names that other programs have a use for.
func awkward() frametest.Graph {
	samples := frametest.Samples()
	people := frametest.Nodes("Per:son", props{frame.IDColumn: 0, "self": 1, "size": "XL", "x": 1.5, "labels": ":No", "label": 7, "a\x01\uffff": true},
		props{frame.IDColumn: 1, "labelV": "no"}).Matching("x")
	people.Riders, people.Columns = []string{"Chef"}, append(people.Columns, labelsColumn)
	people.Rows[0], people.Rows[1] = append(people.Rows[0], []any{"Chef", "Per:son"}), append(people.Rows[1], []any{"Per:son"})
	bare := frametest.Nodes(frame.Unlabeled, props{frame.IDColumn: 2})
	bare.Labels, bare.Common = nil, nil
	twice := props{"from": 0, "to": 2, "key": 1, "id": "e", "label": "own", "weight": "heavy"}
	prices := frametest.Table("prices", props{"net": value.Decimal{Unscaled: decimal128.FromI64(150), Scale: 2}}, props{})
	prices.Columns[0].Type.Precision = 10
	graph := frametest.Graph{people, bare, frametest.Edges("HAS", people, bare, twice, twice), prices, frametest.Vertices("Empty")}
	graph = append(graph, keyed("Text", props{"k": ""}, props{"k": "%41"}, props{"k": ` a,b:"<&>` + "\n\t"})...)
	graph = append(graph, keyed("Two", props{"a": "x,y", "b": "z"}, props{"a": "x", "b": "y,z"})...)
	return append(graph, keyed("Other", props{"on": samples["date"][0], "at": samples["datetime"][0], "f": 1e-7, "raw": []byte{}, "is": true})...)
}

func TestFramesComeBackAsTheyWere(t *testing.T) {
	want := awkward()
	for _, c := range []Config{{}, {YEd: true}} {
		got := graphIn(t, Config{Path: written(t, c, want)})
		frametest.Equal(t, got, want)
		for _, data := range want {
			if f, _ := frame.Find(got.Frames(), data.Name); !reflect.DeepEqual(f.Definition(), data.Definition()) {
				t.Errorf("got %+v\nwant %+v", f.Definition(), data.Definition())
			}
		}
	}
}

func TestWhatIsWritten(t *testing.T) {
	people := frametest.Vertices("Person", props{"id": 1, "name": "A & B"}, props{"id": 2})
	path := written(t, Config{}, frametest.Graph{people, frametest.Edges("KNOWS", people, people, props{"from": 1, "to": 2, "since": 2.0})})
	text, err := os.ReadFile(path)
	must(t, err)
	for _, line := range []string{
		`<key id="n0" for="node" attr.name="id" attr.type="long"/>`,
		`<node id="1"><data key="labels">:Person</data><data key="caption">A &amp; B</data><data key="n0">1</data><data key="n1">A &amp; B</data></node>`,
		`<node id="2"><data key="labels">:Person</data><data key="caption">2</data><data key="n0">2</data></node>`,
		`<edge source="1" target="2" label="KNOWS"><data key="type">KNOWS</data><data key="e0">2.0</data></edge>`,
	} {
		if !strings.Contains(string(text), "\n"+line+"\n") {
			t.Errorf("there is no line %s in\n%s", line, text)
		}
	}
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) != 1 {
		t.Errorf("the folder has %v", left)
	}
}

// python has neither NumPy nor lxml, so NetworkX starts quickly, and writes a graph's own attributes after its edges.
var python = sync.OnceValues(func() (string, error) { return testserver.Python(context.Background(), "testdata/requirements.txt") })

func rewritten(t *testing.T, how, path string) (newPath, seen string) {
	if testing.Short() {
		t.Skip("needs Python")
	}
	program, err := python()
	must(t, err)
	newPath = filepath.Join(t.TempDir(), "new.graphml")
	output, err := exec.CommandContext(t.Context(), program, "testdata/rewrite.py", how, path, newPath).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return newPath, string(output)
}

func TestThroughNetworkX(t *testing.T) {
	t.Parallel()
	// Python's own writer of XML leaves a carriage return bare, and then every reader takes it for a line feed.
	want := append(awkward(), frametest.EveryType(func(v any) (any, bool) {
		text, _ := v.(string)
		return v, xmlscan.Holds(text) && !strings.Contains(text, "\r")
	})...)
	want[2].Name = "has" // as both have a frame HAS
	for _, how := range []string{"keep", "renumber"} {
		path, _ := rewritten(t, how, written(t, Config{}, want))
		frametest.Equal(t, graphIn(t, Config{Path: path}), want)
	}
}

func TestChangesInNetworkX(t *testing.T) {
	t.Parallel()
	path, seen := rewritten(t, "edit", written(t, Config{YEd: true}, frametest.Movies()))
	for _, want := range []string{
		`"Person:1": {"born": 1964, "id": 1, "label": "Ada", "labels": ":Person", "name": "Ada"}`,
		`["Person:1", "Person:2", {"label": "KNOWS", "since": 2001}]`,
	} {
		if !strings.Contains(seen, want) {
			t.Errorf("NetworkX saw no %s in %s", want, seen)
		}
	}
	const ada, bo = `(:Person:Star {born: "unknown", id: 1, name: "Ada", rank: 0.5})`, `(:Person {born: 1990, id: 20, name: "Bo"})`
	const cy, di, up, oslo = `(:Person {id: 3, name: "Cy"})`, `(:Person {id: 4, name: "Di"})`, `(:Movie {id: 1, title: "Up"})`, `(:City {id: "Oslo"})`
	frametest.EqualLines(t, graphIn(t, Config{Path: path}).Lines(), []string{
		ada, bo, cy, di, up, oslo, `(:Movie {id: 2, title: "Out"})`, ada + `-[:KNOWS {since: 2001}]->` + bo, bo + `-[:KNOWS {}]->` + cy,
		ada + `-[:ACTED_IN {role: "lead"}]->` + up, bo + `-[:ACTED_IN {}]->` + up, di + `-[:KNOWS {}]->` + bo, di + `-[:LIVES_IN {}]->` + oslo,
	})
}

// igraph has only doubles, numbers the nodes anew, and writes empty text for none.
func TestThroughIgraph(t *testing.T) {
	t.Parallel()
	if _, seen := rewritten(t, "igraph", written(t, Config{}, awkward())); !strings.Contains(seen, `"nodes": 11, "edges": 8`) {
		t.Errorf("igraph saw %s", seen)
	}
	people := frametest.Vertices("Person", props{"id": 7, "name": "Ada", "born": 1964}, props{"id": 8, "name": "Bo"})
	graph := frametest.Graph{people, frametest.Edges("KNOWS", people, people, props{"from": 7, "to": 8})}
	path, seen := rewritten(t, "igraph", written(t, Config{}, graph))
	if !strings.Contains(seen, `"labels": ["Ada", "Bo"]`) {
		t.Errorf("igraph saw %s", seen)
	}
	const ada, bo = `(:Person {born: 1964.0, id: 7, name: "Ada"})`, `(:Person {id: 8, name: "Bo"})`
	frametest.EqualLines(t, graphIn(t, Config{Path: path}).Lines(), []string{ada, bo, ada + `-[:KNOWS {}]->` + bo})
}

func TestBackFromGephi(t *testing.T) {
	const before, after = "testdata/gephi/before.graphml", "testdata/gephi/after.graphml"
	added := frame.Selection{Exclude: []string{"*.r", "*.g", "*.b", "*.x", "*.y", "*.size_float", "*.weight"}}
	r, err := read(t, opened(t, Config{Path: after, Like: before}), added)
	if must(t, err); r.rejects != nil || r.notes != "" {
		t.Errorf("got the rejects %q and the notes %q", r.rejects, r.notes)
	}
	frametest.Equal(t, r.graph, graphIn(t, Config{Path: before}))

	const bo = `-[:KNOWS {since: 2001, weight: 1.0}]->(:Person {b: 0, born: "1990-12-24", g: 0, id: "Person:2", id_int: 2, label: "Bo", `
	if lines := strings.Join(graphIn(t, Config{Path: after}).Lines(), "\n"); !strings.Contains(lines, bo) {
		t.Errorf("by itself, it gives %s", lines)
	}
	_, err = read(t, opened(t, Config{Path: before, Like: after}), frame.Selection{})
	frametest.Fails(t, err, frame.ErrUsage, "which graphferry did not write")
}
