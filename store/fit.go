package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/store/internal/duck"
)

// Traits says that the store has every mode and holds every value.
func (s *Store) Traits() frame.Traits {
	return frame.Traits{Name: "the store", Modes: frame.Modes, Atomic: true, Positions: true}
}

// Fit names a plan's frames as the store will, and refuses a plan that its frames rule out.
func (s *Store) Fit(ctx context.Context, plan frame.Plan) (frame.Plan, error) {
	plan.Namespace = cmp.Or(plan.Namespace, DefaultNamespace)
	err := s.read(ctx, func(conn *duck.Conn) error {
		c, err := s.catalog(ctx, conn, plan.Namespace)
		if err != nil {
			return err
		}
		if plan.Mode.Keeps() {
			plan.Frames = followExisting(plan.Frames, c.frames)
		}
		plan.Frames = naming.Frames(plan.Frames, c.frames)
		if plan.Mode.Keeps() {
			plan.Frames = followPairs(plan.Frames, c.frames)
		}
		change, err := s.arrange(ctx, conn, plan, c)
		plan.Notes = slices.Concat(plan.Notes, change.notes)
		return err
	})
	return plan, err
}

// followExisting sends a frame that is named after a label to the one frame that has that label.
func followExisting(frames, existing []frame.Frame) []frame.Frame {
	renames := map[string]string{}
	for _, f := range frames {
		holders := slices.DeleteFunc(slices.Clone(existing), func(old frame.Frame) bool { return !old.AnswersTo(f.Name) })
		if f.Kind != frame.Edge && len(holders) == 1 && slices.Contains(holders[0].Labels, f.Name) {
			renames[f.Name] = cmp.Or(holders[0].Wanted, holders[0].Name)
		}
	}
	return frame.Rename(frames, renames)
}

// followPairs sends edges to the frame that has their type and ends, whatever it is named.
func followPairs(frames, existing []frame.Frame) []frame.Frame {
	type pair struct{ source, relationshipType, target string }
	byPair, types := map[pair]frame.Frame{}, map[string]bool{}
	for _, old := range existing {
		if old.Type != "" {
			byPair[pair{old.Source.Frame, old.Type, old.Target.Frame}], types[old.Type] = old, true
		}
	}
	for i, f := range frames {
		if old, ok := byPair[pair{f.Source.Frame, f.Type, f.Target.Frame}]; ok {
			frames[i].Name, frames[i].Wanted = old.Name, old.Wanted
		} else if types[f.Type] && f.Name == f.Type {
			frames[i].Name = naming.Distinct([]string{frame.PairName(f.Source.Frame, f.Type, f.Target.Frame)}, frame.Names(existing)...)[0]
		}
	}
	return frames
}

// change is what a plan does to a namespace's frames.
type change struct {
	// kept has the existing frame that each of the plan's frames loads into, by name.
	kept map[string]frame.Frame
	// dropped are the frames that are replaced or retired.
	dropped []string
	notes   []string
}

// arrange works out a plan's change, or refuses it. It runs when the plan is
// fitted, and again when it is published, as other loads may have come between.
func (s *Store) arrange(ctx context.Context, conn *duck.Conn, plan frame.Plan, c catalog) (change, error) {
	if err := plan.Check(s.Traits(), c.frames...); err != nil {
		return change{}, err
	}
	if err := s.checkNewNamespace(ctx, conn, plan.Namespace); err != nil {
		return change{}, err
	}
	foreign, err := s.foreignTables(ctx, conn, plan.Namespace)
	if err != nil {
		return change{}, err
	}
	for _, f := range plan.Frames {
		if slices.ContainsFunc(foreign, func(name string) bool { return naming.Fold(name) == naming.Fold(f.Name) }) {
			return change{}, frame.Errorf(frame.ErrExists, "the store has a table %q that graphferry did not make: drop it, or use --rename or --namespace", f.Name)
		}
	}
	switch plan.Mode {
	case frame.Create:
		return change{}, checkAllNew(plan.Frames, c.frames)
	case frame.Replace:
		return arrangeReplace(plan, c.frames)
	}
	return arrangeKeep(plan, c.frames)
}

