package stream_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/dev/testserver"
	"github.com/graphferry/graphferry/internal/lib/sqldb"
	"github.com/graphferry/graphferry/journal"
	"github.com/graphferry/graphferry/model"
	"github.com/graphferry/graphferry/store"
	"github.com/graphferry/graphferry/stream"
)

// following is a database, and a graph that follows it.
type following struct {
	*testing.T
	server   *testserver.SQLDatabase
	postgres bool
	db       journal.Database
	model    *model.Model
	store    *store.Store
	target   connector.Engine
	config   stream.Config
	state    string
	dead     bytes.Buffer
}

func onEachDatabase(t *testing.T, test func(*following)) {
	t.Parallel()
	for _, database := range databases {
		t.Run(database.name, func(t *testing.T) { test(newFollowing(t, database.open(t))) })
	}
}

func onPostgres(t *testing.T) *following {
	t.Parallel()
	return newFollowing(t, testserver.EmptyPostgres(t))
}

func newFollowing(t *testing.T, database *testserver.SQLDatabase) *following {
	f := &following{T: t, server: database, postgres: strings.HasPrefix(database.URL(), "postgres"), state: t.TempDir()}
	f.db = f.open(database.URL()).(journal.Database)
	f.store = f.open(filepath.Join(t.TempDir(), "graph.duckdb")).(*store.Store)
	f.target, f.config = f.store, stream.Config{Name: "shop", Mirrors: store.Mirrors(f.state), Spool: store.Spool(), DeadLetters: &f.dead}
	t.Cleanup(func() {
		_, _ = stream.Remove(context.Background(), f.target, stream.Removal{Name: "shop", Source: f.db, Force: true}) // if it is there
	})
	return f
}

func (f *following) open(text string) any {
	opened, err := endpoint.Open(f.Context(), text, endpoint.Write)
	must(f, err)
	f.Cleanup(func() { opened.Close() })
	return opened.Closer
}

func (f *following) use(text string) {
	var err error
	f.model, err = model.Parse("model.yaml", []byte(text))
	must(f, err)
}

func (f *following) sql(script string) string { f.Helper(); return f.server.Must(f.T, script) }

func (f *following) shop() {
	f.use(shopModel)
	f.sql(shopTables + `INSERT INTO customer VALUES (1, 'Ada', 'Oslo', 1, 0, 'hush-hush', 0), (2, 'Bo', 'Rome', 2, 1, NULL, 0);
		INSERT INTO rental VALUES (1, 1, 'Up', 'late', 1, 0), (2, 2, 'Up', NULL, 2, 0);`)
	f.reloads("")
}

func (f *following) try() (stream.Report, error) {
	return stream.Changes(f.Context(), f.db, f.model, f.target, f.config)
}

func (f *following) verify() {
	f.Helper()
	var source frame.Source = f.db
	if f.model != nil {
		source = f.model.Source(f.db)
	}
	verdict, err := connector.Verify(f.Context(), source, f.target, connector.Spool(store.Spool()))
	if must(f, err); !verdict.Same {
		f.Fatalf("the graph is not that of a fresh copy: %+v", verdict.Samples)
	}
}

// follows runs a script, and has the log alone bring the graph up to date, with changes that are written as "frame added changed deleted".
func (f *following) follows(script string, want ...string) {
	f.Helper()
	f.sql(script)
	report, err := f.try()
	if must(f, err); strings.Contains(fmt.Sprint(report.Notes), "read again") {
		f.Fatal(report.Notes)
	}
	var got []string
	for _, c := range report.Changes {
		if c.Added+c.Changed+c.Deleted > 0 {
			got = append(got, fmt.Sprint(c.Frame, " ", c.Added, c.Changed, c.Deleted))
		}
	}
	if want != nil && strings.Join(got, ", ") != strings.Join(want, ", ") {
		f.Fatalf("got the changes %q, want %q", got, want)
	}
	if !strings.Contains(fmt.Sprint(report.Notes), "wait") {
		f.verify()
	}
}

