package neo4jimport

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/delimited"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// maxRecord bounds a row, so that a quote which is never closed does not take a whole file in.
const maxRecord = 256 << 20

// trimmed is what the importer takes for white space around a cell.
const trimmed = " \t\f\x0e\x1c\x1d\x1e\x1f\u00a0\u2007\u202f"

// row is a record of one of the importer's files.
type row struct {
	*delimited.Record
	path string
	// file is the place of its file among the import's, if it is one of its rows.
	file int64
}

func (r row) place() place { return place{r.file, r.Line} }

func (r row) origin() string { return fmt.Sprintf("%s, line %d", r.path, r.Line) }

// errEnough ends [Folder.each] early, with no error.
var errEnough = errors.New("enough has been read")

// each visits the records of a file, which like the importer it tells by its content to be compressed.
func (f *Folder) each(ctx context.Context, path string, d dialect, visit func(row) error) error {
	file, err := f.fsys.Open(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffered := bufio.NewReader(file)
	if magic, _ := buffered.Peek(4); string(magic) == "PK\x03\x04" {
		return frame.Errorf(frame.ErrUnsupported, "%s is a zip file, which cannot be read: unpack it, or gzip its text", path)
	}
	text, err := filesys.Text(buffered, false, d.encoding)
	if err != nil {
		return filesys.Unreadable(path, err)
	}
	rules := delimited.Dialect{Delimiter: d.delimiter, Quote: d.quote, LoneCR: true, Backslash: d.backslashes}
	if d.trims {
		rules.Before, rules.After = trimmed, trimmed
	}
	for r := delimited.NewReader(text, rules, maxRecord); ; {
		switch err := r.Next(); {
		case errors.Is(err, io.EOF):
			return ctx.Err()
		case errors.Is(err, delimited.ErrTooLarge):
			return frame.Errorf(frame.ErrData, "%s, line %d: the row is over %d MiB: is a quote not closed?", path, r.Lines+1, maxRecord>>20)
		case err != nil:
			return filesys.Unreadable(path, err)
		}
		if err := cmp.Or(ctx.Err(), visit(row{Record: &r.Record, path: path})); errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// firstOf is a file's first record. It has no cells if there is none.
func (f *Folder) firstOf(ctx context.Context, path string, d dialect) (first delimited.Record, err error) {
	err = f.each(ctx, path, d, func(r row) error {
		first = *r.Record
		return errEnough
	})
	return first, err
}

// rowsOf visits the rows of one of an input's files.
func (f *Folder) rowsOf(ctx context.Context, in *input, file int, visit func(row) error) error {
	seen := 0
	return f.each(ctx, in.files[file], in.dialect, func(r row) error {
		r.file, seen = int64(in.before+file), seen+1
		if r.Problem != nil {
			return frame.Errorf(frame.ErrData, "%s: %w", r.origin(), r.Problem)
		} else if seen == 1 && (file == 0 || in.titled) || in.isBlank(r) {
			return nil
		}
		startsAlike := strings.TrimPrefix(r.Cells[0], "\ufeff") == in.header[0]
		if seen > 1 && !startsAlike || in.written.Name != "" {
			return visit(r)
		}
		switch marked, named := in.isHeader(r.Cells); {
		case seen == 1 && marked && in.skipsHeaders:
			return nil
		case seen == 1 && named, marked && startsAlike:
			return in.repeated(r)
		}
		return visit(r)
	})
}

// isBlank is true of a line of spaces and delimiters, unless the input's nodes need no id.
func (in *input) isBlank(r row) bool {
	filled := func(cell string) bool { return strings.TrimSpace(cell) != "" }
	return !slices.ContainsFunc(r.Cells, filled) && !slices.Contains(r.Quoted, true) && (in.isEdges() || in.place(idColumn) >= 0)
}

func (in *input) repeated(r row) error {
	return frame.Errorf(frame.ErrData, "%s repeats the header of %s, and the importer would take it for a row: remove the line. "+
		"Where each file starts with the whole header, the import needs --auto-skip-subsequent-headers", r.origin(), in.files[0])
}
