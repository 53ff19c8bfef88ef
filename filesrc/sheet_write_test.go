package filesrc_test

import (
	"archive/zip"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/filesrc"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/dev/books"
	"github.com/graphferry/graphferry/internal/dev/testserver"
)

var outBook = filesrc.Config{Path: "out.xlsx"}

func copyToBook(t *testing.T, graph frametest.Graph, options ...connector.Option) (connector.Report, error) {
	return connector.Copy(t.Context(), graph.Source("test"), open(t, outBook), options...)
}

// Every value either comes back as it was, or is counted as a loss.
func TestEveryValueSurvivesAWorkbookOrIsALoss(t *testing.T) {
	for name, values := range frametest.Samples() {
		for _, v := range values {
			folder(t)
			graph := frametest.Graph{frametest.Table("t", props{"v": v})}
			report, err := copyToBook(t, graph, connector.AllowLoss("all"))
			must(t, err)
			if got, want := read(t, outBook), strings.Join(graph.Lines(), "\n"); got != want && len(report.Losses) == 0 {
				t.Errorf("%s gives %.200s, want %.200s", name, got, want)
			}
		}
	}
}

func TestAGraphComesBackFromAWorkbook(t *testing.T) {
	odd := props{}
	nodes := frametest.Nodes("a/very long label, of more than 31 characters", props{frame.IDColumn: 5, "v": 1}, props{frame.IDColumn: 6, "v": "1"})
	for _, name := range append([]string{"2024", " x "}, frametest.OddNames...) {
		odd[name] = name
	}
	graph := append(frametest.Movies(), nodes, frametest.Edges("person", nodes, nodes, props{"from": 5, "to": 6}), frametest.Table("History", odd),
		frametest.Table("lone", props{"a": `\N`}, props{}, props{"a": ""}, props{"a": "#N/A"}, props{"a": " "}, props{"a": "a"}),
		frametest.Vertices("None"), frametest.Table("whole floats", props{"f": 1.0, "t": "1"}))
	for _, graph := range []frametest.Graph{graph, {}} {
		folder(t)
		export(t, outBook, graph...)
		for _, path := range []string{"out.xlsx", "."} {
			got, err := frametest.Read(t.Context(), open(t, filesrc.Config{Path: path}), frame.Selection{})
			must(t, err)
			if frametest.Equal(t, got, graph); len(got) != len(graph) {
				t.Errorf("%d frames came back, of %d", len(got), len(graph))
			}
		}
	}
}

func TestLossesOfAWorkbook(t *testing.T) {
	at := func(year, nanos, offset int) time.Time {
		return time.Date(year, 2, 28, 12, 0, 0, nanos, value.Offset(offset))
	}
	decimal := func(digits int64) value.Decimal { return value.Decimal{Unscaled: decimal128.FromI64(digits), Scale: 2} }
	long := strings.Repeat("é", 32_767)
	for _, tc := range []struct {
		kind             string
		held, lost, back any
	}{
		{"integer", -999_999_999_999_999, 1_000_000_000_000_001, nil},
		{"decimal", decimal(123456789012345), decimal(1234567890123456), nil},
		{"nan", 0.1 + math.SmallestNonzeroFloat64, math.Inf(-1), nil},
		{"date", value.Date{Time: at(1900, 0, 0)}, value.Date{Time: at(1899, 0, 0)}, nil},
		{"time", value.LocalDateTime{Time: at(9999, 999e6, 0)}, value.LocalDateTime{Time: at(2024, 1_999_000, 0)},
			value.LocalDateTime{Time: at(2024, 1e6, 0)}},
		{"time", value.LocalTime{Time: at(0, 1e6, 0)}, value.LocalTime{Time: at(0, 1, 0)}, value.LocalTime{Time: at(0, 0, 0)}},
		{"zone", value.DateTime{Time: at(2024, 0, 0)}, value.DateTime{Time: at(2024, 0, 3600)},
			value.DateTime{Time: at(2024, 0, 0).Add(-time.Hour)}},
		{"text", long, long + "x", long},
	} {
		folder(t)
		table := func(v any) frametest.Graph {
			return frametest.Graph{frametest.Table("t", props{"v": tc.held}, props{"v": v})}
		}
		_, err := copyToBook(t, table(tc.lost))
		frametest.Fails(t, err, frame.ErrLoss, "--allow-loss "+tc.kind)
		report, err := copyToBook(t, table(tc.lost), connector.AllowLoss(tc.kind))
		if must(t, err); len(report.Losses) != 1 || report.Losses[0].Values != 1 {
			t.Errorf("%s: the losses are %+v", tc.kind, report.Losses)
		}
		if tc.back == nil {
			tc.back = tc.lost
		}
		frametest.EqualLines(t, strings.Split(read(t, outBook), "\n"), table(tc.back).Lines())
	}
}

