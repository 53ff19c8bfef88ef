package pgsrc

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/sqldb"
	"github.com/graphferry/graphferry/internal/lib/sqldb/dialect"
	"github.com/graphferry/graphferry/internal/lib/sqltext"
)

// leastVersion is the first that publishes a table's partitions under its own name.
const leastVersion = 130000

func (t *tail) CheckServer(q sqldb.Query) error {
	rows, err := q(`SELECT current_setting('server_version_num'), current_setting('wal_level'), pg_is_in_recovery(), quote_ident(session_user),
		(SELECT rolsuper OR rolreplication OR EXISTS (SELECT FROM pg_roles r WHERE r.rolname = 'rds_replication' AND pg_has_role(r.oid, 'member'))
			FROM pg_roles WHERE rolname = session_user),
		current_setting('max_wal_senders')::int > 0 AND current_setting('max_replication_slots')::int >
			(SELECT count(*) FROM pg_replication_slots WHERE slot_name <> ?)`, t.name)
	if err != nil {
		return err
	}
	var steps []string
	row := rows[0]
	if version, _ := strconv.Atoi(row[0]); version < leastVersion {
		steps = append(steps, "upgrade it to PostgreSQL 13 or later")
	}
	if row[2] == "t" {
		steps = append(steps, "connect to the primary, as this is a standby")
	}
	if row[1] != "logical" {
		steps = append(steps, "run ALTER SYSTEM SET wal_level = logical, and restart the server (on Amazon RDS, set rds.logical_replication to 1)")
	}
	if row[5] != "t" {
		steps = append(steps, "raise max_replication_slots and max_wal_senders and restart the server, or drop a slot that is not used")
	}
	if row[4] != "t" {
		steps = append(steps, fmt.Sprintf("run ALTER ROLE %s REPLICATION (on Amazon RDS, GRANT rds_replication TO %[1]s)", row[3]))
	}
	return sqldb.NeedsSteps(t.dialect, steps)
}

func (t *tail) Describe(_ sqldb.Query, table *sqldb.Watched) error {
	table.Parts = sqltext.Mapped(table.Key, func(c dialect.Column) sqldb.KeyPart {
		// The log has what a type's own function prints, as concat does.
		return sqldb.KeyPart{Logged: "concat(" + t.dialect.Quote(table.Name, c.Name) + ")", Plain: func(logged string) string { return logged }}
	})
	return nil
}

func (t *tail) AtOnce() int { return 100_000 }

func (t *tail) Among(table *sqldb.Watched, keys [][]string) (condition string, args []any) {
	var columns, values []string
	for i, c := range table.Key {
		columns, values = append(columns, t.dialect.Quote(table.Name, c.Name)), append(values, fmt.Sprintf("CAST(k%d AS %s)", i, c.Declared))
		args = append(args, textArray(sqltext.Mapped(keys, func(key []string) string { return key[i] })))
	}
	names := make([]string, len(args))
	for i := range names {
		names[i] = fmt.Sprint("k", i)
	}
	lists := sqltext.Commas(slices.Repeat([]string{"?::text[]"}, len(args)))
	return fmt.Sprintf("(%s) IN (SELECT %s FROM unnest(%s) keys(%s))",
		sqltext.Commas(columns), sqltext.Commas(values), lists, sqltext.Commas(names)), args
}

var inArray = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func textArray(texts []string) string {
	return `{"` + strings.Join(sqltext.Mapped(texts, inArray.Replace), `","`) + `"}`
}

