package compile

import (
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/cypher/ast"
	"github.com/graphferry/graphferry/internal/cypher/types"
)

// val is a compiled expression.
//
// A composite value is a struct in SQL, but stays in parts for as long as it can,
// so that DuckDB drops the parts that nothing uses. It is null when its first
// part is, and then all its parts are. A union has one part for each alternative,
// of which at most one is not null.
type val struct {
	t types.Type
	// sql is the whole value, in a form that any operator can follow. A composite value has either that or parts.
	sql   string
	parts []val
	// constant is the value itself, if it is known and not null.
	constant any
}

func (v val) isConstant() bool { return v.constant != nil || v.sql == sqlNull }

// part is a field of a composite type's struct.
type part struct {
	name string
	t    types.Type
	// read is what the part of a node or relationship holds, besides its identity.
	read read
}

// nanos is the kind of a count of nanoseconds, which may exceed 64 bits.
const nanos = frame.LocalDateTime

func scalar(kind types.Kind, sql string) val { return val{t: types.Of(kind), sql: sql} }
func boolean(sql string) val                 { return scalar(frame.Bool, sql) }
func integer(sql string) val                 { return scalar(frame.Int, sql) }

var null = scalar(types.Null, sqlNull)

func partsOf(kind types.Kind, names ...string) []part {
	return each(names, func(name string) part { return part{name: name, t: types.Of(kind)} })
}

// layout lists the parts of a composite type, and none for another.
func (c *compiler) layout(t types.Type) (parts []part) {
	switch t.Kind {
	case frame.DateTime: // the instant, the offset in seconds, and the zone's name
		return slices.Concat(partsOf(nanos, "t"), partsOf(frame.Int, "o"), partsOf(frame.Text, "z"))
	case frame.Time: // the wall clock less the offset, and the offset
		return partsOf(frame.Int, "t", "o")
	case frame.Duration:
		return append(partsOf(frame.Int, "m", "d"), partsOf(nanos, "n")...)
	case frame.Point:
		return append(partsOf(frame.Int, "crs"), partsOf(frame.Float, "x", "y", "z")...)
	case types.Node:
		c.refuseCopies(t.Frames)
		return append(partsOf(frame.Int, "k", "f"), c.readParts(t)...)
	case types.Relationship:
		return append(partsOf(frame.Int, "id", "sk", "sf", "tk", "tf"), c.readParts(t)...)
	case types.Path:
		return []part{{name: "nodes", t: types.ListOf(t.Members[0])}, {name: "edges", t: types.ListOf(t.Members[1])}}
	case types.Map:
		parts = partsOf(frame.Bool, "present")
		fallthrough
	case types.Union:
		for i, member := range t.Members {
			parts = append(parts, part{name: f("v%d", i), t: member})
		}
	}
	return parts
}

func (c *compiler) sqlType(t types.Type) string {
	if parts := c.layout(t); parts != nil {
		return "STRUCT(" + commas(each(parts, func(p part) string { return p.name + " " + c.sqlType(p.t) })) + ")"
	}
	switch t.Kind {
	case types.List:
		return c.sqlType(t.Item()) + "[]"
	case types.Null:
		return "BOOLEAN"
	case frame.LocalTime: // nanoseconds since midnight
		return "BIGINT"
	case nanos: // since 1970
		return "HUGEINT"
	}
	column, _ := t.Column()
	return c.Type(column)
}

// parts takes a composite value apart.
func (c *compiler) parts(v val) []val {
	if v.parts != nil {
		return v.parts
	}
	return each(c.layout(v.t), func(p part) val { return val{t: p.t, sql: "(" + v.sql + ")." + p.name} })
}

func (c *compiler) part(v val, name string) string {
	return c.whole(c.parts(v)[slices.IndexFunc(c.layout(v.t), func(p part) bool { return p.name == name })])
}

// compose makes a value of its parts' SQL, all of which must be null together.
func (c *compiler) compose(t types.Type, parts ...string) val {
	v := val{t: t}
	for i, p := range c.layout(t) {
		v.parts = append(v.parts, val{t: p.t, sql: parts[i]})
	}
	return v
}

// whole is the value as one SQL expression.
func (c *compiler) whole(v val) string {
	if v.parts == nil {
		return v.sql
	}
	fields := make([]string, len(v.parts))
	for i, p := range c.layout(v.t) {
		fields[i] = p.name + ": " + c.whole(v.parts[i])
	}
	return "{" + commas(fields) + "}"
}

// rewrite passes each piece of the value's SQL through a function.
func rewrite(v val, change func(sql string) string) val {
	if v.parts == nil {
		v.sql = change(v.sql)
	} else {
		v.parts = each(v.parts, func(p val) val { return rewrite(p, change) })
	}
	return v
}

func (c *compiler) nullOf(t types.Type) val { return val{t: t, sql: "(NULL::" + c.sqlType(t) + ")"} }

// present is the condition that values are not null.
func (c *compiler) present(values ...val) string {
	return and(each(values, func(v val) string {
		switch {
		case v.constant != nil:
			return sqlTrue
		case v.t.Is(types.Null):
			return sqlFalse
		case v.t.Is(types.Union):
			return or(each(c.parts(v), func(p val) string { return c.present(p) })...)
		case c.layout(v.t) != nil:
			return c.present(c.parts(v)[0])
		}
		return "(" + v.sql + " IS NOT NULL)"
	})...)
}

