package store_test

import (
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/store"
)

func TestClearedFramesAreFilledAgainAndKeepTheirViews(t *testing.T) {
	path, ctx, movies := tempPath(t), t.Context(), frametest.Movies()
	s, err := store.Open(ctx, path)
	step := func(failure error) {
		t.Helper()
		if failure != nil {
			t.Fatal(failure)
		}
	}
	step(err)
	movies[3].Name = "acting" // so that its type is a view
	for _, mode := range []frame.Mode{frame.Create, frame.Append} {
		_, err = frametest.Write(ctx, memory.DefaultAllocator, s, frame.Plan{Mode: mode}, movies, nil)
		if step(err); mode == frame.Create {
			frametest.Fails(t, s.ClearFrames(ctx, "", "Movie"), frame.ErrConflict, ": acting")
			step(s.ClearFrames(ctx, "", "Movie", "acting", "Person", "KNOWS"))
		}
	}
	frametest.Fails(t, s.DropFrames(ctx, "", "Person", "KNOWS"), frame.ErrConflict, ": acting")
	step(s.DropFrames(ctx, "", "KNOWS"))
	step(s.Close())

	s = open(t, path)
	got, err := frametest.Read(ctx, s, frame.Selection{})
	step(err)
	frametest.Equal(t, got, slices.Delete(movies, 2, 3))
	if count, err := s.Count(ctx, "", "ACTED_IN"); count != 2 {
		t.Errorf("the view has %d rows: %v", count, err)
	}
}
