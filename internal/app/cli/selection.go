package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/model"
)

// selectionFlags say which part of a source is wanted, and in what shape.
type selectionFlags struct {
	// request has the flags that need no parsing at once, and the others after parse.
	request                             connector.Request
	where, keys, renames, columnRenames []string
	cypher, sql                         string
	params                              []string
	model                               modelFlag
	shapes                              shapeFlags
}

func (f *selectionFlags) register(cmd *cobra.Command) {
	f.request = connector.DefaultRequest()
	flags, sel := cmd.Flags(), &f.request.Selection
	flags.StringSliceVar(&sel.Vertices, "vertices", nil, "only the nodes that have these `labels`")
	flags.StringSliceVar(&sel.Edges, "edges", nil, "only these relationship `types`, with the nodes at their ends")
	flags.StringSliceVar(&sel.Tables, "tables", nil, "only these `tables`, files or sheets")
	flags.StringVar(&f.model.path, "model", "", "turn the source's rows into a graph by the rules in this `file` (see 'graphferry help model')")
	f.shapes.register(flags)
	flags.BoolVar(&sel.KeyOnlyEnds, "key-only-ends", false,
		"bring only the keys of nodes that a relationship joins, unless --vertices names their label")
	flags.StringSliceVar(&sel.Exclude, "exclude", nil, "leave out these `names`: Label, TYPE, Label.property or *.property")
	flags.StringArrayVar(&f.where, "where", nil, "only the rows that meet a `condition`, in Cypher for Neo4j and otherwise in SQL: 'Person: n.age > 30'")
	flags.StringVar(&f.cypher, "cypher", "", "read the result of this Cypher `query`, as a table named result")
	flags.StringVar(&f.sql, "sql", "", "read the result of this SQL `query`, as a table named result")
	flags.StringArrayVar(&f.params, "param", nil,
		"a parameter of the query or the model, as `name=value`: JSON, or a date, time or duration as in Cypher")
	flags.StringArrayVar(&f.keys, "key", nil,
		"the properties that identify a node or row from one load to the next, as `Label=property`, with commas between several")
	visibleOnlyFlag(cmd, sel)
	flags.StringSliceVar(&sel.MarkerLabels, "marker-labels", nil, "`labels` that only tag nodes, such as Active, and so get no table of their own")
	flags.BoolVar(&sel.FramePerLabel, "frame-per-label", false,
		"give each label its own table, with a copy of each node that has it, as xgt_connector does")
	flags.StringSliceVar(&f.renames, "rename", nil,
		"rename the table that holds a label, a type or rows, as `Old=New`; labels and types stay as they are")
	flags.StringSliceVar(&f.columnRenames, "rename-column", nil, "rename a column everywhere, as `old=new`, or in one table, as Person.born=year")
}

func visibleOnlyFlag(cmd *cobra.Command, sel *frame.Selection) {
	cmd.Flags().BoolVar(&sel.VisibleOnly, "visible-only", false, "only the tables, columns and rows that the database lets this login see")
}

// parse completes the request, and loads any model.
func (f *selectionFlags) parse() (connector.Request, error) {
	query, err := f.query()
	shapes, shapeErr := f.shapes.options()
	options := append([]connector.Option{connector.With(f.request), connector.Query(query)}, shapes...)
	add := func(option connector.Option) { options = append(options, option) }
	err = errors.Join(err, shapeErr, f.model.load(),
		eachPair("where", f.where, ":", "'Label: condition'", func(name, condition string) { add(connector.Where(name, condition)) }),
		eachPair("key", f.keys, "=", "Label=property", func(name, key string) { add(connector.Key(name, strings.Split(key, ",")...)) }),
		eachPair("rename", f.renames, "=", "Old=New", func(from, to string) { add(connector.Rename(from, to)) }),
		eachPair("rename-column", f.columnRenames, "=", "old=new", func(from, to string) { add(connector.RenameColumn(from, to)) }),
	)
	request, requestErr := connector.RequestOf(options...)
	return request, cmp.Or(err, requestErr)
}

func (f *selectionFlags) query() (frame.Query, error) {
	params, err := parseParams(f.params)
	switch {
	case f.cypher != "" && f.sql != "":
		return frame.Query{}, frame.Errorf(frame.ErrUsage, "give --cypher or --sql, not both")
	case f.cypher != "":
		return frame.Query{Language: frame.Cypher, Text: f.cypher, Params: params}, err
	case f.sql != "":
		return frame.Query{Language: frame.SQL, Text: f.sql, Params: params}, err
	case len(f.params) > 0 && f.model.path != "":
		return frame.Query{Params: params}, err
	case len(f.params) > 0:
		return frame.Query{}, frame.Errorf(frame.ErrUsage, "--param needs --cypher or --sql, or a model that has sql")
	}
	return frame.Query{}, nil
}

// modelFlag is --model: a file that is loaded before any endpoint is opened.
type modelFlag struct {
	path   string
	loaded *model.Model
}

func (f *modelFlag) load() (err error) {
	if f.path != "" {
		f.loaded, err = model.Load(f.path)
	}
	return err
}

// remote gives the name of a server's model, and leaves no file to load.
func (f *modelFlag) remote() (string, error) {
	name, named := strings.CutPrefix(f.path, "@")
	if f.path = ""; !named && name != "" {
		return "", frame.Errorf(frame.ErrUsage,
			"with --server, write --model as @name, with a name from \"models\" in the file that the server has as --config")
	}
	return name, nil
}

// through is some rows, or the graph that the model makes of them.
func (f *modelFlag) through(rows frame.Source) frame.Source {
	if f.loaded == nil {
		return rows
	}
	return f.loaded.Source(rows)
}
