package xgtclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/cypher/translate"
	"github.com/graphferry/graphferry/internal/lib/xgtwire"
	"github.com/graphferry/graphferry/proto/xgtpb"
)

// JobID is the number that xGT knows a job by.
type JobID uint64

// Job is a query that has ended.
type Job struct {
	ID JobID
	// Frame describes the batches. It has no columns if the query returned none.
	Frame frame.Frame
	// Batches downloads the rows. Each is released when yield returns.
	Batches iter.Seq2[arrow.RecordBatch, error]
	Rows    int64
	// Into is the frame that holds the rows of a query with INTO.
	Into string
}

// RunJob runs a query as it is written, in the default namespace, and waits for it.
// If the context ends first, the job is cancelled.
func (c *Client) RunJob(ctx context.Context, cypher string, params map[string]any) (*Job, error) {
	return c.run(ctx, "", cypher, params)
}

func (c *Client) run(ctx context.Context, namespace, cypher string, params map[string]any) (job *Job, err error) {
	err = outlastConflicts(ctx, func() error {
		job, err = c.runOnce(ctx, namespace, cypher, params)
		return err
	})
	return job, err
}

func (c *Client) runOnce(ctx context.Context, namespace, cypher string, params map[string]any) (*Job, error) {
	id, err := c.ScheduleJob(ctx, namespace, cypher, params)
	if err != nil {
		return nil, err
	}
	job, err := c.WaitJob(ctx, id)
	if ctx.Err() != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		err = errors.Join(err, c.CancelJob(ctx, id))
	}
	return job, err
}

// ScheduleJob starts a query in a namespace, or with an empty one in the default.
func (c *Client) ScheduleJob(ctx context.Context, namespace, cypher string, params map[string]any) (JobID, error) {
	sent, err := xgtwire.Parameters(params)
	if err != nil {
		return 0, err
	}
	if namespace, err = c.queried(ctx, namespace); err != nil {
		return 0, err
	}
	c.scheduling.Lock()
	defer c.scheduling.Unlock()
	if c.selected == nil || *c.selected != namespace {
		c.selected = nil // a call that fails may still have changed it
		if _, err := c.admin.SetDefaultNamespace(ctx, &xgtpb.SetDefaultNamespaceRequest{DefaultNamespace: namespace}); err != nil {
			return 0, err
		}
		c.selected = &namespace
	}
	reply, err := c.jobs.ScheduleJobsCypher(ctx, &xgtpb.ScheduleJobsCypherRequest{
		CypherQuery: []string{cypher}, Parameters: sent, ExpandVariables: true, AutoDelete: new(true),
		Kwargs: map[string]*xgtpb.ConfigValue{ // the defaults of the official client's schedule_job
			"wait": boolValue(false), "timeout": intValue(0), "optlevel": intValue(4), "priority": intValue(20), "record_history": boolValue(true),
			"use_gql": boolValue(false), "expand_variables": boolValue(true), "auto_delete": boolValue(true),
		},
	})
	status, err := only(reply.GetJobStatus(), err)
	return JobID(status.GetJobId()), err
}

// queried is the namespace that a query runs in. As in the official client, that is none for a user who has none of that name.
func (c *Client) queried(ctx context.Context, namespace string) (string, error) {
	if namespace = cmp.Or(namespace, c.config.Namespace); namespace != c.user {
		return namespace, nil
	}
	if known, err := c.Namespaces(ctx); !slices.Contains(known, namespace) {
		return "", err
	}
	return namespace, nil
}

func only(statuses []*xgtpb.JobStatus, err error) (*xgtpb.JobStatus, error) {
	if err != nil || len(statuses) != 1 {
		return nil, cmp.Or(err, fmt.Errorf("xGT reported %d jobs instead of one", len(statuses)))
	}
	return statuses[0], nil
}

// WaitJob waits for a job to end. One that was cancelled gives [context.Canceled].
func (c *Client) WaitJob(ctx context.Context, id JobID) (*Job, error) {
	reply, err := c.jobs.WaitJobs(ctx, &xgtpb.WaitJobsRequest{JobId: []uint64{uint64(id)}})
	status, err := only(reply.GetJobStatus(), err)
	switch {
	case err != nil:
		return nil, err
	case status.GetStatus() == xgtpb.JobStatusEnum_CANCELED:
		return nil, frame.Errorf(context.Canceled, "job %d was cancelled on the server", id)
	case status.GetStatus() == xgtpb.JobStatusEnum_ROLLBACK:
		return nil, xgtwire.Errorf(xgtpb.ErrorCodeEnum_TRANSACTION_ERROR, "job %d was rolled back for a conflict with another", id)
	case status.GetStatus() != xgtpb.JobStatusEnum_COMPLETED:
		return nil, cmp.Or(xgtwire.First(status.GetError()), fmt.Errorf("job %d ended as %s", id, status.GetStatus()))
	}
	job := &Job{ID: id, Rows: int64(status.GetNumRows()), Into: status.GetResultsFrame(), Batches: xgtwire.Of()}
	if job.Into != "" || len(status.GetSchema().GetProperty()) == 0 {
		return job, nil
	}
	ticket := xgtwire.Ticket{Frame: xgtwire.JobHistory, Job: uint64(id)}
	if job.Frame, _, err = c.probe(ctx, ticket, status.GetSchema()); err != nil {
		return nil, err
	}
	job.Frame.Name, job.Batches = frame.ResultFrame, c.decoded(job.Frame, c.download(ctx, ticket))
	return job, nil
}

// CancelJob asks xGT to stop a job. One that has ended stays as it is.
func (c *Client) CancelJob(ctx context.Context, id JobID) error {
	_, err := c.jobs.CancelJobs(ctx, &xgtpb.CancelJobsRequest{JobId: []uint64{uint64(id)}})
	return err
}

// Ask runs a query that was written for the database that the frames came from:
// it is translated by the catalog, if the namespace has one.
func (c *Client) Ask(ctx context.Context, namespace string, query frame.Query) (frame.Answer, error) {
	job, hints, err := c.runTranslated(ctx, namespace, query)
	if err != nil {
		return frame.Answer{}, err
	}
	fields := job.Frame.Fields()
	answer := frame.Answer{Columns: fields.Names(), Rows: frame.RowsOf(job.Batches, fields.Row), Hints: hints, Close: func() {}}
	if job.Into != "" {
		answer.Columns = []string{"frame", "rows"}
		answer.Rows = kit.Stream(func(emit func([]any) error) error { return emit([]any{job.Into, job.Rows}) })
	}
	return answer, nil
}

func (c *Client) runTranslated(ctx context.Context, namespace string, query frame.Query) (job *Job, hints []string, err error) {
	if query.Language != frame.Cypher {
		return nil, nil, frame.Errorf(frame.ErrUnsupported, "xGT runs Cypher, and no SQL")
	}
	var existing []remote
	if namespace, err = c.queried(ctx, namespace); namespace != "" {
		existing, err = c.existingFrames(ctx, namespace)
	}
	if err != nil {
		return nil, nil, err
	}
	if slices.ContainsFunc(existing, func(r remote) bool { return r.catalogued }) {
		if query.Text, hints, err = translate.Query(query.Text, framesOf(existing)); err != nil {
			return nil, nil, err
		}
	}
	job, err = c.run(ctx, namespace, query.Text, query.Params)
	return job, hints, err
}
