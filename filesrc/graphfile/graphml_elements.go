package graphfile

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/xmlscan"
)

// A hyperedge becomes a node with this label, and with an edge of this type to each of its ends.
const (
	hyperedgeLabel = "Hyperedge"
	endpointType   = "ENDPOINT"
)

// apocIDPrefix is what APOC puts before the id that a node has in Neo4j.
const apocIDPrefix = "n"

// xmlElement is an element that is being read.
type xmlElement struct {
	element
	domain int
	attrs  []xmlscan.Attr
	// extras are what it has outside its data. Each becomes a property, unless the data has one of that name.
	extras []extra
	// start is where its text would begin, if the graphs in it took no room.
	start int64
}

type extra struct {
	name  string
	holds frame.Type
	text  string
}

// open starts on the element at the tag.
func (x *xmlPass) open(domain int) *xmlElement {
	if x.depth == len(x.nested) {
		x.nested = append(x.nested, &xmlElement{})
	}
	e := x.nested[x.depth]
	e.reset(domain == ofEdges, x.Line())
	e.domain, e.attrs, e.extras, e.start = domain, append(e.attrs[:0], x.Attrs...), e.extras[:0], x.Offset()
	return e
}

// attr takes one of the tag's attributes. Those that are left become extras.
func (e *xmlElement) attr(name string) (text string, found bool) {
	for i := range e.attrs {
		if e.attrs[i].Name == name {
			text, e.attrs[i].Name = e.attrs[i].Value, ""
			return text, true
		}
	}
	return "", false
}

func (e *xmlElement) need(name string) string {
	text, found := e.attr(name)
	if !found {
		e.problem = errors.New("it has no " + name)
	}
	return text
}

// take removes the first value that has a role, and that accept takes.
func (e *xmlElement) take(r role, accept func(text string) bool) (text string) {
	for i := range e.data {
		if d := &e.data[i]; d.role == r && (accept == nil || accept(d.text)) {
			text = d.text
			e.data = slices.Delete(e.data, i, i+1)
			break
		}
	}
	return text
}

// dropEcho removes a value that only repeats the labels or the type.
func (e *xmlElement) dropEcho(r role) {
	e.take(r, func(text string) bool { return text == e.tags.text })
}

func hasColon(text string) bool { return strings.HasPrefix(text, ":") }

func (x *xmlPass) readNode(in graph) error {
	e := x.open(ofNodes)
	if e.id = e.need("id"); in.parent != "" {
		e.extras = append(e.extras, extra{"parent", textType, in.parent})
	}
	if err := x.readWithin(e); err != nil {
		return err
	}
	if x.config.LabelFrom == "" {
		if err := x.findLabels(e); err != nil {
			return err
		}
	}
	if x.catalog != nil {
		if x.identifier.identify(&e.element); x.catalog.Captions && e.tags.home > 0 {
			e.take(caption, nil)
			e.extras = slices.DeleteFunc(e.extras, func(other extra) bool { return other.name == "label" })
		}
	}
	return x.emitWithExtras(e)
}

func (x *xmlPass) findLabels(e *xmlElement) error {
	if slices.ContainsFunc(e.attrs, func(a xmlscan.Attr) bool { return a.Name == "labels" && hasColon(a.Value) }) {
		e.tags.text, _ = e.attr("labels")
		if e.dropEcho(listsLabels); !x.ofNeo4j && !x.settled && isNumbered(e.id, apocIDPrefix) {
			x.ofNeo4j, x.labelled, x.idPrefix = true, true, apocIDPrefix
			return errAgain
		}
	} else if e.tags.text = e.take(listsLabels, hasColon); e.tags.text == "" {
		if x.labelled {
			e.dropEcho(listsLabels) // igraph writes what a node lacks as empty text
		}
		e.tags = tags{text: strings.TrimSpace(e.take(tinkerPop, nil)), spelling: doubleColons}
		return nil
	}
	if e.tags.spelling = colons; x.catalog != nil {
		e.tags.spelling = escapedColons
	}
	e.dropEcho(echo)
	return x.learn(&x.labelled)
}

