package mysqlsrc

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"strconv"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/zeebo/xxh3"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/sqldb"
	"github.com/graphferry/graphferry/internal/lib/sqldb/dialect"
	"github.com/graphferry/graphferry/journal"
)

// tail reads the binary log as a replica does, and makes nothing on the server. A position is a set of transactions' global IDs.
type tail struct {
	server
	name    string
	dialect *dialect.Dialect
	status  [][]string

	syncer *replication.BinlogSyncer
	events *replication.BinlogStreamer
	decoder
	// settled has the transactions whose rows a snapshot has shown.
	settled mysql.GTIDSet
}

// Tail is the log as the watchers of a name have it.
func (v server) Tail(name string, d *dialect.Dialect) sqldb.Tail {
	return &tail{server: v, name: name, dialect: d, decoder: decoder{keys: map[*sqldb.Watched][]keyColumn{}}}
}

func (t *tail) isMariaDB() bool { return t.dialect.Name == mysql.MariaDBFlavor }

func (t *tail) ids(q sqldb.Query, query string, args ...any) (mysql.GTIDSet, error) {
	rows, err := q(query, args...)
	if err != nil {
		return nil, err
	}
	return mysql.ParseGTIDSet(t.dialect.Name, rows[0][0])
}

// logged has the transactions that are in the log. MySQL counts one only once others can see it.
func (t *tail) logged(q sqldb.Query) (mysql.GTIDSet, error) {
	if t.isMariaDB() {
		return t.ids(q, "SELECT @@GLOBAL.gtid_binlog_pos")
	}
	return t.ids(q, "SELECT @@GLOBAL.gtid_executed")
}

// snapshot begins a transaction. It has all that is in MySQL's set, or before MariaDB's place in the log.
func (t *tail) snapshot(q sqldb.Query, begin func() error) (set mysql.GTIDSet, place mysql.Position, err error) {
	if !t.isMariaDB() {
		if set, err = t.logged(q); err == nil {
			err = begin()
		}
		return set, place, err
	}
	if err := begin(); err != nil {
		return nil, place, err
	}
	rows, err := q("SHOW STATUS LIKE 'binlog_snapshot_%'")
	if err != nil {
		return nil, place, err
	}
	offset, err := strconv.ParseUint(rows[1][1], 10, 32)
	return nil, mysql.Position{Name: rows[0][1], Pos: uint32(offset)}, err
}

func (t *tail) Restart(_ context.Context, q sqldb.Query, _ []*sqldb.Watched, begin func() error) (string, error) {
	t.Close()
	set, place, err := t.snapshot(q, begin)
	if err == nil && set == nil {
		set, err = t.ids(q, "SELECT BINLOG_GTID_POS(?, ?)", place.Name, int64(place.Pos))
	}
	if err != nil {
		return "", err
	}
	return set.String(), nil
}

func (t *tail) Open(_ context.Context, q sqldb.Query, tables []*sqldb.Watched, position string) (err error) {
	if t.settled, err = mysql.ParseGTIDSet(t.dialect.Name, position); err != nil {
		return journal.Stale("the stream's position is in the log of another kind of server")
	}
	if all, err := t.logged(q); err != nil {
		return err
	} else if !all.Contain(t.settled) {
		return journal.Stale("the server lacks transactions that the graph has, as after a restore")
	}
	t.reset(tables, t.settled.Clone())
	return t.start(q, t.settled.Clone())
}

// start has the log sent from a position, over TLS if the other connections are.
func (t *tail) start(q sqldb.Query, from mysql.GTIDSet) error {
	t.Close()
	cipher, err := q("SHOW SESSION STATUS LIKE 'Ssl_cipher'")
	if err != nil {
		return err
	}
	config := replication.BinlogSyncerConfig{
		// A server ends the connection of a replica when another has its id.
		ServerID: uint32(xxh3.HashString(t.name)) | 1<<31, Flavor: t.dialect.Name, Localhost: "graphferry",
		Host: t.settings.Addr, User: t.settings.User, Password: t.settings.Passwd, TimestampStringLocation: time.UTC,
		Dialer: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return dial(ctx, t.settings.Net, t.settings.Addr)
		},
		Logger: slog.New(slog.DiscardHandler), RowsEventDecodeFunc: decodeRowsOf(t.tables),
		HeartbeatPeriod: time.Second, ReadTimeout: frame.DefaultStallLimit, DisableRetrySync: true, DiscardGTIDSet: true, EventCacheCount: 256,
	}
	if len(cipher) > 0 && cipher[0][1] != "" {
		config.TLSConfig = t.settings.TLS
	}
	t.syncer = replication.NewBinlogSyncer(config)
	t.events, err = t.syncer.StartSyncGTID(from)
	return t.failure(err)
}

// The server's errors for a position that it cannot send its log from, and for a login that may not read that.
const errNoLog, errNoRight, errNoLogin = 1236, 1227, 1045

func (t *tail) failure(err error) error {
	switch said, ok := errors.AsType[*mysql.MyError](err); {
	case err == nil:
		return nil
	case ok && said.Code == errNoLog:
		return journal.Stale("the server no longer has the log from where the stream stopped: %s", said.Message)
	case ok && (said.Code == errNoRight || said.Code == errNoLogin):
		return sqldb.NeedsSteps(t.dialect, []string{t.grant()})
	}
	return sqldb.Lost(err)
}

func (t *tail) Close() {
	if t.syncer != nil {
		t.syncer.Close()
		t.syncer = nil
	}
}

// readUntil takes events until it has enough, or the context ends.
func (t *tail) readUntil(ctx context.Context, enough func() bool) error {
	for !enough() && !t.Full() {
		event, err := t.events.GetEvent(ctx)
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return t.failure(err)
		} else if err := t.decode(event); err != nil {
			return err
		}
	}
	return nil
}

func (t *tail) Wait(ctx context.Context, longest time.Duration) error {
	within, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	if err := t.readUntil(within, t.Changed); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return ctx.Err()
}

func (t *tail) Look(ctx context.Context, q sqldb.Query, begin func() error) (sight sqldb.Sight, err error) {
	seen, place, err := t.snapshot(q, begin)
	if err != nil {
		return sight, err
	}
	horizon, err := t.logged(q)
	if err != nil {
		return sight, err
	}
	// A server that has nothing to send says so each second. It then has transactions that are not in its log, as after an import.
	const mostBeats = 5
	t.beats = 0
	reached := func() bool { return !t.Midway() && t.read.Contain(horizon) }
	if err := t.readUntil(ctx, func() bool { return reached() || t.beats == mostBeats }); err != nil {
		return sight, err
	} else if t.beats == mostBeats {
		return sight, journal.Stale("the server has transactions that are not in its log")
	}
	visible := func(m mark) bool { return m.start.Compare(place) <= 0 }
	if seen != nil {
		all := seen.Contain(t.read)
		visible = func(m mark) bool { return all || seen.Contain(m.addTo(new(mysql.NewMysqlGTIDSet()))) }
	}
	sight.Behind = !reached()
	sight.Changes = t.Take(visible, func(done mark) { done.addTo(t.settled) })
	sight.Position = t.settled.String()
	return sight, nil
}

// Confirm has nothing to tell, as the server keeps its log for a time of its own.
func (t *tail) Confirm(string) error               { return nil }
func (t *tail) Drop(sqldb.Query) ([]string, error) { return nil, nil }
func (t *tail) Held(sqldb.Query) (int64, error)    { return 0, nil }
