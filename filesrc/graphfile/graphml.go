package graphfile

import (
	"cmp"
	"context"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/xmlscan"
)

// GraphML is a file of GraphML, as a source and a target. It is safe for concurrent use.
type GraphML struct{ *File }

// OpenGraphML neither needs the file nor creates it.
func OpenGraphML(c Config) (*GraphML, error) {
	f, err := open(c, "graphml")
	if err != nil {
		return nil, err
	}
	f.newFormat = func(ctx context.Context) (format, error) {
		g := &graphML{config: c, keys: map[string][]*key{}}
		return g, g.borrowCatalog(ctx)
	}
	return &GraphML{f}, nil
}

// graphML is the format.
type graphML struct {
	knowledge
	config Config
	// keys are by id, and in the file's order. Those up to the offset keysEnd are known.
	keys     map[string][]*key
	keyOrder []*key
	keysEnd  int64
	// mixed says that some edges have a direction, and some have none.
	mixed bool

	// What follows is found anew in each try at a survey.
	graphs  []graph
	columns [2]columns
}

// graph is what holds for the edges in a graph element.
type graph struct {
	id       string
	directed bool
	// Of one at the top of the file: its place among those, and the elements that are open in it. Of any other: the node that has it.
	place  int
	open   []string
	parent string
}

func (g *graphML) borrowCatalog(ctx context.Context) error {
	if g.config.Like == "" {
		return nil
	}
	original, err := OpenGraphML(Config{Path: g.config.Like, Env: g.config.Env, Anonymous: g.config.Anonymous, TempDir: g.config.TempDir})
	if err != nil {
		return err
	}
	defer original.Close()
	s, err := original.survey(ctx)
	if err != nil {
		return err
	} else if s.catalog == nil {
		return frame.Errorf(frame.ErrUsage, "the option like names %s, which graphferry did not write", original.shown)
	}
	g.catalog, g.labelled = s.catalog, true
	return nil
}

// xmlPass is a pass over GraphML.
type xmlPass struct {
	*graphML
	*pass
	*xmlscan.Scanner
	identifier *identifier
	// tops counts the graphs at the top of the file so far, and taken those that were read.
	tops, taken int
	// lateKeys says that a key came after a graph. Directions says whether there were edges without one, and with one.
	lateKeys   bool
	directions [2]bool
	// nested has the element in hand at each depth of graphs, and held the bytes of those that are not the innermost.
	nested []*xmlElement
	depth  int
	held   int64
}

func (g *graphML) read(p *pass) (err error) {
	x := &xmlPass{graphML: g, pass: p, identifier: newIdentifier(&g.knowledge)}
	if p.at.Offset == 0 {
		err = x.begin()
	} else {
		top := g.graphs[p.at.Within]
		x.Scanner, x.tops = xmlscan.Within(p.text, p.at.Offset, p.at.Line, top.open...), top.place+1
		err = x.readGraph(top)
	}
	for err == nil {
		if err = x.nextTag(); err != nil || x.End {
			break
		}
		switch x.Name {
		case "key":
			err = x.readKey()
		case "graph":
			err = x.readTop()
		default:
			err = x.readOther()
		}
	}
	if err != nil {
		return err
	}
	return x.finish()
}

var declaredEncoding = regexp.MustCompile(`^<\?xml[^>]*\sencoding\s*=\s*["']([^"']*)`)

// begin goes to the tag that opens the document.
func (x *xmlPass) begin() error {
	head, err := peek(x.text)
	if err != nil {
		return err
	} else if !x.settled {
		x.graphs, x.columns = nil, [2]columns{}
		if err := x.learnEncoding(head); err != nil {
			return err
		}
	}
	if !strings.HasPrefix(head, "<") && head != "" {
		return badData(0, "it is not GraphML, as it starts with %s", value.Brief(head[:min(len(head), 20)]))
	}
	x.Scanner = xmlscan.New(x.text)
	switch err := x.Next(); {
	case errors.Is(err, io.EOF):
		return badData(0, "it is empty")
	case err == nil && x.Name != "graphml":
		return x.Errorf("it is not GraphML, but XML of the kind %s. Export the graph as GraphML", value.Brief(x.Name))
	default:
		return err
	}
}

