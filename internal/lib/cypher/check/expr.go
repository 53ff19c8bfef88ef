package check

import (
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/cypher/ast"
	"github.com/graphferry/graphferry/internal/lib/cypher/catalog"
)

// Aggregates are the functions that make one value of many rows.
var Aggregates = []string{"count", "sum", "avg", "min", "max", "collect", "stdev", "stdevp", "percentilecont", "percentiledisc"}

func isAggregate(node ast.Node) bool {
	call, ok := node.(*ast.Call)
	return ok && slices.Contains(Aggregates, call.Name)
}

func (c *checker) expr(e ast.Expr, s *scope) {
	ast.Walk(e, func(node ast.Node) bool {
		if symbol := s.computedAs(node); symbol != nil {
			c.Computed[node] = symbol
			return false
		}
		switch node := node.(type) {
		case *ast.Variable:
			c.use(node, s)
		case *ast.Property:
			c.expr(node.Subject, s)
			if v, ok := node.Subject.(*ast.Variable); ok {
				c.property(c.Symbols[v].Kind, c.Symbols[v].Frames, node.Key)
			}
		case *ast.HasLabels:
			c.expr(node.Subject, s)
			c.labels(node.Labels, "label or type", slices.Concat(c.Graph.Names(false), c.Graph.Names(true)))
		case *ast.Comprehension:
			c.comprehension(node, s)
		case *ast.Subquery:
			c.subquery(node, s)
		case *ast.Call:
			return c.call(node, s)
		default:
			return true
		}
		return false
	})
}

// computedAs finds the symbol that holds an expression, unless an inner scope gives one of its names another meaning.
func (s *scope) computedAs(e ast.Node) *Symbol {
	for holder := s; holder != nil; holder = holder.outer {
		for _, item := range holder.computed {
			if ast.Equal(item.Expr, e) && !ast.Contains(e, func(node ast.Node) bool {
				v, ok := node.(*ast.Variable)
				return ok && s.find(v.Name) != holder.find(v.Name)
			}) {
				return item.Symbol
			}
		}
	}
	return nil
}

// call reports whether the arguments are still to be checked.
func (c *checker) call(call *ast.Call, s *scope) bool {
	switch {
	case isAggregate(call):
		ast.Refuse(call, ast.BadSyntax, "the aggregate %s() can only be in the columns of WITH or RETURN, and not within another", call.Name)
	case call.Distinct:
		ast.Refuse(call, ast.BadSyntax, "%s() is not an aggregate, so it cannot take DISTINCT", call.Name)
	case call.Name != "outdegree" && call.Name != "indegree":
		return true
	case len(call.Args) == 0 || len(call.Args) > 2:
		ast.Refuse(call, ast.BadType, "%s() takes a node and, if wanted, a relationship type", call.Name)
	}
	c.expr(call.Args[0], s)
	c.Degrees[call] = c.Graph.OfKind(frame.Edge)
	if len(call.Args) == 2 {
		name, ok := call.Args[1].(*ast.Variable)
		if !ok {
			ast.Refuse(call.Args[1], ast.BadType, "write the relationship type with no quotes, as in %s(v, KNOWS)", call.Name)
		}
		label := &ast.Labels{Span: name.Span, Name: name.Name}
		c.labels(label, "relationship type", c.Graph.Names(true))
		c.Degrees[call] = c.satisfying(c.Degrees[call], label)
	}
	return false
}

func (c *checker) comprehension(e *ast.Comprehension, s *scope) {
	c.expr(e.List, s)
	c.expr(e.Initial, s)
	inner := within(s)
	c.define(e.Variable, Value, inner)
	if e.Accumulator != nil {
		c.define(e.Accumulator, Value, inner)
	}
	c.expr(e.Where, inner)
	c.expr(e.Result, inner)
}

func (c *checker) subquery(e *ast.Subquery, s *scope) {
	if e.Bare {
		for _, element := range e.Match().Elements() {
			if v := element.Variable; v.Name != "" && s.find(v.Name) == nil {
				ast.Refuse(v, ast.BadName, "a pattern in an expression cannot define %s: write EXISTS { pattern }", v.Name)
			}
		}
	}
	c.query(e.Query, s, nil, e.Name == "collect")
	if e.Name == "collect" && len(c.Columns(e.Query.Branches[0])) != 1 {
		ast.Refuse(e, ast.BadSyntax, "COLLECT must return one column")
	}
}

func (c *checker) property(kind Kind, frames []int, key ast.Name) {
	has := func(index int) bool { _, ok := c.Graph.Field(index, key.Text); return ok }
	if len(frames) > 0 && !slices.ContainsFunc(frames, has) {
		c.Hint(key, "no such %s has the property %s%s", kind, key.Text, Suggest(key.Text, c.Graph.Properties(frames)))
	}
}

func (c *checker) labels(labels *ast.Labels, what string, known []string) {
	ast.Walk(labels, func(node ast.Node) bool {
		if l := node.(*ast.Labels); l.Op == ast.Label && !slices.Contains(known, l.Name) {
			c.Hint(l, "there is no %s %s%s", what, l.Name, Suggest(l.Name, known))
		}
		return true
	})
}

func (c *checker) satisfying(frames []int, labels *ast.Labels) []int {
	return slices.DeleteFunc(slices.Clone(frames), func(i int) bool { return c.Graph.Test(i, labels) == catalog.None })
}
