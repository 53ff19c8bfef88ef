package model

import (
	"maps"
	"slices"

	"github.com/graphferry/graphferry/frame/kit"
)

// maxLists is the most lists that one rule fans out over.
const maxLists = 4

// lists names the lists that the rule fans out over, each after those that hold it.
func (r *rule) lists() (lists []string) {
	add := func(more []string) {
		for _, list := range more {
			if !slices.Contains(lists, list) {
				lists = append(lists, list)
			}
		}
	}
	if r.isEdge() {
		add(r.from.lists())
		add(r.to.lists())
	}
	for _, part := range r.key {
		add(part.path.Lists())
	}
	if r.typeField != nil {
		add(r.typeField.path.Lists())
	}
	return lists
}

func names(properties []property) []string {
	all := make([]string, len(properties))
	for i, p := range properties {
		all[i] = p.name
	}
	return all
}

// edgeTypes lists the types that the model names for the rule's edges.
func (r *rule) edgeTypes() (types []string) {
	for _, c := range append(slices.Clip(r.types), typeCase{edgeType: r.edgeType}) {
		if c.edgeType != "" && !slices.Contains(types, c.edgeType) {
			types = append(types, c.edgeType)
		}
	}
	return types
}

// check finds the rules that contradict each other.
func (m *Model) check(wrong *mistakes) {
	tables, firsts, properties := map[string]bool{}, map[string]*rule{}, map[string][]string{}
	openTypes := false
	for _, in := range m.inputs {
		if tables[in.table] {
			wrong.add(in.at, "two inputs are named %q: give one input all its rules, each with a \"where\" of its own", in.table)
		}
		tables[in.table] = true
		checkCondition(wrong, in.where, nil)
		for _, r := range in.rules {
			checkRule(wrong, r)
			openTypes = openTypes || r.typeField != nil && r.types == nil
			for _, tag := range slices.Concat(r.labels, r.edgeTypes()) {
				properties[tag] = slices.Concat(properties[tag], names(r.key), names(r.properties))
			}
			if !r.isEdge() {
				if firsts[r.labels[0]] == nil {
					firsts[r.labels[0]] = r
				}
				checkSameKey(wrong, firsts[r.labels[0]], r)
			}
		}
	}
	tags := slices.Collect(maps.Keys(properties))
	for _, ix := range m.indexes {
		known, ok := properties[ix.tag]
		if !ok && !openTypes {
			wrong.add(ix.at, "%s", kit.Unknown("label or edge type", ix.tag, tags))
		}
		for _, name := range ix.properties {
			if ok && !slices.Contains(known, name) {
				wrong.add(ix.at, "%s", kit.Unknown("property of "+ix.tag, name, known))
			}
		}
	}
}

func checkRule(wrong *mistakes, r *rule) {
	lists := r.lists()
	if len(lists) > maxLists {
		wrong.add(r.at, "a vertex or edge can be made from the items of at most %d lists", maxLists)
	}
	checkCondition(wrong, r.where, lists)
	for _, p := range slices.Concat(r.key, r.properties) {
		if len(p.path.Lists()) > maxLists {
			wrong.add(p.at, "a field can go through at most %d lists", maxLists)
		}
	}
}

func checkCondition(wrong *mistakes, c *condition, lists []string) {
	for _, field := range c.refs() {
		for _, list := range field.path.Lists() {
			if !slices.Contains(lists, list) {
				wrong.add(field.at, "the condition reads %s, but this vertex or edge is not made for each item of that list", list)
			}
		}
	}
}

// checkSameKey also gives the key of r the order of the first rule's.
func checkSameKey(wrong *mistakes, first, r *rule) {
	order := names(first.key)
	slices.SortStableFunc(r.key, func(a, b property) int { return slices.Index(order, a.name) - slices.Index(order, b.name) })
	if !slices.Equal(names(r.key), order) {
		wrong.add(r.at, "this has the key %q, but line %d gives its label or type the key %q", names(r.key), first.at.line, order)
	}
}
