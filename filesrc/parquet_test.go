package filesrc_test

import (
	"bytes"
	"database/sql"
	"encoding/binary"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/filesrc"
)

func TestParquetToAndFromAnotherProgram(t *testing.T) {
	folder(t)
	db, err := sql.Open("duckdb", "")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(`COPY (SELECT 7 AS year, 1::TINYINT AS a, 1.50::DECIMAL(4,2) AS b, TIMESTAMP_NS '2025-01-02 03:04:05.000000006' AS c, [1, NULL] AS d, {'x': [1], 'y': 'z'} AS e,
		MAP {'k': 1} AS f, UUID '00000000-0000-0000-0000-0000000000ab' AS g, '{"a": 1}'::JSON AS h, TIMESTAMPTZ '2025-01-02 03:04:05Z' AS i, 'é' AS j) TO 't' (FORMAT parquet, PARTITION_BY year)`); err != nil {
		t.Fatal(err)
	}
	const want = `t {a: 1, b: value.Decimal(1.50), c: value.LocalDateTime(2025-01-02T03:04:05.000000006), d: [1, null], e: value.JSON({"x":[1],"y":"z"}), f: value.JSON({"k":1}), ` +
		`g: "00000000-0000-0000-0000-0000000000ab", h: value.JSON({"a": 1}), i: value.DateTime(2025-01-02T03:04:05Z), j: "é", year: 7}`
	if got := read(t, filesrc.Config{Path: "t"}); got != want {
		t.Fatalf("got  %s\nwant %s", got, want)
	}
	if _, err := connector.Copy(t.Context(), open(t, filesrc.Config{Path: "t"}), open(t, filesrc.Config{Path: "out.parquet"})); err != nil {
		t.Fatal(err)
	}
	var got string
	if err := db.QueryRow(`SELECT concat_ws(' ', b, c, c_nanos, d, j) FROM 'out.parquet'`).Scan(&got); err != nil || got != "1.50 2025-01-02 03:04:05 6 [1, NULL] é" {
		t.Errorf("DuckDB reads %q, with %v", got, err)
	}
}

func TestTimesBeyondTheLimitsAreRejectedWithTheirPartition(t *testing.T) {
	db, err := sql.Open("duckdb", "")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for due, want := range map[string]string{
		"TIME '24:00:00'": "24:00:00", "DATE 'infinity'": "infinity", "TIMESTAMP '-infinity'": "-infinity", "TIMESTAMPTZ 'infinity'": "infinity",
		"[DATE '-infinity']": "[-infinity]", "DATE '5000001-01-01'": "+5000001-01-01",
	} {
		folder(t)
		if _, err := db.Exec(`COPY (SELECT 7 AS year, ` + due + ` AS due) TO 't' (FORMAT parquet, PARTITION_BY year)`); err != nil {
			t.Fatal(err)
		}
		if got := read(t, filesrc.Config{Path: "t"}); !strings.HasPrefix(got, "rejected") || !strings.Contains(got, "map[due:"+want+" year:7]") {
			t.Errorf("%s gives %s", due, got)
		}
	}
}

func TestINT96Timestamps(t *testing.T) {
	const unixEpoch, days = 2_440_588, 365 // as a Julian day
	for day, want := range map[uint32]string{unixEpoch + days: "1971-01-01T00:00:00", unixEpoch + 400*days: "outside the years 1677 to 2262"} {
		folder(t)
		var out bytes.Buffer
		var at parquet.Int96
		binary.LittleEndian.PutUint32(at[8:], day)
		root := schema.MustGroup(schema.NewGroupNode("schema", parquet.Repetitions.Required, schema.FieldList{schema.NewInt96Node("at", parquet.Repetitions.Required, -1)}, -1))
		writer := file.NewParquetWriter(&out, root)
		group, err := writer.AppendRowGroupChecked()
		if err != nil {
			t.Fatal(err)
		}
		column, err := group.NextColumn()
		if err == nil {
			_, err = column.(*file.Int96ColumnChunkWriter).WriteBatch([]parquet.Int96{at}, nil, nil)
		}
		if err := errors.Join(err, writer.Close(), os.WriteFile("t.parquet", out.Bytes(), 0o600)); err != nil {
			t.Fatal(err)
		}
		if got := read(t, filesrc.Config{Path: "t.parquet"}); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
