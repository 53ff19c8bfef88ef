package odbcsrc_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/internal/dev/testserver"
	"github.com/graphferry/graphferry/internal/lib/sqldb/dialect"
)

// grammars has SQLFluff's for each dialect that no server here runs. It has none for SAP ASE or MongoDB, which get the nearest.
var grammars = map[string]string{
	"sqlserver": "tsql", "ase": "tsql", "oracle": "oracle", "db2": "db2", "snowflake": "snowflake", "databricks": "databricks", "mongodb": "mysql",
}

// gaps are what the vendors' references have and these grammars lack, each with the nearest thing that they have.
var gaps = map[string][]rewrite{
	"tsql":       rewrites(`unsigned bigint`, "bigint", `^SET STRING_RTRUNCATION`, "SET ANSI_WARNINGS"), // which are SAP ASE's
	"oracle":     rewrites(`^SET TRANSACTION READ ONLY$`, "COMMIT"),
	"db2":        rewrites(`\) WITH NO DATA$`, ")"),
	"databricks": rewrites(`, PRIMARY KEY`, ", CONSTRAINT named PRIMARY KEY"),
}

// TestTheDialectsThatNoServerRuns takes each through its paces on a stand-in, and has an outside parser read all that it sent.
func TestTheDialectsThatNoServerRuns(t *testing.T) {
	for _, d := range dialect.All {
		if (d.ReadBack || d.ReadOnly) && d.Name != "generic" && grammars[d.Name] == "" {
			t.Errorf("%s has no grammar", d.Name)
		}
	}
	sent := map[string]*sync.Map{}
	t.Run("on a stand-in", func(t *testing.T) {
		for name, grammar := range grammars {
			if sent[grammar] == nil {
				sent[grammar] = &sync.Map{}
			}
			s := newStandIn(t, name, sent[grammar])
			t.Run(name, func(t *testing.T) { s.tour(t) })
		}
	})
	statements, broken := map[string][]string{}, map[string][]string{}
	for grammar, all := range sent {
		statements[grammar] = oneOfEachShape(all, gaps[grammar])
		broken[grammar] = breaking(statements[grammar])
		t.Logf("%s: %d statements", grammar, len(statements[grammar]))
		statements[grammar] = slices.Concat(statements[grammar], broken[grammar])
	}
	for grammar, refusals := range parse(t, statements) {
		for _, statement := range broken[grammar] {
			if refusals[statement] == "" {
				t.Errorf("the grammar %s lets this pass: %s", grammar, statement)
			}
			delete(refusals, statement)
		}
		for statement, reason := range refusals {
			t.Errorf("%s: %s\n%s", grammar, reason, statement)
		}
	}
}

var (
	namesAndNumbers = regexp.MustCompile("\"([^\"]|\"\")*\"|\\[([^\\]]|\\]\\])*\\]|`([^`]|``)*`|\\b\\d+\\b")
	listItems       = regexp.MustCompile(`(, (\w\.)?(_\.)*[_?])+`)
)

// oneOfEachShape leaves out the statements that differ from another only in names, numbers and the length of a list of columns.
// The parser knows no parameters, so a number takes their place.
func oneOfEachShape(sent *sync.Map, gaps []rewrite) []string {
	shapes := map[string]string{}
	for key := range sent.Range {
		statement := key.(string)
		shape := listItems.ReplaceAllString(namesAndNumbers.ReplaceAllString(statement, "_"), ", _")
		shapes[shape] = max(shapes[shape], rewritten(strings.ReplaceAll(statement, "?", "0"), gaps))
	}
	return slices.Sorted(maps.Values(shapes))
}

// breaking spoils some of the statements, in ways that a slip in a template would.
func breaking(statements []string) (broken []string) {
	for _, slip := range [][2]string{{" WHERE ", " WHERE = "}, {" FROM ", " FROM , "}, {") ", " "}, {" = ", " = = "}} {
		if at := slices.IndexFunc(statements, func(s string) bool { return strings.Contains(s, slip[0]) }); at >= 0 {
			broken = append(broken, strings.Replace(statements[at], slip[0], slip[1], 1))
		}
	}
	return broken
}

