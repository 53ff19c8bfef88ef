package connector

import (
	"cmp"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// Party is who does a piece of a transfer's work.
type Party string

// The parties.
const (
	Nobody    Party = ""
	TheSource Party = "source"
	TheSpool  Party = "spool"
	TheTarget Party = "target"
	// TheCommit is the process that commits a shared transfer. It goes by the keys that the others have noted.
	TheCommit Party = "commit"
)

// Route is the way that a transfer's rows take. It is decided once: a dry run prints it, and a copy follows it.
type Route struct {
	// Spool says that the source is read whole into a spool, and the target is written from there.
	Spool bool `json:"spool"`
	// Merges is who merges the rows of a model that describe one vertex or edge.
	Merges Party `json:"merges,omitempty"`
	// Checks is who sees to it that no key comes twice and no edge lacks an end.
	Checks Party `json:"checks,omitempty"`
	// Compares is who works out what a sync has to change.
	Compares Party `json:"compares,omitempty"`
	// Rehearse says that the source is read once beforehand, for values that the target would change or cannot hold.
	Rehearse bool `json:"rehearse,omitempty"`
	// ByStage says that each part is read twice, for its vertices and for its edges.
	ByStage bool `json:"by_stage,omitempty"`
	// InOrder says, for each stage, that a part must be finished before the next one starts.
	InOrder [2]bool `json:"in_order,omitzero"`
}

// facts are all that a route depends on.
type facts struct {
	plan   frame.Plan
	target frame.Traits
	// haveSpool says that the caller has given one, and risky that the target may change values that it must not, or refuse rows.
	haveSpool, risky bool
}

// decide works a route out, or refuses the transfer.
func decide(f facts) (Route, error) {
	plan, target := f.plan, f.target
	route := Route{Checks: TheTarget}
	if plan.Merging() {
		route.Merges = TheTarget
	}
	if plan.Mode == frame.Sync && !target.Atomic && slices.Contains(target.Modes, frame.Sync) {
		return f.compare()
	} else if plan.Mode == frame.Sync {
		route.Compares = TheTarget
	}
	hasKeys := f.any(func(one frame.Frame) bool { return len(one.Key) > 0 || one.Kind == frame.Edge })
	mergesBySpool := plan.Merging() && target.Merges != frame.MergesAnyOrder
	wantsChecks := target.Checks != frame.ChecksAtCommit
	// What such a target drops is gone for good, so even a settled source is read whole first.
	drops := plan.Mode == frame.Replace && !target.Atomic && !target.Positions && f.haveSpool && !plan.Shared
	switch {
	case target.Checks == frame.ChecksNothing && !hasKeys:
		route.Checks = Nobody
	case wantsChecks && f.settled() && !drops:
		route.Checks = TheSource
	case plan.Shared:
	case (wantsChecks || mergesBySpool) && f.haveSpool:
		route = Route{Spool: true, Checks: TheSpool}
		if plan.Merging() {
			route.Merges = TheSpool
		}
	case mergesBySpool:
		return route, frame.Errorf(frame.ErrUsage, "%s cannot merge a model's vertices without a temporary store: add connector.Spool(store.Spool())",
			target.Name)
	}
	if route.Rehearse = f.risky && !target.Atomic && !route.Spool; plan.Shared {
		return f.share(route)
	}
	return route, nil
}

// compare is the route of a sync whose target is given only the differences.
func (f facts) compare() (Route, error) {
	route := Route{Spool: true, Checks: TheSpool, Compares: TheSpool}
	if f.plan.Merging() {
		route.Merges = TheSpool
	}
	switch {
	case f.plan.Shared:
		return route, frame.Errorf(frame.ErrUnsupported, "a sync into %s can only run on one machine: run it without --temporal", f.target.Name)
	case !f.haveSpool:
		return route, frame.Errorf(frame.ErrUsage, "a sync into %s needs a temporary store: add connector.Spool(store.Spool())", f.target.Name)
	}
	return route, nil
}

func (f facts) any(test func(frame.Frame) bool) bool { return slices.ContainsFunc(f.plan.Frames, test) }

// settled reports whether the source has seen to all that a spool would.
func (f facts) settled() bool {
	matches := findsMatches(f.target, f.plan)
	return !f.any(func(one frame.Frame) bool { return !one.Settled || matches && len(one.Match) > 0 })
}

// findsMatches reports whether the spool must find the rows that match each other. A graph
// database would find them too, but too late to give the edges of one that it skips to the other.
func findsMatches(target frame.Traits, plan frame.Plan) bool {
	keeps := slices.ContainsFunc(plan.Frames, func(f frame.Frame) bool { return plan.ModeOf(f).Keeps() && len(f.Match) > 0 })
	return plan.Mode.Keeps() || keeps || target.Graph && plan.OnDuplicate.Skips() && !plan.Merging()
}

// share completes the route of a transfer whose rows go straight from several machines to the target.
func (f facts) share(route Route) (Route, error) {
	const remedy = "Copy on one machine, or into a store first"
	plan, name := f.plan, f.target.Name
	if plan.Merging() && f.target.Merges == frame.MergesNothing {
		return route, frame.Errorf(frame.ErrUnsupported,
			"%s cannot merge a model's rows when several machines write them, as Neo4j and SQL databases can. %s", name, remedy)
	}
	route.ByStage = plan.Merging()
	for _, one := range plan.Frames {
		// Rows that have nothing but their identity merge alike in any order.
		overwrites := slices.ContainsFunc(one.Columns, func(c frame.Column) bool {
			return c.Role == frame.Value && !slices.Contains(one.Identity(), c.Name)
		})
		if one.Partial && overwrites && f.target.Merges == frame.MergesInOrder {
			route.InOrder[one.Kind.Stage()] = true
		}
	}
	if route.Checks != TheTarget || f.target.Checks != frame.ChecksNothing {
		return route, nil
	}
	if route.Checks = TheSource; f.any(func(one frame.Frame) bool { return one.Kind == frame.Edge || len(one.Key) > 0 && !one.KeyIsSound() }) {
		route.Checks = TheCommit
	}
	if route.Checks == TheCommit && (plan.OnDuplicate.Skips() || cmp.Or(plan.OnMissing, frame.MissingError) != frame.MissingError) {
		return route, frame.Errorf(frame.ErrUnsupported, "when several machines write to %s, a duplicate key or an edge with a missing vertex "+
			"stops the copy, so --on-duplicate, --on-missing and --key-only-ends cannot be used. %s", name, remedy)
	}
	return route, nil
}

// Steps puts the route into words. Target is what the target is called.
func (r Route) Steps(target string) (steps []string) {
	if r.Rehearse {
		steps = append(steps, "read the source once, for values that "+target+" would change or cannot hold")
	}
	if r.Spool {
		steps = append(steps, "read the source into a temporary store")
	} else {
		steps = append(steps, "read the source straight into "+target)
	}
	if r.ByStage {
		steps[len(steps)-1] += ", once for its vertices and once for its edges"
	}
	where := map[Party]string{TheSpool: "there", TheTarget: "in " + target, TheCommit: "before the commit"}
	if r.Merges != Nobody {
		steps = append(steps, "merge the rows of each vertex "+where[r.Merges])
	}
	if where[r.Checks] != "" {
		steps = append(steps, "check for duplicate keys and missing vertices "+where[r.Checks])
	}
	switch {
	case r.Compares != Nobody:
		steps = append(steps, "compare the rows with those that "+target+" has, and write only the differences")
	case r.Spool:
		steps = append(steps, "write "+target+" from the temporary store")
	}
	return steps
}
