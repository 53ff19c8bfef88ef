package neo4jimport

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/connector/connectortest"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/neo4jfit"
	"github.com/graphferry/graphferry/store"
)

type props = frametest.Props

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func folderWith(t *testing.T, files map[string]string) *Folder {
	t.Helper()
	f, err := Open(Config{Dir: t.TempDir()})
	must(t, err)
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
		must(t, os.WriteFile(f.path(name), []byte(text), 0o644))
	}
	return f
}

func write(t *testing.T, sink frame.Sink, plan frame.Plan, graph frametest.Graph) error {
	t.Helper()
	_, err := frametest.Write(t.Context(), memory.DefaultAllocator, sink, plan, graph, nil)
	return err
}

func TestSuite(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	frametest.Run(t, frametest.Backend{
		Open: func(t *testing.T, mem memory.Allocator) frametest.Source {
			f := folderWith(t, map[string]string{manifestFile: `{"format": 1}`}) // as a folder with nothing to read is an error
			f.Allocator = mem
			return f
		},
		Returns: func(v any) (any, bool) {
			const offsetWithSeconds = "-00:25:21" // a declared loss, alone or in a list
			exact := !neo4jfit.Inexact(v) && !unsayable(v) && !strings.Contains(value.Text(v), offsetWithSeconds)
			v, err := neo4jfit.Property(v)
			return v, exact && err == nil
		},
		Load:     connectortest.Write,
		NoTables: true,
	})
}

func TestAWriteThatWasCutShortLeavesNothing(t *testing.T) {
	f, ctx := folderWith(t, nil), t.Context()
	halves := []frametest.Data{frametest.Vertices("Person", props{"id": 1}), frametest.Vertices("Person", props{"id": 2})}
	plan, err := f.Fit(ctx, frame.Plan{ID: "one", Mode: frame.Create, Spooled: true, Frames: []frame.Frame{halves[0].Frame}, Memo: []byte("memo")})
	must(t, err)
	var load frame.Load
	for _, half := range halves {
		load, err = f.Begin(ctx, plan, nil)
		must(t, err)
		old, _ := load.Claim(ctx, "only")
		at, err := load.Claim(ctx, "only")
		must(t, err)
		_, err = frametest.WriteRows(ctx, memory.DefaultAllocator, load, old[0], half, nil)
		frametest.Fails(t, err, frame.ErrConflict, "taken over")
		_, err = frametest.WriteRows(ctx, memory.DefaultAllocator, load, at[0], half, nil)
		must(t, err)

		parts, _ := filepath.Glob(f.path("data-*/*/*.gz"))
		sofar, _ := os.ReadFile(parts[0])
		must(t, os.WriteFile(parts[0], append(sofar, bytes.Repeat([]byte("torn"), 99)...), 0o644))
		if plans, err := f.Unfinished(ctx, ""); err != nil || len(plans) != 1 || string(plans[0].Memo) != "memo" {
			t.Fatalf("the unfinished loads are %+v (%v)", plans, err)
		}
		_, err = f.Frames(ctx, frame.Selection{})
		frametest.Fails(t, err, frame.ErrNotFound, "--resume")
	}
	_, err = load.Commit(ctx)
	must(t, errors.Join(err, load.Close()))
	got, err := frametest.Read(ctx, f, frame.Selection{})
	must(t, err)
	frametest.Equal(t, got, frametest.Graph{frametest.Vertices("Person", props{"id": 1}, props{"id": 2})})
}

func TestAScriptThatCannotBeWrittenLeavesTheEarlierGraph(t *testing.T) {
	f := folderWith(t, nil)
	earlier := frametest.Graph{frametest.Vertices("Person", frametest.Props{"id": 1})}
	must(t, write(t, f, frame.Plan{Mode: frame.Create, Origin: "earlier", Spooled: true}, earlier))
	must(t, os.Mkdir(f.path(SchemaFile+".new"), 0o700))
	later := frametest.Graph{frametest.Vertices("Person", frametest.Props{"id": 2})}
	frametest.Fails(t, write(t, f, frame.Plan{Mode: frame.Replace, Origin: "later", Spooled: true}, later), syscall.EISDIR, SchemaFile)
	got, err := frametest.Read(t.Context(), f, frame.Selection{})
	must(t, err)
	frametest.Equal(t, got, earlier)
}

