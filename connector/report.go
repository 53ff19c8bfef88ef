package connector

import (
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

// Event is news of a running transfer: one of the types below.
type Event interface{ event() }

type (
	// Checking says that the source is being searched for values that the target would change.
	Checking struct{}
	// Planned comes before the first write. Its frames have estimated rows.
	Planned struct{ Plan frame.Plan }
	// Copied says that more rows of a frame have reached the target.
	Copied struct {
		Frame string
		Rows  int64
	}
	// Retrying says that something failed, and is tried again after a pause.
	Retrying struct {
		Err   error
		Pause time.Duration
	}
	// Committing says that all rows have arrived, and the target is checking and publishing them.
	Committing struct{}
)

func (Checking) event()   {}
func (Planned) event()    {}
func (Copied) event()     {}
func (Retrying) event()   {}
func (Committing) event() {}
