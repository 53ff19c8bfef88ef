package filesrc_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/filesrc"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// notesOf gives the notes of all frames, a line each.
func notesOf(t *testing.T, config filesrc.Config) string {
	t.Helper()
	frames, err := open(t, config).Frames(t.Context(), frame.Selection{})
	must(t, err)
	var notes []string
	for _, f := range frames {
		notes = append(notes, f.Notes...)
	}
	return strings.Join(notes, "\n")
}

func TestWhatIsLeftOutIsNamed(t *testing.T) {
	folder(t, "in/a.csv", "n\n1\n", "in/b.jsonl", `{"n": 2}`, "in/book.docx", "PK", "in/c/part-0.csv", "n\n3\n", "in/c/deep/rest.zip", "PK",
		"in/_old/a.csv", "n\n4\n", "in/.d.csv", "n\n5\n", "in/c/_SUCCESS", "", "in/.DS_Store", "")
	must(t, os.Symlink("nowhere.csv", "in/gone.csv"), os.Symlink("..", "in/c/up"), syscall.Mkfifo("in/pipe.csv", 0o600))
	const odd = "in/gone.csv (a broken link), in/pipe.csv (not a regular file)"
	for _, tc := range []struct {
		config        filesrc.Config
		rows, leftOut string
	}{
		{filesrc.Config{Path: "in"}, "a {n: 1}\nb {n: 2}\nc {n: 3}",
			"in/.d.csv (hidden), in/_old (hidden), in/book.docx, in/c/deep/rest.zip, in/c/up (a link to a folder), " + odd},
		{filesrc.Config{Path: "in", Format: filesrc.CSV}, "a {n: 1}\nc {n: 3}",
			"in/.d.csv (hidden), in/_old (hidden), in/b.jsonl, in/book.docx, in/c/deep/rest.zip, in/c/up (a link to a folder), " + odd},
		{filesrc.Config{Path: "in/*.csv"}, "a {n: 1}", "in/.d.csv (hidden), " + odd},
		{filesrc.Config{Path: "in/[abc]*.{csv,docx}"}, "a {n: 1}", "in/book.docx"},
		{filesrc.Config{Path: "in/[ac]*"}, "a {n: 1}", "in/c (a folder)"},
	} {
		rows, notes := read(t, tc.config), notesOf(t, tc.config)
		if _, leftOut, _ := strings.Cut(notes, "these are left out: "); rows != tc.rows || leftOut != tc.leftOut {
			t.Errorf("%+v gives\n%s\n%s", tc.config, rows, notes)
		}
	}
	table, err := open(t, filesrc.Config{Path: "in"}).Records(t.Context(), frame.Request{Table: "c"})
	if must(t, err); !strings.Contains(strings.Join(table.Notes, ""), "in/c/deep/rest.zip") {
		t.Errorf("a model is told %q", table.Notes)
	}
}

func TestNothingToReadIsAnError(t *testing.T) {
	folder(t, "other/regions.txt", "a;b\n", "other/sub/x.docx", "PK", "empty/_SUCCESS", "", "begun/.graphferry-loads/x/plan.json", "{}",
		"lake/t/_delta_log/0.json", "{}", "lake/t/part-0.parquet", "")
	for path, want := range map[string]string{
		"other": "only other/regions.txt, other/sub/x.docx", "other/*.txt": "only other/regions.txt", "other/*.csv": "no file matches other/*.csv",
		"none/*.csv": "no file matches", "empty": "empty has no file to read", "begun": "--resume", "lake": "lake/t is a Delta Lake table",
	} {
		if got := read(t, filesrc.Config{Path: path}); !strings.Contains(got, want) {
			t.Errorf("%s gives %q, want %s", path, got, want)
		}
	}
}

