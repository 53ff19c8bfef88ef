package filesrc

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/jsonrows"
	"github.com/graphferry/graphferry/internal/scalar"
)

const (
	// spanBytes is about the size of a part of a large file.
	spanBytes = 32 << 20
	// An estimate reads so many rows of so many files.
	estimateRows, estimateFiles = 10_000, 4
)

// The columns that a model may ask for, beside a file's own.
const (
	rowColumn  = "$row"
	fileColumn = "$file"
)

// layout is a frame's Spec. A part's is the same, with one span of one file.
type layout struct {
	Frame int    `json:"frame"`
	Files []file `json:"files"`
	// Exact says that the files have the frame's columns as this package writes them.
	Exact bool `json:"exact,omitempty"`
	// Rejects marks a rejects file.
	Rejects   bool                `json:"rejects,omitempty"`
	Spellings map[string]spelling `json:"spellings,omitempty"`
	// Asked lists the members of JSON records whose types were given, and Added the columns that the rows lack.
	Asked []string `json:"asked,omitempty"`
	Added []string `json:"added,omitempty"`
}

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
	members jsonrows.Profile
	stored  frame.TypeSet
	needs   scalar.Needs
}

// findings are a file's, or a table's.
type findings struct {
	columns []*column
	byName  map[string]*column
	notes   []string
	// rows and bytes are what was read, the second counted in the file's own size.
	rows, bytes int64
}

func (f *findings) column(key, name string) *column {
	c, known := f.byName[key]
	if !known {
		if c = (&column{name: strings.Clone(name), stored: frame.TypeSet{}}); f.byName == nil {
			f.byName = map[string]*column{}
		}
		f.byName[strings.Clone(key)], f.columns = c, append(f.columns, c)
	}
	return c
}

// key is the same for names that are of one column. Only JSON tells letter cases apart.
func (f *file) key(name string) string {
	if f.Format.family() == JSONL || f.Dialect.Exact {
		return name
	}
	return fold(name)
}

