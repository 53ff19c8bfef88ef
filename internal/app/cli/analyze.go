package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"runtime/debug"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/analysis"
	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/store"
)

// tableTop is how many vertices a table has, unless --top says otherwise.
const tableTop = 10

type analyzeFlags struct {
	describeFlags
	request        analysis.Request
	from, writeAs  []string
	format, server string
	top            int
}

func analyzeCommand(g *globals) *cobra.Command {
	f := &analyzeFlags{describeFlags: describeFlags{globals: g}}
	cmd := &cobra.Command{
		Use:         "analyze SOURCE ALGORITHMS",
		Short:       "Rank or cluster a graph with PageRank, Louvain and other algorithms",
		Annotations: commonFlags("edges vertices show top format from"),
		Args:        arguments("SOURCE", "ALGORITHMS"),
		RunE:        func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0], args[1]) },
	}
	flags, r := cmd.Flags(), &f.request
	flags.IntVar(&f.top, "top", 0, "print this many `nodes`; 0 is all (default 10 in a table, and all in other formats)")
	flags.StringSliceVar(&r.Show, "show", nil, "print these `properties` beside each node's key")
	choiceFlag(cmd, &f.format, "format", "how to print the nodes", "table", "csv", "jsonl")
	flags.StringVar((*string)(&r.Direction), "direction", "", "the `way` to follow relationships: out, in or both (default out, and both for degree)")
	flags.StringVar(&r.Weight, "weight", "", "weigh each relationship by this `property`")
	flags.StringArrayVar(&f.from, "from", nil,
		"measure distances from, or personalize PageRank to, a `node`: KEY, property=VALUE or Label:property=VALUE")
	flags.Float64Var(&r.Damping, "damping", 0, "the `chance` that a walk of PageRank goes on (default 0.85)")
	flags.Float64Var(&r.Resolution, "resolution", 0, "a higher `number` gives Louvain smaller communities (default 1)")
	flags.IntVar(&r.Samples, "samples", 0, "estimate betweenness from the paths that start at this many `nodes`")
	flags.Uint64Var(&r.Seed, "seed", 0, "the `number` that random choices start from")
	flags.IntVar(&r.Parallel, "parallel", 0, "use at most this many `cores` (default all)")
	flags.BoolVar(&r.Write, "write", false, "set each result as a property of its node, in a .duckdb file or Neo4j")
	flags.StringSliceVar(&f.writeAs, "write-as", nil, "give the property another name, as `pagerank=rank`")
	flags.BoolVar(&r.Overwrite, "overwrite", false, "let --write replace the values of a property that is there")
	alsoSpelled(cmd, "overwrite", "replace")
	serverFlag(cmd, &f.server)
	f.register(cmd)
	return cmd
}

func (f *analyzeFlags) parse(cmd *cobra.Command, algorithms string) error {
	r := &f.request
	for _, name := range names(algorithms) {
		r.Algorithms = append(r.Algorithms, analysis.ParseAlgorithm(name))
	}
	for _, text := range f.from {
		r.From = append(r.From, analysis.ParseStart(text))
	}
	if r.Memory = int64(f.memory); !cmd.Flags().Changed("top") && f.format == "table" && !f.out.json {
		f.top = tableTop
	}
	switch changed := cmd.Flags().Changed; {
	case f.top < 0:
		return frame.Errorf(frame.ErrUsage, "--top cannot be negative")
	case changed("damping") && r.Damping == 0, changed("resolution") && r.Resolution == 0: // which would stand for the default
		return frame.Errorf(frame.ErrUsage, "--damping and --resolution must be above 0")
	}
	r.WriteAs = map[string]string{}
	err := eachPair("write-as", f.writeAs, "=", "result=property", func(result, property string) { r.WriteAs[result] = property })
	return cmp.Or(err, f.checkFormat(f.format), r.Check())
}

