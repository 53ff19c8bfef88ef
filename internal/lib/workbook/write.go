package workbook

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"

	"github.com/graphferry/graphferry/frame/kit"
)

// RowsPerSheet is how many fit beneath a header.
const RowsPerSheet = MaxRows - 1

// SheetsFor is how many sheets some rows take.
func SheetsFor(rows int64) int { return max(1, int((rows+RowsPerSheet-1)/RowsPerSheet)) }

// Table is some rows to write.
type Table struct {
	*Encoder
	// Sheets has as many names as the rows take sheets, from [SheetNames].
	Sheets []string
	Rows   int64
	// Copy writes what the encoder has made of the rows.
	Copy func(io.Writer) error
}

var illegalInName = regexp.MustCompile(`[\[\]:*?/\\\pC]|^'|'$`)

// SheetNames gives each wanted name one that Excel takes.
func SheetNames(wanted []string) (names []string) {
	const longest = 31
	for room := longest; room == longest || slices.ContainsFunc(names, func(name string) bool { return cut(name, longest) != name }); room-- {
		clean := func(name string) string { return illegalInName.ReplaceAllString(cut(name, room), "_") }
		names = kit.Naming{IgnoreCase: true, Clean: clean}.Distinct(wanted, "History") // which Excel keeps for itself
	}
	return names
}

// Write writes a workbook that has a memo, for [Book.Memo].
func Write(w io.Writer, tables []Table, memo []byte) error {
	if len(tables) == 0 { // a workbook has at least one sheet
		tables = []Table{{Encoder: &Encoder{}, Sheets: []string{"Sheet1"}, Copy: func(io.Writer) error { return nil }}}
	}
	var names []string
	for _, t := range tables {
		names = append(names, t.Sheets...)
	}
	p := &packer{}
	out := &sheetWriter{archive: zip.NewWriter(w)}
	out.archive.RegisterCompressor(zip.Deflate, p.start)
	parts, err := fixedParts(names, memo)
	for i := 0; i < len(parts) && err == nil; i++ {
		if err = out.startPart(parts[i].name); err == nil {
			_, err = io.WriteString(out.part, parts[i].content)
		}
	}
	for i := 0; i < len(tables) && err == nil; i++ {
		err = out.writeTable(tables[i])
	}
	if err != nil {
		return err
	}
	return out.archive.Close()
}

// sheetWriter numbers encoded rows, and starts a table's next sheet when one is full.
type sheetWriter struct {
	archive *zip.Writer
	part    io.Writer
	sheets  int

	table Table
	// left counts the table's rows that are still to come, and row is the last of the sheet, as a number and as digits.
	left   int64
	row    int
	digits []byte
	buf    []byte
}

func (w *sheetWriter) startPart(name string) (err error) {
	// With one date for all, the same rows give the same file.
	w.part, err = w.archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)})
	if err == nil {
		_, err = io.WriteString(w.part, `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>`+"\n")
	}
	return err
}

func (w *sheetWriter) writeTable(t Table) error {
	w.table, w.left = t, t.Rows
	if err := w.startSheet(); err != nil {
		return err
	} else if err := t.Copy(w); err != nil {
		return err
	} else if w.left != 0 {
		return w.miscounted()
	}
	return w.endSheet()
}

func (w *sheetWriter) miscounted() error {
	return fmt.Errorf("sheet %q was not given the %d rows that were counted for it", w.table.Sheets[0], w.table.Rows)
}

func (w *sheetWriter) startSheet() error {
	w.sheets, w.row, w.digits = w.sheets+1, 1, append(w.digits[:0], '1')
	columns := w.table.columns
	last := Reference(max(len(columns)-1, 0), int(min(w.left, RowsPerSheet))+1)
	w.buf = fmt.Appendf(w.buf[:0], `<worksheet xmlns="%s"><dimension ref="A1:%s"/><sheetViews><sheetView workbookViewId="0">`+
		`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`, mainSpace, last)
	if len(columns) > 0 {
		w.buf = append(w.buf, "<cols>"...)
		for i, c := range columns { // so that a value which someone adds has the type of its column
			width := max(min(utf8.RuneCountInString(c.name)+3, 60), cmp.Or(widths[c.style], 17))
			w.buf = fmt.Appendf(w.buf, `<col min="%d" max="%[1]d" width="%d" style="%d" customWidth="1"/>`, i+1, width, c.style)
		}
		w.buf = append(w.buf, "</cols>"...)
	}
	w.buf = append(append(w.buf, "<sheetData>"...), rowTag(1)...)
	w.buf = append(w.buf, bytes.ReplaceAll(w.table.appendHeader(nil)[1:], []byte{rowNumber}, w.digits)...)
	return w.startPart(sheetPart(w.sheets))
}

// widths are those at which a column shows its values, and not ####.
var widths = map[int]int{generalStyle: 12, textStyle: 20, dateStyle: 12, dateTimeStyle: 23, timeStyle: 13}

func rowTag(number int) string { return `<row r="` + strconv.Itoa(number) + `">` }

func (w *sheetWriter) endSheet() error {
	w.buf = append(w.buf, "</sheetData></worksheet>"...)
	return w.flush()
}

func (w *sheetWriter) flush() error {
	_, err := w.part.Write(w.buf)
	w.buf = w.buf[:0]
	return err
}

func (w *sheetWriter) Write(encoded []byte) (int, error) {
	start := 0
	for i, c := range encoded {
		if c > rowStart {
			continue
		}
		if w.buf, start = append(w.buf, encoded[start:i]...), i+1; c == rowNumber {
			w.buf = append(w.buf, w.digits...)
		} else if err := w.startRow(); err != nil {
			return i, err
		}
	}
	w.buf = append(w.buf, encoded[start:]...)
	return len(encoded), w.flush()
}

func (w *sheetWriter) startRow() error {
	if w.left == 0 {
		return w.miscounted()
	} else if w.row == MaxRows {
		if err := w.endSheet(); err != nil {
			return err
		} else if err := w.startSheet(); err != nil {
			return err
		}
	}
	w.left, w.row = w.left-1, w.row+1
	w.digits, w.buf = strconv.AppendInt(w.digits[:0], int64(w.row), 10), append(w.buf, rowTag(w.row)...)
	return nil
}

// packer compresses the parts, one after another, and never so well that [Open] would refuse the workbook for how it expands.
type packer struct {
	*flate.Writer
	plain  int64
	packed countingWriter
}

type countingWriter struct {
	io.Writer
	bytes int64
}

func (w *countingWriter) Write(p []byte) (int, error) {
	w.bytes += int64(len(p))
	return w.Writer.Write(p)
}

func (p *packer) start(w io.Writer) (_ io.WriteCloser, err error) {
	const level = 3
	if p.packed.Writer = w; p.Writer == nil {
		p.Writer, err = flate.NewWriter(&p.packed, level)
	} else {
		p.Reset(&p.packed)
	}
	return p, err
}

func (p *packer) Write(plain []byte) (int, error) {
	n, err := p.Writer.Write(plain)
	for p.plain += int64(n); err == nil && p.plain > max(harmlessBytes/16, maxGrowth*p.packed.bytes); {
		err = p.Flush() // which adds an empty block
	}
	return n, err
}
