package stream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/journal"
	"github.com/graphferry/graphferry/model"
	"github.com/graphferry/graphferry/stream/internal/mirror"
)

// logPart names the one cursor of a database's stream.
const logPart = "log"

// idleEvery is how often the place moves on while the log has only changes to other tables.
const idleEvery = 10 * time.Second

// place is the position of that cursor. The zero value says that the graph may be anything.
type place struct {
	standing
	Log journal.Place `json:"log"`
}

// follow is a follower's side of the target.
type follow struct {
	load frame.Load
	plan frame.Plan
	// names has the name in the plan of each frame of the rules.
	names  map[string]string
	cursor frame.Cursor
	at     place
	// wroteAt is when the cursor last moved, and tried counts the rows of the last round's largest step.
	wroteAt time.Time
	tried   int
}

// begin opens the target for some frames, and fences off any other process of the stream.
func (f *follower) begin(ctx context.Context, frames []frame.Frame) error {
	plan, err := f.fit(ctx, frames)
	if err != nil {
		return err
	}
	load, err := f.target.Begin(ctx, plan, refuse)
	if err != nil {
		return err
	}
	if f.load != nil {
		_ = f.load.Close() // all that it wrote is committed
	}
	f.load, f.plan, f.names, f.at = load, plan, map[string]string{}, place{}
	for i, one := range frames {
		f.names[one.Name] = plan.Frames[i].Name
	}
	claimed, err := load.Claim(ctx, logPart)
	if err != nil {
		return err
	} else if f.cursor = claimed[0]; f.cursor.Position == nil {
		return nil
	}
	return json.Unmarshal(f.cursor.Position, &f.at)
}

// resume goes on from the target's place, until the log is read or has become [journal.ErrStale].
func (f *follower) resume(ctx context.Context, progressed func()) error {
	if err := f.takeUp(ctx); errors.Is(err, frame.ErrNotFound) {
		return journal.Stale("a table, label or relationship type is gone: %s", err)
	} else if err != nil {
		return err
	}
	for {
		started := time.Now()
		behind, err := f.round(ctx)
		if err != nil || !behind && !f.Follow {
			return err
		} else if progressed(); behind {
			continue
		}
		if err := f.watcher.Wait(ctx, time.Second); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(cmp.Or(f.BatchWait, DefaultBatchWait) - time.Since(started)):
		}
	}
}

// takeUp makes sure that the target, the mirror and the log all stand at one place.
func (f *follower) takeUp(ctx context.Context) error {
	switch own := f.memo.Followed; {
	case own.Recipe == "":
		return journal.Stale("the last full read did not finish")
	case own.Recipe != f.recipe():
		return journal.Stale("the model or the selection has changed")
	case own.Database != f.db.Name():
		return journal.Stale("the database has moved")
	}
	if err := f.watch(ctx, f.memo.Shape); errors.Is(err, frame.ErrUnsupported) {
		return journal.Stale("%s", err) // which says so again, and lets the log go
	} else if err != nil {
		return err
	}
	if err := checkFrames(ctx, f.target, f.Namespace, f.rules.Frames(), f.fit); err != nil {
		return err
	} else if err := f.begin(ctx, f.rules.Frames()); err != nil {
		return err
	} else if f.at.Token == "" {
		return journal.Stale("the last full read did not finish")
	} else if err := f.checkDrift(); err != nil {
		return err
	}
	if found, err := f.mirror.Rewind(ctx, f.at.Mark); ctx.Err() != nil {
		return ctx.Err()
	} else if !found || err != nil {
		return journal.Stale("the stream's copy of the rows in %s is lost, or belongs to another graph", f.space.Name())
	}
	return f.watcher.Open(ctx, f.at.Log)
}

func (f *follower) checkDrift() error {
	if f.at.drifted(f.cursor.Counts, f.plan.Frames) {
		return journal.Stale("someone else has added or deleted rows of the graph")
	}
	return nil
}

