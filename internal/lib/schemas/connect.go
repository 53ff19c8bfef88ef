package schemas

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
)

var connectKinds = map[string]string{
	"int8": "int", "int16": "int", "int32": "int", "int64": "long", "float": "float", "float32": "float", "double": "double", "float64": "double",
	"boolean": "boolean", "string": "string", "bytes": "bytes", "array": "array", "map": "map", "struct": "record",
}

// Wrapped reports whether a message is as Kafka Connect writes one along with its schema.
func Wrapped(message jsonrows.Value) bool {
	for name := range message.All() {
		if name != "schema" && name != "payload" {
			return false
		}
	}
	schema := message.Member("schema")
	return message.Member("payload").Present() && schema.Present() && (schema.Kind() == jsonrows.Null || schema.Member("type").Present())
}

// ParseConnect reads the schema of a wrapped message.
func ParseConnect(text string) (*Schema, error) {
	v, err := new(jsonrows.Record).ParseObject(text)
	if err != nil {
		return nil, err
	}
	root, err := connectNode(v, isEnvelope(v.Member("name").Text()))
	if err != nil {
		return nil, err
	}
	return newSchema(root), nil
}

func isEnvelope(name string) bool { return strings.HasSuffix(name, "Envelope") }

func connectNode(v jsonrows.Value, event bool) (*node, error) {
	n := &node{kind: connectKinds[v.Member("type").Text()]}
	switch n.kind {
	case "":
		return nil, fmt.Errorf("its schema has the unknown type %s", v.Member("type"))
	case "array", "map":
		item, err := connectNode(v.Member(map[string]string{"array": "items", "map": "values"}[n.kind]), event)
		if n.items = []*node{item}; err != nil {
			return nil, err
		}
	case "record":
		for _, f := range v.Member("fields").All() {
			of, err := connectNode(f, event)
			if err != nil {
				return nil, err
			}
			defaulted := f.Member("optional").Raw() == "true" && f.Member("default").Kind() != jsonrows.Null
			n.fields = append(n.fields, field{f.Member("field").Text(), of, defaulted})
		}
	}
	number := func(name string) int {
		n, _ := strconv.Atoi(v.Member("parameters").Member(name).Text()) // none is zero
		return n
	}
	n.describe(v.Member("name").Text(), number("connect.decimal.precision"), number("scale"), event)
	return n, nil
}

// Plain appends the payload of a wrapped message as plain JSON, or with row the member "after" of one.
func (s *Schema) Plain(buf []byte, v jsonrows.Value, row bool) ([]byte, error) {
	n := s.root
	if row {
		if n = n.member("after"); n == nil {
			return nil, errors.New(`its schema has no field "after"`)
		}
	}
	return n.plain(buf, v)
}

func (n *node) plain(buf []byte, v jsonrows.Value) ([]byte, error) {
	switch kind := v.Kind(); {
	case kind == jsonrows.Object && n.AnyScale:
		return AppendScaled(buf, v)
	case kind == jsonrows.Object && (n.kind == "record" || n.kind == "map"), kind == jsonrows.List && n.kind == "array":
		return n.plainMembers(buf, v)
	case kind == jsonrows.String && n.decimal:
		unscaled, err := base64.StdEncoding.DecodeString(v.Text())
		if buf, ok := n.appendDecimal(buf, unscaled, n.scale); ok && err == nil {
			return buf, nil
		}
		return nil, fmt.Errorf("%s is not a decimal in base64", v)
	case kind == jsonrows.String && n.Type.Base != frame.Text && n.kind == "string":
		return n.appendText(buf, v.Text()), nil
	case kind == jsonrows.Number && n.isTime():
		ticks, err := strconv.ParseInt(v.Raw(), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%s is not a valid %s", v, n.name)
		}
		return n.AppendTime(buf, ticks), nil
	}
	return append(buf, v.Raw()...), nil
}

func (n *node) isTime() bool { return n.Unit > 0 || n.Type.Base == frame.Date }

func (n *node) plainMembers(buf []byte, v jsonrows.Value) (_ []byte, err error) {
	raw, at := v.Raw(), 0
	buf = append(buf, raw[0])
	for name, member := range v.All() {
		if at > 0 {
			buf = append(buf, ',')
		}
		if n.kind != "array" {
			buf = append(value.AppendJSONString(buf, name), ':')
		}
		var of *node
		if n.kind != "record" {
			of = n.items[0]
		} else if at < len(n.fields) && n.fields[at].name == name {
			of = n.fields[at].of
		} else if of = n.member(name); of == nil {
			return nil, fmt.Errorf("its schema has no field %q", name)
		}
		if buf, err = of.plain(buf, member); err != nil {
			return nil, err
		}
		at++
	}
	return append(buf, raw[len(raw)-1]), nil
}

// AppendScaled appends the decimal that Debezium writes as an object, with its scale and its value.
func AppendScaled(buf []byte, v jsonrows.Value) ([]byte, error) {
	scale, noScale := strconv.Atoi(v.Member("scale").Raw())
	unscaled, err := base64.StdEncoding.DecodeString(v.Member("value").Text())
	if buf, ok := AppendDecimal(buf, unscaled, scale); ok && err == nil && noScale == nil && v.Member("value").Kind() == jsonrows.String {
		return buf, nil
	}
	return nil, fmt.Errorf("%s is not a decimal", v)
}
