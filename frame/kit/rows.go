package kit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
)

// RowMap gives a row's values by the names of their fields, without the nulls.
func RowMap(fields frame.Fields, values []any) map[string]any {
	row := map[string]any{}
	for i, name := range (Naming{}).Distinct(fields.Names()) {
		if values[i] != nil {
			row[name] = values[i]
		}
	}
	return row
}

// DescribeRow names a row from [RowMap] by its key and ends, for messages.
func DescribeRow(f frame.Frame, row map[string]any) string {
	parts := cells(f, slices.Concat(f.Key, f.Source.Columns, f.Target.Columns), row)
	for _, property := range f.Match {
		parts = append(parts, property+"="+value.Brief(row[property]))
	}
	return "the row with " + strings.Join(parts, ", ")
}

func cells(f frame.Frame, columns []string, row map[string]any) (parts []string) {
	for _, name := range columns {
		column, _ := f.Column(name)
		parts = append(parts, column.PropertyName()+"="+value.Brief(row[column.PropertyName()]))
	}
	return parts
}

// MissingEnd is the reason to reject an edge whose source (side 0) or target (side 1) is not there. The row is from [RowMap], or nil.
func MissingEnd(edges frame.Frame, side int, row map[string]any) string {
	name, end := []string{"source", "target"}[side], edges.Ends()[side]
	if row == nil {
		return fmt.Sprintf("there is no %q with the key that its %s has in %s", end.Frame, name, strings.Join(end.Columns, ", "))
	}
	return fmt.Sprintf("its %s is %s, but there is no %q with that key", name, strings.Join(cells(edges, end.Columns, row), ", "), end.Frame)
}

// DuplicateAdvice ends the reason to reject a row whose key is known.
const DuplicateAdvice = " (to skip such rows, add --on-duplicate skip)"

// RejectAt sets a row of a batch aside, with its values as they came.
func RejectAt(f frame.Frame, batch frame.Batch, at int, reason string) frame.Reject {
	fields := f.Fields()
	values := make([]any, len(fields))
	for i, field := range fields {
		values[i], _ = field.Value(batch.Rows, at) // one that cannot be read is left out
	}
	r := frame.Reject{Frame: f.Name, Reason: reason, Row: RowMap(fields, values)}
	var where []string
	if batch.Origin != nil {
		where = append(where, batch.Origin(at))
	}
	if len(f.Key)+len(f.Match)+len(f.Ends()) > 0 {
		where = append(where, DescribeRow(f, r.Row))
	}
	r.Origin = cmp.Or(strings.Join(where, ", "), "the row with no key")
	return r
}

// RejectLine is the reject as a line of a rejects file, among the frames of its plan.
//
// Each line stands alone, so that users may delete any. After the row it has its
// "shape": the frames at an edge's ends with just their keys, and last the row's
// own frame. A row of a model's input has that table there, and its name as "input".
func RejectLine(r frame.Reject, plan []frame.Frame) []byte {
	names, values := []string{"frame", "origin", "reason", "row"}, []any{r.Frame, r.Origin, r.Reason, r.Row}
	if r.Text != "" {
		names, values = append(names, "text"), append(values, r.Text)
	}
	var shape []frame.Frame
	if r.Input != nil {
		shape, names, values = []frame.Frame{*r.Input}, append(names, "input"), append(values, r.Input.Name)
	} else if f, ok := frame.Find(plan, r.Frame); ok {
		for _, end := range f.Ends() {
			if vertices, ok := frame.Find(plan, end.Frame); ok && !slices.Contains(frame.Names(shape), end.Frame) {
				vertices.Columns = slices.DeleteFunc(slices.Clone(vertices.Columns), func(c frame.Column) bool { return !slices.Contains(vertices.Key, c.Name) })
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

// Batches reads a scan's parts in turn, and ignores its rejects.
func Batches(ctx context.Context, source frame.Source, scan frame.Scan) iter.Seq2[frame.Batch, error] {
	return Stream(func(emit func(frame.Batch) error) error {
		parts, err := source.Split(ctx, scan)
		if err != nil {
			return err
		}
		for _, part := range parts {
			for chunk, err := range source.Read(ctx, scan, part, nil) {
				for i := 0; i < len(chunk.Batches) && err == nil; i++ {
					err = emit(chunk.Batches[i])
				}
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}
