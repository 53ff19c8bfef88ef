package kafkasrc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
	"github.com/graphferry/graphferry/internal/lib/schemas"
	"github.com/graphferry/graphferry/journal"
)

const (
	// MaxColumns is the most fields of a topic that become columns.
	MaxColumns = 10_000
	// estimateMessages is how many messages of a topic an estimate looks at.
	estimateMessages = 1000
)

// span is a part's Spec: some offsets of one partition. A frame's Spec lists its spans, so a scan never grows.
type span struct {
	journal.Partition
	journal.Extent
}

// Records describes a topic for a model.
func (c *Cluster) Records(ctx context.Context, request frame.Request) (frame.Frame, error) {
	if request.Files != "" {
		return frame.Frame{}, frame.Errorf(frame.ErrUnsupported, "\"files\" needs a folder to read from")
	}
	if request.Table = cmp.Or(request.Topic, request.Table); request.Changes {
		return frame.Frame{}, frame.Errorf(frame.ErrUnsupported, "the messages of %s are changes, which only a stream can read: "+
			"copy into a store, Neo4j or SQL, with --dry-run to look first. The same model verifies that graph against the database", request.Table)
	}
	table := journal.Table(request)
	spans, err := c.spans(ctx, request.Table, request.Sample)
	if err == nil {
		table.Declared, err = c.declared(ctx, request.Table, spans, request.Estimate)
	}
	if err != nil {
		return table, err
	}
	return withSpans(table, spans)
}

// survey reads some spans of a topic, or for an estimate just its first messages.
func (c *Cluster) survey(ctx context.Context, topic string, spans []span, estimate bool, use func(journal.Batch) error) (err error) {
	if estimate {
		spans, err = c.spans(ctx, topic, estimateMessages)
	}
	for i := 0; i < len(spans) && err == nil; i++ {
		err = c.read(ctx, spans[i], journal.Limits{Messages: estimateMessages, Bytes: 4 << 20, Wait: time.Second}, use)
	}
	return err
}

// declared finds the types that the messages' schemas give their fields. It leaves out those that they disagree on.
func (c *Cluster) declared(ctx context.Context, topic string, spans []span, estimate bool) (map[string]frame.Type, error) {
	if c.registry == nil {
		return nil, nil
	}
	types, mixed, met := map[string]frame.Type{}, map[string]bool{}, map[*schemas.Schema]bool{nil: true}
	err := c.survey(ctx, topic, spans, estimate, func(batch journal.Batch) error {
		for _, m := range batch.Messages {
			if met[m.Schema()] {
				continue
			}
			met[m.Schema()] = true
			for path, t := range m.Schema().Layout.Types() {
				wider, ok := schemas.Wider(types[path], t)
				types[path], mixed[path] = wider, mixed[path] || !ok
			}
		}
		return nil
	})
	maps.DeleteFunc(types, func(path string, _ frame.Type) bool { return mixed[path] })
	return types, err
}

// spans covers a topic, or with a sample about so many of its first messages.
func (c *Cluster) spans(ctx context.Context, topic string, sample int) (spans []span, err error) {
	extents, err := c.Extents(ctx, topic)
	left := int64(sample)
	for _, p := range journal.Sorted(extents) {
		extent := extents[p]
		if sample > 0 {
			extent.End = min(extent.End, extent.First+left)
			left -= extent.End - extent.First
		}
		if extent.End > extent.First {
			spans = append(spans, span{p, extent})
		}
	}
	return spans, err
}

func withSpans(table frame.Frame, spans []span) (_ frame.Frame, err error) {
	for _, s := range spans {
		table.Rows += s.End - s.First
	}
	table.Spec, err = json.Marshal(spans)
	return table, err
}

// Frames describes each topic as a table, with a column for each field of its messages. It reads them to find those.
func (c *Cluster) Frames(ctx context.Context, sel frame.Selection) (frames []frame.Frame, err error) {
	if sel.Query.Text != "" || len(sel.Where)+len(sel.Keys) > 0 || sel.Namespace != "" {
		return nil, frame.Errorf(frame.ErrUnsupported, "Kafka has no queries, conditions, keys or namespaces: use a model")
	}
	all, err := c.topics(ctx)
	topics := slices.Sorted(maps.Keys(all))
	if err == nil {
		err = kit.CheckSelection(sel, kit.Known{Tables: topics})
	}
	for _, topic := range topics {
		if err == nil && !sel.Excludes(topic) && (sel.All() || slices.Contains(sel.Tables, topic)) {
			var f frame.Frame
			f, err = c.describe(ctx, topic, sel)
			frames = append(frames, f)
		}
	}
	return frames, err
}

