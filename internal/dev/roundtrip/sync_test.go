package roundtrip

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/internal/dev/testserver"
	"github.com/graphferry/graphferry/store"
)

// synced is a target, and the syncs into it.
type synced struct {
	*testing.T
	target connector.Engine
}

func (s synced) copy(source string, g frametest.Graph, options ...connector.Option) (connector.Report, error) {
	return connector.Copy(s.Context(), g.Source(source), s.target, append(options, connector.Spool(store.Spool()))...)
}

func (s synced) first(g frametest.Graph) {
	s.Helper()
	_, err := s.copy("shop", g, connector.Mode(frame.Sync))
	must(s, err)
}

// sync checks what a sync does to each frame, as "name added changed deleted unchanged", and that its dry run has said so.
func (s synced) sync(g frametest.Graph, want ...string) {
	s.Helper()
	options := []connector.Option{connector.Mode(frame.Sync), connector.Spool(store.Spool())}
	preview, err := connector.DryRun(s.Context(), g.Source("shop"), s.target, options...)
	must(s, err)
	report, err := s.copy("shop", g, options...)
	must(s, err)
	got := changes(report.Changes)
	if want != nil && !slices.Equal(got, want) {
		s.Errorf("the sync has made the changes %q, want %q", got, want)
	}
	if foreseen := changes(preview.Changes); !slices.Equal(foreseen, got[:len(foreseen)]) || len(foreseen) < len(g) {
		s.Errorf("the dry run has the changes %q, and the sync %q", foreseen, got)
	}
	again, err := s.copy("shop", g, options...)
	must(s, err)
	if total := again.Total(); total.Written+total.Changed+total.Deleted > 0 {
		s.Errorf("a second sync has made the changes %q", changes(again.Changes))
	}
}

func changes(all []connector.Change) (texts []string) {
	for _, c := range all {
		texts = append(texts, fmt.Sprint(c.Frame, " ", c.Added, c.Changed, c.Deleted, c.Unchanged))
	}
	return texts
}

// add is someone else's load.
func (s synced) add(mode frame.Mode, g frametest.Graph) {
	s.Helper()
	_, err := s.copy("analyst", g, connector.Mode(mode))
	must(s, err)
}

func (s synced) holds(want ...frametest.Data) {
	s.Helper()
	got, err := frametest.Read(s.Context(), s.target, frame.Selection{})
	must(s, err)
	frametest.Equal(s, got, want)
}

func people(rows ...props) frametest.Data { return frametest.Vertices("Person", rows...) }

func knows(ends frametest.Data, rows ...props) frametest.Data {
	return frametest.Edges("KNOWS", ends, ends, rows...)
}

func edge(from, to int, rest ...any) props {
	row := props{"from": from, "to": to}
	for pair := range slices.Chunk(rest, 2) {
		row[pair[0].(string)] = pair[1]
	}
	return row
}

func numbered(from, to int) frametest.Data {
	rows := []props{}
	for id := from; id < to; id++ {
		rows = append(rows, props{"id": id, "name": "x"})
	}
	return people(rows...)
}

