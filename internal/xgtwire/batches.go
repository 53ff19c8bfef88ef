package xgtwire

import (
	"context"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame"
)

// Batches are rows of one schema. Each batch is released when yield returns.
type Batches = iter.Seq2[arrow.RecordBatch, error]

// The size of the batches that are sent. The official client's are as large.
const (
	BatchRows  = 1 << 17
	BatchBytes = 4 << 20
)

// Of yields batches that the caller holds.
func Of(held ...arrow.RecordBatch) Batches {
	return func(yield func(arrow.RecordBatch, error) bool) {
		for _, batch := range held {
			if !yield(batch, nil) {
				return
			}
		}
	}
}

// Each calls use for each batch, up to the first error.
func Each(batches Batches, use func(arrow.RecordBatch) error) error {
	for batch, err := range batches {
		if err == nil {
			err = use(batch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Checked yields what a reader has from a peer, having checked that it is safe to use.
func Checked(reader array.RecordReader) Batches {
	return frame.Stream(func(emit func(arrow.RecordBatch) error) error {
		for reader.Next() {
			if err := validate(reader.RecordBatch()); err != nil {
				return err
			}
			if err := emit(reader.RecordBatch()); err != nil {
				return err
			}
		}
		return reader.Err()
	})
}

func validate(batch arrow.RecordBatch) error {
	for i, column := range batch.Columns() {
		data := withNullBuffers(column.Data())
		checked := array.MakeFromData(data)
		err := array.ValidateFull(checked)
		checked.Release()
		if data.Release(); err != nil {
			return frame.Errorf(frame.ErrData, "column %q of a batch is malformed: %w", batch.ColumnName(i), err)
		}
	}
	return nil
}

// withNullBuffers gives arrays of the null type the empty buffer that Arrow's check wants, and that its IPC reader leaves out.
func withNullBuffers(data arrow.ArrayData) arrow.ArrayData {
	switch {
	case data.DataType().ID() == arrow.NULL:
		return array.NewData(arrow.Null, data.Len(), []*memory.Buffer{nil}, nil, data.Len(), 0)
	case len(data.Children()) == 0:
		data.Retain()
		return data
	}
	children := make([]arrow.ArrayData, len(data.Children()))
	for i, child := range data.Children() {
		children[i] = withNullBuffers(child)
		defer children[i].Release()
	}
	return array.NewData(data.DataType(), data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
}

// Projected yields some columns of batches, under a schema's names. With no indexes it yields all.
func Projected(batches Batches, schema *arrow.Schema, indexes []int64) Batches {
	return Mapped(batches, func(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
		return Assemble(schema, batch.NumRows(), func(i int) arrow.Array {
			if len(indexes) > 0 {
				i = int(indexes[i])
			}
			batch.Column(i).Retain()
			return batch.Column(i)
		}), nil
	})
}

// Assemble makes a batch of the array that column gives for each field, and takes those over.
func Assemble(schema *arrow.Schema, rows int64, column func(i int) arrow.Array) arrow.RecordBatch {
	columns, fields := make([]arrow.Array, schema.NumFields()), slices.Clone(schema.Fields())
	for i := range columns {
		columns[i] = column(i)
		defer columns[i].Release()
		fields[i].Type = columns[i].DataType() // which may differ in the name of a list's items
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, new(schema.Metadata())), columns, rows)
}

// Mapped yields the batch that change makes of each.
func Mapped(batches Batches, change func(arrow.RecordBatch) (arrow.RecordBatch, error)) Batches {
	return frame.Stream(func(emit func(arrow.RecordBatch) error) error {
		return Each(batches, func(batch arrow.RecordBatch) error {
			changed, err := change(batch)
			if changed != nil {
				defer changed.Release()
			}
			if err != nil {
				return err
			}
			return emit(changed)
		})
	})
}

// Kept yields the runs of rows that pass a test, which sees each row once, in order.
func Kept(batches Batches, keep func(batch arrow.RecordBatch, row int) (bool, error)) Batches {
	return frame.Stream(func(emit func(arrow.RecordBatch) error) error {
		return Each(batches, func(batch arrow.RecordBatch) error {
			start, rows := 0, int(batch.NumRows())
			for row := range rows {
				kept, err := keep(batch, row)
				if err == nil && !kept {
					err, start = EmitSlice(batch, int64(start), int64(row), emit), row+1
				}
				if err != nil {
					return err
				}
			}
			return EmitSlice(batch, int64(start), int64(rows), emit)
		})
	})
}

// EmitSlice emits a range of a batch's rows, unless it is empty.
func EmitSlice(batch arrow.RecordBatch, from, to int64, emit func(arrow.RecordBatch) error) error {
	if from >= to {
		return nil
	}
	slice := batch.NewSlice(from, to)
	defer slice.Release()
	return emit(slice)
}

// Await waits for a stream's next message, or for a context that may end before the
// stream's own. The receive that it then leaves behind ends with the call.
func Await[Message any](ctx context.Context, receive func() (*Message, error)) (*Message, error) {
	type received struct {
		message *Message
		err     error
	}
	arrived := make(chan received, 1)
	go func() {
		message, err := receive()
		arrived <- received{message, err}
	}()
	select {
	case r := <-arrived:
		return r.message, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
