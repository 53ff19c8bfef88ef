package store

import (
	"context"
	"hash/maphash"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/store/internal/duck"
)

// keySet has the keys of a vertex frame, so that a feed finds new vertices and missing
// ends without a scan. DuckDB's own index would not serve: its joins do not use one.
type keySet struct {
	// last has a hash of the last row that a feed gave each key, or zero. The same row again changes nothing.
	last map[keyHash]uint64
	// revision is that of the frame which the set describes, if the last write has
	// committed. If that failed, the frame is still at earlier, and undo leads back.
	revision, earlier string
	undo              []undoEntry
}

// keyHash has 128 bits, so that no two keys share one.
type keyHash [2]uint64

type undoEntry struct {
	key   keyHash
	last  uint64
	known bool
}

var seeds = [...]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func hashKey(key []byte) keyHash {
	return keyHash{maphash.Bytes(seeds[0], key), maphash.Bytes(seeds[1], key)}
}

// keysOf gives the keys of a frame at its present revision, for a write that will give it another.
func (s *Store) keysOf(ctx context.Context, conn *duck.Conn, c catalog, f frame.Frame) (*keySet, error) {
	table, revision := s.table(c.namespace, f.Name), c.revisions[f.Name]
	set := s.keys[table]
	switch {
	case set != nil && set.revision == revision:
	case set != nil && set.earlier == revision:
		set.rollBack()
	default:
		delete(s.keys, table)
		set = &keySet{last: map[keyHash]uint64{}}
		if err := set.read(ctx, conn, table, f); err != nil {
			return nil, err
		}
		s.keys[table] = set
	}
	set.revision, set.earlier, set.undo = revision, revision, set.undo[:0]
	return set, nil
}

func (k *keySet) read(ctx context.Context, conn *duck.Conn, table string, f frame.Frame) error {
	rows, err := conn.Query(ctx, "SELECT "+commas(columnsOf("t", f.Key))+" FROM "+table+" t")
	if err != nil {
		return err
	}
	defer rows.Close()
	fields := make([]arrow.Field, len(f.Key))
	for i, name := range f.Key {
		column, _ := f.Column(name)
		fields[i] = arrow.Field{Name: name, Type: column.Type.Arrow(), Nullable: true}
	}
	rows.Schema = arrow.NewSchema(fields, nil)
	var key []byte
	for batch, err := range rows.Batches() {
		if err != nil {
			return err
		}
		for row := range int(batch.NumRows()) {
			key = value.AppendIdentity(key[:0], batch.Columns(), row)
			k.last[hashKey(key)] = 0
		}
	}
	return nil
}

func (k *keySet) rollBack() {
	for _, entry := range slices.Backward(k.undo) {
		if entry.known {
			k.last[entry.key] = entry.last
		} else {
			delete(k.last, entry.key)
		}
	}
}

// What a feed does with a row.
const (
	leave int64 = iota
	insert
	update
)

// sort takes note of a batch's vertices, and says what is to be done with each.
func (k *keySet) sort(t target, rows arrow.RecordBatch) (actions []int64) {
	identity, shape := t.Loaded.ColumnsOf(rows, t.Loaded.Key), t.shapeText()
	_, relabels := t.Result.LabelsColumn()
	var text []byte
	for row := range int(rows.NumRows()) {
		text = value.AppendIdentity(text[:0], identity, row)
		key, values := hashKey(text), 0
		text = append(text[:0], shape...)
		for _, column := range rows.Columns() {
			if text = value.AppendKeyAt(text, column, row); column.IsValid(row) {
				values++
			}
		}
		last, known := k.last[key]
		hash, action := maphash.Bytes(seeds[0], text)|1, leave
		if !known {
			action = insert
		} else if (values > len(identity) || relabels) && hash != last {
			action = update
		}
		if actions = append(actions, action); action != leave {
			k.last[key], k.undo = hash, append(k.undo, undoEntry{key, last, known})
		}
	}
	return actions
}

// lacks finds the first row whose columns hold no known key, or gives -1.
func (k *keySet) lacks(columns []arrow.Array) int {
	var key []byte
	for row := range columns[0].Len() {
		key = value.AppendIdentity(key[:0], columns, row)
		if _, known := k.last[hashKey(key)]; !known {
			return row
		}
	}
	return -1
}
