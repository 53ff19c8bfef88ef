package analysis

import (
	"context"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// The batches that are read.
const batchRows, batchBytes = 1 << 16, 16 << 20

// scope is what is read of a source, and which of that is the graph.
type scope struct {
	scan            frame.Scan
	vertices, edges []frame.Frame
	// among has the labels of a selection that names no edges. The scan then has more than the graph does.
	among []string
}

// scopeOf describes the selection twice: once to learn its properties, and then without those that are not needed.
func (r Request) scopeOf(ctx context.Context, source frame.Source) (s scope, err error) {
	sel, survey := r.Selection, r.Selection
	if len(sel.Edges) == 0 {
		s.among = sel.Vertices
	}
	if survey.Estimate = true; len(s.among) > 0 {
		survey.Vertices, survey.Estimate = nil, false // as an estimate may miss a type
	}
	frames, err := source.Frames(ctx, survey)
	if err != nil {
		return s, err
	}
	if s.pick(frames); len(s.among) > 0 {
		for _, f := range s.edges {
			sel.Edges = append(sel.Edges, f.AsGraph().Type)
		}
	}
	sel.Exclude = slices.Concat(sel.Exclude, r.needless(frames))
	if sel.All() && slices.ContainsFunc(frames, func(f frame.Frame) bool { return f.Kind == frame.Table }) {
		sel.Vertices, sel.Edges = frame.Names(s.vertices), frame.Names(s.edges)
	}
	known := s
	if frames, err = source.Frames(ctx, sel); err != nil {
		return s, err
	}
	s.scan = frame.Scan{Selection: sel, Frames: frames, BatchRows: batchRows, BatchBytes: batchBytes, Parallel: min(r.Parallel, 8)}
	if s.pick(frames); len(s.edges) == 0 {
		return s, r.errEmpty(len(s.vertices) > 0)
	}
	return s, r.checkProperties(s, known)
}

func (s *scope) pick(frames []frame.Frame) {
	s.vertices, s.edges = nil, nil
	for _, f := range frames {
		if f.Kind == frame.Vertex && (len(s.among) == 0 || slices.ContainsFunc(s.among, f.AnswersTo)) {
			s.vertices = append(s.vertices, f)
		}
	}
	names := frame.Names(s.vertices)
	for _, f := range frames {
		if f.Kind == frame.Edge && slices.Contains(names, f.Source.Frame) && slices.Contains(names, f.Target.Frame) {
			s.edges = append(s.edges, f)
		}
	}
}

func (r Request) errEmpty(hasVertices bool) error {
	sel := r.Selection
	switch narrowed := !sel.All() || len(sel.Where)+len(sel.Exclude) > 0; {
	case narrowed && hasVertices:
		return frame.Errorf(frame.ErrNotFound, "there is nothing to analyze: no edge is selected. Check the labels, types and conditions")
	case narrowed:
		return frame.Errorf(frame.ErrNotFound, "there is nothing to analyze: no vertex is selected. Check the labels, types and conditions")
	case hasVertices:
		return frame.Errorf(frame.ErrNotFound, "there is nothing to analyze: the graph has no edges")
	}
	return frame.Errorf(frame.ErrNotFound, "there is nothing to analyze: the source has no vertices. "+
		"Make a graph of tables with --model, or with --as-vertices and --as-edges")
}

// needless lists, as exclusions, the properties that no frame needs.
func (r Request) needless(frames []frame.Frame) (exclusions []string) {
	needed := slices.Concat(r.Show, []string{r.Weight})
	if r.Write {
		needed = append(needed, r.properties()...) // to see whether they are there
	}
	for _, start := range r.From {
		needed = append(needed, start.Property)
	}
	for _, f := range frames {
		needed = append(needed, f.Match...)
		for _, name := range slices.Concat(f.Key, f.Source.Columns, f.Target.Columns) {
			column, _ := f.Column(name)
			needed = append(needed, column.PropertyName())
		}
	}
	for _, property := range propertiesOf(frames) {
		if !slices.Contains(needed, property) {
			exclusions = append(exclusions, "*."+property)
		}
	}
	return exclusions
}

func propertiesOf(frames []frame.Frame) (properties []string) {
	for _, f := range frames {
		properties = append(properties, f.Properties()...)
	}
	slices.Sort(properties)
	return slices.Compact(properties)
}

// checkProperties refuses a property that the graph lacks, and suggests from those that are known.
func (r Request) checkProperties(s, known scope) error {
	for _, f := range s.edges {
		switch {
		case r.Weight == "" || f.Settled && f.Rows == 0 || slices.Contains(f.Properties(), r.Weight):
		case !slices.Contains(propertiesOf(s.edges), r.Weight):
			return kit.Unknown("property of the edges", r.Weight, propertiesOf(known.edges))
		case f.Settled:
			return frame.Errorf(frame.ErrData, "the edges of %s have no property %s to use as their weight: select the types that have it with --edges",
				f.Name, r.Weight)
		}
	}
	wanted := slices.Clone(r.Show)
	for _, start := range r.From {
		if start.Property != "" {
			wanted = append(wanted, start.Property)
		}
	}
	for _, property := range wanted {
		if !slices.ContainsFunc(s.vertices, func(f frame.Frame) bool { return slices.Contains(f.Fields().Names(), property) }) {
			return kit.Unknown("property of the vertices", property, propertiesOf(known.vertices))
		}
	}
	return nil
}

// size is what the source says of the graph, and whether that can be relied on not to be too much.
func (s scope) size() (total size, sure bool) {
	const leastKeyBytes = 8
	sure = true
	for _, f := range slices.Concat(s.vertices, s.edges) {
		sure = sure && (f.Settled || len(s.scan.Selection.Where) == 0)
		if f.Kind == frame.Edge {
			total.edges += f.Rows
		} else {
			total.vertices, sure = total.vertices+f.Rows, sure && s.takesAll(f)
		}
	}
	total.keyBytes = total.vertices * leastKeyBytes
	return total, sure
}

// takesAll reports whether every vertex that is read of a frame is in the graph.
func (s scope) takesAll(f frame.Frame) bool {
	_, varies := f.LabelsColumn()
	return len(s.among) == 0 || !varies || slices.ContainsFunc(s.among, func(label string) bool { return allHave(f, label) })
}

func allHave(f frame.Frame, label string) bool {
	return slices.Contains(f.Common, label) || label == f.Name && !slices.Contains(f.Tags(), label)
}
