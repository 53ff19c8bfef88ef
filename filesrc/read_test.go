package filesrc_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/text/encoding/unicode"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/filesrc"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
)

// folder makes files of names and texts in turn, and goes to their folder.
func folder(t *testing.T, namesAndTexts ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for i := 0; i < len(namesAndTexts); i += 2 {
		name := namesAndTexts[i]
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(namesAndTexts[i+1]), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

// read gives the rows as lines, or the error's text.
func read(t *testing.T, config filesrc.Config) string {
	t.Helper()
	graph, err := frametest.Read(t.Context(), open(t, config), frame.Selection{})
	if err != nil {
		return err.Error()
	}
	return strings.Join(graph.Lines(), "\n")
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	fmt.Fprint(w, text)
	w.Close()
	return out.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "zip,name,born,sum,ok\n007,Zoë,1990-04-23,1234.5,true\n10115,\"a \"\"b\"\",\nc\",2001-02-03,-0.25,false\n"
	const want = `t {born: value.Date(1990-04-23), name: "Zoë", ok: true, sum: 1234.5, zip: "007"}` + "\n" +
		`t {born: value.Date(2001-02-03), name: "a \"b\",\nc", ok: false, sum: -0.25, zip: "10115"}`
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	german := with(",\nc", ",\nc", ",", ";", "1234.5", "1.234,5", "0.25", "0,25", "1990-04-23", "23.04.1990", "2001-02-03", "03.02.2001")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(with(",\nc", ",\nc", ",", "\t", "\n", "\r\n"))
	for name, text := range map[string]string{
		"clean":                 clean,
		"byte-order mark, CRLF": "\ufeff" + with("\nc", "\nc", "\n", "\r\n"),
		"CR":                    with("\nc", "\nc", "\n", "\r"),
		"UTF-16 with tabs":      utf16,
		"German":                german,
		"Excel's hint":          "sep=;\n" + german,
		"blank rows":            "\n" + with("true\n", "true\n\n,,,,\n") + "\n \n",
		"a title":               "Members,,,,\nas of March\n\n" + clean,
		"a delimiter too many":  with("ok\n", "ok,\n", "true\n", "true,\n", "false\n", "false,\n"),
		"American":              with("1234.5", `"1,234.50"`, "1990-04-23", "4/23/1990", "2001-02-03", "2/3/2001", "true", "TRUE", "-0", "−0"),
		"named months":          with("1990-04-23", "23-Apr-1990", "2001-02-03", `"February 3, 2001"`),
		"spaces after commas":   with(",\nc", ",\nc", ",", ", "),
	} {
		for file, content := range map[string]string{"t.CSV": text, "t.csv.gz": zipped(text)} {
			folder(t, file, content)
			if got := read(t, filesrc.Config{Path: file}); got != want {
				t.Errorf("%s, as %s:\n%s", name, file, got)
			}
		}
	}
}

func TestOneFile(t *testing.T) {
	ints := strings.Repeat("1\n", 30_000)
	for _, tc := range []struct {
		name, text string
		config     filesrc.Config
		want       string // a part of the rows or of the error
	}{
		{"t.csv", "n\n9007199254740993\n18446744073709551616\n", filesrc.Config{},
			"{n: value.Decimal(18446744073709551616)}\nt {n: value.Decimal(9007199254740993)}"},
		{"t.csv", "n\n" + ints + "1x\n", filesrc.Config{}, `{n: "1"}` + "\n" + `t {n: "1x"}`},
		{"t.csv", "n\n" + ints + "1.5\n", filesrc.Config{}, "{n: 1.0}\nt {n: 1.5}"},
		{"t.csv", "a,b,c\n\"\",,5\" nail\n", filesrc.Config{}, `{a: "", c: "5\" nail"}`},
		{"t.csv", "\"a\",\"b\"\n\"\",\"x\"\n", filesrc.Config{}, `t {b: "x"}`},
		{"t.csv", "a,ip,v\n+4930,10.100.200.250,1.2.10\n", filesrc.Config{}, `{a: "+4930", ip: "10.100.200.250", v: "1.2.10"}`},
		{"t.csv", "a,b\n03/04/2025,x\n", filesrc.Config{},
			`t.csv, line 2: "03/04/2025" in the column "a" is ambiguous, as it may have the day or the month first: write 't.csv?dates=dmy'`},
		{"t.csv", "a,b\n03/04/2025,x\n", filesrc.Config{Dates: "mdy"}, "2025-03-04"},
		{"t.csv", "a,b\n03/04/2025,13/04/2025\n", filesrc.Config{}, "2025-04-03"},
		{"t.csv", "a,b\n13/04/55,x\n", filesrc.Config{}, "its year has two digits"},
		{"t.csv", "a;b\n1.234;x\n", filesrc.Config{}, "decimal=point"},
		{"t.csv", "a;b\n1.234;x\n", filesrc.Config{Decimal: "comma"}, "a: 1234,"},
		{"t.csv", "a,b\n\"2,6\",x\n", filesrc.Config{}, "is ambiguous"},
		{"t.csv", "a,b\n1.234,x\n", filesrc.Config{}, "a: 1.234,"},
		{"t.csv", "a,b\nNA,1\n2,\"NA\"\n", filesrc.Config{Nulls: []string{"NA"}}, `{a: 2, b: "NA"}` + "\n" + `t {b: "1"}`},
		{"t.csv", "\"a\",\"b\",\"c\"\n1,\"\",NA\n", filesrc.Config{}, `b: ""`},
		{"t.csv", "\"a\",\"b\"\n1,\"\"\n2,\"x\"\n", filesrc.Config{}, "t {a: 1}"},
		{"t.csv", "\"a\",\"b\"\n1,\"NA\"\n", filesrc.Config{Nulls: []string{"NA"}}, `b: "NA"`},
		{"t.csv", "a,b\nx,y\n\"\",\"\"\n", filesrc.Config{}, `{a: "", b: ""}`},
		{"t.csv", "a;b\n2,125;x\nn/a;y\n", filesrc.Config{Types: map[string]frame.Type{"a": frame.Float.Type()}}, "decimal mark may be"},
		{"t.csv", "a;b\n2,125;x\n1,5;y\n3.5;z\n", filesrc.Config{Types: map[string]frame.Type{"a": frame.Float.Type()}}, "decimal mark may be"},
		{"t.csv", "a;b\n2,125;x\n1,5;y\nn/a;z\n", filesrc.Config{Types: map[string]frame.Type{"a": frame.Float.Type()}}, "line 4 Reason:"},
		{"t.csv", "a,b\n13/04/55,x\nn/a,y\n", filesrc.Config{Types: map[string]frame.Type{"a": frame.Date.Type()}}, "its year has two digits"},
		{"t.jsonl", `{"": 7, "unnamed": 1}`, filesrc.Config{}, "{unnamed: 1, unnamed_2: 7}"},
		{"t.jsonl", "[INFO] started\n{\"a\": 1}", filesrc.Config{}, "line 1 Reason:"},
		{"t.csv", "1,Ada\n2,Bo\n", filesrc.Config{}, "looks like a row, not a header"},
		{"t.csv", "1,Ada\n", filesrc.Config{Header: filesrc.NoHeader}, `{column_1: 1, column_2: "Ada"}`},
		{"t.csv", "a,b\n1,2\n\n1,2,3\n", filesrc.Config{}, "line 4 Reason:it has 3 cells"},
		{"t.csv", "a,b\n1,2\n1\n", filesrc.Config{}, "ragged=true"},
		{"t.csv", "a,b\n1,2\n1,\"x\n2,y\n", filesrc.Config{}, "a quote is not closed"},
		{"t.csv", "a,b\nZo\xeb,1\n", filesrc.Config{}, "line 2 is not UTF-8 text"},
		{"t.csv", "a,b\nZo\xeb,1\n", filesrc.Config{Encoding: "latin1"}, "Zoë"},
		{"t.csv", "a,b\n1,\"" + strings.Repeat("x", filesrc.MaxRowBytes+1<<21), filesrc.Config{}, "line 2: the row is larger than 64 MiB"},
		{"t.csv", "id,note\r\n1,\"x\r\ny\nz\r\"\r\n", filesrc.Config{}, `note: "x\r\ny\nz\r"`},
		{"t.csv", "id,note\n1,\"x\r\ny\nz\r\"\n", filesrc.Config{}, `note: "x\r\ny\nz\r"`},
		{"t.csv", "id,note\r1,\"x\r\ny\nz\r\"\r2,5\" nail\r", filesrc.Config{}, `note: "x\r\ny\nz\r"`},
		{"t.jsonl", `{"a":NaN,"s":"\"NaN"}` + "\n" + `{"a":-Infinity}` + "\n" + `{"a":1}`, filesrc.Config{},
			"{a: float64(-Infinity)}\nt {a: float64(NaN), s: \"\\\"NaN\"}"},
		{"t.json", `[{"a": [1.5, Infinity], "o": {"x": NaN, "y": [NaN, 1]}}]`, filesrc.Config{},
			`{a: [1.5, float64(Infinity)], o: value.JSON({"x": "NaN", "y": ["NaN", 1]})}`},
		{"t.jsonl", `{"a":NaN}` + "\n" + `{"a":NaNa}`, filesrc.Config{}, `line 2 Reason:it is not JSON: "NaNa" is not a value`},
		{"t.csv", "\"a\",\"b\"\n\"\",\"\"\n" + strings.Repeat("1,\"x\"\n", 300) + "2,\n", filesrc.Config{}, `t {b: ""}`},
		{"t.csv.gz", zipped("n\n" + ints)[:60], filesrc.Config{}, "cut short"},
		{"t.parquet", "PAR1", filesrc.Config{}, "is not Parquet"},
		{"t.jsonl", "\ufeff{\"a\": 1}\r\n\r\n{\"a\": \"x\", \"b\": {\"c\": 1}}", filesrc.Config{}, `{a: "x", b: value.JSON({"c": 1})}` + "\nt {a: 1}"},
		{"t.json", "[{\"a\": [1]},\n{\"a\": []}]", filesrc.Config{}, "{a: [1]}\nt {a: []}"},
		{"t.json", `[{"a": 1}, {"a": 2`, filesrc.Config{}, "record 2: it is not JSON"},
		{"t.jsonl", "{\"a\": 1}\n{\"a\": 1, \"a\": 2}", filesrc.Config{}, `line 2 Reason:it has the name "a" twice`},
		{"t.jsonl", `{"a": "2025-01-02"}`, filesrc.Config{Types: map[string]frame.Type{"a": frame.Date.Type()}}, "value.Date(2025-01-02)"},
	} {
		folder(t, tc.name, tc.text)
		tc.config.Path = tc.name
		if got := read(t, tc.config); !strings.Contains(got, tc.want) {
			t.Errorf("%.60q gives %.300s\nwant %s", tc.text, got, tc.want)
		}
	}
}

func TestPartsAreOneTable(t *testing.T) {
	folder(t,
		"in/sales-2025-01-01.csv", "Day,n\n01/01/2025,1\n02/01/2025,2\n", "in/sales-2025-01-13.csv", "N,day,more\n1.5,13/01/2025,x\n",
		"in/logs/date=2025-01-02/part-0.jsonl.gz", zipped(`{"a": 1}`), "in/logs/date=__HIVE_DEFAULT_PARTITION__/part-0.jsonl", `{"a": 2}`,
		"in/logs/_SUCCESS", "", "in/.hidden.csv", "x\n1\n", "in/notes.txt", "")
	const logs, sales = "logs {a: 1, date: value.Date(2025-01-02)}\nlogs {a: 2}",
		"sales {Day: value.Date(2025-01-01), n: 1.0}\nsales {Day: value.Date(2025-01-02), n: 2.0}\nsales {Day: value.Date(2025-01-13), more: \"x\", n: 1.5}"
	for path, want := range map[string]string{"in": logs + "\n" + sales, "in/logs": logs, "in/logs/*/*.jsonl*": logs, "in/sales-*.csv": sales} {
		if got := read(t, filesrc.Config{Path: path}); got != want {
			t.Errorf("%s gives\n%s", path, got)
		}
	}
}

func TestALargeFileIsReadInParts(t *testing.T) {
	const rows = 40
	folder(t, "t.csv", "n,text\n"+strings.Repeat("1,\"a\n"+strings.Repeat("x", 1<<20)+"\"\n", rows))
	files := open(t, filesrc.Config{Path: "t.csv"})
	table, err := files.Records(t.Context(), frame.Request{Table: "t", Columns: map[string]frame.Type{"$row": {}}})
	scan := frame.Scan{Frames: []frame.Frame{table}, BatchRows: 1, BatchBytes: 1}
	parts, splitErr := files.Split(t.Context(), scan)
	if err != nil || splitErr != nil || len(parts) != 2 {
		t.Fatalf("got %d parts, %v and %v", len(parts), err, splitErr)
	}
	row := 0
	for _, part := range parts {
		for chunk, err := range files.Read(t.Context(), scan, part, nil) {
			if row++; err != nil || chunk.Batches[0].Rows.Column(2).ValueStr(0) != fmt.Sprint(row) ||
				chunk.Batches[0].Origin(0) != fmt.Sprint("t.csv, line ", 2*row) {
				t.Fatalf("row %d is misplaced, or fails with %v", row, err)
			}
		}
	}
	if err := os.Truncate("t.csv", 10); err != nil || row != rows {
		t.Fatalf("read %d rows, and then %v", row, err)
	}
	for _, failure := range files.Read(t.Context(), scan, parts[0], nil) {
		err = failure
	}
	frametest.Fails(t, err, frame.ErrConflict, "changed while it was being read")
}

func TestEveryValueSurvivesEachFormat(t *testing.T) {
	graph := append(frametest.EveryType(func(v any) (any, bool) { return v, true }),
		frametest.Table("lone", frametest.Props{"a": `\N`}, frametest.Props{}, frametest.Props{"a": ""}))
	folder(t)
	source := open(t, filesrc.Config{Path: "start", Format: filesrc.Parquet})
	if _, err := frametest.Write(t.Context(), memory.DefaultAllocator, source, frame.Plan{Mode: frame.Create}, graph, nil); err != nil {
		t.Fatal(err)
	}
	for _, format := range filesrc.Formats {
		target := open(t, filesrc.Config{Path: string(format), Format: format, Gzip: true})
		if _, err := connector.Copy(t.Context(), source, target, connector.BatchSize(50)); err != nil {
			t.Fatal(format, err)
		}
		source = target
	}
	if err := os.Remove("parquet/_graphferry.json"); err != nil { // the files have their own
		t.Fatal(err)
	}
	got, err := frametest.Read(t.Context(), source, frame.Selection{})
	if err != nil {
		t.Fatal(err)
	}
	frametest.Equal(t, got, graph)
}

func TestNoOtherFileIsOverwritten(t *testing.T) {
	folder(t, "t.csv", "a\n1\n", "out/t.csv", "mine")
	for _, tc := range []struct {
		path string
		mode frame.Mode
	}{{"out/t.csv", frame.Create}, {"out", frame.Create}, {"out", frame.Replace}} {
		_, err := connector.Copy(t.Context(), open(t, filesrc.Config{Path: "t.csv"}), open(t, filesrc.Config{Path: tc.path, Format: filesrc.CSV}),
			connector.Mode(tc.mode))
		frametest.Fails(t, err, frame.ErrExists, "write to another")
	}
}

func TestRejectsHoldNoExcludedColumn(t *testing.T) {
	folder(t,
		"t.csv", "id,ssn,n\n1,a,1\n2,secret\n3,x,secret,3\n4,\"secret\"x,4\n",
		"t.jsonl", `{"id":1,"ssn":"a"}`+"\n"+`{"id":2,"ssn":"secret"`+"\n"+`["secret"]`+"\n"+`{"id":3}{"ssn":"secret"}`)
	for _, path := range []string{"t.csv", "t.jsonl"} {
		for i, option := range []connector.Option{
			connector.Exclude("t.ssn"), connector.Exclude("*.ssn"), connector.MapColumns("t", map[string]string{"key": "id"}),
		} {
			var rejects strings.Builder
			target := open(t, filesrc.Config{Path: fmt.Sprint(path, i), Format: filesrc.CSV})
			_, err := connector.Copy(t.Context(), open(t, filesrc.Config{Path: path}), target, option, connector.Rejects(&rejects, 3))
			if got := rejects.String(); err != nil || strings.Count(got, path+", line ") != 3 || strings.Contains(got, "secret") {
				t.Errorf("%s with option %d gives %v and\n%s", path, i, err, got)
			}
		}
	}
}
