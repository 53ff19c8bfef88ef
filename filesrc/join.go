package filesrc

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/graphferry/graphferry/frame"
)

var errNoLoad = frame.Errorf(frame.ErrConflict, "the folder has no such load: it has ended, another has taken its place, or the folder is not on a shared disk")

// Sharing says that files check no keys.
func (s *Files) Sharing() frame.Sharing { return frame.Sharing{Unchecked: true} }

// Join attaches to an unfinished load, beside other processes.
func (s *Files) Join(_ context.Context, plan frame.Plan, _ func(frame.Reject) error) (frame.Load, error) {
	staging, err := s.staging()
	if err != nil {
		return nil, err
	}
	l := &load{Files: s, plan: plan, dir: filepath.Join(staging, digest(plan.ID))}
	if !exists(filepath.Join(l.dir, planName)) {
		return nil, errNoLoad
	}
	return joined{l}, nil
}

// joined keeps other processes from a part while it moves that part's cursor.
type joined struct{ *load }

func (l joined) Claim(ctx context.Context, part frame.Part) (frame.Cursor, error) {
	return l.locked(ctx, part.ID, func() (frame.Cursor, error) { return l.load.Claim(ctx, part) })
}

func (l joined) Write(ctx context.Context, from frame.Cursor, chunk frame.Chunk) (frame.Cursor, error) {
	return l.locked(ctx, from.Part, func() (frame.Cursor, error) { return l.load.Write(ctx, from, chunk) })
}

func (l joined) locked(ctx context.Context, part string, move func() (frame.Cursor, error)) (frame.Cursor, error) {
	lock := flock.New(l.statePath(part)+".lock", flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); errors.Is(err, fs.ErrNotExist) {
		return frame.Cursor{}, errNoLoad
	} else if err != nil {
		return frame.Cursor{}, err
	}
	defer lock.Close()
	return move()
}
