package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// field is a ref's values in a table, read in one way.
type field struct {
	origin
	conversion
	name  string
	lists []string
	// types are those of the values at the path's end, in each of the lists.
	types []frame.Type
	needs scalar.Needs
	// derived says that the values are worked out row by row. Others are the table's own columns.
	derived  bool
	constant any
	// failure, if it is set, is that of every row.
	failure error
}

// signature names a ref's facts in a stored [Shape]. It does not tell one offset from another.
func (r *ref) signature() string {
	return fmt.Sprint(r.path, value.Text(r.constant), r.as, r.split, r.format.Comma, r.format.Dates, r.format.Unit, r.format.Zone != nil, r.format.Zone)
}

// identity is the same only for refs that give the same values.
func (r *ref) identity() string {
	identity := fmt.Sprint(r.signature(), r.format.Strict)
	if r.format.Zone == nil {
		return identity
	}
	return identity + value.DateTime{Time: time.Unix(0, 0).In(r.format.Zone)}.ZoneName()
}

func newField(r *ref, o origin) *field {
	f := &field{origin: o, conversion: r.conversion, name: r.text, lists: r.path.Lists(), constant: r.constant, derived: true}
	if f.constant != nil {
		f.needs.Add(f.constant)
	}
	if f.as.Base == "" && o.declared.Base != "" {
		f.as, f.format.Strict = o.declared, 0
	}
	if f.as.Base != "" {
		t := f.as
		if f.split != "" && len(f.lists) == 0 {
			t = t.List()
		}
		f.types = []frame.Type{t}
	}
	if o.nested || len(o.column.Variants) == 0 {
		return f
	}
	var own []frame.Type
	var needs scalar.Needs
	for _, variant := range o.column.Variants {
		variant.Type.Depth -= len(f.lists)
		own, needs = append(own, variant.Type), needs.Plus(scalar.Needs{Nanos: variant.Nanos >= 0, Zone: variant.Zone >= 0})
	}
	if f.as.Base == "" || slices.Equal(own, f.types) && f.split == "" {
		f.types, f.needs, f.derived = own, needs, false
	}
	return f
}

// columns are those that a derived field's values go in.
func (f *field) columns(name string) []frame.Column {
	types := slices.Clone(f.types)
	for i := range types {
		types[i].Depth += len(f.lists)
	}
	return f.needs.Columns(name, types...)
}

// path is the one to follow in JSON. Text that is split supplies the last list itself.
func (f *field) path() jsonrows.Path {
	if last := len(f.within) - 1; f.split != "" && last >= 0 && f.within[last].Each {
		return f.within[:last]
	}
	return f.within
}

// fromJSON converts a value at the end of the field's path.
func (f *field) fromJSON(v jsonrows.Value) (any, error) {
	switch {
	case f.as.Base == "":
		return v.Among(f.types, f.format.Strict)
	case f.split == "":
		return v.As(f.as, f.format)
	case v.Kind() == jsonrows.List:
		return v.As(f.as.List(), f.format)
	}
	return f.splitText(v.Text())
}

// usual reads most values as fromJSON does, and makes no Go value of them. It is nil unless the field is a single value in JSON.
func (f *field) usual() *jsonrows.Usual {
	switch {
	case !f.nested || f.constant != nil || f.failure != nil || f.split != "" || len(f.lists) > 0 || len(f.types) == 0:
		return nil
	case f.as.Base == "":
		return jsonrows.UsualAmong(f.types, f.format.Strict)
	}
	return jsonrows.UsualAs(f.as, f.format)
}

// convert converts a column's value, which is within so many lists.
func (f *field) convert(v any, lists int, t frame.Type) (_ any, err error) {
	list, isList := v.([]any)
	switch {
	case v == nil:
		return nil, nil
	case f.split != "" && !isList:
		return f.splitText(value.Text(v))
	case isList && (lists > 0 || t.Depth > 0):
		if lists == 0 {
			t = t.Element()
		}
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = f.convert(list[i], max(lists-1, 0), t)
		}
		return list, err
	}
	format := f.format
	if _, isText := v.(string); !isText {
		format.Comma = false
	}
	return jsonrows.Parse(value.Text(v), t, format)
}

func (f *field) splitText(text string) (any, error) {
	list := []any{}
	for piece := range strings.SplitSeq(text, f.split) {
		if piece = strings.TrimSpace(piece); piece != "" {
			v, err := jsonrows.Parse(piece, f.as, f.format)
			if err != nil {
				return nil, err
			}
			list = append(list, v)
		}
	}
	return list, nil
}

// advise adds the setting that cures an error, if one does.
func advise(err error) error {
	switch {
	case errors.Is(err, scalar.ErrAmbiguous):
		return fmt.Errorf("%w; give the field \"format: dmy\" or \"format: mdy\"", err)
	case errors.Is(err, scalar.ErrNoOffset):
		return fmt.Errorf("%w; give the field a \"zone\", or the type localdatetime", err)
	case errors.Is(err, scalar.ErrNoKey):
		return fmt.Errorf("%w; to make the keys text, give the key \"type: text\", and load all the rows into a new target", err)
	}
	return err
}

// rowReader works out the values of derived fields. It parses a row's JSON once for all of them.
type rowReader struct {
	rows      arrow.RecordBatch
	documents []document // by column
}

type document struct {
	jsonrows.Record
	parsed int // one more than the row
	root   jsonrows.Value
	err    error
}

func newRowReader(rows arrow.RecordBatch) *rowReader {
	return &rowReader{rows: rows, documents: make([]document, rows.NumCols())}
}

// root is the JSON in the column of a nested field.
func (r *rowReader) root(f *field, row int) (jsonrows.Value, error) {
	column := f.column.Variants[0].Column
	d := &r.documents[column]
	if d.parsed == row+1 {
		return d.root, d.err
	}
	d.parsed, d.root, d.err = row+1, jsonrows.Value{}, nil
	switch texts := r.rows.Column(column).(*array.String); {
	case texts.IsNull(row):
	case f.column.Role == frame.Record:
		d.root, d.err = d.ParseObject(texts.Value(row))
	default:
		if d.root, d.err = d.Parse(texts.Value(row)); d.err != nil {
			d.err = fmt.Errorf("%s: %w; for text such as a;b, give the field \"split\"", f.column.Name, d.err)
		}
	}
	return d.root, d.err
}

// usualCell reports false for a row that takes [rowReader.value].
func (r *rowReader) usualCell(f *field, usual *jsonrows.Usual, row int) (kit.Cell, bool) {
	v, err := r.root(f, row)
	for _, step := range f.within {
		if err != nil || v.Kind() != jsonrows.Object {
			return kit.Cell{}, false
		}
		v = v.Member(step.Name)
	}
	cell, read := usual.Read(v)
	return cell, read && err == nil
}

func (r *rowReader) value(f *field, row int) (v any, err error) {
	switch {
	case f.constant != nil || len(f.column.Variants) == 0:
		return f.constant, nil
	case f.nested:
		root, err := r.root(f, row)
		if err != nil {
			return nil, err
		} else if f.failure != nil {
			return nil, f.failure
		}
		if v, err = root.Get(f.path(), f.fromJSON); err != nil {
			return nil, fmt.Errorf("%s: %w", f.name, advise(err))
		}
		return v, nil
	}
	if v, err = f.column.Value(r.rows, row); err == nil && f.derived {
		v, err = f.convert(v, len(f.lists), f.types[0])
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, advise(err))
	}
	return v, nil
}
