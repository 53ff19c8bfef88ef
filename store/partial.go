package store

import (
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/merge"
	"github.com/graphferry/graphferry/internal/lib/sqltext"
	"github.com/graphferry/graphferry/store/internal/duck"
)

// rankColumn has the rank of each staged row's chunk, in frames whose rows merge.
var rankColumn = frame.Column{Name: "_graphferry_rank", Type: frame.Int.Type()}

// stagedColumns has stamps only for rows that have been merged already.
func stagedColumns(plan frame.Plan, f frame.Frame) []frame.Column {
	switch {
	case !f.Partial:
		return f.Columns
	case plan.Spooled:
		return slices.Concat(f.Columns, f.Stamps().Columns, []frame.Column{rankColumn})
	}
	return append(slices.Clip(f.Columns), rankColumn)
}

// Collapse leaves one staged row for each identity, in the order of their first rows.
//
// DuckDB cannot spill aggregates that hold text. So it aggregates only row numbers, to pick the row that each field
// comes from, and then joins those rows in: one join for all the fields that come from the last row, and one for each other.
func (p *publication) Collapse(t *merge.Target) (bool, error) {
	f := t.Loaded
	if t.Edited, t.Stamped = true, f.Stamped() != nil; t.Stamped && p.plan.Spooled {
		return true, nil
	}
	m := &merger{publication: p, t: t, picks: p.Table(p.stagingName("picks")), stamps: newStamper(f), identity: f.Identity()}
	fields := slices.DeleteFunc(f.Fields(), func(field frame.Field) bool { return field.Role != frame.Value || m.ownColumns(field) == nil })
	// Nor can it spill an aggregate of very many columns, so the fields are picked a few at a time.
	const atOnce = 32
	for from := 0; from == 0 || from < len(fields); from += atOnce {
		if err := m.pick(fields[from:min(from+atOnce, len(fields))]); err != nil {
			return false, err
		}
	}
	return true, merge.InOrder(m.assemble, func() error { return m.noteBare(fields) })
}

type merger struct {
	*publication
	t        *merge.Target
	identity []string
	stamps   *stamper
	picks    string
	// fromLast are the columns that the last rows give, and patches the tables that have the others, row for row.
	fromLast, patches []string
}

// ownColumns gives a field's columns outside the identity, in a row s.
func (m *merger) ownColumns(field frame.Field) (columns []string) {
	for _, i := range field.Columns() {
		if name := m.t.Loaded.Columns[i].Name; !slices.Contains(m.identity, name) {
			columns = append(columns, m.Col("s", name))
		}
	}
	return columns
}

// hasValue is the condition that a field of a row s is not null.
func hasValue(f frame.Frame, field frame.Field) string {
	return merge.AnyValue(sqltext.Mapped(field.Variants, func(v frame.Variant) string { return "s." + duck.Name(f.Columns[v.Column].Name) }))
}

// pickRows is the query that has, for each identity, the place of its first row, its labels, and
// the rowids of its last row and of the last that has each of some fields.
func (m *merger) pickRows(fields frame.Fields) string {
	f, place := m.t.Loaded, fmt.Sprintf("(s.%s << 40 | s.rowid)", duck.Name(rankColumn.Name))
	order := place
	if m.stamps.latest != nil {
		order = "row_number() OVER (ORDER BY " + commas(sqltext.Each("s.%s NULLS FIRST", m.stamps.latest)) + ", " + place + ")"
	}
	keys := merge.KeyNames(len(m.identity))
	inner := append(sqltext.Pairs("%s AS %s", m.Cols("s", m.identity), keys), "s.rowid AS id", place+" AS place", order+" AS turn")
	outer := []string{commas(keys), "min(place) AS first", "arg_max(id, turn) AS last"}
	for i, field := range fields {
		inner = append(inner, fmt.Sprintf("%s AS has%d", hasValue(f, field), i))
		outer = append(outer, fmt.Sprintf("arg_max(id, CASE WHEN has%d THEN turn END) AS pick%[1]d", i))
	}
	if labels, vary := f.LabelsColumn(); vary {
		has := sqltext.Mapped(slices.Sorted(slices.Values(f.Tags())), func(label string) string {
			return fmt.Sprintf("CASE WHEN bool_or(list_contains(labels, %s)) THEN %[1]s END", duck.Literal(label))
		})
		inner = append(inner, m.Col("s", labels.Name)+" AS labels")
		outer = append(outer, "list_filter(["+commas(has)+"], lambda label: label IS NOT NULL) AS united")
	}
	return fmt.Sprintf("SELECT %s FROM (SELECT %s FROM %s s) GROUP BY %s", commas(outer), commas(inner), m.t.Staged, commas(keys))
}

