package filesys

import (
	"context"
	"io"
	"io/fs"
	"sync"

	"github.com/graphferry/graphferry/frame"
)

// readOnly is the half of an [FS] that writes, for a place that is only read. Its text is what messages call the place.
type readOnly string

func (r readOnly) refusal() error {
	return frame.Errorf(frame.ErrUnsupported, "%s can be read, but not written: write to a file, a folder or a bucket", string(r))
}

func (r readOnly) MakeDir(context.Context, string, fs.FileMode) error { return r.refusal() }
func (r readOnly) Move(context.Context, string, string) error         { return r.refusal() }
func (r readOnly) Remove(context.Context, string) error               { return r.refusal() }
func (r readOnly) Lock(context.Context, string, func() error) error   { return r.refusal() }

func (r readOnly) Extend(context.Context, string, int64, fs.FileMode, func(io.Writer) error) (int64, error) {
	return 0, r.refusal()
}

// Fetched is a file that is at hand.
type Fetched struct {
	Info Info
	Open func(context.Context) File
}

// Copy brings a file to hand that can be read only once. Its tag is a digest, so the same bytes are the same file to a later run.
func (s *Scratch) Copy(name string, write func(io.Writer) error) (Fetched, error) {
	var summer Summer
	content, err := s.Keep(func(w io.Writer) error { return write(io.MultiWriter(w, &summer)) })
	return atHand(content, Info{Path: name, Bytes: content.Size(), Tag: summer.Sum().XXH3}), err
}

func atHand(content io.ReaderAt, info Info) Fetched {
	return Fetched{info, func(context.Context) File { return FileOf(content, info) }}
}

// Single is a place with one file and no folder, which can only be read. What is what messages call it.
// Fetch runs at the file's first use, and again only if it fails.
func (s Settings) Single(what, name string, fetch func(context.Context, *Scratch) (Fetched, error)) (FS, error) {
	if s.Target {
		return nil, readOnly(what).refusal()
	}
	return &single{readOnly: readOnly(what), name: name, fetch: fetch, scratch: Scratch{Dir: s.TempDir}}, nil
}

type single struct {
	readOnly
	name    string
	fetch   func(context.Context, *Scratch) (Fetched, error)
	scratch Scratch

	mu      sync.Mutex
	fetched *Fetched
}

func (s *single) file(ctx context.Context, name string) (*Fetched, error) {
	if Join(name) != s.name {
		return nil, Absent(name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fetched == nil {
		fetched, err := s.fetch(ctx, &s.scratch)
		if err != nil {
			return nil, err
		}
		s.fetched = &fetched
	}
	return s.fetched, nil
}

func (s *single) Stat(ctx context.Context, name string) (fs.FileInfo, error) {
	file, err := s.file(ctx, name)
	if err != nil {
		return nil, err
	}
	return file.Info, nil
}

func (s *single) Open(ctx context.Context, name string) (File, error) {
	file, err := s.file(ctx, name)
	if err != nil {
		return nil, err
	}
	return file.Open(ctx), nil
}

func (*single) List(_ context.Context, dir string) ([]fs.DirEntry, error) { return nil, Absent(dir) }

func (s *single) Close() error { return s.scratch.Close() }
