package remote_test

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/filesrc"
	"github.com/graphferry/graphferry/filesrc/neo4jimport"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/dev/testserver"
	"github.com/graphferry/graphferry/internal/lib/filesys"
	"github.com/graphferry/graphferry/internal/lib/filesys/remote"
)

var must = remote.Must

func open(t *testing.T, server *testserver.Bucket, url string, format filesrc.Format) *filesrc.Files {
	t.Helper()
	files, err := filesrc.Open(filesrc.Config{Path: url, Format: format, Env: server.Getenv})
	must(t, err)
	t.Cleanup(func() { must(t, files.Close()) })
	return files
}

func linesOf(t *testing.T, source frame.Source) string {
	t.Helper()
	graph, err := frametest.Read(t.Context(), source, frame.Selection{})
	if err != nil {
		return err.Error()
	}
	return strings.Join(graph.Lines(), "\n")
}

func write(ctx context.Context, sink frame.Sink, graph frametest.Graph) error {
	plan := frame.Plan{Origin: "graph", Mode: frame.Replace, Spooled: true}
	_, err := frametest.Write(ctx, memory.DefaultAllocator, sink, plan, graph, nil)
	return err
}

func namesIn(t *testing.T, server *testserver.Bucket, dir string) (names []string) {
	found, err := filesys.Walk(t.Context(), remote.Reach(t, server.Getenv, dir), dir, func(string) bool { return true })
	must(t, err)
	for _, e := range found {
		names = append(names, e.Path)
	}
	return names
}

func TestFilesInABucket(t *testing.T) {
	var archive bytes.Buffer
	zipper := zip.NewWriter(&archive)
	member, _ := zipper.Create("inner.csv")
	fmt.Fprint(member, "n\n4\n")
	must(t, zipper.Close())
	remote.OnEachCloud(t, func(t *testing.T, server *testserver.Bucket, dir string) {
		fsys := remote.Reach(t, server.Getenv, dir)
		for name, text := range map[string]string{
			"sales/day=1/part-0.csv": "n\n1\n", "sales/day=2/part-0.csv": "n\n2\n", "sales/_SUCCESS": "", "t.jsonl": `{"n": 3}`, "x.zip": archive.String(),
		} {
			remote.Put(t, fsys, dir+"/"+name, []byte(text))
		}
		const sales = "sales {day: 1, n: 1}\nsales {day: 2, n: 2}"
		for within, want := range map[string]string{
			"": sales + "\nt {n: 3}", "/sales/": sales, "/sales/day=?/*.csv": sales, "/t.jsonl": "t {n: 3}", "/x.zip": "inner {n: 4}",
			"/x.zip/*.csv": "inner {n: 4}", "/u.csv": "there is no file or folder " + dir + "/u.csv", "/*.tsv": "no file matches " + dir + "/*.tsv",
		} {
			if got := linesOf(t, open(t, server, dir+within, "")); got != want {
				t.Errorf("%s gives %s", within, got)
			}
		}
	})
}

func TestGraphsGoToABucketAndBack(t *testing.T) {
	remote.OnEachCloud(t, func(t *testing.T, server *testserver.Bucket, dir string) {
		folder, err := neo4jimport.Open(neo4jimport.Config{Dir: dir + "/import", Env: server.Getenv})
		must(t, err)
		defer folder.Close()
		for _, place := range []connector.Engine{open(t, server, dir+"/csv", filesrc.CSV), folder} {
			for range 2 {
				must(t, write(t.Context(), place, frametest.Movies()))
			}
			got, err := frametest.Read(t.Context(), place, frame.Selection{})
			must(t, err)
			frametest.Equal(t, got, frametest.Movies())
		}
		for _, name := range namesIn(t, server, dir) {
			if strings.Contains(name, "/.") || strings.Contains(name, ".pieces") || strings.Contains(name, "unfinished") {
				t.Errorf("%s is left", name)
			}
		}
	})
}

