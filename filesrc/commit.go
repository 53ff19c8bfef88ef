package filesrc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"golang.org/x/sync/errgroup"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// Commit writes every file in the hidden folder, and only then moves them into place. It is safe to repeat until the plan is gone.
func (l *load) Commit(ctx context.Context) (frame.Outcome, error) {
	if err := l.storeAll(ctx); err != nil {
		return frame.Outcome{}, err
	}
	var parts []state
	var p publication
	staging := filesys.Dir(l.Dir)
	err := l.Publish(ctx, staging+"/", func() (err error) {
		if parts, err = filesys.ReadEach[state](ctx, l.files.fsys, l.Dir, stateSuffix); err == nil {
			err = l.files.finishPublications(ctx, staging)
		}
		if err != nil {
			return err
		}
		lasting := context.WithoutCancel(ctx)
		if published, err := filesys.ReadJSON(lasting, l.files.fsys, l.State(publishedName), &p); published || err != nil {
			return err
		} else if err := l.finishFiles(ctx, parts); err != nil {
			return err
		} else if err := l.files.publish(lasting, l.Dir); err != nil {
			return err
		}
		_, err = filesys.ReadJSON(lasting, l.files.fsys, l.State(publishedName), &p)
		return err
	})
	if err != nil {
		return frame.Outcome{}, err
	}
	return frame.Outcome{Counts: countsOf(parts), Notes: p.Notes}, nil
}

func countsOf(parts []state) frame.Tally {
	counts := frame.Tally{}
	for _, at := range parts {
		for name, c := range at.Cursor.Counts {
			c.Written = c.Produced - c.Rejected - c.Skipped
			counts.Add(name, c)
		}
	}
	return counts
}

// finishFiles writes each frame's file, and then their publication.
func (l *load) finishFiles(ctx context.Context, parts []state) error {
	d, err := l.files.arrange(ctx, l.plan)
	if err != nil {
		return err
	}
	rows := kit.Remaining(countsOf(parts))
	if d.format == XLSX {
		if err := l.files.checkRoom(l.plan.Frames, rows); err != nil {
			return err
		}
	}
	filesys.SortNaturally(parts, func(at state) string { return at.Cursor.Part })
	d.sums = make([]filesys.Sum, len(d.files))
	// An object shows whole or not at all, and a pipe keeps nothing, so a single file needs no copy to be moved there.
	direct := d.only != "" && (filesys.IsBucket(l.files.fsys) || filesys.IsOutlet(l.files.fsys))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), 4))
	for i := range d.files {
		group.Go(func() error {
			var summer filesys.Summer
			name := finishedFile(l.Dir, i)
			if direct {
				name = l.files.path
			}
			_, err := l.files.fsys.Extend(groupCtx, name, 0, 0o666, func(w io.Writer) error {
				if d.format == XLSX {
					return l.joinWorkbook(groupCtx, w, parts, rows)
				}
				return d.packing.Pack(io.MultiWriter(w, &summer), func(w io.Writer) error { return l.join(groupCtx, w, i, parts) })
			})
			d.sums[i] = summer.Sum()
			return err
		})
	}
	if err := group.Wait(); err != nil || !direct && ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	return l.commit(context.WithoutCancel(ctx), d, rows)
}

func (l *load) join(ctx context.Context, w io.Writer, frame int, parts []state) error {
	return l.encoders[frame].join(w, kit.Stream(func(emit func(*io.SectionReader) error) error {
		p := &piecer{load: l, frame: frame, emit: emit}
		defer p.waiting.release()
		for _, at := range parts {
			if err := p.takePart(ctx, at); err != nil {
				return err
			}
		}
		return p.encodeWaiting()
	}))
}

// piecer gives a frame's pieces in order. It makes further ones of the rows between them.
type piecer struct {
	*load
	frame   int
	emit    func(*io.SectionReader) error
	waiting heldRows
}

func (p *piecer) takePart(ctx context.Context, at state) error {
	size := at.Sizes[p.frame]
	if size == 0 {
		return nil
	}
	opened, err := filesys.OpenAppended(ctx, p.files.fsys, p.stream(at.Cursor.Part, p.frame), size)
	if err != nil {
		return err
	}
	defer opened.Close()
	between := func(from, to int64) *io.SectionReader { return io.NewSectionReader(opened, from, to-from) }
	var done int64
	for _, piece := range at.Pieces[p.frame] {
		if err := p.takeRows(ctx, between(done, piece[0])); err != nil {
			return err
		} else if err := p.encodeWaiting(); err != nil {
			return err
		} else if err := p.emit(between(piece[0], piece[1])); err != nil {
			return err
		}
		done = piece[1]
	}
	return p.takeRows(ctx, between(done, size))
}

// takeRows reads some Arrow streams.
func (p *piecer) takeRows(ctx context.Context, streams *io.SectionReader) (err error) {
	for rest := (&io.LimitedReader{R: streams, N: streams.Size()}); rest.N > 0 && err == nil; {
		var stream *ipc.Reader
		if stream, err = ipc.NewReader(rest, ipc.WithAllocator(p.files.config.Allocator)); err != nil {
			return err
		}
		for err == nil && stream.Next() {
			stream.RecordBatch().Retain()
			if p.waiting.add(stream.RecordBatch()); p.waiting.isFull() {
				err = p.encodeWaiting()
			}
		}
		err = errors.Join(err, stream.Err(), ctx.Err())
		stream.Release()
	}
	return cmp.Or(err, ctx.Err())
}

func (p *piecer) encodeWaiting() error {
	defer p.waiting.release()
	if p.waiting.rows == 0 {
		return nil
	}
	var piece bytes.Buffer
	if err := p.encoders[p.frame].encode(&piece, p.waiting.batches); err != nil {
		return err
	}
	return p.emit(sectionOf(piece.Bytes()))
}

func sectionOf(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}
