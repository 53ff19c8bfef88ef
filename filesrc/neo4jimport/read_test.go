package neo4jimport

import (
	"bytes"
	"compress/gzip"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/store"
)

func TestOtherPeoplesFolders(t *testing.T) {
	for _, tc := range []struct {
		name    string
		files   map[string]string
		want    []string
		failure string
	}{
		{name: "one id space, as a spreadsheet saves it", files: map[string]string{
			"movies.csv": "\ufeffmovieId:ID,title,year:int,:LABEL\r\nm1,\"Up, \"\"2\"\"\",1999,Movie;Sequel\r\n\r\n",
			"actors.csv": "personId:ID,name,note:IGNORE,:LABEL\nk,\"\",x,Actor",
			"roles.csv":  ":START_ID,roles:string[],:END_ID,:TYPE\nk,a;b,m1,ACTED_IN\n",
		}, want: []string{
			`(:Actor {name: "", personId: "k"})`, `(:Movie:Sequel {movieId: "m1", title: "Up, \"2\"", year: 1999})`,
			`(:Actor {name: "", personId: "k"})-[:ACTED_IN {roles: ["a", "b"]}]->(:Movie:Sequel {movieId: "m1", title: "Up, \"2\"", year: 1999})`,
		}},
		{name: "headers apart", files: map[string]string{
			"City_header.csv": ":ID(c)|at:point{crs:WGS-84}|since:datetime{timezone:+01:00}\n",
			"City-1.csv":      "a|{latitude:1.5, longitude:2}|2020-01-01T00:00:00\n", "City-2.csv": "b\n",
		}, want: []string{
			"(:City {})",
			"(:City {at: " + frametest.Exact(value.Point{SRID: 4326, X: 2, Y: 1.5}) + ", since: value.DateTime(2020-01-01T00:00:00+01:00)})",
		}},
		{name: "the importer's arguments", files: map[string]string{
			"import.args": "# ours\n--delimiter=TAB --id-type integer \\\n --quote \"'\" --nodes=A:B='h.txt,p[0-9].txt'\n--relationships R=r.txt",
			"h.txt":       "id:ID\tx:double\n", "p1.txt": "1\t'Infinity'\n", "r.txt": ":START_ID\t:END_ID\n1\t1\n",
		}, want: []string{
			"(:A:B {id: 1, x: " + frametest.Exact(math.Inf(1)) + "})",
			"(:A:B {id: 1, x: " + frametest.Exact(math.Inf(1)) + "})-[:R {}]->(:A:B {id: 1, x: " + frametest.Exact(math.Inf(1)) + "})",
		}},
		{name: "LDBC", files: map[string]string{
			"headers.txt":   "s/tag id:ID(Tag)\ns/tag_hasType_tag :START_ID(Tag)|:END_ID(Tag)\n",
			"s/tag_0_0.csv": "id\n7\n", "s/tag_hasType_tag_0_0.csv": "a|b\n7|7\n",
		}, want: []string{"(:Tag {id: 7})", "(:Tag {id: 7})-[:HAS_TYPE {}]->(:Tag {id: 7})"}},
		{name: "a character by its number", files: map[string]string{"import.args": `--array-delimiter='\33' --nodes=A=a.txt`,
			"a.txt": ":ID,l:int[]\na,1!2\n"},
			want: []string{"(:A {l: [1, 2]})"}},
		{name: "blank rows, and a space after each comma", files: map[string]string{"A.csv": "id:ID, s\n  \na, x\n,\n"},
			want: []string{`(:A {id: "a", s: "x"})`}},
		{name: "a bad value", files: map[string]string{"A.csv": ":ID,n:int\na,1\nb,x\n"}, failure: `A.csv, line 3: n: "x" is not of type int`},
		{name: "an open quote", files: map[string]string{"A.csv": ":ID\n\"a\nb\n"}, failure: "line 2: a quote is not closed"},
		{name: "a stray file", files: map[string]string{"A.csv": ":ID\na\n", "notes.csv": "x\n"}, failure: "notes.csv has no header"},
		{name: "a missing end", files: map[string]string{"A.csv": ":ID\na\n", "R.csv": ":START_ID,:END_ID\na,b\n"},
			failure: `its target is neo4j_target="b", but there is no`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			engine, err := store.Open(t.Context(), "")
			must(t, err)
			defer engine.Close()
			if _, err = connector.Copy(t.Context(), folderWith(t, tc.files), engine); tc.failure != "" {
				if err == nil || !strings.Contains(err.Error(), tc.failure) {
					t.Fatalf("got %v, want %s", err, tc.failure)
				}
				return
			}
			must(t, err)
			got, err := frametest.Read(t.Context(), engine, frame.Selection{})
			must(t, err)
			frametest.EqualLines(t, got.Lines(), tc.want)
		})
	}
}

