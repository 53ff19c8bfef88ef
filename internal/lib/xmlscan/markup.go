package xmlscan

import (
	"strings"

	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/bytescan"
)

var (
	textEnds  = bytescan.Of('<', '&', 0)
	tagStarts = bytescan.Of('<', '<', 0)
	// These find a value's end, or a sign that it has to be decoded.
	inDouble, inSingle = bytescan.Of('"', '&', ' '), bytescan.Of('\'', '&', ' ')
)

var endsName = func() (ends [256]bool) {
	for _, c := range []byte(" \t\r\n/>=<\"'&") {
		ends[c] = true
	}
	return ends
}()

func afterName(text string, at int) int {
	for at < len(text) && !endsName[text[at]] {
		at++
	}
	return at
}

func afterSpace(text string, at int) int {
	for at < len(text) && text[at] <= ' ' {
		at++
	}
	return at
}

func withoutPrefix(name string) string {
	for i := range len(name) {
		if name[i] == ':' {
			return name[i+1:]
		}
	}
	return name
}

func (s *Scanner) malformed() error {
	tag := s.buffer.Rest[s.start:]
	tag, _, _ = strings.Cut(tag[:min(len(tag), 100)], "\n")
	return s.Errorf("%s is not a tag of XML. In a text, write &lt; for <", value.Brief(tag))
}

// startTag takes a tag from its name on, and says where it ends.
func (s *Scanner) startTag(text string, from int) (end int, err error) {
	at := afterName(text, from)
	name := text[from:at]
	for s.Attrs = s.Attrs[:0]; ; {
		switch at = afterSpace(text, at); {
		case at == len(text), text[at] == '/' && at+1 == len(text):
			return 0, errShort
		case name == "", text[at] == '/' && text[at+1] != '>':
			return 0, s.malformed()
		case text[at] != '>' && text[at] != '/':
			if at, err = s.attr(text, at); err != nil {
				return 0, err
			}
			continue
		case len(s.open) == MaxDepth:
			return 0, s.Errorf("the elements are nested more than %d deep", MaxDepth)
		}
		if s.empty = text[at] == '/'; s.empty {
			at++
		}
		s.Name, s.End, s.open = withoutPrefix(name), false, append(s.open, name)
		return at + 1, nil
	}
}

func (s *Scanner) attr(text string, from int) (end int, err error) {
	named := afterName(text, from)
	equals := afterSpace(text, named)
	quote := afterSpace(text, equals+1)
	stops := &inDouble
	switch {
	case equals < len(text) && (named == from || text[equals] != '='):
		return 0, s.malformed()
	case quote >= len(text):
		return 0, errShort
	case len(s.Attrs) == MaxAttrs:
		return 0, s.Errorf("a tag has more than %d attributes", MaxAttrs)
	case text[quote] == '\'':
		stops = &inSingle
	case text[quote] != '"':
		return 0, s.malformed()
	}
	end = stops.Next(text, quote+1)
	plain := end
	for end < len(text) && text[end] != text[quote] {
		end++
	}
	if end == len(text) {
		return 0, errShort
	}
	content := text[quote+1 : end]
	if plain < end {
		if content, err = decode(content, true); err != nil {
			return 0, s.Errorf("%s", err)
		}
	}
	s.Attrs = append(s.Attrs, Attr{text[from:named], content})
	return end + 1, nil
}

func (s *Scanner) endTag(text string, from int) (end int, err error) {
	end = afterName(text, from)
	name, last := text[from:end], len(s.open)-1
	switch end = afterSpace(text, end); {
	case end == len(text):
		return 0, errShort
	case text[end] != '>':
		return 0, s.malformed()
	case last < 0:
		return 0, s.Errorf("the element %s ends, but has not begun", value.Brief(name))
	case name != s.open[last]:
		return 0, s.Errorf("the element %s ends within %s", value.Brief(name), value.Brief(s.open[last]))
	}
	s.Name, s.End, s.open = withoutPrefix(name), true, s.open[:last]
	return end + 1, nil
}

// other takes markup that is no tag, and gives the text of a section of CDATA.
func (s *Scanner) other(text string) (end int, section string, err error) {
	for _, kind := range [...][2]string{{"<!--", "-->"}, {"<![CDATA[", "]]>"}, {"<?", "?>"}} {
		if rest, is := strings.CutPrefix(text, kind[0]); is {
			content, _, closed := strings.Cut(rest, kind[1])
			if !closed {
				return 0, "", errShort
			} else if kind[1] == "]]>" {
				section = content
			}
			return len(kind[0]) + len(content) + len(kind[1]), section, nil
		}
	}
	const doctype = "<!DOCTYPE"
	if len(text) < len(doctype) {
		return 0, "", errShort
	} else if !strings.HasPrefix(text, doctype) {
		return 0, "", s.malformed()
	}
	end, err = s.doctype(text)
	return end, "", err
}

// doctype passes over one that only names a definition elsewhere.
func (s *Scanner) doctype(text string) (end int, err error) {
	var quote byte
	for at := range len(text) {
		switch c := text[at]; {
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == '[':
			return 0, s.Errorf("the DOCTYPE has declarations of its own, such as entities, which can expand without limit or name other files. " +
				"Write the entities out, and remove the DOCTYPE")
		case c == '>':
			return at + 1, nil
		}
	}
	return 0, errShort
}