func (x *xmlPass) readEdge(in graph) error {
	e := x.open(ofEdges)
	e.source, e.target = e.need("source"), e.need("target")
	if _, byProperty := e.attr("sourceType"); byProperty && x.ofNeo4j {
		return x.Errorf("APOC has named the edge's ends by a property: export the graph without the settings source and target")
	}
	if id, has := e.attr("id"); has && x.config.EdgeID != "" && x.config.EdgeID != None {
		e.extras = append(e.extras, extra{name: x.config.EdgeID, text: id})
	} else if has && !x.labelled && x.config.EdgeID == "" {
		x.note(e.line, "an edge's id is left out (the option edgeid=NAME keeps it as a property)", "")
	}
	if err := x.noteDirection(e, in); err != nil {
		return err
	} else if err := x.readWithin(e); err != nil {
		return err
	}
	if x.config.TypeFrom == "" {
		x.findType(e)
	}
	return x.emitWithExtras(e)
}

func (x *xmlPass) noteDirection(e *xmlElement, in graph) error {
	if text, own := e.attr("directed"); own {
		in.directed = text == "1" || strings.EqualFold(text, "true")
	}
	if in.directed {
		x.directions[1] = true
	} else {
		x.directions[0] = true
		x.note(e.line, "an edge with no direction is read once, from its source to its target", "")
	}
	if x.mixed {
		e.extras = append(e.extras, extra{"directed", boolType, strconv.FormatBool(in.directed)})
	} else if x.directions[0] && x.directions[1] {
		return x.learn(&x.mixed)
	}
	return nil
}

func (x *xmlPass) findType(e *xmlElement) {
	if e.tags.text, _ = e.attr("label"); e.tags.text != "" {
		e.dropEcho(caption)
	} else if e.tags.text = strings.TrimSpace(e.take(tinkerPop, nil)); e.tags.text == "" && x.labelled {
		e.tags.text = e.take(caption, nil)
	}
	if e.tags.text == "" {
		return
	}
	if e.dropEcho(echo); x.catalog != nil {
		e.tags.spelling = escapedSingle
		e.extras = slices.DeleteFunc(e.extras, func(other extra) bool { return other.name == "label" && other.text == e.tags.text })
	}
}

func (x *xmlPass) readHyperedge() error {
	e := x.open(ofNodes)
	id, _ := e.attr("id")
	e.id, e.domain = "hyperedge "+cmp.Or(id, strconv.FormatInt(x.next, 10)), ofEdges
	x.note(e.line, "a hyperedge is read as a node with the label "+hyperedgeLabel+", and an edge "+endpointType+" to each of its ends", "")
	if err := x.readWithin(e); err != nil {
		return err
	}
	e.tags = tags{text: hyperedgeLabel}
	return x.emitWithExtras(e)
}

func (x *xmlPass) readEndpoint(hyperedge string) error {
	e := x.open(ofEdges)
	e.source, e.target = hyperedge, e.need("node")
	if err := x.readWithin(e); err != nil {
		return err
	}
	e.tags = tags{text: endpointType}
	return x.emitWithExtras(e)
}

// readWithin reads to the element's end, adds the defaults, and takes the labels or type from an attribute that was chosen for that.
func (x *xmlPass) readWithin(e *xmlElement) error {
	name := x.Name
	c, err := x.columnsOf(e.domain)
	for err == nil {
		if err = x.nextTag(); err != nil || x.End {
			break
		} else if x.held+x.Offset()-e.start > maxElementBytes || len(e.data)+len(e.extras) > maxProperties {
			return badData(e.line, "the %s is larger than %d MiB, or has more than 10,000 values", name, maxElementBytes>>20)
		}
		err = x.readChild(e, name, c)
	}
	if err != nil {
		return err
	}
	for i, own := 0, (element{data: e.data}); i < len(c.defaults) && (name == "node" || name == "edge"); i++ {
		if !own.has(c.defaults[i].name) {
			e.data = append(e.data, c.defaults[i])
		}
	}
	if x.chosenFor(e.domain) != "" {
		if e.tags.text = strings.TrimSpace(e.take(chosen, nil)); !e.edge && hasColon(e.tags.text) {
			e.tags.spelling = colons
		}
	}
	return nil
}