// parse gives, by grammar, the statements that it refuses, with the reasons.
func parse(t *testing.T, statements map[string][]string) (refusals map[string]map[string]string) {
	file := filepath.Join(t.TempDir(), "statements.json")
	text, err := json.Marshal(statements)
	must(t, errors.Join(err, os.WriteFile(file, text, 0o600)))
	_, err = os.Stat("testdata/parse.py") // so that Go's cache of results knows of it
	must(t, errors.Join(err, json.Unmarshal(testserver.RunPython(t, nil, "testdata/parse.py", file), &refusals)))
	equal(t, len(refusals), len(statements))
	return refusals
}

// suiteCases start the names of those of the shared suite that between them have each mode and op, in a load and in a stream.
var suiteCases = []string{
	"upsert", "update", "append a known key", "duplicate keys", "dangling edges", "ops: an edge to", "live: labels", "live: an older",
}

func (s *standIn) tour(t *testing.T) {
	if s.vendor.ReadOnly {
		f := s.open(t, nil)
		f.Must(t, "CREATE TABLE things (_id text PRIMARY KEY, n int); INSERT INTO things VALUES ('a', 1), ('b', 2)")
		equal(t, f.read(frame.Selection{Tables: []string{"things"}, Where: map[string]string{"things": "n > 1"}, Sample: 5}, 10).column(0), "b")
		withParams := query("SELECT n FROM things WHERE n = ?")
		withParams.Query.Params = map[string]any{"1": 1}
		_, err := f.db.Frames(t.Context(), withParams)
		frametest.Fails(t, err, frame.ErrUnsupported, "takes no parameters")
		return
	}
	backend := frametest.Backend{
		Open: func(t *testing.T, mem memory.Allocator) frametest.Source { return s.open(t, mem).db },
		Load: func(ctx context.Context, to frame.Sink, plan frame.Plan, g frametest.Graph, reject func(frame.Reject) error) (frame.Tally, error) {
			plan.Force = s.vendor.NoRollback
			return frametest.Write(ctx, memory.DefaultAllocator, to, plan, g, reject)
		},
	}
	for _, backend.Only = range suiteCases {
		frametest.Run(t, backend)
	}
	for name, stop := range map[string]func(*standIn, fixture){
		"every type": (*standIn).everyType, "keys": (*standIn).keys, "changes": (*standIn).changes,
		"a plain table": (*standIn).plainTable, "reading": (*standIn).reading,
	} {
		t.Run(name, func(t *testing.T) { stop(s, s.open(t, nil)) })
	}
	for field, query := range reflect.ValueOf(s.vendor.Catalog).Fields() {
		if _, sent := s.sent.Load(query.String()); query.Kind() == reflect.String && !query.IsZero() && !sent {
			t.Errorf("the query %s was never sent, so it is not parsed", field.Name)
		}
	}
}

func (s *standIn) everyType(f fixture) {
	row := props{"id": 1}
	for name, samples := range frametest.Samples() {
		fits := func(v any) bool {
			return !generic.lacks(v) && fmt.Sprint(v) != "" && fmt.Sprint(v) != "[]" && !isOld(v)
		}
		if at := slices.IndexFunc(samples, fits); at >= 0 {
			row[name] = samples[at]
		}
	}
	things := frametest.Vertices("Things", row, props{"id": 2, "text": strings.Repeat("long ", 1000)})
	f.load(frame.Create, things)
	f.holds(frame.Selection{}, things)
}

// isOld tells of a day that Oracle has in another calendar.
func isOld(v any) bool { day, is := v.(interface{ Year() int }); return is && day.Year() < 1583 }

