package cli

import (
	"errors"
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// suggestModel prints the command that drafts a model, once a plan shows that plain tables go to a graph database.
func (g *globals) suggestModel(plan frame.Plan, target frame.Traits, sourceText string) {
	if !target.Graph || plan.Mode == frame.Update || len(plan.Frames) == 0 ||
		slices.ContainsFunc(plan.Frames, func(f frame.Frame) bool { return f.Kind != frame.Table }) {
		return
	}
	source := endpoint.WithoutPassword(sourceText)
	if endpoint.HasSecret(source) {
		source = "SOURCE"
	}
	g.log.say("Plain tables give nodes with no relationships. For a graph, draft a model and add --model model.yaml:\n" +
		"  graphferry model draft " + printable(shellescape.Quote(source)) + " > model.yaml")
}

// withHints watches for a copy's plan. Once the copy has ended, show suggests a model if the plan calls for one.
// After a failure there is no summary, so show also says the plan's notes, which may explain it.
func (g *globals) withHints(handle func(connector.Event), target frame.Sink, sourceText string) (_ func(connector.Event), show func(failed bool)) {
	var plan frame.Plan
	watch := func(event connector.Event) {
		if planned, ok := event.(connector.Planned); ok {
			plan = planned.Plan
		}
		handle(event)
	}
	return watch, func(failed bool) {
		for i := 0; failed && i < min(len(plan.Frames), listedFrames); i++ {
			g.log.sayAll(noteLines(plan.Frames[i].Notes))
		}
		g.suggestModel(plan, target.Traits(), sourceText)
	}
}

// flagsElsewhere are those of other tools, with what does their job here.
var flagsElsewhere = map[string]string{
	"schema": "To read another SQL schema, add --source-namespace NAME",
	"output": "Results go to standard output, so end the command with > FILE",
	"o":      "Results go to standard output, so end the command with > FILE",
}

// suggestFlag adds to the error for an unknown flag what the user may have meant.
func suggestFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var known []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { known = append(known, flag.Name) })
	if advice, found := flagsElsewhere[unknown.GetSpecifiedName()]; found {
		return fmt.Errorf("%w. %s", err, advice)
	} else if near, found := kit.Nearest(unknown.GetSpecifiedName(), known); found && unknown.GetSpecifiedShortnames() == "" {
		return fmt.Errorf("%w; the nearest is --%s", err, near)
	}
	return err
}
