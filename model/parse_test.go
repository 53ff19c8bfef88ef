package model_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/model"
)

var mistaken = map[string]string{
	"":                           `1:1: the file is empty`,
	"input: []":                  `1:1: no setting of a model named "input": did you mean "inputs"?`,
	strings.Repeat("[", 100_000): `1:33: this is nested more than 32 deep`,
	rules(`a: {label: P, key: {id: b[]}}`, ""):                                             `needs quotes, as in "to[]"`,
	rules(`a: {label: P, key: a, properties: [b], latest_by: {field: b, type: date}}`, ""): `put the type and format there`,
	rules(`a: {lable: P, key: a}`,
		""): `3:18: no setting of a vertex named "lable": did you mean "label"?`,
	rules(`a: {label: P}`, ""):                                     `3:14: a vertex needs "key"`,
	rules(`a: {label: P, key: "a[0]"}`, ""):                        `3:33: "a[0]" is not a valid field`,
	rules(`a: {label: P, key: {a: {field: a, type: string}}}`, ""): `did you mean "text"?`,
	rules(`a: {label: P, key: a}, b: {label: P, key: b}`, ""):      `but line 3 gives its label or type the key ["a"]`,
	rules(`a: {label: P, key: a, where: "a = = 1"}`, ""):           `this is not a valid condition: it goes wrong at "= 1"`,
	rules(`a: {label: P, key: a, where: "b[] = 1"}`, ""):           `is not made for each item of that list`,
	rules(`sender: {label: P, key: a}`,
		`{type: T, from: sendr, to: sender}`): `4:27: no vertex of this input named "sendr": did you mean "sender"?`,
	rules(people, "") + "\nindexes: [{label: P, properties: idd}]": `5:12: no property of P named "idd": did you mean "id"?`,

	topic("changes: debezum"):                                        `1:30: no kind of changes named "debezum": did you mean "debezium"?`,
	topic("types: {a: int}"):                                         `"types" needs "changes: debezium"`,
	topic("changes: debezium, types: {a: date(ms)}"):                 `have a unit`,
	topic("topic: u, vertices: {a: {label: P, key: a}}}, {table: u"): `t and u have the same topic`,

	// These show only against the rows.
	strings.Replace(rules(people, ""), "events", "event", 1):                           `2:10: no table named "event": did you mean "events"?`,
	rules(`a: {label: P, key: {id: from.addrss}}`, ""):                                 `3:38: no field of from named "addrss": did you mean "address"?`,
	rules(`a: {label: P, key: b}`, ""):                                                 `write "b[]" for a vertex of each item`,
	rules(`a: {label: P, key: from}`, ""):                                              `holds objects`,
	rules(`a: {label: P, key: a, where: "a = 'x'"}`, ""):                               `"x" is not of type int`,
	rules(`a: {label: P, key: a}, b: {label: P, key: {a: x}}`, ""):                     `is of type float here and int elsewhere`,
	rules(people, `{type: T, from: a, to: b}, {type: T, from: b, to: a, merge: true}`): `need the same "merge" and "key"`,
}

func topic(settings string) string {
	return "inputs: [{table: t, " + settings + ", vertices: {a: {label: P, key: a}}}]"
}

var oneEvent = tables{events(`{"a": 1, "b": [2], "x": 1.5, "from": {"address": "a"}}`)}

func TestMistakesHaveTheirPlace(t *testing.T) {
	for text, want := range mistaken {
		m, err := model.Parse("model.yaml", []byte(text))
		if err == nil {
			_, err = m.Source(oneEvent).Frames(t.Context(), frame.Selection{})
		}
		if !errors.As(err, new(*model.Mistake)) || !errors.Is(err, frame.ErrUsage) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200s\ngives %v\nwant %s", text, err, want)
		}
	}
}

func TestAFileAsWindowsSavesIt(t *testing.T) {
	text := "\ufeff" + strings.ReplaceAll(rules(`a: &p {label: P, key: {id: a}}, b: {<<: *p, key: {id: "b[]"}}`, ""), "\n", "\r\n")
	frametest.EqualLines(t, load(t, newStore(t), text, oneEvent).lines, []string{"(:P {id: 1})", "(:P {id: 2})"})
}

func exampleModels(t failer) (texts []string) {
	for _, path := range must(filepath.Glob("../examples/*/model.yaml"))(t) {
		texts = append(texts, string(must(os.ReadFile(path))(t)))
	}
	return texts
}

func TestSchemaAgreesWithTheParser(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", must(jsonschema.UnmarshalJSON(strings.NewReader(model.Schema)))(t)); err != nil {
		t.Fatal(err)
	}
	schema := must(compiler.Compile("schema.json"))(t)
	everySetting := "version: 1\nindexes: [{type: T, properties: k}]\n" + strings.Replace(rules(
		`a: {label: [P, Q], key: a, where: ok, latest_by: t, missing: create, properties: [b, {c: {value: 1}, d: {field: d, type: datetime, format: dmy, `+
			`zone: UTC, split: ";", optional: true}}]}`,
		`{type: {field: k, values: {1: T}, default: U}, from: a, to: a, key: k, where: ok, merge: true, latest_by: t, missing: `+
			`reject}`), "events", "events\n  files: x\n  where: ok", 1)
	for _, text := range append(exampleModels(t), everySetting, "input: []", rules(`a: {lable: P, key: a}`, ""), rules(`a: {label: P}`, "")) {
		document := must(jsonschema.UnmarshalJSON(strings.NewReader(string(must(yaml.YAMLToJSON([]byte(text)))(t)))))(t)
		_, parseErr := model.Parse("model.yaml", []byte(text))
		if schemaErr := schema.Validate(document); (schemaErr == nil) != (parseErr == nil) || text == everySetting && parseErr != nil {
			t.Errorf("%s\nthe schema says %v, and the parser %v", text, schemaErr, parseErr)
		}
	}
}

func FuzzModel(f *testing.F) {
	for _, text := range slices.Concat(exampleModels(f), slices.Collect(maps.Keys(mistaken))) {
		f.Add(text[:min(len(text), 2000)])
	}
	f.Add(rules(`a: {label: [P, Q], key: [a, "b[]"], where: "x > 1 OR NOT (a IN (1, 2))", latest_by: x, properties: {c: {value: [1]}}}`,
		`{type: {field: a}, from: a, to: a}`))
	f.Fuzz(func(t *testing.T, text string) {
		m, err := model.Parse("model.yaml", []byte(text))
		if err == nil {
			m.Outline()
			_, err = m.Explain(t.Context(), oneEvent, frame.Selection{}, 1)
		}
		if err != nil && !errors.As(err, new(*model.Mistake)) {
			t.Errorf("the error has no place: %v", err)
		}
	})
}
