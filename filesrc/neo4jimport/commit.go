package neo4jimport

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/arrange"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// Commit finishes the files, and publishes them in the manifest. It is safe to repeat until the plan is gone.
func (l *load) Commit(ctx context.Context) (outcome frame.Outcome, err error) {
	err = l.Publish(ctx, l.folder.manifestLock(), func() error {
		frames, counts, err := l.finishFiles(ctx)
		if err != nil {
			return err
		}
		m, err := l.folder.publish(ctx, l.plan, frames)
		if err != nil {
			return err
		}
		next := "to import it, stop Neo4j and run " + l.folder.path(ScriptFile)
		if filesys.IsBucket(l.folder.fsys) {
			next = "to import it, download " + l.folder.Dir + ", stop Neo4j and run sh " + ScriptFile + " there"
		}
		outcome = frame.Outcome{Counts: counts, Notes: append(slices.DeleteFunc(slices.Clone(l.plan.Notes), isEstimate), m.estimate(), next)}
		return nil
	})
	return outcome, err
}

func (f *Folder) manifestLock() string { return f.Dir + "/" }

func (l *load) finishFiles(ctx context.Context) (frames []published, counts frame.Tally, err error) {
	parts, err := filesys.ReadEach[progress](ctx, l.folder.fsys, l.State(""), partSuffix)
	counts = frame.Tally{}
	files, totals := map[string]extent{}, map[string]stats{}
	for _, p := range parts {
		maps.Copy(files, p.Files)
		for name, c := range p.Cursor.Counts {
			counts.Add(name, c)
			totals[name] = totals[name].plus(p.Stats[name])
		}
	}
	inputs := map[string][][]string{} // by folder
	names := slices.Sorted(maps.Keys(files))
	if err == nil {
		err = filesys.Each(ctx, l.folder.fsys, len(names), func(ctx context.Context, i int) error {
			return files[names[i]].finish(ctx, l.folder.fsys, l.folder.path(names[i]))
		})
	}
	for _, name := range names {
		dir, file := path.Dir(name), path.Base(name)
		kind, _, _ := strings.Cut(file, "-")
		if n, header := len(inputs[dir]), kind+"-"+headerFile; n == 0 || inputs[dir][n-1][0] != header {
			inputs[dir] = append(inputs[dir], []string{header})
		}
		last := &inputs[dir][len(inputs[dir])-1]
		*last = append(*last, file)
	}
	for _, fr := range l.plan.Frames {
		dir := l.encoders[fr.Name].dir
		sums := map[string]filesys.Sum{}
		for _, name := range slices.Concat(inputs[dir]...) {
			if err == nil {
				sums[name], err = filesys.SumOf(ctx, l.folder.fsys, l.folder.path(dir, name))
			}
		}
		frames = append(frames, published{fr.Definition(), dir, inputs[dir], sums, totals[fr.Name]})
	}
	return frames, counts, err
}

// publish writes the manifest, and then the scripts that follow from it.
func (f *Folder) publish(ctx context.Context, plan frame.Plan, frames []published) (manifest, error) {
	m, err := f.ownManifest(ctx)
	if err != nil {
		return m, err
	}
	// A commit that was cut short may have left these.
	m.Frames = slices.DeleteFunc(m.Frames, func(p published) bool { return path.Dir(p.Dir) == dirOf(plan) })
	change, err := arrange.Of(plan, f.Traits(), m.frames())
	if err != nil {
		return m, err
	}
	m.Frames = append(slices.DeleteFunc(m.Frames, func(p published) bool { return slices.Contains(change.Dropped, p.Frame.Name) }), frames...)
	slices.SortStableFunc(m.Frames, func(a, b published) int { return a.Frame.Kind.Stage() - b.Frame.Kind.Stage() })
	m.Indexes = append(slices.DeleteFunc(m.Indexes, func(index frame.Index) bool {
		_, gone := kit.ResolveIndexes([]frame.Index{index}, m.frames())
		return gone != nil || slices.ContainsFunc(plan.Indexes, index.Covers)
	}), plan.Indexes...)
	if m.Format = manifestFormat; f.Database != "" {
		m.Database = f.Database
	} else if m.Database == "" {
		m.Database = "neo4j"
	}
	scripts, err := f.scripts(m)
	if err != nil {
		return m, err
	}
	return m, filesys.ReplaceJSON(ctx, f.fsys, f.path(manifestFile), m, scripts...)
}

// end forgets a load, and removes the data that neither the manifest nor an unfinished load has.
func (f *Folder) end(ctx context.Context, _ string, forget func() error) error {
	return filesys.Locked(ctx, f.fsys, f.manifestLock(), nil, func() error {
		m, err := f.manifest(ctx)
		if err == nil {
			err = forget()
		}
		if err != nil {
			return err
		}
		entries, _ := f.fsys.List(ctx, f.Dir)
		unfinished, err := f.Unfinished(ctx, "")
		for _, entry := range entries {
			isIts := func(p frame.Pending) bool { return dirOf(p.Plan) == entry.Name() }
			if err == nil && loadDir.MatchString(entry.Name()) && !slices.ContainsFunc(unfinished, isIts) {
				err = f.prune(ctx, m, entry.Name())
			}
		}
		return err
	})
}

// prune leaves of a load's folder what the manifest has.
func (f *Folder) prune(ctx context.Context, m manifest, loadDir string) (err error) {
	within, _ := f.fsys.List(ctx, f.path(loadDir))
	for _, sub := range within {
		if !slices.ContainsFunc(m.Frames, func(p published) bool { return p.Dir == loadDir+"/"+sub.Name() }) {
			err = errors.Join(err, filesys.RemoveAll(ctx, f.fsys, f.path(loadDir, sub.Name())))
		}
	}
	_ = f.fsys.Remove(ctx, f.path(loadDir)) // if that has left it empty
	return err
}
