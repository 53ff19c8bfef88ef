package neo4jimport

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/graphferry/graphferry/frame"
)

// maxRecord bounds a row, so that a quote which is never closed does not take a whole file in.
const maxRecord = 256 << 20

// cell is a field of a record. Unlike encoding/csv, the importer tells "" from nothing, and keeps a quoted \r\n.
type cell struct {
	text   []byte
	quoted bool
}

// records reads the importer's CSV.
type records struct {
	dialect
	path  string
	file  *os.File
	lines *bufio.Reader
	// line is the number of the last line that was read, and first that of the last record's first.
	line, first int
	raw, text   []byte
	cells       []cell
}

func openRecords(path string, d dialect) (*records, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReaderSize(file, 64<<10)
	var plain io.Reader = buffered
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, gzipHeader[:2]) {
		if plain, err = gzip.NewReader(buffered); err != nil {
			return nil, errors.Join(frame.Errorf(frame.ErrData, "%s: %w", path, err), file.Close())
		}
	}
	return &records{dialect: d, path: path, file: file, lines: bufio.NewReaderSize(transform.NewReader(plain, unicode.BOMOverride(transform.Nop)), 256<<10)}, nil
}

func (r *records) close() { _ = r.file.Close() } // it was only read

func (r *records) origin() string { return fmt.Sprintf("%s, line %d", r.path, r.first) }

// readLine adds a line to raw. It returns io.EOF only if there is none.
func (r *records) readLine() error {
	for before := len(r.raw); ; {
		piece, err := r.lines.ReadSlice('\n')
		switch r.raw = append(r.raw, piece...); {
		case len(r.raw) > maxRecord:
			return frame.Errorf(frame.ErrData, "%s: the row is over %d MiB: is a quote not closed?", r.origin(), maxRecord>>20)
		case errors.Is(err, bufio.ErrBufferFull):
		case err == nil, errors.Is(err, io.EOF) && len(r.raw) > before:
			r.line++
			return nil
		case errors.Is(err, io.EOF):
			return err
		default:
			return frame.Errorf(frame.ErrData, "%s: %w", r.path, err)
		}
	}
}

// next returns the cells of the next record, which last until the next call, or io.EOF.
func (r *records) next() ([]cell, error) {
	for r.raw = r.raw[:0]; len(bytes.TrimRight(r.raw, "\r\n")) == 0; {
		r.raw, r.first = r.raw[:0], r.line+1
		if err := r.readLine(); err != nil {
			return nil, err
		}
	}
	r.text, r.cells = r.text[:0], r.cells[:0]
	for at := 0; ; at++ {
		start, quoted := len(r.text), at < len(r.raw) && r.raw[at] == r.quote
		if quoted {
			var err error
			if at, err = r.unquote(at + 1); err != nil {
				return nil, err
			}
		}
		rest, _, more := bytes.Cut(r.raw[at:], []byte{r.delimiter})
		if at += len(rest); !more {
			rest = bytes.TrimRight(rest, "\r\n")
		}
		if quoted && len(rest) > 0 {
			return nil, frame.Errorf(frame.ErrData, "%s: text follows a closing quote", r.origin())
		}
		r.text = append(r.text, rest...)
		if r.cells = append(r.cells, cell{r.text[start:], quoted}); !more {
			return r.cells, nil
		}
	}
}

// unquote adds the text of a quoted field, and returns the place after it.
func (r *records) unquote(at int) (int, error) {
	for {
		end := bytes.IndexByte(r.raw[at:], r.quote)
		if end < 0 {
			r.text, at = append(r.text, r.raw[at:]...), len(r.raw)
			if err := r.readLine(); errors.Is(err, io.EOF) {
				return 0, frame.Errorf(frame.ErrData, "%s: a quote is not closed", r.origin())
			} else if err != nil {
				return 0, err
			}
			continue
		}
		r.text, at = append(r.text, r.raw[at:at+end]...), at+end+1
		if at == len(r.raw) || r.raw[at] != r.quote {
			return at, nil
		}
		r.text, at = append(r.text, r.quote), at+1
	}
}
