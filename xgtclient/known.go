package xgtclient

import (
	"context"
	"crypto/sha256"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/xgtwire"
)

type digest [16]byte

type knownRow struct {
	values digest
	id     int64
}

// hasUncheckedKey reports whether the frame has a key that xGT does not check: a table's, an edge's, or what a vertex with an id is matched on.
func (t *target) hasUncheckedKey() bool {
	return len(t.Identity) > 0 && (t.Result.Kind != frame.Vertex || t.Result.KeyedByID())
}

// learnKeys reads the rows of a frame that has such a key.
func (l *load) learnKeys(ctx context.Context, t *target) error {
	if !t.hasUncheckedKey() || !t.Kept && l.plan.Spooled {
		return nil
	}
	t.known, t.moved = map[digest]knownRow{}, map[int64]int64{}
	if !t.Kept {
		return nil
	}
	return xgtwire.Each(l.client.Rows(ctx, l.plan.Namespace, t.Result.Name), func(batch arrow.RecordBatch) error {
		identify := t.identifier(batch)
		for row := range int(batch.NumRows()) {
			if key, known, ok := identify(row); ok {
				t.known[key] = known
			}
		}
		return nil
	})
}

// identifier digests the rows of a batch as xGT has them. A row whose key is all nulls is like no other.
func (t *target) identifier(batch arrow.RecordBatch) func(row int) (digest, knownRow, bool) {
	columns, carried, key := batch.Columns(), t.Carried(), placesOf(t.Result, t.Result.Key)
	digestOf := func(values []any) digest {
		sum := sha256.Sum256([]byte(xgtwire.RowText(values)))
		return digest(sum[:len(digest{})])
	}
	return func(row int) (digest, knownRow, bool) {
		identity, known := valuesAt(columns, t.Identity, row), knownRow{values: digestOf(valuesAt(columns, carried, row))}
		if len(key) == 1 {
			known.id, _ = value.At(columns[key[0]], row).(int64)
		}
		return digestOf(identity), known, slices.ContainsFunc(identity, func(v any) bool { return v != nil })
	}
}

// withoutKnown yields the rows of a batch whose keys are new, and skips or rejects the others.
func (l *load) withoutKnown(t *target, batch arrow.RecordBatch) xgtwire.Batches {
	if t.known == nil {
		return xgtwire.Of(batch)
	}
	return kit.Stream(func(emit func(arrow.RecordBatch) error) error {
		encoded, err := l.encoded(t, batch)
		defer encoded.Release()
		if err != nil {
			return err
		}
		identify := t.identifier(encoded)
		return xgtwire.Each(xgtwire.Kept(xgtwire.Of(batch), func(_ arrow.RecordBatch, row int) (bool, error) {
			key, this, hasKey := identify(row)
			t.mu.Lock()
			defer t.mu.Unlock()
			first, known := t.known[key]
			switch policy := l.plan.OnDuplicate; {
			case !hasKey:
				return true, nil
			case !known:
				t.known[key] = this
				return true, nil
			case policy == frame.DuplicateSkip, policy == frame.DuplicateSkipSame && first.values == this.values:
				if t.Result.KeyedByID() {
					t.moved[this.id] = first.id
				}
				l.count(t, frame.Counts{Skipped: 1})
				return false, nil
			}
			return false, l.rejectRow(t, batch, row, "xGT already has a row with this key"+kit.DuplicateAdvice)
		}), emit)
	})
}
