package odbcsrc_test

import (
	"io"
	"strings"
	"testing"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
)

const payments = `
	CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT);
	CREATE TABLE paid (bill INTEGER PRIMARY KEY, payer INTEGER REFERENCES people, payee INTEGER REFERENCES people);
	INSERT INTO people VALUES (1, 'Ada'), (2, 'Bo');
	INSERT INTO paid VALUES (7, 1, 2);`

func TestShapes(t *testing.T) {
	type options = []connector.Option
	end := func(name string, columns ...string) frame.End { return frame.End{Frame: name, Columns: columns} }
	sql := func(text string) connector.Option {
		return connector.Query(frame.Query{Language: frame.SQL, Text: text})
	}
	twice := sql("SELECT id, name FROM people UNION ALL SELECT 1, 'Ada' UNION ALL SELECT 2, 'other'")
	ada, bo := `(:Person {id: 1, name: "Ada"})`, `(:Person {id: 2, name: "Bo"})`
	f := sqlite.with(t, payments)
	for name, tc := range map[string]struct {
		options options
		want    []string
	}{
		"vertices by the table's key": {options{connector.AsVertices("people"), connector.Rename("people", "Person")}, []string{ada, bo}},
		"edges by foreign keys": {
			options{connector.Tables("people"), connector.AsEdges("paid"), connector.Rename("people", "Person"), connector.Rename("paid", "PAID")},
			[]string{ada, bo, ada + "-[:PAID {bill: 7}]->" + bo},
		},
		"ends by their new names": {
			options{connector.AsVertices("people", "id"), connector.AsEdges("paid", end("Person", "payee"), end("Person", "payer")),
				connector.Rename("people", "Person")},
			[]string{ada, bo, bo + "-[:paid {bill: 7}]->" + ada},
		},
		"keys by their places": {
			options{
				connector.AsVertices("people", "0"), connector.AsEdges("paid", end("Person", "2"), end("Person", "1")), connector.Rename("people", "Person"),
			},
			[]string{ada, bo, bo + "-[:paid {bill: 7}]->" + ada},
		},
		"key-only ends": {
			options{connector.AsEdges("paid", end("A", "payer"), end("B", "payee", "bill")), connector.KeyOnlyEnds()},
			[]string{"(:A {key: 1})", "(:B {bill: 7, payee: 2})", "(:A {key: 1})-[:paid {}]->(:B {bill: 7, payee: 2})"},
		},
		"mapped columns": {
			options{connector.MapColumns("people", map[string]string{"nick": "1"}), connector.AsVertices("people", "nick")},
			[]string{`(:people {nick: "Ada"})`, `(:people {nick: "Bo"})`},
		},
		"a query with duplicates": {
			options{twice, connector.AsVertices("result", "id"), connector.Rename("result", "Person"), connector.OnDuplicate(frame.DuplicateSkip)},
			[]string{ada, bo},
		},
	} {
		t.Run(name, func(t *testing.T) {
			engine := newStore(t)
			_, err := connector.Copy(t.Context(), f.db, engine, tc.options...)
			must(t, err)
			got, err := frametest.Read(t.Context(), engine, frame.Selection{})
			must(t, err)
			frametest.EqualLines(t, got.Lines(), tc.want)
		})
	}

	report, err := connector.Copy(t.Context(), f.db, newStore(t), twice, connector.AsVertices("result", "id"),
		connector.OnDuplicate(frame.DuplicateSkipSame), connector.Rejects(io.Discard, 1))
	must(t, err)
	equal(t, report.Total(), frame.Counts{Produced: 4, Written: 2, Skipped: 1, Rejected: 1})

	for text, given := range map[string]options{
		"has no key, which vertices need":          {sql("SELECT 1 AS n"), connector.AsVertices("result")},
		`no column of people named "nam"`:          {connector.AsVertices("people", "nam")},
		`table "people" has 0`:                     {connector.AsEdges("people")},
		`join "people", but there are no vertices`: {connector.AsEdges("paid")},
		"which is not its key":                     {connector.AsEdges("paid"), connector.AsVertices("people", "name")},
		`no column of people named "5"`:            {connector.MapColumns("people", map[string]string{"n": "5"})},
		`--as-edges named "people": there`:         {sql("SELECT 1 AS n"), connector.AsVertices("people")},
	} {
		if _, err := connector.Copy(t.Context(), f.db, newStore(t), given...); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}
}

// TestOnlyTheTablesOwnKeyIsTrusted has a key that the database vouches for, and one that it does not.
func TestOnlyTheTablesOwnKeyIsTrusted(t *testing.T) {
	f := postgres.with(t, payments+"INSERT INTO people VALUES (3, 'Ada')")
	equal(t, f.read(table("people"), 10).KeyIsSound(), true)
	_, err := connector.Copy(t.Context(), f.db, newStore(t), connector.AsVertices("people", "name"))
	frametest.Fails(t, err, frame.ErrData, "another row has the same key")
}
