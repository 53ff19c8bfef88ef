package connector

import (
	"context"
	"errors"
	"time"

	"github.com/graphferry/graphferry/frame"
)

// StallLimit is how long a server may neither answer a call nor be seen at work on it, before
// the connection counts as lost. Zero waits for ever. Without it the context's limit holds,
// which is also that of opening a back end and of its own calls: see [frame.WithStallLimit].
func StallLimit(limit time.Duration) Option { return func(s *settings) { s.stallLimit = &limit } }

// limited gives a context the stall limit, if an option has set one.
func (s settings) limited(ctx context.Context) context.Context {
	if s.stallLimit == nil {
		return ctx
	}
	return frame.WithStallLimit(ctx, *s.stallLimit)
}

// shrinkIfStalling halves the batches when one stalls twice running, as one does that
// takes a slow link longer than the limit.
func (p *partCopy) shrinkIfStalling(err error) {
	if !errors.Is(err, frame.ErrStalled) {
		return
	}
	if p.stalledAt == p.at.Chunks+1 && p.halvings.Load() < maxHalvings {
		p.halvings.Add(1)
	}
	p.stalledAt = p.at.Chunks + 1
}

// maxHalvings bounds how far batches shrink after stalls.
const maxHalvings = 5
