package model

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

const draftHeading = `# A model drafted by graphferry: rename labels and types, and drop what you do not need.
#   graphferry model explain FILE SOURCE         shows what it does with some rows
#   graphferry copy SOURCE TARGET --model FILE   loads the graph
inputs:
`

// Draft writes a commented model of a source's tables. A table becomes a label, a
// foreign key an edge, and a table that only joins two others an edge with properties.
// Files declare no keys, so theirs are guessed from the columns' names.
func Draft(ctx context.Context, source frame.Source, sel frame.Selection) (string, error) {
	sel.Estimate = true
	frames, err := source.Frames(ctx, sel)
	if err != nil {
		return "", err
	}
	if len(frames) == 0 {
		return "", frame.Errorf(frame.ErrNotFound, "the source has no tables: if they are in another schema, name it with --source-namespace")
	}
	d := &drafter{tables: slices.DeleteFunc(frames, func(f frame.Frame) bool { return f.Kind != frame.Table }), labels: map[string]string{}}
	if len(d.tables) == 0 {
		return "", frame.Errorf(frame.ErrNotFound, "the source is a graph already, so it needs no model: copy it as it is")
	}
	exports := map[string]*export{}
	if records, loose := source.(frame.RecordSource); loose {
		for _, t := range d.tables {
			if e := exportOf(t); e != nil && err == nil {
				exports[t.Name], err = e.read(ctx, records, t)
			}
		}
		d.guessed = true
		d.guessKeys()
	}
	if err != nil {
		return "", err
	}
	var wanted []string
	for _, t := range d.tables {
		wanted = append(wanted, labelOf(t.Name))
	}
	for i, label := range (kit.Naming{IgnoreCase: true}).Distinct(wanted) {
		d.labels[d.tables[i].Name] = label
	}
	d.text.WriteString(draftHeading)
	for _, t := range d.tables {
		if e := exports[t.Name]; e != nil {
			d.export(t, e)
		} else {
			d.table(t)
		}
	}
	return d.text.String(), nil
}

type drafter struct {
	tables  []frame.Frame
	labels  map[string]string
	guessed bool
	text    strings.Builder
}

func (d *drafter) line(format string, args ...any) {
	d.text.WriteString(strings.Join(strings.FieldsFunc(fmt.Sprintf(format, args...), isLineBreak), " ") + "\n")
}

// guessKeys gives tables of files the keys and foreign keys that their columns' names suggest.
func (d *drafter) guessKeys() {
	for i := range d.tables {
		t := &d.tables[i]
		for _, name := range []string{"id", squeeze(labelOf(t.Name)) + "id", squeeze(t.Name) + "id"} {
			if column, ok := squeezed(t.Properties(), name); ok && t.Key == nil {
				t.Key = []string{column}
			}
		}
	}
	for i := range d.tables {
		for _, other := range d.tables {
			t := &d.tables[i]
			column, ok := squeezed(t.Properties(), squeeze(labelOf(other.Name))+"id")
			if !ok {
				column, ok = squeezed(t.Properties(), squeeze(other.Name)+"id")
			}
			if ok && other.Key != nil && other.Name != t.Name {
				t.References = append(t.References, frame.Reference{Columns: []string{column}, Frame: other.Name, To: other.Key})
			}
		}
	}
	keyed := slices.DeleteFunc(slices.Clone(d.tables), func(t frame.Frame) bool { return t.Key == nil })
	for i := range d.tables {
		if t := &d.tables[i]; len(keyed) == 1 && t.Key == nil && t.References == nil && !isTopic(*t) {
			t.References = guessEnds(*t, keyed[0])
		}
	}
}

// guessEnds finds the two columns of a list of edges, such as from and to, if both have the type of the vertices' key.
func guessEnds(edges, vertices frame.Frame) []frame.Reference {
	key, _ := vertices.Column(vertices.Key[0])
	for _, pair := range [][]string{{"from", "to"}, {"source", "target"}, {"src", "dst"}} {
		var ends []frame.Reference
		for _, c := range edges.Columns {
			if slices.Contains(pair, strings.TrimSuffix(squeeze(c.Name), "id")) && c.Type == key.Type {
				ends = append(ends, frame.Reference{Columns: []string{c.Name}, Frame: vertices.Name, To: vertices.Key})
			}
		}
		// A draft's edge leads from its first column to its second.
		if len(ends) == 2 && strings.HasPrefix(squeeze(ends[0].Columns[0]), pair[0]) && strings.HasPrefix(squeeze(ends[1].Columns[0]), pair[1]) {
			return ends
		}
	}
	return nil
}

// references lists a table's foreign keys to the keys of drafted tables.
func (d *drafter) references(t frame.Frame) []frame.Reference {
	return slices.DeleteFunc(slices.Clone(t.References), func(r frame.Reference) bool {
		other, _ := frame.Find(d.tables, r.Frame)
		return len(other.Key) == 0 || !slices.Equal(slices.Sorted(slices.Values(r.To)), slices.Sorted(slices.Values(other.Key)))
	})
}

// joins reports whether a table is only there to join two others: nothing points to it, and it has no key but theirs.
func (d *drafter) joins(t frame.Frame) bool {
	references := d.references(t)
	pointedTo := slices.ContainsFunc(d.tables, func(other frame.Frame) bool {
		return slices.ContainsFunc(other.References, func(r frame.Reference) bool { return r.Frame == t.Name })
	})
	if len(references) != 2 || pointedTo {
		return false
	}
	ends := slices.Concat(references[0].Columns, references[1].Columns)
	return len(t.Key) == 0 || slices.Equal(slices.Compact(slices.Sorted(slices.Values(ends))), slices.Sorted(slices.Values(t.Key)))
}

