package sqldb

import (
	"context"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/sqldb/cell"
	"github.com/graphferry/graphferry/internal/lib/sqldb/dialect"
)

// LoginLimit is how long a server may take over a login.
const LoginLimit = 30 * time.Second

// Driver is a way to reach one database.
type Driver interface {
	// Name says which database this is, without any secret.
	Name() string
	// Dialect finds out what the database speaks, adapted to the driver.
	Dialect(ctx context.Context) (*dialect.Dialect, error)
	// Connect makes a connection, in which each statement commits by itself. Its error has its kind.
	Connect(ctx context.Context, d *dialect.Dialect) (Conn, error)
}

// Conn is a connection, for one goroutine at a time.
//
// A statement's parameters are question marks, and an argument is nil, a string, []byte, int64 or float64.
// What the database refuses, and a connection that is lost, is a [*dialect.Error]. When its context ends,
// a call has [stall.Grace] to stop the server's work, and the connection is then only closed.
type Conn interface {
	// Exec runs a statement, and counts the rows that it changed.
	Exec(ctx context.Context, sql string, args ...any) (int64, error)
	// Text runs a query, and reads all of its result. Null is empty.
	Text(ctx context.Context, sql string, args ...any) ([][]string, error)
	// Describe lists the columns of a query. It runs the query only if that is known to be empty.
	Describe(ctx context.Context, sql string, args []any, empty bool) ([]dialect.Column, error)
	// Read runs a query whose columns are the sources', and puts its rows in the block. It calls flush when that
	// is full or has the last rows, and stops if that fails. The block is then another, of an earlier call or new.
	Read(ctx context.Context, sql string, args []any, sources []cell.Source, block *cell.Block, flush func() error) error
	// Insert adds a range of rows to a table, which is given as "table (columns)".
	Insert(ctx context.Context, into string, columns []*cell.Values, from, to int) error

	Begin(ctx context.Context) error
	Commit(ctx context.Context) error
	Rollback(ctx context.Context) error
	// Close undoes what is not committed, and does not wait long for the server.
	Close()
}

// ErrOtherColumns is the error of a [Conn.Read] whose result is not as its sources say.
var ErrOtherColumns = frame.Errorf(frame.ErrConflict, "its columns have changed since the transfer began")

// Cataloguer is a connection that answers where its dialect has no query.
type Cataloguer interface {
	// LookUp gives the rows that the query would. It takes as many of a schema and a table as that does.
	LookUp(ctx context.Context, topic Topic, schema, table string) ([][]string, error)
}

// Topic names one of the queries of [dialect.Catalog].
type Topic int

// The topics. Presence asks for anything that shows the database to be there.
const (
	Presence Topic = iota
	CurrentSchema
	Schemas
	Tables
	PrimaryKey
	ForeignKeys
	Referrers
	Indexes
)
