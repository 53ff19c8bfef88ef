package workbook

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/graphferry/graphferry/internal/lib/xmlscan"
)

var (
	errLong = refusal(fmt.Sprintf("it has a cell or a piece of XML of over %d MiB", maxCellBytes>>20))
	errDeep = refusal(fmt.Sprintf("its XML is nested more than %d deep", maxDepth))
)

// scanner walks through a part's elements. It knows them without their prefixes, and so takes both of the standard's namespaces.
// After an error it finds nothing more, and [scanner.finish] tells why.
type scanner struct {
	*xmlscan.Scanner
	from  io.Reader
	depth int
	err   error
	// sinceTag counts the bytes that were read in search of the next tag.
	sinceTag int
}

func newScanner(from io.Reader) *scanner {
	s := &scanner{from: from}
	s.Scanner = xmlscan.New(s)
	return s
}

// Read keeps the scanner's buffer small.
func (s *scanner) Read(p []byte) (int, error) {
	if s.sinceTag > 2*maxCellBytes {
		return 0, errLong
	}
	n, err := s.from.Read(p)
	s.sinceTag += n
	return n, err
}

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// step goes to the next tag, and reports whether that opens an element.
func (s *scanner) step() bool {
	if s.sinceTag, s.err = 0, s.Next(); s.err != nil {
		return false
	} else if s.End {
		s.depth--
	} else if s.depth++; s.depth > maxDepth {
		s.err = errDeep
	}
	return !s.End
}

// child goes to the next element that is directly within the one that is open at a depth. It is false at the end of that.
func (s *scanner) child(depth int) bool {
	for s.err == nil && s.depth >= depth {
		if s.step() && s.depth == depth+1 {
			return true
		}
	}
	return false
}

// each visits the children of the element in hand that have a name.
func (s *scanner) each(name string, visit func()) {
	for depth := s.depth; s.child(depth); {
		if s.Name == name {
			visit()
		}
	}
}

// text is that of the element in hand, which has no others in it.
func (s *scanner) text() string {
	if s.err == nil && s.step() {
		s.fail(errors.New("it has an element where a value belongs"))
	} else if len(s.Text) > maxCellBytes {
		s.fail(errLong)
	}
	return s.Text
}

// attribute is a copy of one of the element in hand, with whatever prefix, or empty.
func (s *scanner) attribute(name string) string {
	for _, a := range s.Attrs {
		if prefix, local, _ := strings.Cut(a.Name, ":"); a.Name == name || local == name && prefix != "xmlns" {
			return strings.Clone(a.Value)
		}
	}
	return ""
}

func isTrue(text string) bool { return text == "1" || text == "true" }

// finish reads to the end, which is when a part's checksum is checked.
func (s *scanner) finish() error {
	for s.err == nil {
		s.step()
	}
	var flaw *xmlscan.Error
	switch {
	case s.err == io.EOF: //nolint:errorlint // the scanner returns it bare
		return nil
	case errors.As(s.err, &flaw) && strings.Contains(flaw.Reason, "entities"):
		return refusal("it has XML entities, which no spreadsheet program writes")
	}
	return s.err
}
