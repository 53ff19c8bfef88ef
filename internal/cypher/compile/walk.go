package compile

import (
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/cypher/ast"
	"github.com/graphferry/graphferry/internal/cypher/catalog"
	"github.com/graphferry/graphferry/internal/cypher/check"
	"github.com/graphferry/graphferry/internal/cypher/types"
)

// walker compiles a relationship of variable length to a recursive query. Each of
// its rows is a walk so far: the node that it has reached, and what it went through.
type walker struct {
	*matcher
	step
	start, end *ast.Element
	backward   bool
	routes     []catalog.Route
	length     ast.Length
	// table is the recursive query's name; the others are its columns.
	table                  string
	at, ids, edges, passed val
}

func (m *matcher) newWalker(s step) *walker {
	w := &walker{matcher: m, step: s, start: s.left, end: s.right, length: ast.Length{Min: 1, Max: 1}, table: m.name("w")}
	if s.Length != nil {
		w.length = *s.Length
	}
	direction := s.Direction
	if !m.bound(s.left) || m.bound(s.right) && m.scores[m.symbol(s.right)] > m.scores[m.symbol(s.left)] {
		w.start, w.end, w.backward = s.right, s.left, true
		direction = map[ast.Direction]ast.Direction{ast.Left: ast.Right, ast.Right: ast.Left}[direction]
	}
	w.routes = m.Graph.Routes(m.Frames[&s.Element], direction)
	_, _, reached := catalog.Sets(w.routes)
	list := func(item types.Type) val { return val{t: types.ListOf(item), sql: m.name("c")} }
	w.at = m.nodeAt(catalog.Union(reached, m.value(w.start, types.Node).t.Frames), m.name("c"), m.name("c"))
	w.ids = list(types.Of(frame.Int))
	w.edges = list(m.typeOf(&s.Element, types.Relationship))
	w.passed = list(types.Type{Kind: types.Node, Frames: reached, Sites: m.site(s.Relationship)})
	m.applyReady()
	return w
}

// applyReady applies the conditions whose variables are all bound.
func (m *matcher) applyReady() {
	m.testNodes()
	m.pending = slices.DeleteFunc(m.pending, func(condition ast.Expr) bool {
		if !m.ready(condition) {
			return false
		}
		m.r.filter(m.condition(condition, m.r))
		return true
	})
}

func (m *matcher) ready(e ast.Expr) bool {
	return !ast.Contains(e, func(node ast.Node) bool { return callName(node) == "rand" }) &&
		!m.mentions(e, func(s *check.Symbol) bool { _, bound := m.r.lookup(s); return m.own[s] && !bound })
}

// lists are those that a walk has to keep.
func (w *walker) lists() []val {
	switch {
	case w.step.path.Variable != nil:
		return []val{w.ids, w.edges, w.passed}
	case w.Variable.Name != "":
		return []val{w.ids, w.edges}
	}
	return []val{w.ids}
}

func (w *walker) names() []string {
	return each(append(slices.Clone(w.at.parts), w.lists()...), w.whole)
}

// first is the walk that has yet to leave its start.
func (w *walker) first(start val) []string {
	return append([]string{w.part(start, "k"), w.part(start, "f")}, each(w.lists(), func(list val) string { return "[]::" + w.sqlType(list.t) })...)
}

// extend joins each walk to the relationships that it may go on by. It returns
// those rows, the node that each reaches, and what each adds to the lists.
// The conditions on each step may use the variables of outer.
func (w *walker) extend(outer *rows, usable func(ast.Expr, *check.Symbol) bool) (next *rows, reached val, items []string) {
	next = inside(outer)
	next.from = w.table
	h := w.scanEdges(next, w.edges.t.Item(), w.routes)
	next.filter(w.sameNode(w.at, h.left))
	if w.length.Max != ast.Unbounded {
		next.filter(f("len(%s) < %d", w.ids.sql, w.length.Max))
	}
	node := val{t: w.passed.t.Item(), parts: h.right.parts}
	if len(w.readParts(node.t)) > 0 {
		node = w.scanNodes(next, node.t)
		next.filter(w.sameNode(node, h.right))
	}
	own := w.symbol(&w.Element)
	next.vars[own.ID] = h.edge
	for _, test := range propertyTests(&w.Element) {
		if !usable(test, own) {
			ast.Refuse(test, ast.Unsupported, "a property of a relationship of variable length cannot depend on this variable")
		}
		next.filter(w.condition(test, next))
	}
	for _, condition := range w.pending {
		if each, ofNodes, ok := w.perStep(condition); ok && usable(each.Where, w.Symbols[each.Variable]) {
			next.vars[w.Symbols[each.Variable].ID] = map[bool]val{true: node, false: h.edge}[ofNodes]
			next.filter(w.condition(each.Where, next) + map[string]string{"all": " IS TRUE", "none": " IS FALSE"}[each.Name])
		}
	}
	return next, h.right, []string{w.part(h.edge, "id"), w.whole(h.edge), w.whole(node)}[:len(w.lists())]
}

// perStep recognizes all() and none() over the walk's relationships or nodes, which can be tested step by step.
func (w *walker) perStep(condition ast.Expr) (each *ast.Comprehension, ofNodes, ok bool) {
	each, ok = condition.(*ast.Comprehension)
	if !ok || each.Name != "all" && each.Name != "none" {
		return nil, false, false
	}
	list, want, function := each.List, w.Variable, callName(each.List)
	if (function == "nodes" || function == "relationships") && len(list.(*ast.Call).Args) == 1 {
		list, want = list.(*ast.Call).Args[0], w.step.path.Variable
	}
	v, isVariable := list.(*ast.Variable)
	return each, function == "nodes", isVariable && want != nil && w.Symbols[v] == w.Symbols[want]
}

