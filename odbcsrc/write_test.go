package odbcsrc_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/odbcsrc"
)

type props = frametest.Props

func TestNewTablesHaveKeysAndTypes(t *testing.T) {
	day := time.Date(2024, 2, 29, 10, 0, 0, 5e8, value.Offset(3600))
	people := frametest.Vertices("person", props{
		"id": 1, "name": "Ada", "ok": true, "tags": []any{"a", "b"}, "born": value.Date{Time: day}, "seen": value.DateTime{Time: day},
	})
	for name, tc := range map[string]struct{ query, want string }{
		"postgresql": {"SELECT ok, tags[2], born + 1, seen AT TIME ZONE 'UTC', seen_zone FROM person", "t|b|2024-03-01|2024-02-29 09:00:00.5|+01:00"},
		"mariadb": {
			"SELECT ok, JSON_VALUE(tags, '$[1]'), born + INTERVAL 1 DAY, seen, seen_zone FROM person", "1|b|2024-03-01|2024-02-29 09:00:00.500000|+01:00",
		},
		"sqlite": {"SELECT ok, tags ->> 1, date(born, '+1 day'), datetime(seen), seen_zone FROM person", "1|b|2024-03-01|2024-02-29 09:00:00|+01:00"},
	} {
		f := servers[slices.IndexFunc(servers, func(s server) bool { return s.name == name })].with(t, "")
		f.load(frame.Create, people)
		f.shows(tc.query, tc.want)
		f.hasTables("graphferry_frames", "person")
		if _, err := f.SQLDatabase.Run(t.Context(), "INSERT INTO person (id) VALUES (1)"); err == nil {
			t.Errorf("%s: the table has no key", name)
		}
	}
}

func TestTextKeysAreExact(t *testing.T) {
	words := frametest.Table("words", props{"w": "a"}, props{"w": "A"}, props{"w": "á"}, props{"w": "a "}, props{"w": ""})
	words.Key = []string{"w"}
	onEach(t, servers, func(t *testing.T, s server) {
		f := s.with(t, "")
		f.load(frame.Create, words)
		equal(t, f.load(frame.Upsert, words)["words"], frame.Counts{Produced: 5, Merged: 5})
		f.holds(frame.Selection{}, words)
	})
}

// TestValuesThatDoNotFit appends to a table that a user made. Each bad row would be changed, or stop the load, if it were sent.
func TestValuesThatDoNotFit(t *testing.T) {
	cents := func(n int64) value.Decimal { return value.Decimal{Unscaled: decimal128.FromI64(n), Scale: 3} }
	at := func(nanos int) value.LocalDateTime {
		return value.LocalDateTime{Time: time.Date(2024, 1, 2, 3, 4, 5, nanos, time.UTC)}
	}
	good := props{"ID": 0, "code": "äöü", "small": 32767, "price": cents(1230), "share": 0.5, "rate": 19.99, "at": at(0)}
	bad := []struct {
		column string
		value  any
		reason string
	}{
		{"code", "abc ", "its length is 4 (SQLSTATE 22001)"},
		{"code", nil, "it cannot be null (SQLSTATE 23502)"},
		{"small", 32768, "out of range (SQLSTATE 22003)"},
		{"price", cents(1235), "too many digits after the point"},
		{"price", cents(1_000_000), "out of range"},
		{"share", 0.1234567890123, "more digits than the float holds"},
		{"rate", 0.30000000000000004, "too many digits after the point"},
		{"at", at(5e8), "too many digits after the point (SQLSTATE 22008)"},
		{"at", at(1), "the table has no such column"},
	}
	rows := []props{good}
	for i, b := range bad {
		row := maps.Clone(good)
		row["ID"], row[b.column] = i+1, b.value
		rows = append(rows, row)
	}
	onEach(t, withLogins, func(t *testing.T, s server) {
		timestamp := map[string]string{"postgresql": "timestamp(0)", "mariadb": "datetime"}[s.family()]
		f := s.with(t, `CREATE TABLE items (id INTEGER PRIMARY KEY, code VARCHAR(3) NOT NULL, small SMALLINT, price DECIMAL(5,2),
			share FLOAT(24), rate DECIMAL(5,2), at `+timestamp+", note VARCHAR(9) DEFAULT 'new')")
		counts, reasons, err := f.write(frame.Plan{Mode: frame.Append}, frametest.Table("Items", rows...))
		must(t, err)
		equal(t, counts["Items"], frame.Counts{Produced: 10, Written: 1, Rejected: 9})
		for i, b := range bad {
			if !strings.HasPrefix(reasons[i], `column "`+b.column) || !strings.Contains(reasons[i], b.reason) {
				t.Errorf("got %q, want %q", reasons[i], b.reason)
			}
		}
		f.shows("SELECT * FROM items", "0|äöü|32767|1.23|0.5|19.99|2024-01-02 03:04:05|new")
		f.hasTables("items")

		_, _, err = f.write(frame.Plan{Mode: frame.Append}, frametest.Table("items", props{"id": "one"}))
		frametest.Fails(t, err, frame.ErrConflict, `its column "id" is int`)
		_, _, err = f.write(frame.Plan{Mode: frame.Append}, frametest.Table("items", props{"colour": 1}))
		frametest.Fails(t, err, frame.ErrConflict, `it has no column "colour"`)
	})
}

