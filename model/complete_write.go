package model

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
)

// write lays a mapping out a setting a line, down to the rules, whose settings go in braces.
func (c *completer) write(out *strings.Builder, n *node, lead string, depth int) {
	indent := strings.Repeat(" ", len(lead))
	for i, key := range n.keys {
		item, opens := n.items[i], depth < 2 && slices.Contains([]string{"inputs", "vertices", "edges"}, key.text)
		out.WriteString(lead + quoted(key.text) + ":")
		switch lead = indent; {
		case opens && item.isList() && len(item.items) > 0:
			out.WriteString("\n")
			for _, entry := range item.items {
				c.write(out, entry, indent+"  - ", 2*depth+1)
			}
		case (opens || depth == 2) && len(item.keys) > 0:
			out.WriteString("\n")
			c.write(out, item, indent+"  ", depth+1)
		case c.guesses[item] != "":
			out.WriteString(" " + flow(item) + " # " + strings.Join(strings.FieldsFunc(c.guesses[item], isLineBreak), " ") + "\n")
		default:
			out.WriteString(" " + flow(item) + "\n")
		}
	}
}

func flow(n *node) string {
	items := make([]string, len(n.items))
	for i, item := range n.items {
		if items[i] = flow(item); n.isMapping() {
			items[i] = quoted(n.keys[i].text) + ": " + items[i]
		}
	}
	switch {
	case n.isMapping():
		return "{" + strings.Join(items, ", ") + "}"
	case n.isList():
		return "[" + strings.Join(items, ", ") + "]"
	case n.kind == ast.StringType:
		return quoted(n.text)
	}
	return cmp.Or(n.text, "null")
}
