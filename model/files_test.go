package model_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/filesrc"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/model"
)

// folder makes files of names and texts in turn, and opens their folder.
func folder(t *testing.T, namesAndTexts ...string) *filesrc.Files {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(namesAndTexts); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, namesAndTexts[i]), []byte(namesAndTexts[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return must(filesrc.Open(filesrc.Config{Path: dir}))(t)
}

func TestDraftOfAnExportByAPOC(t *testing.T) {
	const ann, bo = `{"id":"0","labels":["Person"]`, `{"id":"1","labels":["Person","Chef's"]`
	for name, tc := range map[string]struct {
		text string
		want []string
	}{
		"export.jsonl": {ann + `,"type":"node","properties":{"name":"Ann","id":7}}
			` + bo + `,"type":"node","properties":{"a.b":1.5}}
			{"type":"node","id":"2"}
			{"type":"relationship","id":"0","label":"KNOWS","properties":{"since":2020},"start":` + ann + `},"end":` + bo + `}}
			{"type":"relationship","id":"1","label":"HAS","start":` + ann + `},"end":{"id":"2"}}`,
			[]string{
				`(:Chef's:Person {a.b: 1.5, apoc_id: "1"})`, `(:Person {apoc_id: "0", id: 7, name: "Ann"})`, `(:unlabeled {apoc_id: "2"})`,
				`(:Person {apoc_id: "0", id: 7, name: "Ann"})-[:HAS {}]->(:unlabeled {apoc_id: "2"})`,
				`(:Person {apoc_id: "0", id: 7, name: "Ann"})-[:KNOWS {since: 2020}]->(:Chef's:Person {a.b: 1.5, apoc_id: "1"})`,
			}},
		"export.csv": {`"_id","_labels","name","_start","_end","_type","since"` + "\n" +
			`"0",":Person","Ann",,,,` + "\n" + `"1",":City:Port","Oslo",,,,` + "\n" + `,,,"0","1","IN","2020"`,
			[]string{
				`(:City:Node:Port {apoc_id: 1, name: "Oslo"})`, `(:Node:Person {apoc_id: 0, name: "Ann"})`,
				`(:Node:Person {apoc_id: 0, name: "Ann"})-[:IN {since: 2020}]->(:City:Node:Port {apoc_id: 1, name: "Oslo"})`,
			}},
		"issues.jsonl": {`{"type":"bug","id":1,"labels":["a"]}`, []string{`(:Issue {id: 1, labels: ["a"], type: "bug"})`}},
	} {
		t.Run(name, func(t *testing.T) {
			files := folder(t, name, tc.text)
			frametest.EqualLines(t, load(t, newStore(t), must(model.Draft(t.Context(), files, frame.Selection{}))(t), files).lines, tc.want)
		})
	}
}

func TestNoBreakSpaces(t *testing.T) {
	text := strings.ReplaceAll(`inputs:
~~-~table:~t~
~~~~where:~id~>~0~AND~id~<~5
~~~~vertices:
~~~~~~p:~{label:~P,~key:~[id],~properties:~{a:~full~name,~b:~{value:~"1~€"}}}~#~it's~so
`, "~", "\u00a0")
	got := load(t, newStore(t), text, folder(t, "t.csv", "id,full\u00a0name\n1,x\n")).lines
	frametest.EqualLines(t, got, []string{fmt.Sprintf(`(:P {a: "x", b: "%s", id: 1})`, "1\u00a0€")})
}

func TestAFileOfPasswordsIsNotRepeated(t *testing.T) {
	for _, written := range []string{"*Hunter2", "|Hunter2", "!Hunter2 [", `"\Hunter2"`} {
		if _, err := model.Parse("endpoints.yaml", []byte("a:\n  password: "+written+"\n")); err == nil || strings.Contains(err.Error(), "unter2") {
			t.Errorf("%s gives %v", written, err)
		}
	}
}

func TestKeysKeepTheirSpelling(t *testing.T) {
	const text = `inputs:
- table: parts
  vertices: {p: {label: P, key: {code: %s}}}
- table: uses
  vertices: {p: {label: P, key: {code: part}, missing: reject}}
  edges: [{type: T, from: p, to: p}]`
	for _, tc := range []struct{ key, parts, uses, vertices, end string }{
		{"code", "1.1 1.10 1.2 1.20", "1.10", `"1.1" "1.10" "1.2" "1.20"`, `"1.10"`},
		{"code", "1E3 1000", "1000", `"1000" "1E3"`, `"1000"`},
		{"code", "1.0 1.5", "1.0", `"1.0" "1.5"`, `"1.0"`},
		{"code", "3/14/2025 A1", "3/14/2025", `"3/14/2025" "A1"`, `"3/14/2025"`},
		{"code", "TRUE true", "TRUE", `"TRUE" "true"`, `"TRUE"`},
		{"code", "1 2", "2", `1 2`, `2`},
		{"code", "1 2", "", `1 2`, ``},
		{"{field: code, type: text}", "7.0 7", "7.0", `"7" "7.0"`, `"7.0"`},
		{"{field: code, type: int}", "7 8", "007", `7 8`, `7`},
	} {
		csv := func(column, values string) string {
			return "n," + column + "\n0," + strings.ReplaceAll(values, " ", "\n0,")
		}
		jsonl := func(column, values string) (text string) {
			for v := range strings.SplitSeq(values, " ") {
				if !json.Valid([]byte(v)) || v == "true" {
					v = strings.Replace(strconv.Quote(v), `""`, "null", 1)
				}
				text += fmt.Sprintf("{%q: %s}\n", column, v)
			}
			return text
		}
		var want []string
		for key := range strings.FieldsSeq(tc.vertices) {
			want = append(want, "(:P {code: "+key+"})")
		}
		if tc.end != "" {
			want = append(want, fmt.Sprintf("(:P {code: %s})-[:T {}]->(:P {code: %[1]s})", tc.end))
		}
		for name, files := range map[string]*filesrc.Files{
			"CSV":  folder(t, "parts.csv", csv("code", tc.parts), "uses.csv", csv("part", tc.uses)),
			"both": folder(t, "parts.csv", csv("code", tc.parts), "uses.jsonl", jsonl("part", tc.uses)),
		} {
			t.Run(name+" "+tc.parts, func(t *testing.T) {
				frametest.EqualLines(t, load(t, newStore(t), fmt.Sprintf(text, tc.key), files).lines, want)
			})
		}
	}
}

func TestConditionsSeeTheSpelling(t *testing.T) {
	files := folder(t, "events.csv", "id,version\n1,1.1\n2,2.10\n")
	got := load(t, newStore(t), rules(`p: {label: P, key: id, where: "version = '1.10' OR version ENDS WITH '.10'"}`, ""), files)
	frametest.EqualLines(t, got.lines, []string{"(:P {id: 2})"})
}

func TestADraftWithNoKeyKeepsTheRowsOfEachFile(t *testing.T) {
	monday, tuesday, s := folder(t, "log.csv", "text\na\n"), folder(t, "log.csv", "text\nb\n"), newStore(t)
	text := must(model.Draft(t.Context(), monday, frame.Selection{}))(t)
	load(t, s, text, monday)
	if got := load(t, s, text, tuesday, connector.Mode(frame.Append)).lines; len(got) != 2 {
		t.Errorf("got %s", got)
	}
}

func TestADraftTakesAListOfEdgesForEdges(t *testing.T) {
	const people, ada, bo = "id,name\n1,Ada\n2,Bo\n", `(:Person {id: 1, name: "Ada"})`, `(:Person {id: 2, name: "Bo"})`
	for knows, isEdge := range map[string]bool{
		"from,to,since\n1,2,9\n": true, "Source ID,since,Target ID\n1,9,2\n": true,
		"from,to\n2026-01-01,2026-02-01\n": false, "to,from\n1,2\n": false, "from,since\n1,9\n": false,
	} {
		files := folder(t, "people.csv", people, "knows.csv", knows)
		got := load(t, newStore(t), must(model.Draft(t.Context(), files, frame.Selection{}))(t), files).lines
		if isEdge {
			frametest.EqualLines(t, got, []string{ada, bo, ada + "-[:KNOWS {since: 9}]->" + bo})
		} else if strings.Contains(strings.Join(got, ""), "->") {
			t.Errorf("%q gave %s", knows, got)
		}
	}
}