func TestMoreThanASheetHolds(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	folder(t, "t.csv", "b\n"+strings.Repeat("true\n", 1<<20-1)+"false\n")
	_, err := connector.Copy(t.Context(), open(t, filesrc.Config{Path: "t.csv"}), open(t, outBook))
	frametest.Fails(t, err, frame.ErrLoss,
		"t: it has 1,048,576 rows, and a sheet holds 1,048,575\ngo on in further sheets with 'out.xlsx?overflow=true'")
	_, err = connector.Copy(t.Context(), open(t, filesrc.Config{Path: "t.csv"}), open(t, filesrc.Config{Path: "out.xlsx", Overflow: true}))
	must(t, err)
	if got := read(t, filesrc.Config{Path: "out.xlsx", Sheets: []string{"t (2)"}}); got != "t {b: false}" {
		t.Errorf("the second sheet has %.200s", got)
	}
	if frames, err := open(t, outBook).Frames(t.Context(), frame.Selection{}); err != nil || len(frames) != 1 || frames[0].Rows != 1<<20 {
		t.Errorf("got %d frames, %v", len(frames), err)
	}
	wide := frame.Frame{Name: "wide", Kind: frame.Table}
	for i := range 1<<14 + 1 {
		wide.Columns = append(wide.Columns, frame.Column{Name: value.Text(int64(i)), Type: frame.Int.Type()})
	}
	_, err = open(t, filesrc.Config{Path: "wide.xlsx"}).Fit(t.Context(), frame.Plan{Mode: frame.Create, Frames: []frame.Frame{wide}})
	frametest.Fails(t, err, frame.ErrLoss, "wide: it has 16,385 columns")
}

func partsOf(t *testing.T) books.Book {
	archive, err := zip.OpenReader(outBook.Path)
	must(t, err)
	defer archive.Close()
	parts := books.Book{}
	for _, part := range archive.File {
		r, err := part.Open()
		must(t, err)
		text, err := io.ReadAll(r)
		must(t, err)
		parts[part.Name] = string(text)
	}
	return parts
}

