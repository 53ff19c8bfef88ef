package workbook

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// rawCell is a cell that has a value or a formula, as the XML has it.
type rawCell struct {
	// Row counts from 1, and column from 0.
	row, column, style int
	stored             storage
	value, formula     string
	// unsaved marks a formula that has no value.
	isFormula, unsaved bool
}

// storage says how a cell has its value.
type storage uint8

const (
	asNumber storage = iota
	asShared
	asText
	asBool
	asError
	asISO
)

// sheetScan says what is wanted of a sheet. Any but cell may be nil.
type sheetScan struct {
	cell func(*rawCell) error
	// rowEnd follows each row's cells.
	rowEnd func(number int, hidden bool) error
	merge  func(area) error

	*scanner
	raw rawCell
}

func scanSheet(a archive, part string, how *sheetScan) error {
	return a.scanWhole(part, func(s *scanner) {
		if how.scanner = s; s.Name == "sheetData" {
			s.each("row", how.readRow)
		} else if s.Name == "mergeCells" && how.merge != nil {
			s.each("mergeCell", func() {
				merged, err := parseArea(s.attribute("ref"))
				if err == nil {
					err = how.merge(merged)
				}
				s.fail(err)
			})
		}
	})
}

// readRow takes a row that has no number for the next. The size that a sheet declares is ignored, as many programs get it wrong.
func (s *sheetScan) readRow() {
	number, hidden := s.raw.row+1, false
	for _, a := range s.Attrs {
		switch a.Name {
		case "r":
			number = wholeNumber(a.Value)
		case "hidden":
			hidden = isTrue(a.Value)
		}
	}
	if number <= s.raw.row {
		s.fail(fmt.Errorf("its rows are out of order after row %d", s.raw.row))
	}
	s.raw.row, s.raw.column = number, -1
	for depth := s.depth; s.child(depth); {
		if s.Name == "c" && s.readCell() && s.err == nil {
			s.fail(s.cell(&s.raw))
		}
	}
	if s.rowEnd != nil && s.err == nil {
		s.fail(s.rowEnd(number, hidden))
	}
}

// readCell reports whether the cell has anything but a style.
func (s *sheetScan) readCell() bool {
	c := &s.raw
	column := c.column + 1
	c.style, c.stored, c.value, c.formula, c.isFormula = 0, asNumber, "", "", false
	for _, a := range s.Attrs {
		switch a.Name {
		case "r":
			column, _ = cutColumn(a.Value)
		case "s":
			c.style = wholeNumber(a.Value)
		case "t":
			c.stored = s.storageOf(a.Value)
		}
	}
	if column <= c.column || column >= MaxColumns {
		s.fail(fmt.Errorf("the cells of row %d are out of order, or past the last column", c.row))
	}
	c.column = column
	saved := false
	for depth := s.depth; s.child(depth); {
		switch s.Name {
		case "v":
			if saved = true; c.stored == asText {
				c.value = s.cellText()
			} else {
				c.value = strings.TrimSpace(s.text())
			}
		case "is":
			c.value, c.stored, saved = s.richText(), asText, true
		case "f":
			c.formula, c.isFormula = s.text(), true
		}
	}
	saved = saved && (c.value != "" || c.stored == asText)
	c.unsaved = c.isFormula && !saved
	return saved || c.isFormula
}

func (s *sheetScan) storageOf(name string) storage {
	switch name {
	case "s":
		return asShared
	case "n", "":
	case "str", "inlineStr":
		return asText
	case "b":
		return asBool
	case "e":
		return asError
	case "d":
		return asISO
	default:
		s.fail(fmt.Errorf("row %d has a cell of the unknown type %.20q", s.raw.row, name))
	}
	return asNumber
}

// wholeNumber is -1 for anything but up to nine digits.
func wholeNumber(digits string) (n int) {
	for _, c := range []byte(digits) {
		if c-'0' > 9 {
			return -1
		}
		n = 10*n + int(c-'0')
	}
	if len(digits) == 0 || len(digits) > 9 {
		return -1
	}
	return n
}

// cutColumn reads the letters of a reference such as B7. With none, the column is -1.
func cutColumn(reference string) (column int, rest string) {
	for ; len(reference) > 0 && (reference[0]|0x20)-'a' < 26 && column <= MaxColumns; reference = reference[1:] {
		column = 26*column + int((reference[0]|0x20)-'a') + 1
	}
	return column - 1, reference
}

// ColumnName is the letters of a column, which is counted from 0.
func ColumnName(column int) string {
	if column < 26 {
		return string(rune('A' + column))
	}
	return ColumnName(column/26-1) + ColumnName(column%26)
}

// Reference is a cell's address, such as B7.
func Reference(column, row int) string { return ColumnName(column) + strconv.Itoa(row) }

// area is some merged cells, with its last row and column.
type area struct{ top, bottom, left, right int32 }

func parseArea(reference string) (area, error) {
	first, last, isRange := strings.Cut(strings.ReplaceAll(reference, "$", ""), ":")
	if !isRange {
		last = first
	}
	left, top := cutColumn(first)
	right, bottom := cutColumn(last)
	if len(top)+len(bottom) == 0 { // whole columns
		top, bottom = "1", strconv.Itoa(MaxRows)
	} else if left < 0 && right < 0 { // whole rows
		left, right = 0, MaxColumns-1
	}
	a := area{int32(wholeNumber(top)), int32(wholeNumber(bottom)), int32(left), int32(right)}
	if a.top < 1 || a.bottom < a.top || a.left < 0 || a.right < a.left || a.right >= MaxColumns {
		return a, fmt.Errorf("it merges the cells %.40q, which there are not", reference)
	}
	return a, nil
}

func (a area) compare(b area) int {
	return cmp.Or(cmp.Compare(a.top, b.top), cmp.Compare(a.left, b.left))
}
