package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/endpoint"
)

type queryFlags struct {
	*globals
	format, namespace string
	params            []string
	sql               bool
}

func queryCommand(g *globals) *cobra.Command {
	f := &queryFlags{globals: g}
	cmd := &cobra.Command{
		Use:   "query ENDPOINT TEXT",
		Short: "Run a query, and print its rows",
		Example: `  graphferry query neo4j://localhost 'MATCH (p:Person {name: $name}) RETURN p' --param 'name="Ada"'
  graphferry query graph.duckdb --sql 'SELECT born, count(*) FROM Person GROUP BY born' --format csv`,
		Args: arguments("ENDPOINT", "TEXT"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), args[0], args[1]) },
	}
	cmd.Flags().BoolVar(&f.sql, "sql", false, "the text is SQL, and not Cypher")
	cmd.Flags().StringArrayVar(&f.params, "param", nil, "a parameter, as `name=JSON`")
	cmd.Flags().StringVar(&f.namespace, "namespace", "", "the `namespace` to query")
	choiceFlag(cmd, &f.format, "format", "how to print the rows", "table", "csv", "jsonl")
	return cmd
}

func (f *queryFlags) run(ctx context.Context, endpointText, text string) (err error) {
	query := frame.Query{Language: frame.Cypher, Text: text}
	if f.sql {
		query.Language = frame.SQL
	}
	if query.Params, err = parseParams(f.params); err != nil {
		return err
	}
	opened, err := f.open(ctx, endpointText, endpoint.Read)
	if err != nil {
		return err
	}
	defer opened.Close()
	asker, err := opened.Asker()
	if err != nil {
		return err
	}
	answer, err := asker.Ask(ctx, cmp.Or(f.namespace, opened.Namespace), query)
	if err != nil {
		return err
	}
	defer answer.Close()
	for _, hint := range answer.Hints {
		fmt.Fprintln(os.Stderr, "Hint:", printable(hint))
	}
	return printAnswer(os.Stdout, answer, f.format)
}
