package cluster

import (
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
)

const (
	workflowName = "graphferry.copy"
	// partsPerHistory keeps a history near 4,000 events. Temporal ends a workflow at 51,200.
	partsPerHistory = 500
	// forever is the limit of a step, which Temporal must have. Heartbeats tell whether it is alive.
	forever = 365 * 24 * time.Hour
	// standingKey is where the workflow's memo has its standing.
	standingKey = "standing"
)

// phase is what a copy is busy with.
type phase int

const (
	preparing phase = iota
	checking
	beginning
	copyingVertices
	sealing
	copyingEdges
	committing
	finished
)

// standing is what those who follow a copy are told.
type standing struct {
	// Run is its folder, within the shared one.
	Run   string `json:"run"`
	Phase phase  `json:"phase"`
	// Done is the sum of the parts that are finished.
	Done connector.Headway `json:"done"`
}

// course is all that a workflow knows, and hands to the one that continues it. It does not grow with the parts.
type course struct {
	standing
	Parallel   int           `json:"parallel"`
	Retries    int           `json:"retries"`
	MaxRejects int64         `json:"max_rejects"`
	Patience   time.Duration `json:"patience"`
	DryRun     bool          `json:"dry_run,omitempty"`

	Outline connector.Outline `json:"outline"`
	// Next is the first part that the phase has not started.
	Next int `json:"next"`
	// Lossy says that a part has met a value that would change, and that the check is to name them all.
	Lossy bool `json:"lossy,omitempty"`

	// started counts the parts in this history.
	started int
}

// step is the argument of an activity.
type step struct {
	Run  string `json:"run"`
	Part int    `json:"part,omitempty"`
	// Rejected counts the rows that finished parts have set aside.
	Rejected int64 `json:"rejected,omitempty"`
}

// ending is the argument of the last activity.
type ending struct {
	standing
	// Cause is what the history says went wrong, if anything did. Step names the failure that has the whole text.
	Cause *failure `json:"cause,omitempty"`
	Step  string   `json:"step,omitempty"`
}

// activities only names the methods that a worker has.
var activities *steps

func copyWorkflow(ctx workflow.Context, c course) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: forever, HeartbeatTimeout: c.Patience, WaitForCancellation: true,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 30 * time.Second, MaximumAttempts: int32(c.Retries) + 1},
	})
	var err error
	for c.Phase < finished && err == nil && !c.DryRun {
		err = errors.Join(c.publish(ctx), ctx.Err())
		if err == nil {
			err = c.advance(ctx)
		}
	}
	if workflow.IsContinueAsNewError(err) {
		return err
	}
	return c.end(ctx, err)
}

func (c *course) publish(ctx workflow.Context) error {
	return workflow.UpsertMemo(ctx, map[string]any{standingKey: c.standing})
}

func (c *course) step(part int) step { return step{c.Run, part, c.Done.Rejected} }

// advance carries out a phase, and goes to the next.
func (c *course) advance(ctx workflow.Context) (err error) {
	once := func(activity, result any) error {
		return workflow.ExecuteActivity(ctx, activity, c.step(0)).Get(ctx, result)
	}
	vertices, all := c.Outline.Parts[0], c.Outline.Parts[0]+c.Outline.Parts[1]
	switch c.Phase {
	case preparing:
		if err = once(activities.Prepare, &c.Outline); err == nil && !c.Outline.Check {
			c.Phase = checking // which is skipped
		}
	case checking:
		err = c.eachPart(ctx, activities.CheckPart, all, false)
	case beginning:
		if err = once(activities.Begin, nil); err == nil && c.Lossy {
			err = frame.Errorf(frame.ErrLoss, "the target would have changed a value, but a second look at the source did not find it: run the copy again")
		}
	case copyingVertices:
		err = c.eachPart(ctx, activities.CopyPart, vertices, c.Outline.InOrder[0])
	case sealing:
		err = once(activities.Seal, nil)
	case copyingEdges:
		c.Next = max(c.Next, vertices)
		err = c.eachPart(ctx, activities.CopyPart, all, c.Outline.InOrder[1])
	case committing:
		err = once(activities.Commit, nil)
	}
	if refusal, is := errors.AsType[*temporal.ApplicationError](err); is && refusal.Type() == frame.ErrLoss.Error() && c.Phase > beginning {
		c.Phase, c.Next, c.Lossy = checking, 0, true
		return nil
	} else if err == nil {
		c.Phase, c.Next = c.Phase+1, 0
	}
	return err
}

// eachPart runs an activity for the parts up to end. After a failure it waits for the others to stop.
func (c *course) eachPart(parent workflow.Context, activity any, end int, inOrder bool) (failed error) {
	ctx, stop := workflow.WithCancel(parent)
	defer stop()
	atOnce, running, ends := c.Parallel, 0, workflow.NewSelector(ctx)
	if inOrder {
		atOnce = 1
	}
	ended := func(part workflow.Future) {
		if running--; failed == nil {
			if failed = c.count(parent, part); failed != nil {
				stop()
			}
		}
	}
	for {
		full := c.started >= partsPerHistory || c.started > 0 && workflow.GetInfo(ctx).GetContinueAsNewSuggested()
		switch {
		case c.Next < end && running < atOnce && !full && ctx.Err() == nil:
			ends.AddFuture(workflow.ExecuteActivity(ctx, activity, c.step(c.Next)), ended)
			c.Next, c.started, running = c.Next+1, c.started+1, running+1
		case running > 0:
			ends.Select(parent)
		case failed != nil:
			return failed
		case c.Next < end && parent.Err() == nil:
			return workflow.NewContinueAsNewError(parent, workflowName, *c)
		default:
			return parent.Err()
		}
	}
}

// count takes note of a part that has ended. No part knows the rejects of those beside it, so their limit is checked here too.
func (c *course) count(ctx workflow.Context, part workflow.Future) error {
	var headway connector.Headway
	if err := part.Get(ctx, &headway); err != nil || c.Phase == checking {
		return err
	}
	if c.Done = c.Done.Plus(headway); c.MaxRejects != connector.Unlimited && c.Done.Rejected > c.MaxRejects {
		return frame.Errorf(frame.ErrData, "%d rows were rejected; that is more than the %d that --max-rejects allows", c.Done.Rejected, c.MaxRejects)
	}
	return c.publish(ctx)
}

// end has a worker clean up and record the outcome, even after a cancellation.
func (c *course) end(ctx workflow.Context, cause error) error {
	e := ending{standing: c.standing}
	refusal, refused := errors.AsType[*temporal.ApplicationError](cause)
	switch {
	case cause == nil:
	case ctx.Err() != nil:
		e.Cause, cause = failureOf(ErrCancelled), ctx.Err()
	case temporal.IsTimeoutError(cause):
		e.Cause = failureOf(frame.Errorf(frame.ErrUnavailable, "a worker went silent for %s (gave up after %d tries)", c.Patience, c.Retries+1))
	case refused:
		e.Cause = failureOf(frame.Errorf(frame.ErrUnavailable, "%s", refusal.Message()))
		_ = refusal.Details(&e.Step) // a worker that has no folder names none
	default:
		e.Cause = failureOf(cause)
	}
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	var done bool
	if err := workflow.ExecuteActivity(ctx, activities.End, e).Get(ctx, &done); err != nil {
		return fmt.Errorf("no outcome was recorded: %w", err)
	} else if done {
		return nil
	} else if cause == nil {
		return errors.New("the dry run failed")
	}
	return cause
}
