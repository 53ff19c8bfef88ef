package filesrc_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/graphferry/graphferry/filesrc"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// column reads the column v of one file, with something expected of it. It gives the type and the values, or else the error.
func column(t *testing.T, name, text string, e frame.Expectation) (got, notes string) {
	t.Helper()
	folder(t, name, text)
	files := open(t, filesrc.Config{Path: name})
	expect := func(context.Context, frame.Frame) (frame.Expectations, error) { return frame.Expectations{"v": e}, nil }
	frames, err := files.Frames(t.Context(), frame.Selection{Expect: expect})
	if err != nil {
		return err.Error(), ""
	}
	field, _ := frames[0].Fields().Property("v")
	for _, variant := range field.Variants {
		got += variant.Type.String() + ": "
	}
	var values []string
	for batch, err := range kit.Batches(t.Context(), files, frame.Scan{Frames: frames, BatchRows: 100, BatchBytes: 1 << 20}) {
		if err != nil {
			t.Fatal(err)
		}
		for row := range int(batch.Rows.NumRows()) {
			v, _ := field.Value(batch.Rows, row)
			values = append(values, value.Text(v))
		}
	}
	return got + strings.Join(values, "|"), strings.Join(frames[0].Notes, "\n")
}

func cells(values string) string {
	return "n\tv\nx\t" + strings.ReplaceAll(values, "|", "\nx\t") + "\n"
}

func members(values string) string {
	return `{"v":` + strings.ReplaceAll(values, "|", "}\n"+`{"v":`) + "}"
}

func expected(t *testing.T, written string) (e frame.Expectation) {
	t.Helper()
	for word := range strings.FieldsSeq(written) {
		var err error
		switch word {
		case "key":
			e.Key = true
		case "declared":
			e.Declared = true
		default:
			if e.Type, err = scalar.ParseType(word); err != nil {
				t.Fatal(err)
			}
		}
	}
	return e
}

// A row that is rejected is missing from what each case wants.
func TestWhatDecidesTheTypeOfCells(t *testing.T) {
	for _, tc := range [][3]string{
		{"", "1.50|2.25|3|4.00|1.5e-7", "float: 1.5|2.25|3.0|4.0|1.5e-07"},
		{"", "1.50|1.50|1,000.5|1000.5|0.0|-0.0|NaN", "float: 1.5|1.5|1000.5|1000.5|0.0|-0.0|NaN"},
		{"", "1.1|1.2|1.10", "text: 1.1|1.2|1.10"},
		{"", "250|250.0", "text: 250|250.0"},
		{"", "0.5|.5", "text: 0.5|.5"},
		{"", "1000|1.0E3", "text: 1000|1.0E3"},
		{"", "1e-5|1e-05", "text: 1e-5|1e-05"},
		{"", "12|2310009E13", "text: 12|2310009E13"},
		{"", "1e5|2.5", "float: 100000.0|2.5"},
		{"", "1.5|inf|-Inf|nan", "float: 1.5|Infinity|-Infinity|NaN"},
		{"", "inf|nan", "text: inf|nan"},
		{"", "true|TRUE", "bool: true|true"},
		{"", "9007199254740992|9007199254740993|0.5", "decimal(38,1): 9007199254740992.0|9007199254740993.0|0.5"},

		{"key", "7|-8|7", "int: 7|-8|7"},
		{"key", "7.0|8.0", "float: 7.0|8.0"},
		{"key", "1.1|1.2", "text: 1.1|1.2"},
		{"key", "1|1.0", "text: 1|1.0"},
		{"key", "1E3|1000", "text: 1E3|1000"},
		{"key", "007|7", "text: 007|7"},
		{"key", "0|-0", "text: 0|-0"},
		{"key", "7|7 ", "text: 7|7 "},
		{"key", "7| 8", "int: 7|8"},
		{"key", "1'000|1000", "text: 1'000|1000"},
		{"key", "true|TRUE", "text: true|TRUE"},
		{"key", "TRUE|FALSE", "bool: true|false"},
		{"key", "9007199254740992|9007199254740993", "int: 9007199254740992|9007199254740993"},
		{"key", "3/14/2025|12/1/2025", "date: 2025-03-14|2025-12-01"},
		{"key", "3/14/2025|03/14/2025", "text: 3/14/2025|03/14/2025"},
		{"key", "2025-03-14|14 March 2025", "text: 2025-03-14|14 March 2025"},
		{"key", "2025-03-14|2025-03-14 00:00", "text: 2025-03-14|2025-03-14 00:00"},
		{"key", "2025-03-14T10:00+01:00|2025-03-14T11:00+02:00", "text: 2025-03-14T10:00+01:00|2025-03-14T11:00+02:00"},

		{"text", "1.10|1E3|3/14/2025|03/04/05", "text: 1.10|1E3|3/14/2025|03/04/05"},
		{"text", "03/04/2025", "text: 03/04/2025"},
		{"int", "|", "int: null|null"},
		{"date", "", "date: null"},
		{"int", "1961.0||7", "int: 1961|null|7"},
		{"int", "1|2.5", "float: 1.0|2.5"},
		{"int", "10115|05022", "text: 10115|05022"},
		{"float", "1|1.0", "float: 1.0|1.0"},
		{"float", "9007199254740993", "int: 9007199254740993"},
		{"float32", "0.1", "float32: 0.1"},
		{"float32", "0.123456789012", "float: 0.123456789012"},
		{"decimal(5,2)", "1.5|2", "decimal(5,2): 1.50|2.00"},
		{"localdatetime", "2025-03-14", "localdatetime: 2025-03-14T00:00:00"},
		{"date", "2025-03-14 00:00:00", "date: 2025-03-14"},
		{"date", "2025-03-14 00:00:01", "localdatetime: 2025-03-14T00:00:01"},
		{"bool", "1|0", "int: 1|0"},
		{"declared bool", "1|f", "bool: true|false"},
		{"duration", "PT0.000000001S", "duration: PT0.000000001S"},
		{"list<int>", "[1]|[]", "list<int>: [1]|[]"},
		{"uuid", "6F9619FF-8B86-D011-B42D-00C04FC964FF", "uuid: 6f9619ff-8b86-d011-b42d-00c04fc964ff"},

		{"key text", "100", "text: 100"},
		{"key int", "100|A1|007|+7|1E3|7.00|8.0", "int: 100|8"},
		{"key float", "1.1|1.10|2", "float: 1.1|2.0"},
		{"key declared int", "007", "int: 7"},
	} {
		if got, _ := column(t, "t.tsv", cells(tc[1]), expected(t, tc[0])); got != tc[2] {
			t.Errorf("%s as %q gives %s, want %s", tc[1], tc[0], got, tc[2])
		}
	}
}

