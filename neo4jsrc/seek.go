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

// groupSize is how many ids the server looks up for one record. A record for each
// row costs the client many times as much, and one for a whole batch may not fit the server's heap.
const groupSize = 100

// seeker looks rows up by their ids.
type seeker struct {
	db *DB
	// collect is Cypher that ends by collecting a row for each id i that it finds.
	collect string
	params  params
	// halvings counts the times that a group did not fit the server's memory.
	halvings int
}

func (s *seeker) cypher(ids idSet) string {
	return "UNWIND $groups AS g CALL { WITH g " + ids.unwind() + " " + s.collect + " AS rows } RETURN g[-1], rows"
}

// seek visits the rows of each group of ids, in ascending order.
func (s *seeker) seek(ctx context.Context, ids idSet, visit func(group idSet, rows []any) error) error {
	for ids.len() > 0 {
		size := int64(groupSize >> s.halvings)
		groups, with := ids.pieces(size), params{}
		maps.Copy(with, s.params)
		bounds := make([]any, len(groups))
		for i, group := range groups {
			bounds[i] = group.param()
		}
		with["groups"] = bounds
		var visitErr error
		err := s.db.each(ctx, s.cypher(ids), with, func(values []any) error {
			if len(groups) == 0 || values[0] != groups[0].last() {
				return errors.New("the server answered out of order")
			}
			visitErr = visit(groups[0], values[1].([]any))
			ids, groups = ids.after(groups[0].last()), groups[1:]
			return visitErr
		})
		switch {
		case visitErr == nil && errors.Is(err, frame.ErrExhausted) && size > 1:
			s.halvings++
		case err != nil:
			return err
		case len(groups) > 0:
			return errors.New("the server answered for only some of the ids")
		}
	}
	return nil
}

// checkPlan has the server plan the lookups afresh. On a graph of a few rows it
// scans them all for each id, and it would keep that plan after the graph has grown.
func (s *seeker) checkPlan(ctx context.Context, ids idSet, rows int64) error {
	const few = 10_000
	with := params{"groups": []any{ids.slice(0, 1).param()}}
	maps.Copy(with, s.params)
	q, err := s.db.start(ctx, "CYPHER replan=force EXPLAIN "+s.cypher(ids), with)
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
