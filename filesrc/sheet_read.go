package filesrc

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/workbook"
)

// A sheet's cells are read as text in one spelling, so that all the rules of CSV hold for them. Beside that they keep their kinds.

// sheet says which of a workbook's sheets a file stands for, and how to read it.
type sheet struct {
	Name string `json:"name"`
	// Columns has the sheet's column for each name of the header.
	Columns []int `json:"columns,omitempty"`
	// Of the header's places, InUTC has those whose times are in that, and Unread those whose values nobody looks at.
	InUTC  []int `json:"in_utc,omitempty"`
	Unread []int `json:"unread,omitempty"`

	// rounded has the places whose numbers are to be as a spreadsheet shows them.
	rounded []int
}

func (f *file) shownSheet() string { return fmt.Sprintf("%s, sheet %q", f.Shown, f.Sheet.Name) }

// showsDigits reports whether a type's values are the digits that a person sees, and not the float that is stored.
func showsDigits(t frame.Type) bool {
	return t.Depth == 0 && (t.Base == frame.Int || t.Base == frame.Uint || t.Base == frame.Decimal)
}

// placeRules is what becomes of the cells at one place of the header.
type placeRules struct {
	place                  int
	inUTC, unread, rounded bool
}

func (s sheet) rules() []*placeRules {
	byColumn, byPlace := make([]*placeRules, slices.Max(s.Columns)+1), make([]placeRules, len(s.Columns))
	for place, column := range s.Columns {
		byPlace[place].place, byColumn[column] = place, &byPlace[place]
	}
	for _, place := range s.InUTC {
		byPlace[place].inUTC = true
	}
	for _, place := range s.Unread {
		byPlace[place].unread = true
	}
	for _, place := range s.rounded {
		byPlace[place].rounded = true
	}
	return byColumn
}

// readSheet gives a sheet's records from a mark on. The mark's lines are the sheet's rows.
func (s *Files) readSheet(ctx context.Context, f *file, at mark, emit func(*record) error) error {
	d, rules, width := &f.Dialect, f.Sheet.rules(), len(f.Sheet.Columns)
	rec := record{cells: make([]string, width), kinds: make([]workbook.Kind, width), quoted: make([]bool, width)}
	return s.withBook(ctx, f, true, func(b openBook) error {
		return b.Rows(ctx, b.File, f.Sheet.Name, int(at.Lines), func(row *workbook.Row) error {
			if !d.Exact && !slices.ContainsFunc(row.Cells, func(c workbook.Cell) bool { return filled(c.Text) }) {
				return nil
			}
			clear(rec.cells)
			clear(rec.kinds)
			clear(rec.quoted)
			onlyNulls := d.Exact && len(row.Cells) == 1 && row.Cells[0].Kind == workbook.Error && row.Text == workbook.NullRow
			for _, c := range row.Cells {
				if c.Column >= len(rules) || rules[c.Column] == nil || onlyNulls {
					continue
				} else if own := rules[c.Column]; !c.Kind.Faulty() || !own.unread && (!s.config.ErrorsAsNull || c.Kind == workbook.Unsaved) {
					rec.cells[own.place], rec.kinds[own.place] = s.spell(c, own, d.Exact), c.Kind
					rec.quoted[own.place] = d.Exact && c.Kind.IsText() // which tells empty text from null
				}
			}
			at.Lines, at.Rows = int64(row.Number), at.Rows+1
			if rec.raw, rec.line, rec.next, rec.problem = row.Text, at.Lines, at, d.checkWidth(rec.cells); rec.problem != nil {
				rec.raw = strings.Join(rec.cells, ",")
			}
			return emit(&rec)
		})
	})
}

func (s *Files) spell(c workbook.Cell, rules *placeRules, exact bool) string {
	switch {
	case c.Kind == workbook.Number:
		if rules.rounded {
			c.Text = workbook.Rounded(c.Text)
		}
		if !exact && c.Text == "-0" { // which a spreadsheet shows as 0
			return "0"
		} else if !exact && s.config.Decimal == "comma" { // as the numbers that are stored as text have it
			return strings.Replace(c.Text, ".", ",", 1)
		}
	case rules.inUTC && c.Kind == workbook.Date:
		return c.Text + "T00:00:00Z"
	case rules.inUTC && (c.Kind == workbook.DateTime || c.Kind == workbook.Time):
		return c.Text + "Z"
	}
	return c.Text
}

// sheetDecoder is the decoder of cells, which also rejects a row for a cell that has no value to give.
func (r *partReader) sheetDecoder(fields frame.Fields) decoder {
	f, decode, places := r.file, r.cellDecoder(fields), r.file.placesOf(fields)
	for i, place := range places {
		if place >= 0 && showsDigits(fields[i].Variants[0].Type) {
			f.Sheet.rounded = append(f.Sheet.rounded, place)
		}
	}
	return func(rec *record, row *kit.Row) error {
		err := decode(rec, row)
		for i, place := range places {
			if place < 0 || !rec.kinds[place].Faulty() {
				continue
			} else if text, ok := f.Dialect.cell(rec, place); ok {
				cell := workbook.Reference(f.Sheet.Columns[place], int(rec.line))
				return misfit{fmt.Errorf("%s: the cell %s %s", fields[i].Name, cell, r.fault(rec.kinds[place], text))}
			}
		}
		return err
	}
}

func (s *Files) fault(kind workbook.Kind, text string) string {
	remedy := "To take such cells for null, write " + s.option("errors=null")
	switch kind {
	case workbook.Unsaved:
		return "has a formula whose value was not saved. Open the workbook in a spreadsheet program, and save it"
	case workbook.NoDate:
		return fmt.Sprintf("has the format of a date, but %.40s is none. %s", text, remedy)
	}
	return fmt.Sprintf("has the error %.40s. %s", text, remedy)
}