// round brings the graph up to the present, in one write unless very many rows have changed. It reports whether more have.
func (f *follower) round(ctx context.Context) (behind bool, err error) {
	moment, err := f.watcher.Next(ctx, f.mirror.Find)
	if err != nil {
		return false, err
	}
	defer moment.Close()
	f.status.Lag, f.status.Outage = int64(len(slices.Concat(moment.Changed...))), nil
	f.tell()
	err = f.takeSteps(ctx, moment)
	if moment.Close(); err == nil && f.at.Log != moment.Place && (moment.Behind || !f.Follow || time.Since(f.wroteAt) >= idleEvery) {
		err = f.write(ctx, place{standing{Mark: f.mirror.Mark()}, moment.Place}, nil, 0)
	}
	if f.measure(f.rows.Produced); err != nil {
		return false, err
	} else if f.at.Waiting > 0 && !moment.Behind {
		f.note("some edges refer to a vertex that the source lacks, and wait until it is there")
	}
	return moment.Behind, cmp.Or(f.watcher.Confirm(f.at.Log), f.mirror.Tidy(ctx))
}

// step is some of a round's changed rows, on their way from the database through the mirror to the target.
type step struct {
	ids   [][]string
	count int
	// last says that the graph is at the round's moment after it.
	last    bool
	changes []mirror.Change
	mirror.Difference
	after standing
}

// stepsOf cuts the changed rows of each table into steps of some size.
func stepsOf(left [][]string, size int) (steps []*step) {
	for slices.ContainsFunc(left, func(ids []string) bool { return len(ids) > 0 }) {
		s := &step{}
		for i, ids := range left {
			taken := min(len(ids), size-s.count)
			s.ids, left[i], s.count = append(s.ids, ids[:taken]), ids[taken:], s.count+taken
		}
		steps = append(steps, s)
	}
	if steps != nil {
		steps[len(steps)-1].last = true
	}
	return steps
}

// takeSteps has the mirror take each step, while the one before is written and the one after is read.
// Should any fail, the mirror goes back to where the target stands, and reading the rows again does no harm.
func (f *follower) takeSteps(ctx context.Context, moment journal.Moment) error {
	steps := stepsOf(moment.Changed, f.BatchSize)
	if steps == nil {
		return nil
	}
	f.tried = steps[0].count
	err := f.read(ctx, moment, steps[0])
	for i := 0; i < len(steps) && err == nil; i++ {
		var deriving errgroup.Group
		deriving.Go(func() error { return steps[i].derive(ctx, f.mirror) })
		if i > 0 {
			err, steps[i-1] = f.deliver(ctx, moment, steps[i-1]), nil
		}
		if i+1 < len(steps) && err == nil {
			err = f.read(ctx, moment, steps[i+1])
		}
		err = cmp.Or(err, deriving.Wait())
	}
	if err != nil {
		return err
	}
	return f.deliver(ctx, moment, steps[len(steps)-1])
}

func (s *step) derive(ctx context.Context, m *mirror.Mirror) (err error) {
	s.Difference, err = m.Step(ctx, s.changes)
	s.changes, s.after = nil, standingAfter(m, s.Difference)
	return err
}

