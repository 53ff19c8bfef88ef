package cli

import (
	"context"
	"errors"
	"sync"

	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
)

type copyFlags struct {
	pairFlags
	cluster                onClusterFlags
	stream                 streamFlags
	rejects, server, state string
	dryRun, changes        bool
}

func copyCommand(g *globals) *cobra.Command {
	return (&copyFlags{pairFlags: pairFlags{globals: g}}).command()
}

func (f *copyFlags) command() *cobra.Command {
	cmd := &cobra.Command{
		Use:         "copy SOURCE TARGET",
		Short:       "Copy a graph or tables from a source to a target, once or continually",
		Annotations: commonFlags("model mode dry-run changes follow max-rejects resume"),
		Args:        arguments("SOURCE", "TARGET"),
		RunE:        func(cmd *cobra.Command, args []string) error { return f.dispatch(cmd, args[0], args[1]) },
	}
	f.selection.register(cmd)
	flags, r := cmd.Flags(), &f.selection.request
	flags.IntVar(&r.Selection.Sample, "sample", 0, "only this many `rows` of each label, type and table, and the nodes that those relationships join")
	flags.StringVar(&r.Selection.Namespace, "source-namespace", "", "the `name` of the SQL schema to read, or of the graph within a .duckdb file or xGT")
	flags.StringVar(&r.Plan.Namespace, "namespace", "", "the `name` of the SQL schema to write, or of the graph within a .duckdb file or xGT")
	choiceFlag(cmd, &r.Plan.Mode, "mode", "the `mode` says what becomes of the target's data (see 'graphferry help modes')", frame.Modes...)
	flags.BoolVar(&r.Plan.Force, "force", false,
		"let replace also delete labels and types that stand in its way, and sync delete rows that another source has loaded")
	flags.StringVar((*string)(&r.Plan.MaxDeletes), "max-deletes", "",
		"the `limit` on the rows that replace or sync may take from a label, type or table: 500, 80% or unlimited (default half of them, or 100)")
	flags.StringToStringVar(&r.ChangedBy, "changed-by", nil,
		"let sync read only the rows in which a column such as updated_at has grown, as `table=column`")
	flags.Lookup("changed-by").DefValue = "" // which help would show as []
	choiceFlag(cmd, &r.Plan.OnDuplicate, "on-duplicate", "what to do with a row whose key has come before", frame.DuplicatePolicies...)
	choiceFlag(cmd, &r.Plan.OnMissing, "on-missing", "what to do with a relationship to a node that does not exist", frame.MissingPolicies...)
	flags.StringArrayVar(&f.indexes, "index", nil,
		"create an index in Neo4j or a .duckdb file, as `Label=property`, with commas between several properties")
	flags.BoolVar(&r.Plan.KeepIDs, "keep-ids", false, "when writing to Neo4j, keep each node's old id as the property neo4j_id")
	flags.Var((*rejectLimit)(&r.MaxRejects), "max-rejects",
		"set up to this `number` of bad rows aside and go on, or unlimited; by default the first stops the copy")
	flags.StringVar(&f.rejects, "rejects", "", "the JSON Lines `file` that rejected rows are added to (default rejects-TIME.jsonl)")
	flags.StringSliceVar(&r.AllowLoss, "allow-loss", nil,
		"let the target change values that it cannot hold exactly, for these `kinds`: float32, zone, Label.property, all, and so on")
	flags.IntVar(&r.BatchSize, "batch-size", connector.DefaultBatchSize, "the most `rows` in a batch")
	flags.Var((*batchBytes)(&r.BatchBytes), "batch-bytes", "end a batch at this size (default 16MiB)")
	flags.IntVar(&r.Parallel, "parallel", connector.DefaultParallel, "read the source with this `number` of readers at once")
	flags.IntVar(&r.MaxRate, "max-rate", 0, "read at most this many `rows` a second")
	flags.IntVar(&r.Retries, "retries", connector.DefaultRetries,
		"try again this `number` of times after a lost connection, unless rows have moved in between")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show what the copy would add and delete, and change nothing")
	flags.BoolVar(&r.Exact, "exact", false, "let --dry-run read every row of a large source, as it does of a small one")
	flags.BoolVar(&r.Resume, "resume", false, "go on from where the same copy stopped")
	flags.BoolVar(&r.Afresh, "afresh", false, "append every row, even if an earlier run that was stopped has added some")
	f.registerStream(flags)
	serverFlag(cmd, &f.server)
	f.cluster.register(flags)
	f.metrics.register(flags, &f.dryRun)
	return cmd
}

