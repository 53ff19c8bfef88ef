package filesrc

import (
	"context"
	"encoding/json"
	"maps"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

const (
	// spanBytes is about the size of a part of a large file.
	spanBytes = 32 << 20
	// An estimate reads so many rows of so many files.
	estimateRows, estimateFiles = 10_000, 4
)

// survey reads a table's files to describe it.
type survey struct {
	*Files
	table
	frame.Request
	// whole keeps JSON records whole, and unread tells the columns whose types do not matter.
	whole  bool
	unread func(column string) bool
}

// column is what a survey has seen of one column.
type column struct {
	name    string
	cells   cellProfile
	sheet   sheetProfile
	members jsonrows.Profile
	stored  kit.TypeSet
	needs   scalar.Needs
}

// findings are a file's, or a table's.
type findings struct {
	columns []*column
	byKey   jsonrows.Places
	notes   []string
	// rows and bytes are what was read, the second counted in the file's own size.
	rows, bytes int64
}

func (f *findings) column(key, name string) *column {
	at, known := f.byKey.ByName[key]
	if !known {
		if at = len(f.columns); at == 0 {
			f.byKey.ByName = map[string]int{}
		}
		f.byKey.ByName[strings.Clone(key)], f.columns = at, append(f.columns, &column{name: strings.Clone(name), stored: kit.TypeSet{}})
	}
	return f.columns[at]
}

// nameUnnamed gives a name to the column of the JSON members that have none, if there is one.
func (f *findings) nameUnnamed() string {
	at, has := f.byKey.ByName[""]
	if !has {
		return ""
	}
	f.columns[at].name = kit.Naming{}.Distinct([]string{"unnamed"}, slices.Collect(maps.Keys(f.byKey.ByName))...)[0]
	return f.columns[at].name
}

// key is the same for names that are of one column. Only JSON tells letter cases apart.
func (f *file) key(name string) string {
	if f.Format.family() == JSONL || f.Dialect.Exact {
		return name
	}
	return fold(name)
}

// given is the type that a model or an option gives a column, if any.
func (v *survey) given(name string) frame.Type {
	for _, types := range []map[string]frame.Type{v.Columns, v.config.Types} {
		for other, t := range types {
			if t.Base != "" && strings.EqualFold(other, name) {
				return t
			}
		}
	}
	return frame.Type{}
}

// expected is what is expected of a column that was given no type.
func (v *survey) expected(name string) frame.Expectation {
	if v.given(name).Base != "" {
		return frame.Expectation{}
	}
	return v.Expected.Of(name)
}

// asked is the type that a column of text has whatever its values are, if any.
func (v *survey) asked(name string) frame.Type {
	switch e := v.expected(name); {
	case e.Binds() || e.Decides() && e.Type == frame.Text.Type():
		return e.Type
	case v.unread(name) && v.given(name).Base == "":
		return frame.Text.Type()
	}
	return v.given(name)
}

// cells is the profile of a column of text, as it starts.
func (v *survey) cells(name string) cellProfile {
	return cellProfile{asked: v.asked(name).Base, expected: v.expected(name)}
}

func (v *survey) run(ctx context.Context) (frame.Frame, error) {
	if err := v.check(); err != nil {
		return frame.Frame{}, err
	}
	var size int64
	for _, f := range v.files {
		size += f.Size
	}
	notes := v.notes()
	if v.files = slices.Clone(v.files); v.Estimate {
		v.files = v.files[:min(len(v.files), estimateFiles)]
	}
	all, err := v.readAll(ctx)
	if err != nil {
		return frame.Frame{}, err
	}
	l := layout{Files: v.files, Exact: v.written != nil, Spellings: map[string]spelling{}, Unnamed: all.nameUnnamed()}
	l.Strict = map[string]scalar.Strictness{}
	f := frame.Frame{Name: v.name, Kind: frame.Table}
	switch {
	case isWorkbook(v.files[0]):
		err = v.describeSheets(ctx, &f, &l, all)
	case v.written != nil:
		f, err = *v.written, v.checkWritten(all)
	default:
		err = v.describe(ctx, &f, &l, all)
	}
	if err != nil {
		return frame.Frame{}, err
	}
	if v.addPlaces(&f, &l); len(f.Columns) == 0 {
		return f, frame.Errorf(frame.ErrData, "%s has no columns: it is empty, or none of its records is a JSON object", v.files[0].Shown)
	}
	if f.Rows, f.Notes = all.rows, slices.Concat(notes, all.notes[:min(len(all.notes), 3)], f.Notes); v.Estimate && all.bytes > 0 {
		f.Rows = int64(float64(all.rows)*float64(size)/float64(all.bytes) + 0.5)
	}
	if v.Sample > 0 {
		f.Rows = min(f.Rows, int64(v.Sample))
		l.cut(f.Rows)
	}
	f.Spec, err = json.Marshal(l)
	if f = (kit.Naming{}).Columns(f); err == nil && v.files[0].Format == Parquet && v.written == nil {
		return v.retyped(ctx, f, l)
	}
	return f, err
}

// surveyors is how many files are read at once, and how many pieces of each.
func surveyors() int { return min(runtime.GOMAXPROCS(0), 8) }

func (v *survey) readAll(ctx context.Context) (*findings, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(surveyors())
	each, all := make([]findings, len(v.files)), &findings{}
	for i := range v.files {
		group.Go(func() error {
			switch v.files[i].Format {
			case Parquet:
				return v.readFooter(ctx, &v.files[i], &each[i])
			case XLSX:
				return v.surveySheet(ctx, &v.files[i], &each[i])
			}
			return v.readText(ctx, &v.files[i], &each[i])
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, own := range each {
		v.files[i].Before = all.rows
		all.rows, all.bytes, all.notes = all.rows+own.rows, all.bytes+own.bytes, append(all.notes, own.notes...)
		for _, c := range own.columns {
			merged := all.column(v.files[i].key(c.name), c.name)
			merged.cells.merge(&c.cells)
			merged.sheet.merge(&c.sheet)
			merged.members.Merge(&c.members)
			merged.needs = merged.needs.Plus(c.needs)
			for t := range c.stored {
				merged.stored[t] = true
			}
		}
	}
	return all, nil
}