// asked is the type that a column was given, if any.
func (v *survey) asked(name string) frame.Type {
	for _, types := range []map[string]frame.Type{v.Columns, v.config.Types} {
		for other, t := range types {
			if t.Base != "" && strings.EqualFold(other, name) {
				return t
			}
		}
	}
	if v.unread(name) && v.files[0].Format.delimited() {
		return frame.Text.Type()
	}
	return frame.Type{}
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
	l := layout{Files: v.files, Exact: v.written != nil, Spellings: map[string]spelling{}}
	f := frame.Frame{Name: v.name, Kind: frame.Table}
	if v.written != nil {
		f, err = *v.written, v.checkWritten(all)
	} else {
		err = v.describe(&f, &l, all)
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
	return frame.Naming{}.Columns(f), err
}

// cut leaves the first rows.
func (l *layout) cut(rows int64) {
	for i := range l.Files {
		for j := range l.Files[i].Spans {
			s := &l.Files[i].Spans[j]
			s.Rows = min(s.Rows, rows)
			rows -= s.Rows
		}
	}
}

func (v *survey) readAll(ctx context.Context) (*findings, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	each, all := make([]findings, len(v.files)), &findings{}
	for i := range v.files {
		group.Go(func() error {
			if v.files[i].Format == Parquet {
				return v.readFooter(&v.files[i], &each[i])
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
			merged.members.Merge(&c.members)
			merged.needs = merged.needs.Plus(c.needs)
			for t := range c.stored {
				merged.stored[t] = true
			}
		}
	}
	return all, nil
}

func (v *survey) readText(ctx context.Context, f *file, found *findings) error {
	at, notes, err := v.sniff(f, v.written != nil)
	if err != nil {
		return err
	}
	found.notes, found.bytes, f.Spans = notes, f.Size, []span{{From: at}}
	var watched []int
	for i, name := range f.Dialect.Header {
		if found.column(f.key(name), name); v.written == nil && (v.asked(name).Base != frame.Text || strings.HasPrefix(name, unnamedPrefix)) {
			watched = append(watched, i)
		}
	}
	var parser jsonrows.Record
	for rec, err := range v.records(f, at) {
		if err == nil && found.rows%4096 == 0 {
			err = ctx.Err()
		}
		if err == nil && f.Format.delimited() {
			err = v.watchCells(f, rec, watched, found)
		} else if err == nil && !v.whole && v.written == nil {
			err = v.watchMembers(f, rec, &parser, found)
		}
		if err != nil {
			return err
		}
		if at.Offset-f.Spans[len(f.Spans)-1].From.Offset >= spanBytes {
			f.Spans = append(f.Spans, span{From: at})
		}
		f.Spans[len(f.Spans)-1].Rows++
		if at, found.rows = rec.next, found.rows+1; v.Estimate && found.rows == estimateRows {
			if found.bytes = min(f.Size, at.Offset); f.Gzip {
				found.bytes = min(f.Size, at.Offset/5) // text zips to about a fifth
			}
			break
		}
	}
	if f.Seekable = v.seekable(f); !f.Seekable {
		f.Spans = []span{{f.Spans[0].From, found.rows}}
	}
	return nil
}

// seekable reports whether a file's text is its own bytes.
func (v *survey) seekable(f *file) bool {
	if f.Gzip || v.encoding != nil || f.Dialect.Document {
		return false
	}
	opened, err := f.open()
	if err != nil {
		return false
	}
	defer opened.Close()
	first := make([]byte, 1)
	_, err = opened.Read(first)
	return err == nil && first[0] < 0xEF // with which each byte-order mark starts
}

func (v *survey) watchCells(f *file, rec *record, watched []int, found *findings) error {
	if !utf8.Valid(rec.raw) {
		return v.notText(f.origin(rec.line, 0))
	}
	for _, i := range watched {
		if text, ok := f.Dialect.cell(rec, i); ok && rec.problem == nil {
			found.columns[i].cells.add(witness{text, f, rec.line})
		}
	}
	return nil
}

func (v *survey) watchMembers(f *file, rec *record, parser *jsonrows.Record, found *findings) error {
	root, err := parser.ParseObject(string(rec.raw))
	if err != nil && found.rows == 0 && !utf8.Valid(rec.raw) {
		return v.notText(f.origin(rec.line, 1))
	}
	for name, member := range root.All() { // a record that is none has no members, and is rejected later
		found.column(name, name).members.Add(member)
	}
	if len(found.columns) > MaxColumns {
		return frame.Errorf(frame.ErrData, "%s: the records have more than %d names", f.origin(rec.line, rec.next.Rows), MaxColumns)
	}
	return nil
}

// checkWritten refuses a file that has been given other columns than its catalog says.
func (v *survey) checkWritten(all *findings) error {
	names := cellsOf(*v.written).Fields().Names()
	if v.files[0].Format == Parquet {
		names = v.written.ColumnNames()
	}
	for _, c := range all.columns {
		if !slices.Contains(names, c.name) {
			return frame.Errorf(frame.ErrData, "%s has the column %q, which %s does not list: to read it as any other file, move it to another folder", v.files[0].Shown, c.name, catalogName)
		}
	}
	return nil
}

// describe gives the frame the columns that were found, and those of the partitions.
func (v *survey) describe(f *frame.Frame, l *layout, all *findings) error {
	format, own := v.files[0].Format, len(all.columns)
	if v.whole && format.family() == JSONL {
		f.Columns = []frame.Column{{Name: "$record", Type: frame.JSON.Type(), Role: frame.Record}}
	}
	for i := range v.files {
		for _, pair := range v.files[i].Partition {
			if c := all.column(v.files[i].key(pair[0]), pair[0]); !slices.Contains(all.columns[:own], c) {
				c.cells.add(witness{pair[1], &v.files[i], 0})
			}
		}
	}
	var profiles []*cellProfile
	var names []string
	for _, c := range all.columns {
		profiles, names = append(profiles, &c.cells), append(names, c.name)
	}
	for name := range v.config.Types {
		if !v.whole && v.Only && !slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) }) {
			return frame.Unknown("column of "+v.name, name, names)
		}
	}
	j := v.newJudge(profiles)
	for i, c := range all.columns {
		if i >= own {
			l.Added = append(l.Added, c.name)
		}
		asked, types, needs := v.asked(c.name), c.stored.Types(), c.needs
		switch {
		case i < own && format.delimited() && !c.cells.seen && c.name == fmt.Sprint(unnamedPrefix, i+1) && v.config.Header != NoHeader:
			continue // as a delimiter at the end of each line leaves it
		case i >= own || format.delimited():
			settled, err := j.settle(c.name, &c.cells, asked)
			if err != nil {
				return err
			}
			types, needs, l.Spellings[c.name] = []frame.Type{settled.Type}, settled.needs, settled.spelling
			if c.cells.spoiler.found() && asked.Base == "" {
				*f = f.Note("%s makes that column text (the option null=%s would take it for null)", c.cells.spoiler.in(c.name), c.cells.spoiler.text[:min(len(c.cells.spoiler.text), 20)])
			}
		case format != Parquet && asked.Base != "":
			types, needs, l.Asked = []frame.Type{asked}, scalar.AllNeeds, append(l.Asked, c.name)
			l.Spellings[c.name] = spelling{v.config.Decimal == "comma", scalar.Order(v.config.Dates)}
		case format != Parquet:
			types = c.members.Types()
		}
		if len(types) == 0 {
			types = []frame.Type{frame.Text.Type()}
		}
		f.Columns = append(f.Columns, needs.Columns(c.name, types...)...)
	}
	return nil
}

// addPlaces adds the columns that say where a row is, if they were asked for.
func (v *survey) addPlaces(f *frame.Frame, l *layout) {
	for _, c := range []frame.Column{{Name: rowColumn, Type: frame.Int.Type()}, {Name: fileColumn, Type: frame.Text.Type()}} {
		_, has := f.Column(c.Name)
		if _, wanted := v.Columns[c.Name]; wanted && !has {
			f.Columns, l.Added = append(slices.Clip(f.Columns), c), append(l.Added, c.Name)
		}
	}
}
