package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

// printable spells out control characters, so that users' text cannot steer a terminal.
func printable(s string) string {
	if !strings.ContainsFunc(s, unicode.IsControl) {
		return s
	}
	var out strings.Builder
	for _, r := range s {
		if unicode.IsControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// printableLines is printable for text whose line breaks are meant.
func printableLines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return strings.Join(lines, "\n")
}

// number is a table's cell that lines up on the right.
type number string

func count(n int64) number { return number(humanize.Comma(n)) }

// lines is a table's cell of several lines.
type lines []string

// tableCorner starts each table.
const tableCorner = "┌"

// renderTable draws a table whose cells are text, numbers or lines.
func renderTable(header []string, rows [][]any) string {
	writer := table.NewWriter()
	writer.SetStyle(table.StyleLight)
	writer.Style().Format.Header = text.FormatDefault
	configs, titles := make([]table.ColumnConfig, len(header)), make(table.Row, len(header))
	for i, title := range header {
		configs[i].Number, titles[i] = i+1, printable(title)
	}
	writer.AppendHeader(titles)
	for _, row := range rows {
		cells := make(table.Row, len(row))
		for i, cell := range row {
			switch cell := cell.(type) {
			case number:
				cells[i], configs[i].Align, configs[i].AlignHeader = string(cell), text.AlignRight, text.AlignRight
			case lines:
				cells[i], writer.Style().Options.SeparateRows = printableLines(strings.Join(cell, "\n")), true
			default:
				cells[i] = printable(fmt.Sprint(cell))
			}
		}
		writer.AppendRow(cells)
	}
	writer.SetColumnConfigs(configs)
	return writer.Render()
}

// printLines prints each text on a line of its own, in one write.
func printLines(out io.Writer, texts ...string) error {
	_, err := io.WriteString(out, strings.Join(texts, "\n")+"\n")
	return err
}

func noteLines(notes []string) []string {
	var texts []string
	said := map[string]bool{}
	for _, note := range notes {
		if !said[note] {
			texts, said[note] = append(texts, "Note: "+printable(note)), true
		}
	}
	return texts
}

func printJSON(v any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// quantity is a count with its noun. An empty plural is the usual one.
func quantity(n int64, one, many string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), one, many)
}