func TestNoFileIsReadTwice(t *testing.T) {
	const one, two = "n\n1\n", "n\n2\n"
	for name, tc := range map[string]struct {
		files, links []string
		hard         bool
		rows, note   string
	}{
		"plain and gzipped": {files: []string{"t-1.csv", one, "t-1.csv.gz", zipped(one)}, rows: "t-1 {n: 1}", note: "t-1.csv.gz is left out"},
		"in a folder":       {files: []string{"t/a.jsonl.gz", zipped(`{"n":1}`), "t/a.ndjson", `{"n":1}`}, rows: "t {n: 1}", note: "the same text"},
		"a link to a part":  {files: []string{"t-2.csv", one}, links: []string{"t-2.csv", "t-1.csv"}, rows: "t {n: 1}", note: "t-1.csv is left out"},
		"a hard link": {files: []string{"t-1.csv", one}, links: []string{"t-1.csv", "t-2.csv"}, hard: true, rows: "t {n: 1}",
			note: "same file"},
		"a link as a table": {files: []string{"t.csv", one}, links: []string{"t.csv", "latest.csv"}, rows: "t {n: 1}",
			note: "latest.csv is left out"},
		"a linked folder":   {files: []string{"t/a.csv", one}, links: []string{"t", "current"}, rows: "t {n: 1}", note: "current/a.csv is left out"},
		"a circle":          {files: []string{"t/a.csv", one}, links: []string{".", "t/again"}, rows: "t {n: 1}", note: "t/again (a link"},
		"a hidden original": {files: []string{".blobs/a", one}, links: []string{".blobs/a", "t.csv"}, rows: "t {n: 1}", note: ".blobs (hidden)"},
		"two partitions": {files: []string{"t/k=1/a.csv", one}, links: []string{"k=1", "t/k=2"},
			rows: "t {k: 1, n: 1}\nt {k: 2, n: 1}", note: "is 2 files"},
		"copies that differ": {files: []string{"t.csv", one, "t.csv.gz", zipped(two)}, rows: "t.csv and t.csv.gz may be two copies"},
		"two formats":        {files: []string{"t.csv", "a,b\n1,2\n", "t.tsv", "a\tb\n1\t2\n"}, rows: "t.csv and t.tsv may be two copies"},
	} {
		folder(t, tc.files...)
		if tc.hard {
			must(t, os.Link(tc.links[0], tc.links[1]))
		} else if tc.links != nil {
			must(t, os.Symlink(tc.links[0], tc.links[1]))
		}
		config := filesrc.Config{Path: "."}
		if rows := read(t, config); tc.note == "" && !strings.HasPrefix(rows, tc.rows) || tc.note != "" && rows != tc.rows {
			t.Errorf("%s gives %s", name, rows)
		} else if tc.note != "" && !strings.Contains(notesOf(t, config), tc.note) {
			t.Errorf("%s has the notes %s", name, notesOf(t, config))
		}
	}
	folder(t, "t.csv", one)
	must(t, os.Symlink("t.csv", "latest.csv"))
	graph, err := frametest.Read(t.Context(), open(t, filesrc.Config{Path: "."}), frame.Selection{Tables: []string{"latest"}})
	must(t, err)
	frametest.EqualLines(t, graph.Lines(), []string{"latest {n: 1}"})
}

func export(t *testing.T, config filesrc.Config, graph ...frametest.Data) {
	t.Helper()
	_, err := frametest.Write(t.Context(), memory.DefaultAllocator, open(t, config), frame.Plan{Mode: frame.Create}, graph, nil)
	must(t, err)
}

func TestAnExportThatHasChangedIsRefused(t *testing.T) {
	rows := frametest.Table("t", frametest.Props{"id": 1, "n": 10}, frametest.Props{"id": 2, "n": 20})
	for _, format := range filesrc.Formats {
		for _, gzipped := range []bool{false, true} {
			folder(t)
			export(t, filesrc.Config{Path: "all/out", Format: format, Gzip: gzipped}, rows)
			name := "all/out/t." + string(format)
			if gzipped && format != filesrc.Parquet {
				name += ".gz"
			}
			whole, err := os.ReadFile(name)
			must(t, err)
			changed := string(whole[:9]) + string([]byte{whole[9] ^ 1}) + string(whole[10:])
			for _, text := range []string{string(whole[:len(whole)-5]), changed, string(whole) + "\n"} {
				must(t, os.WriteFile(name, []byte(text), 0o600))
				for _, path := range []string{"all/out", name, "all/out/t.*", "all"} {
					if got := read(t, filesrc.Config{Path: path}); !strings.Contains(got, name+" was cut or changed") {
						t.Errorf("%s gives %s", path, got)
					}
				}
				_, err := open(t, filesrc.Config{Path: "all/out"}).Records(t.Context(), frame.Request{Table: "t"})
				frametest.Fails(t, err, frame.ErrData, "'all/out?edited=true'")
			}
		}
	}
}

