//go:build unix

package cli

import (
	"os/signal"
	"syscall"
)

// A write past the limit on a file's size should fail like any other. Go sees to that
// only on its own threads, and on one of DuckDB's the signal would end the process.
func init() { signal.Ignore(syscall.SIGXFSZ) }

// pipeErrors are those of a write to a pipe that nobody reads.
var pipeErrors = []error{syscall.EPIPE}
