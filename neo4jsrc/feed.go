package neo4jsrc

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// feedNames keeps two processes from each making a node for one feed.
var feedNames = index{Index: frame.Index{On: stateLabel, Properties: []string{"feed"}, Unique: true}, name: "graphferry_feeds"}

// openFeed creates the constraints and indexes that a stream's plan needs, and stores the plan. The
// stream is known to its parts by a token, so that one which is dropped and made again is another.
func (l *load) openFeed(ctx context.Context, plan frame.Plan, present []index) (err error) {
	text, err := json.Marshal(plan)
	if err != nil {
		return err
	}
	node := "(plan:" + stateLabel + " {feed: $name}) "
	cypher := "MATCH " + node
	if !plan.Attach {
		cypher = "MERGE " + node + "ON CREATE SET plan.token = $token SET plan.format = $format, plan.plan = $plan "
		if l.layout, err = feedLayout(plan, present); err != nil {
			return err
		}
		if err := l.db.ensure(ctx, slices.Concat([]index{feedNames}, l.first, l.last)); err != nil {
			return err
		}
	}
	r, err := l.db.do(ctx, cypher+"RETURN plan.token", params{"name": plan.ID, "token": rand.Text(), "format": feedFormat, "plan": string(text)})
	if err != nil || len(r.rows) == 0 {
		return cmp.Or(err, kit.ErrEnded)
	}
	l.state = state{l.db, ofFeed, r.rows[0][0].(string)}
	return nil
}

// feedLayout refuses a plan whose nodes could be doubled, or would keep their helpers for good.
func feedLayout(plan frame.Plan, present []index) (layout, error) {
	l, err := layoutOf(plan, choices{}, present)
	switch {
	case err != nil:
	case l.helped:
		err = frame.Errorf(frame.ErrUsage,
			"a stream's edges find their source and target nodes by key, so each of those needs a label and a key of its own")
	case len(l.unguarded) > 0:
		err = frame.Errorf(frame.ErrConflict, "a stream needs a uniqueness constraint where Neo4j has %s: "+
			"run DROP INDEX %s, and the constraint will take its place", l.unguarded[0].Index, name(l.unguarded[0].name))
	}
	return l, err
}

// writeLive takes a round trip for each batch, and three or four more. After a deadlock, each write locks its nodes first.
func (l *load) writeLive(ctx context.Context, next []frame.Cursor, batches []frame.Batch) (stored []frame.Cursor, err error) {
	tries := 0
	err = l.db.transactCalmly(ctx, func(tx transaction) error {
		stored = kit.Counted(next, nil)
		w := l.newWriter(tx, stored[0].Counts)
		if err := w.offerIDs(batches); err != nil {
			return err
		}
		if tries++; tries > 1 || l.clashed.Load() {
			l.clashed.Store(true)
			if err := w.lockNodes(batches); err != nil {
				return err
			}
		}
		if err := w.writeAll(batches); err != nil {
			return err
		}
		return w.conclude(stored)
	})
	return stored, err
}

// manyToSeek is how many edges a write must have, and how many nodes the graph, for ends to be found by id.
var manyToSeek int64 = 1000

// offerIDs has a large write note the ids of the nodes that it merges, as its edges find those several times as fast as keys.
// In a small graph the server would plan to scan all nodes for each id, and the write's own are among them.
func (w *writer) offerIDs(batches []frame.Batch) error {
	var edges int64
	for _, batch := range batches {
		if w.frames[batch.Frame].Kind == frame.Edge {
			edges += batch.Rows.NumRows()
		}
	}
	if edges < manyToSeek {
		return nil
	}
	r, err := w.tx.run(touch, nil)
	if err == nil && r.rows[0][0].(int64) >= manyToSeek {
		w.merged = map[nodeName]int64{}
	}
	return err
}

// lockNodes locks the nodes that batches name, in the order that mergeNodes keeps to. Edges
// would lock those of their ends that no batch of vertices has in any order.
func (w *writer) lockNodes(batches []frame.Batch) error {
	keys := map[string][][]any{}
	for _, batch := range batches {
		w.take(batch)
		named := w.t.ends
		if w.t.Kind == frame.Vertex && slices.Equal(w.t.known, w.t.key) {
			named = []end{{target: w.t, fields: w.t.key}}
		}
		for row := range int(batch.Rows.NumRows()) {
			for _, e := range named {
				keys[e.Name] = append(keys[e.Name], w.values(row, e.fields))
			}
		}
	}
	for _, vertices := range slices.Sorted(maps.Keys(keys)) {
		f := w.frames[vertices].byKey()
		sortByKey(keys[vertices], func(key []any) []any { return key })
		columns := make([]any, len(f.properties))
		for i := range columns {
			columns[i] = each(keys[vertices], func(key []any) any { return toBolt(key[i]) })
		}
		// Setting a label locks its node, even if that has it.
		if _, err := w.unwind(f.match("n", 0)+"SET n:"+name(f.label), len(keys[vertices]), columns); err != nil {
			return err
		}
	}
	return nil
}
