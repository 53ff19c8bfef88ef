package neo4jsrc

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/graphferry/graphferry/frame"
)

const (
	// groupSize is how many ids the server looks up for one record. A record for each
	// row costs the client many times as much, and one for a whole batch may not fit the server's heap.
	groupSize = 100
	// largeValue is the size from which a row gets a record of its own. The server does
	// not count the values in a list against its limits, and would run out of heap.
	largeValue = 32 << 10
)

// lookup is the Cypher for the rows of some ids i.
type lookup struct {
	find, row string
	// isLarge is the condition for a row that is too large for a group, if any can be.
	isLarge string
}

// seeker looks rows up by their ids.
type seeker struct {
	db *DB
	lookup
	params params
	// size is the ids in a group.
	size int64
}

func (db *DB) seeker(q queries, l lookup) *seeker { return &seeker{db, l, q.params(), groupSize} }

// singly returns a seeker whose groups are of one id, however large its row.
func (s seeker) singly() *seeker {
	s.size, s.isLarge = 1, ""
	return &s
}

func (s *seeker) cypher(ids idSet) string {
	row := s.row
	if s.isLarge != "" {
		row = "CASE WHEN " + s.isLarge + " THEN false ELSE " + row + " END"
	}
	return "UNWIND $groups AS g CALL { WITH g " + ids.unwind() + " " + s.find + " RETURN collect(" + row + ") AS rows } RETURN g[-1], rows"
}

// seek visits the rows of each group of ids, in ascending order.
func (s *seeker) seek(ctx context.Context, ids idSet, visit func(group idSet, rows []any) error) error {
	for ids.len() > 0 {
		groups := ids.pieces(s.size)
		var visitErr error
		err := s.db.each(ctx, s.cypher(ids), s.with(groups), func(values []any) error {
			if len(groups) == 0 || values[0] != groups[0].last() {
				return errors.New("the server answered out of order")
			}
			if rows := values[1].([]any); slices.Contains(rows, any(false)) {
				visitErr = s.singly().seek(ctx, groups[0], visit)
			} else {
				visitErr = visit(groups[0], rows)
			}
			ids, groups = ids.after(groups[0].last()), groups[1:]
			return visitErr
		})
		switch {
		case visitErr == nil && errors.Is(err, frame.ErrExhausted) && s.size > 1:
			s.size /= 2
		case err != nil:
			return err
		case len(groups) > 0:
			return errors.New("the server answered for only some of the ids")
		}
	}
	return nil
}

func (s *seeker) with(groups []idSet) params {
	bounds := make([]any, len(groups))
	for i, group := range groups {
		bounds[i] = group.param()
	}
	with := params{"groups": bounds}
	maps.Copy(with, s.params)
	return with
}

// checkPlan has the server plan the lookups afresh. On a graph of a few rows it
// scans them all for each id, and it would keep that plan after the graph has grown.
func (s *seeker) checkPlan(ctx context.Context, ids idSet, rows int64) error {
	const few = 10_000
	q, err := s.db.start(ctx, "CYPHER replan=force EXPLAIN "+s.cypher(ids), s.with([]idSet{ids.slice(0, 1)}))
	if err != nil {
		return err
	}
	defer q.close()
	summary, err := q.summary()
	if err == nil && rows > few && !seeksByID(summary.Plan()) {
		return fmt.Errorf("the server would scan the whole graph for each id, so the copy would never end. The query: %s", s.cypher(ids))
	}
	return err
}

func seeksByID(plan neo4j.Plan) bool {
	return strings.Contains(plan.Operator(), "ByIdSeek") || slices.ContainsFunc(plan.Children(), seeksByID)
}
