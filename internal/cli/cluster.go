package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/cluster"
)

// clusterParallel is the default of --parallel for all workers together.
const clusterParallel = 16

// clusterFlags say where a cluster is.
type clusterFlags struct{ address, queue, shared string }

func (f *clusterFlags) register(flags *pflag.FlagSet, addressUsage string) {
	flags.StringVar(&f.address, "temporal", "", addressUsage)
	flags.StringVar(&f.queue, "task-queue", cluster.DefaultQueue, "the `name` of Temporal's queue that copies and workers meet on")
	flags.StringVar(&f.shared, "shared", "", "the `folder` for plans and rejects, on a disk that all workers see (default $GRAPHFERRY_SHARED, or graphferry/shared in your config folder)")
}

const temporalUsage = "Temporal's `address` (default $TEMPORAL_ADDRESS, or localhost:7233)"

// dial connects to the cluster, which the caller closes.
func (f *clusterFlags) dial(ctx context.Context, g *globals, log *slog.Logger) (*cluster.Cluster, error) {
	opener, err := g.opener(ctx)
	if err != nil {
		return nil, err
	}
	shared, _ := opener.Env("GRAPHFERRY_SHARED")
	if shared = cmp.Or(f.shared, shared); shared == "" {
		shared = inConfigDir("shared")
		if err := os.MkdirAll(shared, 0o700); err != nil {
			return nil, err
		}
	}
	return cluster.Dial(ctx, cluster.Config{Address: f.address, Env: opener.Env, Queue: f.queue, Shared: shared, Log: log})
}

// command writes a subcommand for one of the cluster's copies.
func (f *clusterFlags) command(g *globals, name, id string) string {
	words := []string{"graphferry", name, id}
	for _, flag := range [][2]string{{"--temporal", f.address}, {"--shared", f.shared}, {"--env-file", g.envFile}} {
		if flag[1] != "" {
			words = append(words, flag[:]...)
		}
	}
	return shellescape.QuoteCommand(words)
}

// onClusterFlags are the flags of a copy that workers carry out.
type onClusterFlags struct {
	clusterFlags
	patience time.Duration
	detach   bool
}

func (f *onClusterFlags) register(flags *pflag.FlagSet) {
	f.clusterFlags.register(flags, "have the workers of the Temporal at this `address` do it")
	flags.DurationVar(&f.patience, "worker-timeout", cluster.DefaultPatience, "give a worker's parts to others once it is silent for this `time`")
	flags.BoolVar(&f.detach, "detach", false, "print the ID of a copy on workers, and leave it running")
}

// refuseFlags refuses any of the flags that was given.
func refuseFlags(cmd *cobra.Command, why string, names ...string) error {
	for _, name := range names {
		if cmd.Flags().Changed(name) {
			return frame.Errorf(frame.ErrUsage, "--%s %s", name, why)
		}
	}
	return nil
}

// runOnCluster is run for a copy that workers carry out.
func (f *copyFlags) runOnCluster(cmd *cobra.Command, sourceText, targetText string) error {
	if !cmd.Flags().Changed("parallel") {
		f.parallel = clusterParallel
	}
	request, err := f.clusterRequest(sourceText, targetText)
	if err := cmp.Or(refuseFlags(cmd, "does not go with --temporal", append([]string{"server"}, streamOnlyFlags...)...),
		refuseFlags(cmd, "does not go with --temporal: give it to each worker", "endpoints", "memory", "temp-dir", stallLimitFlag), err); err != nil {
		return err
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
		fmt.Fprintf(os.Stderr, "This copy is running already, as %s, with the limits that it was started with\n", request.ID())
	case !f.dryRun:
		fmt.Fprintln(os.Stderr, "Started", request.ID())
	}
	if f.cluster.detach {
		return printLines(os.Stdout, request.ID())
	}
	follower := attachFlags{globals: f.globals, cluster: f.cluster.clusterFlags, rejects: f.rejects, json: f.json}
	return withResumeHint(follower.follow(ctx, c, request.ID()), os.Args)
}

func (f *copyFlags) clusterRequest(sourceText, targetText string) (r cluster.Request, err error) {
	const leastPatience = 2 * time.Second
	options, err := f.options()
	if err != nil {
		return r, err
	} else if f.cluster.patience < leastPatience {
		return r, frame.Errorf(frame.ErrUsage, "--worker-timeout is at least %s", leastPatience)
	}
	r, err = cluster.NewRequest(sourceText, targetText, append(options,
		connector.Rejects(io.Discard, int64(f.maxRejects)), connector.SourceNamespace(f.sourceNamespace), connector.Namespace(f.namespace))...)
	r.Patience, r.DryRun, r.Resume = f.cluster.patience, f.dryRun, f.resume
	if err == nil && f.selection.model.path != "" {
		err = r.UseModel(f.selection.model.path)
	}
	if err == nil && f.keepsRejects() {
		r.Rejects, err = filepath.Abs(newRejectsFile(f.rejects).Path)
	}
	return r, err
}
