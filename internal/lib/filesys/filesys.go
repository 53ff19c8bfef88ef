// Package filesys is all that the file back ends ask of the place where their files are.
// That is a disk, a pipe or an archive, or with package remote a bucket or a web address.
// It asks only for what a bucket can give too, and so counts on no change to several files at once.
package filesys

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/graphferry/graphferry/frame"
)

// FS is a place that has files. A name is a whole path or URL, with slashes, and means the same
// in every process: see [Join]. What is not there gives [fs.ErrNotExist].
type FS interface {
	// Stat follows links.
	Stat(ctx context.Context, name string) (fs.FileInfo, error)
	// List gives what is directly in a folder, by name. It does not follow links.
	List(ctx context.Context, dir string) ([]fs.DirEntry, error)
	// Open opens a file, whose reads may fail once the context has ended.
	Open(ctx context.Context, name string) (File, error)

	// MakeDir makes a folder and those above it, where folders have to be made.
	MakeDir(ctx context.Context, name string, mode fs.FileMode) error
	// Extend replaces what a file has after an offset, and returns its size once that is stored.
	// It may do so in place, or by making the file anew from its old bytes and the new: see [Append].
	Extend(ctx context.Context, name string, offset int64, mode fs.FileMode, write func(io.Writer) error) (int64, error)
	// Move puts a file in another's place, where it shows whole or not at all. It may copy and then delete.
	Move(ctx context.Context, from, to string) error
	// Remove removes a file or an empty folder, if there is one.
	Remove(ctx context.Context, name string) error
	// Lock runs work while no other goroutine or process has the lock of a name, which may be held as a lease.
	// A name that ends in a slash is that of a folder. On a disk, the lock is not there if its folder is not.
	Lock(ctx context.Context, name string, work func() error) error
}

// File is read in order, or by ranges. Its Stat tells how it is now, so that a reader notices a change.
type File interface {
	fs.File
	io.Seeker
	io.ReaderAt
}

// Bucket is a place whose files are far away, show whole or not at all, and do not grow in place.
// Its folders are only the starts of names, so to remove one that is not empty does nothing.
type Bucket interface {
	FS
	// ReadFile reads a small file as it is at one moment.
	ReadFile(ctx context.Context, name string) ([]byte, error)
	// Reopen opens a file whose size and [Tag] are known, without asking for them. Its reads fail if it has changed.
	Reopen(ctx context.Context, name string, size int64, tag string) File
	// RemoveAll removes a file, or a folder with all that it has.
	RemoveAll(ctx context.Context, name string) error
}

// IsBucket reports whether a place is a [Bucket].
func IsBucket(fsys FS) bool {
	_, is := fsys.(Bucket)
	return is
}

// AtOnce is how many small calls to a place are worth making side by side.
func AtOnce(fsys FS) int {
	if IsBucket(fsys) {
		return 16
	}
	return 1
}

// Close lets go of a place's temporary copies and connections.
func Close(fsys FS) error {
	if closer, ok := fsys.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// Outage is an error if it says that the place is out of reach, and else nil. It is for callers that can do without a file,
// but must not take it for missing.
func Outage(err error) error {
	if errors.Is(err, frame.ErrUnavailable) {
		return err
	}
	return nil
}

// Failed reports whether the error of a Stat is about the place, such as a login that is refused, and not about the name.
func Failed(fsys FS, err error) bool { return fsys != Local && unlessAbsent(err) != nil }
