package odbcsrc_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/odbcsrc"
)

// typeCase is a column of a database's own type. Its values are SQL, with | between them.
type typeCase struct {
	declared, values string
	// kind has the frame's types, and want the text of the values that are not rejected.
	kind, want string
	rejects    int
	// inQuery is the kind in a query's result, if it is another.
	inQuery string
}

var typeCases = map[string][]typeCase{
	"postgresql": {
		{declared: "boolean", values: "true|false|NULL", kind: "bool", want: "true|false|null"},
		{declared: "smallint", values: "-32768|NULL", kind: "int", want: "-32768|null"},
		{declared: "bigint", values: "9223372036854775807|-9223372036854775808", kind: "int", want: "9223372036854775807|-9223372036854775808"},
		{declared: "real", values: "0.1|'NaN'|16777216", kind: "float32", want: "0.1|NaN|16777216.0"},
		{declared: "double precision", values: "0.30000000000000004|'-Infinity'|'-0'|5e-324", kind: "float",
			want: "0.30000000000000004|-Infinity|-0.0|5e-324"},
		{declared: "numeric(38,10)", values: "-1234567890123456789012345678.0123456789|0|'NaN'", kind: "decimal(38,10)",
			want: "-1234567890123456789012345678.0123456789|0.0000000000", rejects: 1},
		{declared: "numeric", values: "0.123456789012|12345678901234567890123456", kind: "decimal(38,12)",
			want: "0.123456789012|12345678901234567890123456.000000000000"},
		{declared: "numeric", values: "1e40|0.5", kind: "text", want: "10000000000000000000000000000000000000000|0.5"},
		{declared: "numeric", values: "'NaN'|0.5", kind: "text", want: "NaN|0.5"},
		{declared: "numeric(3,-2)", values: "12300", kind: "decimal(38,0)", want: "12300"},
		{declared: "money", values: "1234.56", kind: "decimal(19,2)", want: "1234.56"},
		{declared: "varchar(3)", values: "'🚀🚀🚀'|''|E'a\\r\\n'", kind: "text", want: "🚀🚀🚀||a\r\n"},
		{declared: "char(3)", values: "'é'", kind: "text", want: "é  "},
		{declared: "bytea", values: `'\x00ff5c'|''|NULL`, kind: "bytes", want: "AP9c||null"},
		{declared: "uuid", values: "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", kind: "uuid", want: "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
		{declared: "json", values: `'{"b": 1,  "a": "é"}'`, kind: "json", want: `{"b": 1,  "a": "é"}`},
		{declared: "jsonb", values: `'[1.10]'`, kind: "json", want: `[1.10]`},
		{declared: "date", values: "'0044-03-15 BC'|'12345-01-01'|'infinity'", kind: "date", want: "-0043-03-15|+12345-01-01", rejects: 1},
		{declared: "time", values: "'23:59:59.999999'|'24:00'", kind: "localtime", want: "23:59:59.999999", rejects: 1},
		{declared: "timetz", values: "'01:02:03-03:30'|'01:02:03Z'", kind: "time text", want: "01:02:03-03:30|01:02:03Z"},
		{declared: "timestamp", values: "'9999-12-31 23:59:59.999999'|'1969-12-31 23:59:59.5'", kind: "localdatetime",
			want: "9999-12-31T23:59:59.999999|1969-12-31T23:59:59.5"},
		{declared: "timestamptz", values: "'2024-06-01 12:00+02'|'1800-01-01 00:00Z'", kind: "datetime", want: "2024-06-01T10:00:00Z|1800-01-01T00:00:00Z"},
		{declared: "interval", values: "'1 year 2 mons -3 days 04:05:06.7'|'-0.5 s'|'0'", kind: "duration", want: "P1Y2M-3DT4H5M6.7S|PT-0.5S|PT0S"},
		{declared: "int[]", values: "'{1,NULL}'|'{}'|NULL", kind: "list<int>", want: "[1,null]|[]|null"},
		{declared: "text[]", values: `ARRAY['a,"b"', 'NULL', E'\\']`, kind: "list<text>", want: `["a,\"b\"","NULL","\\"]`},
		{declared: "bytea[]", values: `ARRAY['\x00'::bytea]`, kind: "list<bytes>", want: `["AA=="]`},
		{declared: "float8[]", values: "'{{1.5},{NaN}}'|'{1}'", kind: "list<list<float>>", want: `[[1.5],["NaN"]]`, rejects: 1},
		{declared: "mood", values: "'glad'|NULL", kind: "text", want: "glad|null"},
		{declared: "price", values: "1.5", kind: "decimal(5,2)", want: "1.50"},
		{declared: "inet", values: "'10.0.0.1'", kind: "text", want: "10.0.0.1"},
		{declared: "bit(3)", values: "B'101'", kind: "text", want: "101"},
	},
	"mariadb": {
		{declared: "BOOLEAN", values: "TRUE|FALSE|NULL", kind: "bool", want: "true|false|null", inQuery: "int"},
		{declared: "TINYINT(1)", values: "1|7", kind: "int", want: "1|7"},
		{declared: "INT UNSIGNED", values: "4294967295", kind: "int", want: "4294967295"},
		{declared: "INT(5) ZEROFILL", values: "42", kind: "int", want: "42"},
		{declared: "BIGINT", values: "-9223372036854775808", kind: "int", want: "-9223372036854775808"},
		{declared: "BIGINT UNSIGNED", values: "18446744073709551615|0", kind: "uint", want: "18446744073709551615|0"},
		{declared: "BIT(1)", values: "1|0", kind: "bool", want: "true|false", inQuery: "uint"},
		{declared: "BIT(64)", values: "18446744073709551615|258", kind: "uint", want: "18446744073709551615|258"},
		{declared: "YEAR", values: "2155", kind: "int", want: "2155"},
		{declared: "FLOAT", values: "0.1|1.2345678", kind: "float32", want: "0.1|1.2345678"},
		{declared: "DOUBLE", values: "0.30000000000000004e0", kind: "float", want: "0.30000000000000004"},
		{declared: "DECIMAL(38,10)", values: "-1234567890123456789012345678.0123456789", kind: "decimal(38,10)",
			want: "-1234567890123456789012345678.0123456789"},
		{declared: "DECIMAL(5,0) UNSIGNED", values: "99999", kind: "decimal(5,0)", want: "99999"},
		{declared: "DECIMAL(50,2)", values: "1.5", kind: "text", want: "1.50"},
		{declared: "VARCHAR(3) CHARSET utf8mb4", values: "'🚀🚀🚀'|''|'a\\0b'", kind: "text", want: "🚀🚀🚀||a\x00b"},
		{declared: "VARCHAR(3) COLLATE utf8mb4_bin", values: "'é'", kind: "text", want: "é"},
		{declared: "TEXT CHARSET latin1", values: "'café €'|''|NULL", kind: "text", want: "café €||null"},
		{declared: "ENUM('a(', 'b')", values: "'a('", kind: "text", want: "a("},
		{declared: "VARBINARY(4)", values: "x'00ff5c'|''", kind: "bytes", want: "AP9c|"},
		{declared: "BLOB", values: "x'00ff5c'|''|NULL", kind: "bytes", want: "AP9c||null"},
		{declared: "UUID", values: "'123e4567-e89b-12d3-a456-426655440000'", kind: "uuid", want: "123e4567-e89b-12d3-a456-426655440000", inQuery: "text"},
		{declared: "DATE", values: "'2025-01-15'|'0000-00-00'|'2025-00-15'", kind: "date", want: "2025-01-15", rejects: 2},
		{declared: "TIME(6)", values: "'23:59:59.999999'", kind: "localtime", want: "23:59:59.999999", inQuery: "duration"},
		{declared: "TIME(1)", values: "'-838:00:00'|'-00:00:00.5'|'25:00'", kind: "duration", want: "PT-838H|PT-0.5S|PT25H"},
		{declared: "DATETIME(6)", values: "'9999-12-31 23:59:59.999999'|'0000-00-00'", kind: "localdatetime", want: "9999-12-31T23:59:59.999999",
			rejects: 1},
		{declared: "TIMESTAMP(3) NULL", values: "'2024-06-01 12:00:00.25'", kind: "datetime", want: "2024-06-01T06:30:00.25Z"},
	},
	"sqlite": {
		{declared: "BOOLEAN", values: "1|0|'true'|2", kind: "bool", want: "true|false|true", rejects: 1},
		{declared: "INTEGER", values: "9223372036854775807|'many'|''|1.5|NULL", kind: "int", want: "9223372036854775807|null", rejects: 3},
		{declared: "REAL", values: "0.1 + 0.2|9e999|'x'", kind: "float", want: "0.30000000000000004|Infinity", rejects: 1},
		{declared: "DECIMAL(10,2)", values: "19.99|5|1.005", kind: "decimal(10,2)", want: "19.99|5.00", rejects: 1},
		{declared: "NUMERIC", values: "18|19.5", kind: "float", want: "18.0|19.5"},
		{declared: "NUMERIC", values: "9007199254740993|19.5", kind: "int float", want: "9007199254740993|19.5"},
		{declared: "VARCHAR(2)", values: "'longer 🚀'|'X''00'''|CAST(x'610062' AS TEXT)|CAST(x'ff' AS TEXT)", kind: "text", want: "longer 🚀|X'00'|a\x00b",
			rejects: 1},
		{declared: "BLOB", values: "x'00ff5c'|x''|NULL", kind: "bytes", want: "AP9c||null"},
		{declared: "BLOB", values: "'words'", kind: "text", want: "words"},
		{declared: "", values: "1|'1'|x'01'|NULL", kind: "int bytes text", want: "1|1|AQ==|null"},
		{declared: "DATE", values: "'2025-01-15'|'15/01/2025'", kind: "date", want: "2025-01-15", rejects: 1},
		{declared: "DATE", values: "'2025-01-15 10:30'", kind: "localdatetime", want: "2025-01-15T10:30:00"},
		{declared: "DATETIME", values: "'2025-01-15 10:30:00.5'|'2025-01-15'", kind: "localdatetime", want: "2025-01-15T10:30:00.5|2025-01-15T00:00:00"},
		{declared: "TIMESTAMP", values: "'2025-01-15T10:30:00.123456789+01:00'", kind: "datetime int text", want: "2025-01-15T10:30:00.123456789+01:00"},
		{declared: "TIMESTAMP", values: "1736937000", kind: "int", want: "1736937000"},
	},
}

// TestTypes reads each type from a table and from a query, then writes it to a new table and reads that.
func TestTypes(t *testing.T) {
	onEach(t, append(servers, postgresURL, mariaDBURL), func(t *testing.T, s server) {
		script := ""
		if s.family() == "postgresql" {
			script = "CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN price AS numeric(5,2);"
		}
		for i, tc := range typeCases[s.family()] {
			script += fmt.Sprintf("CREATE TABLE t%d (id INTEGER PRIMARY KEY, v %s);", i, tc.declared)
			for id, v := range strings.Split(tc.values, "|") {
				script += fmt.Sprintf("INSERT INTO t%d VALUES (%d, %s);\n", i, id, v)
			}
		}
		f := s.with(t, script)
		for i, tc := range typeCases[s.family()] {
			t.Run(tc.declared, func(t *testing.T) {
				f, name := fixture{t, f.SQLDatabase, f.db}, fmt.Sprint("t", i)
				got := f.read(table(name), 2)
				tc.check(t, got)
				if queried := f.read(query("SELECT id, v FROM "+name+" ORDER BY id;"), 2); tc.inQuery == "" {
					tc.check(t, queried)
				} else {
					equal(t, kindOf(queried), tc.inQuery)
				}
				copied := frametest.Data{Frame: got.Definition(), Rows: got.rows}
				copied.Name, tc.rejects = name+"_copy", 0
				f.load(frame.Create, copied)
				tc.check(t, f.read(table(copied.Name), 2))
			})
		}
	})
}

func kindOf(r result) string {
	var kinds []string
	for _, c := range r.Columns[1:] {
		kinds = append(kinds, c.Type.String())
	}
	return strings.Join(kinds, " ")
}

func (tc typeCase) check(t *testing.T, got result) {
	t.Helper()
	equal(t, kindOf(got), tc.kind)
	equal(t, got.column(1), tc.want)
	if len(got.rejects) != tc.rejects {
		t.Errorf("%d rejects, want %d: %+v", len(got.rejects), tc.rejects, got.rejects)
	}
	for _, r := range got.rejects {
		if !strings.Contains(r.Reason, `column "v"`) || r.Row["v"] == nil || r.Row["id"] == nil {
			t.Errorf("a reject lacks its column or its values: %+v", r)
		}
	}
}

func TestFloatsKeepEveryBit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var rows []frametest.Props
	for len(rows) < 5000 {
		wide, narrow := math.Float64frombits(random.Uint64()), math.Float32frombits(random.Uint32())
		if sum := wide + float64(narrow); !math.IsNaN(sum) && !math.IsInf(sum, 0) {
			rows = append(rows, frametest.Props{"id": len(rows), "wide": wide, "narrow": narrow, "usual": random.Float64() * 1000})
		}
	}
	onEach(t, everyDriver, func(t *testing.T, s server) {
		f, want := s.with(t, ""), frametest.Vertices("Number", rows...)
		f.load(frame.Create, want)
		f.holds(frame.Selection{}, want)
	})
}

