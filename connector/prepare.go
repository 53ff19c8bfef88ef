package connector

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// Preview is what a copy would do.
type Preview struct {
	Plan frame.Plan `json:"plan"`
	// Losses are the columns in which the target may change values. None are counted.
	Losses []Loss `json:"losses,omitempty"`
}

// DryRun plans a copy from counts and samples, and changes nothing.
func DryRun(ctx context.Context, source frame.Source, target frame.Sink, options ...Option) (Preview, error) {
	t, err := newTransfer(source, target, options)
	if err != nil {
		return Preview{}, err
	}
	t.selection.Estimate = true
	schemas, err := t.describe(ctx, source)
	if err == nil {
		err = t.fit(ctx, schemas)
	}
	if err != nil {
		return Preview{}, err
	}
	return Preview{t.plan, t.losses.possible()}, nil
}

// prepare does all that comes before the first write.
func (t *transfer) prepare(ctx context.Context, schemas Schemas) (parts []frame.Part, err error) {
	if schemas.selection.Estimate {
		return nil, frame.Errorf(frame.ErrUsage, "an estimate may lack columns, so it cannot be copied")
	}
	if err := t.fit(ctx, schemas); err != nil {
		return nil, err
	}
	err = t.retry(ctx, func(func()) error {
		parts, err = t.source.Split(ctx, t.scan)
		return err
	})
	if err == nil && !t.target.Traits().Atomic && t.losses.anyForbidden() {
		err = t.searchForLosses(ctx, parts)
	}
	if err == nil {
		t.progress(Planned{t.plan})
	}
	return parts, err
}

func (t *transfer) fit(ctx context.Context, schemas Schemas) (err error) {
	if len(schemas.Frames) != len(schemas.read)+schemas.keyOnly {
		return frame.Errorf(frame.ErrUsage, "the schemas must be as GetXGTSchemas gave them")
	}
	t.scan = t.scanOf(schemas.selection, schemas.read)
	t.plan.ID, t.plan.Origin, t.plan.Frames = rand.Text(), schemas.Origin, schemas.Frames
	if schemas.keyOnly > 0 {
		t.plan.OnMissing = frame.MissingCreate
	}
	t.spoolIfAsked()
	if t.plan.Merging() && !t.target.Traits().Merges {
		return frame.Errorf(frame.ErrUsage, "%s cannot merge a model's vertices by itself: give the transfer a Spool", t.target.Traits().Name)
	}
	t.askForIndexes()
	asked := t.plan
	err = t.retry(ctx, func(func()) (err error) {
		t.plan, err = t.target.Fit(t.limited(ctx), asked)
		return err
	})
	if err != nil {
		return err
	}
	t.follow()
	return nil
}

// askForIndexes passes on the indexes that the source's frames ask for.
func (t *transfer) askForIndexes() {
	target := t.target.Traits()
	for _, f := range t.plan.Frames {
		for _, index := range f.Indexes {
			if !target.Graph && !target.Indexes {
				t.plan.Notes = append(t.plan.Notes, fmt.Sprintf("%s is not built in %s", index, target.Name))
			} else if !slices.ContainsFunc(t.plan.Indexes, index.Covers) {
				t.plan.Indexes = append(t.plan.Indexes, index)
			}
		}
	}
}

// follow takes note of the names and the risks of the fitted plan.
func (t *transfer) follow() {
	t.names, t.rejects.frames = map[string]string{}, t.plan.Frames
	for i, f := range t.scan.Frames {
		t.names[f.Name] = t.plan.Frames[i].Name
	}
	t.losses = newLossLedger(t.target.Traits(), t.plan.Frames, t.allowedLosses)
}
