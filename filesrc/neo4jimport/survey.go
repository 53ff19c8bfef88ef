package neo4jimport

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// survey is what a folder holds: a vertex frame for each id group, and an edge frame for each type and pair of groups.
type survey struct {
	version string
	contents
	skips
	shares map[home]*share
	order  []*share
	// idTypes are by id group.
	idTypes map[string]frame.Type
}

// home says which frame a row belongs in. Nodes with no id have a group for each header.
type home struct {
	group, relationshipType, target string
	edges, anonymous                bool
}

// share is the rows of one frame.
type share struct {
	home
	frame  frame.Frame
	inputs []*input
	// rows leaves out those that the import skips.
	rows, skipped int64
	// labels counts the rows that have each.
	labels map[string]int64
}

func (in *input) homeOf(tags []string) home {
	switch id := in.place(idColumn); {
	case in.isEdges():
		start, end := in.columns[in.place(startColumn)], in.columns[in.place(endColumn)]
		return home{edges: true, group: start.group, relationshipType: strings.Join(tags, ""), target: end.group}
	case id >= 0:
		return home{group: in.columns[id].group}
	}
	return home{group: strings.Join(tags, "_"), anonymous: true}
}

// versionOf is stored with unfinished loads, so the text that it digests stays as it is.
func (f *Folder) versionOf(ctx context.Context, inputs []*input) (string, error) {
	digest := sha256.New()
	for _, in := range inputs {
		dialect := fmt.Sprintf("{%v %v %v %v %v %v}", in.delimiter, in.quote, in.listDelimiter, in.integerIDs, in.trims, in.dropsEmpty)
		if rare := in.rarities; rare != (rarities{tolerance: in.tolerance}) {
			rare.encoding = nil
			dialect += fmt.Sprint(rare, in.encoding)
		}
		for _, file := range in.files {
			info, err := f.fsys.Stat(ctx, file)
			if err != nil {
				return "", err
			}
			_, _ = fmt.Fprintln(digest, file+filesys.Tag(info), dialect, in.tags, info.Size(), info.ModTime().UnixNano()) // a hash takes anything
		}
	}
	return fmt.Sprintf("%.16x", digest.Sum(nil)), nil
}

// survey reads all files once, for their labels and types, unless they are as they were the last time.
func (f *Folder) survey(ctx context.Context) (_ *survey, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	s := &survey{shares: map[home]*share{}, idTypes: map[string]frame.Type{}, skips: skips{firsts: map[xxh3.Uint128]place{}}}
	if s.contents, err = f.discover(ctx); err != nil {
		return nil, err
	}
	if s.version, err = f.versionOf(ctx, s.inputs); err != nil || f.surveyed != nil && f.surveyed.version == s.version {
		return f.surveyed, err
	}
	for _, file := range slices.Sorted(maps.Keys(s.sums)) {
		if err := s.sums[file].Check(ctx, f.fsys, file, false, file, f.asEdited()); err != nil {
			return nil, err
		}
	}
	files := 0
	for _, in := range s.inputs {
		in.before, files = files, files+len(in.files)
		if err := f.readHeader(ctx, in); err != nil {
			return nil, err
		}
	}
	nodesFirst := func(a, b *input) int { return a.homeOf(nil).stage() - b.homeOf(nil).stage() }
	for _, in := range slices.SortedStableFunc(slices.Values(s.inputs), nodesFirst) {
		if err := f.count(ctx, s, in); err != nil {
			return nil, err
		}
	}
	if err := s.shape(); err != nil {
		return nil, err
	}
	f.surveyed = s
	return s, nil
}

func (s *survey) shareOf(in *input, h home) *share {
	if s.shares[h] == nil {
		s.shares[h] = &share{home: h, labels: map[string]int64{}}
		s.order = append(s.order, s.shares[h])
	}
	found := s.shares[h]
	if n := len(found.inputs); n == 0 || found.inputs[n-1] != in {
		found.inputs = append(found.inputs, in)
	}
	return found
}

func (f *Folder) count(ctx context.Context, s *survey, in *input) (err error) {
	if id := in.place(idColumn); id >= 0 { // a group that has no nodes may still be named by a header
		s.idTypes[s.shareOf(in, in.homeOf(nil)).group] = in.columns[id].holds
	}
	for file := 0; file < len(in.files) && err == nil; file++ {
		err = f.rowsOf(ctx, in, file, func(r row) error {
			tags := in.tagsOf(r.Cells)
			if in.isEdges() && len(tags) != 1 {
				return frame.Errorf(frame.ErrData, "%s: the relationship has no type", r.origin())
			}
			found := s.shareOf(in, in.homeOf(tags))
			if s.note(in, r); s.isSkipped(in, r) {
				found.skipped++
				return s.tolerate(in, r)
			}
			found.rows++
			for _, tag := range tags {
				found.labels[tag]++
			}
			return nil
		})
	}
	return err
}

