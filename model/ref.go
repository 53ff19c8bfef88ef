package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

var formats = map[string]scalar.Format{
	"dmy": {Dates: scalar.DayFirst}, "mdy": {Dates: scalar.MonthFirst}, "decimal_comma": {Comma: true},
	"unix": {Unit: time.Second}, "unix_ms": {Unit: time.Millisecond}, "unix_us": {Unit: time.Microsecond}, "unix_ns": {Unit: time.Nanosecond},
}

// ownName is the name of a property that is given as just its field.
func (r *ref) ownName() string {
	for _, step := range slices.Backward(r.path) {
		if !step.Each {
			return strings.TrimPrefix(step.Name, "$")
		}
	}
	return r.text
}

func (p *modelParser) field(n *node) *ref {
	r := &ref{at: n.at}
	if n.isNull() {
		p.add(n.at, "a field is missing here: \"graphferry model draft ENDPOINT --model %s\" can guess it", p.file)
	} else if r.text = p.text(n); r.text != "" {
		var err error
		if r.path, err = jsonrows.ParsePath(r.text); err != nil {
			p.add(n.at, "%s", err)
		}
	}
	return r
}

// ref reads a field's name, or a mapping with a field or a constant.
func (p *modelParser) ref(n *node) *ref {
	if !n.isMapping() {
		return p.field(n)
	}
	r, field, constant := &ref{at: n.at}, n.get("field"), n.get("value")
	switch {
	case !p.mapping(n, "a property", fieldSettings...):
		return r
	case (field == nil) == (constant == nil):
		p.add(n.at, "a property needs either \"field\" or, for a constant, \"value\"")
		return r
	case field != nil:
		r = p.field(field)
	}
	r.conversion, r.optional = p.conversion(n), p.flag(n.get("optional"))
	if constant != nil {
		r.constant = p.constant(constant, r)
	}
	return r
}

func (p *modelParser) conversion(n *node) (c conversion) {
	var err error
	if name := p.text(n.get("type")); name != "" {
		if c.as, err = scalar.ParseType(name); err != nil {
			p.add(n.get("type").at, "%s", err)
		}
	}
	if format := n.get("format"); format != nil {
		c.format = formats[p.word(format, "format", slices.Sorted(maps.Keys(formats))...)]
	}
	if name := p.text(n.get("zone")); name != "" {
		if c.format.Zone, err = value.Zone(name); err != nil || name == "Local" {
			p.add(n.get("zone").at, "no zone named %q: write one such as UTC, Europe/Paris or \"+05:30\"", name)
		}
	}
	if c.format != (scalar.Format{}) && n.get("type") == nil {
		p.add(n.at, "\"format\" and \"zone\" need a \"type\"")
	}
	if c.split = p.text(n.get("split")); c.split != "" {
		c.as.Base, c.as.Depth = cmp.Or(c.as.Base, frame.Text), 0
	}
	return c
}

// constant reads a value. Without a type, YAML's true, 7 and 1.5 give theirs, and all else is text.
func (p *modelParser) constant(n *node, r *ref) any {
	if n.isList() {
		element, list := *r, make([]any, len(n.items))
		element.as.Depth = 0
		for i, item := range n.items {
			if item.isList() {
				p.add(item.at, "a constant list cannot hold lists")
				return nil
			}
			list[i] = p.constant(item, &element)
		}
		element.as.Base = cmp.Or(element.as.Base, frame.Text)
		r.as = element.as.List()
		return list
	}
	if n.isMapping() || n.isNull() {
		p.add(n.at, "a constant must be a single value, or a list of them")
		return nil
	}
	if _, isNumber := scalar.Plain(n.text, false); r.as.Base == "" && (isNumber || n.kind == ast.BoolType) {
		r.as.Base = map[ast.NodeType]frame.Base{ast.BoolType: frame.Bool, ast.IntegerType: frame.Int, ast.FloatType: frame.Float}[n.kind]
	}
	r.as.Base = cmp.Or(r.as.Base, frame.Text)
	v, err := jsonrows.Parse(n.text, r.as, r.format)
	if err != nil || v == nil {
		p.add(n.at, "%s", advise(cmp.Or(err, scalar.Misfit(n.text, r.as))))
	}
	return v
}
