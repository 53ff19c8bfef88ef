package roundtrip

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/graphferry/graphferry/internal/dev/testserver"
)

const ordersModel = `inputs:
  - table: orders
    vertices:
      o: {label: Order, key: [id], properties: [note]}
      c: {label: City, key: {name: city}}
    edges:
      - {type: TO, from: o, to: c}
  - table: large
    sql: SELECT id FROM orders WHERE id > ? AND city <> '?'
    vertices:
      l: {label: Large, key: [id]}
  - table: all
    sql: SELECT count(*) AS n FROM orders
    vertices:
      n: {label: Total, key: [n]}
`

func TestSyncChangedBy(t *testing.T) {
	for name, open := range map[string]func(testing.TB) *testserver.SQLDatabase{
		"PostgreSQL": testserver.EmptyPostgres, "MariaDB": testserver.EmptyMariaDB,
	} {
		t.Run(name, func(t *testing.T) {
			db, dir, temp := open(t), t.TempDir(), t.TempDir()
			must(t, os.WriteFile(filepath.Join(dir, "model.yaml"), []byte(ordersModel), 0o600))
			pair := []string{db.URL(), filepath.Join(dir, "graph.duckdb"), "--model", filepath.Join(dir, "model.yaml"), "--param", "1=3"}
			sync := slices.Concat([]string{"copy"}, pair, []string{"--mode", "sync", "--temp-dir", temp, "--changed-by"})
			night := func(says string, statements ...string) {
				t.Helper()
				db.Must(t, strings.Join(statements, ";\n")+";")
				exits(t, 0, append(sync, "orders=at"), says)
				run(t, append([]string{"verify"}, pair...)...)
			}
			zoned := map[string]string{"PostgreSQL": "with time zone"}[name]
			night("was read whole", "CREATE TABLE orders (id int PRIMARY KEY, city varchar(9), note text, at timestamp(6) "+zoned+" NULL)",
				`INSERT INTO orders VALUES (1, 'Oslo', 'a', '2020-01-01'), (2, 'Rome', 'b', '2020-01-02'), (3, 'Oslo', 'c', '2020-01-03'),
				(4, 'Oslo', 'd', '2020-01-08 10:00:00.5'), (5, 'Oslo', 'e', NULL), (6, 'Oslo', 'f', '2020-01-04')`)
			night("all keys were read, and 3 whole rows", "DELETE FROM orders WHERE id = 2",
				"UPDATE orders SET city = 'Bern', note = NULL, at = '2020-01-05' WHERE id = 1", // as by a long transaction
				"UPDATE orders SET note = 'again' WHERE id IN (4, 5)")
			night("was read whole", "ALTER TABLE orders ADD more int", "UPDATE orders SET note = 'unseen' WHERE id = 3")
			exits(t, 1, append(sync, "order=at"), "table for --changed-by")
			exits(t, 2, append(sync, "orders=time"), "column of orders")
			exits(t, 2, append(sync, "orders=at", "--param", "2=3"), "has the parameter 2")
		})
	}
}
