package filesrc_test

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/connector/connectortest"
	"github.com/graphferry/graphferry/filesrc"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/internal/dev/testserver"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

func TestSuiteInABucket(t *testing.T) {
	server := testserver.S3(t)
	t.Cleanup(testserver.CloseShared)
	frametest.Run(t, frametest.Backend{Load: connectortest.Write, Open: func(t *testing.T, mem memory.Allocator) frametest.Source {
		fsys, dir, err := filesys.Settings{Env: server.Getenv}.Locate(server.NewFolder())
		must(t, err)
		empty := filesys.Whole{Name: dir + "/_graphferry.json", Content: []byte(`{"format": 1}`)}
		must(t, filesys.Put(t.Context(), fsys, empty), filesys.Close(fsys))
		return open(t, filesrc.Config{Path: dir, Format: filesrc.Parquet, Env: server.Getenv, Allocator: mem})
	}})
}
