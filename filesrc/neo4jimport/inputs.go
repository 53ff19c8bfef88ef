package neo4jimport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
)

// input is one --nodes or --relationships of an import.
type input struct {
	dialect
	// declared is what the flag says that the rows are, if there is one, and tags are the labels or the type that go with it.
	declared frame.Kind
	tags     []string
	files    []string
	// header is the first record of the first file, unless it is given. With titled, each file starts with a line to skip.
	header []string
	titled bool
	// written is the frame that graphferry wrote the input from, if it did.
	written frame.Frame

	// before counts the files of the inputs before it.
	before  int
	columns []column
}

// place finds the column of a kind, or -1.
func (in *input) place(kind string) int {
	return slices.IndexFunc(in.columns, func(c column) bool { return c.kind == kind })
}

func (in *input) isEdges() bool { return in.place(startColumn) >= 0 }

func (f *Folder) readHeader(ctx context.Context, in *input) error {
	if in.header == nil {
		first, err := f.firstOf(ctx, in.files[0], in.dialect)
		if in.header = first.Cells; err != nil || in.header == nil || first.Problem != nil {
			return cmp.Or(err, frame.Errorf(frame.ErrData, "%s has no header, or one with a misplaced quote", in.files[0]))
		}
	}
	if err := in.parseHeader(); err != nil {
		return frame.Errorf(frame.ErrUnsupported, "%s: %w", in.files[0], err)
	}
	return nil
}

func (in *input) parseHeader() error {
	counts, named := map[string]int{}, map[string]bool{}
	for _, text := range in.header {
		c, err := parseColumn(text, in.dialect)
		if err != nil {
			return fmt.Errorf("the column %q %w", text, err)
		} else if c.name != "" && named[c.name] {
			return fmt.Errorf("two columns are for the property %q", c.name)
		}
		in.columns, named[c.name] = append(in.columns, c), true
		counts[c.kind]++
	}
	switch edges := counts[startColumn]+counts[endColumn] > 0; {
	case counts[idColumn] > 1:
		return errors.New("composite ids, of several :ID columns, cannot be read")
	case edges && in.declared == frame.Vertex:
		return errors.New("it is given as --nodes, and its header is that of relationships")
	case !edges && in.declared != frame.Edge && counts[typeColumn] > 0:
		return errors.New("a header of nodes cannot have :TYPE")
	case (edges || in.declared == frame.Edge) &&
		(counts[startColumn] != 1 || counts[endColumn] != 1 || counts[typeColumn] > 1 || counts[idColumn]+counts[labelColumn] > 0):
		return errors.New("a header of relationships must have one :START_ID, one :END_ID, one :TYPE at most, and no :ID or :LABEL")
	}
	return nil
}

// isHeader reports whether a row is a header, as the importer tells one, or has the names of the input's.
func (in *input) isHeader(cells []string) (marked, named bool) {
	named = len(cells) == len(in.columns) && len(cells) > 1
	for i, cell := range cells {
		c, _ := parseColumn(cell, in.dialect)
		marked = marked || slices.Contains([]string{idColumn, startColumn, endColumn, labelColumn, typeColumn}, c.kind)
		named = named && (cell == in.columns[i].name || in.columns[i].name == "")
	}
	return marked, named && slices.ContainsFunc(in.columns, func(c column) bool { return c.name != "" })
}

// tagsOf lists a row's labels, sorted, or its type.
func (in *input) tagsOf(cells []string) []string {
	tags := slices.Clone(in.tags)
	for i, c := range in.columns[:min(len(cells), len(in.columns))] {
		switch {
		case cells[i] == "":
		case c.kind == typeColumn:
			return []string{cells[i]}
		case c.kind == labelColumn:
			tags = append(tags, in.itemsOf(cells[i])...)
		}
	}
	slices.Sort(tags)
	return slices.DeleteFunc(slices.Compact(tags), func(tag string) bool { return tag == "" })
}

func (d dialect) itemsOf(list string) []string {
	items := strings.Split(list, d.listDelimiter)
	for i := 0; i < len(items) && d.trims; i++ {
		items[i] = strings.TrimFunc(items[i], func(r rune) bool { return r <= ' ' })
	}
	return items
}
