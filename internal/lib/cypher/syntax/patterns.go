package syntax

import (
	"cmp"
	"slices"

	"github.com/graphferry/graphferry/internal/lib/cypher/ast"
)

func (p *patterns) tree() *ast.Match {
	m, nodes := &ast.Match{Span: p.At()}, 0
	var conditions []ast.Expr
	for _, rule := range p.Paths {
		variable := rule.Variable.variable()
		for len(rule.Factors) == 1 && rule.Factors[0].Group != nil && rule.Factors[0].Group.Quantifier == nil { // a path in brackets
			inner := rule.Factors[0].Group
			rule, conditions = inner.Path, append(conditions, ast.Conjuncts(inner.Where.tree())...)
		}
		path := rule.tree()
		path.Variable = variable
		m.Paths, nodes = append(m.Paths, path), nodes+len(path.Nodes)
	}
	limitChain(p, nodes, "nodes")
	if m.Where = p.Where.tree(); conditions != nil {
		m.Where = join(p, "AND", append(conditions, ast.Conjuncts(m.Where)...))
	}
	return m
}

func (p *path) tree() *ast.Path {
	if p.Shortest != nil {
		result := p.Shortest.Chain.tree()
		if result.Span, result.Search = p.At(), ast.ShortestPath; p.Shortest.All {
			result.Search = ast.AllShortestPaths
		}
		return result
	}
	limitChain(p, len(p.Factors), "patterns")
	result := &ast.Path{Span: p.At()}
	// A quantified path pattern stands where a relationship does. The nodes beside it need not be written.
	closeWithNode := func() {
		if len(result.Nodes) == len(result.Relationships) {
			result.Nodes = append(result.Nodes, unnamed(p.At()))
		}
	}
	for _, factor := range p.Factors {
		if factor.Group != nil {
			closeWithNode()
			result.Relationships = append(result.Relationships, factor.Group.tree())
			continue
		}
		if len(result.Nodes) > len(result.Relationships) {
			ast.Refuse(factor.Chain, ast.BadSyntax, "two nodes need a relationship or a comma between them")
		}
		chain := factor.Chain.tree()
		result.Nodes, result.Relationships = append(result.Nodes, chain.Nodes...), append(result.Relationships, chain.Relationships...)
	}
	closeWithNode()
	return result
}

func unnamed(at ast.Span) *ast.Element {
	return &ast.Element{Span: at, Variable: &ast.Variable{Span: at}}
}

func (g *group) tree() *ast.Relationship {
	if g.Quantifier == nil {
		ast.Refuse(g, ast.BadSyntax, "a path in brackets needs a quantifier, such as + or {1,3}, to be part of a longer one")
	}
	path := g.Path.tree()
	varies := slices.ContainsFunc(path.Relationships, func(r *ast.Relationship) bool { return r.Length != nil })
	if len(path.Relationships) == 0 || varies {
		ast.Refuse(g, ast.BadSyntax, "a quantified path pattern repeats a path of fixed length, with a relationship in it")
	}
	return repeated(g.At(), path, g.Where.tree(), g.Quantifier.tree())
}

func repeated(at ast.Span, path *ast.Path, where ast.Expr, times *ast.Length) *ast.Relationship {
	group := &ast.Group{Match: &ast.Match{Span: at, Paths: []*ast.Path{path}, Where: where}}
	for _, e := range path.Elements() {
		if name := e.Variable.Name; name != "" && !slices.ContainsFunc(group.Lists, func(v *ast.Variable) bool { return v.Name == name }) {
			group.Lists = append(group.Lists, new(*e.Variable))
		}
	}
	return &ast.Relationship{Element: *unnamed(at), Direction: path.Relationships[0].Direction, Length: times, Group: group}
}

func (c *chain) tree() *ast.Path {
	limitChain(c, len(c.Steps), "relationships")
	result := &ast.Path{Span: c.At(), Nodes: []*ast.Element{c.First.tree()}}
	for _, s := range c.Steps {
		result.Nodes = append(result.Nodes, s.Node.tree())
		result.Relationships = append(result.Relationships, s.Relationship.tree())
	}
	return result
}

func (n *node) tree() *ast.Element {
	return &ast.Element{
		Span: n.At(), Variable: cmp.Or(n.Variable.variable(), &ast.Variable{Span: n.At()}),
		Labels: n.Labels.tree(), Properties: n.Properties.tree(), Where: n.Where.tree(),
	}
}

func (r *relationship) tree() *ast.Relationship {
	result := &ast.Relationship{Element: *(&node{r.place, r.Variable, r.Types, r.Properties, r.Where}).tree()}
	switch {
	case r.Right && !r.Left:
		result.Direction = ast.Right
	case r.Left && !r.Right:
		result.Direction = ast.Left
	}
	switch q := r.Quantifier; {
	case r.Hops != nil && (q != nil || r.Where != nil):
		ast.Refuse(r, ast.BadSyntax, "a relationship of variable length takes no WHERE and no quantifier")
	case r.Hops != nil:
		result.Length = length(r.Hops, cmp.Or(r.Hops.Min, "1"), r.Hops.Max, r.Hops.Min != "" && !r.Hops.Range)
	case q != nil && r.Where != nil:
		hop := &ast.Path{Span: r.At(), Nodes: []*ast.Element{unnamed(r.At()), unnamed(r.At())}, Relationships: []*ast.Relationship{result}}
		return repeated(r.At(), hop, nil, q.tree())
	case q != nil:
		result.Length = q.tree()
	}
	return result
}

func (q *quantifier) tree() *ast.Length {
	if q.Sign == "+" {
		return length(q, "1", "", false)
	}
	times := length(q, cmp.Or(q.Min, "0"), q.Max, q.Min != "" && !q.Range)
	if times.Max != ast.Unbounded && times.Min > times.Max {
		ast.Refuse(q, ast.BadSyntax, "a quantifier must have its smaller count first: write {%d,%d}", times.Max, times.Min)
	}
	return times
}

func length(at ast.Node, least, most string, exact bool) *ast.Length {
	result := &ast.Length{Min: integer(at, least), Max: ast.Unbounded}
	if exact {
		result.Max = result.Min
	} else if most != "" {
		result.Max = integer(at, most)
	}
	return result
}

func (l *labels) tree() *ast.Labels {
	if l == nil {
		return nil
	}
	result := l.Choice.tree()
	if result.Op == ast.Label { // keep the name's own span, and give the whole one its colon
		return &ast.Labels{Span: l.At(), Op: ast.AllOf, Operands: []*ast.Labels{result}}
	}
	result.Span = l.At()
	return result
}

func (c *labelChoice) tree() *ast.Labels {
	return joinLabels(c, ast.OneOf, trees(c.Options, func(set *labelSet) *ast.Labels {
		return joinLabels(set, ast.AllOf, trees(set.Terms, (*labelTerm).tree))
	}))
}

func joinLabels(at ast.Node, op ast.LabelOp, operands []*ast.Labels) *ast.Labels {
	if len(operands) == 1 {
		return operands[0]
	}
	return &ast.Labels{Span: at.At(), Op: op, Operands: operands}
}

func (t *labelTerm) tree() *ast.Labels {
	result := &ast.Labels{Span: t.At(), Op: ast.AnyLabel}
	if t.Name != nil {
		result = &ast.Labels{Span: t.Name.At(), Op: ast.Label, Name: t.Name.tree().Text}
	} else if t.Group != nil {
		result = t.Group.tree()
	}
	if len(t.Nots)%2 == 1 {
		return &ast.Labels{Span: t.At(), Op: ast.NotLabel, Operands: []*ast.Labels{result}}
	}
	return result
}
