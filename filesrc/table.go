package filesrc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/filesys"
	"github.com/graphferry/graphferry/internal/lib/workbook"
)

// table is the files that hold one frame's rows, in order.
type table struct {
	name  string
	files []file
	// stem is the name without a date or number at its end.
	stem string
	// written is the frame that this package wrote to the files, if it did.
	written *frame.Frame
	// listed says that the catalog of the source's folder has it.
	listed bool
	// hidden marks sheets that are read only if they are named.
	hidden bool
	// omissions are notes on what is left out of the whole source, and repeats on the table's files that are.
	omissions, repeats []string
	// refusal says why the table cannot be read.
	refusal error
}

// tables lists what the path holds.
func (s *Files) tables(ctx context.Context) ([]table, error) {
	shown := s.config.Path
	info, err := s.fsys.Stat(ctx, s.path)
	switch {
	case filesys.Failed(s.fsys, err):
		return nil, err
	case err != nil && strings.ContainsAny(shown, "*?[{"):
		root, pattern := doublestar.SplitPattern(filepath.ToSlash(shown))
		dir, err := filesys.Name(root)
		if err != nil {
			return nil, err
		}
		return s.matching(ctx, dir, root, pattern)
	case errors.Is(err, fs.ErrNotExist):
		return nil, frame.Errorf(frame.ErrNotFound, "there is no file or folder %s", shown)
	case err != nil:
		return nil, err
	case info.IsDir():
		return s.folder(ctx)
	case !info.Mode().IsRegular():
		return nil, frame.Errorf(frame.ErrUnsupported, "%s is neither a regular file nor a pipe: save its text to a file", shown)
	}
	return s.single(ctx)
}

func (s *Files) single(ctx context.Context) ([]table, error) {
	shown := s.config.Path
	format, name, _ := FormatOf(path.Base(s.path))
	if format = cmp.Or(s.config.Format, format); format == "" && workbook.Foreign(s.path) != "" {
		format = XLSX // which is told by its content, and named with the remedy
	} else if format == "" {
		return nil, frame.Errorf(frame.ErrUsage,
			"the name of %s does not tell its format: write it as csv:%[1]s, or with tsv:, json:, jsonl:, parquet: or xlsx:", shown)
	}
	l, err := s.list(ctx, filesys.Dir(s.path), filepath.Dir(shown))
	if err != nil {
		return nil, err
	}
	info, err := s.fsys.Stat(ctx, s.path) // which a commit that was cut short may just have replaced
	if err != nil {
		return nil, err
	}
	// A file can be read whatever is beside it.
	if err := filesys.Outage(l.add(ctx, filesys.Entry{Path: path.Base(s.path), Info: info}, format)); err != nil {
		return nil, err
	}
	l.files[0].Shown = s.shown()
	return l.withCatalog(ctx, []table{{name: name, stem: stemOf(name), files: l.files}})
}

// matching makes one table of the files that match a pattern, or of workbooks one for each sheet.
func (s *Files) matching(ctx context.Context, dir, shown, pattern string) ([]table, error) {
	l, err := s.list(ctx, dir, shown)
	if err == nil {
		err = l.glob(ctx, pattern)
	}
	if err == nil && len(l.files) == 0 {
		err = l.nothingIn(ctx, l.show(pattern))
	}
	if err != nil {
		return nil, err
	}
	name := l.tableOf(l.files[0])
	if slices.ContainsFunc(l.files, func(f file) bool { return l.tableOf(f) != name }) {
		name = l.tableName()
	}
	return s.withSheets(ctx, []table{{name: name, stem: name, files: l.files, omissions: l.omissions()}}, true)
}

var (
	numbered = regexp.MustCompile(`(?:(?:^|[-_. ])(?:part[-_]?)?\d+(?:T\d+)?)+$`)
	partName = regexp.MustCompile(`^(?:part|data|chunk)(?:$|[-_.]?\d)`)
)

func stemOf(name string) string { return numbered.ReplaceAllString(name, "") }

// tableOf names the table that a file is a part of.
func (l *listing) tableOf(f file) string {
	first, _, nested := strings.Cut(f.found.Path, "/")
	if nested && !strings.Contains(first, "=") && stemOf(first) != "" {
		return first
	}
	_, name, _ := FormatOf(first)
	stem := stemOf(name)
	if isPart := stem != name && partName.MatchString(name) || strings.HasPrefix(name, "part-"); nested || stem == "" || isPart {
		return l.tableName()
	}
	return stem
}