func TestAnEditedWorkbookGivesWhatItShows(t *testing.T) {
	people := frametest.Vertices("P", props{"id": 1, "age": 30, "code": "7"}, props{"id": 2})
	folder(t)
	export(t, outBook, people, frametest.Edges("K", people, people, props{"from": 1, "to": 2}))
	edited := func(rows ...string) books.Book {
		b := partsOf(t)
		b["xl/worksheets/sheet1.xml"] = "<worksheet>" + books.Rows(rows...) + "</worksheet>"
		return b
	}
	for want, b := range map[string]books.Book{
		`(:P {age: 31, code: "8", id: 1})`:                        edited("code|id|age", "8|1|31", "", "|2"),
		`the header is now on row 2`:                              edited("Our people", "id|age|code", "1", "2"),
		`(:P {id: 1, size: 1.5})`:                                 edited("id|size", "1|1.5", "2"),
		`(:P {age: 30.5, id: 1})`:                                 edited("id|age", "1|30.5", "2"),
		`row 2: "007" in the column "age" is not of type int, so`: edited("id|age", "1|'007", "2"),
		`row 3: id: "x" is not of type int`:                       edited("id", "1", "x", "2"),
		`has lost the column "id", which its graph needs`:         edited("key|age", "1|2"),
		"K {from: 1, to: 2}\nQ {age: 30":                          partsOf(t).With(books.Workbook, `name="P"`, `name="Q"`),
		`no longer has the sheet "K"`:                             partsOf(t).With(books.Workbook, `name="K"`, `name="L"`),
		`but that cannot be used`:                                 partsOf(t).With("docProps/custom.xml", "<vt:lpwstr>", "<vt:lpwstr>x"),
	} {
		must(t, os.WriteFile("edited.xlsx", []byte(b.Zipped()), 0o600))
		if got := all(t, filesrc.Config{Path: "edited.xlsx"}, frame.Selection{}); !strings.Contains(got, want) {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
	if got := read(t, filesrc.Config{Path: "out.xlsx", Plain: true}); !strings.HasPrefix(got, "K {from: 1, to: 2}\nP {") {
		t.Error(got)
	}
}

func TestAReplaceKeepsOtherSheetsUnlessForced(t *testing.T) {
	graph, replace := frametest.Graph{frametest.Table("t", props{"n": 1})}, connector.Mode(frame.Replace)
	for want, content := range map[string]string{
		`sheets that the copy does not bring back: "mine"`:          books.Of("t", books.Rows("n"), "hidden mine", books.Rows("x")).Zipped(),
		"cannot tell what a replace would delete: out.xlsx is text": "a,b\n",
	} {
		folder(t, "out.xlsx", content)
		_, err := copyToBook(t, graph)
		frametest.Fails(t, err, frame.ErrExists, "--mode replace")
		_, err = copyToBook(t, graph, replace)
		frametest.Fails(t, err, frame.ErrConflict, want)
		_, err = copyToBook(t, graph, replace, connector.Force())
		if must(t, err); read(t, outBook) != "t {n: 1}" {
			t.Error(read(t, outBook))
		}
	}
	folder(t, "out.xlsx", books.Of("Sheet1", books.Rows(strings.Fields("n"+strings.Repeat(" 1", 300))...)).Zipped())
	_, err := copyToBook(t, graph, replace)
	frametest.Fails(t, err, frame.ErrConflict, "from 300 rows to 1")
}

// The script makes workbooks, checks the cells of ours, and saves that again with an edit.
func TestWorkbooksOfOtherPrograms(t *testing.T) {
	if testing.Short() {
		t.Skip("needs Python")
	}
	python, err := testserver.Python(t.Context(), "testdata/workbooks.txt")
	script, absErr := filepath.Abs("testdata/workbooks.py")
	must(t, err, absErr)
	folder(t)
	noon := time.Date(2025, 3, 14, 12, 0, 0, 5e8, time.UTC)
	export(t, outBook, frametest.Vertices("P", props{
		"id": 1, "a formula": "=1+1", "b code": "007", "c day": value.Date{Time: noon}, "d moment": value.LocalDateTime{Time: noon},
		"e clock": value.LocalTime{Time: noon}, "f float": 0.1, "g truth": true, "h lines": " a\r\nb",
	}))
	if output, err := exec.CommandContext(t.Context(), python, script).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	const row = `people {at: value.LocalDateTime(2025-03-14T14:05:06.5), born: value.Date(1990-04-23), code: "007", id: %, name: "Zoë <&>", ` +
		`ok: true, share: 0.15, team: "red", took: value.Duration(PT36H30M), wakes: value.LocalTime(06:30:00), zip: "00501"}`
	want := strings.Replace(row, "%", "1", 1) + "\n" + strings.Replace(row, "%", "2", 1)
	for _, name := range []string{"openpyxl", "openpyxl-1904", "openpyxl-iso", "xlsxwriter", "xlsxwriter-1904", "xlsxwriter-streamed"} {
		if got := read(t, filesrc.Config{Path: name + ".xlsx"}); got != want {
			t.Errorf("%s gives\n%s", name, got)
		}
	}
	for name, want := range map[string]string{
		"openpyxl-formula": "value was not saved", "xlsxwriter-formula": "value was not saved", "edited": `(:P {a formula: "new", id: 2})`,
	} {
		if got := all(t, filesrc.Config{Path: name + ".xlsx"}, frame.Selection{}); !strings.Contains(got, want) {
			t.Errorf("%s gives\n%s", name, got)
		}
	}
}
