package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/endpoint"
	"github.com/graphferry/graphferry/store"
)

// exitDiffers is the exit code of a verify that finds a difference.
const exitDiffers = 4

type verifyFlags struct {
	*globals
	selection                  selectionFlags
	onDuplicate                frame.OnDuplicate
	onMissing                  frame.OnMissing
	namespace, sourceNamespace string
	indexes                    []string
	parallel, maxRate          int
	keepIDs, json              bool
}

func verifyCommand(g *globals) *cobra.Command {
	f := &verifyFlags{globals: g}
	cmd := &cobra.Command{
		Use:   "verify SOURCE TARGET",
		Short: "Check that a target holds the same graph as a source",
		Long: "Check that a target holds the same graph as a source: labels, types, values and each edge's ends.\n" +
			"Give it the flags that selected and shaped the copy. It changes nothing, and exits with 4 if it finds a difference.",
		Example: `  graphferry verify neo4j://localhost graph.duckdb
  graphferry verify graph.duckdb neo4j://localhost --edges KNOWS --key Person=email`,
		Args: arguments("SOURCE", "TARGET"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), args[0], args[1]) },
	}
	f.selection.register(cmd)
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.sourceNamespace, "source-namespace", "", "the source's `namespace`")
	flags.StringVar(&f.namespace, "namespace", "", "the target's `namespace`")
	choiceFlag(cmd, &f.onDuplicate, "on-duplicate", "what the copy did with a row whose key was known", frame.DuplicatePolicies...)
	choiceFlag(cmd, &f.onMissing, "on-missing", "what the copy did with an edge whose end was no known vertex", frame.MissingPolicies...)
	flags.StringArrayVar(&f.indexes, "index", nil, "an index that Neo4j should have, as `Label=property[,property]`")
	flags.BoolVar(&f.keepIDs, "keep-ids", false, "the copy kept each vertex's neo4j_id as a property")
	flags.IntVar(&f.parallel, "parallel", connector.DefaultParallel, "how many `parts` of each side are read at once")
	flags.IntVar(&f.maxRate, "max-rate", 0, "read at most this many `rows` a second from each side")
	flags.BoolVar(&f.json, "json", false, "print the verdict as JSON")
	return cmd
}

func (f *verifyFlags) run(ctx context.Context, sourceText, targetText string) error {
	options, err := f.selection.options()
	indexes, indexErr := indexOptions(f.indexes)
	opener, openerErr := f.opener(ctx)
	if err := errors.Join(err, indexErr, openerErr); err != nil {
		return err
	}
	from, to, err := opener.OpenPair(ctx, sourceText, targetText, endpoint.Read)
	if err != nil {
		return err
	}
	defer from.Close()
	defer to.Close()
	source, sourceErr := f.selection.model.source(from)
	target, targetErr := to.Source()
	if err := errors.Join(sourceErr, targetErr); err != nil {
		return err
	}
	options = append(append(options, indexes...),
		connector.SourceNamespace(cmp.Or(f.sourceNamespace, from.Namespace)), connector.Namespace(cmp.Or(f.namespace, to.Namespace)),
		connector.OnDuplicate(f.onDuplicate), connector.OnMissing(f.onMissing), connector.Parallel(f.parallel), connector.MaxRate(f.maxRate),
		connector.Spool(store.Spool(opener.StoreOptions()...)))
	if f.keepIDs {
		options = append(options, connector.KeepIDs())
	}
	verdict, err := connector.Verify(ctx, source, target, options...)
	if err != nil {
		return err
	}
	if f.json {
		err = printJSON(verdict)
	} else {
		err = printVerdict(os.Stdout, verdict)
	}
	if err == nil && !verdict.Same {
		return exitCode(exitDiffers)
	}
	return err
}

func printVerdict(out io.Writer, verdict connector.Verdict) error {
	var differing, same [][]any
	var missing, extra int64
	totals := map[frame.Kind]int64{}
	for _, g := range verdict.Groups {
		row := []any{cmp.Or(g.Name, "(no label)"), g.Kind, count(g.Source.Rows), count(g.Target.Rows), count(g.Missing), count(g.Extra)}
		if g.Source == g.Target {
			same = append(same, row)
		} else {
			differing = append(differing, row)
		}
		totals[g.Kind], missing, extra = totals[g.Kind]+g.Source.Rows, missing+g.Missing, extra+g.Extra
	}
	texts := frameTable([]string{"Labels or type", "Kind", "Source", "Target", "Missing", "Extra"}, append(differing, same...))
	for _, d := range verdict.Samples {
		switch {
		case d.Target == "":
			texts = append(texts, printable("Missing: "+d.Source))
		case d.Source == "":
			texts = append(texts, printable("Extra:   "+d.Target))
		default:
			texts = append(texts, printable("Changed: "+d.Source), printable("     to: "+d.Target))
		}
	}
	for _, text := range verdict.Indexes {
		texts = append(texts, printable("Index: "+text))
	}
	if verdict.Indistinct > 0 {
		texts = append(texts, fmt.Sprintf("Note: %s could not be told from another, so an edge that moved among them would go unnoticed: see --key",
			quantity(verdict.Indistinct, "vertex", "vertices")))
	}
	if verdict.Unreadable > 0 {
		texts = append(texts, fmt.Sprintf("Note: %s could not be compared: a copy would reject them", quantity(verdict.Unreadable, "row", "")))
	}
	if verdict.Same {
		return printLines(out, append(texts, fmt.Sprintf("The same: %s, compared in %.1f s.", amounts(totals), verdict.Seconds))...)
	}
	return printLines(out, append(texts, fmt.Sprintf("Different: the target lacks %s of the source, and has %d that the source lacks.", quantity(missing, "row", ""), extra))...)
}
