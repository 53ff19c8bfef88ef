package frame

import (
	"context"
	"errors"
	"time"
)

// DefaultStallLimit is the stall limit of a context that was given none.
const DefaultStallLimit = 2 * time.Minute

// ErrStalled is the cause of an [ErrUnavailable] whose connection stayed open, and said nothing.
var ErrStalled = errors.New("the connection has stalled")

type stallLimitKey struct{}

// WithStallLimit sets how long a back end waits for a server that neither answers a call nor
// is seen to work on it. Work that the server shows has no limit. Zero waits for ever.
func WithStallLimit(ctx context.Context, limit time.Duration) context.Context {
	return context.WithValue(ctx, stallLimitKey{}, limit)
}

// StallLimit is what [WithStallLimit] has set, or else the default.
func StallLimit(ctx context.Context) time.Duration {
	if limit, set := ctx.Value(stallLimitKey{}).(time.Duration); set {
		return limit
	}
	return DefaultStallLimit
}
