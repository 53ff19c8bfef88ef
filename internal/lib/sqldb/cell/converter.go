package cell

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// Limits caps the bytes of one value. Zero means no cap.
type Limits struct{ Text, Binary int }

// Converter gathers blocks of a result into chunks of one frame.
type Converter struct {
	mem     memory.Allocator
	frame   frame.Frame
	builder *array.RecordBuilder
	columns []converter
	// rows are those in hand, and lastRows those of the last chunk.
	rows, lastRows int
	// faults has, by row, the cells that could not be converted.
	faults map[int][]fault
}

type fault struct {
	column int
	// cell is the value as the database gave it.
	cell  any
	cause error
}

// converter fills one column.
type converter struct {
	Column
	target
	reader  Reader
	builder array.Builder
	// decode takes a cell's text, and direct, if there is one, the cell as it came.
	decode, direct decode
	limit          int
	// shared has, in the first of the columns that share a cell, the classes that any of them takes.
	shared string
	// lastBytes is the size of the last chunk's text.
	lastBytes int
}

// NewConverter returns a converter, which the caller releases. Columns has one entry for each of the frame's.
func NewConverter(mem memory.Allocator, f frame.Frame, sources []Source, columns []Column, limits Limits) *Converter {
	c := &Converter{mem: mem, frame: f, builder: array.NewRecordBuilder(mem, f.Schema()), faults: map[int][]fault{}}
	var of frame.Type // the type of the value that a companion is a part of
	for i, column := range columns {
		if column.Part == "" {
			of = f.Columns[i].Type
		}
		t := target{of, column.Part, slices.Contains(columns, Column{column.At, frame.Nanos, column.Classes})}
		builder := c.builder.Field(i)
		limit := map[frame.Base]int{frame.Text: limits.Text, frame.JSON: limits.Text, frame.Bytes: limits.Binary}[of.Base]
		reader := Reader{Source: sources[column.At]}
		c.columns = append(c.columns, converter{Column: column, target: t, reader: reader, builder: builder, decode: decoder(t, builder), limit: limit})
		if column.Classes == "" && limit == 0 {
			c.columns[i].direct = directDecoder(reader.Source, t, builder)
		}
		c.columns[slices.IndexFunc(columns, func(other Column) bool { return other.At == column.At })].shared += column.Classes
	}
	return c
}

// Release frees the converter.
func (c *Converter) Release() { c.builder.Release() }

// Rows counts the rows since the last chunk.
func (c *Converter) Rows() int { return c.rows }

// Add converts a range of a block's rows.
func (c *Converter) Add(block *Block, from, to int) {
	for i := range c.columns {
		column := &c.columns[i]
		buffer := &block.Buffers[column.At]
		column.reserve(max(to-from, c.lastRows-c.rows))
		for row := from; row < to; row++ {
			err := errIndirect
			if cell, whole := buffer.Cell(row); cell != nil && column.direct != nil {
				if err = column.direct(cell); err == nil {
					continue
				}
			} else if cell == nil && whole {
				column.builder.AppendNull()
				continue
			}
			cell, class, unread := column.reader.Read(buffer, row)
			if unread != nil {
				err = unread
			} else if err == errIndirect { //nolint:errorlint // it is never wrapped
				err = column.add(cell, class)
			}
			if at := c.rows + row - from; err != nil {
				if column.builder.Len() == at {
					column.builder.AppendNull()
				}
				c.faults[at] = append(c.faults[at], fault{i, asGiven(cell, class), err})
			}
		}
	}
	c.rows += to - from
}

// reserve makes room at once for as much as the last chunk had, so that buffers seldom grow.
func (c *converter) reserve(rows int) {
	c.builder.Reserve(rows)
	if text, ok := c.builder.(*array.StringBuilder); ok && text.Len() == 0 {
		text.ReserveData(c.lastBytes)
	}
}

var (
	errOverLimit = errors.New("it is longer than the limit")
	errClass     = errors.New("it is stored as another type")
)

