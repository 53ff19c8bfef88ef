package neo4jsrc

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// subject is a label, or a relationship type with the labels of its ends.
type subject struct {
	Label string `json:"label,omitempty"`
	Type  string `json:"type,omitempty"`
	From  string `json:"from,omitempty"`
	To    string `json:"to,omitempty"`
}

func (s subject) String() string {
	if s.Type == "" {
		return s.Label
	}
	return fmt.Sprintf("(:%s)-[:%s]->(:%s)", s.From, s.Type, s.To)
}

// synced says which origin keeps a subject in sync, and what it has brought. Neo4j has no catalog,
// so one node lists them all. By that a sync knows what its source has lost, and what is another's.
type synced struct {
	subject
	Origin string `json:"origin"`
	frame.Scope
}

type syncList []synced

const syncsNode = "(list:" + stateLabel + " {list_of: 'syncs'}) "

func syncsIn(r result) (all syncList, err error) {
	for _, row := range r.rows { // two first syncs at once may each have made a node
		var some syncList
		if text, stored := row[0].(string); stored && json.Unmarshal([]byte(text), &some) != nil {
			return nil, frame.Errorf(frame.ErrUnsupported, "Neo4j was synced by a later version of graphferry: go on with that version")
		}
		all = append(all, slices.DeleteFunc(some, all.has)...)
	}
	return all, nil
}

func (db *DB) syncs(ctx context.Context) (syncList, error) {
	r, err := db.do(ctx, "MATCH "+syncsNode+"RETURN list.syncs", nil)
	if err != nil {
		return nil, err
	}
	return syncsIn(r)
}

func (all syncList) find(of subject) (synced, bool) {
	if at := slices.IndexFunc(all, func(s synced) bool { return s.subject == of }); at >= 0 {
		return all[at], true
	}
	return synced{}, false
}

func (all syncList) has(s synced) bool {
	_, found := all.find(s.subject)
	return found
}

// subjectsOf lists those that a sync of one of a plan's frames has a say in.
func subjectsOf(plan frame.Plan, f frame.Frame) []subject {
	if f.Mentioned {
		return nil
	} else if f.Kind != frame.Edge {
		return each(f.Labels, func(label string) subject { return subject{Label: label} })
	}
	labels := each(f.Ends(), func(e frame.End) string {
		if vertices, loaded := frame.Find(plan.Frames, e.Frame); loaded {
			key, _ := vertices.KeyIndex()
			return key.On
		}
		return e.Frame
	})
	return []subject{{Type: f.Type, From: labels[0], To: labels[1]}}
}

// after is the list once a sync has begun, or is done. Until it is done, it keeps what its source has lost.
func (all syncList) after(plan frame.Plan, done bool) (next syncList) {
	for _, f := range plan.Frames {
		scope := f.Scope()
		if !done {
			scope = scope.Plus(f.Synced)
		}
		for _, of := range subjectsOf(plan, f) {
			next = append(next, synced{of, plan.Origin, scope})
		}
	}
	others := slices.DeleteFunc(slices.Clone(all), func(s synced) bool { return next.has(s) || done && s.Origin == plan.Origin })
	next = append(next, others...)
	slices.SortFunc(next, func(a, b synced) int {
		return slices.Compare([]string{a.Label, a.Type, a.From, a.To}, []string{b.Label, b.Type, b.From, b.To})
	})
	return next
}

func (all syncList) text() string {
	text, _ := json.Marshal(all) // which has only text
	return string(text)
}

// noteSync brings the list up to date, if the load is a sync.
func (l *load) noteSync(ctx context.Context, done bool) error {
	if !l.syncs {
		return nil
	}
	return l.db.transactSurely(ctx, func(tx transaction) error {
		r, err := tx.run("MERGE "+syncsNode+"SET list.list_of = 'syncs' RETURN list.syncs", nil) // which locks it first
		if err != nil {
			return err
		}
		all, err := syncsIn(r)
		if err == nil {
			_, err = tx.run("MATCH "+syncsNode+"SET list.syncs = $text", params{"text": all.after(l.asked, done).text()})
		}
		return err
	})
}

// isOthers reports whether the nodes of a frame that brings only their keys may be another origin's: see [kit.Mention].
func (db *DB) isOthers(ctx context.Context, plan frame.Plan, f frame.Frame) (bool, error) {
	all, err := db.syncs(ctx)
	key, _ := f.KeyIndex()
	switch earlier, found := all.find(subject{Label: key.On}); {
	case err != nil:
		return false, err
	case found:
		return earlier.Origin != plan.Origin && (!plan.Force || len(earlier.Properties) > len(key.Properties)), nil
	case plan.Force:
		return false, nil
	}
	return db.holdsMore(ctx, plan, f)
}

// fitSync tells each frame what the last sync brought. It refuses labels and types that another origin keeps in sync.
func (db *DB) fitSync(ctx context.Context, plan frame.Plan) (frame.Plan, error) {
	if plan.KeepIDs {
		return plan, frame.Errorf(frame.ErrUsage, "--keep-ids cannot be used with --mode sync, as ids differ from one load to the next")
	}
	all, err := db.syncs(ctx)
	if err != nil {
		return plan, err
	}
	c, err := db.census(ctx)
	if err != nil {
		return plan, err
	}
	var foreign []string
	for i, f := range plan.Frames {
		if f.Mentioned {
			plan.Notes = append(slices.Clip(plan.Notes), kit.StaysNote(f))
		} else if f.Kind != frame.Edge && len(f.Labels) == 0 {
			return plan, frame.Errorf(frame.ErrUnsupported, "sync finds nodes by a label, and those of %q have none of their own: "+
				"use --mode replace", f.Name)
		}
		for _, of := range subjectsOf(plan, f) {
			if earlier, found := all.find(of); found && earlier.Origin == plan.Origin {
				plan.Frames[i].Synced = plan.Frames[i].Synced.Plus(earlier.Scope)
			} else if found && c.labels[of.Label]+c.types[of.Type] > 0 {
				foreign = append(foreign, of.String())
			}
		}
	}
	plan.Ops = []frame.Op{frame.Patch}
	return plan, kit.CheckOwn(plan, "Neo4j", foreign)
}

// lost lists the properties that the last sync of a frame brought, and that this one does not.
func (t *target) lost() []string { return t.Scope().Plus(t.Synced).Properties[len(t.Properties()):] }

// patchesLabels reports whether the batch says which of its frame's labels each node has.
func (w *writer) patchesLabels() bool { return w.batch.Op == frame.Patch && w.t.labelsPlace() >= 0 }

// removeLabels takes from the nodes of a sync or a patch those of its labels that their rows lack.
func (w *writer) removeLabels(rows []int) error {
	t := w.t
	if !t.synced && !w.patchesLabels() {
		return nil
	}
	owned := t.Scope().Plus(t.Synced).Labels
	return w.byLabels(rows, func(_ string, rows []int) (err error) {
		own := w.labelsIn(rows[0])
		if lacking := slices.DeleteFunc(slices.Clone(owned), func(label string) bool { return slices.Contains(own, label) }); len(lacking) > 0 {
			_, err = w.unwind(t.byKey().match("n", 0)+"REMOVE n"+names(lacking, ":", ""), len(rows), w.columns(rows, t.known))
		}
		return err
	})
}
