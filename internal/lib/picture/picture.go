// Package picture draws the nodes and relationships in a query's result, as one page that needs no other file and no network.
package picture

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/picture/force"
)

// The limits of a page. docs/pictures.md has them too.
const (
	DefaultNodes = 10_000
	mostNodes    = 50_000
	// A page takes edgesPerNode relationships for each node that it may have, and no fewer than for the default.
	edgesPerNode   = 10
	mostCharacters = 2000
	mostValueBytes = 64 << 20
)

// Options say how a page looks when it opens.
type Options struct {
	// Color, Size and Caption each name a property of nodes or a column of the result, or are empty.
	Color    string `json:"color"`
	Size     string `json:"size"`
	Caption  string `json:"caption"`
	MaxNodes int    `json:"-"`
}

// Check refuses what no result could make right.
func (o Options) Check() error {
	if o.MaxNodes < 2 || o.MaxNodes > mostNodes {
		return frame.Errorf(frame.ErrUsage, "--max-nodes must be from 2 to %s, not %d", humanize.Comma(mostNodes), o.MaxNodes)
	}
	return nil
}

// Picture is a page, and what is on it.
type Picture struct {
	HTML []byte
	// Nodes and Relationships are shown, and came from so many Rows.
	Nodes, Relationships, Rows int64
	// Notes say what the page leaves out, and Hints are the query's.
	Notes, Hints []string
}

// Ask runs a query on some back end.
type Ask func(ctx context.Context, namespace string, query frame.Query) (frame.GraphAnswer, error)

// Draw runs a Cypher query, and reads as much of its result as fits on a page. The same rows give the same page.
func Draw(ctx context.Context, ask Ask, namespace string, query frame.Query, o Options) (Picture, error) {
	if query.Language != frame.Cypher {
		return Picture{}, frame.Errorf(frame.ErrUsage, "a picture shows nodes and relationships, and SQL returns neither: write the query in Cypher")
	}
	if err := o.Check(); err != nil {
		return Picture{}, err
	}
	answer, err := ask(ctx, namespace, query)
	if err != nil {
		return Picture{}, err
	}
	g, err := gather(answer, o.MaxNodes)
	if answer.Close(); err != nil {
		return Picture{}, err
	}
	if len(g.nodes) == 0 {
		return Picture{}, nothingToDraw(answer.Answer, g.rows)
	}
	if err := g.check(o); err != nil {
		return Picture{}, err
	}
	if err := g.place(ctx); err != nil {
		return Picture{}, err
	}
	p := Picture{Nodes: int64(len(g.nodes)), Relationships: int64(len(g.edges)), Rows: g.rows, Notes: g.notes(), Hints: answer.Hints}
	p.HTML, err = render(content{Query: query.Text, Options: o, Notes: p.Notes, Nodes: g.nodes, Edges: g.edges})
	return p, err
}

func nothingToDraw(answer frame.Answer, rows int64) error {
	var hints strings.Builder
	for _, hint := range answer.Hints {
		hints.WriteString("\nHint: " + hint)
	}
	if rows == 0 {
		return frame.Errorf(frame.ErrNotFound, "there is nothing to draw: the query returns no rows%s", &hints)
	}
	return frame.Errorf(frame.ErrUsage, "there is nothing to draw: the query returns %s, with no nodes, relationships or paths. "+
		"Return those whole, as in MATCH (a)-[r]->(b) RETURN a, r, b%s", kit.Some(answer.Columns), &hints)
}

// check refuses an option that names what no node has.
func (g *graph) check(o Options) error {
	isNumber := map[string]bool{}
	var names []string
	for _, n := range g.nodes {
		for _, f := range slices.Concat(n.Properties, n.Columns) {
			if _, known := isNumber[f.Name]; !known {
				names = append(names, f.Name)
			}
			isNumber[f.Name] = isNumber[f.Name] || f.Number
		}
	}
	for _, option := range [][2]string{{"color", o.Color}, {"size", o.Size}, {"caption", o.Caption}} {
		flag, name := option[0], option[1]
		switch number, known := isNumber[name]; {
		case name == "":
		case !known && g.unsteady[name]:
			return frame.Errorf(frame.ErrUsage, "--%s: the column %q has several values for one node. It belongs to the first node of each row", flag, name)
		case !known:
			return fmt.Errorf("--%s: the nodes have %w", flag, kit.Unknown("property or column", name, names))
		case flag == "size" && !number:
			return frame.Errorf(frame.ErrUsage, "--size needs numbers, and no node has one as its %q", name)
		}
	}
	return nil
}

func (g *graph) place(ctx context.Context) error {
	links := make([][2]int, len(g.edges))
	for i, e := range g.edges {
		links[i] = [2]int{e.Source, e.Target}
	}
	places, err := force.Layout(ctx, len(g.nodes), links)
	for i, p := range places {
		g.nodes[i].X, g.nodes[i].Y = int(math.Round(real(p))), int(math.Round(imag(p)))
	}
	return err
}

func (g *graph) notes() (notes []string) {
	if g.full {
		notes = append(notes, fmt.Sprintf("This is only a part of the result: the picture was full at row %s. "+
			"It takes %s nodes and %s relationships: narrow the query down, or raise --max-nodes.",
			humanize.Comma(g.rows), humanize.Comma(int64(g.maxNodes)), humanize.Comma(int64(g.maxEdges))))
	}
	if g.bare > 0 {
		notes = append(notes, fmt.Sprintf("The values of %s nodes and relationships are left out, as those of the others fill %s.",
			humanize.Comma(g.bare), humanize.IBytes(mostValueBytes)))
	}
	if gone := len(g.unread()); gone > 0 {
		notes = append(notes, fmt.Sprintf("Of the relationships' source and target nodes, %s could not be found, and have no label or property here.",
			humanize.Comma(int64(gone))))
	}
	return notes
}
