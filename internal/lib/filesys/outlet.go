package filesys

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// outlet is a pipe that is written. What goes to its name goes down the pipe. All other files, such
// as those in which a load gathers its rows, are temporary copies that only this process sees.
type outlet struct {
	name     string
	standard *os.File
	scratch  Scratch

	mu     sync.Mutex
	files  map[string]stretches
	opened bool
	// locks has a *sync.Mutex for each name.
	locks sync.Map
}

// IsOutlet reports whether a place is a pipe that is written. Nothing there outlasts the process.
func IsOutlet(fsys FS) bool {
	_, is := fsys.(*outlet)
	return is
}

func (o *outlet) file(name string) (content stretches, found bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	content, found = o.files[name]
	return content, found
}

func (o *outlet) Stat(ctx context.Context, name string) (fs.FileInfo, error) {
	if content, found := o.file(name); found {
		return Info{Path: name, Bytes: content.size()}, nil
	} else if _, err := o.List(ctx, name); err != nil {
		return nil, err
	}
	return Info{Path: name, Kind: fs.ModeDir}, nil
}

func (o *outlet) List(_ context.Context, dir string) (entries []fs.DirEntry, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	within := map[string]Info{}
	for name, content := range o.files {
		if rest, ok := strings.CutPrefix(name, strings.TrimSuffix(dir, "/")+"/"); !ok {
			continue
		} else if first, _, nested := strings.Cut(rest, "/"); nested {
			within[first] = Info{Path: first, Kind: fs.ModeDir}
		} else {
			within[first] = Info{Path: first, Bytes: content.size()}
		}
	}
	if len(within) == 0 {
		return nil, Absent(dir)
	}
	for _, name := range slices.Sorted(maps.Keys(within)) {
		entries = append(entries, fs.FileInfoToDirEntry(within[name]))
	}
	return entries, nil
}

func (o *outlet) Open(_ context.Context, name string) (File, error) {
	content, found := o.file(name)
	if !found {
		return nil, Absent(name)
	}
	return FileOf(content, Info{Path: name, Bytes: content.size()}), nil
}

func (*outlet) MakeDir(context.Context, string, fs.FileMode) error { return nil }

func (o *outlet) Extend(ctx context.Context, name string, offset int64, _ fs.FileMode, write func(io.Writer) error) (int64, error) {
	old, _ := o.file(name)
	if old.size() < offset {
		return 0, LostRows(name)
	} else if name == o.name {
		return o.send(ctx, write)
	}
	added, err := o.scratch.Keep(func(w io.Writer) error { return buffered(w, write) })
	if err != nil {
		return 0, err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.files[name] = old.before(offset).plus(stretch{from: added, bytes: added.Size()})
	return offset + added.Size(), nil
}

func buffered(w io.Writer, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(w, 64<<10)
	if err := write(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

func (o *outlet) Move(ctx context.Context, from, to string) error {
	content, found := o.file(from)
	if !found {
		return Absent(from)
	} else if to == o.name {
		_, err := o.send(ctx, func(w io.Writer) error {
			_, err := io.Copy(w, io.NewSectionReader(content, 0, content.size()))
			return err
		})
		return cmp.Or(err, o.Remove(ctx, from))
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.files, from)
	o.files[to] = content
	return nil
}

func (o *outlet) Remove(ctx context.Context, name string) error {
	if info, _ := o.Stat(ctx, name); info != nil && info.IsDir() {
		return &fs.PathError{Op: "remove", Path: name, Err: syscall.ENOTEMPTY}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.files, name)
	return nil
}

func (o *outlet) Lock(_ context.Context, name string, work func() error) error {
	lock, _ := o.locks.LoadOrStore(name, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()
	return work()
}

// send writes down the pipe. If its reader has gone, the error is [syscall.EPIPE].
func (o *outlet) send(ctx context.Context, write func(io.Writer) error) (_ int64, err error) {
	w := &pipeWriter{ctx: ctx, file: o.standard}
	if w.file == nil {
		o.mu.Lock()
		o.opened = true
		o.mu.Unlock()
		if w.file, err = interruptibly(ctx, func() (*os.File, error) { return os.OpenFile(o.name, os.O_WRONLY, 0) }); err != nil {
			return 0, err
		}
		defer func() { err = errors.Join(err, w.file.Close()) }()
	}
	err = buffered(w, write)
	return w.bytes, err
}

type pipeWriter struct {
	ctx   context.Context
	file  *os.File
	bytes int64
}

func (w *pipeWriter) Write(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := interruptibly(w.ctx, func() (int, error) { return w.file.Write(p) })
	w.bytes += int64(n)
	return n, err
}

// Close lets a program that waits at a named pipe see its end, if nothing was sent.
func (o *outlet) Close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.standard == nil && !o.opened {
		if file, err := os.OpenFile(o.name, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
			_ = file.Close() // nothing was written
		}
	}
	o.opened = true
	return o.scratch.Close()
}
