package endpoint

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/neo4jsrc"
)

// neo4jFromEnv stands for the URL in NEO4J_URI, as Aura's credentials file sets it.
const neo4jFromEnv = "neo4j:"

var neo4jKind = kind{
	secrets: []string{"NEO4J_PASSWORD", "NEO4J_BEARER_TOKEN"},
	written: "neo4j://user@host/database",
	matches: func(text string) bool {
		scheme, _, _ := strings.Cut(text, "://")
		return slices.Contains(neo4jsrc.Schemes, scheme) && scheme != text || text == neo4jFromEnv
	},
	open: func(ctx context.Context, o Opener, spec Spec, _ Access) (Endpoint, error) {
		config, err := o.neo4jConfig(spec)
		if err != nil {
			return Endpoint{}, err
		}
		question := fmt.Sprintf("Password of %s at %s: ", cmp.Or(config.User, "neo4j"), config.URI)
		db, err := withPrompt(o, config.Password, "NEO4J_PASSWORD", question, func(password string) (*neo4jsrc.DB, error) {
			config.Password = password
			return neo4jsrc.Open(ctx, config)
		})
		return Endpoint{Closer: db, Kind: "Neo4j"}, err
	},
}

func (o Opener) neo4jConfig(spec Spec) (neo4jsrc.Config, error) {
	if spec.Text == neo4jFromEnv {
		if spec.Text = o.env("NEO4J_URI"); !strings.Contains(spec.Text, "://") {
			return neo4jsrc.Config{}, frame.Errorf(frame.ErrUsage, "%q stands for the URL in NEO4J_URI, and there is none: "+
				"set that variable, add --env-file, or write a URL such as neo4j://localhost", neo4jFromEnv)
		}
	}
	u, user, password, err := parseURL(spec.Text)
	if err != nil {
		return neo4jsrc.Config{}, err
	}
	config := neo4jsrc.Config{
		User:     cmp.Or(user, spec.User, o.env("NEO4J_USERNAME")),
		Password: cmp.Or(password, spec.Password),
		Token:    spec.Token,
		TempDir:  o.TempDir,
		Database: cmp.Or(strings.Trim(u.Path, "/"), o.env("NEO4J_DATABASE")),
	}
	if config.Password == "" && config.Token == "" {
		config.Password, config.Token = o.env("NEO4J_PASSWORD"), o.env("NEO4J_BEARER_TOKEN")
	}
	u.Path, u.RawPath = "", ""
	config.URI = u.String()
	return config, nil
}
