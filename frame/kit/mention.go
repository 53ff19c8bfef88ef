package kit

import (
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// Mention keeps a replace from trading the target's vertices for their bare keys. It marks as
// [frame.Frame.Mentioned] each vertex frame that brings only its key, as the end of the load's edges,
// if holdsMore says that the target's vertices have properties, or edges that the load does not replace.
// For a sync, it says that they are of another origin.
// It refuses such a frame if nothing tells which of the target's vertices its rows are.
func Mention(plan frame.Plan, holdsMore func(frame.Frame) (bool, error)) ([]frame.Frame, error) {
	if !plan.Mode.Deletes() {
		return plan.Frames, nil
	}
	isEnd := map[string]bool{}
	for _, f := range plan.Frames {
		for _, end := range f.Ends() {
			isEnd[end.Frame] = true
		}
	}
	frames := slices.Clone(plan.Frames)
	for i, f := range frames {
		if f.Mentioned || !isEnd[f.Name] || HasProperties(f) {
			continue
		}
		more, err := holdsMore(f)
		if err != nil {
			return nil, err
		}
		if more && len(f.KnownBy()) == 0 {
			return nil, frame.Errorf(frame.ErrConflict, "the load has only ids for the vertices of %q, so replacing those that are there "+
				"would lose their properties or their other edges: select them too, or load into another --namespace", f.Name)
		}
		frames[i].Mentioned = more
	}
	return frames, nil
}

// StaysNote tells the user of a [frame.Frame.Mentioned] frame.
func StaysNote(f frame.Frame) string {
	return fmt.Sprintf("no vertex of %q is deleted, as the load has only some of their data", f.Name)
}

// HasProperties reports whether a frame has properties beside those that its rows are known by.
func HasProperties(f frame.Frame) bool {
	known := f.KnownBy()
	return slices.ContainsFunc(f.Properties(), func(name string) bool { return !slices.Contains(known, name) })
}
