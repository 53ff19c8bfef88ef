package neo4jsrc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// rowsAtOnce is how many rows a transaction best changes.
const rowsAtOnce = 5_000

// load writes each chunk in one transaction, with its cursor.
type load struct {
	state
	layout
	// asked is the plan as it was given.
	asked     frame.Plan
	reject    func(frame.Reject) error
	closed    atomic.Bool
	committed bool
	notes     []string
	directory directory
	planned   planned
	// maxDeleted is the most relationships that one transaction takes from the nodes that it deletes.
	maxDeleted atomic.Int64

	// Transactions share the gate until two of them clash, and from then on hold it alone.
	gate    sync.RWMutex
	clashed atomic.Bool
	// commits lets one transaction with relationships commit at a time: that is when Neo4j locks their nodes.
	commits turns
	// reported has, for each part, the rejects that earlier tries of a chunk have handed over.
	reported sync.Map
}

func (db *DB) newLoad(plan frame.Plan, reject func(frame.Reject) error) *load {
	l := &load{state: state{db, ofLoad, plan.ID}, layout: layout{plan: plan}, asked: plan, reject: reject, commits: make(turns, 1)}
	l.maxDeleted.Store(deletedAtOnce)
	return l
}

// Begin starts a load, or attaches to the unfinished one that has the plan's ID. Starting
// ends the unfinished loads that it supersedes, and creates the indexes that its writes need.
func (db *DB) Begin(ctx context.Context, plan frame.Plan, reject func(frame.Reject) error) (frame.Load, error) {
	l := db.newLoad(plan, reject)
	present, err := db.indexes(ctx)
	switch {
	case err != nil:
	case plan.Live:
		err = l.openFeed(ctx, plan, present)
	default:
		err = l.open(ctx, present)
	}
	if err != nil {
		l.directory.close()
		return nil, err
	}
	return l, nil
}

func (l *load) open(ctx context.Context, present []index) error {
	s, err := l.standing(ctx)
	switch isNew := errors.Is(err, kit.ErrEnded); {
	case err != nil && !isNew:
		return err
	case s.isDiscarded(), l.asked.Attach && !s.ready:
		return kit.ErrEnded
	case s.ready:
		l.layout, err = layoutOf(l.asked, s.choices, present)
		return err
	}
	if l.layout, err = layoutOf(l.asked, choices{}, present); err != nil {
		return err
	}
	if err = l.start(ctx, present); err != nil && ctx.Err() == nil && !errors.Is(err, frame.ErrUnavailable) {
		return errors.Join(err, l.discard(ctx, false))
	}
	return err
}

// start makes a load ready, which has written nothing yet.
func (l *load) start(ctx context.Context, present []index) error {
	if err := l.record(ctx, l.asked); err != nil {
		return err
	}
	if slices.ContainsFunc(present, func(i index) bool { return i.isOf(l.marks.id) }) { // of an earlier try, which may have had another slot
		if err := l.db.dropIndexes(ctx, l.marks.id); err != nil {
			return err
		}
	}
	if err := l.supersede(ctx, false); err != nil {
		return err
	}
	c, err := l.choose(ctx)
	if err == nil {
		l.layout, err = layoutOf(l.asked, c, present)
	}
	if err == nil {
		err = l.db.ensure(ctx, l.first)
	}
	if err == nil {
		err = l.noteSync(ctx, false)
	}
	if err == nil && l.untagged {
		err = l.directory.hold(ctx, l.db)
	}
	if err != nil {
		return err
	}
	return l.setReady(ctx, c)
}

func (l *load) choose(ctx context.Context) (c choices, err error) {
	if l.hidden {
		constraints, err := l.db.constraints(ctx)
		if c.Moved = movedTypes(l.asked, constraints); err != nil {
			return c, err
		}
	}
	c.Slot, err = l.takeSlot(ctx)
	return c, err
}

// BatchRows is less than the connector's default, as the server's collector copies all that an open transaction holds.
func (l *load) BatchRows() int { return rowsAtOnce }

func (l *load) Claim(ctx context.Context, parts ...string) ([]frame.Cursor, error) {
	return l.claim(ctx, parts...)
}

