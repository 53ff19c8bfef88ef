package workbook

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
)

// Outline is what must be known of a sheet before its first row can be given. Its merged cells come after its last.
type Outline struct {
	// LastRows has, for each column, the last row in which it has a value, or zero.
	LastRows []int
	// Rows counts those that have values, and Hidden those of them that are hidden or filtered out.
	Rows, Hidden int

	merges []area
	// placeholders says that the formulas' saved values are the zeros of a program that does not work them out.
	placeholders bool
}

// Outline reads a sheet whole, unless that is done.
func (c *Contents) Outline(ctx context.Context, f File, sheet string) (*Outline, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.outlines[sheet]; known != nil {
		return known, nil
	}
	o, columns, filled := &Outline{placeholders: c.book.uncalculated}, int64(0), false
	scratch, room := []byte{}, f.mostBytes() // as a shared text counts each time that it is used
	err := c.scan(ctx, f, sheet, &sheetScan{
		cell: func(raw *rawCell) error {
			if raw.column >= len(o.LastRows) {
				o.LastRows = append(o.LastRows, make([]int, raw.column+1-len(o.LastRows))...)
			}
			blank := c.isBlank(raw, &scratch)
			if room -= int64(len(scratch)); room < 0 {
				return errGrowth
			} else if scratch = scratch[:0]; blank {
				return nil
			} else if o.LastRows[raw.column] == 0 {
				columns++
			}
			o.LastRows[raw.column], filled = raw.row, true
			o.placeholders = o.placeholders && (!raw.isFormula || raw.unsaved || raw.value == "0")
			return nil
		},
		rowEnd: func(_ int, hidden bool) error {
			if !filled {
				return nil
			} else if o.Rows, filled = o.Rows+1, false; hidden {
				o.Hidden++
			}
			if int64(o.Rows)*columns > f.mostBytes() { // as each empty cell becomes a null
				return errGrowth
			}
			return nil
		},
		merge: func(merged area) error {
			if o.merges = append(o.merges, merged); c.merges+len(o.merges) > maxMerges {
				return refusal(fmt.Sprintf("it has more than %d groups of merged cells", maxMerges))
			}
			return nil
		},
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(o.merges, area.compare)
	c.outlines[sheet], c.merges = o, c.merges+len(o.merges)
	return o, nil
}

// isBlank reports whether a cell has a text of nothing but space.
func (c *Contents) isBlank(raw *rawCell, scratch *[]byte) bool {
	if raw.stored != asShared {
		return raw.stored == asText && !raw.unsaved && strings.TrimSpace(raw.value) == ""
	}
	text, err := c.strings.append((*scratch)[:0], wholeNumber(raw.value))
	*scratch = text
	return err == nil && len(bytes.TrimSpace(text)) == 0 // an error shows when the row is read
}

// Row is one that has values. Its Cells are valid until the next is read, and its texts for good.
type Row struct {
	// Number counts from 1.
	Number int
	Cells  []Cell
	// Text is that of its own cells, one after another.
	Text string
}

// Cell is one that has a value.
type Cell struct {
	// Column counts from 0.
	Column int
	Kind   Kind
	Text   string
	// Right and Bottom are the last column and row that it is merged with, or else its own.
	Right, Bottom int
	// Repeated says that it has its value from a cell above, with which it is merged.
	Repeated bool
}

// Rows gives emit the rows after some number. Merged cells have their value in each of their rows, in their first column.
// An error of emit is returned as it is.
func (c *Contents) Rows(ctx context.Context, f File, sheet string, after int, emit func(*Row) error) error {
	o, err := c.Outline(ctx, f, sheet)
	if err != nil {
		return err
	}
	r := &rowReader{Contents: c, outline: o, room: f.mostBytes(), merger: merger{waiting: o.merges, width: len(o.LastRows)}}
	return c.scan(ctx, f, sheet, &sheetScan{cell: r.add, rowEnd: func(number int, _ bool) error {
		if err := r.finish(number); err != nil {
			return err
		} else if number > after && len(r.row.Cells) > 0 {
			if err := emit(&r.row); err != nil {
				return failure{err}
			}
		}
		r.row.Cells, r.text, r.ends = r.row.Cells[:0], r.text[:0], r.ends[:0]
		return nil
	}})
}

type rowReader struct {
	*Contents
	outline *Outline
	merger  merger
	// room is what the rows may still expand to, as shared texts and merged cells are repeated.
	room int64

	row  Row
	text []byte
	ends []int
}

var errLongRow = refusal(fmt.Sprintf("it has a row of over %d MiB", maxRowBytes>>20))

func (r *rowReader) add(raw *rawCell) (err error) {
	kind := Unsaved
	if raw.unsaved || raw.isFormula && r.outline.placeholders {
		r.text = appendValid(append(r.text, '='), raw.formula)
	} else if r.text, kind, err = r.appendValue(r.text, raw); err != nil {
		return fmt.Errorf("cell %s: %w", Reference(raw.column, raw.row), err)
	}
	r.row.Cells = append(r.row.Cells, Cell{Column: raw.column, Kind: kind, Right: raw.column, Bottom: raw.row})
	if r.ends = append(r.ends, len(r.text)); len(r.text) > maxRowBytes {
		return errLongRow
	}
	return nil
}

func (r *rowReader) finish(number int) error {
	if len(r.row.Cells) == 0 {
		return nil
	}
	r.row.Number, r.row.Text = number, string(r.text)
	start := 0
	for i, end := range r.ends {
		r.row.Cells[i].Text, start = r.row.Text[start:end], end
	}
	repeated, work := r.merger.apply(&r.row)
	if r.room -= int64(len(r.text) + repeated + work); r.room < 0 {
		return errGrowth
	} else if len(r.text)+repeated > maxRowBytes {
		return errLongRow
	}
	return nil
}
