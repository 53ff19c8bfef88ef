package filesrc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/filesys"
	"github.com/graphferry/graphferry/internal/lib/workbook"
)

func isWorkbook(f file) bool { return f.Format == XLSX }

// isAboutContent tells an error that a file has caused from a failure to read it.
func isAboutContent(err error) bool {
	return errors.Is(err, frame.ErrData) || errors.Is(err, frame.ErrUnsupported)
}

// sheetListing makes tables of the sheets of workbooks.
type sheetListing struct {
	*Files
	// pattern says that the files are those that match one, and so are no graph.
	pattern bool
	// names are those of all sheets, and the others say what is left out.
	names, hidden, blank, beside, notes []string
}

// withSheets puts tables of their sheets in the place of those whose files are workbooks.
func (s *Files) withSheets(ctx context.Context, groups []table, pattern bool) (tables []table, err error) {
	l, owners := &sheetListing{Files: s, pattern: pattern}, map[int]string{}
	for _, group := range groups {
		if others := slices.DeleteFunc(slices.Clone(group.files), isWorkbook); len(others) > 0 {
			for _, f := range group.files {
				if isWorkbook(f) { // as the one that a CSV file was saved from is
					l.beside = append(l.beside, f.Shown)
				}
			}
			group.files = others
			tables = append(tables, group)
			continue
		}
		sheets, err := l.tablesOf(ctx, group)
		if err != nil && (len(groups) == 1 || !isAboutContent(err)) {
			return nil, err
		} else if err != nil { // the other tables can still be selected
			group.refusal = fmt.Errorf("%w. To read the other files, add --exclude %s", err, group.name)
			sheets = []table{group}
		}
		for _, t := range sheets {
			owners[len(tables)], tables = group.name, append(tables, t)
		}
	}
	for _, name := range s.config.Sheets {
		if !slices.ContainsFunc(l.names, func(other string) bool { return strings.EqualFold(name, other) }) {
			return nil, kit.Unknown("sheet in "+s.shown(), name, l.names)
		}
	}
	notes := l.omissions()
	if len(notes) > 0 && len(tables) == 0 {
		return nil, s.noSheet(notes)
	}
	for i := range tables {
		tables[i].omissions = slices.Concat(tables[i].omissions, notes)
	}
	keepApart(tables, owners)
	return tables, nil
}

func (l *sheetListing) omissions() (notes []string) {
	for _, kind := range []struct {
		text  string
		names []string
	}{
		{"these sheets are hidden, and are read only if they are named: ", l.hidden},
		{"these sheets have no values, and are left out: ", l.blank},
		{"these workbooks are left out, as files of another format have their table's name: ", l.beside},
	} {
		if len(kind.names) > 0 {
			notes = append(notes, kind.text+kit.Some(kind.names))
		}
	}
	return append(notes, l.notes...)
}

// keepApart puts its workbook's name before that of a sheet which another table has too. Owners has that name, by the table's place.
// Sheets that someone has added or hidden give way first.
func keepApart(tables []table, owners map[int]string) {
	rank := func(t table) int { return slices.Index([]bool{t.written != nil, !t.hidden, true}, true) }
	places := map[string][]int{}
	for i, t := range tables {
		places[t.name] = append(places[t.name], i)
	}
	for i, t := range slices.Clone(tables) {
		owner, isSheet := owners[i]
		clashes := func(other int) bool { return other != i && (owners[other] != owner || rank(tables[other]) < rank(t)) }
		if !isSheet || !slices.ContainsFunc(places[t.name], clashes) {
			continue
		}
		name := owner + "_" + t.name
		for places[name] != nil {
			name += "_"
		}
		if tables[i].name, tables[i].stem, places[name] = name, name, []int{i}; t.written != nil {
			plain := asTable(*t.written)
			plain.Name, tables[i].written = name, &plain
		}
	}
}

// defaultSheet matches what spreadsheet programs call a new workbook's first sheet.
var defaultSheet = regexp.MustCompile(`(?i)^(sheet|tabelle|feuil|feuille|hoja|foglio|planilha|folha|blad|ark|arkusz|list|munka|taul|sayfa|` +
	`лист|аркуш|工作表|シート|시트) ?1?$`)

// tablesOf makes a table of the sheets of each name, in some workbooks that would be one table if they were other files.
func (l *sheetListing) tablesOf(ctx context.Context, group table) (tables []table, err error) {
	mostShown := 0
	for _, f := range group.files {
		var book *workbook.Book
		if err := l.withBook(ctx, &f, false, func(b openBook) error { book = b.Book; return nil }); err != nil {
			return nil, err
		}
		var written catalog
		if len(group.files) == 1 && f.Partition == nil && !l.pattern {
			if written, err = l.catalogOf(f, book); err != nil {
				return nil, err
			} else if written.Format != 0 && len(written.Frames) == 0 && len(book.Sheets) == 1 && book.Sheets[0].Empty { // an empty graph
				return nil, nil
			}
		}
		var shown int
		tables, shown = l.addSheets(tables, group, f, book, written)
		mostShown = max(mostShown, shown)
	}
	if mostShown == 1 {
		tables = joinLoneSheets(tables, group.name)
	}
	return tables, nil
}

