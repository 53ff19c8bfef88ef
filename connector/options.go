package connector

import (
	"io"
	"time"

	"github.com/graphferry/graphferry/frame"
)

// The defaults and limits of a transfer.
const (
	DefaultBatchSize  = 20_000
	MaxBatchSize      = 10_000_000
	DefaultBatchBytes = 16 << 20
	DefaultParallel   = 2
	MaxParallel       = 64
	DefaultRetries    = 5
	DefaultPause      = 500 * time.Millisecond
	// Unlimited lets [Rejects] accept any number.
	Unlimited = -1
)

// Option changes a transfer.
type Option func(*settings)

type settings struct {
	selection     frame.Selection
	plan          frame.Plan // all but the frames
	frameNames    map[string]string
	columnNames   map[string]string
	shapes        map[string]shape
	mappings      map[string]map[string]string
	batchRows     int
	batchBytes    int
	parallel      int
	maxRate       int
	retries       int
	firstPause    time.Duration
	stallLimit    *time.Duration
	maxRejects    int64
	rejects       io.Writer
	allowedLosses []string
	progress      func(Event)
	openSpool     frame.OpenSpool
	resumable     bool
	resume        bool
}

func newSettings(options []Option) (settings, error) {
	s := settings{
		selection:  frame.Selection{Where: map[string]string{}, Keys: map[string][]string{}},
		plan:       frame.Plan{Mode: frame.Create},
		frameNames: map[string]string{}, columnNames: map[string]string{},
		shapes: map[string]shape{}, mappings: map[string]map[string]string{},
		batchRows: DefaultBatchSize, batchBytes: DefaultBatchBytes, parallel: DefaultParallel,
		retries: DefaultRetries, firstPause: DefaultPause,
		progress: func(Event) {},
	}
	for _, option := range options {
		option(&s)
	}
	if s.maxRate > 0 {
		s.batchRows = min(s.batchRows, max(1, s.maxRate/10)) // small steps keep the rate even
	}
	return s, s.check()
}

func (s settings) check() error {
	switch sel := s.selection; {
	case s.batchRows < 1 || s.batchRows > MaxBatchSize:
		return frame.Errorf(frame.ErrUsage, "the batch size must be 1 to %d", MaxBatchSize)
	case s.parallel < 1 || s.parallel > MaxParallel:
		return frame.Errorf(frame.ErrUsage, "the number of parallel parts must be 1 to %d", MaxParallel)
	case s.maxRate < 0 || s.retries < 0 || sel.Sample < 0 || s.batchBytes < 1 || s.maxRejects < Unlimited:
		return frame.Errorf(frame.ErrUsage, "a rate, size or count cannot be negative")
	case s.stallLimit != nil && *s.stallLimit < 0:
		return frame.Errorf(frame.ErrUsage, "the stall limit cannot be negative")
	case s.maxRejects != 0 && s.rejects == nil:
		return frame.Errorf(frame.ErrUsage, "rejected rows need somewhere to go")
	case sel.Query.Text != "" && (!sel.All() || len(sel.Where) > 0):
		return frame.Errorf(frame.ErrUsage, "a query selects by itself: leave out labels, types, tables and conditions")
	}
	return nil
}

// Vertices selects labels, or vertex frames.
func Vertices(labels ...string) Option {
	return func(s *settings) { s.selection.Vertices = append(s.selection.Vertices, labels...) }
}

// Edges selects relationship types, or edge frames. They bring the vertices at their ends.
func Edges(types ...string) Option {
	return func(s *settings) { s.selection.Edges = append(s.selection.Edges, types...) }
}

// Tables selects tables.
func Tables(names ...string) Option {
	return func(s *settings) { s.selection.Tables = append(s.selection.Tables, names...) }
}

// Views has a database's views described along with all its tables.
func Views() Option { return func(s *settings) { s.selection.Views = true } }

// KeyOnlyEnds makes edges bring only the keys of end vertices that are not selected. See also [AsEdges].
func KeyOnlyEnds() Option { return func(s *settings) { s.selection.KeyOnlyEnds = true } }

// Exclude leaves out "Name", with its edges, "Name.property" or "*.property".
func Exclude(names ...string) Option {
	return func(s *settings) { s.selection.Exclude = append(s.selection.Exclude, names...) }
}

// Where keeps the rows of a label, type or table that meet a condition in the
// source's language. In Cypher the node is n and the relationship r.
func Where(name, condition string) Option {
	return func(s *settings) {
		if earlier, ok := s.selection.Where[name]; ok {
			s.selection.Where[name] = "(" + earlier + "\n) AND (" + condition + "\n)"
		} else {
			s.selection.Where[name] = condition
		}
	}
}

