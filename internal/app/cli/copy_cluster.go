package cli

import (
	"cmp"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/app/cluster"
)

// clusterParallel is the default of --parallel for all workers together.
const clusterParallel = 16

// onClusterFlags are the flags of a copy that workers carry out.
type onClusterFlags struct {
	clusterFlags
	patience time.Duration
	detach   bool
}

func (f *onClusterFlags) register(flags *pflag.FlagSet) {
	f.clusterFlags.register(flags, "spread the copy over the graphferry workers of the Temporal server at this `address`")
	f.registerQueue(flags)
	flags.DurationVar(&f.patience, "worker-timeout", cluster.DefaultPatience, "give a worker's share to others once it has been silent for this `time`")
	flags.BoolVar(&f.detach, "detach", false, "with --temporal, print the copy's ID and exit while the workers go on")
}

// runOnCluster is run for a copy that workers carry out.
func (f *copyFlags) runOnCluster(cmd *cobra.Command, sourceText, targetText string) error {
	if !cmd.Flags().Changed("parallel") {
		f.selection.request.Parallel = clusterParallel
	}
	request, err := f.clusterRequest(sourceText, targetText)
	if err := cmp.Or(refuseFlags(cmd, "does not go with --temporal", append([]string{"server"}, streamOnlyFlags...)...),
		refuseFlags(cmd, "does not go with --temporal: give it to each worker",
			"endpoints", "memory", "max-spill", "temp-dir", "lock-wait", stallLimitFlag), err); err != nil {
		return err
	} else if f.cluster.detach && f.metrics.address+f.metrics.path != "" {
		return frame.Errorf(frame.ErrUsage, "--metrics and --metrics-file do not go with --detach, which does not wait for the copy to end")
	}
	ctx := cmd.Context()
	c, err := f.cluster.dial(ctx, f.globals, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer c.Close()
	running, err := c.Start(ctx, request)
	switch {
	case err != nil:
		return err
	case running:
		f.log.say("This copy is running already, as "+request.ID()+", with the limits that it was started with", "id", request.ID())
	case !f.dryRun:
		f.log.say("Started "+request.ID(), "id", request.ID())
	}
	if f.cluster.detach {
		return printResult(f.out, map[string]string{"id": request.ID()}, func(map[string]string) []string { return []string{request.ID()} })
	}
	follower := attachFlags{globals: f.globals, cluster: f.cluster.clusterFlags, rejects: f.rejects}
	return follower.follow(ctx, c, request.ID())
}

func (f *copyFlags) clusterRequest(sourceText, targetText string) (r cluster.Request, err error) {
	const leastPatience = 2 * time.Second
	request, err := f.parse()
	if err != nil {
		return r, err
	} else if f.cluster.patience < leastPatience {
		return r, frame.Errorf(frame.ErrUsage, "--worker-timeout is at least %s", leastPatience)
	}
	r, err = cluster.NewRequest(sourceText, targetText, request)
	r.Patience, r.DryRun, r.Resume = f.cluster.patience, f.dryRun, request.Resume
	if m := f.selection.model; err == nil && m.loaded != nil {
		r.Model = m.loaded.Text()
		r.ModelFile, err = filepath.Abs(m.path)
	}
	if err == nil && f.keepsRejects() {
		r.Rejects, err = filepath.Abs(f.rejectsFile(f.rejects).Path)
	}
	return r, err
}