var syncCases = map[string]func(synced){
	"rows come, change and go": func(s synced) {
		first := people(props{"id": 1, "name": "Ada", "age": 36}, props{"id": 2, "name": "Bo", "age": 7},
			props{"id": 3, "name": "Cy"}, props{"id": 4})
		s.sync(frametest.Graph{first, knows(first, edge(1, 2, "since", 1), edge(2, 3, "since", 2), edge(4, 1, "since", 3), edge(1, 4, "since", 4))},
			"Person 4 0 0 0", "KNOWS 4 0 0 0")
		s.add(frame.Update, frametest.Graph{people(props{"id": 1, "score": 0.5}, props{"id": 4, "score": 1.5})})
		s.add(frame.Append, frametest.Graph{frametest.Edges("LIKE", first, first, edge(1, 3), edge(1, 2))})
		next := people(props{"id": 1, "name": "ADA ", "age": 36}, props{"id": 2, "name": "Bo"}, props{"id": 4}, props{"id": 5, "name": "Ed"})
		edges := []props{edge(1, 2), edge(2, 5, "since", 2), edge(4, 1, "since", 3), edge(1, 1, "since", 4)}
		s.sync(frametest.Graph{next, knows(next, edges...)}, "Person 1 2 1 1", "KNOWS 2 1 2 1", "LIKE 0 0 1 0")
		want := people(props{"id": 1, "name": "ADA ", "age": 36, "score": 0.5}, props{"id": 2, "name": "Bo"}, props{"id": 4, "score": 1.5},
			props{"id": 5, "name": "Ed"})
		s.holds(want, knows(want, edges...), frametest.Edges("LIKE", want, want, edge(1, 2)))
	},
	"parallel edges": func(s synced) {
		ends, long := numbered(1, 4), strings.Repeat("long ", 500)
		note := func(from, to int, text any) props { return edge(from, to, "note", text) }
		s.first(frametest.Graph{ends, knows(ends, note(1, 2, "a"), note(1, 2, "b"), note(1, 2, nil),
			note(2, 1, "c"), note(2, 1, "c"), note(2, 1, "c"),
			note(3, 3, "d"), note(1, 3, long+"e"), note(1, 3, long+"f"), note(1, 3, long+"e"), note(3, 1, "g"))})
		s.add(frame.Update, frametest.Graph{knows(ends, edge(1, 2, "note", "a", "w", 1), edge(3, 1, "note", "g", "w", 2)).Matching("note")})
		rest := []props{note(1, 2, "B"), note(1, 2, nil), note(2, 1, "c"), note(2, 1, "c"), note(3, 3, "d"), note(3, 3, "d"),
			note(1, 3, long+"f"), note(1, 3, long+"e"), note(1, 3, long+"f")}
		s.sync(frametest.Graph{ends, knows(ends, append(rest, note(1, 2, "a"), note(3, 1, "h"))...)}, "Person 0 0 0 3", "KNOWS 3 1 3 7")
		s.holds(ends, knows(ends, append(rest, edge(1, 2, "note", "a", "w", 1), edge(3, 1, "note", "h", "w", 2))...))
	},
	"edges with a key": func(s synced) {
		ends := numbered(1, 3)
		bill := func(to, number, sum int) props { return edge(1, to, "bill", number, "sum", sum) }
		s.first(frametest.Graph{ends, knows(ends, bill(2, 1, 10), bill(2, 2, 20), bill(2, 3, 30), bill(2, 4, 40)).Matching("bill")})
		next := knows(ends, bill(2, 1, 10), bill(2, 2, 21), bill(1, 3, 30), bill(2, 5, 50)).Matching("bill")
		s.sync(frametest.Graph{ends, next}, "Person 0 0 0 2", "KNOWS 2 1 2 1")
		s.holds(ends, next)
	},
	"ids mean nothing": func(s synced) {
		named := func(names ...string) frametest.Data {
			var rows []props
			for id, name := range names {
				rows = append(rows, props{frame.IDColumn: id, "name": name})
			}
			return frametest.Nodes("Person", rows...).Matching("name")
		}
		first, next := named("Ada", "Bo", "Cy"), named("Di", "Bo", "Ada")
		s.first(frametest.Graph{first, knows(first, edge(0, 1), edge(1, 2))})
		s.sync(frametest.Graph{next, knows(next, edge(2, 1), edge(1, 2), edge(0, 2))}, "Person 1 0 1 2", "KNOWS 2 0 1 1")
		s.holds(next, knows(next, edge(2, 1), edge(1, 2), edge(0, 2)))
	},
	"the source loses a property, a type and a label": func(s synced) {
		first, city := people(props{"id": 1, "name": "Ada", "nick": "A"}, props{"id": 2, "name": "Bo"}), frametest.Vertices("City", props{"id": 1})
		s.first(frametest.Graph{first, city, knows(first, edge(1, 2, "since", 1)), frametest.Edges("IN", first, city, edge(1, 1))})
		next := people(props{"id": 1, "name": "Ada"}, props{"id": 2, "name": "Bo"})
		s.sync(frametest.Graph{next, knows(next, edge(1, 2))})
		s.holds(next, knows(next, edge(1, 2)))
	},
	"a value takes another type": func(s synced) {
		s.first(frametest.Graph{people(props{"id": 1, "zip": 1, "x": 0.5}, props{"id": 2, "zip": 2, "x": 0.0})})
		next := people(props{"id": 1, "zip": "1", "x": 0.5}, props{"id": 2, "zip": 2, "x": 0.0})
		s.sync(frametest.Graph{next}, "Person 0 1 0 1")
		s.holds(next)
	},
	"labels": func(s synced) {
		labelled := func(labels ...[]any) frametest.Data {
			d := numbered(0, len(labels))
			d.Columns = append(d.Columns, frame.Column{Name: frame.LabelsColumn, Type: frame.Text.Type().List(), Role: frame.Labels})
			for i, own := range labels {
				d.Rows[i] = append(d.Rows[i], append(own, "Person"))
				for _, label := range own {
					d.Riders = slices.Compact(slices.Sorted(slices.Values(append(d.Riders, label.(string)))))
				}
			}
			return d
		}
		s.first(frametest.Graph{labelled([]any{"Admin"}, []any{"Guest"}, nil)})
		s.add(frame.Upsert, frametest.Graph{labelled([]any{"Flagged"})})
		s.sync(frametest.Graph{labelled(nil, nil, []any{"Admin"})}, "Person 0 3 0 0")
		s.holds(labelled([]any{"Flagged"}, nil, []any{"Admin"}))
	},
	"vertices that have just a key go too": func(s synced) {
		first, next := people(props{"id": 1}, props{"id": 2}), people(props{"id": 1})
		s.first(frametest.Graph{first, knows(first, edge(1, 2))})
		s.add(frame.Update, frametest.Graph{people(props{"id": 1, "score": 1})})
		s.sync(frametest.Graph{next, knows(next, edge(1, 1))}, "Person 0 0 1 1", "KNOWS 1 0 1 0")
		s.holds(people(props{"id": 1, "score": 1}), knows(next, edge(1, 1)))
	},
	"the ends that another source describes stay": func(s synced) {
		theirs, ends := numbered(1, 4), people(props{"id": 1}, props{"id": 2})
		s.add(frame.Sync, frametest.Graph{theirs})
		s.first(frametest.Graph{ends, knows(ends, edge(1, 2), edge(2, 1))})
		s.sync(frametest.Graph{ends, knows(ends, edge(1, 2))}, "Person 0 0 0 0", "KNOWS 0 0 1 1")
		s.holds(theirs, knows(ends, edge(1, 2)))
	},
	"another source's rows": func(s synced) {
		s.add(frame.Sync, frametest.Graph{numbered(1, 4)})
		_, err := s.copy("shop", frametest.Graph{numbered(1, 3)}, connector.Mode(frame.Sync))
		frametest.Fails(s, err, frame.ErrConflict, "another source")
		s.holds(numbered(1, 4))
		_, err = s.copy("shop", frametest.Graph{numbered(1, 3)}, connector.Mode(frame.Sync), connector.Force())
		must(s, err)
		s.sync(frametest.Graph{numbered(1, 2)}, "Person 0 0 1 1")
	},
	"the guard": func(s synced) {
		s.first(frametest.Graph{numbered(0, 210)})
		none := numbered(0, 1)
		none.Rows = nil
		for text, source := range map[string]frametest.Data{"has no rows": none, "106 of the 210 rows of Person": numbered(106, 400)} {
			options := []connector.Option{connector.Mode(frame.Sync), connector.Spool(store.Spool())}
			_, err := connector.DryRun(s.Context(), frametest.Graph{source}.Source("shop"), s.target, options...)
			frametest.Fails(s, err, frame.ErrConflict, text)
			_, err = s.copy("shop", frametest.Graph{source}, options...)
			frametest.Fails(s, err, frame.ErrConflict, text)
		}
		s.holds(numbered(0, 210))
		_, err := s.copy("shop", frametest.Graph{numbered(300, 302)}, connector.Mode(frame.Sync), connector.MaxDeletes("210"))
		must(s, err)
		s.holds(numbered(300, 302))
	},
	"a table": func(s synced) {
		stock := func(rows ...props) frametest.Data {
			table := frametest.Table("stock", rows...)
			table.Key = []string{"sku"}
			return table
		}
		s.first(frametest.Graph{stock(props{"sku": "a", "n": 1}, props{"sku": "A", "n": 2}, props{"sku": "b", "n": 3})})
		s.sync(frametest.Graph{stock(props{"sku": "a", "n": 2}, props{"sku": "A", "n": 2}, props{"sku": "b ", "n": 3})}, "stock 1 1 1 1")
	},
	"rows with no key": func(s synced) {
		_, err := s.copy("shop", frametest.Graph{frametest.Nodes("Person", props{frame.IDColumn: 1, "name": "Ada"})}, connector.Mode(frame.Sync))
		frametest.Fails(s, err, frame.ErrUsage, "--key Person=PROPERTY, or use --mode replace")
	},
}

