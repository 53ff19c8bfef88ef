package connector

import (
	"context"
	"io"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// rehearsedRows is the most rows that a dry run reads without being asked to.
const rehearsedRows = 100_000

// Preview is what a copy would do.
type Preview struct {
	Plan  frame.Plan `json:"plan"`
	Route Route      `json:"route"`
	// Steps are the route in words.
	Steps []string `json:"steps"`
	// Losses are the columns in which the target may change values. They are counted only if the rows were read.
	Losses []Loss `json:"losses,omitempty"`
	// Read says that every row was read. The frames' Rows are then exact, and no refusal for the
	// rows' own faults is to come. Rejected counts those that the copy would set aside.
	Read     bool  `json:"read"`
	Rejected int64 `json:"rejected,omitempty"`
	// Changes are those that a sync would make. They are known only if the rows were read.
	Changes []Change `json:"changes,omitempty"`
	// Unchecked says what the dry run did not look at.
	Unchecked []string `json:"unchecked,omitempty"`
}

// Exact has [DryRun] read every row, however many there are. It needs a [Spool].
func Exact() Option { return func(s *settings) { s.Exact = true } }

// DryRun plans a copy, and changes nothing. If it has a [Spool], and the source is small or it is told to be
// [Exact], it reads every row and fails as the copy would. Otherwise it goes by counts and samples.
func DryRun(ctx context.Context, source frame.Source, target frame.Sink, options ...Option) (Preview, error) {
	// It counts the rejects, and writes none.
	t, err := newTransfer(source, target, append(slices.Clip(options), func(s *settings) { s.rejects, s.onReject = io.Discard, nil }))
	if err == nil {
		err = t.wrapSource()
	}
	if source = t.source; err != nil {
		return Preview{}, err
	} else if t.Exact && t.openSpool == nil {
		return Preview{}, frame.Errorf(frame.ErrUsage, "an exact dry run needs a temporary store: add connector.Spool(store.Spool())")
	}
	ctx = t.limited(ctx)
	t.Selection.Estimate = !t.Exact
	schemas, err := t.describe(ctx, source)
	if err == nil && !t.Exact && t.openSpool != nil && isSmall(schemas.read) && t.Selection.Query.Text == "" {
		t.Exact, t.Selection.Estimate = true, false
		schemas, err = t.describe(ctx, source)
	}
	if err == nil {
		err = t.ask(ctx, schemas)
	}
	if err == nil {
		err = t.foresee(ctx, schemas)
	}
	var changes []Change
	if err == nil && t.Exact && !t.resumed {
		changes, err = t.rehearse(ctx)
	}
	if err != nil {
		return Preview{}, err
	}
	t.plan.Memo = nil
	preview := Preview{Plan: t.plan, Route: t.route, Steps: t.route.Steps(t.traits.Name), Losses: t.losses.possible()}
	preview.Read, preview.Rejected = t.Exact && !t.resumed, t.log.count
	preview.Changes, preview.Unchecked = changes, t.unchecked(preview.Read)
	return preview, nil
}

func isSmall(frames []frame.Frame) bool {
	var rows int64
	for _, f := range frames {
		if rows += f.Rows; f.Unsized {
			return false
		}
	}
	return rows <= rehearsedRows
}

// foresee plans as a copy would, beside what earlier runs have left in the target.
func (t *transfer) foresee(ctx context.Context, schemas Schemas) error {
	if t.Resume && !t.Exact {
		t.plan.Notes = append(t.plan.Notes, "this is the plan of a fresh copy: add --exact to see whether the unfinished one can be resumed")
		return t.fit(ctx)
	}
	if _, err := t.lookBack(ctx, schemas); err != nil || t.resumed {
		t.plan.Notes = append(t.plan.Notes, "the copy would finish the load that an earlier run began")
		return err
	}
	return t.fit(ctx)
}

// rehearse reads the rows into a spool that is thrown away, and gives the plan their counts. It works a sync out.
func (t *transfer) rehearse(ctx context.Context) ([]Change, error) {
	release, err := t.hold(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	if err := t.split(ctx); err != nil {
		return nil, err
	}
	spool, err := t.openSpool(ctx, "")
	if err != nil {
		return nil, err
	}
	defer spool.Close(false) //nolint:errcheck // it holds nothing of worth
	t.memo, t.plan.Memo = nil, nil
	full, err := t.settle(ctx, &spool)
	if err != nil {
		return nil, t.explainLoss(ctx, err)
	}
	for i := range t.plan.Frames {
		t.plan.Frames[i].Unsized = false
	}
	if t.plan.Mode != frame.Sync {
		return nil, kit.CheckDeletes(t.plan, expectedRows(t.plan))
	}
	counts, err := t.foreseeSync(ctx, spool, full)
	return changesOf(t.plan, counts), err
}

func (t *transfer) unchecked(read bool) (what []string) {
	if !read {
		what = append(what, "the rows were not read, so the copy may still meet a bad row, a duplicate key, an edge whose vertex is missing, "+
			"or a rare column")
		if len(t.plan.Removals) > 0 {
			what = append(what, "whether the copy would delete more than --max-deletes allows")
		}
	}
	switch syncs := t.plan.Mode == frame.Sync; {
	case syncs && !read:
		what = append(what, "what the sync would add, change and delete, which --exact works out")
	case syncs && slices.ContainsFunc(t.plan.Frames, func(f frame.Frame) bool { return f.Kind == frame.Vertex }):
		what = append(what, "whether other loads have added edges to the vertices that would be deleted")
	case !syncs && t.plan.Mode.Keeps():
		what = append(what, "which of the rows' keys "+t.traits.Name+" already has")
	}
	if t.traits.Screens != nil {
		what = append(what, "whether a row breaks a constraint that "+t.traits.Name+" has")
	} else if t.traits.Risk != nil {
		what = append(what, "whether "+t.traits.Name+" refuses a row by its own limits and constraints")
	}
	return what
}
