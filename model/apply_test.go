package model_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
)

// rules is a model of one input, events, with some vertices and edges in flow style.
func rules(vertices, edges string) string {
	return fmt.Sprintf("inputs:\n- table: events\n  vertices: {%s}\n  edges: [%s]", strings.ReplaceAll(vertices, "\n", " "),
		strings.ReplaceAll(edges, "\n", " "))
}

const people = `a: {label: P, key: {id: a}}, b: {label: P, key: {id: "b[]"}}`

func TestRules(t *testing.T) {
	for _, tc := range []struct {
		name, vertices, edges, rows, want string
		counts                            map[string]frame.Counts
		rejects                           []string
	}{{
		name: "a list fans out, and a single value is a list of one", vertices: people, edges: `{type: TO, from: a, to: b}`,
		rows: `{"a": 1, "b": [2, null, 2]}
			{"a": 3, "b": 1}
			{"a": null, "b": [4]}
			{"a": 5}`,
		want: `(:P {id: 1})
			(:P {id: 2})
			(:P {id: 3})
			(:P {id: 4})
			(:P {id: 5})
			(:P {id: 1})-[:TO {}]->(:P {id: 2})
			(:P {id: 1})-[:TO {}]->(:P {id: 2})
			(:P {id: 3})-[:TO {}]->(:P {id: 1})`,
		counts: map[string]frame.Counts{"P": {Produced: 9, Written: 5, Merged: 2, Skipped: 2}, "TO": {Produced: 5, Written: 3, Skipped: 2}},
	}, {
		name:     "fields of one list go together, and other lists stay lists",
		vertices: `o: {label: O, key: id, properties: {skus: "lines[].sku"}}, p: {label: P, key: {sku: "lines[].sku"}}`,
		edges:    `{type: HAS, from: o, to: p, properties: {n: "lines[].n", tags: "lines[].tags[]"}}`,
		rows:     `{"id": 1, "lines": [{"sku": "x", "tags": ["t"]}, {"sku": "y", "n": 2}]}`,
		want: `(:O {id: 1, skus: ["x", "y"]})
			(:P {sku: "x"})
			(:P {sku: "y"})
			(:O {id: 1, skus: ["x", "y"]})-[:HAS {tags: ["t"]}]->(:P {sku: "x"})
			(:O {id: 1, skus: ["x", "y"]})-[:HAS {n: 2}]->(:P {sku: "y"})`,
	}, {
		name:     "lists within lists, and two lists crossed",
		vertices: `a: {label: A, key: {id: "g[].id"}}, b: {label: B, key: {id: "g[].m[]"}}, c: {label: C, key: {id: "c[]"}}`,
		edges:    `{type: IN, from: b, to: a}, {type: X, from: a, to: c}`,
		rows:     `{"g": [{"id": 1, "m": [7]}, {"id": 2, "m": [8]}], "c": [9]}`,
		want: `(:A {id: 1})
			(:A {id: 2})
			(:B {id: 7})
			(:B {id: 8})
			(:C {id: 9})
			(:B {id: 7})-[:IN {}]->(:A {id: 1})
			(:B {id: 8})-[:IN {}]->(:A {id: 2})
			(:A {id: 1})-[:X {}]->(:C {id: 9})
			(:A {id: 2})-[:X {}]->(:C {id: 9})`,
	}, {
		name: "the last value wins, and a null erases nothing", vertices: `p: {label: P, key: [a, b], properties: [x, y]}`,
		rows: `{"a": 1, "b": 1, "x": "old", "y": 1}
			{"a": 1, "b": 2}
			{"a": 1, "b": 1, "x": "new", "y": "one"}
			{"a": 1, "b": 1, "x": null}`,
		want: `(:P {a: 1, b: 1, x: "new", y: "one"})
			(:P {a: 1, b: 2})`,
	}, {
		name: "latest_by", vertices: `p: {label: P, key: id, properties: [x, y], latest_by: {field: at, type: datetime}}`,
		rows: `{"id": 1, "at": "2025-01-03T00:00:00.000000002Z", "x": 3}
			{"id": 1, "at": "2025-01-03T00:00:00.000000001Z", "x": 0}
			{"id": 1, "at": "2025-01-02T00:00:00Z", "x": 2, "y": 2}
			{"id": 1, "at": "2025-01-02T01:00:00+05:00", "x": 1, "y": 1}
			{"id": 1, "x": 9, "y": 9}`,
		want: `(:P {at: value.DateTime(2025-01-03T00:00:00.000000002Z), id: 1, x: 3, y: 2})`,
	}, {
		name: "merged edges, by their ends and key", vertices: people,
		edges: `{type: M, from: a, to: b, merge: true, properties: [x]}, {type: K, from: a, to: b, merge: true, key: k}`,
		rows: `{"a": 1, "b": 1, "k": 1, "x": 1}
			{"a": 1, "b": 1, "k": 2, "x": 2}
			{"a": 1, "b": 1, "k": 1}`,
		want: `(:P {id: 1})
			(:P {id: 1})-[:M {x: 2}]->(:P {id: 1})
			(:P {id: 1})-[:K {k: 1}]->(:P {id: 1})
			(:P {id: 1})-[:K {k: 2}]->(:P {id: 1})`,
		counts: map[string]frame.Counts{"M": {Produced: 3, Written: 1, Merged: 2}},
	}, {
		name: "an edge's type from a field", vertices: people,
		edges: `{type: {field: k, values: {1: ONE}, default: OTHER}, from: a, to: b}, {type: {field: t}, from: a, to: b}`,
		rows: `{"a": 1, "b": 1, "k": 1, "t": "X"}
			{"a": 1, "b": 1, "k": 2, "t": "Y"}`,
		want: `(:P {id: 1})
			(:P {id: 1})-[:ONE {}]->(:P {id: 1})
			(:P {id: 1})-[:OTHER {}]->(:P {id: 1})
			(:P {id: 1})-[:X {}]->(:P {id: 1})
			(:P {id: 1})-[:Y {}]->(:P {id: 1})`,
	}, {
		name: "a row that does not fit gives nothing", vertices: people,
		edges: `{type: {field: k, values: {x: X}}, from: a, to: b, properties: {n: {field: n, type: int}}}`,
		rows: `{"a": 1, "b": 1, "k": "x", "n": "7"}
			{"a": 2, "b": 2, "k": "y"}
			{"a": 3, "b": 3, "k": "x", "n": 1.5}
			{"a": 4, "b": 4,`,
		want: `(:P {id: 1})
			(:P {id: 1})-[:X {n: 7}]->(:P {id: 1})`,
		counts:  map[string]frame.Counts{"P": {Produced: 5, Written: 1, Merged: 1, Rejected: 3}},
		rejects: []string{`k is \"y\", which gives no edge type`, `"row":{"a":2,"b":2,"k":"y"}`, `n: \"1.5\" is not of type int`, `it ends too soon`},
	}, {
		name: "constants, types and formats",
		vertices: `p: {label: P, key: {id: id, src: {value: crm}}, properties: {n: {value: 7}, z: {value: 007}, l: {value: [1, 2]},
			at: {field: ms, type: datetime, format: unix_ms}, d: {field: d, type: date, format: dmy}, m: {field: m, type: "decimal(5,2)"},
			tags: {field: tags, split: ";"}, here: {field: t, type: datetime, zone: Europe/Paris}, gone: {field: gone, optional: true}}}`,
		rows: `{"id": 1, "ms": 1500, "d": "03/04/2025", "m": 1.1, "tags": "a; b", "t": "2025-07-01 12:00"}`,
		want: `(:P {at: value.DateTime(1970-01-01T00:00:01.5Z), d: value.Date(2025-04-03), here: ` +
			`value.DateTime(2025-07-01T12:00:00+02:00[Europe/Paris]), ` +
			`id: 1, l: [1, 2], m: value.Decimal(1.10), n: 7, src: "crm", tags: ["a", "b"], z: "007"})`,
	}, {
		name: "one field at several offsets",
		vertices: `p: {label: P, key: id, properties: {a: {field: t, type: datetime, zone: "+00:00"},
			b: {field: t, type: datetime, zone: "+05:30"}, c: {field: t, type: datetime, zone: "-08:00"}}}`,
		rows: `{"id": 1, "t": "2025-07-01 12:00"}`,
		want: `(:P {a: value.DateTime(2025-07-01T12:00:00Z), b: value.DateTime(2025-07-01T12:00:00+05:30), c: value.DateTime(2025-07-01T12:00:00-08:00), ` +
			`id: 1})`,
	}, {
		name:     "integers and text in one key are text",
		vertices: `a: {label: P, key: {id: a}}, b: {label: P, key: {id: {field: "b[]", split: ";"}}}, c: {label: Q, key: c}`,
		rows: `{"a": 2, "b": "2;6", "c": 1}
			{"a": 2, "c": "1"}`,
		want: `(:P {id: "2"})
			(:P {id: "6"})
			(:Q {c: "1"})`,
	}, {
		name: "conditions, and what they keep a rule from reading",
		vertices: `a: {label: [P, Big], key: id, properties: {n: {field: m, type: int}}, where: "n >= 10 AND NOT kind IN ('x', 'y')"}, b: {label: P, ` +
			`key: id, where: "ok OR n IS NULL"}`,
		rows: `{"id": 1, "n": 10, "kind": "z", "m": 1, "ok": true}
			{"id": 2, "n": 9.5, "kind": "z", "m": "bad", "ok": true}
			{"id": 3, "n": 11, "ok": false}
			{"id": 4}`,
		want: `(:Big:P {id: 1, n: 1})
			(:P {id: 2})
			(:P {id: 4})`,
	}, {
		name:     "a missing end is made, or its edge rejected",
		vertices: `e: {label: E, key: id, properties: [name]}, boss: {label: E, key: {id: boss}, missing: reject}, pal: {label: E, key: {id: pal}}`,
		edges:    `{type: BOSS, from: e, to: boss}`,
		rows: `{"id": 1, "name": "a", "boss": 1, "pal": 5}
			{"id": 2, "name": "b", "boss": 9}`,
		want: `(:E {id: 1, name: "a"})
			(:E {id: 2, name: "b"})
			(:E {id: 5})
			(:E {id: 1, name: "a"})-[:BOSS {}]->(:E {id: 1, name: "a"})`,
		rejects: []string{`its target is target_id=9, but there is no \"E\" with that key`},
	}} {
		t.Run(tc.name, func(t *testing.T) {
			got := load(t, newStore(t), rules(tc.vertices, tc.edges), tables{events(tc.rows)})
			frametest.EqualLines(t, got.lines, lines(tc.want))
			for name, want := range tc.counts {
				if got.counts(name) != want {
					t.Errorf("%s is counted as %+v, want %+v", name, got.counts(name), want)
				}
			}
			if lacks := func(text string) bool { return !strings.Contains(got.rejects, text) }; slices.ContainsFunc(tc.rejects, lacks) || tc.rejects == nil &&
				got.rejects != "" {
				t.Errorf("the rejects are\n%s\nwant %q", got.rejects, tc.rejects)
			}
		})
	}
}

