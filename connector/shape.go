package connector

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// AsVertices selects a table, and makes a vertex of each row. With no key given, it is the table's
// own. The label is the frame's name, after any [Rename]. A query's table is [frame.ResultFrame].
// Here and in [AsEdges], a column is given by its name or its place, counted from 0.
func AsVertices(table string, key ...string) Option {
	return func(s *settings) {
		delete(s.AsEdges, table)
		s.AsVertices[table] = key
	}
}

// AsEdges selects a table, and makes an edge of each row. Its ends are a source and a target,
// or with none given the table's two foreign keys. The type is the frame's name, after any [Rename].
//
// An end is a selected table that has a key, or a vertex frame that the target has. With
// [KeyOnlyEnds], any other is made of the keys that the edges name.
func AsEdges(table string, ends ...frame.End) Option {
	return func(s *settings) {
		delete(s.AsVertices, table)
		s.AsEdges[table] = ends
	}
}

// shaped lists the tables that are given a shape. Vertices go first, as edges need their keys.
func (r Request) shaped() []string {
	return slices.Concat(slices.Sorted(maps.Keys(r.AsVertices)), slices.Sorted(maps.Keys(r.AsEdges)))
}

// shapeFrames maps the frames' columns and gives them their shapes. After them come any frames of key-only ends.
func (s settings) shapeFrames(read []frame.Frame, renames map[string]map[string]string) (frames []frame.Frame, err error) {
	frames = slices.Clone(read)
	for i, f := range frames {
		if renames[f.Name] != nil {
			frames[i] = withProperties(f, renames[f.Name])
		}
	}
	for _, table := range s.shaped() {
		key, asVertices := s.AsVertices[table]
		at := slices.Index(frame.Names(frames), table)
		switch {
		case at < 0:
			err = kit.Unknown("table for --as-vertices or --as-edges", table, frame.Names(frames))
		case frames[at].Kind != frame.Table:
			err = frame.Errorf(frame.ErrUsage, "%q already has %s rows: --as-vertices and --as-edges are for plain tables", table, frames[at].Kind)
		case asVertices:
			frames[at], err = s.asVertices(frames[at], key)
		default:
			frames, err = s.asEdges(frames, at, read)
		}
		if err != nil {
			return nil, err
		}
	}
	return frames, nil
}

func (s settings) tag(table string) string { return cmp.Or(s.Renames[table], table) }

func (s settings) asVertices(f frame.Frame, key []string) (frame.Frame, error) {
	if len(key) == 0 {
		key = tableKey(f)
	}
	if len(key) == 0 {
		return f, frame.Errorf(frame.ErrUsage, "table %q has no key, which vertices need: name one, as in --as-vertices %[1]s=COLUMN", f.Name)
	}
	key, err := columnsNamed(f, key)
	label := []string{s.tag(f.Name)}
	if f.Kind, f.Key, f.Labels, f.Common, f.References, f.View = frame.Vertex, key, label, label, nil, false; s.Selection.Keys[f.Name] == nil {
		f.Match = nil
	}
	return f, err
}

// tableKey is the table's key, whether or not its database enforces it.
func tableKey(f frame.Frame) []string {
	if len(f.Key) > 0 {
		return f.Key
	}
	return f.Match
}

