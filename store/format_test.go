package store_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/store"
)

// Each format has a store in testdata, with the lines of its graph beside it. Neither ever changes.
func TestEveryFormatOpensWhole(t *testing.T) {
	for version := 1; version <= store.FormatVersion; version++ {
		path, fixture := tempPath(t), fmt.Sprint("testdata/format-", version)
		if err := os.WriteFile(path, gunzip(t, fixture+".duckdb.gz"), 0o600); err != nil {
			t.Fatal(err)
		}
		s := open(t, path)
		lines := append(contents(t, s, frame.Selection{}).Lines(), contents(t, s, frame.Selection{Namespace: "types"}).Lines()...)
		frametest.EqualLines(t, lines, strings.Split(string(gunzip(t, fixture+".txt.gz")), "\n"))
	}
}

func gunzip(t *testing.T, path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(reader)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
