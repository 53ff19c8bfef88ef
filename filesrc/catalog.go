package filesrc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

const (
	catalogName = "_graphferry.json"
	// catalogFormat is the version of the catalog, and of the way that its files spell values.
	// It differs from plainFormat only in the escapes of CSV and TSV, so other folders still have that.
	plainFormat, catalogFormat = 1, 2
)

// catalog says what frames a folder's files hold. A Parquet file also has one of its own in its metadata, and a workbook in its properties.
type catalog struct {
	Format int     `json:"format"`
	Frames []entry `json:"frames"`
	byFile map[string]entry
}

type entry struct {
	File string      `json:"file,omitempty"`
	Sum  filesys.Sum `json:"sum,omitzero"`
	// Sheets has its rows, in a workbook.
	Sheets []string `json:"sheets,omitempty"`
	// Rows is known where Sum is.
	Rows  int64       `json:"rows,omitempty"`
	Frame frame.Frame `json:"frame"`
}

// readCatalog gives an empty catalog for a folder that has none.
func (s *Files) readCatalog(ctx context.Context, dir string) (catalog, error) {
	text, err := filesys.ReadFile(ctx, s.fsys, filesys.Join(dir, catalogName))
	if errors.Is(err, fs.ErrNotExist) {
		return catalog{}, nil
	} else if err != nil {
		return catalog{}, err
	}
	c, err := parseCatalog(text)
	if err == nil {
		err = kit.Validate(c.frames())
	}
	if err == nil && slices.ContainsFunc(c.Frames, func(e entry) bool { return isOutside(e.File) }) {
		err = errors.New("it lists a file outside its folder")
	}
	if err != nil {
		return catalog{}, frame.Errorf(frame.ErrData, "%s cannot be used: %s", filesys.Join(dir, catalogName), err)
	}
	c.byFile = map[string]entry{}
	for _, e := range c.Frames {
		c.byFile[e.File] = e
	}
	return c, nil
}

func isOutside(name string) bool { return name != filepath.Base(name) || !filepath.IsLocal(name) }

func parseCatalog(text []byte) (c catalog, err error) {
	if err = json.Unmarshal(text, &c); err == nil && c.Format != plainFormat && c.Format != catalogFormat {
		err = frame.Errorf(frame.ErrUnsupported, "it has format %d, and this graphferry reads format %d: upgrade graphferry", c.Format, catalogFormat)
	}
	return c, err
}

func (c catalog) frames() []frame.Frame {
	frames := make([]frame.Frame, len(c.Frames))
	for i, e := range c.Frames {
		frames[i] = e.Frame
	}
	return frames
}

// withCatalog tells the tables that were written here what they hold, and puts edges last.
func (l *listing) withCatalog(ctx context.Context, tables []table) (_ []table, err error) {
	if tables, err = l.withSheets(ctx, tables, false); err != nil {
		return nil, err
	}
	known := map[string]frame.Frame{}
	for i := range tables {
		t, first := &tables[i], tables[i].files[0]
		if e, ok := l.catalogs["."].byFile[first.found.Path]; ok {
			t.written, t.listed = &e.Frame, true
		} else if first.Format == Parquet && len(t.files) == 1 && first.Partition == nil {
			if t.written, err = l.frameInParquet(ctx, first); err != nil {
				return nil, err
			}
		}
		if t.written != nil {
			t.name, t.stem, known[t.written.Name] = t.written.Name, cmp.Or(first.Sheet.Name, t.written.Name), *t.written
		}
	}
	for _, t := range tables {
		if f := t.written; f != nil && kit.Validate([]frame.Frame{*f}, known[f.Source.Frame], known[f.Target.Frame]) != nil {
			*f = asTable(*f) // edges without their vertices
		}
	}
	stage := func(t table) int {
		if t.written == nil {
			return 0
		}
		return t.written.Kind.Stage()
	}
	slices.SortStableFunc(tables, func(a, b table) int { return stage(a) - stage(b) })
	return tables, nil
}

// asTable is a frame's rows as those of a plain table.
func asTable(f frame.Frame) frame.Frame {
	columns := slices.Clone(f.Columns)
	for i, c := range columns {
		if !c.Role.Companion() {
			columns[i].Role = frame.Value
		}
	}
	return frame.Frame{Name: f.Name, Kind: frame.Table, Columns: columns}
}

// cellsOf is the frame with a field for each of its columns but the companions, as text files have them.
func cellsOf(f frame.Frame) frame.Frame {
	f.Columns = slices.Clone(f.Columns)
	for i := range f.Columns {
		f.Columns[i].Property = ""
	}
	return f
}
