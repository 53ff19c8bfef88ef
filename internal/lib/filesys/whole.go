package filesys

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/graphferry/graphferry/frame"
)

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Exists is true also if there is no telling.
func Exists(ctx context.Context, fsys FS, name string) bool {
	_, err := fsys.Stat(ctx, name)
	return !errors.Is(err, fs.ErrNotExist)
}

// ReadFile reads a small file whole.
func ReadFile(ctx context.Context, fsys FS, name string) ([]byte, error) {
	if bucket, is := fsys.(Bucket); is {
		return bucket.ReadFile(ctx, name)
	}
	file, err := fsys.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

// ReadJSON reads a file into a value, which stays as it is if there is no such file.
func ReadJSON(ctx context.Context, fsys FS, name string, into any) (found bool, err error) {
	text, err := ReadFile(ctx, fsys, name)
	if err != nil {
		return false, unlessAbsent(err)
	} else if err := json.Unmarshal(text, into); err != nil {
		return true, frame.Errorf(frame.ErrData, "%s is damaged: %w", name, err)
	}
	return true, nil
}

// ReadEach reads the JSON files of a folder whose names have a suffix.
func ReadEach[T any](ctx context.Context, fsys FS, dir, suffix string) (all []T, err error) {
	entries, err := fsys.List(ctx, dir)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !strings.HasSuffix(entry.Name(), suffix) })
	all = make([]T, len(entries))
	return all, Each(ctx, fsys, len(all), func(ctx context.Context, i int) error {
		_, err := ReadJSON(ctx, fsys, Join(dir, entries[i].Name()), &all[i])
		return err
	})
}

// Each makes so many calls to a place, [AtOnce] at a time, until one fails.
func Each(ctx context.Context, fsys FS, calls int, call func(ctx context.Context, i int) error) error {
	var failed atomic.Bool
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(AtOnce(fsys))
	for i := 0; i < calls && !failed.Load(); i++ {
		group.Go(func() (err error) {
			if !failed.Load() {
				err = call(ctx, i)
			}
			if err != nil {
				failed.Store(true)
			}
			return err
		})
	}
	return group.Wait()
}

// Whole is a file's name and all of its content.
type Whole struct {
	Name    string
	Content []byte
	Mode    fs.FileMode
}

// Bytes is a function that writes some data, for [FS.Extend].
func Bytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// Put writes a file whole or not at all. Several processes may at once.
func Put(ctx context.Context, fsys FS, f Whole) error {
	if IsBucket(fsys) {
		_, err := fsys.Extend(ctx, f.Name, 0, f.Mode, Bytes(f.Content))
		return err
	}
	own := f.Name + "." + rand.Text()
	if _, err := fsys.Extend(ctx, own, 0, f.Mode, Bytes(f.Content)); err != nil {
		_ = fsys.Remove(ctx, own) // the first error is the one to tell
		return err
	}
	return fsys.Move(ctx, own, f.Name)
}

// ReplaceJSON writes a value, laid out for people to read, and then any files that go with it.
// Each is written whole or not at all, and on a full disk none is. One process at a time may.
func ReplaceJSON(ctx context.Context, fsys FS, name string, v any, with ...Whole) error {
	text, err := json.MarshalIndent(v, "", "  ")
	files := append([]Whole{{name, append(text, '\n'), 0o666}}, with...)
	if IsBucket(fsys) { // which is never full
		for i := 0; i < len(files) && err == nil; i++ {
			err = Put(ctx, fsys, files[i])
		}
		return err
	}
	for i := 0; i < len(files) && err == nil; i++ {
		_, err = fsys.Extend(ctx, files[i].Name+".new", 0, files[i].Mode, Bytes(files[i].Content))
	}
	for i := 0; i < len(files) && err == nil; i++ {
		err = fsys.Move(ctx, files[i].Name+".new", files[i].Name)
	}
	return err
}

// RemoveAll removes a file, or a folder with all that it has.
func RemoveAll(ctx context.Context, fsys FS, name string) error {
	if bucket, is := fsys.(Bucket); is {
		return bucket.RemoveAll(ctx, name)
	}
	err := fsys.Remove(ctx, name)
	if err == nil {
		return nil
	}
	entries, _ := fsys.List(ctx, name) // and if there are none, the first error stands
	for _, entry := range entries {
		if err := RemoveAll(ctx, fsys, Join(name, entry.Name())); err != nil {
			return err
		}
	}
	return fsys.Remove(ctx, name)
}

// Locked is [FS.Lock], but returns gone if the lock is not there.
func Locked(ctx context.Context, fsys FS, name string, gone error, work func() error) error {
	began := false
	err := fsys.Lock(ctx, name, func() error {
		began = true
		return work()
	})
	if !began && errors.Is(err, fs.ErrNotExist) {
		return gone
	}
	return err
}
