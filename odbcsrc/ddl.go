package odbcsrc

import (
	"errors"
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/arrange"
	"github.com/graphferry/graphferry/odbcsrc/internal/dialect"
	"github.com/graphferry/graphferry/odbcsrc/internal/odbc"
)

func fromDriver(err error) bool {
	_, is := errors.AsType[*odbc.Error](err)
	return is
}

// inTable says where a driver's error happened.
func inTable(name string, err error) error {
	if fromDriver(err) {
		return fmt.Errorf("table %q: %w", name, err)
	}
	return err
}

// index readies a staging table for the joins that will be made with it, if there are any.
func (p *publication) index(t *target) error {
	d, f := p.dialect, t.Loaded
	isEnd := len(p.load.endsAt(f.Name)) > 0
	var keys [][]string
	if isEnd || f.KeyedByID() && p.plan.OnDuplicate == frame.DuplicateSkipSame {
		keys = append(keys, t.stagedOf(f.Key))
	}
	if identity := p.joinColumns(t); len(identity) > 0 && (t.Kept || p.plan.OnDuplicate == frame.DuplicateSkipSame || f.KeyedByID()) {
		keys = append(keys, identity)
	}
	if d.Analyze != "" && (len(keys) > 0 || f.Kind == frame.Edge) {
		return inTable(f.Name, p.exec(dialect.Apply(d.Analyze, p.staged(t))))
	}
	for i, key := range slices.CompactFunc(keys, slices.Equal) {
		if d.Index == "" {
			break
		}
		parts := mapped(key, func(name string) string {
			c := t.staged[slices.Index(stagedNames(len(t.staged)), name)]
			return d.IndexPart(d.Declared(name, c.declared, false))
		})
		name := d.Quote(fmt.Sprint(p.load.prefix, "index", t.index, "_", i))
		// An earlier try may have made it.
		if err := p.exec(fmt.Sprintf(d.Index, p.staged(t), name, commas(parts), d.Quote(fmt.Sprint(p.load.prefix, t.index)))); err != nil && !errors.Is(classify(d, err), frame.ErrExists) {
			return inTable(f.Name, err)
		}
	}
	return nil
}

// joinColumns names the staged columns that rows are matched on.
func (p *publication) joinColumns(t *target) (names []string) {
	positions := arrange.Positions(t.Loaded, t.Result)
	for _, place := range p.identity(t) {
		if at := positions[place]; at >= 0 && !slices.Contains(names, t.staged[at].name) {
			names = append(names, t.staged[at].name)
		}
	}
	return names
}

// identity is the target's, or for an upsert of edges that have no key, their ends.
func (p *publication) identity(t *target) []int {
	if len(t.Identity) == 0 && t.mode == frame.Upsert && t.Kept {
		return t.Find(t.Loaded.Source.Columns, t.Loaded.Target.Columns)
	}
	return t.Identity
}

func (p *publication) makeCatalog() error {
	c := p.placement.catalog
	if !p.needsCatalog() || slices.Contains(c.internal, catalogTable) {
		return nil
	}
	c.internal = append(c.internal, catalogTable)
	return inTable(catalogTable, p.exec(p.createCatalog(p.plan.Namespace)))
}

// makeTables makes the catalog and the new tables, and gives the others the columns that they gain.
func (p *publication) makeTables() error {
	do := func(statement, undo string) error {
		err := p.exec(statement)
		if err == nil && !p.dialect.AtomicDDL {
			p.undo = append(p.undo, undo)
		}
		return err
	}
	if err := p.makeCatalog(); err != nil {
		return err
	}
	return p.each(func(t *target) error {
		f, name := t.Result, p.destination(t)
		if t.table == nil {
			if slices.Contains(p.placement.catalog.internal, fmt.Sprint(p.load.prefix, "new", t.index)) {
				if err := p.exec("DROP TABLE " + name); err != nil { // an earlier try made it
					return err
				}
			}
			types := mapped(f.Columns, func(c frame.Column) string { return p.declare(f, c) })
			return do(p.createTable("", name, f.ColumnNames(), types, f.Key), "DROP TABLE "+name)
		}
		for _, c := range f.Columns {
			if _, has := t.table.column(c.Name); has || t.plain {
				continue
			}
			statement := fmt.Sprintf(p.dialect.AddColumn, name, p.columnDefinition(c.Name, p.declare(f, c), false))
			if err := do(statement, "ALTER TABLE "+name+" DROP COLUMN "+p.dialect.Quote(c.Name)); err != nil {
				return err
			}
		}
		return nil
	}, frame.Vertex, frame.Table, frame.Edge)()
}

func (p *publication) emptyRefilled() error {
	for _, t := range slices.Backward(p.targets) {
		if !t.refilled {
			continue
		}
		if err := p.exec("DELETE FROM " + p.destination(t)); err != nil {
			return inTable(t.Loaded.Name, err)
		}
	}
	return nil
}

func (p *publication) dropReplaced() error {
	for _, name := range slices.Backward(p.dropped) {
		if err := p.exec("DROP TABLE " + p.final(name)); err != nil {
			return inTable(name, err)
		}
	}
	return nil
}