// claims lists what a frame stands for: its name, and its own labels or type.
func claims(f frame.Frame) []string {
	all := []string{"frame " + f.Name}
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

func checkAllNew(frames, existing []frame.Frame) error {
	taken := claimsOf(existing)
	var known []string
	for _, f := range frames {
		if claim, ok := overlap(f, taken); ok {
			known = append(known, claim)
		}
	}
	if len(known) > 0 {
		return frame.Errorf(frame.ErrExists, "the store already has %s: add --mode replace, append, upsert or update, or use another --namespace", frame.Some(known))
	}
	return nil
}

func arrangeReplace(plan frame.Plan, existing []frame.Frame) (change, error) {
	var ch change
	var obstacles []string
	incoming, dropped := claimsOf(plan.Frames), map[string]bool{}
	for _, old := range existing { // vertices come before their edges
		claim, overlaps := overlap(old, incoming)
		f, replaced := frame.Find(plan.Frames, old.Name)
		obstacle := ""
		switch {
		case replaced:
			ch.notes = append(ch.notes, shapeChanges(old, f)...)
		case old.Origin != "" && old.Origin == plan.Origin:
			ch.notes = append(ch.notes, fmt.Sprintf("frame %q is retired: this selection no longer makes it", old.Name))
		case overlaps:
			obstacle = fmt.Sprintf("%q, which has the %s too", old.Name, claim)
		case dropped[old.Source.Frame] || dropped[old.Target.Frame]:
			obstacle = fmt.Sprintf("%q, whose edges join a replaced frame", old.Name)
		default:
			continue
		}
		if obstacle != "" {
			obstacles, ch.notes = append(obstacles, obstacle), append(ch.notes, "dropped "+obstacle)
		}
		dropped[old.Name], ch.dropped = true, append(ch.dropped, old.Name)
	}
	if len(obstacles) > 0 && !plan.Force {
		return change{}, frame.Errorf(frame.ErrConflict, "replacing would drop %s: copy those too, or add --force", frame.Some(obstacles))
	}
	return ch, frame.Validate(plan.Frames, slices.DeleteFunc(slices.Clone(existing), func(old frame.Frame) bool { return dropped[old.Name] })...)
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
		notes = append(notes, fmt.Sprintf("frame %q gains %s", f.Name, strings.Join(gained, ", ")))
	}
	if lost := only(old, f); lost != nil {
		notes = append(notes, fmt.Sprintf("frame %q loses %s", f.Name, strings.Join(lost, ", ")))
	}
	return notes
}

func arrangeKeep(plan frame.Plan, existing []frame.Frame) (change, error) {
	ch := change{kept: map[string]frame.Frame{}}
	for _, f := range plan.Frames {
		for _, old := range existing {
			switch {
			case old.Name == f.Name:
				if err := checkCompatible(plan, old, f); err != nil {
					return change{}, err
				}
				ch.kept[f.Name] = old
			case plan.Mode.Merges() && slices.ContainsFunc(f.Labels, func(label string) bool { return slices.Contains(old.Labels, label) }):
				return change{}, frame.Errorf(frame.ErrConflict, "the labels of %q are in the store's frame %q, so the graph's shape has changed: use --mode replace", f.Name, old.Name)
			}
		}
		if _, ok := ch.kept[f.Name]; !ok && plan.Mode == frame.Update {
			return change{}, frame.Unknown("frame to update", f.Name, frame.Names(existing))
		}
	}
	return ch, nil
}

func checkCompatible(plan frame.Plan, old, f frame.Frame) error {
	refuse := func(what string) error {
		return frame.Errorf(frame.ErrConflict, "cannot %s into the store's %s frame %q, which has %s: use --mode replace or --rename", plan.Mode, old.Kind, old.Name, what)
	}
	sameColumns := func(a, b []string) bool { return slices.Equal(slotsNamed(old, a), slotsNamed(f, b)) }
	hasEdges := slices.ContainsFunc(plan.Frames, func(e frame.Frame) bool { return e.Source.Frame == f.Name || e.Target.Frame == f.Name })
	switch {
	case plan.Mode == frame.Update && f.Kind != frame.Edge && old.Kind != frame.Edge && !hasEdges:
		return nil // any rows that have the right properties can update
	case old.Kind != f.Kind:
		return refuse("another kind of rows")
	case !sameColumns(old.Key, f.Key):
		return refuse(fmt.Sprintf("another key, %q", old.Key))
	case old.Type != f.Type || old.Source.Frame != f.Source.Frame || old.Target.Frame != f.Target.Frame ||
		!sameColumns(old.Source.Columns, f.Source.Columns) || !sameColumns(old.Target.Columns, f.Target.Columns):
		return refuse("another type or other ends")
	case len(f.Match) > 0 && len(f.Key) > 0 && !f.KeyedByID() && !slices.Equal(f.Match, keyProperties(f)):
		return refuse(fmt.Sprintf("the key %q, and cannot be matched on %q", old.Key, f.Match))
	}
	return nil
}

func keyProperties(f frame.Frame) []string {
	properties := make([]string, len(f.Key))
	for i, s := range slotsNamed(f, f.Key) {
		properties[i] = s.property
	}
	return properties
}
