package kit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// Validate checks that each frame is well formed, and that every edge frame's
// ends are among the frames or the known ones.
func Validate(frames []frame.Frame, known ...frame.Frame) error {
	byName := map[string]frame.Frame{}
	for _, f := range frames {
		if _, twice := byName[f.Name]; twice {
			return frame.Errorf(frame.ErrUsage, "two labels, types or tables are named %q", f.Name)
		}
		byName[f.Name] = f
	}
	for _, f := range known {
		if _, replaced := byName[f.Name]; !replaced {
			byName[f.Name] = f
		}
	}
	for _, f := range frames {
		if err := validate(f, byName); err != nil {
			return frame.Errorf(frame.ErrUsage, "%q: %w", f.Name, err)
		}
	}
	return nil
}

func validate(f frame.Frame, frames map[string]frame.Frame) error {
	switch {
	case f.Name == "":
		return errors.New("it has no name")
	case !slices.Contains([]frame.Kind{frame.Table, frame.Vertex, frame.Edge}, f.Kind):
		return fmt.Errorf("%q is not a kind of frame", f.Kind)
	case len(f.Columns) == 0:
		return errors.New("it has no columns")
	case f.Kind == frame.Vertex && len(f.Key) == 0:
		return errors.New("vertices need a key")
	}
	if err := validateColumns(f); err != nil {
		return err
	}
	for _, name := range f.Key {
		if _, ok := f.Column(name); !ok {
			return Unknown("column", name, f.ColumnNames())
		}
	}
	for _, name := range f.Match {
		if properties := f.Properties(); !slices.Contains(properties, name) {
			return Unknown("property", name, properties)
		}
	}
	for _, end := range f.Ends() {
		if err := validateEnd(f, end, frames[end.Frame]); err != nil {
			return err
		}
	}
	return nil
}

func validateColumns(f frame.Frame) error {
	seen := map[string]bool{}
	var last frame.Column
	for _, c := range f.Columns {
		switch {
		case seen[c.Name]:
			return fmt.Errorf("two columns are named %q", c.Name)
		case !valid(c.Type):
			return fmt.Errorf("column %q: %s is not a type", c.Name, c.Type)
		case c.Role == frame.ID && c.Type != frame.Int.Type():
			return fmt.Errorf("column %q: an id is an integer", c.Name)
		case c.Role.Companion() && !slices.Contains(last.Type.Companions(), c.Role):
			return fmt.Errorf("column %q follows no column that it could complete", c.Name)
		case !c.Role.Companion():
			last = c
		}
		seen[c.Name] = true
	}
	return nil
}

func validateEnd(f frame.Frame, end frame.End, vertices frame.Frame) error {
	if vertices.Kind != frame.Vertex {
		return fmt.Errorf("its edges join %q, but there are no vertices of that name", end.Frame)
	}
	if len(end.Columns) != len(vertices.Key) {
		return fmt.Errorf("its edges join %q, whose key is %q, by the columns %q: give one column for each of the key's",
			end.Frame, vertices.Key, end.Columns)
	}
	for i, name := range end.Columns {
		column, ok := f.Column(name)
		if !ok {
			return Unknown("column", name, f.ColumnNames())
		}
		if key, _ := vertices.Column(vertices.Key[i]); key.Type != column.Type {
			return fmt.Errorf("column %q is %s, but the key %s.%s is %s", name, column.Type, end.Frame, key.Name, key.Type)
		}
	}
	return nil
}

func valid(t frame.Type) bool {
	if t.Depth < 0 || t.Depth > frame.MaxDepth {
		return false
	}
	if t.Base == frame.Decimal {
		return 0 < t.Precision && t.Precision <= frame.MaxPrecision && 0 <= t.Scale && t.Scale <= t.Precision
	}
	return slices.Contains(frame.Bases, t.Base) && t.Precision == 0 && t.Scale == 0
}
