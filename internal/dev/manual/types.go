package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/graphferry/graphferry/filesrc"
	"github.com/graphferry/graphferry/filesrc/graphfile"
	"github.com/graphferry/graphferry/filesrc/neo4jimport"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/neo4jfit"
	"github.com/graphferry/graphferry/internal/lib/xgtwire"
	"github.com/graphferry/graphferry/neo4jsrc"
	"github.com/graphferry/graphferry/odbcsrc"
	"github.com/graphferry/graphferry/store"
	"github.com/graphferry/graphferry/xgtclient"
)

// backend is a target, with what it makes of each type.
type backend struct {
	title, note string
	traits      frame.Traits
	forms       []form
}

// form is a column of a type table.
type form struct {
	title string
	of    func(sample) (string, error)
}

// named is a form that follows from the type alone.
func named(title string, name func(frame.Type) string) form {
	return form{title, func(s sample) (string, error) { return code(name(s.Type)), nil }}
}

func backends(ctx context.Context) []backend {
	all := []backend{
		{"The store", "", new(store.Store).Traits(), []form{
			named("Column", store.SQLType), named("In Arrow batches", arrowType), {"Companions", companions},
		}},
		{"Neo4j", "See also the [values that it rejects](neo4j-writing.md#values).", new(neo4jsrc.DB).Traits(), []form{{"Property", neo4jType}}},
		{"Import folders", "See also [what their CSV cannot say](neo4j-writing.md#import-folders).", new(neo4jimport.Folder).Traits(),
			[]form{{"Header", importHeader(ctx)}}},
		{"GraphML", "Every type reads back as it was: see [graph files](graph-files.md#what-graphferry-writes).", new(graphfile.GraphML).Traits(),
			[]form{named("Key", graphfile.KeyType)}},
		{"xGT", "See also [what xGT holds](xgt.md#what-xgt-holds).", new(xgtclient.Client).Traits(), []form{named("Column", xgtType)}},
		{"Files", "The text formats show a sample value. Parquet has companion columns, as the store does.", new(filesrc.Files).Traits(), []form{
			{"Parquet", parquetType(ctx)}, {"CSV, TSV", textOf(ctx, filesrc.CSV)}, {"JSON, JSON Lines", textOf(ctx, filesrc.JSONL)},
		}},
	}
	for _, d := range odbcsrc.Dialects() {
		if d.ColumnType == nil {
			continue
		}
		note := fmt.Sprintf("The dialect %s. A text column that is the whole key has the type %s.", code(d.Name), code(d.ColumnType(frame.Text.Type(), 1)))
		all = append(all, backend{d.Traits.Name, note, d.Traits, []form{named("Column", func(t frame.Type) string { return d.ColumnType(t, 0) })}})
	}
	return all
}

func typeTables(ctx context.Context) (string, error) {
	p := newPage("Type tables")
	p.block("What each target makes of each [type](types.md). A copy in which a value would change is [refused](copying.md#losses),\n" +
		"unless `--allow-loss` names that kind of loss. " +
		"If a SQL database lacks a type, its values are stored as exact text: see [SQL types](sql-types.md#writing).")
	all, err := samples()
	if err != nil {
		return "", err
	}
	for _, b := range backends(ctx) {
		if err := p.typeTable(b, all); err != nil {
			return "", fmt.Errorf("%s: %w", b.title, err)
		}
	}
	return p.String(), nil
}

func (p *page) typeTable(b backend, samples []sample) error {
	header := []string{"Type"}
	for _, f := range b.forms {
		header = append(header, f.title)
	}
	var rows, losses [][]string
	for _, s := range samples {
		row := []string{code(s.String())}
		for _, f := range b.forms {
			cell, err := f.of(s)
			if err != nil {
				return fmt.Errorf("%s: %w", s.Type, err)
			}
			row = append(row, cell)
		}
		if b.traits.Risk != nil {
			row = append(row, risksOf(b.traits, s.Type, &losses))
		}
		rows = append(rows, row)
	}
	if p.block("## %s", b.title); b.traits.Risk == nil {
		b.note = strings.TrimSpace("No value changes. " + b.note)
	} else {
		header = append(header, "Losses")
	}
	p.block("%s", b.note)
	p.table(header, rows)
	p.table([]string{"Loss", "Because the target"}, losses)
	return nil
}

// risksOf lists the kinds of loss that a type and its companions may suffer, and adds the new ones to a table of reasons.
func risksOf(traits frame.Traits, t frame.Type, reasons *[][]string) string {
	var kinds []string
	for _, c := range columnsOf(t) {
		risk, risky := traits.Risk(c)
		if !risky {
			continue
		}
		if !slices.Contains(kinds, code(risk.Kind)) {
			kinds = append(kinds, code(risk.Kind))
		}
		if row := []string{code(risk.Kind), plain(risk.Reason)}; !slices.ContainsFunc(*reasons,
			func(known []string) bool { return slices.Equal(known, row) }) {
			*reasons = append(*reasons, row)
		}
	}
	return strings.Join(kinds, ", ")
}

func columnsOf(t frame.Type) []frame.Column { return kit.PropertyColumns("v", []frame.Type{t}) }

func arrowType(t frame.Type) string {
	switch of := t.Arrow().(type) {
	case *arrow.ListType:
		return "list<" + arrowType(t.Element()) + ">"
	case *arrow.StructType:
		return of.Name()
	default:
		return of.String()
	}
}

func companions(s sample) (string, error) {
	var names []string
	for _, c := range columnsOf(s.Type)[1:] {
		names = append(names, code(strings.TrimPrefix(c.Name, "v")))
	}
	return strings.Join(names, ", "), nil
}

func xgtType(t frame.Type) string {
	leaf, depth := xgtwire.Leaf(xgtwire.PropertyOf(xgtwire.Held(frame.Frame{Columns: columnsOf(t)}).Columns[0]))
	return strings.Repeat("LIST<", depth) + leaf.String() + strings.Repeat(">", depth)
}

// cypherTypes has Cypher's word for each type that is not simply its own in capitals.
var cypherTypes = map[frame.Base]string{
	frame.Bool: "BOOLEAN", frame.Int: "INTEGER", frame.Text: "STRING", frame.Bytes: "BYTE ARRAY",
	frame.LocalTime: "LOCAL TIME", frame.Time: "ZONED TIME", frame.LocalDateTime: "LOCAL DATETIME", frame.DateTime: "ZONED DATETIME",
}

const rejected = "the row is rejected"

func neo4jType(s sample) (string, error) {
	stored, refusal := neo4jfit.Property(s.value)
	t, _ := kit.TypeOf(stored)
	name, listed := cypherTypes[t.Base]
	if !listed {
		name = strings.ToUpper(string(t.Base))
	}
	if refusal == nil {
		return code(strings.Repeat("LIST<", t.Depth) + name + strings.Repeat(">", t.Depth)), nil
	}
	return rejected, nil
}
