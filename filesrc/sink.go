package filesrc

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/arrange"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// Traits says that files other than workbooks hold every value, and are written anew or not at all. A pipe's load ends with its process.
func (s *Files) Traits() frame.Traits {
	piped := filesys.IsOutlet(s.fsys)
	return frame.Traits{
		Name: s.shown(), Address: s.Name(), Modes: []frame.Mode{frame.Create, frame.Replace},
		Atomic: true, Positions: !piped, Exclusive: piped, Checks: frame.ChecksNothing, Risk: s.risk(),
	}
}

// destination is where a plan's frames go.
type destination struct {
	dir     string
	format  Format
	packing filesys.Packing
	// only is the name of a single file, which has no catalog beside it.
	only string
	// before is the folder's catalog, and change what the plan does to its frames.
	before catalog
	change arrange.Change
	// files has a file for each of the plan's frames, kept what stays of the catalog, and dropped the files that go.
	files   []string
	kept    []entry
	dropped []string
	sums    []filesys.Sum // of the files, once they are written
}

// place tells a single file from a folder.
func (s *Files) place(ctx context.Context) (destination, error) {
	named, _, _ := FormatOf(s.path)
	single := destination{dir: filesys.Dir(s.path), format: cmp.Or(s.config.Format, named), only: path.Base(s.path)}
	_, single.packing = filesys.CutPacking(s.path)
	if err := s.checkSpreadsheet(single.format); err != nil {
		return destination{}, err
	}
	info, err := s.fsys.Stat(ctx, s.path)
	switch isFolder, piped := err == nil && info.IsDir(), filesys.IsOutlet(s.fsys); {
	case filesys.Failed(s.fsys, err):
		return destination{}, err
	case piped && single.format == "":
		return destination{}, frame.Errorf(frame.ErrUsage, "a pipe needs a format: write it as csv:%s, or with jsonl: or parquet:", s.config.Path)
	case piped:
		single.packing = cmp.Or(s.packing(single.format), single.packing)
		return single, nil
	case named != "" && !isFolder:
		return single, nil
	case single.format == XLSX:
		return destination{}, frame.Errorf(frame.ErrExists, "%s is a folder, and not a workbook", s.config.Path)
	case err == nil && !isFolder:
		return destination{}, frame.Errorf(frame.ErrExists, "%s is a file, and not a folder", s.config.Path)
	case s.config.Format == "":
		return destination{}, frame.Errorf(frame.ErrUsage,
			"a folder to write needs a format: write it as csv:%s, or with jsonl: or parquet:", s.config.Path)
	}
	return destination{dir: s.path, format: s.config.Format, packing: s.packing(s.config.Format)}, nil
}

// packing is the one that the options ask for.
func (s *Files) packing(format Format) filesys.Packing {
	switch {
	case format == Parquet || format == XLSX:
	case s.config.Gzip:
		return filesys.Gzip
	case s.config.Zstd:
		return filesys.Zstd
	}
	return ""
}

// fileNaming gives names that every system takes, and that no reader takes for hidden.
var (
	unsafeInName = regexp.MustCompile(`^[._-]|[^\pL\pN._ -]|[. ]$`)
	fileNaming   = kit.Naming{IgnoreCase: true, MaxBytes: 200, Clean: func(name string) string { return unsafeInName.ReplaceAllString(name, "~") }}
)

// Fit refuses a plan that would overwrite files, unless it replaces them. It first finishes a commit that was cut short.
func (s *Files) Fit(ctx context.Context, plan frame.Plan) (frame.Plan, error) {
	area, err := s.staging(ctx)
	if err == nil {
		err = s.finishPublications(ctx, area.Root)
	}
	if err != nil {
		return plan, err
	}
	d, err := s.arrange(ctx, plan)
	if plan.Notes = slices.Concat(plan.Notes, d.change.Notes); err != nil || plan.Mode != frame.Replace {
		return plan, err
	}
	if d.format == XLSX {
		plan.Removals, err = s.sheetRemovals(ctx, plan)
		return plan, err
	} else if d.only != "" {
		rows, err := s.rowsIn(ctx, s.path)
		if rows > 0 {
			plan.Removals = []frame.Removal{{Name: d.only, Rows: rows, By: frame.Names(plan.Frames)}}
		}
		return plan, err
	}
	entries := map[string]entry{}
	for _, e := range d.before.Frames {
		entries[e.Frame.Name] = e
	}
	plan.Removals, err = d.change.Removals(plan, d.before.frames(), func(old frame.Frame) (int64, error) {
		e := entries[old.Name]
		if name := filesys.Join(d.dir, e.File); e.Sum == (filesys.Sum{}) || e.Sum.Check(ctx, s.fsys, name, true, "", "") != nil {
			return s.rowsIn(ctx, name)
		}
		return e.Rows, nil
	})
	return plan, err
}

