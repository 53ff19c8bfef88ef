package connector

import (
	"context"
	"maps"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/zeebo/xxh3"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
)

// A source that has no version is known by its rows: each cursor keeps the checksums of those
// that it has passed, and a resumed transfer reads them again before it writes anything.

// withRows returns checksums with the rows of a chunk added.
func withRows(sums map[string]frame.Checksum, chunk frame.Chunk) map[string]frame.Checksum {
	next := map[string]frame.Checksum{}
	maps.Copy(next, sums)
	for _, batch := range chunk.Batches {
		if rows := batch.Rows.NumRows(); rows > 0 {
			next[batch.Frame] = plusRows(next[batch.Frame], batch.Rows, rows)
		}
	}
	return next
}

// plusRows adds the first rows of a batch to a checksum, in which their order does not count.
func plusRows(sum frame.Checksum, batch arrow.RecordBatch, rows int64) frame.Checksum {
	hashes := make([]uint64, rows)
	var buf []byte
	for _, column := range batch.Columns() {
		hash := func(i int) uint64 {
			buf = value.AppendKey(buf[:0], value.At(column, i))
			return xxh3.Hash(buf)
		}
		switch column := column.(type) { // the commonest, without a Go value for each
		case *array.Int64:
			hash = func(i int) uint64 { return uint64(column.Value(i)) }
		case *array.Float64:
			hash = func(i int) uint64 { return math.Float64bits(column.Value(i)) }
		case *array.Timestamp:
			hash = func(i int) uint64 { return uint64(column.Value(i)) }
		case *array.Date32:
			hash = func(i int) uint64 { return uint64(column.Value(i)) }
		case *array.Decimal128:
			hash = func(i int) uint64 { return scramble(uint64(column.Value(i).HighBits())) + column.Value(i).LowBits() }
		case *array.String:
			hash = func(i int) uint64 { return xxh3.HashString(column.Value(i)) }
		}
		for i := range hashes {
			if hashes[i] = scramble(hashes[i]); column.IsValid(i) {
				hashes[i] = scramble(hashes[i] ^ hash(i))
			}
		}
	}
	for _, h := range hashes {
		sum.Hash += h
	}
	sum.Rows += rows
	return sum
}

// scramble is a step of SplitMix64.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// recheckPart refuses to go on if the rows that the target has of a part are no longer the source's.
func (l *leg) recheckPart(ctx context.Context, part frame.Part) error {
	return l.retry(ctx, func(func()) error {
		claimed, err := l.load.Claim(ctx, part.ID)
		if err != nil || claimed[0].Chunks == 0 {
			return err
		}
		at, now := claimed[0], map[string]frame.Checksum{}
		for chunk, err := range l.survey(ctx, part) {
			if err != nil {
				return err
			}
			for _, batch := range chunk.Batches {
				rows := batch.Rows.NumRows()
				if !at.Done {
					rows = min(rows, at.Checksums[batch.Frame].Rows-now[batch.Frame].Rows)
				}
				if rows > 0 {
					now[batch.Frame] = plusRows(now[batch.Frame], batch.Rows, rows)
				}
			}
			if !at.Done && maps.EqualFunc(now, at.Checksums, func(a, b frame.Checksum) bool { return a.Rows == b.Rows }) {
				break
			}
		}
		if !maps.Equal(now, at.Checksums) {
			return sourceChanged("the rows of " + part.ID + " differ from those that were copied")
		}
		return nil
	})
}
