package neo4jsrc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// A replace writes a hidden graph that touches none of the user's nodes: those that stay have stand-ins there.
// Its commit checks that graph, and then swaps it for the old one. These are the phases of the swap.
const (
	// clearing hides the old nodes, and deletes the old relationships that would not go with those in time.
	clearing phase = "clearing"
	// filling shows the new nodes, merges the stand-ins, and gives each relationship its own type and ends.
	filling phase = "filling"
	// purging deletes what is hidden. Readers have the new graph already.
	purging phase = "purging"
)

// maxSwappedAtOnce is the most nodes and relationships that a swap changes in one transaction.
var maxSwappedAtOnce int64 = 100_000

// fewEdges is the most edges that a replace writes twice, so that not even a query with no label sees them early.
var fewEdges int64 = 10_000

// movedTypes lists the types that a replace writes under another name: those that a constraint is on, or all if their edges are few.
func movedTypes(plan frame.Plan, constraints []constraint) (types []string) {
	var edges int64
	for _, f := range plan.Frames {
		if f.Kind == frame.Edge {
			edges += f.Rows
		}
	}
	for _, f := range plan.Frames {
		constrained := slices.ContainsFunc(constraints, func(c constraint) bool { return c.edge && c.on == f.Type })
		if f.Kind == frame.Edge && (constrained || plan.Spooled && edges <= fewEdges) {
			types = appendNew(types, f.Type)
		}
	}
	return types
}

// swap takes a replace from any phase to its end.
func (l *load) swap(ctx context.Context, from phase) error {
	for at := from; at != ended; {
		var err error
		switch at {
		case writing:
			at, err = l.startSwap(ctx)
		case clearing:
			if err = l.sweep(ctx, at, l.clear()...); err == nil {
				at, err = l.advance(ctx, at, filling)
			}
		case filling:
			if err = l.fillPastClashes(ctx); err == nil {
				at, err = l.advance(ctx, at, purging)
			}
		case purging:
			if err = l.endSwap(ctx); err == nil {
				at, err = l.advance(ctx, at, ended)
			}
		default:
			return kit.ErrEnded
		}
		if errors.Is(err, errMovedOn) { // by another process, or by a commit whose reply was lost
			var now standing
			if now, err = l.standing(ctx); err == nil {
				at = now.phase
			}
		}
		if err != nil {
			return explainSwap(err, at)
		}
	}
	return nil
}

// undecided is the phase of a load that may have passed from writing to its swap. It is never stored.
const undecided phase = "undecided"

func explainSwap(err error, at phase) error {
	state, changed := map[phase]string{
		undecided: "Neo4j may have the load already",
		clearing:  "Neo4j is left between the old graph and the new one",
		filling:   "Neo4j is left between the old graph and the new one",
		purging:   "Neo4j has the new graph, and still holds hidden nodes of the old one",
	}[at]
	if !changed {
		return err
	}
	return fmt.Errorf("%w\n%s: the next copy into it finishes the replacement", err, state)
}

// startSwap passes the point from which a replace can only be finished. A small one shows whole from that moment.
func (l *load) startSwap(ctx context.Context) (phase, error) {
	counts, size, err := l.prepareSwap(ctx)
	if err != nil {
		return writing, err
	}
	start := func(next phase, changes []change) (phase, error) {
		err := l.db.transactSurely(ctx, func(tx transaction) error {
			tx.planned = &l.planned
			if err := l.commitAs(tx, next, counts); err != nil {
				return err
			}
			for _, c := range changes {
				if err := c.applyWhole(tx); err != nil {
					return err
				}
			}
			return nil
		})
		switch {
		case err == nil:
			return next, nil
		case errors.Is(err, frame.ErrData), errors.Is(err, frame.ErrTooLarge):
			return writing, err
		}
		return undecided, err
	}
	if size <= maxSwappedAtOnce {
		if at, err := start(purging, slices.Concat(l.clear(), l.fill())); !errors.Is(err, frame.ErrTooLarge) {
			return at, err
		}
	}
	return start(clearing, nil)
}

