package graphfile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// The limits of a file.
const (
	maxElementBytes = 64 << 20
	maxProperties   = 10_000
	maxFrames       = 10_000
	// maxShapes is for the sets of labels, the types between two of those, and the properties of each, all together.
	maxShapes = 1_000_000
)

// element is a node or an edge. It is valid until the next is read.
type element struct {
	edge               bool
	id, source, target string
	tags               tags
	data               []datum
	// problem is why it is rejected, whatever its values are.
	problem error
	// number counts the file's elements from 0, and after is the last mark before it.
	number, line int64
	after        mark
}

func (e *element) reset(edge bool, line int64) {
	*e = element{edge: edge, line: line, data: e.data[:0]}
}

func (e *element) has(property string) bool {
	return slices.ContainsFunc(e.data, func(d datum) bool { return d.name == property })
}

func (e *element) String() string {
	if e.edge {
		return "the edge from " + value.Brief(e.source) + " to " + value.Brief(e.target)
	}
	return "the node " + value.Brief(e.id)
}

// tags are a node's labels or an edge's type, as they are written.
type tags struct {
	text     string
	spelling spelling
	// home is one more than the place of a node's frame in the file's catalog, if it is of one.
	home int
}

type spelling int

const (
	single        spelling = iota
	colons                 // :A:B
	doubleColons           // A::B
	escapedColons          // as in a file that has a catalog
	escapedSingle
	jsonList
)

// list is sorted, and shares no memory with the file's text.
func (t tags) list() (names []string) {
	switch text := strings.Clone(t.text); t.spelling {
	case single, escapedSingle:
		names = []string{text}
	case colons, escapedColons:
		names = strings.Split(text, ":")
	case doubleColons:
		names = strings.Split(text, "::")
	case jsonList:
		list, _ := new(jsonrows.Record).Parse(text) // which was read from a document
		for _, item := range list.All() {
			names = append(names, item.Text())
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	for i := 0; i < len(names) && (t.spelling == escapedColons || t.spelling == escapedSingle); i++ {
		names[i] = unescape(names[i])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// datum is one value of an element. It is in JSON if the file is.
type datum struct {
	*attribute
	text string
	json jsonrows.Value
}

// attribute is a property, in one of the ways in which a file writes it.
type attribute struct {
	declaration
	usual scalar.Usual
}

type declaration struct {
	name string
	form form
	// holds is the type of a declared one.
	holds frame.Type
	role  role
}

// form says where a value's type comes from.
type form int

const (
	declared form = iota
	guessed
	inJSON
)

// mark is a place in the text from which a format can read on. The zero value is the start.
type mark struct {
	Offset int64 `json:"offset"`
	Line   int64 `json:"line"`
	// Before counts the elements that come earlier, and Within tells the format what encloses the place.
	Before int64 `json:"before"`
	Within int   `json:"within,omitempty"`
}

// pass is one reading of a text, from a mark on.
type pass struct {
	text  *bufio.Reader
	at    mark
	next  int64
	visit func(*element) error
}

func (p *pass) setMark(offset, line int64, within int) { p.at = mark{offset, line, p.next, within} }

func (p *pass) emit(e *element) error {
	e.number, e.after, p.next = p.next, p.at, p.next+1
	return p.visit(e)
}

// format reads the elements of one version of a file.
type format interface {
	read(*pass) error
	known() *knowledge
}

// errAgain starts a survey anew, as a format has learned something that bears on the elements so far.
var errAgain = errors.New("the file has to be read again")

// knowledge is what a format learns of a file in its survey. Once that is settled, passes share it and change nothing.
type knowledge struct {
	settled, seekable bool
	encoding          encoding.Encoding
	// ofNeo4j says that the ids are Neo4j's own, after a prefix. Labelled says that a node without labels is meant to be so.
	ofNeo4j, labelled bool
	idPrefix          string
	catalog           *catalog
	// aliases has, for the nodes of a catalog's frames whose ids do not spell their keys, the ids that do.
	aliases map[string]string

	attributes map[declaration]*attribute
	notes      []*note
}

func (k *knowledge) known() *knowledge { return k }

// forget comes before each try at a survey.
func (k *knowledge) forget() {
	k.attributes, k.notes, k.aliases = map[declaration]*attribute{}, nil, map[string]string{}
}

// learn returns [errAgain] unless the fact is known.
func (k *knowledge) learn(fact *bool) error {
	if *fact {
		return nil
	} else if !k.settled {
		*fact = true
	}
	return errAgain
}

const encodingAdvice = "the file needs an option such as ?encoding=windows-1252"

func (k *knowledge) attribute(line int64, d declaration) (*attribute, error) {
	d.name = cmp.Or(d.name, "unnamed")
	switch known := k.attributes[d]; {
	case known != nil:
		return known, nil
	case k.settled:
		return nil, errAgain
	case len(k.attributes) == maxProperties:
		return nil, tooMany(line, maxProperties, "properties")
	case !utf8.ValidString(d.name):
		return nil, badData(line, "the name %s is not UTF-8: %s", value.Brief(d.name), encodingAdvice)
	}
	d.name = strings.Clone(d.name)
	k.attributes[d] = &attribute{d, scalar.UsualOf(d.holds, scalar.Format{})}
	return k.attributes[d], nil
}

func tooMany(line, limit int64, what string) error {
	return badData(line, "there are more than %s %s", humanize.Comma(limit), what)
}

// note tells the user of something that a file has, perhaps many times.
type note struct {
	// text has a place for the name, if there is one.
	text, name  string
	line, count int64
}

// maxNamedNotes is how many notes there may be before those that differ only in their names are counted as one.
const maxNamedNotes = 20

func (k *knowledge) note(line int64, text, name string) {
	if k.settled {
		return
	}
	at := slices.IndexFunc(k.notes, func(n *note) bool { return n.text == text && n.name == name })
	if at < 0 && len(k.notes) >= maxNamedNotes {
		at = slices.IndexFunc(k.notes, func(n *note) bool { return n.text == text })
	}
	if at < 0 {
		at, k.notes = len(k.notes), append(k.notes, &note{text: text, name: strings.Clone(name), line: line})
	}
	k.notes[at].count++
}

func (f *File) describe(n *note) string {
	where, text := f.at(n.line), n.text
	if n.count > 1 {
		where += fmt.Sprintf(" and %s more", humanize.Comma(n.count-1))
	}
	if strings.Contains(text, "%s") {
		text = fmt.Sprintf(text, value.Brief(n.name))
	}
	return where + ": " + text
}
