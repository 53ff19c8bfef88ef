package kafkasrc

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/journal"
)

// beat is how often a consumer asks the brokers what the topics hold, and so how soon it notices an outage.
const beat = time.Second

// fetchBytes is about the most that one fetch takes of a partition.
const fetchBytes = 2 << 20

// consumer is the [journal.Consumer] of a cluster.
type consumer struct {
	journal.Subscription
	cluster *Cluster
	// member is nil unless the group is shared. It never fetches, as a group would choose the offsets.
	member  *member
	fetcher *kgo.Client

	ends, extents map[journal.Partition]journal.Extent
	refreshed     time.Time
	at            journal.Offsets
	fetched       []*kgo.Record
}

// Subscribe makes a consumer, which the caller closes.
func (c *Cluster) Subscribe(ctx context.Context, s journal.Subscription) (_ journal.Consumer, err error) {
	reader := &consumer{Subscription: s, cluster: c}
	if reader.ends, err = c.Extents(ctx, s.Topics...); err == nil && s.Shared {
		reader.member, err = c.join(s.Group, s.Topics)
	}
	if err != nil {
		return nil, err
	}
	return reader, nil
}

func (c *consumer) Partitions(ctx context.Context) (own []journal.Partition, err error) {
	if c.member != nil {
		if own, err = c.member.share(ctx); err != nil {
			return nil, err
		}
	}
	if err = c.look(ctx); c.member == nil {
		own = journal.Sorted(c.extents)
	}
	if err == nil && slices.ContainsFunc(own, func(p journal.Partition) bool { _, known := c.extents[p]; return !known }) {
		err = frame.Errorf(frame.ErrUnavailable, "the brokers do not yet agree on the partitions")
	}
	return own, err
}

// look asks what the topics hold. One that has gone is an outage: a broker that is starting may not know it yet.
func (c *consumer) look(ctx context.Context) error {
	extents, err := c.cluster.Extents(ctx, c.Topics...)
	if errors.Is(err, frame.ErrNotFound) {
		return frame.Errorf(frame.ErrUnavailable, "%s", err)
	} else if err == nil {
		c.extents, c.refreshed = extents, time.Now()
	}
	return err
}

func (c *consumer) Seek(ctx context.Context, own []journal.Partition, from journal.Offsets) (at journal.Offsets, accepted []error, err error) {
	// A share that was lost while its offsets were claimed must not be written to.
	if c.member != nil {
		if err := c.member.confirm(ctx); err != nil {
			return nil, nil, err
		}
	}
	c.stopFetching()
	if err := c.look(ctx); err != nil { // again, as an earlier owner may have gone on until it was fenced off
		return nil, nil, err
	}
	c.at = journal.Offsets{}
	starts := map[string]map[int32]kgo.Offset{}
	for _, p := range own {
		extent := c.extents[p]
		offset, stored := from[p]
		if gap := extent.Gap(p, offset); stored && gap != nil {
			accepted = append(accepted, gap)
		}
		if !stored || extent.Recreated(offset) {
			offset.Next = extent.First
		}
		offset.Next = min(max(offset.Next, extent.First), extent.End)
		if starts[p.Topic] == nil {
			starts[p.Topic] = map[int32]kgo.Offset{}
		}
		c.at[p], starts[p.Topic][p.Number] = journal.Offset{Next: offset.Next, TopicID: extent.TopicID}, kgo.NewOffset().At(offset.Next)
	}
	if len(accepted) > 0 && !c.AcceptGap {
		return nil, nil, errors.Join(accepted...)
	}
	c.AcceptGap = false
	c.fetcher, err = c.cluster.newClient(kgo.ConsumePartitions(starts), kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), // a partition may end in a transaction's marker
		kgo.FetchMaxBytes(8<<20), kgo.FetchMaxPartitionBytes(fetchBytes), kgo.MaxConcurrentFetches(4), kgo.FetchMaxWait(250*time.Millisecond))
	return maps.Clone(c.at), accepted, err
}