func (f *following) reloads(because string) {
	f.Helper()
	report, err := f.try()
	must(f, err)
	contains(f, fmt.Sprint(report.Notes), because)
	f.verify()
}

func (f *following) fails(says ...string) {
	f.Helper()
	_, err := f.try()
	contains(f, fmt.Sprint(err), says...)
}

func (f *following) ask(cypher string) string {
	f.Helper()
	answer, err := f.store.Ask(f.Context(), "", frame.Query{Language: frame.Cypher, Text: cypher})
	must(f, err)
	defer answer.Close()
	var cells []string
	for row, err := range answer.Rows {
		must(f, err)
		for _, v := range row {
			cells = append(cells, value.Text(v))
		}
	}
	return strings.Join(cells, " ")
}

// made lists what the streams have made in PostgreSQL.
func (f *following) made() string {
	return f.sql("SELECT slot_name FROM pg_replication_slots WHERE database = current_database() UNION ALL SELECT pubname FROM pg_publication")
}

func (f *following) follow() {
	ctx, cancel := context.WithCancel(f.Context())
	var running sync.WaitGroup
	config := f.config
	config.Follow, config.BatchWait = true, 1
	running.Go(func() {
		if _, err := stream.Changes(ctx, f.db, f.model, f.target, config); ctx.Err() == nil {
			f.Errorf("the stream ended: %v", err)
		}
	})
	f.Cleanup(func() { cancel(); running.Wait() })
}

func TestOnlyDifferencesAreWritten(t *testing.T) {
	onEachDatabase(t, func(f *following) {
		f.shop()
		f.follows("SELECT 1", "")
		f.follows("UPDATE customer SET secret = 'other' WHERE id = 2", "")
		f.follows("UPDATE customer SET name = NULL, vip = 1 - vip", "Customer 0 2 0")
		f.follows("UPDATE rental SET customer_id = 2 WHERE id = 1", "RENTED 1 0 1", "SAW 0 1 1")
		f.follows("UPDATE customer SET city = 'Rome', zone = 2", "City 0 0 1", "LIVES_IN 1 0 1")
		f.follows("BEGIN; DELETE FROM rental WHERE id = 2; INSERT INTO rental VALUES (2, 2, 'Up', NULL, 2, 0); COMMIT", "")
		f.follows("UPDATE rental SET days = 9", "Film 0 0 1", "RENTED 0 0 2", "SAW 0 0 1")
		f.follows("UPDATE rental SET days = 1; UPDATE customer SET id = 7 WHERE id = 2")
		f.follows("DELETE FROM customer WHERE id = 7", "Customer 0 0 1", "Film 0 0 1", "LIVES_IN 0 0 1", "RENTED 0 0 2", "SAW 0 0 1")
		kept, _ := filepath.Glob(filepath.Join(f.state, "*", "mirror.duckdb"))
		if text, err := os.ReadFile(kept[0]); err != nil || bytes.Contains(text, []byte("hush-hush")) {
			f.Error("the mirror has a column that the model does not read", err)
		}
	})
}

func TestIntoSQL(t *testing.T) {
	onEachDatabase(t, func(f *following) {
		other := testserver.EmptyPostgres
		if f.postgres {
			other = testserver.LoggedMariaDB
		}
		f.target = f.open(other(f).URL()).(connector.Engine)
		f.Cleanup(func() {
			_, _ = stream.Remove(context.Background(), f.target, stream.Removal{Name: "shop", Source: f.db})
		})
		f.shop()
		f.follows("UPDATE customer SET name = NULL, vip = 1 - vip, city = 'Bern'; UPDATE rental SET customer_id = 2")
		f.follows("UPDATE rental SET note = 'fine' WHERE id = 1")
		f.follows("DELETE FROM customer WHERE id = 2")
	})
}

