package filesrc_test

import (
	"archive/zip"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/graphferry/graphferry/filesrc"
	"github.com/graphferry/graphferry/frame"
)

// archiveOf zips files of names and texts in turn.
func archiveOf(namesAndTexts ...string) string {
	var out strings.Builder
	w := zip.NewWriter(&out)
	for i := 0; i < len(namesAndTexts); i += 2 {
		member, _ := w.Create(namesAndTexts[i])
		_, _ = io.WriteString(member, namesAndTexts[i+1])
	}
	w.Close()
	return out.String()
}

// claiming is an archive whose one file is a few stored bytes, whatever its header says.
func claiming(header zip.FileHeader) string {
	var out strings.Builder
	w := zip.NewWriter(&out)
	header.Name, header.CompressedSize64 = "t.csv", 4
	member, _ := w.CreateRaw(&header)
	_, _ = io.WriteString(member, "n\n1\n")
	w.Close()
	return out.String()
}

func TestArchives(t *testing.T) {
	const one, two, both = "n\n1\n", "n\n2\n", "a {n: 1}\nb {n: 2}"
	var link zip.FileHeader
	link.SetMode(fs.ModeSymlink)
	mac := archiveOf("data/", "", "data/a.csv", one, "data/b.csv.gz", zipped(two), "data/.DS_Store", "x", "__MACOSX/data/._a.csv", "x")
	for name, tc := range map[string]struct{ archive, path, want string }{
		"flat":                  {archiveOf("a.csv", one, "./b.csv", two), "", both},
		"a folder, by macOS":    {mac, "", both},
		"one file":              {mac, "/a.csv", "a {n: 1}"},
		"one file, as listed":   {mac, "/data/a.csv", "a {n: 1}"},
		"a pattern":             {mac, "/*.csv*", "x {n: 1}\nx {n: 2}"},
		"by Windows":            {archiveOf(`t\k=1\a.csv`, one, "caf\x82.csv", two), "", "café {n: 2}\nt {k: 1, n: 1}"},
		"one partition":         {archiveOf("k=7/part-0.csv", one), "", "x {k: 7, n: 1}"},
		"no such file":          {mac, "/c.csv", "there is no file or folder x.zip/c.csv"},
		"a path that leaves it": {archiveOf("a.csv", one, "in/../../b.csv", two), "", "path leads out of it"},
		"an absolute path":      {archiveOf(`C:\b.csv`, two), "", "path leads out of it"},
		"a name twice":          {archiveOf("a.csv", one, "a.csv", two), "", "two files named"},
		"a file as a folder":    {archiveOf("a.csv", one, "a.csv/b.csv", two), "", "two files named"},
		"a link":                {claiming(link), "", "t.csv (not a regular file)"},
		"a bomb":                {claiming(zip.FileHeader{UncompressedSize64: 1 << 40}), "", "expands to more than 256 MiB"},
		"more than it says":     {claiming(zip.FileHeader{UncompressedSize64: 2}), "", "damaged"},
		"a wrong checksum":      {claiming(zip.FileHeader{UncompressedSize64: 4, CRC32: 1}), "", "checksum"},
		"locked":                {claiming(zip.FileHeader{UncompressedSize64: 4, Flags: 1}), "", "locked with a password"},
		"another method":        {claiming(zip.FileHeader{UncompressedSize64: 4, Method: 9}), "", "Deflate64"},
		"cut short":             {mac[:100], "", "not a zip archive"},
	} {
		folder(t, "x.zip", tc.archive)
		got := read(t, filesrc.Config{Path: "x.zip" + tc.path})
		if isRows := strings.HasSuffix(tc.want, "}"); isRows && got != tc.want || !strings.Contains(got, tc.want) {
			t.Errorf("%s gives %s", name, got)
		}
	}
}

func TestAnArchiveIsNotWritten(t *testing.T) {
	folder(t, "old.zip/t.csv", "n\n1\n", "export.csv.zip", archiveOf("export.csv", "n\n1\n"))
	if _, err := filesrc.Open(filesrc.Config{Path: "new.zip", Format: filesrc.CSV, Target: true}); err == nil {
		t.Error("an archive is a target")
	}
	if got := read(t, filesrc.Config{Path: "old.zip", Target: true}); got != "t {n: 1}" {
		t.Errorf("a folder with such a name gives %s", got)
	}
	table, err := open(t, filesrc.Config{Path: "export.csv.zip"}).Records(t.Context(), frame.Request{Table: "people", Only: true})
	if table.Rows != 1 || err != nil {
		t.Errorf("a model's only input has %d rows, %v", table.Rows, err)
	}
}

func TestZstandard(t *testing.T) {
	packed := zstdOf("n\n1\n")
	blank := zstdOf(strings.Repeat(" ", 1<<20-1)+"\n", zstd.WithEncoderCRC(false))
	for want, text := range map[string]string{
		"t {n: 1}":                     packed,
		"t {n: 1}\nt {n: 2}":           packed + zstdOf("2\n"),
		"damaged or not Zstandard: it": packed[:len(packed)-2],
		"damaged or not Zstandard":     "n\n1\nplain text\n",
		"more than 128 MiB of memory":  "\x28\xb5\x2f\xfd\x00\xa8\x01\x00\x00", // a frame whose window is 2 GiB
		"expands to more than 256 MiB": packed + strings.Repeat(blank, 300),
	} {
		folder(t, "t.csv.zst", text)
		if got := read(t, filesrc.Config{Path: "t.csv.zst"}); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
