package stream

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/journal"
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
	Topics []string                  `json:"topics"`
	Start  map[string]journal.Offset `json:"start"`
	// Mirror names the stream's, if it has one. Followed is set if it follows a database, and not topics.
	Mirror   string    `json:"mirror,omitempty"`
	Followed *followed `json:"followed,omitempty"`
	// Synced is set once a graph has been made equal to the changes in some topics, for as long as it is kept so step by step.
	Synced *synced `json:"synced,omitempty"`
}

func (s *stream) memos(ctx context.Context) (map[string]memo, error) {
	return memosIn(ctx, s.target, s.Namespace)
}

// memosIn reads those of a namespace's streams, by name.
func memosIn(ctx context.Context, target frame.Sink, namespace string) (map[string]memo, error) {
	plans, err := streamsIn(ctx, target, namespace)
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
	if err := s.adopt(&m, known); err != nil {
		return err
	}
	s.unchecked = map[string]bool{}
	for _, topic := range topics {
		at := slices.Index(frame.Names(m.Shape.Tables), topic)
		s.unchecked[topic] = m.Model != s.model.Digest() || at < 0 || len(m.Shape.Tables[at].Nested) == 0
	}
	m.Format, m.Model, m.Group = memoFormat, s.model.Digest(), cmp.Or(s.Group, m.Group, s.defaultGroup())
	s.memo, s.status.Group = m, m.Group
	delete(memos, s.status.Name)
	if err := s.addTopics(ctx, topics, memos); err != nil {
		return err
	}
	if s.model, err = s.model.Expecting(ctx, connector.Expect(s.target, s.Namespace)); err != nil {
		return err
	}
	s.mapping, err = s.model.Open(journal.Table, m.Shape)
	return err
}

// adopt makes a memo one of this model's.
func (s *stream) adopt(m *memo, known bool) error {
	changed, keeps := known && m.Model != s.model.Digest(), s.model.HasChanges()
	switch s.known = known || s.inLog; {
	case m.Followed != nil:
		return frame.Errorf(frame.ErrConflict, "the stream %s follows a database: give --stream another name", s.status.Name)
	case known && keeps != (m.Mirror != ""):
		return frame.Errorf(frame.ErrConflict,
			"the stream %s cannot have \"changes\" added to its model or removed from it: drop it first, or give --stream another name",
			s.status.Name)
	case changed && keeps:
		s.note("all rows are compared again, as the model has changed")
		m.Synced = nil
		for i := range m.Shape.Tables {
			m.Shape.Tables[i].Declared = nil
		}
	case changed:
		s.note("the model has changed: it applies to the messages from here on")
	case keeps && !known:
		m.Mirror = s.mirrorName()
	}
	return nil
}

// addTopics finds the start of each topic that the stream has not read, unless another has through the same model.
func (s *stream) addTopics(ctx context.Context, topics []string, others map[string]memo) error {
	m := &s.memo
	if s.inLog {
		committed, err := s.log.Committed(ctx, m.Group)
		if err != nil {
			return err
		}
		for p := range committed {
			m.Topics = append(m.Topics, p.Topic)
		}
	}
	added := slices.DeleteFunc(topics, func(topic string) bool { return slices.Contains(m.Topics, topic) })
	if len(added) == 0 {
		return nil
	}
	starts, err := s.log.Resolve(ctx, s.Start, added...)
	if m.Topics = append(m.Topics, added...); m.Start == nil {
		m.Start = map[string]journal.Offset{}
	}
	for p, start := range starts {
		for name, other := range others {
			// Another cluster may have the topic's name, but not its ID.
			if theirs, both := other.Start[p.String()]; both && theirs.TopicID == start.TopicID && other.Model == m.Model {
				return frame.Errorf(frame.ErrExists, "the stream %s has read topic %s through this model, and a second would add its edges again: "+
					"use that name, or drop that stream first", name, p.Topic)
			}
		}
		m.Start[p.String()] = start
	}
	return err
}

// recall makes sure that the stream is still in the target, and takes its group from there.
func (s *stream) recall(ctx context.Context) error {
	memos, err := s.memos(ctx)
	if err != nil || s.inLog {
		return err
	}
	stored, there := memos[s.status.Name]
	if !there {
		return frame.Errorf(frame.ErrNotFound, "the stream %s was dropped from %s", s.status.Name, s.target.Traits().Name)
	}
	s.memo.Group = cmp.Or(s.Group, stored.Group)
	s.status.Group = s.memo.Group
	return nil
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
		return "", frame.Errorf(frame.ErrUsage, "%s has several streams of this model, %s: pick one with --stream", s.target.Traits().Name, kit.Some(same))
	case len(overlapping) > 0:
		return "", frame.Errorf(frame.ErrConflict,
			"%s has read these topics through another model, as the stream %s. To go on from there with this model, add --stream %s. "+
				"To read them again as a second stream, give --stream a new name", s.target.Traits().Name, kit.Some(overlapping), slices.Min(overlapping))
	}
	name := strings.Join(topics, "-")
	if _, taken := memos[name]; taken || len(name) > 40 || !validName.MatchString(name) {
		name = fmt.Sprintf("topics-%.4x", sha256.Sum256(fmt.Append(nil, topics)))
	}
	return name, nil
}

var loopback = regexp.MustCompile(`localhost|127\.0\.0\.1|\[::1\]`)

// defaultGroup differs between targets, which must not share partitions out among them, even if they are written alike.
// One that cannot store its group's name has to arrive at it again.
func (s *stream) defaultGroup() string {
	seed := rand.Text()
	if s.inLog {
		host, _ := os.Hostname() // without one, the address has to do
		seed = loopback.ReplaceAllLiteralString(s.target.Traits().Address, host) + "\x00" + s.Namespace
	}
	return fmt.Sprintf("graphferry-%s-%.4x", s.status.Name, sha256.Sum256([]byte(seed)))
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
	if s.inLog {
		if plan, err = asLoads(plan, traits.Name); err != nil {
			return plan, err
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

func streamsIn(ctx context.Context, target frame.Sink, namespace string) ([]frame.Pending, error) {
	if !target.Traits().Live {
		return nil, nil
	}
	pending, err := target.Unfinished(ctx, namespace)
	return slices.DeleteFunc(pending, func(p frame.Pending) bool { return !p.Live }), err
}
