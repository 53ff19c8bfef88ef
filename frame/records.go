package frame

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// RecordSource is a source whose rows have no fixed types, such as files or topics.
// It lets a reader that wants only some fields, as a model does, say which.
type RecordSource interface {
	Source
	// Records describes one table, for a [Scan] of that frame alone. It gives JSON
	// documents whole, in a [Record] column, and does not look into them.
	Records(ctx context.Context, request Request) (Frame, error)
}

// Request asks a [RecordSource] for a table.
type Request struct {
	Table string
	// Files is a pattern for the files that stand for the table.
	Files string
	// Only says that no other table will be asked for, so a source of one table may give that.
	Only bool
	// Columns has the names that will be read, in any letter case, each with the
	// type to read it as, or the zero Type to leave that to the source. Names that
	// the table lacks are ignored. Nil says that all columns will be read.
	Columns map[string]Type
	// Sample and Estimate are those of [Selection].
	Sample   int
	Estimate bool
}

// Identity lists the columns by which the rows of a [Frame.Partial] frame merge.
func (f Frame) Identity() []string {
	if len(f.Key) > 0 {
		return f.Key
	}
	var names []string
	for _, end := range f.Ends() {
		names = append(names, end.Columns...)
	}
	fields := f.Fields()
	for _, property := range f.Match {
		field, _ := fields.Property(property)
		for _, variant := range field.Variants {
			names = append(names, f.Columns[variant.Column].Name)
		}
	}
	return names
}

// ColumnsOf picks the named columns from a batch of the frame.
func (f Frame) ColumnsOf(rows arrow.RecordBatch, names []string) []arrow.Array {
	all, columns := f.ColumnNames(), make([]arrow.Array, len(names))
	for i, name := range names {
		columns[i] = rows.Column(slices.Index(all, name))
	}
	return columns
}

// Merging reports whether any of the plan's frames is [Frame.Partial].
func (p Plan) Merging() bool {
	_, found := find(p.Frames, func(f Frame) bool { return f.Partial })
	return found
}

// ModeOf is the mode for one of the plan's frames. The rows of a [Frame.Partial]
// frame merge with the target's in an append too, unless duplicates are to be skipped.
func (p Plan) ModeOf(f Frame) Mode {
	if p.Mode == Append && f.Partial && p.OnDuplicate != DuplicateSkip && p.OnDuplicate != DuplicateSkipSame {
		return Upsert
	}
	return p.Mode
}
