package odbcsrc

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/graphferry/graphferry/frame"
)

// endOf is one end of one of a load's edge frames.
type endOf struct {
	edges *target
	// columns are the staged ones.
	columns []string
}

// endsAt lists the ends of the load's edges that are in a vertex frame.
func (l *load) endsAt(vertices string) (ends []endOf) {
	for _, t := range l.targets {
		for _, end := range t.Loaded.Ends() {
			if end.Frame == vertices {
				ends = append(ends, endOf{t, t.stagedOf(end.Columns)})
			}
		}
	}
	return ends
}

// dangling joins the staged edges s whose end is no vertex of the load or of its table.
func (p *publication) dangling(vertices string, columns []string) string {
	var joins string
	var absent []string
	look := func(table, alias string, key []string) {
		joins += fmt.Sprintf("LEFT JOIN %s %s ON %s ", table, alias, and(pairs("%s = %s", key, p.cols("s", columns))))
		absent = append(absent, key[0]+" IS NULL")
	}
	v := p.targets.named(vertices)
	if v != nil && !p.plan.Live { // a feed has placed its vertices by now
		look(p.staged(v), "v", p.cols("v", v.stagedOf(v.Loaded.Key)))
	}
	switch old, _ := frame.Find(p.placement.catalog.frames, vertices); {
	case v == nil:
		look(p.final(vertices), "t", p.cols("t", old.Key))
	case v.Kept && !v.Loaded.KeyedByID():
		key := p.cols("t", v.Old.Key)
		for i, at := range v.Loaded.Key {
			if v.staged[slices.Index(v.Loaded.ColumnNames(), at)].cast != "" {
				key[i] += "::text" // as the staged ends are
			}
		}
		look(p.final(vertices), "t", key)
	}
	return joins + "WHERE " + and(absent)
}

