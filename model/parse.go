package model

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// The settings of each part of a model file.
var (
	modelSettings  = []string{"version", "topic", "inputs", "indexes"}
	inputSettings  = []string{"table", "sql", "files", "topic", "changes", "types", "where", "vertices", "edges"}
	vertexSettings = []string{"label", "key", "properties", "where", "latest_by", "missing"}
	edgeSettings   = []string{"type", "from", "to", "key", "properties", "where", "merge", "latest_by", "missing"}
	typeSettings   = []string{"field", "values", "default"}
	fieldSettings  = []string{"field", "value", "type", "format", "zone", "split", "optional"}
	indexSettings  = []string{"label", "type", "properties"}
)

// Load reads and parses a model file.
func Load(path string) (*Model, error) {
	text, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
}

// Parse reads a model, and checks all that does not depend on its rows. Name is
// what messages call the file. The error joins a [Mistake] for each thing wrong.
func Parse(name string, text []byte) (*Model, error) {
	p := &modelParser{}
	p.file = name
	m := &Model{name: name, digest: fmt.Sprintf("%x", sha256.Sum256(text))}
	if root := p.document(text); root != nil && p.mapping(root, "a model", modelSettings...) {
		p.model(m, root)
	}
	if m.lines = p.lines; len(p.list) == 0 {
		m.check(&p.mistakes)
		m.checkTopics(&p.mistakes)
	}
	if err := p.err(); err != nil {
		return nil, err
	}
	return m.Expecting(context.Background(), nil)
}

type modelParser struct{ yamlReader }

func (p *modelParser) model(m *Model, root *node) {
	if version := root.get("version"); version != nil && version.text != "1" {
		p.add(version.at, "this graphferry reads models of version 1")
	}
	if len(several(root.get("inputs"))) == 0 {
		p.add(root.at, "a model needs \"inputs\"")
	}
	topic := p.text(root.get("topic"))
	for _, n := range several(root.get("inputs")) {
		if p.mapping(n, "an input", inputSettings...) {
			in := p.input(n)
			p.feed(n, in, topic)
			m.inputs = append(m.inputs, in)
		}
	}
	for _, n := range several(root.get("indexes")) {
		if !p.mapping(n, "an index", indexSettings...) {
			continue
		}
		label, edgeType, properties := p.text(n.get("label")), p.text(n.get("type")), p.texts(n.get("properties"))
		if (label == "") == (edgeType == "") || len(properties) == 0 {
			p.add(n.at, "an index needs \"properties\", and either \"label\" or \"type\"")
		}
		m.indexes = append(m.indexes, index{n.at, label + edgeType, properties})
	}
}

func (p *modelParser) input(n *node) *input {
	in := &input{
		at: n.at, table: p.required(n, "an input", "table"), sql: p.text(n.get("sql")), files: p.text(n.get("files")), where: p.condition(n.get("where")),
	}
	if table := n.get("table"); table != nil {
		in.at = table.at
	}
	if in.sql != "" && in.files != "" {
		p.add(n.get("files").at, "an input can have \"sql\" or \"files\", not both")
	}
	vertices := n.get("vertices")
	if vertices == nil || len(vertices.keys) == 0 {
		p.add(cmp.Or(vertices, n).at, "an input needs \"vertices\": a mapping from names of your choice to vertices")
		return in
	}
	for i, name := range vertices.keys {
		r := &rule{at: name.at, name: p.text(name)}
		if p.mapping(vertices.items[i], "a vertex", vertexSettings...) {
			p.vertex(r, vertices.items[i])
		}
		in.rules = append(in.rules, r)
	}
	for _, edge := range several(n.get("edges")) {
		if p.mapping(edge, "an edge", edgeSettings...) {
			in.rules = append(in.rules, p.edge(edge, in.rules[:len(vertices.keys)]))
		}
	}
	return in
}

