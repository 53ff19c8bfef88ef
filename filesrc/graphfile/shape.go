package graphfile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// share is the elements that one frame has.
type share struct {
	frame  frame.Frame
	groups []*group
	// ofEdges says that they are edges, and listed that the frame is one of the file's catalog.
	ofEdges, listed bool
	ends            [2]*share
	// ids say what becomes of a node's id, or of those of an edge's ends. In a table, tagColumn has the labels or the type.
	ids       []idForm
	tagColumn string
	// conversions are by property.
	conversions map[string]conversion
}

// shape gives each group its frame.
func (s *survey) shape() error {
	if s.catalog != nil {
		for _, f := range s.catalog.Frames {
			s.shares = append(s.shares, &share{frame: f, listed: true, ofEdges: f.Kind == frame.Edge})
		}
	}
	var others []*group
	for _, g := range s.nodes.groups {
		if g.home > 0 {
			s.shares[g.home-1].take(g)
		} else {
			others = append(others, g)
		}
	}
	for _, family := range families(others) {
		s.shares = append(s.shares, &share{})
		s.shares[len(s.shares)-1].take(family...)
	}
	if len(s.edges.groups) > 0 && !slices.ContainsFunc(s.shares, (*share).hasVertices) {
		s.shares = append(s.shares, &share{groups: []*group{{names: []string{cmp.Or(s.config.Label, defaultLabel)}}}})
	}
	if s.shareEdges(); len(s.shares) > maxFrames {
		return frame.Errorf(frame.ErrData, "%s: %w", s.shown, tooMany(0, maxFrames, "labels, and types between two labels"+s.captionAdvice()))
	}
	s.name()
	for _, sh := range s.shares { // in which an edge frame comes after those of its ends
		if err := s.complete(sh); err != nil {
			return err
		}
	}
	s.addTables()
	return s.checkTypes()
}

func (sh *share) take(groups ...*group) {
	for _, g := range groups {
		g.share, sh.groups = sh, append(sh.groups, g)
	}
}

func (sh *share) hasVertices() bool { return !sh.ofEdges && sh.frame.Kind != frame.Table }

// families puts together the groups that share a label, so that the frame of a label has all of its nodes.
func families(groups []*group) (all [][]*group) {
	leaders := map[string]string{}
	leader := func(label string) string {
		for next, led := leaders[label]; led; next, led = leaders[label] {
			if further, is := leaders[next]; is {
				leaders[label] = further
			}
			label = next
		}
		return label
	}
	first := func(g *group) string { return leader(strings.Join(g.names[:min(len(g.names), 1)], "")) }
	for _, g := range groups {
		for _, label := range g.names {
			if own, joint := leader(label), first(g); own != joint {
				leaders[own] = joint
			}
		}
	}
	places := map[string]int{}
	for _, g := range groups {
		if _, known := places[first(g)]; !known {
			places[first(g)], all = len(all), append(all, nil)
		}
		all[places[first(g)]] = append(all[places[first(g)]], g)
	}
	return all
}

// route tells the edges of one frame from others.
type route struct {
	edgeType string
	ends     [2]*share
}

// shareEdges gives a type a frame for each pair of frames that it joins. An edge that lacks an end goes with the first that is like it.
func (s *survey) shareEdges() {
	byName, byRoute := map[string]*share{}, map[route]*share{}
	register := func(sh *share, edgeType string) {
		for _, ends := range [][2]*share{sh.ends, {sh.ends[0], nil}, {nil, sh.ends[1]}, {}} {
			byRoute[route{edgeType, ends}] = cmp.Or(byRoute[route{edgeType, ends}], sh)
		}
	}
	for _, sh := range s.shares {
		if byName[sh.frame.Name] = sh; sh.ofEdges {
			sh.ends = [2]*share{byName[sh.frame.Source.Frame], byName[sh.frame.Target.Frame]}
			register(sh, sh.frame.AsGraph().Type)
		}
	}
	whole := slices.DeleteFunc(slices.Clone(s.edges.groups), (*group).lacksEnd)
	dangling := slices.DeleteFunc(slices.Clone(s.edges.groups), func(g *group) bool { return !g.lacksEnd() })
	for _, g := range slices.Concat(whole, dangling) {
		r := route{edgeType: g.names[0]}
		for i, end := range g.ends {
			if end != nowhere {
				r.ends[i] = s.nodes.groups[end].share
			}
		}
		if byRoute[r] == nil {
			known := cmp.Or(r.ends[0], r.ends[1], s.shares[slices.IndexFunc(s.shares, (*share).hasVertices)])
			sh := &share{ofEdges: true, ends: [2]*share{cmp.Or(r.ends[0], known), cmp.Or(r.ends[1], known)}}
			sh.frame.Type, s.shares = r.edgeType, append(s.shares, sh)
			register(sh, r.edgeType)
		}
		byRoute[r].take(g)
	}
}

