package sqldb

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// A replace changes a table's rows, and not its definition. Only a table that is
// just as a load made it is dropped, when its frame has other columns or is retired.

// keepOrRemake decides whether a replaced frame's table is refilled or made anew, or says why it can be neither.
func (s session) keepOrRemake(t *target, c *catalog) error {
	if t.table == nil || t.Mode != frame.Replace {
		return nil
	}
	f := t.Loaded
	old, made := frame.Find(c.frames, f.Name)
	sameColumn := func(a, b frame.Column) bool { return a.Name == b.Name && a.Type == b.Type }
	sameShape := slices.EqualFunc(old.Columns, f.Columns, sameColumn) && slices.Equal(old.Key, f.Key) && slices.Equal(old.Match, f.Match)
	misfit := s.misfit(*t.table, f)
	if t.refilled = true; !made || sameShape {
		// One that a load made, and that was changed to suit this frame, becomes this frame's.
		t.Plain = t.Plain && (misfit != "" || !slices.Contains(c.changed, f.Name) || !s.stillHolds(*t.table, f))
		return nil
	}
	added, err := s.additions(*t.table, old)
	switch {
	case err != nil:
		return err
	case added == nil:
		t.table, t.refilled = nil, false
	case misfit != "":
		return fmt.Errorf("%s. Creating the table again would lose what has been added to it: %s. Alter the table to suit, or load another with --rename",
			misfit, kit.Some(added))
	}
	return nil
}

// misfit says why a table could not be a frame's, even with further columns, if it could not.
func (s session) misfit(t table, f frame.Frame) string {
	for _, c := range f.Columns {
		if column, has := t.column(c.Name); has && !s.isMadeFor(column, c) {
			return fmt.Sprintf("its column %q is %s, and the load needs %s", c.Name, column.Declared, s.declare(f, c))
		}
	}
	if !slices.Equal(t.key, f.Key) && !s.dialect.LooseKeys {
		return fmt.Sprintf("its key is %q, and the load's is %q", t.key, f.Key)
	}
	return ""
}

// additions describes what a table has been given since it was made for a frame.
func (s session) additions(t table, made frame.Frame) (added []string, err error) {
	if err := s.describe(&t); err != nil {
		return nil, err
	}
	for _, c := range t.columns {
		if _, has := made.Column(c.Name); !has {
			added = append(added, "the column "+c.Name)
		} else if c.NotNull && !slices.Contains(made.Key, c.Name) {
			added = append(added, "NOT NULL on "+c.Name)
		}
	}
	for _, r := range t.references {
		added = append(added, "a foreign key to "+r.Frame)
	}
	rows, err := s.about(s.dialect.Additions, t)
	if err != nil {
		return nil, err
	}
	added = append(added, rows.Column(0)...)
	indexes, err := s.indexes(t.schema, t.name)
	for _, name := range slices.Sorted(maps.Keys(indexes)) {
		if name != "" && !slices.Equal(indexes[name], made.Key) && !slices.Contains(added, "index "+name) {
			added = append(added, "index "+name)
		}
	}
	if added = slices.DeleteFunc(added, func(what string) bool { return strings.Contains(what, indexPrefix) }); len(added) == 0 {
		return nil, err
	}
	return added, err
}

// sortOutReplaced decides which of the tables that lose their rows go, and which stay.
func (s session) sortOutReplaced(p *placement) error {
	for _, name := range p.change.Dropped {
		t, there := p.targets.named(name), p.catalog.table(name)
		stays := t != nil && t.refilled
		if old, _ := frame.Find(p.catalog.frames, name); t == nil {
			added, err := s.additions(*there, old)
			if err == nil {
				err = s.describe(there)
			}
			if err != nil {
				return err
			} else if stays = added != nil; stays {
				p.note("table %q is emptied and not dropped, to keep what has been added to it: %s", name, kit.Some(added))
			}
		} else if lacking := t.lacking(); lacking != nil {
			p.note("table %q keeps columns that the load lacks, which get their defaults: %s", name, kit.Some(lacking))
		}
		if stays {
			p.emptied = append(p.emptied, name)
		} else {
			p.dropped = append(p.dropped, name)
		}
	}
	itself := func(name string) string { return name }
	p.dropped, p.emptied = parentsFirst(p.dropped, itself, p.catalog), parentsFirst(p.emptied, itself, p.catalog)
	return nil
}

