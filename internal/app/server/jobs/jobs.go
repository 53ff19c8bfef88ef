// Package jobs runs a server's queries, uploads and transfers within its limits,
// and keeps their history and results.
package jobs

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/graphferry/graphferry/frame"
)

// Limits bound a registry.
type Limits struct {
	// Running jobs work at once, and up to Queued more wait for their turn.
	Running, Queued int
	// Kept is how many ended jobs are remembered.
	Kept int
	// ResultBytes is what all kept results may take together. The oldest go first.
	ResultBytes int64
	// QueryTime is how long a query may run.
	QueryTime time.Duration
}

// Kind says what a job does.
type Kind string

// The kinds of job.
const (
	Query    Kind = "query"
	Upload   Kind = "upload"
	Transfer Kind = "transfer"
)

// State is how far a job has come.
type State string

// The states. The last three are final.
const (
	Queued    State = "queued"
	Running   State = "running"
	Completed State = "completed"
	Cancelled State = "cancelled"
	Failed    State = "failed"
)

// Spec says whose job it is, and what for.
type Spec struct {
	User, Namespace, Description string
	Kind                         Kind
}

// Outcome is what a job's work reports.
type Outcome struct {
	// Rows counts those of the result, or those that were stored.
	Rows int64
	// Columns describe a result that is kept, and Places says where each is in its batches.
	Columns []frame.Column
	Places  []int64
	// Into names a frame that holds the result instead.
	Into string
	// Rejected counts an upload's bad rows, and Rejects has the first of them.
	Rejected int64
	Rejects  []string
}

// Status is a job at one moment.
type Status struct {
	Spec
	Outcome
	ID                        uint64
	State                     State
	Err                       error
	Submitted, Started, Ended time.Time
}

// Work is what a job does. It returns soon after its context ends.
type Work func(context.Context, *Job) (Outcome, error)

// Job is one piece of work.
type Job struct {
	registry *Registry
	cancel   context.CancelFunc
	done     chan struct{}

	// The registry's lock guards these.
	status Status
	result result
}

// Status is the job as it is now.
func (j *Job) Status() Status {
	j.registry.mu.Lock()
	defer j.registry.mu.Unlock()
	return j.status
}

// Cancel asks the job to stop. One that has ended stays as it is.
func (j *Job) Cancel() { j.cancel() }

// Done is closed once the job has ended.
func (j *Job) Done() <-chan struct{} { return j.done }

// Registry is the jobs of a server. It is safe for concurrent use.
type Registry struct {
	limits  Limits
	turns   chan struct{}
	ended   func(Status)
	working sync.WaitGroup

	mu     sync.Mutex
	jobs   []*Job // oldest first
	lastID uint64
	active int
	bytes  int64
	closed bool
}

// New makes a registry, which calls ended for each job that ends.
func New(limits Limits, ended func(Status)) *Registry {
	return &Registry{limits: limits, turns: make(chan struct{}, limits.Running), ended: ended}
}

// maxDescription keeps long queries from filling the history.
const maxDescription = 1000

// Start queues a job, which ctx cancels.
func (r *Registry) Start(ctx context.Context, spec Spec, work Work) (*Job, error) {
	job, run, err := r.add(ctx, spec, work)
	if err == nil {
		go run()
	}
	return job, err
}

// Run is Start for work that must be done on the caller's goroutine. The status has its error.
func (r *Registry) Run(ctx context.Context, spec Spec, work Work) Status {
	job, run, err := r.add(ctx, spec, work)
	if err != nil {
		return Status{State: Failed, Err: err}
	}
	run()
	return job.Status()
}

func (r *Registry) add(ctx context.Context, spec Spec, work Work) (job *Job, run func(), err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch limit := r.limits.Running + r.limits.Queued; {
	case r.closed:
		return nil, nil, frame.Errorf(frame.ErrUnavailable, "the server is shutting down")
	case r.active >= limit:
		return nil, nil, frame.Errorf(frame.ErrExhausted, "the server has %d jobs running or queued, which is its limit: wait for some, or cancel them",
			limit)
	}
	r.lastID++
	r.active++
	spec.Description = fmt.Sprintf("%.*s", maxDescription, spec.Description)
	job = &Job{registry: r, done: make(chan struct{}), status: Status{Spec: spec, ID: r.lastID, State: Queued, Submitted: time.Now()}}
	ctx, job.cancel = context.WithCancel(ctx)
	r.jobs = append(r.jobs, job)
	r.working.Add(1)
	return job, func() {
		defer r.working.Done()
		defer job.cancel()
		outcome, err := r.perform(ctx, job, spec.Kind, work)
		r.ended(r.end(job, outcome, err, ctx.Err() != nil))
		close(job.done)
	}, nil
}

func (r *Registry) perform(ctx context.Context, job *Job, kind Kind, work Work) (outcome Outcome, err error) {
	select {
	case r.turns <- struct{}{}:
		defer func() { <-r.turns }()
	case <-ctx.Done():
		return outcome, ctx.Err()
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the job failed with an internal error in the server: %v", cause)
		}
	}()
	r.mu.Lock()
	job.status.State, job.status.Started = Running, time.Now()
	r.mu.Unlock()
	if kind == Query {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.limits.QueryTime)
		defer cancel()
	}
	if outcome, err = work(ctx, job); err != nil && ctx.Err() == context.DeadlineExceeded {
		err = frame.Errorf(frame.ErrExhausted, "the query ran for longer than the server's limit of %s", r.limits.QueryTime)
	}
	return outcome, err
}

func (r *Registry) end(job *Job, outcome Outcome, err error, cancelled bool) Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	job.status.Ended, job.status.Err = time.Now(), err
	switch {
	case err == nil:
		job.status.State, job.status.Outcome = Completed, outcome
	case cancelled:
		job.status.State = Cancelled
		r.discard(job)
	default:
		job.status.State = Failed
		r.discard(job)
	}
	if r.active--; len(r.jobs)-r.active > r.limits.Kept {
		oldest := slices.IndexFunc(r.jobs, func(other *Job) bool { return other != job && !other.status.Ended.IsZero() })
		r.discard(r.jobs[oldest])
		r.jobs = slices.Delete(r.jobs, oldest, oldest+1)
	}
	return job.status
}

// Of lists a user's jobs, oldest first. Nobody sees those of another.
func (r *Registry) Of(user string) []*Job {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.jobs), func(job *Job) bool { return job.status.User != user })
}

// Find looks up one of a user's jobs.
func (r *Registry) Find(user string, id uint64) (*Job, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := slices.IndexFunc(r.jobs, func(job *Job) bool { return job.status.ID == id && job.status.User == user })
	if at < 0 {
		return nil, frame.Errorf(frame.ErrNotFound, "you have no job %d: the server remembers the last %d", id, r.limits.Kept)
	}
	return r.jobs[at], nil
}

// Active counts the jobs that are running or queued.
func (r *Registry) Active() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.active
}

// Close takes no more jobs, and waits for the others. Once ctx ends, it cancels them.
func (r *Registry) Close(ctx context.Context) {
	r.mu.Lock()
	r.closed = true
	jobs := slices.Clone(r.jobs)
	r.mu.Unlock()
	defer context.AfterFunc(ctx, func() {
		for _, job := range jobs {
			job.Cancel()
		}
	})()
	r.working.Wait()
}
