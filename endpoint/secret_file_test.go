package endpoint

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graphferry/graphferry/frame"
)

// inFolder writes files, and gives an opener whose variables have the folder in the place of a dot.
func inFolder(t *testing.T, files, env map[string]string) Opener {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Opener{SavedFile: filepath.Join(dir, "endpoints.yaml"), Env: func(name string) (string, bool) {
		text, set := env[name]
		return strings.Replace(text, ".", dir, 1), set
	}}
}

func TestSecretsFromFiles(t *testing.T) {
	files := map[string]string{
		"unix": "one\n", "windows": "\ufefftwo\r\n", "spaces": " a\nb \n\n", "S": "credential\n", "empty": "\n", "long": strings.Repeat("x", 1<<17),
	}
	for _, tc := range []struct {
		env          map[string]string
		want, refuse string
	}{
		{env: map[string]string{"S_FILE": "./unix"}, want: "one"},
		{env: map[string]string{"S_FILE": "./windows", "S": ""}, want: "two"},
		{env: map[string]string{"S_FILE": "./spaces"}, want: " a\nb "},
		{env: map[string]string{"S_FILE": "./missing", "S": "own"}, want: "own"},
		{env: map[string]string{"S_FILE": "./unix", "CREDENTIALS_DIRECTORY": "."}, want: "one"},
		{env: map[string]string{"CREDENTIALS_DIRECTORY": "."}, want: "credential"},
		{env: map[string]string{"CREDENTIALS_DIRECTORY": "./none"}, want: ""},
		{env: map[string]string{"S_FILE": "sesame"}, refuse: "the file that S_FILE names cannot be read"},
		{env: map[string]string{"S_FILE": "."}, refuse: "cannot be read"},
		{env: map[string]string{"S_FILE": "./empty"}, refuse: "is empty"},
		{env: map[string]string{"S_FILE": "./long"}, refuse: "over 64 KiB"},
	} {
		o, err := inFolder(t, files, tc.env).WithSecrets("S")
		if tc.refuse == "" && (err != nil || o.env("S") != tc.want) {
			t.Errorf("%v gives %q and %v, want %q", tc.env, o.env("S"), err, tc.want)
		}
		if tc.refuse != "" && (!errors.Is(err, frame.ErrUsage) || !strings.Contains(err.Error(), tc.refuse) || strings.Contains(err.Error(), "sesame")) {
			t.Errorf("%v gives %v, want %s", tc.env, err, tc.refuse)
		}
	}
}

func TestEachKindReadsItsSecretsFromFiles(t *testing.T) {
	for variable, text := range map[string]string{
		"NEO4J_PASSWORD": "bolt://127.0.0.1:1", "NEO4J_BEARER_TOKEN": "neo4j:", "XGT_PASSWORD": "xgt://127.0.0.1:1", "XGT_TOKEN": "xgt://127.0.0.1:1",
		"KAFKA_PASSWORD": "kafka://127.0.0.1:1", "SCHEMA_REGISTRY_TOKEN": "kafka://127.0.0.1:1", "PGPASSWORD": "postgresql://127.0.0.1:1/x",
		"MYSQL_PWD": "mysql://127.0.0.1:1/x", "ODBC_PASSWORD": "odbc:DSN=none",
	} {
		o := inFolder(t, nil, map[string]string{variable + "_FILE": "./missing"})
		if _, err := o.Open(t.Context(), text, Read); err == nil || !strings.Contains(err.Error(), variable+"_FILE") {
			t.Errorf("%s gives %v", text, err)
		}
		opened, err := o.Open(t.Context(), "csv:"+t.TempDir(), Write)
		if err != nil {
			t.Fatalf("%s is in the way of a folder: %v", variable, err)
		}
		opened.Close()
	}
}

func TestSavedSecretsFromFiles(t *testing.T) {
	o := inFolder(t, map[string]string{"beside": "one\n", "P": "two\n", "endpoints.yaml": `
beside: {url: "neo4j://h", password_file: beside}
token: {url: "neo4j://h", token_file: "${CREDENTIALS_DIRECTORY}/P"}
credential: {url: "neo4j://h", password: "${P}"}
named: {url: "neo4j://h", password: "${Q}"}
both: {url: "neo4j://h", password: sesame, password_file: beside}
missing: {url: "neo4j://h", password_file: sesame}
`}, map[string]string{"CREDENTIALS_DIRECTORY": ".", "Q_FILE": "./beside"})
	for name, want := range map[string]string{
		"beside": "one|", "token": "|two", "credential": "two|", "named": "one|",
		"both": "@both has both password and password_file", "missing": "the password_file of @missing cannot be read",
	} {
		spec, err := o.saved(name)
		got := spec.Password + "|" + spec.Token
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) || strings.Contains(got, "sesame") {
			t.Errorf("@%s gives %s, want %s", name, got, want)
		}
	}
}

func TestWhatIsUnknownIsNamedWithoutItsSecret(t *testing.T) {
	for text, want := range map[string]string{
		"out.ods":                             "`out.ods` is not a source or target that graphferry knows. For a workbook, save it as `.xlsx`.",
		`C:\data\people.txt`:                  "write `csv:` before its name",
		"export":                              "as in `export.duckdb` or `csv:export`",
		"jdbc:postgresql://h/x?password=open": "`jdbc:postgresql://…` is not a source or target that graphferry knows. Write the URL without",
		"neo5j://ada:open@h":                  "`neo5j://…` is not",
		"ada:open@h":                          "that is not",
		"DSN=x;PWD=open":                      "that is not",
	} {
		if _, _, err := (Opener{}).resolve(text); !errors.Is(err, frame.ErrUsage) || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "open") {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestADriveLetterIsNoFormat(t *testing.T) {
	for text, path := range map[string]string{
		`C:\data\x.csv`: `C:\data\x.csv`, `csv:C:\data`: `C:\data`, `parquet:d:/out`: `d:/out`,
		`C:\g.duckdb`: `C:\g.duckdb`, `store:C:\g`: `C:\g`, `neo4j-import:C:\out`: `C:\out`,
	} {
		if _, k, err := (Opener{}).resolve(text); err != nil || text[k.path(text):] != path || HasSecret(text) {
			t.Errorf("%s gives %s and %v", text, k.written, err)
		}
	}
}
