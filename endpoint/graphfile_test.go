package endpoint

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/connector/connectortest"
	"github.com/graphferry/graphferry/filesrc/graphfile"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/internal/lib/xmlscan"
)

func TestWhichTextsAreGraphFiles(t *testing.T) {
	for text, want := range map[string]string{
		"x.graphml": graphMLKind.written, "X.GraphML.gz?label=A": graphMLKind.written, "graphml:-": graphMLKind.written,
		"x.zip/y.graphmlz": graphMLKind.written, "https://h/x.graphml?sig=1": graphMLKind.written, "s3://b/x.graphml.zst": graphMLKind.written,
		"csv:x.graphml": filesKind.written, "x.graphml/": filesKind.written, "x.csv?null=a.graphml": filesKind.written,
		"apoc:x.csv": apocKind.written, "apoc:x.graphml": apocKind.written, "ftp://h/x.graphml": "",
	} {
		_, k, _ := Opener{}.resolve(text)
		if k.written != want {
			t.Errorf("%s is taken for %q", text, k.written)
		}
	}
}

// absentIsEmpty is a file that has no frames until it is written, as the suite wants it.
type absentIsEmpty struct {
	*graphfile.GraphML
	path string
}

func (f absentIsEmpty) Frames(ctx context.Context, sel frame.Selection) ([]frame.Frame, error) {
	if _, err := os.Stat(f.path); errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return f.GraphML.Frames(ctx, sel)
}

func (f absentIsEmpty) Split(ctx context.Context, scan frame.Scan) ([]frame.Part, error) {
	if len(scan.Frames) == 0 {
		return nil, nil
	}
	return f.GraphML.Split(ctx, scan)
}

// The suite is run here, where the spool is linked already.
func TestGraphMLPassesTheSuite(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	frametest.Run(t, frametest.Backend{
		Open: func(t *testing.T, mem memory.Allocator) frametest.Source {
			path := filepath.Join(t.TempDir(), "g.graphml")
			file, err := graphfile.OpenGraphML(graphfile.Config{Path: path, Allocator: mem})
			if err != nil {
				t.Fatal(err)
			}
			return absentIsEmpty{file, path}
		},
		Returns: func(v any) (any, bool) {
			text, _ := v.(string)
			return v, xmlscan.Holds(text)
		},
		Load:  connectortest.Write,
		Whole: true,
	})
}

func TestACopyOfGraphMLIsResumed(t *testing.T) {
	dir, ring := t.TempDir(), frametest.Ring(300)
	o, first, between, last := Opener{TempDir: dir}, filepath.Join(dir, "a.graphml"), filepath.Join(dir, "b.duckdb"), filepath.Join(dir, "c.graphml.gz")
	file, err := graphfile.OpenGraphML(graphfile.Config{Path: first})
	if err == nil {
		_, err = connectortest.Write(t.Context(), file, frame.Plan{Mode: frame.Create}, ring, nil)
	}
	for _, pair := range [][2]string{{first, between}, {between, last}} {
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		var rows, resumed atomic.Int64
		options := []connector.Option{connector.BatchSize(50), connector.Resumable(), connector.Progress(func(event connector.Event) {
			if _, is := event.(connector.Resumed); is {
				resumed.Add(1)
			} else if copied, is := event.(connector.Copied); is && rows.Add(copied.Rows) >= 400 {
				cancel()
			}
		})}
		_, err = o.Copy(ctx, pair[0], pair[1], options...)
		frametest.Fails(t, err, connector.ErrResumable, "")
		if _, err = o.Copy(t.Context(), pair[0], pair[1], append(options, connector.Resume())...); resumed.Load() != 1 {
			t.Fatalf("the copy to %s started afresh: %v", pair[1], err)
		}
		cancel()
	}
	file, _ = graphfile.OpenGraphML(graphfile.Config{Path: last})
	got, readErr := frametest.Read(t.Context(), file, frame.Selection{})
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	frametest.Equal(t, got, ring)
}
