package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	enums "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
	"google.golang.org/grpc/codes"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/durable"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// DefaultQueue is the task queue that copies and workers meet on.
const DefaultQueue = "graphferry"

// Config says where a cluster is.
type Config struct {
	// Address is Temporal's. If it is empty, it comes from Env, as the namespace, TLS and the API key do.
	Address string
	Env     func(name string) (string, bool)
	Queue   string
	// Shared is the folder that the command and all workers see, on a disk or in a bucket.
	Shared string
	Log    *slog.Logger
}

// Cluster is a connection to Temporal, and through that to the workers.
type Cluster struct {
	Config
	temporal client.Client
}

type lookup func(name string) (string, bool)

func (l lookup) LookupEnv(name string) (string, bool) { return l(name) }
func (lookup) Environ() []string                      { return os.Environ() }

// Dial connects to Temporal. The caller closes the cluster.
func Dial(ctx context.Context, config Config) (*Cluster, error) {
	options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{EnvLookup: lookup(config.Env)})
	if err != nil {
		return nil, frame.Errorf(frame.ErrUsage, "Temporal's configuration: %w", err)
	}
	variable := func(name string) string {
		text, _ := config.Env(name)
		return text
	}
	if err := durable.Reach(config.Shared, filesys.Settings{Env: variable}); err != nil {
		return nil, fmt.Errorf("the shared folder: %w", err)
	}
	c := &Cluster{Config: config}
	c.Address = cmp.Or(c.Address, options.HostPort, client.DefaultHostPort)
	if strings.ContainsAny(c.Address, "@/") {
		return nil, frame.Errorf(frame.ErrUsage, "write Temporal's address as host:port, and its key in TEMPORAL_API_KEY")
	}
	options.HostPort, options.Logger = c.Address, log.NewStructuredLogger(c.Log)
	if c.temporal, err = client.DialContext(ctx, options); err != nil {
		return nil, c.explain(err)
	}
	return c, nil
}

// Close disconnects. Copies go on.
func (c *Cluster) Close() { c.temporal.Close() }

func (c *Cluster) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("Temporal at %s: %w", c.Address, err) //nolint:staticcheck // a name
}

func isOutage(err error) bool {
	return slices.Contains([]codes.Code{codes.Unavailable, codes.DeadlineExceeded, codes.ResourceExhausted}, serviceerror.ToStatus(err).Code())
}

// Start starts a copy, unless the same is running. Its ID is the request's.
func (c *Cluster) Start(ctx context.Context, r Request) (running bool, err error) {
	if r.Resume && !r.DryRun {
		if r.Resumes, err = c.unfinished(r); err != nil {
			return false, err
		}
	}
	// Runs are in the order of their names.
	at := standing{Run: fmt.Sprintf("%s/%s-%.4s", r.ID(), time.Now().UTC().Format("20060102-150405.000"), rand.Text())}
	f := folderOf(c.Shared, at.Run)
	if err := durable.Share(f.requestFile(), r); err != nil {
		return false, fmt.Errorf("the shared folder: %w", err)
	}
	_, err = c.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: r.ID(), TaskQueue: c.Queue, Memo: map[string]any{standingKey: at},
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_FAIL, WorkflowExecutionErrorWhenAlreadyStarted: true,
	}, workflowName, course{
		standing: at, Parallel: r.Options.Parallel, Retries: r.Options.Retries, MaxRejects: r.Options.MaxRejects,
		Patience: r.Patience, DryRun: r.DryRun,
	})
	if _, running = errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); running {
		return true, durable.RemoveAll(string(f))
	}
	return false, c.explain(err)
}

// unfinished names the run that began the load which the copy's last run has left, if it left one.
func (c *Cluster) unfinished(r Request) (string, error) {
	runs, err := durable.List(string(folderOf(c.Shared, r.ID())))
	if err != nil {
		return "", fmt.Errorf("the shared folder: %w", err)
	} else if len(runs) > 0 {
		name := runs[len(runs)-1].Name()
		f := folderOf(c.Shared, r.ID()+"/"+name)
		last, err := f.request()
		o, ended, outcomeErr := durable.Read[outcome](f.outcomeFile())
		if err := cmp.Or(err, outcomeErr); err != nil || !ended || o.Failure.Is(connector.ErrResumable) {
			return cmp.Or(last.Resumes, name), err
		}
	}
	if r.Options.Plan.Mode == frame.Append {
		return "", frame.Errorf(frame.ErrNotFound,
			"there is nothing to resume in %s: see whether the rows are in the target, and if not run the copy without --resume", c.Shared)
	}
	return "", nil
}

// Cancel asks a copy to stop and to discard its load. Follow tells when it has.
func (c *Cluster) Cancel(ctx context.Context, id string) error {
	if view, err := c.look(ctx, id); err != nil || !view.running {
		return err
	}
	return c.explain(c.temporal.CancelWorkflow(ctx, id, ""))
}
