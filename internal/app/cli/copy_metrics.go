package cli

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"github.com/graphferry/graphferry/internal/app/metrics"
)

// rewriteEvery is how often a copy that follows writes its file of metrics.
const rewriteEvery = 15 * time.Second

// copyMetrics tells Prometheus of a copy.
type copyMetrics struct {
	address, path string
	// dryRun is the copy's flag. Such a run changes nothing, and is no success to record.
	dryRun  *bool
	tally   *tally
	log     *logbook
	started time.Time

	// mu keeps a file that is written while the copy runs from replacing that of its end.
	mu    sync.Mutex
	ended bool
}

func (m *copyMetrics) register(flags *pflag.FlagSet, dryRun *bool) {
	m.dryRun = dryRun
	flags.StringVar(&m.address, "metrics", "",
		"serve Prometheus metrics at this `address` while it runs; only to this machine, unless it has a host, as 0.0.0.0:9090 has")
	flags.StringVar(&m.path, "metrics-file", "", "write Prometheus metrics to this `file` when it ends, even by failing, and now and then with --follow")
}

func (m *copyMetrics) writesFile() bool { return m.path != "" && !*m.dryRun }

// start refuses a file that could not be written in the end, and serves until the context ends.
func (m *copyMetrics) start(ctx context.Context, follows bool) error {
	if m.writesFile() {
		if err := metrics.CheckFile(m.path); err != nil {
			m.path = ""
			return fmt.Errorf("--metrics-file: %w", err)
		} else if follows {
			go m.keepWriting(ctx)
		}
	}
	if m.address == "" || *m.dryRun {
		return nil
	}
	address, err := metrics.Serve(ctx, m.address, m.running)
	if err != nil {
		return fmt.Errorf("--metrics: %w", err)
	}
	m.log.say("Metrics are at http://"+address+"/metrics", "address", address)
	return nil
}

func (m *copyMetrics) keepWriting(ctx context.Context) {
	for ticks, failed := time.Tick(rewriteEvery), false; ctx.Err() == nil; <-ticks {
		err := m.write(m.running())
		if err != nil && !failed {
			m.log.warn(err.Error())
		}
		failed = err != nil
	}
}

func (m *copyMetrics) running() metrics.Copy {
	c := m.tally.now()
	state := metrics.Copy{Started: m.started, Succeeded: c.advanced, Waiting: c.waiting, Retries: c.Retries}
	if c.total != nil {
		state.Rows = *c.total
	}
	if state.Rows.Produced, state.Rows.Rejected = c.Rows, c.Rejected; c.Stream != nil {
		state.Stream = &metrics.Stream{Name: c.Stream.Name, Lag: &c.Stream.Lag, Messages: c.Stream.Messages.Produced, Rejected: c.Stream.Messages.Rejected}
	}
	return state
}

func (m *copyMetrics) end(e ending) error {
	if !m.writesFile() {
		return nil
	}
	state := m.running()
	if state.Ended, state.ExitCode, state.Waiting = time.Now(), e.ExitCode, false; e.Error != nil {
		state.ErrorKind = e.Error.Kind
	} else if e.Signal == "" || state.Stream == nil { // a follower that is stopped may have been behind
		state.Succeeded = state.Ended
	}
	return m.write(state)
}

func (m *copyMetrics) write(state metrics.Copy) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ended {
		return nil
	}
	m.ended = !state.Ended.IsZero()
	if err := metrics.WriteFile(m.path, state); err != nil {
		return fmt.Errorf("the metrics were not written: %w", err)
	}
	return nil
}
