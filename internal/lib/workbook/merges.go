package workbook

import (
	"slices"
	"strings"
)

// merger applies a sheet's merged cells to its rows, in order.
type merger struct {
	// waiting are those that no row has reached.
	waiting []area
	width   int
	// covers has the merged cells that each column was last in, and until is the last row of any.
	covers []cover
	until  int
	spare  []Cell
}

type cover struct {
	bottom int
	// value is that of the merged cells, if this is their first column.
	value *Cell
}

// apply shows a row as a spreadsheet does, which ignores any values beneath merged cells.
// It leaves no cells in a row that has no value of its own. It counts the bytes that it has repeated, and the columns that it has covered.
func (m *merger) apply(row *Row) (repeated, covered int) {
	for ; len(m.waiting) > 0 && int(m.waiting[0].top) <= row.Number; m.waiting = m.waiting[1:] {
		if merged := m.waiting[0]; int(merged.bottom) >= row.Number && int(merged.left) < m.width {
			covered += m.cover(merged, row)
		}
	}
	if row.Number > m.until {
		return 0, covered
	}
	own, shown, hasOwn := row.Cells, m.spare[:0], false
	for column, c := range m.covers {
		isNext := len(own) > 0 && own[0].Column == column
		switch {
		case c.bottom < row.Number && isNext:
			shown, hasOwn = append(shown, own[0]), true
		case c.bottom >= row.Number && c.value != nil:
			shown, hasOwn = append(shown, *c.value), hasOwn || !c.value.Repeated
			c.value.Repeated, repeated = true, repeated+len(c.value.Text)
		}
		if isNext {
			own = own[1:]
		}
	}
	if m.spare, row.Cells = row.Cells, shown; !hasOwn {
		row.Cells = shown[:0]
	}
	return repeated, covered + len(m.covers)
}

func (m *merger) cover(merged area, row *Row) (columns int) {
	if m.covers == nil {
		m.covers = make([]cover, m.width)
	}
	left, right, bottom := int(merged.left), min(int(merged.right), m.width-1), int(merged.bottom)
	for column := left; column <= right; column++ {
		m.covers[column] = cover{bottom: bottom}
	}
	at, has := slices.BinarySearchFunc(row.Cells, left, func(c Cell, column int) int { return c.Column - column })
	if has && int(merged.top) == row.Number {
		value := row.Cells[at]
		value.Text, value.Right, value.Bottom = strings.Clone(value.Text), right, bottom // and not the whole row's text
		m.covers[left].value = &value
	}
	m.until = max(m.until, bottom)
	return right - left + 1
}
