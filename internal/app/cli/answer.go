package cli

import (
	"bufio"
	"cmp"
	"io"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/delimited"
)

// pageRows is how many rows are drawn as one table, so that a large answer streams.
const pageRows = 1000

// checkFormat refuses a second way to print rows beside --json.
func (g *globals) checkFormat(format string) error {
	if g.out.json && (format == "csv" || format == "jsonl") {
		return frame.Errorf(frame.ErrUsage, "give --json or --format %s, not both: the object of --json has the rows in it", format)
	}
	return nil
}

func (g *globals) printAnswer(answer frame.Answer, format string) error {
	if g.out.json {
		return g.out.streamRows(answer, g.tally.printedRow)
	}
	buffered := bufio.NewWriter(g.out)
	write := map[string]func(io.Writer, frame.Answer) error{"table": printTable, "csv": printCSV, "jsonl": printJSONLines}[format]
	if err := write(buffered, answer); err != nil {
		_ = buffered.Flush() // the rows before the failure
		return err
	}
	return buffered.Flush()
}

func printTable(out io.Writer, answer frame.Answer) error {
	var page [][]any
	var total int64
	for row, err := range answer.Rows {
		if err != nil {
			return err
		}
		if len(page) == pageRows {
			if err := printLines(out, renderTable(answer.Columns, page)); err != nil {
				return err
			}
			page = nil
		}
		cells := make([]any, len(row))
		for i, v := range row {
			if cells[i] = value.Text(v); value.IsNumber(v) {
				cells[i] = number(value.Text(v))
			}
		}
		page, total = append(page, cells), total+1
	}
	return printLines(out, renderTable(answer.Columns, page), quantity(total, "row", ""))
}

func printJSONLines(out io.Writer, answer frame.Answer) error {
	names := kit.Naming{}.Distinct(answer.Columns)
	var line []byte
	for row, err := range answer.Rows {
		if err == nil {
			line = append(value.AppendJSONObject(line[:0], names, row), '\n')
			_, err = out.Write(line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// printCSV is for spreadsheets, so an apostrophe goes before text that one would run.
func printCSV(out io.Writer, answer frame.Answer) error {
	var line []byte
	printRow := func(row []any) error {
		line = line[:0]
		for i, v := range row {
			if i > 0 {
				line = append(line, ',')
			}
			if v != nil && v != "" {
				line = delimited.AppendCell(line, delimited.Text(v, "'"), ',')
			}
		}
		_, err := out.Write(append(line, '\n'))
		return err
	}
	header := make([]any, len(answer.Columns))
	for i, name := range answer.Columns {
		header[i] = name
	}
	failed := printRow(header)
	for row, err := range answer.Rows {
		if failed = cmp.Or(failed, err); failed != nil {
			break
		}
		failed = printRow(row)
	}
	return failed
}
