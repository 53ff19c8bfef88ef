package cli

import (
	"errors"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
)

// shapeFlags make vertices and edges of tables.
type shapeFlags struct{ vertices, edges, mappings []string }

func (f *shapeFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.vertices, "as-vertices", nil, "make a node of each row of a `table`, with its key: people=id")
	flags.StringArrayVar(&f.edges, "as-edges", nil,
		"make a relationship of each row of a `table`, with its ends: 'knows=people(from_id)->people(to_id)'")
	flags.StringArrayVar(&f.mappings, "map-columns", nil,
		"give a `table` just these columns: 'people: id=person_id,name=1', where 1 is a column's place from 0")
}

var endsPattern = regexp.MustCompile(`^\s*([^()]+?)\s*\(([^()]+)\)\s*->\s*([^()]+?)\s*\(([^()]+)\)\s*$`)

// names splits a list at its commas.
func names(list string) (all []string) {
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name != "" {
			all = append(all, name)
		}
	}
	return all
}

func (f *shapeFlags) options() (options []connector.Option, err error) {
	for _, text := range f.vertices {
		table, key, _ := strings.Cut(text, "=")
		options = append(options, connector.AsVertices(strings.TrimSpace(table), names(key)...))
	}
	for _, text := range f.edges {
		table, written, hasEnds := strings.Cut(text, "=")
		var ends []frame.End
		if m := endsPattern.FindStringSubmatch(written); m != nil {
			ends = []frame.End{{Frame: m[1], Columns: names(m[2])}, {Frame: m[3], Columns: names(m[4])}}
		} else if hasEnds {
			return nil, frame.Errorf(frame.ErrUsage, "write --as-edges as 'table=Source(column)->Target(column)', in quotes, not as %q", text)
		}
		options = append(options, connector.AsEdges(strings.TrimSpace(table), ends...))
	}
	const form = "'table: new=old,new=old'"
	var pairErr error
	err = eachPair("map-columns", f.mappings, ":", form, func(table, list string) {
		mapping := map[string]string{}
		pairErr = errors.Join(pairErr, eachPair("map-columns", names(list), "=", form, func(name, column string) { mapping[name] = column }))
		options = append(options, connector.MapColumns(table, mapping))
	})
	return options, errors.Join(err, pairErr)
}
