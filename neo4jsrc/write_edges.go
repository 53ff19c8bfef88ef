package neo4jsrc

import (
	"cmp"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// joint finds the ends of some rows, as a and b.
type joint struct {
	match string
	// columns are the first of each row r.
	columns []any
}

// writeEdges writes the rows whose ends are there, and deals with the others as the plan says.
func (w *writer) writeEdges(rows []int) error {
	t := w.t
	if err := w.addEnds(rows); err != nil {
		return err
	}
	ends, err := w.join(rows)
	if err != nil {
		return err
	}
	others, from := t.others(), len(ends.columns)
	set := " SET " + t.assignment("e", t.namesAt(others), from+len(t.known))
	cypher := "CREATE " + t.relationship(slices.Concat(t.known, others), from)
	switch {
	case w.plan.Mode == frame.Update:
		cypher = "MATCH " + t.relationship(t.known, from) + set
	case w.replacesEdges(t):
		if err = w.deleteReplaced(ends, len(rows)); !w.plan.Live {
			cypher += " SET e." + helperKey + " = $mark" // which keeps later chunks from replacing the edges of this one
		}
	case w.plan.ModeOf(t.Frame) == frame.Upsert && !w.syncs:
		cypher = "MERGE " + t.relationship(t.known, from) + set
	}
	if err != nil {
		return err
	}
	r, err := w.unwind(ends.match+cypher+" RETURN collect(i)", len(rows), ends.columns, w.columns(rows, t.known, others))
	if err != nil {
		return err
	}
	missing, err := w.unmatched(rows, r.rows[0][0], "relationships or end nodes")
	if err != nil {
		return err
	}
	created := int64(r.RelationshipsCreated())
	w.count(frame.Counts{Written: created, Merged: int64(len(rows)-len(missing)) - created})
	return w.settleMissing(missing)
}

// unmatched lists the rows whose i is not in a list from the server. It refuses one that is there twice.
func (w *writer) unmatched(rows []int, found any, what string) (missing []int, err error) {
	matched := make([]bool, len(rows))
	for _, i := range listOf[int64](found) {
		if matched[i] {
			return nil, w.ambiguous(rows[i], what)
		}
		matched[i] = true
	}
	for i, row := range rows {
		if !matched[i] {
			missing = append(missing, row)
		}
	}
	return missing, nil
}

// join sorts rows by their sources, which spares Neo4j about a quarter of its work, and says how to find their ends.
func (w *writer) join(rows []int) (j joint, err error) {
	if err := w.sortBySource(rows); err != nil {
		return j, err
	}
	for i, e := range w.t.ends {
		f, keys, err := w.locate(rows, e)
		if err != nil {
			return j, err
		}
		j.match += f.match([]string{"a", "b"}[i], len(j.columns))
		j.columns = append(j.columns, keys...)
	}
	return j, nil
}

// locate says how to find one end of some rows, and by which columns.
func (w *writer) locate(rows []int, e end) (finder, []any, error) {
	if ids := w.mergedIDs(rows, e); ids != nil {
		return finder{byID: true}, []any{ids}, nil
	}
	keys, err := w.keys(rows, e.target, e.fields)
	return w.finderOf(e.target), keys, err
}

// mergedIDs has the ids at one end of some rows, or is nil unless the transaction has merged all those nodes.
func (w *writer) mergedIDs(rows []int, e end) (ids []int64) {
	if len(w.merged) == 0 {
		return nil
	}
	for _, name := range w.names(rows, e.target, e.fields) {
		id, known := w.merged[name]
		if !known {
			return nil
		}
		ids = append(ids, id)
	}
	return ids
}

func (w *writer) sortBySource(rows []int) error {
	source := w.t.ends[0]
	_, keys, err := w.locate(rows, source)
	if err != nil {
		return err
	}
	ids, numbered := keys[0].([]int64)
	if !numbered || len(keys) > 1 {
		w.sortRows(rows, source.fields)
		return nil
	}
	byRow := make([]int64, w.batch.Rows.NumRows())
	for i, row := range rows {
		byRow[row] = ids[i]
	}
	slices.SortFunc(rows, func(a, b int) int { return cmp.Or(cmp.Compare(byRow[a], byRow[b]), a-b) })
	return nil
}

// deleteReplaced deletes the relationships between the same ends that are not the load's own.
func (w *writer) deleteReplaced(ends joint, count int) error {
	r, err := w.unwind(ends.match+"MATCH (a)-[e:"+name(w.t.written)+"]->(b) WHERE NOT coalesce(e."+helperKey+" = $mark, false) "+
		"DELETE e RETURN count(DISTINCT i)", count, ends.columns)
	if err == nil {
		replaced := r.rows[0][0].(int64)
		w.count(frame.Counts{Written: -replaced, Merged: replaced})
	}
	return err
}

// addEnds adds a stand-in for each end that stays, and a node with just its key for each that is missing.
func (w *writer) addEnds(rows []int) error {
	for _, e := range w.t.ends {
		if !e.borrows && !w.createsEnds(w.t) {
			continue
		}
		keyed := slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return w.hasNull(row, e.fields) })
		keys, err := w.keys(keyed, e.target, e.fields)
		if err == nil && e.borrows {
			// A stand-in that brings nothing is deleted with the old nodes.
			borrow := e.byLastingKey().match("kept", 0) + "MERGE " + e.byKey().pattern("n", 0) + " ON CREATE SET n:" + w.old + ":" + e.standIn
			_, err = w.unwind(borrow, len(keyed), keys)
		}
		if err == nil && w.createsEnds(w.t) {
			err = w.createEnds(e, keyed, keys)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) createEnds(e end, rows []int, keys []any) error {
	var own, theirs []int // the key's properties: their places in the vertex frame, and in the edge frame
	for i, place := range e.key {
		if slices.Contains(e.Stored, place) {
			own, theirs = append(own, place), append(theirs, e.fields[i])
		}
	}
	cypher := "MERGE " + w.finderOf(e.target).pattern("n", 0) + " ON CREATE SET n += " + propertyMap(e.namesAt(own), len(keys))
	if labels := w.labelsOf(e.target, e.Common); labels != "" {
		cypher += ", n" + labels
	}
	r, err := w.unwind(cypher, len(rows), keys, w.columns(rows, theirs))
	if err == nil {
		w.counts.Add(e.Name, frame.Counts{Produced: int64(r.NodesCreated()), Written: int64(r.NodesCreated())})
	}
	return err
}

// settleMissing skips or rejects the edges that found no ends, or in an update no relationship.
func (w *writer) settleMissing(rows []int) error {
	if len(rows) == 0 || w.plan.OnMissing == frame.MissingSkip || w.plan.Mode == frame.Update {
		w.count(frame.Counts{Skipped: int64(len(rows))})
		return nil
	}
	source := w.t.ends[0]
	keys, err := w.keys(rows, source.target, source.fields)
	if err != nil {
		return err
	}
	r, err := w.unwind(w.finderOf(source.target).match("n", 0)+"RETURN collect(i)", len(rows), keys)
	if err != nil {
		return err
	}
	sides := make([]int, len(rows)) // where the source is found, it is the target that is missing
	for _, i := range listOf[int64](r.rows[0][0]) {
		sides[i] = 1
	}
	for i, row := range rows {
		w.setAside(row, kit.MissingEnd(w.t.Frame, sides[i], kit.RejectAt(w.t.Frame, w.batch, row, "").Row))
	}
	return nil
}
