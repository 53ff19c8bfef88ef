package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/journal"
	"github.com/graphferry/graphferry/stream"
)

// changesFlags are those that go with a database's changes.
var changesFlags = strings.Fields(`changes follow stream state model tables exclude source-namespace namespace max-deletes force
	max-rejects rejects allow-loss batch-size batch-bytes batch-wait retries dry-run exact metrics metrics-file`)

// changesConfig takes the size of a batch only if it was given, as a follower has a default of its own.
func (f *copyFlags) changesConfig(cmd *cobra.Command, p pair) (config stream.Config, err error) {
	r, allowed := inNamespaces(f.selection.request, p.from.Namespace, p.to.Namespace), slices.Clone(changesFlags)
	config = f.stream.Config
	config.Namespace, config.AllowLoss, config.MaxDeletes, config.Force = r.Plan.Namespace, r.AllowLoss, r.Plan.MaxDeletes, r.Plan.Force
	config.SourceNamespace, config.Tables, config.Exclude = r.Selection.Namespace, r.Selection.Tables, r.Selection.Exclude
	config.BatchBytes, config.Retries, config.MaxRejects = r.BatchBytes, &r.Retries, &r.MaxRejects
	if cmd.Flags().Changed("batch-size") {
		config.BatchSize = r.BatchSize
	}
	if r.Plan.Mode == frame.Sync {
		allowed = append(allowed, "mode")
	}
	config.Spool, config.Mirrors = p.opener.Spool(), p.opener.Mirrors(p.to, f.state)
	return config, onlyFlags(cmd.LocalFlags(),
		"does not go with a database's changes, which keep the graph equal to whole tables: leave it out, or use --mode sync instead", allowed)
}

func (f *copyFlags) runChanges(cmd *cobra.Command, p pair, db journal.Database, target frame.Sink) error {
	ctx, m := cmd.Context(), f.selection.model.loaded
	config, err := f.changesConfig(cmd, p)
	if err != nil {
		return err
	} else if f.dryRun {
		checked, err := stream.CheckChanges(ctx, db, m, target, config)
		if err != nil {
			return err
		}
		p.options = append(p.options, connector.Mode(frame.Sync), connector.OnMissing(frame.MissingSkip), connector.ForStream(checked.Stream))
		preview, err := connector.DryRun(ctx, p.source, target, p.options...)
		if preview.Plan.Notes = append(preview.Plan.Notes, checked.Plan.Notes...); err != nil {
			return err
		}
		return printResult(f.out, preview, previewLines)
	}
	rejects, progress := f.rejectsFile(f.rejects), f.streamProgress()
	config.DeadLetters, config.Progress = rejects, progress.showChanges
	report, err := stream.Changes(ctx, db, m, target, config)
	return f.endStream(report, err, rejects, progress, true)
}

func changesLines(report stream.Report) []string {
	var sum connector.Change
	for _, c := range report.Changes {
		sum.Added, sum.Changed, sum.Deleted = sum.Added+c.Added, sum.Changed+c.Changed, sum.Deleted+c.Deleted
	}
	opening := "Caught up" // as a first run does, by reading all rows
	if report.Messages.Produced > 0 {
		opening = "Followed " + quantity(report.Messages.Produced, "change", "")
	}
	closing := fmt.Sprintf("%s in %.1f s: added %s, changed %s and deleted %s",
		opening, report.Seconds, quantity(sum.Added, "row", ""), count(sum.Changed), count(sum.Deleted))
	if report.Messages.Rejected > 0 {
		closing += "; rejected " + quantity(report.Messages.Rejected, "row", "")
	}
	return append(accountLines(report.Report), closing+".")
}
