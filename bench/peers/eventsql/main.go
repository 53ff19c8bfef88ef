// Command eventsql builds the graph of examples/events/model.yaml in a DuckDB file,
// with SQL and DuckDB's own settings. It takes the JSON Lines file and the database's.
package main

import (
	"database/sql"
	"fmt"
	"log"
	"os"

	_ "github.com/duckdb/duckdb-go/v2"
)

const (
	readEvents = `CREATE TEMP TABLE events AS FROM read_json($1, format = 'newline_delimited', columns = {
		kind: 'VARCHAR', sent: 'TIMESTAMPTZ', "from": 'STRUCT(address VARCHAR, name VARCHAR)', "to": 'VARCHAR[]', subject: 'VARCHAR'})`
	buildGraph = `
		CREATE TABLE Person AS SELECT email, arg_max(name, turn) AS name FROM (
			SELECT "from".address AS email, "from".name AS name, rowid AS turn FROM events
			UNION ALL SELECT unnest("to"), NULL, rowid FROM events) GROUP BY email;
		CREATE TEMP MACRO edges(wanted) AS TABLE
			SELECT "from".address AS source_email, unnest("to") AS target_email, sent AS "at", rowid + 1 AS "order", subject FROM events WHERE kind = wanted;
		CREATE TABLE EMAILED AS FROM edges('email');
		CREATE TABLE CHATTED_WITH AS FROM edges('chat');
		CREATE TABLE INVITED AS FROM edges('calendar');
		CHECKPOINT`
	countRows = `SELECT (SELECT count(*) FROM Person) + (SELECT count(*) FROM EMAILED) + (SELECT count(*) FROM CHATTED_WITH) + (SELECT count(*) FROM INVITED)`
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: eventsql EVENTS DATABASE")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(events, database string) error {
	db, err := sql.Open("duckdb", database)
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1) // temporary tables are a connection's own
	if _, err := db.Exec(readEvents, events); err != nil {
		return err
	}
	if _, err := db.Exec(buildGraph); err != nil {
		return err
	}
	var rows int64
	if err := db.QueryRow(countRows).Scan(&rows); err != nil {
		return err
	}
	_, err = fmt.Printf(`{"rows": %d}`, rows)
	return err
}
