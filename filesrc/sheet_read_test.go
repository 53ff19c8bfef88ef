package filesrc_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/filesrc"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/dev/books"
)

// all gives the rows as lines, and then the notes and the rejects. If it fails, it gives the error's text.
func all(t *testing.T, config filesrc.Config, sel frame.Selection) string {
	t.Helper()
	source := open(t, config)
	defer source.Close()
	frames, err := source.Frames(t.Context(), sel)
	if err != nil {
		return err.Error()
	}
	scan := frame.Scan{Selection: sel, Frames: frames, BatchRows: 2, BatchBytes: 1 << 20, Parallel: 1}
	parts, err := source.Split(t.Context(), scan)
	must(t, err)
	var graph frametest.Graph
	var others []string
	for _, f := range frames {
		graph, others = append(graph, frametest.Data{Frame: f}), append(others, f.Notes...)
	}
	for _, part := range parts {
		for chunk, err := range source.Read(t.Context(), scan, part, nil) {
			must(t, err)
			for _, reject := range chunk.Rejects {
				others = append(others, reject.Origin+": "+reject.Reason)
			}
			addRows(t, graph, chunk)
		}
	}
	return strings.Join(append(graph.Lines(), others...), "\n")
}

func addRows(t *testing.T, graph frametest.Graph, chunk frame.Chunk) {
	for _, batch := range chunk.Batches {
		for i := range graph {
			for row := 0; graph[i].Name == batch.Frame && row < int(batch.Rows.NumRows()); row++ {
				values, err := graph[i].Fields().Row(batch.Rows, row)
				must(t, err)
				graph[i].Rows = append(graph[i].Rows, values)
			}
		}
	}
}

