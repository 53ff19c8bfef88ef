package sqldb

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// feed publishes each write as a small load: it stages the rows, takes its turn, and merges them
// into their tables. It keeps a connection, as its staging tables are temporary where they can be.
type feed struct {
	// ownTables has the cursors.
	ownTables
	plan frame.Plan
	// placement and staging were worked out when the catalog's rows were as recorded.
	placement *placement
	staging   *load
	recorded  string

	conn   *connection
	closed bool
	// unfit is why the feed cannot be written to.
	unfit error
}

// arrange works out where the feed's frames go.
func (f *feed) arrange(s session) error {
	c, err := s.catalog(f.in)
	if err != nil {
		return err
	}
	p, err := s.arrange(f.plan, c)
	if err != nil {
		return err
	}
	// Staging tables are named after their types, so that writers of the same frames can share them.
	staging := &load{ownTables: f.ownTables, plan: f.plan, targets: p.targets}
	staging.prefix += fmt.Sprintf("%.4x_", sha256.Sum256(fmt.Append(fmt.Append(nil, staging.createStaging("")), staging.copiedTypes()...)))
	if f.dialect.Temporary != "" {
		staging.in = ""
	}
	f.placement, f.staging = p, staging
	return nil
}

// follow arranges the feed anew if another process has changed a frame, as by giving a property a further type.
func (f *feed) follow(s session) (err error) {
	var rows textRows
	if slices.Contains(f.placement.catalog.internal, catalogTable) {
		names := f.qualified("", catalogColumns)
		own := mapped(f.plan.Frames, func(one frame.Frame) any { return one.Name })
		catalog := f.dialect.Quote(f.in, catalogTable)
		rows, err = s.rows(fmt.Sprintf("SELECT %s FROM %s WHERE %s IN (%s)", names[2], catalog, names[0], placeholders(len(own))), own...)
	}
	recorded := "frames " + strings.Join(slices.Sorted(slices.Values(rows.Column(0))), "")
	if err != nil || recorded == f.recorded {
		return err
	}
	now := &feed{ownTables: f.ownTables, plan: f.plan}
	if err := now.arrange(s); err != nil {
		return err
	}
	for _, t := range now.placement.targets {
		if t.table == nil || !t.Plain && !within(t.Result.ColumnNames(), t.Old.ColumnNames()) || now.staging.prefix != f.staging.prefix {
			return frame.Errorf(frame.ErrNotFound, "table %q was dropped or changed while the stream ran: start the stream again", t.Loaded.Name)
		}
	}
	f.placement, f.staging, f.recorded = now.placement, now.staging, recorded
	return nil
}

func (f *feed) publication(s session) *publication {
	p := &publication{session: s, placement: f.placement, load: f.staging, plan: f.plan}
	p.startMerging()
	return p
}

// transact does work in a transaction on the feed's connection, and makes that first if need be.
func (f *feed) transact(ctx context.Context, work func(session) error) (err error) {
	if f.closed {
		return frame.Errorf(frame.ErrUsage, "the stream is closed")
	} else if f.unfit != nil {
		return f.unfit
	}
	defer f.alone()()
	if f.conn == nil {
		err = f.connect(ctx)
	}
	if s := (session{f.DB, ctx, f.conn}); err == nil {
		err = s.transact(func() error { return work(s) }, s.conn.Commit)
	}
	if err = classify(f.dialect, err); err != nil && !errors.Is(err, frame.ErrData) && f.conn != nil {
		f.release(f.conn, err)
		f.conn = nil
	}
	return err
}

func (f *feed) connect(ctx context.Context) error {
	conn, err := f.acquire(ctx)
	if err != nil {
		return err
	}
	d := f.dialect
	statements := d.FeedSession
	if d.Temporary != "" {
		statements = slices.Concat(statements, each("%s "+d.TemporaryOptions, f.staging.createStaging(d.Temporary)))
	}
	if err := classify(d, session{f.DB, ctx, conn}.script(statements...)); err != nil {
		f.release(conn, err)
		return fmt.Errorf("making a stream's temporary tables: %w", err)
	}
	f.conn = conn
	return nil
}

