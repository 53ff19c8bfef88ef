package sqldb

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/sqldb/dialect"
	"github.com/graphferry/graphferry/journal"
)

// cascadeLink is a foreign key through which a child's rows change, or read otherwise, with no word of that in the log.
type cascadeLink struct {
	Cascade
	child, parent int
}

// link finds the links to the listed tables, and watches their parents too.
func (w *watcher) link(s session) error {
	for child, f := range w.Tables {
		for _, r := range f.Loose { // whose rows take their parent's spelling of its key
			if parent := slices.IndexFunc(w.Tables, func(other frame.Frame) bool { return other.Name == r.Frame }); parent >= 0 && r.Into != nil {
				w.links = append(w.links, cascadeLink{Cascade{Column: r.Columns[0], To: r.To[0]}, child, parent})
			}
		}
	}
	for child := 0; child < len(w.tables); child++ { //nolint:intrange // parents are added on the way
		for _, c := range w.tables[child].Cascades {
			parent := slices.IndexFunc(w.tables, func(t *Watched) bool { return t.Schema == c.Schema && t.Name == c.Table })
			if parent < 0 {
				err := classify(w.dialect, w.add(s, table{schema: c.Schema, name: c.Table}))
				if parent = len(w.tables) - 1; errors.Is(err, frame.ErrUnavailable) {
					return err
				} else if err != nil || w.tables[parent].Parts == nil {
					return CannotFollow(w.tables[child].Name,
						"changes cascade to it from %q, so that table needs a primary key, and this login must be allowed to read it", c.Table)
				}
			}
			w.links = append(w.links, cascadeLink{c, child, parent})
		}
	}
	return nil
}

// spread lists the IDs of each listed table's changed rows, and of those that the changes may have cascaded to.
func (w *watcher) spread(ctx context.Context, changes []Change, find journal.Finder) ([][]string, error) {
	type row struct {
		table int32
		id    string
	}
	changed, removed := make([][]string, len(w.Tables)), make(map[row]bool, len(changes))
	for len(changes) > 0 {
		fresh, updated := make([][]string, len(w.tables)), make([]bool, len(w.tables))
		for _, c := range changes {
			was, known := removed[row{c.Table, c.ID}]
			if !known && int(c.Table) < len(changed) {
				changed[c.Table] = append(changed[c.Table], c.ID)
			}
			if c.Kind == Removed && !was {
				fresh[c.Table] = append(fresh[c.Table], c.ID)
			}
			removed[row{c.Table, c.ID}], updated[c.Table] = was || c.Kind == Removed, updated[c.Table] || c.Kind == Updated
		}
		changes = nil
		for _, l := range w.links {
			ids, err := w.children(ctx, l, fresh[l.parent], updated[l.parent], find)
			if err != nil {
				return nil, err
			}
			changes = append(changes, mapped(ids, func(id string) Change { return Change{id, int32(l.child), Removed} })...)
		}
	}
	return changed, nil
}

// children lists the rows that have referred to some that are removed.
func (w *watcher) children(ctx context.Context, l cascadeLink, removed []string, updated bool, find journal.Finder) ([]string, error) {
	parent := w.tables[l.parent]
	part := slices.IndexFunc(parent.Key, func(c dialect.Column) bool { return c.Name == l.To })
	if len(removed) == 0 && (!updated || !l.OnUpdate || part >= 0) {
		return nil, nil
	}
	if part >= 0 && parent.Parts[part].Plain != nil && l.child < len(w.Tables) {
		values := mapped(removed, func(id string) string { return parent.Parts[part].Plain(parent.partsOf(id)[part]) })
		if !strings.ContainsFunc(strings.Join(values, ""), func(r rune) bool { return r < ' ' || r > '~' }) {
			return find(ctx, l.child, l.Column, values)
		}
	}
	return nil, journal.Stale("a change to %q may have cascaded to rows of %q, which the log leaves out", parent.Name, w.tables[l.child].Name)
}
