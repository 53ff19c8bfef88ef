package filesrc

import (
	"context"
	"errors"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/filesys"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
)

// watcher takes note of the records of a text file, from a mark on.
type watcher struct {
	*survey
	file  *file
	found *findings
	at    mark
	// watched has the places of the cells whose values matter.
	watched []int
}

// errShowsNull ends the watch of a file that was taken to have quotes around every cell.
var errShowsNull = errors.New("a cell has no quotes")

func (v *survey) readText(ctx context.Context, f *file, found *findings) error {
	start, notes, err := v.sniff(ctx, f, v.written != nil)
	if err != nil {
		return err
	}
	v.lookAtStart(ctx, f)
	found.notes = notes
	if err = v.watchFile(ctx, f, start, found); errors.Is(err, errShowsNull) { // so "" was empty text in the rows before, too
		f.Dialect.AllQuoted, *found = false, findings{notes: notes}
		return v.watchFile(ctx, f, start, found)
	}
	return err
}

func (v *survey) watchFile(ctx context.Context, f *file, start mark, found *findings) (err error) {
	w := &watcher{survey: v, file: f, found: found, at: start}
	for i, name := range f.Dialect.Header {
		cells := &found.column(f.key(name), name).cells
		if *cells = v.cells(name); v.written == nil && (cells.asked != frame.Text || strings.HasPrefix(name, unnamedPrefix)) {
			w.watched = append(w.watched, i)
		}
	}
	found.bytes, f.Spans = f.Size, []span{{From: start}}
	if f.Seekable && !v.Estimate {
		err = w.watchInPieces(ctx)
	} else {
		err = w.watch(ctx, math.MaxInt64)
	}
	last := &f.Spans[len(f.Spans)-1]
	if last.Rows, found.rows = w.at.Rows-last.From.Rows, w.at.Rows; v.Estimate && found.rows == estimateRows {
		if found.bytes = min(f.Size, w.at.Offset); f.Packed {
			found.bytes = min(f.Size, w.at.Offset/5) // text zips to about a fifth
		}
	}
	return err
}

// watch goes on to the first record that ends at an offset or after it.
func (w *watcher) watch(ctx context.Context, until int64) error {
	if w.at.Offset >= until {
		return nil
	}
	f := w.file
	var parser jsonrows.Record
	for rec, err := range w.records(ctx, f, w.at) {
		if err == nil && w.at.Rows%4096 == 0 {
			err = ctx.Err()
		}
		switch {
		case err != nil:
		case f.Dialect.AllQuoted && f.Dialect.showsNull(rec):
			err = errShowsNull
		case f.Format.delimited():
			err = w.watchCells(rec)
		case f.Format == XLSX:
			w.watchSheet(rec)
		case !w.whole && w.written == nil:
			err = w.watchMembers(rec, &parser)
		}
		if err != nil {
			return err
		}
		if w.at = rec.next; w.at.Offset >= until || w.Estimate && w.at.Rows == estimateRows {
			break
		}
	}
	return nil
}

// lookAtStart finds whether a file is compressed, whatever its name says, and whether its text is its own bytes.
func (v *survey) lookAtStart(ctx context.Context, f *file) {
	opened, err := v.open(ctx, f)
	if err != nil {
		return
	}
	defer opened.Close()
	start, err := io.ReadAll(io.LimitReader(opened, filesys.MagicBytes))
	if err == nil && len(start) > 0 {
		f.Packed = f.Packed || filesys.PackingOf(start) != ""
		f.Seekable = !f.Packed && v.encoding == nil && !f.Dialect.Document && start[0] < 0xEF // with which each byte-order mark starts
	}
}

func (w *watcher) watchCells(rec *record) error {
	if !utf8.ValidString(rec.raw) {
		return w.notText(w.file.origin(rec.line, 0))
	} else if rec.problem != nil {
		return nil //nolint:nilerr // the row is rejected when it is read
	}
	for _, i := range w.watched {
		if p := &w.found.columns[i].cells; p.isOpen() {
			if text, ok := w.file.Dialect.cell(rec, i); ok {
				p.add(witness{text, w.file, rec.line})
			}
		}
	}
	return nil
}

func (w *watcher) watchMembers(rec *record, parser *jsonrows.Record) error {
	root, err := parser.ParseObject(rec.raw)
	if err != nil && w.at.Rows == 0 && !utf8.ValidString(rec.raw) {
		return w.notText(w.file.origin(rec.line, 1))
	}
	turn := 0
	for name, member := range root.All() { // a record that is none has no members, and is rejected later
		at, known := w.found.byKey.Of(turn, name)
		if turn++; !known {
			at = len(w.found.columns)
			w.found.column(name, name).members.Expected = w.expected(name)
		}
		w.found.columns[at].members.Add(member)
	}
	if len(w.found.columns) > MaxColumns {
		return frame.Errorf(frame.ErrData, "%s: the records have more than %d names", w.file.origin(rec.line, rec.next.Rows), MaxColumns)
	}
	return nil
}
