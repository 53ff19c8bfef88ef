package kit

import (
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// Pick is a frame of a catalog, as a selection wants it.
type Pick struct {
	// Frame has only the wanted columns.
	Frame frame.Frame
	// AnyLabel, if it is set, keeps only vertices that have one of these labels.
	AnyLabel []string
	// NoLabel leaves out vertices that have one of these labels.
	NoLabel []string
	// Hidden gives, for a property, the labels of the vertices that it is left out of.
	Hidden map[string][]string
	// EndsOnly keeps only vertices at the ends of selected edges.
	EndsOnly bool
}

// Select applies a selection's names, exclusions and keys to the frames of a
// source that keeps a catalog. Conditions, samples and queries are the source's to apply.
func Select(catalog []frame.Frame, sel frame.Selection) ([]Pick, error) {
	if len(sel.MarkerLabels) > 0 || sel.FramePerLabel {
		return nil, frame.Errorf(frame.ErrUnsupported,
			"--marker-labels and --frame-per-label apply only when the source is Neo4j: leave them out")
	}
	if err := CheckSelection(sel, knownIn(catalog)); err != nil {
		return nil, err
	}
	excluded := map[string]bool{}
	for _, f := range catalog {
		excluded[f.Name] = slices.ContainsFunc(wholeNames(f), sel.Excludes)
	}
	named := func(f frame.Frame) bool {
		return !excluded[f.Name] && !excluded[f.Source.Frame] && !excluded[f.Target.Frame] &&
			(sel.All() || slices.ContainsFunc(namesFor(sel, f.Kind), f.AnswersTo))
	}
	isEnd := map[string]bool{}
	for _, f := range catalog {
		if f.Kind == frame.Edge && named(f) {
			isEnd[f.Source.Frame], isEnd[f.Target.Frame] = true, true
		}
	}
	var picks []Pick
	for _, f := range catalog {
		if !named(f) && !isEnd[f.Name] {
			continue
		}
		pick, err := pickFrom(sel, f, !named(f) && sel.KeyOnlyEnds)
		if err != nil {
			return nil, err
		}
		if !isEnd[f.Name] && !sel.All() &&
			!slices.ContainsFunc(wholeNames(f), func(name string) bool { return slices.Contains(namesFor(sel, f.Kind), name) }) {
			pick.AnyLabel = sel.Vertices
		}
		picks = append(picks, pick)
	}
	return picks, nil
}

func knownIn(catalog []frame.Frame) Known {
	var known Known
	lists := map[frame.Kind]*[]string{frame.Vertex: &known.Vertices, frame.Edge: &known.Edges, frame.Table: &known.Tables}
	for _, f := range catalog {
		*lists[f.Kind] = append(append(*lists[f.Kind], f.Name), f.Tags()...)
		known.Properties = append(known.Properties, f.Properties()...)
	}
	return known
}

func namesFor(s frame.Selection, kind frame.Kind) []string {
	return map[frame.Kind][]string{frame.Vertex: s.Vertices, frame.Edge: s.Edges, frame.Table: s.Tables}[kind]
}

// wholeNames lists the names that stand for all of the frame's rows.
func wholeNames(f frame.Frame) []string {
	if f.Type != "" {
		return []string{f.Name, f.Type}
	}
	return append([]string{f.Name}, f.Common...)
}

// varyingLabels lists the labels that only some of the frame's vertices have.
func varyingLabels(f frame.Frame) []string {
	return slices.DeleteFunc(slices.Concat(f.Labels, f.Riders), func(label string) bool { return slices.Contains(f.Common, label) })
}

func pickFrom(s frame.Selection, f frame.Frame, endsOnly bool) (Pick, error) {
	f, err := WithKey(s, f)
	if err != nil {
		return Pick{}, err
	}
	pick := Pick{EndsOnly: endsOnly, Hidden: map[string][]string{}}
	for _, label := range varyingLabels(f) {
		if s.Excludes(label) {
			pick.NoLabel = append(pick.NoLabel, label)
		}
		for _, property := range f.Properties() {
			if s.Excludes(label + "." + property) {
				pick.Hidden[property] = append(pick.Hidden[property], label)
			}
		}
	}
	structural := slices.Concat(f.Key, f.Source.Columns, f.Target.Columns)
	var columns []frame.Column
	var needed bool
	for _, c := range f.Columns {
		isProperty := c.Role == frame.Value || c.Role.Companion()
		excluded := isProperty && s.ExcludesProperty(c.PropertyName(), wholeNames(f)...)
		needed = !isProperty || slices.Contains(structural, c.Name) || c.Role.Companion() && needed // as the column before it is
		switch {
		case excluded && needed:
			return Pick{}, frame.Errorf(frame.ErrUsage, "%s.%s is a key, and cannot be left out", f.Name, c.PropertyName())
		case excluded && slices.Contains(f.Match, c.PropertyName()):
			f.Match = nil
		case !excluded && (needed || !endsOnly || slices.Contains(f.Match, c.PropertyName())):
			columns = append(columns, c)
		}
	}
	f.Columns = columns
	pick.Frame = f
	return pick, nil
}

// WithKey returns the frame with the key that the selection gives it, if any.
func WithKey(s frame.Selection, f frame.Frame) (frame.Frame, error) {
	for _, name := range slices.Concat(wholeNames(f), f.Labels) {
		properties, given := s.Keys[name]
		if !given {
			continue
		}
		for _, property := range properties {
			if !slices.Contains(f.Properties(), property) {
				return f, Unknown("property of "+f.Name, property, f.Properties())
			}
		}
		f.Match = properties
		break
	}
	return f, nil
}

// ResultTable is the frames of a query whose result is a table.
func ResultTable(s frame.Selection, f frame.Frame) ([]frame.Frame, error) {
	if len(s.Exclude) > 0 {
		return nil, frame.Errorf(frame.ErrUsage, "--exclude does not apply to a query's columns: leave them out of the query")
	}
	f, err := WithKey(s, f)
	return []frame.Frame{f}, err
}
