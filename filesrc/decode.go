package filesrc

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// decoder fills a row from a record. If it fails, the row has what could be read, and the text of what could not.
type decoder func(rec *record, row *kit.Row) error

func (r *partReader) decoder(fields frame.Fields) decoder {
	decode := r.jsonDecoder(fields)
	switch {
	case r.Rejects:
		decode = r.rejectsDecoder(fields)
	case r.file.Format.delimited():
		decode = r.cellDecoder(fields)
	case r.file.Format == XLSX:
		decode = r.sheetDecoder(fields)
	}
	for i, field := range fields {
		if give := r.added(field); give != nil {
			decode = decode.adding(i, field.Name, give)
		}
	}
	return decode
}

// adding also fills a field that the records lack.
func (decode decoder) adding(field int, name string, give func(row int64) (kit.Cell, error)) decoder {
	return func(rec *record, row *kit.Row) error {
		err := decode(rec, row)
		cell, own := give(rec.next.Rows)
		if row.Set(field, cell); err == nil && own != nil {
			return misfit{fmt.Errorf("%s: %w", name, own)}
		}
		return err
	}
}

// placesOf has each field's place in the header, or -1.
func (f *file) placesOf(fields frame.Fields) []int {
	places, byName := make([]int, len(fields)), map[string]int{}
	for i, name := range f.Dialect.Header {
		byName[f.key(name)] = i + 1
	}
	for i, field := range fields {
		places[i] = byName[f.key(field.Name)] - 1
	}
	return places
}

func (r *partReader) cellDecoder(fields frame.Fields) decoder {
	d, places, usual := &r.file.Dialect, r.file.placesOf(fields), make([]scalar.Usual, len(fields))
	formats := make([]scalar.Format, len(fields))
	for i, field := range fields {
		formats[i] = r.format(field.Name)
		usual[i] = scalar.UsualOf(field.Variants[0].Type, formats[i])
	}
	parse := func(i int, text string) (kit.Cell, error) {
		t := fields[i].Variants[0].Type
		v, err := jsonrows.Parse(text, t, formats[i])
		if err != nil {
			return kit.TextCell(text), misfit{fmt.Errorf("%s: %w", fields[i].Name, err)}
		} else if r.Exact && t == frame.JSON.Type() && v != nil {
			v = value.JSON(text) // with the space around it
		}
		return kit.CellOf(v), nil
	}
	return func(rec *record, row *kit.Row) (failure error) {
		for i, place := range places {
			text, ok := d.cell(rec, place)
			if !ok {
				continue
			}
			cell, ok := usual[i].Read(text)
			if !ok {
				var err error
				cell, err = parse(i, text)
				failure = cmp.Or(err, failure)
			}
			row.Set(i, cell)
		}
		return failure
	}
}

func (r *partReader) jsonDecoder(fields frame.Fields) decoder {
	if fields[0].Role == frame.Record {
		return func(rec *record, row *kit.Row) error {
			if row.Set(0, kit.JSONCell(value.JSON(rec.raw))); !utf8.ValidString(rec.raw) {
				return r.notText("it")
			}
			return nil
		}
	}
	var parser jsonrows.Record
	fill := r.memberFiller(fields, r.Exact)
	return func(rec *record, row *kit.Row) error {
		root, err := parser.ParseObject(rec.raw)
		if err != nil {
			return err
		}
		return fill(root, row)
	}
}

// member says how a member of JSON records is read.
type member struct {
	types []frame.Type
	// asked says that its types were given, so that a value of another kind is converted.
	asked  bool
	format scalar.Format
	usual  *jsonrows.Usual
}

func (r *partReader) member(name string, field frame.Field, declared bool) member {
	m := member{types: field.Types(), asked: declared || slices.Contains(r.Asked, name), format: r.format(name)}
	if m.usual = jsonrows.UsualAmong(m.types, scalar.Evident); m.asked && len(m.types) == 1 {
		m.usual = jsonrows.UsualAs(m.types[0], m.format)
	}
	return m
}

func (m *member) convert(v jsonrows.Value) (converted any, err error) {
	if !m.asked || len(m.types) > 1 {
		if converted, err = v.Among(m.types, scalar.Evident); err == nil || !m.asked {
			return converted, err
		}
	}
	for _, t := range m.types {
		if converted, err = v.As(t, m.format); err == nil {
			break
		}
	}
	return converted, err
}

// memberFiller fills rows from objects. With declared, the fields' types are given, and there are no other members.
func (r *partReader) memberFiller(fields frame.Fields, declared bool) func(jsonrows.Value, *kit.Row) error {
	places, members := jsonrows.Places{ByName: map[string]int{}}, make([]member, len(fields))
	for i, name := range (kit.Naming{}).Distinct(fields.Names()) {
		places.ByName[name], members[i] = i, r.member(name, fields[i], declared)
	}
	return func(object jsonrows.Value, row *kit.Row) (failure error) {
		turn := -1
		for name, v := range object.All() {
			if turn++; name == "" {
				name = r.Unnamed
			}
			i, known := places.Of(turn, name)
			if !known && declared && len(r.scan.Selection.Exclude) == 0 {
				return kit.Unknown("column", name, fields.Names())
			} else if !known {
				continue
			}
			cell, ok := members[i].usual.Read(v)
			if ok && cell.IsNull() && r.Exact && members[i].types[0] == frame.JSON.Type() {
				cell = kit.JSONCell("null") // as a null of the column itself is left out
			} else if !ok {
				converted, err := members[i].convert(v)
				if cell = kit.CellOf(converted); err != nil {
					cell, failure = kit.JSONCell(v.JSON()), misfit{fmt.Errorf("%s: %w", name, err)}
				}
			}
			row.Set(i, cell)
		}
		return failure
	}
}
