package jsonrows

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/bytescan"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// A document is cut into nodes here, as jsontext's decoder takes longer over its tokens than a whole load
// otherwise does. That decoder still unquotes strings, and says what is wrong with a document that is refused.

// refused stands in the place of an offset once a document is found to be wrong.
const refused = -1

// scan adds the nodes of the value at an offset, and returns where that ends.
func (r *Record) scan(name string, at, depth int) int {
	text, own := r.text, len(r.nodes)
	if at >= len(text) {
		return refused
	}
	r.nodes = append(r.nodes, node{})
	start := at
	var kind Kind
	switch text[at] {
	case '"':
		kind = String
		at, r.nodes[own].escaped = r.scanString(at)
	case '{':
		kind, at = Object, r.scanWithin(at, '}', depth)
	case '[':
		kind, at = List, r.scanWithin(at, ']', depth)
	case 't':
		kind, at = Bool, afterWord(text, at, "true")
	case 'f':
		kind, at = Bool, afterWord(text, at, "false")
	case 'n':
		at = afterWord(text, at, "null")
	default:
		kind, at = Number, r.scanNumber(at)
	}
	n := &r.nodes[own]
	n.name, n.kind, n.start, n.end, n.next = name, kind, int32(start), int32(at), int32(len(r.nodes))
	return at
}

// scanWithin takes an object or a list.
func (r *Record) scanWithin(at int, closing byte, depth int) int {
	if depth == MaxNesting {
		r.fault = fmt.Errorf("it is nested more than %d deep", MaxNesting)
		return refused
	}
	text, seen := r.text, names{first: len(r.nodes)}
	if at = afterSpace(text, at+1); has(text, at, closing) {
		return at + 1
	}
	for {
		name := ""
		if closing == '}' {
			if name, at = r.scanName(at); at == refused || seen.repeats(r.nodes, name) {
				return refused
			}
		}
		if at = r.scan(name, at, depth+1); at == refused {
			return refused
		}
		if at = afterSpace(text, at); has(text, at, closing) {
			return at + 1
		} else if !has(text, at, ',') {
			return refused
		}
		at = afterSpace(text, at+1)
	}
}

// scanName takes a member's name, and says where its value starts.
func (r *Record) scanName(at int) (name string, next int) {
	if !has(r.text, at, '"') {
		return "", refused
	}
	end, escaped := r.scanString(at)
	if end == refused {
		return "", refused
	}
	if next = afterSpace(r.text, end); !has(r.text, next, ':') {
		return "", refused
	}
	return unquote(r.text[at:end], escaped), afterSpace(r.text, next+1)
}

// The bytes of a string that need a second look, before and after one that is not ASCII.
var (
	inASCII = inOther.AndNonASCII()
	inOther = bytescan.Of('"', '\\', ' ')
)

func (r *Record) scanString(start int) (end int, escaped bool) {
	text, stops, coded := r.text, &inASCII, false
	for at := stops.Next(text, start+1); at < len(text); at = stops.Next(text, at+1) {
		switch c := text[at]; {
		case c == '"':
			if stops == &inOther && !utf8.ValidString(text[start:at]) || coded && !r.unquotes(text[start:at+1]) {
				return refused, false
			}
			return at + 1, escaped
		case c == '\\':
			at++
			escaped, coded = true, coded || at < len(text) && strings.IndexByte(`"\/bfnrt`, text[at]) < 0
		case c < ' ':
			return refused, false
		default:
			stops = &inOther
		}
	}
	return refused, false
}

func (r *Record) unquotes(raw string) bool {
	var err error
	r.scratch, err = jsontext.AppendUnquote(r.scratch[:0], raw)
	return err == nil
}

func (r *Record) scanNumber(start int) int {
	text, at := r.text, start
	if text[at] == '-' {
		at++
	}
	switch {
	case has(text, at, '0'):
		at++
	case has(text, at, 'I'):
		r.special = true
		return afterWord(text, at, "Infinity")
	case has(text, start, 'N'):
		r.special = true
		return afterWord(text, at, "NaN")
	default:
		at = afterDigits(text, at)
	}
	if has(text, at, '.') {
		at = afterDigits(text, at+1)
	}
	if has(text, at, 'e') || has(text, at, 'E') {
		if at++; has(text, at, '+') || has(text, at, '-') {
			at++
		}
		at = afterDigits(text, at)
	}
	return at
}

func has(text string, at int, c byte) bool { return uint(at) < uint(len(text)) && text[at] == c }

func afterSpace(text string, at int) int {
	for at < len(text) && text[at] <= ' ' && (text[at] == ' ' || text[at] == '\n' || text[at] == '\t' || text[at] == '\r') {
		at++
	}
	return at
}

func afterWord(text string, at int, word string) int {
	if !strings.HasPrefix(text[at:], word) {
		return refused
	}
	return at + len(word)
}

func afterDigits(text string, start int) int {
	at := start
	for at < len(text) && text[at]-'0' <= 9 {
		at++
	}
	if at == start {
		return refused
	}
	return at
}

// names are those that an object has had so far. The nodes from first on have them.
type names struct {
	first, count int
	// sketch has a bit for each, and all has each once there are many.
	sketch uint64
	all    map[string]bool
}

func (n *names) repeats(nodes []node, name string) bool {
	const many = 64
	if n.count++; n.count == many {
		n.all = make(map[string]bool, 4*many)
		for at := n.first; at < len(nodes); at = int(nodes[at].next) {
			n.all[nodes[at].name] = true
		}
	}
	if n.all != nil {
		n.all[name] = true
		return len(n.all) < n.count
	}
	bit := uint64(1)
	if name != "" {
		bit <<= (uint(name[0])*7 + uint(name[len(name)-1]) + uint(len(name))*13) % 64
	}
	for at := n.first; n.sketch&bit != 0 && at < len(nodes); at = int(nodes[at].next) {
		if nodes[at].name == name {
			return true
		}
	}
	n.sketch |= bit
	return false
}

// explain says why a document was refused.
func (r *Record) explain() error {
	if r.fault != nil {
		return r.fault
	}
	masked := []byte(r.text)
	if mayBeSpecial(r.text) {
		new(Mask).Apply(masked)
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(masked))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return Explain(err)
		}
		if end := int(decoder.InputOffset()); token.Kind() == '0' {
			if raw := r.text[end-len(token.String()) : end]; strings.ContainsAny(raw, "NI") && !scalar.IsSpecial(raw) {
				return fmt.Errorf("it is not JSON: %s is not a value", value.Brief(raw))
			}
		}
	}
}

// Explain words an error of the JSON decoder for users.
func Explain(err error) error {
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("it is not JSON: it ends too soon")
	case errors.Is(err, jsontext.ErrDuplicateName) && errors.As(err, &syntax):
		return fmt.Errorf("it has the name %q twice", syntax.JSONPointer.LastToken())
	case errors.As(err, &syntax):
		return fmt.Errorf("it is not JSON: %w, at byte %d", syntax.Err, syntax.ByteOffset+1)
	}
	return err
}
