package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/pflag"
	"go.temporal.io/api/serviceerror"

	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/app/cluster"
)

// clusterFlags say where a cluster is.
type clusterFlags struct{ address, queue, shared string }

func (f *clusterFlags) register(flags *pflag.FlagSet, addressUsage string) {
	flags.StringVar(&f.address, "temporal", "", addressUsage)
	flags.StringVar(&f.shared, "shared", "",
		"the `folder` for plans and rejects, on a disk or in a bucket that all workers see "+
			"(default $GRAPHFERRY_SHARED, or graphferry/shared in your config folder)")
}

// registerQueue is for the commands that hand out or take work.
func (f *clusterFlags) registerQueue(flags *pflag.FlagSet) {
	flags.StringVar(&f.queue, "task-queue", cluster.DefaultQueue, "the `name` of Temporal's queue that copies and workers meet on")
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
	if opener, err = opener.WithSecrets(append(endpoint.SecretsOfBucket(shared), "TEMPORAL_API_KEY")...); err != nil {
		return nil, err
	}
	c, err := cluster.Dial(ctx, cluster.Config{Address: f.address, Env: opener.Env, Queue: f.queue, Shared: shared, Log: log})
	if errors.As(err, new(*serviceerror.Unavailable)) || errors.As(err, new(*serviceerror.DeadlineExceeded)) {
		err = frame.Errorf(frame.ErrUnavailable, "%w", err)
	}
	return c, err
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
