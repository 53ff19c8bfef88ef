package frame

import (
	"encoding/json"
	"slices"

	"github.com/graphferry/graphferry/frame/value"
)

// Reject is a row that was set aside.
type Reject struct {
	Frame string
	// Origin says where the row came from, such as "node 17".
	Origin string
	Reason string
	// Row holds the whole row, by field.
	Row map[string]any
	// Text is the row as it was written, if it could not be read into fields.
	Text string
	// Input is the table that the row is of, if a model was to make the frame's rows from it.
	Input *Frame
}

// Line is the reject as a line of a rejects file, among the frames of its plan.
//
// Each line stands alone, so that users may delete any. After the row it has its
// "shape": the frames at an edge's ends with just their keys, and last the row's
// own frame. A row of a model's input has that table there, and its name as "input".
func (r Reject) Line(plan []Frame) []byte {
	names, values := []string{"frame", "origin", "reason", "row"}, []any{r.Frame, r.Origin, r.Reason, r.Row}
	if r.Text != "" {
		names, values = append(names, "text"), append(values, r.Text)
	}
	var shape []Frame
	if r.Input != nil {
		shape, names, values = []Frame{*r.Input}, append(names, "input"), append(values, r.Input.Name)
	} else if f, ok := Find(plan, r.Frame); ok {
		for _, end := range f.Ends() {
			if vertices, ok := Find(plan, end.Frame); ok && !slices.Contains(Names(shape), end.Frame) {
				vertices.Columns = slices.DeleteFunc(slices.Clone(vertices.Columns), func(c Column) bool { return !slices.Contains(vertices.Key, c.Name) })
				vertices.Match, vertices.Origin = nil, ""
				shape = append(shape, vertices.Definition())
			}
		}
		own := f.Definition()
		own.Origin, own.Partial, own.LatestBy = "", f.Partial, f.LatestBy
		shape = append(shape, own)
	}
	text, _ := json.Marshal(shape) // frames always encode
	return append(value.AppendJSONObject(nil, append(names, "shape"), append(values, value.JSON(text))), '\n')
}