// folder makes a table of each file and each folder within one. Files whose names differ only in a date or number are one table.
func (s *Files) folder(ctx context.Context) ([]table, error) {
	l, err := s.list(ctx, s.path, s.config.Path)
	if err == nil {
		err = l.glob(ctx, "**")
	}
	if err != nil {
		return nil, err
	}
	missing, err := l.missing()
	if err != nil {
		return nil, err
	}
	if own := l.catalogs["."]; len(l.files) == 0 && (own.Format == 0 || len(own.Frames) > 0) { // or else it holds an empty graph
		return nil, l.nothingIn(ctx, l.shown)
	}
	var tables []table
	at, omissions := map[[2]string]int{}, append(l.omissions(), missing...)
	for _, f := range l.files {
		name := l.tableOf(f)
		key := [2]string{name, l.catalogs["."].byFile[f.found.Path].File}
		if _, known := at[key]; !known {
			at[key], tables = len(tables), append(tables, table{name: name, stem: name, omissions: omissions})
		}
		t := &tables[at[key]]
		if t.files = append(t.files, f); t.refusal == nil {
			t.refusal = l.inDelta(f)
		}
	}
	for i, t := range tables {
		alone := !slices.ContainsFunc(t.files, func(f file) bool { return bareName(f) != bareName(t.files[0]) })
		if own := path.Base(bareName(t.files[0])); alone && stemOf(own) == t.name {
			tables[i].name = own
		}
	}
	return l.withCatalog(ctx, tables)
}

// bareName is a file's path without its extensions.
func bareName(f file) string {
	if format, stem, _ := FormatOf(f.Path); format != "" {
		return stem
	}
	bare, _ := filesys.CutPacking(f.Path)
	return bare
}

// missing refuses a folder that lacks a file which its catalog lists, unless it was edited.
func (l *listing) missing() (notes []string, err error) {
	has := map[string]bool{}
	for _, f := range l.files {
		has[f.found.Path] = true
	}
	for _, dir := range slices.Sorted(maps.Keys(l.catalogs)) {
		for _, e := range l.catalogs[dir].Frames {
			if format, _, _ := FormatOf(e.File); has[path.Join(dir, e.File)] || cmp.Or(l.config.Format, format) != format {
				continue
			}
			lack := fmt.Sprintf("%s lacks %s, which its %s lists", l.show(dir), e.File, catalogName)
			if notes = append(notes, lack); !l.config.Edited {
				return nil, frame.Errorf(frame.ErrNotFound, "%s. If it was removed on purpose, write %s", lack, l.option("edited=true"))
			}
		}
	}
	return notes, nil
}

func (l *listing) inDelta(f file) error {
	for _, dir := range l.deltas {
		if dir == "." || strings.HasPrefix(f.found.Path, dir+"/") {
			return frame.Errorf(frame.ErrUnsupported, "%s is a Delta Lake table, whose files also hold rows that were since changed or deleted: "+
				"export it as plain Parquet. To read every file all the same, write '%s'", l.show(dir), l.show(dir+"/**/*.parquet"))
		}
	}
	return nil
}

// check refuses a table whose files cannot be parts of one.
func (t table) check() error {
	for _, f := range t.files {
		if first := t.files[0]; f.Format.family() != first.Format.family() {
			return frame.Errorf(frame.ErrUsage, "%s and %s would both belong to table %q: choose one format, as in %s:FOLDER",
				first.Shown, f.Shown, t.name, f.Format)
		}
	}
	return t.refusal
}

func (t table) notes() []string {
	notes := slices.Concat(t.omissions, t.repeats[:min(len(t.repeats), 3)])
	if len(t.repeats) > 3 {
		notes = append(notes, fmt.Sprintf("%d more files are left out, as they repeat others", len(t.repeats)-3))
	}
	if n := len(t.files); n > 1 && t.files[0].Path != t.files[n-1].Path {
		notes = append(notes, fmt.Sprintf("%q is %d files, from %s to %s", t.name, n, t.files[0].Shown, t.files[n-1].Shown))
	}
	return notes
}

// isExport reports whether this package wrote the table's first file.
func (t table) isExport() bool { return t.written != nil || t.files[0].Sum != filesys.Sum{} }

// vet readies the tables that are to be read. It refuses exported files that have changed, and leaves out
// the files that repeat others, which may leave a table with none. With quick, it does not read exports whole.
func (s *Files) vet(ctx context.Context, quick bool, tables ...*table) error {
	var candidates []filesys.Candidate
	listed := map[string]bool{} // as each sheet of a workbook has its file
	for _, t := range tables {
		for _, f := range t.files {
			if listed[f.Path] {
				continue
			}
			listed[f.Path] = true
			c := filesys.Candidate{Entry: f.found, Name: f.Path, Shown: f.Shown, Stem: bareName(f) + "." + string(f.Format.family())}
			if c.Wanted = t.listed; f.Partition != nil {
				c.Partition = fmt.Sprint(f.Partition)
			}
			if candidates = append(candidates, c); s.config.Edited {
				continue
			} else if err := f.Sum.Check(ctx, s.fsys, f.Path, quick, f.Shown, s.option("edited=true")); err != nil {
				return err
			}
		}
	}
	repeats, err := filesys.Repeats(ctx, s.fsys, candidates)
	for _, t := range tables {
		for _, f := range t.files {
			if note := repeats[f.Path]; note != "" {
				t.repeats = append(t.repeats, note)
			}
		}
		t.files = slices.DeleteFunc(slices.Clone(t.files), func(f file) bool { return repeats[f.Path] != "" })
	}
	return err
}