func TestEveryKindOfKey(t *testing.T) {
	onEachDatabase(t, func(f *following) {
		keys := map[string][2]string{
			"bigint": {"-9223372036854775808", "7"}, "decimal(8,3)": {"-1.5", "0"}, "date": {"'1000-01-01'", "'2024-02-29'"},
			"varchar(30)": {`'a,b!c "q" {x}'`, "''"}, "char(5)": {"'é'", "'NULL'"}, "timestamp(3)": {"'2020-01-01 00:00:00'", "'2020-01-01 00:00:00.12'"},
		}
		own := map[string][2]string{
			"bigint unsigned": {"18446744073709551615", "0"}, "mediumint unsigned zerofill": {"16777215", "1"}, "year": {"1901", "2155"},
			"binary(4)": {"X'00'", "X'FF0001'"}, "varchar(9) CHARACTER SET latin1": {"'é€'", "'x'"}, "enum('b', 'a')": {"'a'", "'b'"},
			"datetime(6)": {"'2020-01-01'", "'9999-12-31 23:59:59.000001'"}, "varchar(9) CHARACTER SET utf16": {"'é'", "'x'"},
		}
		uuids := [2]string{"'123e4567-e89b-12d3-a456-426614174000'", "'00000000-0000-4000-8000-000000000000'"}
		if f.postgres {
			own = map[string][2]string{
				"uuid": uuids, "bytea": {`'\x00'`, `'\x5c22'`}, "timestamptz": {"'2020-01-01 00:00+00'", "'1900-01-01 00:00+00'"},
				"float8": {"0.1", "1e300"}, "bool": {"true", "false"}, "inet": {"'10.0.0.1'", "'::1/64'"},
			}
		} else if strings.Contains(f.sql("SELECT VERSION()"), "MariaDB") {
			own["uuid"] = uuids
		}
		var create, insert, update, remove string
		for i, kinds := range []map[string][2]string{keys, own} {
			for kind, values := range kinds {
				name := fmt.Sprint("t", i, strings.Map(func(r rune) rune { return max(min(r|0x20, 'z'), 'a') }, kind))
				create += fmt.Sprintf("CREATE TABLE %s (k %s, n int, v int, PRIMARY KEY (k, n)); CREATE TABLE %[1]s1 (k %[2]s PRIMARY KEY, n int, v int);", name,
					kind)
				for _, table := range []string{name, name + "1"} {
					insert += fmt.Sprintf("INSERT INTO %s VALUES (%s, 1, 1), (%s, 1, 2);", table, values[0], values[1])
					update, remove = update+"UPDATE "+table+" SET v = v + 5;", remove+"DELETE FROM "+table+";"
				}
			}
		}
		f.sql(create + insert)
		f.reloads("")
		f.follows(update)
		f.follows(remove)
	})
}

func TestHealsBySync(t *testing.T) {
	onEachDatabase(t, func(f *following) {
		f.shop()
		f.sql("ALTER TABLE customer ADD more int; UPDATE customer SET name = 'Cy'")
		f.reloads("altered")
		f.sql("TRUNCATE rental; INSERT INTO rental VALUES (5, 1, 'Ran', NULL, 1, 0)")
		f.reloads("read again")
		must(f, os.RemoveAll(f.state))
		f.reloads("is lost")
		f.use(strings.Replace(shopModel, "[name]", "[name, more]", 1))
		f.reloads("the model or the selection has changed")
		f.follows("UPDATE customer SET more = 1", "Customer 0 2 0")

		f.sql("ALTER TABLE customer RENAME COLUMN more TO other")
		if f.fails("more", "model.yaml"); f.postgres && f.made() != "" {
			f.Error("a stream that cannot go on holds the log back")
		}
		f.use(shopModel)
		f.reloads("read again")

		must(f, f.store.DropFrames(f.Context(), "", "RENTED"))
		f.reloads("is gone")
	})
}

func TestLostLog(t *testing.T) {
	f := onPostgres(t)
	f.shop()
	f.sql("UPDATE customer SET name = 'Cy'; SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database()")
	f.reloads("is gone")
	f.sql(`UPDATE customer SET name = 'Di';
		SELECT pg_replication_slot_advance(slot_name, pg_current_wal_lsn()) FROM pg_replication_slots WHERE database = current_database()`)
	f.reloads("is not at the position where the stream stopped")
}

