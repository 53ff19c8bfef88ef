package model

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
)

// guessRows is how many rows are looked into for the fields within their JSON.
const guessRows = 100

// Complete reads a model file that lacks fields, and writes it out with those that
// the names of the source's columns suggest. A comment marks each guess.
func Complete(ctx context.Context, path string, source frame.Source, sel frame.Selection) (string, error) {
	text, err := readFile(path)
	if err != nil {
		return "", err
	}
	c := &completer{guesses: map[*node]string{}}
	c.file = path
	root := c.document(text)
	if root == nil || !c.mapping(root, "a model", modelSettings...) {
		return "", c.err()
	}
	inputs := several(root.get("inputs"))
	rows := (&Model{inputs: make([]*input, len(inputs))}).Source(source)
	for _, n := range inputs {
		in := &input{table: c.required(n, "an input", "table"), sql: c.text(n.get("sql")), files: c.text(n.get("files"))}
		if len(c.list) > 0 {
			break
		}
		if c.fields, err = rows.fieldsOf(ctx, in, frame.Selection{Namespace: sel.Namespace, Sample: guessRows}); err != nil {
			return "", fmt.Errorf("input %q: %w", in.table, err)
		}
		vertices := cmp.Or(n.get("vertices"), &node{})
		for i, name := range vertices.keys {
			c.vertex(name.text, vertices.items[i])
		}
		for _, edge := range several(n.get("edges")) {
			c.fill(edge.get("key"), nil)
			c.fill(edge.get("properties"), nil)
		}
	}
	var out strings.Builder
	c.write(&out, root, "", 0)
	return out.String(), c.err()
}

// fieldsOf lists an input's columns, and the paths within the JSON of its first rows.
func (s *Source) fieldsOf(ctx context.Context, in *input, sel frame.Selection) (fields []string, err error) {
	table, err := s.table(ctx, in, nil, &sel, false)
	if err != nil {
		return nil, err
	}
	var walk func(jsonrows.Path, jsonrows.Value)
	walk = func(path jsonrows.Path, v jsonrows.Value) {
		for name, inner := range v.All() {
			walk(append(slices.Clip(path), jsonrows.Step{Name: name, Each: v.Kind() == jsonrows.List}), inner)
		}
		if v.Kind() < jsonrows.List && len(path) > 0 && len(fields) < 10_000 && !slices.Contains(fields, path.String()) {
			fields = append(fields, path.String())
		}
	}
	for _, name := range table.Properties() {
		fields = append(fields, pathOf(name))
	}
	scan := frame.Scan{Selection: sel, Frames: []frame.Frame{table}, BatchRows: guessRows, BatchBytes: surveyBytes, Parallel: 1}
	for batch, err := range kit.Batches(ctx, s.rows, scan) {
		if err != nil {
			return nil, err
		}
		for row := range int(batch.Rows.NumRows()) {
			for _, f := range table.Fields() {
				v, _ := f.Value(batch.Rows, row) // which is nil if it fails
				if text, isJSON := v.(value.JSON); isJSON {
					root, _ := new(jsonrows.Record).Parse(string(text)) // a bad one has no fields
					if f.Role == frame.Record {
						walk(nil, root)
					} else {
						walk(jsonrows.Path{{Name: f.Name}}, root)
					}
				}
			}
		}
	}
	return fields, nil
}

type completer struct {
	yamlReader
	fields []string
	// guesses has a comment for each key or list of properties that was changed.
	guesses map[*node]string
}

func textNode(text string) *node { return &node{kind: ast.StringType, text: text} }

func (n *node) set(key string, item *node) {
	n.keys, n.items = append(n.keys, textNode(key)), append(n.items, item)
}

func (c *completer) vertex(name string, n *node) {
	if !n.isMapping() {
		c.add(n.at, "a vertex must be a mapping, such as {label: Person}")
		return
	}
	owners := append([]string{name}, c.texts(n.get("label"))...)
	if n.get("key") == nil {
		key := &node{kind: ast.MappingType, at: n.at}
		for _, property := range []string{"id", "key", "code", "email", "address", "name"} {
			if _, ok := c.guess(property, owners, false); ok && key.keys == nil {
				key.set(property, &node{kind: ast.NullType})
			}
		}
		if key.keys == nil {
			key.set("id", &node{kind: ast.NullType, at: n.at})
		}
		n.set("key", key)
	}
	if c.fill(n.get("key"), owners); n.get("properties") != nil || n.get("missing") != nil {
		c.fill(n.get("properties"), owners)
		return
	}
	properties := &node{kind: ast.MappingType}
	for _, field := range c.fields {
		for _, owner := range owners {
			property, owned := strings.CutPrefix(words(field, "_", strings.ToLower), words(owner, "_", strings.ToLower)+"_")
			if owned && properties.get(property) == nil && !slices.ContainsFunc(n.get("key").items, func(part *node) bool { return part.text == field }) &&
				n.get("key").get(property) == nil {
				properties.set(property, textNode(field))
			}
		}
	}
	if properties.keys != nil {
		n.set("properties", properties)
		c.guesses[properties] = "guessed"
	}
}

// fill finds a field for each property that has none, or that is named in a list and is no field.
func (c *completer) fill(n *node, owners []string) {
	if n == nil {
		return
	}
	filled, guessed := &node{kind: ast.MappingType}, []string(nil)
	settle := func(property string, at place) {
		field, ok := c.guess(property, owners, true)
		if !ok {
			c.add(at, "cannot guess the field for %q: name one of %s", property, kit.Some(c.fields))
		}
		if filled.set(property, textNode(field)); field != property {
			guessed = append(guessed, property)
		}
	}
	for _, item := range several(n) {
		if path, _ := jsonrows.ParsePath(item.text); len(path) > 1 || strings.HasPrefix(item.text, "$") {
			filled.set((&ref{path: path}).ownName(), item)
		} else if !item.isMapping() {
			settle(c.text(item), item.at)
		}
		for i, key := range item.keys {
			if item.items[i].isNull() {
				settle(key.text, item.items[i].at)
			} else {
				filled.set(key.text, item.items[i])
			}
		}
	}
	if *n = *filled; guessed != nil {
		c.guesses[n] = "guessed: " + strings.Join(guessed, ", ")
	}
}

// guess prefers a field that is named for the vertex too, as order_id is. Loosely, it takes a near name.
func (c *completer) guess(property string, owners []string, loosely bool) (string, bool) {
	var wanted, known []string
	for _, owner := range owners {
		wanted = append(wanted, squeeze(owner)+squeeze(property), squeeze(owner)+"s"+squeeze(property))
	}
	wanted = append(wanted, squeeze(property))
	for _, field := range c.fields {
		known = append(known, squeeze(field))
	}
	for _, name := range wanted {
		if at := slices.Index(known, name); at >= 0 {
			return c.fields[at], true
		}
	}
	if !loosely {
		return "", false
	}
	for _, owner := range owners {
		if at := slices.Index(known, squeeze(owner)); at >= 0 && slices.Contains([]string{"id", "name"}, property) {
			return c.fields[at], true
		}
	}
	holders := slices.DeleteFunc(slices.Clone(c.fields), func(field string) bool { return !strings.Contains(squeeze(field), squeeze(property)) })
	if len(holders) == 1 && len(property) > len("id") {
		return holders[0], true
	}
	near, ok := kit.Nearest(squeeze(property), known)
	if !ok || len(property) <= len("id") {
		return "", false
	}
	return c.fields[slices.Index(known, near)], true
}