// pick makes a patch of each field that does not always come from the last row.
func (m *merger) pick(fields frame.Fields) error {
	if err := m.conn.Script(m.ctx, "CREATE OR REPLACE TABLE "+m.picks+" AS "+m.pickRows(fields)); err != nil {
		return err
	}
	tests := join(fields, "", func(i int, _ frame.Field) string { return fmt.Sprintf(", bool_or(pick%d <> last)", i) })
	earlier, err := m.conn.Values(m.ctx, "SELECT count(*)"+tests+" FROM "+m.picks)
	for i := 0; i < len(fields) && err == nil; i++ {
		columns, patch := m.ownColumns(fields[i]), m.Table(m.stagingName(fmt.Sprint("picked_", len(m.patches))))
		if earlier[0][i+1] != true {
			m.fromLast = append(m.fromLast, columns...)
			continue
		}
		const create = "CREATE TABLE %s AS SELECT %s FROM %s p LEFT JOIN %s s ON s.rowid = p.pick%d AND %s ORDER BY p.first"
		m.patches, columns = append(m.patches, patch), append(columns, m.stamps.pick(fields[i])...)
		_, err = m.Exec(fmt.Sprintf(create, patch, commas(columns), m.picks, m.t.Staged, i, hasValue(m.t.Loaded, fields[i])))
	}
	return err
}

// assemble puts the picked values in the place of the staged rows.
func (m *merger) assemble() error {
	staged, rows := m.t.Staged, m.picks+" p"
	own := append(sqltext.Pairs("p.%s AS %s", merge.KeyNames(len(m.identity)), m.Cols("", m.identity)), m.fromLast...)
	if labels, vary := m.t.Loaded.LabelsColumn(); vary {
		own = append(own, "p.united AS "+duck.Name(labels.Name))
	}
	if m.fromLast != nil {
		rows += " JOIN " + staged + " s ON s.rowid = p.last"
	}
	statements := []string{fmt.Sprintf("CREATE OR REPLACE TABLE %s AS SELECT %s FROM %s ORDER BY p.first", staged, commas(own), rows)}
	if m.t.Stamped = m.t.Stamped && m.patches != nil; m.patches != nil {
		all := sideBySide(append([]string{staged}, m.patches...))
		statements = append(statements, fmt.Sprintf("CREATE OR REPLACE TABLE %s AS SELECT *%s FROM (FROM %s) s", staged, m.stamps.rest(), all))
	}
	return m.conn.Script(m.ctx, append(statements, sqltext.Each("DROP TABLE %s", append(m.patches, m.picks))...)...)
}

// sideBySide nests by halves, since DuckDB limits the depth of a statement.
func sideBySide(tables []string) string {
	if len(tables) == 1 {
		return tables[0]
	}
	return "(" + sideBySide(tables[:len(tables)/2]) + " POSITIONAL JOIN " + sideBySide(tables[len(tables)/2:]) + ")"
}

// noteBare counts the new vertices that have none of their frame's properties.
func (m *merger) noteBare(fields frame.Fields) error {
	f := m.t.Loaded
	described := slices.DeleteFunc(fields, func(field frame.Field) bool { return slices.Contains(f.Key, f.Columns[field.Variants[0].Column].Name) })
	if f.Kind != frame.Vertex || len(described) == 0 {
		return nil
	}
	bare := "NOT " + sqltext.Or(sqltext.Mapped(described, func(field frame.Field) string { return hasValue(f, field) }))
	if m.t.Kept {
		bare += " AND NOT EXISTS (FROM " + m.t.Table + " t WHERE " + m.Meets(m.t, "s", "t") + ")"
	}
	count, err := m.Count(m.t.Staged + " s WHERE " + bare)
	if count > 0 {
		m.Notes = append(m.Notes, fmt.Sprintf("vertices of %q that have only a key, as no row of this load describes them: %d", f.Name, count))
	}
	return err
}
