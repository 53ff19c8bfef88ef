package frame

import "context"

// FeedSink is a sink that a stream can write to exactly once.
//
// A stream's plan is fitted like any other. Its mode is [Append], its ID is the
// stream's name, and it has [Plan.Live]. No load of the target supersedes or discards a feed.
type FeedSink interface {
	Sink
	// Feeds lists the plans of a namespace's feeds, each as OpenFeed was last given it.
	Feeds(ctx context.Context, namespace string) ([]Plan, error)
	// OpenFeed creates the frames, columns and indexes that the target lacks, and
	// stores the plan. A feed that has its ID keeps its cursors, whatever its frames were.
	// Other processes may be writing to that feed, with other frames, or opening it.
	OpenFeed(ctx context.Context, plan Plan) (Feed, error)
	// DropFeed forgets a feed's plan and cursors. Its rows stay.
	DropFeed(ctx context.Context, namespace, id string) error
}

// Feed is a load that never ends, in which each write shows at once. Its calls do not overlap.
type Feed interface {
	// Claim returns where parts stand, once any write in flight has ended, and makes
	// their earlier cursors fail with [ErrConflict].
	Claim(ctx context.Context, parts []string) ([]Cursor, error)
	// Write stores batches and cursors in one transaction, and does not keep the batches.
	//
	// There is at most one batch for a frame, vertices come before edges, no key is null,
	// and no two rows of a [Frame.Partial] frame share an identity. Each cursor has its part's
	// Claim, and one more than its Chunks. Write returns them as they are stored: the
	// first has gained each batch's rows as produced, and as written or merged.
	//
	// It sets no row aside. If one cannot be stored, as when an edge lacks an end, it
	// stores nothing and fails with [ErrData]. After [ErrUnavailable], only Claim tells what was stored.
	Write(ctx context.Context, next []Cursor, batches []Batch) ([]Cursor, error)
	// Close lets go of the feed, which can be opened again.
	Close() error
}
