package connector

import (
	"fmt"
	"slices"
	"time"

	"github.com/graphferry/graphferry/frame"
)

// Report is what a transfer did.
type Report struct {
	Namespace string        `json:"namespace,omitempty"`
	Mode      frame.Mode    `json:"mode"`
	Frames    []FrameReport `json:"frames"`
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

// Total adds up the frames of some kinds, or with none given all frames.
func (r Report) Total(kinds ...frame.Kind) (total frame.Counts) {
	for _, f := range r.Frames {
		if len(kinds) == 0 || slices.Contains(kinds, f.Kind) {
			total = total.Plus(f.Counts)
		}
	}
	return total
}

func (t *transfer) finish(outcome frame.Outcome, elapsed time.Duration) (report Report, err error) {
	report = t.report
	report.Namespace, report.Mode, report.Seconds = t.plan.Namespace, t.plan.Mode, elapsed.Seconds()
	report.Losses, report.Notes = t.losses.counted(), append(report.Notes, outcome.Notes...)
	for _, f := range t.plan.Frames {
		counts := outcome.Counts[f.Name]
		report.Frames = append(report.Frames, FrameReport{f.Name, f.Kind, counts, f.Notes})
		if !counts.Balanced() {
			err = fmt.Errorf("the transfer committed, but the rows of %q do not add up: %+v", f.Name, counts)
		}
	}
	return report, err
}