func (p *placement) note(format string, args ...any) {
	p.change.Notes = append(p.change.Notes, fmt.Sprintf(format, args...))
}

// lacking names the columns of a refilled table whose values go, and do not come back.
func (t *target) lacking() (names []string) {
	for i := 0; t.refilled && i < len(t.table.columns); i++ {
		name := t.table.columns[i].Name
		if _, has := t.Loaded.Column(name); !has && !slices.Contains(t.Computed, name) {
			names = append(names, name)
		}
	}
	return names
}

// removals describes what the plan takes from the tables.
func (s session) removals(plan frame.Plan, p *placement) ([]frame.Removal, error) {
	removals, err := p.change.Removals(plan, p.existing, func(old frame.Frame) (int64, error) {
		return s.count(s.rowsOf(*p.catalog.table(old.Name)))
	})
	for i, r := range removals {
		if t := p.targets.named(r.Name); t != nil {
			old, _ := frame.Find(p.catalog.frames, r.Name)
			unrecorded := slices.DeleteFunc(t.lacking(), func(name string) bool { _, has := old.Column(name); return has })
			removals[i].Properties = slices.Concat(r.Properties, unrecorded)
		}
	}
	return removals, err
}

// checkReplaceable refuses to empty or drop a table under the foreign keys of one that stays, which may cascade.
func (s session) checkReplaceable(p *placement) error {
	for _, name := range p.change.Dropped {
		dropped := slices.Contains(p.dropped, name)
		if dropped && p.targets.named(name) != nil && !s.dialect.AtomicDDL && s.dialect.Rename == "" {
			return frame.Errorf(frame.ErrUnsupported, "table %q has other columns, and %s has no safe way to replace it: load into a new table with --rename",
				name, s.dialect.Title)
		}
		referrers, err := s.referrers(*p.catalog.table(name))
		if err != nil {
			return err
		}
		referrers = slices.DeleteFunc(referrers, func(other string) bool {
			return slices.Contains(p.dropped, other) || !dropped && slices.Contains(p.change.Dropped, other)
		})
		if len(referrers) > 0 {
			return frame.Errorf(frame.ErrConflict, "table %q cannot be replaced while foreign keys of %s refer to it: "+
				"use --mode upsert, or copy those tables too", name, kit.Some(referrers))
		}
	}
	return nil
}

// checkSafe refuses to load tables where that may change more than the plan says, or less. Force accepts that.
func (s session) checkSafe(plan frame.Plan, p *placement) error {
	for _, there := range p.catalog.tables {
		t, emptied := p.targets.named(there.name), slices.Contains(p.emptied, there.name)
		if !emptied && (t == nil || t.table == nil) {
			continue
		}
		// A sync's guard undoes its deletes, so no force does without that.
		needsUndo := plan.Mode == frame.Sync || !plan.Force && (emptied || plan.Doubles(t.Loaded))
		changes := emptied || t.Mode != frame.Append || plan.Ops != nil
		danger, err := s.danger(there, !plan.Force && (emptied || t.Mode == frame.Sync), !plan.Force && changes, needsUndo)
		if err != nil {
			return err
		} else if danger != "" {
			return frame.Errorf(frame.ErrConflict, "cannot %s into table %q: %s", plan.Mode, there.name, danger)
		}
	}
	return nil
}

// danger is what speaks against emptying a table, changing its rows, or making changes that are not safe to break off.
func (s session) danger(t table, empties, changes, needsUndo bool) (string, error) {
	d := s.dialect
	noUndo := "a load that fails could not be undone: load a new table with --rename, or use --mode upsert"
	if needsUndo && !s.transactions {
		return d.Title + " has no transactions, so " + noUndo, nil
	}
	for _, check := range []struct {
		applies       bool
		query, danger string
	}{
		{changes, d.Hidden, "row security hides some of its rows from this login, so the load would miss them: use a login that sees all"},
		{empties, d.OnDelete, "%s would run as its rows are deleted, and may delete more: use --mode upsert"},
		{needsUndo, d.CannotUndo, "its engine is not InnoDB, so " + noUndo},
	} {
		if !check.applies {
			continue
		}
		if rows, err := s.about(check.query, t); err != nil {
			return "", err
		} else if found := rows.First(); found != "" && found != "0" {
			return strings.Replace(check.danger, "%s", found, 1), nil
		}
	}
	return "", nil
}
