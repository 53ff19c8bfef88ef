package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/diagram"
)

type inspectFlags struct {
	describeFlags
	format string
	exact  bool
}

func inspectCommand(g *globals) *cobra.Command {
	f := &inspectFlags{describeFlags: describeFlags{globals: g}}
	cmd := &cobra.Command{
		Use:         "inspect SOURCE",
		Short:       "List the labels, relationship types and tables of a source, or draw them",
		Annotations: commonFlags("format exact model namespace"),
		Args:        arguments("SOURCE"),
		RunE:        func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), args[0]) },
	}
	choiceFlag(cmd, &f.format, "format", "what to print", "table", "json", "mermaid", "svg")
	cmd.Flags().BoolVar(&f.exact, "exact", false, "scan all of a large source, and not just samples")
	f.register(cmd)
	return cmd
}

func (f *inspectFlags) run(ctx context.Context, text string) error {
	options := []connector.Option{connector.Views(), connector.VisibleOnly()}
	if !f.exact {
		options = append(options, connector.Estimate())
	}
	return f.describe(ctx, text, options, func(source frame.Source, frames []frame.Frame) (err error) {
		var namespaces []string
		if spaced, ok := source.(namespaced); ok {
			if namespaces, err = spaced.Namespaces(ctx); err != nil {
				return err
			}
		}
		return f.printFrames(frames, namespaces, f.format)
	})
}

// namespaced is a source that has several namespaces, such as a database's schemas.
type namespaced interface {
	Namespaces(ctx context.Context) ([]string, error)
}

func (g *globals) printFrames(frames []frame.Frame, namespaces []string, format string) error {
	if g.out.json && format == "table" {
		format = "json"
	}
	switch format {
	case "json":
		listed := make([]frame.Frame, len(frames))
		for i, f := range frames {
			f.Origin = ""
			listed[i] = f
		}
		result := struct {
			Frames     []frame.Frame `json:"frames"`
			Namespaces []string      `json:"namespaces,omitempty"`
		}{listed, namespaces}
		if g.out.hold(result); g.out.json {
			return nil
		}
		return printJSON(result)
	case "mermaid":
		return printLines(g.out, diagram.Of(frames).Mermaid())
	case "svg":
		return printLines(g.out, diagram.Of(frames).SVG())
	}
	lines := append(describeFrames(frames), "In all: "+extent(frames)+".")
	if len(namespaces) > 1 {
		lines = append(lines, "Other schemas or graphs are read with --source-namespace. There are: "+printable(kit.Some(namespaces))+".")
	}
	return printLines(g.out, lines...)
}
