package compile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/graphferry/graphferry/internal/lib/cypher/ast"
	"github.com/graphferry/graphferry/internal/lib/cypher/catalog"
	"github.com/graphferry/graphferry/internal/lib/cypher/check"
	"github.com/graphferry/graphferry/internal/lib/cypher/types"
)

// A subquery runs once, for all the rows around it together. It starts from a table of the different
// values that those give it, and its result is joined back to them. So its steps are planned like any others.

// link joins the result of a subquery to the rows around it.
type link struct {
	outer, start *rows
	// keys are what tells the outer rows apart for the subquery, whose rows have the same in their originVar.
	keys []string
	// ends are the outer nodes of a subquery that finds them itself.
	ends []*check.Symbol
}

func tupleOf(columns []string) val { return val{parts: append([]val{}, each(columns, integer)...)} }

// originKeys are the columns that tell which of the outer rows a subquery's row is for.
func (r *rows) originKeys() []string {
	return each(r.vars[originVar].parts, func(v val) string { return v.sql })
}

func sameKeys(a, b []string) string {
	same := make([]string, len(a))
	for i := range same {
		same[i] = f("(%s IS NOT DISTINCT FROM %s)", a[i], b[i])
	}
	return and(same...)
}

// identity lists SQL that is the same in two rows only if a value is.
func (c *compiler) identity(v val) (keys []string) {
	switch {
	case v.constant != nil:
	case v.shared != nil:
		return []string{v.shared.place}
	case v.t.Is(types.Node, types.Relationship):
		return c.groupKeys(v)
	default:
		rewrite(v, func(sql string) string { keys = append(keys, sql); return sql })
	}
	return keys
}

func (c *compiler) outsideLambdas() {
	if c.lambdas > 0 {
		c.refuse(ast.Unsupported, "a pattern or other lookup in the graph within reduce() is not supported")
	}
}

func (c *compiler) link(outer *rows, subquery ast.Node) *link {
	c.outsideLambdas()
	l := &link{outer: outer, start: oneRow()}
	if l.ends = c.endsOfHop(outer, subquery); l.ends != nil {
		return l
	}
	for _, id := range slices.Sorted(maps.Keys(c.symbolsIn(subquery))) {
		if v, imported := outer.vars[id]; imported {
			l.start.vars[id], l.keys = v, append(l.keys, c.identity(v)...)
		}
	}
	if isRandom(subquery) { // which draws anew for each row
		l.keys = append(l.keys, c.name("c"))
		outer.become(outer.query("*", "row_number() OVER () AS "+l.keys[len(l.keys)-1]))
	}
	if l.keys == nil { // all that it imports is constant
		return l
	}
	c.store(outer)
	cs := c.columns()
	l.start.vars[originVar] = tupleOf(l.keys)
	cs.carry(l.start)
	l.start.become(outer.query(f("DISTINCT ON (%s) %s", commas(l.keys), commas(cs.list))))
	l.start.size = outer.size
	c.store(l.start)
	l.start.start = l.start.clone()
	return l
}

// endsOfHop finds the outer nodes of a subquery that is one relationship, and needs nothing else from around it.
// That is joined like a table of edges, so the outer rows need not be stored, however many they are.
func (c *compiler) endsOfHop(outer *rows, subquery ast.Node) (ends []*check.Symbol) {
	if q, ok := subquery.(*ast.Query); ok && len(q.Branches) == 1 && len(q.Branches[0]) == 1 {
		if m, ok := q.Branches[0][0].(*ast.Match); ok && !m.Optional {
			subquery = m
		}
	}
	m, ok := subquery.(*ast.Match)
	if !ok || len(m.Paths) > 1 || len(m.Paths[0].Relationships) != 1 || walks(m.Paths[0]) || isRandom(m) || c.needsSubquery(m) {
		return nil
	}
	for _, node := range m.Paths[0].Nodes {
		if symbol := c.Symbols[node.Variable]; outer.vars[symbol.ID].t.Is(types.Node) && !slices.Contains(ends, symbol) {
			ends = append(ends, symbol)
		}
	}
	if c.mentions(m, func(s *check.Symbol) bool {
		_, imported := outer.vars[s.ID]
		return imported && !slices.Contains(ends, s)
	}) {
		return nil
	}
	return ends
}

func walks(p *ast.Path) bool {
	return p.Search != ast.EveryPath || slices.ContainsFunc(p.Relationships, func(r *ast.Relationship) bool { return r.Length != nil })
}

// sequel is what follows the subquery, which wants some of its variables.
func (l *link) sequel(wanted symbolSet, asSet bool) sequel {
	needs := symbolSet{}
	maps.Copy(needs, wanted)
	for _, end := range l.ends {
		needs[end.ID] = true
	}
	return sequel{needs: needs, asSet: asSet && l.ends == nil}
}

