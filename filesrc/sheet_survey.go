package filesrc

import (
	"context"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
	"github.com/graphferry/graphferry/internal/lib/scalar"
	"github.com/graphferry/graphferry/internal/lib/workbook"
)

// sheetProfile is what a column of a sheet shows beside its text.
type sheetProfile struct {
	// kinds has a bit for each that its cells are of.
	kinds uint
	// written is the type that this package wrote it with, if that may give way, and stray a value that is not of it.
	written frame.Type
	usual   scalar.Usual
	stray   witness
}

// asWritten refuses what only the type would make a value of it, such as 007 in a column of integers.
var asWritten = scalar.Format{Strict: scalar.Evident}

func (p *sheetProfile) merge(other *sheetProfile) {
	p.kinds |= other.kinds
	p.stray.keep(other.stray)
}

// hasOnly reports whether it has cells, and all are of some kinds.
func (p *sheetProfile) hasOnly(kinds ...workbook.Kind) bool {
	others := p.kinds
	for _, kind := range kinds {
		others &^= 1 << kind
	}
	return p.kinds != 0 && others == 0
}

func (v *survey) surveySheet(ctx context.Context, f *file, found *findings) error {
	return v.withBook(ctx, f, true, func(b openBook) error {
		outline, err := b.Outline(ctx, b.File, f.Sheet.Name)
		if err != nil {
			return err
		}
		start, notes, err := v.sniffSheet(ctx, f, b, outline)
		if err != nil {
			return err
		}
		found.notes = notes
		for place, name := range f.Dialect.Header {
			v.prepareColumn(f, place, found.column(f.key(name), name))
		}
		if err = v.watchFile(ctx, f, start, found); v.Estimate && found.rows == estimateRows {
			found.bytes = f.Size * found.rows / max(int64(outline.Rows-1), found.rows)
		}
		return err
	})
}

func (v *survey) prepareColumn(f *file, place int, c *column) {
	if v.unread(c.name) {
		f.Sheet.Unread = append(f.Sheet.Unread, place)
	}
	wanted := v.asked(c.name)
	if wanted.Base == "" {
		wanted = v.expected(c.name).Type
	}
	if v.written != nil {
		if own, known := v.written.Column(c.name); known && !own.Role.Companion() {
			if wanted = own.Type; !isBound(*v.written, own) && own.Type != frame.Text.Type() {
				c.sheet.written, c.sheet.usual = own.Type, scalar.UsualOf(own.Type, asWritten)
			}
			if own.Type == frame.DateTime.Type() || own.Type == frame.Time.Type() {
				f.Sheet.InUTC = append(f.Sheet.InUTC, place)
			}
		}
	}
	if showsDigits(wanted) {
		f.Sheet.rounded = append(f.Sheet.rounded, place)
	}
}

// isNeeded reports whether a column is one that makes its rows vertices or edges.
func isNeeded(f frame.Frame, c frame.Column) bool {
	return c.Role != frame.Value || slices.Contains(slices.Concat(f.Key, f.Source.Columns, f.Target.Columns), c.Name)
}

// isBound reports whether a column must keep its type: one that is needed, or one of several for a property.
func isBound(f frame.Frame, c frame.Column) bool {
	return isNeeded(f, c) || slices.ContainsFunc(f.Columns, func(other frame.Column) bool {
		return other.Role == frame.Value && other.Name != c.Name && other.PropertyName() == c.PropertyName()
	})
}

func (w *watcher) watchSheet(rec *record) {
	if rec.problem != nil {
		return // the row is rejected when it is read
	}
	for place, kind := range rec.kinds {
		text, ok := w.file.Dialect.cell(rec, place)
		if !ok || kind.Faulty() {
			continue
		}
		c, seen := w.found.columns[place], witness{text, w.file, rec.line}
		if filled(text) {
			c.sheet.kinds |= 1 << kind
		}
		if c.cells.asked != frame.Text && c.cells.isOpen() {
			c.cells.add(seen)
		}
		if p := &c.sheet; p.written.Base != "" && !p.stray.found() && !p.holds(text) {
			p.stray.keep(seen)
		}
	}
}

func (p *sheetProfile) holds(text string) bool {
	if _, ok := p.usual.Read(text); ok {
		return true
	}
	_, err := jsonrows.Parse(text, p.written, asWritten)
	return err == nil
}