// prepareSwap does all that can still refuse the load. It returns the load's counts, and about how much the swap will change.
func (l *load) prepareSwap(ctx context.Context) (counts frame.Tally, size int64, err error) {
	s, err := l.standing(ctx)
	if counts = s.Counts; err != nil {
		return nil, 0, err
	}
	for _, t := range l.targets {
		if t.Kind != frame.Edge || t.isMoved() {
			size += counts[t.Name].Written
		}
	}
	for _, r := range l.asked.Removals {
		staysHidden := func(t *target) bool { return t.Type == r.Name && !t.isMoved() }
		if !slices.ContainsFunc(l.targets, staysHidden) {
			size += r.Rows
		}
	}
	for _, step := range []func(context.Context) error{
		func(ctx context.Context) error { return l.checkWhole(ctx, counts) },
		l.checkConstraints,
		func(ctx context.Context) error { return l.db.recheckReplace(ctx, l.asked, l.scope()) },
		func(ctx context.Context) error { return l.countMerged(ctx, counts) },
		func(ctx context.Context) error { return l.db.dropIndexes(ctx, l.marks.id) },
		func(ctx context.Context) error { return l.supersede(ctx, true) },
	} {
		if err := step(ctx); err != nil {
			return nil, 0, err
		}
	}
	return counts, size, nil
}

func (t *target) isMoved() bool { return t.written != t.Type }

func (l *load) scope() scope { return scopeOf(l.asked, l.standIns()) }

// standIns are the frames whose nodes stay.
func (l layout) standIns() []*target {
	return slices.DeleteFunc(slices.Clone(l.targets), func(t *target) bool { return t.standIn == "" })
}

// checkWhole refuses a hidden graph from which others have deleted nodes.
func (l *load) checkWhole(ctx context.Context, counts frame.Tally) error {
	var written int64
	for _, t := range l.targets {
		if t.Kind != frame.Edge {
			written += counts[t.Name].Written
		}
	}
	r, err := l.db.do(ctx, "MATCH (x:"+l.tag+") RETURN count(x)", nil)
	if err != nil || r.rows[0][0] == written {
		return err
	} else if err := l.db.transactSurely(ctx, func(tx transaction) error { return l.expect(tx, writing) }); err != nil {
		return err
	}
	return frame.Errorf(frame.ErrConflict, "Neo4j has %d of the %d nodes that the copy wrote, so something else has deleted some. "+
		"Nothing was replaced: run the copy again, without --resume", r.rows[0][0], written)
}

// keyOf is a row r with the key of the node in a variable.
func (t *target) keyOf(variable string) string {
	return "[" + names(t.lasting.Properties, variable+".", ", ") + "]"
}

// countMerged counts as merged the stand-ins whose nodes are there.
func (l *load) countMerged(ctx context.Context, counts frame.Tally) error {
	s := l.scope()
	for _, t := range l.standIns() {
		r, err := l.db.do(ctx, fmt.Sprintf("MATCH (x:%s:%s) WITH x, %s AS r %s WHERE NOT %s WITH x, count(*) AS nodes RETURN count(*), max(nodes)",
			l.tag, t.standIn, t.keyOf("x"), t.byLastingKey().match("n", 0), s.holds("n")), s.params())
		if err != nil {
			return err
		} else if most, _ := r.rows[0][1].(int64); most > 1 {
			return frame.Errorf(frame.ErrData, "several nodes in Neo4j match a row of %q: choose a unique key with --key", t.Name)
		}
		if merged := r.rows[0][0].(int64); merged > 0 {
			counts.Add(t.Name, frame.Counts{Written: -merged, Merged: merged})
		}
	}
	return nil
}

func (l *load) clear() (changes []change) {
	s := l.scope()
	var types []string
	for _, t := range l.targets {
		if t.isMoved() && !slices.Contains(types, t.Type) {
			types = append(types, t.Type)
			changes = append(changes, changeOf("(a)-[x:"+name(t.Type)+"]->(b)", s.joins(t.Type, "a", "b"), "DELETE x", s.params()))
		}
	}
	for _, part := range s.parts() {
		changes = append(changes, l.hiding(part.pattern("x"), part.condition("x"), s.params()))
	}
	return changes
}

func (l *load) hiding(pattern, condition string, with params) change {
	return relabelling(pattern, condition, with, func(labels []string) string {
		if len(labels) == 0 {
			return "SET x:" + l.old
		}
		return "REMOVE x" + names(labels, ":", "") + " SET x:" + l.old
	})
}

// showing spells the user's labels that a hidden node is to have, for a SET.
func (l *load) showing(variable string, labels []string) string {
	var own []string
	for _, label := range labels {
		if label, staged := l.unstaged(label); staged {
			own = append(own, label)
		}
	}
	if own == nil {
		return ""
	}
	return " SET " + variable + names(own, ":", "")
}

