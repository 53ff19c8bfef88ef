package model

import (
	"cmp"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// identity tells one frame from another: a label, or an edge type with the labels of its ends.
type identity struct{ from, tag, to string }

// group is the routes into one frame.
type group struct {
	identity
	routes []*route
}

// route finds the frames that a rule feeds.
func (b *binder) route(r *boundRule) {
	byTag := map[string]*route{}
	into := func(tag string) *route {
		id := identity{tag: tag}
		if r.isEdge() {
			id.from, id.to = r.from.labels[0], r.to.labels[0]
		}
		at := slices.IndexFunc(b.groups, func(g *group) bool { return g.identity == id })
		if at < 0 {
			at, b.groups = len(b.groups), append(b.groups, &group{identity: id})
		}
		if byTag[tag] == nil {
			byTag[tag] = &route{rule: r}
			b.groups[at].routes = append(b.groups[at].routes, byTag[tag])
		}
		return byTag[tag]
	}
	for _, c := range r.types {
		r.routes[c.value] = into(c.edgeType)
	}
	if r.typeField != nil && r.types == nil {
		for _, text := range r.in.facts[r.typeField.signature()].Values {
			r.routes[text] = into(text)
		}
	}
	if !r.isEdge() {
		r.fallback = into(r.labels[0])
	} else if r.edgeType != "" {
		r.fallback = into(r.edgeType)
	}
}

func (b *binder) makeFrames(indexes []index) {
	slices.SortStableFunc(b.groups, func(x, y *group) int { return cmp.Compare(min(len(x.from), 1), min(len(y.from), 1)) })
	wanted, pairs := make([]string, len(b.groups)), map[string]int{}
	for _, g := range b.groups {
		pairs[g.tag]++
	}
	for i, g := range b.groups {
		if wanted[i] = g.tag; g.from != "" && pairs[g.tag] > 1 {
			wanted[i] = kit.PairName(g.from, g.tag, g.to)
		}
	}
	for i, name := range (kit.Naming{}).Distinct(wanted) {
		f := b.makeFrame(i, name)
		for _, ix := range indexes {
			if slices.Contains(f.Tags(), ix.tag) && !slices.ContainsFunc(ix.properties, func(p string) bool { return !slices.Contains(f.Properties(), p) }) {
				f.Indexes = append(f.Indexes, frame.Index{On: ix.tag, Edge: f.Kind == frame.Edge, Properties: ix.properties})
			}
		}
		b.frames = append(b.frames, f)
		b.dormant[f.Name] = b.shape.Open && !slices.ContainsFunc(b.groups[i].routes, func(to *route) bool { return to.rule.hasKeyTypes() })
	}
}

func (r *boundRule) hasKeyTypes() bool {
	return !slices.ContainsFunc(r.keys, func(u use) bool { return len(r.in.fields[u.field].types) == 0 })
}

func (b *binder) makeFrame(at int, name string) frame.Frame {
	g := b.groups[at]
	first := g.routes[0].rule
	f := frame.Frame{Name: name, Kind: frame.Vertex, Partial: first.merge, Mentioned: b.model.mentions(g.identity)}
	for _, to := range g.routes {
		to.frame = at
		b.checkAgreement(&f, first.rule, to.rule.rule)
	}
	ends := 0
	if first.isEdge() {
		f.Kind, f.Type, f.Match = frame.Edge, g.tag, names(first.key)
		f.Source, f.Target = b.addEnd(&f, g, "source_", g.from), b.addEnd(&f, g, "target_", g.to)
		ends = len(f.Columns)
	} else {
		f.Key = names(first.key)
	}
	var properties []string
	for _, to := range g.routes {
		for _, property := range names(slices.Concat(to.rule.key, to.rule.properties)) {
			if !slices.Contains(properties, property) {
				properties = append(properties, property)
				b.addProperty(&f, g, property)
			}
		}
	}
	if !first.isEdge() {
		b.addLabels(&f, g)
	}
	if latest, ok := f.Fields().Property(f.LatestBy); !ok {
		f.LatestBy = ""
	} else if len(latest.Variants) > 1 || latest.Variants[0].Type.Depth > 0 {
		b.add(first.at, "\"latest_by\" needs single values of one type: give %q a \"type\"", f.LatestBy)
	} else if latest.Variants[0].Type.Base == frame.Time {
		b.add(first.at, "\"latest_by\" cannot order times of day that have offsets, as %q has: use a datetime or a localtime", f.LatestBy)
	}
	// Keys and ends keep their places, so they can follow their columns to other names.
	f = kit.Naming{}.Columns(f)
	if f.Kind == frame.Edge {
		all := f.ColumnNames()
		f.Source.Columns, f.Target.Columns = all[:len(f.Source.Columns)], all[len(f.Source.Columns):ends]
	}
	return f
}

// checkAgreement refuses rules that would merge the rows of one frame in different ways.
func (b *binder) checkAgreement(f *frame.Frame, first, r *rule) {
	if r.merge != first.merge || !slices.Equal(names(r.key), names(first.key)) {
		b.add(r.at, "these edges need the same \"merge\" and \"key\" as those of line %d, which have the same type, source and target", first.at.line)
	}
	if f.LatestBy = cmp.Or(f.LatestBy, r.latestBy); r.latestBy != "" && r.latestBy != f.LatestBy {
		b.add(r.at, "\"latest_by\" is the property %q here, and %q in another rule for %s", r.latestBy, f.LatestBy, f.Name)
	}
}

func (b *binder) addEnd(f *frame.Frame, g *group, prefix, label string) frame.End {
	vertices := b.frames[slices.IndexFunc(b.groups, func(other *group) bool { return other.identity == identity{tag: label} })]
	end := frame.End{Frame: vertices.Name}
	for i, name := range vertices.Key {
		for _, to := range g.routes {
			to.sources = append(to.sources, source{use: to.rule.keys[len(f.Columns)], filled: true})
		}
		f.Columns = append(f.Columns, frame.Column{Name: prefix + name, Type: b.keyTypes[label][i].as, Role: frame.EndKey})
		end.Columns = append(end.Columns, prefix+name)
	}
	return end
}

// typesOf gives the types of a property's values. Lists that the rule does not fan out over stay lists.
func (r *boundRule) typesOf(property string) (use, []frame.Type) {
	u, has := r.values[property]
	if !has {
		return u, nil
	}
	f := r.in.fields[u.field]
	types := slices.Clone(f.types)
	for i := range types {
		types[i].Depth += len(f.lists) - len(u.lists)
	}
	return u, types
}

func (b *binder) addProperty(f *frame.Frame, g *group, property string) {
	seen, needs := kit.TypeSet{}, scalar.Needs{}
	for _, to := range g.routes {
		u, types := to.rule.typesOf(property)
		for _, t := range types {
			seen[t], needs = true, needs.Plus(to.rule.in.fields[u.field].needs)
		}
	}
	if len(seen) == 0 {
		if b.shape.Open && !slices.Contains(names(g.routes[0].rule.key), property) {
			return
		}
		t := frame.Text.Type()
		if part := slices.Index(f.Key, property); part >= 0 { // which the ends of edges have too
			t = b.keyTypes[g.tag][part].as
		}
		seen[t] = true
	}
	var of frame.Type
	for _, column := range needs.Columns(property, seen.Types()...) {
		if !column.Role.Companion() {
			of = column.Type
		}
		f.Columns = append(f.Columns, column)
		for _, to := range g.routes {
			u, types := to.rule.typesOf(property)
			variant := slices.Index(types, of)
			to.sources = append(to.sources, source{u, variant, column.Role, variant >= 0})
		}
	}
}

// addLabels names the frame's labels, and adds a column for them if they vary.
func (b *binder) addLabels(f *frame.Frame, g *group) {
	counts, describing := map[string]int{}, 0
	for _, to := range g.routes {
		if !to.rule.reference {
			describing++
			for _, label := range to.rule.labels[1:] {
				if counts[label]++; counts[label] == 1 {
					f.Riders = append(f.Riders, label)
				}
			}
		}
	}
	slices.Sort(f.Riders)
	f.Labels = []string{g.tag}
	f.Common = append(slices.DeleteFunc(slices.Clone(f.Riders), func(label string) bool { return counts[label] < describing }), g.tag)
	if slices.Sort(f.Common); len(f.Common) > len(f.Riders) {
		return
	}
	texts := frame.Text.Type().List()
	f.Columns = append(f.Columns, frame.Column{Name: frame.LabelsColumn, Type: texts, Role: frame.Labels})
	for _, to := range g.routes {
		var labels []any
		for _, label := range slices.Sorted(slices.Values(to.rule.labels)) {
			labels = append(labels, label)
		}
		constant := &ref{constant: labels, conversion: conversion{as: texts}}
		to.sources = append(to.sources, source{use: b.use(to.rule.in, constant, nil), filled: true})
	}
}