// named makes vertices whose key is the text "name".
func named(label string, rows ...props) frametest.Data {
	data := frametest.Table(label, rows...)
	data.Kind, data.Key, data.Labels, data.Common = frame.Vertex, []string{"name"}, []string{label}, []string{label}
	return data
}

// linking makes edges between such vertices, from pairs of names.
func linking(relationshipType string, vertices frametest.Data, names ...any) frametest.Data {
	data := frametest.Edges(relationshipType, vertices, vertices)
	data.Columns[0].Type, data.Columns[1].Type = frame.Text.Type(), frame.Text.Type()
	data.Rows = slices.Collect(slices.Chunk(names, 2))
	return data
}

// keys checks that one which ends in a space is not taken for another, and that rows are matched on long text.
func (s *standIn) keys(f fixture) {
	people := named("Person", props{"name": "a", "mail": "a@x"}, props{"name": "b ", "mail": "b@x"})
	_, reasons, err := f.write(frame.Plan{Mode: frame.Create}, people, linking("KNOWS", people, "a", "b ", "a ", "b "))
	must(f.T, err)
	equal(f.T, strings.Join(reasons, "; "), `its source is from="a ", but there is no "Person" with that key`)
	equal(f.T, f.load(frame.Update, named("Person", props{"name": "a ", "mail": "other"}))["Person"], frame.Counts{Produced: 1, Skipped: 1})
	_, _, err = f.write(frame.Plan{Mode: frame.Upsert, OnMissing: frame.MissingCreate}, linking("KNOWS", people, "a", "c"))
	must(f.T, err)

	f.load(frame.Create, frametest.Nodes("Shop", props{"neo4j_id": 1, "name": "x", "size": 1}))
	f.load(frame.Upsert, frametest.Nodes("Shop", props{"neo4j_id": 7, "name": "x", "size": 2}).Matching("name"))
	f.holds(frame.Selection{Vertices: []string{"Shop"}}, frametest.Nodes("Shop", props{"neo4j_id": 1, "name": "x", "size": 2}))
}

func (s *standIn) changes(f fixture) {
	people := func(op frame.Op, rows ...props) frametest.Data {
		data := named("Person", rows...)
		data.Op = op
		return data
	}
	all := people(frame.Put, props{"name": "a", "n": 1}, props{"name": "b", "n": 2}, props{"name": "c", "n": 3})
	knows := linking("KNOWS", all, "a", "b")
	f.load(frame.Create, all, knows)
	_, _, err := f.write(frame.Plan{Mode: frame.Replace, Force: s.vendor.NoRollback}, all, knows)
	must(f.T, err)
	f.load(frame.Upsert, people(frame.Patch, props{"name": "a", "n": 5}), people(frame.Delete, props{"name": "b", "n": 0}))
	f.load(frame.Upsert, people(frame.Put, props{"name": "d", "n": 4, "more": true}))
	f.holds(frame.Selection{},
		people(frame.Put, props{"name": "a", "n": 5}, props{"name": "c", "n": 3}, props{"name": "d", "n": 4, "more": true}))
	if s.vendor.AtomicDDL || s.vendor.Rename != "" {
		_, _, err := f.write(frame.Plan{Mode: frame.Replace, Force: s.vendor.NoRollback}, all, knows)
		must(f.T, err)
		f.holds(frame.Selection{}, all, knows)
	}
	// Workers leave it to the database to merge the rows that have one key.
	twice := partly(named("Seen", props{"name": "a", "n": 1}, props{"name": "a", "n": 0, "m": 2}))
	twice.LatestBy = "n"
	if _, _, err := f.write(frame.Plan{Mode: frame.Create, Shared: true}, twice); s.vendor.NoWindows || s.vendor.NoRollback {
		frametest.Fails(f.T, err, frame.ErrUnsupported, "Copy on one machine")
	} else {
		must(f.T, err)
		f.holds(frame.Selection{Vertices: []string{"Seen"}}, named("Seen", props{"name": "a", "n": 1, "m": 2}))
	}
}

