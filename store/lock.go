package store

import (
	"context"
	"errors"
	"math"
	"regexp"
	"runtime"
	"syscall"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/store/internal/duck"
)

// How long [Open] waits for a store that another process has.
const (
	DefaultLockWait               = 3 * time.Second
	Forever         time.Duration = math.MaxInt64
)

// ErrLocked is the cause of a [frame.ErrConflict] from a store that another process has open. A later try may find it free.
var ErrLocked = errors.New("it is locked")

// LockWait is how long [Open] waits for another process to close the store, unless its context ends first. Zero or less is not at all.
func LockWait(limit time.Duration) Option { return func(c *config) { c.lockWait = limit } }

// OnLocked is told when [Open] begins to wait, and for whom.
func OnLocked(tell func(path, holder string)) Option { return func(c *config) { c.onLocked = tell } }

var lockHolder = regexp.MustCompile(`(?:held in|already open in)\s+(.+? \(PID \d+\))`)

// openWhenFree tries again and again, as DuckDB cannot wait for its lock.
func (c config) openWhenFree(ctx context.Context, path string) (*duck.DB, error) {
	const firstPause, longestPause = 50 * time.Millisecond, 500 * time.Millisecond
	for began, pause := time.Now(), firstPause; ; pause = min(pause*5/4, longestPause) {
		db, err := duck.Open(path, c.settings())
		if !errors.Is(err, frame.ErrConflict) {
			return db, err
		}
		holder := "another process"
		if m := lockHolder.FindStringSubmatch(err.Error()); m != nil {
			holder = m[1]
		}
		left := c.lockWait - time.Since(began)
		if c.lockWait <= 0 || left <= 0 {
			return nil, frame.Errorf(frame.ErrConflict,
				"%w by %s: close it there, or try again when that has ended; --lock-wait 10m waits for it", ErrLocked, holder)
		} else if pause == firstPause && c.onLocked != nil {
			c.onLocked(path, holder)
		}
		select {
		case <-time.After(min(pause, left)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// isUnshared knows how Windows refuses even a look at a file that another process writes.
func isUnshared(err error) bool {
	const sharingViolation = syscall.Errno(32)
	return runtime.GOOS == "windows" && errors.Is(err, sharingViolation)
}
