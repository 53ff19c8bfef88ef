package check

import (
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/cypher/ast"
	"github.com/graphferry/graphferry/internal/lib/cypher/catalog"
)

// candidates has the frames that each variable of one MATCH may be in.
type candidates map[*Symbol][]int

func (c *checker) match(m *ast.Match, s *scope) {
	c.patterns(m, s)
	c.conditions(m, s)
}

// patterns defines the variables of a MATCH, and finds their frames.
func (c *checker) patterns(m *ast.Match, s *scope) {
	frames, earlier := candidates{}, c.symbols
	for _, path := range m.Paths {
		c.path(path, s, frames)
	}
	for _, condition := range ast.Conjuncts(m.Where) {
		if test, ok := condition.(*ast.HasLabels); ok {
			if v, ok := test.Subject.(*ast.Variable); ok {
				frames[s.find(v.Name)] = c.satisfying(frames[s.find(v.Name)], test.Labels)
			}
		}
	}
	for c.narrow(m, frames) {
	}
	for _, element := range m.Elements() {
		symbol := c.Symbols[element.Variable]
		if c.Frames[element] = frames[symbol]; symbol.ID > earlier {
			symbol.Frames = frames[symbol]
		}
	}
}

func (c *checker) conditions(m *ast.Match, s *scope) {
	for _, path := range m.Paths {
		for _, r := range path.Relationships {
			if r.Group != nil {
				inner := within(s)
				for _, e := range r.Group.Elements() {
					inner.names[e.Variable.Name] = c.Symbols[e.Variable]
				}
				delete(inner.names, "")
				c.conditions(r.Group.Match, inner)
			}
		}
	}
	for _, element := range m.Elements() {
		if element.Properties != nil {
			for i, key := range element.Properties.Keys {
				c.property(c.Symbols[element.Variable].Kind, c.Frames[element], key)
				c.expr(element.Properties.Values[i], s)
			}
		}
		c.expr(element.Where, s)
	}
	c.expr(m.Where, s)
}

func (c *checker) path(path *ast.Path, s *scope, frames candidates) {
	if path.Search != ast.EveryPath {
		if len(path.Relationships) != 1 {
			ast.Refuse(path, ast.BadSyntax, "a shortest path takes a pattern of one relationship")
		}
		if length := path.Relationships[0].Length; length != nil && length.Min > 1 {
			ast.Refuse(path.Relationships[0], ast.BadSyntax, "a shortest path's minimum length must be 0 or 1")
		}
		if r := path.Relationships[0]; r.Where != nil || r.Group != nil {
			ast.Refuse(r, ast.Unsupported,
				"a WHERE within a shortest path's relationship is not supported: write all(r IN relationships(p) WHERE …)")
		}
	}
	for _, node := range path.Nodes {
		c.labels(node.Labels, "label", c.Graph.Names(false))
		c.element(node, Node, s, frames)
	}
	for _, r := range path.Relationships {
		c.labels(r.Labels, "relationship type", c.Graph.Names(true))
		switch {
		case r.Group != nil:
			frames[c.define(r.Variable, Relationships, s)] = c.group(r.Group, s)
		case r.Length == nil && path.Search == ast.EveryPath:
			c.element(&r.Element, Relationship, s, frames)
		default:
			c.element(&r.Element, Relationships, s, frames)
		}
	}
	if path.Variable != nil {
		c.defineNew(path.Variable, Path, s)
	}
}

// group defines each variable of a quantified path pattern twice: for within it, and as a list. It returns the edge frames.
func (c *checker) group(g *ast.Group, s *scope) (edges []int) {
	inner := within(nil)
	c.patterns(g.Match, inner)
	for _, list := range g.Lists {
		c.defineNew(list, map[Kind]Kind{Node: Nodes, Relationship: Relationships}[inner.names[list.Name].Kind], s)
	}
	for _, r := range g.Paths[0].Relationships {
		edges = catalog.Union(edges, c.Frames[&r.Element])
	}
	return edges
}

