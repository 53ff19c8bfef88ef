package connector

import (
	"cmp"
	"io"
	"maps"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// Request is all that a transfer is asked for, as plain data. Options fill it, and so do the command's
// flags, the gRPC message and the input of a workflow. Each field has the meaning of its option.
type Request struct {
	Selection frame.Selection
	// Plan has all but the frames.
	Plan                   frame.Plan
	Renames, ColumnRenames map[string]string
	// AsVertices has the key of each table that becomes vertices, and AsEdges the ends of each that becomes edges.
	AsVertices map[string][]string
	AsEdges    map[string][]frame.End
	Mappings   map[string]map[string]string
	AllowLoss  []string
	// ChangedBy has, by table, the column that grows when a row changes.
	ChangedBy map[string]string `json:",omitempty"`

	Limits
	Resumable bool `json:",omitzero"`
	Resume    bool `json:",omitzero"`
	Afresh    bool `json:",omitzero"`
	Exact     bool `json:",omitzero"`
}

// Limits are the parts of a request that have no say in the graph that it makes.
type Limits struct {
	MaxRejects                            int64
	BatchSize, Parallel, MaxRate, Retries int

	BatchBytes int            `json:",omitzero"`
	FirstPause time.Duration  `json:",omitzero"`
	StallLimit *time.Duration `json:",omitzero"`
}

// DefaultRequest is what a transfer with no options asks for.
func DefaultRequest() Request {
	return Request{
		Selection: frame.Selection{Where: map[string]string{}, Keys: map[string][]string{}},
		Plan:      frame.Plan{Mode: frame.Create},
		Renames:   map[string]string{}, ColumnRenames: map[string]string{},
		AsVertices: map[string][]string{}, AsEdges: map[string][]frame.End{}, Mappings: map[string]map[string]string{},
		Limits: Limits{
			BatchSize: DefaultBatchSize, BatchBytes: DefaultBatchBytes, Parallel: DefaultParallel, Retries: DefaultRetries, FirstPause: DefaultPause,
		},
	}
}

// RequestOf checks options, and returns what they ask for.
func RequestOf(options ...Option) (Request, error) {
	s := apply(options)
	return s.Request, s.Check()
}

// With asks for a whole request, in the place of what earlier options have asked for.
func With(r Request) Option {
	return func(s *settings) {
		s.Request = r
		s.BatchBytes, s.FirstPause = cmp.Or(r.BatchBytes, DefaultBatchBytes), cmp.Or(r.FirstPause, DefaultPause)
		s.Selection.Where, s.Selection.Keys = ownCopy(r.Selection.Where), ownCopy(r.Selection.Keys)
		s.Renames, s.ColumnRenames = ownCopy(r.Renames), ownCopy(r.ColumnRenames)
		s.AsVertices, s.AsEdges, s.Mappings = ownCopy(r.AsVertices), ownCopy(r.AsEdges), ownCopy(r.Mappings)
	}
}

// ownCopy is a map that later options can add to.
func ownCopy[V any](from map[string]V) map[string]V {
	own := map[string]V{}
	maps.Copy(own, from)
	return own
}

// Check refuses a request that makes no sense.
func (r Request) Check() error {
	switch sel := r.Selection; {
	case r.BatchSize < 1 || r.BatchSize > MaxBatchSize:
		return frame.Errorf(frame.ErrUsage, "the batch size must be 1 to %d", MaxBatchSize)
	case r.Parallel < 1 || r.Parallel > MaxParallel:
		return frame.Errorf(frame.ErrUsage, "--parallel must be 1 to %d", MaxParallel)
	case r.MaxRate < 0 || r.Retries < 0 || sel.Sample < 0 || r.BatchBytes < 1 || r.MaxRejects < Unlimited:
		return frame.Errorf(frame.ErrUsage, "--max-rate, --retries, --sample and --max-rejects cannot be negative, and --batch-bytes must be above 0")
	case r.StallLimit != nil && *r.StallLimit < 0:
		return frame.Errorf(frame.ErrUsage, "the stall limit cannot be negative")
	case sel.Query.Text != "" && (!sel.All() || len(sel.Where) > 0):
		return frame.Errorf(frame.ErrUsage, "a query cannot be combined with --vertices, --edges, --tables or --where: select the rows in the query")
	case len(r.ChangedBy) > 0 && (r.Plan.Mode != frame.Sync || sel.Sample > 0):
		return frame.Errorf(frame.ErrUsage, "--changed-by needs --mode sync, and cannot be combined with a sample")
	case r.Resume && r.Afresh:
		return frame.Errorf(frame.ErrUsage, "give --resume or --afresh, not both")
	}
	_, err := kit.MostDeletes(r.Plan.MaxDeletes, 0)
	return err
}

// settings are a request, and the parts of a transfer's options that stay in one process.
type settings struct {
	Request
	rejects   io.Writer
	onReject  func(frame.Reject) error
	progress  func(Event)
	tell      func(Report) error
	openSpool frame.OpenSpool
	stream    string
	// holder is the target as a source, if it is one, to learn its types from.
	holder frame.Source
}

func apply(options []Option) settings {
	s := settings{Request: DefaultRequest(), progress: func(Event) {}}
	for _, option := range options {
		option(&s)
	}
	return s
}

func newSettings(options []Option) (settings, error) {
	s := apply(options)
	if s.Resumable = s.Resumable || s.Resume; s.MaxRate > 0 {
		s.BatchSize = min(s.BatchSize, max(1, s.MaxRate/10)) // small steps keep the rate even
	}
	if s.MaxRejects != 0 && s.rejects == nil && s.onReject == nil {
		return s, cmp.Or(s.Check(), frame.Errorf(frame.ErrUsage,
			"rejected rows need somewhere to go: give connector.Rejects a writer, or use connector.OnReject"))
	}
	return s, s.Check()
}