// plainTable loads one that has an identity, another collation than a load's own, and a column that changes values.
func (s *standIn) plainTable(f fixture) {
	always := map[bool]string{false: "BY DEFAULT", true: "ALWAYS"}[s.vendor.IdentityInsert != ""]
	text := map[bool]string{false: "text", true: "bpchar"}[s.vendor.Compared[frame.Text].Key != ""]
	f.Must(f.T, `CREATE TABLE users (name `+text+` COLLATE "POSIX" PRIMARY KEY, n int GENERATED `+always+` AS IDENTITY, code char(3));
		INSERT INTO users (name) VALUES ('old'); GRANT ALL ON users TO PUBLIC`)
	users := named("users", props{"name": "new", "n": 7, "code": "abc"})
	plan, err := f.db.Fit(f.Context(), frame.Plan{Mode: frame.Upsert, Frames: []frame.Frame{users.Frame}})
	must(f.T, err)
	equal(f.T, strings.Contains(fmt.Sprint(plan.Notes), `the counter of column "n"`), s.vendor.Filled != "" && s.vendor.IdentityInsert == "")
	f.load(frame.Upsert, users, linking("LIKES", users, "new", "old"))
	_, _, err = f.write(frame.Plan{Mode: frame.Upsert}, named("users", props{"name": "old", "code": "ab"}))
	frametest.Fails(f.T, err, frame.ErrData, `column "code" of table "users" would not keep a value: the database changed "ab" to "ab "`)
	f.shows("SELECT name, n, code FROM users ORDER BY n", "old|1|NULL;new|7|abc")
}

func (s *standIn) reading(f fixture) {
	f.load(frame.Create, frametest.Movies()...)
	some := frame.Selection{Edges: []string{"ACTED_IN"}, Sample: 100, Estimate: true, Where: map[string]string{"Person": "1 = 1"}}
	_, err := frametest.Read(f.Context(), f.db, some)
	if s.vendor.NoInnerOrder {
		frametest.Fails(f.T, err, frame.ErrUnsupported, "--where")
	} else {
		must(f.T, err)
	}
	_, err = f.db.Namespaces(f.Context())
	must(f.T, err)
	equal(f.T, f.read(query("SELECT COUNT(*) AS n FROM "+s.vendor.Quote("public", "Movie")+" WHERE 1 = 0"), 10).column(0), "0")
	f.Must(f.T, `CREATE DOMAIN "NUMBER" AS numeric; CREATE DOMAIN "varchar(9)" AS varchar(9); CREATE DOMAIN "VARCHAR2(9)" AS varchar(9)`)
	number, text := "numeric(9,0)", `"varchar(9)"`
	if s.vendor.Name == "oracle" {
		number, text = `"NUMBER"`, `"VARCHAR2(9)"`
	}
	f.Must(f.T, fmt.Sprintf(`CREATE TABLE lines (id %s, code %s, PRIMARY KEY (id, code));
		INSERT INTO lines SELECT i / 2, i FROM generate_series(1, 64) i; ANALYZE lines; GRANT ALL ON lines TO PUBLIC`, number, text))
	if !s.vendor.NoWindows {
		equal(f.T, len(f.read(frame.Selection{Tables: []string{"lines"}, Numbered: true}, 100).Columns), 3)
	}
	if s.vendor.LooseKeys {
		return
	}
	// Each chunk is read from the position of the one before.
	scan, parts := f.scan(table("lines"), 4)
	r := result{Frame: scan.Frames[0]}
	for _, part := range parts {
		for from, more := frame.Position(nil), true; more; {
			more = false
			for chunk, err := range f.db.Read(f.Context(), scan, part, from) {
				must(f.T, err)
				if !more {
					r.add(f.T, chunk)
					from, more = chunk.Next, chunk.Next != nil
				}
			}
		}
	}
	equal(f.T, fmt.Sprint(len(parts), " parts, ", len(r.rows), " rows"), "2 parts, 64 rows")
}
