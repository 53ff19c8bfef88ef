package arrange

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// mention is [kit.Mention] for a target that has these frames.
func mention(plan frame.Plan, existing []frame.Frame) ([]frame.Frame, error) {
	return kit.Mention(plan, func(f frame.Frame) (bool, error) {
		own := claimsOf([]frame.Frame{f})
		return slices.ContainsFunc(existing, func(old frame.Frame) bool {
			if _, overlaps := overlap(old, own); plan.Mode == frame.Sync {
				return overlaps && !owns(plan, old) && (!plan.Force || isDescribed(old))
			} else if overlaps {
				return old.Kind != frame.Vertex || kit.HasProperties(old)
			}
			replaced := slices.ContainsFunc(plan.Frames, func(e frame.Frame) bool { return e.Name == old.Name || pairOf(e) == pairOf(old) })
			return (old.Source.Frame == f.Name || old.Target.Frame == f.Name) && !replaced && !retires(plan, old)
		}), nil
	})
}

func retires(plan frame.Plan, old frame.Frame) bool {
	return old.Origin != "" && old.Origin == plan.Origin
}

// joinsMentioned reports whether edges are of a load that is only part of a graph, and so perhaps of their type.
func joinsMentioned(frames []frame.Frame, edges frame.Frame) bool {
	return slices.ContainsFunc(edges.Ends(), func(end frame.End) bool {
		vertices, _ := frame.Find(frames, end.Frame)
		return vertices.Mentioned
	})
}

// keepMentioned starts the change of a replace with the frames that it merges into.
func keepMentioned(plan frame.Plan, target frame.Traits, existing []frame.Frame) (Change, error) {
	marked, err := mention(plan, existing)
	if err != nil {
		return Change{}, err
	}
	merged, taken := plan, claimsOf(existing)
	merged.Mode, merged.Frames = frame.Upsert, nil
	for i, f := range marked {
		switch _, there := overlap(f, taken); {
		case !f.Mentioned || !there:
		case !merges(target):
			return Change{}, frame.Errorf(frame.ErrUnsupported,
				"%s cannot merge rows, and the load has only some of the data of %q: select all of %[2]q, or write to another place", target.Name, f.Name)
		case !plan.Frames[i].Mentioned:
			return Change{}, frame.Errorf(frame.ErrConflict, "%q has gained properties or edges in %s since the load began: run it again", f.Name, target.Name)
		default:
			merged.Frames = append(merged.Frames, f)
		}
	}
	ch, err := arrangeKeep(merged, target.Name, existing)
	for _, f := range merged.Frames {
		ch.Notes = append(ch.Notes, kit.StaysNote(f))
	}
	return ch, err
}

func retiredNote(old frame.Frame) string {
	return fmt.Sprintf("%q is dropped: an earlier run of this copy loaded it, and this run does not", old.Name)
}

func arrangeReplace(plan frame.Plan, target frame.Traits, existing []frame.Frame) (Change, error) {
	ch, err := keepMentioned(plan, target, existing)
	if err != nil {
		return ch, err
	}
	var obstacles []string
	incoming := claimsOf(slices.DeleteFunc(slices.Clone(plan.Frames), func(f frame.Frame) bool { return joinsMentioned(plan.Frames, f) }))
	dropped := map[string]frame.Frame{}
	for _, old := range existing { // vertices come before their edges
		claim, overlaps := overlap(old, incoming)
		f, replaced := frame.Find(plan.Frames, old.Name)
		joins := slices.ContainsFunc(old.Ends(), func(end frame.End) bool { return dropped[end.Frame].Name != "" })
		obstacle := ""
		switch {
		case f.Mentioned:
			continue
		case replaced:
			ch.Notes = append(ch.Notes, shapeChanges(old, f)...)
		case retires(plan, old):
			ch.Notes = append(ch.Notes, retiredNote(old))
		case overlaps:
			obstacle = fmt.Sprintf("%q, which has the %s too", old.Name, claim)
		case !joins:
			continue
		case merges(target) && !plan.Force && keepsKeys(old, dropped, plan.Frames):
			ch.Joined = append(ch.Joined, old)
			continue
		default:
			obstacle = fmt.Sprintf("%q, whose edges join replaced vertices", old.Name)
		}
		if obstacle != "" {
			obstacles, ch.Notes = append(obstacles, obstacle), append(ch.Notes, "dropped "+obstacle)
		}
		dropped[old.Name], ch.Dropped = old, append(ch.Dropped, old.Name)
	}
	if len(obstacles) > 0 && !plan.Force {
		return Change{}, frame.Errorf(frame.ErrConflict, "replacing would drop %s: copy those too, or %s", kit.Some(obstacles), apartOrMerged(target))
	}
	staying := slices.DeleteFunc(slices.Clone(existing), func(old frame.Frame) bool { return dropped[old.Name].Name != "" })
	return ch, kit.Validate(plan.Frames, staying...)
}

func apartOrMerged(target frame.Traits) string {
	if merges(target) {
		return "use --mode upsert, which deletes no vertex"
	}
	return "write to another place"
}

// keepsKeys reports whether the ends of some edges mean the same in the frames that replace those which are dropped.
func keepsKeys(edges frame.Frame, dropped map[string]frame.Frame, frames []frame.Frame) bool {
	return !slices.ContainsFunc(edges.Ends(), func(end frame.End) bool {
		old, goes := dropped[end.Frame]
		f, _ := frame.Find(frames, end.Frame)
		return goes && (f.Kind != frame.Vertex || old.KeyedByID() || !slices.Equal(slotsNamed(old, old.Key), slotsNamed(f, f.Key)))
	})
}

func shapeChanges(old, f frame.Frame) (notes []string) {
	only := func(a, b frame.Frame) (columns []string) {
		for _, c := range a.Columns {
			if other, _ := b.Column(c.Name); other.Type != c.Type {
				columns = append(columns, c.Name+" "+c.Type.String())
			}
		}
		return columns
	}
	if gained := only(f, old); gained != nil {
		notes = append(notes, fmt.Sprintf("%q gains %s", f.Name, strings.Join(gained, ", ")))
	}
	if lost := only(old, f); lost != nil {
		notes = append(notes, fmt.Sprintf("%q loses %s", f.Name, strings.Join(lost, ", ")))
	}
	return notes
}