func TestARejectedVertexRejectsItsEdges(t *testing.T) {
	things := frametest.Vertices("Thing", props{"id": 1, "a": []any{int64(1), nil}}, props{"id": 2}, props{"id": 3, "c": value.Point{SRID: 1}})
	others := frametest.Vertices("Other", props{"id": 1})
	has := frametest.Edges("HAS", things, things, props{"from": 1, "to": 2}, props{"from": 2, "to": 2}, props{"from": 2, "to": 3})
	owns := frametest.Edges("OWNS", others, things, props{"from": 1, "to": 2})
	source, err := store.Open(t.Context(), "")
	must(t, err)
	defer source.Close()
	must(t, write(t, source, frame.Plan{Mode: frame.Create}, frametest.Graph{things, others, has, owns}))

	_, err = connector.Copy(t.Context(), source, folderWith(t, nil))
	frametest.Fails(t, err, frame.ErrData, "a null in it")
	for policy, want := range map[frame.OnMissing]frame.Counts{
		frame.MissingError: {Produced: 8, Written: 4, Rejected: 4},
		frame.MissingSkip:  {Produced: 8, Written: 4, Rejected: 2, Skipped: 2},
	} {
		// The first run stops once the vertices are written, so the second knows the rejected ones only from the folder.
		f, rejects := folderWith(t, nil), &bytes.Buffer{}
		options := []connector.Option{connector.Resume(), connector.Parallel(1), connector.BatchSize(1), connector.OnMissing(policy),
			connector.Rejects(rejects, connector.Unlimited)}
		ctx, cancel := context.WithCancel(t.Context())
		_, err = connector.Copy(ctx, source, f, append(options, connector.Progress(func(event connector.Event) {
			if copied, ok := event.(connector.Copied); ok && (copied.Frame == "HAS" || copied.Frame == "OWNS") {
				cancel()
			}
		}))...)
		cancel()
		frametest.Fails(t, err, connector.ErrResumable, "")
		report, err := connector.Copy(t.Context(), source, f, options...)
		if must(t, err); report.Total() != want ||
			int64(strings.Count(rejects.String(), `is a vertex of \"Thing\" that was rejected`)) != want.Rejected-2 {
			t.Errorf("%s: counted %+v, and rejected\n%s", policy, report.Total(), rejects)
		}
		got, err := frametest.Read(t.Context(), f, frame.Selection{})
		must(t, err)
		left := frametest.Vertices("Thing", props{"id": 2})
		frametest.Equal(t, got, frametest.Graph{left, others, frametest.Edges("HAS", left, left, props{"from": 2, "to": 2}), owns})
	}
}

func TestTheScriptFitsTheData(t *testing.T) {
	for _, tc := range []struct {
		row  props
		want []string
	}{
		{props{"id": 1}, []string{"--id-type=integer", "--multiline-fields=false", "--read-buffer-size=4194304", "--bad-tolerance=0",
			`database check "$database"`}},
		{props{"id": -1, "a": "x\ny"}, []string{"--id-type=string", "--multiline-fields=true"}},
		{props{"id": 1, "a": strings.Repeat("x", 5<<20)}, []string{"--read-buffer-size=1048"}},
	} {
		f := folderWith(t, nil)
		must(t, write(t, f, frame.Plan{Mode: frame.Create, Spooled: true}, frametest.Graph{frametest.Vertices("it's $HOME", tc.row)}))
		script, _ := os.ReadFile(f.path(ScriptFile))
		for _, want := range tc.want {
			if !bytes.Contains(script, []byte(want)) {
				t.Errorf("no %s in\n%s", want, script)
			}
		}
	}
}

