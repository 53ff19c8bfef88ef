package filesrc_test

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/filesrc"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
)

const people = "id,zip,born\n1,007,1990-04-23\n2,10115,\n"

func zstdOf(text string, options ...zstd.EOption) string {
	var out strings.Builder
	w, _ := zstd.NewWriter(&out, options...)
	_, _ = io.WriteString(w, text)
	w.Close()
	return out.String()
}

// feed makes a named pipe, and writes a text to it once it is read.
func feed(t *testing.T, name, text string) {
	must(t, syscall.Mkfifo(name, 0o600))
	go func() { _ = os.WriteFile(name, []byte(text), 0) }() // its reader tells what went wrong
}

// drain makes a named pipe, and gives what is written to it.
func drain(t *testing.T, name string, most int64) <-chan string {
	must(t, syscall.Mkfifo(name, 0o600))
	got := make(chan string, 1)
	go func() {
		file, _ := os.Open(name)
		text, _ := io.ReadAll(io.LimitReader(file, most))
		file.Close()
		got <- string(text)
	}()
	return got
}

func TestAPipeGivesWhatAFileDoes(t *testing.T) {
	folder(t, "t.csv", people)
	want := read(t, filesrc.Config{Path: "t.csv"})
	for name, text := range map[string]string{"plain": people, "gzip": zipped(people), "zstd": zstdOf(people)} {
		folder(t)
		feed(t, "t", text)
		files := open(t, filesrc.Config{Path: "t", Format: filesrc.CSV, TempDir: "temp"})
		for range 2 {
			graph, err := frametest.Read(t.Context(), files, frame.Selection{})
			if got := strings.Join(graph.Lines(), "\n"); got != want || err != nil {
				t.Errorf("%s gives %s, %v", name, got, err)
			}
		}
		if left, err := os.ReadDir("temp"); len(left) > 0 || err != nil {
			t.Errorf("the temporary copy shows as %v, %v", left, err)
		}
		must(t, files.Close())
	}
}

func TestThePipesVersionIsThatOfItsBytes(t *testing.T) {
	folder(t)
	versionOf := func(text string) string {
		feed(t, "t.csv", text)
		files := open(t, filesrc.Config{Path: "t.csv"})
		frames, err := files.Frames(t.Context(), frame.Selection{})
		version, versionErr := files.Version(t.Context(), frame.Scan{Frames: frames})
		must(t, err, versionErr, files.Close(), os.Remove("t.csv"))
		return version
	}
	if first, same, other := versionOf("n\n1\n"), versionOf("n\n1\n"), versionOf("n\n2\n"); first != same || first == other {
		t.Errorf("the versions are %s, %s and %s", first, same, other)
	}
}

func TestAPipeIsWrittenAsAFileIs(t *testing.T) {
	folder(t, "t.csv", "n,s\n"+strings.Repeat("1,some text\n2,other text\n", 30_000))
	for name, config := range map[string]filesrc.Config{
		"out.csv": {Format: filesrc.CSV}, "out.jsonl.gz": {Format: filesrc.JSONL, Gzip: true}, "out.json.zst": {Format: filesrc.JSON, Zstd: true},
		"out.parquet": {Format: filesrc.Parquet},
	} {
		config.Path, config.Target = "pipe-"+string(config.Format), true
		got := drain(t, config.Path, 1<<30)
		for _, target := range []filesrc.Config{config, {Path: name}} {
			_, err := connector.Copy(t.Context(), open(t, filesrc.Config{Path: "t.csv"}), open(t, target))
			must(t, err)
		}
		must(t, os.WriteFile("piped-"+name, []byte(<-got), 0o600))
		piped, filed := read(t, filesrc.Config{Path: "piped-" + name}), read(t, filesrc.Config{Path: name})
		if strings.ReplaceAll(piped, "piped-", "") != filed || strings.Count(filed, "\n") != 59_999 {
			t.Errorf("%s: the pipe has %.80s, and the file %.80s", name, piped, filed)
		}
	}
}

func TestPipesThatFail(t *testing.T) {
	folder(t, "t.csv", "n\n"+strings.Repeat("1234567\n", 100_000), "bad.csv", "a,b\n1,2\n3\n")
	copyTo := func(source, pipe string, options ...connector.Option) error {
		target := open(t, filesrc.Config{Path: pipe, Format: filesrc.CSV, Target: true})
		defer target.Close()
		_, err := connector.Copy(t.Context(), open(t, filesrc.Config{Path: source}), target, options...)
		return err
	}
	head := drain(t, "head", 2)
	err := copyTo("t.csv", "head", connector.Resumable())
	if !errors.Is(err, syscall.EPIPE) || errors.Is(err, connector.ErrResumable) || <-head != "n\n" {
		t.Errorf("a pipe that was closed gives %v", err)
	}
	must(t, syscall.Mkfifo("unread", 0o600))
	reader, err := os.OpenFile("unread", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	must(t, err)
	defer reader.Close()
	if err := copyTo("bad.csv", "unread"); !errors.Is(err, frame.ErrData) {
		t.Errorf("a bad row gives %v", err)
	} else if text, _ := io.ReadAll(reader); len(text) > 0 {
		t.Errorf("a copy that failed has written %q", text)
	}
	if err := copyTo("t.csv", "unread", connector.Resume()); !errors.Is(err, frame.ErrUnsupported) {
		t.Errorf("to resume gives %v", err)
	}

	writer, err := os.OpenFile("unread", os.O_WRONLY, 0) // which stays silent
	must(t, err)
	defer writer.Close()
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := open(t, filesrc.Config{Path: "unread", Format: filesrc.CSV}).Frames(stopped, frame.Selection{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a wait that was stopped gives %v", err)
	}
}
