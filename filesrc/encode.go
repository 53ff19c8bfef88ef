package filesrc

import (
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/delimited"
	"github.com/graphferry/graphferry/internal/lib/workbook"
)

// A frame's file is made of pieces, each encoded by itself, so that parts can encode theirs side by side.
type encoder interface {
	// worthEncoding reports whether some rows make a good piece by themselves.
	worthEncoding(*heldRows) bool
	encode(w io.Writer, batches []arrow.RecordBatch) error
	// runsOn reports whether two pieces, one after the other, are one.
	runsOn() bool
	// join makes the file of its pieces.
	join(w io.Writer, pieces iter.Seq2[*io.SectionReader, error]) error
}

func newEncoder(mem memory.Allocator, f frame.Frame, d destination) encoder {
	if d.format == Parquet {
		return newParquetEncoder(mem, f)
	}
	e := &textEncoder{format: d.format, fields: cellsOf(f).Fields(), delimiter: ',', catalogued: d.only == ""}
	for _, name := range e.fields.Names() {
		e.members = append(e.members, append(value.AppendJSON(nil, name), ':'))
	}
	switch d.format {
	case TSV:
		e.delimiter = '\t'
	case XLSX:
		e.sheet = workbook.NewEncoder(e.fields)
	}
	return e
}

type textEncoder struct {
	format     Format
	fields     frame.Fields
	delimiter  byte
	catalogued bool
	members    [][]byte // each name, as JSON has it before a value
	sheet      *workbook.Encoder
}

func (*textEncoder) worthEncoding(*heldRows) bool { return true }
func (*textEncoder) runsOn() bool                 { return true }

// encode puts a comma before each record of a list, also the first.
func (e *textEncoder) encode(w io.Writer, batches []arrow.RecordBatch) error {
	const enough = 256 << 10
	var text []byte
	row := make([]kit.Cell, len(e.fields))
	for _, rows := range batches {
		reader := kit.NewReader(e.fields, rows)
		for i := range int(rows.NumRows()) {
			if err := reader.Read(i, row); err != nil {
				return err
			}
			switch e.format {
			case JSONL:
				text = append(e.appendObject(text, row), '\n')
			case JSON:
				text = e.appendObject(append(text, ",\n"...), row)
			case XLSX:
				text = e.sheet.AppendRow(text, row)
			default:
				text = e.appendCells(text, row)
			}
			if len(text) >= enough {
				if _, err := w.Write(text); err != nil {
					return err
				}
				text = text[:0]
			}
		}
	}
	_, err := w.Write(text)
	return err
}

func (e *textEncoder) join(w io.Writer, pieces iter.Seq2[*io.SectionReader, error]) error {
	var start, end []byte
	if e.format == JSON {
		start, end = []byte("["), []byte("]\n")
	} else if e.format.delimited() {
		start = e.header()
	}
	if _, err := w.Write(start); err != nil {
		return err
	}
	for piece, err := range pieces {
		if err == nil && string(end) == "]\n" {
			_, err = piece.Seek(int64(len(",")), io.SeekStart)
			end = []byte("\n]\n")
		}
		if err == nil {
			err = copyPiece(w, piece)
		}
		if err != nil {
			return err
		}
	}
	_, err := w.Write(end)
	return err
}

func copyPiece(w io.Writer, piece *io.SectionReader) error {
	_, err := io.CopyBuffer(w, piece, make([]byte, min(piece.Size()+1, 256<<10)))
	return err
}

func (e *textEncoder) header() []byte {
	names := make([]kit.Cell, len(e.fields))
	for i, field := range e.fields {
		names[i] = kit.TextCell(field.Name)
	}
	return e.appendCells(nil, names)
}

// appendCells writes null as nothing, and empty text as "".
func (e *textEncoder) appendCells(line []byte, row []kit.Cell) []byte {
	marked, mark := -1, ""
	if !slices.ContainsFunc(row, func(cell kit.Cell) bool { return !cell.IsNull() }) {
		marked, mark = e.markOfNulls()
	}
	for i, cell := range row {
		if i > 0 {
			line = append(line, e.delimiter)
		}
		if i == marked {
			line = append(line, mark...)
		} else if !cell.IsNull() {
			line = e.appendCell(line, cell)
		}
	}
	return append(line, '\n')
}

func (e *textEncoder) appendCell(line []byte, cell kit.Cell) []byte {
	text, isText := cell.Text()
	if cell.IsNumber() || cell.IsTime() {
		if written := cell.AppendText(line); cell.IsNumber() || written[len(line)] >= '0' { // a year's sign may need a guard
			return written
		}
	}
	if isText {
		text = delimited.Guarded(text, delimited.Guard)
	} else if point, isPoint := cell.Value().(value.Point); isPoint {
		return delimited.AppendQuoted(line, string(value.AppendJSON(nil, point)))
	} else {
		text = delimited.Text(cell.Value(), delimited.Guard)
	}
	if text == loneNull || !filled(text) {
		return delimited.AppendQuoted(line, text)
	}
	return delimited.AppendCell(line, text, e.delimiter)
}

// markOfNulls says what keeps a row of nulls alone from being taken for a blank line, and in which cell.
// A single file is mostly for other programs, so it has "" if some column cannot hold that as text.
func (e *textEncoder) markOfNulls() (cell int, mark string) {
	if e.catalogued && len(e.fields) > 1 {
		return -1, ""
	}
	for i, field := range e.fields {
		if t := field.Variants[0].Type; !e.catalogued && len(field.Variants) == 1 && t.Depth == 0 && guessable[t.Base] {
			return i, `""`
		}
	}
	return 0, loneNull
}

// guessable are the types that are found anew in a file with no catalog.
var guessable = map[frame.Base]bool{
	frame.Bool: true, frame.Int: true, frame.Uint: true, frame.Float: true, frame.Float32: true, frame.Decimal: true,
	frame.Date: true, frame.LocalTime: true, frame.Time: true, frame.LocalDateTime: true, frame.DateTime: true,
}

// appendObject leaves out a null in a column of JSON, so that JSON's own null can be told from it.
func (e *textEncoder) appendObject(line []byte, row []kit.Cell) []byte {
	line = append(line, '{')
	for i, cell := range row {
		t := &e.fields[i].Variants[0].Type
		isJSON := t.Base == frame.JSON && t.Depth == 0
		if isJSON && cell.IsNull() {
			continue
		}
		if line[len(line)-1] != '{' {
			line = append(line, ',')
		}
		if line = append(line, e.members[i]...); isJSON {
			if written := cell.AppendText(line); !bytes.ContainsAny(written[len(line):], "\r\n") && json.Valid(written[len(line):]) {
				line = written
				continue
			}
		}
		line = cell.AppendJSON(line)
	}
	return append(line, '}')
}
