package compile

import (
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/cypher/catalog"
	"github.com/graphferry/graphferry/internal/cypher/types"
)

// nodeAt is a node of which only the key and frame are known.
func (c *compiler) nodeAt(frames []int, key, index string) val {
	return c.compose(types.Type{Kind: types.Node, Frames: frames}, key, index)
}

// integerKey reports whether a frame's key can stand for its nodes. Those of other frames are known by their rowid.
func integerKey(of *catalog.Frame) bool {
	if of.Kind != frame.Vertex || len(of.Key) != 1 {
		return false
	}
	key, _ := of.Column(of.Key[0])
	return key.Type == frame.Int.Type()
}

// readAll gives the values of what is read from one frame of a type.
func (c *compiler) readAll(t types.Type, index int) []val {
	return each(c.readParts(t), func(p part) val {
		if field, ok := c.fieldOf(index, p.read); ok {
			return c.widen(c.field(c.frame(index), field), p.t)
		}
		return c.nullOf(p.t)
	})
}

// source is a table, and the values to take from it.
type source struct {
	from   string
	values []val
}

// scan joins the rows of several tables to r, and returns their values.
func (c *compiler) scan(r *rows, of []types.Type, sources []source) []val {
	if len(sources) == 0 {
		sources = []source{{"(SELECT 1) WHERE FALSE", each(of, c.nullOf)}}
	}
	// Every source must have the same columns, so each value is taken apart in full.
	var spread func(v val) val
	spread = func(v val) val {
		if parts := c.parts(v); len(parts) > 0 {
			return val{t: v.t, parts: each(parts, spread)}
		}
		return v
	}
	var names, queries []string
	var values []val
	for _, s := range sources {
		var list []string
		values = each(s.values, func(v val) val {
			return rewrite(spread(v), func(sql string) string {
				if len(list) == len(names) {
					names = append(names, c.name("c"))
				}
				list = append(list, sql+" AS "+names[len(list)])
				return names[len(list)-1]
			})
		})
		queries = append(queries, "SELECT "+commas(list)+" FROM "+s.from)
	}
	r.join(unionAll(queries))
	c.limit(r.from)
	return values
}

func (c *compiler) scanNodes(r *rows, t types.Type) val {
	return c.scan(r, []types.Type{t}, each(t.Frames, func(index int) source {
		own, key := c.frame(index), "t.rowid"
		if integerKey(own) {
			key = "t." + c.Column(own.Key[0])
		}
		identity := []val{integer(key), integer(f("%d::BIGINT", index))}
		return source{c.Table(own.Name) + " t", []val{{t: t, parts: append(identity, c.readAll(t, index)...)}}}
	}))[0]
}

// hop is a relationship, and the nodes that it was followed from and to.
type hop struct{ edge, left, right val }

func (c *compiler) scanEdges(r *rows, t types.Type, routes []catalog.Route) hop {
	_, lefts, rights := catalog.Sets(routes)
	left, right := c.nodeAt(lefts, "", "").t, c.nodeAt(rights, "", "").t
	values := c.scan(r, []types.Type{t, left, right}, each(routes, func(route catalog.Route) source {
		own := c.edgeFrame(route.Frame)
		from := c.Table(own.Name) + " t"
		var ends [][]val
		for i, index := range []int{own.From, own.To} {
			vertices, columns := c.frame(index), own.Ends()[i].Columns
			key := "t." + c.Column(columns[0])
			if !integerKey(vertices) {
				var same []string
				for j, column := range columns {
					same = append(same, f("t.%s = end%d.%s", c.Column(column), i, c.Column(vertices.Key[j])))
				}
				from, key = f("%s JOIN %s end%d ON %s", from, c.Table(vertices.Name), i, and(same...)), f("end%d.rowid", i)
			}
			ends = append(ends, []val{integer(key), integer(f("%d::BIGINT", index))})
		}
		id := integer(f("(t.rowid + %d)", route.Frame<<frameShift))
		edge := val{t: t, parts: slices.Concat([]val{id}, ends[0], ends[1], c.readAll(t, route.Frame))}
		if route.Backward {
			slices.Reverse(ends)
			// A loop is the same whichever way it is followed.
			if own.From == own.To && slices.Contains(routes, catalog.Route{Frame: route.Frame, Left: own.From, Right: own.To}) {
				from += f(" WHERE %s <> %s", ends[0][0].sql, ends[1][0].sql)
			}
		}
		return source{from, []val{edge, {t: left, parts: ends[0]}, {t: right, parts: ends[1]}}}
	}))
	return hop{values[0], values[1], values[2]}
}
