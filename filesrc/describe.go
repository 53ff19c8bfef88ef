package filesrc

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// checkWritten refuses a file that has been given other columns than its catalog says.
func (v *survey) checkWritten(all *findings) error {
	names := cellsOf(*v.written).Fields().Names()
	if v.files[0].Format == Parquet {
		names = v.written.ColumnNames()
	}
	for _, c := range all.columns {
		if !slices.Contains(names, c.name) {
			return frame.Errorf(frame.ErrData, "%s has the column %q, which %s does not list: to read it as any other file, move it to another folder",
				v.files[0].Shown, c.name, catalogName)
		}
	}
	return nil
}

// describe gives the frame the columns that were found, and those of the partitions.
func (v *survey) describe(ctx context.Context, f *frame.Frame, l *layout, all *findings) error {
	format, own := v.files[0].Format, len(all.columns)
	if v.whole && format.family() == JSONL {
		f.Columns = []frame.Column{{Name: "$record", Type: frame.JSON.Type(), Role: frame.Record}}
	}
	for i := range v.files {
		for _, pair := range v.files[i].Partition {
			known := len(all.columns)
			c := all.column(v.files[i].key(pair[0]), pair[0])
			if len(all.columns) > known {
				c.cells = v.cells(c.name)
			}
			if !slices.Contains(all.columns[:own], c) {
				c.cells.add(witness{pair[1], &v.files[i], 0})
			}
		}
	}
	var names []string
	for _, c := range all.columns {
		names = append(names, c.name)
	}
	for name := range v.config.Types {
		if !v.whole && v.Only && !slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) }) {
			return kit.Unknown("column of "+v.name, name, names)
		}
	}
	ofText := all.columns[own:]
	if format.delimited() || format == XLSX {
		ofText = all.columns
	}
	verdicts, err := v.settle(ctx, ofText)
	if err != nil {
		return err
	}
	for i, c := range all.columns {
		if i >= own {
			l.Added = append(l.Added, c.name)
		}
		types, needs := c.stored.Types(), c.needs
		switch settled := verdicts[c]; {
		case i < own && format.delimited() && !c.cells.seen && c.name == fmt.Sprint(unnamedPrefix, i+1) && v.config.Header != NoHeader:
			continue // as a delimiter at the end of each line leaves it
		case settled != nil:
			types, needs = v.describeCells(f, l, c, settled), settled.needs
		case format != Parquet:
			types, needs = v.describeMembers(l, c)
		}
		if len(types) == 0 {
			types, f.Blank = []frame.Type{frame.Text.Type()}, append(f.Blank, c.name)
		}
		f.Columns = append(f.Columns, needs.Columns(c.name, types...)...)
	}
	return nil
}

// settle finds how to read each column of text.
func (v *survey) settle(ctx context.Context, columns []*column) (map[*column]*verdict, error) {
	var profiles []*cellProfile
	for _, c := range columns {
		profiles = append(profiles, &c.cells)
	}
	j, verdicts := v.newJudge(profiles), map[*column]*verdict{}
	var suspects []*suspect
	for _, c := range columns {
		settled, err := v.settleColumn(j, c)
		if err != nil {
			return nil, err
		}
		if verdicts[c] = &settled; settled.doubtful {
			suspects = append(suspects, &suspect{c, &settled, map[uint64]uint64{}})
		}
	}
	return verdicts, v.searchTwins(ctx, suspects)
}

// describeCells gives the type of a column of text, or none if nothing shows one.
func (v *survey) describeCells(f *frame.Frame, l *layout, c *column, settled *verdict) []frame.Type {
	p := &c.cells
	if l.Spellings[c.name] = settled.spelling; p.expected.Binds() {
		l.Strict[c.name] = scalar.StrictnessFor(p.expected)
	}
	if note := p.explain(c.name); note != "" && p.asked == "" && settled.Type == asText.Type {
		*f = f.Note("%s", note)
	}
	if !p.seen && p.asked == "" && p.expected.Type.Base == "" {
		return nil
	}
	return []frame.Type{settled.Type}
}

func (v *survey) describeMembers(l *layout, c *column) ([]frame.Type, scalar.Needs) {
	if given := v.given(c.name); given.Base != "" {
		l.Asked, l.Spellings[c.name] = append(l.Asked, c.name), spelling{Comma: v.config.Decimal == "comma", Dates: scalar.Order(v.config.Dates)}
		return []frame.Type{given}, scalar.AllNeeds
	}
	if _, strict, converts := c.members.Conversion(); converts {
		l.Asked, l.Strict[c.name] = append(l.Asked, c.name), strict
	}
	return c.members.Types(), c.members.Needs
}

// addPlaces adds the columns that say where a row is, if they were asked for.
func (v *survey) addPlaces(f *frame.Frame, l *layout) {
	for _, c := range []frame.Column{{Name: rowColumn, Type: frame.Int.Type()}, {Name: fileColumn, Type: frame.Text.Type()}} {
		_, has := f.Column(c.Name)
		if _, wanted := v.Columns[c.Name]; wanted && !has {
			f.Columns, l.Added = append(slices.Clip(f.Columns), c), append(l.Added, c.Name)
		}
	}
}