// TestPurgedLog is not parallel, as it purges the log of all databases.
func TestPurgedLog(t *testing.T) {
	for _, database := range databases[1:] {
		f := newFollowing(t, database.open(t))
		f.shop()
		f.sql("UPDATE customer SET name = 'Cy'; FLUSH BINARY LOGS")
		await(t, "the log is purged", func() bool {
			logs := strings.Split(f.sql("SHOW BINARY LOGS"), "\n")
			f.sql("PURGE BINARY LOGS TO '" + strings.Fields(logs[len(logs)-1])[0] + "'")
			return len(logs) == 1
		})
		f.reloads("no longer has the log")
	}
}

func TestLogsThatSayLess(t *testing.T) {
	onEachDatabase(t, func(f *following) {
		if f.shop(); f.postgres {
			return
		}
		f.follows("SET binlog_row_image = MINIMAL; UPDATE customer SET name = 'Cy'; UPDATE rental SET id = 9 WHERE id = 1", "Customer 0 2 0")
		f.follows("XA START 'x'; UPDATE customer SET name = 'Di'; XA END 'x'; XA PREPARE 'x'; XA COMMIT 'x'", "Customer 0 2 0")
		f.sql("SET binlog_format = STATEMENT; UPDATE customer SET name = 'Ed'")
		f.reloads("as a whole")
	})
}

func TestPartitionsLongValuesAndGeneratedColumns(t *testing.T) {
	f := onPostgres(t)
	f.sql(`CREATE TABLE t (id int PRIMARY KEY, long text, n numeric, twice numeric GENERATED ALWAYS AS (n * 2) STORED) PARTITION BY RANGE (id);
		CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10); CREATE TABLE high PARTITION OF t FOR VALUES FROM (10) TO (20);
		INSERT INTO t SELECT 1, string_agg(md5(i::text), ''), 1 FROM generate_series(1, 2000) i`)
	f.reloads("")
	f.follows("UPDATE t SET n = 2", "t 0 1 0")
	f.follows("SET synchronous_commit = off; UPDATE t SET id = 11", "t 1 0 1")
	f.sql("UPDATE t SET n = 2.125")
	f.reloads("another type")
	f.sql("INSERT INTO t VALUES (2, '', 1); ALTER TABLE t DETACH PARTITION low")
	f.reloads("altered")
	f.sql("CREATE TABLE added (id int PRIMARY KEY); INSERT INTO added VALUES (1)")
	f.reloads("altered")
}

func TestNeverHarmsTheSource(t *testing.T) {
	f := onPostgres(t)
	f.sql(`CREATE TABLE keyless (n int); CREATE TABLE deferred (n int PRIMARY KEY DEFERRABLE); CREATE TABLE nameless (n int PRIMARY KEY);
		ALTER TABLE nameless REPLICA IDENTITY NOTHING; CREATE VIEW shown AS SELECT 1 AS n; CREATE UNLOGGED TABLE unlogged (n int PRIMARY KEY)`)
	for table, says := range map[string]string{
		"keyless": "no primary key", "deferred": "REPLICA IDENTITY FULL", "nameless": "REPLICA IDENTITY FULL", "shown": "a view", "unlogged": "SET LOGGED",
	} {
		f.config.Tables = []string{table}
		if f.fails(table, says); f.made() != "" {
			t.Fatal("a refused stream has made", f.made())
		}
	}
	f.config.Tables = nil
	f.sql("DROP TABLE keyless, deferred, nameless, unlogged; DROP VIEW shown")
	f.shop()
	contains(t, fmt.Sprint(stream.Drop(t.Context(), f.target, "", "shop")), "replication slot", "--source")

	f.follow()
	end := f.sql("CREATE TABLE other AS SELECT generate_series(1, 1000); SELECT pg_current_wal_lsn()")
	await(t, "the log of other tables is released", func() bool {
		return f.sql("SELECT confirmed_flush_lsn >= '"+end+"' FROM pg_replication_slots WHERE database = current_database()") == "t"
	})
}

