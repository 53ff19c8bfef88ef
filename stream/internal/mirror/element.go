package mirror

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// element is a vertex, a table's row, or all edges of one identity, that a step may change.
type element struct {
	identity
	// sample is a row that has its identity, unless only the coming or going of an end affects it.
	sample place
	// changed has the mentions that the step adds or takes back, and standing all that there are after it.
	changed, standing []counted

	// op is that of the rows which are picked for it: from the mirror if it is fetched, and else those of the changed rows in from.
	op      frame.Op
	fetched bool
	from    []owner
}

func total(all []counted) (count int64) {
	for _, one := range all {
		count += one.count
	}
	return count
}

// frameStep is what a step does to one frame.
type frameStep struct {
	*outline
	step *step
	// elements are in the order of the rows that they came from, so that a pass over them reads memory in order. Named finds one.
	elements []*element
	named    map[identity]*element
	// places finds a mention among those that its element has changed, but for the first few. It counts from one.
	places map[mention]int
	fresh  []*piece

	// there tells of some vertices whether they were there before the step, and are after it. Flipped lists those that come or go.
	there   map[int64][2]bool
	flipped []int64
	// wanted has the rows to fetch, and bare the vertices that are left with just their keys.
	wanted  []owner
	bare    []*element
	deleted map[*piece][]int
	picked  map[frame.Op][]arrow.RecordBatch
}

func newFrameStep(s *step, o *outline) *frameStep {
	return &frameStep{
		outline: o, step: s, named: map[identity]*element{}, places: map[mention]int{}, there: map[int64][2]bool{},
		deleted: map[*piece][]int{}, picked: map[frame.Op][]arrow.RecordBatch{},
	}
}

func (w *frameStep) add(id identity, sample place) *element {
	e := &element{identity: id, sample: sample}
	w.elements, w.named[id] = append(w.elements, e), e
	return e
}

// note adds a piece's mentions, or takes them back.
func (w *frameStep) note(p *piece, sign int64) {
	if sign > 0 {
		w.fresh = append(w.fresh, p)
	}
	p.eachMention(func(one counted, at place) {
		e := w.named[one.identity]
		if e == nil {
			e = w.add(one.identity, at)
		}
		const few = 4
		known := slices.IndexFunc(e.changed[:min(few, len(e.changed))], func(other counted) bool { return other.mention == one.mention })
		if known < 0 && len(e.changed) >= few {
			if known = w.places[one.mention] - 1; known < 0 {
				w.places[one.mention] = len(e.changed) + 1
			}
		}
		if known >= 0 {
			e.changed[known].count += sign * one.count
		} else {
			e.changed = append(e.changed, counted{one.mention, sign * one.count})
		}
	})
}

// prune forgets the mentions that are as before, and the elements that have no others.
func (w *frameStep) prune() {
	w.places, w.elements = nil, slices.DeleteFunc(w.elements, func(e *element) bool {
		if e.changed = without(e.changed, func(one counted) bool { return one.count == 0 }); len(e.changed) == 0 {
			delete(w.named, e.identity)
		}
		return len(e.changed) == 0
	})
}

// changes lists the mentions that differ, if the mirror keeps the frame's.
func (w *frameStep) changes() []counted {
	if w.prune(); !w.listed {
		return nil
	}
	all := make([]counted, 0, 2*len(w.elements))
	for _, e := range w.elements {
		all = append(all, e.changed...)
	}
	return all
}

// without leaves its argument as it is, and shares it if there is nothing to drop.
func without(all []counted, drop func(counted) bool) []counted {
	if !slices.ContainsFunc(all, drop) {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), drop)
}

var endColumns = [2]string{"source", "target"}

// settle works out what becomes of each element, once the mirror has the step's mentions.
func (w *frameStep) settle(ctx context.Context) error {
	var halves []int64
	for _, e := range w.elements {
		if w.owned {
			e.standing = without(e.changed, counted.takenBack)
		} else {
			halves = append(halves, e.identity[0])
		}
	}
	err := w.step.standing(ctx, w.outline, "element", halves, func(one counted) {
		if e := w.named[one.identity]; e != nil {
			e.standing = append(e.standing, one)
		}
	})
	for side := 0; side < len(w.refers) && err == nil; side++ {
		err = w.followEnds(ctx, side)
	}
	for side := 0; side < len(w.refers) && err == nil; side++ {
		err = w.lookUpEnds(ctx, side)
	}
	if err != nil {
		return err
	}
	for _, e := range w.elements {
		after := total(e.standing)
		before := after - total(e.changed)
		if w.Kind == frame.Edge {
			w.settleEdges(e, before, after)
			continue
		}
		if w.there[e.identity[0]] = [2]bool{before > 0, after > 0}; before == 0 || after == 0 {
			w.flipped = append(w.flipped, e.identity[0])
		}
		w.settleSingle(e, before > 0, after > 0)
	}
	for _, p := range w.fresh {
		w.pick(p, false)
	}
	return nil
}