func (f *feed) Claim(ctx context.Context, parts ...string) (claimed []frame.Cursor, err error) {
	err = f.transact(ctx, func(s session) error {
		if err = s.takeTurn(f.in); err == nil {
			claimed, err = kit.ClaimEach(parts, func(part string) (frame.Cursor, error) { return f.claim(s, part) })
		}
		return err
	})
	if errors.Is(err, errGone) {
		return nil, frame.Errorf(frame.ErrConflict, "stream %q has been dropped", f.plan.ID)
	}
	return claimed, err
}

func (f *feed) Write(ctx context.Context, next []frame.Cursor, batches []frame.Batch) (stored []frame.Cursor, err error) {
	batches = slices.DeleteFunc(slices.Clone(batches), func(b frame.Batch) bool { return b.Rows.NumRows() == 0 })
	for _, batch := range batches {
		rest, rejects, err := f.staging.screen(batch, 0)
		if err != nil {
			return nil, err
		}
		if (frame.Chunk{Batches: []frame.Batch{rest}}).Release(); len(rejects) > 0 {
			return nil, frame.Errorf(frame.ErrData, "%s of %q cannot be stored: %s", rejects[0].Origin, batch.Frame, rejects[0].Reason)
		}
	}
	write := func(s session) error {
		stored, err = f.write(s, next, batches)
		return err
	}
	// A writer that takes no turns, such as a load, may have added a key just now, which a second try merges with.
	if err = f.transact(ctx, write); errors.Is(err, frame.ErrData) && fromDriver(err) {
		err = f.transact(ctx, write)
	}
	if err != nil {
		return nil, err
	}
	return stored, nil
}

func (f *feed) write(s session, next []frame.Cursor, batches []frame.Batch) ([]frame.Cursor, error) {
	steps := []func() error{
		func() error { return f.stage(s, batches) },
		func() error { return f.moveAll(s, next) },
	}
	if f.dialect.Temporary == "" {
		slices.Reverse(steps) // shared tables are used only in one's turn
	}
	if err := inOrder(steps...); err != nil || len(batches) == 0 {
		return slices.Clone(next), err
	}
	counts, err := f.merge(s, batches)
	if err != nil {
		return nil, err
	}
	stored := kit.Counted(next, counts)
	return stored, f.storeCursor(s, stored[0], stored[0].Chunks)
}

func (f *feed) stage(s session, batches []frame.Batch) error {
	for _, batch := range batches {
		if err := f.staging.insert(s, batch, 0); err != nil {
			return inTable(batch.Frame, err)
		}
	}
	return nil
}

// moveAll takes the feed's turn, and moves its cursors.
func (f *feed) moveAll(s session, next []frame.Cursor) error {
	err := s.takeTurn(f.in)
	for i := 0; i < len(next) && err == nil; i++ {
		err = f.moveCursor(s, next[i])
	}
	return err
}

// merge moves the staged rows into their tables.
func (f *feed) merge(s session, batches []frame.Batch) (frame.Tally, error) {
	if err := f.follow(s); err != nil {
		return nil, err
	}
	p := f.publication(s)
	var clearing []string
	for _, batch := range batches {
		t := p.targets.of(batch.Frame, batch.Op)
		t.Rows, clearing = batch.Rows.NumRows(), append(clearing, "DELETE FROM "+t.Staged)
	}
	if err := p.merging.Apply(); err != nil {
		return nil, err
	}
	return p.merging.Tally, s.script(clearing...)
}

// Seal and Commit have nothing to do, as each write has shown.
func (f *feed) Seal(ctx context.Context, _ int) error             { return ctx.Err() }
func (f *feed) Commit(ctx context.Context) (frame.Outcome, error) { return frame.Outcome{}, ctx.Err() }

// Abort drops the tables that the stream keeps for itself. Its rows stay.
func (f *feed) Abort(ctx context.Context) error {
	if f.closed {
		return nil
	}
	_ = f.Close() // which never fails
	defer f.alone()()
	return f.with(ctx, func(s session) error { return s.inTurn(f.in, f.discard, func(session) error { return nil }) })
}

// Close ends the feed's connection, and its temporary tables with it.
func (f *feed) Close() error {
	if f.conn != nil {
		f.conn.Close()
	}
	f.conn, f.closed = nil, true
	return nil
}
