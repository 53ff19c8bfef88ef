package stream

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/journal"
	"github.com/graphferry/graphferry/model"
	"github.com/graphferry/graphferry/stream/internal/event"
	"github.com/graphferry/graphferry/stream/internal/mirror"
)

// keeper is one run of a stream whose topics have changes. Its mirror has their rows, and it keeps the graph equal to that.
//
// It is either in step, and writes what each batch changes, or it is loading: then it only stores rows until it has
// read the topics to their end, and syncs the target with all of them. Whatever it cannot do in step, it does by loading.
type keeper struct {
	*stream
	tables []*event.Table
	space  journal.Workspace

	// Of the session in hand:
	rows   *mirror.Mirror
	cursor frame.Cursor
	at     bookmark
	// ends are where loading is done, and untried says that rows have come since it last was.
	ends    map[journal.Partition]journal.Extent
	untried bool
	// tried counts the messages of the last batch, and late the rows set aside since the last write.
	tried int
	late  int64
}

// bookmark is the position of a keeper's one cursor.
type bookmark struct {
	standing
	Loading bool `json:"loading,omitempty"`
	// Topics has those whose rows the mirror has.
	Topics map[string]topicMark `json:"topics,omitempty"`
	// Latest is the time of the latest event, and Snapshot says that this was within one of Debezium's.
	Latest   int64 `json:"latest,omitempty"`
	Snapshot bool  `json:"snapshot,omitempty"`
}

type topicMark struct {
	Changes model.Changes            `json:"changes,omitempty"`
	Offsets map[int32]journal.Offset `json:"offsets"`
	Cuts    event.Cuts               `json:"cuts"`
}

func newTopicMark(changes model.Changes) topicMark {
	return topicMark{changes, map[int32]journal.Offset{}, event.Cuts{}}
}

// moved is a copy of the bookmark, with some offsets changed.
func (b bookmark) moved(to journal.Offsets) bookmark {
	topics := map[string]topicMark{}
	for name, t := range b.Topics {
		topics[name] = topicMark{t.Changes, maps.Clone(t.Offsets), maps.Clone(t.Cuts)}
	}
	for p, offset := range to {
		topics[p.Topic].Offsets[p.Number] = offset
	}
	b.Topics = topics
	return b
}

func newKeeper(s *stream) (*keeper, error) {
	k := &keeper{stream: s}
	for _, topic := range s.model.Topics() {
		k.tables = append(k.tables, event.NewTable(topic))
	}
	if s.DeadLetterTopic != "" {
		s.MaxRejects = cmp.Or(s.MaxRejects, new(int64(connector.Unlimited)))
	}
	s.MaxRejects = cmp.Or(s.MaxRejects, new(int64)) // even if it follows, as a row that is set aside is missing from the graph
	if s.Start != (journal.Start{}) {
		return nil, frame.Errorf(frame.ErrUsage, "a stream of changes needs every row, so it reads its topics from their beginning: leave out --from")
	}
	return k, nil
}

func (k *keeper) run(ctx context.Context) (err error) {
	if k.Mirrors == nil || k.Spool == nil {
		return errNoRoom
	}
	err = patience(k.retries(), k.noteOutage).Do(ctx, func(progressed func()) error {
		for {
			before := k.writes
			err := k.session(ctx)
			if k.writes > before {
				progressed()
			}
			switch {
			case errors.Is(err, journal.ErrEnd):
				return nil
			case ctx.Err() != nil:
				return err
			case errors.Is(err, journal.ErrStale):
				k.startLoading(err)
			case errors.Is(err, frame.ErrTooLarge) && k.tried > 1:
				k.BatchSize = (k.tried + 1) / 2
			case !errors.Is(err, journal.ErrReassigned):
				return err
			}
		}
	})
	if k.space != nil {
		err = errors.Join(err, k.space.Close(k.known))
	}
	return err
}

func (k *keeper) startLoading(cause error) {
	k.note("all rows are compared again, as %s", cause)
	k.memo.Synced = nil
}

func (k *keeper) session(ctx context.Context) error {
	if err := k.connect(ctx); err != nil {
		return err
	} else if err := k.takeUp(ctx); err != nil {
		return err
	} else if err := k.seek(ctx); err != nil {
		return err
	}
	limits, pace := k.limits(), k.pace()
	for {
		k.tried = 0
		batch, err := k.consumer.Next(ctx, limits)
		ended := errors.Is(err, journal.ErrEnd)
		if err == nil {
			err = pace.WaitN(ctx, len(batch.Messages))
		}
		if err == nil {
			err = k.take(ctx, batch)
		}
		if k.at.Loading && k.untried && (ended || err == nil && k.Follow && k.hasLoaded()) {
			k.tried, k.untried = 0, false
			err = cmp.Or(k.settle(ctx), err)
		}
		if err != nil {
			return err
		}
		k.show(ctx)
	}
}

