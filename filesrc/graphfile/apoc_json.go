package graphfile

import (
	"errors"
	"io"
	"strings"

	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/bytescan"
	"github.com/graphferry/graphferry/internal/lib/delimited"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
)

// apocJSON has an object for each node and relationship: one after another, in a list, or in the lists or objects "nodes" and "rels".
//
// A loose one has them within the rows of a query, perhaps many times, or has some nodes only as the ends of relationships.
type apocJSON struct {
	knowledge
	edgeID string
	// firsts has, for a loose one, where each node and each relationship is taken from. Finding says that those are not all known yet.
	firsts  *[2]map[digest]mention
	finding bool
}

// mention is the offset of an object, and the place of an element within it.
type mention struct {
	offset int64
	place  int32
	// isEnd says that it is a node within a relationship, where it may lack its properties.
	isEnd bool
}

func (a *apocJSON) loosen() error {
	if !a.settled {
		a.firsts, a.finding = &[2]map[digest]mention{{}, {}}, true
	}
	return errAgain
}

// What may enclose an object.
const (
	atTop = iota
	inList
	inWrapper
	inWrappedList
	inWrappedObject
)

// jsonPass is a pass over APOC's JSON.
type jsonPass struct {
	*apocJSON
	*pass
	element      element
	buffer       delimited.Buffer
	offset, line int64
	within       int
	// oneALine is true until an object has not been a line.
	oneALine bool
	record   jsonrows.Record
	// places counts the elements in the object in hand.
	places int32
	// byName has the attributes that the pass has met.
	byName map[string]*attribute
}

func (a *apocJSON) read(p *pass) error {
	j := &jsonPass{
		apocJSON: a, pass: p, buffer: delimited.Buffer{From: p.text, Most: maxElementBytes}, offset: p.at.Offset, line: max(p.at.Line, 1),
		within: p.at.Within, oneALine: true, byName: map[string]*attribute{},
	}
	for {
		rest := j.buffer.Rest
		size, err := j.step(rest)
		if size > 0 {
			j.offset, j.line, j.buffer.Rest = j.offset+int64(size), j.line+int64(strings.Count(rest[:size], "\n")), rest[size:]
		}
		switch ended := j.buffer.Err == io.EOF; { //nolint:errorlint // a reader returns it bare
		case err != nil:
			return err
		case size > 0:
		case ended && (rest != "" || j.within != atTop):
			return badData(j.line, "the JSON ends too soon, so the file is cut short")
		case ended:
			return j.finish()
		case j.buffer.Err != nil:
			return j.buffer.Err
		case len(rest) >= maxElementBytes:
			return badData(j.line, "the object is larger than %d MiB", maxElementBytes>>20)
		default:
			j.buffer.Fill()
		}
	}
}

func (j *jsonPass) finish() error {
	switch {
	case !j.finding:
		return nil
	case len(j.firsts[ofNodes]) == 0:
		return badData(0, "it has no nodes or relationships as apoc.export.json writes them. To read it as a table, leave out apoc:")
	}
	j.finding = false
	return errAgain
}

// transitions says what encloses the text after a bracket.
var transitions = map[[2]int]int{
	{atTop, '['}: inList, {inList, ']'}: atTop, {inWrapper, '}'}: atTop,
	{inWrapper, '['}: inWrappedList, {inWrappedList, ']'}: inWrapper, {inWrapper, '{'}: inWrappedObject, {inWrappedObject, '}'}: inWrapper,
}

// step takes what text starts with, and gives its size. That is zero if more text is needed.
func (j *jsonPass) step(text string) (size int, err error) {
	if size = len(text) - len(strings.TrimLeft(text, " \t\r\n,:")); size > 0 || text == "" {
		return size, nil
	}
	if after, is := transitions[[2]int{j.within, int(text[0])}]; is {
		j.within = after
		return 1, nil
	}
	switch name, named := nameAtStart(text); {
	case text[0] == '"' && j.within == inWrappedObject, text[0] == '"' && j.within == inWrapper && (!named || isSection(name)):
		return stringEnd(text, 0), nil
	case text[0] != '{':
		line, _, _ := strings.Cut(text[:min(len(text), 40)], "\n")
		return 0, badData(j.line, "%s is no part of what apoc.export.json writes", value.Brief(line))
	case j.within == atTop && isSection(name):
		if wraps, sure := wrapsElements(text); !sure {
			return 0, nil
		} else if wraps {
			j.within = inWrapper
			return 1, nil
		}
	}
	return j.readObject(text)
}

func isSection(name string) bool { return name == "nodes" || name == "rels" || name == "relationships" }

// nameAtStart is the string that text starts with, or the first name of its object.
func nameAtStart(text string) (name string, whole bool) {
	quoted, is := strings.CutPrefix(strings.TrimLeft(strings.TrimPrefix(text, "{"), " \t\r\n"), `"`)
	name, _, closed := strings.Cut(quoted[:min(len(quoted), 100)], `"`)
	if !is || !closed {
		return "", is && len(quoted) >= 100
	}
	return name, true
}

// wrapsElements tells the object that has a whole graph from a query's row whose first column is one element.
func wrapsElements(text string) (wraps, sure bool) {
	_, rest, _ := strings.Cut(text, ":")
	rest = strings.TrimLeft(rest, " \t\r\n")
	name, named := nameAtStart(rest)
	switch inner := strings.TrimLeft(strings.TrimPrefix(rest, "{"), " \t\r\n"); {
	case inner == "":
		return false, false
	case rest[0] != '{' || inner[0] != '"':
		return rest[0] == '[' || rest[0] == '{', true
	}
	return name != "type", named
}

var stringStops = bytescan.Of('"', '\\', 0)

