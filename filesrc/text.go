package filesrc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/filesys"
	"github.com/graphferry/graphferry/internal/lib/workbook"
)

// bufferBytes is also as much as is looked at to tell a file's dialect.
const bufferBytes = 1 << 20

// mark is a place between two records of a file. It is a part's position too.
type mark struct {
	// Offset is in the text, once that is unzipped and decoded. In Parquet it is a row group.
	Offset int64 `json:"offset,omitempty"`
	// Lines and Rows count those before the mark.
	Lines int64 `json:"lines,omitempty"`
	Rows  int64 `json:"rows,omitempty"`
}

// span is so many records from a mark on.
type span struct {
	From mark  `json:"from"`
	Rows int64 `json:"rows"`
}

// record is a row as a text file has it. It is valid until the next is read.
type record struct {
	raw string
	// line is where it starts, or zero in a file whose lines mean nothing.
	line int64
	next mark
	// cells are those of a delimited row, and quoted tells the empty text from null.
	cells  []string
	quoted []bool
	// kinds are those of the cells of a sheet.
	kinds []workbook.Kind
	// problem says why it cannot be read.
	problem error
}

func (f *file) origin(line, row int64) string {
	if line == 0 {
		return fmt.Sprintf("%s, record %d", f.Shown, row)
	} else if f.Format == XLSX {
		return fmt.Sprintf("%s, row %d", f.shownSheet(), line)
	}
	return fmt.Sprintf("%s, line %d", f.Shown, line)
}

// open opens a file that has not changed since it was listed.
func (s *Files) open(ctx context.Context, f *file) (filesys.File, error) {
	opened, err := filesys.Reopen(ctx, s.fsys, f.Path, f.Size, f.Tag)
	if err != nil {
		return nil, err
	}
	if err := f.unchanged(opened); err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	return opened, nil
}

func (f *file) unchanged(opened filesys.File) error {
	info, err := opened.Stat()
	if err == nil && (info.Size() != f.Size || info.ModTime().UnixNano() != f.Modified || filesys.Tag(info) != f.Tag) {
		return filesys.Changed(f.Shown)
	}
	return err
}

// text is a file that is open for its text.
type text struct {
	io.Reader
	filesys.File
}

func (s *Files) openText(ctx context.Context, f *file, offset int64) (_ text, err error) {
	opened, err := s.open(ctx, f)
	if err != nil {
		return text{}, err
	}
	var r io.Reader = opened
	if f.Seekable {
		_, err = opened.Seek(offset, io.SeekStart)
	} else if r, err = filesys.Text(opened, f.Packed && f.Size > 0, s.encoding); err == nil {
		_, err = io.CopyN(io.Discard, r, offset)
	}
	if err != nil {
		return text{}, errors.Join(f.unreadable(err), opened.Close())
	}
	if f.Dialect.LineEnd == "\r" && !f.Format.delimited() {
		r = lineFeeds{r}
	}
	return text{r, opened}, nil
}

func (f *file) unreadable(err error) error { return filesys.Unreadable(f.Shown, err) }

// lineFeeds reads a file whose lines end in carriage returns alone.
type lineFeeds struct{ io.Reader }

func (r lineFeeds) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}

// records yields the records of a text file or a sheet, from a mark on. It skips blank ones.
func (s *Files) records(ctx context.Context, f *file, from mark) iter.Seq2[*record, error] {
	return kit.Stream(func(emit func(*record) error) error {
		if f.Format == XLSX {
			return s.readSheet(ctx, f, from, emit)
		} else if f.Dialect.Document {
			from.Offset = 0
		}
		t, err := s.openText(ctx, f, from.Offset)
		if err != nil {
			return err
		}
		defer t.Close()
		switch {
		case f.Format.delimited():
			err = readDelimited(f, t.Reader, from, emit)
		case f.Dialect.Document:
			err = readDocument(f, t.Reader, from, emit)
		default:
			err = readLines(f, t.Reader, from, emit)
		}
		return cmp.Or(err, f.unchanged(t.File))
	})
}

func tooLarge(origin, hint string) error {
	return frame.Errorf(frame.ErrData, "%s: the row is larger than %d MiB%s", origin, MaxRowBytes>>20, hint)
}

var errTooLarge = errors.New("the row is too large")

// recorder keeps what a parser has read since a record began, and stops one that never ends.
type recorder struct {
	io.Reader
	// disguise, if it is set, changes what the parser is given, and not what is kept.
	disguise func([]byte)
	held     []byte
	// base is the offset of held, and begun that of the record.
	base, begun int64
}

func (r *recorder) Read(p []byte) (int, error) {
	if done := r.begun - r.base; done > 0 {
		r.held, r.base = r.held[:copy(r.held, r.held[done:])], r.begun
	}
	if len(r.held) > MaxRowBytes {
		return 0, errTooLarge
	}
	n, err := r.Reader.Read(p[:min(len(p), bufferBytes)])
	if r.held = append(r.held, p[:n]...); r.disguise != nil {
		r.disguise(p[:n])
	}
	return n, err
}

// take gives the record that ends at an offset.
func (r *recorder) take(end int64) []byte {
	raw := r.held[r.begun-r.base : end-r.base]
	r.begun = end
	return raw
}

// notText is the error for a file that is not in the encoding that it is read in.
func (s *Files) notText(origin string) error {
	return frame.Errorf(frame.ErrData, "%s is not UTF-8 text: save it as that, or name its encoding, as in %s", origin,
		s.option("encoding=windows-1252"))
}
