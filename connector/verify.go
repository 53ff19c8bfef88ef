package connector

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// Verdict is what [Verify] found.
type Verdict struct {
	// Same says that the two graphs are. Indexes have no say in that.
	Same   bool    `json:"same"`
	Groups []Group `json:"groups"`
	// Indistinct counts the source's vertices that share their key, or with no key their
	// content, with another. An edge that moves among such twins goes unnoticed.
	Indistinct int64 `json:"indistinct"`
	// Unreadable counts the rows of either side that a copy would reject.
	Unreadable int64 `json:"unreadable"`
	// Samples are some of the rows that differ.
	Samples []Difference `json:"samples,omitempty"`
	// Indexes tells of those that a graph database lacks, or that are not online.
	Indexes []string `json:"indexes,omitempty"`
	// Notes tell of either side that its rows may not be whole.
	Notes   []string `json:"notes,omitempty"`
	Seconds float64  `json:"seconds"`
}

// Group compares the vertices that have one set of labels, or the edges of one type.
// A table's rows count as vertices, with its name as their label.
type Group struct {
	Kind   frame.Kind `json:"kind"`
	Name   string     `json:"name"`
	Source Sum        `json:"source"`
	Target Sum        `json:"target"`
	// Missing counts the source's rows that the target lacks, and Extra the reverse. A changed row is in both.
	Missing int64 `json:"missing"`
	Extra   int64 `json:"extra"`
}

// Sum is a count of rows, and the sum of their hashes.
type Sum struct {
	Rows int64  `json:"rows"`
	Hash string `json:"hash,omitempty"`
}

// Difference shows a row as each side has it. It is empty for the side that lacks the row.
type Difference struct {
	Source string `json:"source,omitempty"`
	Target string `json:"target,omitempty"`
}

// Verify compares the graph that the options select from a source with what a target
// holds: labels, types, values and each edge's ends, whatever their frames and ids. If
// the options name or exclude anything, the target's other labels and types do not count.
// It changes neither side, and needs a [Spool].
func Verify(ctx context.Context, source, target frame.Source, options ...Option) (verdict Verdict, err error) {
	started := time.Now()
	s, err := newSettings(options)
	if err != nil {
		return verdict, err
	} else if s.openSpool == nil {
		return verdict, frame.Errorf(frame.ErrUsage, "verifying needs a temporary store: add connector.Spool(store.Spool())")
	}
	s.holder, s.Plan.Mode = target, frame.Append // so that the source is read in the types that the copy gave it
	ctx, v := s.limited(ctx), &verification{settings: s}
	defer func() { err = errors.Join(err, v.close()) }()
	if err := v.openSource(ctx, source, options); err != nil {
		return verdict, err
	}
	for _, step := range []func(context.Context) error{
		func(ctx context.Context) error { return v.openTarget(ctx, target) },
		v.digestBoth, v.compare, v.showSamples,
		func(ctx context.Context) error { return v.checkIndexes(ctx, source, target) },
	} {
		if err := step(ctx); err != nil {
			return verdict, err
		}
	}
	v.Seconds = time.Since(started).Seconds()
	return v.Verdict, nil
}

// verification is one run of Verify.
type verification struct {
	settings
	Verdict
	source, target *side
	// keys has the properties that the vertices of a label are known by, on both sides.
	keys map[string][]string
	// work holds the digests of both sides' rows. It is the last of spools.
	work    frame.Spool
	spools  []frame.Spool
	samples []sample
}

func (v *verification) spool(ctx context.Context) (frame.Spool, error) {
	spool, err := v.openSpool(ctx, "")
	if err == nil {
		v.spools = append(v.spools, spool)
	}
	return spool, err
}

func (v *verification) close() (err error) {
	for _, spool := range v.spools {
		err = errors.Join(err, spool.Close(false))
	}
	return err
}

// openSource first copies a source whose keys may repeat to a spool, so that it is the graph that a copy makes of it.
func (v *verification) openSource(ctx context.Context, source frame.Source, options []Option) error {
	own := v.settings
	if _, derived := source.(DerivedSource); derived { // which gives all its properties. Each side leaves out those that are excluded.
		own.Selection.Exclude = slices.DeleteFunc(slices.Clone(own.Selection.Exclude), func(name string) bool { return strings.Contains(name, ".") })
	}
	schemas, err := own.describe(ctx, source)
	if err != nil {
		return err
	}
	v.noteCautions("source", schemas.read)
	scan := v.scanOf(schemas.selection, schemas.read)
	keyed := slices.ContainsFunc(schemas.Frames, func(f frame.Frame) bool { return f.Partial || f.Kind == frame.Vertex && !f.KeyedByID() })
	if !keyed || !slices.ContainsFunc(schemas.Frames, func(f frame.Frame) bool { return !f.Settled }) {
		v.source = v.newSide("source", source, scan, schemas.Frames)
		return nil
	}
	spool, err := v.spool(ctx)
	if err != nil {
		return err
	}
	t, err := newTransfer(source, spool, append(slices.Clip(options), Rejects(io.Discard, Unlimited), func(s *settings) {
		s.Plan = frame.Plan{Mode: frame.Create, OnDuplicate: s.Plan.OnDuplicate, OnMissing: s.Plan.OnMissing}
		s.progress, s.onReject, s.Resumable, s.Resume = func(Event) {}, nil, false, false
	}))
	if err != nil {
		return err
	}
	report, err := t.run(ctx, func() (Schemas, error) { return schemas, nil })
	if err != nil {
		return err
	}
	v.Unreadable += report.Total().Rejected
	frames, err := spool.Frames(ctx, frame.Selection{})
	v.source = v.newSide("source", spool, v.scanOf(frame.Selection{}, frames), frames)
	return err
}

