package graphfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/scalar"
	"github.com/graphferry/graphferry/internal/lib/xmlscan"
)

// KeyType is GraphML's type for some values. They are text unless a program that reads and writes that type leaves them as they are.
func KeyType(t frame.Type) string {
	const longDigits = 18
	switch isDecimal := t.Base == frame.Decimal; {
	case t.Depth > 0:
	case t.Base == frame.Bool:
		return "boolean"
	case t.Base == frame.Int, isDecimal && t.Scale == 0 && t.Precision <= longDigits:
		return "long"
	case t.Base == frame.Float, isDecimal && t.Precision <= scalar.FloatDigits:
		return "double"
	case t.Base == frame.Float32:
		return "float"
	}
	return "string"
}

// Gephi takes these attributes for numbers, in any letter case. It or NetworkX has a use of its own for the others.
var (
	gephiNumbers = [...][]string{
		ofNodes: {"x", "y", "z", "xpos", "ypos", "zpos", "size", "r", "g", "b"}, ofEdges: {"weight", "edge weight", "r", "g", "b"},
	}
	reserved = [...][]string{ofNodes: {"label", "nodelabel", "color", "self", "node_for_adding"}, ofEdges: {"label", "edgelabel", "color", "key"}}
)

// isFree reports whether an attribute can be named after its property.
func isFree(m meaning, domain int) bool {
	lower, isNumber := strings.ToLower(m.Property), typeOfKey(KeyType(m.Type)).Base.Numeric()
	if domain == ofNodes && m == shownLabel {
		return true
	}
	return roles[domain][m.Property] == noRole && !slices.Contains(reserved[domain], lower) &&
		(isNumber || !slices.Contains(gephiNumbers[domain], lower))
}

// shownLabel is the property that takes the place of captions.
var shownLabel = meaning{"label", textType}

// document is how the frames of a plan are written. Every process works out the same.
type document struct {
	catalog
	yEd bool
	// keys has the id of each attribute's key, and declarations their text.
	keys         [2]map[meaning]string
	declarations []byte
	notes        []string
}

func domainOf(f frame.Frame) int { return f.Kind.Stage() }

func newDocument(frames []frame.Frame, yEd bool) *document {
	d := &document{catalog: catalog{Format: catalogFormat, Frames: frames}, yEd: yEd}
	d.settle()
	for domain := range domains {
		d.declareAll(domain)
	}
	d.Captions = d.keys[ofNodes][shownLabel] == ""
	return d
}

// declareAll gives each type of a property an attribute, since igraph refuses two keys of one name.
func (d *document) declareAll(domain int) {
	var all []meaning
	types := map[string]int{}
	d.keys[domain], d.Attributes[domain] = map[meaning]string{}, map[string]meaning{}
	for _, f := range d.Frames {
		for _, c := range f.Columns {
			if m := (meaning{c.PropertyName(), c.Type}); c.Role == frame.Value && domainOf(f) == domain && d.keys[domain][m] == "" {
				d.keys[domain][m], all = domains[domain][:1]+strconv.Itoa(len(all)), append(all, m)
				types[m.Property]++
			}
		}
	}
	wanted := make([]string, len(all))
	for i, m := range all {
		if wanted[i] = m.Property; types[m.Property] > 1 && m != shownLabel || !isFree(m, domain) {
			wanted[i] += m.Type.Suffix()
		}
	}
	var renamed []string
	for i, name := range (kit.Naming{Clean: holdable}).Distinct(wanted) {
		d.Attributes[domain][name] = all[i]
		if d.declare(d.keys[domain][all[i]], domains[domain], name, KeyType(all[i].Type)); name != all[i].Property {
			renamed = append(renamed, name)
		}
	}
	if renamed != nil {
		d.notes = append(d.notes, fmt.Sprintf("other programs will show some properties of %ss as %s, as those have several types, "+
			"or names that mean something else there", domains[domain], kit.Some(renamed)))
	}
}

func holdable(name string) string {
	return strings.Map(func(c rune) rune {
		if xmlscan.Forbidden(c) {
			return utf8.RuneError
		}
		return c
	}, name)
}

func (d *document) declare(id, domain, name, typeName string) {
	d.declarations = fmt.Appendf(d.declarations, "<key id=%q for=%q attr.name=\"%s\" attr.type=%q/>\n",
		id, domain, xmlscan.AppendAttr(nil, name), typeName)
}

