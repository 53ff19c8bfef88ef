package neo4jsrc

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// family is the labels that share a frame, and the groups of nodes in it.
type family struct {
	labels []string
	groups []*group
}

// frames shapes what was surveyed into frames.
func (s *surveyor) frames() ([]frame.Frame, error) {
	var frames []frame.Frame
	for _, fam := range s.families() {
		frames = append(frames, s.vertexFrame(fam))
	}
	for _, label := range slices.Sorted(maps.Keys(s.sel.Where)) {
		if s.sel.FramePerLabel && s.labels[label] > 0 && !slices.ContainsFunc(frames, func(f frame.Frame) bool { return f.AnswersTo(label) }) {
			return nil, frame.Errorf(frame.ErrUsage,
				"with --frame-per-label, a condition must be on a label that is copied as a table of its own, and %s is not", label)
		}
	}
	// Edge frames are named after their ends, so those names must be final.
	setDistinctNames(frames, 0)
	vertices, homes := len(frames), newHomes(frames, s.sel)
	for _, relationshipType := range slices.Sorted(maps.Keys(s.pairs)) {
		frames = append(frames, s.edgeFrames(relationshipType, frames[:vertices], homes)...)
	}
	setDistinctNames(frames, vertices)
	for i, f := range frames {
		f, err := s.withKey(f)
		if err != nil {
			return nil, err
		}
		if f.Kind == frame.Vertex && s.sel.KeyOnlyEnds && !isNamed(f, s.sel) {
			f = keyOnly(f)
		}
		frames[i] = kit.Naming{}.Columns(f)
	}
	if len(frames) > 0 {
		frames[0].Spec = s.baseline(len(frames)).encode()
		frames[0].Notes, frames[0].Cautions = append(frames[0].Notes, s.notes...), s.notes
	} else if len(s.notes) > 0 && s.sel.All() && !s.sel.Estimate {
		return nil, frame.Errorf(frame.ErrNotFound, "Neo4j has nothing to read, and %s", s.notes[0])
	}
	return frames, nil
}

// setDistinctNames settles clashes among the frames from an index on, such as a
// type that is named like a label. A frame that has its own label's or type's name keeps it.
func setDistinctNames(frames []frame.Frame, from int) {
	var own, made []int
	for i := from; i < len(frames); i++ {
		if slices.Contains(frames[i].Tags(), frames[i].Name) {
			own = append(own, i)
		} else {
			made = append(made, i)
		}
	}
	order, wanted := slices.Concat(own, made), []string{}
	for _, i := range order {
		wanted = append(wanted, frames[i].Name)
	}
	for j, name := range (kit.Naming{}).Distinct(wanted, frame.Names(frames[:from])...) {
		if f := &frames[order[j]]; name != f.Name {
			*f = f.Note("%q is renamed to %q, as another label or type has that name", f.Name, name)
			f.Name = name
		}
	}
}

// families puts the selected labels that share nodes together.
func (s *surveyor) families() []family {
	byLabel := map[string]*family{}
	for _, g := range s.nodeGroups.sorted() {
		own := slices.DeleteFunc(slices.Clone(g.names), func(label string) bool { return !s.selected[label] })
		if len(s.rarestFirst(g.names)) == 0 && s.selected[noLabel] {
			own = []string{noLabel}
		}
		if s.excluded(g.names) {
			continue
		}
		joint := &family{groups: []*group{g}}
		for _, label := range own {
			if s.sel.FramePerLabel {
				joint = &family{groups: []*group{g}}
			}
			if old := cmp.Or(byLabel[label], &family{labels: []string{label}}); old != joint {
				joint.labels, joint.groups = append(joint.labels, old.labels...), append(joint.groups, old.groups...)
			}
			for _, member := range joint.labels {
				byLabel[member] = joint
			}
		}
	}
	var families []family
	for _, label := range slices.Sorted(maps.Keys(byLabel)) {
		if fam := byLabel[label]; slices.Min(fam.labels) == label {
			slices.Sort(fam.labels)
			families = append(families, *fam)
		}
	}
	return families
}

func idColumn(name string) frame.Column {
	return frame.Column{Name: name, Type: frame.Int.Type(), Role: frame.ID}
}

func (s *surveyor) vertexFrame(fam family) frame.Frame {
	f := frame.Frame{Kind: frame.Vertex, Key: []string{frame.IDColumn}, Columns: []frame.Column{idColumn(frame.IDColumn)}}
	f.Copies = s.sel.FramePerLabel
	if fam.labels[0] != noLabel {
		f.Labels = fam.labels
	}
	f.Common, f.Riders = f.Labels, nil
	if !f.Copies {
		f.Common, f.Riders = commonAndRiders(fam)
	}
	if len(f.Riders) > 0 || len(f.Common) < len(f.Labels) {
		f.Columns = append(f.Columns, frame.Column{Name: frame.LabelsColumn, Type: frame.Text.Type().List(), Role: frame.Labels})
	}
	onAll := slices.DeleteFunc(slices.Clone(f.Labels), func(label string) bool { return !slices.Contains(f.Common, label) })
	switch {
	case len(onAll) > 0:
		f.Name, f.Rows = strings.Join(onAll, "_"), s.labels[onAll[0]]
	case len(f.Labels) > 0:
		f.Name, f.Rows = strings.Join(f.Labels, "_"), min(sum(f.Labels, s.labels), s.nodes)
	default:
		f.Name, f.Rows = frame.Unlabeled, max(0, s.nodes-sum(s.rarestFirst(slices.Collect(maps.Keys(s.labels))), s.labels))
	}
	if len(f.Labels) > 1 {
		f = f.Note("%s are kept together as %q, as some nodes are %s", kit.Some(f.Labels), f.Name, kit.Some(s.causes(fam)))
	}
	return s.withProperties(f, fam.groups)
}

