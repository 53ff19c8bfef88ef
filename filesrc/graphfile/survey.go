package graphfile

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
)

// The label and the type for a file that has none.
const (
	defaultLabel = "Node"
	defaultType  = "EDGE"
)

// survey is what one version of a file holds.
type survey struct {
	*File
	*knowledge
	version string
	format  format

	nodes, edges census
	// homes has the place in nodes.groups of each node's group. It is all that is kept of a single node.
	homes map[digest]int32
	// oneHome says that every end has been found in the only group, and need not be looked up again.
	oneHome bool
	// dangling counts the edges that lack an end. TextEnds says that the id of such an end is no integer.
	dangling note
	textEnds bool
	// shares are the frames, and tables has the same rows again as one table of nodes and one of edges.
	shares, tables []*share

	// The last sample that was taken, and what it is of.
	sampling sync.Mutex
	sampled  *sample
	sampleOf string
}

// digest stands for an id. Among a billion, two are the same in fewer than one file of a hundred billion.
type digest [12]byte

func digestOf(id string) (d digest) {
	hash := xxh3.HashString128(id)
	binary.LittleEndian.PutUint64(d[:], hash.Lo)
	binary.LittleEndian.PutUint32(d[8:], uint32(hash.Hi))
	return d
}

// census is of the nodes, or of the edges.
type census struct {
	byKey  map[groupKey]*group
	groups []*group
	spans  []span
	shapes int
}

// span is a stretch of the file, with the numbers of its first and last node, or edge.
type span struct {
	From  mark  `json:"from"`
	First int64 `json:"first"`
	Last  int64 `json:"last"`
}

// groupKey tells the nodes that have the same labels, or the edges of one type between two groups of nodes.
type groupKey struct {
	tags
	ends [2]int32
}

// nowhere is the group of an end that is not a node of the file.
const nowhere = -1

type group struct {
	groupKey
	place int32
	names []string
	rows  int64
	// uses has the values of each attribute, and order lists them as they came.
	uses  map[*attribute]*use
	order []*use
	// textIDs says that some id is no integer, and hasID that a property with the name for the ids has other values.
	textIDs, hasID bool
	share          *share
}

// use is the values that an attribute has in a group.
type use struct {
	*attribute
	types []frame.Type
	// values counts them, and words those whose type was to be guessed, and that are plain text.
	values, words int64
}

func (g *group) lacksEnd() bool { return slices.Contains(g.ends[:], nowhere) }

// survey reads the file for its frames, unless it is as it was the last time.
func (f *File) survey(ctx context.Context) (s *survey, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	version, err := f.Version(ctx, frame.Scan{})
	if err != nil || f.surveyed != nil && f.surveyed.version == version {
		return f.surveyed, err
	}
	of, err := f.newFormat(ctx)
	if err != nil {
		return nil, err
	}
	for err = errAgain; errors.Is(err, errAgain); err = s.count(ctx) {
		s = &survey{File: f, knowledge: of.known(), version: version, format: of, homes: map[digest]int32{}}
	}
	if err == nil {
		err = s.shape()
	}
	if err != nil {
		return nil, err
	}
	f.surveyed = s
	return s, nil
}

func (s *survey) count(ctx context.Context) error {
	s.forget()
	var values valuer
	early := false
	err := s.each(ctx, s.format, mark{}, func(e *element) error {
		if e.edge {
			return s.countEdge(e, &values)
		}
		early = early || s.dangling.count > 0
		return s.countNode(e, &values)
	})
	if err != nil {
		return err
	}
	if s.settled = true; early { // some edges came before their ends
		all := joined(s.edges.spans)
		s.edges, s.dangling, s.textEnds = census{}, note{}, false
		if err := s.within(ctx, all, true, func(e *element) error { return s.countEdge(e, &values) }); err != nil {
			return err
		}
	}
	if apoc, is := s.format.(*apocJSON); is && s.dangling.count > 0 && apoc.firsts == nil {
		s.settled = false
		return apoc.loosen()
	}
	s.oneHome = len(s.nodes.groups) == 1 && !slices.ContainsFunc(s.edges.groups, (*group).lacksEnd)
	return nil
}

func joined(spans []span) span {
	return span{spans[0].From, spans[0].First, spans[len(spans)-1].Last}
}

// within visits the edges of a span, or its nodes.
func (s *survey) within(ctx context.Context, part span, edges bool, visit func(*element) error) error {
	return s.each(ctx, s.format, part.From, func(e *element) error {
		if e.edge == edges && e.number >= part.First {
			if err := visit(e); err != nil {
				return err
			}
		}
		if e.number >= part.Last {
			return errEnough
		}
		return nil
	})
}

