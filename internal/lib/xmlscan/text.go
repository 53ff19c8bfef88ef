package xmlscan

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/graphferry/graphferry/frame/value"
)

// XML reads every line end as a line feed, and in an attribute as a space.
var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	spaces   = strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ", "\t", " ")
)

var entities = map[string]rune{"lt": '<', "gt": '>', "amp": '&', "quot": '"', "apos": '\''}

func decode(raw string, inAttr bool) (string, error) {
	if inAttr && strings.ContainsAny(raw, "\r\n\t") {
		raw = spaces.Replace(raw)
	} else if strings.IndexByte(raw, '\r') >= 0 {
		raw = lineEnds.Replace(raw)
	}
	plain, rest, coded := strings.Cut(raw, "&")
	if !coded {
		return raw, nil
	}
	var text strings.Builder
	for text.Grow(len(raw)); coded; plain, rest, coded = strings.Cut(rest, "&") {
		name, after, closed := strings.Cut(rest, ";")
		c, known := character(name)
		if !known || !closed {
			return "", fmt.Errorf("%s is not one of XML's own entities, and no others are read. For an ampersand, write &amp;",
				value.Brief("&"+name[:min(len(name), 20)]))
		}
		text.WriteString(plain)
		text.WriteRune(c)
		rest = after
	}
	text.WriteString(plain)
	return text.String(), nil
}

// character also takes the numbers of control characters, as XML 1.1 has them.
func character(name string) (rune, bool) {
	digits, numbered := strings.CutPrefix(name, "#")
	if !numbered {
		c, known := entities[name]
		return c, known
	}
	base := 10
	if hex, is := strings.CutPrefix(digits, "x"); is {
		digits, base = hex, 16
	}
	n, err := strconv.ParseUint(digits, base, 21)
	return rune(n), err == nil && utf8.ValidRune(rune(n))
}

// Forbidden reports whether XML 1.0 has no way to write a character.
func Forbidden(c rune) bool {
	return c < ' ' && c != '\t' && c != '\n' && c != '\r' || c == 0xfffe || c == 0xffff
}

// Holds reports whether XML 1.0 can have some text.
func Holds(text string) bool {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c == leadOfForbidden {
			return !strings.ContainsFunc(text[i:], Forbidden)
		}
	}
	return true
}

// leadOfForbidden is the first byte of U+FFFE and U+FFFF.
const leadOfForbidden = 0xef

type escapes [256]string

var (
	textEscapes = escapes{'<': "&lt;", '>': "&gt;", '&': "&amp;", '\r': "&#13;"}
	attrEscapes = escapes{'<': "&lt;", '>': "&gt;", '&': "&amp;", '\r': "&#13;", '"': "&quot;", '\n': "&#10;", '\t': "&#9;"}
)

// AppendText appends the content of an element. It puts U+FFFD in the place of what is [Forbidden].
func AppendText(buf []byte, text string) []byte { return textEscapes.append(buf, text) }

// AppendAttr is [AppendText] for the value of an attribute, between double quotes.
func AppendAttr(buf []byte, text string) []byte { return attrEscapes.append(buf, text) }

func (e *escapes) append(buf []byte, text string) []byte {
	done := 0
	for i := range len(text) {
		if c := text[i]; e[c] != "" {
			buf, done = append(append(buf, text[done:i]...), e[c]...), i+1
		} else if c < ' ' || c == leadOfForbidden {
			if r, size := utf8.DecodeRuneInString(text[i:]); Forbidden(r) {
				buf, done = utf8.AppendRune(append(buf, text[done:i]...), utf8.RuneError), i+size
			}
		}
	}
	return append(buf, text[done:]...)
}