func (x *xmlPass) learnEncoding(head string) (err error) {
	name := ""
	switch m := declaredEncoding.FindStringSubmatch(head); {
	case x.encoding != nil || x.config.Encoding != "":
	case strings.HasPrefix(head, "<\x00"):
		name = "utf-16le"
	case strings.HasPrefix(head, "\x00<"):
		name = "utf-16be"
	case m != nil && !strings.HasPrefix(strings.ToLower(m[1]), "utf") && !strings.HasSuffix(strings.ToLower(m[1]), "ascii"):
		name = m[1] // a UTF is one that has been read already
	}
	if name == "" {
		return nil
	} else if x.encoding, err = encodingNamed(name); err != nil {
		return badData(1, "%s: name one with an option such as ?encoding=windows-1252", err)
	}
	return errAgain
}

// nextTag goes to the next tag, where no text is to come before it.
func (x *xmlPass) nextTag() error {
	err := x.Next()
	if !x.settled && strings.TrimSpace(x.Text) != "" {
		x.note(x.Line(), "text outside the data is left out", "")
	}
	return err
}

func (x *xmlPass) finish() error {
	if err := x.Next(); err == nil {
		return x.Errorf("more follows the end of the GraphML: give each document a file")
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	switch {
	case x.settled:
		return nil
	case x.lateKeys:
		return errAgain
	case x.tops == 0:
		return badData(0, "it has no graph")
	case x.taken == 0:
		return badUsage("it has no graph %s: choose one of %s", value.Brief(x.config.Graph), x.graphNames())
	}
	x.identifier.finish()
	return x.checkChosen()
}

func (g *graphML) graphNames() string {
	var names []string
	for _, top := range g.graphs {
		names = append(names, cmp.Or(top.id, strconv.Itoa(top.place+1)))
	}
	return kit.Some(names)
}

func (x *xmlPass) graphAtTag() graph {
	id, _ := x.Attr("id")
	edges, _ := x.Attr("edgedefault")
	return graph{id: id, directed: edges != "undirected"}
}

func (x *xmlPass) readTop() error {
	top := x.graphAtTag()
	if top.place, top.open = x.tops, x.Open(); top.place == maxFrames {
		return tooMany(x.Line(), maxFrames, "graphs")
	} else if !x.settled {
		top.id = strings.Clone(top.id)
		x.graphs = append(x.graphs, top)
	}
	switch x.tops++; {
	case x.config.Graph == "" && x.tops > 1:
		return badUsage("it has several graphs, such as %s: choose one with the option graph=ID or graph=NUMBER, or join them with graph=all",
			x.graphNames())
	case !slices.Contains([]string{"", "all", top.id, strconv.Itoa(x.tops)}, x.config.Graph):
		x.note(x.Line(), "a graph that was not chosen is left out", "")
		return x.Skip()
	}
	x.taken++
	return x.readGraph(top)
}

// readGraph reads what is within a graph element.
func (x *xmlPass) readGraph(g graph) (err error) {
	for err == nil {
		if err = x.nextTag(); err != nil || x.End {
			break
		} else if x.depth == 0 {
			x.setMark(x.Offset(), x.Line(), g.place)
		}
		switch x.Name {
		case "node":
			err = x.readNode(g)
		case "edge":
			err = x.readEdge(g)
		case "hyperedge":
			err = x.readHyperedge()
		case "key":
			err = x.readKey()
		default:
			err = x.readOther()
		}
	}
	return err
}

// readOther reads an element that is of no node or edge.
func (x *xmlPass) readOther() error {
	if x.settled {
		return x.Skip()
	} else if x.Name != "data" {
		return x.leaveOut()
	}
	id, _ := x.Attr("key")
	line, k := x.Line(), &key{name: id}
	if declared := x.keys[id]; declared != nil {
		k = declared[0]
	}
	text, plain, err := x.content()
	switch {
	case err != nil || k.graphics || plain && strings.TrimSpace(text) == "":
	case k.name != catalogName:
		x.note(line, "the graph's own attribute %s is left out", k.name)
	case x.catalog == nil:
		if x.catalog, err = parseCatalog(text); err == nil {
			x.labelled, err = true, errAgain
		}
	}
	return err
}

func (x *xmlPass) leaveOut() error {
	x.note(x.Line(), "the element %s is left out", x.Name)
	return x.Skip()
}

// content reads to the end of the element. Plain says that it had only text.
func (x *xmlPass) content() (text string, plain bool, err error) {
	if err = x.Next(); err != nil || x.End {
		return x.Text, true, err
	}
	for err == nil && !x.End {
		if err = x.Skip(); err == nil {
			err = x.Next()
		}
	}
	return "", false, err
}