// addSheets adds a workbook's sheets to the tables of their names, and counts those that are not hidden.
func (l *sheetListing) addSheets(tables []table, group table, f file, book *workbook.Book, written catalog) (_ []table, shown int) {
	for _, sheet := range book.Sheets {
		own := table{name: sheet.Name, stem: sheet.Name, omissions: group.omissions, refusal: group.refusal}
		if at := slices.IndexFunc(written.Frames, func(e entry) bool { return slices.Contains(e.Sheets, sheet.Name) }); at >= 0 {
			own.written = &written.Frames[at].Frame
			own.name = own.written.Name
		}
		l.names = append(l.names, sheet.Name)
		named := slices.ContainsFunc(l.config.Sheets, func(name string) bool { return strings.EqualFold(name, sheet.Name) })
		if l.config.Sheets != nil && !named || l.isBlank(f, sheet) {
			continue
		}
		if own.hidden = sheet.Hidden && !named && own.written == nil; own.hidden {
			l.hidden = append(l.hidden, l.showSheet(f, sheet.Name))
		} else {
			shown++
		}
		at := slices.IndexFunc(tables, func(t table) bool {
			return t.written == own.written && t.hidden == own.hidden && strings.EqualFold(t.name, own.name)
		})
		if f.Sheet.Name = sheet.Name; at < 0 {
			at, tables = len(tables), append(tables, own)
		}
		tables[at].files = append(tables[at].files, f)
	}
	return tables, shown
}

func (l *sheetListing) isBlank(f file, sheet workbook.Sheet) bool {
	if sheet.Chart {
		l.blank = append(l.blank, l.showSheet(f, sheet.Name)+" (a chart)")
	} else if sheet.Empty {
		l.blank = append(l.blank, l.showSheet(f, sheet.Name))
	}
	return sheet.Chart || sheet.Empty
}

func (l *sheetListing) showSheet(f file, name string) string {
	if f.Path == l.path {
		return fmt.Sprintf("%q", name)
	}
	return fmt.Sprintf("%q of %s", name, f.Shown)
}

// joinLoneSheets makes one table of workbooks that have one sheet each. It has their files' name, unless they share one that someone chose.
func joinLoneSheets(tables []table, name string) []table {
	shown := slices.DeleteFunc(slices.Clone(tables), func(t table) bool { return t.hidden })
	one := shown[0]
	if one.written != nil {
		return tables
	}
	for _, t := range shown[1:] {
		one.files = slices.Concat(one.files, t.files)
	}
	if len(shown) > 1 || defaultSheet.MatchString(one.name) {
		one.name = name
		filesys.SortNaturally(one.files, func(f file) string { return f.Path })
	} else {
		one.stem = name
	}
	return append([]table{one}, slices.DeleteFunc(tables, func(t table) bool { return !t.hidden })...)
}

// catalogOf reads the frames that this package wrote to a workbook, and notes the sheets of theirs that have gone since.
func (l *sheetListing) catalogOf(f file, book *workbook.Book) (catalog, error) {
	if book.Memo == nil || l.config.Plain {
		return catalog{}, nil
	}
	c, err := parseCatalog(book.Memo)
	if err = cmp.Or(err, kit.Validate(c.frames())); err != nil {
		return c, frame.Errorf(frame.ErrData, "%s describes a graph in its properties, but that cannot be used (%s). "+
			"To read its sheets as tables, write %s", f.Shown, err, l.option("plain=true"))
	}
	for _, e := range c.Frames {
		for _, name := range e.Sheets {
			if !slices.ContainsFunc(book.Sheets, func(sheet workbook.Sheet) bool { return sheet.Name == name }) {
				l.notes = append(l.notes, fmt.Sprintf("%s no longer has the sheet %q that graphferry wrote. If that was renamed, it is now a plain table",
					f.Shown, name))
			}
		}
	}
	return c, nil
}

// asSelected leaves out the hidden sheets that a selection does not name, and gives a sheet that has two names the one that it uses.
func (s *Files) asSelected(tables []table, sel frame.Selection) ([]table, error) {
	for i := range tables {
		t := &tables[i]
		if t.written == nil && isWorkbook(t.files[0]) && slices.Contains(sel.Tables, t.stem) && !slices.Contains(sel.Tables, t.name) &&
			!slices.ContainsFunc(tables, func(other table) bool { return other.name == t.stem }) {
			t.name = t.stem
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(tables), func(t table) bool { return t.hidden && sel.All() })
	if len(chosen) == 0 && len(tables) > 0 {
		return nil, s.noSheet(tables[0].omissions)
	}
	return chosen, nil
}

func (s *Files) noSheet(omissions []string) error {
	return frame.Errorf(frame.ErrNotFound, "%s has no sheet to read: %s", s.shown(), strings.Join(omissions, "; "))
}

// countShown counts the tables that are no hidden sheets.
func countShown(tables []table) int {
	return len(slices.DeleteFunc(slices.Clone(tables), func(t table) bool { return t.hidden }))
}
