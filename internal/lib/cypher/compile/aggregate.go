package compile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/cypher/ast"
	"github.com/graphferry/graphferry/internal/lib/cypher/check"
	"github.com/graphferry/graphferry/internal/lib/cypher/types"
)

// group leaves one row for each value of the keys, with nothing but the keys and
// the aggregates in it. Groups keep the order of their first rows.
func (c *compiler) group(r *rows, keys, aggregates []check.Item) {
	for _, a := range aggregates {
		if call := a.Expr.(*ast.Call); len(call.Args) > 0 {
			input := c.aggregateInput(call, r)
			input.constant = nil // so that it has a column, which is null in a row that only stands in for none
			r.vars[a.Symbol.ID] = input
		}
	}
	ordered := r.order != nil && len(keys) > 0
	if ordered {
		c.number(r)
	} else {
		c.settle(r)
	}
	if r.start != nil && len(keys) == 0 && len(aggregates) > 0 {
		c.withEveryOrigin(r)
	}
	by, kept := c.groupBy(r, keys)
	outputs, vars := c.columns(), map[int]val{}
	for _, id := range kept {
		if vars[id] = r.vars[id]; vars[id].constant != nil {
			continue
		}
		vars[id] = rewrite(vars[id], func(column string) string {
			if slices.Contains(by, column) {
				return outputs.add(column)
			}
			return outputs.add("first(" + column + ")")
		})
	}
	var firsts []string
	for _, a := range aggregates {
		call := a.Expr.(*ast.Call)
		g := aggregation{compiler: c, call: call, input: r.vars[a.Symbol.ID], order: r.order, filter: sqlTrue, weight: r.vars[weightVar].sql}
		if call.Distinct && call.Name != "count" {
			g.filter = c.name("c")
			partition := slices.Concat(by, c.groupKeys(g.input))
			firsts = append(firsts, f("row_number() OVER (PARTITION BY %s%s) = 1 AS %s", commas(partition), orderBy(r.order), g.filter))
		}
		vars[a.Symbol.ID] = outputs.value(g.result())
	}
	if firsts != nil {
		r.become(r.query(append(firsts, "*")...))
	}
	var order []sortKey
	if ordered {
		order = []sortKey{{sql: outputs.add("min(" + r.order[0].sql + ")")}}
	}
	switch {
	case len(by) > 0:
		r.become(r.query(outputs.list...) + " GROUP BY " + commas(by))
	case len(aggregates) > 0:
		r.become(r.query(append(outputs.list, "count(*)")...)) // which makes it one row, whatever the others are
	default:
		r.become(r.query() + " LIMIT 1")
	}
	if len(keys) == 0 {
		r.size = cmp.Or(r.start, oneRow()).size
	}
	r.vars, r.order, r.gathered = vars, order, true
}

// groupBy gives the columns that tell groups apart, and the variables that are the same throughout a group.
func (c *compiler) groupBy(r *rows, keys []check.Item) (by []string, kept []int) {
	// The keys become columns, since a NaN's key is made up anew each time.
	inputs := c.columns()
	by, kept = each(r.originKeys(), inputs.add), r.imports()
	for _, key := range keys {
		switch v := r.vars[key.Symbol.ID]; {
		case v.shared != nil:
			by = append(by, each(c.keysOfShared(r, v.shared), inputs.add)...)
		case v.constant != nil:
			by = append(by, inputs.add(sqlTrue))
		default:
			by = append(by, each(c.groupKeys(v), inputs.add)...)
		}
		kept = append(kept, key.Symbol.ID)
	}
	inputs.carry(r)
	r.become(r.query(inputs.list...))
	return by, kept
}

