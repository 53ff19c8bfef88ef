package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/cypher/syntax"
	"github.com/graphferry/graphferry/internal/lib/cypher/translate"
	"github.com/graphferry/graphferry/internal/lib/xgtwire"
)

func translateCommand(g *globals) *cobra.Command {
	f := &describeFlags{globals: g}
	cmd := &cobra.Command{
		Use:         "translate SOURCE CYPHER",
		Short:       "Rewrite a Neo4j query so that it runs on a copy in xGT",
		Annotations: commonFlags("vertices edges rename namespace"),
		Args:        arguments("SOURCE", "CYPHER"),
		RunE:        func(cmd *cobra.Command, args []string) error { return f.translate(cmd.Context(), args[0], args[1]) },
	}
	f.register(cmd)
	return cmd
}

func (f *describeFlags) translate(ctx context.Context, text, cypher string) error {
	if _, err := syntax.Parse(cypher); err != nil { // before a scan of the source
		return err
	}
	return f.describe(ctx, text, nil, func(_ frame.Source, frames []frame.Frame) error { return f.printTranslation(cypher, frames) })
}

func (g *globals) printTranslation(cypher string, frames []frame.Frame) error {
	translated, hints, err := translate.Query(cypher, xgtwire.Naming.Frames(frames, nil))
	if err != nil {
		return err
	}
	g.log.hint(hints)
	if isTerminal(os.Stdout) && !g.out.json {
		translated = printableLines(translated)
	}
	return printLines(g.out, translated)
}
