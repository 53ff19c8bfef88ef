package frame

import "context"

// Spool is a temporary, atomic store that can select the result of DuckDB's SQL.
// A load that passes through one reaches its target only once the source is read
// whole, with its keys and ends settled.
type Spool interface {
	Source
	ResumableSink
	// Keep lets go of a spool that has a name, and leaves what it holds.
	Keep() error
	// Close discards all that the spool holds.
	Close() error
}

// OpenSpool opens a spool. With no name it is empty. With one it outlasts its
// process, and holds what it held when it was last open.
type OpenSpool func(ctx context.Context, name string) (Spool, error)

// Always is a [Traits.Spool] for a target that wants every load spooled.
func Always(Plan) bool { return true }

// SettledSource is a source that may have no need of a [Spool].
type SettledSource interface {
	Source
	// Settled reports whether the scan's rows cannot change while they are read, no
	// key is null or comes twice, no edge dangles, and each frame's Rows is exact.
	Settled(scan Scan) bool
}
