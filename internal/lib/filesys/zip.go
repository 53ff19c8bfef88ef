package filesys

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/graphferry/graphferry/frame"
)

const zipExtension = ".zip"

// IsArchive reports whether a name is that of a zip archive.
func IsArchive(name string) bool { return strings.EqualFold(path.Ext(name), zipExtension) }

// archiveIn finds the archive that a name is, or is within. A web address is one file, whatever comes earlier in it.
func archiveIn(name string) string {
	if IsWeb(name) && !IsArchive(name) {
		return ""
	}
	steps := strings.Split(name, "/")
	for i, step := range steps {
		switch archive := strings.Join(steps[:i+1], "/"); {
		case !IsArchive(step):
		case IsWeb(name):
			return name
		case IsURL(name):
			if i > 2 && !strings.ContainsAny(step, "*?[{") {
				return archive
			}
		default:
			if info, err := os.Stat(archive); err == nil && info.Mode().IsRegular() || err != nil && archive == name && !strings.ContainsAny(name, "*?[{") {
				return archive
			}
		}
	}
	return ""
}

// archive is a zip file, read as a folder. Each member is unpacked once, into a temporary
// copy, so that its checksum is checked before any row is used, and its stretches are read side by side.
type archive struct {
	readOnly
	holder  FS
	name    string
	scratch Scratch

	mu   sync.Mutex
	file File
	*directory
}

func (s Settings) unzipping(holder FS, name string) (FS, error) {
	a := &archive{readOnly: "a zip archive", holder: holder, name: name, scratch: Scratch{Dir: s.TempDir}}
	if s.Target {
		return nil, errors.Join(a.refusal(), Close(holder))
	}
	return a, nil
}

// find reads the archive's directory, unless that is done, and looks a name up in it.
func (a *archive) find(ctx context.Context, name string) (*member, error) {
	within, ok := strings.CutPrefix(Join(name)+"/", a.name+"/")
	if !ok {
		return nil, Absent(name)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.directory == nil {
		if _, err := a.holder.Stat(ctx, a.name); err != nil { // which may be a long download, and can be stopped
			return nil, err
		}
		file, err := a.holder.Open(context.WithoutCancel(ctx), a.name)
		if err != nil {
			return nil, err
		} else if a.directory, err = readDirectory(file); err != nil {
			return nil, errors.Join(a.explain(file, a.name, err), file.Close())
		}
		a.file = file
	}
	if m := a.lookUp(strings.TrimSuffix(within, "/")); m != nil {
		return m, nil
	}
	return nil, Absent(name)
}

// explain tells a fault of the archive from a failure to read it.
func (*archive) explain(file File, name string, err error) error {
	if _, failure := file.Stat(); failure != nil {
		return failure
	} else if errors.Is(err, frame.ErrExhausted) || errors.Is(err, context.Canceled) {
		return err
	} else if errors.Is(err, errGrowth) || errors.As(err, new(refusal)) {
		return frame.Errorf(frame.ErrData, "%s is refused, as %w", name, err)
	}
	return frame.Errorf(frame.ErrData, "%s is cut short, damaged or not a zip archive: %s", name, err.Error())
}

func (a *archive) Stat(ctx context.Context, name string) (fs.FileInfo, error) {
	m, err := a.find(ctx, name)
	if err != nil {
		return nil, err
	}
	return m.info, nil
}

func (a *archive) List(ctx context.Context, dir string) (entries []fs.DirEntry, err error) {
	m, err := a.find(ctx, dir)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(m.within)) {
		entries = append(entries, fs.FileInfoToDirEntry(m.within[name].info))
	}
	return entries, nil
}

func (a *archive) Open(ctx context.Context, name string) (File, error) {
	m, err := a.find(ctx, name)
	if err != nil {
		return nil, err
	}
	m.unpacking.Lock()
	defer m.unpacking.Unlock()
	if m.content == nil {
		content, err := a.scratch.Keep(func(w io.Writer) error { return m.unpack(ctx, w) })
		if err != nil {
			return nil, a.explain(a.file, name, err)
		}
		m.content = content
	}
	return FileOf(m.content, m.info), nil
}

func (a *archive) Close() (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.file != nil {
		_ = a.file.Close() // which was only read
	}
	return errors.Join(a.scratch.Close(), Close(a.holder))
}

// member is a file or a folder in an archive.
type member struct {
	info   Info
	packed *zip.File
	within map[string]*member

	unpacking sync.Mutex
	content   *io.SectionReader
}

var otherMethods = map[uint16]string{9: "Deflate64", 12: "bzip2", 14: "LZMA", 93: "Zstandard"}

// unpack writes no more than the directory has promised, which package zip sees to.
func (m *member) unpack(ctx context.Context, w io.Writer) error {
	const encrypted = 1
	switch {
	case !m.info.Kind.IsRegular():
		return refusal("it is not a regular file")
	case m.packed.Flags&encrypted != 0:
		return refusal("it is locked with a password: unpack it first")
	case m.packed.Method != zip.Store && m.packed.Method != zip.Deflate:
		method := cmp.Or(otherMethods[m.packed.Method], fmt.Sprint("method ", m.packed.Method))
		return refusal("it is compressed with " + method + ", and only Deflate is read: unpack it first")
	}
	plain, err := m.packed.Open()
	if err != nil {
		return err
	}
	defer plain.Close()
	const step = 8 << 20
	for buffer, n := make([]byte, min(m.info.Bytes+1, 256<<10)), int64(step); n == step && err == nil; {
		if n, err = io.CopyBuffer(w, io.LimitReader(plain, step), buffer); err == nil {
			err = ctx.Err()
		}
	}
	return err
}

func inflate(packed io.Reader) io.ReadCloser { return flate.NewReader(packed) }
