package endpoint

import (
	"context"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/mysqlsrc"
	"github.com/graphferry/graphferry/pgsrc"
)

var postgresKind = kind{
	secrets: []string{"PGPASSWORD", "PGSSLPASSWORD"},
	written: "postgresql://user@host/database",
	matches: hasScheme(pgsrc.Schemes),
	open: func(ctx context.Context, o Opener, spec Spec, _ Access) (Endpoint, error) {
		db, err := withPrompt(o, spec.Password, "PGPASSWORD", "Password for PostgreSQL: ", func(password string) (*pgsrc.DB, error) {
			return pgsrc.Open(ctx, pgsrc.Config{URL: spec.Text, User: spec.User, Password: password, Env: o.env})
		})
		return Endpoint{Closer: db, Kind: "the database"}, err
	},
}

var mySQLKind = kind{
	secrets: []string{"MYSQL_PWD"},
	written: "mysql://user@host/database",
	matches: hasScheme(mysqlsrc.Schemes),
	open: func(ctx context.Context, o Opener, spec Spec, _ Access) (Endpoint, error) {
		db, err := withPrompt(o, spec.Password, "MYSQL_PWD", "Password for MySQL: ", func(password string) (*mysqlsrc.DB, error) {
			return mysqlsrc.Open(ctx, mysqlsrc.Config{URL: spec.Text, User: spec.User, Password: password, Env: o.env})
		})
		return Endpoint{Closer: db, Kind: "the database"}, err
	},
}

func hasScheme(schemes []string) func(text string) bool {
	return func(text string) bool {
		scheme, _, found := strings.Cut(text, "://")
		return found && slices.Contains(schemes, scheme)
	}
}
