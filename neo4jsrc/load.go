package neo4jsrc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/arrange"
)

// An unfinished load keeps one node with its plan, and one for each part with its cursor.
const (
	stateLabel  = "_Graphferry"
	stateFormat = 1
	matchLoad   = "MATCH (load:" + stateLabel + " {plan_id: $load}) "
	matchCursor = "MATCH (part:" + stateLabel + " {cursor_of: $load, part: $part}) "
)

// load writes each chunk in one transaction, with its cursor.
type load struct {
	db     *DB
	reject func(frame.Reject) error
	layout
	ended atomic.Bool

	// Transactions share the gate until two of them clash, and from then on hold it alone.
	gate    sync.RWMutex
	clashed atomic.Bool
	// commits lets one transaction with relationships commit at a time: that is when Neo4j locks their nodes.
	commits turns
	// reported has, for each part, the rejects that earlier tries of a chunk have handed over.
	reported sync.Map
}

// Unfinished lists the plans of the loads that have left their state in the database.
func (db *DB) Unfinished(ctx context.Context, _ string) ([]frame.Plan, error) {
	r, err := db.do(ctx, "MATCH (load:"+stateLabel+") WHERE load.plan_id IS NOT NULL RETURN load.format, load.plan", nil)
	plans := make([]frame.Plan, len(r.rows))
	for i, row := range r.rows {
		if text, _ := row[1].(string); row[0] != int64(stateFormat) || json.Unmarshal([]byte(text), &plans[i]) != nil {
			return nil, frame.Errorf(frame.ErrUnsupported, "Neo4j holds an unfinished load from another version of graphferry: finish it with that, or delete the nodes of %s", stateLabel)
		}
	}
	return plans, err
}

// Begin starts a load, or attaches to the unfinished one that has the plan's ID. Starting
// ends the unfinished loads that it supersedes, deletes what it replaces, and creates the constraints.
func (db *DB) Begin(ctx context.Context, plan frame.Plan, reject func(frame.Reject) error) (frame.Load, error) {
	present, err := db.indexes(ctx)
	if err != nil {
		return nil, err
	}
	l := &load{db: db, reject: reject, commits: make(turns, 1)}
	if l.layout, err = layoutOf(plan, present); err != nil {
		return nil, err
	}
	text, err := json.Marshal(plan)
	if err != nil {
		return nil, err
	}
	r, err := db.do(ctx, "MERGE (load:"+stateLabel+" {plan_id: $load}) ON CREATE SET load.format = $format, load.plan = $plan RETURN load.ready",
		params{"load": plan.ID, "format": stateFormat, "plan": string(text)})
	if err == nil && r.rows[0][0] != true {
		if err = l.makeReady(ctx, present); err != nil && ctx.Err() == nil && !errors.Is(err, frame.ErrUnavailable) {
			err = errors.Join(err, l.discard(ctx))
		}
	}
	if err != nil {
		return nil, err
	}
	return l, nil
}

func (l *load) makeReady(ctx context.Context, present []index) error {
	others, err := l.db.Unfinished(ctx, "")
	for _, plan := range others {
		other := &load{db: l.db}
		other.layout, _ = layoutOf(plan, present) // which fails only for a load that could not be attached to either
		// Two loads that put helpers on the same nodes would overwrite each other's.
		inTheWay := !l.plan.Mode.Keeps() || l.helped && other.helped || plan.Origin == l.plan.Origin
		if err == nil && plan.ID != l.plan.ID && inTheWay && arrange.Supersedes(l.plan, plan) {
			err = other.discard(ctx)
		}
	}
	if err == nil && l.plan.Mode == frame.Replace {
		err = l.db.clear(ctx, l.plan)
	}
	if err == nil {
		err = l.db.ensure(ctx, l.first)
	}
	if err == nil {
		_, err = l.db.do(ctx, matchLoad+"SET load.ready = true", params{"load": l.plan.ID})
	}
	return err
}

var errEnded = frame.Errorf(frame.ErrConflict, "the load has ended, or another has taken its place")

func (l *load) Claim(ctx context.Context, part frame.Part) (at frame.Cursor, err error) {
	at.Part = part.ID
	err = l.db.transact(ctx, nil, func(tx transaction) error {
		// Each write locks its node, so that the MERGE runs alone and the read sees any commit in flight.
		r, err := tx.run(matchLoad+"SET load.ready = true MERGE (part:"+stateLabel+" {cursor_of: $load, part: $part}) "+
			"SET part.claim = coalesce(part.claim, 0) + 1 RETURN part.claim, part.cursor", params{"load": l.plan.ID, "part": part.ID})
		if err != nil {
			return err
		} else if len(r.rows) == 0 {
			return errEnded
		}
		if text, stored := r.rows[0][1].(string); stored {
			err = json.Unmarshal([]byte(text), &at)
		}
		at.Claim = r.rows[0][0].(int64)
		return err
	})
	return at, err
}