func TestSheetsAsPeopleMakeThem(t *testing.T) {
	const header, ada, bo = "id|team|born|zip", "1|red|date:32986|zip:501", "2|red|date:36925|zip:10115"
	const want = `t {born: value.Date(1990-04-23), id: 1, team: "red", zip: "00501"}` + "\n" +
		`t {born: value.Date(2001-02-03), id: 2, team: "red", zip: "10115"}`
	rows, merged := books.Rows, books.Merged
	for name, sheet := range map[string]string{
		"clean":                 rows(header, ada, bo),
		"a title":               rows("Members", "as of March", "", header, ada, bo),
		"a merged title":        rows("Members", "", header, ada, bo) + merged("A1:D2"),
		"a title in the middle": rows("|Members", header, ada, bo) + merged("B1:C1"),
		"a title to the left":   rows("Members", "|"+header, "|"+ada, "|"+bo),
		"labels and values":     rows("Members", "Made on|date:45730", "By|Ann", "", header, ada, bo),
		"blank rows":            rows("", header, "", ada, " | ", bo, ""),
		"blank columns":         rows("||id|team||born|zip", "||1|red||date:32986|zip:501| ", "||2|red||date:36925|zip:10115"),
		"merged values":         rows(header, ada, "2||date:36925|zip:10115") + merged("B2:B3"),
		"rows that are two tall": rows(header, "", ada, "", bo, "") +
			merged("A1:A2", "B1:B2", "C1:C2", "D1:D2", "A3:A4", "B3:B4", "C3:C4", "D3:D4", "A5:A6", "B5:B6"),
		"columns that are two wide": rows("id|team||born|zip", "1|red||date:32986|zip:501", "2|red||date:36925|zip:10115") +
			merged("B1:C1", "B2:C2", "B3:C3"),
		"some values as text": rows(header, "'1|red|1990-04-23|'00501", bo),
		"all values as text":  rows(header, "'1|red|23.04.1990|'00501", "'2|red|03.02.2001|'10115"),
		"formulas":            rows(header, ada, `<c><f>A2+1</f><v>2</v></c>|<c t="str"><f>B2</f><v>red</v></c>|date:36925|zip:10115`),
	} {
		folder(t, "t.XLSX", books.Of("Sheet1", sheet).Zipped())
		if got := read(t, filesrc.Config{Path: "t.XLSX"}); got != want {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestOneSheet(t *testing.T) {
	rows, merged, none := books.Rows, books.Merged, filesrc.Config{}
	typed := func(t frame.Type) filesrc.Config { return filesrc.Config{Types: map[string]frame.Type{"a": t}} }
	for _, tc := range []struct {
		sheet  string
		config filesrc.Config
		want   string // a part of the rows, notes and rejects, or of the error
	}{
		{rows("a", "1", "percent:0.5", "-0"), none, "s {a: 0.0}\ns {a: 0.5}\ns {a: 1.0}"},
		{rows("a", "0.30000000000000004"), none, "{a: 0.30000000000000004}"},
		{rows("a", "0.30000000000000004"), typed(frame.Type{Base: frame.Decimal, Precision: 9, Scale: 2}), "{a: value.Decimal(0.30)}"},
		{rows("a", "2.9999999999999996"), typed(frame.Int.Type()), "{a: 3}"},
		{rows("a", "'1.10", "'2"), none, "{a: \"1.10\"}\ns {a: \"2\"}\n" + `t.xlsx, sheet "s" has numbers or dates that are stored as text`},
		{rows("a", "03/04/2025"), none, `{a: "03/04/2025"}`},
		{rows("a|b", `<c t="str" s="7"><v>1</v></c>|<c t="str" s="8"><v>2</v></c>`), none, `{a: "1", b: "2"}`},
		{rows("a", "'1", "'2"), typed(frame.Int.Type()), "{a: 1}"},
		{rows("a", "zip:10115"), none, `{a: "10115"}`},
		{rows("a", "1", "2", "Total"), none, `t.xlsx, sheet "s", row 4: "Total" in the column "a" makes that column text`},
		{rows("a|b", "1.234|1,5"), none, `{a: 1.234, b: "1,5"}`},
		{rows("a", "1.234", "1,5"), none, `{a: "1.234"}`},
		{rows("a", "1,5", "1.234"), none, "decimal mark may be a point or a comma"},
		{rows("a", "1.234", "1,5"), filesrc.Config{Decimal: "comma"}, "{a: 1.234}\ns {a: 1.5}"},
		{rows("a", "date:45730", "03/04/2025"), none, `row 3: "03/04/2025" in the column "a" is ambiguous`},
		{rows("a", "date:45730", "03/04/2025"), filesrc.Config{Dates: "dmy"}, "2025-04-03"},
		{rows("a", "date:45730", "date:45730.5"), none, "{a: value.LocalDateTime(2025-03-14T00:00:00)}"},
		{rows("a", "time:0.5"), none, "{a: value.LocalTime(12:00:00)}"},
		{rows("a", "elapsed:0.5", "time:0.25"), none, "{a: value.Duration(PT12H)}\ns {a: value.Duration(PT6H)}"},
		{rows("a", "elapsed:1.5"), none, "{a: value.Duration(PT36H)}"},

		{rows("a|b", "1|x", "#DIV/0!|y"), none, `s {a: 1, b: "x"}` + "\n" +
			`t.xlsx, sheet "s", row 3: a: the cell A3 has the error #DIV/0!. To take such cells for null, write 't.xlsx?errors=null'`},
		{rows("a|b", "x|1", "#REF!|2"), none, "row 3: a: the cell A3 has the error #REF!"},
		{rows("a|b", "1|x", "#DIV/0!|y"), filesrc.Config{ErrorsAsNull: true}, `s {a: 1, b: "x"}` + "\n" + `s {b: "y"}`},
		{rows("a|b", "#N/A|x", "#REF!|y"), filesrc.Config{Nulls: []string{"#N/A"}}, `s {b: "x"}` + "\n" + `t.xlsx, sheet "s", row 3`},
		{rows("a|b", "x|<c><f>1+1</f></c>"), filesrc.Config{ErrorsAsNull: true}, "b: the cell B2 has a formula whose value was not saved"},
		{rows("a", "date:60"), none, "the cell A2 has the format of a date, but 60 is none"},
		{rows("a|b", "1|2", "a|b"), none, `t.xlsx, sheet "s", row 3: it repeats the header`},

		{rows("Title", "", "a|b|c", "1|2|3"), none, `the header is on row 3, and the rows above are left out (the option header=1 reads them)`},
		{rows("Sales", "region|2023|2024", "north|1|2"), none, `{2023: 1, 2024: 2, region: "north"}`},
		{rows("1|x", "2|y"), none, `t.xlsx, sheet "s", row 1 looks like a row, not a header`},
		{rows("|1|x", "|2|y"), filesrc.Config{Header: filesrc.NoHeader}, `s {column_2: 1, column_3: "x"}`},
		{rows("x|y", "a|b", "1|2"), filesrc.Config{Header: 2}, "s {a: 1, b: 2}"},
		{rows("a"), filesrc.Config{Header: 5}, "has no values from row 5 on"},
		{rows("|a|A", "0|1|2|||note"), none, `s {A_2: 2, a: 1, column_1: 0, column_6: "note"}`},
		{rows("Report", "id|Q1||Q2", "|in|out|in|out", "7|1|2|3|4") + merged("A2:A3", "B2:C2", "D2:E2"), none,
			"s {Q1 in: 1, Q1 out: 2, Q2 in: 3, Q2 out: 4, id: 7}"},
		{rows("|Q1||Q2", "id|in|out|in|out", "7|1|2|3|4") + merged("B1:C1", "D1:E1"), none,
			"s {Q1 in: 1, Q1 out: 2, Q2 in: 3, Q2 out: 4, id: 7}\n" + `t.xlsx, sheet "s": merged cells make rows 1 to 2 one header`},
		{strings.Replace(rows("a", "1"), "</row><row>", `</row><row hidden="1">`, 1), none,
			"s {a: 1}\n" + `t.xlsx, sheet "s": the rows that are hidden or filtered out are read too (1)`},
	} {
		folder(t, "t.xlsx", books.Of("s", tc.sheet).Zipped())
		tc.config.Path = "t.xlsx"
		if got := all(t, tc.config, frame.Selection{}); !strings.Contains(got, tc.want) {
			t.Errorf("%s gives\n%s\nwant\n%s", tc.sheet, got, tc.want)
		}
	}
}

func TestWhichSheetsAreTables(t *testing.T) {
	n := func(n int) string { return books.Rows("n", fmt.Sprint(n)) }
	book := func(namesAndSheets ...string) string { return books.Of(namesAndSheets...).Zipped() }
	folder(t,
		"b.xlsm", book("one", n(1), "two", n(2), "hidden lists", n(3), "blank", books.Rows("|"), "chart plot", ""),
		"first.xlsx", book("Tabelle1", n(1), "Tabelle2", ""), "named.xlsx", book("Data", n(1)), "none.xlsx", book("a", ""), "old.xls", "<html>",
		"years/sales-1.xlsx", book("in", n(1), "out", n(2)), "years/sales-2.xlsx", book("OUT", n(3)), "years/~$sales-1.xlsx", "lock",
		"months/m-1.xlsx", book("Jan", n(1)), "months/m-2.xlsx", book("Feb", n(2)), "months/x.ods", "",
		"clash/a.xlsx", book("Data", n(1)), "clash/b.xlsx", book("Data", n(2)),
		"mixed/p.csv", "n\n1\n", "mixed/p.xlsx", book("p", n(2)), "mixed/bad.xlsx", "n\n1\n", "mixed/q/year=2025/q.xlsx", book("Sheet1", n(3)))
	tables := func(names ...string) frame.Selection { return frame.Selection{Tables: names} }
	for _, tc := range []struct {
		config filesrc.Config
		sel    frame.Selection
		want   string // the start of the rows and notes, or of the error
	}{
		{filesrc.Config{Path: "b.xlsm"}, tables(), "one {n: 1}\ntwo {n: 2}\n" +
			`these sheets are hidden, and are read only if they are named: "lists"` + "\n" +
			`these sheets have no values, and are left out: "blank", "plot" (a chart)`},
		{filesrc.Config{Path: "b.xlsm"}, tables("lists"), "lists {n: 3}\nthese"},
		{filesrc.Config{Path: "b.xlsm", Sheets: []string{"TWO", "lists"}}, tables(), "lists {n: 3}\ntwo {n: 2}"},
		{filesrc.Config{Path: "b.xlsm", Sheets: []string{"tw"}}, tables(), `no sheet in b.xlsm named "tw": did you mean "two"?`},
		{filesrc.Config{Path: "first.xlsx"}, tables(), "first {n: 1}"},
		{filesrc.Config{Path: "first.xlsx"}, tables("Tabelle1"), "Tabelle1 {n: 1}"},
		{filesrc.Config{Path: "named.xlsx"}, tables(), "Data {n: 1}"},
		{filesrc.Config{Path: "named.xlsx"}, tables("named"), "named {n: 1}"},
		{filesrc.Config{Path: "none.xlsx"}, tables(), `none.xlsx has no sheet to read: these sheets have no values, and are left out: "a"`},
		{filesrc.Config{Path: "old.xls"}, tables(), "old.xls is a web page (HTML)"},
		{filesrc.Config{Path: "years"}, tables(), "in {n: 1}\nout {n: 2}\nout {n: 3}\n" + `"out" is 2 files`},
		{filesrc.Config{Path: "years/*.xlsx"}, tables("out"), "out {n: 2}\nout {n: 3}\n" + `"out" is 2 files`},
		{filesrc.Config{Path: "months"}, tables(), "m {n: 1}\nm {n: 2}\nonly CSV, TSV, JSON, JSON Lines, Parquet or .xlsx files are read, " +
			"so these are left out: months/x.ods (save it as .xlsx)"},
		{filesrc.Config{Path: "clash"}, tables(), "a_Data {n: 1}\nb_Data {n: 2}"},
		{filesrc.Config{Path: "mixed"}, tables(), "mixed/bad.xlsx is text, and not a workbook"},
		{filesrc.Config{Path: "mixed"}, tables("p", "q"), "p {n: 1}\nq {n: 3, year: 2025}\nthese workbooks are left out"},
	} {
		if got := all(t, tc.config, tc.sel); !strings.HasPrefix(got, tc.want) {
			t.Errorf("%s with %q gives\n%s\nwant\n%s", tc.config.Path, tc.sel.Tables, got, tc.want)
		}
	}
	for _, tc := range []struct {
		path    string
		request frame.Request
		rows    int64
	}{
		{"b.xlsm", frame.Request{Table: "Lists"}, 1}, {"first.xlsx", frame.Request{Table: "other", Only: true}, 1},
		{".", frame.Request{Table: "out", Files: "years/*"}, 2}, {".", frame.Request{Table: "any", Files: "months/*.xlsx"}, 2},
	} {
		if f, err := open(t, filesrc.Config{Path: tc.path}).Records(t.Context(), tc.request); err != nil || f.Rows != tc.rows {
			t.Errorf("%+v gives %d rows, %v", tc.request, f.Rows, err)
		}
	}
}

func TestAnErrorInAColumnThatIsNotReadRejectsNothing(t *testing.T) {
	folder(t, "t.xlsx", books.Of("s", books.Rows("a|b", "1|#REF!")).Zipped())
	if got := all(t, filesrc.Config{Path: "t.xlsx"}, frame.Selection{Exclude: []string{"s.b"}}); got != "s {a: 1}" {
		t.Error(got)
	}
	source := open(t, filesrc.Config{Path: "t.xlsx"})
	f, err := source.Records(t.Context(), frame.Request{Table: "s", Columns: map[string]frame.Type{"a": {}}})
	must(t, err)
	rows := int64(0)
	for batch, err := range kit.Batches(t.Context(), source, frame.Scan{Frames: []frame.Frame{f}, BatchRows: 9, BatchBytes: 99, Parallel: 1}) {
		must(t, err)
		rows += batch.Rows.NumRows()
	}
	if rows != 1 {
		t.Errorf("%d rows were read", rows)
	}
}

func TestAKeyAndItsEndsGetOneTypeAcrossSheets(t *testing.T) {
	for want, sheets := range map[string][2]string{
		`"2"`: {books.Rows("id", "'1", "'2", "x"), books.Rows("a|b", "1|2")},
		"2":   {books.Rows("id", "1", "2"), books.Rows("a|b", `'1|<c t="str" s="7"><v>2</v></c>`)},
	} {
		folder(t, "t.xlsx", books.Of("p", sheets[0], "k", sheets[1]).Zipped())
		end := func(column string) frame.End { return frame.End{Frame: "p", Columns: []string{column}} }
		_, err := connector.Copy(t.Context(), open(t, filesrc.Config{Path: "t.xlsx"}), open(t, filesrc.Config{Path: "out", Format: filesrc.JSONL}),
			connector.AsVertices("p", "id"), connector.AsEdges("k", end("a"), end("b")))
		must(t, err)
		if got := read(t, filesrc.Config{Path: "out"}); !strings.Contains(got, "{id: "+want+"}") {
			t.Error(got)
		}
	}
}

func TestASheetIsReadOnFromAnyPosition(t *testing.T) {
	folder(t, "t.xlsx", books.Of("s", books.Rows("title", "team|n", "red|1", "", "|2", "|3")+books.Merged("A3:A6")).Zipped())
	source := open(t, filesrc.Config{Path: "t.xlsx"})
	frames, err := source.Frames(t.Context(), frame.Selection{})
	must(t, err)
	scan, graph := frame.Scan{Frames: frames, BatchRows: 1, BatchBytes: 99, Parallel: 1}, frametest.Graph{{Frame: frames[0]}}
	parts, err := source.Split(t.Context(), scan)
	must(t, err)
	var from frame.Position
	for range 4 {
		for chunk, err := range open(t, filesrc.Config{Path: "t.xlsx"}).Read(t.Context(), scan, parts[0], from) {
			must(t, err)
			addRows(t, graph, chunk)
			from = chunk.Next
			break
		}
	}
	frametest.EqualLines(t, graph.Lines(), []string{`s {n: 1, team: "red"}`, `s {n: 2, team: "red"}`, `s {n: 3, team: "red"}`})
}
