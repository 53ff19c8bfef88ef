package filesrc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/filesys"
	"github.com/graphferry/graphferry/internal/lib/workbook"
)

// risk is that of the target's format.
func (s *Files) risk() func(frame.Column) (frame.Risk, bool) {
	if named, _, _ := FormatOf(s.path); cmp.Or(s.config.Format, named) == XLSX {
		return workbook.Risk
	}
	return nil
}

// checkSpreadsheet refuses to write one under any name but that of a plain workbook.
func (s *Files) checkSpreadsheet(format Format) error {
	what := workbook.Foreign(s.path)
	switch extension := strings.ToLower(path.Ext(s.path)); {
	case what != "" && cmp.Or(format, XLSX) == XLSX:
		return frame.Errorf(frame.ErrUnsupported, "%s would be %s, which graphferry does not write: end its name in .xlsx", s.shown(), what)
	case format == XLSX && extension != ".xlsx" && !filesys.IsOutlet(s.fsys):
		return frame.Errorf(frame.ErrUsage, "graphferry writes a workbook as one file with no macros, so its name must end in .xlsx, and %s does not",
			s.shown())
	}
	return nil
}

// arrangeWorkbook refuses frames that no sheet holds, as far as that is known.
func (s *Files) arrangeWorkbook(d *destination, plan frame.Plan) error {
	rows := map[string]int64{}
	for i, name := range workbook.SheetNames(frame.Names(plan.Frames)) {
		f := plan.Frames[i]
		if name != f.Name {
			d.change.Notes = append(d.change.Notes, fmt.Sprintf("the sheet of %q is named %q, as its own name is taken or not allowed", f.Name, name))
		}
		if f.Settled {
			rows[f.Name] = f.Rows
		}
	}
	return s.checkRoom(plan.Frames, rows)
}

// checkRoom names each frame that has too many rows or columns.
func (s *Files) checkRoom(frames []frame.Frame, rows map[string]int64) error {
	var lines, remedies []string
	for _, f := range frames {
		if count := rows[f.Name]; count > workbook.RowsPerSheet && !s.config.Overflow {
			lines = append(lines, fmt.Sprintf("\n  %s: it has %s rows, and a sheet holds %s",
				f.Name, humanize.Comma(count), humanize.Comma(workbook.RowsPerSheet)))
			remedies = append(remedies, "go on in further sheets with "+s.option("overflow=true"))
		}
		if count := int64(len(cellsOf(f).Fields())); count > workbook.MaxColumns {
			lines = append(lines, fmt.Sprintf("\n  %s: it has %s columns, and a sheet holds %s",
				f.Name, humanize.Comma(count), humanize.Comma(workbook.MaxColumns)))
			remedies = append(remedies, "leave some columns out with --exclude")
		}
	}
	if lines == nil {
		return nil
	}
	return frame.Errorf(frame.ErrLoss, "%s has no room for all of the copy:%s\n%s, or write a folder, as csv:FOLDER",
		s.shown(), strings.Join(lines, ""), kit.Some(remedies))
}

// sheetRemovals says what a replace takes from a workbook. Unless it is forced, it refuses to take what the copy
// does not bring back and the same command did not write, since the whole file is replaced.
func (s *Files) sheetRemovals(ctx context.Context, plan frame.Plan) (removals []frame.Removal, err error) {
	info, err := s.fsys.Stat(ctx, s.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	old := file{Path: s.path, Shown: s.shown(), Size: info.Size(), Modified: info.ModTime().UnixNano(), Tag: filesys.Tag(info)}
	var others []string
	err = s.withBook(ctx, &old, true, func(b openBook) (err error) {
		removals, others, err = removalsIn(ctx, b, plan)
		return err
	})
	switch {
	case isAboutContent(err) && plan.Force:
		return nil, nil
	case isAboutContent(err):
		return nil, frame.Errorf(frame.ErrConflict, "graphferry cannot tell what a replace would delete: %s. To replace it all the same, add --force", err)
	case err == nil && len(others) > 0 && !plan.Force:
		return nil, frame.Errorf(frame.ErrConflict, "a workbook is replaced whole, and %s has sheets that the copy does not bring back: %s. "+
			"Write to another file, or add --force to delete them", s.shown(), kit.Some(others))
	}
	return removals, err
}

func removalsIn(ctx context.Context, b openBook, plan frame.Plan) (removals []frame.Removal, others []string, err error) {
	written, _ := parseCatalog(b.Memo) // one that cannot be used lists nothing
	names := workbook.SheetNames(frame.Names(plan.Frames))
	sheets := slices.DeleteFunc(slices.Clone(b.Sheets), func(s workbook.Sheet) bool { return s.Empty })
	for _, sheet := range sheets {
		old := frame.Frame{Name: sheet.Name}
		if at := slices.IndexFunc(written.Frames, func(e entry) bool { return slices.Contains(e.Sheets, sheet.Name) }); at >= 0 {
			old = written.Frames[at].Frame
		}
		removal := frame.Removal{Name: old.Name}
		for i, f := range plan.Frames {
			if f.Name == old.Name || strings.EqualFold(names[i], sheet.Name) || len(sheets) == 1 && len(names) == 1 { // as a file of one table is replaced
				removal.By = []string{f.Name}
			}
		}
		if removal.By == nil && (old.Origin == "" || old.Origin != plan.Origin) {
			others = append(others, fmt.Sprintf("%q", sheet.Name))
		}
		if !sheet.Chart {
			outline, err := b.Outline(ctx, b.File, sheet.Name)
			if err != nil {
				return nil, nil, err
			}
			removal.Rows = int64(max(outline.Rows-1, 0))
		}
		if last := len(removals) - 1; last >= 0 && removals[last].Name == removal.Name {
			removals[last].Rows += removal.Rows
		} else {
			removals = append(removals, removal)
		}
	}
	return removals, others, nil
}

// joinWorkbook writes all frames, and their catalog.
func (l *load) joinWorkbook(ctx context.Context, w io.Writer, parts []state, rows map[string]int64) error {
	wanted := frame.Names(l.plan.Frames)
	for _, f := range l.plan.Frames {
		for i := 2; i <= workbook.SheetsFor(rows[f.Name]); i++ {
			wanted = append(wanted, fmt.Sprintf("%.24s (%d)", f.Name, i))
		}
	}
	names := workbook.SheetNames(wanted)
	further, c := names[len(l.plan.Frames):], catalog{Format: plainFormat}
	var tables []workbook.Table
	for i, f := range l.plan.Frames {
		more := workbook.SheetsFor(rows[f.Name]) - 1
		sheets := append([]string{names[i]}, further[:more]...)
		further, c.Frames = further[more:], append(c.Frames, entry{Sheets: sheets, Frame: f.Definition()})
		tables = append(tables, workbook.Table{
			Encoder: workbook.NewEncoder(cellsOf(f).Fields()), Sheets: sheets, Rows: rows[f.Name],
			Copy: func(w io.Writer) error { return l.join(ctx, w, i, parts) },
		})
	}
	memo, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return workbook.Write(w, tables, memo)
}