// moveCursor stores a part's next cursor, unless the stored one is no longer from.
func (l *load) moveCursor(tx transaction, from, to frame.Cursor) error {
	text, err := json.Marshal(to)
	if err != nil {
		return err
	}
	r, err := tx.run(matchCursor+"SET part.chunks = coalesce(part.chunks, 0) + 1, part.cursor = $cursor RETURN part.claim, part.chunks",
		params{"load": l.plan.ID, "part": from.Part, "cursor": string(text)})
	if err == nil && (len(r.rows) != 1 || r.rows[0][0] != from.Claim || r.rows[0][1] != to.Chunks) {
		return frame.Errorf(frame.ErrConflict, "part %s was taken over by another writer, or its load has ended", from.Part)
	}
	return err
}

// Seal builds the helper index of a spooled load, which is quicker at once than a node at a time.
func (l *load) Seal(ctx context.Context, stage int) error {
	if stage == frame.Vertex.Stage() && l.helped {
		return l.db.ensure(ctx, []index{l.helperIndex()})
	}
	return ctx.Err()
}

// Commit removes the helpers, creates the indexes that were asked for, and forgets the load.
func (l *load) Commit(ctx context.Context) (frame.Outcome, error) {
	outcome := frame.Outcome{Counts: frame.Tally{}, Notes: slices.Concat(l.plan.Notes, l.notes)}
	r, err := l.db.do(ctx, matchLoad+"OPTIONAL MATCH (part:"+stateLabel+" {cursor_of: $load}) RETURN part.cursor", params{"load": l.plan.ID})
	if err == nil && len(r.rows) == 0 {
		err = errEnded
	}
	for _, row := range r.rows {
		var at frame.Cursor
		if text, stored := row[0].(string); stored {
			err = errors.Join(err, json.Unmarshal([]byte(text), &at))
		}
		for name, counts := range at.Counts {
			outcome.Counts.Add(name, counts)
		}
	}
	if err == nil {
		err = l.removeHelpers(ctx)
	}
	if err == nil {
		err = l.db.ensure(ctx, l.last)
	}
	if err == nil {
		err = l.forget(ctx)
	}
	if err != nil {
		return frame.Outcome{}, err
	}
	return outcome, l.Close()
}

func (l *load) removeHelpers(ctx context.Context) (err error) {
	for _, relationshipType := range l.marked {
		// The index is gone only once no mark is left, and it may never have been built.
		if err = l.db.ensure(ctx, []index{l.markIndex(relationshipType)}); err != nil {
			return err
		}
		match := fmt.Sprintf("MATCH ()-[x:%s]->() USING INDEX x:%[1]s(%s) WHERE x.%[2]s = $tag", name(relationshipType), helperKey)
		if err = l.db.drain(ctx, match, "REMOVE x."+helperKey, params{"tag": l.tag}); err != nil {
			return err
		}
	}
	if err = l.db.dropIndexes(ctx, l.tag); err == nil && l.helped {
		err = l.db.drain(ctx, "MATCH (x:"+l.tag+")", "REMOVE x:"+l.tag+", x."+helperKey, nil)
	}
	return err
}

func (l *load) forget(ctx context.Context) error {
	_, err := l.db.do(ctx, "MATCH (x:"+stateLabel+") WHERE $load IN [x.plan_id, x.cursor_of] DELETE x", params{"load": l.plan.ID})
	return err
}

// discard takes away all that is the load's own. The plan goes last, so that a later load can finish that.
func (l *load) discard(ctx context.Context) error {
	_, err := l.db.do(ctx, "MATCH (part:"+stateLabel+" {cursor_of: $load}) SET part.claim = part.claim + 1", params{"load": l.plan.ID})
	if err == nil {
		err = l.removeHelpers(ctx)
	}
	if err == nil {
		err = l.forget(ctx)
	}
	return err
}

// Abort removes the load's helpers and state. The rows that it wrote stay.
func (l *load) Abort(ctx context.Context) error {
	if l.ended.Swap(true) {
		return nil
	}
	if err := l.discard(ctx); err != nil {
		return fmt.Errorf("what was written so far stays in Neo4j, with helper labels that the next such copy removes: %w", err)
	}
	return errors.New("what was written so far stays in Neo4j")
}

func (l *load) Close() error {
	l.ended.Store(true)
	return nil
}
