package mysqlsrc

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/sqldb"
	"github.com/graphferry/graphferry/internal/lib/sqldb/dialect"
)

// DB is a MySQL or MariaDB database: a [frame.Source] and a [frame.Sink]. It is safe for concurrent use.
type DB = sqldb.DB

// Open connects to a database, and finds out which of the two it is. The caller closes it.
func Open(ctx context.Context, config Config) (*DB, error) {
	u, err := sqldb.ParseURL(config.URL, Schemes...)
	if err != nil {
		return nil, err
	}
	settings, err := config.settings(u)
	if err != nil {
		return nil, err
	}
	return sqldb.Open(ctx, server{settings}, config.Allocator, u.Limits)
}

type server struct{ settings *mysql.Config }

func (v server) Name() string {
	name := url.URL{Scheme: Schemes[0], Host: v.settings.Addr, Path: "/" + v.settings.DBName}
	if v.settings.Net == "unix" {
		name.Host, name.RawQuery = "", "socket="+v.settings.Addr
	}
	return name.String()
}

func (v server) Dialect(ctx context.Context) (*dialect.Dialect, error) {
	c, err := v.Connect(ctx, dialect.For("MySQL"))
	if err != nil {
		return nil, err
	}
	defer c.Close()
	version, err := c.Text(ctx, "SELECT VERSION()")
	if err != nil {
		return nil, sqldb.LoginError(v, dialect.For("MySQL"), err, true)
	}
	d := *dialect.For("MySQL " + version[0][0])
	// A part is one statement, which takes as long as its target does.
	timeLimit := map[string]string{"mariadb": "max_statement_time", "mysql": "max_execution_time"}[d.Name]
	d.Session = append(slices.Clip(d.Session), "SET autocommit = 1, "+timeLimit+" = 0")
	d.Streaming, d.NoCancel, d.ODBC = dialect.ByDriver, true, dialect.ODBC{}
	return &d, nil
}

func (v server) Connect(ctx context.Context, d *dialect.Dialect) (sqldb.Conn, error) {
	connector, err := mysql.NewConnector(v.settings)
	if err != nil {
		return nil, frame.Errorf(frame.ErrUsage, "the settings for MySQL: %w", err)
	}
	opened, err := connector.Connect(ctx)
	if err == nil {
		return &conn{raw: opened.(rawConn), dialect: d}, nil
	}
	switch said, ok := errors.AsType[*mysql.MySQLError](err); {
	case ok:
		err = errorOf(said)
	case errors.Is(err, mysql.ErrNoTLS):
		err = frame.Errorf(frame.ErrDenied, "the server does not offer TLS, which ssl-mode asks for")
	case errors.Is(err, mysql.ErrCleartextPassword):
		err = frame.Errorf(frame.ErrDenied, "the server needs this user's password in clear text: add enable-cleartext-plugin=true")
	case errors.Is(err, mysql.ErrUnknownPlugin), errors.Is(err, mysql.ErrOldPassword):
		err = frame.Errorf(frame.ErrDenied, "this user logs in by a method that graphferry lacks: use another, or odbc:")
	default:
		err = sqldb.NotReached(err)
	}
	return nil, sqldb.LoginError(v, d, err, v.settings.Passwd != "")
}

func errorOf(said *mysql.MySQLError) error {
	return &dialect.Error{State: cmp.Or(strings.Trim(string(said.SQLState[:]), "\x00"), "HY000"), Native: int(said.Number), Message: said.Message}
}

// dial gives the driver a larger buffer than its own, which would take a system call for every few rows.
func dial(ctx context.Context, network, address string) (net.Conn, error) {
	const bufferBytes = 128 << 10
	socket, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return buffered{socket, bufio.NewReaderSize(socket, bufferBytes)}, nil
}

type buffered struct {
	net.Conn
	reader *bufio.Reader
}

func (b buffered) Read(out []byte) (int, error) { return b.reader.Read(out) }
