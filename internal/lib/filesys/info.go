package filesys

import (
	"context"
	"io"
	"io/fs"
	"path"
	"time"

	"github.com/graphferry/graphferry/frame"
)

// Info describes a file or folder that is not on a disk. It is an [fs.FileInfo].
type Info struct {
	// Path is its name in its place.
	Path  string
	Bytes int64
	// Kind is zero for an ordinary file.
	Kind fs.FileMode
	// Tag tells one content of the file from another. Where there is none, Modified does, in nanoseconds since 1970.
	Tag      string
	Modified int64
}

func (i Info) Name() string       { return path.Base(i.Path) }
func (i Info) Size() int64        { return i.Bytes }
func (i Info) Mode() fs.FileMode  { return i.Kind }
func (i Info) ModTime() time.Time { return time.Unix(0, i.Modified) }
func (i Info) IsDir() bool        { return i.Kind.IsDir() }
func (i Info) Sys() any           { return nil }

// Tag changes with a file's content, as an object's ETag does. It is empty on a disk, where the time of the file tells.
func Tag(info fs.FileInfo) string {
	own, _ := info.(Info)
	return own.Tag
}

// Reopen opens a file that was listed with a size and a [Tag]. The caller holds its Stat against those.
func Reopen(ctx context.Context, fsys FS, name string, size int64, tag string) (File, error) {
	if bucket, is := fsys.(Bucket); is && tag != "" {
		return bucket.Reopen(ctx, name, size, tag), nil
	}
	return fsys.Open(ctx, name)
}

// Absent is the error for a name that no file has.
func Absent(name string) error { return &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist} }

// Changed is the error for a file that is no longer as it was listed.
func Changed(shown string) error {
	return frame.Errorf(frame.ErrConflict, "%s changed while it was being read: run the transfer again", shown)
}

// FileOf makes a file of bytes that never change.
func FileOf(content io.ReaderAt, info Info) File {
	return fixedFile{io.NewSectionReader(content, 0, info.Bytes), info}
}

type fixedFile struct {
	*io.SectionReader
	info Info
}

func (f fixedFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (fixedFile) Close() error                 { return nil }
