package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/kafkasrc"
	"github.com/graphferry/graphferry/stream"
)

// streamFlags are those that copy and stream create share for Kafka.
type streamFlags struct {
	stream.Config
	from string
}

func (f *streamFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.from, "from", "beginning",
		"`where` to start in a topic that has not been read: beginning, end, a time such as 2026-01-31T08:00:00Z, or an age such as 90m")
	flags.StringVar(&f.Group, "group", "", "the consumer `group` in Kafka (default graphferry-NAME-…)")
	flags.StringVar(&f.DeadLetterTopic, "dead-letter-topic", "", "send bad messages to this Kafka `topic`, and not to a file")
	flags.DurationVar(&f.BatchWait, "batch-wait", stream.DefaultBatchWait, "write a batch at most this `time` after its first message")
}

// config takes the limit of rejects only if it was given, as a stream has a default of its own.
func (f *streamFlags) config(flags *pflag.FlagSet, limit rejectLimit) (config stream.Config, err error) {
	if config = f.Config; flags.Changed("max-rejects") {
		config.MaxRejects = new(int64(limit))
	}
	config.Start, err = kafkasrc.ParseStart(f.from)
	return config, err
}

func (f *copyFlags) registerStream(flags *pflag.FlagSet) {
	flags.BoolVar(&f.changes, "changes", false,
		"make the target equal to PostgreSQL or MySQL, deletes included: by reading all rows the first time, and later only those that have changed")
	flags.BoolVar(&f.stream.Follow, "follow", false, "go on reading Kafka, or a database's changes, until stopped")
	flags.StringVar(&f.stream.Name, "stream", "",
		"the `name` under which the target remembers how far it has read (default from the topics or the database)")
	stateFlag(flags, &f.state)
	f.stream.register(flags)
	flags.BoolVar(&f.stream.AtLeastOnce, "at-least-once", false, "let Kafka be copied into xGT, where a failure can add a relationship twice")
	flags.BoolVar(&f.stream.AcceptGap, "accept-gap", false, "go on although Kafka has deleted messages that were not read yet")
}

func stateFlag(flags *pflag.FlagSet, folder *string) {
	flags.StringVar(folder, "state", "",
		"the `folder` for the working copy of the rows that are followed (default beside a .duckdb file, or ~/.local/state/graphferry)")
}

var (
	// streamOnlyFlags make a copy a stream, and streamCopyFlags are the others that go with one.
	streamOnlyFlags = strings.Fields("follow stream state from group dead-letter-topic batch-wait at-least-once accept-gap")
	streamCopyFlags = strings.Fields("model tables namespace max-rejects rejects allow-loss batch-size batch-bytes max-rate " +
		"retries dry-run sample resume metrics metrics-file")
)

// isStream holds for Kafka through a model into a target that can be added to. Anything else is a plain copy.
func (f *copyFlags) isStream(cmd *cobra.Command, from endpoint.Endpoint, target frame.Sink) bool {
	_, notKafka := from.Kafka()
	return slices.ContainsFunc(streamOnlyFlags, cmd.Flags().Changed) ||
		notKafka == nil && f.selection.model.loaded != nil && slices.Contains(target.Traits().Modes, frame.Append)
}

// patiently lets a stream that follows wait for a server that is down at its start.
func (f *copyFlags) patiently(ctx context.Context, run func() error) error {
	if !f.stream.Follow || f.dryRun {
		return run()
	}
	return stream.WaitOut(ctx, run, func(outage error, pause time.Duration) {
		f.tally.status(stream.Status{Outage: outage})
		f.log.warn(tryingAgain(outage, pause))
	})
}

// keepsTopics reports whether the model's topics have changes.
func (f *copyFlags) keepsTopics() bool {
	return f.selection.model.loaded != nil && f.selection.model.loaded.HasChanges()
}

func (f *copyFlags) streamConfig(cmd *cobra.Command, namespace string) (stream.Config, error) {
	r := f.selection.request
	config, err := f.stream.config(cmd.Flags(), rejectLimit(r.MaxRejects))
	config.Namespace, config.AllowLoss = cmp.Or(r.Plan.Namespace, namespace), r.AllowLoss
	config.BatchSize, config.BatchBytes, config.MaxRate, config.Retries = r.BatchSize, r.BatchBytes, r.MaxRate, &r.Retries
	allowed := slices.Concat(streamOnlyFlags, streamCopyFlags)
	if r.Plan.Mode == frame.Append && !f.keepsTopics() || r.Plan.Mode == frame.Sync && f.keepsTopics() {
		allowed = append(allowed, "mode")
	}
	does := "adds what its model makes of each message"
	if f.keepsTopics() {
		does = "keeps the graph equal to its topics"
		config.MaxDeletes, config.Force = r.Plan.MaxDeletes, r.Plan.Force
		allowed = append(allowed, "max-deletes", "force")
	}
	err = errors.Join(err, onlyFlags(cmd.LocalFlags(), "does not go with a stream, which "+does+": leave it out", allowed))
	switch {
	case f.selection.model.loaded == nil:
		err = errors.Join(err, frame.Errorf(frame.ErrUsage, "a stream needs --model, which names its topics; `graphferry model draft` writes one"))
	case r.Selection.Sample != 0 && !f.dryRun:
		err = errors.Join(err, frame.Errorf(frame.ErrUsage, "a stream takes --sample only with --dry-run"))
	}
	return config, err
}

func (f *copyFlags) runStream(cmd *cobra.Command, p pair, target frame.Sink) error {
	cluster, err := p.from.Kafka()
	if err != nil {
		return frame.Errorf(frame.ErrUsage, "%s", err)
	}
	config, err := f.streamConfig(cmd, p.to.Namespace)
	m, sel := f.selection.model.loaded, f.selection.request.Selection
	if err == nil && len(sel.Tables) > 0 {
		m, err = m.Only(sel.Tables...)
	}
	if err != nil {
		return err
	}
	if f.dryRun {
		preview, err := stream.DryRun(cmd.Context(), cluster, m, target, config, cmp.Or(sel.Sample, stream.DefaultSample))
		if err != nil {
			return err
		}
		return printResult(f.out, preview, streamPreviewLines)
	}
	rejects, progress := f.rejectsFile(f.rejects), f.streamProgress()
	config.DeadLetters, config.Progress = rejects, progress.show
	config.Spool, config.Mirrors = p.opener.Spool(), p.opener.Mirrors(p.to, f.state)
	report, err := stream.Run(cmd.Context(), cluster, m, target, config)
	return f.endStream(report, err, rejects, progress, m.HasChanges())
}

// endStream tells what a stream has done. With --json, its report is printed after a failure too.
func (f *copyFlags) endStream(report stream.Report, err error, rejects rejectsFile, progress *streamProgress, ofChanges bool) error {
	if progress.clear(); f.stream.Follow && errors.Is(err, context.Canceled) { // which is how it is meant to end
		err = nil
	}
	if report.Stream != "" {
		f.tally.reported(report.Report)
		f.out.hold(report)
	}
	if err := errors.Join(err, rejects.close()); err != nil {
		progress.sayNotes(report.Notes)
		return err
	}
	lines := streamReportLines
	if ofChanges {
		if lines = changesLines; !f.out.json {
			report.Notes = report.Notes[len(progress.last.Notes):]
		}
	}
	return cmp.Or(printResult(f.out, report, lines), exitIf(report.Messages.Rejected > 0, exitRejects))
}
