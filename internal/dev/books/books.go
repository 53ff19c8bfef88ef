// Package books makes small workbooks for tests, with XML that is as odd or as wrong as a test needs.
package books

import (
	"archive/zip"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Book has a workbook's parts, by their names.
type Book map[string]string

// The parts that tests change most.
const (
	Workbook   = "xl/workbook.xml"
	Links      = "xl/_rels/workbook.xml.rels"
	Strings    = "xl/sharedStrings.xml"
	Styles     = "xl/styles.xml"
	FirstSheet = "xl/worksheets/1.xml"
)

var styles = map[string]int{"date": 1, "datetime": 2, "time": 3, "elapsed": 4, "zip": 5, "percent": 6}

// Of makes a workbook of its sheets' names and XML, in turn. A name that starts with "hidden " or "chart " is that of such a sheet.
func Of(namesAndSheets ...string) Book {
	link := func(id, kind, target string) string {
		const kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
		return fmt.Sprintf(`<Relationship Id=%q Type=%q Target=%q/>`, id, kinds+kind, target)
	}
	b := Book{
		"_rels/.rels": "<Relationships>" + link("w", "officeDocument", Workbook) + "</Relationships>",
		Strings:       "<sst></sst>",
		Styles: `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts><cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="22"/>` +
			`<xf numFmtId="21"/><xf numFmtId="46"/><xf numFmtId="164"/><xf numFmtId="9"/><xf numFmtId="49"/><xf quotePrefix="1"/></cellXfs></styleSheet>`,
	}
	var sheets, links strings.Builder
	for i := 0; i < len(namesAndSheets); i += 2 {
		name, id, state, kind := namesAndSheets[i], strconv.Itoa(i/2+1), "visible", "worksheet"
		if rest, is := strings.CutPrefix(name, "hidden "); is {
			name, state = rest, "hidden"
		} else if rest, is := strings.CutPrefix(name, "chart "); is {
			name, kind = rest, "chartsheet"
		}
		fmt.Fprintf(&sheets, `<sheet name=%q state=%q r:id=%q/>`, name, state, id)
		links.WriteString(link(id, kind, "worksheets/"+id+".xml"))
		b["xl/worksheets/"+id+".xml"] = `<worksheet><dimension ref="A1"/>` + namesAndSheets[i+1] + "</worksheet>"
	}
	b[Workbook] = "<workbook><workbookPr/><sheets>" + sheets.String() + "</sheets><calcPr/></workbook>"
	links.WriteString(link("t", "sharedStrings", "sharedStrings.xml") + link("s", "styles", "styles.xml"))
	b[Links] = "<Relationships>" + links.String() + "</Relationships>"
	return b
}

// With replaces some text in a part.
func (b Book) With(part, old, text string) Book {
	b[part] = strings.ReplaceAll(b[part], old, text)
	return b
}

// Zipped is the content of its file.
func (b Book) Zipped() string {
	var content strings.Builder
	archive := zip.NewWriter(&content)
	for _, name := range slices.Sorted(maps.Keys(b)) {
		w, _ := archive.Create(name) // nothing fails in memory
		_, _ = w.Write([]byte(b[name]))
	}
	_ = archive.Close()
	return content.String()
}

// Rows is the XML of some rows, each with | between its cells. A cell is a number, an error such as #N/A, XML, or else text.
// An apostrophe before a number makes it text, and a prefix gives it a format: date:, datetime:, time:, elapsed:, zip: or percent:.
func Rows(rows ...string) string {
	var xml strings.Builder
	for _, row := range rows {
		xml.WriteString("<row>")
		for cell := range strings.SplitSeq(row, "|") {
			xml.WriteString(cellOf(cell))
		}
		xml.WriteString("</row>")
	}
	return "<sheetData>" + xml.String() + "</sheetData>"
}

func cellOf(text string) string {
	style, number, styled := strings.Cut(text, ":")
	switch _, err := strconv.ParseFloat(text, 64); {
	case text == "":
		return "<c/>"
	case text[0] == '<':
		return text
	case text[0] == '#':
		return `<c t="e"><v>` + text + "</v></c>"
	case styled && styles[style] > 0:
		return fmt.Sprintf(`<c s="%d"><v>%s</v></c>`, styles[style], number)
	case err == nil:
		return "<c><v>" + text + "</v></c>"
	}
	return `<c t="inlineStr"><is><t>` + strings.TrimPrefix(text, "'") + "</t></is></c>"
}

// Merged is the XML that merges some areas, such as A1:C1. It follows the rows.
func Merged(areas ...string) string {
	return `<mergeCells><mergeCell ref="` + strings.Join(areas, `"/><mergeCell ref="`) + `"/></mergeCells>`
}