// stringEnd is where the string at an offset ends, or zero if it goes on.
func stringEnd(text string, start int) int {
	for at := stringStops.Next(text, start+1); at < len(text); at = stringStops.Next(text, min(at+2, len(text))) {
		if text[at] == '"' {
			return at + 1
		}
	}
	return 0
}

// objectEnd is where the object that text starts with ends, or zero if it goes on. It leaves all other checks to the parser.
func objectEnd(text string) int {
	for at, depth := 0, 0; at < len(text); {
		switch text[at] {
		case '"':
			if at = stringEnd(text, at); at == 0 {
				return 0
			}
			continue
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return at + 1
			}
		}
		at++
	}
	return 0
}

func (j *jsonPass) readObject(text string) (size int, err error) {
	var object jsonrows.Value
	if j.oneALine && j.within == atTop {
		if size = strings.IndexByte(text, '\n'); size > 0 {
			object, err = j.record.Parse(text[:size])
			j.oneALine = err == nil
		}
	}
	if !object.Present() {
		if size = objectEnd(text); size == 0 {
			return 0, nil
		} else if object, err = j.record.Parse(text[:size]); err != nil {
			return 0, badData(j.line, "%s", err)
		}
		j.oneALine = j.oneALine && size == len(text)
	}
	j.setMark(j.offset, j.line, j.within)
	switch j.places = 0; {
	case j.firsts != nil:
		return size, j.search(object, "")
	case !isElement(object):
		return size, j.loosen()
	}
	return size, j.readElement(object, false)
}

func isElement(object jsonrows.Value) bool {
	return isRelationship(object) || object.Member("type").Raw() == `"node"` && object.Member("id").Present()
}

func isRelationship(object jsonrows.Value) bool {
	return object.Member("type").Raw() == `"relationship"` && object.Member("start").Kind() == jsonrows.Object
}

// search reads the elements that are anywhere within a value, which is in a column of a query's row.
func (j *jsonPass) search(v jsonrows.Value, column string) (err error) {
	switch {
	case isElement(v):
		err = j.readElement(v, false)
		for _, end := range [...]string{"start", "end"} {
			if err == nil && isRelationship(v) {
				err = j.readElement(v.Member(end), true)
			}
		}
	case v.Kind() == jsonrows.Object || v.Kind() == jsonrows.List:
		isPath := v.Member("rels").Present() && v.Member("nodes").Present()
		for name, member := range v.All() {
			if column != "" || name == "" {
				name = column
			}
			if err == nil && (!isPath || member.Kind() != jsonrows.Number) {
				err = j.search(member, name)
			}
		}
	case v.Kind() != jsonrows.Null:
		j.note(j.line, "a value of the column %s is left out, as it is no node or relationship", column)
	}
	return err
}

// isFirst reports whether an element of a loose file is to be taken from where it is now.
func (j *jsonPass) isFirst(id string, isEnd bool) bool {
	firsts, here := j.firsts[ofNodes], mention{j.offset, j.places, isEnd}
	if j.places++; j.element.edge {
		firsts = j.firsts[ofEdges]
	}
	first, known := firsts[digestOf(id)]
	if j.finding && (!known || first.isEnd && !isEnd) {
		firsts[digestOf(id)] = here
	}
	return !j.finding && first == here
}

func (j *jsonPass) readElement(object jsonrows.Value, isEnd bool) error {
	e := &j.element
	e.reset(!isEnd && isRelationship(object), j.line)
	id := object.Member("id")
	if id.Present() && j.firsts != nil && !j.isFirst(id.Text(), isEnd) || !id.Present() && (isEnd || j.finding) {
		return nil
	}
	for name, member := range object.All() {
		if err := j.readMember(name, member); err != nil {
			return err
		}
	}
	if !e.edge {
		e.id = id.Text()
		return j.emit(e)
	}
	if e.source == "" || e.target == "" || e.tags.text == "" {
		e.problem = errors.New("it lacks its label, or the id of its start or end")
	}
	if j.edgeID != "" && j.edgeID != None && id.Present() {
		a, err := j.attribute(j.line, declaration{name: j.edgeID, form: guessed})
		if err != nil {
			return err
		}
		e.data = append(e.data, datum{attribute: a, text: id.Text()})
	}
	return j.emit(e)
}

func idOf(node jsonrows.Value) string {
	if id := node.Member("id"); id.Kind() != jsonrows.Null {
		return id.Text()
	}
	return ""
}

func (j *jsonPass) readMember(name string, member jsonrows.Value) error {
	switch e, kind := &j.element, member.Kind(); {
	case name == "type" || name == "id" || kind == jsonrows.Null:
	case name == "labels" && !e.edge && kind == jsonrows.List:
		e.tags = tags{text: member.Raw(), spelling: jsonList}
	case name == "label" && e.edge:
		e.tags.text = member.Text()
	case name == "start" && e.edge:
		e.source = idOf(member)
	case name == "end" && e.edge:
		e.target = idOf(member)
	case name == "properties" && kind == jsonrows.Object:
		return j.readProperties(member)
	default:
		j.note(j.line, "the member %s is left out, as APOC writes no such", name)
	}
	return nil
}

func (j *jsonPass) readProperties(object jsonrows.Value) (err error) {
	for name, member := range object.All() {
		if member.Kind() == jsonrows.Null {
			continue
		}
		a := j.byName[name]
		if a == nil {
			if a, err = j.attribute(j.line, declaration{name: name, form: inJSON}); err != nil {
				return err
			}
			j.byName[strings.Clone(name)] = a
		}
		j.element.data = append(j.element.data, datum{attribute: a, text: member.Raw(), json: member})
	}
	return nil
}