// dispatch has the copy run here, on a server or on workers.
func (f *copyFlags) dispatch(cmd *cobra.Command, sourceText, targetText string) error {
	if !f.dryRun && f.selection.request.Exact {
		return frame.Errorf(frame.ErrUsage, "--exact needs --dry-run: a copy always reads every row")
	} else if err := f.metrics.start(cmd.Context(), f.stream.Follow); err != nil {
		return err
	} else if cmd.Flags().Changed("temporal") {
		return f.runOnCluster(cmd, sourceText, targetText)
	} else if err := refuseFlags(cmd, "needs --temporal", "task-queue", "shared", "worker-timeout", "detach"); err != nil {
		return err
	} else if f.server != "" {
		return f.runOnServer(cmd, sourceText, targetText)
	}
	return f.patiently(cmd.Context(), func() error { return f.run(cmd, sourceText, targetText) })
}

func (f *copyFlags) run(cmd *cobra.Command, sourceText, targetText string) error {
	f.selection.request.Resumable = true
	ctx, access := cmd.Context(), endpoint.Write
	if f.dryRun {
		access = endpoint.Preview
	}
	return f.withPair(ctx, sourceText, targetText, access, func(p pair) error {
		db, noLog := p.from.Database()
		switch target, err := p.to.Sink(); {
		case err != nil:
			return err
		case noLog == nil && (f.changes || f.stream.Follow):
			return f.runChanges(cmd, p, db, target)
		case f.changes:
			return noLog
		case f.isStream(cmd, p.from, target):
			return f.runStream(cmd, p, target)
		case f.dryRun:
			return f.preview(ctx, p.source, target, sourceText, p.options)
		default:
			return f.copy(ctx, p.source, target, sourceText, p.options)
		}
	})
}

func (f *copyFlags) preview(ctx context.Context, source frame.Source, target frame.Sink, sourceText string, options []connector.Option) error {
	preview, err := connector.DryRun(ctx, source, target, options...)
	defer f.suggestModel(preview.Plan, target.Traits(), sourceText)
	if err != nil {
		return err
	}
	return printResult(f.out, preview, previewLines)
}

func (f *copyFlags) keepsRejects() bool {
	return f.rejects != "" || f.selection.request.MaxRejects != 0
}

func (f *copyFlags) copy(ctx context.Context, source frame.Source, target frame.Sink, sourceText string, options []connector.Option) error {
	rejects := f.rejectsFile(f.rejects)
	if f.keepsRejects() {
		options = append(options, connector.Rejects(rejects, f.selection.request.MaxRejects))
	}
	progress := f.startProgress()
	handle, hint := f.withHints(progress.handle, target, sourceText)
	summarized := false
	defer func() { hint(!summarized) }()
	end := sync.OnceValue(func() error {
		progress.stop()
		return rejects.close()
	})
	// The summary is printed while the target still has word of the commit, so a kill never leaves the user in doubt.
	tell := func(report connector.Report) error {
		if err := end(); err != nil {
			return err
		}
		summarized = true
		return f.printReport(report)
	}
	if _, err := connector.Copy(ctx, source, target, append(options, connector.Progress(handle), connector.Tell(tell))...); err != nil {
		if ended := end(); !errors.Is(err, ended) {
			err = errors.Join(err, ended)
		}
		return err
	}
	return nil
}
