package endpoint

import (
	"context"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/filesrc/neo4jimport"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

const importPrefix = "neo4j-import:"

var importOptions = []string{"anonymous", "database", "edited"}

func isImportOption(name string) bool { return slices.Contains(importOptions, name) }

var importKind = kind{
	written: importPrefix + "DIR",
	matches: func(text string) bool { return strings.HasPrefix(text, importPrefix) },
	path:    func(string) int { return len(importPrefix) },
	open: func(_ context.Context, o Opener, spec Spec, _ Access) (Endpoint, error) {
		dir, options := cutOptions(strings.TrimPrefix(spec.Text, importPrefix), isImportOption)
		config := neo4jimport.Config{Dir: dir, Env: o.env, TempDir: o.TempDir}
		switches := map[string]*bool{"edited": &config.Edited, "anonymous": &config.Anonymous}
		for _, option := range options {
			switch name, text, _ := strings.Cut(option, "="); {
			case name == "database":
				config.Database = text
			case switches[name] == nil:
				return Endpoint{}, frame.Errorf(frame.ErrUsage, "%s", kit.Unknown("option of import folders", name, importOptions))
			case !setBool(switches[name], text):
				return Endpoint{}, frame.Errorf(frame.ErrUsage, "the option %s is true or false", name)
			}
		}
		folder, err := neo4jimport.Open(config)
		return Endpoint{Closer: folder, Kind: "an import folder"}, err
	},
}
