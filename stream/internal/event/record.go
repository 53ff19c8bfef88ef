package event

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
	"github.com/graphferry/graphferry/internal/lib/scalar"
	"github.com/graphferry/graphferry/internal/lib/schemas"
	"github.com/graphferry/graphferry/model"
)

// Layout is how the rows with one schema, or with none, are read.
type Layout struct {
	// Types has those of their fields, by path.
	Types map[string]frame.Type
	// Defaulted names the model's columns that may be null, and have a default.
	Defaulted []string

	// text is what a mirror keeps of the schema.
	text    string
	columns []column
}

// column is one that the model reads.
type column struct {
	schemas.Column
	name, path string
	optional   bool
	// encoded says that no schema has had its values decoded.
	encoded bool
}

func (t *Table) layoutOf(schema *schemas.Schema) *Layout {
	if known := t.ofSchema[schema]; known != nil {
		return known
	}
	var text []byte
	if schema != nil && t.Changes == model.Debezium {
		text, _ = json.Marshal(schema.Row) // which is plain data
	} else if schema != nil {
		text, _ = json.Marshal(schema.Layout)
	}
	if len(t.ofSchema) >= mostLayouts {
		clear(t.ofSchema)
	}
	t.ofSchema[schema] = t.layout(string(text))
	return t.ofSchema[schema]
}

func (t *Table) layout(text string) *Layout {
	if known := t.layouts[text]; known != nil {
		return known
	}
	var said schemas.Layout
	_ = json.Unmarshal([]byte(text), &said) // none is no schema
	l := &Layout{text: strings.Clone(text), Types: said.Types()}
	for _, wanted := range t.Columns {
		c := column{name: wanted.Name, path: jsonrows.Path{{Name: wanted.Name}}.String(), optional: wanted.Optional}
		own, known := said[c.path]
		for path, other := range said {
			if !known && strings.EqualFold(path, c.path) {
				own, known = other, true
			}
		}
		if c.Column, c.encoded = own, said == nil; wanted.Stated || c.encoded {
			c.Column = schemas.Column{Type: wanted.Type, Unit: wanted.Unit}
		}
		if l.columns = append(l.columns, c); t.Changes == model.Debezium && c.Type.Base != "" {
			l.Types[c.path] = c.Type
		}
		if own.Defaulted && t.Changes == model.Debezium {
			l.Defaulted = append(l.Defaulted, c.name)
		}
	}
	if len(t.layouts) >= mostLayouts {
		clear(t.layouts)
	}
	t.layouts[l.text] = l
	return l
}

// Record gives what the model reads of a row, as plain JSON. It may widen the types of the row's layout.
func (t *Table) Record(r Row) (string, error) {
	if t.Changes == "" {
		return r.Text, nil
	}
	root, err := t.value.ParseObject(r.Text)
	if err != nil {
		return "", err
	}
	var untyped []string
	buf := t.buf[:0]
	buf = append(buf, '{')
	for i, c := range r.Layout.columns {
		v := memberOf(root, c.name)
		switch {
		case unavailable(v):
			return "", fmt.Errorf("the value of %s is large and has not changed, so Debezium has left it out, and no earlier event has it: "+
				"give the table REPLICA IDENTITY FULL, and have Debezium take a snapshot of it", c.name)
		case t.Changes == model.Keyed:
			continue
		case !v.Present() && !c.optional:
			return "", missing(c.name, root)
		case v.Kind() == jsonrows.Null:
		case c.Doubt != "":
			return "", fmt.Errorf("%s may differ from the database's value, since %s. To accept that, name its type under the input's \"types\"",
				c.name, c.Doubt)
		case c.encoded && c.Type.Base == "" && v.Kind() != jsonrows.Bool:
			untyped = append(untyped, c.name)
		}
		if i > 0 {
			buf = append(buf, ',')
		}
		if buf, err = r.Layout.plain(append(value.AppendJSONString(buf, c.name), ':'), c, v, c.Type.Depth); err != nil {
			return "", fmt.Errorf("%s: %w", c.name, err)
		}
	}
	if t.buf = buf; untyped != nil {
		return "", fmt.Errorf("the event has no schema, without which a date looks like a number and a decimal like text: "+
			"give the input \"types: {%s: …}\", or set schemas.enable=true for Debezium's converter", strings.Join(untyped, ": …, "))
	} else if t.Changes == model.Keyed {
		return r.Text, nil
	}
	return string(append(buf, '}')), nil
}

