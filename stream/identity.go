package stream

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/kafkasrc"
	"github.com/graphferry/graphferry/model"
)

// memoFormat is the version of memo's JSON.
const memoFormat = 1

// memo is the [frame.Plan.Memo] of a stream's feed: what every run of it must agree on.
type memo struct {
	Format int    `json:"format"`
	Group  string `json:"group"`
	// Model is the digest of the model that it last ran with, and Shape what it has learned.
	Model string      `json:"model"`
	Shape model.Shape `json:"shape"`
	// Topics are those that it has ever read. Start is where, by partition; one added since starts at its beginning.
	Topics []string                   `json:"topics"`
	Start  map[string]kafkasrc.Offset `json:"start"`
}

// memos reads those of a namespace's streams, by name.
func (s *stream) memos(ctx context.Context) (map[string]memo, error) {
	plans, err := s.target.Feeds(ctx, s.Namespace)
	memos := map[string]memo{}
	for _, plan := range plans {
		var m memo
		if err := json.Unmarshal(plan.Memo, &m); err != nil || m.Format != memoFormat {
			return nil, frame.Errorf(frame.ErrUnsupported, "the stream %q was written by a later graphferry: upgrade this one", plan.ID)
		}
		memos[plan.ID] = m
	}
	return memos, err
}

// identify finds the stream in the target, or makes up a new one. It changes nothing.
func (s *stream) identify(ctx context.Context) error {
	memos, err := s.memos(ctx)
	if err != nil {
		return err
	}
	topics := slices.Sorted(slices.Values(s.model.Tables()))
	if s.status.Name = s.Name; s.Name == "" {
		if s.status.Name, err = s.defaultName(topics, memos); err != nil {
			return err
		}
	}
	m, known := memos[s.status.Name]
	if _, inKafka := s.target.(atLeastOnce); known || inKafka {
		s.known = true
	}
	if known && m.Model != s.model.Digest() {
		s.note("the model has changed: it holds for the messages from here on")
	}
	s.unchecked = map[string]bool{}
	for _, topic := range topics {
		at := slices.Index(frame.Names(m.Shape.Tables), topic)
		s.unchecked[topic] = m.Model != s.model.Digest() || at < 0 || len(m.Shape.Tables[at].Nested) == 0
	}
	m.Format, m.Model, m.Group = memoFormat, s.model.Digest(), cmp.Or(s.Group, m.Group, s.defaultGroup())
	if added := slices.DeleteFunc(topics, func(topic string) bool { return slices.Contains(m.Topics, topic) }); len(added) > 0 {
		starts, err := s.cluster.Resolve(ctx, s.Start, added...)
		if err != nil {
			return err
		}
		if m.Topics = append(m.Topics, added...); m.Start == nil {
			m.Start = map[string]kafkasrc.Offset{}
		}
		for p, offset := range starts {
			m.Start[p.String()] = offset
		}
	}
	for name, other := range memos {
		if !known && other.Model == m.Model && sharesTopic(m, other) {
			return frame.Errorf(frame.ErrExists, "the stream %s has read these topics through this model, and a second would add their edges again: use that name, or drop that stream first", name)
		}
	}
	s.memo, s.status.Group = m, m.Group
	s.mapping, err = s.model.Open(kafkasrc.Table, m.Shape)
	return err
}

// sharesTopic goes by the topics' IDs, as another cluster may have their names.
func sharesTopic(a, b memo) bool {
	for part, start := range a.Start {
		if other, both := b.Start[part]; both && other.TopicID == start.TopicID {
			return true
		}
	}
	return false
}

// defaultName refuses to guess whether another model of a stream's topics is that stream
// changed, which must not read them again, or a second one, which must.
func (s *stream) defaultName(topics []string, memos map[string]memo) (string, error) {
	var same, overlapping []string
	for name, m := range memos {
		if m.Model == s.model.Digest() {
			same = append(same, name)
		} else if slices.ContainsFunc(topics, func(topic string) bool { return slices.Contains(m.Topics, topic) }) {
			overlapping = append(overlapping, name)
		}
	}
	switch {
	case len(same) == 1:
		return same[0], nil
	case len(same) > 1:
		return "", frame.Errorf(frame.ErrUsage, "%s has several streams of this model, %s: pick one with --stream", s.target.Traits().Name, frame.Some(same))
	case len(overlapping) > 0:
		return "", frame.Errorf(frame.ErrConflict, "%s has read these topics through another model, as the stream %s. To go on from there with this model, add --stream %s. "+
			"To read them again as a second stream, give --stream a new name", s.target.Traits().Name, frame.Some(overlapping), slices.Min(overlapping))
	}
	name := strings.Join(topics, "-")
	if _, taken := memos[name]; taken || len(name) > 40 || !validName.MatchString(name) {
		name = fmt.Sprintf("topics-%.4x", sha256.Sum256(fmt.Append(nil, topics)))
	}
	return name, nil
}

// defaultGroup differs between targets, which must not share partitions out among them.
func (s *stream) defaultGroup() string {
	return fmt.Sprintf("graphferry-%s-%.4x", s.status.Name, sha256.Sum256(fmt.Append(nil, s.targetName, "\x00", s.Namespace)))
}

// fit is the plan of a mapping's frames, with the names that they have in the target.
func (s *stream) fit(ctx context.Context, mapping *model.Mapping) (plan frame.Plan, err error) {
	origin := fmt.Sprintf("%.16x", sha256.Sum256([]byte("stream "+s.status.Name)))
	plan = frame.Plan{ID: s.status.Name, Namespace: s.Namespace, Mode: frame.Append, Live: true, Origin: origin, Frames: mapping.Frames()}
	traits := s.target.Traits()
	for i, f := range plan.Frames {
		if plan.Frames[i].Origin = origin; traits.Graph || traits.Indexes {
			plan.Indexes = append(plan.Indexes, f.Indexes...)
		}
	}
	if plan, err = s.target.Fit(ctx, plan); err != nil {
		return plan, err
	}
	m := s.memo
	m.Shape = mapping.Shape()
	plan.Memo, err = json.Marshal(m)
	return plan, err
}

// Drop forgets a stream and its offsets. Its rows stay, and a process that still runs it fails.
func Drop(ctx context.Context, target frame.Sink, namespace, name string) error {
	feeds, ok := target.(frame.FeedSink)
	if !ok {
		return frame.Errorf(frame.ErrUnsupported, "%s keeps no streams: their offsets are those of the consumer group", target.Traits().Name)
	}
	plans, err := feeds.Feeds(ctx, namespace)
	var names []string
	for _, plan := range plans {
		names = append(names, plan.ID)
	}
	if err != nil || !slices.Contains(names, name) {
		return cmp.Or(err, frame.Unknown("stream", name, names))
	}
	return feeds.DropFeed(ctx, namespace, name)
}
