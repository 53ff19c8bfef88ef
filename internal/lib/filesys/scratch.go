package filesys

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sort"
	"sync"

	"github.com/graphferry/graphferry/frame"
)

// Scratch holds temporary copies. They share one file that has no name, so no other user can open it,
// and the system takes it back however the process ends. It is safe for concurrent use.
type Scratch struct {
	// Dir is the folder of that file. Empty is the system's.
	Dir string

	mu   sync.Mutex
	file *os.File
	size int64
}

// Keep stores what write writes.
func (s *Scratch) Keep(write func(io.Writer) error) (*io.SectionReader, error) {
	w := &scratchWriter{Scratch: s}
	err := write(w)
	return io.NewSectionReader(w.written, 0, w.written.size()), err
}

// Close discards all copies.
func (s *Scratch) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		return nil
	} else if err := s.file.Close(); !errors.Is(err, fs.ErrClosed) {
		return err
	}
	return nil
}

func (s *Scratch) reserve(bytes int) (_ stretch, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if s.file, err = createNameless(cmp.Or(s.Dir, os.TempDir())); err != nil {
			return stretch{}, err
		}
	}
	s.size += int64(bytes)
	return stretch{from: s.file, offset: s.size - int64(bytes), bytes: int64(bytes)}, nil
}

func createNameless(dir string) (*os.File, error) {
	const deleteOnClose = 0x04000000 // Windows removes no file that is open
	name, flags := filepath.Join(dir, "graphferry-"+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	} else if runtime.GOOS == "windows" {
		return os.OpenFile(name, flags|deleteOnClose, 0o600)
	}
	file, err := os.OpenFile(name, flags, 0o600)
	if err != nil {
		return nil, err
	} else if err := os.Remove(name); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

type scratchWriter struct {
	*Scratch
	written stretches
}

func (w *scratchWriter) Write(p []byte) (int, error) {
	room, err := w.reserve(len(p))
	if err == nil {
		_, err = w.file.WriteAt(p, room.offset)
	}
	if err != nil { // which is not wrapped, as a folder that is missing would pass for the file that is being read
		return 0, frame.Errorf(frame.ErrExhausted, "a temporary copy cannot be written (%s): choose another folder with --temp-dir", err.Error())
	}
	w.written = w.written.plus(room)
	return len(p), nil
}

// stretch is some bytes of another file. They stand at start in their own.
type stretch struct {
	from                 io.ReaderAt
	offset, bytes, start int64
}

// stretches are a file that is made of others.
type stretches []stretch

func (all stretches) size() int64 {
	if len(all) == 0 {
		return 0
	}
	return all[len(all)-1].start + all[len(all)-1].bytes
}

func (all stretches) plus(next stretch) stretches {
	if n := len(all); n > 0 && all[n-1].from == next.from && all[n-1].offset+all[n-1].bytes == next.offset {
		all[n-1].bytes += next.bytes
		return all
	}
	next.start = all.size()
	return append(all, next)
}

// at finds the stretch that has the byte at an offset.
func (all stretches) at(offset int64) int {
	return sort.Search(len(all), func(i int) bool { return all[i].start+all[i].bytes > offset })
}

// before leaves the bytes up to an offset.
func (all stretches) before(offset int64) stretches {
	i := all.at(offset)
	if i == len(all) {
		return all
	}
	kept := slices.Clone(all[:i+1])
	kept[i].bytes = offset - kept[i].start
	return kept
}

func (all stretches) ReadAt(p []byte, offset int64) (read int, err error) {
	for _, s := range all[all.at(offset):] {
		within := offset + int64(read) - s.start
		want := int(min(int64(len(p)-read), s.bytes-within))
		n, err := s.from.ReadAt(p[read:read+want], s.offset+within)
		if read += n; n < want {
			return read, err
		} else if read == len(p) {
			return read, nil
		}
	}
	return read, io.EOF
}
