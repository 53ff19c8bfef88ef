package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
)

type workerFlags struct {
	*globals
	cluster  clusterFlags
	parallel int
}

func workerCommand(g *globals) *cobra.Command {
	f := &workerFlags{globals: g}
	cmd := &cobra.Command{
		Use:         "worker",
		Short:       "Do a share of the copies that are started with --temporal",
		Annotations: commonFlags("temporal shared task-queue parallel"),
		Args:        cobra.NoArgs,
		RunE:        func(cmd *cobra.Command, _ []string) error { return f.run(cmd.Context()) },
	}
	f.cluster.register(cmd.Flags(), temporalUsage)
	f.cluster.registerQueue(cmd.Flags())
	cmd.Flags().IntVar(&f.parallel, "parallel", connector.DefaultParallel, "work on this `number` of tasks at once")
	return cmd
}

func (f *workerFlags) run(ctx context.Context) error {
	if f.parallel < 1 || f.parallel > connector.MaxParallel {
		return frame.Errorf(frame.ErrUsage, "--parallel is 1 to %d", connector.MaxParallel)
	}
	opener, err := f.opener(ctx)
	if opener.Prompt = nil; err != nil { // whoever starts a copy is not at this terminal
		return err
	}
	c, err := f.cluster.dial(ctx, f.globals, f.serviceLog())
	if err != nil {
		return err
	}
	defer c.Close()
	return c.Work(ctx, opener, f.parallel, func() {
		f.log.say(fmt.Sprintf("Working for the queue %s at %s, on %s at once. The shared folder is %s", c.Queue, c.Address,
			quantity(int64(f.parallel), "task", ""), c.Shared))
	})
}