func (v *verification) openTarget(ctx context.Context, target frame.Source) error {
	sel := frame.Selection{Namespace: v.Plan.Namespace, VisibleOnly: v.Selection.VisibleOnly}
	var frames []frame.Frame
	describe := func(sel frame.Selection) error {
		return v.retry(ctx, func(func()) (err error) {
			frames, err = target.Frames(ctx, sel)
			return err
		})
	}
	narrow := !v.Selection.All() || len(v.Selection.Exclude)+len(v.shaped()) > 0 || v.Selection.Query.Text != ""
	err := describe(frame.Selection{Namespace: sel.Namespace, Estimate: narrow, VisibleOnly: narrow || sel.VisibleOnly})
	if v.noteCautions("target", frames); err == nil && narrow {
		sel.Beside = frame.Names(frames)
		if sel, frames = v.counterpart(sel, frames), nil; !sel.All() {
			err = describe(sel)
		}
	}
	v.target = v.newSide("target", target, v.scanOf(sel, frames), frames)
	return err
}

func (v *verification) noteCautions(side string, frames []frame.Frame) {
	for _, f := range frames {
		for _, caution := range f.Cautions {
			v.Notes = append(v.Notes, "in the "+side+", "+caution)
		}
	}
}

// counterpart selects, from the target's frames, those with the source's labels and types.
func (v *verification) counterpart(sel frame.Selection, frames []frame.Frame) frame.Selection {
	wanted := map[frame.Kind][]string{}
	for _, f := range v.source.frames {
		kind := map[bool]frame.Kind{true: frame.Edge, false: frame.Vertex}[f.Kind == frame.Edge]
		wanted[kind] = append(wanted[kind], ownTags(f.Frame)...)
	}
	for _, f := range frames {
		for _, tag := range ownTags(logical(f)) {
			name := f.Name
			if slices.Contains(f.Tags(), tag) {
				name = tag
			}
			switch {
			case f.Kind == frame.Edge && slices.Contains(wanted[frame.Edge], tag):
				sel.Edges = append(sel.Edges, name)
			case f.Kind == frame.Vertex && slices.Contains(wanted[frame.Vertex], tag):
				sel.Vertices = append(sel.Vertices, name)
			case f.Kind == frame.Table && slices.Contains(wanted[frame.Vertex], tag):
				sel.Tables = append(sel.Tables, f.Name)
			}
		}
	}
	return sel
}

// ownTags lists the type or the labels that a frame was made for.
func ownTags(f frame.Frame) []string {
	switch {
	case f.Kind == frame.Edge:
		return []string{f.Type}
	case len(f.Labels) == 0:
		return []string{frame.Unlabeled}
	}
	return f.Labels
}

func (v *verification) digestBoth(ctx context.Context) (err error) {
	v.keys = map[string][]string{}
	for _, f := range slices.Concat(v.target.frames, v.source.frames) { // the source has the last word
		if key, ok := f.KeyIndex(); ok && f.Kind != frame.Edge {
			v.keys[key.On] = key.Properties
		}
	}
	if v.work, err = v.spool(ctx); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, s := range []*side{v.source, v.target} {
		group.Go(func() error {
			_, err := Copy(ctx, digests{s}, v.work, Parallel(v.Parallel), MaxRate(v.MaxRate), Retries(v.Retries, v.FirstPause))
			return err
		})
	}
	err = group.Wait()
	v.Unreadable += v.source.rejects.Load() + v.target.rejects.Load()
	return err
}

// checkIndexes looks for the lookup indexes, those of the keys, those asked for, and the source's own.
func (v *verification) checkIndexes(ctx context.Context, source, target frame.Source) error {
	indexed, ok := target.(frame.IndexedSource)
	if !ok {
		return nil
	}
	present, err := indexed.Indexes(ctx)
	if errors.Is(err, frame.ErrDenied) {
		v.Indexes = []string{"this user may not list the indexes, so they were not checked"}
		return nil
	} else if err != nil {
		return err
	}
	var frames []frame.Frame
	wanted, tags := slices.Clone(kit.LookupIndexes), []string{}
	for _, f := range v.source.frames {
		frames, tags = append(frames, f.Frame), append(tags, f.Tags()...)
		if key, ok := f.KeyIndex(); ok && f.Kind != frame.Edge {
			wanted = append(wanted, key)
		}
	}
	asked, err := kit.ResolveIndexes(v.Plan.Indexes, frames)
	if original, ok := source.(frame.IndexedSource); ok && err == nil {
		theirs, _ := original.Indexes(ctx) // which a user who may only read cannot list
		asked = append(asked, slices.DeleteFunc(theirs, func(i frame.Index) bool { return !slices.Contains(tags, i.On) })...)
	}
	for _, index := range append(wanted, asked...) {
		if !slices.ContainsFunc(present, func(i frame.Index) bool { return i.Covers(index) }) {
			v.Indexes = append(v.Indexes, index.String()+" is missing")
		}
	}
	for _, index := range present {
		if index.State != "" {
			v.Indexes = append(v.Indexes, index.String()+" is not online: its state is "+index.State)
		}
	}
	v.Indexes = slices.Compact(slices.Sorted(slices.Values(v.Indexes)))
	return err
}
