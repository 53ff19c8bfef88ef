package kit

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
)

// nullBytes is about what a null takes.
const nullBytes = 8

// Builder turns rows of values into batches of one frame. It is for one goroutine.
type Builder struct {
	mem     memory.Allocator
	schema  *arrow.Schema
	fields  frame.Fields
	columns []column
	// direct has, for each field and form, one more than the column that takes such cells as they are.
	direct [][forms]int32
	// Of the row in hand: its cells, if it came as Go values, and the variant for each that is boxed.
	row    Row
	chosen []*frame.Variant

	rows, bytes int
}

// NewBuilder returns a builder, which the caller releases.
func NewBuilder(mem memory.Allocator, f frame.Frame) *Builder {
	b := &Builder{mem: mem, schema: f.Schema(), fields: f.Fields(), columns: make([]column, len(f.Columns))}
	for i, c := range f.Columns {
		b.columns[i] = newColumn(mem, c.Type)
	}
	b.direct, b.chosen = make([][forms]int32, len(b.fields)), make([]*frame.Variant, len(b.fields))
	for i, field := range b.fields {
		for _, variant := range slices.Backward(field.Variants) {
			b.direct[i][formOf[variant.Type]] = int32(variant.Column) + 1
		}
	}
	return b
}

// Append adds a row of one value a field. If a value does not fit exactly, it
// adds nothing and returns an [frame.ErrData].
func (b *Builder) Append(values []any) error {
	b.row = b.row[:0]
	for i, v := range values[:len(b.fields)] {
		if v != nil {
			b.row.Set(i, CellOf(v))
		}
	}
	return b.AppendRow(b.row)
}

// AppendRow is [Builder.Append] for cells.
func (b *Builder) AppendRow(row Row) error {
	for i := range row {
		e := &row[i]
		if b.direct[e.Field][e.form] > 0 && (e.form != textForm || utf8.ValidString(e.text)) {
			continue
		}
		at, err := choose(&b.fields[e.Field], e.Value())
		if err != nil {
			return frame.Errorf(frame.ErrData, "%s: %w", b.fields[e.Field].Name, err)
		}
		b.chosen[e.Field] = &b.fields[e.Field].Variants[at]
	}
	for i := range row {
		e := &row[i]
		if at := b.direct[e.Field][e.form]; at > 0 {
			b.bytes += b.columns[at-1].add(b.rows, &e.Cell)
			continue
		}
		variant := b.chosen[e.Field]
		b.bytes += b.columns[variant.Column].add(b.rows, &e.Cell)
		b.addCompanion(variant.Nanos, frame.Nanos, e.boxed)
		b.addCompanion(variant.Zone, frame.Zone, e.boxed)
	}
	b.rows, b.bytes = b.rows+1, b.bytes+nullBytes*len(b.columns)
	return nil
}

func (b *Builder) addCompanion(column int, role frame.Role, v any) {
	if column < 0 {
		return
	}
	if cell := CellOf(companion(role, v)); !cell.IsNull() {
		b.bytes += b.columns[column].add(b.rows, &cell)
	}
}

// Rows is the number of rows since the last batch.
func (b *Builder) Rows() int { return b.rows }

// Bytes is about the size of those rows.
func (b *Builder) Bytes() int { return b.bytes }

// Batch returns the rows since the last batch. The caller releases it.
func (b *Builder) Batch() arrow.RecordBatch {
	columns, rows := make([]arrow.Array, len(b.columns)), b.rows
	for i := range b.columns {
		columns[i] = b.columns[i].finish(b.mem, rows)
		defer columns[i].Release()
	}
	b.rows, b.bytes = 0, 0
	return array.NewRecordBatch(b.schema, columns, int64(rows))
}

// Release frees the builder.
func (b *Builder) Release() {
	for _, c := range b.columns {
		if c.other != nil {
			c.other.Release()
		}
	}
}

// choose finds the variant that holds a value.
func choose(f *frame.Field, v any) (int, error) {
	for i := range f.Variants {
		variant := &f.Variants[i]
		if !Fits(variant.Type, v) {
			continue
		}
		if variant.Type.Companions() != nil {
			if variant.Nanos < 0 && companion(frame.Nanos, v) != nil || variant.Zone < 0 && companion(frame.Zone, v) != nil {
				return 0, fmt.Errorf("the nanoseconds or the zone of %s would be lost, as there is no column for them", value.Brief(v))
			}
		}
		return i, value.Check(v)
	}
	types := make([]string, len(f.Variants))
	for i, variant := range f.Variants {
		types[i] = variant.Type.String()
	}
	return 0, fmt.Errorf("%s is not of type %s", value.Brief(v), strings.Join(types, " or "))
}

// companion is what the companion column of the given role holds for v.
func companion(role frame.Role, v any) any {
	if list, ok := v.([]any); ok {
		parts := make([]any, len(list))
		for i, item := range list {
			parts[i] = companion(role, item)
		}
		if !slices.ContainsFunc(parts, func(part any) bool { return part != nil }) {
			return nil
		}
		return parts
	}
	if zoned, ok := v.(interface{ ZoneName() string }); ok && role == frame.Zone && zoned.ZoneName() != "Z" {
		return zoned.ZoneName()
	}
	if timed, ok := v.(interface{ Nanosecond() int }); ok && role == frame.Nanos && timed.Nanosecond()%1000 != 0 {
		return int64(timed.Nanosecond() % 1000)
	}
	return nil
}