func TestDropLeavesNothing(t *testing.T) {
	f := onPostgres(t)
	f.shop()
	removed, err := stream.Remove(t.Context(), f.target, stream.Removal{Name: "shop", Source: f.db, Mirrors: f.config.Mirrors})
	must(t, err)
	if left, _ := filepath.Glob(filepath.Join(f.state, "*")); len(removed) != 2 || f.made() != "" || left != nil {
		t.Errorf("it has removed %q, and left %q and %q", removed, f.made(), left)
	}
	f.verify()
}

func TestSaysWhatToSetUp(t *testing.T) {
	onEachDatabase(t, func(f *following) {
		f.use(shopModel)
		user := "reader_" + f.Name()[strings.LastIndex(f.Name(), "/")+1:]
		user = strings.ToLower(user)
		login := func() {
			f.db = f.open(strings.Replace(f.server.URL(), "ferry:", user+":", 1)).(journal.Database)
			f.Cleanup(func() {
				_, _ = stream.Remove(context.Background(), f.target, stream.Removal{Name: "shop", Source: f.db})
			})
		}
		if f.sql(shopTables + "INSERT INTO customer (id) VALUES (1); INSERT INTO rental VALUES (1, 1, 'Up', NULL, 1, 0)"); f.postgres {
			f.sql("CREATE ROLE " + user + " LOGIN PASSWORD '" + testserver.SQLPassword + "'; GRANT SELECT ON customer, rental TO " + user)
		} else {
			f.sql("CREATE USER " + user + " IDENTIFIED BY '" + testserver.SQLPassword + "'; GRANT SELECT ON " + f.server.Name + ".* TO " + user)
		}
		for _, advice := range map[bool][][2]string{true: {{"run ", " (on"}, {"once:", "\x00"}}, false: {{"run ", "\n"}}}[f.postgres] {
			login()
			_, err := f.try()
			_, statement, _ := strings.Cut(fmt.Sprint(err), advice[0])
			statement, _, _ = strings.Cut(statement, advice[1])
			f.sql(statement)
		}
		login()
		f.reloads("")
		f.follows("DELETE FROM customer", "Customer 0 0 1", "Film 0 0 1", "RENTED 0 0 1", "SAW 0 0 1")
	})
}

func TestServerWithNoLog(t *testing.T) {
	t.Parallel()
	f := newFollowing(t, testserver.EmptyMariaDB(t))
	f.sql(shopTables)
	f.fails("log_bin", "binlog_format = ROW")
}

func TestBadRowsAndTheGuard(t *testing.T) {
	f := onPostgres(t)
	f.use("inputs:\n  - table: t\n    vertices:\n      v: {label: V, key: [id], properties: {n: {field: n, type: int}}}\n")
	f.sql("CREATE TABLE t AS SELECT i AS id, i::text AS n FROM generate_series(1, 300) i; ALTER TABLE t ADD PRIMARY KEY (id)")
	f.reloads("")
	f.sql("UPDATE t SET n = 'two' WHERE id = 2")
	f.fails("id=2", `"two"`, "fix it")
	f.follows("UPDATE t SET n = '22' WHERE id = 2", "V 0 1 0")

	f.sql("UPDATE t SET n = 'two' WHERE id = 2")
	f.config.MaxRejects = new(int64(1))
	report, err := f.try()
	if must(t, err); report.Messages.Rejected != 1 || f.ask("MATCH (v:V) RETURN count(*)") != "299" {
		t.Errorf("got %+v", report)
	}
	contains(t, f.dead.String(), `"n":"two"`)

	f.sql("TRUNCATE t")
	if f.fails("the source has no rows"); f.ask("MATCH (v:V) RETURN count(*)") != "299" {
		t.Error("the graph has lost rows")
	}
	f.config.MaxDeletes = frame.AnyDeletes
	f.reloads("read again")
}

