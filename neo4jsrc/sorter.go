package neo4jsrc

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
)

// sorter sorts the server's rows into their frames. It fails at a row that has outgrown them since the survey.
type sorter struct {
	db *DB
	queries
	homes homes
	edges map[edgeKey]int // the index of each edge frame
	// wanted lists the properties that rows end with.
	wanted map[frame.Kind][]string

	bins    map[int]*bin // by the index of the frame
	rejects []frame.Reject
	bytes   int
}

// edgeKey tells an edge frame from the others. Its ends are the indexes of their frames, where types are split.
type edgeKey struct {
	relationshipType string
	source, target   int
}

// bin holds one frame's rows until they are a batch.
type bin struct {
	*kit.Builder
	frame  frame.Frame
	fields frame.Fields
	values []any
	// fromEnd has, for each field, how far from a row's end its value is. It is nil if rows end with a map.
	fromEnd []int
	// tail is how many items at a row's end have its values.
	tail int
}

func newSorter(db *DB, q queries) *sorter {
	s := &sorter{db: db, queries: q, homes: newHomes(q.Frames, q.Selection), edges: map[edgeKey]int{}, bins: map[int]*bin{}}
	s.wanted = map[frame.Kind][]string{frame.Vertex: q.wanted(frame.Vertex), frame.Edge: q.wanted(frame.Edge)}
	index := map[string]int{}
	for i, f := range q.Frames {
		index[f.Name] = i
		if f.Kind == frame.Edge && q.splitsTypes {
			s.edges[edgeKey{f.Type, index[f.Source.Frame], index[f.Target.Frame]}] = i
		} else if f.Kind == frame.Edge {
			s.edges[edgeKey{relationshipType: f.Type}] = i
		}
	}
	return s
}

func (s *sorter) addNode(ctx context.Context, row []any) error {
	labels, hidden := usersLabels(row[1])
	if hidden {
		return nil
	}
	frames := s.homes.of(labels)
	if frames == nil && s.Selection.All() && s.isWhole() && !slices.ContainsFunc(owners(labels), s.Selection.Excludes) {
		return outgrown("node %d has a new combination of labels: %v", row[0], labels)
	}
	for _, i := range frames {
		if err := s.put(ctx, i, row, labels); err != nil {
			return err
		}
	}
	return nil
}

var anyEnd = []int{0}

func (s *sorter) addEdge(ctx context.Context, row []any) error {
	relationshipType, sources, targets := s.types[0], anyEnd, anyEnd
	if len(s.types) > 1 {
		relationshipType = row[3].(string)
	}
	if s.splitsTypes {
		source, hiddenSource := usersLabels(row[4])
		target, hiddenTarget := usersLabels(row[5])
		if sources, targets = s.homes.of(source), s.homes.of(target); hiddenSource || hiddenTarget {
			return nil
		}
	}
	placed := false
	for _, source := range sources {
		for _, target := range targets {
			i, planned := s.edges[edgeKey{relationshipType, source, target}]
			if !planned {
				continue
			} else if err := s.put(ctx, i, row, nil); err != nil {
				return err
			}
			placed = true
		}
	}
	if !placed && s.isWhole() {
		return outgrown("relationship %d joins labels that no %s joined before", row[0], relationshipType)
	}
	return nil
}

func (s *sorter) bin(i int) *bin {
	b := s.bins[i]
	if b == nil {
		f := s.Frames[i]
		b = &bin{Builder: kit.NewBuilder(s.db.config.Allocator, f), frame: f, fields: f.Fields(), tail: 1}
		b.values, s.bins[i] = make([]any, len(b.fields)), b
		if wanted := s.wanted[f.Kind]; len(wanted) <= maxListed {
			b.tail = len(wanted)
			for _, field := range b.fields {
				b.fromEnd = append(b.fromEnd, len(wanted)-slices.Index(wanted, field.Name))
			}
		}
	}
	return b
}

