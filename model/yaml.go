package model

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/graphferry/graphferry/frame/kit"
)

// The limits of a model file.
const (
	MaxFileBytes = 4 << 20
	maxNesting   = 32
	maxNodes     = 1_000_000 // with aliases written out
)

// node is a value of the YAML file, with its aliases resolved.
type node struct {
	at   place
	kind ast.NodeType
	// text is a scalar as it was written, so that 007 and no stay what they are.
	text string
	// items are a list's items or a mapping's values, and keys that mapping's keys.
	items, keys []*node
	size        int
}

func (n *node) isList() bool    { return n.kind == ast.SequenceType }
func (n *node) isMapping() bool { return n.kind == ast.MappingType }
func (n *node) isNull() bool    { return n.kind == ast.NullType }

// get finds a mapping's value, or nil.
func (n *node) get(key string) *node {
	if at := slices.IndexFunc(n.keys, func(k *node) bool { return k.text == key }); at >= 0 {
		return n.items[at]
	}
	return nil
}

func placeOf(t *token.Token) place {
	if t == nil || t.Position == nil {
		return place{1, 1}
	}
	return place{t.Position.Line, t.Position.Column}
}

// yamlReader reads nodes, and notes each that has the wrong form.
type yamlReader struct {
	mistakes
	anchors map[string]*node
	lines   []string
}

// document returns nil for a file that is not one YAML document.
func (y *yamlReader) document(raw []byte) *node {
	if len(raw) > MaxFileBytes {
		y.add(place{1, 1}, "a model file can have at most %d MiB", MaxFileBytes>>20)
		return nil
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), raw) // it replaces what it cannot decode
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	text = fixedSpaces.ReplaceAllFunc(text, plainSpace)
	y.lines = strings.Split(string(text), "\n")
	tokens, depth := lexer.Tokenize(string(text)), 0
	for _, t := range tokens {
		depth += map[token.Type]int{token.SequenceStartType: 1, token.MappingStartType: 1, token.SequenceEndType: -1, token.MappingEndType: -1}[t.Type]
		if depth > maxNesting {
			y.add(placeOf(t), "this is nested more than %d deep", maxNesting)
			return nil
		}
	}
	file, err := parser.Parse(tokens, 0)
	var syntax yaml.Error
	switch {
	case errors.As(err, &syntax):
		y.add(placeOf(syntax.GetToken()), "%s%s", withoutValue(syntax.GetMessage()), quotingHint(syntax.GetToken()))
	case err != nil:
		y.add(place{1, 1}, "%s", err)
	case len(file.Docs) > 1:
		y.add(placeOf(file.Docs[1].Start), "a model file must have just one YAML document")
	case len(file.Docs) == 0 || file.Docs[0].Body == nil:
		y.add(place{1, 1}, "the file is empty: a model starts with \"inputs:\"")
	default:
		y.anchors = map[string]*node{}
		if root := y.node(file.Docs[0].Body, 0); len(y.list) == 0 {
			return root
		}
	}
	return nil
}

// fixedSpaces matches a no-break space, as a page or an editor puts for a space, or else text in which one is meant: a name, or quotes.
var fixedSpaces = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|\B'[^'\n]*'|[\pL\pN]+(?:[\x{a0}\x{202f}][\pL\pN]+)*|[\x{a0}\x{202f}]`)

func plainSpace(match []byte) []byte {
	if utf8.RuneCount(match) == 1 && bytes.ContainsAny(match, "\u00a0\u202f") {
		return []byte(" ")
	}
	return match
}

// withoutValue cuts what a message of the parser repeats of the file, which may be one of passwords that was named by mistake.
func withoutValue(message string) string {
	if strings.Contains(message, "already defined") {
		return message
	}
	return strings.TrimSpace(message[:strings.IndexAny(message+":", `:"`)])
}

func quotingHint(t *token.Token) string {
	for range 3 {
		if t == nil {
			break
		}
		if t.Type == token.SequenceStartType && t.Next != nil && t.Next.Type == token.SequenceEndType {
			return `: within braces, a field with [] needs quotes, as in "to[]"`
		}
		t = t.Prev
	}
	return ""
}

