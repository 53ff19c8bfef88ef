package neo4jsrc

import (
	"maps"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// writeNodes creates the rows that are new, and deals with the others as the mode says.
func (w *writer) writeNodes(rows []int) (err error) {
	t, mode := w.t, w.plan.ModeOf(w.t.Frame)
	if t.helped && !w.plan.Spooled {
		if rows, err = w.dropRepeatedIDs(rows); err != nil {
			return err
		}
	}
	switch {
	case mode == frame.Update || w.batch.Op == frame.Patch:
		return w.updateNodes(rows)
	case len(t.known) == 0 || w.isSettled(t):
		return w.createNodes(rows)
	case mode == frame.Upsert && !t.helped && w.keysAreGuarded() && slices.Equal(t.known, t.key):
		return w.mergeNodes(rows)
	}
	fresh, known, err := w.sift(t.byKey(), rows, t.known, w.columns(rows, t.known))
	if err != nil {
		return err
	}
	if err := w.createNodes(fresh); err != nil {
		return err
	} else if mode == frame.Upsert {
		return w.setNodes(w.unhelped(known), true)
	}
	// The edges of a row that is skipped join the node that stays.
	skipped := w.settleDuplicates(known, keyIsKnown)
	if rows = rowsOf(slices.DeleteFunc(skipped, duplicate.helped)); !t.helped || len(rows) == 0 {
		return nil
	}
	_, err = w.unwindNodes(t.byKey().match("n", 0)+"SET n:"+w.tag, rows, t.known)
	return err
}

// keysAreGuarded reports whether each key that the load writes has a constraint's lock.
func (l layout) keysAreGuarded() bool { return l.hidden || len(l.unguarded) == 0 }

func (w *writer) dropRepeatedIDs(rows []int) ([]int, error) {
	helpers, err := w.keys(rows, w.t, w.t.key)
	if err != nil {
		return nil, err
	}
	fresh, repeated, err := w.sift(w.finderOf(w.t), rows, w.t.key, helpers)
	w.settleDuplicates(repeated, "another row has the same id")
	return fresh, err
}

// updateNodes sets the properties of the nodes that are there, and skips the other rows.
func (w *writer) updateNodes(rows []int) error {
	if !w.t.helped {
		return w.setNodes(rows, w.patchesLabels())
	}
	_, known, err := w.sift(w.t.byKey(), rows, w.t.known, w.columns(rows, w.t.known))
	if err != nil {
		return err
	}
	known = slices.DeleteFunc(known, func(d duplicate) bool { return d.inBatch })
	w.count(frame.Counts{Skipped: int64(len(rows) - len(known))})
	return w.setNodes(w.unhelped(known), w.patchesLabels())
}

// byLabels visits the rows of each set of labels, which a statement must spell out.
func (w *writer) byLabels(rows []int, visit func(labels string, rows []int) error) error {
	common := w.labelsOf(w.t, w.t.Common)
	sets := map[string][]int{}
	if place := w.t.labelsPlace(); place >= 0 {
		for _, row := range rows {
			labels := common
			if own := w.value(row, place); own != nil {
				labels = w.labelsOf(w.t, listOf[string](own))
			}
			sets[labels] = append(sets[labels], row)
		}
	} else if len(rows) > 0 {
		sets[common] = rows
	}
	for _, labels := range slices.Sorted(maps.Keys(sets)) {
		if err := visit(labels, sets[labels]); err != nil {
			return err
		}
	}
	return nil
}

// labelsIn lists those of a row's node.
func (w *writer) labelsIn(row int) []string {
	if place := w.t.labelsPlace(); place >= 0 && w.value(row, place) != nil {
		return listOf[string](w.value(row, place))
	}
	return w.t.Common
}

func (t *target) labelsPlace() int {
	return slices.IndexFunc(t.All, func(f frame.Field) bool { return f.Role == frame.Labels })
}

// unwindNodes runs a statement that ends with the node n of each row, whose r has the fields at some places.
// It notes what edges need in order to find that node, and returns the list of each i that had one.
func (w *writer) unwindNodes(cypher string, rows []int, places ...[]int) (found any, err error) {
	t, returns := w.t, " RETURN collect(i)"
	var helpers []any
	if t.helped && w.listed {
		returns += ", collect(id(n))"
	} else if t.helped {
		cypher += " SET n." + helperKey + " = r[-1]"
		if helpers, err = w.keys(rows, t, t.key); err != nil {
			return nil, err
		}
	}
	r, err := w.unwind(cypher+returns, len(rows), w.columns(rows, places...), helpers)
	if err != nil {
		return nil, err
	}
	if t.helped && w.listed {
		w.page.add(w.namesAndIDs(rows, r))
	}
	return r.rows[0][0], nil
}

// namesAndIDs reads the answer of a statement that lists each i, and the id of its node.
func (w *writer) namesAndIDs(rows []int, r result) ([]nodeName, []int64) {
	written := each(listOf[int64](r.rows[0][0]), func(i int64) int { return rows[i] })
	return w.names(written, w.t, w.t.key), listOf[int64](r.rows[0][1])
}

func (w *writer) createNodes(rows []int) error {
	w.count(frame.Counts{Written: int64(len(rows))})
	return w.byLabels(rows, func(labels string, rows []int) error {
		_, err := w.unwindNodes("CREATE (n"+labels+" "+propertyMap(w.t.namesAt(w.t.Stored), 0)+")", rows, w.t.Stored)
		return err
	})
}

// mergeNodes leaves it to the key's constraint to tell new rows from known ones. It locks
// each node, in the order of their keys, so that writers who share some take turns and do not deadlock.
func (w *writer) mergeNodes(rows []int) error {
	t := w.t
	w.sortRows(rows, t.key)
	f, common, others := t.byKey(), w.labelsOf(t, t.Common), t.others()
	cypher := "MERGE " + f.pattern("n", 0) + " SET n" + common + " SET " + t.assignment("n", t.namesAt(others), len(t.key))
	notesIDs := w.merged != nil && t.hasPlainKey()
	if notesIDs {
		cypher += " RETURN collect(i), collect(id(n))"
	}
	merged, err := w.unwind(cypher, len(rows), w.columns(rows, t.key, others))
	if err != nil {
		return err
	} else if notesIDs {
		names, ids := w.namesAndIDs(rows, merged)
		for i, name := range names {
			w.merged[name] = ids[i]
		}
	}
	created := int64(merged.NodesCreated())
	w.count(frame.Counts{Written: created, Merged: int64(len(rows)) - created})
	return w.byLabels(rows, func(labels string, rows []int) (err error) {
		if labels != common && labels != "" {
			_, err = w.unwind(f.match("n", 0)+"SET n"+labels, len(rows), w.columns(rows, t.key))
		}
		return err
	})
}

// setNodes sets the properties of the nodes that the rows match, and perhaps adds their labels. It skips the other rows.
func (w *writer) setNodes(rows []int, addsLabels bool) error {
	t, others := w.t, w.t.others()
	set := func(labels string, rows []int) error {
		cypher := t.byKey().match("n", 0) + "SET " + t.assignment("n", t.namesAt(others), len(t.known))
		if labels != "" {
			cypher += ", n" + labels
		}
		found, err := w.unwindNodes(cypher, rows, t.known, others)
		if err != nil {
			return err
		}
		missing, err := w.unmatched(rows, found, "nodes")
		w.count(frame.Counts{Merged: int64(len(rows) - len(missing)), Skipped: int64(len(missing))})
		return err
	}
	if addsLabels {
		return w.byLabels(rows, set)
	}
	return set(w.labelsOf(t, nil), rows)
}
