package journal

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/graphferry/graphferry/frame"
)

// ErrStale is the cause of an error after which only a fresh reading of all rows brings a graph up to date.
var ErrStale = errors.New("the log does not have all the changes")

type staleError struct{ error }

func (e staleError) Unwrap() []error { return []error{e.error, ErrStale} }

// Stale is an [ErrStale] whose text is just its reason.
func Stale(format string, args ...any) error {
	return staleError{frame.Errorf(frame.ErrConflict, format, args...)}
}

// Database is a source whose log tells which rows have changed. Their values are then read from the tables, as those of a copy are.
type Database interface {
	frame.Source
	// Watch checks the server's settings and the login's rights, and changes nothing. The caller closes the watcher.
	Watch(ctx context.Context, list Watchlist) (Watcher, error)
	// Unwatch removes what the watchers of a name have made on the server, and lists that.
	Unwatch(ctx context.Context, name string) (removed []string, err error)
	// Held counts the bytes of log that the server keeps for the sake of a name.
	Held(ctx context.Context, name string) (int64, error)
}

// Watchlist says what a watcher is for.
type Watchlist struct {
	// Name is that of whatever the server keeps for it. It has lowercase letters, digits and underscores.
	Name      string
	Namespace string
	// Tables are as the database has described them. All says that any table which is added to the namespace is wanted too.
	Tables                []frame.Frame
	All                   bool
	BatchRows, BatchBytes int
}

// Watcher follows the log for some tables. It is for one goroutine, and after an error it is only closed.
type Watcher interface {
	// Check refuses tables that cannot be followed, or not without harm. It says what Restart will make on the server, if anything.
	Check(ctx context.Context) (makes string, err error)
	// Restart lets go of the log so far, and gives the moment from which it is kept.
	Restart(ctx context.Context) (Moment, error)
	// Open goes on from the position of a moment.
	Open(ctx context.Context, from Place) error
	// Wait returns once a row has changed, or else after a time.
	Wait(ctx context.Context, longest time.Duration) error
	// Next gives the present moment, with the rows that have changed since the last.
	Next(ctx context.Context, find Finder) (Moment, error)
	// Confirm lets the server drop its log up to a place, which the target has stored.
	Confirm(at Place) error
	Close()
}

// Place is a place in a database's log.
type Place struct {
	Position string `json:"position"`
	// Layout is a digest of the tables' definitions there.
	Layout string `json:"layout"`
}

// Finder lists the IDs of a table's rows that may have had any of some values in a column, which is the first of a foreign key.
// The values are integers, ASCII text in any letter case, or bytes in hexadecimal.
type Finder func(ctx context.Context, table int, column string, values []string) ([]string, error)

// Moment is a snapshot of a database. A row has an ID, which is text that is made of its primary key.
type Moment struct {
	// Changed has, for each table, the IDs of the rows that may differ from those of the moment before, each once.
	Changed [][]string
	// Place is where the log goes on once those are dealt with. Behind says that more are waiting there.
	Place  Place
	Behind bool
	// Read yields those of a table's rows that have some IDs, or with nil all.
	// A chunk has at most one batch, which has the rows' IDs in a further, last column.
	Read func(ctx context.Context, table int, ids []string) iter.Seq2[frame.Chunk, error]
	// Close ends the snapshot. It may be called twice.
	Close func()
}
