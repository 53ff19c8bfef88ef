package frame

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
)

// Sink is somewhere that frames go.
type Sink interface {
	// Traits says what the target can do and hold.
	Traits() Traits
	// Fit returns the plan as the target would carry it out, or the reason why it
	// would not. It may rename frames and columns, but keeps their order and
	// types. It changes nothing in the target.
	Fit(ctx context.Context, plan Plan) (Plan, error)
	// Begin starts the load of a fitted plan, or attaches to the unfinished load
	// that has its ID. The load hands each row that the target sets aside to
	// reject, and fails with any error that reject returns.
	Begin(ctx context.Context, plan Plan, reject func(Reject) error) (Load, error)
}

// NameOf says which database or file a target is, as [Source.Name] does. For a
// target that has no such method, it is the name in its traits.
func NameOf(target Sink) string {
	if named, ok := target.(interface{ Name() string }); ok {
		return named.Name()
	}
	return target.Traits().Name
}

// Traits is what a target declares about itself.
type Traits struct {
	// Name is what messages call the target, such as "the store".
	Name  string
	Modes []Mode
	// Atomic says that a load which does not commit leaves the target as it was.
	Atomic bool
	// Positions says that a chunk and its cursor are stored together or not at
	// all. Without it, a write of unknown outcome fails the transfer.
	Positions bool
	// Exclusive says that one process at a time writes to the target.
	Exclusive bool
	// Graph says that the target holds nodes and relationships, and no frames.
	Graph bool
	// Indexes says that the target builds [Plan.Indexes], as any with Graph does.
	Indexes bool
	// Merges says that the target merges the rows of [Frame.Partial] frames, and takes
	// edges before their vertices. For any other, a [Spool] does that.
	Merges bool
	// Risk tells whether the target may change values of a column. Nil says that it holds everything.
	Risk func(Column) (Risk, bool)
	// Spool tells whether the target wants a plan's rows to pass through a [Spool],
	// if the transfer has one. [Plan.Spooled] says that they do.
	Spool func(Plan) bool
}

// Risk is a way in which a target changes some values.
type Risk struct {
	// Kind is the word that accepts the loss, such as "float32" or "zone".
	Kind string
	// Reason completes "the target …", such as "has no 64-bit float".
	Reason string
	// Count counts the values in a column that would change.
	Count func(arrow.Array) int
}

// Load is one transfer into a target. Claim and Write may overlap for different
// parts; no other calls overlap. It ends with a Commit that succeeds, Abort or
// Close; after that, Abort and Close do nothing.
type Load interface {
	// Claim returns where a part stands, and makes earlier cursors of it fail with [ErrConflict].
	Claim(ctx context.Context, part Part) (Cursor, error)
	// Write stores a chunk, and returns the cursor after it. It does not keep the chunk.
	Write(ctx context.Context, at Cursor, chunk Chunk) (Cursor, error)
	// Seal says that every part of a stage is written. It is called for stage 0, then 1.
	Seal(ctx context.Context, stage int) error
	// Commit publishes the load.
	Commit(ctx context.Context) (Outcome, error)
	// Abort discards the load. If the target cannot, the error says what stands.
	Abort(ctx context.Context) error
	// Close lets go of the load, and leaves it to be attached to again.
	Close() error
}

// MendableLoad is a load that can be completed from a [LiveSource], after its
// edges are written and before they are sealed.
type MendableLoad interface {
	Load
	// MissingEnds lists the ids that edges refer to and a vertex frame keyed by [ID] lacks.
	MissingEnds(ctx context.Context, frame string) ([]int64, error)
	// SkipEdges drops the edges of those vertices, and counts them as skipped.
	SkipEdges(ctx context.Context, frame string, ids []int64) error
}

// Outcome is what a committed load did.
type Outcome struct {
	Counts Tally
	// Notes tell the user of anything else, such as frames that were retired.
	Notes []string
}
