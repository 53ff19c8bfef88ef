package filesrc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/errgroup"

	"github.com/graphferry/graphferry/frame"
)

// Commit writes every file in the hidden folder, and only then moves them into place.
func (l *load) Commit(ctx context.Context) (frame.Outcome, error) {
	if l.ended.Load() || !exists(l.dir) {
		return frame.Outcome{}, frame.Errorf(frame.ErrConflict, "the load has ended, or another has taken its place")
	}
	d, err := l.arrange(l.plan)
	if err != nil {
		return frame.Outcome{}, err
	}
	parts, err := readEach[state](l.dir, "*"+stateSuffix)
	if err != nil {
		return frame.Outcome{}, err
	}
	sortNaturally(parts, func(at state) string { return at.Cursor.Part })
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), 4))
	for i := range l.plan.Frames {
		group.Go(func() error {
			return writeFile(l.finished(i), 0, func(w io.Writer) error { return l.encode(groupCtx, w, d, i, parts) })
		})
	}
	if err := errors.Join(group.Wait(), ctx.Err()); err != nil {
		return frame.Outcome{}, err
	}
	if err := l.publish(d); err != nil {
		return frame.Outcome{}, err
	}
	counts := frame.Tally{}
	for _, at := range parts {
		for name, c := range at.Cursor.Counts {
			c.Written = c.Produced - c.Rejected - c.Skipped
			counts.Add(name, c)
		}
	}
	l.ended.Store(true)
	return frame.Outcome{Counts: counts, Notes: d.notes}, l.discard()
}

func (l *load) finished(frame int) string { return filepath.Join(l.dir, fmt.Sprint("frame-", frame)) }

func (l *load) encode(ctx context.Context, w io.Writer, d destination, i int, parts []state) (err error) {
	if d.gzip {
		zipped := gzip.NewWriter(w)
		defer func() { err = errors.Join(err, zipped.Close()) }()
		w = zipped
	}
	out, err := newEncoder(w, l.config.Allocator, l.plan.Frames[i].Definition(), d)
	if err != nil {
		return err
	}
	for j := 0; j < len(parts) && err == nil; j++ {
		err = l.staged(ctx, parts[j], i, out.write)
	}
	return errors.Join(err, out.close())
}

func (l *load) publish(d destination) error {
	c := catalog{Format: catalogFormat, Frames: d.kept}
	for i, f := range l.plan.Frames {
		if err := os.Rename(l.finished(i), filepath.Join(d.dir, d.files[i])); err != nil {
			return fmt.Errorf("%w; %d of the %d files are in place", err, i, len(d.files))
		}
		c.Frames = append(c.Frames, entry{d.files[i], f.Definition()})
	}
	if d.only != "" {
		return nil
	}
	slices.SortStableFunc(c.Frames, func(a, b entry) int { return a.Frame.Kind.Stage() - b.Frame.Kind.Stage() })
	err := writeJSON(filepath.Join(d.dir, catalogName), c)
	for _, name := range d.dropped {
		if path := filepath.Join(d.dir, name); err == nil && !slices.Contains(d.files, name) && exists(path) {
			err = os.Remove(path)
		}
	}
	return err
}