// aggregateInput compiles an aggregate's first argument, as the aggregate wants it.
func (c *compiler) aggregateInput(call *ast.Call, r *rows) val {
	defer c.within(call)()
	want := 1
	if strings.HasPrefix(call.Name, "percentile") {
		want = 2
	}
	c.wantArguments(call, want)
	input := c.expr(call.Args[0], r)
	switch call.Name {
	case "count", "collect", "min", "max":
		return input
	case "sum", "avg":
		if input.t.Is(frame.Duration) {
			return input
		}
	}
	return c.dispatch(call.Name+"()", func(args []val) (val, bool) {
		if args[0].t.Is(frame.Decimal) {
			return args[0], true
		}
		return c.convert(args[0], types.Plain(args[0].t.Kind)), isNumber(args[0].t)
	}, input)
}

// aggregation is one aggregate of a SELECT.
type aggregation struct {
	*compiler
	call   *ast.Call
	input  val
	order  []sortKey
	filter string
	// weight is how many rows each stands for, or "" if one.
	weight string
}

// over applies one of SQL's aggregates to the rows that count.
func (g aggregation) over(format string, args ...any) string {
	return f(format, args...) + " FILTER (WHERE " + and(g.filter, g.present(g.input)) + ")"
}

// plain is over for one column, whose nulls SQL skips by itself.
func (g aggregation) plain(function, column string) string {
	if g.filter == sqlTrue {
		return function + "(" + column + ")"
	}
	return g.over("%s(%s)", function, column)
}

func (g aggregation) result() val {
	defer g.within(g.call)()
	switch g.call.Name {
	case "count":
		return g.count()
	case "collect":
		return g.collect(g.order)
	case "min", "max":
		return g.extreme()
	case "sum":
		return g.sum()
	case "avg":
		return g.average()
	case "stdev":
		return g.deviation("stddev_samp")
	case "stdevp":
		return g.deviation("stddev_pop")
	}
	return g.percentile()
}

func (g aggregation) count() val {
	switch {
	case g.weight != "" && len(g.call.Args) == 0:
		return integer("coalesce(sum(" + g.weight + "), 0)::BIGINT")
	case g.weight != "" && !g.call.Distinct:
		return integer("coalesce(" + g.over("sum(%s)", g.weight) + ", 0)::BIGINT")
	case len(g.call.Args) == 0:
		return integer("count(*)")
	case g.call.Distinct:
		keys := g.groupKeys(g.input)
		if len(keys) == 1 {
			return integer("count(DISTINCT " + keys[0] + ")")
		}
		return integer(g.over("count(DISTINCT %s)", tuple(keys)))
	}
	return integer("count(" + choose(g.present(g.input), "1") + ")")
}

func (g aggregation) collect(order []sortKey) val {
	t := types.ListOf(g.input.t)
	return val{t: t, sql: f("coalesce(%s, []::%s)", g.over("list(%s%s)", g.whole(g.input), orderBy(order)), g.sqlType(t))}
}

func (g aggregation) extreme() val {
	keys, whole := g.sortKeys(g.input), g.whole(g.input)
	if slices.Equal(keys, []string{whole}) {
		return val{t: g.input.t, sql: g.plain(g.call.Name, whole)}
	}
	return val{t: g.input.t, sql: g.over("arg_%s(%s, %s)", g.call.Name, whole, tuple(keys))}
}

// nothing is the sum of no rows.
var nothing = val{t: types.Type{Kind: frame.Int, Widens: true}, sql: "0::BIGINT"}

// totals adds up the input's integers and decimals, exactly. It gives the floats as they are, or "" if there can be none.
func (g aggregation) totals() (exact val, floats string) {
	exact = nothing
	for _, alternative := range g.alternatives(g.input) { // in which integers come before decimals
		total := "coalesce(" + g.plain("sum", alternative.sql) + ", 0)"
		switch alternative.t.Kind {
		case frame.Float:
			floats = alternative.sql
		case frame.Int:
			exact = val{t: alternative.t, sql: total + "::BIGINT"}
		default:
			exact = decimalOperator("+")(g.compiler, []val{exact, g.asDecimal(total, alternative.t.Scale)})
		}
	}
	return exact, floats
}

