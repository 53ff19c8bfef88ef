package stream

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/journal"
	"github.com/graphferry/graphferry/model"
)

// messagesTally is where a cursor counts its messages, beside the frames.
const messagesTally = "$messages"

// regrowEvery is how many writes pass before batches that were made smaller double again.
const regrowEvery = 200

// feed is the part of a [frame.Load] that a stream uses.
type feed interface {
	Claim(ctx context.Context, parts ...string) ([]frame.Cursor, error)
	Write(ctx context.Context, next []frame.Cursor, batches []frame.Batch) ([]frame.Cursor, error)
	Close() error
}

// refuse fails the write that has a row which the target would set aside, as it is whole messages that are.
func refuse(r frame.Reject) error {
	return frame.Errorf(frame.ErrData, "%s of %q cannot be stored: %s", r.Origin, r.Frame, r.Reason)
}

// writer is the state of the side that writes.
type writer struct {
	feed feed
	// The feed is open for one mapping. Names has the name in the plan of each of its frames.
	openFor *model.Mapping
	plan    frame.Plan
	names   map[string]string
	// suspect says that the feed may have lost its connection, and fenced that another process has claimed a partition.
	suspect, fenced bool

	cursors map[journal.Partition]frame.Cursor
	stored  journal.Offsets
	// unanswered has the cursors from before and after a write whose outcome is not known.
	unanswered [2][]frame.Cursor
	mirrored   journal.Offsets
	mirroredAt time.Time

	// Of this run:
	done            frame.Tally
	losses          []connector.Loss
	writes, retried int
	deadLetters
}

func newWriter() writer {
	return writer{done: frame.Tally{}, deadLetters: deadLetters{sent: map[string]bool{}}}
}

func (s *stream) open(ctx context.Context, mapping *model.Mapping) error {
	if s.feed != nil { // opening a stream that was dropped would start it afresh
		if err := s.recall(ctx); err != nil {
			return err
		}
	}
	plan, err := s.fit(ctx, mapping)
	if err != nil {
		return err
	}
	var feed feed = loads{s, plan}
	if !s.inLog {
		if feed, err = s.target.Begin(ctx, plan, refuse); err != nil {
			return err
		}
	}
	s.closeFeed()
	s.feed, s.openFor, s.plan, s.names, s.suspect = feed, mapping, plan, map[string]string{}, false
	for i, f := range mapping.Frames() {
		s.names[f.Name] = plan.Frames[i].Name
	}
	for _, text := range plan.Notes {
		s.note("%s", text)
	}
	return nil
}

func (s *stream) closeFeed() {
	if s.feed != nil {
		_ = s.feed.Close() // all that it wrote is committed
	}
}

// claim fences earlier writers of the partitions off, and has the consumer go on from where they stopped.
func (s *stream) claim(ctx context.Context, own []journal.Partition) (err error) {
	if s.suspect {
		if err := s.open(ctx, s.mapping); err != nil {
			return err
		}
	}
	parts := make([]string, len(own))
	for i, p := range own {
		parts[i] = p.String()
	}
	var claimed []frame.Cursor
	if len(parts) > 0 {
		if claimed, err = s.feed.Claim(ctx, parts...); err != nil {
			return err
		}
	}
	s.cursors, s.stored, s.mirrored = map[journal.Partition]frame.Cursor{}, journal.Offsets{}, nil
	from := journal.Offsets{}
	for i, p := range own {
		offset := s.memo.Start[parts[i]] // or zero, for a partition that was added since
		if s.cursors[p] = claimed[i]; claimed[i].Position != nil {
			offset = journal.Offset{}
			err = cmp.Or(err, json.Unmarshal(claimed[i].Position, &offset))
			s.stored[p] = offset
		}
		from[p] = offset
	}
	if s.settle(claimed); err != nil {
		return err
	}
	at, gaps, err := s.consumer.Seek(ctx, own, from)
	if err != nil {
		return err
	}
	for _, gap := range gaps {
		s.note("%s", gap)
	}
	maps.DeleteFunc(at, func(p journal.Partition, offset journal.Offset) bool {
		stored, ok := s.stored[p]
		return ok && stored == offset
	})
	return s.store(ctx, mapped{Batch: journal.Batch{Next: at, Lag: s.consumer.Lag()}, mapping: s.openFor})
}

// settle counts a write whose reply was lost, if it turns out to have been stored.
func (s *stream) settle(claimed []frame.Cursor) {
	for i, sent := range s.unanswered[1] {
		stored := func(c frame.Cursor) bool {
			return c.Part == sent.Part && c.Chunks == sent.Chunks && bytes.Equal(c.Position, sent.Position)
		}
		if at := slices.IndexFunc(claimed, stored); at >= 0 {
			s.count(s.unanswered[0][i], claimed[at])
		}
	}
	s.unanswered = [2][]frame.Cursor{}
}

func (s *stream) count(before, after frame.Cursor) {
	for name, now := range after.Counts {
		then := before.Counts[name]
		s.done.Add(name, frame.Counts{
			Produced: now.Produced - then.Produced, Written: now.Written - then.Written, Merged: now.Merged - then.Merged,
			Skipped: now.Skipped - then.Skipped, Rejected: now.Rejected - then.Rejected,
		})
	}
}

