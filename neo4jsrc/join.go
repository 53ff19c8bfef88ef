package neo4jsrc

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
)

// Sharing says that each of a model's rows is merged into its node or relationship as it comes.
func (db *DB) Sharing() frame.Sharing { return frame.Sharing{Merges: true, InOrder: true} }

func checkShared(plan frame.Plan) error {
	skips := plan.OnDuplicate == frame.DuplicateSkip || plan.OnDuplicate == frame.DuplicateSkipSame
	if plan.Shared && plan.Merging() && plan.Mode == frame.Append && skips {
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

// No spool has sorted the rows of a shared load by their LatestBy. So until the commit each property has a
// stamp: a list of the LatestBy of the row that set it, if that had one. With no stamp it is as late as its owner.

func stampOf(property int) string { return fmt.Sprint(helperKey, "_", property) }

// stampedAssignment is assignment for a frame that has stamps.
func (t *target) stampedAssignment(variable string, properties []string, from int) string {
	var entries []string
	listed := func(value string) string { return "[v IN [" + value + "] WHERE v IS NOT NULL]" }
	latest := fmt.Sprintf("r[%d]", from+slices.Index(properties, t.LatestBy))
	for i, property := range properties {
		value, own := fmt.Sprintf("r[%d]", from+i), variable+"."+name(property)
		stamp := fmt.Sprintf("coalesce(%s.%s, %s)", variable, stampOf(i), listed(variable+"."+name(t.LatestBy)))
		wins := fmt.Sprintf("CASE WHEN %s IS NOT NULL AND (%s IS NULL OR %s[0] IS NULL OR %s >= %[3]s[0])", value, own, stamp, latest)
		entries = append(entries,
			fmt.Sprintf("%s: %s THEN %s ELSE %s END", name(property), wins, value, own),
			fmt.Sprintf("%s: %s THEN %s ELSE %s END", stampOf(i), wins, listed(latest), stamp))
	}
	return variable + " += {" + strings.Join(entries, ", ") + "}"
}

func (l *load) removeStamps(ctx context.Context) error {
	for _, t := range l.frames {
		if !t.stamped {
			continue
		}
		all, one := "MATCH (x:"+name(t.index.On)+")", "MATCH (x)"
		if t.Kind == frame.Edge {
			all, one = "MATCH ()-[x:"+name(t.Type)+"]->()", "MATCH ()-[x]->()"
		}
		var stamps []string
		for i := range t.others() {
			stamps = append(stamps, "x."+stampOf(i))
		}
		err := l.db.inBatches(ctx, all+" WHERE "+stamps[0]+" IS NOT NULL RETURN id(x)", nil, func(ids []int64) error {
			_, err := l.db.do(ctx, "CYPHER replan=force "+one+" WHERE id(x) IN $ids REMOVE "+strings.Join(stamps, ", "), params{"ids": ids})
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