// idName is the property for the ids, if no other has that name.
func (s *survey) idName() string {
	if s.config.ID == None {
		return "id"
	}
	return cmp.Or(s.config.ID, "id")
}

func (s *survey) isInteger(id string) bool { return isNumbered(id, s.idPrefix) }

func isNumbered(id, prefix string) bool {
	digits, prefixed := strings.CutPrefix(id, prefix)
	_, ok := integerOf(digits)
	return prefixed && ok
}

func (s *survey) countNode(e *element, values *valuer) error {
	g, err := s.add(&s.nodes, groupKey{tags: e.tags}, e, values)
	if err != nil || e.problem != nil {
		return err
	}
	g.textIDs = g.textIDs || !s.isInteger(e.id)
	for i, name := 0, s.idName(); i < len(e.data) && !g.hasID; i++ {
		g.hasID = e.data[i].name == name && e.data[i].text != e.id
	}
	if g.home > 0 && s.catalog.Frames[g.home-1].Kind == frame.Table { // whose rows are the ends of no edge
		return nil
	}
	id := digestOf(e.id)
	if _, twice := s.homes[id]; !twice {
		s.homes[id] = g.place
	} else if _, aliased := s.aliases[e.id]; aliased {
		return badData(e.line, "two nodes have the id %s, so there is no telling which one its edges join: give one another id", value.Brief(e.id))
	} else {
		s.note(e.line, "a node has the id of an earlier one", "")
	}
	return nil
}

// keyOf finds the group of an element.
func (s *survey) keyOf(e *element) groupKey {
	key := groupKey{tags: e.tags}
	if e.edge && !s.oneHome {
		for i, id := range [...]string{e.source, e.target} {
			var known bool
			if key.ends[i], known = s.homes[digestOf(id)]; !known {
				key.ends[i] = nowhere
			}
		}
	}
	return key
}

func (s *survey) countEdge(e *element, values *valuer) error {
	key := s.keyOf(e)
	if missing := slices.Index(key.ends[:], nowhere); missing >= 0 && e.problem == nil {
		ends := [...]string{e.source, e.target}
		if s.dangling.count++; s.dangling.count == 1 {
			s.dangling.line, s.dangling.name = e.line, strings.Clone(ends[missing])
		}
		s.textEnds = s.textEnds || !s.isInteger(ends[missing]) || key.ends[1] == nowhere && !s.isInteger(ends[1])
	}
	_, err := s.add(&s.edges, key, e, values)
	return err
}

// add counts an element in its group.
func (s *survey) add(c *census, key groupKey, e *element, values *valuer) (g *group, err error) {
	if n := len(c.spans); n == 0 || s.seekable && e.after.Offset-c.spans[n-1].From.Offset >= s.spanBytes {
		c.spans = append(c.spans, span{From: e.after, First: e.number})
	}
	c.spans[len(c.spans)-1].Last = e.number
	if g = c.byKey[key]; g == nil {
		if g, err = s.newGroup(c, key, e); err != nil {
			return nil, err
		}
	}
	g.rows++
	for i := range e.data {
		d := &e.data[i]
		u, t := g.uses[d.attribute], values.typeOf(d)
		if u == nil {
			u = &use{attribute: d.attribute}
			g.uses[d.attribute], g.order = u, append(g.order, u)
		}
		if !slices.Contains(u.types, t) {
			u.types, c.shapes = append(u.types, t), c.shapes+1
		}
		if u.values++; d.form == guessed && t == textType {
			u.words++
		}
	}
	if s.nodes.shapes+s.edges.shapes > maxShapes {
		return nil, tooMany(e.line, maxShapes, "combinations of labels, types and properties"+s.captionAdvice())
	}
	return g, nil
}

func (s *survey) captionAdvice() string {
	if s.ofNeo4j {
		return ""
	}
	return ". If the labels or types are only captions, add the option labelfrom=none or typefrom=none"
}

func (s *survey) newGroup(c *census, key groupKey, e *element) (*group, error) {
	if !utf8.ValidString(key.text) {
		return nil, badData(e.line, "%s is not UTF-8: %s", value.Brief(key.text), encodingAdvice)
	}
	key.text = strings.Clone(key.text)
	g := &group{groupKey: key, place: int32(len(c.groups)), names: key.list(), uses: map[*attribute]*use{}}
	switch {
	case len(g.names) > 0 || key.home > 0:
	case e.edge:
		g.names = []string{cmp.Or(s.config.Type, defaultType)}
	case s.config.Label != "" || !s.labelled:
		g.names = []string{cmp.Or(s.config.Label, defaultLabel)}
	}
	if c.byKey == nil {
		c.byKey = map[groupKey]*group{}
	}
	c.byKey[key], c.groups, c.shapes = g, append(c.groups, g), c.shapes+1+len(g.names)
	return g, nil
}
