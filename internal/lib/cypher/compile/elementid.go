package compile

import (
	"net/url"
	"regexp"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/cypher/ast"
	"github.com/graphferry/graphferry/internal/lib/cypher/catalog"
)

func (c *compiler) elementID(args []val) val {
	for _, index := range args[0].t.Frames {
		if of := c.frame(index); of.Copies {
			c.refuse(ast.Unsupported, "elementId() is not supported on %s, whose rows may be stored under other labels too: %s", of.Name, copiesRemedy)
		}
	}
	c.found.elementIDs = true
	return c.read(args[0], read{what: readsElementID})
}

// elementIDIn is the frame's name and a vertex's key, which outlast a load, or else the number of the row. The table's alias is t.
func (c *compiler) elementIDIn(of *catalog.Frame) val {
	key := "t.rowid"
	if columns := each(of.Key, func(name string) string { return "t." + c.Column(name) + "::VARCHAR" }); of.Kind == frame.Vertex {
		if key = columns[0]; len(columns) > 1 {
			key = "[" + commas(columns) + "]::JSON::VARCHAR"
		}
	}
	return scalar(frame.Text, f("(%s || %s)", c.text(url.QueryEscape(of.Name)+":"), key))
}

var neo4jElementID = regexp.MustCompile(`\b[45]:[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}:\d+`)

// refuseForeignIDs refuses a query that would look for one of Neo4j's element ids, and silently find nothing.
func (c *compiler) refuseForeignIDs() {
	if !c.found.elementIDs {
		return
	}
	for text := range c.texts {
		if id := neo4jElementID.FindString(text); id != "" {
			c.refuse(ast.Unsupported, "%s is an element id of Neo4j's, which a copy does not keep: compare id() with the number at its end", id)
		}
	}
}
