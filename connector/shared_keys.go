package connector

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// keyColumns has, by frame, the columns that tell whether a key comes twice or an end is missing.
type keyColumns map[string]keyFrame

type keyFrame struct {
	frame.Frame
	// places are those of its columns in the whole frame.
	places []int
}

// keyBatch is some rows of a keyFrame, as an Arrow stream.
type keyBatch struct {
	Frame string
	Rows  []byte
}

func keysOf(frames []frame.Frame) keyColumns {
	keys := keyColumns{}
	for _, f := range frames {
		k, wanted := keyFrame{Frame: f}, slices.Concat(f.Key, f.Source.Columns, f.Target.Columns)
		k.Columns, k.Match, k.Indexes, k.References = nil, nil, nil, nil
		for i, c := range f.Columns {
			if slices.Contains(wanted, c.Name) || c.Role == frame.Labels || c.Role.Companion() && slices.Contains(k.places, i-1) {
				k.Columns, k.places = append(k.Columns, c), append(k.places, i)
			}
		}
		if len(wanted) > 0 {
			keys[f.Name] = k
		}
	}
	return keys
}

func (keys keyColumns) encode(batches []frame.Batch) (encoded []keyBatch, err error) {
	for _, batch := range batches {
		k, keyed := keys[batch.Frame]
		if !keyed {
			continue
		}
		var columns []arrow.Array
		for _, place := range k.places {
			columns = append(columns, batch.Rows.Column(place))
		}
		var out bytes.Buffer
		rows := array.NewRecordBatch(k.Schema(), columns, batch.Rows.NumRows())
		stream := ipc.NewWriter(&out, ipc.WithSchema(rows.Schema()), ipc.WithLZ4())
		err = errors.Join(err, stream.Write(rows), stream.Close())
		rows.Release()
		encoded = append(encoded, keyBatch{batch.Frame, out.Bytes()})
	}
	return encoded, err
}

// checkKeys passes the keys that the parts have written through a spool, which finds those that come twice or are missing.
func (s *Shared) checkKeys(ctx context.Context, t *transfer, outline Outline) error {
	if t.openSpool == nil {
		return frame.Errorf(frame.ErrUsage, "%s cannot check keys without a temporary store: add connector.Spool(store.Spool())", s.target.Traits().Name)
	}
	spool, err := t.openSpool(ctx, "")
	if err != nil {
		return err
	}
	defer spool.Close(false) //nolint:errcheck // it holds nothing of worth
	keys, plan := keysOf(t.plan.Frames), frame.Plan{ID: t.plan.ID, Mode: frame.Create}
	for _, f := range t.plan.Frames {
		if k, keyed := keys[f.Name]; keyed {
			plan.Frames = append(plan.Frames, k.Frame)
		}
	}
	check, err := newTransfer(writtenKeys{folder: s.folder}, s.target, []Option{OnReject(func(r frame.Reject) error {
		return frame.Errorf(frame.ErrData, "in %q, %s: %s. When several machines write to %s, such a row cannot be set aside: "+
			"fix it, or copy on one machine", r.Frame, r.Origin, r.Reason, t.traits.Name)
	}, Unlimited)})
	if err != nil {
		return err
	}
	check.plan, check.scan = plan, check.scanOf(frame.Selection{}, plan.Frames)
	check.follow()
	check.losses, check.parts = &lossLedger{}, make([]frame.Part, outline.Parts[0]+outline.Parts[1])
	for i := range check.parts {
		if check.parts[i].ID = strconv.Itoa(i); i >= outline.Parts[0] {
			check.parts[i].Stage = frame.Edge.Stage()
		}
	}
	_, _, err = check.fillSpool(ctx, spool)
	return err
}

// writtenKeys reads the keys in the journals. A part's ID is its number. It can only be read.
type writtenKeys struct {
	frame.Source
	folder string
}

func (w writtenKeys) Read(_ context.Context, _ frame.Scan, part frame.Part, _ frame.Position) iter.Seq2[frame.Chunk, error] {
	number, _ := strconv.Atoi(part.ID)
	return kit.Stream(func(emit func(frame.Chunk) error) error {
		for e, err := range entriesOf(partDir(w.folder, number)) {
			for i := 0; i < len(e.Keys) && err == nil; i++ {
				err = e.Keys[i].decode(emit)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (k keyBatch) decode(emit func(frame.Chunk) error) error {
	stream, err := ipc.NewReader(bytes.NewReader(k.Rows))
	if err != nil {
		return err
	}
	defer stream.Release()
	for err == nil && stream.Next() {
		err = emit(frame.Chunk{Batches: []frame.Batch{{Frame: k.Frame, Rows: stream.RecordBatch()}}})
	}
	return errors.Join(err, stream.Err())
}
