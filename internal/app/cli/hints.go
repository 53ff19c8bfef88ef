package cli

import (
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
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

// withModelHint has a copy suggest a model, if its plan calls for one.
func (g *globals) withModelHint(handle func(connector.Event), target frame.Sink, sourceText string) (_ func(connector.Event), show func()) {
	var plan frame.Plan
	return func(event connector.Event) {
		if planned, ok := event.(connector.Planned); ok {
			plan = planned.Plan
		}
		handle(event)
	}, func() { g.suggestModel(plan, target.Traits(), sourceText) }
}
