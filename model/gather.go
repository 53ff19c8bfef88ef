package model

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
)

// flush adds all that the pass has taken to a chunk, in batches of at most so many rows.
func (p *pass) flush(chunk *frame.Chunk, maxRows int) {
	for at, picks := range p.picks {
		for some := range slices.Chunk(picks, min(maxRows, len(picks)+1)) {
			chunk.Batches = append(chunk.Batches, frame.Batch{Frame: p.frames[at].Name, Rows: p.gather(p.frames[at], some)})
		}
		p.picks[at] = picks[:0]
	}
	for name, count := range p.skipped {
		chunk.Skipped[name] += count
	}
	chunk.Rejects = append(chunk.Rejects, p.rejects...)
	p.rejects, p.bytes = nil, 0
	clear(p.skipped)
}

func (p *pass) gather(f frame.Frame, picks []pick) arrow.RecordBatch {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, f.Schema())
	defer builder.Release()
	builder.Reserve(len(picks))
	for i, column := range builder.Fields() {
		for _, one := range picks {
			var values arrow.Array
			var at int
			if from := &one.to.sources[i]; from.filled {
				v := &p.vectors[from.field]
				if column := columnOf(v.variants[from.variant], from.role); column >= 0 {
					values, at = v.find(column, from.lists, one.item)
				}
			}
			appendFrom(column, values, at)
		}
	}
	return builder.NewRecordBatch()
}

func columnOf(variant frame.Variant, role frame.Role) int {
	switch role {
	case frame.Nanos:
		return variant.Nanos
	case frame.Zone:
		return variant.Zone
	}
	return variant.Column
}

// appendFrom copies one value to a builder of its type.
func appendFrom(builder array.Builder, values arrow.Array, i int) {
	switch values := values.(type) {
	case nil:
		builder.AppendNull()
	case *array.String:
		builder.(*array.StringBuilder).Append(values.Value(i))
	case *array.Int64:
		builder.(*array.Int64Builder).Append(values.Value(i))
	case *array.Float64:
		builder.(*array.Float64Builder).Append(values.Value(i))
	case *array.Timestamp:
		builder.(*array.TimestampBuilder).Append(values.Value(i))
	default:
		value.Append(builder, value.At(values, i))
	}
}
