package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/app/server"
	"github.com/graphferry/graphferry/internal/app/server/streams"
	"github.com/graphferry/graphferry/internal/app/server/transfer"
	"github.com/graphferry/graphferry/model"
	"github.com/graphferry/graphferry/proto/transferpb"
	"github.com/graphferry/graphferry/stream"
)

type servedStreamFlags struct {
	*globals
	streamFlags
	server, model, target, source, state string
	maxRejects                           rejectLimit
	sample                               int
	all, replace, dryRun                 bool
}

func streamCommand(g *globals) *cobra.Command {
	f := &servedStreamFlags{globals: g}
	cmd := parentCommand("stream", "Keep a served graph current from Kafka, PostgreSQL or MySQL")
	cmd.PersistentFlags().StringVar(&f.server, "server", server.DefaultAddress, "the `address` of graphferry serve")
	start := &cobra.Command{Use: "start NAME", Short: "Start a stream, now and whenever the server starts", Args: cobra.MaximumNArgs(1)}
	start.RunE = f.showing(func(ctx context.Context, service transferpb.TransferServiceClient, name string) (*transferpb.StreamsResponse, error) {
		return service.StartStream(ctx, &transferpb.StartStreamRequest{Name: name, All: f.all, AcceptGap: f.AcceptGap})
	})
	start.Flags().BoolVar(&f.all, "all", false, "start every stream")
	start.Flags().BoolVar(&f.AcceptGap, "accept-gap", false, "go on although Kafka has deleted messages that were not read yet")
	stop := &cobra.Command{Use: "stop NAME", Short: "Stop a stream, which remembers its place", Args: cobra.MaximumNArgs(1)}
	stop.RunE = f.showing(func(ctx context.Context, service transferpb.TransferServiceClient, name string) (*transferpb.StreamsResponse, error) {
		return service.StopStream(ctx, &transferpb.StopStreamRequest{Name: name, All: f.all})
	})
	stop.Flags().BoolVar(&f.all, "all", false, "stop every stream")
	show := &cobra.Command{Use: "show [NAME]", Short: "Show the streams' state, lag, rate, counts and last error", Args: cobra.MaximumNArgs(1)}
	show.RunE = f.showing(func(ctx context.Context, service transferpb.TransferServiceClient, name string) (*transferpb.StreamsResponse, error) {
		return service.ShowStreams(ctx, &transferpb.ShowStreamsRequest{Name: name})
	})
	drop := &cobra.Command{
		Use: "drop NAME", Short: "Forget a stream, and remove its replication slot; the graph stays", Args: arguments("NAME"), RunE: f.drop,
	}
	drop.Flags().StringVar(&f.source, "source", "", "the `URL` of the database that it follows; without --target, NAME is that of a replication slot")
	drop.Flags().BoolVar(&f.Force, "force", false, "forget it even if its database cannot be reached")
	stateFlag(drop.Flags(), &f.state)
	drop.Flags().StringVar(&f.target, "target", "", "for a stream that graphferry copy ran, that command's `target`; no server is needed")
	drop.Flags().StringVar(&f.Namespace, "namespace", "", "the `name` of the SQL schema, or of the graph within a .duckdb file, that the stream writes")
	for _, sub := range []*cobra.Command{cmd, start, stop, show, drop} {
		sub.Annotations = commonFlags("all accept-gap source target namespace state force server")
	}
	cmd.AddCommand(f.createCommand(), start, stop, show, drop)
	return cmd
}