// connect finds the stream, and takes its mirror before it changes anything in the target.
func (k *keeper) connect(ctx context.Context) (err error) {
	if k.space != nil && k.known {
		err = k.recall(ctx)
	} else if err = k.identify(ctx); err == nil && k.space == nil {
		k.space, err = k.Mirrors(ctx, k.memo.Mirror)
	}
	if err == nil && k.DeadLetterTopic != "" {
		_, err = k.log.Extents(ctx, k.DeadLetterTopic)
	}
	if err == nil && k.consumer == nil {
		k.subscription = journal.Subscription{Topics: k.model.Tables(), Group: k.memo.Group, Follow: k.Follow, AcceptGap: k.AcceptGap}
		k.consumer, err = k.log.Subscribe(ctx, k.subscription)
	}
	return err
}

// mirrorName is the same for the same command, so that one which is killed at its start leaves no second mirror.
func (s *stream) mirrorName() string {
	return fmt.Sprintf("topics_%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", []string{s.target.Traits().Address, s.Namespace, s.status.Name})))
}

// planOf is the stream's plan, with some frames under the names that they have in the target.
func (k *keeper) planOf(ctx context.Context, frames []frame.Frame) (plan frame.Plan, err error) {
	plan = frame.Plan{ID: k.status.Name, Namespace: k.Namespace, Origin: cmp.Or(k.memo.Synced, &synced{}).Origin}
	if plan, err = k.target.Fit(ctx, keptPlan(plan, frames)); err == nil {
		k.memo.Shape = k.mapping.Shape()
		plan.Memo, err = json.Marshal(k.memo)
	}
	return plan, err
}

// begin opens the target, for the mapping's frames unless it is loading, and fences off any other process of the stream.
func (k *keeper) begin(ctx context.Context) error {
	var frames []frame.Frame
	if k.memo.Synced != nil {
		frames = k.mapping.Frames()
	}
	plan, err := k.planOf(ctx, frames)
	if err != nil {
		return err
	}
	load, err := k.target.Begin(ctx, plan, refuse)
	if err != nil {
		return err
	}
	k.closeFeed()
	k.feed, k.plan, k.names, k.known, k.at = load, plan, map[string]string{}, true, bookmark{}
	for i, f := range frames {
		k.names[f.Name] = plan.Frames[i].Name
	}
	claimed, err := load.Claim(ctx, logPart)
	if err != nil {
		return err
	} else if k.cursor = claimed[0]; k.cursor.Position == nil {
		return nil
	}
	return json.Unmarshal(k.cursor.Position, &k.at)
}

// takeUp brings the mirror to where the target stands.
func (k *keeper) takeUp(ctx context.Context) error {
	if k.memo.Synced != nil {
		if err := checkFrames(ctx, k.target, k.Namespace, k.mapping.Frames(), k.planOf); errors.Is(err, frame.ErrNotFound) {
			return journal.Stale("a label or relationship type is gone: %s", err)
		} else if err != nil {
			return err
		}
	}
	if err := k.begin(ctx); err != nil {
		return err
	}
	k.rows = mirror.New(k.space, event.Rules{Mapping: k.mapping}, cmp.Or(k.memo.Synced, &synced{}).Shared, k.mirrorLimits())
	found, _ := k.rows.Rewind(ctx, k.at.Mark) // one that is damaged is as good as lost
	same := len(k.at.Topics) == len(k.tables) && !slices.ContainsFunc(k.tables, k.isNew)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case k.memo.Synced == nil:
		return k.prepareToLoad(ctx, found)
	case !found:
		return journal.Stale("the stream's copy of the rows in %s is lost, or belongs to another graph, so the topics are read from their start",
			k.space.Name())
	case k.at.Loading:
		return journal.Stale("the last comparison did not finish")
	case !same:
		return journal.Stale("the stream has other inputs now")
	}
	return k.checkDrift()
}

func (k *keeper) isNew(t *event.Table) bool {
	known, there := k.at.Topics[t.Name]
	return !there || known.Changes != t.Changes
}

func (k *keeper) checkDrift() error {
	if k.at.drifted(k.cursor.Counts, k.plan.Frames) {
		return journal.Stale("someone else has added or deleted rows of the graph")
	}
	return nil
}

