package neo4jsrc

import (
	"context"
	"sync"
)

// maxListedNodes is the most nodes with helpers that a load lists, in about 100 MB. It indexes any more.
var maxListedNodes int64 = 500_000

// nodeList has the ids of a load's nodes, by their helper keys. It spares a small load an
// index: each time one is made or dropped, Neo4j forgets the plans of all queries.
type nodeList struct {
	mu  sync.Mutex
	ids map[any]any
}

// read asks the database once, so that a load which is resumed or shared has all of them.
func (list *nodeList) read(ctx context.Context, db *DB, tag string) (map[any]any, error) {
	list.mu.Lock()
	defer list.mu.Unlock()
	if list.ids == nil {
		r, err := db.do(ctx, "MATCH (n:"+tag+") RETURN n."+helperKey+", id(n)", nil)
		if err != nil {
			return nil, err
		}
		list.ids = make(map[any]any, len(r.rows))
		for _, row := range r.rows {
			list.ids[row[0]] = row[1]
		}
	}
	return list.ids, nil
}
