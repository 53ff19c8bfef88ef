package filesrc

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/arrange"
)

const (
	stagingName = ".graphferry-loads"
	planName    = "plan.json"
	stateSuffix = ".cursor"
)

// load keeps chunks in a hidden folder, as Arrow streams, until Commit writes the files.
type load struct {
	*Files
	plan  frame.Plan
	dir   string
	ended atomic.Bool
}

// state is where a part stands. Storing it is what stores a chunk: bytes past its sizes do not count.
type state struct {
	Cursor frame.Cursor `json:"cursor"`
	// Sizes are those of the part's streams, by the frame's place in the plan.
	Sizes map[int]int64 `json:"sizes"`
}

func digest(text string) string { return fmt.Sprintf("%.10x", sha256.Sum256([]byte(text))) }

// staging is the folder that has a folder for each unfinished load.
func (s *Files) staging() (string, error) {
	d, err := s.place()
	if d.only != "" {
		return filepath.Join(d.dir, stagingName+"-"+digest(d.only)), err
	}
	return filepath.Join(d.dir, stagingName), err
}

// Unfinished lists the loads that were begun here, and have not ended.
func (s *Files) Unfinished(context.Context, string) ([]frame.Plan, error) {
	staging, err := s.staging()
	if err != nil {
		return nil, err
	}
	return readEach[frame.Plan](staging, "*/"+planName)
}

func readEach[T any](dir, pattern string) ([]T, error) {
	names, err := fs.Glob(os.DirFS(dir), pattern)
	all := make([]T, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		err = readJSON(filepath.Join(dir, names[i]), &all[i])
	}
	return all, err
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// writeJSON replaces a file whole or not at all.
func writeJSON(path string, v any) error {
	err := writeFile(path+".new", 0, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(v)
	})
	if err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// writeFile replaces what a file has after an offset, and returns once that is on disk.
func writeFile(path string, offset int64, write func(io.Writer) error) error {
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(out, 256<<10)
	if err = out.Truncate(offset); err == nil {
		err = write(buffered)
	}
	return errors.Join(err, buffered.Flush(), out.Sync(), out.Close())
}

// Begin starts a load, or attaches to the unfinished one that has the plan's ID.
// Starting discards the unfinished loads of the same frames.
func (s *Files) Begin(ctx context.Context, plan frame.Plan, _ func(frame.Reject) error) (frame.Load, error) {
	unfinished, err := s.Unfinished(ctx, "")
	if err != nil {
		return nil, err
	}
	staging, _ := s.staging() // as Unfinished found it
	for _, other := range unfinished {
		if other.ID != plan.ID && arrange.Supersedes(plan, other) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(staging, digest(other.ID))))
		}
	}
	l := &load{Files: s, plan: plan, dir: filepath.Join(staging, digest(plan.ID))}
	if err := errors.Join(err, os.MkdirAll(l.dir, 0o777)); err != nil {
		return nil, err
	}
	return l, writeJSON(filepath.Join(l.dir, planName), plan)
}

func (l *load) statePath(part string) string { return filepath.Join(l.dir, digest(part)+stateSuffix) }

func (l *load) streamPath(part string, frame int) string {
	return filepath.Join(l.dir, fmt.Sprint(digest(part), "-", frame, ".arrows"))
}

// state reads a part's state. The caller holds the lock on cursors.
func (l *load) state(ctx context.Context, part string) (state, error) {
	at := state{frame.Cursor{Part: part}, map[int]int64{}}
	if l.ended.Load() || !exists(l.dir) {
		return at, frame.Errorf(frame.ErrConflict, "the load has ended, or another has taken its place")
	}
	if err := readJSON(l.statePath(part), &at); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return at, err
	}
	return at, ctx.Err()
}

func (l *load) Claim(ctx context.Context, part frame.Part) (frame.Cursor, error) {
	l.cursors.Lock()
	defer l.cursors.Unlock()
	at, err := l.state(ctx, part.ID)
	if at.Cursor.Claim++; err != nil {
		return frame.Cursor{}, err
	}
	return at.Cursor, writeJSON(l.statePath(part.ID), at)
}

func (l *load) Write(ctx context.Context, from frame.Cursor, chunk frame.Chunk) (frame.Cursor, error) {
	l.cursors.Lock()
	defer l.cursors.Unlock()
	at, err := l.state(ctx, from.Part)
	if err == nil && (at.Cursor.Claim != from.Claim || at.Cursor.Chunks != from.Chunks) {
		err = frame.Errorf(frame.ErrConflict, "part %s was taken over by another writer", from.Part)
	}
	next := state{from.After(chunk), maps.Clone(at.Sizes)}
	for i := 0; i < len(chunk.Batches) && err == nil; i++ {
		err = l.stage(from.Part, chunk.Batches[i], next.Sizes)
	}
	if err == nil {
		err = writeJSON(l.statePath(from.Part), next)
	}
	if err != nil {
		return from, err
	}
	return next.Cursor, nil
}

func (l *load) stage(part string, batch frame.Batch, sizes map[int]int64) error {
	i := slices.Index(frame.Names(l.plan.Frames), batch.Frame)
	if i < 0 {
		return frame.Errorf(frame.ErrUsage, "frame %q is not in the plan", batch.Frame)
	}
	if err := l.plan.Frames[i].CheckBatch(batch.Rows); err != nil {
		return err
	}
	rows := array.NewRecordBatch(l.plan.Frames[i].Schema(), batch.Rows.Columns(), batch.Rows.NumRows())
	defer rows.Release()
	path := l.streamPath(part, i)
	err := writeFile(path, sizes[i], func(w io.Writer) error {
		stream := ipc.NewWriter(w, ipc.WithSchema(rows.Schema()), ipc.WithAllocator(l.config.Allocator))
		return errors.Join(stream.Write(rows), stream.Close())
	})
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err == nil {
		sizes[i] = info.Size()
	}
	return err
}

// staged hands over the batches of one frame in one part.
func (l *load) staged(ctx context.Context, at state, frame int, use func(arrow.RecordBatch) error) error {
	if at.Sizes[frame] == 0 {
		return nil
	}
	opened, err := os.Open(l.streamPath(at.Cursor.Part, frame))
	if err != nil {
		return err
	}
	defer opened.Close()
	for rest := (&io.LimitedReader{R: opened, N: at.Sizes[frame]}); rest.N > 0 && err == nil; {
		var stream *ipc.Reader
		if stream, err = ipc.NewReader(rest, ipc.WithAllocator(l.config.Allocator)); err != nil {
			return err
		}
		for err == nil && stream.Next() {
			err = use(stream.RecordBatch())
		}
		err = errors.Join(err, stream.Err(), ctx.Err())
		stream.Release()
	}
	return err
}

// Seal has nothing to do, as files check no keys.
func (l *load) Seal(ctx context.Context, _ int) error { return ctx.Err() }

func (l *load) Abort(context.Context) error {
	if l.ended.Swap(true) {
		return nil
	}
	return l.discard()
}

func (l *load) discard() error {
	err := os.RemoveAll(l.dir)
	_ = os.Remove(filepath.Dir(l.dir)) // which stays while it has other loads
	return err
}

func (l *load) Close() error {
	l.ended.Store(true)
	return nil
}
