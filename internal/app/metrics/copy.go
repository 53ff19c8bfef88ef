package metrics

import (
	"time"

	"github.com/graphferry/graphferry/frame"
)

const lastSuccess = "graphferry_copy_last_success_timestamp_seconds"

// Copy is how a run of the copy command stands.
type Copy struct {
	// Ended is zero while it runs. Succeeded is when it finished well, or as a stream last made headway.
	Started, Ended, Succeeded time.Time
	ExitCode                  int
	// ErrorKind is empty unless it has failed.
	ErrorKind string
	Rows      frame.Counts
	Retries   int
	// Waiting says that a stream is waiting for a server to come back.
	Waiting bool
	Stream  *Stream
}

func (c Copy) collect(add adder) {
	running, until := c.Ended.IsZero(), c.Ended
	if running {
		until = time.Now()
	}
	add("graphferry_copy_running", "1 while the copy runs.", oneIf(running))
	add("graphferry_copy_waiting", "1 while a stream waits for a server to come back.", oneIf(c.Waiting))
	add("graphferry_copy_start_timestamp_seconds", "When this run began.", seconds(c.Started))
	add("graphferry_copy_duration_seconds", "How long this run has taken.", until.Sub(c.Started).Seconds())
	add(lastSuccess, "When a run last succeeded, or a stream last wrote a batch or had nothing to do; 0 if never.", seconds(c.Succeeded))
	add("graphferry_copy_retries", "Failures in this run that were tried again.", float64(c.Retries))
	for result, rows := range map[string]int64{
		"read": c.Rows.Produced, "written": c.Rows.Written, "merged": c.Rows.Merged, "skipped": c.Rows.Skipped,
		"rejected": c.Rows.Rejected, "changed": c.Rows.Changed, "deleted": c.Rows.Deleted, "unchanged": c.Rows.Unchanged,
	} {
		add("graphferry_copy_rows", "Rows of this run, by what became of them.", float64(rows), "result", result)
	}
	if !running {
		add("graphferry_copy_success", "1 if the run succeeded, even with rejected rows.", oneIf(c.ErrorKind == ""))
		add("graphferry_copy_exit_code", "The run's exit code.", float64(c.ExitCode))
	}
	if c.ErrorKind != "" {
		add("graphferry_copy_error", "1 for the kind of error that ended the run.", 1, "kind", c.ErrorKind)
	}
	if c.Stream != nil {
		c.Stream.collect(add)
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func seconds(t time.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return float64(t.UnixMilli()) / 1000
}
