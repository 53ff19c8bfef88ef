package stream

import (
	"context"
	"errors"
	"slices"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/journal"
	"github.com/graphferry/graphferry/stream/internal/event"
	"github.com/graphferry/graphferry/stream/internal/mirror"
)

// take stores a batch in the mirror, and unless it is loading writes what that changes in the graph.
func (k *keeper) take(ctx context.Context, batch journal.Batch) error {
	if len(batch.Next) == 0 {
		return nil
	}
	k.tried, k.untried = len(batch.Messages), true
	next := k.at.moved(batch.Next)
	events, bad, err := k.readEvents(batch.Messages, &next)
	rows := make([][]event.Row, len(k.tables))
	for i := 0; i < len(k.tables) && err == nil; i++ {
		rows[i], err = k.tables[i].Fold(events[i], k.recaller(ctx, i))
	}
	if err == nil && !k.at.Loading {
		var misfits []journal.DeadLetter
		misfits, err = k.judgeInStep(ctx, rows)
		bad = append(bad, misfits...)
	}
	judged := mapped{Batch: batch, mapping: k.mapping, bad: bad}
	if err == nil {
		err = k.setAside(ctx, judged)
	}
	if err != nil {
		return err
	}
	count := int64(len(batch.Messages))
	messages := frame.Counts{Produced: count, Written: count - int64(len(bad)), Rejected: int64(len(bad))}
	if err := k.step(ctx, changesTo(rows), next, messages); err != nil {
		return err
	}
	k.writes++
	k.committed(judged)
	if err := k.rows.Tidy(ctx); err != nil || k.at.Loading {
		return err
	}
	return k.checkDrift()
}

// readEvents sorts messages by table, and notes in the bookmark what they say beyond their rows.
func (k *keeper) readEvents(messages []journal.Message, next *bookmark) (events [][]event.Event, bad []journal.DeadLetter, err error) {
	events = make([][]event.Event, len(k.tables))
	for _, m := range messages {
		at := k.tableOf(m.Topic)
		e, err := k.tables[at].Read(m)
		if err != nil {
			bad = append(bad, journal.DeadLetter{Message: m, Reason: err.Error()})
		} else if e.At >= next.Latest && !m.Tombstone() {
			next.Latest, next.Snapshot = e.At, e.Snapshot
		}
		switch {
		case e.Truncates && !next.Loading:
			return nil, nil, journal.Stale("the table of topic %s was truncated", m.Topic)
		case e.Truncates:
			next.Topics[m.Topic].Cuts[m.Partition] = event.Cut{Offset: m.Offset, At: e.At}
		case e.ID != "":
			events[at] = append(events[at], e)
		}
	}
	return events, bad, nil
}

func (k *keeper) recaller(ctx context.Context, table int) event.Recall {
	return func(ids []string, whole bool) (rows []event.Row, _ error) {
		if len(ids) == 0 {
			return nil, nil
		}
		columns := event.Placing
		if whole {
			columns = event.Whole
		}
		for batch, err := range k.rows.Recall(ctx, table, ids, columns) {
			if err != nil {
				return nil, err
			}
			rows = append(rows, k.tables[table].Rows(batch)...)
		}
		return rows, nil
	}
}

func changesTo(rows [][]event.Row) []mirror.Change {
	changes := make([]mirror.Change, len(rows))
	for i, own := range rows {
		for _, r := range own {
			changes[i].IDs = append(changes[i].IDs, r.ID)
		}
		changes[i].Rows = []frame.Chunk{event.Chunk(own)}
	}
	return changes
}

// judgeInStep judges the rows of each table, and takes up what the mapping has learned from them.
func (k *keeper) judgeInStep(ctx context.Context, rows [][]event.Row) (bad []journal.DeadLetter, err error) {
	before := k.mapping
	for i := 0; i < len(rows) && err == nil; i++ {
		var own []journal.DeadLetter
		own, err = k.judge(ctx, i, rows[i], true)
		bad = append(bad, own...)
	}
	switch {
	case k.mapping == before:
		return bad, err
	case err != nil:
		k.mapping = before
		return nil, err
	case !k.mapping.Extends(before):
		k.mapping = before
		return nil, journal.Stale("a column has another type now, or a label or relationship type another name")
	}
	if err = k.begin(ctx); err == nil {
		k.rows, err = k.rows.Under(ctx, event.Rules{Mapping: k.mapping}, k.memo.Synced.Shared)
	}
	return bad, err
}

