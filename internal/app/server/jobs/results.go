package jobs

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/dustin/go-humanize"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// result is the rows that a job keeps for later.
type result struct {
	batches   []arrow.RecordBatch
	bytes     int64
	discarded bool
}

// Keep adds a batch to the job's result. It makes room by discarding the oldest results.
func (j *Job) Keep(batch arrow.RecordBatch) error {
	r, size := j.registry, kit.SizeOf(batch)
	r.mu.Lock()
	defer r.mu.Unlock()
	fitsAlone := j.result.bytes+size <= r.limits.ResultBytes
	for _, other := range r.jobs {
		if fitsAlone && r.bytes+size > r.limits.ResultBytes && other.status.State == Completed && other.result.bytes > 0 {
			r.discard(other)
		}
	}
	if r.bytes+size > r.limits.ResultBytes {
		return frame.Errorf(frame.ErrExhausted,
			"the result does not fit in the %s that the server keeps for results: put it INTO a table, or return fewer rows",
			humanize.IBytes(uint64(r.limits.ResultBytes)))
	}
	batch.Retain()
	j.result.batches, j.result.bytes, r.bytes = append(j.result.batches, batch), j.result.bytes+size, r.bytes+size
	return nil
}

// Result lends out the batches that the job has kept, until release is called.
func (j *Job) Result() (batches []arrow.RecordBatch, release func(), err error) {
	j.registry.mu.Lock()
	defer j.registry.mu.Unlock()
	switch {
	case j.status.Columns == nil:
		return nil, nil, frame.Errorf(frame.ErrUsage, "job %d has no rows to fetch", j.status.ID)
	case j.result.discarded:
		return nil, nil, frame.Errorf(frame.ErrExhausted, "the rows of job %d were dropped to make room for newer results: run it again", j.status.ID)
	}
	batches = slices.Clone(j.result.batches)
	for _, batch := range batches {
		batch.Retain()
	}
	return batches, func() { releaseAll(batches) }, nil
}

func (r *Registry) discard(job *Job) {
	releaseAll(job.result.batches)
	r.bytes -= job.result.bytes
	job.result = result{discarded: true}
}

func releaseAll(batches []arrow.RecordBatch) {
	for _, batch := range batches {
		batch.Release()
	}
}
