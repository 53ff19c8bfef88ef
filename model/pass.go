package model

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
)

// pass applies an input's rules to one batch. It first lists, row by row, which
// items go into which frame; then it fills each frame column by column. So the
// order of a frame's rows does not depend on where batches end.
type pass struct {
	*Mapping
	in      *boundInput
	batch   frame.Batch
	vectors []vector
	// trace, if it is set, hears what each rule does with each item.
	trace func(r *boundRule, it item, result outcome, to *route)

	picks   [][]pick // by frame
	skipped map[string]int64
	rejects []frame.Reject
	bytes   int

	// Of the row in hand:
	pending  []pick
	rowBytes int
	visits   int
	failure  error
}

type pick struct {
	to *route
	item
	skipped bool
}

type outcome int

const (
	made outcome = iota
	filtered
	nullKey
	noItems
)

func (m *Mapping) newPass(in *boundInput, batch frame.Batch) *pass {
	return &pass{
		Mapping: m, in: in, batch: batch, vectors: readVectors(memory.DefaultAllocator, in.fields, batch.Rows),
		picks: make([][]pick, len(m.frames)), skipped: map[string]int64{},
	}
}

func (p *pass) release() {
	for _, v := range p.vectors {
		v.rows.Release()
	}
}

// run takes rows until they end or have given about so many bytes, and returns the next.
func (p *pass) run(row, maxBytes int) int {
	for ; row < int(p.batch.Rows.NumRows()) && p.bytes < maxBytes; row++ {
		p.row(int32(row))
	}
	return row
}

// row reports whether the row met the input's condition.
func (p *pass) row(row int32) bool {
	p.pending, p.rowBytes, p.visits, p.failure = p.pending[:0], 0, 0, nil
	taken := p.in.where == nil || p.passes(p.in.where, item{row: row})
	for i := 0; taken && i < len(p.in.rules); i++ {
		if r := p.in.rules[i]; !r.reference || p.trace != nil {
			p.fanOut(r, item{row: row}, 0)
		}
	}
	if p.failure != nil {
		reject := p.whole(int(row))
		reject.Reason = p.failure.Error()
		p.rejects = append(p.rejects, p.own(p.in, reject))
		return taken
	}
	for _, one := range p.pending {
		if one.skipped {
			p.skipped[p.frames[one.to.frame].Name]++
		} else {
			p.picks[one.to.frame] = append(p.picks[one.to.frame], one)
		}
	}
	p.bytes += p.rowBytes
	return taken
}

// vector gives a field's values for a row, which fails if it has none.
func (p *pass) vector(u use, row int32) *vector {
	v := &p.vectors[u.field]
	if v.failures != nil && p.failure == nil {
		p.failure = v.failures[row]
	}
	return v
}

func (p *pass) fanOut(r *boundRule, it item, depth int) {
	if depth == len(r.fans) {
		if to, result := p.visit(r, it); p.trace != nil && p.failure == nil {
			p.trace(r, it, result, to)
		}
		return
	}
	u, length := r.fans[depth], 0
	if v := &p.vectors[u.field]; v.failures[it.row] != nil && p.applies(r, it) {
		p.vector(u, it.row)
	} else if lists, i := v.cell(u.lists, it); i >= 0 {
		start, end := lists.(*array.List).ValueOffsets(i)
		length = int(end - start)
	}
	if length == 0 && p.trace != nil && p.failure == nil {
		p.trace(r, it, noItems, nil)
	}
	for at := 0; at < length && p.failure == nil; at++ {
		if p.visits++; p.visits > MaxRowItems || p.rowBytes > MaxRowBytes {
			p.failure = fmt.Errorf("its lists give more than %d vertices and edges, or %d MiB", MaxRowItems, MaxRowBytes>>20)
		}
		it.at[depth] = int32(at)
		p.fanOut(r, it, depth+1)
	}
}

func (p *pass) visit(r *boundRule, it item) (*route, outcome) {
	if !p.applies(r, it) {
		return nil, filtered
	}
	complete := true
	for _, u := range r.keys {
		v := p.vector(u, it.row)
		if v.size(u.lists, it) < 0 {
			complete = false
		} else if nanos := v.variants[0].Nanos; nanos >= 0 {
			if _, i := v.find(nanos, u.lists, it); i >= 0 {
				p.failure = fmt.Errorf("%s: a time in a key cannot have digits below a microsecond", p.in.fields[u.field].name)
			}
		}
	}
	to, err := p.routeOf(r, it)
	if !complete {
		if to != nil && !r.reference {
			p.pending = append(p.pending, pick{to, it, true})
		}
		return to, nullKey
	}
	for _, u := range r.all {
		p.rowBytes += max(0, p.vector(u, it.row).size(u.lists, it))
	}
	if p.failure == nil && err != nil {
		p.failure = err
	} else if !r.reference {
		p.pending = append(p.pending, pick{to, it, false})
	}
	return to, made
}

func (p *pass) routeOf(r *boundRule, it item) (*route, error) {
	if r.typeField == nil {
		return r.fallback, nil
	}
	var text any
	if values, i := p.vector(r.typeUse, it.row).cell(r.typeUse.lists, it); i >= 0 {
		if to := r.routes[values.(*array.String).Value(i)]; to != nil {
			return to, nil
		}
		text = value.At(values, i)
	}
	if r.fallback != nil && (r.types != nil || text == nil || text == "") { // any other value is a type of its own, which is yet to be learned
		return r.fallback, nil
	}
	return nil, errors.New(r.typeField.text + " is " + value.Brief(text) + ", which gives no edge type: the model has types for " +
		kit.Some(slices.Collect(maps.Keys(r.routes))) + ", and no \"default\"")
}

// whole is a row as it goes to the rejects.
func (p *pass) whole(row int) frame.Reject {
	reject := frame.Reject{Origin: fmt.Sprint("a row of ", p.in.input.table), Row: map[string]any{}}
	if p.batch.Origin != nil {
		reject.Origin = p.batch.Origin(row)
	}
	for _, f := range p.in.table.Fields() {
		v, _ := f.Value(p.batch.Rows, row) // only a zone can fail, and a table's are valid
		text, isJSON := v.(value.JSON)
		if f.Role != frame.Record || !isJSON {
			if v != nil {
				reject.Row[f.Name] = v
			}
		} else if root, err := new(jsonrows.Record).ParseObject(string(text)); err == nil {
			maps.Copy(reject.Row, root.Map())
		} else {
			reject.Text = strings.Clone(string(text))
		}
	}
	return reject
}