func (f *servedStreamFlags) createCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:         "create NAME @SOURCE",
		Short:       "Define a stream from one of the server's sources into its .duckdb file",
		Args:        arguments("NAME", "@SOURCE"),
		Annotations: commonFlags("model dry-run replace server"),
		RunE:        f.create,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.model, "model", "", "the model's `file`, or @name from the server's configuration")
	flags.StringVar(&f.Namespace, "namespace", "", "the `name` of the graph to write, within the server's .duckdb file")
	flags.StringVar(&f.SourceNamespace, "source-namespace", "", "the `name` of the SQL schema to read")
	flags.StringSliceVar(&f.Tables, "tables", nil, "only these `tables` of a database")
	flags.StringVar((*string)(&f.MaxDeletes), "max-deletes", "",
		"the `limit` on the rows that a full reload may take from a label, type or table: 500, 80% or unlimited")
	flags.BoolVar(&f.Force, "force", false, "let a stream of changes take over labels and types that another source has loaded, and delete their rows")
	f.streamFlags.register(flags)
	flags.IntVar(&f.BatchSize, "batch-size", 0, "the most `messages` in a batch (default 20000, or 100000 changed rows of a database)")
	flags.Var((*batchBytes)(&f.BatchBytes), "batch-bytes", "end a batch at this size (default 16MiB)")
	flags.IntVar(&f.MaxRate, "max-rate", 0, "read at most this many `messages` a second")
	flags.Var(&f.maxRejects, "max-rejects",
		"set up to this `number` of bad messages aside and go on, or unlimited (default any number, unless most of a batch is bad)")
	flags.BoolVar(&f.replace, "replace", false, "change the stream of that name, which goes on from where it is")
	alsoSpelled(cmd, "replace", "overwrite")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show what the next messages would become, and create nothing")
	flags.IntVar(&f.sample, "sample", stream.DefaultSample, "how many `messages` of each topic a dry run shows")
	return cmd
}

func (f *servedStreamFlags) definition(cmd *cobra.Command, name, source string) (d streams.Definition, err error) {
	var saved, named bool
	d.Config, err = f.config(cmd.Flags(), f.maxRejects)
	d.Config.Name = name
	d.Source, saved = strings.CutPrefix(source, "@")
	switch d.Model, named = strings.CutPrefix(f.model, "@"); {
	case !saved:
		return d, frame.Errorf(frame.ErrUsage, "write the source as @name, with a name from \"endpoints\" in the file that the server has as --config")
	case named || f.model == "":
		return d, err
	}
	m, modelErr := model.Load(f.model)
	if modelErr == nil {
		d.Model, d.ModelText = filepath.Base(f.model), m.Text()
	}
	return d, errors.Join(err, modelErr)
}

func (f *servedStreamFlags) create(cmd *cobra.Command, args []string) error {
	d, err := f.definition(cmd, args[0], args[1])
	if err != nil {
		return err
	}
	client, namespace, err := f.dialServer(cmd.Context(), f.server)
	if err != nil {
		return err
	}
	defer client.Close()
	d.Config.Namespace = cmp.Or(d.Config.Namespace, namespace)
	sent := transfer.StreamDefinitionOf(d, f.from)
	if f.dryRun {
		preview, err := client.PreviewStream(cmd.Context(), sent, f.sample)
		if err != nil {
			return err
		}
		return printResult(f.out, preview, streamPreviewLines)
	}
	views, err := transfer.Views(client.Service.CreateStream(cmd.Context(), &transferpb.CreateStreamRequest{Definition: sent, Replace: f.replace}))
	if err != nil {
		return err
	}
	if views[0].State == streams.Stopped {
		defer f.log.say("To start it, run: graphferry stream start " + args[0])
	}
	return f.printStreams(views)
}

// showing makes a command of a call that answers with streams. Starting one that fails is a failure.
func (f *servedStreamFlags) showing(
	call func(context.Context, transferpb.TransferServiceClient, string) (*transferpb.StreamsResponse, error),
) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if cmd.Name() != "show" && f.all == (len(args) > 0) {
			return frame.Errorf(frame.ErrUsage, "%s takes a stream's name, or --all", cmd.Name())
		}
		client, _, err := f.dialServer(cmd.Context(), f.server)
		if err != nil {
			return err
		}
		defer client.Close()
		views, err := transfer.Views(call(cmd.Context(), client.Service, strings.Join(args, "")))
		failed := slices.IndexFunc(views, func(v streams.View) bool { return v.State == streams.Failed })
		if err != nil {
			return err
		} else if cmd.Name() != "start" || failed < 0 {
			return f.printStreams(views)
		}
		return cmp.Or(printResult(f.out, streamList{views}, streamLines),
			fmt.Errorf("the stream %s did not start: %s", views[failed].Name, views[failed].LastError))
	}
}