// followEnds adds the edges that refer to a vertex which comes or goes.
func (w *frameStep) followEnds(ctx context.Context, side int) error {
	if !w.refers[side] {
		return nil
	}
	vertices, found := w.step.work[w.vertices[side]], map[identity]*element{}
	flipped := slices.DeleteFunc(slices.Clone(vertices.flipped), func(v int64) bool { return vertices.there[v][1] && w.step.waited == 0 })
	return w.step.standing(ctx, w.outline, endColumns[side], flipped, func(one counted) {
		if w.named[one.identity] == nil {
			found[one.identity] = w.add(one.identity, place{})
		}
		if e := found[one.identity]; e != nil {
			e.standing = append(e.standing, one)
		}
	})
}

// lookUpEnds finds out which of the vertices that the step leaves alone are there, of those that its edges refer to.
func (w *frameStep) lookUpEnds(ctx context.Context, side int) error {
	if !w.refers[side] {
		return nil
	}
	vertices := w.step.work[w.vertices[side]]
	var unknown []int64
	for _, e := range w.elements {
		v := e.end(side)
		if _, known := vertices.there[v]; !known {
			vertices.there[v], unknown = [2]bool{}, append(unknown, v)
		}
	}
	return w.step.standing(ctx, vertices.outline, "element", unknown, func(one counted) { vertices.there[one.identity[0]] = [2]bool{true, true} })
}

func (e *element) end(side int) int64 {
	if e.sample.piece != nil {
		return e.sample.end(side)
	}
	return e.standing[0].ends[side]
}

func (w *frameStep) count(c frame.Counts) { w.step.Counts.Add(w.Name, c) }

func (w *frameStep) delete(e *element) {
	w.deleted[e.sample.piece] = append(w.deleted[e.sample.piece], e.sample.at)
}

func (w *frameStep) settleSingle(e *element, was, is bool) {
	switch {
	case !is && was && !w.Mentioned:
		w.delete(e)
		w.count(frame.Counts{Deleted: 1})
	case is && !was:
		w.describe(e, frame.Put)
		w.count(frame.Counts{Written: 1})
	case is && !e.isAsBefore():
		op := frame.Patch
		if w.Mentioned {
			op = frame.Put
		}
		w.describe(e, op)
		w.count(frame.Counts{Changed: 1})
	}
}

// isAsBefore reports whether the step has only added or taken back what other rows say too.
func (e *element) isAsBefore() bool {
	changed, standing := describing(e.changed), describing(e.standing)
	return len(changed) == 0 || len(standing) > 0 && agree(slices.Concat(changed, standing)) && total(standing) > total(changed)
}

func describing(all []counted) []counted { return without(all, counted.bare) }

func agree(all []counted) bool {
	return !slices.ContainsFunc(all, func(one counted) bool { return one.content != all[0].content })
}

func added(all []counted) []counted { return without(describing(all), counted.takenBack) }

// describe says which rows make an element as it now is.
func (w *frameStep) describe(e *element, op frame.Op) {
	standing, fresh := describing(e.standing), added(e.changed)
	if w.single && len(standing) > 1 && agree(standing) { // so any one will do
		standing, fresh = standing[:1], fresh[:min(1, len(fresh))]
	}
	switch e.op = op; {
	case len(standing) == 0:
		w.bare = append(w.bare, e)
	case len(fresh) == len(standing) && (len(fresh) == 1 || !w.single):
		e.takeFrom(fresh)
	default:
		e.fetched = true
		for _, one := range standing {
			w.wanted = append(w.wanted, one.owner)
		}
	}
}

func (e *element) takeFrom(fresh []counted) {
	for _, one := range fresh {
		e.from = append(e.from, one.owner)
	}
	slices.SortFunc(e.from, compareOwners)
}

