package store_test

import (
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/store"
)

func open(t *testing.T, path string, options ...store.Option) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), path, options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func tempPath(t *testing.T) string { return filepath.Join(t.TempDir(), "graph.duckdb") }

func TestSuite(t *testing.T) {
	frametest.Run(t, frametest.Backend{
		Open: func(t *testing.T, _ memory.Allocator) frametest.Source { return open(t, tempPath(t)) },
	})
}
