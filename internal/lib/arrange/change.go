// Package arrange works out what a plan does to the frames that a target has: which
// it keeps, widens or drops, and what tells one row from another. It is shared by
// the targets that keep a catalog, so that a mode means the same in all of them.
package arrange

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// Change is what a plan does to a namespace's frames.
type Change struct {
	// Kept has the existing frame that each of the plan's frames loads into, by name.
	Kept map[string]frame.Frame
	// Dropped are the frames that are replaced or retired.
	Dropped []string
	// Joined are the edges of other loads that join replaced vertices. The target must refuse to leave one without its end.
	Joined []frame.Frame
	Notes  []string
	// ownIDs says that the plan's ids are the target's.
	ownIDs bool
}

// Of works out a plan's change, or refuses it. The target's vertex frames come before its edge frames.
func Of(plan frame.Plan, target frame.Traits, existing []frame.Frame) (Change, error) {
	switch plan.Mode {
	case frame.Create:
		return Change{}, checkAllNew(target, plan.Frames, existing)
	case frame.Replace:
		return arrangeReplace(plan, target, existing)
	case frame.Sync:
		return arrangeSync(plan, target.Name, existing)
	}
	return arrangeKeep(plan, target.Name, existing)
}

func merges(target frame.Traits) bool { return slices.Contains(target.Modes, frame.Upsert) }

// Supersedes reports whether a plan makes a pending load needless. One that has
// committed is kept for the next run of its own transfer, and a stream for good.
// A plan that only meets the target's own rows takes the place of no other transfer.
func Supersedes(plan frame.Plan, other frame.Pending) bool {
	if other.Live || other.ID == plan.ID || (other.Committed || plan.IDsOf != "") && other.Origin != plan.Origin {
		return false
	}
	wanted := claimsOf(plan.Frames)
	return other.Origin == plan.Origin || slices.ContainsFunc(other.Frames, func(f frame.Frame) bool {
		_, overlaps := overlap(f, wanted)
		return overlaps
	})
}

// claims lists what a frame stands for: its name, and its own labels or type.
func claims(f frame.Frame) []string {
	all := []string{strconv.Quote(f.Name)}
	for _, label := range f.Labels {
		all = append(all, "label "+label)
	}
	if f.Type != "" {
		all = append(all, "type "+f.Type)
	}
	return all
}

func claimsOf(frames []frame.Frame) map[string]bool {
	all := map[string]bool{}
	for _, f := range frames {
		for _, claim := range claims(f) {
			all[claim] = true
		}
	}
	return all
}

// overlap finds the first of a frame's claims that others make too.
func overlap(f frame.Frame, others map[string]bool) (string, bool) {
	for _, claim := range claims(f) {
		if others[claim] {
			return claim, true
		}
	}
	return "", false
}

func checkAllNew(target frame.Traits, frames, existing []frame.Frame) error {
	taken := claimsOf(existing)
	var known []string
	for _, f := range frames {
		if claim, ok := overlap(f, taken); ok {
			known = append(known, claim)
		}
	}
	if len(known) == 0 {
		return nil
	}
	advice := "write to another place"
	if merges(target) {
		advice = "use another --namespace, or add --mode append, upsert or update to keep what is there"
	} else if slices.Contains(target.Modes, frame.Append) {
		advice = "use another --namespace, or add --mode append to keep what is there"
	}
	return frame.Errorf(frame.ErrExists, "%s already has %s: %s. To load it anew, add --mode replace", target.Name, kit.Some(known), advice)
}

func arrangeKeep(plan frame.Plan, target string, existing []frame.Frame) (Change, error) {
	ch := Change{Kept: map[string]frame.Frame{}, ownIDs: plan.IDsOf != ""}
	for _, f := range plan.Frames {
		for _, old := range existing {
			switch {
			case old.Name == f.Name:
				if err := checkCompatible(plan, target, old, f); err != nil {
					return Change{}, err
				}
				ch.Kept[f.Name] = old
			case plan.Mode.Merges() && slices.ContainsFunc(f.Labels, func(label string) bool { return slices.Contains(old.Labels, label) }):
				return Change{}, frame.Errorf(frame.ErrConflict, "the labels of %q are grouped differently than in %s, which has them in %q: "+
					"load into another --namespace, and compare the two", f.Name, target, old.Name)
			}
		}
		if _, ok := ch.Kept[f.Name]; !ok && plan.Mode == frame.Update {
			return Change{}, kit.Unknown("label, type or table to update", f.Name, frame.Names(existing))
		}
	}
	return ch, nil
}

func checkCompatible(plan frame.Plan, target string, old, f frame.Frame) error {
	refuse := func(what string) error {
		return frame.Errorf(frame.ErrConflict, "cannot %s into %q in %s, as it has %s: "+
			"make the load match, or keep the two apart with --rename or --namespace", plan.Mode, old.Name, target, what)
	}
	sameColumns := func(a, b []string) bool { return slices.Equal(slotsNamed(old, a), slotsNamed(f, b)) }
	hasEdges := slices.ContainsFunc(plan.Frames, func(e frame.Frame) bool { return e.Source.Frame == f.Name || e.Target.Frame == f.Name })
	switch {
	case plan.Mode == frame.Update && f.Kind != frame.Edge && old.Kind != frame.Edge && !hasEdges:
		return nil // any rows that have the right properties can update
	case old.Kind != f.Kind:
		return refuse(fmt.Sprintf("%s rows, and the load has %s rows", old.Kind, f.Kind))
	case !sameColumns(old.Key, f.Key):
		return refuse(fmt.Sprintf("another key, %q", old.Key))
	case old.Type != f.Type || old.Source.Frame != f.Source.Frame || old.Target.Frame != f.Target.Frame ||
		!sameColumns(old.Source.Columns, f.Source.Columns) || !sameColumns(old.Target.Columns, f.Target.Columns):
		return refuse("another type, source or target")
	case len(f.Match) > 0 && len(f.Key) > 0 && !f.KeyedByID() && !slices.Equal(f.Match, keyProperties(f)):
		return refuse(fmt.Sprintf("the key %q, and cannot be matched on %q", old.Key, f.Match))
	}
	return nil
}

func keyProperties(f frame.Frame) []string {
	properties := make([]string, len(f.Key))
	for i, s := range slotsNamed(f, f.Key) {
		properties[i] = s.Property
	}
	return properties
}