func TestAnExportThatWasEditedLoads(t *testing.T) {
	folder(t)
	export(t, filesrc.Config{Path: "out", Format: filesrc.CSV},
		frametest.Table("a", frametest.Props{"s": "1"}), frametest.Table("b", frametest.Props{"n": 1}))
	must(t, os.WriteFile("out/a.csv", []byte("s\n2\n"), 0o600), os.Remove("out/b.csv"))
	if got := read(t, filesrc.Config{Path: "out"}); !strings.Contains(got, "out lacks b.csv") {
		t.Error(got)
	}
	edited := filesrc.Config{Path: "out", Edited: true}
	if got, notes := read(t, edited), notesOf(t, edited); got != `a {s: "2"}` || !strings.Contains(notes, "out lacks b.csv") {
		t.Error(got, notes)
	}
}

func TestAFolderOfTheFirstFormatLoadsAsItWasWritten(t *testing.T) {
	const catalog = `{"format": 1, "frames": [{"file": "t.csv",
		"frame": {"name": "t", "kind": "table", "columns": [{"name": "s", "type": {"base": "text"}}]}}]}`
	folder(t, "out/_graphferry.json", catalog, "out/t.csv", "s\n=1\n'\\=2\n")
	const want = `t {s: "'\\=2"}` + "\n" + `t {s: "=1"}`
	if got := read(t, filesrc.Config{Path: "out"}); got != want {
		t.Error(got)
	}
	export(t, filesrc.Config{Path: "out", Format: filesrc.CSV}, frametest.Table("u", frametest.Props{"s": "=3"}))
	if got := read(t, filesrc.Config{Path: "out"}); got != want+"\n"+`u {s: "=3"}` {
		t.Error(got)
	}
}

func TestManySmallFilesSharePartsAndChunks(t *testing.T) {
	const count = 200
	var texts, want []string
	for i := range count {
		name := fmt.Sprintf("%c/part-%d.csv", 'a'+i/70, i)
		texts = append(texts, name, fmt.Sprintf("n,m\n%d,0\nragged\n%[1]d,1\n", i))
		want = append(want, fmt.Sprint(name, ", line 2: ", i), fmt.Sprint(name, ", line 3"), fmt.Sprint(name, ", line 4: ", i))
	}
	folder(t, texts...)
	mem := memory.NewCheckedAllocator(memory.DefaultAllocator)
	defer mem.AssertSize(t, 0)
	files := open(t, filesrc.Config{Path: ".", Allocator: mem})
	frames, err := files.Frames(t.Context(), frame.Selection{})
	must(t, err)
	for batchRows, mostChunks := range map[int]int{2: 2 * count, 10: count / 2, 1000: count / 5} {
		scan := frame.Scan{Frames: frames, BatchRows: batchRows, BatchBytes: 1 << 20}
		parts, err := files.Split(t.Context(), scan)
		must(t, err)
		var got []string
		chunks := 0
		for _, part := range parts {
			// Each chunk is read by itself, from the position of the one before.
			for from, more := frame.Position(nil), true; more; {
				more = false
				for chunk, err := range files.Read(t.Context(), scan, part, from) {
					if must(t, err); chunk.Rows() > batchRows {
						t.Errorf("a chunk has %d rows", chunk.Rows())
					}
					got, from, more, chunks = append(got, originsOf(chunk)...), chunk.Next, true, chunks+1
					break
				}
			}
		}
		slices.Sort(got)
		if frametest.EqualLines(t, got, slices.Sorted(slices.Values(want))); chunks > mostChunks {
			t.Errorf("there are %d chunks of up to %d rows", chunks, batchRows)
		}
	}
}

func originsOf(chunk frame.Chunk) (origins []string) {
	for _, batch := range chunk.Batches {
		for row := range int(batch.Rows.NumRows()) {
			origins = append(origins, batch.Origin(row)+": "+batch.Rows.Column(0).ValueStr(row))
		}
	}
	for _, reject := range chunk.Rejects {
		origins = append(origins, reject.Origin)
	}
	return origins
}
