package connector

import (
	"strings"
	"testing"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
)

func TestRoutes(t *testing.T) {
	var (
		store = frame.Traits{Atomic: true, Positions: true, Merges: frame.MergesAnyOrder}
		sql   = frame.Traits{Atomic: true, Positions: true, Merges: frame.MergesByStage}
		neo4j = frame.Traits{Positions: true, Graph: true, Checks: frame.ChecksAsWritten, Merges: frame.MergesInOrder}
		xgt   = frame.Traits{Checks: frame.ChecksAsWritten}
		files = frame.Traits{Atomic: true, Positions: true, Checks: frame.ChecksNothing}

		people = frametest.Vertices("Person", frametest.Props{"id": 1, "name": "Ada"}).Frame
		table  = frametest.Table("rows", frametest.Props{"n": 1}).Frame
	)
	settled, matched, partial, vouched := people, people, people, people
	settled.Settled, matched.Settled, matched.Match, partial.Partial, vouched.Unique = true, true, []string{"name"}, true, people.Key
	planOf := func(mode frame.Mode, f frame.Frame) frame.Plan {
		return frame.Plan{Mode: mode, Frames: []frame.Frame{f}}
	}
	create := func(f frame.Frame) frame.Plan { return planOf(frame.Create, f) }
	shared := func(f frame.Frame, policy frame.OnDuplicate) frame.Plan {
		return frame.Plan{Mode: frame.Create, Frames: []frame.Frame{f}, Shared: true, OnDuplicate: policy}
	}
	direct, spooled := Route{Checks: TheTarget}, Route{Spool: true, Checks: TheSpool}
	merged := Route{Spool: true, Checks: TheSpool, Merges: TheSpool}

	for name, c := range map[string]struct {
		facts
		want    Route
		refusal string
	}{
		"into the store":               {facts: facts{create(people), store, true, false}, want: direct},
		"a model into the store":       {facts: facts{create(partial), store, true, false}, want: Route{Checks: TheTarget, Merges: TheTarget}},
		"into SQL":                     {facts: facts{create(settled), sql, true, true}, want: direct},
		"a model into SQL":             {facts: facts{create(partial), sql, true, false}, want: merged},
		"a model with no spool":        {facts: facts{create(partial), sql, false, false}, refusal: "without a temporary store"},
		"into Neo4j":                   {facts: facts{create(people), neo4j, true, true}, want: spooled},
		"into Neo4j with no spool":     {facts: facts{create(people), neo4j, false, true}, want: Route{Checks: TheTarget, Rehearse: true}},
		"the store into Neo4j":         {facts: facts{planOf(frame.Replace, settled), neo4j, true, false}, want: Route{Checks: TheSource}},
		"the same with values at risk": {facts: facts{create(settled), neo4j, true, true}, want: Route{Checks: TheSource, Rehearse: true}},
		"matches that may repeat":      {facts: facts{planOf(frame.Upsert, matched), neo4j, true, false}, want: spooled},
		"the store into xGT":           {facts: facts{create(settled), xgt, true, false}, want: Route{Checks: TheSource}},
		"xGT drops as it begins":       {facts: facts{planOf(frame.Replace, settled), xgt, true, false}, want: spooled},
		"a plain table into files":     {facts: facts{create(table), files, true, false}, want: Route{}},
		"vertices into files":          {facts: facts{create(people), files, true, false}, want: spooled},
		"workers into Neo4j":           {facts: facts{shared(people, ""), neo4j, true, true}, want: Route{Checks: TheTarget, Rehearse: true}},
		"workers' model into SQL": {
			facts: facts{shared(partial, ""), sql, true, false}, want: Route{Checks: TheTarget, Merges: TheTarget, ByStage: true},
		},
		"workers' model into files": {facts: facts{shared(partial, ""), files, true, false}, refusal: "cannot merge a model's rows"},
		"workers into files":        {facts: facts{shared(people, ""), files, true, false}, want: Route{Checks: TheCommit}},
		"workers with a sound key":  {facts: facts{shared(vouched, frame.DuplicateSkip), files, true, false}, want: Route{Checks: TheSource}},
		"workers that would skip":   {facts: facts{shared(people, frame.DuplicateSkip), files, true, false}, refusal: "--key-only-ends cannot be used"},
		"workers' model into Neo4j": {
			facts: facts{shared(partial, ""), neo4j, true, false},
			want:  Route{Checks: TheTarget, Merges: TheTarget, ByStage: true, InOrder: [2]bool{true, false}},
		},
	} {
		got, err := decide(c.facts)
		if c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) || c.refusal == "" && (err != nil || got != c.want) {
			t.Errorf("%s: got %+v and %v, want %+v or the refusal %q", name, got, err, c.want, c.refusal)
		}
	}
}