func (c *Cluster) describe(ctx context.Context, topic string, sel frame.Selection) (frame.Frame, error) {
	table := frame.Frame{Name: topic, Kind: frame.Table, Columns: journal.FactColumns()}
	spans, err := c.spans(ctx, topic, sel.Sample)
	var s survey
	if err == nil {
		s.declared, err = c.declared(ctx, topic, spans, sel.Estimate)
	}
	if err == nil {
		s.expected, err = sel.Expect.Of(ctx, table)
	}
	if err == nil {
		err = c.survey(ctx, topic, spans, sel.Estimate, s.add)
	}
	if err != nil {
		return table, err
	}
	for _, name := range s.names {
		types := s.profiles[name].Types()
		if len(types) == 0 {
			types, table.Blank = []frame.Type{frame.Text.Type()}, append(table.Blank, name)
		}
		table.Columns = append(table.Columns, s.profiles[name].Needs.Columns(name, types...)...)
	}
	return withSpans(kit.Naming{}.Columns(table), spans)
}

// survey finds the fields of messages.
type survey struct {
	parser   jsonrows.Record
	expected frame.Expectations
	declared map[string]frame.Type
	names    []string
	profiles map[string]*jsonrows.Profile
}

// expect puts a schema's type above the target's.
func (s *survey) expect(name string) frame.Expectation {
	if t, ok := s.declared[jsonrows.Path{{Name: name}}.String()]; ok {
		return frame.Expectation{Type: t, Declared: true}
	}
	return s.expected.Of(name)
}

func (s *survey) add(batch journal.Batch) error {
	for _, m := range batch.Messages {
		text, _ := m.Document()
		root, _ := s.parser.ParseObject(text) // a bad message has no fields, and is rejected when it is read
		for name, member := range root.All() {
			if s.profiles[name] == nil && len(s.names) < MaxColumns && name != "" && !journal.IsFact(name) {
				if s.profiles == nil {
					s.profiles = map[string]*jsonrows.Profile{}
				}
				s.names, s.profiles[name] = append(s.names, name), &jsonrows.Profile{Expected: s.expect(name)}
			}
			if profile := s.profiles[name]; profile != nil {
				profile.Add(member)
			}
		}
	}
	return nil
}

// Split gives a part for each partition that has messages.
func (c *Cluster) Split(_ context.Context, scan frame.Scan) (parts []frame.Part, err error) {
	for _, f := range scan.Frames {
		var specs []json.RawMessage
		err = errors.Join(err, json.Unmarshal(f.Spec, &specs))
		for i, spec := range specs {
			parts = append(parts, frame.Part{ID: f.Name + "#" + strconv.Itoa(i), Stage: f.Kind.Stage(), Spec: spec})
		}
	}
	return parts, err
}

// Read reads a part. It fails if messages that the scan described have been deleted since.
func (c *Cluster) Read(ctx context.Context, scan frame.Scan, part frame.Part, from frame.Position) iter.Seq2[frame.Chunk, error] {
	return kit.Stream(func(emit func(frame.Chunk) error) error {
		var s span
		err := json.Unmarshal(part.Spec, &s)
		if err == nil && from != nil {
			s.First, err = strconv.ParseInt(string(from), 10, 64)
		}
		if err != nil {
			return err
		}
		table, _ := frame.Find(scan.Frames, s.Topic)
		return c.read(ctx, s, journal.Limits{Messages: scan.BatchRows, Bytes: scan.BatchBytes, Wait: time.Second}, func(batch journal.Batch) error {
			chunk := journal.Rows(table, batch.Messages)
			defer chunk.Release()
			chunk.Next = strconv.AppendInt(nil, batch.Next[s.Partition].Next, 10)
			return emit(chunk)
		})
	})
}

func (c *Cluster) read(ctx context.Context, s span, limits journal.Limits, use func(journal.Batch) error) error {
	consumer := &consumer{cluster: c, ends: map[journal.Partition]journal.Extent{s.Partition: s.Extent}}
	consumer.Topics = []string{s.Topic}
	defer consumer.Close()
	_, err := consumer.Partitions(ctx)
	if err == nil {
		_, _, err = consumer.Seek(ctx, []journal.Partition{s.Partition}, journal.Offsets{s.Partition: {Next: s.First, TopicID: s.TopicID}})
	}
	for err == nil {
		var batch journal.Batch
		if batch, err = consumer.Next(ctx, limits); err == nil && len(batch.Messages) > 0 {
			err = use(batch)
		}
	}
	if errors.Is(err, journal.ErrEnd) {
		return nil
	}
	return err
}
