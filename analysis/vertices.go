package analysis

import (
	"context"
	"slices"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/graphferry/graphferry/analysis/internal/graph"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
)

// vertexSet is the vertices of one frame, which have the numbers from first on.
type vertexSet struct {
	frame   frame.Frame
	fields  frame.Fields
	batches []arrow.RecordBatch
	// ends has the count of rows up to the end of each batch.
	ends  []int
	first uint32
	index
}

func (s *vertexSet) add(rows arrow.RecordBatch) {
	s.batches, s.ends = append(s.batches, rows), append(s.ends, s.count()+int(rows.NumRows()))
}

func (s *vertexSet) count() int {
	if len(s.ends) == 0 {
		return 0
	}
	return s.ends[len(s.ends)-1]
}

// number gives the vertices their numbers, and refuses keys that do not tell them apart.
func (s *vertexSet) number(ctx context.Context, first uint32) error {
	keys := make([][]arrow.Array, len(s.batches))
	for i, rows := range s.batches {
		if keys[i] = s.frame.ColumnsOf(rows, s.frame.Key); slices.ContainsFunc(keys[i], hasNulls) {
			return frame.Errorf(frame.ErrData, "a vertex of %s has no %s, which is its key", s.frame.Name, kit.Some(s.frame.Key))
		}
	}
	if s.first, s.index = first, newIndex(ctx, keys, s.count(), first); ctx.Err() != nil || len(s.rows) == s.count() {
		return ctx.Err()
	}
	repeated := slices.Index(s.numbers(), graph.None)
	return frame.Errorf(frame.ErrData, "two vertices of %s have the same key: see %s", s.frame.Name, describe(s.frame, s.batchOf(repeated)))
}

func hasNulls(column arrow.Array) bool { return column.NullN() > 0 }

// numbers has the number of each row's vertex.
func (s *vertexSet) numbers() []uint32 {
	numbers := slices.Repeat([]uint32{graph.None}, s.count())
	for i, row := range s.rows {
		numbers[row] = s.first + uint32(i)
	}
	return numbers
}

// place is a row of a batch.
type place struct {
	rows arrow.RecordBatch
	at   int
}

func (s *vertexSet) batchOf(row int) place {
	i := sort.SearchInts(s.ends, row+1)
	return place{s.batches[i], row - s.ends[i] + int(s.batches[i].NumRows())}
}

// describe names a row by its key or its ends.
func describe(f frame.Frame, p place) string {
	return kit.RejectAt(f, frame.Batch{Rows: p.rows}, p.at, "").Origin
}

// knownBy lists the fields that users know a frame's vertices by: an id only if they have nothing better.
func knownBy(f frame.Frame) []string {
	if len(f.Match) > 0 {
		return f.Match
	}
	var names []string
	for _, at := range f.FieldsOf(f.Key) {
		names = append(names, f.Fields()[at].Name)
	}
	return names
}

func (s *vertexSet) field(name string) (frame.Field, bool) {
	if field, found := s.fields.Property(name); found {
		return field, true
	} else if at := slices.Index(s.fields.Names(), name); at >= 0 {
		return s.fields[at], true
	}
	return frame.Field{}, false
}

// hasLabel reports whether the vertex in a row has any of some labels.
func hasLabel(f frame.Frame, p place, labels ...string) bool {
	column, varies := f.LabelsColumn()
	if !varies {
		return slices.ContainsFunc(labels, f.AnswersTo)
	}
	own, _ := value.At(f.ColumnsOf(p.rows, []string{column.Name})[0], p.at).([]any)
	return slices.ContainsFunc(labels, func(label string) bool { return allHave(f, label) || slices.Contains(own, any(label)) })
}

// withLabels gives the rows that have any of some labels, or nil for none. The caller releases them.
func withLabels(f frame.Frame, rows arrow.RecordBatch, labels []string) arrow.RecordBatch {
	var places []int
	for at := range int(rows.NumRows()) {
		if hasLabel(f, place{rows, at}, labels...) {
			places = append(places, at)
		}
	}
	if places == nil {
		return nil
	}
	return kit.Take(rows, places)
}

// vertexSets are those of a graph, in the order of their numbers.
type vertexSets []*vertexSet

func (all vertexSets) named(name string) *vertexSet {
	if at := slices.IndexFunc(all, func(s *vertexSet) bool { return s.frame.Name == name }); at >= 0 {
		return all[at]
	}
	return nil
}

func (all vertexSets) release() {
	for _, s := range all {
		for _, rows := range s.batches {
			rows.Release()
		}
		s.batches = nil
	}
}

// checkNoCopies refuses a node that is in the frames of two of its labels, and so would count twice.
func (all vertexSets) checkNoCopies() error {
	copies := slices.DeleteFunc(slices.Clone(all), func(s *vertexSet) bool { return !s.frame.Copies || !s.frame.KeyedByID() })
	for i, s := range copies {
		for _, rows := range s.batches {
			numbers := make([]uint32, rows.NumRows())
			for _, other := range copies[:i] {
				if other.find(s.frame.ColumnsOf(rows, s.frame.Key), numbers); slices.Min(numbers) != graph.None {
					return frame.Errorf(frame.ErrUnsupported, "--frame-per-label has put some nodes in both %s and %s, so they would count twice: "+
						"select one of those labels, or analyze a copy that was made without it", other.frame.Name, s.frame.Name)
				}
			}
		}
	}
	return nil
}

// starts finds the vertices that are named, once each.
func (all vertexSets) starts(ctx context.Context, from []Start) (starts []uint32, err error) {
	asked, met := map[Start]map[string]bool{}, map[Start]bool{} // the values by their label and property
	for _, start := range from {
		where := Start{Label: start.Label, Property: start.Property}
		if asked[where] == nil {
			asked[where] = map[string]bool{}
		}
		asked[where][start.Value] = true
	}
	for where, values := range asked {
		for _, s := range all {
			s.match(ctx, where, values, func(v uint32, start Start) { starts, met[start] = append(starts, v), true })
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for _, start := range from {
		if !met[start] {
			return nil, start.errNoVertex()
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts), nil
}

func (s Start) errNoVertex() error {
	what := "vertex"
	if s.Label != "" {
		what = "vertex with the label " + s.Label
	}
	if s.Property == "" {
		return frame.Errorf(frame.ErrNotFound, "no selected %s has the key %q: to start from another property, write --from PROPERTY=VALUE", what, s.Value)
	}
	return frame.Errorf(frame.ErrNotFound, "no selected %s has %q as its %s", what, s.Value, s.Property)
}

func (s *vertexSet) match(ctx context.Context, where Start, values map[string]bool, found func(uint32, Start)) {
	name := where.Property
	if key := knownBy(s.frame); name == "" && len(key) == 1 {
		name = key[0]
	}
	field, has := s.field(name)
	if !has {
		return
	}
	var text []byte
	numbers, cell := s.numbers(), make([]kit.Cell, 1)
	for _, rows := range s.batches {
		reader := kit.NewReader(frame.Fields{field}, rows)
		for at := 0; at < int(rows.NumRows()) && ctx.Err() == nil; at++ {
			if reader.Read(at, cell) != nil || cell[0].IsNull() {
				continue
			}
			if text = cell[0].AppendText(text[:0]); values[string(text)] && (where.Label == "" || hasLabel(s.frame, place{rows, at}, where.Label)) {
				found(numbers[at], Start{where.Label, where.Property, string(text)})
			}
		}
		numbers = numbers[rows.NumRows():]
	}
}
