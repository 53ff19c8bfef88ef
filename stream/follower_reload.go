package stream

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/journal"
	"github.com/graphferry/graphferry/stream/internal/mirror"
)

// reload reads all rows into the mirror, and syncs the target with that. The target has no place in the log meanwhile.
func (f *follower) reload(ctx context.Context, cause error) (err error) {
	var held bool
	defer func() {
		if err != nil && (held || f.known && !errors.Is(err, frame.ErrUnavailable)) {
			f.release(ctx)
		}
	}()
	own := f.memo.Followed
	if f.memo.Shape, own.Makes, err = f.check(ctx); err != nil {
		return err
	}
	if f.known {
		f.note("all rows are read again, as %s", cause)
	} else if own.Makes != "" {
		f.note("this creates %s. The server then keeps its log until this stream has read it, so if you give the stream up, "+
			"run graphferry stream drop %s, with this command's source as --source and its target as --target", own.Makes, f.status.Name)
	}
	own.Database, own.Recipe, own.synced = f.db.Name(), "", synced{}
	f.mirror = mirror.New(f.space, f.rules, nil, f.mirrorLimits())
	if err := f.begin(ctx, nil); err != nil {
		return err
	}
	first := !f.known
	f.known, held = true, true
	at, err := f.fill(ctx)
	if err == nil {
		err = f.sync(ctx, at)
	}
	if err != nil && first && ctx.Err() == nil && !errors.Is(err, frame.ErrUnavailable) && f.load != nil {
		f.known = f.load.Abort(ctx) != nil // a stream that has never loaded a row leaves nothing behind
	}
	return err
}

// release has the server keep no log for a stream that has to read all rows anyway.
func (f *follower) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if f.watcher != nil {
		f.watcher.Close()
	}
	if _, err := f.db.Unwatch(ctx, f.memo.Followed.Slot); err != nil && f.memo.Followed.Makes != "" {
		f.note("the server still has %s, until the stream runs again or is dropped", f.memo.Followed.Makes)
	}
}

func (f *follower) fill(ctx context.Context) (journal.Place, error) {
	if err := f.write(ctx, place{}, nil, 0); err != nil {
		return journal.Place{}, err
	}
	f.status.Outage, f.status.Loading, f.status.Loaded = nil, true, 0
	f.tell()
	moment, err := f.watcher.Restart(ctx)
	if err != nil {
		return journal.Place{}, err
	}
	defer moment.Close()
	read := func(table int) iter.Seq2[frame.Chunk, error] {
		return func(yield func(frame.Chunk, error) bool) {
			for chunk, err := range moment.Read(ctx, table, nil) {
				f.status.Loaded += int64(chunk.Rows())
				if f.tell(); !yield(chunk, err) {
					return
				}
			}
		}
	}
	return moment.Place, f.mirror.Fill(ctx, read, f.reject)
}

func (f *follower) sync(ctx context.Context, at journal.Place) error {
	own, request := f.memo.Followed, connector.DefaultRequest()
	request.Selection = f.selection()
	report, settled, err := f.syncWith(ctx, f.mirror, own.Source, f.target,
		connector.With(request), connector.ForStream(f.status.Name), connector.OnReject(f.reject, connector.Unlimited))
	if err != nil {
		return err
	}
	for _, change := range report.Changes {
		f.count(change.Frame, frame.Counts{Written: change.Added, Changed: change.Changed, Deleted: change.Deleted, Unchanged: change.Unchanged})
	}
	for _, text := range report.Notes {
		f.note("%s", text)
	}
	own.Recipe, own.synced, f.report.Losses = f.recipe(), settled, addLosses(f.report.Losses, report.Losses)
	if err := f.begin(ctx, f.rules.Frames()); err != nil {
		return err
	}
	f.status.Loading = false
	return f.write(ctx, place{standing{Mark: f.mirror.Mark()}, at}, nil, 0)
}

// reject sets a row aside, or stops the stream. The row is read again once it is mended, as that is a change.
func (f *follower) reject(r frame.Reject) error {
	f.rows.Rejected++
	if limit := f.rejectLimit(); limit != connector.Unlimited && f.rows.Rejected > limit {
		f.rows.Rejected--
		advice := "fix it in the source. With --max-rejects such rows are set aside, and their vertices and edges are deleted"
		if limit > 0 {
			advice = fmt.Sprintf("that is more than the %d that --max-rejects allows", limit)
		}
		return frame.Errorf(frame.ErrData, "%s: %s; %s", r.Origin, r.Reason, advice)
	}
	f.count(r.Frame, frame.Counts{Rejected: 1})
	f.status.LastReject = r.Origin + ": " + r.Reason
	_, err := f.DeadLetters.Write(kit.RejectLine(r, f.rules.Frames()))
	return err
}
