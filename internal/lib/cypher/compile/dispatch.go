package compile

import (
	"slices"
	"strings"

	"github.com/graphferry/graphferry/internal/lib/cypher/ast"
	"github.com/graphferry/graphferry/internal/lib/cypher/types"
)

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
				c.refuse(ast.Unsupported, "the arguments of %s have too many possible types: convert them to one", what)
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
