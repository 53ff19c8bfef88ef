package graphfile

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/frame/kit"
)

type props = frametest.Props

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func saved(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

// opened tells the format by the file's name.
func opened(t testing.TB, c Config) *File {
	t.Helper()
	if strings.Contains(c.Path, ".graphml") {
		file, err := OpenGraphML(c)
		must(t, err)
		return file.File
	}
	file, err := OpenAPOC(c)
	must(t, err)
	return file
}

func written(t testing.TB, c Config, graph frametest.Graph) string {
	t.Helper()
	c.Path = filepath.Join(t.TempDir(), cmp.Or(c.Path, "g.graphml"))
	file, err := OpenGraphML(c)
	must(t, err)
	_, err = frametest.Write(t.Context(), memory.DefaultAllocator, file, frame.Plan{Mode: frame.Create, Spooled: true}, graph, nil)
	must(t, err)
	return c.Path
}

// reading is all that a file gives.
type reading struct {
	graph   frametest.Graph
	rejects []string
	notes   string
	parts   int
}

// read takes each part up anew after every chunk.
func read(t testing.TB, source frame.Source, sel frame.Selection) (r reading, err error) {
	frames, err := source.Frames(t.Context(), sel)
	if err != nil {
		return r, err
	}
	must(t, kit.Validate(frames))
	for _, f := range frames {
		r.graph, r.notes = append(r.graph, frametest.Data{Frame: f}), r.notes+strings.Join(f.Notes, "\n")
	}
	scan := frame.Scan{Selection: sel, Frames: frames, BatchRows: 3, BatchBytes: 1 << 20}
	parts, err := source.Split(t.Context(), scan)
	must(t, err)
	for _, part := range parts {
		r.parts++
		for from, more := frame.Position(nil), true; more; {
			more = false
			for chunk, err := range source.Read(t.Context(), scan, part, from) {
				must(t, err)
				r.add(t, chunk)
				from, more = chunk.Next, true
				break
			}
		}
	}
	return r, nil
}

func (r *reading) add(t testing.TB, chunk frame.Chunk) {
	for _, reject := range chunk.Rejects {
		r.rejects = append(r.rejects, fmt.Sprintf("%s: %s %s", filepath.Base(reject.Origin), reject.Reason, frametest.Exact(reject.Row)))
	}
	for _, batch := range chunk.Batches {
		data := &r.graph[slices.Index(frame.Names(r.graph.Frames()), batch.Frame)]
		for row := range int(batch.Rows.NumRows()) {
			values, err := data.Fields().Row(batch.Rows, row)
			must(t, err)
			data.Rows = append(data.Rows, values)
		}
	}
}

func graphIn(t testing.TB, c Config) frametest.Graph {
	t.Helper()
	r, err := read(t, opened(t, c), frame.Selection{})
	if must(t, err); r.rejects != nil {
		t.Fatalf("rejected: %q", r.rejects)
	}
	return r.graph
}

// example is a file, and what reading it must give.
type example struct {
	name, text string
	config     Config
	sel        frame.Selection
	// lines are the graph's, and frames their names. Notes has a part of each note, and refusal a part of the error.
	lines, rejects, notes []string
	frames, refusal       string
}

func (e example) check(t *testing.T, file string) {
	t.Run(e.name, func(t *testing.T) {
		e.config.Path = saved(t, file, e.text)
		r, err := read(t, opened(t, e.config), e.sel)
		if e.refusal != "" {
			if err == nil || !strings.Contains(err.Error(), e.refusal) {
				t.Fatalf("got the error %v, want %q", err, e.refusal)
			}
			return
		}
		must(t, err)
		frametest.EqualLines(t, r.graph.Lines(), e.lines)
		frametest.EqualLines(t, r.rejects, e.rejects)
		if names := strings.Join(frame.Names(r.graph.Frames()), " "); e.frames != "" && names != e.frames {
			t.Errorf("the frames are %s", names)
		}
		if r.notes != "" && len(e.notes) != strings.Count(r.notes, "\n")+1 ||
			slices.ContainsFunc(e.notes, func(note string) bool { return !strings.Contains(r.notes, note) }) {
			t.Errorf("the notes are:\n%s", r.notes)
		}
	})
}