// TestLongValues has values on both sides of each buffer's size, with characters that straddle it.
func TestLongValues(t *testing.T) {
	var rows []frametest.Props
	add := func(text string) {
		rows = append(rows, frametest.Props{"id": len(rows), "text": text, "bytes": []byte(text + "\x00\xff")})
	}
	for size := 190; size < 410; size++ {
		add(strings.Repeat("x", size) + "🚀")
	}
	add(strings.Repeat("é🚀z", 700_000))
	add("") // an array of parameters comes after a row that went alone
	add(strings.Repeat("y", 65536))
	want := frametest.Vertices("Page", rows...)
	onEach(t, append(servers, generic, postgresURL, mySQL), func(t *testing.T, s server) {
		f := s.with(t, "")
		f.load(frame.Create, want)
		f.holds(frame.Selection{}, want)

		limit := map[bool]string{false: ";Graphferry.MaxTextBytes=65536", true: "?max_text_bytes=65536"}[strings.Contains(f.ConnectionString, "://")]
		f.db = open(t, odbcsrc.Config{ConnectionString: f.ConnectionString + limit})
		capped := f.read(table("Page"), 1000)
		equal(t, len(capped.rows), len(rows)-1)
		equal(t, capped.rejects[0].Reason, `column "text": it is longer than the limit: 4900000 bytes, of 65536 allowed`)
		equal(t, len(value.Text(capped.rejects[0].Row["text"])), 4_900_000)
	})
}
