package filesys

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"strconv"

	"github.com/graphferry/graphferry/frame"
)

// An object cannot grow, and to write it anew for each chunk would take time with the square of its size. So in a
// bucket, a file that is appended to is a folder of pieces, each named for its offset. Those that do not
// follow on from the first are of writes that were taken back.

func piecesOf(name string) string { return name + ".pieces" }

// LostRows is the error for a file that is shorter than its load has left it.
func LostRows(name string) error {
	return frame.Errorf(frame.ErrConflict, "%s has lost rows that were written to it: start afresh", name)
}

// Append is [FS.Extend] for a file that grows many times. The offset is zero, or a size that it has returned.
// Until [Finish], only [OpenAppended] reads such a file.
func Append(ctx context.Context, fsys FS, name string, offset int64, mode fs.FileMode, write func(io.Writer) error) (int64, error) {
	if !IsBucket(fsys) {
		return fsys.Extend(ctx, name, offset, mode, write)
	}
	added, err := fsys.Extend(ctx, Join(piecesOf(name), strconv.FormatInt(offset, 10)), 0, mode, write)
	return offset + added, err
}

// OpenAppended opens a file that [Append] has brought to at least a size.
func OpenAppended(ctx context.Context, fsys FS, name string, size int64) (File, error) {
	bucket, is := fsys.(Bucket)
	if !is {
		file, err := fsys.Open(ctx, name)
		if err != nil {
			return nil, err
		} else if info, err := file.Stat(); err != nil || info.Size() < size {
			return nil, errors.Join(cmp.Or(err, LostRows(name)), file.Close())
		}
		return file, nil
	}
	entries, err := fsys.List(ctx, piecesOf(name))
	if err = unlessAbsent(err); err != nil {
		return nil, err
	}
	pieces := map[string]fs.FileInfo{}
	for _, entry := range entries {
		if pieces[entry.Name()], err = entry.Info(); err != nil {
			return nil, err
		}
	}
	var whole stretches
	for whole.size() < size {
		next := pieces[strconv.FormatInt(whole.size(), 10)]
		if next == nil || next.Size() == 0 || whole.size()+next.Size() > size {
			return nil, LostRows(name)
		}
		whole = whole.plus(stretch{from: bucket.Reopen(ctx, Join(piecesOf(name), next.Name()), next.Size(), Tag(next)), bytes: next.Size()})
	}
	return FileOf(whole, Info{Path: name, Bytes: size}), nil
}

// Finish makes an ordinary file of one that [Append] has brought to a size, and gives it some last bytes. It is safe to repeat.
func Finish(ctx context.Context, fsys FS, name string, size int64, mode fs.FileMode, last []byte) error {
	if !IsBucket(fsys) {
		_, err := fsys.Extend(ctx, name, size, mode, Bytes(last))
		return err
	}
	info, err := fsys.Stat(ctx, name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() != size+int64(len(last)) {
		_, err = fsys.Extend(ctx, name, 0, mode, func(w io.Writer) error {
			pieces, err := OpenAppended(ctx, fsys, name, size)
			if err != nil {
				return err
			}
			defer pieces.Close()
			_, err = io.Copy(w, pieces)
			return cmp.Or(err, Bytes(last)(w))
		})
	}
	if err != nil {
		return err
	}
	return RemoveAll(ctx, fsys, piecesOf(name))
}