func (w *walker) appended(items []string) []string {
	longer := make([]string, len(items))
	for i, list := range w.lists() {
		longer[i] = f("list_append(%s, %s)", list.sql, items[i])
	}
	return longer
}

// finish binds the variables of a walk, in the order in which the pattern is written.
func (w *walker) finish() {
	w.r.filter(f("len(%s) >= %d", w.ids.sql, w.length.Min))
	edges, nodes := w.edges, w.passed
	if w.backward {
		edges.sql = "list_reverse(" + edges.sql + ")"
		t, lists := w.unify([]val{nodes, w.list([]val{w.value(w.start, types.Node)})})
		nodes = val{t: t, sql: f("list_concat(list_reverse(%s), %s)[2:]", lists[0], lists[1])}
	}
	if len(w.lists()) > 1 {
		w.r.vars[w.symbol(&w.Element).ID] = edges
	}
	if len(w.lists()) > 2 {
		w.walks[w.Relationship] = w.keep(nodes)
	}
	w.arrive(w.end, w.at)
}

// walk finds every walk that uses no relationship twice. Each carries the row that it started from.
func (m *matcher) walk(s step) {
	defer m.within(s)()
	w, carried := m.newWalker(s), m.columns()
	first := w.first(m.value(w.start, types.Node))
	carried.carry(m.r)
	next, reached, items := w.extend(m.r, func(e ast.Expr, own *check.Symbol) bool {
		m.r.vars[own.ID] = null
		defer delete(m.r.vars, own.ID)
		return m.ready(e) && !needsSubquery(e)
	})
	next.filter(f("NOT list_contains(%s, %s)", w.ids.sql, items[0]))
	m.r.become(f("WITH RECURSIVE %s(%s) AS (%s UNION ALL %s) SELECT * FROM %[1]s", w.table, commas(slices.Concat(carried.names, w.names())),
		m.r.query(slices.Concat(carried.list, first)...),
		next.query(slices.Concat(carried.names, each(reached.parts, m.whole), w.appended(items))...)))
	m.take(w.ids, m.Frames[&s.Element])
	w.finish()
}

// shortest searches breadth first, once from each start, until it has found all of that start's ends.
func (m *matcher) shortest(s step) {
	defer m.within(s.path)()
	w, pairs := m.newWalker(s), m.name("w")
	w.refuseOtherConditions()
	carried := m.columns()
	start, end := m.value(w.start, types.Node), m.value(w.end, types.Node)
	startKey := m.part(start, "k")
	if w.length.Min > 0 {
		startKey = choose(m.sameNode(start, end), m.fail("a shortest path cannot start and end at the same node: add a condition that they differ, or let its length start at 0"), startKey)
	}
	from := each([]string{startKey, m.part(start, "f")}, carried.add)
	to := each([]string{m.part(end, "k"), m.part(end, "f")}, carried.add)
	carried.carry(m.r)
	origin := []string{m.name("c"), m.name("c")}

	next, reached, items := w.extend(nil, w.selfContained)
	seen := func(origin, node []string) string {
		return f("EXISTS (SELECT 1 FROM recurring.%s seen(a, b, c, d) WHERE seen.a = %s AND seen.b = %s AND seen.c = %s AND seen.d = %s)", w.table, origin[0], origin[1], node[0], node[1])
	}
	place := each(reached.parts, m.whole)
	next.filter("NOT "+seen(origin, place),
		f("EXISTS (SELECT 1 FROM %s WHERE %s = %s AND %s = %s AND NOT %s)", pairs, from[0], origin[0], from[1], origin[1], seen(from, to)))
	longer, grouping := w.appended(items), ""
	if s.path.Search == ast.ShortestPath {
		longer, grouping = each(longer, func(list string) string { return "first(" + list + ")" }), " GROUP BY 1, 2, 3, 4"
	}
	seeds := f("SELECT %s FROM (SELECT DISTINCT %s FROM %s)", commas(slices.Concat(from, w.first(m.nodeAt(nil, from[0], from[1])))), commas(from), pairs)
	m.r.become(f("WITH RECURSIVE %s AS MATERIALIZED (%s), %s(%s) AS (%s UNION ALL %s%s) SELECT * FROM %[1]s JOIN %[3]s ON %[8]s = %[9]s AND %[10]s = %[11]s",
		pairs, m.r.query(carried.list...), w.table, commas(slices.Concat(origin, w.names())),
		seeds, next.query(slices.Concat(origin, place, longer)...), grouping, from[0], origin[0], from[1], origin[1]))
	w.finish()
}

// selfContained reports whether a condition on a step needs nothing but the step.
func (w *walker) selfContained(e ast.Expr, own *check.Symbol) bool {
	return !needsSubquery(e) && !w.mentions(e, func(s *check.Symbol) bool { _, bound := w.r.lookup(s); return s != own && (bound || w.own[s]) })
}

// refuseOtherConditions refuses those that Neo4j would meet by looking for a longer path.
func (w *walker) refuseOtherConditions() {
	for _, condition := range w.pending {
		each, _, ok := w.perStep(condition)
		if ok && w.selfContained(each.Where, w.Symbols[each.Variable]) || !w.mentions(condition, func(s *check.Symbol) bool {
			return s == w.symbol(&w.Element) || s == w.Symbols[w.step.path.Variable]
		}) {
			continue
		}
		if callName(condition) == "IS NOT NULL" {
			if _, bare := condition.(*ast.Call).Args[0].(*ast.Variable); bare {
				continue
			}
		}
		ast.Refuse(condition, ast.Unsupported, "a condition on a shortest path must be all() or none() over its nodes or relationships, and use no other variable: "+
			"to filter the paths once they are found, put it after WITH")
	}
}
