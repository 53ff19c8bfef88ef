package store

import (
	"context"
	"errors"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/journal"
	"github.com/graphferry/graphferry/store/internal/duck"
)

// workspaceMemory leaves room for a store beside the workspace.
const workspaceMemory = DefaultMemory / 2

// Mirrors keeps the mirrors of streams in a folder, for stream.Config. Each has a folder there that only its user can read.
func Mirrors(folder string, options ...Option) journal.OpenWorkspace {
	return func(ctx context.Context, name string) (journal.Workspace, error) {
		w := &workspace{dir: filepath.Join(folder, name)}
		if !filepath.IsLocal(name) || filepath.Base(name) != name {
			return nil, frame.Errorf(frame.ErrData, "%q is not a valid name for a stream's folder", name)
		} else if err := makePrivate(w.dir, "--state"); err != nil {
			return nil, err
		}
		own := func(c *config) { c.readOnly, c.tempDir, c.maxSpill = false, w.dir, math.MaxInt64 } // its queries are graphferry's
		w.options = slices.Concat([]Option{Memory(workspaceMemory)}, options, []Option{own})
		err := w.open(ctx)
		if errors.Is(err, frame.ErrConflict) {
			return nil, frame.Errorf(frame.ErrConflict, "the stream is running already: %w", err)
		} else if err != nil && ctx.Err() == nil { // a damaged mirror is as good as a lost one
			err = w.renew(ctx)
		}
		return w, err
	}
}

type workspace struct {
	dir     string
	options []Option
	store   *Store
}

func (w *workspace) Name() string { return w.dir }

func (w *workspace) path() string { return filepath.Join(w.dir, "mirror.duckdb") }

func (w *workspace) open(ctx context.Context) error {
	opened, err := Open(ctx, w.path(), w.options...)
	if err == nil {
		w.store = opened
	}
	return err
}

func (w *workspace) renew(ctx context.Context) error {
	if err := errors.Join(os.RemoveAll(w.path()+".wal"), os.RemoveAll(w.path())); err != nil {
		return err
	}
	return w.open(ctx)
}

func (w *workspace) Clear(ctx context.Context) error {
	if err := w.store.Close(); err != nil {
		return err
	}
	return w.renew(ctx)
}

func (w *workspace) Close(keep bool) error {
	if err := w.store.Close(); err != nil || keep {
		return err
	}
	defer os.Remove(filepath.Dir(w.dir)) // unless it has others
	return os.RemoveAll(w.dir)
}

func (w *workspace) Query(ctx context.Context, columns []frame.Column, sql string, args ...any) iter.Seq2[arrow.RecordBatch, error] {
	return kit.Stream(func(emit func(arrow.RecordBatch) error) error {
		return w.store.read(ctx, func(conn *duck.Conn) error {
			return emitRows(ctx, conn, frame.Frame{Columns: columns}.Schema(), emit, sql, args...)
		})
	})
}

func (w *workspace) Change(ctx context.Context, work func(journal.Transaction) error) error {
	return w.store.write(ctx, func(conn *duck.Conn) error { return work(change{ctx, conn}) })
}

type change struct {
	ctx  context.Context
	conn *duck.Conn
}

func (c change) Create(table string, columns []frame.Column) error {
	return c.Exec(createTable("IF NOT EXISTS "+table, columns))
}

func (c change) Append(table string, rows arrow.RecordBatch) error {
	return c.conn.Append(c.ctx, table, rows)
}

func (c change) Exec(sql string, args ...any) error {
	_, err := c.conn.Exec(c.ctx, sql, args...)
	return err
}
