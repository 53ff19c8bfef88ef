package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/endpoint"
	"github.com/graphferry/graphferry/store"
)

type copyFlags struct {
	*globals
	selection                            selectionFlags
	cluster                              onClusterFlags
	stream                               streamFlags
	mode                                 frame.Mode
	onDuplicate                          frame.OnDuplicate
	onMissing                            frame.OnMissing
	namespace, sourceNamespace, rejects  string
	server                               string
	maxRejects                           rejectLimit
	allowLoss, indexes                   []string
	batchSize, parallel, maxRate         int
	retries, sample                      int
	force, dryRun, resume, keepIDs, json bool
}

func copyCommand(g *globals) *cobra.Command {
	f := &copyFlags{globals: g}
	cmd := &cobra.Command{
		Use:   "copy SOURCE TARGET",
		Short: "Copy a graph, or a part of it",
		Example: `  graphferry copy neo4j://localhost graph.duckdb
  graphferry copy neo4j://localhost graph.duckdb --edges KNOWS --where 'Person: n.born > 1960'
  graphferry copy neo4j: graph.duckdb --env-file aura-credentials.txt --mode replace
  graphferry copy kafka://localhost:9092 graph.duckdb --model model.yaml --follow`,
		Args: arguments("SOURCE", "TARGET"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("temporal") {
				return f.runOnCluster(cmd, args[0], args[1])
			} else if err := refuseFlags(cmd, "needs --temporal", "task-queue", "shared", "worker-timeout", "detach"); err != nil {
				return err
			}
			if f.server != "" {
				return f.runOnServer(cmd, args[0], args[1])
			}
			return f.run(cmd, args[0], args[1])
		},
	}
	f.selection.register(cmd)
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&f.sample, "sample", 0, "only this many `rows` of each frame, and the ends of those edges")
	flags.StringVar(&f.sourceNamespace, "source-namespace", "", "the `namespace` to read from")
	flags.StringVar(&f.namespace, "namespace", "", "the `namespace` to write to")
	choiceFlag(cmd, &f.mode, "mode", "how to treat what the target holds", frame.Modes...)
	flags.BoolVar(&f.force, "force", false, "let replace drop other frames that are in its way")
	choiceFlag(cmd, &f.onDuplicate, "on-duplicate", "what becomes of a row whose key is known", frame.DuplicatePolicies...)
	choiceFlag(cmd, &f.onMissing, "on-missing", "what becomes of an edge whose end is no known vertex", frame.MissingPolicies...)
	flags.StringArrayVar(&f.indexes, "index", nil, "an index to create in Neo4j, as `Label=property[,property]`")
	flags.BoolVar(&f.keepIDs, "keep-ids", false, "keep each vertex's neo4j_id as a property in Neo4j")
	flags.Var(&f.maxRejects, "max-rejects", `set this many bad rows aside before stopping, or "unlimited"`)
	flags.StringVar(&f.rejects, "rejects", "", "the JSON Lines `file` that rejected rows are added to (default rejects-TIME.jsonl)")
	flags.StringSliceVar(&f.allowLoss, "allow-loss", nil, "accept changed values of these `kinds`, of Frame.column, or all")
	flags.IntVar(&f.batchSize, "batch-size", connector.DefaultBatchSize, "the most `rows` in a batch")
	flags.IntVar(&f.parallel, "parallel", connector.DefaultParallel, "how many `parts` are read at once")
	flags.IntVar(&f.maxRate, "max-rate", 0, "read at most this many `rows` a second")
	flags.IntVar(&f.retries, "retries", connector.DefaultRetries, "how many `times` a part is tried again without progress")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the plan, from counts and samples, and change nothing")
	flags.BoolVar(&f.resume, "resume", false, "go on with the same copy from where it stopped")
	f.registerStream(flags)
	serverFlag(cmd, &f.server)
	f.cluster.register(flags)
	flags.BoolVar(&f.json, "json", false, "print the report or the plan as JSON")
	return cmd
}