func TestSync(t *testing.T) {
	for name, open := range map[string]func(t *testing.T) string{
		"store":      func(t *testing.T) string { return filepath.Join(t.TempDir(), "graph.duckdb") },
		"PostgreSQL": func(t *testing.T) string { return testserver.EmptyPostgres(t).URL() },
		"MariaDB":    func(t *testing.T) string { return testserver.EmptyMariaDB(t).URL() },
		"SQLite":     func(t *testing.T) string { return "odbc:" + testserver.EmptySQLite(t).ConnectionString },
		"Neo4j":      func(t *testing.T) string { return testserver.EmptyNeo4j(t, testserver.Neo4j5).URL() },
	} {
		t.Run(name, func(t *testing.T) {
			for name, run := range syncCases {
				t.Run(name, func(t *testing.T) { run(synced{t, opened(t, open(t))}) })
			}
		})
	}
}

func opened(t *testing.T, text string) connector.Engine {
	end, err := endpoint.Open(t.Context(), text, endpoint.Write)
	must(t, err)
	t.Cleanup(func() { must(t, end.Close()) })
	sink, err := end.Sink()
	must(t, err)
	return sink.(connector.Engine)
}

// TestSyncIntoUsersTables has the database enforce foreign keys, ignore letter case and keep a column of its own.
func TestSyncIntoUsersTables(t *testing.T) {
	for name, open := range map[string]func(testing.TB) *testserver.SQLDatabase{
		"PostgreSQL": testserver.EmptyPostgres, "MariaDB": testserver.EmptyMariaDB,
	} {
		t.Run(name, func(t *testing.T) {
			db := open(t)
			db.Must(t, `CREATE TABLE team (id int PRIMARY KEY, name varchar(9), budget numeric(6, 2));
				CREATE TABLE staff (id int PRIMARY KEY, team int, boss int, remark varchar(9),
					FOREIGN KEY (team) REFERENCES team (id) ON DELETE CASCADE, FOREIGN KEY (boss) REFERENCES staff (id));
				INSERT INTO team VALUES (1, 'red', 5), (2, 'blue', 6), (4, 'grey', 7);
				INSERT INTO staff VALUES (1, 2, NULL, 'kept'), (2, 2, NULL, NULL);`)
			s := synced{t, opened(t, db.URL())}
			team := func(id int, name string, budget int) props { return props{"id": id, "name": name, "budget": budget} }
			teams := frametest.Table("team", team(1, "RED", 5), team(3, "green", 6), team(4, "grey", 7))
			_, err := s.copy("shop", frametest.Graph{teams}, connector.Mode(frame.Sync))
			frametest.Fails(t, err, frame.ErrData, `table "staff" refers to them by team, in 2 of its rows`)
			s.sync(frametest.Graph{teams, frametest.Table("staff", props{"id": 1, "team": 3, "boss": 3}, props{"id": 3, "team": 1})},
				"team 1 1 1 1", "staff 1 1 1 0")
			got := db.Must(t, "SELECT concat(name, ' ', boss, ' ', remark) FROM staff JOIN team ON team.id = team WHERE staff.id = 1;")
			if !strings.Contains(got, "green 3 kept") {
				t.Errorf("the first of the staff is %q", got)
			}
		})
	}
}
