package neo4jimport

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
)

// dialect is what the importer's flags say of the CSV.
type dialect struct {
	delimiter, quote              byte
	listDelimiter                 string
	integerIDs, trims, dropsEmpty bool
}

var defaults = dialect{delimiter: ',', quote: '"', listDelimiter: ";"}

// input is one --nodes or --relationships of an import.
type input struct {
	dialect
	// tags are the labels or the type that go with the flag.
	tags  []string
	files []string
	// header is the first record of the first file, unless it is given. With titled, each file starts with a line to skip.
	header []string
	titled bool
	// written is the frame that graphferry wrote the input from, if it did.
	written frame.Frame

	columns []column
}

// open opens one of the input's files at its first row. It reads the header, if the input does not have it yet.
func (in *input) open(file int) (*records, error) {
	r, err := openRecords(in.files[file], in.dialect)
	if err != nil || file > 0 && !in.titled {
		return r, err
	}
	cells, err := r.next()
	if errors.Is(err, io.EOF) && in.titled {
		return r, nil
	} else if err != nil {
		r.close()
		return nil, frame.Errorf(frame.ErrData, "%s has no header: %w", r.path, err)
	}
	if in.header == nil {
		for _, c := range cells {
			in.header = append(in.header, string(c.text))
		}
	}
	return r, nil
}

// place finds the column of a kind, or -1.
func (in *input) place(kind string) int {
	return slices.IndexFunc(in.columns, func(c column) bool { return c.kind == kind })
}

func (in *input) isEdges() bool { return in.place(startColumn) >= 0 }

func (in *input) readHeader() error {
	r, err := in.open(0)
	if err != nil {
		return err
	}
	r.close()
	counts := map[string]int{}
	for _, text := range in.header {
		c, err := parseColumn(text, in.dialect)
		if err != nil {
			return frame.Errorf(frame.ErrUnsupported, "%s: %w", r.path, err)
		}
		in.columns = append(in.columns, c)
		counts[c.kind]++
	}
	if max(counts[idColumn], counts[startColumn]) > 1 || counts[startColumn] != counts[endColumn] {
		return frame.Errorf(frame.ErrUnsupported, "%s: a header that can be read has one :ID at most, or one :START_ID and one :END_ID", r.path)
	}
	return nil
}

// tagsOf lists a row's labels, sorted, or its type.
func (in *input) tagsOf(cells []cell) []string {
	tags := slices.Clone(in.tags)
	for i, c := range in.columns[:min(len(cells), len(in.columns))] {
		switch {
		case len(cells[i].text) == 0:
		case c.kind == typeColumn:
			return []string{string(cells[i].text)}
		case c.kind == labelColumn:
			tags = append(tags, strings.Split(string(cells[i].text), in.listDelimiter)...)
		}
	}
	slices.Sort(tags)
	return slices.DeleteFunc(slices.Compact(tags), func(tag string) bool { return tag == "" })
}

// each visits the rows of one of an input's files.
func (in *input) each(ctx context.Context, file int, visit func(*records, []cell) error) error {
	r, err := in.open(file)
	if err != nil {
		return err
	}
	defer r.close()
	for {
		cells, err := r.next()
		if errors.Is(err, io.EOF) {
			return ctx.Err()
		} else if err = cmp.Or(err, ctx.Err()); err == nil {
			err = visit(r, cells)
		}
		if err != nil {
			return err
		}
	}
}