func TestColumnsThatWouldChangeValuesSilently(t *testing.T) {
	type column struct {
		declared      string
		kept, changed any
	}
	onEach(t, []server{postgres, mariaDB}, func(t *testing.T, s server) {
		for _, c := range map[string][]column{
			"mariadb": {
				{"DOUBLE(7,2)", 1.23, 1.239}, {"FLOAT(7,2)", 1.25, 1.125}, {"FLOAT", 16777216, 123456790},
				{"YEAR", 2005, 5}, {"CHAR(5)", " ab", "ab "}, {"BINARY(2)", []byte{1, 0}, []byte{1}},
				{`ENUM('It''s\\', 'b')`, `It's\`, `it's\`}, {"ENUM('a', 'b')", "b", "2"}, {"SET('a', 'b')", "a,b", "b,a"}, {"SET('a')", "", "A"},
			},
			"postgresql": {
				{"interval year", value.Duration{Months: 24}, value.Duration{Months: 14}},
				{"interval year to month", value.Duration{Months: 14}, value.Duration{Days: 1}},
				{"interval day to minute", value.Duration{Days: 1, Seconds: 60}, value.Duration{Seconds: 61}},
				{"interval second(0)", value.Duration{Seconds: 61}, value.Duration{Nanos: 5e8}},
				{"name", strings.Repeat("n", 63), strings.Repeat("ö", 32)}, {`"char"`, "a", "ab"}, {"char(3)", "äb ", "äb"},
			},
		}[s.name] {
			f := s.with(t, "CREATE TABLE t (id INTEGER, v "+c.declared+")")
			_, reasons, err := f.write(frame.Plan{Mode: frame.Append}, frametest.Table("t", props{"id": 1, "v": c.kept}, props{"id": 2, "v": c.changed}))
			if must(t, err); len(reasons) != 1 {
				t.Errorf("%s rejects %q", c.declared, reasons)
			}
			f.shows("SELECT id FROM t", "1")
		}
	})
}

func TestSQLiteKeepsNumbersAndTextApart(t *testing.T) {
	f := sqlite.with(t, "CREATE TABLE t (code STRING, total NUMERIC, free)")
	long := value.Decimal{Unscaled: decimal128.FromI64(1234567890123456789), Scale: 2}
	short := value.Decimal{Unscaled: decimal128.FromI64(1999), Scale: 2}
	counts, _, err := f.write(frame.Plan{Mode: frame.Append},
		frametest.Table("t", props{"code": "007"}, props{"total": long}, props{"code": "x", "total": short, "free": "007"}))
	must(t, err)
	equal(t, counts["t"], frame.Counts{Produced: 3, Written: 1, Rejected: 2})
	f.shows("SELECT * FROM t", "x|19.99|007")
}

func TestPostgresOwnTypes(t *testing.T) { onEach(t, postgreses, postgresOwnTypes) }

func postgresOwnTypes(t *testing.T, s server) {
	f := s.with(t, `CREATE TYPE mood AS ENUM ('glad', 'sad');
		CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, m mood PRIMARY KEY, j jsonb, u uuid, b bit(3), l smallint[])`)
	row := props{"id": 7, "m": "glad", "j": `{"a":1}`, "u": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "b": "101", "l": []any{int64(1), nil}}
	f.load(frame.Append, frametest.Table("t", row))
	f.load(frame.Update, frametest.Table("t", props{"m": "glad", "b": "011"}))
	f.shows("SELECT * FROM t", `7|glad|{"a": 1}|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|011|{1,NULL}`)
}

func TestModesOnPlainTables(t *testing.T) {
	customers := func(rows ...props) frametest.Data { return frametest.Table("customers", rows...) }
	orders := frametest.Table("orders", props{"shop": 3, "number": 1, "customer": 9})
	onEach(t, servers, func(t *testing.T, s server) {
		f := s.with(t, shop)
		_, _, err := f.write(frame.Plan{Mode: frame.Create}, customers(props{"id": 3}))
		frametest.Fails(t, err, frame.ErrExists, "customers")
		_, _, err = f.write(frame.Plan{Mode: frame.Append}, frametest.Table("names", props{"name": "x"}))
		frametest.Fails(t, err, frame.ErrExists, "view")

		// The table's own key serves, and its foreign keys set the order.
		counts := f.load(frame.Upsert, orders, customers(props{"id": 2, "name": "Bob"}, props{"id": 9, "name": "Cy"}))
		equal(t, counts["customers"], frame.Counts{Produced: 2, Written: 1, Merged: 1})
		equal(t, f.load(frame.Update, customers(props{"id": 1, "name": "A"}, props{"id": 5, "name": "E"}))["customers"],
			frame.Counts{Produced: 2, Merged: 1, Skipped: 1})
		f.shows("SELECT * FROM customers ORDER BY id", "1|A;2|Bob;9|Cy")

		_, _, err = f.write(frame.Plan{Mode: frame.Replace}, customers(props{"id": 9, "name": "Di"}))
		frametest.Fails(t, err, frame.ErrConflict, "foreign keys of orders")
		f.load(frame.Replace, frametest.Table("parcels", props{"a": 3, "b": 1}), orders, customers(props{"id": 9, "name": "Di"}))
		f.shows("SELECT * FROM names", "Di")
		_, _, err = f.write(frame.Plan{Mode: frame.Replace}, frametest.Table("parcels", props{"weight": 1.5}))
		frametest.Fails(t, err, frame.ErrConflict, `it has no column "weight"`)
		f.shows("SELECT * FROM parcels", "3|1")
		f.hasTables("customers", "orders", "parcels")
	})
}

func TestFailedLoadChangesNothing(t *testing.T) {
	onEach(t, servers, func(t *testing.T, s server) {
		f := s.with(t, "CREATE TABLE checked (n INTEGER CHECK (n > 0)); INSERT INTO checked VALUES (1)")
		old := frametest.Vertices("person", props{"id": 1, "name": "Ada"})
		f.load(frame.Create, old)
		for _, mode := range []frame.Mode{frame.Replace, frame.Append} {
			_, _, err := f.write(frame.Plan{Mode: mode}, frametest.Vertices("person", props{"id": 2, "age": 3}), frametest.Vertices("city", props{"id": 1}),
				frametest.Table("checked", props{"n": -1}))
			frametest.Fails(t, err, frame.ErrData, `table "checked"`)
			f.holds(frame.Selection{}, old, frametest.Table("checked", props{"n": 1}))
			f.shows("SELECT * FROM person", "1|Ada")
			f.hasTables("checked", "graphferry_frames", "person")
		}
	})
}

func labelled(labels []string, rows ...props) frametest.Data {
	data := frametest.Vertices(labels[0], rows...)
	data.Riders, data.Common = labels[1:], slices.Sorted(slices.Values(labels))
	return data
}

func TestLabelsThatVary(t *testing.T) {
	onEach(t, servers, func(t *testing.T, s server) {
		f := s.with(t, "")
		f.load(frame.Create, labelled([]string{"Person", "Ac'tor"}, props{"id": 1}, props{"id": 2}))
		f.load(frame.Upsert, labelled([]string{"Person", "Writer"}, props{"id": 2}, props{"id": 3}))
		lines := func(sel frame.Selection) []string {
			got, err := frametest.Read(t.Context(), f.db, sel)
			must(t, err)
			return got.Lines()
		}
		all := []string{"(:Ac'tor:Person {id: 1})", "(:Ac'tor:Person:Writer {id: 2})", "(:Person:Writer {id: 3})"}
		frametest.EqualLines(t, lines(frame.Selection{}), all)
		frametest.EqualLines(t, lines(frame.Selection{Vertices: []string{"Ac'tor"}}), all[:2])
		frametest.EqualLines(t, lines(frame.Selection{Exclude: []string{"Ac'tor"}}), all[2:])
	})
}

func TestPartialRows(t *testing.T) {
	dated := func(rows ...props) frametest.Data {
		data := frametest.Vertices("person", rows...)
		data.Partial, data.LatestBy = true, "at"
		return data
	}
	onEach(t, servers, func(t *testing.T, s server) {
		f := s.with(t, "")
		f.load(frame.Create, dated(props{"id": 1, "at": 5, "name": "Ada", "town": "Rome"}, props{"id": 2, "at": 5, "name": "Bo"}))
		f.load(frame.Upsert, dated(props{"id": 1, "at": 6, "town": "Oslo"}, props{"id": 2, "at": 4, "name": "old", "town": "Bern"}))
		f.shows("SELECT * FROM person ORDER BY id", "1|6|Ada|Oslo;2|5|Bo|Bern")
		counts, _, err := f.write(frame.Plan{Mode: frame.Append},
			dated(props{"id": 1, "name": "Ada"}, props{"id": 2, "name": "other"}, props{"id": 3, "at": 1}))
		must(t, err)
		equal(t, counts["person"], frame.Counts{Produced: 3, Written: 1, Merged: 2})
		f.load(frame.Append, dated(props{"id": 1, "at": 7, "name": "Ada L"}, props{"id": 3, "name": "Cy"}))
		f.shows("SELECT id, at, name FROM person ORDER BY id", "1|7|Ada L;2|5|Bo;3|1|Cy")
		counts, _, err = f.write(frame.Plan{Mode: frame.Append, OnDuplicate: frame.DuplicateSkipSame},
			dated(props{"id": 1, "name": "Ada L"}, props{"id": 2, "at": 9, "name": "other"}))
		must(t, err)
		equal(t, counts["person"], frame.Counts{Produced: 2, Merged: 1, Rejected: 1})
	})
}

func TestTablesChangedByHand(t *testing.T) {
	onEach(t, servers, func(t *testing.T, s server) {
		f := s.with(t, "")
		people := frametest.Vertices("person", props{"id": 1})
		f.load(frame.Create, people, frametest.Edges("knows", people, people, props{"from": 1, "to": 1}))
		f.Must(t, "ALTER TABLE person ADD age INTEGER DEFAULT 3")
		f.holds(table("person"), frametest.Vertices("person", props{"id": 1, "age": 3}))
		f.Must(t, "DROP TABLE person; CREATE TABLE person (id VARCHAR(9)); INSERT INTO person VALUES ('x')")
		f.holds(frame.Selection{}, frametest.Table("person", props{"id": "x"}), frametest.Table("knows", props{"from": 1, "to": 1}))
	})
}

// begin starts a load, and writes each frame as a part.
func (f fixture) begin(db *odbcsrc.DB, id string, graph frametest.Graph) frame.Load {
	f.Helper()
	plan, err := db.Fit(f.Context(), frame.Plan{ID: id, Mode: frame.Create, Frames: graph.Frames()})
	must(f.T, err)
	load, err := db.Begin(f.Context(), plan, func(r frame.Reject) error { return errors.New(r.Reason) })
	must(f.T, err)
	for _, data := range graph {
		at, err := load.Claim(f.Context(), data.Name)
		if must(f.T, err); at[0].Chunks > 0 {
			continue
		}
		_, err = frametest.WriteRows(f.Context(), memory.DefaultAllocator, load, at[0], data, nil)
		must(f.T, err)
		_, err = frametest.WriteRows(f.Context(), memory.DefaultAllocator, load, at[0], data, nil) // a retry of a write whose reply was lost
		frametest.Fails(f.T, err, frame.ErrConflict, "")
	}
	return load
}

func TestLoadsOutliveTheirProcess(t *testing.T) {
	graph := frametest.Graph{frametest.Vertices("person", props{"id": 1})}
	onEach(t, servers, func(t *testing.T, s server) {
		f, id := s.with(t, ""), rand.Text()
		first := open(t, odbcsrc.Config{ConnectionString: f.ConnectionString})
		abandoned := f.begin(first, "abandoned", graph)
		must(t, abandoned.Close())
		stale := f.begin(first, id, graph)
		second := f.begin(f.db, id, graph)
		outcome, err := second.Commit(t.Context())
		must(t, errors.Join(err, second.Close()))
		equal(t, outcome.Counts["person"], frame.Counts{Produced: 1, Written: 1})
		_, err = stale.Commit(t.Context())
		frametest.Fails(t, err, frame.ErrConflict, "committed or discarded")
		f.holds(frame.Selection{}, graph...)
		f.hasTables("graphferry_frames", "person")
	})
}

func TestMending(t *testing.T) {
	people := frametest.Nodes("person", props{frame.IDColumn: 1})
	onEach(t, servers, func(t *testing.T, s server) {
		f := s.with(t, "")
		edges := frametest.Edges("knows", people, people, props{"from": 1, "to": 1}, props{"from": 1, "to": 8}, props{"from": 9, "to": 8})
		load := f.begin(f.db, rand.Text(), frametest.Graph{people, edges}).(frame.MendableLoad)
		must(t, load.Mend(t.Context(), "person", func(missing []int64) ([]int64, error) {
			equal(t, fmt.Sprint(missing), "[8 9]")
			return missing, nil
		}))
		outcome, err := load.Commit(t.Context())
		must(t, err)
		equal(t, outcome.Counts["knows"], frame.Counts{Produced: 3, Written: 1, Skipped: 2})
	})
}

func TestManyRejects(t *testing.T) {
	rows := make([]props, 3000)
	for i := range rows {
		rows[i] = props{"id": i % 10, "n": i}
	}
	onEach(t, everyDriver, func(t *testing.T, s server) {
		f := s.with(t, "")
		_, reasons, err := f.write(frame.Plan{Mode: frame.Create}, frametest.Vertices("person", rows...))
		must(t, err)
		equal(t, len(reasons), 2990)
		f.shows("SELECT MAX(n) FROM person", "9")
	})
}
