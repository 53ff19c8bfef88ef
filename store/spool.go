package store

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// Spool opens temporary stores, for connector.Spool. Each is in memory up to its
// cap, and beyond that in a folder of its own, under [TempDir] or else the system's.
func Spool(options ...Option) frame.OpenSpool {
	var c config
	for _, option := range options {
		option(&c)
	}
	return func(ctx context.Context) (frame.Spool, error) {
		dir, err := os.MkdirTemp(c.tempDir, "graphferry-spool-")
		if err != nil {
			return nil, err
		}
		s, err := Open(ctx, "", append(slices.Clip(options), TempDir(dir), func(c *config) { c.readOnly = false })...)
		if err != nil {
			return nil, errors.Join(err, os.Remove(dir))
		}
		return spool{s, dir}, nil
	}
}

type spool struct {
	*Store
	dir string
}

func (s spool) Close() error { return errors.Join(s.Store.Close(), os.RemoveAll(s.dir)) }
