package neo4jsrc

import (
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
)

// duplicate is a row whose key is that of a node, or of an earlier row in its batch.
type duplicate struct {
	row int
	// first has the node's properties, where they are needed.
	first map[string]any
	// inLoad says that the node has the load's tag, and inBatch that it is an earlier row.
	inLoad, inBatch bool
}

func (d duplicate) helped() bool { return d.inLoad || d.inBatch }

func rowsOf(duplicates []duplicate) []int {
	return each(duplicates, func(d duplicate) int { return d.row })
}

// sift parts the rows whose keys are new from the others. The keys are made from the fields at some places.
func (w *writer) sift(f finder, rows, places []int, keys []any) (fresh []int, known []duplicate, err error) {
	properties := "null"
	if w.plan.OnDuplicate == frame.DuplicateSkipSame {
		properties = "properties(n)"
	}
	found, err := w.unwind(f.match("n", 0)+"RETURN collect([i, $tag IN labels(n), "+properties+"])", len(rows), keys)
	if err != nil {
		return nil, nil, err
	}
	stored, earlier := make([][]any, len(rows)), map[string]int{}
	for _, node := range listOf[[]any](found.rows[0][0]) {
		i := node[0].(int64)
		if stored[i] != nil && w.plan.Mode.Merges() {
			return nil, nil, w.ambiguous(rows[i], "nodes")
		}
		stored[i] = node
	}
	for i, row := range rows {
		text := string(value.AppendKey(nil, w.values(row, places)))
		if node := stored[i]; node != nil {
			first, _ := node[2].(map[string]any)
			_ = convertProperties(first) // a value that cannot be read is the same as no other
			known = append(known, duplicate{row: row, first: first, inLoad: node[1] == true})
		} else if first, twice := earlier[text]; twice && !w.hasNull(row, places) {
			known = append(known, duplicate{row: row, first: w.propertiesOf(first), inBatch: true})
		} else {
			fresh, earlier[text] = append(fresh, row), row
		}
	}
	return fresh, known, nil
}

func (w *writer) propertiesOf(row int) map[string]any {
	properties := map[string]any{}
	for _, place := range w.t.Stored {
		properties[w.t.All[place].Name] = w.value(row, place)
	}
	return properties
}

func (w *writer) ambiguous(row int, what string) error {
	named := kit.DescribeRow(w.t.Frame, kit.RejectAt(w.t.Frame, w.batch, row, "").Row)
	return frame.Errorf(frame.ErrData, "several %s in Neo4j match %s of %q: choose a unique key with --key", what, named, w.t.Name)
}

const (
	keyIsKnown    = "Neo4j already has a row with this key"
	keyIsRepeated = "another row has the same key"
)

// settleDuplicates rejects the duplicates that the plan does not excuse, and returns those that it skips.
func (w *writer) settleDuplicates(duplicates []duplicate, reason string) (skipped []duplicate) {
	for _, d := range duplicates {
		differs := func(place int) bool {
			field := w.t.All[place]
			return !isStamps(field) && !value.Same(w.value(d.row, place), d.first[field.Name])
		}
		reason := reason
		if reason == keyIsKnown && (d.helped() || !w.plan.Mode.Keeps()) {
			reason = keyIsRepeated
		}
		switch policy := w.plan.OnDuplicate; {
		case policy == frame.DuplicateSkip, policy == frame.DuplicateSkipSame && !slices.ContainsFunc(w.t.Stored, differs):
			skipped = append(skipped, d)
		case policy == frame.DuplicateSkipSame:
			w.setAside(d.row, reason+", with other values")
		default:
			w.setAside(d.row, reason+kit.DuplicateAdvice)
		}
	}
	w.count(frame.Counts{Skipped: int64(len(skipped))})
	return skipped
}

// unhelped rejects the rows that would take a node from another row.
func (w *writer) unhelped(known []duplicate) []int {
	return rowsOf(slices.DeleteFunc(known, func(d duplicate) bool {
		if w.t.helped && d.helped() {
			w.setAside(d.row, keyIsRepeated)
		}
		return w.t.helped && d.helped()
	}))
}
