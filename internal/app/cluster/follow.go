package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	enums "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/converter"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/durable"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// view is a copy at one moment.
type view struct {
	standing
	queue string
	// served says that a worker is at one of its steps.
	running, served bool
	// busy is the headway of the steps under way, and again says for each that is tried again why that is.
	busy  connector.Headway
	again []string
}

// look needs no worker.
func (c *Cluster) look(ctx context.Context, id string) (v view, err error) {
	described, err := c.temporal.DescribeWorkflow(ctx, id, "")
	if _, unknown := errors.AsType[*serviceerror.NotFound](err); unknown || err == nil && described.WorkflowType.Name != workflowName {
		return v, frame.Errorf(frame.ErrNotFound, "Temporal at %s knows no copy %q", c.Address, id)
	} else if isOutage(err) {
		return v, frame.Errorf(frame.ErrUnavailable, "%w", c.explain(err))
	} else if err != nil {
		return v, c.explain(err)
	}
	info, payloads := described.RawResponse.GetWorkflowExecutionInfo(), converter.GetDefaultDataConverter()
	v.queue = info.GetTaskQueue()
	v.running = info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING || info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW
	for _, pending := range described.RawResponse.GetPendingActivities() {
		v.served = v.served || pending.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED
		var headway connector.Headway
		_ = payloads.FromPayloads(pending.GetHeartbeatDetails(), &headway) // only a part has any
		v.busy = v.busy.Plus(headway)
		if why := pending.GetLastFailure(); why.GetTimeoutFailureInfo() != nil {
			v.again = append(v.again, fmt.Sprintf("A worker went silent, so another takes its step over (step %s, try %d)",
				pending.GetActivityId(), pending.GetAttempt()))
		} else if why != nil {
			v.again = append(v.again, fmt.Sprintf("Trying again: %s (try %d)", why.GetMessage(), pending.GetAttempt()))
		}
	}
	return v, payloads.FromPayload(info.GetMemo().GetFields()[standingKey], &v.standing)
}

// Result is how a copy has ended.
type Result struct {
	Request Request
	// Report is that of a copy that succeeded, and Preview that of a dry run.
	Report  *connector.Report
	Preview *connector.Preview
	// RejectsFile is the file in the shared folder that has the rejected rows, if there are any.
	RejectsFile string
}

// follower turns the views of a run into events.
type follower struct {
	*Cluster
	folder  folder
	request Request
	handle  func(connector.Event)
	say     func(string)

	phase  phase
	frames []frame.Frame
	rows   map[int]int64
	said   map[string]bool
}

// Follow passes on a copy's events and notices until it ends, and returns its error. To leave it running, end the context.
func (c *Cluster) Follow(ctx context.Context, id string, handle func(connector.Event), say func(string)) (Result, error) {
	first, err := c.look(ctx, id)
	if err != nil {
		return Result{}, err
	}
	f := &follower{Cluster: c, folder: folderOf(c.Shared, first.Run), handle: handle, say: say, rows: map[int]int64{}, said: map[string]bool{}}
	if f.request, err = f.folder.request(); errors.Is(err, errUnshared) {
		return Result{}, frame.Errorf(frame.ErrNotFound, "this command %w", err)
	} else if err != nil {
		return Result{}, err
	}
	if f.request.Resumes != "" {
		handle(connector.Resumed{})
	}
	for v, pause := first, 50*time.Millisecond; v.running && v.Run == first.Run; pause = min(pause*5/4, time.Second) {
		select {
		case <-ctx.Done():
			return Result{}, ctx.Err()
		case <-time.After(pause):
		}
		switch next, err := c.look(ctx, id); {
		case ctx.Err() != nil:
		case errors.Is(err, frame.ErrUnavailable):
			f.once("Temporal is out of reach. The copy goes on when it is back")
		case err != nil:
			return Result{}, err
		default:
			if v = next; v.Run == first.Run {
				f.show(v)
			}
			if pause == time.Second && v.running && !v.served {
				f.missWorkers(ctx, v.queue)
			}
		}
	}
	return f.result(ctx, id)
}

func (f *follower) once(notice string) {
	if !f.said[notice] {
		f.said[notice] = true
		f.say(notice)
	}
}

// missWorkers notices none until Temporal has forgotten the last, after some minutes.
func (f *follower) missWorkers(ctx context.Context, queue string) {
	if described, err := f.temporal.DescribeTaskQueue(ctx, queue, enums.TASK_QUEUE_TYPE_WORKFLOW); err == nil && len(described.GetPollers()) == 0 {
		f.once(fmt.Sprintf("Waiting for a graphferry worker on the queue %s at %s", queue, f.Address))
	}
}

func (f *follower) show(v view) {
	for _, notice := range v.again {
		f.once(notice)
	}
	if v.busy.Retries > 0 {
		f.once("A task is being tried again: its worker's log says why")
	}
	if v.Phase == checking && f.phase != checking {
		f.handle(connector.Checking{})
	}
	if v.Phase > beginning && f.frames == nil {
		if plan, prepared, _ := connector.SharedPlan(f.folder.transfer(f.request)); prepared { // or else next time
			f.frames = plan.Frames
			f.handle(connector.Planned{Plan: plan})
		}
	}
	// A part that has ended shows in neither sum for a moment.
	rows := v.Done.Plus(v.busy).Rows
	for place, planned := range f.frames {
		if more := rows[place] - f.rows[place]; more > 0 {
			f.rows[place] = rows[place]
			f.handle(connector.Copied{Frame: planned.Name, Rows: more})
		}
	}
	if v.Phase == committing && f.phase != committing {
		f.handle(connector.Committing{})
	}
	f.phase = v.Phase
}

func (f *follower) result(ctx context.Context, id string) (Result, error) {
	o, recorded, err := durable.Read[outcome](f.folder.outcomeFile())
	if err == nil && !recorded {
		err = cmp.Or(f.temporal.GetWorkflow(ctx, id, "").Get(ctx, nil), errors.New("its folder does not show the outcome yet: attach to it again"))
		for errors.Unwrap(err) != nil { // the others name runs and events
			err = errors.Unwrap(err)
		}
		return Result{}, fmt.Errorf("the copy has ended, and nothing was cleaned up: %w", err)
	}
	result := Result{Request: f.request, Report: o.Report, Preview: o.Preview}
	if _, none := durable.Stat(f.folder.rejectsFile()); none == nil {
		result.RejectsFile = f.folder.rejectsFile()
	} else if err == nil {
		err = filesys.Outage(none)
	}
	if o.Failure != nil {
		err = o.Failure
	}
	return result, err
}
