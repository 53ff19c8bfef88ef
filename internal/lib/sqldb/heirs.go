package sqldb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame/kit"
)

// heir is a table that inherits from another. In SQL, its rows are that one's too.
type heir struct {
	parent, child table
	id            string
}

func (t table) is(other table) bool { return t.schema == other.schema && t.name == other.name }

func (s session) heirs() ([]heir, error) {
	if s.dialect.Inheritance == "" {
		return nil, nil
	}
	rows, err := s.rows(s.dialect.Inheritance)
	return mapped(rows, func(row []string) heir {
		return heir{table{schema: row[0], name: row[1]}, table{schema: row[2], name: row[3]}, row[4]}
	}), err
}

// heirsOf lists the tables that inherit from one, directly or not.
func (c *catalog) heirsOf(t table) (all []heir) {
	for _, h := range c.heirs {
		if h.parent.is(t) {
			all = append(append(all, h), c.heirsOf(h.child)...)
		}
	}
	return all
}

// isApart reports whether the transfer has a table by itself, or leaves it out by name.
func (s *selector) isApart(c *catalog, t table) bool {
	name := relativeName(t.schema, t.name, c.schema)
	isIt := func(given string) bool {
		return strings.EqualFold(given, name) || strings.EqualFold(given, t.schema+"."+t.name)
	}
	chosen, found := s.tables[name]
	return found && chosen.is(t) && s.sel.All() || slices.ContainsFunc(slices.Concat(s.sel.Tables, s.sel.Beside, s.sel.Exclude), isIt)
}

// settleHeirs has each row read once: a table keeps the rows of only those heirs that are not apart.
func (s *selector) settleHeirs(c *catalog, name string, t *table) {
	heirs := c.heirsOf(*t)
	var apart, kept []string
	for _, h := range heirs {
		if s.isApart(c, h.child) {
			apart = append(apart, mapped(append(c.heirsOf(h.child), h), func(h heir) string { return h.id })...)
		}
	}
	for _, h := range heirs {
		if !slices.Contains(apart, h.id) {
			kept = append(kept, relativeName(h.child.schema, h.child.name, c.schema))
		}
	}
	if t.alone = heirs != nil && kept == nil; kept == nil {
		return
	}
	t.key = nil // which holds for its own rows only
	s.note(name, "table %q has the rows of %s too, by inheritance: select those tables to copy them separately", name, kit.Some(kept))
	if apart != nil {
		s.conditions[name] = s.dialect.Quote(t.name, "tableoid") + " NOT IN (" + commas(apart) + ")"
	}
}

// inheritedKey is the primary key of a table or of an ancestor, if the rows bear it out. The database does not see to that.
func (s *selector) inheritedKey(c *catalog, t table) ([]string, error) {
	for line := []table{t}; len(line) > 0; line = line[1:] {
		for _, h := range c.heirs {
			if h.child.is(line[0]) {
				line = append(line, h.parent)
			}
		}
		key, err := s.primaryKey(line[0])
		if err != nil {
			return nil, err
		} else if len(key) == 0 {
			continue
		}
		columns := s.qualified("", key)
		flawed := fmt.Sprintf("SELECT 1 FROM %s GROUP BY %s HAVING COUNT(*) > 1 OR %s", s.rowsOf(t), commas(columns), or(each("%s IS NULL", columns)))
		if rows, err := s.rows(s.dialect.First(flawed, 1)); err != nil || len(rows) > 0 {
			return nil, s.unlessRefused(err)
		}
		return key, nil
	}
	return nil, nil
}
