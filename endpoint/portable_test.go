package endpoint

import (
	"os"
	"strings"
	"testing"
)

func TestPortable(t *testing.T) {
	here, _ := os.Getwd()
	for text, want := range map[string]string{
		"@shop":                       "@shop",
		"neo4j://ada@host:7687/db":    "neo4j://ada@host:7687/db",
		"neo4j://ada:open@sesame@one": "",
		"xgt://ada:sesame@host":       "",
		"odbc:DSN=shop;Pwd={sesame}":  "",
		"postgresql://ada:sesame@h/d": "",
		"mysql://h/d?password=sesame": "",
		"postgres://ada@h:1/d":        "postgres://ada@h:1/d",
		"odbc:Auth_Token=sesame":      "",
		"graph.duckdb":                here + "/graph.duckdb",
		"store:graph":                 "store:" + here + "/graph",
		"csv:out/?gzip=true":          "csv:" + here + "/out/?gzip=true",
		"parquet:/mnt/out":            "parquet:/mnt/out",
		"csv:-?dates=dmy":             "",
		"jsonl:/dev/stdin":            "",
		"parquet:s3://lake/out":       "parquet:s3://lake/out",
		"neo4j-import:gs://lake/out":  "neo4j-import:gs://lake/out",
		"https://h/x.csv?dates=dmy":   "https://h/x.csv?dates=dmy",
		"https://h/x.csv?sig=sesame":  "",
		"csv:https://sesame@h/x":      "",
		"s3://lake/x.csv?sig=sesame":  "",
		"neo4j-import:out?database=x": "neo4j-import:" + here + "/out?database=x",
	} {
		got, err := Portable(text)
		if got != want || (err == nil) != (want != "") || err != nil && strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s gives %q, %v", text, got, err)
		}
	}
}
