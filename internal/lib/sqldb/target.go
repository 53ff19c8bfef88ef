package sqldb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/arrange"
	"github.com/graphferry/graphferry/internal/lib/merge"
	"github.com/graphferry/graphferry/internal/lib/sqldb/cell"
	"github.com/graphferry/graphferry/internal/lib/sqldb/dialect"
)

// The columns that a staging table has besides its frame's.
const (
	// placeColumn numbers the rows, in the order in which each part gave them.
	placeColumn = merge.PlaceColumn
	// labelsColumn is for vertices that all have the same labels, and join others that do not.
	labelsColumn = "labels"
)

// target is one frame of a load on its way into a table.
type target struct {
	merge.Target
	// index is the [merge.Slot] of its staging table.
	index int
	// table is the one that is loaded into, or nil if one is made.
	table *table
	// refilled says that its rows are replaced.
	refilled bool
	// sequences has the one that gives a column of the table its values, by the column's name.
	sequences map[string]string
	// counted names the columns whose values come from a counter that cannot be moved.
	counted []string
	// staged has an entry for each column of Loaded.
	staged []stagedColumn
	// stamps has the columns of its table of stamps, once they have been looked up.
	stamps []string
	// others are the targets of the frame's rows that have the plan's other ops.
	others []*target
}

// targets are those of one plan.
type targets []*target

