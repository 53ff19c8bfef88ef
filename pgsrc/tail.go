package pgsrc

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/sqldb"
	"github.com/graphferry/graphferry/internal/lib/sqldb/dialect"
	"github.com/graphferry/graphferry/journal"
)

// tail reads the log through a replication slot and a publication, which have one name.
type tail struct {
	*driver
	name    string
	dialect *dialect.Dialect

	conn *conn
	decoder
	// received is how far the log is read, settled how far snapshots have shown it, and confirmed how far the target has it.
	received, settled, confirmed pglogrepl.LSN
	heard                        time.Time
}

// Tail is the log as the watchers of a name have it.
func (v *driver) Tail(name string, d *dialect.Dialect) sqldb.Tail {
	return &tail{driver: v, name: name, dialect: d}
}

// connect has keys printed as the other sessions print them.
func (t *tail) connect(ctx context.Context) error {
	t.Close()
	settings := t.settings.Copy()
	maps.Copy(settings.RuntimeParams, map[string]string{
		"replication": "database", "intervalstyle": "iso_8601", "extra_float_digits": "3", "bytea_output": "hex", "statement_timeout": "0",
	})
	opened, err := (&driver{settings: settings}).Connect(ctx, t.dialect)
	if err == nil {
		t.conn = opened.(*conn)
	}
	return err
}

func (t *tail) Close() {
	if t.conn != nil {
		t.conn.Close()
		t.conn = nil
	}
}

// inUse makes an outage of a slot that is taken, as it is for a moment after its reader has ended.
func inUse(err error) error {
	if said, ok := errors.AsType[*dialect.Error](err); ok && said.State == "55006" {
		return frame.Errorf(frame.ErrUnavailable, "the stream is still running, so stop its copy or its server first (PostgreSQL says: %s)", said.Message)
	}
	return err
}

func (t *tail) Restart(ctx context.Context, q sqldb.Query, tables []*sqldb.Watched, begin func() error) (string, error) {
	t.Close()
	if _, err := t.dropSlot(q); err != nil {
		return "", err
	}
	names := t.named(tables)
	published, err := t.isPublished(q, names)
	for _, statement := range t.publishing(names) {
		if err == nil && !published {
			_, err = q(statement)
		}
	}
	if err == nil {
		err = t.connect(ctx)
	}
	if err != nil {
		return "", err
	}
	defer t.Close() // its snapshot lasts as long as the transaction that has taken it over
	options := pglogrepl.CreateReplicationSlotOptions{Mode: pglogrepl.LogicalReplication, SnapshotAction: "EXPORT_SNAPSHOT"}
	slot, err := pglogrepl.CreateReplicationSlot(ctx, t.conn.pg, t.name, "pgoutput", options)
	if err != nil {
		return "", t.conn.failure(ctx, err)
	}
	if err = begin(); err == nil {
		_, err = q(fmt.Sprintf(t.dialect.ImportSnapshot, slot.SnapshotName))
	}
	return slot.ConsistentPoint, err
}

func (t *tail) Open(ctx context.Context, q sqldb.Query, tables []*sqldb.Watched, position string) error {
	rows, err := q(`SELECT confirmed_flush_lsn <= ?::pg_lsn AND ?::pg_lsn <= pg_current_wal_lsn(), wal_status = 'lost' OR restart_lsn IS NULL
		FROM pg_replication_slots WHERE slot_name = ? AND database = current_database()`, position, position, t.name)
	switch {
	case err != nil:
		return err
	case len(rows) == 0:
		return journal.Stale("the replication slot %s is gone", t.name)
	case rows[0][1] == "t":
		return journal.Stale("the server has given up the replication slot %s, and dropped its log", t.name)
	case rows[0][0] != "t":
		return journal.Stale("the replication slot %s is not at the position where the stream stopped", t.name)
	}
	from, err := pglogrepl.ParseLSN(position)
	if err == nil {
		err = awaitFlush(q)
	}
	if err == nil {
		err = t.connect(ctx)
	}
	if err != nil {
		return err
	}
	t.decoder, t.received, t.settled, t.confirmed, t.heard = newDecoder(tables), from, from, from, time.Now()
	options := pglogrepl.StartReplicationOptions{PluginArgs: []string{"proto_version '1'", "publication_names '" + t.name + "'"}}
	if err := pglogrepl.StartReplication(ctx, t.conn.pg, t.name, from, options); err != nil {
		return frame.Errorf(frame.ErrUnavailable, "reading the replication slot %s: %s", t.name, err)
	}
	return nil
}

// awaitFlush waits until the log has the transactions that have committed without waiting for it, which takes at most three of the writer's naps.
func awaitFlush(q sqldb.Query) error {
	rows, err := q("SELECT pg_current_wal_insert_lsn(), (SELECT setting FROM pg_settings WHERE name = 'wal_writer_delay')")
	if err != nil {
		return err
	}
	nap, _ := strconv.Atoi(rows[0][1])
	for until := time.Now().Add(3 * time.Duration(nap) * time.Millisecond); time.Now().Before(until); time.Sleep(10 * time.Millisecond) {
		if flushed, err := q("SELECT pg_current_wal_flush_lsn() >= ?::pg_lsn", rows[0][0]); err != nil || flushed[0][0] == "t" {
			return err
		}
	}
	return nil
}