func (s settings) asEdges(frames []frame.Frame, at int, read []frame.Frame) (_ []frame.Frame, err error) {
	f := frames[at]
	ends := slices.Clone(s.AsEdges[f.Name])
	for i := 0; len(s.AsEdges[f.Name]) == 0 && i < len(f.References); i++ {
		end, err := s.endOf(f.References[i], read)
		if err != nil {
			return nil, err
		}
		ends = append(ends, end)
	}
	if len(ends) != 2 {
		return nil, frame.Errorf(frame.ErrUsage,
			"an edge needs two foreign keys, for its source and its target, and table %q has %d: "+
				"name them, as in --as-edges '%[1]s=SOURCE(column)->TARGET(column)'", f.Name, len(ends))
	}
	for i := range ends {
		if ends[i].Columns, err = columnsNamed(f, ends[i].Columns); err != nil {
			return nil, err
		}
		if frames, ends[i].Frame, err = s.withEnd(frames, f, ends[i]); err != nil {
			return nil, err
		}
	}
	isEnd := func(name string) bool {
		return slices.Contains(ends[0].Columns, name) || slices.Contains(ends[1].Columns, name)
	}
	if s.Selection.Keys[f.Name] == nil {
		f.Match = tableKey(f)
	}
	f.Match, f.Columns = slices.DeleteFunc(slices.Clone(f.Match), isEnd), slices.Clone(f.Columns)
	for i, c := range f.Columns {
		if isEnd(c.Name) {
			f.Columns[i].Role, f.Columns[i].Property = frame.EndKey, ""
		}
	}
	f.Kind, f.Type, f.Source, f.Target, f.Key, f.References, f.View = frame.Edge, s.tag(f.Name), ends[0], ends[1], nil, nil, false
	frames[at] = f
	return frames, nil
}

// spelledAtEnds gives a table's loose foreign keys, and has those that became ends spelled as their vertices' keys are.
func spelledAtEnds(table, shaped frame.Frame) []frame.LooseReference {
	references := slices.Clone(table.Loose)
	for i, r := range references {
		var places []int
		var names []string
		for _, column := range r.Columns {
			at := slices.Index(table.ColumnNames(), column)
			places, names = append(places, at), append(names, shaped.Columns[at].Name)
		}
		slices.Sort(names)
		isEnd := func(end frame.End) bool { return slices.Equal(slices.Sorted(slices.Values(end.Columns)), names) }
		if slices.ContainsFunc(shaped.Ends(), isEnd) {
			references[i].Into = places
		}
	}
	return references
}

// endOf puts a foreign key's columns in the order of the key that it refers to.
func (s settings) endOf(r frame.Reference, frames []frame.Frame) (frame.End, error) {
	other, selected := frame.Find(frames, r.Frame)
	key, columns := tableKey(other), slices.Clone(r.Columns)
	if given := s.AsVertices[r.Frame]; len(given) > 0 && s.Mappings[r.Frame] == nil {
		key = given
	}
	if selected && !slices.Equal(slices.Sorted(slices.Values(key)), slices.Sorted(slices.Values(r.To))) {
		return frame.End{}, frame.Errorf(frame.ErrUsage, "the foreign key on %q refers to %q of table %q, which is not its key: add --as-vertices %s=%s",
			r.Columns, r.To, r.Frame, r.Frame, strings.Join(r.To, ","))
	}
	slices.SortStableFunc(columns, func(a, b string) int {
		return slices.Index(key, r.To[slices.Index(r.Columns, a)]) - slices.Index(key, r.To[slices.Index(r.Columns, b)])
	})
	return frame.End{Frame: r.Frame, Columns: columns}, nil
}

// withEnd makes sure of the vertex frame at one end of some edges, and returns its name before any rename.
func (s settings) withEnd(frames []frame.Frame, edges frame.Frame, end frame.End) (_ []frame.Frame, name string, err error) {
	at := slices.IndexFunc(frames, func(f frame.Frame) bool { return f.Name == end.Frame || s.tag(f.Name) == end.Frame })
	switch {
	case at >= 0 && frames[at].Kind == frame.Table && !slices.Contains(s.shaped(), frames[at].Name):
		frames[at], err = s.asVertices(frames[at], nil)
		return frames, frames[at].Name, err
	case at >= 0:
		return frames, frames[at].Name, nil
	case s.Selection.KeyOnlyEnds:
		vertices := frame.Frame{Name: end.Frame}
		for _, name := range end.Columns {
			column, _ := edges.Column(name)
			if len(end.Columns) == 1 {
				name = "key"
			}
			vertices.Columns = append(vertices.Columns, frame.Column{Name: name, Type: column.Type, Property: name})
		}
		vertices, err = s.asVertices(vertices, vertices.ColumnNames())
		return append(frames, vertices), end.Frame, err
	}
	return frames, end.Frame, nil // the target may have it, and says so if not
}