func TestAMemberOfATextColumnIsSplit(t *testing.T) {
	rows := tables{frametest.Table("events", frametest.Props{"payload": `{"tags": "a;b"}`})}
	got := load(t, newStore(t), rules(`p: {label: P, key: {id: {field: "payload.tags[]", split: ";"}}}`, ""), rows)
	frametest.EqualLines(t, got.lines, []string{`(:P {id: "a"})`, `(:P {id: "b"})`})
}

func TestTimesOfDayWithOffsetsOrderNothing(t *testing.T) {
	m := parse(t, rules(`p: {label: P, key: id, latest_by: {field: at, type: time}}`, ""))
	_, err := m.Source(tables{events(`{"id": 1, "at": "10:00:00+02:00"}`)}).Frames(t.Context(), frame.Selection{})
	frametest.Fails(t, err, frame.ErrUsage, "cannot order times of day")
}

func TestEveryTypePassesThrough(t *testing.T) {
	things := frametest.EveryType(func(v any) (any, bool) { return v, true })[0]
	table := things
	table.Kind, table.Name, table.Key, table.Labels, table.Common = frame.Table, "events", nil, nil, nil
	table.Rows = slices.Concat(table.Rows, table.Rows)
	properties := slices.DeleteFunc(things.Properties(), func(name string) bool { return name == "id" })
	got := load(t, newStore(t), rules(fmt.Sprintf("t: {label: Thing, key: id, properties: [%s]}", strings.Join(properties, ", ")), ""), tables{table})
	frametest.EqualLines(t, got.lines, frametest.Graph{things}.Lines())
}

