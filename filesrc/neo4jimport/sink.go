package neo4jimport

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/arrange"
	"github.com/graphferry/graphferry/internal/lib/filesys"
	"github.com/graphferry/graphferry/internal/lib/neo4jfit"
	"github.com/graphferry/graphferry/internal/lib/staged"
)

// Each load has a folder, with one for each frame in it. Until the load ends, its state is there too.
var (
	loadDir  = regexp.MustCompile(`^data-[0-9a-f]{12}$`)
	frameDir = regexp.MustCompile(`^data-[0-9a-f]{12}/\w+$`)
	notWord  = regexp.MustCompile(`\W+`)
)

const loadPrefix, partSuffix = "data-", ".part"

func loadName(id string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(id))) }

func dirOf(plan frame.Plan) string { return loadPrefix + loadName(plan.ID) }

const targetName = "the import folder"

// Traits says that a load is published whole, and that its rows must be checked first.
func (f *Folder) Traits() frame.Traits {
	return frame.Traits{
		Name: targetName, Address: f.Name(), Modes: []frame.Mode{frame.Create, frame.Replace},
		Atomic: true, Positions: true, Graph: true, Checks: frame.ChecksNothing, Risk: risk,
	}
}

// Fit refuses what the importer could not take, and estimates what it will need.
func (f *Folder) Fit(ctx context.Context, plan frame.Plan) (frame.Plan, error) {
	plan, err := neo4jfit.Fit(plan)
	if err == nil {
		err = kit.CheckPlan(plan, f.Traits())
	}
	if err != nil {
		return plan, err
	} else if !plan.Spooled {
		return plan, frame.Errorf(frame.ErrUsage,
			"an import folder needs a temporary store to check ids and relationships: add connector.Spool(store.Spool())")
	}
	var expected manifest
	for _, fr := range plan.Frames {
		for _, name := range fr.Properties() {
			if strings.ContainsAny(name, "(){}\r\n") {
				return plan, frame.Errorf(frame.ErrUnsupported, "the importer's headers cannot name the property %q of %q: "+
					"leave it out with --exclude, or write to Neo4j itself", name, fr.Name)
			}
		}
		values := fr.Rows * int64(len(fr.Properties()))
		sizes := stats{Rows: fr.Rows, Values: values, Spilled: max(0, fr.Bytes-8*values)}
		expected.Frames = append(expected.Frames, published{Frame: fr, Stats: sizes})
	}
	m, err := f.ownManifest(ctx)
	if err != nil {
		return plan, err
	}
	change, err := arrange.Of(plan, f.Traits(), m.frames())
	plan.Notes = slices.Concat(plan.Notes, change.Notes, []string{expected.estimate()})
	if err != nil {
		return plan, err
	}
	plan.Removals, err = change.Removals(plan, m.frames(), func(old frame.Frame) (int64, error) {
		return m.Frames[slices.Index(frame.Names(m.frames()), old.Name)].Stats.Rows, nil
	})
	return plan, err
}

// ownManifest refuses a folder that has files of someone else's under the names that a load writes.
func (f *Folder) ownManifest(ctx context.Context) (manifest, error) {
	m, err := f.manifest(ctx)
	for _, name := range []string{ScriptFile, DatabaseFile, SchemaFile} {
		if err != nil || m.Format != 0 {
			break
		} else if _, missing := f.fsys.Stat(ctx, f.path(name)); filesys.Failed(f.fsys, missing) {
			err = missing
		} else if missing == nil {
			err = frame.Errorf(frame.ErrExists, "%s was not written by graphferry, and would be overwritten: choose another folder", f.path(name))
		}
	}
	return m, err
}

func (f *Folder) staging() staged.Area {
	return staged.Area{
		FS: f.fsys, Root: f.Dir, Prefix: loadPrefix, NameOf: loadName, Within: "unfinished", End: f.end,
		PartFiles: func(part string) (string, string) { return partName(part) + partSuffix, partName(part) + ".lock" },
		NewState:  func() staged.State { return &progress{Files: map[string]extent{}, Stats: map[string]stats{}} },
		Committed: func(ctx context.Context, loadDir string) bool {
			m, _ := f.manifest(ctx) // one that cannot be read has published nothing
			return slices.ContainsFunc(m.Frames, func(p published) bool { return path.Dir(p.Dir) == path.Base(loadDir) })
		},
	}
}

// Unfinished lists the plans of the loads that have left their state in the folder.
func (f *Folder) Unfinished(ctx context.Context, _ string) ([]frame.Pending, error) {
	return f.staging().Unfinished(ctx)
}

// Begin starts a load, or attaches to the unfinished one that has the plan's ID.
// Starting discards the abandoned loads of the same frames.
func (f *Folder) Begin(ctx context.Context, plan frame.Plan, reject func(frame.Reject) error) (frame.Load, error) {
	begun, err := f.staging().Begin(ctx, plan, f.Dir)
	if err != nil {
		return nil, err
	}
	l := &load{Load: begun, folder: f, plan: plan, reject: reject, encoders: map[string]*encoder{}}
	for i, fr := range plan.Frames {
		l.encoders[fr.Name] = newEncoder(plan, fr, fmt.Sprintf("%s/%d_%.40s", path.Base(l.Dir), i, notWord.ReplaceAllString(fr.Name, "_")))
	}
	return l, nil
}
