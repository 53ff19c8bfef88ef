// Package durable keeps the records that processes on several machines share, so that a crash leaves none half written.
// They are in a folder on a shared disk, or in a bucket.
package durable

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// The permissions, before the umask, of what is shared. It may hold rows.
const (
	SharedFile   = 0o660
	SharedFolder = 0o770
)

// buckets has a filesys.FS for each that was reached, by its URL. Records are passed around as paths alone.
var buckets sync.Map

func bucketOf(url string) string {
	steps := strings.SplitN(url, "/", 4)
	return strings.Join(steps[:3], "/")
}

// Reach says how a folder is reached from now on, if it is in a bucket. Without it, the process's environment does.
func Reach(folder string, settings filesys.Settings) error {
	if !filesys.IsURL(folder) {
		return nil
	}
	settings.Target = true
	fsys, _, err := settings.Locate(folder)
	if err == nil {
		buckets.Store(bucketOf(folder), fsys)
	}
	return err
}

// In does work in the place that a path is in.
func In(path string, work func(context.Context, filesys.FS) error) error {
	if !filesys.IsURL(path) {
		return work(context.Background(), filesys.Local)
	} else if _, reached := buckets.Load(bucketOf(path)); !reached {
		if err := Reach(bucketOf(path), filesys.Settings{}); err != nil {
			return err
		}
	}
	fsys, _ := buckets.Load(bucketOf(path))
	return work(context.Background(), fsys.(filesys.FS))
}

// Join is [filepath.Join] for a folder that may be in a bucket.
func Join(folder string, names ...string) string {
	if names = append([]string{folder}, names...); filesys.IsURL(folder) {
		return filesys.Join(names...)
	}
	return filepath.Join(names...)
}

// Share writes a value as JSON, to a file that several processes may write at once. It makes the file's folder.
func Share(path string, v any) error {
	return In(path, func(ctx context.Context, fsys filesys.FS) error {
		text, err := json.Marshal(v)
		if err == nil {
			err = fsys.MakeDir(ctx, Join(path, ".."), SharedFolder)
		}
		if err != nil {
			return err
		}
		return filesys.Put(ctx, fsys, filesys.Whole{Name: path, Content: text, Mode: SharedFile})
	})
}

// Read reads such a value, if its file is there.
func Read[T any](path string) (v T, found bool, err error) {
	err = In(path, func(ctx context.Context, fsys filesys.FS) (err error) {
		found, err = filesys.ReadJSON(ctx, fsys, path, &v)
		return err
	})
	return v, found, err
}

// Stat describes a file or folder.
func Stat(path string) (info fs.FileInfo, err error) {
	err = In(path, func(ctx context.Context, fsys filesys.FS) (err error) {
		info, err = fsys.Stat(ctx, path)
		return err
	})
	return info, err
}

// List gives what is in a folder, by name. One that is not there has nothing.
func List(folder string) (entries []fs.DirEntry, err error) {
	err = In(folder, func(ctx context.Context, fsys filesys.FS) (err error) {
		entries, err = fsys.List(ctx, folder)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// RemoveAll removes a file, or a folder with all that it has.
func RemoveAll(path string) error {
	return In(path, func(ctx context.Context, fsys filesys.FS) error { return filesys.RemoveAll(ctx, fsys, path) })
}

// Alone runs work while no other process has a folder's lock. It makes the folder.
func Alone(ctx context.Context, folder string, work func() error) error {
	return In(folder, func(_ context.Context, fsys filesys.FS) error {
		if err := fsys.MakeDir(ctx, folder, SharedFolder); err != nil {
			return err
		}
		return filesys.Locked(ctx, fsys, Join(folder, "lock"), frame.Errorf(frame.ErrNotFound, "%s is gone", folder), work)
	})
}

// Mark leaves a mark at a path. Of several processes that try, all but one fail with [fs.ErrExist].
func Mark(path string) error {
	if !filesys.IsURL(path) {
		return os.Mkdir(path, SharedFolder)
	}
	return Alone(context.Background(), Join(path, ".."), func() error {
		if _, err := Stat(path); err == nil {
			return fs.ErrExist
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return Share(path, true)
	})
}
