package store_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/store"
)

// spilling is a store with little memory. It was closed once, so that none of its own rows wait in the spill.
func spilling(t *testing.T, options ...store.Option) *store.Store {
	path := tempPath(t)
	s := open(t, path)
	addGraph(t, s, "", frametest.Ring(2000))
	s.Close()
	return open(t, path, append(options, store.Memory(64<<20))...)
}

// spilled lists DuckDB's files under a folder.
func spilled(dir string) (names []string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // files come and go meanwhile
		if err == nil && !entry.IsDir() && filepath.Ext(path) == ".tmp" {
			names = append(names, entry.Name())
		}
		return nil
	})
	return names
}

func drain(ctx context.Context, s *store.Store, query frame.Query) error {
	answer, err := s.Ask(ctx, "", query)
	if err != nil {
		return err
	}
	defer answer.Close()
	for _, err := range answer.Rows {
		if err != nil {
			return err
		}
	}
	return nil
}

var runaways = []frame.Query{
	{Language: frame.SQL, Text: "SELECT hash(range) AS n FROM range(100000000000) ORDER BY n"},
	{Language: frame.Cypher, Text: "MATCH (a), (b), (c), (d) RETURN a.id, b.id, c.id, d.id ORDER BY rand()"},
}

func TestARunawayQueryEndsAtTheCapAndLeavesNoSpill(t *testing.T) {
	dir := t.TempDir()
	s := spilling(t, store.MaxSpill(16<<20), store.TempDir(dir))
	for _, query := range runaways {
		frametest.Fails(t, drain(t.Context(), s, query), frame.ErrExhausted, "after it wrote 16 MiB of temporary files")
		if left := spilled(dir); left != nil {
			t.Errorf("%s left %s", query.Text, left)
		}
	}
}

func TestACancelledQueryLeavesNoSpill(t *testing.T) {
	dir := t.TempDir()
	s := spilling(t, store.TempDir(dir))
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for ticks := time.Tick(time.Millisecond); spilled(dir) == nil && ctx.Err() == nil; {
			<-ticks
		}
		cancel()
	}()
	if err := drain(ctx, s, runaways[1]); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	for ticks := time.Tick(time.Millisecond); spilled(dir) != nil; { // which hangs if it stays
		<-ticks
	}
}

func TestOpenRemovesOnlyTheSpillOfAKilledProcess(t *testing.T) {
	path, dir := tempPath(t), t.TempDir()
	live := open(t, path, store.TempDir(dir))
	killed := filepath.Join(dir, "graphferry-spill-KILLED")
	err := errors.Join(os.Mkdir(killed, 0o700), os.WriteFile(killed+".lock", nil, 0o600), os.WriteFile(filepath.Join(killed, "a.tmp"), nil, 0o600))
	if err != nil {
		t.Fatal(err)
	}
	open(t, tempPath(t), store.TempDir(dir)).Close()
	if entries, _ := os.ReadDir(dir); len(entries) != 2 || spilled(dir) != nil {
		t.Errorf("the folder has %v, and not just what the open store needs", entries)
	}
	live.Close()
	open(t, path).Close()
	for dir, want := range map[string]int{dir: 0, filepath.Dir(path): 1} {
		if entries, _ := os.ReadDir(dir); len(entries) != want {
			t.Errorf("closed stores have left %v", entries)
		}
	}
}
