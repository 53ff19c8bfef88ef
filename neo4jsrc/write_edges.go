package neo4jsrc

import (
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// writeEdges writes the rows whose ends are there, and deals with the others as the plan says.
func (w *writer) writeEdges(rows []row) error {
	if w.createsEnds(w.t) {
		for _, e := range w.t.ends {
			if err := w.createEnds(e, rows); err != nil {
				return err
			}
		}
	}
	sortRows(rows, w.t.ends[0].fields) // which spares Neo4j about a quarter of its work
	cypher, send, err := w.edgeStatement(rows)
	if err != nil {
		return err
	}
	r, err := w.unwind(cypher+" RETURN collect(r[0])", rows, send)
	if err != nil {
		return err
	}
	written := make([]bool, w.batch.Rows.NumRows())
	found := listOf[int64](r.rows[0][0])
	for _, at := range found {
		if written[at] {
			return w.ambiguous(int(at), "relationships or end nodes")
		}
		written[at] = true
	}
	created := int64(r.RelationshipsCreated())
	w.count(frame.Counts{Written: created, Merged: int64(len(found)) - created})
	return w.settleMissing(slices.DeleteFunc(rows, func(r row) bool { return written[r.at] }))
}

// edgeStatement writes the relationship of each row r, which starts with its place and its ends' keys.
func (w *writer) edgeStatement(rows []row) (cypher string, send func([]any, row) []any, err error) {
	t := w.t
	source, target := w.finderOf(t.ends[0].target), w.finderOf(t.ends[1].target)
	match := source.match("a", 1) + target.match("b", 1+len(source.properties))
	from, others := 1+len(source.properties)+len(target.properties), t.others()
	sendEnds := func(to []any, r row) []any {
		to = append(to, int64(r.at))
		for _, e := range t.ends {
			to = w.appendEnd(to, r, e)
		}
		return to
	}
	send = func(to []any, r row) []any { return r.appendAt(r.appendAt(sendEnds(to, r), t.known), others) }
	pattern := func(properties string) string { return "(a)-[e:" + name(t.Type) + " " + properties + "]->(b)" }
	known, rest := propertyMap(t.namesAt(t.known), from), propertyMap(t.namesAt(others), from+len(t.known))
	set := " SET " + t.assignment("e", t.namesAt(others), from+len(t.known))
	switch {
	case w.plan.Mode == frame.Update:
		return match + "MATCH " + pattern(known) + set, send, nil
	case w.plan.ModeOf(t.Frame) == frame.Upsert && !w.replacesEdges(t):
		return match + "MERGE " + pattern(known) + set, send, nil
	case !w.replacesEdges(t):
		return match + "CREATE " + pattern(rest), send, nil
	}
	// The mark keeps later chunks from replacing the edges of this one.
	old := match + "MATCH " + pattern("") + " WHERE NOT coalesce(e." + helperKey + " = $tag, false) DELETE e RETURN count(DISTINCT r[0])"
	replaced, err := w.unwind(old, rows, sendEnds)
	if err == nil {
		w.count(frame.Counts{Written: -replaced.rows[0][0].(int64), Merged: replaced.rows[0][0].(int64)})
	}
	return match + "CREATE " + pattern(rest) + " SET e." + helperKey + " = $tag", send, err
}

// appendEnd appends what the finder of an end takes.
func (w *writer) appendEnd(to []any, r row, e end) []any {
	if to = r.appendKey(to, e.target, e.fields); e.helped && w.listed {
		to[len(to)-1] = w.ids[to[len(to)-1]]
	}
	return to
}

// createEnds adds a node with just its key for each end that is missing.
func (w *writer) createEnds(e end, rows []row) error {
	f := w.finderOf(e.target)
	keyed := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return hasNull(r.Values, e.fields) })
	var own, theirs []int // the key's properties: their places in the vertex frame, and in the edge frame
	for i, place := range e.key {
		if slices.Contains(e.Stored, place) {
			own, theirs = append(own, place), append(theirs, e.fields[i])
		}
	}
	cypher := "MERGE " + f.pattern("n", 0) + " ON CREATE SET n += " + propertyMap(e.namesAt(own), len(f.properties))
	if len(e.Common) > 0 {
		cypher += ", n" + names(e.Common, ":", "")
	}
	r, err := w.unwind(cypher, keyed, func(to []any, r row) []any { return r.appendAt(r.appendKey(to, e.target, e.fields), theirs) })
	if err == nil {
		w.counts.Add(e.Name, frame.Counts{Produced: int64(r.NodesCreated()), Written: int64(r.NodesCreated())})
	}
	return err
}

// settleMissing skips or rejects the edges that found no ends, or in an update no relationship.
func (w *writer) settleMissing(rows []row) error {
	if len(rows) == 0 || w.plan.OnMissing == frame.MissingSkip || w.plan.Mode == frame.Update {
		w.count(frame.Counts{Skipped: int64(len(rows))})
		return nil
	}
	source, target := w.t.ends[0], w.t.ends[1]
	r, err := w.unwind(w.finderOf(source.target).match("n", 1)+"RETURN r[0]", rows, func(to []any, r row) []any {
		return w.appendEnd(append(to, int64(r.at)), r, source)
	})
	hasSource := map[int]bool{}
	for _, found := range r.rows {
		hasSource[int(found[0].(int64))] = true
	}
	for _, r := range rows {
		if hasSource[r.at] {
			w.setAside(r.at, fmt.Sprintf("its target is no vertex of %q", target.Name))
		} else {
			w.setAside(r.at, fmt.Sprintf("its source is no vertex of %q", source.Name))
		}
	}
	return err
}