// settleMissingEnds leaves none of a frame's edges dangling.
func (p *publication) settleMissingEnds(t *target) error {
	for i, end := range t.Loaded.Ends() {
		columns := t.stagedOf(end.Columns)
		dangling := p.dangling(end.Frame, columns)
		var err error
		if p.plan.OnMissing == frame.MissingCreate && p.plan.Mode != frame.Update {
			err = p.createEnds(t, end.Frame, columns, dangling)
		}
		switch {
		case err != nil:
		case p.plan.OnMissing == frame.MissingSkip || p.plan.Mode == frame.Update:
			err = p.skip(t, dangling)
		default:
			err = p.rejectRows(t, dangling, fmt.Sprintf("its %s is no vertex of %q", []string{"source", "target"}[i], end.Frame))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// createEnds adds a vertex with just its key for each that is missing.
func (p *publication) createEnds(edges *target, vertices string, columns []string, dangling string) error {
	ends := commas(p.cols("s", columns))
	missing := fmt.Sprintf("FROM %s s %s AND %s GROUP BY %s", p.staged(edges), dangling, and(each("%s IS NOT NULL", p.cols("s", columns))), ends)
	created, err := p.count("(SELECT " + ends + " " + missing + ") d")
	if err != nil || created == 0 {
		return err
	}
	f, _ := frame.Find(p.placement.catalog.frames, vertices)
	table, names, values := p.final(vertices), slices.Clone(f.Key), ends
	counts := frame.Counts{Produced: created, Written: created}
	labels, varies := f.LabelsColumn()
	if v := p.targets.named(vertices); v != nil {
		// Their places are their edges', moved past all that are in use.
		used, err := p.number("SELECT MAX(" + p.dialect.Quote(placeColumn) + ") FROM " + p.staged(v))
		if err != nil {
			return err
		}
		f, table, names, counts.Written = v.Loaded, p.staged(v), append(v.stagedOf(v.Loaded.Key), placeColumn), 0
		values += fmt.Sprintf(", MIN(%s) + %d", p.col("s", placeColumn), used)
		if labels, varies = f.LabelsColumn(); varies {
			labels.Name = v.stagedOf([]string{labels.Name})[0]
		}
	}
	var args []any
	if varies {
		names, values, args = append(names, labels.Name), values+", "+p.labelsParam(), []any{labelsJSON(f.Common)}
	}
	p.counts.Add(vertices, counts)
	p.change.Notes = append(p.change.Notes, fmt.Sprintf("%d vertices of %q have just a key: only edges named them", created, vertices))
	return p.exec(fmt.Sprintf("INSERT INTO %s (%s) SELECT %s %s", table, commas(p.qualified("", names)), values, missing), args...)
}

// renumber gives a load's vertices ids that mean the same as the tables'. A vertex
// that matches a known one takes its id; the others move past every id in use.
func (p *publication) renumber() error {
	if !p.plan.Mode.Keeps() {
		return nil
	}
	shift, err := p.idShift()
	if err != nil {
		return err
	}
	return p.each(func(t *target) error {
		if !t.Loaded.KeyedByID() {
			return nil
		}
		ends, id := p.load.endsAt(t.Loaded.Name), t.stagedOf(t.Loaded.Key)
		all := append(slices.Clip(ends), endOf{t, id})
		for i := 0; i < len(all) && shift != 0; i++ {
			if err := p.exec(fmt.Sprintf("UPDATE %s SET %[2]s = %[2]s + %[3]d", p.staged(all[i].edges), p.dialect.Quote(all[i].columns[0]), shift)); err != nil {
				return err
			}
		}
		if len(t.Identity) == 0 {
			return nil
		}
		// A duplicate that will be skipped hands its edges to the row that stays.
		if err := p.remap(t, p.repeatedIdentity(t), p.col("f", id[0]), ends); err != nil || !t.Kept || !t.Old.KeyedByID() || t.staged[0].unplaced {
			return err
		}
		return p.remap(t, p.known(t), p.col("t", t.Old.Key[0]), all)
	}, frame.Vertex)()
}

// remap gives the staged vertices that are in a join another id, in some columns.
func (p *publication) remap(t *target, join, id string, columns []endOf) error {
	old := p.col("s", t.stagedOf(t.Loaded.Key)[0])
	changed, err := p.fillMarks([]string{placeColumn, otherColumn}, fmt.Sprintf("SELECT %s, %s FROM %s s %s", old, id, p.staged(t), join))
	for i := 0; i < len(columns) && err == nil && changed > 0; i++ {
		table, column := p.staged(columns[i].edges), columns[i].columns[0]
		err = p.update(table, p.marks(), p.col("s", placeColumn)+" = "+p.col(table, column), []string{column}, []string{p.col("s", otherColumn)})
	}
	return err
}

// idShift is what to add to the load's ids so that none is in use in the schema.
func (p *publication) idShift() (shift int64, err error) {
	existing := slices.Clone(p.placement.catalog.frames)
	var used, loaded []int64
	extreme := func(into *[]int64, aggregate, column, table string) {
		var text string
		if err == nil {
			text, err = p.one("SELECT " + aggregate + "(" + p.dialect.Quote(column) + ") FROM " + table)
		}
		if n, none := strconv.ParseInt(text, 10, 64); none == nil {
			*into = append(*into, n)
		}
	}
	for _, t := range p.targets {
		if t.Loaded.KeyedByID() {
			extreme(&loaded, "MIN", t.stagedOf(t.Loaded.Key)[0], p.staged(t))
			if t.plain && p.plan.Mode != frame.Update {
				existing = append(existing, t.Loaded)
			}
		}
	}
	for _, f := range existing {
		if f.KeyedByID() && loaded != nil {
			extreme(&used, "MAX", f.Key[0], p.final(f.Name))
		}
	}
	if err != nil || used == nil {
		return 0, err
	}
	return max(0, slices.Max(used)+1-slices.Min(loaded)), nil
}
