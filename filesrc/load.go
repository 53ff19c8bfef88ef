package filesrc

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/filesys"
	"github.com/graphferry/graphferry/internal/lib/staged"
)

const (
	stagingName = ".graphferry-loads"
	stateSuffix = ".cursor"
)

// load keeps the pieces of its files in a hidden folder, until Commit joins them.
type load struct {
	*staged.Load
	files    *Files
	plan     frame.Plan
	places   map[string]int // of the frames in the plan
	encoders []encoder
	// parts has a *heldPart for each that was claimed, by its name.
	parts    sync.Map
	mostHeld int64
}

// state is where a part stands.
type state struct {
	staged.Part
	// Sizes are those of the part's streams, by the frame's place in the plan. Bytes past them do not count.
	Sizes map[int]int64 `json:"sizes"`
	// Pieces has where each starts and ends in those. What lies between them is rows that wait to be encoded, in Arrow's format.
	Pieces map[int][][2]int64 `json:"pieces,omitempty"`
}

func digest(text string) string { return fmt.Sprintf("%.10x", sha256.Sum256([]byte(text))) }

func (s *Files) staging(ctx context.Context) (staged.Area, error) {
	d, err := s.place(ctx)
	root := filesys.Join(d.dir, stagingName)
	if d.only != "" {
		root += "-" + digest(d.only)
	}
	return staged.Area{
		FS: s.fsys, Root: root, NameOf: digest, Committed: s.isCommitted, End: s.discard,
		PartFiles: func(part string) (string, string) {
			return digest(part) + stateSuffix, digest(part) + stateSuffix + ".lock"
		},
		NewState: func() staged.State { return &state{Sizes: map[int]int64{}, Pieces: map[int][][2]int64{}} },
	}, err
}

// discard cannot take back a commit that was cut short, so it finishes that.
func (s *Files) discard(ctx context.Context, loadDir string, forget func() error) error {
	err := s.finishPublications(ctx, filesys.Dir(loadDir))
	if err == nil {
		err = errors.Join(forget(), filesys.RemoveAll(ctx, s.fsys, loadDir))
		_ = s.fsys.Remove(ctx, filesys.Dir(loadDir)) // which stays while it has other loads
	}
	return err
}

// Unfinished lists the loads that were begun here, and have not ended.
func (s *Files) Unfinished(ctx context.Context, _ string) ([]frame.Pending, error) {
	area, err := s.staging(ctx)
	if err != nil {
		return nil, err
	}
	return area.Unfinished(ctx)
}

// Begin starts a load, or attaches to the unfinished one that has the plan's ID.
// Starting discards the unfinished loads of the same frames.
func (s *Files) Begin(ctx context.Context, plan frame.Plan, _ func(frame.Reject) error) (frame.Load, error) {
	d, err := s.place(ctx)
	if err != nil {
		return nil, err
	}
	l := &load{files: s, plan: plan, places: map[string]int{}, mostHeld: mostHeldForText}
	if d.format == Parquet {
		l.mostHeld = mostHeldBytes
	} else if filesys.IsBucket(s.fsys) {
		l.mostHeld = mostHeldForBucket
	}
	for i, f := range plan.Frames {
		l.places[f.Name], l.encoders = i, append(l.encoders, newEncoder(s.config.Allocator, f.Definition(), d))
	}
	area, err := s.staging(ctx)
	if err == nil {
		l.Load, err = area.Begin(ctx, plan, s.shown())
	}
	if err != nil {
		return nil, err
	}
	return l, nil
}

func (l *load) stream(part string, frame int) string {
	return l.State(fmt.Sprint(digest(part), "-", frame, ".arrows"))
}

// stage adds some rows of a frame to a part's stream.
func (l *load) stage(ctx context.Context, at *state, frame int, h *heldRows) (err error) {
	from, encodes := at.Sizes[frame], l.encoders[frame].worthEncoding(h)
	at.Sizes[frame], err = filesys.Append(ctx, l.files.fsys, l.stream(at.Cursor.Part, frame), from, 0o666, func(w io.Writer) (err error) {
		if encodes {
			return l.encoders[frame].encode(w, h.batches)
		}
		stream := ipc.NewWriter(w, ipc.WithSchema(h.batches[0].Schema()), ipc.WithAllocator(l.files.config.Allocator))
		for _, rows := range h.batches {
			err = errors.Join(err, stream.Write(rows))
		}
		return errors.Join(err, stream.Close())
	})
	switch pieces := at.Pieces[frame]; {
	case !encodes:
	case len(pieces) > 0 && pieces[len(pieces)-1][1] == from && l.encoders[frame].runsOn():
		pieces[len(pieces)-1][1] = at.Sizes[frame]
	default:
		at.Pieces[frame] = append(pieces, [2]int64{from, at.Sizes[frame]})
	}
	return err
}