func TestEdgesWaitForTheirVertices(t *testing.T) {
	f := onPostgres(t)
	f.shop()
	f.follows("ALTER TABLE rental DROP CONSTRAINT rental_customer_id_fkey; INSERT INTO rental VALUES (3, 5, 'Up', 'early', 1, 0)", "")
	f.follows("DELETE FROM customer WHERE id = 2", "Customer 0 0 1", "City 0 0 1", "LIVES_IN 0 0 1", "RENTED 0 0 1", "SAW 0 0 1")
	must(t, os.RemoveAll(f.state))
	report, err := f.try()
	must(t, err)
	contains(t, fmt.Sprint(report.Notes), "wait for a missing vertex: 4")
	f.follows("INSERT INTO customer (id) VALUES (2), (5)", "Customer 2 0 0", "RENTED 2 0 0", "SAW 2 0 0")
	f.verify()
}

func TestOthersLoadsAreRefusedOrMadeGood(t *testing.T) {
	f := onPostgres(t)
	f.shop()
	for _, mode := range []frame.Mode{frame.Sync, frame.Replace, frame.Upsert, frame.Append} {
		_, err := connector.Copy(t.Context(), f.model.Source(f.db), f.target, connector.Mode(mode), connector.Force())
		if !errors.Is(err, frame.ErrConflict) || !strings.Contains(err.Error(), "stream drop shop") {
			t.Errorf("a copy in %s mode gives %v", mode, err)
		}
	}
	other := testserver.EmptyPostgres(t)
	f.Cleanup(func() {
		_, _ = stream.Remove(context.Background(), f.store, stream.Removal{Name: "shop", Source: f.db})
	})
	f.target = f.open(other.URL()).(connector.Engine)
	f.Cleanup(func() {
		_, _ = stream.Remove(context.Background(), f.target, stream.Removal{Name: "shop", Source: f.db})
	})
	f.reloads("")
	other.Must(t, `DELETE FROM "City"`)
	f.sql("UPDATE customer SET zone = 9")
	f.reloads("someone else")
}

func TestReadersSeeWholeTransactions(t *testing.T) {
	onEachDatabase(t, func(f *following) {
		f.sql("CREATE TABLE a (id int PRIMARY KEY, sum int); CREATE TABLE b (id int PRIMARY KEY, sum int); " +
			"INSERT INTO a VALUES (1, 0); INSERT INTO b VALUES (1, 0), (2, 0), (3, 0)")
		f.use("inputs:\n  - {table: a, vertices: {v: {label: A, key: [id], properties: [sum]}}}\n" +
			"  - {table: b, vertices: {v: {label: B, key: [id], properties: [sum]}}}\n")
		f.reloads("")
		f.follow()
		var script string
		for i := range 900 {
			script += fmt.Sprintf("BEGIN; UPDATE a SET sum = sum + 1; UPDATE b SET sum = sum - 1 WHERE id = %d; COMMIT;\n", i%3+1)
		}
		var writing sync.WaitGroup
		defer writing.Wait()
		writing.Go(func() { _, _ = f.server.Run(f.Context(), script) }) // or else the sums never get there
		await(f, "all is read", func() bool {
			sums := strings.Fields(f.ask("MATCH (a:A), (b:B) RETURN a.sum, -sum(b.sum)"))
			if sums[0] != sums[1] {
				f.Fatal("a reader has seen", sums)
			}
			return sums[0] == "900"
		})
	})
}

// TestLargeTransactions is not parallel, as it changes limits.
func TestLargeTransactions(t *testing.T) {
	defer func(most int) { sqldb.MostChanges = most }(sqldb.MostChanges)
	sqldb.MostChanges = 50
	for _, database := range databases {
		f := newFollowing(t, database.open(t))
		f.shop()
		var rows []string
		for id := range 400 {
			rows = append(rows, fmt.Sprintf("(%d, 1, 'f%d', NULL, 1, 0)", id+10, id%7))
		}
		var script string
		for some := range slices.Chunk(rows, 40) {
			script += "INSERT INTO rental VALUES " + strings.Join(some, ", ") + ";"
		}
		f.config.BatchBytes = 100
		f.follows("BEGIN;" + script + "COMMIT; DELETE FROM rental WHERE id = 1")
	}
}
