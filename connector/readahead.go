package connector

import (
	"context"
	"iter"

	"golang.org/x/time/rate"

	"github.com/graphferry/graphferry/frame"
)

// readAhead reads the next chunk while the last is written, no faster than pace, which may be nil.
func readAhead(ctx context.Context, pace *rate.Limiter, read func(context.Context) iter.Seq2[frame.Chunk, error]) iter.Seq2[frame.Chunk, error] {
	return frame.Stream(func(emit func(frame.Chunk) error) error {
		ctx, cancel := context.WithCancel(ctx)
		chunks := make(chan frame.Chunk)
		var readErr error
		go func() {
			defer close(chunks)
			for chunk, err := range read(ctx) {
				if readErr = err; err != nil {
					return
				}
				chunk.Retain()
				chunks <- chunk
				if readErr = wait(ctx, pace, chunk.Rows()); readErr != nil {
					return
				}
			}
		}()
		defer func() {
			cancel()
			for chunk := range chunks {
				chunk.Release()
			}
		}()
		for chunk := range chunks {
			err := emit(chunk)
			chunk.Release()
			if err != nil {
				return err
			}
		}
		return readErr
	})
}

func wait(ctx context.Context, pace *rate.Limiter, rows int) error {
	for pace != nil && rows > 0 {
		step := min(rows, pace.Burst())
		if err := pace.WaitN(ctx, step); err != nil {
			return err
		}
		rows -= step
	}
	return ctx.Err()
}