func commonAndRiders(fam family) (common, riders []string) {
	carriers := map[string]int{}
	for _, g := range fam.groups {
		for _, label := range g.names {
			carriers[label]++
		}
	}
	for _, label := range slices.Sorted(maps.Keys(carriers)) {
		if carriers[label] == len(fam.groups) {
			common = append(common, label)
		}
		if !slices.Contains(fam.labels, label) {
			riders = append(riders, label)
		}
	}
	return common, riders
}

// causes lists the sets of labels that join a family's labels.
func (s *surveyor) causes(fam family) (sets []string) {
	for _, g := range fam.groups {
		if own := slices.DeleteFunc(slices.Clone(g.names), func(label string) bool { return !s.selected[label] }); len(own) > 1 {
			sets = append(sets, ":"+strings.Join(own, ":"))
		}
	}
	return sets
}

// withProperties adds the columns that some groups need, and estimates the frame's size.
func (s *surveyor) withProperties(f frame.Frame, from []*group) frame.Frame {
	all, seen, bytes := properties{}, int64(0), int64(0)
	for _, g := range from {
		seen, bytes = seen+g.seen, bytes+g.bytes
		names := g.names
		if f.Kind == frame.Vertex && len(f.Labels) == 0 { // whose nodes may still have marker labels
			names = append(slices.Clip(names), frame.Unlabeled)
		}
		for property, types := range g.properties {
			for t := range types {
				if !s.sel.ExcludesProperty(property, names...) && !helperKeys.MatchString(property) {
					all.add(property, t)
				}
			}
		}
	}
	if seen > 0 {
		f.Bytes = f.Rows * (bytes/seen + 8*int64(len(f.Columns)))
	}
	for _, property := range slices.Sorted(maps.Keys(all)) {
		types := all[property].Types()
		f.Columns = append(f.Columns, kit.PropertyColumns(property, types)...)
		if len(types) > 1 {
			f = f.Note("%s.%s has a column for each of its types: %v", cmp.Or(f.Type, f.Name), property, types)
		}
	}
	return f
}

// owners are the names that a selection can know a row with these labels by.
func owners(labels []string) []string {
	if len(labels) == 0 {
		return []string{frame.Unlabeled}
	}
	return labels
}

// edgeFrames gives a type one frame for each pair of vertex frames that it joins.
func (s *surveyor) edgeFrames(relationshipType string, vertices []frame.Frame, homes homes) (frames []frame.Frame) {
	counts := map[[2]int]int64{}
	for _, pair := range s.pairs[relationshipType] {
		for _, source := range homes.of(pair.Source) {
			for _, target := range homes.of(pair.Target) {
				counts[[2]int{source, target}] += pair.Count
			}
		}
	}
	for _, ends := range slices.SortedFunc(maps.Keys(counts), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }) {
		f := frame.Frame{
			Name: relationshipType, Kind: frame.Edge, Type: relationshipType, Rows: counts[ends], Copies: s.sel.FramePerLabel,
			Columns: []frame.Column{idColumn(frame.SourceColumn), idColumn(frame.TargetColumn)},
			Source:  frame.End{Frame: vertices[ends[0]].Name, Columns: []string{frame.SourceColumn}},
			Target:  frame.End{Frame: vertices[ends[1]].Name, Columns: []string{frame.TargetColumn}},
		}
		if len(counts) > 1 {
			f.Name = kit.PairName(f.Source.Frame, relationshipType, f.Target.Frame)
		}
		if f = s.withProperties(f, []*group{s.edgeGroups.of(relationshipType)}); len(frames) > 0 {
			f.Notes = nil // the type's first frame has said it
		}
		frames = append(frames, f)
	}
	return frames
}

// withKey gives a frame the selection's key, or else that of a uniqueness constraint on all its rows.
func (s *surveyor) withKey(f frame.Frame) (frame.Frame, error) {
	candidates := [][]string{s.keys.types[f.Type]}
	for _, label := range f.Common {
		candidates = append(candidates, s.keys.labels[label])
	}
	for _, key := range candidates {
		if f.Match == nil && !slices.ContainsFunc(key, func(property string) bool { return !slices.Contains(f.Properties(), property) }) {
			f.Match = key
		}
	}
	return kit.WithKey(s.sel, f)
}

// isNamed reports whether a vertex frame was asked for, and not only brought by edges.
func isNamed(f frame.Frame, sel frame.Selection) bool {
	return sel.All() || slices.ContainsFunc(owners(f.Labels), func(label string) bool { return slices.Contains(sel.Vertices, label) })
}

func keyOnly(f frame.Frame) frame.Frame {
	f.Columns = slices.DeleteFunc(f.Columns, func(c frame.Column) bool { return c.Property != "" && !slices.Contains(f.Match, c.Property) })
	f.Notes, f.Bytes = nil, 0
	return f
}
