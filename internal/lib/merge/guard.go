package merge

import (
	"cmp"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/arrange"
)

// Guard makes the step, between Settle and Place, that refuses a replace which takes too much. Only now are both counts exact.
func (p *Publication) Guard(change arrange.Change) func() error {
	return func() (err error) {
		plan := p.Plan
		if plan.Mode == frame.Sync {
			return p.retire(change.Dropped)
		} else if plan.Mode != frame.Replace {
			return nil
		}
		plan.Removals, err = change.Removals(plan, p.Existing, func(old frame.Frame) (int64, error) { return p.Count(p.Table(old.Name)) })
		err = cmp.Or(err, kit.CheckDeletes(plan, p.Remaining()))
		for _, edges := range change.Joined {
			for _, at := range edges.Ends() {
				if err == nil && slices.Contains(change.Dropped, at.Frame) {
					err = p.checkJoined(edges, at)
				}
			}
		}
		return err
	}
}

// retire counts the rows of the frames that a sync drops, while they are still there.
func (p *Publication) retire(names []string) error {
	p.retired = names
	for _, name := range names {
		rows, err := p.Count(p.Table(name))
		if p.Tally.Add(name, frame.Counts{Produced: rows, Deleted: rows}); err != nil {
			return err
		}
	}
	return nil
}

// guardSync refuses a sync that has deleted too much, which its transaction then takes back.
func (p *Publication) guardSync() error {
	if p.Plan.Mode != frame.Sync {
		return nil
	}
	return kit.CheckSync(p.Plan, p.Tally, slices.Concat(frame.Names(p.Plan.Frames), p.retired))
}

func (p *Publication) checkJoined(edges frame.Frame, at frame.End) error {
	dangling, err := p.Count(p.Table(edges.Name) + " s " + p.dangling(at.Frame, p.keyOf(at.Frame), p.Cols("s", at.Columns)))
	if err != nil || dangling == 0 {
		return err
	}
	return frame.Errorf(frame.ErrConflict, "replacing would leave %d of the edges of %q without their vertex, which is not among the new rows of %q. "+
		"Nothing was changed: copy those edges too, or use --mode upsert, which deletes no vertex", dangling, edges.Name, at.Frame)
}
