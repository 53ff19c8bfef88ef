package stream

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/stream/internal/mirror"
)

// What follows is for any stream that keeps a graph equal to a mirror.

var errNoRoom = frame.Errorf(frame.ErrUsage,
	"the stream needs folders for its working data: set Mirrors to store.Mirrors(folder), and Spool to store.Spool()")

// stepBatches is how many times the bytes of a batch the rows of one step may have.
const stepBatches = 8

func (c Config) mirrorLimits() mirror.Limits {
	bytes := cmp.Or(c.BatchBytes, connector.DefaultBatchBytes)
	return mirror.Limits{BatchRows: connector.DefaultBatchSize, BatchBytes: bytes, StepBytes: stepBatches * bytes}
}

// keptPlan is a stream's plan with some frames, as it takes a mirror's differences.
func keptPlan(plan frame.Plan, frames []frame.Frame) frame.Plan {
	plan.Mode, plan.Live, plan.Ops, plan.Frames = frame.Append, true, []frame.Op{frame.Patch, frame.Delete}, slices.Clone(frames)
	for i, f := range frames {
		plan.Frames[i] = f.Definition()
		plan.Frames[i].Origin, plan.Frames[i].Partial = plan.Origin, f.Partial
	}
	return plan
}

// checkFrames fails if one has been dropped, as the stream's load would make it again with no rows. Fit gives the stream's plan for them.
func checkFrames(
	ctx context.Context, target frame.Sink, namespace string, frames []frame.Frame, fit func(context.Context, []frame.Frame) (frame.Plan, error),
) error {
	holder, readable := target.(frame.Source)
	if !readable || target.Traits().Graph {
		return nil
	}
	plan, err := fit(ctx, frames)
	sel := frame.Selection{Namespace: namespace, Estimate: true}
	lists := map[frame.Kind]*[]string{frame.Vertex: &sel.Vertices, frame.Edge: &sel.Edges, frame.Table: &sel.Tables}
	for _, one := range plan.Frames {
		*lists[one.Kind] = append(*lists[one.Kind], one.Name)
	}
	if err == nil {
		_, err = holder.Frames(ctx, sel)
	}
	if errors.Is(err, frame.ErrUsage) { // a table that was there before is no frame
		return nil
	}
	return err
}

// standing is what a target stores with each write of a mirror's differences.
type standing struct {
	mirror.Mark
	// Deleted counts the rows of the stream's frames that the write is to delete.
	Deleted int64 `json:"deleted,omitempty"`
}

func standingAfter(m *mirror.Mirror, d mirror.Difference) standing {
	at := standing{Mark: m.Mark()}
	for _, counts := range d.Counts {
		at.Deleted += counts.Deleted
	}
	return at
}

// drifted reports whether the counts of the last write show that someone else has added or deleted rows of the stream's frames.
func (s standing) drifted(counts frame.Tally, frames []frame.Frame) bool {
	var sum frame.Counts
	for _, f := range frames {
		sum = sum.Plus(counts[f.Name])
	}
	return sum.Skipped > 0 || sum.Deleted != s.Deleted
}

// synced is what a sync has settled for the writes that follow it.
type synced struct {
	Origin string `json:"origin,omitempty"`
	// Shared names the frames that have others' rows too.
	Shared []string `json:"shared,omitempty"`
}

// syncWith makes the target equal to a mirror. Its source goes by a name, which gives the frames their origin.
func (c Config) syncWith(
	ctx context.Context, m *mirror.Mirror, name string, target frame.Sink, options ...connector.Option,
) (report connector.Report, settled synced, err error) {
	source, err := m.Graph(ctx, name)
	if err != nil {
		return report, settled, err
	}
	frames, err := source.Frames(ctx, frame.Selection{})
	if err != nil {
		return report, settled, err
	}
	watch := func(event connector.Event) {
		if planned, ok := event.(connector.Planned); ok {
			settled = synced{Origin: planned.Plan.Origin}
			for i, f := range frames {
				if planned.Plan.Frames[i].Mentioned {
					settled.Shared = append(settled.Shared, f.Name)
				}
			}
		}
	}
	options = append(options, connector.Mode(frame.Sync), connector.Namespace(c.Namespace), connector.OnMissing(frame.MissingSkip),
		connector.MaxDeletes(c.MaxDeletes), connector.AllowLoss(c.AllowLoss...), connector.Spool(c.Spool), connector.Progress(watch))
	if c.Force {
		options = append(options, connector.Force())
	}
	report, err = connector.Copy(ctx, source, target, options...)
	return report, settled, err
}

// countChanges keeps a run's counts in balance.
func countChanges(done frame.Tally, name string, c frame.Counts) {
	c.Produced = c.Written + c.Changed + c.Deleted + c.Unchanged + c.Rejected
	done.Add(name, c)
}

func withWaiting(notes []string, edges int64) []string {
	if edges == 0 {
		return notes
	}
	return append(slices.Clip(notes), "edges that wait for a missing vertex: "+humanize.Comma(edges))
}

// changesOf lists what has become of the rows of some frames, and then of any others.
func changesOf(frames []frame.Frame, counts frame.Tally) (changes []connector.Change) {
	names := frame.Names(frames)
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if !slices.Contains(names, name) && counts[name].Deleted > 0 {
			names = append(names, name)
		}
	}
	for _, name := range names {
		c := counts[name]
		changes = append(changes, connector.Change{Frame: name, Added: c.Written, Changed: c.Changed, Deleted: c.Deleted, Unchanged: c.Unchanged})
	}
	return changes
}