// sum is exact until it meets a float, so the sum of no floats is the integer 0.
func (g aggregation) sum() val {
	if g.input.t.Is(frame.Duration) {
		return g.cases([]string{g.over("count(*)") + " > 0"}, []val{g.durationSum(), nothing})
	}
	exact, floats := g.totals()
	if floats == "" {
		return exact
	}
	parts := []val{
		g.when(g.plain("count", floats)+" = 0", exact),
		scalar(frame.Float, "("+g.compensated("sum", floats)+" + "+g.convert(exact, frame.Float).sql+")"),
	}
	slices.SortFunc(parts, func(a, b val) int { return types.Compare(a.t, b.t) })
	return val{t: types.Merge(typesOf(parts)...), parts: parts}
}

// compensated is sum or avg without the rounding errors that pile up, and depend on the order of the rows. Infinity defeats that.
func (g aggregation) compensated(function, floats string) string {
	exact := g.plain("f"+function, floats)
	return choose("isfinite("+exact+")", exact, g.plain(function, floats))
}

func (g aggregation) durationSum() val {
	total := func(name string) string { return g.plain("sum", g.part(g.input, name)) }
	return g.compose(g.input.t, total("m")+"::BIGINT", total("d")+"::BIGINT", total("n"))
}

func (g aggregation) average() val {
	if g.input.t.Is(frame.Duration) {
		return g.apply("/", g.durationSum(), integer(g.over("count(*)")))
	}
	if count := g.over("count(*)"); g.input.t.Holds(frame.Decimal) {
		return g.when(count+" > 0", scalar(frame.Float, g.asFloat(g.call.Name, g.apply("/", g.sum(), integer(count)))))
	}
	return scalar(frame.Float, g.compensated("avg", g.asFloat(g.call.Name, g.input)))
}

func (g aggregation) deviation(function string) val {
	x := g.asFloat(g.call.Name, g.input)
	finite := choose("isfinite("+x+")", x) // DuckDB raises an error for the others
	return scalar(frame.Float, choose(
		g.plain("count", x)+" = 1", "0",
		g.plain("count", x)+" > "+g.plain("count", finite), "'NaN'::DOUBLE",
		g.plain(function, finite)))
}

func (g aggregation) percentile() val {
	var share float64
	switch p := g.expr(g.call.Args[1], oneRow()).constant.(type) {
	case float64:
		share = p
	case int64:
		share = float64(p)
	default:
		ast.Refuse(g.call.Args[1], ast.Unsupported, "a percentile is not supported unless it is a number or a parameter")
	}
	if !(share >= 0 && share <= 1) {
		ast.Refuse(g.call.Args[1], ast.BadType, "a percentile must be a number from 0 to 1")
	}
	sorted := g.collect(each(g.sortKeys(g.input), func(sql string) sortKey { return sortKey{sql: sql} }))
	p := g.constant(share).sql
	item := func(position string) val { return val{t: g.input.t, sql: f("%s[%s::BIGINT]", sorted.sql, position)} }
	if g.call.Name == "percentiledisc" {
		return item(f("greatest(1, ceil(%s * len(%s)))", p, sorted.sql))
	}
	at := f("(%s * (len(%s) - 1))", p, sorted.sql)
	below, above := item(f("(floor(%s) + 1)", at)), item(f("(ceil(%s) + 1)", at))
	low, high := g.asFloat(g.call.Name, below), g.asFloat(g.call.Name, above)
	between := scalar(frame.Float, f("(%s * (ceil(%s) - %[2]s) + %s * (%[2]s - floor(%[2]s)))", low, at, high))
	if _, spelled := g.exact(g.constant(share)); spelled && g.input.t.Is(frame.Decimal) {
		weight := g.apply("%", g.apply("*", g.asDecimal(f("len(%s) - 1", sorted.sql), 0), g.constant(share)), g.constant(1))
		return g.apply("+", below, g.apply("*", g.apply("-", above, below), weight))
	}
	below.t.Widens = below.t.Is(frame.Int)
	return g.cases([]string{f("floor(%s) = %[1]s", at)}, []val{below, between})
}
