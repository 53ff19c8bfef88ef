package remote

import (
	"cmp"
	"container/list"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"sync"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// A file is fetched in blocks, and the latest are kept. So the many small reads of a footer or of a file's start cost one
// request, and none is left half read. A reader that has gone on in order for long has the next blocks fetched side by side.
const (
	blockBytes = 1 << 20
	keptBytes  = 32 << 20
	// longRun is more than a piece of a survey, as those are read side by side already.
	longRun     = 5 << 20
	blocksAhead = 4
)

type blockID struct {
	name, tag string
	number    int64
}

type block struct {
	blockID
	bytes int64
	// data and err are set once ready is closed.
	ready chan struct{}
	data  []byte
	err   error
}

// blocks are those of one place.
type blocks struct {
	// Fetches serve any reader, so they end with the place.
	life     context.Context
	end      context.CancelFunc
	fetching sync.WaitGroup

	mu    sync.Mutex
	byID  map[blockID]*list.Element
	byUse list.List
	bytes int64
}

func newBlocks() *blocks {
	all := &blocks{byID: map[blockID]*list.Element{}}
	all.life, all.end = context.WithCancel(context.Background())
	return all
}

func (all *blocks) close() {
	all.mu.Lock()
	all.end()
	all.mu.Unlock()
	all.fetching.Wait()
}

// of gives one of a file's blocks, which may yet have to arrive.
func (all *blocks) of(f *file, number int64) *block {
	all.mu.Lock()
	defer all.mu.Unlock()
	id := blockID{f.info.Path, f.version, number}
	if kept := all.byID[id]; kept != nil {
		all.byUse.MoveToFront(kept)
		return kept.Value.(*block)
	}
	b := &block{blockID: id, bytes: min(blockBytes, f.info.Bytes-number*blockBytes), ready: make(chan struct{})}
	if all.life.Err() != nil {
		b.err = fs.ErrClosed
		close(b.ready)
		return b
	}
	kept := all.byUse.PushFront(b)
	for all.byID[id], all.bytes = kept, all.bytes+max(b.bytes, 4096); all.bytes > keptBytes; {
		all.forget(all.byUse.Back())
	}
	all.fetching.Go(func() {
		defer close(b.ready)
		if b.data, b.err = f.fetch(frame.WithStallLimit(all.life, frame.StallLimit(f.ctx)), number*blockBytes, b.bytes); b.err != nil {
			all.mu.Lock()
			defer all.mu.Unlock()
			all.forget(kept)
		}
	})
	return b
}

func (all *blocks) forget(kept *list.Element) {
	if b := kept.Value.(*block); all.byID[b.blockID] == kept {
		delete(all.byID, b.blockID)
		all.byUse.Remove(kept)
		all.bytes -= max(b.bytes, 4096)
	}
}

// file is one version of an object.
type file struct {
	*io.SectionReader
	ctx     context.Context
	blocks  *blocks
	info    filesys.Info
	version string
	get     func(context.Context, span) (download, error)

	mu sync.Mutex
	// window has the blocks of the last read and those ahead of it, whatever else is kept.
	window []*block
	// The last reads went in order from runStart to runEnd.
	runStart, runEnd int64
	// failure is that of the last read.
	failure error
}

// open makes a file of a function that tries once to get some of its bytes.
func (all *blocks) open(ctx context.Context, info filesys.Info, get func(context.Context, span) (download, error)) filesys.File {
	f := &file{ctx: ctx, blocks: all, info: info, version: cmp.Or(info.Tag, rand.Text()), get: get}
	f.SectionReader = io.NewSectionReader(readerAt(f.readAt), 0, info.Bytes)
	return f
}

type readerAt func(p []byte, offset int64) (int, error)

func (read readerAt) ReadAt(p []byte, offset int64) (int, error) { return read(p, offset) }

// Stat tells of a read that has failed, as the libraries that decode files do not.
func (f *file) Stat() (fs.FileInfo, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.info, f.failure
}

func (*file) Close() error { return nil }

func (f *file) fetch(ctx context.Context, offset, length int64) ([]byte, error) {
	data := make([]byte, length)
	err := do(ctx, f.info.Path, func() error {
		body, err := f.get(ctx, span{f.info.Tag, offset, length})
		if err != nil {
			return err
		}
		defer body.Close()
		if body.tag != f.info.Tag && body.tag != "" { // as a server that ignores the condition shows it
			return told{errStale}
		} else if body.length != length && (body.length >= 0 || offset > 0) {
			return tell(frame.ErrUnsupported, "%s cannot be read, as the server does not send the range that it is asked for", f.info.Path)
		}
		if _, err = io.ReadFull(body, data); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = lost{err}
		}
		return err
	})
	if errors.Is(err, errStale) || errors.Is(err, fs.ErrNotExist) {
		err = filesys.Changed(f.info.Path)
	}
	return data, err
}

// slide gives the blocks that have some bytes.
func (f *file) slide(from, to int64) []*block {
	f.mu.Lock()
	defer f.mu.Unlock()
	if from != f.runEnd {
		f.runStart = from
	}
	first, last := from/blockBytes, (to-1)/blockBytes
	farthest := last
	if f.runEnd = to; to-f.runStart > longRun {
		farthest = min(last+blocksAhead, (f.info.Bytes-1)/blockBytes)
	}
	if len(f.window) == 0 || f.window[0].number > first || f.window[len(f.window)-1].number < first {
		f.window = nil
	} else {
		f.window = f.window[first-f.window[0].number:]
	}
	for next := first + int64(len(f.window)); next <= farthest; next++ {
		f.window = append(f.window, f.blocks.of(f, next))
	}
	return f.window[:last-first+1]
}

// readAt is asked only for bytes that the file has.
func (f *file) readAt(p []byte, offset int64) (read int, err error) {
	for read < len(p) && err == nil {
		from := offset + int64(read)
		for _, b := range f.slide(from, min(offset+int64(len(p)), from+blocksAhead*blockBytes)) {
			if err = b.await(f.ctx); err != nil {
				break
			}
			read += copy(p[read:], b.data[offset+int64(read)-b.number*blockBytes:])
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.failure = err; err != nil {
		f.window = nil
	}
	return read, err
}

func (b *block) await(ctx context.Context) error {
	select {
	case <-b.ready:
		return b.err
	case <-ctx.Done():
		return ctx.Err()
	}
}
