package filesrc

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/workbook"
)

// heading is a row of a sheet that may be its header, or several that merged cells make one.
type heading struct {
	first, last int
	// names has its texts, by their columns.
	names map[int]string
}

// sniffSheet finds a sheet's header and columns, and where its rows start.
func (v *survey) sniffSheet(ctx context.Context, f *file, b openBook, outline *workbook.Outline) (start mark, notes []string, err error) {
	c, exact := v.config, v.written != nil
	if exact {
		c.Header = 0
	}
	f.Dialect = dialect{Delimiter: ',', Exact: exact, Nulls: c.Nulls} // with which only an option makes a comma the decimal mark
	rows, err := firstRows(ctx, f, b, max(c.Header-1, 0))
	if err != nil {
		return start, nil, err
	} else if len(rows) == 0 {
		return start, nil, frame.Errorf(frame.ErrData, "%s has no values from row %d on: leave it out with --exclude", f.shownSheet(), max(c.Header, 1))
	}
	var header heading
	switch {
	case exact:
		header = writtenHeader(rows, cellsOf(*v.written).Fields().Names())
	case c.Header == 0:
		headings := headingsOf(rows)
		header = headings[findHeader(headings)]
	case c.Header > 0:
		header = headingsOf(rows)[0]
	}
	var names []string
	for column, last := range outline.LastRows {
		if name, named := header.names[column]; named {
			f.Sheet.Columns, names = append(f.Sheet.Columns, column), append(names, name)
		} else if last > header.last {
			f.Sheet.Columns, names = append(f.Sheet.Columns, column), append(names, fmt.Sprint(unnamedPrefix, column+1))
		}
	}
	if exact {
		f.Dialect.Header = kit.Naming{}.Distinct(names)
	} else {
		err = v.readHeader(f, record{line: int64(header.first), cells: names}, c.Header == 0)
	}
	return mark{Lines: int64(header.last)}, f.sheetNotes(header, rows[0].Number, outline), err
}

func (f *file) sheetNotes(header heading, firstRow int, outline *workbook.Outline) (notes []string) {
	if header.first > firstRow && f.Dialect.Exact {
		notes = append(notes, fmt.Sprintf("%s: the header is now on row %d, and the rows above are left out", f.shownSheet(), header.first))
	} else if header.first > firstRow {
		notes = append(notes, fmt.Sprintf("%s: the header is on row %d, and the rows above are left out (the option header=%d reads them)",
			f.shownSheet(), header.first, firstRow))
	}
	if header.last > header.first {
		notes = append(notes, fmt.Sprintf("%s: merged cells make rows %d to %d one header", f.shownSheet(), header.first, header.last))
	}
	if outline.Hidden > 0 {
		notes = append(notes, fmt.Sprintf("%s: the rows that are hidden or filtered out are read too (%s)",
			f.shownSheet(), humanize.Comma(int64(outline.Hidden))))
	}
	return notes
}

var errSampled = errors.New("enough rows were read")

// firstRows gives those that are looked at to find the header, with only their filled cells.
func firstRows(ctx context.Context, f *file, b openBook, after int) (rows []workbook.Row, err error) {
	size := 0
	err = b.Rows(ctx, b.File, f.Sheet.Name, after, func(row *workbook.Row) error {
		own := *row
		own.Cells = slices.DeleteFunc(slices.Clone(row.Cells), func(c workbook.Cell) bool { return c.Text == "" || !f.Dialect.Exact && !filled(c.Text) })
		if len(own.Cells) > 0 {
			rows, size = append(rows, own), size+len(row.Text)+len(row.Cells)
		}
		if len(rows) == sniffedRows || size > bufferBytes {
			return errSampled
		}
		return nil
	})
	if errors.Is(err, errSampled) {
		return rows, nil
	}
	return rows, err
}

