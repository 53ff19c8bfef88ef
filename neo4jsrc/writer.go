package neo4jsrc

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// writer writes the batches of one transaction. It knows a row by its place in its batch.
type writer struct {
	*load
	tx      transaction
	counts  frame.Tally
	rejects []frame.Reject
	// page has the ids of the nodes that this transaction adds to the directory.
	page page
	// wary says that some ids in the directory may be strangers' by now.
	wary bool
	// merged, unless it is nil, has the ids of the nodes that this transaction has merged, and so holds the locks of.
	merged map[nodeName]int64

	// The batch in hand, and its frame.
	batch frame.Batch
	t     *target
	*cells
}

func (l *load) newWriter(tx transaction, counts frame.Tally) *writer {
	tx.planned = &l.planned
	return &writer{load: l, tx: tx, counts: counts}
}

// opOrder has deletes first, as they may free a value that a constraint keeps unique.
var opOrder = []frame.Op{frame.Delete, frame.Patch, frame.Put}

// writeAll takes vertices first, and frames in an order that all writers share, as they lock what they merge.
func (w *writer) writeAll(batches []frame.Batch) error {
	for _, batch := range slices.SortedStableFunc(slices.Values(batches), func(a, b frame.Batch) int {
		stages := w.frames[a.Frame].Kind.Stage() - w.frames[b.Frame].Kind.Stage()
		return cmp.Or(stages, slices.Index(opOrder, a.Op)-slices.Index(opOrder, b.Op), cmp.Compare(a.Frame, b.Frame))
	}) {
		if err := w.write(batch); err != nil {
			return err
		}
	}
	return w.page.store(w.tx, w.pages)
}

func (w *writer) take(batch frame.Batch) {
	if w.t, w.batch = w.frames[batch.Frame], batch; batch.Op != frame.Put {
		w.t = w.t.changing()
	}
	w.cells = &cells{fields: w.t.All, rows: batch.Rows, stamps: batch.Stamps, stamped: w.t.Stamps().Fields()}
}

func (w *writer) write(batch frame.Batch) error {
	w.take(batch)
	rows, err := w.goodRows()
	switch {
	case err != nil || len(rows) == 0:
		return err
	case w.t.Kind == frame.Edge && batch.Op == frame.Put:
		return w.writeEdges(rows)
	case w.t.Kind == frame.Edge:
		return w.changeEdges(rows)
	case batch.Op == frame.Delete:
		return w.deleteNodes(rows)
	}
	if err := w.writeNodes(rows); err != nil {
		return err
	}
	return w.removeLabels(rows)
}

// goodRows rejects the rows that Neo4j cannot hold or find, and lists the others.
func (w *writer) goodRows() (rows []int, err error) {
	t := w.t
	var misfits []frame.Misfit
	if t.screen != nil && w.batch.Op != frame.Delete {
		if misfits, err = t.screen(w.batch.Rows); err != nil {
			return nil, err
		}
	}
	isMatched := w.plan.Mode.Merges() || t.standIn != "" || w.batch.Op != frame.Put
	merges, needsKnown := isMatched || w.plan.ModeOf(t.Frame).Merges(), isMatched || t.Kind == frame.Edge
	floats := slices.DeleteFunc(slices.Clone(t.known), func(place int) bool { return !merges || !mayBeNaN(t.All[place]) })
	for row := range int(w.batch.Rows.NumRows()) {
		switch {
		case len(misfits) > 0 && misfits[0].Row == row:
			w.setAside(row, misfits[0].Reason)
			misfits = misfits[1:]
		case w.hasNull(row, t.key):
			w.setAside(row, "its key is null")
		case needsKnown && w.hasNull(row, t.known):
			w.setAside(row, "it cannot be matched, as it has no "+kit.Some(t.namesAt(t.known)))
		case slices.ContainsFunc(w.values(row, floats), isNaN):
			w.setAside(row, "its key is NaN, which matches nothing")
		default:
			rows = append(rows, row)
		}
	}
	return rows, nil
}

func mayBeNaN(f frame.Field) bool {
	return slices.ContainsFunc(f.Variants, func(v frame.Variant) bool { return v.Type.Base == frame.Float || v.Type.Base == frame.Float32 })
}

func isNaN(v any) bool {
	f, isFloat := v.(float64)
	return isFloat && math.IsNaN(f)
}

func (w *writer) setAside(row int, reason string) {
	w.rejects = append(w.rejects, kit.RejectAt(w.t.Frame, w.batch, row, reason))
	w.count(frame.Counts{Rejected: 1})
}

func (w *writer) count(c frame.Counts) { w.counts.Add(w.t.Name, c) }

func (w *writer) sortRows(rows, places []int) {
	sortByKey(rows, func(row int) []any { return w.values(row, places) })
}

// unwind runs a statement for each i below a count, with the list r of the values that some columns have at i.
func (w *writer) unwind(cypher string, count int, columns ...[]any) (result, error) {
	with, items := params{"count": count, "tag": w.tag, "mark": w.marks.id}, []string{}
	for i, column := range slices.Concat(columns...) {
		item := fmt.Sprintf("$c%d[i]", i)
		if w.db.isVersion4() && inRepeatedHour(column) {
			item, column = unspelled(item), spelled(column.([]any))
		}
		with[fmt.Sprint("c", i)], items = column, append(items, item)
	}
	if w.err != nil {
		return result{}, w.err
	}
	cypher = "UNWIND range(0, $count - 1) AS i WITH i, [" + strings.Join(items, ", ") + "] AS r " + cypher
	return w.tx.run(cypher, with)
}

// keys has the columns that the finder of a vertex frame takes, from the places where rows have that frame's key.
func (w *writer) keys(rows []int, vertices *target, places []int) ([]any, error) {
	switch {
	case !vertices.helped:
		return w.columns(rows, places), nil
	case w.listed:
		ids, err := w.directory.find(w.names(rows, vertices, places))
		if w.wary && w.untagged {
			return append([]any{ids}, w.columns(rows, places)...), err
		}
		return []any{ids}, err
	}
	return []any{each(rows, func(row int) any {
		if w.hasNull(row, places) {
			return nil
		}
		return vertices.helper(w.values(row, places))
	})}, nil
}
