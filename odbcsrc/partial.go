package odbcsrc

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// A spool has merged the rows of a partial frame with each other. What is left is to merge them with the table's.

// placesOf lists the columns of a field.
func placesOf(field frame.Field) (places []int) {
	for _, v := range field.Variants {
		places = append(places, v.Columns()...)
	}
	return places
}

// anyValue is the condition that some of the columns is not null. An empty one is.
func anyValue(columns []string) string {
	return or(each("%s IS NOT NULL", slices.DeleteFunc(columns, func(column string) bool { return column == "" })))
}

// setPartly sets each property where the load has a value for it, and the table no later one.
// The property that tells which is later goes last.
func (p *publication) setPartly(t *target, places []int) error {
	table, fields := p.destination(t), t.Result.Fields()
	latest, hasLatest := fields.Property(t.Loaded.LatestBy)
	slices.SortStableFunc(fields, func(a, b frame.Field) int {
		return cmp.Compare(fmt.Sprint(a.Name == latest.Name), fmt.Sprint(b.Name == latest.Name))
	})
	for _, field := range fields {
		own := slices.DeleteFunc(placesOf(field), func(place int) bool { return !slices.Contains(places, place) })
		wins := anyValue(p.incoming(t, "s", own))
		if hasLatest && field.Role == frame.Value {
			at := []int{latest.Variants[0].Column}
			now, then := cmp.Or(p.incoming(t, "s", at)[0], "NULL"), cmp.Or(p.present(t, table, at)[0], "NULL")
			wins += fmt.Sprintf(" AND (NOT %s OR %[2]s IS NULL OR %[3]s >= %[2]s)", anyValue(p.present(t, table, own)), then, now)
		}
		if err := p.set(t, own, p.onKnown(t, table)+" AND "+wins); err != nil {
			return err
		}
	}
	return nil
}

// mergeMentions takes out of an append the rows that only say again what the table has.
func (p *publication) mergeMentions(t *target) error {
	if !t.Loaded.Partial || p.plan.Mode != frame.Append || !t.Kept || len(t.Identity) == 0 {
		return nil
	}
	var conditions []string
	for _, field := range t.Result.Fields() {
		if places := placesOf(field); field.Role == frame.Value {
			ours, theirs := p.incoming(t, "s", places), p.present(t, "t", places)
			conditions = append(conditions, or([]string{"NOT " + anyValue(slices.Clone(ours)), p.identical(ours, theirs)}))
		}
	}
	return p.remove(t, p.known(t)+" WHERE "+and(conditions), merged, nil)
}
