package neo4jsrc

import (
	"github.com/graphferry/graphferry/frame"
)

func checkShared(plan frame.Plan) error {
	if plan.Shared && plan.Merging() && plan.Mode == frame.Append && plan.OnDuplicate.Skips() {
		return frame.Errorf(frame.ErrUnsupported, "this load cannot run on several machines: they could not tell the nodes that Neo4j already had, "+
			"which are to be skipped, from those that the load has made. Leave --on-duplicate out, or copy on one machine")
	}
	return nil
}

// takeTurn does for the processes of a shared load what the gate and the turns do within one. The lock lasts until the commit.
func (l *load) takeTurn(tx transaction, wanted bool) (err error) {
	if wanted && l.plan.Shared {
		_, err = tx.run(l.lockPlan(), params{"id": l.id})
	}
	return err
}