// memberOf finds a column in any letter case, as a copy of its table does.
func memberOf(row jsonrows.Value, name string) (found jsonrows.Value) {
	for other, member := range row.All() {
		if other == name {
			return member
		} else if !found.Present() && len(other) == len(name) && strings.EqualFold(other, name) {
			found = member
		}
	}
	return found
}

func missing(name string, row jsonrows.Value) error {
	var names []string
	for other := range row.All() {
		names = append(names, other)
	}
	return errors.New(kit.Unknown("column", name, names).Error() + ` (if rows may lack it, give the field "optional: true")`)
}

// plain appends a value, which is within so many lists, as the model reads one of its type.
func (l *Layout) plain(buf []byte, c column, v jsonrows.Value, depth int) (_ []byte, err error) {
	switch base, kind := c.Type.Base, v.Kind(); {
	case kind == jsonrows.List && depth > 0:
		buf = append(buf, '[')
		start := len(buf)
		for _, item := range v.All() {
			if len(buf) > start {
				buf = append(buf, ',')
			}
			if buf, err = l.plain(buf, c, item, depth-1); err != nil {
				return nil, err
			}
		}
		return append(buf, ']'), nil
	case kind == jsonrows.String && base == frame.JSON:
		if text := v.Text(); json.Valid([]byte(text)) {
			return append(buf, text...), nil
		}
		return nil, scalar.Misfit(v.Text(), frame.JSON.Type())
	case kind == jsonrows.Object && base == frame.Decimal:
		return schemas.AppendScaled(buf, v)
	case kind == jsonrows.String && base == frame.Decimal && c.encoded:
		return c.decimal(buf, v)
	case kind == jsonrows.Number && c.AnyScale:
		_, fraction, _ := strings.Cut(v.Raw(), ".")
		t := l.Types[c.path]
		t.Scale = min(max(t.Scale, len(fraction)), frame.MaxPrecision)
		l.Types[c.path] = t
	case kind == jsonrows.Number && (base == frame.Date || c.Type.Companions() != nil):
		ticks, err := strconv.ParseInt(v.Raw(), 10, 64)
		if err != nil || base == frame.Time {
			return nil, scalar.Misfit(v.JSON(), c.Type)
		} else if c.Unit == 0 && base != frame.Date {
			return nil, fmt.Errorf("%s may count milliseconds, microseconds or nanoseconds: "+
				"under the input's \"types\", write %s(ms), %[2]s(us) or %[2]s(ns)", v, base)
		}
		return c.AppendTime(buf, ticks), nil
	}
	return append(buf, v.Raw()...), nil
}

// decimal reads one that is in base64, or else spelled out.
func (c column) decimal(buf []byte, v jsonrows.Value) ([]byte, error) {
	unscaled, notBase64 := base64.StdEncoding.DecodeString(v.Text())
	if notBase64 != nil {
		return append(buf, v.Raw()...), nil //nolint:nilerr // the model reads the text
	} else if c.Type.Scale == 0 && strings.Trim(v.Text(), "0123456789") == "" {
		return nil, fmt.Errorf("%s may be digits or base64: set schemas.enable=true for Debezium's converter", v)
	}
	if buf, ok := schemas.AppendDecimal(buf, unscaled, c.Type.Scale); ok {
		return buf, nil
	}
	return nil, scalar.Misfit(v.JSON(), c.Type)
}
