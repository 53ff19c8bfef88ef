package filesrc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/filesys"
	"github.com/graphferry/graphferry/internal/lib/workbook"
)

// file is all that is needed to read one file. A survey fills in the second half.
type file struct {
	// Path is absolute, and Shown is for messages.
	Path   string `json:"path"`
	Shown  string `json:"shown"`
	Format Format `json:"format"`
	// Packed says that it is compressed, in whatever way.
	Packed bool `json:"gzip,omitempty"`
	// These tell whether it has changed. Only a file on a disk has a time, and only others have a tag.
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
	Tag      string `json:"tag,omitempty"`
	// Partition has the name=value folders that the file is in.
	Partition [][2]string `json:"partition,omitempty"`
	// Sum is the one that the catalog beside the file has for it.
	Sum filesys.Sum `json:"sum,omitzero"`

	Sheet   sheet   `json:"sheet,omitzero"`
	Dialect dialect `json:"dialect,omitzero"`
	// Before counts the table's rows in earlier files.
	Before int64  `json:"before,omitempty"`
	Spans  []span `json:"spans,omitempty"`
	// Seekable says that offsets in the text are those in the file.
	Seekable bool `json:"seekable,omitempty"`

	found filesys.Entry
}

// predatesGuards reports whether the file is of an export that has formulas as they are. Those have no sums either.
func (f *file) predatesGuards() bool { return f.Dialect.Exact && f.Sum == filesys.Sum{} }

// listing is the files within a folder that are read, and what is not.
type listing struct {
	*Files
	// dir is the folder's name in the file system, and shown its path as the user wrote it.
	dir, shown string
	files      []file
	leftOut    []string
	// catalogs are those beside the files, and deltas the folders that are Delta Lake tables, by their paths in dir.
	catalogs map[string]catalog
	deltas   []string
}

// list starts the listing of a folder, once no files are moving into it.
func (s *Files) list(ctx context.Context, dir, shown string) (*listing, error) {
	return &listing{Files: s, dir: dir, shown: shown, catalogs: map[string]catalog{}}, s.settle(ctx, dir)
}

func (l *listing) show(within string) string {
	if filesys.IsURL(l.shown) {
		return filesys.Join(l.shown, within)
	}
	return filepath.Join(l.shown, within)
}

