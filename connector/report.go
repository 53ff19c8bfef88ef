package connector

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/graphferry/graphferry/frame"
)

// Report is what a transfer did.
type Report struct {
	Namespace string        `json:"namespace,omitempty"`
	Mode      frame.Mode    `json:"mode"`
	Frames    []FrameReport `json:"frames"`
	// Changes are those of a sync.
	Changes []Change `json:"changes,omitempty"`
	// Losses are the allowed ones that happened.
	Losses []Loss   `json:"losses,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	// SourceChanged says that the source was written to meanwhile, so the copy is of no single moment.
	SourceChanged bool    `json:"source_changed"`
	Retries       int     `json:"retries"`
	Seconds       float64 `json:"seconds"`
}

// FrameReport accounts for the rows of one frame.
type FrameReport struct {
	Name string     `json:"name"`
	Kind frame.Kind `json:"kind"`
	frame.Counts
	Notes []string `json:"notes,omitempty"`
}

// Change is what a sync does to the rows of a frame. That may be another load's, whose edges go with deleted vertices.
type Change struct {
	Frame     string `json:"frame"`
	Added     int64  `json:"added"`
	Changed   int64  `json:"changed"`
	Deleted   int64  `json:"deleted"`
	Unchanged int64  `json:"unchanged"`
}

// changesOf lists a sync's frames, and then any others that lose rows.
func changesOf(plan frame.Plan, counts frame.Tally) (changes []Change) {
	if plan.Mode != frame.Sync {
		return nil
	}
	names := frame.Names(plan.Frames)
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if c := counts[name]; !slices.Contains(names, name) && c.Written+c.Deleted > 0 {
			names = append(names, name)
		}
	}
	for _, name := range names {
		c := counts[name]
		changes = append(changes, Change{name, c.Written, c.Changed, c.Deleted, c.Unchanged})
	}
	return changes
}

// Total adds up the frames of some kinds, or with none given all frames.
func (r Report) Total(kinds ...frame.Kind) (total frame.Counts) {
	for _, f := range r.Frames {
		if len(kinds) == 0 || slices.Contains(kinds, f.Kind) {
			total = total.Plus(f.Counts)
		}
	}
	return total
}

// finish completes the report of a load that has committed, and tells of it.
func (t *transfer) finish(outcome frame.Outcome) (err error) {
	r := &t.report
	r.Namespace, r.Mode, r.Seconds = t.plan.Namespace, t.plan.Mode, time.Since(t.started).Seconds()
	r.Losses, r.Notes = t.losses.counted(), append(r.Notes, outcome.Notes...)
	for _, table := range slices.Sorted(maps.Keys(t.ChangedBy)) {
		if t.mirrored != nil {
			r.Notes = append(r.Notes, t.mirrored.notes[table])
		}
	}
	r.Changes = changesOf(t.plan, outcome.Counts)
	for _, f := range t.plan.Frames {
		counts := outcome.Counts[f.Name]
		r.Frames = append(r.Frames, FrameReport{f.Name, f.Kind, counts, f.Notes})
		if !counts.Balanced() {
			err = fmt.Errorf("the transfer committed, but the row counts of %q do not add up: %+v", f.Name, counts)
		}
	}
	if err == nil && t.tell != nil {
		if err := t.tell(t.report); err != nil {
			return fmt.Errorf("%w: %w", errUntold, err)
		}
	}
	return err
}

var errUntold = errors.New("the copy is complete, but its report could not be written")