// deliver writes what a step changes in the graph.
func (f *follower) deliver(ctx context.Context, moment journal.Moment, s *step) (err error) {
	d, at := s.Difference, f.at.Log
	if s.last {
		at = moment.Place
	}
	if d.Rejects != nil {
		err = f.checkShape(ctx)
	}
	for i := 0; i < len(d.Rejects) && err == nil; i++ {
		err = f.reject(d.Rejects[i])
	}
	if err != nil {
		return err
	}
	for i, batch := range d.Batches {
		d.Batches[i].Frame = f.names[batch.Frame]
	}
	losses, err := connector.Losses(f.target.Traits(), f.plan.Frames, f.AllowLoss, d.Batches)
	if err == nil {
		err = f.write(ctx, place{s.after, at}, d.Batches, s.count)
	}
	if errors.Is(err, frame.ErrData) || errors.Is(err, frame.ErrLoss) || errors.Is(err, frame.ErrNotFound) {
		return journal.Stale("%s has refused a change: %s", f.target.Traits().Name, err)
	} else if err != nil {
		return err
	}
	f.report.Losses = addLosses(f.report.Losses, losses)
	for name, counts := range d.Counts {
		f.count(f.names[name], counts)
	}
	for name, counts := range f.cursor.Counts {
		if _, own := frame.Find(f.plan.Frames, name); !own && name != messagesTally {
			f.count(name, frame.Counts{Deleted: counts.Deleted})
		}
	}
	f.status.Lag -= int64(s.count)
	f.tell()
	return f.checkDrift()
}

// read fetches a step's rows as they are at a moment.
func (f *follower) read(ctx context.Context, moment journal.Moment, s *step) error {
	changes, room := make([]mirror.Change, len(s.ids)), int64(f.mirrorLimits().StepBytes)
	for table, some := range s.ids {
		if changes[table].IDs = some; len(some) == 0 {
			continue
		}
		for chunk, err := range moment.Read(ctx, table, some) {
			if err == nil {
				chunk, err = mirror.Own(chunk)
			}
			if errors.Is(err, frame.ErrConflict) || errors.Is(err, frame.ErrNotFound) || errors.Is(err, frame.ErrData) {
				return journal.Stale("a table's definition has changed: %s", err)
			} else if err != nil {
				return err
			}
			for _, batch := range chunk.Batches {
				room -= kit.SizeOf(batch.Rows)
			}
			if changes[table].Rows = append(changes[table].Rows, chunk); room < 0 && s.count > 1 {
				return frame.Errorf(frame.ErrExhausted, "%w: its rows take too much memory", frame.ErrTooLarge)
			}
		}
	}
	if s.changes = changes; s.last {
		moment.Close() // so that a slow target holds no snapshot in the source
	}
	return nil
}

// checkShape tells a bad row from one that needs other types than the rows have had so far.
func (f *follower) checkShape(ctx context.Context) error {
	shape, err := f.describe(ctx)
	if errors.Is(err, frame.ErrUnavailable) || ctx.Err() != nil {
		return cmp.Or(err, ctx.Err())
	} else if err != nil || typesOf(shape) != typesOf(f.memo.Shape) {
		return journal.Stale("a row has a value that needs another type")
	}
	return nil
}

func typesOf(shape model.Shape) string {
	types := []any{shape.Facts}
	for _, table := range shape.Tables {
		types = append(types, frame.Frame{Columns: table.Columns, Nested: table.Nested})
	}
	text, _ := json.Marshal(types) // which are plain data
	return string(text)
}

// write stores batches along with a place, and counts the changed rows that they were made of.
func (f *follower) write(ctx context.Context, at place, batches []frame.Batch, rows int) error {
	position, err := json.Marshal(at)
	if err != nil {
		return err
	}
	read := frame.Counts{Produced: int64(rows), Written: int64(rows)}
	last := f.cursor
	last.Counts = frame.Tally{messagesTally: last.Counts[messagesTally].Plus(read)} // those of the frames are to be this write's own
	stored, err := f.load.Write(ctx, []frame.Cursor{last.After(frame.Chunk{Batches: batches, Next: position})}, batches)
	if errors.Is(err, frame.ErrConflict) {
		return fmt.Errorf("the stream %s was dropped, or another process has taken it over: %w", f.status.Name, err)
	} else if err != nil {
		return err
	}
	f.cursor, f.at, f.wroteAt, f.rows = stored[0], at, time.Now(), f.rows.Plus(read)
	f.status.Messages = f.cursor.Counts[messagesTally]
	f.status.Messages.Rejected = f.rows.Rejected
	return nil
}

func (f *follower) count(name string, c frame.Counts) { countChanges(f.done, name, c) }
