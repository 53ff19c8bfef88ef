package merge

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// end is one end of a target's edges.
type end struct {
	edges *Target
	// columns are the staged ones.
	columns []string
	// side is 0 for the source, and 1 for the target.
	side int
}

// endsAt lists the ends of the targets' staged edges, by their vertex frames.
func endsAt(targets []*Target) map[string][]end {
	ends := map[string][]end{}
	for _, t := range targets {
		for i, at := range t.Loaded.Ends() {
			if t.Rows > 0 && !t.EndsFound {
				ends[at.Frame] = append(ends[at.Frame], end{t, t.StagedOf(at.Columns...), i})
			}
		}
	}
	return ends
}

// KeyNames names the parts of a key by their places.
func KeyNames(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint("k", i)
	}
	return names
}

func (p *Publication) named(name string, op frame.Op) *Target {
	if i := slices.IndexFunc(p.Targets, func(t *Target) bool { return t.Loaded.Name == name && t.Op == op }); i >= 0 {
		return p.Targets[i]
	}
	return nil
}

// dangling joins the rows whose columns hold the key of no vertex, of the load or of its table, or of one that is deleted.
func (p *Publication) dangling(vertices string, by []Comparison, columns []string) string {
	var joins string
	lacks := func(table, alias string, key []string) string {
		joins += fmt.Sprintf("LEFT JOIN %s %s ON %s ", table, alias, equalKeys(by, p.Cols(alias, key), columns))
		return p.Col(alias, key[0]) + " IS NULL"
	}
	unstaged := func(op frame.Op, alias string) string {
		v := p.named(vertices, op)
		if v == nil || v.Rows == 0 {
			return "1 = 1"
		}
		return lacks(v.Staged, alias, v.StagedOf(v.Loaded.Key...))
	}
	absent := []string{unstaged(frame.Put, "v")}
	old, _ := frame.Find(p.Existing, vertices)
	switch v := p.named(vertices, frame.Put); {
	case v != nil && v.Loaded.KeyedByID():
		absent = append(absent, unstaged(frame.Patch, "u"))
	case v == nil || v.Kept && !v.syncs():
		table := p.Table(vertices)
		if v != nil {
			table = p.asStaged(v, table)
		}
		absent = append(absent, "("+lacks(table, "t", old.Key)+" OR NOT "+unstaged(frame.Delete, "d")+")")
	}
	return joins + "WHERE " + and(absent)
}

// asStaged gives a table's keys as text where they are staged so, like the ends that refer to them.
func (p *Publication) asStaged(v *Target, table string) string {
	key := p.Cols("", v.Old.Key)
	values := slices.Clone(key)
	for i, name := range v.Loaded.Key {
		if v.Columns[slices.Index(v.Loaded.ColumnNames(), name)].Cast != "" {
			values[i] = "CAST(" + key[i] + " AS text)"
		}
	}
	if slices.Equal(key, values) {
		return table
	}
	return "(SELECT " + commas(pairs("%s AS %s", values, key)) + " FROM " + table + ")"
}

// missing gives what follows FROM for the keys s that ends refer to and that no vertex has.
func (p *Publication) missing(vertices string, ends []end) string {
	names := KeyNames(len(ends[0].columns))
	keys := mapped(ends, func(e end) string {
		return "SELECT " + commas(pairs("%s AS %s", p.Cols("e", e.columns), names)) + " FROM " + e.edges.Staged + " e"
	})
	return "(" + strings.Join(keys, " UNION ALL ") + ") s " + p.dangling(vertices, p.endOf(vertices, ends[0]), each("s.%s", names))
}

// endsAtOnce keeps a query within what databases let one have.
func (p *Publication) endsAtOnce() int {
	if p.Texts != (Comparison{}) {
		return 1
	}
	return 200
}

// settleEnds leaves no edge dangling. One query a vertex frame finds that none does.
func (p *Publication) settleEnds(targets []*Target) error {
	all := endsAt(targets)
	for _, vertices := range slices.Sorted(maps.Keys(all)) {
		before := p.Tally[vertices].Produced
		for ends := range slices.Chunk(all[vertices], p.endsAtOnce()) {
			dangling, err := p.Count(p.missing(vertices, ends))
			for i := 0; i < len(ends) && err == nil && dangling > 0; i++ {
				err = p.settleEnd(vertices, ends[i])
			}
			if err != nil {
				return p.Explain(vertices, err)
			}
		}
		if created := p.Tally[vertices].Produced - before; created > 0 {
			p.Notes = append(p.Notes, fmt.Sprintf("vertices of %q that have only a key, as only edges named them: %d", vertices, created))
		}
	}
	return nil
}

