package store

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
)

// target is one frame of a load on its way into the store. In its SQL, s is the
// staging table and t the frame's own.
type target struct {
	loaded frame.Frame // as staged
	result frame.Frame // as it will be in the catalog
	staged string
	// table holds the frame's earlier rows, and old is its shape. Without any, table is empty.
	table string
	old   frame.Frame
	// identity lists the columns of result that tell a row from the others.
	identity []int
	// matched lists those of them that come from the frame's Match, by property.
	matched [][]int
}

func (p *publication) prepare(f frame.Frame) target {
	t := target{loaded: f, result: f, staged: p.staged(f.Name)}
	if old, kept := p.change.kept[f.Name]; kept {
		t.table, t.old = p.table(f.Name), old
		if p.plan.Mode == frame.Update {
			t.result = widen(old, onlyProperties(f))
		} else {
			t.result = withLabelsOf(widen(old, f), f)
		}
	}
	t.findIdentity(p.plan.Mode)
	return t
}

func onlyProperties(f frame.Frame) frame.Frame {
	columns := f.Columns
	f.Columns = nil
	for _, field := range (frame.Frame{Columns: columns}).Fields() {
		for _, variant := range field.Variants {
			for _, i := range variant.Columns() {
				if field.Role == frame.Value {
					f.Columns = append(f.Columns, columns[i])
				}
			}
		}
	}
	return f
}

func (t *target) findIdentity(mode frame.Mode) {
	f := t.loaded
	naturalKey := len(f.Key) > 0 && !f.KeyedByID()
	byMatch := len(f.Match) > 0 && (mode == frame.Update || mode.Keeps() && !naturalKey && (f.Kind != frame.Edge || mode == frame.Upsert))
	switch {
	case byMatch:
		fields := t.result.Fields()
		for _, property := range f.Match {
			field, _ := fields.Property(property)
			var columns []int
			for _, variant := range field.Variants {
				columns = append(columns, variant.Columns()...)
			}
			t.matched, t.identity = append(t.matched, columns), append(t.identity, columns...)
		}
		t.identity = append(t.identity, t.find(f.Source.Columns, f.Target.Columns)...)
	case naturalKey:
		t.identity = t.find(f.Key)
	}
}

// find gives the places in result of columns that are named as staged.
func (t target) find(lists ...[]string) []int {
	slots := slotsOf(t.result)
	var places []int
	for _, wanted := range slotsNamed(t.loaded, slices.Concat(lists...)) {
		places = append(places, slices.Index(slots, wanted))
	}
	return places
}

// carried lists the columns of result that the load has a say in: those of its properties.
func (t target) carried() []int {
	properties := t.loaded.Properties()
	var places []int
	for i, s := range slotsOf(t.result) {
		if s.property != "" && slices.Contains(properties, s.property) {
			places = append(places, i)
		}
	}
	return places
}

// incoming and present give columns of result as SQL on the staged and the earlier rows.
func (t target) incoming(alias string, places []int) []string {
	return pick(project(alias, t.loaded, t.result), places)
}

func (t target) present(places []int) []string { return pick(project("t", t.old, t.result), places) }

func pick(all []string, places []int) []string {
	picked := make([]string, len(places))
	for i, place := range places {
		picked[i] = all[place]
	}
	return picked
}

// equalOn is the condition that a staged and an earlier row agree in some columns.
func (t target) equalOn(places []int) string { return same(t.incoming("s", places), t.present(places)) }

// knownBy is the condition that some earlier row agrees with a staged one in those columns.
func (t target) knownBy(places []int) string {
	return fmt.Sprintf("EXISTS (FROM %s t WHERE %s)", t.table, t.equalOn(places))
}

// identified is the condition that a staged row has a value for each property that it is matched on.
func (t target) identified() string {
	return t.hasMatch(func(places []int) []string { return t.incoming("s", places) })
}

func (t target) hasMatch(row func([]int) []string) string {
	conditions := []string{"true"}
	for _, columns := range t.matched {
		conditions = append(conditions, "("+join(row(columns), " OR ", func(_ int, e string) string { return e + " IS NOT NULL" })+")")
	}
	return strings.Join(conditions, " AND ")
}
