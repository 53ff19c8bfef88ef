package graphfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/filesys"
	"github.com/graphferry/graphferry/internal/lib/staged"
)

// The files of a load, beside its pieces. The last says that the whole file is written, and has only to be moved.
const (
	partSuffix    = ".part"
	wholeName     = "whole"
	committedName = "committed"
)

// load keeps the nodes of each chunk as a piece of text, and its edges as another, until Commit joins them.
type load struct {
	*staged.Load
	file     *GraphML
	plan     frame.Plan
	document *document
	encoders map[string]*encoder
	buffers  sync.Pool
}

// progress is where a part stands.
type progress struct {
	staged.Part
	// Sizes are those of its pieces of nodes, and of edges.
	Sizes [2][]int64 `json:"sizes"`
}

func (l *load) piece(p *progress, domain, place int) string {
	return l.State(fmt.Sprint(nameOf(p.Cursor.Part), "-", domains[domain], "s-", place))
}

func (l *load) Write(ctx context.Context, next []frame.Cursor, batches []frame.Batch) ([]frame.Cursor, error) {
	texts, pooled := l.buffers.Get().(*[2][]byte)
	if !pooled {
		texts = &[2][]byte{}
	}
	defer l.buffers.Put(texts)
	texts[ofNodes], texts[ofEdges] = texts[ofNodes][:0], texts[ofEdges][:0]
	written := frame.Tally{}
	for i, batch := range batches {
		e, planned := l.encoders[batch.Frame]
		if !planned {
			return nil, kit.Unplanned(batch.Frame)
		}
		err := l.plan.CheckBatch(e.frame, batch)
		if text := &texts[domainOf(e.frame)]; err == nil {
			*text, err = e.encode(*text, batch.Rows, fmt.Sprint(nameOf(next[0].Part), ".", next[0].Chunks, ".", i, "."))
		}
		if err != nil {
			return nil, err
		}
		written.Add(batch.Frame, frame.Counts{Written: batch.Rows.NumRows()})
	}
	return l.Advance(ctx, next[0], kit.Counted(next, written)[0], func(at staged.State) error {
		p := at.(*progress)
		for domain, text := range texts {
			if len(text) == 0 {
				continue
			} else if _, err := l.file.fsys.Extend(ctx, l.piece(p, domain, len(p.Sizes[domain])), 0, 0o666, filesys.Bytes(text)); err != nil {
				return err
			}
			p.Sizes[domain] = append(p.Sizes[domain], int64(len(text)))
		}
		return ctx.Err()
	})
}

// Commit joins the pieces in the hidden folder, and then moves the file into place. It is safe to repeat until the plan is gone.
func (l *load) Commit(ctx context.Context) (outcome frame.Outcome, err error) {
	fsys := l.file.fsys
	err = l.Publish(ctx, filesys.Dir(l.Dir)+"/", func() error {
		parts, err := filesys.ReadEach[progress](ctx, fsys, l.Dir, partSuffix)
		if err != nil {
			return err
		}
		filesys.SortNaturally(parts, func(p progress) string { return p.Cursor.Part })
		outcome = frame.Outcome{Counts: frame.Tally{}, Notes: l.document.notes}
		for _, p := range parts {
			outcome.Counts = outcome.Counts.Plus(p.Cursor.Counts)
		}
		_, err = fsys.Stat(ctx, l.State(committedName))
		again := err == nil
		if errors.Is(err, fs.ErrNotExist) {
			err = l.finishFile(ctx, parts)
		}
		if err == nil {
			err = fsys.Move(ctx, l.State(wholeName), l.file.name)
		}
		if again && errors.Is(err, fs.ErrNotExist) { // an earlier commit has moved it
			return nil
		}
		return err
	})
	return outcome, err
}

func (l *load) finishFile(ctx context.Context, parts []progress) error {
	_, packing := filesys.CutPacking(l.file.name)
	if strings.HasSuffix(strings.ToLower(l.file.name), ".graphmlz") { // as yEd calls it
		packing = filesys.Gzip
	}
	_, err := l.file.fsys.Extend(ctx, l.State(wholeName), 0, 0o666, func(w io.Writer) error {
		return packing.Pack(w, func(w io.Writer) error { return l.join(ctx, w, parts) })
	})
	if err == nil {
		_, err = l.file.checkPlace(ctx, l.plan)
	}
	if err != nil {
		return err
	}
	return filesys.Put(ctx, l.file.fsys, filesys.Whole{Name: l.State(committedName), Mode: 0o666})
}

func (l *load) join(ctx context.Context, w io.Writer, parts []progress) error {
	_, err := w.Write(l.document.start())
	for domain := range domains {
		for _, p := range parts {
			for i := 0; i < len(p.Sizes[domain]) && err == nil; i++ {
				err = l.copyPiece(ctx, w, l.piece(&p, domain, i), p.Sizes[domain][i])
			}
		}
	}
	if err == nil {
		_, err = io.WriteString(w, documentEnd)
	}
	return err
}

func (l *load) copyPiece(ctx context.Context, w io.Writer, name string, size int64) error {
	piece, err := l.file.fsys.Open(ctx, name)
	if err == nil {
		defer piece.Close()
		_, err = io.CopyN(w, piece, size)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.EOF) {
		return filesys.LostRows(name)
	}
	return errors.Join(err, ctx.Err())
}
