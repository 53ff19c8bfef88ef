package analysis

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

const (
	// writeRows is the most vertices in one write, which in Neo4j is a transaction.
	writeRows  = 100_000
	abortLimit = time.Minute
)

// sinkOf is the source as a target that can find the very vertices that were read.
func sinkOf(source frame.Source) (frame.Sink, error) {
	if sink, writable := source.(frame.Sink); writable && sink.Traits().OwnIDs {
		return sink, nil
	}
	return nil, frame.Errorf(frame.ErrUnsupported, "--write works only on a store or Neo4j: copy the graph into a store, and analyze that")
}

// checkWrite refuses options that make no sense, or that would hide from checkOverwrites what it looks for.
func (r Request) checkWrite() error {
	usual := Request{Algorithms: r.Algorithms}.properties()
	for result, property := range r.WriteAs {
		if !slices.Contains(usual, result) {
			return frame.Errorf(frame.ErrUsage, "--write-as: %v", kit.Unknown("result", result, usual))
		} else if property == "" {
			return frame.Errorf(frame.ErrUsage, "--write-as gives %s no name", result)
		}
	}
	properties := r.properties()
	hides := func(excluded string) bool {
		return slices.ContainsFunc(properties, func(property string) bool { return strings.HasSuffix(excluded, "."+property) })
	}
	switch {
	case !r.Write && (r.Overwrite || len(r.WriteAs) > 0):
		return frame.Errorf(frame.ErrUsage, "--overwrite and --write-as need --write")
	case !slices.Equal(properties, kit.Naming{}.Distinct(properties)):
		return frame.Errorf(frame.ErrUsage, "--write-as gives two results the same name")
	case r.Write && (r.Selection.KeyOnlyEnds || slices.ContainsFunc(r.Selection.Exclude, hides)):
		return frame.Errorf(frame.ErrUsage,
			"--write must check whether the vertices already have %s: do not leave that out with --exclude or --key-only-ends",
			kit.Some(properties))
	}
	return nil
}

func (r Request) properties() []string { return frame.Frame{Columns: r.Columns()}.ColumnNames() }

// checkOverwrites refuses to set a property that an analysis has not made.
func (r Request) checkOverwrites(vertices []frame.Frame) error {
	usual := Request{Algorithms: r.Algorithms}.properties()
	for _, f := range vertices {
		for _, c := range f.Columns {
			switch at := slices.Index(r.properties(), c.PropertyName()); {
			case at < 0:
			case c.Role != frame.Value && !c.Role.Companion() || slices.Contains(f.Key, c.Name) || slices.Contains(f.Match, c.PropertyName()):
				return frame.Errorf(frame.ErrExists,
					"%s.%s identifies the vertices, and cannot be overwritten: write to another property with --write-as %s=NAME",
					f.Name, c.PropertyName(), usual[at])
			case !c.Derived && !r.Overwrite:
				return frame.Errorf(frame.ErrExists, "%s has the property %s already: write to another with --write-as %s=NAME, "+
					"or add --overwrite to replace its values", f.Name, c.PropertyName(), usual[at])
			}
		}
	}
	return nil
}

// write patches the vertices that were read. A live source must still be held.
func (r *Result) write(ctx context.Context, sink frame.Sink) error {
	plan := frame.Plan{
		ID: rand.Text(), Namespace: r.request.Selection.Namespace, Mode: frame.Update, Ops: []frame.Op{frame.Patch},
		IDsOf: sink.Traits().Address, Origin: fmt.Sprintf("analysis %q", r.request.properties()),
	}
	for _, s := range r.sets {
		f := r.request.resultsOf(s.frame)
		f.Name, f.Labels, f.Common = cmp.Or(s.frame.Wanted, f.Name), s.frame.Common, s.frame.Common
		f.Origin, f.Rows, f.Spec = plan.Origin, int64(s.count()), s.frame.Spec
		plan.Frames = append(plan.Frames, f)
	}
	plan, err := sink.Fit(ctx, plan)
	if err != nil {
		return err
	}
	w := writer{limit: writeRows}
	for batch := range r.Batches() {
		batch.Frame, batch.Op = plan.Frames[slices.Index(r.sets, r.sets.named(batch.Frame))].Name, frame.Patch
		batch.Rows.Retain()
		w.batches = append(w.batches, batch)
	}
	defer frame.Chunk{Batches: w.batches}.Release()
	w.load, err = sink.Begin(ctx, plan, func(reject frame.Reject) error {
		return frame.Errorf(frame.ErrData, "%s: %s: %s", reject.Frame, reject.Origin, reject.Reason)
	})
	if err != nil {
		return err
	}
	defer w.load.Close()
	outcome, err := w.run(ctx, r.Vertices)
	if err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortLimit)
		defer cancel()
		return errors.Join(err, w.load.Abort(ctx))
	}
	for _, counts := range outcome.Counts {
		r.Written += counts.Merged
	}
	if r.Properties = r.request.properties(); r.Written < r.Vertices {
		r.Notes = append(r.Notes, counted(int(r.Vertices-r.Written), "vertex was", "vertices were")+
			" deleted or lost a label meanwhile, so no result was written there")
	}
	return nil
}

// writer writes batches as one part, so that the cursor's counts tell where it stands.
type writer struct {
	load    frame.Load
	batches []frame.Batch
	limit   int64
}

func (w *writer) run(ctx context.Context, total int64) (frame.Outcome, error) {
	_, err := patiently(ctx, func() (struct{}, error) { return struct{}{}, w.writeRest(ctx, total) }, frame.ErrUnavailable)
	for stage := 0; stage < 2 && err == nil; stage++ {
		err = w.load.Seal(ctx, stage)
	}
	if err != nil {
		return frame.Outcome{}, err
	}
	return w.load.Commit(ctx)
}

func (w *writer) writeRest(ctx context.Context, total int64) error {
	at, err := w.load.Claim(ctx, "results")
	for err == nil && !at[0].Done {
		var from int64
		for _, counts := range at[0].Counts {
			from += counts.Produced
		}
		to := min(from+w.limit, total)
		chunk := w.slice(from, to)
		next := at[0].After(chunk)
		next.Position, next.Done = fmt.Append(nil, to), to == total
		at, err = w.load.Write(ctx, []frame.Cursor{next}, chunk.Batches)
		if chunk.Release(); errors.Is(err, frame.ErrTooLarge) && to-from > 1 {
			w.limit = (to - from) / 2
			at, err = w.load.Claim(ctx, "results")
		}
	}
	return err
}

// slice has a range of the rows, counted through all batches.
func (w *writer) slice(from, to int64) (chunk frame.Chunk) {
	for _, batch := range w.batches {
		rows := batch.Rows.NumRows()
		if from < rows && to > 0 {
			batch.Rows = batch.Rows.NewSlice(max(from, 0), min(to, rows))
			chunk.Batches = append(chunk.Batches, batch)
		}
		from, to = from-rows, to-rows
	}
	return chunk
}
