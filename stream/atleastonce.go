package stream

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/journal"
)

// loads feeds a target that is not [frame.Traits.Live], such as xGT, at least once. Each batch is
// loaded, and then its offsets are committed to the group. It stores no plan.
type loads struct {
	stream *stream
	plan   frame.Plan
}

// asLoads is a stream's plan for such a target.
func asLoads(plan frame.Plan, target string) (frame.Plan, error) {
	plan.Live, plan.Origin, plan.Frames = false, "", slices.Clone(plan.Frames)
	for i, f := range plan.Frames {
		if f.Kind == frame.Edge && f.Partial {
			return plan, frame.Errorf(frame.ErrUnsupported, "%s cannot merge the edges of a stream: remove \"merge\" from %s in the model", target, f.Type)
		}
		plan.Frames[i].Partial, plan.Frames[i].LatestBy = false, ""
	}
	return plan, nil
}

func (loads) Close() error { return nil }

func (l loads) Claim(ctx context.Context, parts ...string) ([]frame.Cursor, error) {
	committed, err := l.stream.log.Committed(ctx, l.stream.memo.Group)
	cursors := make([]frame.Cursor, len(parts))
	for i, part := range parts {
		cursors[i].Part = part
	}
	for p, offset := range committed {
		if at := slices.Index(parts, p.String()); at >= 0 {
			cursors[at].Position, _ = json.Marshal(offset) // a number and text always encode
		}
	}
	return cursors, err
}

// Write loads the vertices that have properties first: the target cannot change one
// that it has, and refusing it then leaves no edge behind. Others are added if they are new.
func (l loads) Write(ctx context.Context, next []frame.Cursor, batches []frame.Batch) ([]frame.Cursor, error) {
	described, err := l.described(batches)
	defer frame.Chunk{Batches: described}.Release()
	if err != nil {
		return nil, err
	}
	first, err := l.load(ctx, frame.DuplicateSkipSame, described)
	if err != nil {
		return nil, err
	}
	second, err := l.load(ctx, frame.DuplicateSkip, batches)
	if err != nil {
		return nil, err
	}
	for _, batch := range batches {
		written := first[batch.Frame].Written + second[batch.Frame].Written
		next[0].Counts.Add(batch.Frame, frame.Counts{Written: written, Merged: batch.Rows.NumRows() - written})
	}
	offsets := journal.Offsets{}
	for p := range l.stream.cursors {
		if at := slices.IndexFunc(next, func(c frame.Cursor) bool { return c.Part == p.String() }); at >= 0 {
			var offset journal.Offset
			err = errors.Join(err, json.Unmarshal(next[at].Position, &offset))
			offsets[p] = offset
		}
	}
	return next, errors.Join(err, l.stream.log.Commit(ctx, l.stream.memo.Group, offsets))
}

func (l loads) described(batches []frame.Batch) (described []frame.Batch, err error) {
	for _, batch := range batches {
		if f, _ := frame.Find(l.plan.Frames, batch.Frame); f.Kind == frame.Vertex {
			rows, err := withProperties(f, batch.Rows)
			if err != nil {
				return described, err
			}
			described = append(described, frame.Batch{Frame: f.Name, Rows: rows})
		}
	}
	return described, nil
}

func withProperties(f frame.Frame, rows arrow.RecordBatch) (arrow.RecordBatch, error) {
	builder, fields := kit.NewBuilder(memory.DefaultAllocator, f), f.Fields()
	defer builder.Release()
	for row := range int(rows.NumRows()) {
		values, err := fields.Row(rows, row)
		if err == nil && len(kit.RowMap(fields, values)) > len(f.Key) {
			err = builder.Append(values)
		}
		if err != nil {
			return nil, err
		}
	}
	return builder.Batch(), nil
}

func (l loads) load(ctx context.Context, policy frame.OnDuplicate, batches []frame.Batch) (frame.Tally, error) {
	if (frame.Chunk{Batches: batches}).Rows() == 0 {
		return nil, nil
	}
	plan := l.plan
	plan.ID, plan.OnDuplicate, plan.Memo = rand.Text(), policy, nil
	load, err := l.stream.target.Begin(ctx, plan, func(r frame.Reject) error {
		return frame.Errorf(frame.ErrData, "%s refuses a row of %s, and cannot change a vertex that it has: %s", l.stream.target.Traits().Name, r.Frame,
			r.Reason)
	})
	if err != nil {
		return nil, err
	}
	defer load.Close()
	for stage := range frame.Edge.Stage() + 1 {
		own := slices.DeleteFunc(slices.Clone(batches), func(b frame.Batch) bool {
			f, _ := frame.Find(plan.Frames, b.Frame)
			return f.Kind.Stage() != stage
		})
		at, err := load.Claim(ctx, rand.Text())
		if err == nil {
			_, err = load.Write(ctx, []frame.Cursor{at[0].After(frame.Chunk{Batches: own})}, own)
		}
		if err == nil {
			err = load.Seal(ctx, stage)
		}
		if err != nil {
			return nil, err
		}
	}
	outcome, err := load.Commit(ctx)
	return outcome.Counts, err
}
