package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

var signalNames = map[os.Signal]string{os.Interrupt: "SIGINT", syscall.SIGTERM: "SIGTERM"}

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
		signal.Stop(signals) // a third ends even a process that cannot print
		os.Exit(g.end(context.Canceled))
	}()
	return ctx, cancel
}
