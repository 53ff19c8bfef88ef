package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/app/cluster"
	"github.com/graphferry/graphferry/store"
)

// The exit codes.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitRejects     = 3
	exitDiffers     = 4
	exitInterrupted = 130
	exitClosedPipe  = 141
)

// statuses name the exit codes.
var statuses = map[int]string{
	0: "ok", exitFailed: "failed", exitUsage: "failed", exitRejects: "rejects", exitDiffers: "different",
	exitInterrupted: "interrupted", exitClosedPipe: "interrupted",
}

// exitCode is no failure. It only sets the code of a command that has a result.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

func exitIf(condition bool, code exitCode) error {
	if condition {
		return code
	}
	return nil
}

// ending is how a run has ended. With --json, its fields follow those of the command's result.
type ending struct {
	Command  string   `json:"command"`
	Status   string   `json:"status"`
	ExitCode int      `json:"exit_code"`
	Signal   string   `json:"signal,omitempty"`
	Error    *failure `json:"error,omitempty"`
	resumption
	SoFar       *soFar `json:"so_far,omitempty"`
	RejectsFile string `json:"rejects_file,omitempty"`
}

type failure struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
	// Retryable says that the same command may succeed later, with nothing mended.
	Retryable bool `json:"retryable"`
}

// errorKinds are tried in order, so a cause comes before its kind.
var errorKinds = []struct {
	err       error
	name      string
	retryable bool
}{
	{frame.ErrUsage, "usage", false},
	{store.ErrLocked, "locked", true},
	{frame.ErrOutgrown, "conflict", true},
	{cluster.ErrCancelled, "cancelled", false},
	{frame.ErrNotFound, "not_found", false},
	{frame.ErrExists, "exists", false},
	{frame.ErrDenied, "denied", false},
	{frame.ErrUnsupported, "unsupported", false},
	{frame.ErrData, "data", false},
	{frame.ErrLoss, "loss", false},
	{frame.ErrConflict, "conflict", false},
	{frame.ErrExhausted, "exhausted", false},
	{frame.ErrUnavailable, "unavailable", true},
	{fs.ErrNotExist, "not_found", false},
	{fs.ErrPermission, "denied", false},
	{syscall.ENOSPC, "exhausted", false},
}

func failureOf(err error, signalled bool) (*failure, int) {
	f := &failure{Kind: "other", Message: endpoint.Masked(err.Error())}
	switch {
	case signalled:
		f.Kind, f.Retryable, f.Message = "interrupted", true, strings.Replace(f.Message, context.Canceled.Error(), "interrupted", 1)
		return f, exitInterrupted
	case isClosedPipe(err):
		f.Kind, f.Message = "closed_pipe", "the program that was reading the output has closed it"
		return f, exitClosedPipe
	}
	for _, kind := range errorKinds {
		if errors.Is(err, kind.err) {
			f.Kind, f.Retryable = kind.name, kind.retryable
			break
		}
	}
	if errors.Is(err, frame.ErrUsage) {
		return f, exitUsage
	}
	return f, exitFailed
}

// isClosedPipe tells the end of a pipe's reader from that of a connection.
func isClosedPipe(err error) bool {
	written, ok := errors.AsType[*fs.PathError](err)
	return ok && slices.Contains(pipeErrors, written.Err)
}

func (g *globals) endingOf(err error) ending {
	counts := g.tally.now()
	e := ending{Command: g.command, RejectsFile: counts.rejectsFile}
	if name := g.signal.Load(); name != nil {
		e.Signal = *name
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		e.ExitCode = int(code)
	} else if err != nil {
		e.Error, e.ExitCode = failureOf(err, e.Signal != "")
		e.SoFar, e.resumption = &counts.soFar, resumptionOf(err, e.Error.Retryable, os.Args)
	}
	e.Status = statuses[e.ExitCode]
	return e
}

// end tells how the run has ended, in every way that was asked for, and gives its exit code. Only its first call does anything.
func (g *globals) end(err error) int {
	g.ended.Do(func() {
		e := g.endingOf(err)
		if e.Error != nil && e.ExitCode != exitClosedPipe {
			g.log.fail(e.Error.Message+e.advice, "kind", e.Error.Kind, "retryable", e.Error.Retryable)
		}
		if err := g.metrics.end(e); err != nil {
			g.log.warn(err.Error())
		}
		if g.exitCode, err = g.out.finish(e); err != nil && e.Error == nil {
			var unprinted *failure
			if unprinted, g.exitCode = failureOf(err, false); g.exitCode != exitClosedPipe {
				g.log.fail("the result could not be printed: " + unprinted.Message)
			}
		}
	})
	return g.exitCode
}
