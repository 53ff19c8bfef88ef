package neo4jsrc

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// baseline is what a survey has found beside its frames. It lets a reader tell that the frames no longer hold all that is selected.
type baseline struct {
	Version string `json:"version"`
	// Frames counts them. A scan of fewer does not ask for every row.
	Frames int `json:"frames"`
	// Labels and Types are those in use, if the selection takes whatever comes. Hiders are the census's.
	Labels []string `json:"labels,omitempty"`
	Types  []string `json:"types,omitempty"`
	Open   bool     `json:"open,omitempty"`
	Hiders []string `json:"hiders,omitempty"`
	// Helpers says that some rows have the properties of an unfinished load or a stream.
	Helpers bool `json:"helpers,omitempty"`
}

func (s *surveyor) baseline(frames int) baseline {
	b := baseline{Version: s.version, Frames: frames, Hiders: s.hiders, Helpers: s.nodeGroups.haveHelpers() || s.edgeGroups.haveHelpers()}
	if b.Open = s.sel.All() && s.sel.Sample == 0 && s.sel.Query.Text == ""; b.Open {
		b.Labels, b.Types = slices.Sorted(maps.Keys(s.labels)), slices.Sorted(maps.Keys(s.types))
	}
	return b
}

// The first frame's Spec starts with a line of JSON, which is the baseline. The rest of any Spec is the ids that were chosen.

func (b baseline) encode() []byte {
	line, _ := json.Marshal(b) // which has nothing that could fail
	return append(line, '\n')
}

func splitSpec(spec []byte) (line, ids []byte) {
	if !bytes.HasPrefix(spec, []byte("{")) {
		return nil, spec
	}
	line, ids, _ = bytes.Cut(spec, []byte("\n"))
	return line, ids
}

// baselineOf is zero for frames that have none.
func baselineOf(frames []frame.Frame) (b baseline) {
	if len(frames) > 0 {
		line, _ := splitSpec(frames[0].Spec)
		_ = json.Unmarshal(line, &b)
	}
	return b
}

func outgrown(format string, args ...any) error {
	return frame.Errorf(frame.ErrOutgrown, "%w",
		frame.Errorf(frame.ErrConflict, "Neo4j was changed while it was being read: %s", fmt.Sprintf(format, args...)))
}

// checkDrift is for the end of a read. It finds the changes that no row would show.
func (db *DB) checkDrift(ctx context.Context, q queries, readEdges bool) error {
	then := q.baseline
	if then.Version == "" {
		return nil
	}
	if version, err := db.Version(ctx, q.Scan); err != nil || version == then.Version {
		return err
	}
	if readEdges && db.holds.lapsed(ctx) {
		return outgrown("the transaction that keeps it from reusing the ids of deleted nodes was ended, by a restart, a lost connection " +
			"or db.transaction.timeout, so an edge might join the wrong node")
	}
	now, err := db.census(ctx)
	if err != nil {
		return err
	} else if !slices.Equal(now.hiders, then.Hiders) {
		return outgrown("a replace into it has begun or ended")
	}
	unknown := func(counts map[string]int64, known []string) []string {
		return slices.DeleteFunc(slices.Collect(maps.Keys(counts)), func(name string) bool {
			return !then.Open || slices.Contains(known, name) || q.Selection.Excludes(name)
		})
	}
	if labels := unknown(now.labels, then.Labels); len(labels) > 0 {
		return outgrown("it has the new label %s", kit.Some(labels))
	} else if types := unknown(now.types, then.Types); len(types) > 0 {
		return outgrown("it has the new relationship type %s", kit.Some(types))
	}
	return nil
}

// checkLabels refuses a node whose labels its frame has no way to hold.
func checkLabels(f *frame.Frame, id any, labels []string) error {
	if f.Copies {
		return nil
	}
	for _, label := range labels {
		if !slices.Contains(f.Labels, label) && !slices.Contains(f.Riders, label) {
			return outgrown("node %d has gained the label %s", id, label)
		}
	}
	for _, label := range f.Common {
		if !slices.Contains(labels, label) {
			return outgrown("node %d lacks the label %s", id, label)
		}
	}
	return nil
}

// checkKeys refuses a row that has a property with no column. Keys is their list, or their count, of which the frame has some.
func (s *sorter) checkKeys(b *bin, id, keys any, held int, labels []string) error {
	if count, counted := keys.(int64); counted {
		if count != int64(held) {
			return outgrown("%s has a property that no row of %s had", b.describe(id), b.frame.Name)
		}
		return nil
	}
	if len(keys.([]any)) == held || b.frame.Kind == frame.Vertex && s.Selection.KeyOnlyEnds && !isNamed(b.frame, s.Selection) {
		return nil
	}
	if labels = append(slices.Clip(labels), b.frame.Type); b.frame.Kind == frame.Vertex && len(b.frame.Labels) == 0 {
		labels = append(labels, frame.Unlabeled)
	}
	for _, key := range listOf[string](keys) {
		if _, known := b.fields.Property(key); !known && !s.Selection.ExcludesProperty(key, labels...) && !helperKeys.MatchString(key) {
			return outgrown("%s has gained the property %s", b.describe(id), key)
		}
	}
	return nil
}

// checkTypes refuses a row that has a value of a type that its property did not have.
func (b *bin) checkTypes(id any) error {
	for i, field := range b.fields {
		fits := func(variant frame.Variant) bool { return kit.Fits(variant.Type, b.values[i]) }
		if t, typed := kit.TypeOf(b.values[i]); typed && b.values[i] != nil && !slices.ContainsFunc(field.Variants, fits) {
			return outgrown("the property %s of %s has become %s", field.Name, b.describe(id), t)
		}
	}
	return nil
}

// unfinishedNotes tells a reader of the loads that have not ended.
func (db *DB) unfinishedNotes(ctx context.Context) (notes []string, err error) {
	err = db.each(ctx, listStandings, params{"id": ""}, func(record []any) error {
		s, unreadable := standingIn(record)
		var tags []string
		for _, f := range s.Frames {
			tags = append(tags, f.Tags()...)
		}
		state := "only some of its rows are there"
		switch {
		case unreadable != nil:
			notes = append(notes, unreadable.Error())
			return nil
		case s.Live, s.phase == ended, s.phase == purging:
			return nil
		case s.Committed:
			state = "it is between the old graph and the new one, so only some of the rows are there"
		case s.Mode == frame.Replace && !s.former:
			state = "the graph is still the old one"
		}
		notes = append(notes, fmt.Sprintf("a copy of %s into Neo4j, in %s mode, is under way or was stopped: %s", kit.Some(tags), s.Mode, state))
		return nil
	})
	return notes, err
}