func TestLaterLoads(t *testing.T) {
	text := rules(`a: {label: P, key: {id: a}, properties: [x, y], latest_by: t}, b: {label: P, key: {id: b}}`,
		`{type: KNOWS, from: a, to: b, merge: true, properties: [x, y]}`) + "\nindexes: [{label: P, properties: [x]}]"
	s := newStore(t)
	load(t, s, text, tables{events(`{"a": 1, "b": 2, "t": 5, "x": 1, "y": null}`)})
	for _, tc := range []struct {
		name                string
		mode                frame.Mode
		row, first, between string
	}{
		{"an older row only fills nulls", frame.Upsert, `{"a": 1, "b": 2, "t": 4, "x": 0, "y": 7}`, `t: 5, x: 1, y: 7`, `x: 0, y: 7`},
		{"a newer one erases nothing", frame.Upsert, `{"a": 1, "b": 2, "t": 6, "x": 2, "y": null}`, `t: 6, x: 2, y: 7`, `x: 2, y: 7`},
		{"an append merges too", frame.Append, `{"a": 1, "b": 2, "t": 9, "x": 3, "y": null}`, `t: 9, x: 3, y: 7`, `x: 3, y: 7`},
	} {
		got, first := load(t, s, text, tables{events(tc.row)}, connector.Mode(tc.mode)), "(:P {id: 1, "+tc.first+"})"
		frametest.EqualLines(t, got.lines, []string{first, "(:P {id: 2})", first + "-[:KNOWS {" + tc.between + "}]->(:P {id: 2})"})
		if got.Total().Written != 0 || len(got.Notes) > 0 {
			t.Errorf("%s: got %+v and %q", tc.name, got.Total(), got.Notes)
		}
	}
}
