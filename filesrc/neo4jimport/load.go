package neo4jimport

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/arrange"
)

// load adds each chunk to its part's files, and then replaces the file that says how far they go.
type load struct {
	*Folder
	plan     frame.Plan
	reject   func(frame.Reject) error
	dir      string
	encoders map[string]*encoder
	ended    atomic.Bool
}

// progress is where a part stands.
type progress struct {
	Cursor frame.Cursor `json:"cursor"`
	// Files are by their paths in the folder, and Stats by frame.
	Files map[string]extent `json:"files"`
	Stats map[string]stats  `json:"stats"`
}

func (f *Folder) newLoad(plan frame.Plan) *load {
	l := &load{Folder: f, plan: plan, dir: dirOf(plan), encoders: map[string]*encoder{}}
	for i, fr := range plan.Frames {
		l.encoders[fr.Name] = newEncoder(plan, fr, fmt.Sprintf("%s/%d_%.40s", l.dir, i, notWord.ReplaceAllString(fr.Name, "_")))
	}
	return l
}

func (l *load) state(names ...string) string {
	return l.path(append([]string{l.dir, stateDir}, names...)...)
}

func partName(id string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(id))) }

var errEnded = frame.Errorf(frame.ErrConflict, "the load has ended, or another has taken its place")

// locked runs work while no other goroutine or process has the lock of a file.
func locked(ctx context.Context, path string, work func() error) error {
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); errors.Is(err, os.ErrNotExist) {
		return errEnded
	} else if err != nil {
		return err
	}
	defer lock.Close()
	return work()
}

// advance changes where a part stands.
func (l *load) advance(ctx context.Context, part string, change func(*progress) error) (frame.Cursor, error) {
	p := progress{Cursor: frame.Cursor{Part: part}, Files: map[string]extent{}, Stats: map[string]stats{}}
	err := locked(ctx, l.state(partName(part)+".lock"), func() error {
		file := l.state(partName(part) + ".part")
		if _, err := readJSON(file, &p); err != nil {
			return err
		}
		if err := change(&p); err != nil {
			return err
		}
		return writeJSON(file, p)
	})
	return p.Cursor, err
}

func (l *load) Claim(ctx context.Context, part frame.Part) (frame.Cursor, error) {
	return l.advance(ctx, part.ID, func(p *progress) error {
		p.Cursor.Claim++
		return nil
	})
}

