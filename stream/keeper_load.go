package stream

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/stream/internal/event"
)

func (k *keeper) hasLoaded() bool {
	for p, extent := range k.ends {
		if k.at.Topics[p.Topic].Offsets[p.Number].Next < extent.End {
			return false
		}
	}
	return true
}

// settle makes the graph of all the mirror's rows, and syncs the target with it. While there is no graph to make, it goes on loading.
func (k *keeper) settle(ctx context.Context) error {
	if early, err := k.isEarly(ctx); err != nil {
		return err
	} else if early && k.Follow {
		k.note("the graph stays as it is until Debezium has finished its snapshot")
		return nil
	} else if early {
		return frame.Errorf(frame.ErrConflict, "Debezium has not finished its snapshot, so the graph would lose the rows that are yet to come. "+
			"Nothing was changed: run this again later. If the snapshot is complete, add --max-deletes unlimited")
	}
	k.show(ctx)
	if err := k.learnAll(ctx); err != nil {
		return err
	} else if err := k.remake(ctx); err != nil {
		return err
	} else if len(k.mapping.Frames()) == 0 {
		k.note("the topics have given no vertex yet, and until they do the graph stays as it is")
		return k.commit(ctx, k.at, nil, frame.Counts{})
	}
	return k.sync(ctx)
}

// isEarly reports whether a sync now would take from a graph that is there the rows that a snapshot has not reached.
func (k *keeper) isEarly(ctx context.Context) (bool, error) {
	if !k.at.Snapshot || k.MaxDeletes == frame.AnyDeletes { // and not Force, which it takes to take a graph over
		return false, nil
	}
	expect := connector.Expect(k.target, k.Namespace)
	for _, f := range k.model.Outline() {
		if there, err := expect.Of(ctx, frame.Frame{Name: f.Name, Kind: f.Kind}); err != nil || len(there) > 0 {
			return true, err
		}
	}
	return false, nil
}

func (k *keeper) learnAll(ctx context.Context) error {
	for i, t := range k.tables {
		var defaulted []string
		for batch, err := range k.rows.All(ctx, i) {
			if err != nil {
				return err
			}
			rows := t.Rows(batch)
			if _, err := k.judge(ctx, i, rows, true); err != nil {
				return err
			}
			if at := slices.IndexFunc(rows, event.Row.IsRow); at >= 0 {
				defaulted = rows[at].Layout.Defaulted
			}
		}
		if defaulted != nil {
			k.note("in topic %s, a null of %s arrives as the column's default, unless Debezium's converter has replace.null.with.default=false, "+
				"or for Avro ignore.default.for.nullables=true", t.Name, kit.Some(defaulted))
		}
	}
	return nil
}

// remake reads each row as the model now does.
func (k *keeper) remake(ctx context.Context) (err error) {
	if k.rows, err = k.rows.Under(ctx, event.Rules{Mapping: k.mapping}, nil); err != nil {
		return err
	}
	var aside int64
	err = k.rows.Remake(ctx, func(table int, batch arrow.RecordBatch) (frame.Chunk, error) {
		rows := k.tables[table].Rows(batch)
		bad, err := k.judge(ctx, table, rows, false)
		judged := mapped{mapping: k.mapping, bad: bad}
		if err == nil {
			err = k.setAside(ctx, judged)
		}
		if err == nil {
			k.committed(judged)
			k.done.Add(messagesTally, frame.Counts{Rejected: int64(len(bad))})
			aside += int64(len(bad))
		}
		return event.Chunk(rows), err
	})
	if err != nil { // and they are met again
		k.done.Add(messagesTally, frame.Counts{Rejected: -aside})
	} else {
		k.late += aside
	}
	return err
}

func (k *keeper) sync(ctx context.Context) error {
	report, settled, err := k.syncWith(ctx, k.rows, "the topics of the stream "+k.status.Name, k.target,
		connector.ForStream(k.status.Name), connector.OnReject(k.reject, connector.Unlimited))
	if err != nil {
		return err
	}
	for _, c := range report.Changes {
		countChanges(k.done, c.Frame, frame.Counts{Written: c.Added, Changed: c.Changed, Deleted: c.Deleted, Unchanged: c.Unchanged})
	}
	for _, text := range report.Notes {
		k.note("%s", text)
	}
	next := k.at
	k.memo.Synced, k.losses = &settled, addLosses(k.losses, report.Losses)
	if err := k.begin(ctx); err != nil {
		return err
	} else if k.rows, err = k.rows.Under(ctx, event.Rules{Mapping: k.mapping}, settled.Shared); err != nil {
		return err
	}
	next.Loading, next.standing = false, standing{Mark: k.rows.Mark()}
	if err := k.commit(ctx, next, nil, frame.Counts{}); err != nil {
		return err
	}
	k.show(ctx)
	return nil
}

// reject sets aside a vertex or an edge that the target cannot store, or stops the stream.
func (k *keeper) reject(r frame.Reject) error {
	limit := k.rejectLimit()
	if limit != connector.Unlimited && k.done[messagesTally].Rejected >= limit || k.DeadLetters == nil {
		return frame.Errorf(frame.ErrData, "%s: %s; fix it in the source, or set such rows aside with a higher --max-rejects", r.Origin, r.Reason)
	}
	k.done.Add(messagesTally, frame.Counts{Rejected: 1})
	countChanges(k.done, r.Frame, frame.Counts{Rejected: 1})
	k.late, k.status.LastReject = k.late+1, r.Origin+": "+r.Reason
	if _, err := k.DeadLetters.Write(kit.RejectLine(r, k.mapping.Frames())); err != nil {
		return fmt.Errorf("saving a rejected row: %w", err)
	}
	return nil
}