func (y *yamlReader) node(from ast.Node, depth int) *node {
	if from == nil {
		return &node{at: place{1, 1}, kind: ast.NullType}
	}
	n := &node{at: placeOf(from.GetToken()), kind: from.Type(), size: 1}
	if depth > maxNesting {
		y.add(n.at, "this is nested more than %d deep", maxNesting)
		return n
	}
	switch from := from.(type) {
	case *ast.AnchorNode:
		n = y.node(from.Value, depth+1)
		y.anchors[from.Name.GetToken().Value] = n
	case *ast.AliasNode:
		name := from.Value.GetToken().Value
		if known, ok := y.anchors[name]; ok {
			return known
		}
		y.add(n.at, "no anchor of this name comes before it: text that starts with * needs quotes")
	case *ast.TagNode:
		y.add(n.at, "a model cannot have YAML tags: text that starts with ! needs quotes")
	case *ast.SequenceNode:
		for _, item := range from.Values {
			n.items = append(n.items, y.node(item, depth+1))
		}
	case ast.MapNode:
		y.entries(n, from, depth)
	case *ast.LiteralNode:
		n.kind, n.text = ast.StringType, from.Value.Value
	default:
		n.text = from.GetToken().Value
	}
	for _, item := range n.items {
		n.size = min(n.size+item.size, maxNodes)
	}
	if n.size == maxNodes {
		y.add(n.at, "with its aliases written out, this has over %d values", maxNodes)
	}
	return n
}

func (y *yamlReader) entries(n *node, from ast.MapNode, depth int) {
	n.kind = ast.MappingType
	var merged []*node
	for entry := from.MapRange(); entry.Next(); {
		key, item := y.node(entry.Key(), depth+1), y.node(entry.Value(), depth+1)
		if item.isNull() {
			item = &node{at: key.at, kind: ast.NullType}
		}
		if entry.Key().IsMergeKey() && item.isMapping() {
			merged = append(merged, item)
		} else {
			n.keys, n.items = append(n.keys, key), append(n.items, item)
		}
	}
	if len(n.keys) > 0 {
		n.at = n.keys[0].at
	}
	for _, other := range merged {
		for i, key := range other.keys {
			if n.get(key.text) == nil {
				n.keys, n.items = append(n.keys, key), append(n.items, other.items[i])
			}
		}
	}
}

// mapping checks that a node is a mapping with no other keys than the known ones.
func (y *yamlReader) mapping(n *node, what string, known ...string) bool {
	if !n.isMapping() {
		y.add(n.at, "%s must be a mapping, with the settings %s", what, kit.Some(known))
		return false
	}
	valid := true
	for _, key := range n.keys {
		if !slices.Contains(known, key.text) {
			y.add(key.at, "%s", kit.Unknown("setting of "+what, key.text, known))
			valid = false
		}
	}
	return valid
}

// text reads a scalar. A node that is absent is empty.
func (y *yamlReader) text(n *node) string {
	if n == nil {
		return ""
	}
	if n.isList() || n.isMapping() || n.isNull() || n.text == "" {
		y.add(n.at, "a name or other text belongs here")
		return ""
	}
	return n.text
}

// required reads a scalar that a mapping must have.
func (y *yamlReader) required(n *node, what, key string) string {
	if n.get(key) == nil {
		y.add(n.at, "%s needs %q", what, key)
	}
	return y.text(n.get(key))
}

// word reads one of a few words. A node that is absent is the first.
func (y *yamlReader) word(n *node, what string, words ...string) string {
	if n == nil {
		return words[0]
	}
	if text := y.text(n); text != "" && !slices.Contains(words, text) {
		y.add(n.at, "%s", kit.Unknown(what, text, words))
	}
	return n.text
}

func (y *yamlReader) flag(n *node) bool {
	if n != nil && n.kind != ast.BoolType {
		y.add(n.at, "true or false belongs here")
		return false
	}
	return n != nil && (n.text[0] == 't' || n.text[0] == 'T')
}

// several gives a list's items. Any other value is a list of one.
func several(n *node) []*node {
	switch {
	case n == nil || n.isNull():
		return nil
	case n.isList():
		return n.items
	}
	return []*node{n}
}

func (y *yamlReader) texts(n *node) []string {
	var texts []string
	for _, item := range several(n) {
		if text := y.text(item); !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}