func TestWhatDecidesTheTypeOfMembers(t *testing.T) {
	for _, tc := range [][3]string{
		{"", `1.1|1.10`, "float: 1.1|1.1"},
		{"key", `1.1|1.2`, "float: 1.1|1.2"},
		{"key", `1.1|1.10`, "text: 1.1|1.10"},
		{"key", `1E3|1000`, "text: 1E3|1000"},
		{"key", `1|1.0`, "text: 1|1.0"},
		{"key", `100|"A1"`, "text: 100|A1"},
		{"key text", `100|1.10`, "text: 100|1.10"},
		{"key int", `"100"|"007"|"A1"|8.0|1.5`, "int: 100|8"},
		{"key float", `1.1|1.10`, "float: 1.1"},
		{"int", `null`, "int: null"},
		{"int", `1961.0|null`, "int: 1961|null"},
		{"int", `1|1.5`, "float: 1.0|1.5"},
		{"int", `"1"`, "text: 1"},
		{"text", `1.10`, "float: 1.1"},
		{"declared text", `1.10|"a"|true`, "text: 1.10|a|true"},
		{"list<float>", `[1]|[]`, "list<float>: [1.0]|[]"},
		{"datetime", `"2025-03-14T10:00:00+01:00"`, "datetime: 2025-03-14T10:00:00+01:00"},
		{"date", `"2025-03-14"|""`, "text: 2025-03-14|"},
	} {
		if got, _ := column(t, "t.jsonl", members(tc[1]), expected(t, tc[0])); got != tc[2] {
			t.Errorf("%s as %q gives %s, want %s", tc[1], tc[0], got, tc[2])
		}
	}
}

