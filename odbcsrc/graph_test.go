package odbcsrc_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/model"
)

// drafted is the database through the model that is drafted of it.
func (f fixture) drafted(sel frame.Selection) frame.Source {
	f.Helper()
	text, err := model.Draft(f.Context(), f.db, sel)
	must(f.T, err)
	path := filepath.Join(f.TempDir(), "model.yaml")
	must(f.T, os.WriteFile(path, []byte(text), 0o600))
	m, err := model.Load(path)
	must(f.T, err)
	return m.Source(f.db)
}

// gives checks the graph that a copy makes.
func gives(t *testing.T, source frame.Source, want []string, options ...connector.Option) {
	t.Helper()
	engine := newStore(t)
	_, err := connector.Copy(t.Context(), source, engine, options...)
	must(t, err)
	got, err := frametest.Read(t.Context(), engine, frame.Selection{})
	must(t, err)
	frametest.EqualLines(t, got.Lines(), want)
}

func TestInheritedRowsAreReadOnce(t *testing.T) {
	onEach(t, postgreses, func(t *testing.T, s server) {
		f := s.with(t, `CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c () INHERITS (p); CREATE TABLE g () INHERITS (c);
			CREATE TABLE twice () INHERITS (p);
			INSERT INTO p VALUES (1), (2); INSERT INTO c VALUES (2), (3); INSERT INTO g VALUES (4); INSERT INTO twice VALUES (5), (5)`)
		rows := func(name string, ids ...int) (data frametest.Data) {
			var all []props
			for _, id := range ids {
				all = append(all, props{"id": id})
			}
			return frametest.Table(name, all...)
		}
		f.holds(frame.Selection{}, rows("p", 1, 2), rows("c", 2, 3), rows("g", 4), rows("twice", 5, 5))
		f.holds(table("p"), rows("p", 1, 2, 2, 3, 4, 5, 5))
		f.holds(frame.Selection{Tables: []string{"p", "g"}}, rows("p", 1, 2, 2, 3, 5, 5), rows("g", 4))
		f.holds(frame.Selection{Exclude: []string{"twice"}}, rows("p", 1, 2), rows("c", 2, 3), rows("g", 4))
		equal(t, fmt.Sprint(f.read(table("c"), 10).Notes), `[table "c" has the rows of g too, by inheritance: select those tables to copy them separately]`)

		drafted := f.drafted(frame.Selection{})
		graph := []string{
			"(:P {id: 1})", "(:P {id: 2})", "(:C {id: 2})", "(:C {id: 3})", "(:G {id: 4})", "(:Twice {id: 5, row: 1})", "(:Twice {id: 5, row: 2})",
		}
		gives(t, drafted, graph)
		gives(t, drafted, graph[:2], connector.Tables("p"))
	})
}

func TestAForeignKeyJoinsTheKeyThatItEquals(t *testing.T) {
	type column struct{ key, foreign, spelled, referring string }
	cases := map[string][]column{
		"postgresql": {
			{"citext", "citext", "DE", "de"}, {"char(3)", "varchar(3)", "DE ", "DE"}, {"char(2)", "text", "DE", "DE  "},
			{"text COLLATE folded", "text COLLATE folded", "Dé", "de"},
		},
		"mariadb": {
			{"VARCHAR(3)", "VARCHAR(3)", "DE", "de"}, {"VARCHAR(3) CHARSET utf8mb4", "VARCHAR(3) CHARSET utf8mb4", "Dé", "DE"},
			{"VARCHAR(3) COLLATE utf8mb4_bin", "VARCHAR(3) COLLATE utf8mb4_bin", "DE", "DE "},
		},
		"sqlite": {{"TEXT COLLATE NOCASE", "TEXT", "DE", "de"}, {"TEXT COLLATE RTRIM", "TEXT", "DE ", "DE"}},
	}
	onEach(t, everyDriver, func(t *testing.T, s server) {
		for _, c := range cases[s.family()] {
			script := fmt.Sprintf(`CREATE TABLE lands (code %[1]s PRIMARY KEY);
				CREATE TABLE flags (land %[2]s PRIMARY KEY, FOREIGN KEY (land) REFERENCES lands (code));
				CREATE TABLE roads (a %[2]s, b %[2]s, FOREIGN KEY (a) REFERENCES lands (code), FOREIGN KEY (b) REFERENCES lands (code));
				INSERT INTO lands VALUES ('%[3]s'); INSERT INTO flags VALUES ('%[4]s'); INSERT INTO roads VALUES ('%[4]s', '%[3]s')`,
				c.key, c.foreign, c.spelled, c.referring)
			if s.family() == "postgresql" {
				script = `CREATE EXTENSION citext; CREATE COLLATION folded (provider = icu, locale = 'und-u-ks-level1', deterministic = false);` + script
			}
			f := s.with(t, script)
			land, flag := fmt.Sprintf("(:Land {code: %q})", c.spelled), fmt.Sprintf("(:Flag {land: %q})", c.referring)
			road := land + "-[:ROADS {}]->" + land
			gives(t, f.drafted(frame.Selection{}), []string{land, flag, road, flag + "-[:HAS_LAND {}]->" + land})
			gives(t, f.db, []string{land, road},
				connector.Tables("lands"), connector.AsEdges("roads"), connector.Rename("lands", "Land"), connector.Rename("roads", "ROADS"))
			equal(t, f.read(table("roads"), 10).column(0), c.referring) // as a value it stays
		}
	})
}

