package neo4jsrc

import (
	"cmp"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// outsideEnds describes the ends of a plan's edges that are none of its frames, but labels with a uniqueness constraint.
func outsideEnds(plan frame.Plan, present []index) (frames []frame.Frame, err error) {
	for _, edges := range plan.Frames {
		for _, e := range edges.Ends() {
			if _, loaded := frame.Find(plan.Frames, e.Frame); loaded {
				continue
			}
			key, keyErr := keyOfEnd(e, present)
			if other, known := frame.Find(frames, e.Frame); known && key != nil && !slices.Equal(other.Key, key) {
				keyErr = frame.Errorf(frame.ErrUnsupported, "one copy cannot find the nodes of %s by both %q and %q", e.Frame, other.Key, key)
			} else if !known && key != nil {
				frames = append(frames, keyFrame(edges, e, key))
			}
			err = cmp.Or(err, keyErr)
		}
	}
	return frames, err
}

// keyOfEnd is the constraint that is on the end's columns, or else the only one of as many properties.
func keyOfEnd(e frame.End, present []index) (key []string, err error) {
	for _, i := range present {
		switch {
		case !i.Unique || i.Edge || i.On != e.Frame || len(i.Properties) != len(e.Columns):
		case slices.Equal(slices.Sorted(slices.Values(i.Properties)), slices.Sorted(slices.Values(e.Columns))):
			return e.Columns, nil
		case key != nil && !slices.Equal(key, i.Properties):
			err = frame.Errorf(frame.ErrUsage, "%s has uniqueness constraints on both %q and %q: to choose one, give %q its name with --rename-column",
				e.Frame, key, i.Properties, e.Columns)
		default:
			key = i.Properties
		}
	}
	return key, err
}

func keyFrame(edges frame.Frame, e frame.End, key []string) frame.Frame {
	f := frame.Frame{Name: e.Frame, Kind: frame.Vertex, Key: key}
	for i, property := range key {
		column, _ := edges.Column(e.Columns[i])
		f.Columns = append(f.Columns, frame.Column{Name: property, Type: column.Type})
	}
	return f.AsGraph()
}