func (l *load) Write(ctx context.Context, at frame.Cursor, chunk frame.Chunk) (frame.Cursor, error) {
	next, err := l.advance(ctx, at.Part, func(p *progress) error {
		if l.ended.Load() || p.Cursor.Claim != at.Claim || p.Cursor.Chunks != at.Chunks {
			return frame.Errorf(frame.ErrConflict, "part %s was taken over by another writer, or its load has ended", at.Part)
		}
		p.Cursor = at.After(chunk)
		for _, batch := range chunk.Batches {
			if err := l.writeBatch(p, batch); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return at, err
	}
	return next, nil
}

func (l *load) writeBatch(p *progress, batch frame.Batch) error {
	e, planned := l.encoders[batch.Frame]
	if !planned {
		return frame.Errorf(frame.ErrUsage, "frame %q is not in the plan", batch.Frame)
	}
	if err := e.CheckBatch(batch.Rows); err != nil {
		return err
	}
	texts, written, err := e.encode(batch, l.reject)
	if err != nil {
		return err
	}
	p.Stats[e.Name] = p.Stats[e.Name].plus(written)
	p.Cursor.Counts.Add(e.Name, frame.Counts{Written: written.Rows, Rejected: batch.Rows.NumRows() - written.Rows})
	for header, text := range texts {
		prefix := fmt.Sprintf("%s/%.4x-", e.dir, sha256.Sum256([]byte(header)))
		name := prefix + partName(p.Cursor.Part) + ".csv.gz"
		if _, begun := p.Files[name]; !begun {
			if err := l.writeHeader(prefix+headerFile, header); err != nil {
				return err
			}
		}
		if p.Files[name], err = p.Files[name].extend(l.path(name), text); err != nil {
			return err
		}
	}
	return nil
}

const headerFile = "header.csv"

// writeHeader does not truncate, as other parts write the same at the same time.
func (l *load) writeHeader(name, header string) error {
	if err := os.MkdirAll(l.path(path.Dir(name)), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(l.path(name), os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(header)
	return errors.Join(err, file.Sync(), file.Close())
}

func (l *load) Seal(ctx context.Context, _ int) error { return ctx.Err() }

// Commit finishes the files, and publishes them in the manifest. It is safe to repeat until the plan is gone.
func (l *load) Commit(ctx context.Context) (outcome frame.Outcome, err error) {
	err = locked(ctx, l.path("."+manifestFile+".lock"), func() error {
		if _, err := os.Stat(l.state(planFile)); err != nil {
			return errEnded
		}
		var frames []published
		if frames, outcome.Counts, err = l.finishFiles(); err != nil {
			return err
		}
		m, err := l.publish(frames)
		if err != nil {
			return err
		}
		outcome.Notes = append(slices.DeleteFunc(slices.Clone(l.plan.Notes), isEstimate), m.estimate(), "to import it, stop Neo4j and run "+l.path(ScriptFile))
		return l.end(ctx, m)
	})
	return outcome, err
}

func (l *load) finishFiles() (frames []published, counts frame.Tally, err error) {
	entries, err := os.ReadDir(l.state())
	counts = frame.Tally{}
	files, totals := map[string]extent{}, map[string]stats{}
	for _, entry := range entries {
		var p progress
		if strings.HasSuffix(entry.Name(), ".part") && err == nil {
			_, err = readJSON(l.state(entry.Name()), &p)
		}
		maps.Copy(files, p.Files)
		for name, c := range p.Cursor.Counts {
			counts.Add(name, c)
			totals[name] = totals[name].plus(p.Stats[name])
		}
	}
	inputs := map[string][][]string{} // by folder
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err == nil {
			err = files[name].finish(l.path(name))
		}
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
		frames = append(frames, published{fr.Definition(), dir, inputs[dir], totals[fr.Name]})
	}
	return frames, counts, err
}

// publish writes the manifest, and then the scripts that follow from it.
func (l *load) publish(frames []published) (manifest, error) {
	m, err := l.ownManifest()
	if err != nil {
		return m, err
	}
	m.Frames = slices.DeleteFunc(m.Frames, func(p published) bool { return path.Dir(p.Dir) == l.dir }) // from a commit that was cut short
	change, err := arrange.Of(l.plan, targetName, m.frames())
	if err != nil {
		return m, err
	}
	m.Frames = append(slices.DeleteFunc(m.Frames, func(p published) bool { return slices.Contains(change.Dropped, p.Frame.Name) }), frames...)
	slices.SortStableFunc(m.Frames, func(a, b published) int { return a.Frame.Kind.Stage() - b.Frame.Kind.Stage() })
	m.Indexes = append(slices.DeleteFunc(m.Indexes, func(index frame.Index) bool {
		_, gone := frame.ResolveIndexes([]frame.Index{index}, m.frames())
		return gone != nil || slices.ContainsFunc(l.plan.Indexes, index.Covers)
	}), l.plan.Indexes...)
	if m.Format = manifestFormat; l.Database != "" {
		m.Database = l.Database
	} else if m.Database == "" {
		m.Database = "neo4j"
	}
	if err := writeJSON(l.path(manifestFile), m); err != nil {
		return m, err
	}
	return m, l.writeScripts(m)
}

// end forgets the load, and removes the data that neither the manifest nor an unfinished load has.
func (l *load) end(ctx context.Context, m manifest) error {
	l.ended.Store(true)
	if err := os.RemoveAll(l.state(planFile)); err != nil {
		return err
	}
	unfinished, err := l.Unfinished(ctx, "")
	entries, _ := os.ReadDir(l.Dir)
	for _, entry := range entries {
		name := entry.Name()
		if err != nil || !loadDir.MatchString(name) || slices.ContainsFunc(unfinished, func(plan frame.Plan) bool { return dirOf(plan) == name }) {
			continue
		}
		within, _ := os.ReadDir(l.path(name))
		for _, sub := range within {
			if !slices.ContainsFunc(m.Frames, func(p published) bool { return p.Dir == name+"/"+sub.Name() }) {
				err = errors.Join(err, os.RemoveAll(l.path(name, sub.Name())))
			}
		}
		_ = os.Remove(l.path(name)) // if that has left it empty
	}
	return err
}

func (l *load) Abort(ctx context.Context) error {
	if l.ended.Load() {
		return nil
	}
	m, err := l.manifest()
	if err != nil {
		return err
	}
	return l.end(ctx, m)
}

func (l *load) Close() error {
	l.ended.Store(true)
	return nil
}
