package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/diagram"
	"github.com/graphferry/graphferry/model"
)

type modelFlags struct {
	*globals
	selection              frame.Selection
	skeleton, format, page string
	explanation            string
	rows                   int
}

func modelCommand(g *globals) *cobra.Command {
	f := &modelFlags{globals: g}
	draft := &cobra.Command{
		Use:   "draft SOURCE",
		Short: "Print a first model of a source's tables, for you to edit",
		Args:  arguments("SOURCE"),
		RunE:  func(cmd *cobra.Command, args []string) error { return f.draft(cmd.Context(), args[0]) },
	}
	draft.Flags().StringVar(&f.skeleton, "model", "", "complete the model in this `file`, by guessing its keys and properties from the columns' names")
	draw := &cobra.Command{
		Use:   "draw FILE",
		Short: "Draw a model's labels and relationship types",
		Args:  arguments("FILE"),
		RunE:  func(_ *cobra.Command, args []string) error { return f.draw(args[0]) },
	}
	choiceFlag(draw, &f.format, "format", "what to print", "mermaid", "svg")
	explain := &cobra.Command{
		Use:   "explain FILE SOURCE",
		Short: "Show what each rule of a model does with the first rows",
		Args:  arguments("FILE", "SOURCE"),
		RunE:  func(cmd *cobra.Command, args []string) error { return f.explain(cmd.Context(), args[0], args[1]) },
	}
	explain.Flags().IntVar(&f.rows, "sample", 5, "how many `rows` of each table")
	explain.Flags().StringVar(&f.page, "html", "", "write the page of --format html to this `file`")
	choiceFlag(explain, &f.explanation, "format", "what to print, where html is a page that steps through the rules", "text", "html")
	draw.Annotations = commonFlags("format")
	for _, cmd := range []*cobra.Command{draft, explain} {
		cmd.Flags().StringSliceVar(&f.selection.Tables, "tables", nil, "only these `tables`, files or sheets")
		cmd.Annotations = commonFlags("tables namespace model sample format html visible-only")
		namespaceFlag(cmd, &f.selection.Namespace)
		visibleOnlyFlag(cmd, &f.selection)
	}
	cmd := parentCommand("model", "Draft, draw and explain the model that turns tables into a graph")
	cmd.AddCommand(draft, draw, explain, &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of model files, for editors", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { _, err := io.WriteString(g.out, model.Schema); return err },
	})
	return cmd
}

func (f *modelFlags) draft(ctx context.Context, text string) error {
	return f.withSource(ctx, text, &f.selection.Namespace, func(source frame.Source) (err error) {
		var drafted string
		if f.skeleton == "" {
			drafted, err = model.Draft(ctx, source, f.selection)
		} else {
			drafted, err = model.Complete(ctx, f.skeleton, source, f.selection)
		}
		if err == nil {
			_, err = io.WriteString(f.out, drafted)
		}
		if err == nil && !strings.Contains(drafted, "edges:") {
			f.log.say("The draft has no relationships, as no column was found to refer to a key. `graphferry help model` shows how to add them.")
		}
		return err
	})
}

func (f *modelFlags) draw(path string) error {
	m, err := model.Load(path)
	switch {
	case err != nil:
		return err
	case f.format == "svg":
		return printLines(f.out, diagram.Of(m.Outline()).SVG())
	}
	return printLines(f.out, diagram.Of(m.Outline()).Mermaid())
}

func (f *modelFlags) explain(ctx context.Context, path, text string) error {
	m, err := model.Load(path)
	if err != nil {
		return err
	}
	return f.withSource(ctx, text, &f.selection.Namespace, func(source frame.Source) error {
		explanation, err := m.Explain(ctx, source, f.selection, f.rows)
		if err != nil {
			return err
		}
		if f.page == "" && f.explanation == "html" {
			return explanation.WriteHTML(f.out)
		} else if f.page == "" {
			return printLines(f.out, printableLines(explanation.Text()))
		}
		if earlier, err := os.ReadFile(f.page); err == nil && len(earlier) > 0 && !strings.Contains(string(earlier), model.PageMark) {
			return frame.Errorf(frame.ErrExists, "%s is there already, and is not a page that model explain wrote: choose another name", f.page)
		}
		page, err := os.Create(f.page)
		if err != nil {
			return err
		}
		return errors.Join(explanation.WriteHTML(page), page.Close())
	})
}