func compareOwners(a, b owner) int {
	return cmp.Or(cmp.Compare(a.table, b.table), cmp.Compare(a.row, b.row))
}

// settleEdges takes the counts of an identity's mentions. Its edges are in the graph while both of their ends are.
func (w *frameStep) settleEdges(e *element, before, after int64) {
	endsWere, endsAre, takenAlong := true, true, false
	for side, o := range w.vertices {
		if vertices := w.step.work[o]; w.refers[side] || e.sample.piece != nil && len(vertices.flipped) > 0 {
			there, known := vertices.there[e.end(side)]
			takenAlong = takenAlong || known && there[0] && !there[1] && !o.Mentioned
			endsWere, endsAre = endsWere && (there[0] || !w.refers[side]), endsAre && (there[1] || !w.refers[side])
		}
	}
	if !endsWere {
		w.step.mark.Waiting, before = w.step.mark.Waiting-before, 0
	}
	if !endsAre {
		w.step.mark.Waiting, after = w.step.mark.Waiting+after, 0
	}
	if w.single {
		before, after = min(before, 1), min(after, 1)
	}
	switch {
	case takenAlong:
		w.count(frame.Counts{Deleted: before})
	case w.single || before == 1 && after == 1:
		w.settleSingle(e, before > 0, after > 0)
	default:
		w.settleParallel(e, before, after)
	}
}

// settleParallel writes the edges between two vertices anew if any of them goes or changes, as a target cannot tell them apart.
func (w *frameStep) settleParallel(e *element, before, after int64) {
	fresh := added(e.changed)
	if before > 0 && after > 0 && len(fresh) == len(e.changed) { // a row that says anything else takes back what it said
		e.takeFrom(fresh)
		w.count(frame.Counts{Written: after - before})
		return
	}
	if before > 0 {
		w.delete(e)
	}
	if after > 0 {
		w.describe(e, frame.Put)
	}
	w.count(frame.Counts{Deleted: before, Written: after})
}

// pick takes the rows of a piece that the elements need, of the changed rows or of those that were fetched.
func (w *frameStep) pick(p *piece, fetched bool) {
	places := map[frame.Op][]int{}
	for row, id := range p.identities {
		if e := w.named[id]; e != nil && e.fetched == fetched {
			if _, needed := slices.BinarySearchFunc(e.from, p.owners[row], compareOwners); needed || fetched {
				places[e.op] = append(places[e.op], row)
			}
		}
	}
	for op, some := range places {
		w.picked[op] = append(w.picked[op], kit.Take(p.rows, some))
	}
}

// pickBare makes the rows of the vertices that nothing describes.
func (w *frameStep) pickBare() error {
	fields, builders := w.Fields(), map[frame.Op]*kit.Builder{}
	key := w.FieldsOf(w.Key)
	for _, e := range w.bare {
		values := make([]any, len(fields))
		for i, field := range fields {
			if field.Role == frame.Labels {
				values[i] = []any{w.Labels[0]}
			} else if slices.Contains(key, i) {
				values[i], _ = field.Value(e.sample.rows, e.sample.at) // only a zone can fail, and a mapping's are valid
			}
		}
		if builders[e.op] == nil {
			builders[e.op] = kit.NewBuilder(memory.DefaultAllocator, w.Frame)
		}
		if err := builders[e.op].Append(values); err != nil {
			return err
		}
	}
	for op, builder := range builders {
		w.picked[op] = append(w.picked[op], builder.Batch())
	}
	return nil
}

// emit adds the frame's batches to the step's.
func (w *frameStep) emit() error {
	if err := w.pickBare(); err != nil {
		return err
	}
	for p, places := range w.deleted {
		slices.Sort(places)
		w.picked[frame.Delete] = append(w.picked[frame.Delete], kit.Take(p.rows, places))
	}
	for _, op := range []frame.Op{frame.Put, frame.Patch, frame.Delete} {
		if w.picked[op] == nil {
			continue
		}
		rows, err := kit.Join(memory.DefaultAllocator, w.picked[op])
		if err != nil {
			return err
		}
		if w.Partial && op != frame.Delete {
			merged, _ := w.step.rules.Merge(frame.Chunk{Batches: []frame.Batch{{Frame: w.Name, Rows: rows}}})
			rows = merged[0].Rows
		}
		w.step.Batches = append(w.step.Batches, frame.Batch{Frame: w.Name, Op: op, Rows: rows})
	}
	return nil
}
