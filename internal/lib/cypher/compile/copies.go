package compile

import (
	"slices"

	"github.com/graphferry/graphferry/internal/lib/cypher/ast"
	"github.com/graphferry/graphferry/internal/lib/cypher/catalog"
	"github.com/graphferry/graphferry/internal/lib/cypher/check"
)

// In the frame-per-label layout a node or relationship may be in several frames,
// and none of them knows its other labels. A query is refused if that could show.

const copiesRemedy = "copy the graph without --frame-per-label"

// refuseCopies refuses a set of frames that may hold one node twice.
func (c *compiler) refuseCopies(frames []int) {
	if len(frames) < 2 {
		return
	}
	copies := slices.DeleteFunc(slices.Clone(frames), func(i int) bool { return !c.frame(i).Copies })
	if len(copies) > 1 {
		c.refuse(ast.Unsupported, "%s and %s may hold copies of the same node: give each node one label, or %s",
			c.frame(copies[0]).Name, c.frame(copies[1]).Name, copiesRemedy)
	}
}

// edgeFrame refuses a second frame that may hold the same relationships as one that the query reads.
func (c *compiler) edgeFrame(index int) *catalog.Frame {
	own := c.frame(index)
	for _, earlier := range c.scanned {
		if other := c.frame(earlier); earlier != index && own.Copies && other.Copies && own.Type == other.Type {
			c.refuse(ast.Unsupported, "%s and %s may hold copies of the same relationship: %s", other.Name, own.Name, copiesRemedy)
		}
	}
	c.scanned = catalog.Union(c.scanned, []int{index})
	return own
}

// copiedNodes lists the vertex frames that may share nodes.
func (c *compiler) copiedNodes() (frames []int) {
	for i := range c.Graph.Frames {
		if c.frame(i).Copies && c.frame(i).Type == "" {
			frames = append(frames, i)
		}
	}
	return frames
}

// refuseLabelsOfCopies allows the label of such a frame only as the one label of a node.
func (c *compiler) refuseLabelsOfCopies(q *ast.Query) {
	copies := c.copiedNodes()
	if len(copies) < 2 {
		return
	}
	seen, allowed := map[*check.Symbol]bool{}, map[*ast.Labels]bool{}
	ast.Walk(q, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Variable:
			seen[c.Symbols[node]] = true
		case *ast.Element:
			symbol, labels := c.Symbols[node.Variable], node.Labels
			if symbol != nil && labels != nil && labels.Op == ast.AllOf && len(labels.Operands) == 1 {
				allowed[labels.Operands[0]] = !seen[symbol] || len(symbol.Frames) == 1 && c.Graph.Test(symbol.Frames[0], labels) == catalog.All
			}
		case *ast.Labels:
			if !allowed[node] && slices.ContainsFunc(copies, func(i int) bool { return c.Graph.Has(i, node.Name) != catalog.None }) {
				ast.Refuse(node, ast.Unsupported, "this copy does not record which other nodes have the label %s: %s", node.Name, copiesRemedy)
			}
		}
		return true
	})
}
