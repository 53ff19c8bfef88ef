package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

var signalNames = map[os.Signal]string{os.Interrupt: "SIGINT", syscall.SIGTERM: "SIGTERM"}

// printPatience is how long a process that is to end at once may take to print its result, as to a pipe that nobody reads.
const printPatience = 5 * time.Second

// untilSignalled gives a context that the first Ctrl-C or SIGTERM ends. A second does not wait for the clean-up, but still tells how far the run got.
func (g *globals) untilSignalled() (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	signal.Ignore(syscall.SIGPIPE) // so that a closed pipe is an error, after which temporary files are removed
	go func() {
		g.signal.Store(new(signalNames[<-signals]))
		cancel()
		// The program timeout sends SIGTERM twice at once: to its child, and to its process group.
		for first := time.Now(); ; {
			if <-signals == os.Interrupt || time.Since(first) > time.Second {
				break
			}
		}
		time.AfterFunc(printPatience, func() { os.Exit(exitInterrupted) })
		os.Exit(g.end(context.Canceled))
	}()
	return ctx, cancel
}
