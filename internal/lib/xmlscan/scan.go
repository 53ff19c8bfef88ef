// Package xmlscan reads XML tag by tag, and escapes text for it.
//
// Package encoding/xml takes longer over a document's tokens than a whole load otherwise does, and has no limit on their size.
// This one makes no copy of a name or a text, expands no entity but XML's own five, and opens nothing that a document names.
package xmlscan

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/delimited"
)

// The limits of a document.
const (
	// MaxBytes is for a tag or a comment, with the text before it.
	MaxBytes = 64 << 20
	MaxDepth = 100
	MaxAttrs = 1000
)

// Error says where and why a document is refused.
type Error struct {
	Line   int64
	Reason string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

// Attr is an attribute. Its name keeps any prefix.
type Attr struct{ Name, Value string }

// Scanner stands at one tag. Its strings stay valid, but share their memory with many others.
type Scanner struct {
	// Name is the tag's, without a prefix. End says that the tag closes its element: an empty element is seen as two tags.
	Name string
	End  bool
	// Attrs are those of a tag that opens an element, until the next is read.
	Attrs []Attr
	// Text is what stands between the tag and the one before it.
	Text string

	buffer delimited.Buffer
	// In the buffer, the tag is from start to at, and line is that of counted. Before is the offset of the buffer.
	start, at, counted int
	before, line       int64
	hasCR, empty       bool
	open               []string
	// pieces has the text so far, if comments or sections of CDATA have cut it up.
	pieces []byte
}

// New reads UTF-8 from its start.
func New(text io.Reader) *Scanner { return Within(text, 0, 1) }

// Within reads UTF-8 that starts at an offset and a line of its document, within elements that [Scanner.Open] has named.
func Within(text io.Reader, offset, line int64, open ...string) *Scanner {
	return &Scanner{buffer: delimited.Buffer{From: text, Most: MaxBytes}, before: offset, line: line, open: append([]string(nil), open...)}
}

// Offset is where the tag starts.
func (s *Scanner) Offset() int64 { return s.before + int64(s.start) }

// Line is where the tag starts, from 1.
func (s *Scanner) Line() int64 {
	s.line += int64(strings.Count(s.buffer.Rest[s.counted:s.start], "\n"))
	s.counted = s.start
	return s.line
}

// Open names the elements that are open, as they are written.
func (s *Scanner) Open() (names []string) {
	for _, name := range s.open {
		names = append(names, strings.Clone(name))
	}
	return names
}

// Attr finds an attribute of the tag.
func (s *Scanner) Attr(name string) (text string, found bool) {
	for i := range s.Attrs {
		if s.Attrs[i].Name == name {
			return s.Attrs[i].Value, true
		}
	}
	return "", false
}

// Errorf refuses the document at the tag.
func (s *Scanner) Errorf(format string, args ...any) error {
	return &Error{s.Line(), fmt.Sprintf(format, args...)}
}

// errShort says that the buffer ends within what was to be read.
var errShort = errors.New("the buffer is short")

// Next goes to the next tag. Its error is [io.EOF] after a whole document, an [Error], or that of the text's reader.
func (s *Scanner) Next() error {
	if s.Text, s.Attrs, s.pieces = "", s.Attrs[:0], nil; s.empty {
		s.empty, s.End, s.open = false, true, s.open[:len(s.open)-1]
		return nil
	}
	for {
		isTag, err := s.step()
		if err == errShort { //nolint:errorlint // it is never wrapped
			err = s.fill()
		}
		if isTag || err != nil {
			return err
		}
	}
}

// Skip goes to the end of the element that the tag opens.
func (s *Scanner) Skip() (err error) {
	for depth := len(s.open); err == nil && len(s.open) >= depth; {
		err = s.Next()
	}
	return err
}

func (s *Scanner) fill() error {
	rest := s.buffer.Rest[s.at:]
	s.start = s.at
	switch ended := s.buffer.Err == io.EOF; { //nolint:errorlint // a reader returns it bare
	case ended && len(s.open) > 0:
		s.start = len(s.buffer.Rest)
		return s.Errorf("the text ends within the element %s, so the file is cut short", value.Brief(s.open[len(s.open)-1]))
	case ended && strings.TrimSpace(rest) != "":
		return s.Errorf("%s is not XML", value.Brief(strings.TrimSpace(rest[:min(len(rest), 100)])))
	case s.buffer.Err != nil:
		return s.buffer.Err
	case len(rest) >= MaxBytes:
		return s.tooLarge()
	}
	s.line = s.Line()
	s.before, s.buffer.Rest = s.before+int64(s.at), rest
	s.buffer.Fill()
	s.start, s.at, s.counted, s.hasCR = 0, 0, 0, strings.IndexByte(s.buffer.Rest, '\r') >= 0
	return nil
}

func (s *Scanner) tooLarge() error {
	return s.Errorf("a text, tag or comment is larger than %d MiB", MaxBytes>>20)
}

// step takes some text and the markup after it, or neither.
func (s *Scanner) step() (isTag bool, err error) {
	all := s.buffer.Rest
	start := textEnds.Next(all, s.at)
	coded := start < len(all) && all[start] == '&'
	if coded {
		start = tagStarts.Next(all, start)
	}
	if start+1 >= len(all) {
		return false, errShort
	}
	var end int
	var section string
	switch s.start = start; all[start+1] {
	case '/':
		end, err = s.endTag(all, start+2)
		isTag = true
	case '!', '?':
		end, section, err = s.other(all[start:])
		end += start
	default:
		end, err = s.startTag(all, start+1)
		isTag = true
	}
	if err != nil {
		return false, err
	}
	text := all[s.at:start]
	if s.at = end; coded || s.hasCR {
		if text, err = decode(text, false); err != nil {
			return false, s.Errorf("%s", err)
		}
	}
	if isTag && s.pieces == nil {
		s.Text = text
		return true, nil
	}
	if s.pieces = append(append(s.pieces, text...), lineEnds.Replace(section)...); len(s.pieces) > MaxBytes {
		return false, s.tooLarge()
	} else if isTag {
		s.Text = string(s.pieces)
	}
	return isTag, nil
}
