package filesrc

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/jsonrows"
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
	raw []byte
	// line is where it starts, or zero in a file whose lines mean nothing.
	line int64
	next mark
	// cells are those of a delimited row, and quoted tells the empty text from null.
	cells  []string
	quoted []bool
	// problem says why it cannot be read.
	problem error
}

func (f *file) origin(line, row int64) string {
	if line == 0 {
		return fmt.Sprintf("%s, record %d", f.Shown, row)
	}
	return fmt.Sprintf("%s, line %d", f.Shown, line)
}

// open opens a file that has not changed since it was listed.
func (f *file) open() (*os.File, error) {
	opened, err := os.Open(f.Path)
	if err != nil {
		return nil, err
	}
	if err := f.unchanged(opened); err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	return opened, nil
}

func (f *file) unchanged(opened *os.File) error {
	info, err := opened.Stat()
	if err == nil && (info.Size() != f.Size || info.ModTime().UnixNano() != f.Modified) {
		return frame.Errorf(frame.ErrConflict, "%s changed while it was being read: run the transfer again", f.Shown)
	}
	return err
}

// text is a file that is open for its text.
type text struct {
	*bufio.Reader
	*os.File
}

func (s *Files) openText(f *file, offset int64) (_ text, err error) {
	opened, err := f.open()
	if err != nil {
		return text{}, err
	}
	var r io.Reader = opened
	if f.Seekable {
		_, err = opened.Seek(offset, io.SeekStart)
	} else if f.Gzip && f.Size > 0 {
		r, err = gzip.NewReader(opened)
	}
	if err == nil && !f.Seekable {
		r = transform.NewReader(r, unicode.BOMOverride(cmp.Or(s.encoding, encoding.Nop).NewDecoder()))
		_, err = io.CopyN(io.Discard, r, offset)
	}
	if err != nil {
		return text{}, errors.Join(f.unreadable(err), opened.Close())
	}
	if f.Dialect.LineEnd == "\r" {
		r = lineFeeds{r}
	}
	return text{bufio.NewReaderSize(r, int(min(bufferBytes, 4096+f.Size*20))), opened}, nil
}

func (f *file) unreadable(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, gzip.ErrHeader) || errors.Is(err, gzip.ErrChecksum) {
		return frame.Errorf(frame.ErrData, "%s is cut short, damaged or not gzip: %w", f.Shown, err)
	}
	return fmt.Errorf("%s: %w", f.Shown, err)
}

// lineFeeds reads a file whose lines end in carriage returns alone.
type lineFeeds struct{ io.Reader }

func (r lineFeeds) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}

// records yields a text file's records from a mark on. It skips blank ones.
func (s *Files) records(f *file, from mark) iter.Seq2[*record, error] {
	return frame.Stream(func(emit func(*record) error) error {
		if f.Dialect.Document {
			from.Offset = 0
		}
		t, err := s.openText(f, from.Offset)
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

func readLines(f *file, r io.Reader, at mark, emit func(*record) error) error {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 64<<10), MaxRowBytes)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		length, line, err := bufio.ScanLines(data, atEOF)
		at.Offset += int64(length)
		return length, line, err
	})
	var rec record
	for scanner.Scan() && scanner.Err() == nil { // after an error it still gives the line that was cut
		if at.Lines++; len(bytes.TrimSpace(scanner.Bytes())) == 0 {
			continue
		}
		at.Rows++
		rec = record{raw: scanner.Bytes(), line: at.Lines, next: at}
		if err := emit(&rec); err != nil {
			return err
		}
	}
	if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
		return tooLarge(f.origin(at.Lines+1, 0), "")
	} else if err != nil {
		return f.unreadable(err)
	}
	return nil
}

var errTooLarge = errors.New("the row is too large")

// recorder keeps what a parser has read since a record began, and stops one that never ends.
type recorder struct {
	io.Reader
	held []byte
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
	r.held = append(r.held, p[:n]...)
	return n, err
}

// take gives the record that ends at an offset.
func (r *recorder) take(end int64) []byte {
	raw := r.held[r.begun-r.base : end-r.base]
	r.begun = end
	return raw
}

// readDocument reads JSON that is not one value a line: lists of records, or records one after another.
func readDocument(f *file, r io.Reader, from mark, emit func(*record) error) error {
	recorded := &recorder{Reader: r}
	// Those two faults are left to be found in one record, which is then rejected alone.
	decoder := jsontext.NewDecoder(recorded, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var rec record
	for rows := int64(0); ; {
		var raw []byte
		var err error
		if kind := decoder.PeekKind(); kind == '[' && decoder.StackDepth() == 0 || kind == ']' {
			_, err = decoder.ReadToken()
		} else if raw, err = decoder.ReadValue(); errors.Is(err, io.EOF) {
			return nil
		}
		if syntax := (*jsontext.SyntacticError)(nil); errors.As(err, &syntax) {
			return frame.Errorf(frame.ErrData, "%s: %w", f.origin(0, rows+1), jsonrows.Explain(err))
		} else if errors.Is(err, errTooLarge) {
			return tooLarge(f.origin(0, rows+1), ": a large file must be a list of records, or have one a line")
		} else if err != nil {
			return f.unreadable(err)
		}
		if recorded.take(decoder.InputOffset()); raw == nil {
			continue
		}
		if rows++; rows > from.Rows {
			rec = record{raw: raw, next: mark{Offset: decoder.InputOffset(), Rows: rows}}
			if err := emit(&rec); err != nil {
				return err
			}
		}
	}
}