// inStrings writes the two characters that JSON leaves as they are, and that XML cannot hold.
var inStrings = strings.NewReplacer("\ufffe", `\ufffe`, "\uffff", `\uffff`)

const documentEnd = "</graph>\n</graphml>\n"

// start is the text before the first node.
func (d *document) start() []byte {
	own := &document{}
	own.declare(catalogName, "graph", catalogName, "string")
	own.declare("labels", "node", "labels", "string")
	if own.declare("type", "edge", "label", "string"); d.Captions {
		own.declare("caption", "node", "label", "string")
	}
	namespaces := `xmlns="http://graphml.graphdrawing.org/xmlns"`
	if d.yEd {
		namespaces += ` xmlns:y="http://www.yworks.com/xml/graphml"`
		own.declarations = append(own.declarations,
			"<key id=\"shape\" for=\"node\" yfiles.type=\"nodegraphics\"/>\n<key id=\"line\" for=\"edge\" yfiles.type=\"edgegraphics\"/>\n"...)
	}
	text, _ := json.Marshal(d.catalog) // frames always encode
	return fmt.Appendf(nil, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<graphml %s>\n%s%s<graph edgedefault=\"directed\">\n<data key=%q>%s</data>\n",
		namespaces, own.declarations, d.declarations, catalogName, xmlscan.AppendText(nil, inStrings.Replace(string(text))))
}

// encoder writes the rows of one frame, each as a line.
type encoder struct {
	*document
	frame frame.Frame
	// fields has one for each of data, and then those of the ids and any for the labels.
	fields frame.Fields
	data   []dataField
	ids    []idFields
	// labels is the place in fields of a node's own, or -1. Tag is the text of those that all have, or of the type.
	labels int
	tag    string
	// captions lists the places in fields of what a node may show, the best first.
	captions []int
}

// dataField is the values of one attribute.
type dataField struct {
	opening string
	holds   frame.Type
}

type idFields struct {
	// opening is the text up to the key.
	opening string
	places  []int
}

func (d *document) newEncoder(f frame.Frame) *encoder {
	e := &encoder{document: d, frame: f, labels: -1, tag: joinLabels(f.AsGraph().Common)}
	var ranks []int
	for _, field := range f.Fields() {
		for i := 0; i < len(field.Variants) && field.Role == frame.Value; i++ {
			m := meaning{field.Name, field.Variants[i].Type}
			rank := slices.Index([]string{"label", "name", "title"}, strings.ToLower(m.Property))
			if ranks = append(ranks, rank); rank >= 0 && m.Type == textType {
				e.captions = append(e.captions, len(e.fields))
			}
			e.fields = append(e.fields, frame.Field{Variants: field.Variants[i : i+1]})
			e.data = append(e.data, dataField{`<data key="` + d.keys[domainOf(f)][m] + `">`, m.Type})
		}
	}
	slices.SortStableFunc(e.captions, func(a, b int) int { return ranks[a] - ranks[b] })
	switch f.Kind {
	case frame.Edge:
		e.tag = escape(f.AsGraph().Type, "")
		e.addID(`<edge source="`, f.Source)
		e.addID(`" target="`, f.Target)
	case frame.Vertex:
		e.addID(`<node id="`, frame.End{Frame: f.Name, Columns: f.Key})
	default:
		e.addID(`<node id="`, frame.End{Frame: f.Name})
	}
	if column, listed := f.LabelsColumn(); listed && f.Kind != frame.Edge {
		e.labels = e.addColumn(column.Name)
	}
	return e
}

// addColumn reads a column without its companions, as an edge has none for its ends.
func (e *encoder) addColumn(name string) (place int) {
	at := slices.Index(e.frame.ColumnNames(), name)
	e.fields = append(e.fields, frame.Field{Variants: []frame.Variant{{Type: e.frame.Columns[at].Type, Column: at, Nanos: -1, Zone: -1}}})
	return len(e.fields) - 1
}

func (e *encoder) addID(opening string, of frame.End) {
	id := idFields{opening: string(xmlscan.AppendAttr([]byte(opening), e.prefixOf(frame.Frame{Name: of.Frame})))}
	for _, name := range of.Columns {
		id.places = append(id.places, e.addColumn(name))
	}
	e.ids = append(e.ids, id)
}

