package graphfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

const (
	// catalogName is the attribute of the graph that has the catalog.
	catalogName   = "graphferry"
	catalogFormat = 1
)

// catalog is what GraphML has no words for: the frames, with their keys and exact types.
type catalog struct {
	Format int `json:"format"`
	// Frames has those of edges last.
	Frames []frame.Frame `json:"frames"`
	// Attributes has those of nodes and those of edges, by name.
	Attributes [2]map[string]meaning `json:"attributes"`
	// Captions says that the nodes' attribute "label" is only there to be shown.
	Captions bool `json:"captions,omitempty"`

	// byPrefix has one more than the place of each frame of nodes, by what its ids start with.
	byPrefix map[string]int
}

// meaning is the values that an attribute has: those of one property that have one type.
type meaning struct {
	Property string     `json:"property"`
	Type     frame.Type `json:"type"`
}

func parseCatalog(text string) (*catalog, error) {
	c := &catalog{}
	err := json.Unmarshal([]byte(text), c)
	if c.Format > catalogFormat {
		return nil, &fault{frame.ErrUnsupported, 0, fmt.Sprintf("it has format %d, and this graphferry reads format %d: upgrade graphferry",
			c.Format, catalogFormat)}
	} else if err == nil {
		err = c.check()
	}
	if err != nil {
		return nil, badData(0, "the graph's attribute %q is damaged (%s): remove it, to read the file as any other GraphML", catalogName, err)
	}
	c.settle()
	return c, nil
}

func (c *catalog) check() error {
	if c.Format != catalogFormat || len(c.Frames) > maxFrames {
		return errors.New("it is not as graphferry writes it")
	}
	all := frame.Frame{Name: "attributes", Kind: frame.Table, Columns: []frame.Column{{Name: "first", Type: textType}}}
	for _, attributes := range c.Attributes {
		for _, m := range attributes {
			all.Columns = append(all.Columns, frame.Column{Name: strconv.Itoa(len(all.Columns)), Type: m.Type})
		}
	}
	for _, f := range c.Frames {
		if err := checkRoles(f); err != nil {
			return err
		}
	}
	return errors.Join(kit.Validate(c.Frames), kit.Validate([]frame.Frame{all}))
}

func checkRoles(f frame.Frame) error {
	var last frame.Column
	ids := slices.Concat(f.Key, f.Source.Columns, f.Target.Columns)
	for _, c := range f.Columns {
		fits := !slices.Contains(ids, c.Name)
		switch c.Role {
		case frame.Value, frame.ID, frame.EndKey:
			last, fits = c, true
		case frame.Nanos, frame.Zone:
			fits = fits && c.Type == last.Companion(c.Role).Type
		default:
			fits = fits && c.Role == frame.Labels && c.Type == labelsColumn.Type && f.Kind != frame.Edge
		}
		if !fits {
			return fmt.Errorf("the column %q of %q cannot have its role", c.Name, f.Name)
		}
	}
	return nil
}

// settle leaves of the frames only what tells their rows' meaning.
func (c *catalog) settle() {
	c.Frames, c.byPrefix = slices.Clone(c.Frames), map[string]int{}
	slices.SortStableFunc(c.Frames, func(a, b frame.Frame) int { return a.Kind.Stage() - b.Kind.Stage() })
	for i, f := range c.Frames {
		f = f.Definition()
		f.Origin, f.Joint, f.Synced = "", false, frame.Scope{}
		if c.Frames[i] = f; f.Kind != frame.Edge {
			c.byPrefix[c.prefixOf(f)] = i + 1
		}
	}
}

func (c *catalog) prefixOf(f frame.Frame) string {
	if len(c.Frames) == 1 || c.Frames[1].Kind == frame.Edge {
		return ""
	}
	return escape(f.Name, frameSeparator) + frameSeparator
}

func (c *catalog) hasProperty(domain int, name string) bool {
	for _, m := range c.Attributes[domain] {
		if m.Property == name {
			return true
		}
	}
	return false
}