// options are those that do not depend on the endpoints.
func (f *copyFlags) options() ([]connector.Option, error) {
	options, err := f.selection.options()
	options = append(options,
		connector.Sample(f.sample), connector.Mode(f.mode), connector.OnDuplicate(f.onDuplicate), connector.OnMissing(f.onMissing),
		connector.AllowLoss(f.allowLoss...), connector.BatchSize(f.batchSize), connector.Parallel(f.parallel),
		connector.MaxRate(f.maxRate), connector.Retries(f.retries, connector.DefaultPause))
	if f.force {
		options = append(options, connector.Force())
	}
	if options = append(options, connector.Resumable()); f.resume {
		options = append(options, connector.Resume())
	}
	if f.keepIDs {
		options = append(options, connector.KeepIDs())
	}
	indexes, indexErr := indexOptions(f.indexes)
	return append(options, indexes...), errors.Join(err, indexErr)
}

func indexOptions(values []string) (options []connector.Option, err error) {
	err = eachPair("index", values, "=", "Label=property", func(name, properties string) {
		options = append(options, connector.Index(name, strings.Split(properties, ",")...))
	})
	return options, err
}

func (f *copyFlags) run(cmd *cobra.Command, sourceText, targetText string) (err error) {
	ctx := cmd.Context()
	options, err := f.options()
	if err != nil {
		return err
	}
	opener, err := f.opener(ctx)
	if err != nil {
		return err
	}
	access := endpoint.Write
	if f.dryRun {
		access = endpoint.Preview
	}
	from, to, err := opener.OpenPair(ctx, sourceText, targetText, access)
	if err != nil {
		return err
	}
	defer from.Close()
	defer to.Close()
	source, sourceErr := f.selection.model.source(from)
	target, targetErr := to.Sink()
	if err := errors.Join(sourceErr, targetErr); err != nil {
		return err
	}
	if f.isStream(cmd, from, target) {
		return f.runStream(cmd, from, target, cmp.Or(f.namespace, to.Namespace))
	}
	options = append(options, connector.SourceNamespace(cmp.Or(f.sourceNamespace, from.Namespace)), connector.Namespace(cmp.Or(f.namespace, to.Namespace)))
	options = append(options, connector.Spool(store.Spool(opener.StoreOptions()...)))
	if f.dryRun {
		return f.preview(ctx, source, target, sourceText, options)
	}
	return f.copy(ctx, source, target, sourceText, options)
}

func (f *copyFlags) preview(ctx context.Context, source frame.Source, target frame.Sink, sourceText string, options []connector.Option) error {
	preview, err := connector.DryRun(ctx, source, target, options...)
	defer suggestModel(preview.Plan, target.Traits(), sourceText)
	if err != nil {
		return err
	}
	return showPreview(preview, f.json)
}

func showPreview(preview connector.Preview, asJSON bool) error {
	if asJSON {
		return printJSON(preview)
	}
	return printPreview(os.Stdout, preview)
}

func (f *copyFlags) keepsRejects() bool { return f.rejects != "" || f.maxRejects != 0 }

func (f *copyFlags) copy(ctx context.Context, source frame.Source, target frame.Sink, sourceText string, options []connector.Option) error {
	rejects := newRejectsFile(f.rejects)
	if f.keepsRejects() {
		options = append(options, connector.Rejects(rejects, int64(f.maxRejects)))
	}
	progress := startProgress(os.Stderr, f.verbose)
	handle, hint := withModelHint(progress.handle, target, sourceText)
	defer hint()
	report, err := connector.Copy(ctx, source, target, append(options, connector.Progress(handle))...)
	progress.stop()
	if err := errors.Join(err, rejects.close()); err != nil {
		return withResumeHint(err, os.Args)
	}
	return printOutcome(report, f.json)
}

// printOutcome prints a report, and sets the exit code if it has rejects.
func printOutcome(report connector.Report, asJSON bool) (err error) {
	if asJSON {
		err = printJSON(report)
	} else {
		err = printReport(os.Stdout, report)
	}
	if err == nil && report.Total().Rejected > 0 {
		return exitCode(exitRejects)
	}
	return err
}