func (c *consumer) Next(ctx context.Context, limits journal.Limits) (journal.Batch, error) {
	if time.Since(c.refreshed) >= beat {
		if err := c.refresh(ctx, c.at); err != nil {
			return journal.Batch{}, err
		}
	}
	if c.member != nil && c.member.reassigned() {
		return journal.Batch{}, journal.ErrReassigned
	}
	if c.finished() {
		return journal.Batch{}, journal.ErrEnd
	}
	batch, bytes, closes, before, jumped := journal.Batch{Next: journal.Offsets{}}, 0, time.Now().Add(beat), maps.Clone(c.at), false
	for len(batch.Messages) < limits.Messages && bytes < limits.Bytes {
		if len(c.fetched) == 0 {
			if err := c.fetch(ctx, closes); err != nil {
				return journal.Batch{}, err
			} else if len(c.fetched) == 0 {
				break
			}
		}
		m, isMarker := messageOf(c.fetched[0]), c.fetched[0].Attrs.IsControl()
		c.fetched[0], c.fetched = nil, c.fetched[1:]
		at := c.at[m.In()]
		jumped = jumped || m.Offset > at.Next
		if end := c.ends[m.In()].End; !c.Follow && m.Offset >= end {
			c.fetcher.PauseFetchPartitions(map[string][]int32{m.Topic: {m.Partition}})
			at.Next = max(at.Next, end)
		} else if at.Next = m.Offset + 1; !isMarker {
			if batch.Messages, bytes = append(batch.Messages, m), bytes+len(m.Key)+len(m.Value); len(batch.Messages) == 1 {
				closes = time.Now().Add(limits.Wait)
			}
		}
		c.at[m.In()] = at
	}
	if len(batch.Messages) == 0 && maps.Equal(c.at, before) {
		c.passBlanks(ctx)
	}
	// Compaction leaves holes too, but the client steps over deleted messages at its start without a word.
	if jumped {
		if err := c.refresh(ctx, before); err != nil {
			return journal.Batch{}, err
		}
	}
	for p, at := range c.at {
		if at != before[p] {
			batch.Next[p] = at
		}
	}
	batch.Lag = c.Lag()
	return batch, c.cluster.registry.decode(ctx, batch.Messages)
}

func messageOf(r *kgo.Record) journal.Message {
	m := journal.Message{Topic: r.Topic, Partition: r.Partition, Offset: r.Offset, Key: r.Key, Value: r.Value}
	if r.Attrs.TimestampType() >= 0 { // the oldest format has no times
		m.Time = r.Timestamp
	}
	for _, header := range r.Headers {
		m.Headers = append(m.Headers, journal.Header(header))
	}
	return m
}

func (c *consumer) Lag() (lag int64) {
	for p, at := range c.at {
		lag += max(0, c.extents[p].End-at.Next)
	}
	return lag
}

func (c *consumer) finished() bool {
	for p, at := range c.at {
		if at.Next < c.ends[p].End {
			return false
		}
	}
	return !c.Follow
}

// fetch waits until a time for more records.
func (c *consumer) fetch(parent context.Context, until time.Time) (err error) {
	if c.finished() {
		return nil
	}
	ctx, cancel := context.WithDeadline(parent, until)
	defer cancel()
	fetches := c.fetcher.PollFetches(ctx)
	fetches.EachError(func(_ string, _ int32, failure error) {
		switch {
		case errors.Is(failure, kerr.OffsetOutOfRange), errors.Is(failure, kerr.UnknownTopicID):
			err = cmp.Or(c.refresh(parent, c.at), frame.Errorf(frame.ErrUnavailable, "a partition changed in Kafka while it was being read: %w", failure))
		case ctx.Err() == nil || !errors.Is(failure, ctx.Err()):
			err = c.cluster.explain(parent, failure)
		}
	})
	c.fetched = fetches.Records()
	return cmp.Or(parent.Err(), err)
}

// refresh looks for gaps after some offsets, and for new partitions.
func (c *consumer) refresh(ctx context.Context, from journal.Offsets) error {
	if err := c.look(ctx); err != nil {
		return err
	}
	for p, at := range from {
		extent, there := c.extents[p]
		// What was just fetched may be past an end that was asked for before.
		extent.End = max(extent.End, at.Next)
		if gap := extent.Gap(p, at); there && gap != nil {
			return gap
		} else if !there {
			return journal.ErrReassigned
		}
	}
	if c.Follow && c.member == nil && len(c.extents) > len(c.at) {
		return journal.ErrReassigned
	}
	return nil
}

func (c *consumer) Mirror(ctx context.Context, stored journal.Offsets) error {
	if c.member != nil {
		return c.member.commit(ctx, stored)
	}
	return c.cluster.Commit(ctx, c.Group, stored)
}

func (c *consumer) stopFetching() {
	if c.fetcher != nil {
		c.fetcher.Close()
	}
	c.fetcher, c.fetched = nil, nil
}

func (c *consumer) Close() {
	if c.stopFetching(); c.member != nil {
		c.member.leave()
	}
}