// homeOf finds a node's frame: the one that its id names, or else the first that has one of its labels.
func (c *catalog) homeOf(named int, labels []string) int {
	fits := func(f frame.Frame) bool {
		if f = f.AsGraph(); f.Kind == frame.Table {
			return slices.Equal(labels, slices.Sorted(slices.Values(f.Common)))
		}
		return f.Kind == frame.Vertex && (hasAny(labels, f.Tags()) || len(labels) == 0 && len(f.Common) == 0)
	}
	if named > 0 && fits(c.Frames[named-1]) {
		return named
	}
	return slices.IndexFunc(c.Frames, fits) + 1
}

// identifier tells the frames and keys of nodes in a file that has a catalog. Others may have added nodes, or changed their ids and keys.
type identifier struct {
	*knowledge
	homes map[tags]int
	keys  map[int]*ownKey
	// unnumbered are the ids of the new nodes in frames whose keys are numbers with no meaning, with those frames' prefixes.
	unnumbered [][2]string
	highest    int64
	id         []byte
}

// ownKey is the key of one of a catalog's frames.
type ownKey struct {
	prefix  string
	columns []frame.Column
}

func newIdentifier(k *knowledge) *identifier {
	return &identifier{knowledge: k, homes: map[tags]int{}, keys: map[int]*ownKey{}}
}

func (n *identifier) identify(e *element) {
	named := e.tags
	if named.home = n.catalog.byPrefix[""]; named.home == 0 {
		named.home = n.catalog.byPrefix[e.id[:strings.Index(e.id, frameSeparator)+1]]
	}
	var known bool
	if e.tags.home, known = n.homes[named]; !known {
		named.text = strings.Clone(named.text)
		e.tags.home = n.catalog.homeOf(named.home, named.list())
		n.homes[named] = e.tags.home
	}
	if e.tags.home > 0 && !n.settled && e.problem == nil && n.catalog.Frames[e.tags.home-1].Kind == frame.Vertex {
		n.alias(e, n.keyOf(e.tags.home))
	}
}

func (n *identifier) keyOf(home int) *ownKey {
	if n.keys[home] == nil {
		f := n.catalog.Frames[home-1]
		n.keys[home] = &ownKey{prefix: n.catalog.prefixOf(f)}
		for _, name := range f.Key {
			column, _ := f.Column(name)
			n.keys[home].columns = append(n.keys[home].columns, column)
		}
	}
	return n.keys[home]
}

// alias takes note of a node whose id does not spell its key.
func (n *identifier) alias(e *element, key *ownKey) {
	rest, prefixed := strings.CutPrefix(e.id, key.prefix)
	switch {
	case n.spellKey(e, key):
	case key.columns[0].Role == frame.ID:
		if number, ok := integerOf(rest); ok && prefixed {
			n.highest = max(n.highest, number.Value().(int64))
		} else {
			n.unnumbered = append(n.unnumbered, [2]string{strings.Clone(e.id), key.prefix})
		}
		return
	case prefixed || len(key.columns) > 1:
		return
	default:
		n.id = appendEscaped(append(n.id[:0], key.prefix...), e.id, "")
	}
	if string(n.id) != e.id {
		n.aliases[strings.Clone(e.id)] = string(n.id)
	}
}

// spellKey reports whether the node has its whole key as properties, and makes the id of that.
func (n *identifier) spellKey(e *element, key *ownKey) bool {
	n.id = append(n.id[:0], key.prefix...)
	for i, column := range key.columns {
		at := slices.IndexFunc(e.data, func(d datum) bool { return d.name == column.PropertyName() })
		if at < 0 || column.Role != frame.Value {
			return false
		} else if i > 0 {
			n.id = append(n.id, keySeparator...)
		}
		n.id = appendEscaped(n.id, e.data[at].text, separatorOf(key.columns))
	}
	return true
}

// finish gives numbers to the nodes that need one.
func (n *identifier) finish() {
	for i, node := range n.unnumbered {
		n.aliases[node[0]] = node[1] + strconv.FormatInt(n.highest+1+int64(i), 10)
	}
}