// tableName is that of a table which is named after the folder.
func (l *listing) tableName() string {
	name := path.Base(l.dir)
	if filesys.IsArchive(name) && l.fsys != filesys.Local {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

func (l *listing) add(ctx context.Context, e filesys.Entry, format Format) error {
	_, _, packed := FormatOf(e.Path)
	f := file{
		Path: filesys.Join(l.dir, e.Path), Shown: l.show(e.Path), Format: format, Packed: packed,
		Size: e.Info.Size(), Modified: e.Info.ModTime().UnixNano(), Tag: filesys.Tag(e.Info), found: e,
	}
	for step := range strings.SplitSeq(path.Dir(e.Path), "/") {
		if column, text, ok := strings.Cut(step, "="); ok && column != "" {
			if plain, err := url.PathUnescape(text); err == nil {
				text = plain
			}
			f.Partition = append(f.Partition, [2]string{column, strings.TrimPrefix(text, "__HIVE_DEFAULT_PARTITION__")})
		}
	}
	c, err := l.catalogIn(ctx, path.Dir(e.Path))
	f.Sum = c.byFile[path.Base(e.Path)].Sum
	l.files = append(l.files, f)
	return err
}

func (l *listing) catalogIn(ctx context.Context, within string) (c catalog, err error) {
	c, known := l.catalogs[within]
	if !known {
		c, err = l.readCatalog(ctx, filesys.Join(l.dir, within))
		l.catalogs[within] = c
	}
	return c, err
}

// bookkeeping matches what programs leave beside their data, which nobody expects to be read.
var bookkeeping = regexp.MustCompile(`^(_graphferry\.json|\.graphferry-.*|_SUCCESS|_(common_)?metadata|_(started|committed)_.*|` +
	`\..*\.crc|\.DS_Store|\._.*|\.git.*|~\$.*|\.~lock\..*#|Thumbs\.db|desktop\.ini)$`)

// isHidden is as other tools have it.
func isHidden(within string) bool {
	name := path.Base(within)
	return name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=")
}

// mayMatchIn reports whether a pattern can match something within a folder.
func mayMatchIn(pattern, dir string) bool {
	steps := strings.Split(pattern, "/")
	for i, name := range strings.Split(dir, "/") {
		if steps[i] == "**" || !doublestar.ValidatePattern(steps[i]) { // as braces with a slash in them leave it
			return true
		} else if i == len(steps)-1 || !doublestar.MatchUnvalidated(steps[i], name) {
			return false
		}
	}
	return true
}

// glob lists the data files that match a pattern, and notes what else does.
func (l *listing) glob(ctx context.Context, pattern string) error {
	if !doublestar.ValidatePattern(pattern) {
		return frame.Errorf(frame.ErrUsage, "%s is not a valid pattern: a bracket or brace is not closed", l.show(pattern))
	}
	entries, err := filesys.Walk(ctx, l.fsys, l.dir, func(dir string) bool { return !isHidden(dir) && mayMatchIn(pattern, dir) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	l.noteBareFolders(entries)
	for i := 0; i < len(entries) && err == nil; i++ {
		e := entries[i]
		format, _, _ := FormatOf(e.Path)
		if format == "" && pattern != "**" {
			format = l.config.Format
		}
		switch name := path.Base(e.Path); {
		case name == catalogName && pattern == "**":
			_, err = l.catalogIn(ctx, path.Dir(e.Path))
		case name == "_delta_log" && pattern == "**":
			l.deltas = append(l.deltas, path.Dir(e.Path))
		case bookkeeping.MatchString(name):
		case !doublestar.MatchUnvalidated(pattern, e.Path) && (!e.IsDir() || !mayMatchIn(pattern, e.Path)):
		case e.IsFile() && !isHidden(e.Path) && format != "" && cmp.Or(l.config.Format, format) == format:
			err = l.add(ctx, e, format)
		default:
			l.leftOut = append(l.leftOut, l.show(e.Path)+whyLeftOut(e))
		}
	}
	return err
}

// noteBareFolders saves asking each partition of a bucket for a catalog that it does not list.
func (l *listing) noteBareFolders(entries []filesys.Entry) {
	for _, e := range entries {
		l.catalogs[path.Dir(e.Path)] = catalog{}
	}
	for _, e := range entries {
		if path.Base(e.Path) == catalogName {
			delete(l.catalogs, path.Dir(e.Path))
		}
	}
}

func whyLeftOut(e filesys.Entry) string {
	switch {
	case isHidden(e.Path):
		return " (hidden)"
	case e.Info == nil:
		return " (a broken link)"
	case e.IsDir() && e.Linked:
		return " (a link to a folder)"
	case e.IsDir():
		return " (a folder)"
	case !e.IsFile():
		return " (not a regular file)"
	case workbook.Foreign(e.Path) != "":
		return " (save it as .xlsx)"
	}
	return ""
}

func (l *listing) formats() string {
	return cmp.Or(string(l.config.Format), "CSV, TSV, JSON, JSON Lines, Parquet or .xlsx")
}

// omissions is a note that names what was left out, if anything was.
func (l *listing) omissions() []string {
	if len(l.leftOut) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("only %s files are read, so these are left out: %s", l.formats(), kit.Some(l.leftOut))}
}

// nothingIn is the error for a folder or pattern that has no file to read.
func (l *listing) nothingIn(ctx context.Context, shown string) error {
	if len(l.leftOut) > 0 {
		return frame.Errorf(frame.ErrNotFound, "%s has no %s file to read, only %s. If a file's name does not tell its format, write it as csv:FILE",
			shown, l.formats(), kit.Some(l.leftOut))
	} else if _, err := l.fsys.Stat(ctx, filesys.Join(l.dir, stagingName)); err == nil {
		return frame.Errorf(frame.ErrNotFound, "the copy into %s has not finished: run it again with --resume", l.shown)
	} else if shown != l.shown {
		return frame.Errorf(frame.ErrNotFound, "no file matches %s", shown)
	}
	return frame.Errorf(frame.ErrNotFound, "%s has no file to read", shown)
}