// shape gives each share its frame. Edge frames are named after their ends, so those come first.
func (s *survey) shape() error {
	slices.SortStableFunc(s.order, func(a, b *share) int { return cmp.Compare(a.stage(), b.stage()) })
	var names []string
	for _, sh := range s.order {
		var err error
		if sh.edges {
			sh.frame, err = s.edgeFrame(sh)
		} else {
			sh.frame, err = sh.vertexFrame()
		}
		if err != nil {
			return err
		}
		f, written := sh.withProperties(), sh.inputs[0].written
		f.Name = kit.Naming{}.Distinct([]string{cmp.Or(written.Name, f.Name)}, names...)[0]
		f.Rows, f.Match = sh.rows+sh.skipped, written.KnownBy()
		if slices.ContainsFunc(f.Match, func(name string) bool { return !slices.Contains(f.Properties(), name) }) { // as an edit may leave it
			f.Match = nil
		}
		sh.frame, names = kit.Naming{}.Columns(f), append(names, f.Name)
	}
	return nil
}

func (h home) stage() int {
	if h.edges {
		return frame.Edge.Stage()
	}
	return frame.Vertex.Stage()
}

// vertexFrame is keyed by the id's property if all of the group's headers name the same.
func (sh *share) vertexFrame() (frame.Frame, error) {
	f := frame.Frame{Kind: frame.Table}
	all := slices.Sorted(maps.Keys(sh.labels))
	for _, label := range all {
		if sh.labels[label] == sh.rows {
			f.Common = append(f.Common, label)
		} else {
			f.Riders = append(f.Riders, label)
		}
	}
	if f.Labels = f.Common; f.Common == nil {
		f.Labels, f.Riders = all, nil
	}
	if f.Name = cmp.Or(strings.Join(f.Labels, "_"), frame.Unlabeled); sh.anonymous {
		return f, nil
	}
	first := sh.inputs[0].columns[sh.inputs[0].place(idColumn)]
	key := frame.Column{Name: first.name, Type: first.holds, Property: first.name}
	for _, in := range sh.inputs {
		id := in.columns[in.place(idColumn)]
		if id.holds != key.Type {
			return f, frame.Errorf(frame.ErrData, "%s gives the ids of the group %q another type than %s does",
				in.files[0], sh.group, sh.inputs[0].files[0])
		} else if id.name != first.name || id.name == "" {
			role := map[bool]frame.Role{true: frame.ID, false: frame.EndKey}[key.Type.Base == frame.Int]
			key = frame.Column{Name: frame.IDColumn, Type: key.Type, Role: role}
		}
	}
	if f.Kind, f.Key, f.Columns = frame.Vertex, []string{key.Name}, []frame.Column{key}; len(f.Common) < len(all) {
		f.Columns = append(f.Columns, frame.Column{Name: frame.LabelsColumn, Type: frame.Text.Type().List(), Role: frame.Labels})
	}
	return f, nil
}

func (s *survey) edgeFrame(sh *share) (frame.Frame, error) {
	f := frame.Frame{Name: sh.relationshipType, Kind: frame.Edge, Type: sh.relationshipType}
	for i, end := range []*frame.End{&f.Source, &f.Target} {
		group, name := []string{sh.group, sh.target}[i], []string{frame.SourceColumn, frame.TargetColumn}[i]
		vertices := s.shares[home{group: group}]
		if vertices == nil {
			return f, frame.Errorf(frame.ErrData, "%s refers to the id group %q, which no nodes are in", sh.inputs[0].files[0], group)
		}
		key := vertices.frame.Columns[0]
		*end = frame.End{Frame: vertices.frame.Name, Columns: []string{name}}
		f.Columns = append(f.Columns, frame.Column{Name: name, Type: key.Type, Role: cmp.Or(key.Role, frame.EndKey)})
	}
	if slices.ContainsFunc(s.order, func(other *share) bool { return other != sh && other.relationshipType == f.Type }) {
		f.Name = kit.PairName(f.Source.Frame, f.Type, f.Target.Frame)
	}
	return f, nil
}

// withProperties adds a column for each type that a header gives a property.
func (sh *share) withProperties() frame.Frame {
	f, types := sh.frame, map[string]kit.TypeSet{}
	var order []string
	for _, in := range sh.inputs {
		for _, c := range in.columns {
			if c.name == "" || slices.Contains(sh.frame.Properties(), c.name) {
				continue
			}
			if types[c.name] == nil {
				types[c.name], order = kit.TypeSet{}, append(order, c.name)
			}
			types[c.name][c.holds] = true
		}
	}
	for _, name := range order {
		f.Columns = append(f.Columns, kit.PropertyColumns(name, types[name].Types())...)
	}
	return f
}