// writtenHeader finds the first row that has the most of the names which this package wrote.
func writtenHeader(rows []workbook.Row, written []string) heading {
	best, most := rows[0], 0
	for _, row := range rows {
		unseen := map[string]bool{}
		for _, name := range written {
			unseen[name] = true
		}
		for _, c := range row.Cells {
			delete(unseen, c.Text)
		}
		if count := len(written) - len(unseen); count > most {
			best, most = row, count
		}
		if len(unseen) == 0 {
			break
		}
	}
	return headingOf([]workbook.Row{best})
}

func headingsOf(rows []workbook.Row) (headings []heading) {
	const tallest = 4
	for len(rows) > 0 {
		n := 1
		for n < min(len(rows), tallest) && headsGroups(rows[n-1], rows[n]) {
			n++
		}
		headings, rows = append(headings, headingOf(rows[:n])), rows[n:]
	}
	return headings
}

// headingOf puts the name of a group of columns before each of theirs.
func headingOf(rows []workbook.Row) heading {
	h := heading{rows[0].Number, rows[len(rows)-1].Number, map[int]string{}}
	for i, row := range rows {
		for _, c := range row.Cells {
			if i == len(rows)-1 || c.Bottom >= h.last {
				c.Right = c.Column
			}
			for column := c.Column; column <= c.Right && (i == 0 || !c.Repeated); column++ {
				if above, has := h.names[column]; has {
					h.names[column] = strings.TrimSpace(above) + " " + strings.TrimSpace(c.Text)
				} else {
					h.names[column] = c.Text
				}
			}
		}
	}
	return h
}

// headsGroups reports whether a row has merged cells that each stand over several names in the next, as Q1 does over Sales and Cost.
// Other cells that reach down into the next row show that. Without any, it takes more than one such group, as a title is merged too.
func headsGroups(row, next workbook.Row) bool {
	var groups, tall, others int
	for _, c := range row.Cells {
		beneath := 0
		for _, below := range next.Cells {
			if below.Column > c.Right {
				break
			} else if below.Column >= c.Column {
				beneath++
			}
		}
		switch {
		case c.Bottom > row.Number:
			tall++
		case beneath > 1:
			groups++
		case beneath == 1:
			others++
		}
	}
	allText := !slices.ContainsFunc(next.Cells, func(c workbook.Cell) bool { return !c.Kind.IsText() })
	return next.Number == row.Number+1 && groups > 0 && (tall > 0 || len(row.Cells) > 1 && groups > others && allText)
}

// findHeader looks for the header as in a text file. A sheet's rows have no width, so it looks at the columns of the fullest.
func findHeader(headings []heading) int {
	fullest := 0
	for i, h := range headings {
		if len(h.names) > len(headings[fullest].names) {
			fullest = i
		}
	}
	columns := slices.Sorted(maps.Keys(headings[fullest].names))
	width := len(columns)
	if width > 2 && followsPreamble(headings[:fullest], headings[fullest]) {
		return fullest
	}
	var s sample
	var places, counts []int
	for i, h := range headings {
		cells, count := make([]string, width), 0
		for j, column := range columns {
			if cells[j] = h.names[column]; cells[j] != "" {
				count++
			}
		}
		if count <= width/2 && count < width-1 { // a title may stand over any column
			slices.SortStableFunc(cells, func(a, b string) int { return len(b) - len(a) })
		}
		if count > 0 {
			s.rows = append(s.rows, record{cells: cells, line: int64(h.first), next: mark{Lines: int64(h.last)}})
			places, counts = append(places, i), append(counts, count)
		}
	}
	at := s.afterTitle(width)
	if at == 0 && width > 2 && counts[0] == 1 { // a title, though what follows has years for names, or no rows
		at = slices.IndexFunc(counts, func(count int) bool { return count > width/2 })
	}
	return places[at]
}

// followsPreamble reports whether a row of words is set apart from some that each have a title, or a label and its value.
func followsPreamble(above []heading, h heading) bool {
	return len(above) > 0 && h.first > above[len(above)-1].last+1 &&
		!slices.ContainsFunc(above, func(line heading) bool { return len(line.names) > 2 }) &&
		!slices.ContainsFunc(slices.Collect(maps.Values(h.names)), isData)
}
