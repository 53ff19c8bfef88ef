package endpoint

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/filesrc/graphfile"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/filesys"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

const graphMLPrefix, apocPrefix = "graphml:", "apoc:"

var graphMLName = regexp.MustCompile(`(?i)\.graphml(z|\.gz|\.zst)?$`)

var graphMLKind = kind{
	written: "a .graphml file, " + graphMLPrefix + "FILE",
	matches: func(text string) bool {
		files, _ := splitFiles(text)
		path, _ := cutOptions(text, isGraphOption)
		return strings.HasPrefix(text, graphMLPrefix) || files.Format == "" && graphMLName.MatchString(filesys.Shown(path)) &&
			(filesys.IsURL(path) || !strings.Contains(path, "://"))
	},
	path: func(text string) int { return len(text) - len(strings.TrimPrefix(text, graphMLPrefix)) },
	open: func(_ context.Context, o Opener, spec Spec, access Access) (Endpoint, error) {
		config, err := o.graphConfig(strings.TrimPrefix(spec.Text, graphMLPrefix), access)
		if err != nil {
			return Endpoint{}, err
		}
		file, err := graphfile.OpenGraphML(config)
		return Endpoint{Closer: file, Kind: "a GraphML file"}, err
	},
}

// apocKind needs its prefix, since a .csv or .json file is a table.
var apocKind = kind{
	written: apocPrefix + "FILE",
	matches: func(text string) bool { return strings.HasPrefix(text, apocPrefix) },
	path:    func(string) int { return len(apocPrefix) },
	open: func(_ context.Context, o Opener, spec Spec, access Access) (Endpoint, error) {
		if access != Read {
			return Endpoint{}, frame.Errorf(frame.ErrUnsupported, "APOC's exports are only read: write a .graphml file, or neo4j-import:DIR")
		}
		config, err := o.graphConfig(strings.TrimPrefix(spec.Text, apocPrefix), access)
		if err != nil {
			return Endpoint{}, err
		}
		file, err := graphfile.OpenAPOC(config)
		return Endpoint{Closer: file, Kind: "an export by APOC"}, err
	},
}

// graphOptions gives each option's place in a config: a text, or a switch.
func graphOptions(c *graphfile.Config) map[string]any {
	return map[string]any{
		"id": &c.ID, "edgeid": &c.EdgeID, "label": &c.Label, "type": &c.Type, "labelfrom": &c.LabelFrom, "typefrom": &c.TypeFrom,
		"graph": &c.Graph, "like": &c.Like, "encoding": &c.Encoding, "yed": &c.YEd, "anonymous": &c.Anonymous,
	}
}

func isGraphOption(name string) bool {
	return graphOptions(&graphfile.Config{})[name] != nil || strings.HasPrefix(name, typePrefix)
}

func (o Opener) graphConfig(text string, access Access) (graphfile.Config, error) {
	path, options := cutOptions(text, isGraphOption)
	c := graphfile.Config{Path: path, Types: map[string]frame.Type{}, Env: o.env, TempDir: o.TempDir, Target: access != Read}
	for _, option := range options {
		name, text, _ := strings.Cut(option, "=")
		if err := setGraphOption(&c, unescaped(name), unescaped(text)); err != nil {
			return c, frame.Errorf(frame.ErrUsage, "%s", err)
		}
	}
	return c, nil
}

func setGraphOption(c *graphfile.Config, name, text string) (err error) {
	if property, ok := strings.CutPrefix(name, typePrefix); ok {
		c.Types[property], err = scalar.ParseType(text)
		return err
	}
	switch place := graphOptions(c)[name].(type) {
	case *string:
		if *place = text; text == "" {
			return frame.Errorf(frame.ErrUsage, "the option %s needs a value", name)
		}
	case *bool:
		if !setBool(place, text) {
			return frame.Errorf(frame.ErrUsage, "the option %s is true or false", name)
		}
	default:
		return kit.Unknown("option of graph files", name, append(slices.Collect(maps.Keys(graphOptions(c))), typePrefix+"PROPERTY"))
	}
	return nil
}
