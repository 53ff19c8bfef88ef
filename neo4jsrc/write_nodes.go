package neo4jsrc

import (
	"maps"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// writeNodes creates the rows that are new, and deals with the others as the mode says.
func (w *writer) writeNodes(rows []row) (err error) {
	t := w.t
	if t.helped && !w.plan.Spooled {
		byID := sieve{finder: w.finderOf(t), places: t.key, key: func(to []any, r row) []any { return r.appendKey(to, t, t.key) }}
		var repeated []duplicate
		if rows, repeated, err = w.sift(byID, rows); err != nil {
			return err
		}
		w.settleDuplicates(repeated, "its id came twice")
	}
	// A spool has seen to the key, but not to the properties that stand in for an id.
	if len(t.known) == 0 || w.plan.Spooled && !w.plan.Mode.Keeps() && slices.Equal(t.known, t.key) {
		return w.createNodes(rows)
	}
	if w.plan.ModeOf(t.Frame) == frame.Upsert && !t.helped && len(w.unguarded) == 0 && slices.Equal(t.known, t.key) {
		return w.mergeNodes(rows)
	}
	byKey := sieve{finder: t.byKey(), places: t.known, key: func(to []any, r row) []any { return r.appendAt(to, t.known) }}
	fresh, known, err := w.sift(byKey, rows)
	switch {
	case err != nil:
		return err
	case w.plan.Mode == frame.Update:
		return w.updateNodes(byKey, fresh, known)
	}
	if err := w.createNodes(fresh); err != nil {
		return err
	}
	if w.plan.ModeOf(t.Frame) == frame.Upsert {
		return w.setNodes(byKey, w.unhelped(known))
	}
	// The edges of a row that is skipped join the node that stays.
	skipped := w.settleDuplicates(known, "its key is in Neo4j already")
	if skipped = slices.DeleteFunc(skipped, duplicate.helped); !t.helped || len(skipped) == 0 {
		return nil
	}
	_, err = w.unwind(byKey.match("n", 1)+"SET n:"+w.tag+", n."+helperKey+" = r[0]", rowsOf(skipped), func(to []any, r row) []any {
		return byKey.key(r.appendKey(to, t, t.key), r)
	})
	return err
}

func (w *writer) updateNodes(s sieve, unknown []row, known []duplicate) error {
	matched := len(known)
	known = slices.DeleteFunc(known, func(d duplicate) bool { return d.inBatch })
	w.count(frame.Counts{Skipped: int64(len(unknown) + matched - len(known))})
	return w.setNodes(s, w.unhelped(known))
}

// byLabels visits the rows of each set of labels, which a statement must spell out.
func (w *writer) byLabels(rows []row, visit func(labels string, rows []row) error) error {
	sets := map[string][]row{}
	if _, varies := w.t.LabelsColumn(); varies {
		for _, r := range rows {
			labels := names(r.Labels, ":", "")
			sets[labels] = append(sets[labels], r)
		}
	} else if len(rows) > 0 {
		sets[names(w.t.Common, ":", "")] = rows
	}
	for _, labels := range slices.Sorted(maps.Keys(sets)) {
		if err := visit(labels, sets[labels]); err != nil {
			return err
		}
	}
	return nil
}

// withHelper returns the helper label, if the frame's nodes have it, and the names of
// some properties with the helper key after them. Send appends their values.
func (w *writer) withHelper(places []int) (label string, properties []string, send func([]any, row) []any) {
	t := w.t
	if !t.helped {
		return "", t.namesAt(places), func(to []any, r row) []any { return r.appendAt(to, places) }
	}
	return ":" + w.tag, append(t.namesAt(places), helperKey), func(to []any, r row) []any { return r.appendKey(r.appendAt(to, places), t, t.key) }
}

func (w *writer) createNodes(rows []row) error {
	w.count(frame.Counts{Written: int64(len(rows))})
	helper, properties, send := w.withHelper(w.t.Stored)
	return w.byLabels(rows, func(labels string, rows []row) error {
		_, err := w.unwind("CREATE ("+labels+helper+" "+propertyMap(properties, 0)+")", rows, send)
		return err
	})
}

// mergeNodes leaves it to the key's constraint to tell new rows from known ones. It locks
// each node, in the order of their keys, so that writers who share some take turns and do not deadlock.
func (w *writer) mergeNodes(rows []row) error {
	t := w.t
	sortRows(rows, t.key)
	f, common, others := t.byKey(), names(t.Common, ":", ""), t.others()
	merged, err := w.unwind("MERGE "+f.pattern("n", 0)+" SET n"+common+" SET "+t.assignment("n", t.namesAt(others), len(t.key)), rows,
		func(to []any, r row) []any { return r.appendAt(r.appendAt(to, t.key), others) })
	if err != nil {
		return err
	}
	created := int64(merged.NodesCreated())
	w.count(frame.Counts{Written: created, Merged: int64(len(rows)) - created})
	return w.byLabels(rows, func(labels string, rows []row) (err error) {
		if labels != common && labels != "" {
			_, err = w.unwind(f.match("n", 0)+"SET n"+labels, rows, func(to []any, r row) []any { return r.appendAt(to, t.key) })
		}
		return err
	})
}

// setNodes sets the properties of the nodes that the rows match. An upsert adds their labels too.
func (w *writer) setNodes(s sieve, rows []row) error {
	w.count(frame.Counts{Merged: int64(len(rows))})
	helper, properties, send := w.withHelper(w.t.others())
	return w.byLabels(rows, func(labels string, rows []row) error {
		cypher := s.match("n", 0) + "SET " + w.t.assignment("n", properties, len(s.properties))
		if w.plan.Mode == frame.Update {
			labels = ""
		}
		if labels+helper != "" {
			cypher += ", n" + labels + helper
		}
		_, err := w.unwind(cypher, rows, func(to []any, r row) []any { return send(s.key(to, r), r) })
		return err
	})
}
