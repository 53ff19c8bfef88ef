package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/internal/cypher/syntax"
	"github.com/graphferry/graphferry/internal/cypher/translate"
	"github.com/graphferry/graphferry/internal/endpoint"
	"github.com/graphferry/graphferry/internal/xgtwire"
)

type translateFlags struct {
	*globals
	selection selectionFlags
	namespace string
}

func translateCommand(g *globals) *cobra.Command {
	f := &translateFlags{globals: g}
	cmd := &cobra.Command{
		Use:   "translate ENDPOINT CYPHER",
		Short: "Rewrite a Neo4j query for the frames that a copy to xGT makes",
		Long: `Rewrite a Neo4j query for the frames that a copy to xGT makes.

Name the source, with the flags that the copy has, or the xGT that holds the
copy already. A store needs no translation: query runs Neo4j's Cypher on it.`,
		Example: `  graphferry translate neo4j://localhost 'MATCH (:Actor)-[:LIKES]->(m:Movie) RETURN m.title' --rename Movie=Film`,
		Args:    arguments("ENDPOINT", "CYPHER"),
		RunE:    func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), args[0], args[1]) },
	}
	cmd.Flags().StringVar(&f.namespace, "namespace", "", "the `namespace` to look in")
	cmd.Flags().SortFlags = false
	f.selection.register(cmd)
	return cmd
}

func (f *translateFlags) run(ctx context.Context, text, cypher string) error {
	if _, err := syntax.Parse(cypher); err != nil { // before a scan of the source
		return err
	}
	options, err := f.selection.options()
	if err != nil {
		return err
	}
	opened, err := f.open(ctx, text, endpoint.Read)
	if err != nil {
		return err
	}
	defer opened.Close()
	source, err := f.selection.model.source(opened)
	if err != nil {
		return err
	}
	schemas, err := connector.Describe(ctx, source, append(options, connector.SourceNamespace(cmp.Or(f.namespace, opened.Namespace)))...)
	if err != nil {
		return err
	}
	translated, hints, err := translate.Query(cypher, xgtwire.Naming.Frames(schemas.Frames, nil))
	if err != nil {
		return err
	}
	for _, hint := range hints {
		fmt.Fprintln(os.Stderr, "Hint:", printable(hint))
	}
	if isTerminal(os.Stdout) {
		translated = printableLines(translated)
	}
	_, err = fmt.Println(translated)
	return err
}