func (c *checker) element(e *ast.Element, kind Kind, s *scope, frames candidates) {
	v := e.Variable
	symbol := s.find(v.Name)
	possible := c.everyFrame(kind, e.Labels)
	switch {
	case symbol == nil:
		refuseUngrouped(v, s)
		symbol = c.define(v, kind, s)
	case kind == Relationships:
		ast.Refuse(v, ast.Unsupported, "reusing the variable %s for a relationship of variable length is not supported", v.Name)
	case symbol.Kind == kind:
		possible = symbol.Frames
	case symbol.Kind != Value:
		ast.Refuse(v, ast.BadType, "%s is a %s, not a %s", v.Name, symbol.Kind, kind)
	}
	if sofar, seen := frames[symbol]; seen {
		possible = sofar
	}
	c.Symbols[v], frames[symbol] = symbol, c.ownCopy(c.satisfying(possible, e.Labels), e.Labels)
}

// everyFrame lists the frames that a new variable could be in. A table has to be asked for by name.
func (c *checker) everyFrame(kind Kind, labels *ast.Labels) []int {
	if kind != Node {
		return c.Graph.OfKind(frame.Edge)
	}
	tables := slices.DeleteFunc(c.Graph.OfKind(frame.Table), func(i int) bool {
		return !slices.Contains(Required(labels), c.Graph.Frames[i].Name)
	})
	return catalog.Union(c.Graph.OfKind(frame.Vertex), tables)
}

// ownCopy picks, in the frame-per-label layout, the frame of a label that the node must have. That frame holds every such node.
func (c *checker) ownCopy(frames []int, labels *ast.Labels) []int {
	for _, label := range Required(labels) {
		for _, own := range frames {
			if f := &c.Graph.Frames[own]; f.Copies && slices.Contains(f.Labels, label) {
				return slices.DeleteFunc(frames, func(i int) bool { return i != own && c.Graph.Frames[i].Copies })
			}
		}
	}
	return frames
}

// Required lists the labels that a label expression cannot do without.
func Required(labels *ast.Labels) (names []string) {
	ast.Walk(labels, func(node ast.Node) bool {
		l := node.(*ast.Labels)
		if l.Op == ast.Label {
			names = append(names, l.Name)
		}
		return l.Op == ast.AllOf
	})
	return names
}

// narrow drops the frames that the frames beside them rule out, and reports whether there were any.
func (c *checker) narrow(m *ast.Match, frames candidates) (narrowed bool) {
	keep := func(symbol *Symbol, possible []int) {
		kept := catalog.Intersect(frames[symbol], possible)
		narrowed = narrowed || len(kept) < len(frames[symbol])
		frames[symbol] = kept
	}
	for _, path := range m.Paths {
		for i, r := range path.Relationships {
			edge, left, right := c.Symbols[r.Variable], c.Symbols[path.Nodes[i].Variable], c.Symbols[path.Nodes[i+1].Variable]
			edges, lefts, rights := c.framesOf(r, frames[edge], frames[left], frames[right])
			if r.Length != nil && r.Length.Min == 0 {
				lefts, rights = catalog.Union(lefts, frames[right]), catalog.Union(rights, frames[left])
			}
			keep(edge, edges)
			keep(left, lefts)
			keep(right, rights)
		}
	}
	return narrowed
}

// framesOf lists those that a relationship and its two nodes can be in, given those that each might be in.
func (c *checker) framesOf(r *ast.Relationship, edges, left, right []int) (_, _, _ []int) {
	routes := c.Graph.Routes(edges, r.Direction)
	switch {
	case r.Group != nil:
		nodes := r.Group.Paths[0].Nodes
		return edges, c.Frames[nodes[0]], c.Frames[nodes[len(nodes)-1]]
	case r.Length != nil:
		return catalog.Sets(onTheWay(routes, left, right))
	}
	return catalog.Sets(catalog.Between(routes, left, right))
}

// onTheWay keeps the routes that are part of some walk from one set of frames to another.
func onTheWay(routes []catalog.Route, from, to []int) []catalog.Route {
	from, to = slices.Clone(from), slices.Clone(to)
	for size := -1; size < len(from)+len(to); {
		size = len(from) + len(to)
		for _, r := range routes {
			if slices.Contains(from, r.Left) && !slices.Contains(from, r.Right) {
				from = append(from, r.Right)
			}
			if slices.Contains(to, r.Right) && !slices.Contains(to, r.Left) {
				to = append(to, r.Left)
			}
		}
	}
	return catalog.Between(routes, from, to)
}
