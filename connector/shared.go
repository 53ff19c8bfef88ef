package connector

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/durable"
)

// Shared is one process's hold on a transfer that several carry out. Rows go straight from the
// source to the target. The plan, the parts and the rejects are in a folder that all processes see, which may be in a bucket.
//
// The steps are Prepare; CheckPart for each part, if the [Outline] asks for that; Begin; CopyPart
// for the parts of stage 0; Seal; CopyPart for the others; and Commit, or after a failure Leave.
// Any process may take any step, and take it again if the last one that did was lost.
type Shared struct {
	options []Option
	folder  string
	source  frame.Source
	target  frame.Sink

	mu    sync.Mutex
	saved *sharedPlan
	// page has the parts from pageStart on.
	page      []frame.Part
	pageStart int
}

// Outline is all that a scheduler needs to know of a shared transfer. It holds nothing of the data.
type Outline struct {
	// Parts counts those of each stage. They are numbered from 0, through both.
	Parts [2]int `json:"parts"`
	// InOrder says, for each stage, that a part must be finished before the next one starts.
	InOrder [2]bool `json:"in_order"`
	// Check says that each part must be searched for losses before any is written.
	Check bool `json:"check,omitempty"`
}

const (
	// sharedFormat is the version of a shared transfer's folder.
	sharedFormat = 1
	// pageParts is how many parts share a file, and a folder.
	pageParts = 1000

	planFile   = "plan.json"
	begunFile  = "begun"
	reportFile = "report.json"
	partsDir   = "parts"
)

// sharedPlan is a prepared transfer, but for its parts.
type sharedPlan struct {
	Format  int        `json:"format"`
	Outline Outline    `json:"outline"`
	Plan    frame.Plan `json:"plan"`
	// Selection and Frames are the scan's. The selection's query is in each process's options.
	Selection frame.Selection `json:"selection"`
	Frames    []frame.Frame   `json:"frames"`
	// Ends names the source and the target, and Version is the source's own.
	Ends    [2]string `json:"ends"`
	Version string    `json:"version,omitempty"`
	// Changed says that the source was written to while it was described.
	Changed bool `json:"changed,omitempty"`
	// CheckKeys says that the target checks none, so Commit must.
	CheckKeys bool      `json:"check_keys,omitempty"`
	Started   time.Time `json:"started"`
}

// NewShared takes hold of the transfer in a folder. Each process gives the same endpoints and options.
// Of [Rejects] only the limit counts: see [SharedRejects]. A [Spool] gets no rows, only the keys of a target that checks none.
func NewShared(folder string, source frame.Source, target frame.Sink, options ...Option) (*Shared, error) {
	if target.Traits().Exclusive {
		return nil, frame.Errorf(frame.ErrUnsupported, "only one process at a time can write to %s", target.Traits().Name)
	}
	options = append(slices.Clip(options), func(s *settings) { s.Plan.Shared = true })
	_, err := newSettings(options)
	return &Shared{options: options, folder: folder, source: source, target: target}, err
}

func (s *Shared) path(names ...string) string { return durable.Join(s.folder, names...) }

// partDir is where all that is known of one part is.
func partDir(folder string, part int) string {
	return durable.Join(folder, partsDir, fmt.Sprint(part/pageParts), fmt.Sprint(part))
}

func (s *Shared) pagePath(start int) string {
	return s.path(partsDir, fmt.Sprint(start/pageParts, ".json"))
}

func (s *Shared) ends() [2]string { return [2]string{s.source.Name(), s.target.Traits().Address} }

// alone takes a step while no other process takes one that concerns the whole load.
func (s *Shared) alone(ctx context.Context, step func() error) error {
	return durable.Alone(ctx, s.folder, step)
}

func readSharedPlan(folder string) (*sharedPlan, error) {
	saved, found, err := durable.Read[sharedPlan](durable.Join(folder, planFile))
	switch {
	case err != nil || !found:
		return nil, err
	case saved.Format != sharedFormat:
		return nil, frame.Errorf(frame.ErrUnsupported, "the transfer was prepared by another version of graphferry: run the same on every machine")
	}
	return &saved, nil
}

// SharedPlan is the plan of the shared transfer in a folder, once that is prepared.
func SharedPlan(folder string) (plan frame.Plan, prepared bool, err error) {
	saved, err := readSharedPlan(folder)
	if saved == nil {
		return plan, false, err
	}
	return saved.Plan, true, nil
}

// prepared sets a transfer up as Prepare left it, for one step.
func (s *Shared) prepared() (*transfer, *sharedPlan, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.saved == nil {
		saved, err := readSharedPlan(s.folder)
		if saved == nil {
			return nil, nil, cmp.Or(err, frame.Errorf(frame.ErrNotFound, "%s has no prepared transfer", s.folder))
		}
		if here := s.ends(); here != saved.Ends {
			return nil, nil, frame.Errorf(frame.ErrUsage,
				"the transfer is from %s to %s, but on this machine from %s to %s: give every machine the same endpoints",
				saved.Ends[0], saved.Ends[1], here[0], here[1])
		}
		s.saved = saved
	}
	t, err := newTransfer(s.source, s.target, s.options)
	selection := s.saved.Selection
	selection.Query = t.Selection.Query
	t.plan, t.scan = s.saved.Plan, t.scanOf(selection, s.saved.Frames)
	t.started = s.saved.Started
	if t.follow(); t.plan.Merging() {
		t.source = byStage{s.source}
	}
	return t, s.saved, err
}

func (s *Shared) savePages(parts []frame.Part) error {
	start := 0
	for page := range slices.Chunk(parts, pageParts) {
		if err := durable.Share(s.pagePath(start), page); err != nil {
			return err
		}
		start += pageParts
	}
	return nil
}

func (s *Shared) part(number int) (_ frame.Part, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if start := number - number%pageParts; s.page == nil || s.pageStart != start {
		s.pageStart = start
		s.page, _, err = durable.Read[[]frame.Part](s.pagePath(start))
	}
	if at := number - s.pageStart; err == nil && at >= 0 && at < len(s.page) {
		return s.page[at], nil
	}
	return frame.Part{}, cmp.Or(err, frame.Errorf(frame.ErrNotFound, "%s has no task %d", s.folder, number))
}

// attach joins the load that Begin has started.
func (t *transfer) attach(ctx context.Context, reject func(frame.Reject) error) (*leg, error) {
	l := t.firstLeg(t.target, t.plan)
	l.plan.Attach = true
	return l, l.begin(ctx, reject)
}
