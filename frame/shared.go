package frame

import "context"

// SharedSink is a sink whose loads several processes can fill at once, with no
// [Spool]. Such a plan has [Plan.Shared], and Fit refuses what that rules out.
type SharedSink interface {
	Sink
	Sharing() Sharing
	// Join attaches to a load that Begin has started in any process. It starts none, and
	// fails with [ErrConflict] if the load has ended. To close it changes nothing for the others.
	//
	// Without [Traits.Positions] a joined load knows only its own writes:
	// Commit stores and counts those, and does not end the load for the others.
	Join(ctx context.Context, plan Plan, reject func(Reject) error) (Load, error)
}

// Sharing is what a [SharedSink] does about the work that needs all rows at once.
type Sharing struct {
	// Merges says that it merges the rows of [Frame.Partial] frames, given all vertices before any edge.
	Merges bool
	// InOrder says that it merges them as they come, so they must come in the input's order.
	InOrder bool
	// Unchecked says that it looks for no duplicate key or missing end. It is
	// [Traits.Atomic], so the caller can do that before the commit.
	Unchecked bool
}