// Query selects a query's result.
func Query(query frame.Query) Option { return func(s *settings) { s.selection.Query = query } }

// Key names the properties that the rows of a label, type or table are known by from one load to the next.
func Key(name string, properties ...string) Option {
	return func(s *settings) { s.selection.Keys[name] = properties }
}

// MarkerLabels sets labels aside, so that they get no frame and merge none.
func MarkerLabels(labels ...string) Option {
	return func(s *settings) { s.selection.MarkerLabels = append(s.selection.MarkerLabels, labels...) }
}

// FramePerLabel gives xgt_connector's layout: a frame for each label, with a copy of each of its nodes.
func FramePerLabel() Option { return func(s *settings) { s.selection.FramePerLabel = true } }

// Sample copies that many rows of each frame, and the ends of those edges.
func Sample(rows int) Option { return func(s *settings) { s.selection.Sample = rows } }

// SourceNamespace is the namespace to read from.
func SourceNamespace(name string) Option { return func(s *settings) { s.selection.Namespace = name } }

// Namespace is the namespace to write to. For a [Connector] it is the engine's, in both directions.
func Namespace(name string) Option { return func(s *settings) { s.plan.Namespace = name } }

// Rename gives a frame another name in the target. Its labels or type stay.
func Rename(from, to string) Option { return func(s *settings) { s.frameNames[from] = to } }

// RenameColumn renames "Frame.column", or "column" in every frame, such as neo4j_id.
func RenameColumn(from, to string) Option { return func(s *settings) { s.columnNames[from] = to } }

// Mode says how to treat what the target holds. The default is [frame.Create].
func Mode(mode frame.Mode) Option { return func(s *settings) { s.plan.Mode = mode } }

// OnDuplicate says what becomes of a row whose key is known. By default it is rejected.
func OnDuplicate(policy frame.OnDuplicate) Option {
	return func(s *settings) { s.plan.OnDuplicate = policy }
}

// OnMissing says what becomes of an edge whose end is no known vertex. By default it is rejected.
func OnMissing(policy frame.OnMissing) Option { return func(s *settings) { s.plan.OnMissing = policy } }

// Index asks Neo4j or the store for an index on properties of a label or relationship type.
func Index(name string, properties ...string) Option {
	return func(s *settings) {
		s.plan.Indexes = append(s.plan.Indexes, frame.Index{On: name, Properties: properties})
	}
}

// KeepIDs gives each node in a graph database the id that its vertex had, such as neo4j_id, as a property.
func KeepIDs() Option { return func(s *settings) { s.plan.KeepIDs = true } }

// Force lets [frame.Replace] drop other frames that are in its way.
func Force() Option { return func(s *settings) { s.plan.Force = true } }

// BatchSize caps the rows of a batch. One means a row at a time.
func BatchSize(rows int) Option { return func(s *settings) { s.batchRows = rows } }

// BatchBytes caps the size of a batch. A single row may be larger.
func BatchBytes(bytes int) Option { return func(s *settings) { s.batchBytes = bytes } }

// Parallel is how many parts are read at once.
func Parallel(parts int) Option { return func(s *settings) { s.parallel = parts } }

// MaxRate caps the rows read in a second. Zero is no cap.
func MaxRate(rows int) Option { return func(s *settings) { s.maxRate = rows } }

// Retries is how often a part is tried again without making progress, and the
// pause before the first of those tries. Each pause is about twice the last.
func Retries(count int, firstPause time.Duration) Option {
	return func(s *settings) { s.retries, s.firstPause = count, firstPause }
}

// StallLimit is how long a server may neither answer a call nor be seen at work on it, before
// the connection counts as lost. Zero waits for ever. Without it the context's limit holds,
// which is also that of opening a back end and of its own calls: see [frame.WithStallLimit].
func StallLimit(limit time.Duration) Option { return func(s *settings) { s.stallLimit = &limit } }

// Rejects writes each rejected row to w as a line of JSON, and stops the transfer
// once there are more than limit. Without it, the first bad row stops the transfer.
func Rejects(w io.Writer, limit int64) Option {
	return func(s *settings) { s.rejects, s.maxRejects = w, limit }
}

// AllowLoss accepts changes to values: kinds such as "float32", columns as "Frame.column", or "all".
func AllowLoss(what ...string) Option {
	return func(s *settings) { s.allowedLosses = append(s.allowedLosses, what...) }
}

// Progress calls report for each event, one at a time. It should return quickly.
func Progress(report func(Event)) Option { return func(s *settings) { s.progress = report } }

// Estimate makes [Describe] answer quickly, from counts and samples. Such schemas cannot be copied.
func Estimate() Option { return func(s *settings) { s.selection.Estimate = true } }
