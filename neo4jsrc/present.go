package neo4jsrc

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/neo4jfit"
)

// presence is what the database has of a sync's labels and types.
type presence struct {
	layout
	census
	db      *DB
	release func()
	retired []frame.Frame
	current bool
}

// Present opens the database's side of a sync.
func (db *DB) Present(ctx context.Context, plan frame.Plan) (_ frame.Present, err error) {
	p := &presence{db: db}
	if p.release, err = db.Hold(ctx); err != nil {
		return nil, err
	}
	if err := p.open(ctx, plan); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *presence) Close()                 { p.release() }
func (p *presence) Retired() []frame.Frame { return p.retired }
func (p *presence) Current() bool          { return p.current }

func (p *presence) Stored(v any) any {
	stored, _ := neo4jfit.Property(v) // the screens have kept out what it cannot hold
	return stored
}

func (p *presence) open(ctx context.Context, plan frame.Plan) error {
	indexes, err := p.db.indexes(ctx)
	if err != nil {
		return err
	} else if p.layout, err = layoutOf(plan, choices{}, indexes); err != nil {
		return err
	} else if p.census, err = p.db.census(ctx); err != nil {
		return err
	}
	all, err := p.db.syncs(ctx)
	if err != nil {
		return err
	}
	next := all.after(plan, true)
	for _, s := range all {
		if next.has(s) || slices.ContainsFunc(p.targets, func(t *target) bool { return slices.Contains(t.Tags(), s.Label) }) {
			continue
		}
		f := frame.Frame{Name: s.String(), Kind: frame.Vertex, Labels: []string{s.Label}}
		if s.Type != "" {
			f = frame.Frame{Name: s.String(), Kind: frame.Edge, Type: s.Type, Source: frame.End{Frame: s.From}, Target: frame.End{Frame: s.To}}
		}
		p.retired = append(p.retired, f)
	}
	unfinished, err := p.db.Unfinished(ctx, "")
	p.current = next.text() == all.text() &&
		!slices.ContainsFunc(unfinished, func(other frame.Pending) bool { return other.Origin == plan.Origin }) &&
		!slices.ContainsFunc(p.last, func(wanted index) bool { _, has := serving(indexes, wanted.Index); return !has })
	return err
}

// covers reports whether the nodes of a frame may have one of another's own labels.
func covers(t, other *target) bool {
	return t != other && t.Kind != frame.Edge &&
		slices.ContainsFunc(t.Scope().Plus(t.Synced).Labels, func(label string) bool { return slices.Contains(other.Labels, label) })
}

// holds is the condition that a node is a vertex frame's. It has one of its labels, and is not of a frame that gives that label too.
func (p *presence) holds(t *target, variable string) string {
	others := slices.Clone(p.hiders)
	for _, other := range p.targets {
		if covers(other, t) && (!covers(t, other) || other.place < t.place) {
			others = append(others, other.Labels...)
		}
	}
	own := t.Labels
	if len(own) == 0 {
		own = t.Common
	}
	return hasAny(variable, own) + " AND NOT " + hasAny(variable, others)
}

// joins is the condition that a and b are the ends of an edge frame.
func (p *presence) joins(t *target) string {
	conditions := make([]string, len(t.ends))
	for i, variable := range []string{"a", "b"} {
		conditions[i] = variable + ":" + name(t.ends[i].lasting.On) + " AND " + p.holds(t.ends[i].target, variable)
	}
	return "(" + allOf(conditions) + ")"
}

// condition is that under which x, which may lead from a to b, is one of a frame's rows. A retired frame has those that no other has.
func (p *presence) condition(f frame.Frame) string {
	t, planned := p.frames[f.Name]
	var taken []string
	for _, other := range p.targets {
		if f.Kind != frame.Edge && other.Kind != frame.Edge {
			taken = append(taken, hasAny("x", other.Labels))
		} else if f.Kind == frame.Edge && other.Type == f.Type {
			taken = append(taken, p.joins(other))
		}
	}
	switch {
	case planned && f.Kind == frame.Edge:
		return p.joins(t)
	case planned:
		return p.holds(t, "x")
	case f.Kind == frame.Edge:
		return "a:" + name(f.Source.Frame) + " AND b:" + name(f.Target.Frame) + " AND NOT " + anyOf(taken)
	}
	return hasAny("x", f.Labels) + " AND NOT " + anyOf(taken)
}

func patternOf(f frame.Frame) string {
	if f.Kind == frame.Edge {
		return "(a)-[x:" + name(f.Type) + "]->(b)"
	}
	return "(x)"
}

// ids has those of a frame's rows, and perhaps others.
func (p *presence) ids(ctx context.Context, f frame.Frame) (idSet, error) {
	e, tags, counts, total := nodeEntity, f.Labels, p.labels, p.nodes
	if f.Kind == frame.Edge {
		e, tags, counts, total = relationshipEntity, f.Tags(), p.types, p.relationships
	}
	if rows := sum(tags, counts); rows == 0 {
		return idSet{}, nil
	} else if rows > collectLimit {
		if span, dense, err := p.db.denseSpan(ctx, e, rows, total); dense || err != nil {
			return span, err
		}
	}
	return p.db.listIDs(ctx, e, tags, counts)
}

