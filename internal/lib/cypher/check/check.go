// Package check resolves the names in a query: each variable to its definition, and
// each node and relationship to the frames that it may be in. It keeps Cypher's
// rules of scope and aggregation, and notes labels and properties that nothing has.
package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/cypher/ast"
	"github.com/graphferry/graphferry/internal/lib/cypher/catalog"
)

// Kind is what a pattern has made of a variable.
type Kind string

// The kinds of variable. A Value comes from an expression, and may be anything.
const (
	Value         Kind = "value"
	Node          Kind = "node"
	Relationship  Kind = "relationship"
	Relationships Kind = "list of relationships"
	Nodes         Kind = "list of nodes"
	Path          Kind = "path"
)

// Symbol is one variable, or one value that a projection computes.
type Symbol struct {
	// ID counts the symbols in the order of their definitions, from 1.
	ID   int
	Name string
	Kind Kind
	// Frames are those that a node or relationship may be in.
	Frames []int
}

// Item is an expression and the symbol that holds its value.
type Item struct {
	Expr   ast.Expr
	Symbol *Symbol
}

// Projection is a WITH or RETURN, with its * spelled out.
type Projection struct {
	Items []Item
	// Keys are the items that hold no aggregate, and Aggregates the calls within the others.
	Keys, Aggregates []Item
}

// Info is what checking found out.
type Info struct {
	Graph   *catalog.Graph
	Symbols map[*ast.Variable]*Symbol
	// Frames has those that each node and relationship of a pattern may be in.
	Frames map[*ast.Element][]int
	// Computed has the expressions whose value a projection holds already.
	Computed    map[ast.Expr]*Symbol
	Projections map[*ast.Projection]*Projection
	// Degrees has the edge frames that each outdegree and indegree counts.
	Degrees map[*ast.Call][]int
	Hints   []string
}

type checker struct {
	Info
	symbols int
}

// scope is the variables that an expression sees.
type scope struct {
	names map[string]*Symbol
	outer *scope
	// computed are the expressions that a projection holds. Ungrouped is the scope before it, if that is out of reach.
	computed  []Item
	ungrouped *scope
}

func within(outer *scope) *scope { return &scope{names: map[string]*Symbol{}, outer: outer} }

func (s *scope) find(name string) *Symbol {
	for ; s != nil; s = s.outer {
		if symbol, ok := s.names[name]; ok {
			return symbol
		}
	}
	return nil
}

func (s *scope) visible() map[string]*Symbol {
	if s == nil {
		return map[string]*Symbol{}
	}
	names := s.outer.visible()
	maps.Copy(names, s.names)
	return names
}

// Query checks a query. Its errors are of type [*ast.Error].
func Query(q *ast.Query, graph *catalog.Graph) (_ *Info, err error) {
	defer ast.Catch(&err)
	c := &checker{Info: Info{
		Graph: graph, Symbols: map[*ast.Variable]*Symbol{}, Frames: map[*ast.Element][]int{},
		Computed: map[ast.Expr]*Symbol{}, Projections: map[*ast.Projection]*Projection{}, Degrees: map[*ast.Call][]int{},
	}}
	c.query(q, nil, nil, true)
	return &c.Info, nil
}

// Columns lists what a run of clauses returns.
func (info *Info) Columns(clauses []ast.Clause) (items []Item) {
	switch last := clauses[len(clauses)-1].(type) {
	case *ast.Projection:
		if last.Return {
			items = info.Projections[last].Items
		}
	case *ast.CallProcedure:
		for _, yield := range last.Yields {
			if last.Alone {
				items = append(items, Item{yield.As, info.Symbols[yield.As]})
			}
		}
	}
	return items
}

// query checks a query that sees outer throughout, and imported in a WITH that it starts with.
func (c *checker) query(q *ast.Query, outer, imported *scope, mustReturn bool) {
	var first []string
	for i, clauses := range q.Branches {
		c.clauses(clauses, outer, imported)
		var names []string
		for _, item := range c.Columns(clauses) {
			names = append(names, item.Symbol.Name)
		}
		slices.Sort(names)
		last := clauses[len(clauses)-1]
		switch {
		case names == nil && (mustReturn || len(q.Branches) > 1 && !q.All):
			ast.Refuse(last, ast.BadSyntax, "the query must end with RETURN")
		case i == 0:
			first = names
		case !slices.Equal(names, first):
			ast.Refuse(last, ast.BadName, "each part of a UNION must return the same columns: %q are not %q", names, first)
		}
	}
}

func (c *checker) clauses(clauses []ast.Clause, outer, imported *scope) {
	s := within(outer)
	if first, ok := clauses[0].(*ast.Projection); ok && !first.Return {
		s.names = imported.visible()
	}
	for i, clause := range clauses {
		switch clause := clause.(type) {
		case *ast.Match:
			c.match(clause, s)
		case *ast.Unwind:
			c.expr(clause.List, s)
			c.defineNew(clause.As, Value, s)
		case *ast.CallQuery:
			c.callQuery(clause, s)
		case *ast.CallProcedure:
			c.callProcedure(clause, s)
		case *ast.Projection:
			if clause.Return && i < len(clauses)-1 {
				ast.Refuse(clauses[i+1], ast.BadSyntax, "nothing can follow RETURN: write WITH")
			}
			s = c.projection(clause, s)
		}
	}
}

