package frame

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// Validate checks that each frame is well formed, and that every edge frame's
// ends are among the frames or the known ones.
func Validate(frames []Frame, known ...Frame) error {
	byName := map[string]Frame{}
	for _, f := range frames {
		if _, twice := byName[f.Name]; twice {
			return Errorf(ErrUsage, "two frames are named %q", f.Name)
		}
		byName[f.Name] = f
	}
	for _, f := range known {
		if _, replaced := byName[f.Name]; !replaced {
			byName[f.Name] = f
		}
	}
	for _, f := range frames {
		if err := f.validate(byName); err != nil {
			return Errorf(ErrUsage, "frame %q: %w", f.Name, err)
		}
	}
	return nil
}

func (f Frame) validate(frames map[string]Frame) error {
	switch {
	case f.Name == "":
		return errors.New("it has no name")
	case !slices.Contains([]Kind{Table, Vertex, Edge}, f.Kind):
		return fmt.Errorf("%q is no kind of frame", f.Kind)
	case len(f.Columns) == 0:
		return errors.New("it has no columns")
	case f.Kind == Vertex && len(f.Key) == 0:
		return errors.New("a vertex frame needs a key")
	}
	if err := f.validateColumns(); err != nil {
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
		if err := f.validateEnd(end, frames[end.Frame]); err != nil {
			return err
		}
	}
	return nil
}

func (f Frame) validateColumns() error {
	seen := map[string]bool{}
	var last Column
	for _, c := range f.Columns {
		switch {
		case seen[c.Name]:
			return fmt.Errorf("two columns are named %q", c.Name)
		case !c.Type.valid():
			return fmt.Errorf("column %q: %s is no type", c.Name, c.Type)
		case c.Role == ID && c.Type != Int.Type():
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

func (f Frame) validateEnd(end End, vertices Frame) error {
	if vertices.Kind != Vertex {
		return fmt.Errorf("its end %q is no vertex frame", end.Frame)
	}
	if len(end.Columns) != len(vertices.Key) {
		return fmt.Errorf("its end %q has the key %q, which %q cannot hold", end.Frame, vertices.Key, end.Columns)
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

// CheckBatch refuses a batch whose columns are not of the frame's types.
func (f Frame) CheckBatch(rows arrow.RecordBatch) error {
	if int(rows.NumCols()) != len(f.Columns) {
		return Errorf(ErrData, "frame %q has %d columns, but a batch has %d", f.Name, len(f.Columns), rows.NumCols())
	}
	for i, c := range f.Columns {
		if got := rows.Column(i).DataType(); !arrow.TypeEqual(got, c.Type.Arrow()) {
			return Errorf(ErrData, "column %s.%s is %s, but a batch has Arrow's %s", f.Name, c.Name, c.Type, got)
		}
	}
	return nil
}
