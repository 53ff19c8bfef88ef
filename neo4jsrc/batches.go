package neo4jsrc

import (
	"context"
	"errors"
	"maps"

	"github.com/graphferry/graphferry/frame"
)

// changeBatch is how many nodes or relationships one transaction cleans up or deletes.
const changeBatch = 20_000

// drain applies an action to each x that a match finds, a batch in a transaction. The
// action must take x out of the match.
func (db *DB) drain(ctx context.Context, match, action string, with params) error {
	limited := params{"limit": int64(changeBatch)}
	maps.Copy(limited, with)
	for {
		r, err := db.do(ctx, match+" WITH x LIMIT $limit "+action+" RETURN count(*)", limited)
		limit := limited["limit"].(int64)
		if errors.Is(err, frame.ErrTooLarge) && limit > 1 {
			limited["limit"] = limit / 2
			continue
		} else if err != nil {
			return err
		}
		if r.rows[0][0].(int64) < limit {
			return nil
		}
	}
}

// inBatches has one query list ids while others change what has them, so that nothing is looked at twice.
func (db *DB) inBatches(ctx context.Context, list string, with params, change func(ids []int64) error) error {
	var ids []int64
	err := db.each(ctx, list, with, func(values []any) (err error) {
		if ids = append(ids, values[0].(int64)); len(ids) == changeBatch {
			ids, err = nil, change(ids)
		}
		return err
	})
	if err == nil && ids != nil {
		err = change(ids)
	}
	return err
}
