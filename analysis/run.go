package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cenkalti/backoff/v5"

	"github.com/graphferry/graphferry/analysis/internal/graph"
	"github.com/graphferry/graphferry/frame"
)

// Run reads a graph, and runs the request's algorithms on it. It writes nothing before all have run. The caller closes the result.
func Run(ctx context.Context, source frame.Source, r Request) (*Result, error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	r = r.withDefaults()
	return patiently(ctx, func() (*Result, error) { return r.run(ctx, source) }, frame.ErrOutgrown, frame.ErrUnavailable)
}

func (r Request) run(ctx context.Context, source frame.Source) (result *Result, err error) {
	sink, readOnly := sinkOf(source)
	if r.Write && readOnly != nil {
		return nil, readOnly
	}
	if live, isLive := source.(frame.LiveSource); isLive {
		release, err := live.Hold(ctx)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	in := &reader{Request: r, source: source}
	if in.scope, err = r.scopeOf(ctx, source); err != nil {
		return nil, err
	}
	if err := r.checkOverwrites(in.vertices); r.Write && err != nil {
		return nil, err
	}
	if expected, sure := in.size(); sure {
		if err := cmp.Or(r.checkFits(expected, true), r.checkBetweenness(expected.vertices, expected.edges)); err != nil {
			return nil, err
		}
	}
	if err = in.readAll(ctx); err == nil {
		result, err = in.compute(ctx)
	}
	if err == nil && r.Write {
		err = backoff.Permanent(result.write(ctx, sink)) // as another try would find its own properties in the way
	}
	if err != nil {
		in.sets.release()
		return nil, err
	}
	return result, nil
}

func (r *reader) compute(ctx context.Context) (_ *Result, err error) {
	defer graph.Recover(&err)
	j := job{Request: r.Request, vertices: int(r.read.vertices), edges: int(r.read.edges)}
	if j.starts, err = r.sets.starts(ctx, r.From); err != nil {
		return nil, err
	} else if err := r.checkBetweenness(r.read.vertices, r.read.edges); err != nil {
		return nil, err
	}
	result := &Result{Report: Report{Vertices: r.read.vertices, Edges: r.read.edges}, request: r.Request, sets: r.sets}
	for _, f := range r.scan.Frames {
		result.Notes = append(result.Notes, f.Cautions...)
	}
	if r.late > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("%s left out, as a source or target vertex was added or deleted while the graph was read",
			counted(int(r.late), "edge is", "edges are")))
	}
	j.graph = graph.New(ctx, r.workersFor(r.read), j.vertices, r.lists)
	for _, name := range r.Algorithms {
		a, _ := algorithmNamed(name)
		o, err := a.run(j)
		if err != nil {
			return nil, err
		}
		result.values, result.Summaries = append(result.values, o.values...), append(result.Summaries, Summary{name, o.text, o.figures})
	}
	return result, nil
}

// patiently tries again, a few times, after some kinds of error.
func patiently[T any](ctx context.Context, try func() (T, error), passing ...error) (T, error) {
	const tries = 4
	return backoff.Retry(ctx, func() (T, error) {
		result, err := try()
		if err != nil && !slices.ContainsFunc(passing, func(kind error) bool { return errors.Is(err, kind) }) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithMaxTries(tries), backoff.WithMaxElapsedTime(0))
}
