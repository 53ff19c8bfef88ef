package cli

import (
	"slices"
	"sync"
	"time"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/stream"
)

// soFar is how far a run has got. It does not say what the target keeps of that.
type soFar struct {
	Rows     int64        `json:"rows"`
	Rejected int64        `json:"rejected"`
	Retries  int          `json:"retries"`
	Frames   []frameSoFar `json:"frames,omitempty"`
	Stream   *streamSoFar `json:"stream,omitempty"`
}

type frameSoFar struct {
	Name     string     `json:"name"`
	Kind     frame.Kind `json:"kind"`
	Rows     int64      `json:"rows"`
	Expected int64      `json:"expected,omitempty"`
	// Delivered counts the rows that have gone on from a temporary store to the target.
	Delivered int64 `json:"delivered,omitempty"`
}

type streamSoFar struct {
	Name     string       `json:"name"`
	Lag      int64        `json:"lag"`
	Messages frame.Counts `json:"messages"`
}

// counts are all that a tally knows.
type counts struct {
	soFar
	rejectsFile string
	// total is that of the report, once there is one.
	total *frame.Counts
	// waiting says that a stream is waiting for a server, and advanced is when it last wrote a batch or had nothing to do.
	waiting  bool
	advanced time.Time
}

// tally follows a run, for --json and the metrics. It is safe for concurrent use.
type tally struct {
	mu      sync.Mutex
	counts  counts
	byFrame map[string]int
}

func (t *tally) update(change func(*counts)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.counts)
}

func (t *tally) now() (now counts) {
	t.update(func(c *counts) { now = *c; now.Frames = slices.Clone(c.Frames) })
	return now
}

func (t *tally) event(event connector.Event) {
	t.update(func(c *counts) {
		switch event := event.(type) {
		case connector.Planned: // again, if a copy starts anew
			c.Rows, c.Frames, t.byFrame = 0, nil, map[string]int{}
			for i, f := range event.Plan.Frames {
				c.Frames, t.byFrame[f.Name] = append(c.Frames, frameSoFar{Name: f.Name, Kind: f.Kind, Expected: f.Rows}), i
			}
		case connector.Copied:
			c.Rows += event.Rows
			if at, planned := t.byFrame[event.Frame]; planned {
				c.Frames[at].Rows += event.Rows
			}
		case connector.Delivered:
			if at, planned := t.byFrame[event.Frame]; planned {
				c.Frames[at].Delivered += event.Rows
			}
		case connector.Retrying:
			c.Retries++
		}
	})
}

func (t *tally) status(status stream.Status) {
	t.update(func(c *counts) {
		wrote := c.Stream != nil && status.Messages != c.Stream.Messages
		if c.waiting = status.Outage != nil; c.waiting {
			c.Retries++
		} else if status.Loading {
			c.Rows = status.Loaded
		} else if wrote || status.Lag == 0 {
			c.advanced = time.Now()
		}
		if status.Name != "" {
			c.Stream = &streamSoFar{status.Name, status.Lag, status.Messages}
		}
	})
}

func (t *tally) reported(report connector.Report) {
	t.update(func(c *counts) {
		c.total = new(report.Total())
		c.Rows, c.Rejected = max(c.Rows, c.total.Produced), max(c.Rejected, c.total.Rejected)
	})
}

func (t *tally) printedRow() { t.update(func(c *counts) { c.Rows++ }) }