func (f *analyzeFlags) run(cmd *cobra.Command, text, algorithms string) error {
	if err := f.parse(cmd, algorithms); err != nil {
		return err
	} else if f.server != "" {
		return f.runOnServer(cmd, text)
	}
	selected, err := f.selection.parse()
	if err != nil {
		return err
	}
	ctx := cmd.Context()
	opener, err := f.opener(ctx)
	if err != nil {
		return err
	}
	// The memory is the graph's. The collector must not let garbage double it, nor a store fill as much again with what it has read.
	debug.SetMemoryLimit(cmp.Or(f.request.Memory, analysis.DefaultMemory)*7/8 + ballast)
	if opener.Memory > store.DefaultMemory {
		opener.Memory = 0
	}
	access := endpoint.Read
	if f.request.Write {
		access = endpoint.Change
	}
	opened, err := opener.Open(ctx, text, access)
	if err != nil {
		return err
	}
	defer opened.Close()
	source, err := opened.Source()
	if err != nil {
		return err
	}
	result, err := opener.Analyze(ctx, f.selection.model.through(source), inNamespaces(selected, opened.Namespace, ""), f.request)
	if err != nil {
		return err
	}
	defer result.Close()
	return f.print(result.Report, result.Answer(ctx, f.top))
}

func (f *analyzeFlags) runOnServer(cmd *cobra.Command, text string) error {
	name, nameErr := remoteName(text)
	model, modelErr := f.selection.model.remote()
	selected, err := f.selection.parse()
	if err := cmp.Or(nameErr, modelErr, err, refuseFlags(cmd, "does not go with --server", "memory", "temp-dir", "max-spill", "lock-wait")); err != nil {
		return err
	}
	client, namespace, err := f.dialServer(cmd.Context(), f.server)
	if err != nil {
		return err
	}
	defer client.Close()
	report, answer, err := client.Analyze(cmd.Context(), name, model, inNamespaces(selected, ofStore(name, namespace), ""), f.request, f.top)
	if err != nil {
		return err
	}
	defer answer.Close()
	return f.print(report, answer)
}

// print keeps the summary off standard output, unless that has a table.
func (f *analyzeFlags) print(report analysis.Report, answer frame.Answer) error {
	texts := []string{fmt.Sprintf("Analyzed %s and %s.", quantity(report.Vertices, "vertex", "vertices"), quantity(report.Edges, "edge", ""))}
	for _, s := range report.Summaries {
		texts = append(texts, fmt.Sprintf("%s: %s.", s.Algorithm, s.Text))
	}
	if report.Properties != nil {
		properties := printable(english.WordSeries(report.Properties, "and"))
		texts = append(texts, fmt.Sprintf("Wrote %s to %s.", properties, quantity(report.Written, "vertex", "vertices")))
	}
	texts = append(texts, noteLines(report.Notes)...)
	if f.out.hold(analysisOf(report)); f.format != "table" || f.out.json {
		f.log.sayAll(texts)
		return f.printAnswer(answer, f.format)
	}
	f.log.hint(answer.Hints)
	return cmp.Or(printLines(f.out, texts...), f.printAnswer(answer, f.format))
}

// analysisOf is a report as --json has it.
func analysisOf(report analysis.Report) any {
	type summary struct {
		Algorithm analysis.Algorithm         `json:"algorithm"`
		Text      string                     `json:"text"`
		Figures   map[string]json.RawMessage `json:"figures,omitempty"`
	}
	summaries := make([]summary, len(report.Summaries))
	for i, s := range report.Summaries {
		summaries[i] = summary{s.Algorithm, s.Text, map[string]json.RawMessage{}}
		for name, figure := range s.Figures { // of which one may be infinite
			summaries[i].Figures[name] = value.AppendJSON(nil, figure)
		}
	}
	return struct {
		Vertices   int64     `json:"vertices"`
		Edges      int64     `json:"edges"`
		Summaries  []summary `json:"summaries"`
		Written    int64     `json:"written"`
		Properties []string  `json:"properties,omitempty"`
		Notes      []string  `json:"notes,omitempty"`
	}{report.Vertices, report.Edges, summaries, report.Written, report.Properties, report.Notes}
}
