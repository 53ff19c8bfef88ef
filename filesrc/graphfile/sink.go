package graphfile

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/arrange"
	"github.com/graphferry/graphferry/internal/lib/filesys"
	"github.com/graphferry/graphferry/internal/lib/staged"
	"github.com/graphferry/graphferry/internal/lib/xmlscan"
)

// Traits says that the file is written anew or not at all, and that its rows must be checked first.
func (g *GraphML) Traits() frame.Traits {
	traits := frame.Traits{
		Name: "the GraphML file", Modes: []frame.Mode{frame.Create, frame.Replace},
		Atomic: true, Positions: true, Checks: frame.ChecksNothing, Risk: risk,
	}
	if g.File != nil {
		piped := filesys.IsOutlet(g.fsys) // whose load ends with its process
		traits.Address, traits.Positions, traits.Exclusive = g.Name(), !piped, piped
	}
	return traits
}

// risk is for text that stands alone. In a list it is JSON, which has a way to write any character.
func risk(c frame.Column) (frame.Risk, bool) {
	return frame.Risk{
		Kind: "character", Reason: "has no form for U+FFFE, U+FFFF or a control character other than a tab or a line end, and puts U+FFFD there",
		Count: func(column arrow.Array) (count int) {
			texts := column.(*array.String)
			for i := range texts.Len() {
				if texts.IsValid(i) && !xmlscan.Holds(texts.Value(i)) {
					count++
				}
			}
			return count
		},
	}, c.Role == frame.Value && (c.Type == textType || c.Type == frame.JSON.Type())
}

// Fit refuses to overwrite the file unless the plan replaces it, and then with all that it has.
func (g *GraphML) Fit(ctx context.Context, plan frame.Plan) (frame.Plan, error) {
	needsChecks := slices.ContainsFunc(plan.Frames, func(f frame.Frame) bool { return f.Kind != frame.Table })
	switch err := kit.CheckPlan(plan, g.Traits()); {
	case err != nil:
		return plan, err
	case plan.Namespace != "":
		return plan, frame.Errorf(frame.ErrUnsupported, "a GraphML file has no namespaces: write to another file")
	case needsChecks && !plan.Spooled:
		return plan, frame.Errorf(frame.ErrUsage, "a GraphML file's ids and ends are checked in a spool: add connector.Spool(store.Spool())")
	}
	plan.Notes = slices.Concat(plan.Notes, newDocument(plan.Frames, false).notes)
	if exists, err := g.checkPlace(ctx, plan); err != nil || !exists {
		return plan, err
	}
	return g.fitReplace(ctx, plan)
}

// checkPlace refuses a file that is there, unless it is to be replaced.
func (g *GraphML) checkPlace(ctx context.Context, plan frame.Plan) (exists bool, err error) {
	_, err = g.Version(ctx, frame.Scan{})
	switch {
	case errors.Is(err, frame.ErrNotFound):
		return false, nil
	case err == nil && plan.Mode != frame.Replace:
		err = frame.Errorf(frame.ErrExists, "%s is there already: write to another file. To overwrite it, add --mode replace", g.shown)
	}
	return true, err
}

// fitReplace works out what goes. A file that cannot be read has nothing to lose.
func (g *GraphML) fitReplace(ctx context.Context, plan frame.Plan) (frame.Plan, error) {
	old, err := g.Frames(ctx, frame.Selection{})
	if errors.Is(err, frame.ErrData) || errors.Is(err, frame.ErrUsage) || errors.Is(err, frame.ErrUnsupported) {
		return plan, nil
	} else if err != nil {
		return plan, err
	}
	whole := plan // whose origin has made all that is there, so that nothing stays
	whole.Origin = g.Name()
	for i := range old {
		old[i].Origin = whole.Origin
	}
	slices.SortStableFunc(old, func(a, b frame.Frame) int { return a.Kind.Stage() - b.Kind.Stage() })
	change, err := arrange.Of(whole, g.Traits(), old)
	if err == nil {
		plan.Removals, err = change.Removals(whole, old, func(f frame.Frame) (int64, error) { return f.Rows, nil })
	}
	return plan, err
}

func nameOf(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// staging is a hidden folder beside the file.
func (g *GraphML) staging() staged.Area {
	return staged.Area{
		FS: g.fsys, Root: filesys.Join(filesys.Dir(g.name), ".graphferry-loads-"+nameOf(path.Base(g.name))), NameOf: nameOf,
		PartFiles: func(part string) (string, string) { return nameOf(part) + partSuffix, nameOf(part) + ".lock" },
		NewState:  func() staged.State { return &progress{} },
		Committed: func(ctx context.Context, dir string) bool {
			_, err := g.fsys.Stat(ctx, filesys.Join(dir, committedName))
			return err == nil // where there is no telling, a commit looks again
		},
		End: func(ctx context.Context, dir string, forget func() error) error {
			err := forget()
			if err == nil {
				err = filesys.RemoveAll(ctx, g.fsys, dir)
				_ = g.fsys.Remove(ctx, filesys.Dir(dir)) // which stays while it has other loads
			}
			return err
		},
	}
}

// Unfinished lists the loads that were begun here, and have not ended.
func (g *GraphML) Unfinished(ctx context.Context, _ string) ([]frame.Pending, error) {
	return g.staging().Unfinished(ctx)
}

// Begin starts a load, or attaches to the unfinished one that has the plan's ID. Starting discards the abandoned loads of the same frames.
func (g *GraphML) Begin(ctx context.Context, plan frame.Plan, _ func(frame.Reject) error) (frame.Load, error) {
	begun, err := g.staging().Begin(ctx, plan, g.shown)
	if err != nil {
		return nil, err
	}
	l := &load{Load: begun, file: g, plan: plan, document: newDocument(plan.Frames, g.config.YEd), encoders: map[string]*encoder{}}
	for _, f := range plan.Frames {
		l.encoders[f.Name] = l.document.newEncoder(f)
	}
	return l, nil
}