func (all targets) named(name string) *target {
	if i := slices.IndexFunc(all, func(t *target) bool { return t.Loaded.Name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// withOps lists the targets, each with its others.
func (all targets) withOps() (flat targets) {
	for _, t := range all {
		flat = append(append(flat, t), t.others...)
	}
	return flat
}

// of finds the target of a frame's rows that have one of the plan's ops.
func (all targets) of(name string, op frame.Op) *target {
	t := all.named(name)
	for i := 0; t != nil && i < len(t.others); i++ {
		if t.others[i].Op == op {
			return t.others[i]
		}
	}
	return t
}

// stagedColumn is one column of a staging table.
type stagedColumn struct {
	name, declared string
	stored         frame.Type
	// capacity is that of the column that its values end up in, and cast the type that they must take first.
	capacity cell.Capacity
	cast     string
	// column is the one of a plain table whose type it may take: see [load.copiesTypes].
	column dialect.Column
	// unplaced says that the table has no such column.
	unplaced bool
}

// stagedNames names columns by their places, which suits any database.
func stagedNames(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint("c", i)
	}
	return names
}

func (s session) newTarget(plan frame.Plan, p *placement, index int) (*target, error) {
	f := plan.Frames[index]
	_, made := frame.Find(p.catalog.frames, f.Name)
	t := &target{index: index, table: p.catalog.table(f.Name)}
	t.Merge, t.Mode = p.change.Merge(f, plan.ModeOf(f), s.naming()), plan.ModeOf(f)
	t.Plain = t.table != nil && !made
	err := inOrder(
		func() error { return s.keepOrRemake(t, p.catalog) },
		func() error { return s.findFilled(t) },
		func() error { return s.stage(t) },
	)
	t.expectStamps()
	for _, op := range plan.Ops {
		other := &target{Target: t.For(op), index: merge.Slot(plan, index, op), table: t.table, staged: slices.Clone(t.staged)}
		for i := 0; i < len(other.staged) && op == frame.Delete; i++ {
			other.staged[i].capacity.NotNull = false
		}
		t.others = append(t.others, other)
	}
	return t, err
}

// keyColumns counts the columns of the longest key that a column is part of.
func keyColumns(f frame.Frame, c frame.Column) (count int) {
	for _, list := range [][]string{f.Key, f.Source.Columns, f.Target.Columns} {
		if slices.Contains(list, c.Name) {
			count = max(count, len(list))
		}
	}
	if count == 0 && c.Role == frame.Value && slices.Contains(f.Match, c.Property) {
		return len(f.Match)
	}
	return count
}

// declare is the type of the column that is made for one of a frame's.
func (db *DB) declare(f frame.Frame, c frame.Column) string {
	return db.dialect.ColumnType(db.dialect.Stored(c.Type), keyColumns(f, c))
}

// stage lays out the target's staging table.
func (s session) stage(t *target) error {
	d, f := s.dialect, t.Loaded
	if err := s.checkLatest(f); err != nil && t.Kept {
		return fmt.Errorf("%w: give latest_by a field of integers", err)
	}
	var missing []string
	t.staged, t.Columns = nil, nil
	positions := arrange.Positions(t.Result, f)
	for i, name := range stagedNames(len(f.Columns)) {
		c := f.Columns[i]
		staged := stagedColumn{name: name, stored: d.Stored(c.Type)}
		column, exists := dialect.Column{}, false
		if t.table != nil && positions[i] >= 0 {
			column, exists = t.table.column(t.Result.Columns[positions[i]].Name)
		}
		switch isProperty := c.Role == frame.Value; {
		case exists && t.Plain:
			if err := s.stageFor(&staged, c, column); err != nil {
				return err
			}
		case exists:
			staged.capacity = column.Capacity()
		case t.Plain && (c.Role.Companion() || !isProperty && t.Mode == frame.Update):
			staged.unplaced = true
		case t.Plain:
			missing = append(missing, c.Name)
		}
		keys := keyColumns(f, c)
		staged.declared = d.ColumnType(staged.stored, keys)
		if keys > 0 && d.KeyTypes[staged.stored.Base] != "" && staged.capacity.Size == 0 {
			staged.capacity = cell.Capacity{Type: staged.stored, Declared: staged.declared + ", the type of a key", Size: d.KeySize / keys}
		}
		// A row with no key is rejected for that, and a partial row's null may set nothing.
		staged.capacity.NotNull = staged.capacity.NotNull && !slices.Contains(f.Key, c.Name) && !f.Partial && !slices.Contains(t.Computed, column.Name)
		if exists && (column.Base != frame.Bytes || !slices.Contains(t.Computed, column.Name)) { // a copy of a row version is one too
			staged.column = column
		}
		long := exists && column.Long || keys == 0 && (!exists || !t.Plain)
		t.staged = append(t.staged, staged)
		t.Columns = append(t.Columns, merge.Column{Name: name, Cast: staged.cast, Comparison: s.comparison(staged.stored, long, t.Plain)})
	}
	if missing != nil {
		return fmt.Errorf("it has no column %s, only %s: add what is missing to the table, or use --rename-column or --exclude",
			quotedList(missing), kit.Some(t.table.columnNames()))
	}
	return nil
}

// stageFor gives a staged column the type of a plain table's, so that the database has nothing left to convert.
func (s session) stageFor(staged *stagedColumn, c frame.Column, column dialect.Column) error {
	if column.Otherwise == frame.Int && c.Type.Base == frame.Int {
		column.Base = frame.Int
	}
	if column.AsArray != "" && c.Type == frame.Text.Type() { // which the database reads itself
		column.Base, column.Array, column.Long, column.Changes = frame.Text, false, true, nil
	}
	capacity := column.Capacity()
	if column.Base == "" || column.Unbounded() && s.dialect.Tag != "" {
		capacity.Type = staged.stored // it takes anything
	} else if !capacity.Takes(c.Type) {
		return fmt.Errorf("its column %q is %s, which cannot hold %s", column.Name, column.Declared, c.Type)
	}
	if staged.capacity, staged.stored = capacity, s.dialect.Stored(capacity.Type); column.Base == frame.Time {
		return fmt.Errorf("its column %q keeps an offset with each time, which cannot be written: use a column of type time, and one for %s_zone",
			column.Name, c.Name)
	}
	if column.Cast != "" {
		staged.cast = strings.Replace(column.Cast, "%s", column.Bare, 1)
	}
	return nil
}

// takesLabels reports whether the staging table has a labelsColumn.
func (t *target) takesLabels() bool {
	_, varies := t.Loaded.LabelsColumn()
	return t.Loaded.Kind == frame.Vertex && !varies
}
