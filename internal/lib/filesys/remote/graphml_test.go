package remote_test

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/filesrc/graphfile"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/internal/dev/testserver"
)

func TestGraphMLInABucket(t *testing.T) {
	server := testserver.S3(t)
	for _, name := range []string{"/g.graphml", "/g.graphml.gz"} {
		file, err := graphfile.OpenGraphML(graphfile.Config{Path: server.NewFolder() + name, Env: server.Getenv})
		if err != nil {
			t.Fatal(err)
		}
		write := func(mode frame.Mode, graph frametest.Graph) error {
			_, err := frametest.Write(t.Context(), memory.DefaultAllocator, file, frame.Plan{Mode: mode, Spooled: true}, graph, nil)
			return err
		}
		for i, want := range []frametest.Graph{frametest.Movies(), frametest.Ring(5000)} {
			if err := write([]frame.Mode{frame.Create, frame.Replace}[i], want); err != nil {
				t.Fatal(err)
			}
			got, err := frametest.Read(t.Context(), file, frame.Selection{})
			if frametest.Equal(t, got, want); err != nil {
				t.Fatal(err)
			}
		}
		frametest.Fails(t, write(frame.Create, frametest.Movies()), frame.ErrExists, name+" is there already")
		if pending, err := file.Unfinished(t.Context(), ""); len(pending) > 0 || err != nil || file.Close() != nil {
			t.Errorf("%d loads are left, and %v", len(pending), err)
		}
	}
}
