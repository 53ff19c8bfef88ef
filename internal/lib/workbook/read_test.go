package workbook

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/internal/dev/books"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

var kindNames = strings.Fields("blank text code number bool date datetime time elapsed error unsaved nodate")

func fileOf(content string) File {
	return File{strings.NewReader(content), int64(len(content)), "x.xlsx"}
}

// eachRow reads every sheet.
func eachRow(ctx context.Context, f File, emit func(*Row) error) error {
	var scratch filesys.Scratch
	defer scratch.Close()
	book, err := Open(ctx, f)
	if err != nil {
		return err
	}
	contents, err := book.Load(ctx, f, scratch.Keep)
	for i := 0; i < len(book.Sheets) && err == nil; i++ {
		err = contents.Rows(ctx, f, book.Sheets[i].Name, 0, emit)
	}
	return err
}

func cellsOf(t *testing.T, content string) string {
	t.Helper()
	var cells []string
	if err := eachRow(t.Context(), fileOf(content), func(row *Row) error {
		for _, c := range row.Cells {
			cells = append(cells, fmt.Sprintf("%s %s %s", Reference(c.Column, row.Number), kindNames[c.Kind], c.Text))
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return strings.Join(cells, "; ")
}

func one(cell string) books.Book { return books.Of("s", books.Rows(cell)) }

func TestCells(t *testing.T) {
	for cell, want := range map[string]string{
		"1.1000000000000001":   "number 1.1",
		"0.30000000000000004":  "number 0.30000000000000004",
		"12345678901234567890": "number 12345678901234567890",
		"1.23456789012345E+17": "number 123456789012345000",
		"1E+20":                "number 1e+20",
		"7.0":                  "number 7",
		"2.5E-7":               "number 2.5e-07",
		"percent:0.15":         "number 0.15",
		"zip:501":              "code 00501",
		"zip:1234567":          "code 1234567",
		"zip:1.5":              "number 1.5",

		"date:45730":                  "date 2025-03-14",
		"date:45730.5":                "datetime 2025-03-14T12:00:00",
		"datetime:45730":              "datetime 2025-03-14T00:00:00",
		"datetime:45730.586805555555": "datetime 2025-03-14T14:05:00",
		"datetime:45730.99999999999":  "datetime 2025-03-15T00:00:00",
		"date:1":                      "date 1900-01-01",
		"date:59":                     "date 1900-02-28",
		"date:60":                     "nodate 60",
		"date:61":                     "date 1900-03-01",
		"date:0":                      "nodate 0",
		"date:-1":                     "date 1899-12-29",
		"date:2958465":                "date 9999-12-31",
		"date:20250314":               "nodate 20250314",
		"time:0":                      "time 00:00:00",
		"time:0.75000578703703702":    "time 18:00:00.5",
		"time:45730.25":               "datetime 2025-03-14T06:00:00",
		"time:-0.25":                  "elapsed -06:00:00",
		"elapsed:1.5208333333333333":  "elapsed 36:30:00",
		"elapsed:1e6":                 "nodate 1000000",

		`<c t="d" s="1"><v>2025-03-14T00:00:00Z</v></c>`:           "date 2025-03-14",
		`<c t="d"><v>2025-03-14T14:05:00.000</v></c>`:              "datetime 2025-03-14T14:05:00",
		`<c t="d" s="3"><v>08:29:59.99999999999999850</v></c>`:     "time 08:30:00",
		`<c t="d" s="4"><v>PT36H30M</v></c>`:                       "elapsed 36:30:00",
		`<c t="d"><v>soon</v></c>`:                                 "nodate soon",
		`<c t="b"><v>1</v></c>`:                                    "bool true",
		"#DIV/0!":                                                  "error #DIV/0!",
		`<c><f>1+1</f><v>2</v></c>`:                                "number 2",
		`<c t="str"><f>A2&amp;"x"</f><v>a_x000D_b</v></c>`:         "text a\rb",
		`<c t="str"><f>""</f><v></v></c>`:                          "text ",
		`<c><f>1+1</f><v/></c>`:                                    "unsaved =1+1",
		`<c t="str"><f t="shared" si="0"/></c>`:                    "unsaved =",
		"'007":                                                     "text 007",
		"a_x005F_x0041_ _x0041_ _xD83D__xDE80_ _xZZZZ_ &lt;&#10;b": "text a_x0041_ A 🚀 _xZZZZ_ <\nb",

		`<c t="inlineStr"><is><r><rPr><b/></rPr><t>東</t></r><r><t>京</t></r><rPh><t>トウキョウ</t></rPh></is></c>`: "text 東京",
	} {
		if got := cellsOf(t, one(cell).Zipped()); got != "A1 "+want {
			t.Errorf("%s gives %q, want %q", cell, got, want)
		}
	}
}

func TestNumberFormats(t *testing.T) {
	for code, want := range map[string]string{
		`yyyy\-mm\-dd`: "date 2025-03-14", `[$-F800]dddd\,\ mmmm\ dd\,\ yyyy`: "date 2025-03-14", "mmm": "date 2025-03-14",
		"DD.MM.YYYY;@":    "date 2025-03-14",
		`yyyy"年"m"月"d"日"`: "date 2025-03-14", `[$-ja-JP-x-gannen]ggge"年"m"月"d"日"`: "date 2025-03-14", "[Red]d/m": "date 2025-03-14",
		"m/d/yy h:mm AM/PM": "datetime 2025-03-14T00:00:00", `yyyy-mm-dd"T"hh:mm:ss.000`: "datetime 2025-03-14T00:00:00",
		"[h]:mm": "elapsed 1097520:00:00", "[mm]:ss.0": "elapsed 1097520:00:00",
		"000000": "code 045730", `"INV-"0000000`: "code INV-0045730", `000\-00\-0000`: "code 000-04-5730", "00000-0000": "code 00004-5730",
		"General": "number 45730", "0": "number 45730", "00.00": "number 45730", "0.00E+00": "number 45730", `0 "days"`: "number 45730",
		`00 "kg"`:     "number 45730",
		`#,##0\ \k\m`: "number 45730", `[$SEK-41D] #,##0`: "number 45730", "[Magenta]0;[Red]-0": "number 45730", `General "m"`: "number 45730",
		`_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)`: "number 45730", "@": "number 45730", "": "number 45730", ";;;;;;[": "number 45730",
	} {
		b := one("zip:45730").With(books.Styles, `"00000"`, "'"+code+"'")
		if got := cellsOf(t, b.Zipped()); got != "A1 "+want {
			t.Errorf("%s gives %q, want %q", code, got, want)
		}
	}
}

func TestWorkbooksAsProgramsWriteThem(t *testing.T) {
	sheet := func(xml string) books.Book { return books.Of("s", xml) }
	utf16 := one("é")
	utf16[books.FirstSheet], _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(utf16[books.FirstSheet])
	prefixed := one("1")
	prefixed[books.FirstSheet] = "\ufeff<?xml version='1.0'?>\n<x:worksheet xmlns:x='x'>\n <x:sheetData>\n  <x:row r='2' xmlns:r='r'>" +
		"<x:c r='B2'>\n<x:v> 5 </x:v>\n</x:c></x:row></x:sheetData></x:worksheet>"
	uncalculated := func(row string) books.Book {
		return one(row).With(books.Workbook, "<calcPr", `<calcPr fullCalcOnLoad="1"`)
	}
	for name, tc := range map[string]struct {
		book books.Book
		want string
	}{
		"1904": {one("date:0|date:44268|time:0.5").With(books.Workbook, "<workbookPr", `<workbookPr date1904="1"`),
			"A1 date 1904-01-01; B1 date 2025-03-14; C1 time 12:00:00"},
		"strict": {one("date:61").With(books.Links, "schemas.openxmlformats.org/officeDocument/2006", "purl.oclc.org/ooxml/officeDocument"),
			"A1 date 1900-03-01"},
		"paths from the root": {one("1").With(books.Links, `"worksheets/`, `"/XL/Worksheets/`), "A1 number 1"},
		"UTF-16":              {utf16, "A1 text é"},
		"prefixes":            {prefixed, "B2 number 5"},
		"some references": {sheet(`<sheetData><row r="3"><c r="AA3"><v>1</v></c><c><v>2</v></c></row><row><c><v>3</v></c></row></sheetData>`),
			"AA3 number 1; AB3 number 2; A4 number 3"},
		"a style with a fallback": {one("date:61").With(books.Styles, "<xf/>",
			"<mc:AlternateContent><mc:Choice><xf/></mc:Choice><mc:Fallback><xf/></mc:Fallback></mc:AlternateContent>"), "A1 date 1900-03-01"},
		"zeros for the values of formulas": {uncalculated("0|<c><f>1+1</f><v>0</v></c>"), "A1 number 0; B1 unsaved =1+1"},
		"values that a program gave":       {uncalculated("<c><f>1-1</f><v>0</v></c>|<c><f>1+1</f><v>2</v></c>"), "A1 number 0; B1 number 2"},
		"merged cells": {sheet(books.Rows("a|covered|1", "||2", "||", "b||3") + books.Merged("A1:B3")),
			"A1 text a; C1 number 1; A2 text a; C2 number 2; A4 text b; C4 number 3"},
		"merged cells with no value": {sheet(books.Rows("", "covered|1") + books.Merged("A1:A2", "XFA1:XFD9")), "B2 number 1"},
	} {
		if got := cellsOf(t, tc.book.Zipped()); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestSharedTextsPastTheMemoryForThem(t *testing.T) {
	defer func(bytes int) { heldStringBytes = bytes }(heldStringBytes)
	const texts = "<sst><si><t>first</t></si><si><t/></si><si><r><t>th</t></r><r><t>ird</t></r></si><si><t/></si><si><t>last</t></si>"
	refer := func(numbers ...string) string {
		return one(`<c t="s"><v>`+strings.Join(numbers, `</v></c>|<c t="s"><v>`)+"</v></c>").With(books.Strings, "<sst>", texts).Zipped()
	}
	for _, heldStringBytes = range []int{0, 14, 1000} {
		if got := cellsOf(t, refer("4", "0", "2", "3")); got != "A1 text last; B1 text first; C1 text third; D1 text " {
			t.Errorf("with %d bytes: %q", heldStringBytes, got)
		}
		frametest.Fails(t, eachRow(t.Context(), fileOf(refer("5")), nil), frame.ErrData, "cell A1: a cell refers to a text that the workbook lacks")
	}
}

// declaring makes an archive whose directory says that a sheet has some size.
func declaring(size uint64) string {
	var content strings.Builder
	archive := zip.NewWriter(&content)
	for name, text := range one("1") {
		header := &zip.FileHeader{Name: name, CompressedSize64: uint64(len(text)), UncompressedSize64: uint64(len(text))}
		if name == books.FirstSheet {
			header.UncompressedSize64 = size
		}
		w, _ := archive.CreateRaw(header)
		_, _ = io.WriteString(w, text)
	}
	archive.Close()
	return content.String()
}

func TestBadWorkbooksAreRefused(t *testing.T) {
	with := func(name, content string) string {
		b := one("1")
		b[name] = content
		return b.Zipped()
	}
	const entities = `<!DOCTYPE sst [<!ENTITY a "aaaaaaaaaa"><!ENTITY b "&a;&a;&a;&a;">]>`
	long, whole := strings.Repeat("x", 1<<20), one("1").Zipped()
	repeated := make([]string, 300)
	for i := range repeated {
		repeated[i] = `<c t="s"><v>0</v></c>`
	}
	for want, contents := range map[string][]string{
		"expands to more than 256 MiB": {
			declaring(1 << 30), books.Of("s", books.Rows(repeated...)).With(books.Strings, "<sst>", "<sst><si><t>"+long+"</t></si>").Zipped(),
			books.Of("s", books.Rows(append([]string{long + "|1"}, strings.Fields(strings.Repeat("|1 ", 300))...)...)+books.Merged("A1:A999")).Zipped(),
		},
		"which leads out of it": {
			with("../x", ""), with("/etc/x", ""), with(`a\..\..\x`, ""), one("1").With(books.Links, `"worksheets/`, `"../../`).Zipped(),
		},
		"XML entities":     {with(books.Strings, entities+"<sst/>"), with(books.Workbook, entities+"<workbook/>"), one("&b;").Zipped()},
		"of over 4 MiB":    {one(strings.Repeat(long, 5)).Zipped(), with(books.Styles, "<a>"+strings.Repeat(" ", 20<<20)+"</a>")},
		"nested more than": {with(books.Styles, strings.Repeat("<a>", 50))},
		"is cut short or damaged": {
			whole[:len(whole)/2], declaring(10), with(books.FirstSheet, "<worksheet><sheetData><row>"), with(books.FirstSheet, ""), "\x00\x01\x02",
			one("<c><v>x</v></c>").Zipped(), one(`<c r="B1"/>|<c r="A1"/>`).Zipped(), one(`<c r="XFE1"/>`).Zipped(), one("\xff").Zipped(),
			one(`<c t="q"><v>1</v></c>`).Zipped(), books.Of("s", `<sheetData><row r="2"/><row r="1"/></sheetData>`).Zipped(),
			books.Of("s", books.Rows("1")+books.Merged("B2:A1")).Zipped(), books.Of("a", "", "b", "").With(books.Links, "2.xml", "1.xml").Zipped(),
		},
	} {
		for i, content := range contents {
			err := eachRow(t.Context(), fileOf(content), func(*Row) error { return nil })
			if !errors.Is(err, frame.ErrData) || !strings.Contains(err.Error(), want) {
				t.Errorf("number %d of %q gives %v", i, want, err)
			}
		}
	}
}

func TestOtherFormatsAreNamed(t *testing.T) {
	compound := func(stream string) string {
		name, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(stream)
		return "\xd0\xcf\x11\xe0" + strings.Repeat("\x00", 26) + "\x09" + strings.Repeat("\x00", 481+128) + name
	}
	binary := one("1").With("_rels/.rels", "workbook.xml", "workbook.bin")
	binary["xl/workbook.bin"] = "\x83\x01"
	for want, content := range map[string]string{
		"an Excel 97-2003 workbook (.xls): open it":         compound("Workbook"),
		"locked with a password: open it":                   compound("EncryptedPackage"),
		"a binary Excel workbook (.xlsb)":                   binary.Zipped(),
		"an OpenDocument spreadsheet (.ods)":                books.Book{"mimetype": "", "content.xml": ""}.Zipped(),
		"a zip archive that has no workbook":                books.Book{"people.csv": ""}.Zipped(),
		"a web page (HTML)":                                 "\r\n<!DOCTYPE html><table>",
		"an XML file":                                       `<?xml version="1.0"?><Workbook/>`,
		"text, and not a workbook: if it is CSV, write csv": "id,name\n1,Zoë\n",
		"empty": "",
	} {
		_, err := Open(t.Context(), fileOf(content))
		frametest.Fails(t, err, frame.ErrUnsupported, "x.xlsx is "+want)
	}
}

// failing loses its connection after some reads.
type failing struct {
	io.ReaderAt
	reads int
}

func (f *failing) ReadAt(p []byte, offset int64) (int, error) {
	if f.reads--; f.reads < 0 {
		return 0, frame.ErrUnavailable
	}
	return f.ReaderAt.ReadAt(p, offset)
}

func TestAFailureToReadIsNotTakenForDamage(t *testing.T) {
	for reads := 0; ; reads++ {
		f := fileOf(one("1").Zipped())
		from := &failing{f.ReaderAt, reads}
		f.ReaderAt = from
		if err := eachRow(t.Context(), f, func(*Row) error { return nil }); err == nil && reads > 0 {
			break
		} else if !errors.Is(err, frame.ErrUnavailable) {
			t.Fatalf("after %d reads: %v", reads, err)
		}
	}
}

func FuzzSheet(f *testing.F) {
	f.Add(books.Rows("a|date:61|zip:5", `#N/A|<c t="d"><v>PT1H</v></c>`)+books.Merged("A1:B2"), `"INV-"000;[h]`)
	f.Fuzz(func(t *testing.T, sheet, code string) {
		content := books.Of("s", sheet).With(books.Styles, `"00000"`, "'"+code+"'").Zipped()
		err := eachRow(t.Context(), fileOf(content), func(*Row) error { return nil })
		if err != nil && !errors.Is(err, frame.ErrData) {
			t.Fatal(err)
		}
	})
}
