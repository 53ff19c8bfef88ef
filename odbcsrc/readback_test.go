package odbcsrc_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/dev/testserver"
	"github.com/graphferry/graphferry/odbcsrc"
)

// genericMariaDB has its server's own ways, and is not strict.
var genericMariaDB = server{name: "generic", empty: func(t testing.TB) *testserver.SQLDatabase {
	database := testserver.EmptyMariaDB(t)
	database.ConnectionString += ";INITSTMT={SET sql_mode = ''};Graphferry.Dialect=generic"
	return database
}}

func TestAValueThatTheDatabaseChangesStopsTheLoad(t *testing.T) {
	noon := func(nanos int) value.LocalDateTime {
		return value.LocalDateTime{Time: time.Date(2024, 2, 29, 12, 0, 0, nanos, time.UTC)}
	}
	for _, c := range []struct {
		server
		column     string
		kept, lost any
		says       string
	}{
		{genericMariaDB, "varchar(9) CHARACTER SET latin1", "Zoë", "Łódź", `"Łódź" to "?ód?"`},
		{genericMariaDB, "enum('Red', 'Blue')", "Red", "blue", `"blue" to "Blue"`},
		{genericMariaDB, "char(5)", "ab", "ab ", `"ab " to "ab"`},
		{genericMariaDB, "binary(2)", []byte("ab"), []byte("a"), "the database changed"},
		{genericMariaDB, "double(5, 2)", 1.25, 1.125, `1.125 to "1.12"`},
		{genericMariaDB, "year", 2024, 24, `24 to "2024"`},
		{generic, "char(3)", "abc", "ab", `"ab" to "ab "`},
		{generic, "inet", "10.0.0.1", "10.0.0.1/32", `"10.0.0.1/32" to "10.0.0.1"`},
		{generic, "timestamp(3)", noon(1e6), nil, ""},
	} {
		t.Run(c.column, func(t *testing.T) {
			f := c.with(t, "CREATE TABLE notes (id int PRIMARY KEY, v "+c.column+")")
			f.load(frame.Append, frametest.Table("notes", props{"id": 1, "v": c.kept}, props{"id": 2}))
			if c.lost == nil {
				return
			}
			// Neither its other rows nor its other tables are published.
			_, _, err := f.write(frame.Plan{Mode: frame.Upsert},
				frametest.Vertices("others", props{"id": 1}), frametest.Table("notes", props{"id": 3, "v": c.kept}, props{"id": 4, "v": c.lost}))
			frametest.Fails(t, err, frame.ErrData, `column "v" of table "notes" would not keep a value`)
			frametest.Fails(t, err, frame.ErrData, c.says)
			f.shows("SELECT COUNT(*) FROM notes", "2")
			const tables = "SELECT table_name FROM information_schema.tables WHERE table_schema IN ('public', '%s')"
			f.shows(strings.Replace(tables, "%s", f.Name, 1), "notes")
		})
	}
}

func TestAStreamGoesOnAfterAValueThatTheDatabaseChanges(t *testing.T) {
	f := generic.with(t, "CREATE TABLE notes (id int PRIMARY KEY, v char(3))")
	note := func(id int, v string) frametest.Data {
		return partly(frametest.Vertices("notes", props{"id": id, "v": v}))
	}
	w := f.feed(note(0, ""))
	frametest.Fails(t, w.write(note(1, "ab")), frame.ErrData, `the database changed "ab" to "ab "`)
	must(t, w.write(note(2, "abc")))
	f.shows("SELECT * FROM notes", "2|abc")
}

// SQLite can add no key to a table, so its columns' types are not copied.
func TestAGenericDatabaseNeedNotCopyTypes(t *testing.T) {
	database := testserver.EmptySQLite(t)
	database.Must(t, "CREATE TABLE notes (id integer PRIMARY KEY, v text)")
	f := fixture{t, database, open(t, odbcsrc.Config{ConnectionString: database.ConnectionString, Dialect: "generic"})}
	f.load(frame.Append, frametest.Table("notes", props{"id": 1, "v": "a"}))
	f.shows("SELECT * FROM notes", "1|a")
	f.shows("SELECT name FROM sqlite_master WHERE type = 'table'", "notes")
}

func TestADriverWithShortLengthsIsRefused(t *testing.T) {
	database, driver := testserver.EmptySQLite(t), filepath.Join(t.TempDir(), "libshort.so")
	found, _ := filepath.Glob("/usr/lib/*/odbc/libsqlite3odbc.so")
	if found == nil {
		t.Skip("needs SQLite's ODBC driver where Debian puts it")
	}
	build := exec.CommandContext(t.Context(), "cc", "-shared", "-fPIC", "-o", driver, "testdata/short_lengths.c",
		"-Wl,--no-as-needed,-rpath,"+filepath.Dir(found[0]), found[0])
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	_, err := odbcsrc.Open(t.Context(), odbcsrc.Config{ConnectionString: "Driver=" + driver + ";Database=" + database.Name, Dialect: "db2"})
	frametest.Fails(t, err, frame.ErrUnsupported, "libdb2o.so")
}