// settleColumn lets the kinds of a sheet's cells decide where they say more than their text does. Some programs write
// every value as text, so text cells are guessed at too, but not if they are marked as text, or if the guess is in any doubt.
func (v *survey) settleColumn(j judge, c *column) (verdict, error) {
	p, asked := &c.cells, v.asked(c.name)
	settled, err := j.settle(c.name, p, asked)
	own := asText
	switch numbers := p.numbers[0].Numbers; {
	case asked.Base != "" || p.tries() && (err != nil || settled.Type == p.expected.Type):
		return settled, err
	case c.sheet.hasOnly(workbook.Elapsed, workbook.Time) && !c.sheet.hasOnly(workbook.Time):
		own = verdict{Type: frame.Duration.Type()}
	case !c.sheet.hasOnly(workbook.Text, workbook.Code):
		return settled, err
	case c.sheet.hasOnly(workbook.Text) && err == nil && (!settled.Base.Numeric() || settled.Comma || !numbers.Respelled()):
		return settled, nil
	}
	p.spoiler = witness{} // as no one value has decided
	return own, nil
}

// describeSheets gives the frame of a table of sheets its columns.
func (v *survey) describeSheets(ctx context.Context, f *frame.Frame, l *layout, all *findings) error {
	if v.written != nil {
		return v.describeWritten(ctx, f, l, all)
	}
	err := v.describe(ctx, f, l, all)
	var stored []string
	for _, c := range all.columns {
		described, _ := f.Column(c.name)
		if p := &c.cells; c.sheet.hasOnly(workbook.Text) && p.seen && p.typed() && p.asked == "" && !p.expected.Key && described.Type == asText.Type {
			stored = append(stored, c.name)
		}
	}
	if len(stored) > 0 {
		*f = f.Note("%s has numbers or dates that are stored as text, and stay text: %s (the option type.COLUMN=TYPE converts them)",
			v.files[0].shownSheet(), kit.Some(stored))
	}
	return err
}

// describeWritten gives the frame that this package wrote, as it has been edited since. A column that
// was added, or that has been given a value of another type, is described as in any other sheet.
func (v *survey) describeWritten(ctx context.Context, f *frame.Frame, l *layout, all *findings) error {
	*f = *v.written
	var loose []*column
	for _, c := range all.columns {
		if own, known := f.Column(c.name); !known || own.Role.Companion() || c.sheet.stray.found() {
			loose = append(loose, c)
		}
	}
	if len(loose) > 0 && v.config.Decimal == "comma" {
		return frame.Errorf(frame.ErrUsage, "%s is one that graphferry wrote, and takes the option decimal=comma only with plain=true",
			v.files[0].shownSheet())
	}
	verdicts, err := v.settle(ctx, loose)
	if err != nil {
		return err
	}
	f.Columns = nil
	for _, field := range cellsOf(*v.written).Fields() {
		own := v.written.Columns[field.Variants[0].Column]
		at, has := all.byKey.ByName[own.Name]
		switch {
		case !has && isNeeded(*v.written, own):
			return frame.Errorf(frame.ErrData, "%s has lost the column %q, which its graph needs: put it back. To read the sheets as tables, write %s",
				v.files[0].shownSheet(), own.Name, v.option("plain=true"))
		case !has:
			if slices.Contains(f.Match, own.PropertyName()) {
				f.Match = nil
			}
		case verdicts[all.columns[at]] == nil:
			l.Strict[own.Name] = asWritten.Strict
			for _, i := range field.Columns() {
				f.Columns = append(f.Columns, v.written.Columns[i])
			}
		default:
			c := all.columns[at]
			*f = f.Note("%s is not of type %s, so that column is now %s", c.sheet.stray.in(c.name), own.Type, verdicts[c].Type)
			addLoose(f, l, c.name, own.PropertyName(), verdicts[c])
			delete(verdicts, c)
		}
	}
	for _, c := range loose {
		if verdicts[c] != nil {
			addLoose(f, l, c.name, c.name, verdicts[c])
		}
	}
	return nil
}

func addLoose(f *frame.Frame, l *layout, name, property string, settled *verdict) {
	l.Spellings[name] = settled.spelling
	for _, c := range settled.needs.Columns(name, settled.Type) {
		c.Property = property
		f.Columns = append(f.Columns, c)
	}
}