// property finds the value of a field in a row.
func (b *bin) property(row []any, field int) any {
	if b.fromEnd == nil {
		return row[len(row)-1].(map[string]any)[b.fields[field].Name]
	}
	return row[len(row)-b.fromEnd[field]]
}

func (b *bin) describe(id any) string {
	if b.frame.Kind == frame.Edge {
		return fmt.Sprint("relationship ", id)
	}
	return fmt.Sprint("node ", id)
}

// put adds a row to a frame, or rejects it.
func (s *sorter) put(ctx context.Context, i int, row []any, labels []string) error {
	b, held := s.bin(i), 0
	var bad error
	for j := range b.fields {
		switch field := &b.fields[j]; {
		case field.Role == frame.Labels:
			b.values[j] = each(labels, func(label string) any { return label })
		case field.Role == frame.ID && b.frame.Kind == frame.Edge:
			b.values[j] = row[1+j]
		case field.Role == frame.ID:
			b.values[j] = row[0]
		case len(s.Selection.Exclude) > 0 && s.Selection.ExcludesProperty(field.Name, labels...):
			b.values[j] = nil
		default:
			v, err := fromBolt(b.property(row, j))
			if v != nil {
				held++
			}
			if errors.Is(err, errSkippedHour) {
				if v, err = s.rereadLocal(ctx, b.frame.Kind, row[0], field.Name); err != nil {
					return err
				}
			}
			if b.values[j] = v; err != nil {
				bad = fmt.Errorf("%s: %w", field.Name, err)
			}
		}
	}
	if err := checkLabels(&b.frame, row[0], labels); err != nil {
		return err
	} else if err := s.checkKeys(b, row[0], row[len(row)-b.tail-1], held, labels); err != nil {
		return err
	}
	return s.keep(b, row[0], bad)
}

// keep adds a bin's values as a row, or rejects them if they are bad.
func (s *sorter) keep(b *bin, id any, bad error) error {
	if before := b.Bytes(); bad == nil {
		if bad = b.Append(b.values); bad == nil {
			s.bytes += b.Bytes() - before
			return nil
		} else if err := b.checkTypes(id); err != nil {
			return err
		}
	}
	s.rejects = append(s.rejects, frame.Reject{Frame: b.frame.Name, Origin: b.describe(id), Reason: bad.Error(), Row: kit.RowMap(b.fields, b.values)})
	s.bytes += sizeOf(b.values)
	return nil
}

// rereadLocal reads a property's local dates and times again as times in UTC, which the driver leaves alone.
func (s *sorter) rereadLocal(ctx context.Context, kind frame.Kind, id any, property string) (any, error) {
	e := nodeEntity
	if kind == frame.Edge {
		e = relationshipEntity
	}
	found, err := s.db.first(ctx, fmt.Sprintf(`%s WHERE id(%s) = $id WITH %[2]s[$key] AS v WHERE v IS NOT NULL
		RETURN v = [] + v, [t IN [] + v | datetime({datetime: t, timezone: 'Z'})]`, e.match(""), e.variable), params{"id": id, "key": property})
	if err != nil || found == nil {
		return nil, err
	}
	list := found[1].([]any)
	for i, t := range list {
		list[i] = value.LocalDateTime{Time: t.(time.Time).UTC()}
	}
	if found[0] == true {
		return list, nil
	}
	return list[0], nil
}

// most is the number of rows in the fullest frame.
func (s *sorter) most() int {
	most := len(s.rejects)
	for _, b := range s.bins {
		most = max(most, b.Rows())
	}
	return most
}

// chunk takes out all rows. The caller releases it.
func (s *sorter) chunk() frame.Chunk {
	chunk := frame.Chunk{Rejects: s.rejects}
	for _, i := range slices.Sorted(maps.Keys(s.bins)) {
		if b := s.bins[i]; b.Rows() > 0 {
			chunk.Batches = append(chunk.Batches, frame.Batch{Frame: b.frame.Name, Rows: b.Batch()})
		}
	}
	s.rejects, s.bytes = nil, 0
	return chunk
}

func (s *sorter) release() {
	for _, b := range s.bins {
		b.Release()
	}
}