// standsIn is the condition that the node in a variable is a stand-in.
func (l layout) standsIn(variable string) string {
	return anyOf(each(l.standIns(), func(t *target) string { return variable + ":" + t.standIn }))
}

func (l *load) fill() []change {
	changes := []change{relabelling("(x:"+l.tag+")", "NOT "+l.standsIn("x"), nil, func(labels []string) string {
		action := "REMOVE x" + names(labels, ":", "")
		if l.hasHelperKeys() {
			action += ", x." + helperKey
		}
		return action + l.showing("x", labels)
	})}
	for _, t := range l.standIns() {
		changes = append(changes, l.merging(t))
	}
	for _, t := range l.targets {
		if t.isMoved() {
			changes = append(changes, l.moving(t))
		}
	}
	return changes
}

// merging gives the nodes that stay what their stand-ins have, as an upsert would.
func (l *load) merging(t *target) change {
	others := t.namesAt(t.others())
	merge := "WITH x, [" + names(slices.Concat(t.lasting.Properties, others), "x.", ", ") + "] AS r MERGE " + t.byLastingKey().pattern("n", 0) +
		" SET " + t.assignment("n", others, len(t.known))
	c := relabelling("(x:"+l.tag+":"+t.standIn+")", "true", nil, func(labels []string) string {
		return merge + l.showing("n", labels) + " REMOVE x:" + l.tag + " SET x:" + l.old
	})
	c.apart = false
	return c
}

// moving writes a frame's relationships again, as Neo4j cannot change the type or the ends of one.
func (l *load) moving(t *target) change {
	ends, conditions, action := []string{"a", "b"}, []string{}, ""
	for i, e := range t.ends {
		if e.standIn == "" {
			conditions = append(conditions, "NOT "+l.standsIn(ends[i]))
			continue
		}
		conditions = append(conditions, ends[i]+":"+e.standIn)
		// A node that was deleted since the check comes back with its key, so that no edge is lost.
		key := each(e.lasting.Properties, func(property string) string { return name(property) + ": " + ends[i] + "." + name(property) })
		ends[i] += "2"
		action += fmt.Sprintf("MERGE (%s:%s {%s}) ", ends[i], name(e.lasting.On), strings.Join(key, ", "))
	}
	action += fmt.Sprintf("CREATE (%s)-[e:%s]->(%s) SET e = properties(x) DELETE x", ends[0], name(t.Type), ends[1])
	return changeOf("(a)-[x:"+name(t.written)+"]->(b)", allOf(conditions), action, nil)
}

// fillPastClashes deals with nodes that others wrote after the old ones were hidden, with the key of a new one. They are replaced too.
func (l *load) fillPastClashes(ctx context.Context) error {
	err := l.sweep(ctx, filling, l.fill()...)
	for tries := 0; errors.Is(err, frame.ErrData) && tries < patience; tries++ {
		constraints, failed := l.db.constraints(ctx)
		if failed != nil {
			return failed
		}
		var changes []change
		for _, c := range constraints {
			if c.isUnique() && !c.edge && slices.Contains(l.scope().labels, c.on) {
				changes = append(changes, l.hidingTwins(c))
			}
		}
		err = l.sweep(ctx, filling, append(changes, l.fill()...)...)
	}
	return err
}

func (l *load) hidingTwins(c constraint) change {
	twins := l.hiding("(x:"+name(c.on)+")", "true", nil)
	twins.find = fmt.Sprintf("MATCH (n:%s:%s) MATCH (x:%s) WHERE %s RETURN id(x), labels(x)",
		l.tag, name(l.staged(c.on)), name(c.on), sameIn(c.properties, "x", "n"))
	return twins
}

// sameIn is the condition that two nodes or relationships have the same values of some properties.
func sameIn(properties []string, a, b string) string {
	return allOf(each(properties, func(property string) string { return a + "." + name(property) + " = " + b + "." + name(property) }))
}

func (l *load) endSwap(ctx context.Context) error {
	for _, wanted := range l.last {
		// The load can no longer be refused, and must not stay unfinished for good.
		if err := l.db.ensure(ctx, []index{wanted}); errors.Is(err, frame.ErrData) {
			l.notes = append(l.notes, fmt.Sprintf("%s was not built: %s", wanted.Index, err))
		} else if err != nil {
			return err
		}
	}
	if err := l.sweep(ctx, purging, deleting(l.old), deleting(l.pages)); err != nil {
		return err
	}
	return l.forgetReplacedAppends(ctx)
}