// named lists the tables as SQL has them, each once.
func (t *tail) named(tables []*sqldb.Watched) []string {
	names := sqltext.Mapped(tables, func(table *sqldb.Watched) string { return t.dialect.Quote(table.Schema, table.Name) })
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// trees starts a query that has in tree each table as root, with itself and each of its partitions as oid.
const trees = `WITH roots AS (SELECT to_regclass(name) AS root FROM unnest(?::text[]) name),
	tree AS (SELECT root, root AS oid FROM roots UNION SELECT root, relid FROM roots, pg_partition_tree(root)) `

// identified says that the log has the primary key of each row that goes from the table c. A table that has
// no identity refuses the application's own updates and deletes as soon as it is published.
const identified = `c.relreplident = 'f' OR EXISTS (SELECT FROM pg_index p, pg_index i WHERE p.indrelid = c.oid AND p.indisprimary
	AND i.indrelid = c.oid AND i.indimmediate AND i.indisvalid AND (i.indkey::int2[])[0:i.indnkeyatts - 1] @> (p.indkey::int2[])[0:p.indnkeyatts - 1]
	AND CASE c.relreplident WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END)`

func (t *tail) CheckTables(q sqldb.Query, tables []*sqldb.Watched) (string, error) {
	names := t.named(tables)
	rows, err := q(trees+`SELECT c.oid::regclass::text, c.relpersistence = 'p' AND c.relkind <> 'f', `+identified+`,
		EXISTS (SELECT FROM pg_index, pg_attribute WHERE indrelid = c.oid AND indisprimary AND attrelid = c.oid AND attnum = ANY (indkey)
			AND attgenerated <> ''),
		c.oid <> root OR pg_has_role(c.relowner, 'usage') AND has_database_privilege(current_database(), 'create')
		FROM tree JOIN pg_class c USING (oid) ORDER BY 1`, textArray(names))
	mayPublish := true
	for _, row := range rows {
		switch mayPublish = mayPublish && row[4] == "t"; {
		case row[1] != "t":
			return "", sqldb.CannotFollow(row[0], "it is not in the log. If it is unlogged, run ALTER TABLE %s SET LOGGED", row[0])
		case row[2] != "t":
			return "", sqldb.CannotFollow(row[0], "the log would not name its rows by their primary key. Run ALTER TABLE %s REPLICA IDENTITY FULL", row[0])
		case row[3] == "t":
			return "", sqldb.CannotFollow(row[0], "its primary key has a generated column, which the log leaves out. Use --mode sync alone")
		}
	}
	if err != nil {
		return "", err
	}
	if published, err := t.isPublished(q, names); err != nil {
		return "", err
	} else if !published && !mayPublish {
		return "", frame.Errorf(frame.ErrDenied, "only the owner of tables may publish their changes, and needs the CREATE right on the database. "+
			"Log in as the owner, or have the owner run once:\n  %s;", strings.Join(t.publishing(names), ";\n  "))
	}
	rows, err = q("SELECT active_pid FROM pg_replication_slots WHERE slot_name = ? AND active", t.name)
	if len(rows) > 0 {
		err = frame.Errorf(frame.ErrUnavailable, "another process is reading the replication slot %s, through the server's process %s", t.name, rows[0][0])
	}
	return "the replication slot and the publication " + t.name, err
}

func (t *tail) isPublished(q sqldb.Query, names []string) (bool, error) {
	rows, err := q(trees+`SELECT 1 FROM pg_publication p WHERE pubname = ? AND pubinsert AND pubupdate AND pubdelete AND pubtruncate AND pubviaroot
		AND ARRAY(SELECT root::oid FROM roots ORDER BY 1) = ARRAY(SELECT prrelid FROM pg_publication_rel r WHERE prpubid = p.oid
			AND to_jsonb(r) ->> 'prqual' IS NULL ORDER BY 1)`, textArray(names), t.name)
	return len(rows) > 0, err
}

func (t *tail) publishing(names []string) []string {
	name := t.dialect.Quote(t.name)
	return []string{
		"DROP PUBLICATION IF EXISTS " + name,
		"CREATE PUBLICATION " + name + " FOR TABLE " + sqltext.Commas(names) + " WITH (publish_via_partition_root)",
	}
}

// Layout has each table's file, which is another once its rows are rewritten, and the zone that times in keys are printed in.
func (t *tail) Layout(q sqldb.Query, tables []*sqldb.Watched) (string, error) {
	rows, err := q(trees+`SELECT concat(c.oid, ' ', c.relfilenode, c.relreplident, c.relrowsecurity,
			ARRAY(SELECT concat(attname, ' ', atttypid, ' ', atttypmod, ' ', attnum, ARRAY(SELECT enumlabel FROM pg_enum
					WHERE enumtypid IN (atttypid, (SELECT typelem FROM pg_type WHERE oid = atttypid)) ORDER BY oid))
				FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
			ARRAY(SELECT concat(indkey, indisprimary) FROM pg_index WHERE indrelid = c.oid AND (indisprimary OR indisreplident) ORDER BY 1))
		FROM tree JOIN pg_class c USING (oid)
		UNION ALL SELECT concat(p.xmin, ARRAY(SELECT oid FROM pg_publication_rel WHERE prpubid = p.oid ORDER BY 1)) FROM pg_publication p WHERE pubname = ?
		UNION ALL SELECT current_setting('TimeZone') ORDER BY 1`, textArray(t.named(tables)), t.name)
	return fmt.Sprint(rows), err
}

func (t *tail) dropSlot(q sqldb.Query) (dropped bool, err error) {
	rows, err := q("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = ? AND database = current_database()", t.name)
	return len(rows) > 0, inUse(err)
}

func (t *tail) Drop(q sqldb.Query) (removed []string, err error) {
	dropped, err := t.dropSlot(q)
	if err != nil {
		return nil, err
	} else if dropped {
		removed = append(removed, "the replication slot "+t.name)
	}
	rows, err := q("SELECT pg_has_role(pubowner, 'usage') FROM pg_publication WHERE pubname = ?", t.name)
	if err != nil || len(rows) == 0 || rows[0][0] != "t" { // another's is left to its owner
		return removed, err
	}
	_, err = q("DROP PUBLICATION " + t.dialect.Quote(t.name))
	return append(removed, "the publication "+t.name), err
}

func (t *tail) Held(q sqldb.Query) (int64, error) {
	rows, err := q("SELECT coalesce(max(pg_current_wal_lsn() - restart_lsn), 0) FROM pg_replication_slots WHERE slot_name = ?", t.name)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(rows[0][0], 10, 64)
}
