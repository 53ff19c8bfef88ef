package workbook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
)

// Book is what a workbook says of itself. It is small, and holds no file open.
type Book struct {
	Sheets []Sheet
	// Memo is the one that [Write] was given, if that wrote the workbook.
	Memo []byte

	from1904 bool
	// uncalculated says that the program which wrote it asks the next to work out every formula.
	uncalculated    bool
	strings, styles string
}

// Sheet is one of a workbook's tabs.
type Sheet struct {
	Name string
	// Chart marks one that has no cells, as a chart or a dialog has. Empty marks one whose cells have no values.
	Hidden, Chart, Empty bool

	part string
}

// Open lists a workbook's sheets.
func Open(ctx context.Context, f File) (*Book, error) {
	b := &Book{}
	a, err := openArchive(ctx, f)
	if err == nil {
		err = b.read(a)
	}
	if err != nil {
		return nil, f.explain(err)
	}
	return b, nil
}

func (b *Book) read(a archive) error {
	if a["_rels/.rels"] == nil {
		return a.identify()
	}
	outer, err := a.links("")
	main := a.linked(outer, "officeDocument")
	switch {
	case err != nil:
		return err
	case main == "":
		return a.identify()
	case strings.HasSuffix(main, ".bin"):
		return binaryExcel
	}
	links, err := a.links(main)
	if err == nil {
		b.strings, b.styles = a.linked(links, "sharedStrings"), a.linked(links, "styles")
		err = b.readSheets(a, main, links)
	}
	for i := 0; i < len(b.Sheets) && err == nil; i++ {
		if sheet := &b.Sheets[i]; !sheet.Chart {
			sheet.Empty, err = isEmpty(a, sheet.part)
		}
	}
	if properties := a.linked(outer, "custom-properties", "customProperties"); err == nil && properties != "" {
		b.Memo, err = readMemo(a, properties)
	}
	return err
}

func (b *Book) readSheets(a archive, main string, links []link) error {
	byID, parts, names := map[string]link{}, map[string]bool{}, map[string]bool{}
	for _, l := range links {
		byID[l.id] = l
	}
	err := a.scanIndex(main, func(s *scanner) {
		switch s.Name {
		case "workbookPr":
			b.from1904 = isTrue(s.attribute("date1904"))
		case "calcPr":
			b.uncalculated = isTrue(s.attribute("fullCalcOnLoad"))
		case "sheets":
			s.each("sheet", func() {
				name, id := strings.ToValidUTF8(unescape(s.attribute("name")), "\ufffd"), s.attribute("id")
				to, linked := byID[id]
				switch {
				case id == "": // as Excel leaves the modules of an old workbook
					return
				case !linked || name == "" || parts[to.part] || names[name]:
					s.fail(fmt.Errorf("its sheet %.80q has no name or part of its own", name))
				}
				parts[to.part], names[name] = true, true
				hidden := strings.HasSuffix(strings.ToLower(s.attribute("state")), "hidden")
				b.Sheets = append(b.Sheets, Sheet{Name: name, Hidden: hidden, Chart: to.kind != "worksheet", part: to.part})
			})
		}
	})
	if err == nil && len(b.Sheets) == 0 {
		return otherArchive
	}
	return err
}

var errEnough = errors.New("enough was read")

func isEmpty(a archive, part string) (bool, error) {
	err := scanSheet(a, part, &sheetScan{cell: func(*rawCell) error { return errEnough }})
	if errors.Is(err, errEnough) {
		return false, nil
	}
	return true, err
}

// Keep stores what write writes, outside memory.
type Keep func(write func(io.Writer) error) (*io.SectionReader, error)

// Contents is what a workbook's sheets share, and need in order to be read. It is safe for concurrent use.
type Contents struct {
	book    *Book
	strings sharedStrings
	styles  []style

	mu       sync.Mutex
	outlines map[string]*Outline
	merges   int
}

// Load reads the contents. The texts that do not fit in memory go to keep.
func (b *Book) Load(ctx context.Context, f File, keep Keep) (*Contents, error) {
	c := &Contents{book: b, outlines: map[string]*Outline{}}
	a, err := openArchive(ctx, f)
	if err == nil && b.styles != "" {
		c.styles, err = readStyles(a, b.styles)
	}
	if err == nil && b.strings != "" {
		err = a.scan(b.strings, func(s *scanner) error { return c.strings.read(s, keep) })
	}
	if err != nil {
		return nil, f.explain(err)
	}
	return c, nil
}

func (c *Contents) scan(ctx context.Context, f File, sheet string, how *sheetScan) error {
	at := slices.IndexFunc(c.book.Sheets, func(s Sheet) bool { return s.Name == sheet })
	if at < 0 {
		return f.explain(fmt.Errorf("it has no sheet %q", sheet))
	}
	a, err := openArchive(ctx, f)
	if err == nil {
		err = scanSheet(a, c.book.Sheets[at].part, how)
	}
	return f.explain(err)
}
