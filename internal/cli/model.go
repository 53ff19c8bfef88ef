package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/diagram"
	"github.com/graphferry/graphferry/internal/endpoint"
	"github.com/graphferry/graphferry/model"
)

// modelFlag is --model: a file that is loaded before any endpoint is opened.
type modelFlag struct {
	path   string
	loaded *model.Model
}

func (f *modelFlag) load() (err error) {
	if f.path != "" {
		f.loaded, err = model.Load(f.path)
	}
	return err
}

// source is an endpoint's rows, or the graph that the model makes of them.
func (f *modelFlag) source(from endpoint.Endpoint) (frame.Source, error) {
	source, err := from.Source()
	if err != nil || f.loaded == nil {
		return source, err
	}
	return f.loaded.Source(source), nil
}

// suggestModel prints the command that drafts a model, once a plan shows that plain tables go to a graph database.
func suggestModel(plan frame.Plan, target frame.Traits, sourceText string) {
	if !target.Graph || plan.Mode == frame.Update || len(plan.Frames) == 0 || slices.ContainsFunc(plan.Frames, func(f frame.Frame) bool { return f.Kind != frame.Table }) {
		return
	}
	source := shellescape.Quote(urlPassword.ReplaceAllString(sourceText, "$1@"))
	if login.MatchString(source) {
		source = "SOURCE"
	}
	fmt.Fprintf(os.Stderr, "Plain tables give nodes with no relationships. For a graph, draft a model and add --model model.yaml:\n  graphferry model draft %s > model.yaml\n", printable(source))
}

type modelFlags struct {
	*globals
	selection              frame.Selection
	skeleton, format, page string
	rows                   int
}

func modelCommand(g *globals) *cobra.Command {
	f := &modelFlags{globals: g}
	draft := &cobra.Command{
		Use:   "draft ENDPOINT",
		Short: "Write a model of an endpoint's tables, to edit",
		Example: `  graphferry model draft 'odbc:DSN=shop' > model.yaml
  graphferry model draft sales.csv --model sketch.yaml > model.yaml`,
		Args: arguments("ENDPOINT"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.withSource(cmd.Context(), args[0], f.draft) },
	}
	draft.Flags().StringVar(&f.skeleton, "model", "", "a model `file` that lacks fields, which are guessed from the columns' names")
	draw := &cobra.Command{
		Use:     "draw FILE",
		Short:   "Draw a model's labels and edge types",
		Example: "  graphferry model draw model.yaml --format svg > model.svg",
		Args:    arguments("FILE"),
		RunE:    func(_ *cobra.Command, args []string) error { return f.draw(args[0]) },
	}
	choiceFlag(draw, &f.format, "format", "what to print", "mermaid", "svg")
	explain := &cobra.Command{
		Use:     "explain FILE ENDPOINT",
		Short:   "Show what each rule of a model does with the first rows",
		Example: "  graphferry model explain model.yaml events.jsonl --html explain.html",
		Args:    arguments("FILE", "ENDPOINT"),
		RunE:    func(cmd *cobra.Command, args []string) error { return f.explain(cmd.Context(), args[0], args[1]) },
	}
	explain.Flags().IntVar(&f.rows, "sample", 5, "how many `rows` of each input")
	explain.Flags().StringVar(&f.page, "html", "", "write a page that steps through the rules to this `file`")
	for _, cmd := range []*cobra.Command{draft, explain} {
		cmd.Flags().StringSliceVar(&f.selection.Tables, "tables", nil, "only these `tables`")
		cmd.Flags().StringVar(&f.selection.Namespace, "namespace", "", "the `namespace` to look in")
	}
	cmd := &cobra.Command{
		Use: "model", Short: "Draft, draw and explain the model that turns rows into a graph",
		Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(draft, draw, explain, &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of model files, for editors", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { _, err := os.Stdout.WriteString(model.Schema); return err },
	})
	return cmd
}

func (f *modelFlags) withSource(ctx context.Context, text string, use func(context.Context, frame.Source) error) error {
	opened, err := f.open(ctx, text, endpoint.Read)
	if err != nil {
		return err
	}
	defer opened.Close()
	source, err := opened.Source()
	if f.selection.Namespace = cmp.Or(f.selection.Namespace, opened.Namespace); err != nil {
		return err
	}
	return use(ctx, source)
}

func (f *modelFlags) draft(ctx context.Context, source frame.Source) (err error) {
	var text string
	if f.skeleton == "" {
		text, err = model.Draft(ctx, source, f.selection)
	} else {
		text, err = model.Complete(ctx, f.skeleton, source, f.selection)
	}
	if err == nil {
		_, err = os.Stdout.WriteString(text)
	}
	return err
}

func (f *modelFlags) draw(path string) error {
	m, err := model.Load(path)
	switch {
	case err != nil:
		return err
	case f.format == "svg":
		return printLines(os.Stdout, diagram.Of(m.Outline()).SVG())
	}
	return printLines(os.Stdout, diagram.Of(m.Outline()).Mermaid())
}

func (f *modelFlags) explain(ctx context.Context, path, text string) error {
	m, err := model.Load(path)
	if err != nil {
		return err
	}
	return f.withSource(ctx, text, func(ctx context.Context, source frame.Source) error {
		explanation, err := m.Explain(ctx, source, f.selection, f.rows)
		if err != nil {
			return err
		}
		if f.page == "" {
			return printLines(os.Stdout, printableLines(explanation.Text()))
		}
		if earlier, err := os.ReadFile(f.page); err == nil && len(earlier) > 0 && !strings.Contains(string(earlier), model.PageMark) {
			return frame.Errorf(frame.ErrExists, "%s is there already, and is no such page: choose another name", f.page)
		}
		page, err := os.Create(f.page)
		if err != nil {
			return err
		}
		return errors.Join(explanation.WriteHTML(page), page.Close())
	})
}

// withModelHint has a copy suggest a model, if its plan calls for one.
func withModelHint(handle func(connector.Event), target frame.Sink, sourceText string) (_ func(connector.Event), show func()) {
	var plan frame.Plan
	return func(event connector.Event) {
		if planned, ok := event.(connector.Planned); ok {
			plan = planned.Plan
		}
		handle(event)
	}, func() { suggestModel(plan, target.Traits(), sourceText) }
}