// tie makes a subquery's result ready to be joined, if it has found the outer nodes itself.
func (c *compiler) tie(l *link, inner *rows) {
	if l.ends == nil {
		return
	}
	few := c.storeIfFew(l.outer)
	var keys []string
	for _, end := range l.ends {
		own, outer := inner.vars[end.ID], l.outer.vars[end.ID]
		if c.refuseCopies(catalog.Union(own.t.Frames, outer.t.Frames)); few {
			inner.filter(f("%s IN (%s)", c.part(own, "k"), l.outer.query(c.part(outer, "k"))))
		}
		keys, l.keys = append(keys, c.part(own, "k"), c.part(own, "f")), append(l.keys, c.part(outer, "k"), c.part(outer, "f"))
	}
	inner.vars[originVar] = tupleOf(keys)
}

// result selects variables of a subquery, and gives the condition that joins them to the outer rows.
func (c *compiler) result(l *link, inner *rows, symbols symbolSet) (query, condition string) {
	c.tie(l, inner)
	inner.keepOnly(symbols)
	cs := c.columns()
	cs.carry(inner)
	return inner.query(cs.list...), sameKeys(l.keys, inner.originKeys())
}

// summary joins an aggregate of a subquery's rows to the outer rows. It is null where there are none.
func (c *compiler) summary(l *link, inner *rows, aggregate string) string {
	c.tie(l, inner)
	cs := c.columns()
	keys, column := each(inner.originKeys(), cs.add), cs.add(aggregate)
	l.outer.leftJoin(inner.query(cs.list...)+" GROUP BY ALL", sameKeys(l.keys, keys))
	return column
}

func (c *compiler) optionalMatch(m *ast.Match, r *rows, after sequel) {
	l := c.link(r, m)
	found, own := l.start.clone(), c.symbolsIn(m)
	maps.DeleteFunc(own, func(id int, _ bool) bool { _, earlier := r.vars[id]; return earlier || !after.needs[id] })
	c.match(m, found, l.sequel(own, after.asSet))
	for id := range own {
		if v, ok := found.vars[id]; ok {
			found.vars[id] = nullable(v)
		}
	}
	query, condition := c.result(l, found, own)
	r.keepOnly(after.needs)
	r.leftJoin(query, condition)
	r.adopt(found, l)
}

// adopt takes the variables of a subquery whose rows have been joined.
func (r *rows) adopt(inner *rows, l *link) {
	delete(inner.vars, originVar)
	maps.Copy(r.vars, inner.vars)
	each := inner.size / max(1, l.start.size)
	if l.ends != nil {
		each = 1
	}
	r.size, r.gathered = r.size*max(1, each), false
}

// callQuery joins each row to those that a subquery gives for it.
func (c *compiler) callQuery(call *ast.CallQuery, r *rows) {
	if r.from != "" {
		c.number(r) // so that the subquery's rows for one row stay together
	}
	l := c.link(r, call.Query)
	inner, items := c.query(call.Query, l.start, sequel{})
	query, condition := c.result(l, inner, symbolsOf(items))
	r.join(query)
	r.filter(condition)
	r.order = append(r.order, inner.order...)
	r.adopt(inner, l)
}

func (c *compiler) subquery(e *ast.Subquery, outer *rows) val {
	l := c.link(outer, e.Query)
	inner, items := c.query(e.Query, l.start, l.sequel(nil, e.Name == "exists"))
	switch e.Name {
	case "exists":
		return boolean("(coalesce(" + c.summary(l, inner, "count(*)") + ", 0) > 0)")
	case "count":
		return integer("coalesce(" + c.summary(l, inner, "count(*)") + ", 0)")
	}
	return c.gather(l, inner, c.variable(items[0].Symbol, inner))
}

// gather is the list of a value in each of a subquery's rows.
func (c *compiler) gather(l *link, inner *rows, item val) val {
	inner.keepOnly(nil)
	inner.vars[firstFreeVar] = item
	c.settle(inner)
	t, list := types.ListOf(item.t), f("list(%s%s)", c.whole(inner.vars[firstFreeVar]), orderBy(inner.order))
	return val{t: t, sql: f("coalesce(%s, []::%s)", c.summary(l, inner, list), c.sqlType(t))}
}

// withEveryOrigin gives a subquery a row of no weight for each of its origins that has none, as an aggregate without keys needs.
func (c *compiler) withEveryOrigin(r *rows) {
	if _, weighed := r.vars[weightVar]; !weighed {
		r.vars[weightVar] = integer("1")
	}
	cs := c.columns()
	cs.carry(r)
	keys := r.originKeys()
	query, start := r.query(cs.list...), r.start
	r.from, r.where = start.from, nil
	r.leftJoin(query, sameKeys(start.originKeys(), keys))
	for id, v := range start.vars {
		if _, needed := r.vars[id]; needed {
			r.vars[id] = v
		}
	}
}

// imports lists the variables that rows still have from around their subquery, and those that are constant.
func (r *rows) imports() (ids []int) {
	for _, id := range slices.Sorted(maps.Keys(r.vars)) {
		if _, imported := cmp.Or(r.start, oneRow()).vars[id]; imported || r.vars[id].constant != nil {
			ids = append(ids, id)
		}
	}
	return ids
}
