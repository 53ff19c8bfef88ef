package filesys

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
)

// Local is this machine's disks, and those that it shares with others.
var Local FS = local{}

type local struct{}

func (local) Stat(_ context.Context, name string) (fs.FileInfo, error) { return os.Stat(name) }

func (local) List(_ context.Context, dir string) ([]fs.DirEntry, error) { return os.ReadDir(dir) }

func (local) Open(_ context.Context, name string) (File, error) { return os.Open(name) }

func (local) MakeDir(_ context.Context, name string, mode fs.FileMode) error {
	return os.MkdirAll(name, mode)
}

func (local) Move(_ context.Context, from, to string) error { return os.Rename(from, to) }

func (local) Remove(_ context.Context, name string) error { return unlessAbsent(os.Remove(name)) }

func (local) Extend(_ context.Context, name string, offset int64, mode fs.FileMode, write func(io.Writer) error) (int64, error) {
	out, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, mode) // Windows cannot truncate a file that is open to append
	if err != nil {
		return 0, err
	}
	syncing := &syncingWriter{file: out}
	syncing.syncs.SetLimit(1)
	buffered := bufio.NewWriterSize(syncing, 64<<10)
	if info, statErr := out.Stat(); statErr == nil && info.Size() < offset {
		err = LostRows(name)
	} else if err = out.Truncate(offset); err == nil {
		if _, err = out.Seek(offset, io.SeekStart); err == nil {
			err = write(buffered)
		}
	}
	err = errors.Join(err, buffered.Flush(), syncing.syncs.Wait(), out.Sync())
	size, seekErr := out.Seek(0, io.SeekEnd)
	return size, errors.Join(err, seekErr, out.Close())
}

// syncingWriter has the disk store the start of a large file while the rest is written, which leaves little to wait for at its end.
type syncingWriter struct {
	file     *os.File
	unsynced int
	syncs    errgroup.Group
}

func (w *syncingWriter) Write(p []byte) (int, error) {
	if w.unsynced += len(p); w.unsynced >= 8<<20 && w.syncs.TryGo(w.file.Sync) {
		w.unsynced = 0
	}
	return w.file.Write(p)
}

func (local) Lock(ctx context.Context, name string, work func() error) error {
	lock, err := lockOf(name)
	if err != nil {
		return err
	}
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	return work()
}
