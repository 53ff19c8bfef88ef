package connector

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/durable"
)

// DryRun is [DryRun] for the shared transfer.
func (s *Shared) DryRun(ctx context.Context) (Preview, error) {
	return DryRun(ctx, s.source, s.target, s.options...)
}

// Prepare plans the transfer and cuts it into parts, unless that is done. It changes nothing in the target.
func (s *Shared) Prepare(ctx context.Context) (outline Outline, err error) {
	err = s.alone(ctx, func() error {
		saved, err := readSharedPlan(s.folder)
		if err == nil && saved == nil {
			saved, err = s.prepare(ctx)
		} else if err == nil {
			err = s.checkResumable(ctx)
		}
		if err == nil {
			outline = saved.Outline
		}
		return err
	})
	return outline, err
}

func (s *Shared) prepare(ctx context.Context) (*sharedPlan, error) {
	t, err := newTransfer(s.source, s.target, s.options)
	if err != nil {
		return nil, err
	}
	ctx = t.limited(ctx)
	release, err := t.hold(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	if err := t.prepareShared(ctx); err != nil {
		return nil, err
	}
	saved := &sharedPlan{
		Format: sharedFormat, Ends: s.ends(), Started: t.started, Plan: t.plan, Selection: t.scan.Selection, Frames: t.scan.Frames,
		Outline: Outline{InOrder: t.route.InOrder, Check: t.route.Rehearse}, CheckKeys: t.route.Checks == TheCommit,
	}
	saved.Selection.Query = frame.Query{}
	if saved.Version, err = t.versionNow(ctx, t.scan); err != nil {
		return nil, err
	}
	if saved.Changed, err = t.changedSince(ctx, t.version); saved.Changed {
		err = refuseChange(t.scan)
	}
	if err == nil {
		err = s.split(ctx, t, &saved.Outline)
	}
	if err != nil {
		return nil, err
	}
	return saved, durable.Share(s.path(planFile), saved)
}

// prepareShared plans a fresh load. The folder, and not the target, has what it takes to resume one.
func (t *transfer) prepareShared(ctx context.Context) error {
	t.Resumable, t.Resume = false, false
	schemas, err := t.describe(ctx, t.source)
	if err == nil {
		err = t.ask(ctx, schemas)
	}
	if err == nil {
		_, err = t.lookBack(ctx, schemas)
	}
	if err == nil {
		err = t.finishSwaps(ctx)
	}
	if err != nil {
		return err
	}
	return t.fit(ctx)
}

func (s *Shared) split(ctx context.Context, t *transfer, outline *Outline) error {
	if t.route.ByStage {
		t.source = byStage{t.source}
	}
	if err := t.split(ctx); err != nil {
		return err
	}
	for _, part := range t.parts {
		outline.Parts[part.Stage]++
	}
	slices.SortStableFunc(t.parts, func(a, b frame.Part) int { return a.Stage - b.Stage })
	return s.savePages(t.parts)
}

func (s *Shared) checkResumable(ctx context.Context) error {
	t, saved, err := s.prepared()
	if err != nil || !t.Resume {
		return err
	}
	version, err := t.versionNow(t.limited(ctx), t.scan)
	if err == nil && version != saved.Version {
		return sourceChanged("it was written to")
	}
	return err
}

// noticeChange reports whether a live source was written to since the transfer was prepared.
func (s *Shared) noticeChange(ctx context.Context, t *transfer, saved *sharedPlan) (bool, error) {
	if changed, err := t.changedSince(ctx, saved.Version); !changed {
		return saved.Changed, err
	}
	return true, refuseChange(t.scan)
}

// refuseChange is for a source that was written to. No process watched it
// throughout, so the id of a deleted vertex may have gone to another.
func refuseChange(scan frame.Scan) error {
	if !slices.ContainsFunc(scan.Frames, func(f frame.Frame) bool { return f.Kind == frame.Edge }) {
		return nil
	}
	return frame.Errorf(frame.ErrConflict, "the source was written to during the transfer, "+
		"so edges may have lost their vertices or joined the wrong ones: stop the writes, or copy on one machine, which can follow them")
}

// byStage reads each part of a model twice, for its vertices and for its edges.
type byStage struct{ frame.Source }

var stagePrefixes = [2]string{"vertices of ", "edges of "}

func (s byStage) Split(ctx context.Context, scan frame.Scan) (staged []frame.Part, err error) {
	parts, err := s.Source.Split(ctx, scan)
	for stage, prefix := range stagePrefixes {
		if slices.ContainsFunc(scan.Frames, func(f frame.Frame) bool { return f.Kind.Stage() == stage }) {
			for _, part := range parts {
				staged = append(staged, frame.Part{ID: prefix + part.ID, Stage: stage, Spec: part.Spec})
			}
		}
	}
	return staged, err
}

func (s byStage) Read(ctx context.Context, scan frame.Scan, part frame.Part, from frame.Position) iter.Seq2[frame.Chunk, error] {
	other := map[string]bool{}
	for _, f := range scan.Frames {
		other[f.Name] = f.Kind.Stage() != part.Stage
	}
	whole := frame.Part{ID: strings.TrimPrefix(part.ID, stagePrefixes[part.Stage]), Spec: part.Spec}
	return func(yield func(frame.Chunk, error) bool) {
		for chunk, err := range s.Source.Read(ctx, scan, whole, from) {
			chunk.Batches = slices.DeleteFunc(slices.Clone(chunk.Batches), func(b frame.Batch) bool { return other[b.Frame] })
			chunk.Rejects = slices.DeleteFunc(slices.Clone(chunk.Rejects), func(r frame.Reject) bool { return other[r.Frame] })
			chunk.Skipped = maps.Clone(chunk.Skipped)
			maps.DeleteFunc(chunk.Skipped, func(name string, _ int64) bool { return other[name] })
			if !yield(chunk, err) {
				return
			}
		}
	}
}
