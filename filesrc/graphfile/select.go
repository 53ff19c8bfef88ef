package graphfile

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// choice is a frame as a selection wants it.
type choice struct {
	*share
	frame frame.Frame
	wishes
}

// wishes are a frame's Spec. All but Conversions are those of a [kit.Pick].
type wishes struct {
	AnyLabel    []string              `json:"any_label,omitempty"`
	NoLabel     []string              `json:"no_label,omitempty"`
	Hidden      map[string][]string   `json:"hidden,omitempty"`
	EndsOnly    bool                  `json:"ends_only,omitempty"`
	Conversions map[string]conversion `json:"conversions,omitempty"`
}

// Frames describes the selected frames. It reads the whole file. The tables "nodes" and "edges" are selected only by name.
func (f *File) Frames(ctx context.Context, sel frame.Selection) (frames []frame.Frame, err error) {
	if sel.Namespace != "" || sel.Query.Text != "" || len(sel.Where) > 0 {
		return nil, frame.Errorf(frame.ErrUnsupported, "%s has no namespaces, and takes no query or condition: copy it to a store first", f.shown)
	}
	s, err := f.survey(ctx)
	if err != nil {
		return nil, err
	}
	chosen, err := s.choose(sel)
	if err == nil {
		err = s.conform(ctx, chosen, sel.Expect)
	}
	if err != nil {
		return nil, err
	}
	rows := map[*choice]int64{}
	for g, takers := range s.takers(chosen) {
		for _, c := range takers {
			rows[c] += g.rows
		}
	}
	for _, c := range chosen {
		if c.frame.Rows = rows[c]; sel.Sample > 0 {
			c.frame.Rows = min(c.frame.Rows, int64(sel.Sample))
		}
		if c.frame.Spec, err = json.Marshal(c.wishes); err != nil {
			return nil, err
		}
		frames = append(frames, c.frame)
	}
	if len(frames) > 0 {
		frames[0].Notes = slices.Concat(s.allNotes(), frames[0].Notes)
	}
	return frames, nil
}

func (s *survey) allNotes() (texts []string) {
	for _, n := range s.notes {
		texts = append(texts, s.describe(n))
	}
	if n := s.dangling; n.count > 0 {
		n.text = "an edge joins a node that the file lacks, such as %s"
		texts = append(texts, s.describe(&n))
	}
	return texts
}

// offered lists the frames that a selection can have, by name and in order.
func (s *survey) offered(sel frame.Selection) (byName map[string]*share, frames []frame.Frame) {
	byName = map[string]*share{}
	for _, sh := range slices.Concat(s.shares, s.tables) {
		isTable := slices.Contains(s.tables, sh)
		if earlier := byName[sh.frame.Name]; isTable && (len(sel.Tables) == 0 || earlier != nil && earlier.frame.Kind == frame.Table) {
			continue
		} else if earlier != nil { // a label or type that has a table's name
			if !slices.Contains(sel.Tables, sh.frame.Name) {
				continue
			}
			frames = slices.DeleteFunc(frames, func(f frame.Frame) bool { return f.Name == sh.frame.Name })
		}
		byName[sh.frame.Name], frames = sh, append(frames, sh.frame)
	}
	return byName, frames
}

func (s *survey) choose(sel frame.Selection) (chosen []*choice, err error) {
	byName, frames := s.offered(sel)
	picks, err := kit.Select(frames, sel)
	for _, pick := range picks {
		sh := byName[pick.Frame.Name]
		chosen = append(chosen, &choice{sh, pick.Frame, wishes{pick.AnyLabel, pick.NoLabel, pick.Hidden, pick.EndsOnly, maps.Clone(sh.conversions)}})
	}
	return chosen, err
}

// chosenIn gives the choices that a scan's frames were made from.
func (s *survey) chosenIn(scan frame.Scan) (chosen []*choice, err error) {
	byName, _ := s.offered(scan.Selection)
	for _, f := range scan.Frames {
		c := &choice{share: byName[f.Name], frame: f}
		if c.share == nil {
			return nil, s.changed()
		} else if err := json.Unmarshal(f.Spec, &c.wishes); err != nil {
			return nil, frame.Errorf(frame.ErrUsage, "the frame %q is not as %s has described it", f.Name, s.shown)
		}
		chosen = append(chosen, c)
	}
	return chosen, nil
}

func hasAny(labels, wanted []string) bool {
	return slices.ContainsFunc(wanted, func(label string) bool { return slices.Contains(labels, label) })
}

// takers lists, for each group, the frames that take its elements.
func (s *survey) takers(chosen []*choice) map[*group][]*choice {
	takers, excluded := map[*group][]*choice{}, map[int32]bool{}
	for _, edges := range []bool{false, true} {
		for _, c := range chosen {
			for i := 0; i < len(c.groups) && c.ofEdges == edges; i++ {
				switch g := c.groups[i]; {
				case hasAny(g.names, c.NoLabel):
					excluded[g.place] = true
				case c.AnyLabel != nil && !hasAny(g.names, c.AnyLabel) && !slices.Contains(c.AnyLabel, c.frame.Name):
				case edges && c.tagColumn == "" && (excluded[g.ends[0]] || excluded[g.ends[1]]):
				default:
					takers[g] = append(takers[g], c)
				}
			}
		}
	}
	return takers
}

// groupOf is nil only if the file has changed.
func (s *survey) groupOf(e *element) *group {
	if e.edge {
		return s.edges.byKey[s.keyOf(e)]
	}
	return s.nodes.byKey[s.keyOf(e)]
}

// sample tells which elements a scan has, if that is not all of their groups'.
type sample struct {
	// last has the number of the last element that a frame takes for its own sake, if it does not take them all.
	last map[string]int64
	// ends has the nodes that are taken for the sake of an edge.
	ends map[digest]bool
}

func (p *sample) has(c *choice, e *element) bool {
	if p == nil {
		return true
	}
	last, limited := p.last[c.frame.Name]
	return !limited || e.number <= last || c.hasVertices() && p.ends[digestOf(e.id)]
}

// sampleFor is nil for a scan that has whole groups.
func (s *survey) sampleFor(ctx context.Context, scan frame.Scan, chosen []*choice) (*sample, error) {
	p, of := &sample{last: map[string]int64{}, ends: map[digest]bool{}}, fmt.Sprintln(scan.Selection.Sample)
	for _, c := range chosen {
		if of += fmt.Sprintf("%q %s", c.frame.Name, c.frame.Spec); c.EndsOnly {
			p.last[c.frame.Name] = -1
		}
	}
	if scan.Selection.Sample <= 0 && len(p.last) == 0 {
		return nil, nil
	}
	s.sampling.Lock()
	defer s.sampling.Unlock()
	if s.sampleOf == of {
		return s.sampled, nil
	}
	takers, counts := s.takers(chosen), map[*choice]int{}
	err := s.each(ctx, s.format, mark{}, func(e *element) error {
		for _, c := range takers[s.groupOf(e)] {
			if _, full := p.last[c.frame.Name]; full {
				continue
			} else if counts[c]++; counts[c] == scan.Selection.Sample {
				p.last[c.frame.Name] = e.number
			}
			if e.edge && c.tagColumn == "" {
				p.ends[digestOf(e.source)], p.ends[digestOf(e.target)] = true, true
			}
		}
		return nil
	})
	if err == nil {
		s.sampled, s.sampleOf = p, of
	}
	return p, err
}