// when is the value where a condition holds, and null elsewhere.
func (c *compiler) when(condition string, v val) val {
	if condition == sqlTrue {
		return v
	}
	return val{t: v.t, sql: choose(condition, c.whole(v))}
}

// alternatives lists a value once for each type that it may have.
func (c *compiler) alternatives(v val) []val {
	switch v.t.Kind {
	case types.Null:
		return nil
	case types.Union:
		return c.parts(v)
	}
	return []val{v}
}

func typesOf(values []val) []types.Type { return each(values, func(v val) types.Type { return v.t }) }

// widen gives a value a type that its own was merged into.
func (c *compiler) widen(v val, t types.Type) val {
	switch {
	case types.Same(v.t, t):
		v.t = t
		return v
	case v.t.Is(types.Null) && strings.HasPrefix(v.sql, "error("):
		return val{t: t, sql: v.sql + "::" + c.sqlType(t)}
	case v.t.Is(types.Null):
		return c.nullOf(t)
	case t.Is(types.List):
		return val{t: t, sql: c.transform(v.sql, func(item, _ string) string { return c.whole(c.widen(val{t: v.t.Item(), sql: item}, t.Item())) })}
	}
	return c.once(func(args ...val) val {
		own, parts := c.layout(v.t), c.parts(args[0])
		if t.Is(types.Union) {
			parts = c.alternatives(args[0])
		}
		return val{t: t, parts: each(c.layout(t), func(p part) val {
			for i, candidate := range parts {
				if t.Is(types.Union) && types.Compare(candidate.t, p.t) == 0 ||
					!t.Is(types.Union) && own[i].read == p.read && (p.read != read{} || own[i].name == p.name) {
					return c.widen(candidate, p.t)
				}
			}
			return c.nullOf(p.t)
		})}
	}, v)
}

// unify gives values one type, and returns it with their SQL.
func (c *compiler) unify(values []val) (types.Type, []string) {
	t := types.Merge(typesOf(values)...)
	return t, each(values, func(v val) string { return c.whole(c.widen(v, t)) })
}

// cases is CASE over values of any types. A value beyond the conditions is the ELSE.
func (c *compiler) cases(conditions []string, values []val) val {
	t, results := c.unify(values)
	var arms []string
	for i, result := range results {
		if i < len(conditions) {
			arms = append(arms, conditions[i])
		}
		arms = append(arms, result)
	}
	return val{t: t, sql: choose(arms...)}
}

// costly reports whether a value should not be written twice, or within a lambda.
func costly(v val) bool {
	const long = 240
	return len(v.sql) > long || strings.Contains(v.sql, "SELECT ") || strings.Contains(v.sql, "random()") || slices.ContainsFunc(v.parts, costly)
}

// once applies an operation that may repeat its arguments, and computes the costly ones a single time.
func (c *compiler) once(operation func(args ...val) val, args ...val) val {
	c.expressions++
	c.limit("")
	if !slices.ContainsFunc(args, costly) {
		return operation(args...)
	}
	name, named := c.name("x"), slices.Clone(args)
	var fields []string
	for i, arg := range args {
		if costly(arg) {
			fields = append(fields, f("a%d: %s", i, c.whole(arg)))
			named[i] = val{t: arg.t, sql: f("(%s).a%d", name, i), constant: arg.constant}
		}
	}
	c.lambdas++
	result := operation(named...)
	c.lambdas--
	body := c.whole(result)
	c.limit(body)
	if strings.Count(body, "("+name+")") <= 1 && !strings.Contains(body, "lambda") {
		return operation(args...)
	}
	return val{t: result.t, sql: f("list_transform([{%s}], lambda %s: %s)[1]", commas(fields), name, body)}
}

// dispatch applies an operation for each combination of types that its arguments
// may have. It gives null if an argument is null. A combination that the operation
// does not take is an error if it comes up, or at once if there is no other.
func (c *compiler) dispatch(what string, operation func(args []val) (val, bool), args ...val) val {
	const limit = 1000
	return c.once(func(args ...val) val {
		combinations := [][]val{nil}
		for _, arg := range args {
			var longer [][]val
			for _, sofar := range combinations {
				for _, alternative := range c.alternatives(arg) {
					longer = append(longer, append(slices.Clip(sofar), alternative))
				}
			}
			if combinations = longer; len(longer) > limit {
				c.refuse(ast.Unsupported, "the arguments of %s may have too many types", what)
			}
		}
		var conditions []string
		var results []val
		taken := false
		for _, combination := range combinations {
			result, ok := operation(combination)
			if taken = taken || ok; !ok {
				result = val{t: null.t, sql: c.fail("%s does not take %s", what, types.Describe(typesOf(combination), " and "))}
			}
			conditions, results = append(conditions, c.present(combination...)), append(results, result)
		}
		switch {
		case len(results) == 0:
			return null
		case !taken:
			c.refuse(ast.BadType, "%s does not take %s", what, types.Describe(typesOf(args), " and "))
		case len(results) == 1:
			return results[0]
		}
		return c.cases(conditions, results)
	}, args...)
}