// store writes a batch, and tells how the stream stands.
func (s *stream) store(ctx context.Context, m mapped) error {
	s.whole, s.judged, s.condemned = len(m.Messages), 0, 0
	if err := s.write(ctx, m); err != nil {
		return err
	}
	s.status.Partitions, s.status.Lag, s.status.Messages, s.status.Outage = len(s.cursors), m.Lag, frame.Counts{}, nil
	for _, at := range s.cursors {
		s.status.Messages = s.status.Messages.Plus(at.Counts[messagesTally])
	}
	if s.measure(s.done[messagesTally].Produced) {
		s.mirror(ctx)
	}
	s.tell()
	return nil
}

// mirror may fail, as no stream depends on it. It repeats itself, since Kafka lets old offsets expire.
func (s *stream) mirror(ctx context.Context) {
	if len(s.stored) == 0 || maps.Equal(s.stored, s.mirrored) && time.Since(s.mirroredAt) < time.Hour {
		return
	}
	if err := s.consumer.Mirror(ctx, s.stored); err == nil {
		s.mirrored, s.mirroredAt = maps.Clone(s.stored), time.Now()
	} else if ctx.Err() == nil && !errors.Is(err, frame.ErrUnavailable) {
		s.note("the offsets could not be committed to the consumer group %s, so lag monitors will not see them: %s", s.memo.Group, err)
	}
}

// write stores a batch and releases it. It finds the messages that the target refuses by halving.
func (s *stream) write(ctx context.Context, m mapped) error {
	err := s.tryWrite(ctx, m)
	m.release()
	refused, tooLarge := errors.As(err, new(refusal)), errors.Is(err, frame.ErrTooLarge)
	switch {
	case !refused && !tooLarge, len(m.batches) == 0:
		return err
	case len(m.Messages) == 1 && tooLarge && m.small():
		return frame.Errorf(frame.ErrUnavailable, "%s", err) // the target is short of memory for other work
	case len(m.Messages) == 1:
		return s.tryWrite(ctx, mapped{Batch: m.Batch, mapping: m.mapping, bad: []journal.DeadLetter{{Message: m.Messages[0], Reason: err.Error()}}})
	case tooLarge:
		const least = 100 // below which it is one message that is too large, and not the batch
		s.largest.Store(int64(max(least, len(m.Messages)/2)))
	}
	first, second := halve(m.Batch)
	for _, half := range []journal.Batch{first, second} {
		again, err := mapBatch(m.mapping, half)
		if err == nil {
			err = s.write(ctx, again)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// refusal says that the target cannot store some row of a batch.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func (s *stream) tryWrite(ctx context.Context, m mapped) error {
	if len(m.Next) == 0 {
		return nil
	}
	if m.mapping != s.openFor {
		if err := s.open(ctx, m.mapping); err != nil {
			return err
		}
	}
	batches := slices.Clone(m.batches)
	for i, batch := range batches {
		batches[i].Frame = s.names[batch.Frame]
	}
	losses, err := connector.Losses(s.target.Traits(), s.plan.Frames, s.AllowLoss, batches)
	if err != nil {
		return refusal{err}
	}
	if err := s.setAside(ctx, m); err != nil {
		return err
	}
	parts := journal.Sorted(m.Next)
	before, next := s.advance(parts, m)
	for _, batch := range batches {
		next[0].Counts.Add(batch.Frame, frame.Counts{Produced: batch.Rows.NumRows()})
	}
	stored, err := s.feed.Write(ctx, next, batches)
	switch {
	case errors.Is(err, frame.ErrData):
		return refusal{err}
	case errors.Is(err, frame.ErrConflict) && s.subscription.Shared: // perhaps with its own first try, which the target has repeated
		s.fenced, s.unanswered = true, [2][]frame.Cursor{before, next}
		return journal.ErrReassigned
	case errors.Is(err, frame.ErrUnavailable):
		s.unanswered = [2][]frame.Cursor{before, next}
		return err
	case err != nil:
		return err
	}
	for i, p := range parts {
		s.count(before[i], stored[i])
		s.cursors[p], s.stored[p] = stored[i], m.Next[p]
	}
	if s.writes++; s.writes%regrowEvery == 0 {
		s.largest.Store(min(2*s.largest.Load(), connector.MaxBatchSize))
	}
	s.losses = addLosses(s.losses, losses)
	s.committed(m)
	return nil
}

// advance gives the cursors of some partitions before and after a batch.
func (s *stream) advance(parts []journal.Partition, m mapped) (before, next []frame.Cursor) {
	messages := map[journal.Partition]frame.Counts{}
	for _, message := range m.Messages {
		messages[message.In()] = messages[message.In()].Plus(frame.Counts{Produced: 1, Written: 1})
	}
	for _, letter := range m.bad {
		messages[letter.In()] = messages[letter.In()].Plus(frame.Counts{Written: -1, Rejected: 1})
	}
	for _, p := range parts {
		at := s.cursors[p]
		position, _ := json.Marshal(m.Next[p]) // a number and text always encode
		after := at.After(frame.Chunk{Next: position})
		after.Counts.Add(messagesTally, messages[p])
		before, next = append(before, at), append(next, after)
	}
	for name, counts := range m.counts {
		next[0].Counts.Add(cmp.Or(s.names[name], name), counts)
	}
	return before, next
}

func addLosses(all, more []connector.Loss) []connector.Loss {
	for _, loss := range more {
		if at := slices.IndexFunc(all, func(l connector.Loss) bool { return l.Frame == loss.Frame && l.Column == loss.Column }); at >= 0 {
			all[at].Values += loss.Values
		} else {
			all = append(all, loss)
		}
	}
	return all
}
