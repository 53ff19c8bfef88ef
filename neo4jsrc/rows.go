package neo4jsrc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
)

// A row from the server is a list. A node's has its id and, unless its frame is
// certain, its labels. A relationship's has its id, source and target; then its
// type, and the labels of its ends, where its frame depends on them. Both end
// with their properties: a value each if they are few, and otherwise one map.

// maxListed is the most properties that are sent without their names. With more, most are likely to be null.
const maxListed = 16

// wanted lists the properties of the frames of one kind.
func (q queries) wanted(kind frame.Kind) (properties []string) {
	for _, f := range q.Frames {
		if f.Kind == kind {
			properties = append(properties, f.Properties()...)
		}
	}
	slices.Sort(properties)
	return slices.Compact(properties)
}

// onlyHome returns the labels of every node that is read, if they are all alike.
func (q queries) onlyHome() (labels []string, alike bool) {
	vertices := slices.DeleteFunc(slices.Clone(q.Frames), func(f frame.Frame) bool { return f.Kind != frame.Vertex })
	if len(vertices) != 1 || len(q.Selection.Exclude) > 0 {
		return nil, false
	}
	_, vary := vertices[0].LabelsColumn()
	return vertices[0].Labels, !vary
}

// nodes finds the nodes whose ids are i.
func (q queries) nodes() lookup {
	conditions, head := q.nodeConditions(), "i, labels(n)"
	if _, alike := q.onlyHome(); alike {
		conditions, head = append(conditions, q.hasAny("n", q.labels)), "i"
	}
	return q.withProperties("MATCH (n) WHERE id(n) = i WITH i, n WHERE "+allOf(conditions), head, "n", frame.Vertex)
}

// edges finds the relationships whose ids are i.
func (q queries) edges() lookup {
	head := "i, id(a), id(b)"
	if len(q.types) > 1 || q.splitsTypes {
		head += ", type(r)"
	}
	if q.splitsTypes {
		head += ", labels(a), labels(b)"
	}
	return q.withProperties("MATCH (a)-[r:"+names(q.types, "", "|")+"]->(b) WHERE id(r) = i"+q.keepEdges(), head, "r", frame.Edge)
}

// withProperties ends a row. Properties that no frame wants stay on the server.
func (q queries) withProperties(find, head, variable string, kind frame.Kind) lookup {
	wanted := q.wanted(kind)
	if len(wanted) <= maxListed {
		return lookup{find, "[" + head + names(wanted, ", "+variable+".", "") + "]", q.isLarge(variable, kind)}
	}
	all := "properties(" + variable + ")"
	if len(q.Selection.Exclude) > 0 || q.Selection.KeyOnlyEnds {
		all = variable + "{" + names(wanted, ".", ", ") + "}"
	}
	return lookup{find + " WITH *, " + all + " AS p", "[" + head + ", p]", q.isLarge("p", kind)}
}

// isLarge is the condition that a variable has a property of more than largeValue bytes, or so.
func (q queries) isLarge(variable string, kind frame.Kind) string {
	var sizes []string
	for _, f := range q.Frames {
		for _, c := range f.Columns {
			v := variable + "." + name(c.Property)
			switch { // each works on a value of any type, as the property may have others
			case f.Kind != kind || c.Role != frame.Value:
			case c.Type == frame.Text.Type():
				sizes = append(sizes, "size(toStringOrNull("+v+"))")
			case c.Type.Base == frame.Text:
				sizes = append(sizes, "reduce(s = 0, x IN [] + "+v+" | s + 8 + size(toStringOrNull(x)))")
			case c.Type.Depth > 0 || c.Type.Base == frame.Bytes:
				sizes = append(sizes, "8 * size([] + "+v+")")
			}
		}
	}
	slices.Sort(sizes)
	switch sizes = slices.Compact(sizes); len(sizes) {
	case 0:
		return ""
	case 1:
		return fmt.Sprint(sizes[0], " > ", largeValue)
	}
	return fmt.Sprintf("any(bytes IN [%s] WHERE bytes > %d)", strings.Join(sizes, ", "), largeValue)
}
