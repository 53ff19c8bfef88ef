package frame

import (
	"context"
	"slices"
	"strings"
)

// Index is an index on a label or a relationship type.
type Index struct {
	// On is a label, or with Edge a relationship type. It is empty, as Properties
	// is, in the index that finds the nodes of each label or the relationships of each type.
	On         string   `json:"on,omitempty"`
	Edge       bool     `json:"edge,omitempty"`
	Properties []string `json:"properties,omitempty"`
	// Unique says that a constraint keeps the values distinct.
	Unique bool `json:"unique,omitempty"`
	// Kind is empty for an ordinary index, or else a word such as "fulltext".
	Kind string `json:"kind,omitempty"`
	// State is empty for an index that is online, or else a word such as "populating".
	State string `json:"state,omitempty"`
}

// Covers reports whether the index does all that another would.
func (i Index) Covers(other Index) bool {
	return i.On == other.On && i.Edge == other.Edge && i.Kind == other.Kind && slices.Equal(i.Properties, other.Properties) && (i.Unique || !other.Unique)
}

func (i Index) String() string {
	switch on := i.On + "(" + strings.Join(i.Properties, ", ") + ")"; {
	case i.On == "" && i.Edge:
		return "the lookup index of relationship types"
	case i.On == "":
		return "the lookup index of labels"
	case i.Unique:
		return "the uniqueness constraint on " + on
	default:
		return "the " + strings.TrimSpace(i.Kind+" index") + " on " + on
	}
}

// LookupIndexes are the two indexes that every Neo4j database should have.
var LookupIndexes = []Index{{}, {Edge: true}}

// IndexedSource is a graph database that can list its indexes.
type IndexedSource interface {
	Source
	Indexes(ctx context.Context) ([]Index, error)
}

// KeyIndex is the uniqueness constraint that a graph database has for the key of a
// frame's nodes. It needs a label that they all have, and prefers one of the frame's own.
func (f Frame) KeyIndex() (Index, bool) {
	f = f.AsGraph()
	label, own := find(f.Common, func(label string) bool { return slices.Contains(f.Labels, label) })
	if !own && len(f.Common) > 0 {
		label = f.Common[0]
	}
	return Index{On: label, Properties: f.KnownBy(), Unique: true}, label != "" && len(f.KnownBy()) > 0
}

// ResolveIndexes checks wanted indexes against frames, and finds out which are on relationship types.
func ResolveIndexes(wanted []Index, frames []Frame) (resolved []Index, err error) {
	var names []string
	for _, f := range frames {
		names = append(names, f.AsGraph().Tags()...)
	}
	for _, index := range wanted {
		var properties []string
		for _, f := range frames {
			if slices.Contains(f.AsGraph().Tags(), index.On) {
				index.Edge, properties = f.Kind == Edge, append(properties, f.Properties()...)
			}
		}
		if !slices.Contains(names, index.On) {
			return nil, Unknown("label or type to index", index.On, names)
		}
		for _, property := range index.Properties {
			if !slices.Contains(properties, property) {
				return nil, Unknown("property of "+index.On, property, properties)
			}
		}
		resolved = append(resolved, index)
	}
	return resolved, nil
}
