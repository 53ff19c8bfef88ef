package neo4jsrc

import (
	"context"

	"github.com/graphferry/graphferry/frame"
)

// Sharing says that each of a model's rows is merged into its node or relationship as it comes.
func (db *DB) Sharing() frame.Sharing { return frame.Sharing{Merges: true, InOrder: true} }

func checkShared(plan frame.Plan) error {
	if plan.Shared && plan.Merging() && plan.Mode == frame.Append && plan.OnDuplicate.Skips() {
		return frame.Errorf(frame.ErrUnsupported, "several machines cannot make this load: a model's rows could not tell the nodes that Neo4j had, "+
			"which are to be skipped, from those that they made. Leave --on-duplicate out, or copy on one machine")
	}
	return nil
}

// Join attaches to an unfinished load, beside other processes.
func (db *DB) Join(ctx context.Context, plan frame.Plan, reject func(frame.Reject) error) (frame.Load, error) {
	if plan.Merging() && !plan.Mode.Keeps() { // Begin has made room, and now rows meet those of their own load
		plan.Mode, plan.OnDuplicate = frame.Append, frame.DuplicateError
	}
	l, _, err := db.newLoad(ctx, plan, reject)
	if err != nil {
		return nil, err
	}
	if r, err := l.do(ctx, l.matchPlan()+"RETURN 1"); err != nil {
		return nil, err
	} else if len(r.rows) == 0 {
		return nil, errEnded
	}
	return l, nil
}

// takeTurn does for the processes of a shared load what the gate and the turns do within one. The lock lasts until the commit.
func (l *load) takeTurn(tx transaction, wanted bool) (err error) {
	if wanted && l.plan.Shared {
		_, err = tx.run(l.matchPlan()+"SET plan.ready = true", params{"id": l.id})
	}
	return err
}