func (d *drafter) table(t frame.Frame) {
	references, joins := d.references(t), d.joins(t)
	place := func(r frame.Reference) int { return slices.Index(t.ColumnNames(), r.Columns[0]) }
	slices.SortStableFunc(references, func(a, b frame.Reference) int { return place(a) - place(b) })
	wanted, properties := []string{words(d.labels[t.Name], "_", strings.ToLower)}, t.Properties()
	for _, r := range references {
		wanted = append(wanted, words(roleOf(r, d.labels[r.Frame]), "_", strings.ToLower))
		if len(r.Columns) == 1 || joins { // of several, one may be set where another is null
			properties = slices.DeleteFunc(properties, func(name string) bool { return slices.Contains(r.Columns, name) })
		}
	}
	properties = slices.DeleteFunc(properties, func(name string) bool {
		return slices.Contains(t.Key, name) || isTopic(t) && strings.HasPrefix(name, "$")
	})
	names := kit.Naming{}.Distinct(wanted)
	if d.line(""); len(t.Key) == 0 && !joins && !d.guessed && !t.Inherits {
		d.line("  # %s is left out, as it has no primary key. To load it, give it an input with a key of some of: %s", t.Name,
			strings.Join(t.Properties(), ", "))
		return
	}
	if d.line("  - table: %s", quoted(t.Name)); joins {
		d.line("    # It joins two tables, so each row is an edge.")
	}
	if d.line("    vertices:"); !joins {
		d.vertex(t, names[0], properties)
	}
	for i, r := range references {
		d.line("      %s: {label: %s, key: %s, missing: reject}", quoted(names[i+1]), quoted(d.labels[r.Frame]), pairs(r.To, r.Columns))
	}
	for _, r := range t.References {
		if !slices.ContainsFunc(references, func(kept frame.Reference) bool { return slices.Equal(kept.Columns, r.Columns) }) {
			why := "but not to its primary key"
			if _, drafted := frame.Find(d.tables, r.Frame); !drafted {
				why = "which is not in this model"
			}
			d.line("    # %s refers to %s, %s, so it gives no edge.", strings.Join(r.Columns, ", "), r.Frame, why)
		}
	}
	if len(references) > 0 {
		d.line("    edges:")
	}
	if joins {
		d.line("      - type: %s", quoted(words(t.Name, "_", strings.ToUpper)))
		d.line("        from: %s", quoted(names[1]))
		if d.line("        to: %s", quoted(names[2])); len(properties) > 0 {
			d.line("        properties: %s", fieldList(properties))
		}
		return
	}
	for i, r := range references {
		edgeType := words(roleOf(r, d.labels[r.Frame]), "_", strings.ToUpper)
		if !preposition.MatchString(edgeType) {
			edgeType = "HAS_" + edgeType
		}
		d.line("      - {type: %s, from: %s, to: %s}", quoted(edgeType), quoted(names[0]), quoted(names[i+1]))
	}
}

// isTopic reports whether a table has the columns that tell of Kafka's messages.
func isTopic(t frame.Frame) bool {
	return slices.Contains(t.ColumnNames(), "$partition") && slices.Contains(t.ColumnNames(), "$offset")
}

func (d *drafter) vertex(t frame.Frame, name string, properties []string) {
	d.line("      %s:", quoted(name))
	switch d.line("        label: %s", quoted(d.labels[t.Name])); {
	case len(t.Key) == 0 && isTopic(t):
		key := kit.Naming{IgnoreCase: true}.Distinct([]string{"partition", "offset"}, properties...)
		d.line("        key: {%s: $partition, %s: $offset} # no field looks like a key, so each message is a vertex", key[0], key[1])
	case len(t.Key) == 0 && t.Inherits:
		key := kit.Naming{IgnoreCase: true}.Distinct([]string{"row"}, properties...)
		d.line("        key: {%s: $row} # no key holds across inherited rows, so each row is a vertex", key[0])
	case len(t.Key) == 0:
		key := kit.Naming{IgnoreCase: true}.Distinct([]string{"file", "row"}, properties...)
		d.line("        key: {%s: $file, %s: $row} # no column looks like a key, so each row is a vertex", key[0], key[1])
		d.line("        # If a column tells the rows apart, write key: [COLUMN] above, and take it out of the properties.")
	case d.guessed:
		d.line("        key: %s # a guess: rows that share it merge", fieldList(t.Key))
	default:
		d.line("        key: %s", fieldList(t.Key))
	}
	if len(properties) > 0 {
		d.line("        properties: %s", fieldList(properties))
	}
	for _, c := range t.Columns {
		if c.Type.Depth == 1 && c.Role == frame.Value {
			d.line("      # %s is a list. For a vertex of each item: {label: %s, key: {name: %s}}", c.Name, quoted(labelOf(c.Name)),
				quoted(pathOf(c.Name)+"[]"))
		}
	}
}

func fieldList(columns []string) string {
	items := make([]string, len(columns))
	for i, column := range columns {
		if items[i] = quoted(pathOf(column)); strings.HasPrefix(column, "$") {
			items[i] = pairs([]string{column}, []string{column})
		}
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func pairs(properties, columns []string) string {
	items := make([]string, len(columns))
	for i, column := range columns {
		items[i] = quoted(properties[i]) + ": " + quoted(pathOf(column))
	}
	return "{" + strings.Join(items, ", ") + "}"
}
