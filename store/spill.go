package store

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/gofrs/flock"

	"github.com/graphferry/graphferry/frame"
)

const (
	// DefaultMaxSpill caps what a query spills to disk, unless the store is larger than a quarter of it.
	DefaultMaxSpill  = 4 << 30
	spillPerStore    = 4
	spillPrefix      = "graphferry-spill-"
	spillLockSuffix  = ".lock"
	spillCheckPeriod = 50 * time.Millisecond
)

// spill is the folder for what does not fit in memory. Each process has its own, as DuckDB gives its
// files the same names in all. A lock beside it tells a folder in use from one whose process was killed.
type spill struct {
	dir  string
	lock *flock.Flock
	// store is the store's path, and users counts those that have it open, under spills.
	store string
	users int
}

// spills has the folder of each store's file, since all who open one in a process share a DuckDB.
var spills = struct {
	sync.Mutex
	byStore map[string]*spill
}{byStore: map[string]*spill{}}

func besideStore(path string) string { return path + ".tmp" }

// openSpill makes the folder under tempDir, or else beside the store, or else where the system has temporary files.
func openSpill(path, tempDir string) (s *spill, err error) {
	spills.Lock()
	defer spills.Unlock()
	if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); path != "" && err == nil {
		path = filepath.Join(folder, filepath.Base(path))
	}
	if s = spills.byStore[path]; s != nil {
		s.users++
		return s, nil
	}
	if tempDir != "" {
		s, err = newSpill(tempDir)
	} else if path != "" {
		s, _ = newSpill(besideStore(path)) // a reader may have no right to write there
	}
	if s == nil && err == nil {
		s, err = newSpill(os.TempDir())
	}
	if err != nil {
		return nil, frame.Errorf(frame.ErrUsage, "there is no folder for temporary files: set --temp-dir to one that you can write to (%w)", err)
	}
	if s.store = path; path != "" {
		spills.byStore[path] = s
	}
	return s, nil
}

// newSpill tries again when another process has removed the empty parent, or the lock before it was taken.
func newSpill(parent string) (_ *spill, err error) {
	const tries = 5
	sweep(parent)
	for range tries {
		dir := filepath.Join(parent, spillPrefix+rand.Text())
		s := &spill{dir: dir, lock: flock.New(dir + spillLockSuffix), users: 1}
		if err = os.Mkdir(parent, 0o777); err != nil && !errors.Is(err, os.ErrExist) {
			return nil, err
		}
		if err = s.lock.Lock(); err == nil {
			_, err = os.Stat(s.lock.Path())
		}
		if err == nil {
			err = os.Mkdir(dir, 0o700)
		}
		if err == nil {
			return s, nil
		}
		s.remove()
	}
	return nil, err
}

// sweep removes the folders of processes that were killed.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent) // with no such folder there are none
	for _, entry := range entries {
		if name, isLock := strings.CutSuffix(entry.Name(), spillLockSuffix); isLock && strings.HasPrefix(name, spillPrefix) {
			left := spill{dir: filepath.Join(parent, name), lock: flock.New(filepath.Join(parent, entry.Name()))}
			if free, _ := left.lock.TryLock(); free {
				left.remove()
			}
		}
	}
}

// remove keeps the lock's file for a later sweep, if the folder stays.
func (s *spill) remove() {
	if os.RemoveAll(s.dir) == nil {
		if runtime.GOOS == "windows" { // which removes no file that is open
			s.lock.Close()
		}
		_ = os.Remove(s.lock.Path())
	}
	s.lock.Close()
}

// shared reports whether the process has the store open more than once.
func (s *spill) shared() bool {
	spills.Lock()
	defer spills.Unlock()
	return s.users > 1
}

func (s *spill) close() {
	spills.Lock()
	defer spills.Unlock()
	if s.users--; s.users > 0 {
		return
	}
	delete(spills.byStore, s.store)
	if s.remove(); filepath.Dir(s.dir) == besideStore(s.store) {
		_ = os.Remove(besideStore(s.store)) // unless another process has its folder there
	}
}

func (s *spill) size() (bytes int64) {
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil { // DuckDB removes files as it goes
			bytes += info.Size()
		}
	}
	return bytes
}

// limitSpill gives a query a context that ends, with a cause, once the spill has grown by more than the cap.
// DuckDB's own cap would hold for loads too, whose spill is in step with their rows.
func (s *Store) limitSpill(ctx context.Context) (_ context.Context, stop func()) {
	limit := s.maxSpill
	if limit == 0 {
		limit = DefaultMaxSpill
		if info, err := os.Stat(s.path); err == nil {
			limit = max(limit, spillPerStore*info.Size())
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	go func(least int64) {
		for ticks := time.Tick(spillCheckPeriod); ctx.Err() == nil; <-ticks {
			size := s.spill.size()
			if least = min(least, size); size-least > limit {
				cancel(frame.Errorf(frame.ErrExhausted, "the query was ended after it wrote %s of temporary files: narrow it down, or raise --max-spill",
					humanize.IBytes(uint64(limit))))
			}
		}
	}(s.spill.size())
	return ctx, func() { cancel(nil) }
}
