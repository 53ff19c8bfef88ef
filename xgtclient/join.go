package xgtclient

import (
	"context"
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// checkShared refuses a plan whose load must know all its rows.
func checkShared(plan frame.Plan, ch change) error {
	refuse := func(format string, args ...any) error {
		return frame.Errorf(frame.ErrUnsupported, "this load cannot run on several machines: "+format, args...)
	}
	if len(ch.Dropped) > 0 {
		return refuse("xGT cannot swap frames, so %s would be lost if it failed. Drop them first, or use another --namespace", kit.Some(ch.Dropped))
	}
	for _, t := range ch.targets {
		switch sound := plan.Spooled || t.planned.KeyIsSound(); {
		case plan.Mode == frame.Append && t.planned.KeyedByID():
			return refuse("the ids of %q would have to be moved past those that xGT has. Copy on one machine, or create new frames", t.planned.Name)
		case t.hasUncheckedKey() && (t.Kept || !sound):
			return refuse("xGT does not check the key of %q. Copy on one machine, or make it a vertex frame", t.planned.Name)
		}
	}
	return nil
}

// join writes into the frames that another process's Begin has made ready.
func (c *Client) join(ctx context.Context, plan frame.Plan, reject func(frame.Reject) error) (frame.Load, error) {
	l, names := c.newLoad(plan, reject), frame.Names(plan.Frames)
	existing, err := c.framesIn(ctx, l.plan.Namespace)
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(slices.Clone(existing), func(f remote) bool { return slices.Contains(names, f.Name) })
	if len(others)+len(names) != len(existing) {
		return nil, frame.Errorf(frame.ErrConflict, "some of the load's frames are no longer on xGT")
	}
	// The rules were applied before the frames were made. What is left is to lay them out.
	if plan = l.plan; plan.Mode != frame.Append {
		existing, l.created = others, names
	}
	change, err := c.layOut(plan, existing)
	if err != nil {
		return nil, err
	}
	for _, t := range change.targets {
		l.targets[t.planned.Name] = t
	}
	return joinedLoad{l}, nil
}

// joinedLoad does not know what other processes have written.
type joinedLoad struct{ *load }

func (l joinedLoad) Abort(ctx context.Context) error {
	if l.ended || l.committed {
		return nil
	}
	defer l.Close()
	if l.created != nil && l.client.DropFrames(ctx, l.plan.Namespace, l.created...) == nil {
		return nil
	}
	return fmt.Errorf("xGT cannot roll a load back, so in the namespace %s what was uploaded to %s stays",
		l.plan.Namespace, kit.Some(frame.Names(l.plan.Frames)))
}