func (p *Publication) settleEnd(vertices string, e end) error {
	dangling := func() string { return p.dangling(vertices, p.endOf(vertices, e), p.Cols("s", e.columns)) }
	if p.Plan.OnMissing == frame.MissingSkip || e.edges.Mode == frame.Update {
		return p.skip(e.edges, dangling())
	}
	if p.Plan.OnMissing == frame.MissingCreate {
		if err := p.createEnds(vertices, e, dangling()); err != nil {
			return err
		}
	}
	return p.rejectEach(e.edges, dangling(), func(row map[string]any) string { return kit.MissingEnd(e.edges.Loaded, e.side, row) })
}

// createEnds adds a vertex with just its key for each that is missing.
func (p *Publication) createEnds(vertices string, e end, dangling string) (err error) {
	f, _ := frame.Find(p.Existing, vertices)
	key, v := p.Cols("s", e.columns), p.named(vertices, frame.Put)
	table, names, values := p.Table(vertices), slices.Clone(f.Key), slices.Clone(key)
	labels, varies := f.LabelsColumn()
	if v != nil {
		f, table, names = v.Loaded, v.Staged, v.StagedOf(v.Loaded.Key...)
		if labels, varies = f.LabelsColumn(); varies {
			labels.Name = v.StagedOf(labels.Name)[0]
		}
	}
	if place := p.Quote(p.Dialect.Place); v != nil && !p.OwnPlaces { // theirs are their edges', moved past all that are in use
		used, err := p.number("SELECT MAX(" + place + ") FROM " + v.Staged)
		if err != nil {
			return err
		}
		names, values = append(names, p.Dialect.Place), append(values, fmt.Sprintf("MIN(s.%s) + %d", place, used))
	}
	list, args := p.Labels(f.Common)
	if names, values = append(names, labels.Name), append(values, list); !varies {
		names, values, args = names[:len(names)-1], values[:len(values)-1], nil
	}
	exact := slices.DeleteFunc(p.Grouped(e.edges, "s", e.columns), func(column string) bool { return slices.Contains(key, column) })
	missing := fmt.Sprintf("FROM %s s %s AND %s GROUP BY %s",
		e.edges.Staged, dangling, and(each("%s IS NOT NULL", key)), commas(slices.Concat(key, exact)))
	created, err := p.change(fmt.Sprintf("INSERT INTO %s (%s) SELECT %s %s", bare(table), commas(p.Cols("", names)), commas(values), missing),
		"(SELECT "+commas(key)+" "+missing+") d", args...)
	counts := frame.Counts{Produced: created, Written: created}
	if v != nil {
		counts.Written, v.Rows, v.Edited = 0, v.Rows+created, true
	}
	p.Tally.Add(vertices, counts)
	return err
}

// MendPart names the cursor that has the counts of [Mend], so that they last as its deletions do.
const MendPart = "skipped edges"

// Mend is [frame.MendableLoad.Mend]. Transact runs work on the staged rows, and stores its tally with it.
func Mend(vertices string, fetch func([]int64) ([]int64, error), transact func(work func(*Publication) error) error) error {
	const atOnce = 1000 // the most that Oracle takes in a list
	var ids []int64
	eachEnd := func(work func(*Publication, end) error) error {
		return transact(func(p *Publication) error {
			p.Targets = slices.DeleteFunc(slices.Clone(p.Targets), func(t *Target) bool {
				return !slices.Contains([]string{t.Loaded.Name, t.Loaded.Source.Frame, t.Loaded.Target.Frame}, vertices)
			})
			err := p.Each(p.countStaged)()
			for _, e := range endsAt(p.Targets)[vertices] {
				if err == nil {
					err = work(p, e)
				}
			}
			return err
		})
	}
	err := eachEnd(func(p *Publication, e end) error {
		missing, err := p.numbers("SELECT DISTINCT s.k0 FROM " + p.missing(vertices, []end{e}))
		ids = append(ids, missing...)
		return err
	})
	if err == nil && len(ids) > 0 {
		ids, err = fetch(slices.Compact(slices.Sorted(slices.Values(ids))))
	}
	if err != nil || len(ids) == 0 {
		return err
	}
	return eachEnd(func(p *Publication, e end) error {
		for some := range slices.Chunk(mapped(ids, func(id int64) string { return strconv.FormatInt(id, 10) }), atOnce) {
			if err := p.skip(e.edges, "WHERE "+p.Col("s", e.columns[0])+" IN ("+commas(some)+")"); err != nil {
				return err
			}
		}
		return nil
	})
}
