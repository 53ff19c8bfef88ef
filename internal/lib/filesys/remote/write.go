package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// S3 takes 10,000 parts, so they double in size now and then. That makes room for 1.2 TB.
const (
	partBytes, partsOfOneSize, mostParts = 8 << 20, 1500, 10_000
	partsAtOnce                          = 3
)

func sizeOfPart(number int) int { return partBytes << ((number - 1) / partsOfOneSize) }

var partBuffers = sync.Pool{New: func() any { return new([partBytes]byte) }}

func (b *bucket) Extend(ctx context.Context, name string, offset int64, _ fs.FileMode, write func(io.Writer) error) (int64, error) {
	s, err := b.spot(name)
	if err != nil {
		return 0, err
	}
	w := &writer{bucket: b, spot: s, ctx: ctx, part: part{number: 1}}
	if offset > 0 {
		err = w.keep(offset)
	}
	if err == nil {
		err = write(w)
	}
	if err == nil {
		err = w.finish()
	}
	if err != nil {
		w.abort()
	}
	return w.part.offset + int64(len(w.part.data)), err
}

// writer sends a small object at once, and a large one in parts while it is being written.
type writer struct {
	bucket *bucket
	spot
	ctx context.Context
	// part is the one that is being filled.
	part part

	upload  upload
	sending *errgroup.Group
	// sound ends once a part has failed.
	sound context.Context
}

// keep writes the first bytes of the object that is to be replaced.
func (w *writer) keep(bytes int64) error {
	old, err := w.bucket.Open(w.ctx, w.name)
	if err == nil {
		_, err = io.CopyN(w, old, bytes)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) {
		return filesys.LostRows(w.name)
	}
	return err
}

func (w *writer) Write(p []byte) (written int, err error) {
	for written < len(p) {
		size := sizeOfPart(w.part.number)
		switch {
		case len(w.part.data) == size: // and only now is it known not to be the last
			if err := w.sendPart(); err != nil {
				return written, err
			}
			w.part = part{number: w.part.number + 1, offset: w.part.offset + int64(size)}
			continue
		case w.part.data != nil:
		case size > partBytes:
			w.part.data = make([]byte, 0, size)
		case w.part.number > 1 || len(p) >= 64<<10:
			w.part.data = partBuffers.Get().(*[partBytes]byte)[:0]
		}
		n := min(size-len(w.part.data), len(p)-written)
		w.part.data, written = append(w.part.data, p[written:written+n]...), written+n
	}
	return written, nil
}

// recycle is only for data that was sent at the first try, as a request that has failed may still be reading it.
func recycle(data []byte, tries int, err error) {
	if cap(data) == partBytes && tries == 1 && err == nil {
		partBuffers.Put((*[partBytes]byte)(data[:partBytes]))
	}
}

func (w *writer) sendPart() (err error) {
	if w.upload == nil {
		if w.upload, err = try(w.ctx, w.name, func() (upload, error) { return w.begin(w.ctx, w.key) }); err != nil {
			w.upload = nil
			return err
		}
		if w.sending, w.sound = errgroup.WithContext(w.ctx); w.upload.inOrder() {
			w.sending.SetLimit(1)
		} else {
			w.sending.SetLimit(partsAtOnce)
		}
	}
	p := w.part
	if p.number > mostParts {
		return frame.Errorf(frame.ErrExhausted, "%s would be larger than 1.2 TB, the most for a file in a bucket: select fewer rows", w.name)
	}
	w.sending.Go(func() error {
		tries := 0
		err := w.bucket.change(w.sound, w.spot, func() error {
			tries++
			return w.upload.send(w.sound, p)
		})
		recycle(p.data, tries, err)
		return err
	})
	return context.Cause(w.sound)
}

func (w *writer) finish() error {
	if w.upload == nil {
		tries := 0
		err := w.bucket.change(w.ctx, w.spot, func() error {
			tries++
			_, err := w.put(w.ctx, w.key, w.part.data, whatever)
			return err
		})
		recycle(w.part.data, tries, err)
		return err
	}
	w.part.last = true
	if err := cmp.Or(w.sendPart(), w.sending.Wait()); err != nil {
		return err
	}
	return w.bucket.change(w.ctx, w.spot, func() error { return w.upload.finish(w.ctx, w.part.number) })
}

func (w *writer) abort() {
	if w.upload != nil {
		_ = w.sending.Wait()                             // its error is known
		_ = w.upload.abort(context.WithoutCancel(w.ctx)) // what that leaves never shows
	}
}
