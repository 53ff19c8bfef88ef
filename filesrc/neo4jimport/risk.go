package neo4jimport

import (
	"slices"
	"strings"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/neo4jfit"
)

// listSeparator is the unit separator, which text hardly ever holds. The importer has no way to escape one.
const listSeparator = '\x1f'

// risk adds, to what Neo4j cannot hold, what its CSV cannot say.
func risk(c frame.Column) (frame.Risk, bool) {
	if c.Role == frame.Zone {
		return frame.Risk{Kind: "offset", Reason: "cannot express an offset with seconds", Count: neo4jfit.Counter(hasSeconds)}, true
	}
	r, numeric := neo4jfit.Risk(c)
	if c.Role != frame.Value || c.Type.Depth == 0 && c.Type.Base != frame.Bytes {
		return r, numeric
	}
	changes := unsayable
	if numeric {
		changes = func(v any) bool { return unsayable(v) || neo4jfit.Inexact(v) }
	}
	return frame.Risk{
		Kind: "list", Count: neo4jfit.Counter(changes),
		Reason: `cannot express an empty list, empty bytes, [""], or an item that holds U+001F or that Neo4j cannot hold`,
	}, true
}

// hasSeconds reports whether a zone, or one in a list, is an offset such as -00:25:21. Neo4j 5 parses none.
func hasSeconds(zone any) bool {
	list, _ := zone.([]any)
	text, _ := zone.(string)
	return strings.Count(text, ":") == 2 || slices.ContainsFunc(list, hasSeconds)
}

// inMinutes is the same instant, at an offset of whole minutes.
func inMinutes(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.In(value.Offset(offset - offset%60))
}

func unsayable(v any) bool {
	if data, ok := v.([]byte); ok {
		return len(data) == 0
	}
	list, ok := v.([]any)
	return ok && (len(list) == 0 || len(list) == 1 && list[0] == "" || slices.ContainsFunc(list, func(item any) bool {
		text, _ := item.(string)
		return strings.ContainsRune(text, listSeparator)
	}))
}