func TestNotesOnColumnsThatStayText(t *testing.T) {
	for values, want := range map[string]string{
		"kg|5|7":            `line 2: "kg" in the column "v" makes that column text (with the option type.v=TYPE, such rows are rejected instead)`,
		"5 kg|7":            `line 2: "5 kg" in the column "v" makes that column text (with`,
		"7|5 kg":            `line 3: "5 kg" in the column "v" makes that column text (with`,
		"5|7|Total":         `line 4: "Total" in the column "v" makes that column text (with`,
		"day|2025-03-14":    `line 2: "day" in the column "v" makes that column text (with`,
		"$5.50|$7|$8":       `line 2: "$5.50" in the column "v" makes that column text (with`,
		"12A|14B":           "",
		"n/a|5":             "(the option null=n/a would take it for null)",
		"10115|20095|05022": `"05022" in the column "v" makes that column text, which keeps it as it is written`,
		"1.1|1.10":          `line 3: "1.10" in the column "v" has the value of an earlier row in another spelling`,
		"Ann|7|Bo|Cy":       "",
		"5|7":               "",
	} {
		if _, notes := column(t, "t.tsv", cells(values), frame.Expectation{}); !strings.Contains(notes, want) || want == "" && notes != "" {
			t.Errorf("%s gives the note %q, want %q", values, notes, want)
		}
	}
}

func TestTwinsInDifferentFiles(t *testing.T) {
	folder(t, "t/a=1.1/part-0.csv", "v\n2.5\n", "t/a=1.10/part-0.csv", "V\n2.50\n")
	if got, want := read(t, filesrc.Config{Path: "t"}), `t {a: "1.1", v: "2.5"}`+"\n"+`t {a: "1.10", v: "2.50"}`; got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestAGuessKeepsSpellingsApart(t *testing.T) {
	spelling := rapid.OneOf(
		rapid.StringMatching(`-?(0|1|10|100)?(\.(0|1|00|10|01))?([eE][-+]?0?[01])?`),
		rapid.StringMatching(`2025[-/]0?[12][-/]0?1([ T]0?[01]:00(:00(\.0)?)?(Z|\+0[01]:00)?)?`),
		rapid.StringMatching(` ?(true|TRUE|false|1|01)`))
	rapid.Check(t, func(r *rapid.T) {
		written := rapid.SliceOfNDistinct(spelling.Filter(func(s string) bool { return s != "" }), 2, 3, rapid.ID).Draw(r, "values")
		for _, key := range []bool{false, true} {
			got, _ := column(t, "t.tsv", cells(strings.Join(written, "|")), frame.Expectation{Key: key})
			as, values, _ := strings.Cut(got, ": ")
			if distinct := slices.Compact(slices.Sorted(strings.SplitSeq(values, "|"))); len(distinct) < len(written) && (key || as == "float") {
				r.Fatalf("%q gives %s", written, got)
			}
		}
	})
}

func TestWhatDecidesTheTypeOfParquet(t *testing.T) {
	floats, texts := arrow.PrimitiveTypes.Float64, arrow.BinaryTypes.String
	for _, tc := range []struct {
		stored                 arrow.DataType
		values, expected, want string
	}{
		{floats, `1961|null`, "int", "int: 1961|null"},
		{floats, `1961|0.5`, "int", "float: 1961.0|0.5"},
		{floats, `9007199254740992`, "int", "float: 9007199254740992.0"},
		{floats, `null`, "date", "date: null"},
		{floats, `1.5`, "key int", `t.v: 1.5 is not of type int, which is the type of the keys that it must match`},
		{arrow.ListOf(floats), `[1,null]`, "list<int>", "list<int>: [1,null]"},
		{arrow.PrimitiveTypes.Int64, `100`, "key text", "text: 100"},
		{arrow.PrimitiveTypes.Int64, `100`, "text", "int: 100"},
		{texts, `"100"`, "int", "text: 100"},
		{texts, `"2025-03-14T10:00:00+01:00"`, "datetime", "datetime: 2025-03-14T10:00:00+01:00"},
	} {
		rows, err := array.TableFromJSON(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{{Name: "v", Type: tc.stored, Nullable: true}}, nil),
			[]string{"[" + strings.ReplaceAll(members(tc.values), "\n", ",") + "]"})
		var file strings.Builder
		if err == nil {
			err = pqarrow.WriteTable(rows, &file, 100, nil, pqarrow.DefaultWriterProps())
		}
		if got, _ := column(t, "t.parquet", file.String(), expected(t, tc.expected)); err != nil || got != tc.want {
			t.Errorf("%s as %q gives %s and %v, want %s", tc.values, tc.expected, got, err, tc.want)
		}
	}
}