// Seal builds the indexes that only edges need.
func (l *load) Seal(ctx context.Context, stage int) error {
	if stage == frame.Vertex.Stage() {
		return l.db.ensure(ctx, l.sealed)
	}
	return ctx.Err()
}

// Commit swaps the graph of a replace in. It removes the helpers, and creates the indexes that were asked for.
func (l *load) Commit(ctx context.Context) (frame.Outcome, error) {
	s, err := l.standing(ctx)
	switch {
	case err != nil || s.phase == ended:
	case s.isDiscarded():
		err = kit.ErrEnded
	case l.hidden:
		err = l.swap(ctx, s.phase)
	default:
		err = l.finish(ctx, s.Counts)
	}
	if err == nil {
		if s, err = l.standing(ctx); err != nil && l.hidden {
			err = explainSwap(err, undecided)
		}
	}
	if err != nil {
		return frame.Outcome{}, err
	}
	l.committed = true
	notes := slices.Concat(l.plan.Notes, l.notes)
	for _, found := range l.unguarded {
		notes = append(notes, fmt.Sprintf("no uniqueness constraint was created, as %s is in its way", found.Index))
	}
	return frame.Outcome{Counts: s.Counts, Notes: notes}, nil
}

// finish commits a load whose rows show already.
func (l *load) finish(ctx context.Context, counts frame.Tally) error {
	err := l.db.dropIndexes(ctx, l.marks.id)
	if err == nil {
		err = l.removeHelpers(ctx, writing)
	}
	if err == nil {
		err = l.db.ensure(ctx, l.last)
	}
	if err == nil {
		err = l.noteSync(ctx, true)
	}
	if err == nil {
		err = l.db.transactSurely(ctx, func(tx transaction) error { return l.commitAs(tx, ended, counts) })
	}
	if errors.Is(err, errMovedOn) {
		if s, failed := l.standing(ctx); failed != nil || s.phase == ended { // by a commit whose reply was lost
			return failed
		}
	}
	return err
}

// removeHelpers removes what a load that does not swap has put on the user's rows, or all the rows of one that would have.
func (l *load) removeHelpers(ctx context.Context, during phase) error {
	if l.hidden {
		return l.sweep(ctx, during, deleting(l.tag), deleting(l.old), deleting(l.pages))
	}
	var changes []change
	for _, relationshipType := range l.marked {
		marked := "x." + helperKey + " = $mark"
		changes = append(changes, changeOf("()-[x:"+name(relationshipType)+"]->()", marked, "REMOVE x."+helperKey, params{"mark": l.marks.id}))
	}
	if untag := "REMOVE x:" + l.tag; l.helped || during == discarding {
		if !l.listed {
			untag += ", x." + helperKey
		}
		tagged := changeOf("(x:"+l.tag+")", "true", untag, nil)
		tagged.apart = true
		changes = append(changes, tagged, deleting(l.pages))
	}
	if err := l.removeStamps(ctx, during); err != nil {
		return err
	}
	return l.sweep(ctx, during, changes...)
}

// Abort removes the load's helpers and state. Its rows stay, unless they are a replace's.
func (l *load) Abort(ctx context.Context) error {
	if l.committed || l.closed.Swap(true) {
		return nil
	}
	defer l.directory.close()
	if l.plan.Live {
		return l.forget(ctx)
	}
	err := l.discard(ctx, false)
	if errors.Is(err, kit.ErrEnded) {
		err = nil
	}
	switch {
	case l.hidden && err != nil:
		return fmt.Errorf("the next such copy removes the hidden nodes that this one has left in Neo4j: %w", err)
	case l.hidden:
		return nil
	case err != nil:
		return fmt.Errorf("what was written so far stays in Neo4j, with temporary labels that the next such copy removes: %w", err)
	}
	return errors.New("what was written so far stays in Neo4j")
}

func (l *load) Close() error {
	if l.closed.Swap(true) {
		return nil
	}
	if l.directory.close(); !l.committed || l.plan.Live {
		return nil
	}
	return l.forget(context.Background())
}