func TestTheScriptChecksTheOwner(t *testing.T) {
	f, data := folderWith(t, nil), t.TempDir()
	must(t, write(t, f, frame.Plan{Mode: frame.Create, Spooled: true}, frametest.Movies()))
	must(t, os.MkdirAll(filepath.Join(data, "databases", "neo4j"), 0o755))
	for owner, want := range map[string]string{"": "Imported and checked", "54321": "chown -R 54321"} {
		script := exec.CommandContext(t.Context(), f.path(ScriptFile))
		script.Env = append(os.Environ(), "NEO4J_ADMIN=true", "NEO4J_DATA="+data, "NEO4J_OWNER="+owner)
		if output, err := script.CombinedOutput(); !strings.Contains(string(output), want) || (err == nil) != (owner == "") {
			t.Errorf("got %v and %s, want %s", err, output, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, name := range []string{"my_graph", "ab", "system2", "9lives", "graph-"} {
		_, err := Open(Config{Dir: "out", Database: name})
		frametest.Fails(t, err, frame.ErrUsage, name)
	}
	checked := frame.Plan{Mode: frame.Create, Spooled: true}
	frametest.Fails(t, write(t, folderWith(t, nil), frame.Plan{Mode: frame.Create}, frametest.Movies()), frame.ErrUsage, "needs a temporary store")
	frametest.Fails(t, write(t, folderWith(t, map[string]string{ScriptFile: "mine"}), checked, frametest.Movies()), frame.ErrExists, ScriptFile)
	frametest.Fails(t, write(t, folderWith(t, nil), checked, frametest.Graph{frametest.Vertices("A", props{"id": 1, "size (m)": 2})}),
		frame.ErrUnsupported, "size (m)")

	source, err := store.Open(t.Context(), "")
	must(t, err)
	defer source.Close()
	must(t, write(t, source, checked, frametest.Graph{frametest.Vertices("A",
		props{"id": 1, "a": []any{}, "b": []byte{}}, props{"id": 2, "a": []any{""}}, props{"id": 3, "a": []any{"x\x1fy"}}, props{"id": 4,
			"a": []any{"", ";"}},
		props{"id": 5, "c": value.Time{Time: time.Time{}.In(value.Offset(61))}})}))
	f := folderWith(t, nil)
	_, err = connector.Copy(t.Context(), source, f)
	frametest.Fails(t, err, frame.ErrLoss, "A.a: 3 would change")
	frametest.Fails(t, err, frame.ErrLoss, "--allow-loss list,offset")
	if left, _ := filepath.Glob(f.path("*")); len(left) > 0 {
		t.Errorf("the refused load left %v", left)
	}
}

func TestARejectedRowHasTheNamesOfItsFrame(t *testing.T) {
	engine, err := store.Open(t.Context(), "")
	must(t, err)
	defer engine.Close()
	var rejects strings.Builder
	_, err = connector.Copy(t.Context(), folderWith(t, map[string]string{"A.csv": "id:ID,n:int,m:int\na,x,2\n"}), engine,
		connector.Rejects(&rejects, 1))
	if must(t, err); !strings.Contains(rejects.String(), `"row":{"id":"a","m":2,"n":"x"}`) {
		t.Error(rejects.String())
	}
}

// A later graphferry resumes what an earlier one has left, and so must find the same files.
func TestWhatAnUnfinishedLoadKeepsStaysTheSame(t *testing.T) {
	const dir = "data-7692c3ad3540/unfinished/"
	f := folderWith(t, map[string]string{
		dir + "plan.json":             `{"id": "one", "mode": "create"}`,
		dir + "148de9c5a7a44d19.part": `{"cursor": {"part": "p", "claim": 1, "chunks": 7}, "files": {}, "stats": {}}`,
	})
	pending, err := f.Unfinished(t.Context(), "")
	if must(t, err); len(pending) != 1 {
		t.Fatalf("the unfinished loads are %v", pending)
	}
	load, err := f.Begin(t.Context(), pending[0].Plan, nil)
	must(t, err)
	if at, err := load.Claim(t.Context(), "p"); err != nil || at[0].Claim != 2 || at[0].Chunks != 7 {
		t.Errorf("the part is at %+v (%v)", at, err)
	}
}