func (c *converter) add(cell []byte, class byte) error {
	if class == Text && cell != nil && c.Classes == "" && c.limit == 0 {
		return c.decode(cell)
	}
	switch isBytes := c.Base == frame.Bytes && c.Depth == 0; {
	case cell != nil && c.shared != "" && strings.IndexByte(c.shared, class) < 0:
		return errClass
	case cell == nil || c.Classes != "" && strings.IndexByte(c.Classes, class) < 0:
		c.builder.AppendNull()
		return nil
	case c.limit > 0 && len(cell) > c.limit:
		return fmt.Errorf("%w: %d bytes, of %d allowed", errOverLimit, len(cell), c.limit)
	case class == Text:
	case class == Bytes && !isBytes && !c.reader.Tagged && len(cell) <= 8 && (c.Base == frame.Uint || c.Base == frame.Bool):
		var bits [8]byte
		copy(bits[8-len(cell):], cell)
		return c.decode(strconv.AppendUint(c.reader.scratch[:0], binary.BigEndian.Uint64(bits[:]), 10))
	case isBytes != (class == Bytes):
		return errClass
	case class == Integer && c.Base == frame.Float:
		if err := scalar.ExactFloat(string(cell), 64); err != nil {
			return err
		}
	case class == Real && c.Base == frame.Decimal && c.Precision <= scalar.FloatDigits:
		// The real stands for a decimal, and its further digits are noise.
		f, _ := scalar.ParseFloat(string(cell), 64)
		cell = strconv.AppendFloat(c.reader.scratch[:0], f, 'g', scalar.FloatDigits, 64)
	}
	return c.decode(cell)
}

func asGiven(cell []byte, class byte) any {
	if class == Bytes || !utf8.Valid(cell) {
		return slices.Clone(cell)
	}
	return string(cell)
}

// Chunk returns the rows since the last chunk. The caller releases it. Origin names a row, by its place among them.
func (c *Converter) Chunk(origin func(row int, values map[string]any) string) (chunk frame.Chunk, err error) {
	for i, column := range c.columns {
		if text, ok := column.builder.(*array.StringBuilder); ok {
			c.columns[i].lastBytes = text.DataLen()
		}
	}
	batch := c.builder.NewRecordBatch()
	defer batch.Release()
	defer func() { c.rows, c.lastRows = 0, c.rows; clear(c.faults) }()
	bad, fields := slices.Sorted(maps.Keys(c.faults)), c.frame.Fields()
	for _, row := range bad {
		values, err := fields.Row(batch, row)
		if err != nil {
			return chunk, err
		}
		var reasons []string
		for _, f := range c.faults[row] {
			if column := c.frame.Columns[f.column]; c.columns[f.column].part == "" {
				values[slices.IndexFunc(fields, func(field frame.Field) bool { return holds(field, f.column) })] = f.cell
				reasons = append(reasons, f.reason(column))
			}
		}
		named := kit.RowMap(fields, values)
		reject := frame.Reject{Frame: c.frame.Name, Origin: origin(row, named), Reason: strings.Join(reasons, "; "), Row: named}
		chunk.Rejects = append(chunk.Rejects, reject)
	}
	if len(bad) < c.rows {
		good, err := Without(c.mem, batch, bad)
		if err != nil {
			return chunk, err
		}
		chunk.Batches = []frame.Batch{{Frame: c.frame.Name, Rows: good}}
	}
	return chunk, nil
}

func holds(field frame.Field, column int) bool {
	return slices.ContainsFunc(field.Variants, func(v frame.Variant) bool { return slices.Contains(v.Columns(), column) })
}

func (f fault) reason(column frame.Column) string {
	if errors.Is(f.cause, errOverLimit) {
		return fmt.Sprintf("column %q: %v", column.Name, f.cause)
	}
	return fmt.Sprintf("column %q: %s is not of type %s: %v", column.Name, value.Brief(f.cell), column.Type, f.cause)
}

// Without returns a batch without some of its rows, which are given in order. The caller releases it.
func Without(mem memory.Allocator, batch arrow.RecordBatch, rows []int) (arrow.RecordBatch, error) {
	if len(rows) == 0 {
		batch.Retain()
		return batch, nil
	}
	columns := make([]arrow.Array, batch.NumCols())
	for i, column := range batch.Columns() {
		var runs []arrow.Array
		from := 0
		for _, to := range append(slices.Clip(rows), column.Len()) {
			if run := array.NewSlice(column, int64(from), int64(to)); run.Len() > 0 || runs == nil {
				runs = append(runs, run)
			} else {
				run.Release()
			}
			from = to + 1
		}
		joined, err := array.Concatenate(runs, mem)
		for _, run := range runs {
			run.Release()
		}
		if err != nil {
			return nil, err
		}
		defer joined.Release()
		columns[i] = joined
	}
	return array.NewRecordBatch(batch.Schema(), columns, batch.NumRows()-int64(len(rows))), nil
}