// readUntil takes messages until it has enough, or for a time.
func (t *tail) readUntil(ctx context.Context, longest time.Duration, enough func() bool) error {
	socket := t.conn.pg.Conn()
	if err := socket.SetReadDeadline(time.Now().Add(longest)); err != nil {
		return sqldb.Lost(err)
	}
	defer context.AfterFunc(ctx, func() { _ = socket.SetReadDeadline(time.Now()) })() // a socket that is closed has ended the read
	for !enough() && !t.Full() {
		message, err := t.conn.pg.ReceiveMessage(context.Background()) // which spares each message the watching of a context
		if errors.Is(err, os.ErrDeadlineExceeded) || pgconn.Timeout(err) {
			break
		} else if err != nil {
			return t.conn.failure(ctx, err)
		} else if err := t.take(message); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (t *tail) take(message pgproto3.BackendMessage) error {
	switch message := message.(type) {
	case *pgproto3.ErrorResponse:
		if strings.HasPrefix(message.Code, "57") || strings.HasPrefix(message.Code, "53") {
			return frame.Errorf(frame.ErrUnavailable, "reading the log: %s", message.Message)
		}
		return journal.Stale("the log cannot be read: %s", message.Message)
	case *pgproto3.CopyDone, *pgproto3.CommandComplete:
		return sqldb.Lost(errors.New("the server has ended the replication connection"))
	case *pgproto3.CopyData:
		t.heard = time.Time{}
		if message.Data[0] == pglogrepl.PrimaryKeepaliveMessageByteID {
			alive, err := pglogrepl.ParsePrimaryKeepaliveMessage(message.Data[1:])
			if t.received = max(t.received, alive.ServerWALEnd); err != nil || !alive.ReplyRequested {
				return err
			}
			return t.report(false)
		}
		data, err := pglogrepl.ParseXLogData(message.Data[1:])
		if err != nil {
			return err
		}
		end, err := t.decode(data.WALData)
		t.received = max(t.received, end)
		return err
	}
	return nil
}

func (t *tail) Wait(ctx context.Context, longest time.Duration) error {
	return t.readUntil(ctx, longest, t.Changed)
}

func (t *tail) Look(ctx context.Context, q sqldb.Query, begin func() error) (sight sqldb.Sight, err error) {
	if err := begin(); err != nil {
		return sight, err
	}
	rows, err := q("SELECT pg_current_snapshot(), pg_current_wal_flush_lsn()")
	if err != nil {
		return sight, err
	}
	horizon, err := pglogrepl.ParseLSN(rows[0][1])
	reached := func() bool { return t.received >= horizon && !t.Midway() }
	for nap := time.Millisecond; err == nil && !reached() && !t.Full(); nap = min(2*nap, time.Second) {
		if err = t.readUntil(ctx, nap, reached); err == nil && !reached() {
			err = t.ping(ctx)
		}
	}
	if err != nil {
		return sight, err
	}
	sight.Behind = !reached()
	sight.Changes = t.Take(visibleIn(rows[0][0]), func(done mark) { t.settled = done.end })
	if t.Empty() {
		t.settled = t.received
	}
	sight.Position = t.settled.String()
	return sight, nil
}

// ping asks how far the server has read, and gives up on one that has been silent for too long.
func (t *tail) ping(ctx context.Context) error {
	if t.heard.IsZero() {
		t.heard = time.Now()
	} else if limit := frame.StallLimit(ctx); limit > 0 && time.Since(t.heard) > limit {
		return sqldb.Lost(errors.New("the server has stopped sending its log"))
	}
	return t.report(true)
}

func (t *tail) report(ask bool) error {
	status := pglogrepl.StandbyStatusUpdate{WALWritePosition: t.confirmed, ReplyRequested: ask}
	if err := pglogrepl.SendStandbyStatusUpdate(context.Background(), t.conn.pg, status); err != nil {
		return sqldb.Lost(err)
	}
	return nil
}

func (t *tail) Confirm(position string) (err error) {
	if t.confirmed, err = pglogrepl.ParseLSN(position); err != nil {
		return err
	}
	return t.report(false)
}

// visibleIn tells which committed transactions a snapshot has. It is written as xmin:xmax:running,…, and the log has 32 bits of each.
func visibleIn(snapshot string) func(mark) bool {
	var ids []uint32
	for text := range strings.FieldsFuncSeq(snapshot, func(r rune) bool { return r == ':' || r == ',' }) {
		id, _ := strconv.ParseUint(text, 10, 64)
		ids = append(ids, uint32(id))
	}
	return func(m mark) bool { return int32(m.xid-ids[1]) < 0 && !slices.Contains(ids[2:], m.xid) }
}
