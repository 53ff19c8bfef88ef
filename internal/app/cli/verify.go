package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
)

func verifyCommand(g *globals) *cobra.Command {
	f := &pairFlags{globals: g}
	cmd := &cobra.Command{
		Use:         "verify SOURCE TARGET",
		Short:       "Check that a target holds the same graph as a source",
		Annotations: commonFlags("model key exclude"),
		Args:        arguments("SOURCE", "TARGET"),
		RunE:        func(cmd *cobra.Command, args []string) error { return f.verify(cmd.Context(), args[0], args[1]) },
	}
	f.selection.register(cmd)
	flags, r := cmd.Flags(), &f.selection.request
	flags.StringVar(&r.Selection.Namespace, "source-namespace", "",
		"the `name` of the source's SQL schema, or of its graph within a .duckdb file or xGT")
	flags.StringVar(&r.Plan.Namespace, "namespace", "", "the `name` of the target's SQL schema, or of its graph within a .duckdb file or xGT")
	choiceFlag(cmd, &r.Plan.OnDuplicate, "on-duplicate", "what the copy did with a row whose key had come before", frame.DuplicatePolicies...)
	choiceFlag(cmd, &r.Plan.OnMissing, "on-missing", "what the copy did with a relationship to a node that did not exist", frame.MissingPolicies...)
	flags.StringArrayVar(&f.indexes, "index", nil, "an index that Neo4j should have, as `Label=property`")
	flags.BoolVar(&r.Plan.KeepIDs, "keep-ids", false, "the copy kept each node's old id as the property neo4j_id")
	flags.IntVar(&r.Parallel, "parallel", connector.DefaultParallel, "read each side with this `number` of readers at once")
	flags.IntVar(&r.MaxRate, "max-rate", 0, "read at most this many `rows` a second from each side")
	return cmd
}

func (f *pairFlags) verify(ctx context.Context, sourceText, targetText string) error {
	return f.withPair(ctx, sourceText, targetText, endpoint.Read, func(p pair) error {
		target, err := p.to.Source()
		if err != nil {
			return err
		}
		verdict, err := connector.Verify(ctx, p.source, target, p.options...)
		if err != nil {
			return err
		}
		return cmp.Or(printResult(f.out, verdict, verdictLines), exitIf(!verdict.Same, exitDiffers))
	})
}

func verdictLines(verdict connector.Verdict) []string {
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
			texts = append(texts, printable("In the source: "+d.Source), printable("In the target: "+d.Target))
		}
	}
	for _, text := range verdict.Indexes {
		texts = append(texts, printable("Index: "+text))
	}
	texts = append(texts, noteLines(verdict.Notes)...)
	if verdict.Indistinct > 0 {
		texts = append(texts, fmt.Sprintf("Note: %s could not be told from another, so an edge that moved among them would go unnoticed: see --key",
			quantity(verdict.Indistinct, "vertex", "vertices")))
	}
	if verdict.Unreadable > 0 {
		texts = append(texts, fmt.Sprintf("Note: %s could not be compared: a copy would reject them", quantity(verdict.Unreadable, "row", "")))
	}
	if verdict.Same {
		return append(texts, fmt.Sprintf("The same: %s, compared in %.1f s.", amounts(totals), verdict.Seconds))
	}
	return append(texts, fmt.Sprintf("Different: the target lacks %s of the source, and has %d that the source lacks.", quantity(missing, "row", ""),
		extra))
}