// TestAnOutageLeavesOneGraphOrTheOther has the server go away for a moment, or for good, at one request after another of a replace.
func TestAnOutageLeavesOneGraphOrTheOther(t *testing.T) {
	server := testserver.S3(t)
	graphOf := func(id int) frametest.Graph {
		return frametest.Graph{frametest.Vertices("A", frametest.Props{"id": id}), frametest.Vertices("B", frametest.Props{"id": id})}
	}
	gateway, dir, stands := server.Gateway(t), server.NewFolder(), 0
	target := open(t, &gateway.Bucket, dir, filesrc.CSV)
	must(t, write(t.Context(), target, graphOf(0)))
	const triesOfOneRequest = 6
	for start, id := int64(1), 1; ; start, id = start+7, id+1 {
		var requests atomic.Int64
		gateway.Meddle(func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
			if n := requests.Add(1); n >= start && (id%2 == 0 || n < start+triesOfOneRequest) {
				w.WriteHeader(http.StatusServiceUnavailable)
			} else {
				pass.ServeHTTP(w, r)
			}
		})
		err := write(t.Context(), target, graphOf(id))
		reached := requests.Load() >= start
		gateway.Meddle(nil)
		switch got := linesOf(t, target); {
		case err != nil && !errors.Is(err, frame.ErrUnavailable):
			t.Fatalf("an outage at request %d gives %v", start, err)
		case got == strings.Join(graphOf(id).Lines(), "\n"):
			stands = id
		case err == nil || got != strings.Join(graphOf(stands).Lines(), "\n"):
			t.Fatalf("an outage at request %d gives %v, and leaves %s", start, err, got)
		}
		if !reached {
			break
		}
	}
}

func TestParquetIsReadByRanges(t *testing.T) {
	server := testserver.S3(t)
	gateway, dir := server.Gateway(t), server.NewFolder()
	var text bytes.Buffer
	for fmt.Fprintln(&text, "word"); text.Len() < 6<<20; {
		fmt.Fprintln(&text, "w"+rand.Text()+rand.Text()+rand.Text())
	}
	fsys := remote.Reach(t, server.Getenv, dir)
	remote.Put(t, fsys, dir+"/t.csv", text.Bytes())
	report, err := connector.Copy(t.Context(), open(t, server, dir+"/t.csv", ""), open(t, server, dir+"/t.parquet", ""))
	info, statErr := fsys.Stat(t.Context(), dir+"/t.parquet")
	must(t, err, statErr)

	source := open(t, &gateway.Bucket, dir+"/t.parquet", "")
	frames, err := source.Frames(t.Context(), frame.Selection{})
	if must(t, err); frames[0].Rows != report.Total().Written || gateway.Fetched.Load() > info.Size()/3 {
		t.Errorf("to count %d rows took %d of the %d bytes", frames[0].Rows, gateway.Fetched.Load(), info.Size())
	}
	readAll := func() error {
		for _, err := range kit.Batches(t.Context(), source, frame.Scan{Frames: frames, BatchRows: 1000, BatchBytes: 1 << 20, Parallel: 1}) {
			if err != nil {
				return err
			}
		}
		return nil
	}
	gateway.Meddle(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusBadGateway) })
	if err := readAll(); !errors.Is(err, frame.ErrUnavailable) || errors.Is(err, frame.ErrData) {
		t.Errorf("an outage gives %v", err)
	}
	gateway.Meddle(nil)
	_, err = fsys.Extend(t.Context(), dir+"/t.parquet", info.Size()-1, 0, filesys.Bytes([]byte("E")))
	must(t, err)
	frametest.Fails(t, readAll(), frame.ErrConflict, "t.parquet changed while it was being read")
}

func TestACopyIsResumedFromTheBucket(t *testing.T) {
	server := testserver.S3(t)
	dir := server.NewFolder()
	fsys, text := remote.Reach(t, server.Getenv, dir), "n\n1\n2\n3\n4\n5\n6\n"
	run := func(stopsAfter int64, options ...connector.Option) error {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		options = append(options, connector.BatchSize(2), connector.Progress(func(event connector.Event) {
			if copied, is := event.(connector.Copied); is {
				if stopsAfter -= copied.Rows; stopsAfter == 0 {
					stop()
				}
			}
		}))
		_, err := connector.Copy(ctx, open(t, server, dir+"/in.csv", ""), open(t, server, dir+"/out", filesrc.JSONL), options...)
		return err
	}
	remote.Put(t, fsys, dir+"/in.csv", []byte(text))
	err := run(2, connector.Resumable())
	frametest.Fails(t, err, connector.ErrResumable, "")
	if names := namesIn(t, server, dir+"/out"); slices.ContainsFunc(names, func(name string) bool { return name[0] != '.' }) {
		t.Errorf("the unfinished copy shows in %v", names)
	}
	remote.Put(t, fsys, dir+"/in.csv", []byte(strings.Replace(text, "6", "7", 1)))
	err = run(-1, connector.Resume())
	frametest.Fails(t, err, frame.ErrConflict, "the source has changed")
	remote.Put(t, fsys, dir+"/in.csv", []byte(text))
	err = run(-1, connector.Resume())
	must(t, err)
	if got, want := linesOf(t, open(t, server, dir+"/out", "")), linesOf(t, open(t, server, dir+"/in.csv", "")); got != want {
		t.Errorf("the folder has %s", got)
	}
}