func (p *modelParser) vertex(r *rule, n *node) {
	r.labels, r.merge, r.reference = p.texts(n.get("label")), true, p.rejectsMissing(n)
	if len(r.labels) == 0 {
		p.add(r.at, "a vertex needs \"label\"")
	}
	if p.common(r, n); len(r.key) == 0 {
		p.add(r.at, "a vertex needs \"key\": \"graphferry model draft ENDPOINT --model %s\" can guess it", p.file)
	}
	if r.reference && (len(r.properties) > 0 || len(r.labels) > 1) {
		p.add(n.get("missing").at, "\"missing: reject\" is for a vertex that other rows describe, so it can have only one label and a key")
	}
}

func (p *modelParser) rejectsMissing(n *node) bool {
	return p.word(n.get("missing"), "choice for \"missing\"", "create", "reject") == "reject"
}

func (p *modelParser) edge(n *node, vertices []*rule) *rule {
	r := &rule{at: n.at, from: p.end(n, "from", vertices), to: p.end(n, "to", vertices), merge: p.flag(n.get("merge"))}
	if edgeType := n.get("type"); edgeType == nil || !edgeType.isMapping() {
		r.edgeType = p.required(n, "an edge", "type")
	} else if p.mapping(edgeType, "an edge's type", typeSettings...) {
		p.typeFromField(r, edgeType)
	}
	if p.common(r, n); r.latestBy != "" && !r.merge {
		p.add(n.get("latest_by").at, "\"latest_by\" is for edges that merge: add \"merge: true\"")
	}
	if p.rejectsMissing(n) {
		for _, end := range []*rule{r.from, r.to} {
			end.reference = end.reference || len(end.properties) == 0 && len(end.labels) == 1
		}
	}
	return r
}

func (p *modelParser) end(edge *node, side string, vertices []*rule) *rule {
	name := p.required(edge, "an edge", side)
	var names []string
	for _, r := range vertices {
		if names = append(names, r.name); r.name == name {
			return r
		}
	}
	if name != "" {
		p.add(edge.get(side).at, "%s", kit.Unknown("vertex of this input", name, names))
	}
	return &rule{}
}

func (p *modelParser) typeFromField(r *rule, n *node) {
	if p.required(n, "an edge's type", "field") != "" {
		r.typeField = p.field(n.get("field"))
		r.typeField.as = frame.Text.Type()
	}
	r.edgeType = p.text(n.get("default"))
	if values := n.get("values"); values != nil {
		if len(values.keys) == 0 {
			p.add(values.at, "\"values\" must be a mapping from the field's values to edge types")
		}
		for i, key := range values.keys {
			r.types = append(r.types, typeCase{key.text, p.text(values.items[i])})
		}
	}
}

// common reads what vertices and edges both have.
func (p *modelParser) common(r *rule, n *node) {
	r.key, r.properties, r.where = p.properties(n.get("key")), p.properties(n.get("properties")), p.condition(n.get("where"))
	if latest := n.get("latest_by"); latest != nil {
		r.latestBy = p.latestBy(r, latest)
	}
	seen := map[string]bool{}
	for _, property := range slices.Concat(r.key, r.properties) {
		if seen[property.name] {
			p.add(property.at, "the property %q is listed twice", property.name)
		}
		seen[property.name] = true
	}
}

// latestBy finds the property that holds the field, and adds one if there is none: a later load compares with it.
func (p *modelParser) latestBy(r *rule, n *node) string {
	field := p.ref(n)
	for _, known := range r.properties {
		if known.text != field.text && known.name != field.text {
			continue
		}
		if field.conversion != (conversion{}) && !reflect.DeepEqual(field.conversion, known.conversion) {
			p.add(field.at, "\"latest_by\" uses the property %q as it is listed: put the type and format there", known.name)
		}
		return known.name
	}
	r.properties = append(r.properties, property{field.ownName(), field})
	return field.ownName()
}

func (p *modelParser) properties(n *node) (properties []property) {
	for _, item := range several(n) {
		if !item.isMapping() {
			field := p.field(item)
			properties = append(properties, property{field.ownName(), field})
		}
		for i, key := range item.keys {
			properties = append(properties, property{p.text(key), p.ref(item.items[i])})
		}
	}
	return properties
}
