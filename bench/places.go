package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/internal/dev/testserver"
	"github.com/graphferry/graphferry/internal/lib/filesys"
	_ "github.com/graphferry/graphferry/internal/lib/filesys/remote" // for the bucket
)

func init() { suites["places"] = racePlaces }

// places is a race's bucket, in a SeaweedFS on this machine.
type places struct {
	*bench
	bucket filesys.FS
	url    string
	rows   int
}

// racePlaces times a pipe and a bucket against the plain file, in and out.
func racePlaces(ctx context.Context, b *bench) error {
	server, err := testserver.StartS3(ctx)
	if err != nil {
		return err
	}
	defer server.Close()
	for name, text := range server.Env {
		if err := os.Setenv(name, text); err != nil {
			return err
		}
	}
	p := places{bench: b, rows: b.scaled(2_000_000)}
	if b.quick {
		p.rows /= 4
	}
	if p.bucket, p.url, err = filesys.Locate(server.URL); err != nil {
		return err
	}
	defer filesys.Close(p.bucket)
	for _, format := range []string{"csv", "parquet"} {
		if err := p.raceIn(ctx, format); err != nil {
			return err
		} else if err := p.raceOut(ctx, format); err != nil {
			return err
		}
	}
	return nil
}

// unwarmed leaves out the turns that only a JVM needs.
func unwarmed(contenders ...contender) []contender {
	for i := range contenders {
		contenders[i].cold = true
	}
	return contenders
}

func (p places) raceIn(ctx context.Context, format string) error {
	name := "orders." + format
	path, err := p.writeTable(ctx, name, fmt.Sprintf(orders, p.rows))
	if err != nil {
		return err
	}
	if _, err := p.bucket.Extend(ctx, filesys.Join(p.url, name), 0, 0, func(w io.Writer) error {
		file, err := os.Open(path)
		if err == nil {
			defer file.Close()
			_, err = io.Copy(w, file)
		}
		return err
	}); err != nil {
		return err
	}
	piped := p.inShell("a pipe from cat", `cat "$2" | "$0" copy "$1:-" "$3" --json`, format, path, p.storePath())
	_, err = p.race(ctx, fmt.Sprintf("%s rows from %s into a table", humanize.Comma(int64(p.rows)), format), unwarmed(
		p.copiesToStore("the file", p.rows, path), afresh(p.storePath(), piped), p.copiesToStore("a bucket", p.rows, filesys.Join(p.url, name)))...)
	return err
}

func (p places) raceOut(ctx context.Context, format string) error {
	path, object := filepath.Join(p.dir, "export."+format), filesys.Join(p.url, "export."+format)
	// The report goes to standard error, after any lines of progress.
	piped := p.inShell("a pipe to cat", `"$0" copy "$2" "$1:-" --json --log-format plain 2>"$3.log" | cat >"$3" && sed -n '/^{/,$p' "$3.log"`,
		format, p.storePath(), path)
	sent := p.copies("a bucket", p.rows, p.storePath(), object)
	_, err := p.race(ctx, "That table to "+format, unwarmed(
		afresh(path, p.copies("the file", p.rows, p.storePath(), path)), afresh(path, piped),
		contender{name: sent.name, run: func(ctx context.Context) (lap, error) {
			if err := p.bucket.Remove(ctx, object); err != nil {
				return lap{}, err
			}
			return sent.run(ctx)
		}})...)
	return err
}

// inShell is a contender that runs a script, which has graphferry as $0 and prints a copy's report.
func (p places) inShell(name, script string, args ...string) contender {
	return contender{name: name, run: func(ctx context.Context) (lap, error) {
		var report connector.Report
		l, err := timed(ctx, &report, "sh", append([]string{"-c", script, p.binary}, args...)...)
		return l, arrived(int(report.Total().Written), p.rows, err)
	}}
}
