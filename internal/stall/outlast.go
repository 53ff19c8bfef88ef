package stall

import (
	"context"
	"errors"

	"github.com/cenkalti/backoff/v5"

	"github.com/graphferry/graphferry/frame"
)

// Outlast repeats work after a lost connection, for a few seconds. It is for the steps
// of a load that are safe to repeat, within a call that the connector cannot repeat whole.
func Outlast(ctx context.Context, work func() error) error {
	const tries = 5
	_, err := backoff.Retry(ctx, func() (none struct{}, err error) {
		if err = work(); err != nil && !errors.Is(err, frame.ErrUnavailable) {
			err = backoff.Permanent(err)
		}
		return none, err
	}, backoff.WithMaxTries(tries), backoff.WithMaxElapsedTime(0))
	return err
}