// judge gives each row of a table its record, or else sets it aside. It lists those that had not been set aside before.
func (k *keeper) judge(ctx context.Context, table int, rows []event.Row, learn bool) (bad []journal.DeadLetter, err error) {
	t, reasons := k.tables[table], map[int]string{}
	for i := range rows {
		r := &rows[i]
		err := k.at.Topics[t.Name].Cuts.Apply(r)
		if r.Record = ""; err == nil && r.IsRow() {
			r.Record, err = t.Record(*r)
		}
		if err != nil {
			reasons[i] = err.Error()
		}
	}
	var records journal.Batch
	var places []int
	refusals := map[*event.Layout]error{}
	for i, r := range rows {
		if _, met := refusals[r.Layout]; r.Record != "" && !met {
			refusals[r.Layout] = k.declare(t.Name, r.Layout.Types)
		}
		if err := refusals[r.Layout]; r.Record != "" && err != nil {
			reasons[i] = err.Error()
		} else if r.Record != "" {
			records.Messages, places = append(records.Messages, r.AsMessage()), append(places, i)
		}
	}
	var m mapped
	if learn {
		m, err = k.learnAndMap(ctx, records)
	} else {
		m, err = mapBatch(k.mapping, records)
	}
	if m.release(); err != nil {
		return nil, err
	}
	for at, misfits := 0, m.bad; len(misfits) > 0; at++ { // which are in order
		if own := records.Messages[at]; own.Partition == misfits[0].Partition && own.Offset == misfits[0].Offset {
			reasons[places[at]], misfits = misfits[0].Reason, misfits[1:]
		}
	}
	return setRowsAside(rows, reasons), nil
}

func setRowsAside(rows []event.Row, reasons map[int]string) (bad []journal.DeadLetter) {
	for i := range rows {
		reason, misfit := reasons[i]
		if misfit && !rows[i].Aside {
			bad = append(bad, journal.DeadLetter{Message: rows[i].Message, Reason: reason})
		}
		if misfit {
			rows[i].Record, rows[i].Aside = "", true
		} else if rows[i].IsRow() {
			rows[i].Aside = false
		}
	}
	return bad
}

// step has the mirror take some changes, and the target their outcome.
func (k *keeper) step(ctx context.Context, changes []mirror.Change, next bookmark, messages frame.Counts) error {
	var d mirror.Difference
	var err error
	if k.at.Loading {
		err = k.rows.Keep(ctx, changes)
	} else {
		d, err = k.rows.Step(ctx, changes)
	}
	if err != nil {
		return err
	}
	for i, batch := range d.Batches {
		d.Batches[i].Frame = k.names[batch.Frame]
	}
	losses, err := connector.Losses(k.target.Traits(), k.plan.Frames, k.AllowLoss, d.Batches)
	if next.standing = standingAfter(k.rows, d); err == nil {
		err = k.commit(ctx, next, d.Batches, messages)
	}
	refused := slices.ContainsFunc([]error{frame.ErrData, frame.ErrLoss, frame.ErrNotFound}, func(kind error) bool { return errors.Is(err, kind) })
	if refused && !k.at.Loading {
		return journal.Stale("%s has refused a change: %s", k.target.Traits().Name, err)
	} else if err != nil {
		return err
	}
	k.losses = addLosses(k.losses, losses)
	for name, counts := range d.Counts {
		countChanges(k.done, k.names[name], counts)
	}
	for name, counts := range k.cursor.Counts {
		if _, own := frame.Find(k.plan.Frames, name); !own && name != messagesTally {
			countChanges(k.done, name, frame.Counts{Deleted: counts.Deleted})
		}
	}
	return nil
}
