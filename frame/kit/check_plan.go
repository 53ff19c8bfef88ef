package kit

import (
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// CheckPlan refuses a plan that no target could carry out, or that needs a mode which
// this one lacks. Existing frames may serve as the ends of the plan's edges.
func CheckPlan(p frame.Plan, target frame.Traits, existing ...frame.Frame) error {
	switch {
	case !slices.Contains(frame.Modes, p.Mode):
		return frame.Errorf(frame.ErrUsage, "no mode named %q: there are %v", p.Mode, frame.Modes)
	case p.Mode == frame.Sync && !slices.Contains(target.Modes, p.Mode) && slices.Contains(target.Modes, frame.Replace):
		return frame.Errorf(frame.ErrUnsupported, "%s has no sync mode, as it cannot safely change or delete single rows: "+
			"use --mode replace, which writes them all anew", target.Name)
	case p.Mode == frame.Sync && (p.Live || len(p.Ops) > 0 || p.IDsOf != ""):
		return frame.Errorf(frame.ErrUsage, "a sync takes all rows of its source at once, and works out by itself what has changed")
	case !slices.Contains(target.Modes, p.Mode):
		return frame.Errorf(frame.ErrUnsupported, "%s has no %s mode: it has %v", target.Name, p.Mode, target.Modes)
	case p.Live && !target.Live:
		return frame.Errorf(frame.ErrUnsupported, "%s cannot be the target of a stream: stream into a store, and copy from there", target.Name)
	case !target.Graph && (len(p.Indexes) > 0 && !target.Indexes || p.KeepIDs):
		return frame.Errorf(frame.ErrUnsupported, "--keep-ids is for Neo4j, and --index for Neo4j and the store, not for %s", target.Name)
	case p.IDsOf != "" && (p.IDsOf != target.Address || !target.OwnIDs):
		return frame.Errorf(frame.ErrUsage, "the ids are those of %s, and mean nothing in %s", p.IDsOf, target.Address)
	case p.IDsOf != "" && (!p.Mode.Keeps() || p.Live || p.Shared || p.OnMissing == frame.MissingCreate):
		return frame.Errorf(frame.ErrUsage, "only one process's load that adds no vertices can know them by the target's own ids")
	case p.OnDuplicate != "" && !slices.Contains(frame.DuplicatePolicies, p.OnDuplicate):
		return frame.Errorf(frame.ErrUsage, "--on-duplicate cannot be %q: it is one of %v", p.OnDuplicate, frame.DuplicatePolicies)
	case p.OnMissing != "" && !slices.Contains(frame.MissingPolicies, p.OnMissing):
		return frame.Errorf(frame.ErrUsage, "--on-missing cannot be %q: it is one of %v", p.OnMissing, frame.MissingPolicies)
	}
	for _, op := range p.Ops {
		if !slices.Contains(target.Ops, op) {
			return frame.Errorf(frame.ErrUnsupported, "%s cannot %s rows: use the store, Neo4j or a SQL database", target.Name, op)
		} else if !p.Mode.Keeps() {
			return frame.Errorf(frame.ErrUsage, "a load in %s mode cannot %s rows", p.Mode, op)
		}
	}
	if err := Validate(p.Frames, existing...); err != nil {
		return err
	}
	for _, f := range p.Frames {
		if err := checkIdentity(p, f); err != nil {
			return err
		}
	}
	return nil
}

func checkIdentity(p frame.Plan, f frame.Frame) error {
	if p.Mode.Deletes() && f.Mentioned && f.Kind == frame.Edge {
		return frame.Errorf(frame.ErrConflict, "an input that is not selected gives edges of %q too, and %s would delete those: "+
			"select every input that gives them", f.Name, p.Mode)
	}
	for _, end := range f.Ends() {
		column, _ := f.Column(end.Columns[0])
		if _, loaded := frame.Find(p.Frames, end.Frame); !loaded && column.Role == frame.ID {
			return frame.Errorf(frame.ErrUsage,
				"the edges of %q cannot join the vertices of %q from another load, as ids differ from load to load: copy the vertices too", f.Name, end.Frame)
		}
	}
	hasKey := len(f.Match) > 0 || len(f.Key) > 0 && !f.KeyedByID() || p.ByOwnID(f)
	known := hasKey || f.Kind == frame.Edge && (p.Mode != frame.Update || f.Partial)
	if p.Mode == frame.Sync && !known {
		return frame.Errorf(frame.ErrUsage, "sync needs a key to match the rows of %q: add --key %[1]s=PROPERTY, or use --mode replace", f.Name)
	} else if (p.ModeOf(f).Merges() && p.Mode != frame.Append || len(p.Ops) > 0) && !known {
		return frame.Errorf(frame.ErrUsage, "%s needs a key to match the rows of %q: add --key %s=PROPERTY", p.Mode, f.Name, f.Name)
	}
	return nil
}