// labelsOf lists the labels that any of some groups has, and those that all have.
func labelsOf(groups []*group) (all, common []string) {
	carriers := map[string]int{}
	for _, g := range groups {
		for _, label := range g.names {
			carriers[label]++
		}
	}
	all = slices.Sorted(maps.Keys(carriers))
	for _, label := range all {
		if carriers[label] == len(groups) {
			common = append(common, label)
		}
	}
	return all, common
}

// name names frames as those from Neo4j are. Edge frames are named after their ends, so those come first.
func (s *survey) name() {
	var taken []string
	ofType := map[string]int{}
	for _, sh := range s.shares {
		if ofType[sh.frame.Type]++; sh.listed {
			taken = append(taken, sh.frame.Name)
		}
	}
	for _, edges := range []bool{false, true} {
		unnamed := slices.DeleteFunc(slices.Clone(s.shares), func(sh *share) bool { return sh.listed || sh.ofEdges != edges })
		var wanted []string
		for _, sh := range unnamed {
			switch f := &sh.frame; {
			case !edges:
				f.Labels, f.Common = labelsOf(sh.groups)
				wanted = append(wanted, cmp.Or(strings.Join(f.Common, "_"), strings.Join(f.Labels, "_"), frame.Unlabeled))
			case ofType[f.Type] > 1:
				wanted = append(wanted, kit.PairName(sh.ends[0].frame.Name, f.Type, sh.ends[1].frame.Name))
			default:
				wanted = append(wanted, f.Type)
			}
		}
		for i, name := range (kit.Naming{}).Distinct(wanted, taken...) {
			unnamed[i].frame.Name, taken = name, append(taken, name)
		}
	}
}

var labelsColumn = frame.Column{Name: frame.LabelsColumn, Type: textType.List(), Role: frame.Labels}

// complete gives a named frame its columns.
func (s *survey) complete(sh *share) (err error) {
	f := &sh.frame
	switch f.Columns = slices.Clone(f.Columns); {
	case sh.listed && f.Kind == frame.Vertex:
		sh.widenLabels()
	case sh.listed:
	case sh.ofEdges:
		sh.addEnds()
	default:
		err = s.addKey(sh)
	}
	s.addProperties(sh)
	switch *f = (kit.Naming{}).Columns(*f); {
	case sh.ofEdges:
		sh.ids = []idForm{sh.ends[0].ids[0].into(f.Source.Columns), sh.ends[1].ids[0].into(f.Target.Columns)}
	case f.Kind == frame.Table:
	case sh.listed:
		sh.ids = []idForm{{columns: f.Key, prefix: s.catalog.prefixOf(*f), escaped: true}}
	default:
		sh.ids = []idForm{s.plainIDs(f.Columns[0])}
	}
	if s.nodes.shapes += len(f.Columns); s.nodes.shapes > 2*maxShapes && err == nil {
		err = frame.Errorf(frame.ErrData, "%s: %w", s.shown, tooMany(0, maxShapes, "columns"))
	}
	return err
}

func (s *survey) plainIDs(key frame.Column) idForm {
	form := idForm{columns: []string{key.Name}}
	if key.Type != textType {
		form.prefix = s.idPrefix
	}
	return form
}

// widenLabels makes room for the labels that others have given to a catalog's vertices, or taken from them.
func (sh *share) widenLabels() {
	f, was := &sh.frame, sh.frame.AsGraph()
	all, common := labelsOf(sh.groups)
	_, listed := f.LabelsColumn()
	added := slices.DeleteFunc(slices.Clone(all), func(label string) bool { return slices.Contains(was.Tags(), label) })
	kept := slices.DeleteFunc(slices.Clone(was.Common), func(label string) bool { return !slices.Contains(common, label) })
	if len(sh.groups) == 0 || len(added) == 0 && len(kept) == len(was.Common) {
		return
	}
	if f.Labels, f.Riders, f.Common = was.Labels, slices.Concat(was.Riders, added), kept; !listed {
		f.Columns = append(f.Columns, labelsColumn)
	}
}