func (x *xmlPass) readChild(e *xmlElement, of string, c *columns) error {
	switch {
	case x.Name == "data":
		return x.readData(e, c)
	case x.Name == "desc":
		text, _, err := x.content()
		e.extras = append(e.extras, extra{"desc", textType, text})
		return err
	case x.Name == "graph":
		inner := x.graphAtTag()
		inner.parent = e.id
		x.note(x.Line(), `a nested graph is read as part of the whole, and its nodes name the one that has it in the property "parent"`, "")
		return x.descend(e, func() error { return x.readGraph(inner) })
	case x.Name == "endpoint" && of == "hyperedge":
		return x.descend(e, func() error { return x.readEndpoint(e.id) })
	}
	return x.leaveOut()
}

// descend reads the elements that are within another.
func (x *xmlPass) descend(e *xmlElement, read func() error) error {
	size := x.Offset() - e.start
	x.depth, x.held = x.depth+1, x.held+size
	err := read()
	x.depth, x.held, e.start = x.depth-1, x.held-size, x.Offset()-size
	return err
}

func (x *xmlPass) readData(e *xmlElement, c *columns) (err error) {
	id, _ := x.Attr("key")
	a, known := c.byKey[id]
	if !known {
		if a, err = x.attributeOf(id, e.domain); err != nil {
			return err
		}
	}
	if a == nil {
		return x.readGraphics(e)
	}
	text, plain, err := x.content()
	if plain {
		e.data = append(e.data, datum{attribute: a, text: text})
	} else {
		x.note(e.line, "the attribute %s is left out, as it has XML for its value", a.name)
	}
	return err
}

// readGraphics takes the first label, and a node's place, from what yEd draws.
func (x *xmlPass) readGraphics(e *xmlElement) error {
	add := func(name string, holds frame.Type, text string) {
		if strings.TrimSpace(text) != "" && !slices.ContainsFunc(e.extras, func(other extra) bool { return other.name == name }) {
			e.extras = append(e.extras, extra{name, holds, text})
		}
	}
	for depth, inLabel := 1, false; depth > 0; {
		if err := x.Next(); err != nil {
			return err
		} else if inLabel {
			add("label", textType, x.Text)
		}
		if inLabel = !x.End && (x.Name == "NodeLabel" || x.Name == "EdgeLabel"); x.End {
			depth--
			continue
		}
		if depth++; x.Name == "Geometry" {
			for _, axis := range [...]string{"x", "y"} {
				text, _ := x.Attr(axis)
				add(axis, floatType, text)
			}
		}
	}
	if x.catalog == nil {
		x.note(e.line, "of yEd's graphics, only the first label and a node's x and y are read", "")
	}
	return nil
}

func (x *xmlPass) emitWithExtras(e *xmlElement) error {
	for _, attr := range e.attrs {
		if attr.Name != "" && attr.Name != "xmlns" && !strings.ContainsAny(attr.Name, ".:") { // as the hints for parsers and for yEd have
			e.extras = append(e.extras, extra{attr.Name, textType, attr.Value})
		}
	}
	for _, other := range e.extras {
		d := declaration{name: other.name, holds: other.holds}
		if other.holds.Base == "" {
			d.form = guessed
		}
		if at := slices.IndexFunc(e.data, func(d datum) bool { return d.name == other.name }); at < 0 {
			a, err := x.attribute(e.line, d)
			if err != nil {
				return err
			}
			e.data = append(e.data, datum{attribute: a, text: other.text})
		} else if e.data[at].text != other.text {
			x.note(e.line, "the %s that is outside the data is left out, as the data has one too", other.name)
		}
	}
	return x.emit(&e.element)
}