// Rows has the server give a list for each: its id, its labels or the keys of its ends, and its values.
func (p *presence) Rows(ctx context.Context, f frame.Frame, visit func(frame.PresentRow) error) error {
	ids, err := p.ids(ctx, f)
	if err != nil || ids.len() == 0 {
		return err
	}
	t, head, widths := p.frames[f.Name], ", labels(x)", [2]int{}
	if f.Kind == frame.Edge {
		head = ""
		for i := 0; t != nil && i < len(t.ends); i++ {
			key := t.ends[i].lasting.Properties
			head, widths[i] = head+names(key, ", "+[]string{"a", "b"}[i]+".", ""), len(key)
		}
	}
	properties, q := f.Scope().Plus(f.Synced).Properties, queries{Scan: frame.Scan{Frames: []frame.Frame{f}}}
	s := p.db.seeker(q, lookup{
		find: "MATCH " + patternOf(f) + " WHERE id(x) = i WITH * SKIP 0 WHERE " + p.condition(f),
		row:  "[i" + head + names(properties, ", x.", "") + "]", isLarge: q.isLarge("x", f.Kind),
	})
	if err := s.checkPlan(ctx, ids, p.nodes+p.relationships); err != nil {
		return err
	}
	return s.seek(ctx, ids, func(_ idSet, rows []any) (err error) {
		for i := 0; i < len(rows) && err == nil; i++ {
			cells := rows[i].([]any)
			for j, cell := range cells {
				cells[j], _ = fromBolt(cell) // one that cannot be read differs from the source's, and is written anew
			}
			row := frame.PresentRow{ID: cells[0].(int64), Values: cells[len(cells)-len(properties):]}
			if f.Kind == frame.Edge {
				row.Ends = [2][]any{cells[1:][:widths[0]], cells[1+widths[0]:][:widths[1]]}
			} else if row.Labels = listOf[string](cells[1]); t != nil {
				err = p.checkLabels(t, row)
			}
			if err == nil {
				err = visit(row)
			}
		}
		return err
	})
}

// checkLabels refuses a node that two frames have. One that lacks the label by which keys are found has no key.
func (p *presence) checkLabels(t *target, row frame.PresentRow) error {
	if !slices.Contains(row.Labels, t.lasting.On) {
		clear(row.Values)
	}
	for i := 0; i < len(p.targets) && len(row.Labels) > 1; i++ {
		other := p.targets[i]
		has := slices.ContainsFunc(other.Labels, func(label string) bool { return slices.Contains(row.Labels, label) })
		if has && other != t && !covers(t, other) && !covers(other, t) && !t.Mentioned {
			return frame.Errorf(frame.ErrConflict, "Neo4j has a node with the labels :%s, but in the source no node is both %q and %q: "+
				"remove one of those labels from it, or use --mode replace", strings.Join(row.Labels, ":"), t.Name, other.Name)
		}
	}
	return nil
}

// Remove takes the relationships of nodes first, in as many transactions as they need.
func (p *presence) Remove(ctx context.Context, f frame.Frame, ids []int64) (map[string]int64, error) {
	edges, limit := map[string]int64{}, sweepBatch
	find := (&planned{}).afresh(seeking(patternOf(f)) + " WHERE " + p.condition(f))
	for len(ids) > 0 {
		some, gone := ids[:min(int64(len(ids)), limit)], map[string]int64{}
		var done bool
		err := p.db.transactCalmly(ctx, func(tx transaction) (err error) {
			if done, err = removeSome(tx, f, find, params{"ids": some, "limit": limit}, gone); err == nil && p.db.holds.lapsed(ctx) {
				return frame.Errorf(frame.ErrConflict, "the transaction that keeps Neo4j from reusing ids has ended during the sync: run it again")
			}
			return err
		})
		if errors.Is(err, frame.ErrTooLarge) && limit > 1 {
			limit /= 2
			continue
		} else if err != nil {
			return edges, err
		}
		for relationshipType, count := range gone {
			edges[relationshipType] += count
		}
		if done {
			ids = ids[len(some):]
		}
	}
	return edges, nil
}

// removeSome deletes up to $limit relationships of the nodes that it finds, and if those were all, what it finds.
func removeSome(tx transaction, f frame.Frame, find string, with params, gone map[string]int64) (done bool, err error) {
	if clear(gone); f.Kind != frame.Edge {
		r, err := tx.run(find+someRelationships+"WITH r, type(r) AS type DELETE r RETURN type, count(*)", with)
		for _, record := range r.rows {
			gone[record[0].(string)] = record[1].(int64)
		}
		if err != nil || int64(r.RelationshipsDeleted()) == with["limit"] {
			return false, err
		}
	}
	_, err = tx.run(find+" DETACH DELETE x", with)
	return true, err
}