func (c *checker) callQuery(call *ast.CallQuery, s *scope) {
	switch imports := within(nil); {
	case call.All:
		c.query(call.Query, s, nil, true)
	case call.Scoped:
		for _, v := range call.Imports {
			c.use(v, s)
			imports.names[v.Name] = c.Symbols[v]
		}
		c.query(call.Query, imports, nil, true)
	default:
		c.query(call.Query, nil, s, true)
	}
	for _, item := range c.Columns(call.Query.Branches[0]) {
		if s.find(item.Symbol.Name) != nil {
			ast.Refuse(item.Expr, ast.BadName, "the variable %s is defined already", item.Symbol.Name)
		}
		if s.names[item.Symbol.Name] = item.Symbol; len(call.Query.Branches) > 1 {
			item.Symbol.Kind, item.Symbol.Frames = Value, nil // the other branches may give it anything
		}
	}
}

// callProcedure spells out the columns of a call that stands alone.
func (c *checker) callProcedure(call *ast.CallProcedure, s *scope) {
	procedure, known := c.Graph.Procedure(call.Name)
	if !known {
		var names []string
		for _, p := range c.Graph.Procedures {
			names = append(names, p.Name)
		}
		ast.Refuse(call, ast.Unsupported, "the procedure %s is not supported%s", call.Name, Suggest(call.Name, names))
	}
	columns := procedure.Yields()
	if len(call.Yields) == 0 && !call.Alone {
		ast.Refuse(call, ast.BadSyntax, "within a query, a call must name what it yields: add YIELD %s", strings.Join(columns, ", "))
	} else if len(call.Yields) == 0 {
		for _, name := range columns {
			call.Yields = append(call.Yields, ast.Yield{Column: ast.Name{Span: call.Span, Text: name}, As: &ast.Variable{Span: call.Span, Name: name}})
		}
	}
	for _, arg := range call.Args {
		c.expr(arg, s)
	}
	for _, yield := range call.Yields {
		switch name := yield.Column.Text; {
		case !slices.Contains(columns, name):
			ast.Refuse(yield.Column, ast.BadName, "%s yields %s, but not %s", procedure.Name, strings.Join(columns, ", "), name)
		case name == procedure.Node:
			c.defineNew(yield.As, Node, s)
			c.Symbols[yield.As].Frames = c.Graph.OfKind(frame.Vertex)
		default:
			c.defineNew(yield.As, Value, s)
		}
	}
	c.expr(call.Where, s)
}

func (c *checker) newSymbol(name string, kind Kind) *Symbol {
	c.symbols++
	return &Symbol{ID: c.symbols, Name: name, Kind: kind}
}

func (c *checker) define(v *ast.Variable, kind Kind, s *scope) *Symbol {
	c.Symbols[v] = c.newSymbol(v.Name, kind)
	if v.Name != "" {
		s.names[v.Name] = c.Symbols[v]
	}
	return c.Symbols[v]
}

func (c *checker) defineNew(v *ast.Variable, kind Kind, s *scope) {
	if s.find(v.Name) != nil {
		ast.Refuse(v, ast.BadName, "the variable %s is defined already", v.Name)
	}
	c.define(v, kind, s)
}

// refuseUngrouped explains a variable that an aggregate or DISTINCT has put out of reach.
func refuseUngrouped(v *ast.Variable, s *scope) {
	for ; s != nil; s = s.outer {
		if s.ungrouped.find(v.Name) != nil {
			ast.Refuse(v, ast.BadName, "%s cannot be used beside an aggregate or after DISTINCT, unless it is one of the columns", v.Name)
		}
	}
}

func (c *checker) use(v *ast.Variable, s *scope) {
	if c.Symbols[v] = s.find(v.Name); c.Symbols[v] != nil {
		return
	}
	refuseUngrouped(v, s)
	ast.Refuse(v, ast.BadName, "the variable %s is not defined%s", v.Name, Suggest(v.Name, slices.Collect(maps.Keys(s.visible()))))
}

// Suggest is the end of a message about an unknown name: the nearest known one, or nothing.
func Suggest(name string, known []string) string {
	if near, ok := kit.Nearest(name, known); ok && len(name) > 2 {
		if strings.ContainsAny(near, " -") { // which a query has to write so
			near = "`" + near + "`"
		}
		return fmt.Sprintf(": did you mean %s?", near)
	}
	return ""
}

// DegreeRoutes lists those that an outdegree or indegree counts, from nodes of some frames.
func (info *Info) DegreeRoutes(call *ast.Call, nodes []int) []catalog.Route {
	direction := map[string]ast.Direction{"outdegree": ast.Right, "indegree": ast.Left}[call.Name]
	return catalog.Between(info.Graph.Routes(info.Degrees[call], direction), nodes, info.Graph.OfKind(frame.Vertex))
}

// Hint adds a warning, unless there are many already.
func (info *Info) Hint(at ast.Node, format string, args ...any) {
	const limit = 20
	if hint := at.At().Says(fmt.Sprintf(format, args...)); len(info.Hints) < limit && !slices.Contains(info.Hints, hint) {
		info.Hints = append(info.Hints, hint)
	}
}