// rowsIn counts the rows of a file that is to be replaced. One that cannot be read has none to lose.
func (s *Files) rowsIn(ctx context.Context, name string) (int64, error) {
	old := &Files{config: Config{Path: name, Edited: true, Allocator: s.config.Allocator}, path: name, fsys: s.fsys}
	if name == s.path {
		old.config.Format = s.config.Format
	}
	table, err := old.Records(ctx, frame.Request{Only: true, Columns: map[string]frame.Type{}})
	return table.Rows, cmp.Or(filesys.Outage(err), ctx.Err())
}

func (s *Files) arrange(ctx context.Context, plan frame.Plan) (destination, error) {
	d, err := s.place(ctx)
	if err != nil {
		return d, err
	}
	if plan.Namespace != "" {
		return d, frame.Errorf(frame.ErrUnsupported, "files have no namespaces: write to another folder")
	}
	if d.only != "" {
		return d, s.arrangeFile(ctx, &d, plan)
	}
	c, err := s.readCatalog(ctx, d.dir)
	if err == nil {
		err = kit.CheckPlan(plan, s.Traits(), c.frames()...)
	}
	if err != nil {
		return d, err
	}
	change, err := arrange.Of(plan, s.Traits(), c.frames())
	if err != nil {
		return d, err
	}
	var taken []string
	for _, e := range c.Frames {
		if _, stem, _ := FormatOf(e.File); slices.Contains(change.Dropped, e.Frame.Name) {
			d.dropped = append(d.dropped, e.File)
		} else {
			d.kept, taken = append(d.kept, e), append(taken, stem)
		}
	}
	d.before, d.change = c, change
	for _, stem := range fileNaming.Distinct(frame.Names(plan.Frames), taken...) {
		d.files = append(d.files, stem+"."+string(d.format)+string(d.packing))
	}
	return d, filesys.Each(ctx, s.fsys, len(d.files), func(ctx context.Context, i int) error {
		if slices.Contains(d.dropped, d.files[i]) || plan.Mode == frame.Replace && plan.Force {
			return nil
		}
		return s.refuseIfThere(ctx, filesys.Join(d.dir, d.files[i]),
			"%s has a file %s that graphferry did not write: move it, or write to another folder", s.config.Path, d.files[i])
	})
}

func (s *Files) refuseIfThere(ctx context.Context, name, format string, args ...any) error {
	if _, err := s.fsys.Stat(ctx, name); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if filesys.Failed(s.fsys, err) {
		return err
	}
	return frame.Errorf(frame.ErrExists, format, args...)
}

func (s *Files) arrangeFile(ctx context.Context, d *destination, plan frame.Plan) error {
	d.files = []string{d.only}
	c, unusable := s.readCatalog(ctx, d.dir) // and then it lists nothing
	_, listed := c.byFile[d.only]
	err := cmp.Or(filesys.Outage(unusable), kit.CheckPlan(plan, s.Traits()))
	if err == nil && d.format == XLSX {
		err = s.arrangeWorkbook(d, plan)
	}
	switch {
	case err != nil:
		return err
	case len(plan.Frames) != 1 && d.format != XLSX:
		return frame.Errorf(frame.ErrUsage,
			"a file or pipe holds one table, label or relationship type, and there are %d: select one, or write a folder, as %s:FOLDER",
			len(plan.Frames), d.format)
	case listed:
		return frame.Errorf(frame.ErrExists, "%s belongs to a folder that graphferry wrote: write to the whole folder, as %s:FOLDER",
			s.config.Path, d.format)
	case plan.Mode == frame.Create:
		return s.refuseIfThere(ctx, s.path, "%s is there already: write to another file. To overwrite it, add --mode replace", s.config.Path)
	}
	return nil
}