// idColumn is the column for the ids of some groups, as a property. It is one that they have already, if that repeats the ids.
func (s *survey) idColumn(groups []*group) frame.Column {
	key := frame.Column{Name: s.idName(), Type: intType}
	if slices.ContainsFunc(groups, func(g *group) bool { return g.hasID }) {
		key.Name = kit.Naming{}.Distinct([]string{s.scheme + "_id"}, propertiesOf(groups).names...)[0]
	}
	repeats := propertiesOf(groups).byName[key.Name]
	if s.textEnds || slices.ContainsFunc(groups, func(g *group) bool { return g.textIDs }) || repeats != nil && repeats.types[textType] {
		key.Type = textType
	}
	key.Type, key.Property = cmp.Or(s.config.Types[key.Name], key.Type), key.Name
	return key
}

func (s *survey) addKey(sh *share) error {
	f, key := &sh.frame, s.idColumn(sh.groups)
	switch {
	case s.config.ID == None || s.config.ID == "" && s.ofNeo4j:
		if key = (frame.Column{Name: frame.IDColumn, Type: intType, Role: frame.ID}); s.textEnds ||
			slices.ContainsFunc(sh.groups, func(g *group) bool { return g.textIDs }) {
			key.Type, key.Role = textType, frame.EndKey
		}
	case s.config.ID != "" && key.Name != s.config.ID:
		return frame.Errorf(frame.ErrUsage, "the nodes of %s have a property %q that is not their id: give the option id another name",
			s.shown, s.config.ID)
	case key.Name != s.idName():
		*f = f.Note("%s keeps its nodes' ids as %q, since they have a property %q that differs", f.Name, key.Name, s.idName())
	}
	f.Kind, f.Key, f.Columns = frame.Vertex, []string{key.Name}, []frame.Column{key}
	if len(f.Common) < len(f.Labels) || len(f.Labels) == 0 && key.Role == frame.Value { // or the frame's name would be taken for a label
		f.Columns = append(f.Columns, labelsColumn)
	}
	return nil
}

func (sh *share) addEnds() {
	f := &sh.frame
	f.Kind = frame.Edge
	for i, end := range []*frame.End{&f.Source, &f.Target} {
		vertices := sh.ends[i].frame
		end.Frame = vertices.Name
		for _, name := range vertices.Key {
			key, _ := vertices.Column(name)
			column := frame.Column{Name: []string{"source_", "target_"}[i] + name, Type: key.Type, Role: cmp.Or(key.Role, frame.EndKey)}
			if name == frame.IDColumn {
				column.Name = []string{frame.SourceColumn, frame.TargetColumn}[i]
			}
			f.Columns, end.Columns = append(f.Columns, column), append(end.Columns, column.Name)
		}
	}
}

// The tables that have all nodes and all edges, for a model.
const (
	nodesTable = "nodes"
	edgesTable = "edges"
)

func (s *survey) addTables() {
	id := s.idColumn(s.nodes.groups)
	nodes := &share{frame: frame.Frame{Name: nodesTable, Columns: []frame.Column{id}}, groups: s.nodes.groups, ids: []idForm{s.plainIDs(id)}}
	nodes.tagColumn = kit.Naming{}.Distinct([]string{"labels"}, append(propertiesOf(nodes.groups).names, id.Name)...)[0]
	nodes.frame.Columns = append(nodes.frame.Columns, frame.Column{Name: nodes.tagColumn, Type: textType.List()})

	edges := &share{frame: frame.Frame{Name: edgesTable}, groups: s.edges.groups, ofEdges: true}
	names := kit.Naming{}.Distinct([]string{"source", "target", "type"}, propertiesOf(edges.groups).names...)
	edges.frame.Columns = []frame.Column{{Name: names[0], Type: id.Type}, {Name: names[1], Type: id.Type}, {Name: names[2], Type: textType}}
	edges.ids, edges.tagColumn = []idForm{nodes.ids[0].into(names[:1]), nodes.ids[0].into(names[1:2])}, names[2]

	for _, sh := range []*share{nodes, edges} {
		s.addProperties(sh)
		sh.frame.Kind = frame.Table
		sh.frame = kit.Naming{}.Columns(sh.frame)
		s.tables = append(s.tables, sh)
	}
}

// checkTypes refuses a type for a property that the file lacks.
func (s *survey) checkTypes() error {
	known := slices.Concat(s.tables[0].frame.Properties(), s.tables[1].frame.Properties())
	for _, sh := range s.shares {
		known = append(known, sh.frame.Properties()...)
	}
	for _, name := range slices.Sorted(maps.Keys(s.config.Types)) {
		if !slices.Contains(known, name) {
			return kit.Unknown("property of "+s.shown, name, known)
		}
	}
	return nil
}