func joinLabels[Label any](labels []Label) string {
	var text []byte
	for _, label := range labels {
		name, _ := any(label).(string)
		text = appendEscaped(append(text, ':'), name, ":")
	}
	return string(text)
}

// textOf is a value's text, before XML's escapes.
func textOf(cell kit.Cell, t frame.Type) string {
	if text, is := cell.Text(); is {
		return text
	} else if t.Depth > 0 || t.Base == frame.Point {
		return inStrings.Replace(string(cell.AppendJSON(nil)))
	}
	return string(cell.AppendText(nil))
}

// encode appends a batch. The ids of a table's rows are their numbers, after a serial that no other batch has.
func (e *encoder) encode(buf []byte, rows arrow.RecordBatch, serial string) ([]byte, error) {
	reader, cells := kit.NewReader(e.fields, rows), make([]kit.Cell, len(e.fields))
	afterEnds := fmt.Sprintf(`" label="%s"><data key="type">%s</data>`, xmlscan.AppendAttr(nil, e.tag), xmlscan.AppendText(nil, e.tag))
	for row := range int(rows.NumRows()) {
		if err := reader.Read(row, cells); err != nil {
			return nil, err
		}
		idStart := len(buf) + len(`<node id="`)
		switch buf = e.appendIDs(buf, cells); e.frame.Kind {
		case frame.Edge:
			if buf = e.appendData(append(buf, afterEnds...), cells); e.yEd {
				buf = append(buf, `<data key="line"><y:PolyLineEdge><y:Arrows source="none" target="standard"/><y:EdgeLabel>`...)
				buf = append(xmlscan.AppendText(buf, e.tag), "</y:EdgeLabel></y:PolyLineEdge></data>"...)
			}
			buf = append(buf, "</edge>\n"...)
		case frame.Table:
			buf = strconv.AppendInt(append(buf, serial...), int64(row), 10)
			fallthrough
		default:
			buf = e.appendNode(buf, buf[idStart:], cells)
		}
	}
	return buf, nil
}

func (e *encoder) appendIDs(buf []byte, cells []kit.Cell) []byte {
	var room [64]byte
	for _, id := range e.ids {
		buf = append(buf, id.opening...)
		for i, place := range id.places {
			if i > 0 {
				buf = append(buf, keySeparator...)
			}
			if cell := cells[place]; cell.IsNumber() {
				buf = cell.AppendText(buf)
			} else {
				buf = xmlscan.AppendAttr(buf, string(appendEscaped(room[:0], textOf(cell, e.fields[place].Variants[0].Type), separatorOf(id.places))))
			}
		}
	}
	return buf
}

// appendNode appends what follows its id.
func (e *encoder) appendNode(buf, id []byte, cells []kit.Cell) []byte {
	labels := e.tag
	if e.labels >= 0 && !cells[e.labels].IsNull() {
		labels = joinLabels(cells[e.labels].Value().([]any))
	}
	if buf = append(buf, `">`...); labels != "" {
		buf = append(xmlscan.AppendText(append(buf, `<data key="labels">`...), labels), "</data>"...)
	}
	if e.Captions {
		buf = append(e.appendCaption(append(buf, `<data key="caption">`...), id, cells), "</data>"...)
	}
	if buf = e.appendData(buf, cells); e.yEd {
		buf = append(buf, `<data key="shape"><y:ShapeNode><y:NodeLabel>`...)
		buf = append(e.appendCaption(buf, id, cells), "</y:NodeLabel></y:ShapeNode></data>"...)
	}
	return append(buf, "</node>\n"...)
}

func (e *encoder) appendCaption(buf, id []byte, cells []kit.Cell) []byte {
	text := ""
	for _, place := range e.captions {
		own, _ := cells[place].Text()
		text = cmp.Or(text, own)
	}
	if text == "" {
		return append(buf, id...)
	}
	return xmlscan.AppendText(buf, text)
}

func (e *encoder) appendData(buf []byte, cells []kit.Cell) []byte {
	for i := range e.data {
		cell, d := cells[i], &e.data[i]
		if cell.IsNull() {
			continue
		}
		if buf = append(buf, d.opening...); cell.IsNumber() || cell.IsTime() || d.holds == boolType {
			buf = cell.AppendText(buf)
		} else {
			buf = xmlscan.AppendText(buf, textOf(cell, d.holds))
		}
		buf = append(buf, "</data>"...)
	}
	return buf
}