// prepareToLoad has the mirror start afresh for each topic that it cannot go on with.
func (k *keeper) prepareToLoad(ctx context.Context, found bool) error {
	next := k.at.moved(nil)
	if !found {
		none := func(int) iter.Seq2[frame.Chunk, error] { return func(func(frame.Chunk, error) bool) {} }
		if err := k.rows.Fill(ctx, none, nil); err != nil {
			return err
		}
		next = bookmark{}.moved(nil)
	}
	maps.DeleteFunc(next.Topics, func(name string, _ topicMark) bool {
		return !slices.ContainsFunc(k.tables, func(t *event.Table) bool { return t.Name == name && !k.isNew(t) })
	})
	next.Loading, next.standing, k.untried = true, standing{Mark: k.rows.Mark()}, true
	err := k.commit(ctx, next, nil, frame.Counts{}) // first, so that no crash leaves offsets without their rows
	for i, t := range k.tables {
		if k.isNew(t) && err == nil {
			err, k.at.Topics[t.Name] = k.rows.Forget(ctx, i), newTopicMark(t.Changes)
		}
	}
	if err == nil {
		k.ends, err = k.log.Extents(ctx, k.model.Tables()...)
	}
	return err
}

// seek has the consumer go on from the bookmark. A topic of changes has a gap unless it is read from its very first message.
func (k *keeper) seek(ctx context.Context) error {
	own, err := k.consumer.Partitions(ctx)
	if err != nil {
		return err
	}
	from := journal.Offsets{}
	for _, t := range k.tables {
		t.Partitions = 0
	}
	for _, p := range own {
		k.tables[k.tableOf(p.Topic)].Partitions++
		if offset, known := k.at.Topics[p.Topic].Offsets[p.Number]; known || k.at.Topics[p.Topic].Changes != "" {
			from[p] = offset
		}
	}
	at, gaps, err := k.consumer.Seek(ctx, own, from)
	if errors.Is(err, journal.ErrGap) {
		return fmt.Errorf("%w\nThe graph would lack those changes. Have Debezium take a snapshot again, or send each key's row again", err)
	} else if err != nil {
		return err
	}
	for _, gap := range gaps {
		k.note("%s, so rows may be missing or out of date", gap)
	}
	next, anew := k.at.moved(at), false
	for p, offset := range at {
		if (journal.Extent{TopicID: offset.TopicID}).Recreated(from[p]) {
			delete(next.Topics, p.Topic)
			next.Loading, anew = true, true
		}
	}
	if next.Deleted = 0; len(gaps) == 0 {
		k.at.Topics = next.Topics
	} else if err := k.commit(ctx, next, nil, frame.Counts{}); err != nil {
		return err
	} else if anew {
		k.consumer.Close() // as the next must accept the new topic's own start too
		k.consumer = nil
		return journal.Stale("a topic was deleted and created again, and its earlier rows no longer count")
	}
	k.status.Partitions = len(own)
	k.show(ctx)
	return nil
}

func (k *keeper) tableOf(topic string) int {
	return slices.IndexFunc(k.tables, func(t *event.Table) bool { return t.Name == topic })
}

// commit stores batches along with a bookmark, and counts the messages that they were made of.
func (k *keeper) commit(ctx context.Context, at bookmark, batches []frame.Batch, messages frame.Counts) error {
	position, err := json.Marshal(at)
	if err != nil {
		return err
	}
	last, all := k.cursor, k.cursor.Counts[messagesTally].Plus(messages).Plus(frame.Counts{Written: -k.late, Rejected: k.late})
	last.Counts = frame.Tally{messagesTally: all} // those of the frames are to be this write's own
	stored, err := k.feed.Write(ctx, []frame.Cursor{last.After(frame.Chunk{Batches: batches, Next: position})}, batches)
	if errors.Is(err, frame.ErrConflict) {
		return fmt.Errorf("the stream %s was dropped, or another process has taken it over: %w", k.status.Name, err)
	} else if err != nil {
		return err
	}
	k.cursor, k.at, k.late, k.stored = stored[0], at, 0, journal.Offsets{}
	for name, t := range at.Topics {
		for number, offset := range t.Offsets {
			k.stored[journal.Partition{Topic: name, Number: number}] = offset
		}
	}
	k.done.Add(messagesTally, messages)
	return nil
}

func (k *keeper) show(ctx context.Context) {
	k.status.Lag, k.status.Messages, k.status.Outage = k.consumer.Lag(), k.cursor.Counts[messagesTally], nil
	k.status.Loading, k.status.Loaded = k.at.Loading, k.done[messagesTally].Produced
	if k.measure(k.done[messagesTally].Produced) {
		k.mirror(ctx)
	}
	k.tell()
}

func (k *keeper) report(elapsed time.Duration) Report {
	r := k.stream.report(elapsed)
	r.Mode, r.Changes, r.Messages.Written = frame.Sync, changesOf(k.plan.Frames, k.done), max(0, r.Messages.Produced-r.Messages.Rejected)
	r.Notes = withWaiting(r.Notes, k.at.Waiting)
	return r
}
