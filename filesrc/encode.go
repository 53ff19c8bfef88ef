package filesrc

import (
	"encoding/json"
	"io"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
)

// encoder writes the batches of one frame to one file.
type encoder interface {
	write(arrow.RecordBatch) error
	close() error
}

func newEncoder(w io.Writer, mem memory.Allocator, f frame.Frame, d destination) (encoder, error) {
	if d.format == Parquet {
		return newParquetEncoder(w, mem, f)
	}
	e := &textEncoder{out: w, format: d.format, fields: cellsOf(f).Fields(), delimiter: ","}
	var header []any
	for _, name := range e.fields.Names() {
		header, e.members = append(header, name), append(e.members, append(value.AppendJSON(nil, name), ':'))
	}
	if d.format == TSV {
		e.delimiter = "\t"
	}
	if len(header) == 1 {
		if e.null = loneNull; d.only != "" {
			e.null = `""`
		}
	}
	if !d.format.delimited() {
		return e, nil
	}
	_, err := w.Write(e.appendCells(nil, header))
	return e, err
}

type textEncoder struct {
	out             io.Writer
	format          Format
	fields          frame.Fields
	delimiter, null string
	members         [][]byte // each name, as JSON has it before a value
	rows            int64
	line            []byte
}

func (e *textEncoder) write(rows arrow.RecordBatch) error {
	for i := range int(rows.NumRows()) {
		row, err := e.fields.Row(rows, i)
		if err != nil {
			return err
		}
		switch e.line = e.line[:0]; {
		case e.format.delimited():
			e.line = e.appendCells(e.line, row)
		case e.format == JSONL:
			e.line = append(e.appendObject(e.line, row), '\n')
		case e.rows == 0:
			e.line = e.appendObject(append(e.line, "[\n"...), row)
		default:
			e.line = e.appendObject(append(e.line, ",\n"...), row)
		}
		if _, err := e.out.Write(e.line); err != nil {
			return err
		}
		e.rows++
	}
	return nil
}

func (e *textEncoder) close() (err error) {
	if e.format == JSON && e.rows == 0 {
		_, err = io.WriteString(e.out, "[]\n")
	} else if e.format == JSON {
		_, err = io.WriteString(e.out, "\n]\n")
	}
	return err
}

// appendCells writes null as nothing, and empty text as "", which encoding/csv cannot.
func (e *textEncoder) appendCells(line []byte, row []any) []byte {
	for i, v := range row {
		if i > 0 {
			line = append(line, e.delimiter...)
		}
		var text string
		switch v := v.(type) {
		case nil:
			line = append(line, e.null...)
			continue
		case int64:
			line = strconv.AppendInt(line, v, 10)
			continue
		case string:
			text = v
		case value.Point:
			text = string(value.AppendJSON(nil, v))
		default:
			text = value.Text(v)
		}
		if text == "" || text == e.null || text[0] == ' ' || text[0] >= 0xEF || strings.ContainsAny(text, "\"\r\n"+e.delimiter) {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		line = append(line, text...)
	}
	return append(line, '\n')
}

// appendObject leaves out a null in a column of JSON, so that JSON's own null can be told from it.
func (e *textEncoder) appendObject(line []byte, row []any) []byte {
	line = append(line, '{')
	for i, v := range row {
		if v == nil && e.fields[i].Variants[0].Type == frame.JSON.Type() {
			continue
		}
		if line[len(line)-1] != '{' {
			line = append(line, ',')
		}
		line = append(line, e.members[i]...)
		if text, ok := v.(value.JSON); ok && !strings.ContainsAny(string(text), "\r\n") && json.Valid([]byte(text)) {
			line = append(line, text...)
		} else {
			line = value.AppendJSON(line, v)
		}
	}
	return append(line, '}')
}
