package filesrc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync/atomic"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// A load's folder has its publication under the first name while the files move, and then under the second.
const (
	publishingName = "publishing.json"
	publishedName  = "published.json"
)

// publication moves a load's finished files into place. Several files cannot move at
// once, so it is stored first: that commits the load, and any later process can carry it out.
type publication struct {
	// Files has the name of each frame's file and then any catalog's, and Dropped those that go.
	Files   []string `json:"files"`
	Dropped []string `json:"dropped,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

// commit stores the publication. It writes the catalog first, so that what follows needs no room on the disk.
func (l *load) commit(ctx context.Context, d destination, rows map[string]int64) error {
	p := publication{Files: d.files, Notes: d.change.Notes}
	p.Dropped = slices.DeleteFunc(d.dropped, func(name string) bool { return slices.Contains(d.files, name) })
	if d.only == "" {
		if err := filesys.ReplaceJSON(ctx, l.files.fsys, finishedFile(l.Dir, len(d.files)), d.catalog(l.plan, rows)); err != nil {
			return err
		}
		p.Files = append(slices.Clip(d.files), catalogName)
	}
	return filesys.ReplaceJSON(ctx, l.files.fsys, l.State(publishingName), p)
}

func (d destination) catalog(plan frame.Plan, rows map[string]int64) catalog {
	c := catalog{Format: plainFormat, Frames: d.kept}
	for i, f := range plan.Frames {
		c.Frames = append(c.Frames, entry{File: d.files[i], Sum: d.sums[i], Rows: rows[f.Name], Frame: f.Definition()})
	}
	for _, e := range c.Frames {
		if format, _, _ := FormatOf(e.File); format.delimited() {
			c.Format = catalogFormat
		}
	}
	slices.SortStableFunc(c.Frames, func(a, b entry) int { return a.Frame.Kind.Stage() - b.Frame.Kind.Stage() })
	return c
}

func finishedFile(loadDir string, frame int) string {
	return filesys.Join(loadDir, fmt.Sprint("frame-", frame))
}

// isCommitted is false if there is no telling, as a commit looks again.
func (s *Files) isCommitted(ctx context.Context, loadDir string) bool {
	return slices.ContainsFunc([]string{publishingName, publishedName}, func(name string) bool {
		_, err := s.fsys.Stat(ctx, filesys.Join(loadDir, name))
		return err == nil
	})
}

// publish carries out what is left of the publication in a load's folder, if there is one.
func (s *Files) publish(ctx context.Context, loadDir string) error {
	journal, dir := filesys.Join(loadDir, publishingName), filesys.Dir(filesys.Dir(loadDir))
	return filesys.Locked(ctx, s.fsys, journal+".lock", nil, func() error {
		var p publication
		if found, err := filesys.ReadJSON(ctx, s.fsys, journal, &p); !found || err != nil {
			return err
		} else if slices.ContainsFunc(slices.Concat(p.Files, p.Dropped), isOutside) {
			return frame.Errorf(frame.ErrData, "%s is damaged: it lists a file outside its folder", journal)
		}
		if err := s.moveFiles(ctx, loadDir, dir, p.Files); err != nil {
			return err
		}
		for _, name := range p.Dropped {
			if err := s.fsys.Remove(ctx, filesys.Join(dir, name)); err != nil {
				return err
			}
		}
		return s.fsys.Move(ctx, journal, filesys.Join(loadDir, publishedName))
	})
}

// moveFiles moves the last, which is any catalog, once all others are in place.
func (s *Files) moveFiles(ctx context.Context, loadDir, dir string, names []string) error {
	var moved atomic.Int64
	move := func(ctx context.Context, i int) error {
		if err := s.fsys.Move(ctx, finishedFile(loadDir, i), filesys.Join(dir, names[i])); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		moved.Add(1)
		return nil
	}
	err := filesys.Each(ctx, s.fsys, len(names)-1, move)
	if err == nil && len(names) > 0 {
		err = move(ctx, len(names)-1)
	}
	if err != nil {
		return fmt.Errorf("%w; %d of the %d files are in place", err, moved.Load(), len(names))
	}
	return nil
}

// finishPublications carries out those that were cut short, and waits for those that are under way.
func (s *Files) finishPublications(ctx context.Context, staging string) error {
	loads, err := s.fsys.List(ctx, staging)
	if err != nil && filesys.IsBucket(s.fsys) && ctx.Err() != nil {
		return ctx.Err()
	}
	err = filesys.Outage(err) // where it may not be listed, none can be carried out
	for _, entry := range loads {
		if dir := filesys.Join(staging, entry.Name()); entry.IsDir() && filesys.Exists(ctx, s.fsys, filesys.Join(dir, publishingName)) {
			err = errors.Join(err, s.publish(ctx, dir))
		}
	}
	return err
}

// settle is for readers, who would else find some files of the earlier graph and some of the new.
func (s *Files) settle(ctx context.Context, dir string) error {
	if err := s.finishPublications(ctx, filesys.Join(dir, stagingName)); filesys.Outage(err) != nil || err != nil && ctx.Err() != nil {
		return err
	} else if err != nil {
		return frame.Errorf(frame.ErrConflict, "a copy has moved only some of its files into %s, so run it again with --resume: %w", dir, err)
	}
	return nil
}