// read gives the graph as lines, or the error's text.
func read(t *testing.T, f *Folder) string {
	t.Helper()
	graph, err := frametest.Read(t.Context(), f, frame.Selection{})
	if err != nil {
		return err.Error()
	}
	return strings.Join(graph.Lines(), "\n")
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func TestScripts(t *testing.T) {
	data := map[string]string{"d/a1.csv": "id:ID\na\n", "d/a2.csv": "id:ID\nb\n", "r.csv": ":START_ID,:END_ID\na,b\n",
		"more": "--nodes=A=d/a2.csv # b"}
	const want = `(:A {id: "a"})` + "\n" + `(:A {id: "a"})-[:R {}]->(:A {id: "b"})` + "\n" + `(:A {id: "b"})`
	const admin, rest = "neo4j-admin database import full ", " --relationships=R=r.csv"
	for script, failure := range map[string]string{
		"neo4j-admin import --database=x --nodes:A d/a1.csv d/a2.csv --relationships:R r.csv":                     "",
		"sudo -u neo4j $NEO4J_HOME/bin/neo4j-admin import --nodes A=d/a1.csv A=d/a2.csv --force" + rest:           "",
		`"$IMPORT" --nodes A=d/a1.csv @more` + rest + " neo4j >log 2>&1 && echo --nodes=x done":                   "",
		admin + `--auto-skip-subsequent-headers --nodes='A=d/a\d\.csv'` + rest + ` "$@" -- my.graph`:              "",
		"# " + admin + "--nodes=old.csv\n" + admin + "--nodes:A d/*.csv \\\r\n" + rest:                            "",
		"cd d || exit\n" + admin + "--nodes A=a{1,2}.csv --relationships=R=../r.csv":                              "",
		"export D=`dirname $0`/d\nN=A=$D/a1.csv\nN+=\" A=${E:-$D}/a2.csv\"\n" + admin + "--nodes $N" + rest:       "",
		"main() {\nlocal n=(d/a*)\nif ! " + admin + `--nodes:A "${n[@]}"` + rest + "; then exit 1; fi\n}\nmain\n": "",

		admin + "--nodes=$DATA/a1.csv":                                "the value of $DATA, on line 1, is not known",
		"N=d/a1.csv\n[ -f x ] && N=d/a2.csv\n" + admin + "--nodes=$N": "$N, on line 3",
		"for f in d/*; do N=\"$N $f\"; done\n" + admin + "--nodes $N": "$N, on line 2",
		". ./settings\n" + admin + "--nodes=${N:-d/a1.csv}":           "$N, on line 2",
		"N=$(ls d)\n" + admin + "--nodes ${N:-d/a1.csv}":              "$N, on line 2",
		admin + "--nodes d/a1.csv $(touch ran)":                       "the command on line 1",
		admin + "--nodes=d/a1.csv\n" + admin + "--nodes=d/a2.csv":     "it has 2 neo4j-admin import commands",
		"echo hello": "it has 0 neo4j-admin import commands",
		admin + "--nodes=d/a1.csv --schema=s.cypher":                                 "does not support --schema=s.cypher",
		admin + "--nodes=d/a1.csv --input-type parquet":                              "does not support --input-type=parquet",
		admin + "--nodes=d/a1.csv --delimiter=||":                                    "it is not a shell script",
		admin + "--nodes=d/a1.csv --array-delimiter='||'":                            "does not support --array-delimiter=||",
		admin + "--nodes=d/a1.csv --id-type=uuid":                                    "does not support --id-type=uuid",
		admin + "--nodes=d/a1.csv --force d/a2.csv":                                  `"d/a2.csv" belongs to no flag`,
		admin + "--nodes=d/a1.csv gone.csv":                                          "gone.csv, but there is no such file",
		admin + "--nodes='d/(?!x).*'":                                                "nor a regular expression that graphferry can read",
		admin + "--nodes=d/a1.csv,d/a2.csv":                                          "a2.csv, line 1 repeats the header",
		admin + "--auto-skip-subsequent-headers --nodes='d/a1.csv,d/a.*'":            "a1.csv twice",
		admin + "--nodes=d/a1.csv r.csv":                                             "its header is that of relationships",
		admin + "--nodes=d/a1.csv --relationships=R=d/a2.csv":                        "a header of relationships must have one :START_ID",
		admin + "--nodes=d/a1.csv --skip-bad-relationships --bad-tolerance 0" + rest: "more than its --bad-tolerance=0",
	} {
		files := maps.Clone(data)
		files[ScriptFile] = script
		if got := read(t, folderWith(t, files)); failure == "" && got != want || !strings.Contains(got, failure) {
			t.Errorf("%s\ngives %s", script, got)
		}
	}
}

func TestFlagsAndHeaders(t *testing.T) {
	for _, tc := range []struct{ flags, text, want string }{
		{`--delimiter=| --array-delimiter=\t`, "id:ID|l:int[]\ra|1\t2", `{id: "a", l: [1, 2]}`},
		{`--delimiter \u00A7 --input-encoding ISO-8859-1`, "id:ID\xa7s\na\xa7Zo\xeb", `s: "Zoë"`},
		{"--trim-strings", "id:ID , s, l:string[]\n a ,\" b \" , c ; d", `{id: "a", l: ["c", "d"], s: " b "}`},
		{"--trim-strings FALSE", "id:ID\n a ", `{id: " a "}`},
		{"--legacy-style-quoting", "id:ID\n\"a\\\"b\"", `{id: "a\"b"}`},
		{"--ignore-empty-strings", "id:ID,s\na,\"\"", `{id: "a"}`},
		{"--ignore-extra-columns", "id:ID\na,b", `{id: "a"}`},
		{"", "id:ID\na,b", "--ignore-extra-columns"},
		{"--skip-duplicate-nodes --id-type=INTEGER", "id:ID,s\n7,first\n007,second", `(:A {id: 7, s: "first"})`},
		{"--id-type=actual", "id:ID,s\n7,x", `(:A {s: "x"})`},
		{"", "id:ID,size (m),area (m:m):int\na,1,2", `{area (m:m): 2, id: "a", size (m): "1"}`},
		{"", "id:ID,s\na,x\nid:ID,s\n", "line 3 repeats the header"},
		{"", "a:ID,b:ID\n1,2", "composite ids"},
		{"", "id:ID,v:vector{dimensions:3}\n", `"v:vector{dimensions:3}" has`},
		{"", "id:ID,n,n:int\n", `two columns are for the property "n"`},
		{"", "id:ID,b:boolean\na,True", "the importer would take it for false"},
		{"", "id:ID,d:date\na,2015-W54", "is not of type date"},
		{"", "id:ID,d:datetime\na,2015-07-21T21:40+05:00[Europe/Oslo]", "an offset that its zone does not have"},
		{"", "id:ID,t:time{timezone:Europe/Oslo}\na,21:40", "depends on the day of the import"},
		{"", "PK\x03\x04", "is a zip file"},
	} {
		got := read(t, folderWith(t, map[string]string{"import.args": tc.flags + " --nodes=A=a.csv", "a.csv": tc.text}))
		if !strings.Contains(got, tc.want) || strings.Contains(got, "second") {
			t.Errorf("%s, with %q, gives %s", tc.flags, tc.text, got)
		}
	}
}

func TestNoFileIsLeftOutUnsaidOrReadTwice(t *testing.T) {
	const one = "id:ID\na\n"
	for _, tc := range []struct {
		files         map[string]string
		want, leftOut string
	}{
		{map[string]string{"A.csv": one, "A.csv.gz": zipped(one), "B.xlsx": "PK", ".git/x.csv": ""}, `(:A {id: "a"})`, "A.csv.gz, B.xlsx"},
		{map[string]string{"import.args": "--nodes=A=a.csv", "a.csv": one, "more/b.csv": one}, `(:A {id: "a"})`, "more/b.csv"},
		{map[string]string{"A.csv": one, "A.csv.gz": zipped("id:ID\nb\n")}, "may be two copies", ""},
		{map[string]string{"A_header.csv": "id:ID,s\n", "A-1.csv": "id,s\na,x\n"}, "A-1.csv, line 1 repeats the header", ""},
		{map[string]string{"City_header.csv": "id:ID\n", "CityHall.csv": "a\n"}, "CityHall.csv has no header", ""},
		{map[string]string{"nodes.txt": one}, "has no CSV file for the importer, and no import.args or import.sh. It has nodes.txt", ""},
	} {
		f := folderWith(t, tc.files)
		if got := read(t, f); !strings.Contains(got, tc.want) || tc.leftOut != "" && got != tc.want {
			t.Errorf("got %s, want %s", got, tc.want)
		} else if frames, err := f.Frames(t.Context(), frame.Selection{}); err == nil && !strings.HasSuffix(frames[0].Notes[0], ": "+tc.leftOut) {
			t.Errorf("the notes are %q, want %s", frames[0].Notes, tc.leftOut)
		}
	}
}

func TestAFolderThatHasChangedIsRefused(t *testing.T) {
	for pattern, tc := range map[string]struct{ text, edited string }{
		"*.csv.gz":     {zipped(`1,"A",1` + "\n"), "(:A {id: 1})"},
		"*-header.csv": {":ID,:LABEL,no:long\n", "(:A {no: 1})\n(:A {no: 2})"},
	} {
		f := folderWith(t, nil)
		must(t, write(t, f, frame.Plan{Mode: frame.Create, Spooled: true}, frametest.Graph{frametest.Vertices("A", props{"id": 1}, props{"id": 2})}))
		files, _ := filepath.Glob(f.path("data-*/*", pattern))
		must(t, os.WriteFile(files[0], []byte(tc.text), 0o600))
		if got := read(t, f); !strings.Contains(got, files[0]+" was cut or changed") || !strings.Contains(got, "?edited=true") {
			t.Error(got)
		}
		edited, err := Open(Config{Dir: f.Dir, Edited: true})
		if must(t, err); read(t, edited) != tc.edited {
			t.Errorf("with %s edited, the graph is %s", pattern, read(t, edited))
		}
		if must(t, os.Remove(files[0])); !strings.Contains(read(t, f), files[0]+" is gone") {
			t.Error(read(t, f))
		}
	}
}