func TestAllTablesAreReadAtOneMoment(t *testing.T) {
	const script = numbers + `CREATE TABLE o (id INTEGER PRIMARY KEY, i INTEGER, FOREIGN KEY (i) REFERENCES n (i)); INSERT INTO o VALUES (1, 1);`
	rowsOf := func(ctx context.Context, f fixture, source frame.Source) (rows int) {
		frames, err := source.Frames(ctx, frame.Selection{})
		must(f.T, err)
		scan := frame.Scan{Frames: frames, BatchRows: 10, BatchBytes: 1 << 20, Parallel: 2}
		parts, err := source.Split(ctx, scan)
		must(f.T, err)
		for i, part := range parts {
			for chunk, err := range source.Read(ctx, scan, part, nil) {
				must(f.T, err)
				rows += chunk.Rows()
			}
			f.Must(f.T, fmt.Sprintf("INSERT INTO n VALUES (%d); INSERT INTO o VALUES (%[1]d, %[1]d)", 2000+i))
		}
		f.Must(f.T, "DELETE FROM o WHERE id > 1; DELETE FROM n WHERE i > 1000; ALTER TABLE o ADD x INTEGER; ALTER TABLE o DROP x")
		return rows
	}
	onEach(t, everyDriver, func(t *testing.T, s server) {
		f := s.with(t, script)
		if s.name == "sqlite" {
			f.Must(t, "PRAGMA journal_mode = WAL")
		}
		equal(t, rowsOf(t.Context(), f, f.db), 1001)
		equal(t, rowsOf(t.Context(), f, f.drafted(frame.Selection{})), 1002) // a row of o gives a vertex and an edge
		if s.family() == "mariadb" {                                         // a login that may lock nothing
			equal(t, rowsOf(t.Context(), f, f.as("GRANT SELECT ON * TO $login").db), 1001)
		}
	})
}

func TestATableThatWasChangedByHandSaysSo(t *testing.T) {
	f := sqlite.with(t, "")
	f.load(frame.Create, frametest.Vertices("person", props{"id": 1, "name": "Ada"}))
	f.Must(t, "ALTER TABLE person DROP name")
	equal(t, strings.Contains(fmt.Sprint(f.read(table("person"), 10).Notes), "read as a plain table"), true)
}

func TestAValueOfAClassThatCameLateIsNoNull(t *testing.T) {
	f := sqlite.with(t, "CREATE TABLE t (v); INSERT INTO t VALUES (1), ('a')")
	scan, parts := f.scan(table("t"), 10)
	f.Must(t, "INSERT INTO t VALUES (1.5)")
	got := result{Frame: scan.Frames[0]}
	for chunk, err := range f.db.Read(t.Context(), scan, parts[0], nil) {
		must(t, err)
		got.add(t, chunk)
	}
	equal(t, fmt.Sprint(got.column(0), " ", len(got.rejects), " ", got.rejects[0].Row), "1|a 1 map[v:1.5]")
}
