package connector

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/graphferry/graphferry/frame"
)

// retry runs work until it succeeds, fails for good, or has used up the retries.
// Work calls progressed to earn them back.
func (s settings) retry(ctx context.Context, work func(progressed func()) error) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: s.firstPause, RandomizationFactor: 0.2, Multiplier: 2, MaxInterval: 30 * time.Second}
	for failures := 0; ; failures++ {
		err := work(func() { failures = 0; pauses.Reset() })
		switch {
		case err != nil && ctx.Err() != nil:
			return ctx.Err()
		case !errors.Is(err, frame.ErrUnavailable):
			return err
		case s.retries == 0:
			return err
		case failures >= s.retries:
			return fmt.Errorf("%w (gave up after %d tries)", err, failures+1)
		}
		pause := pauses.NextBackOff()
		s.progress(Retrying{err, pause})
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// final makes an error one that is not tried again.
func final(err error, why string) error {
	if errors.Is(err, frame.ErrUnavailable) {
		return fmt.Errorf("%s; %s", err.Error(), why)
	}
	return err
}

// limited gives a context the stall limit, if an option has set one.
func (s settings) limited(ctx context.Context) context.Context {
	if s.stallLimit == nil {
		return ctx
	}
	return frame.WithStallLimit(ctx, *s.stallLimit)
}
