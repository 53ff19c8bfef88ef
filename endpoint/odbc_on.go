//go:build !noodbc && (linux || (odbc && unix))

package endpoint

import (
	"cmp"
	"context"
	"strings"

	"github.com/graphferry/graphferry/odbcsrc"
)

func openODBC(ctx context.Context, o Opener, spec Spec, access Access) (Endpoint, error) {
	config := odbcsrc.Config{
		ConnectionString: strings.TrimPrefix(spec.Text, odbcPrefix),
		User:             cmp.Or(spec.User, o.env("ODBC_USERNAME")),
		Missing:          map[Access]odbcsrc.Missing{Write: odbcsrc.CreateMissing, Preview: odbcsrc.ImagineMissing}[access],
	}
	db, err := withPrompt(o, cmp.Or(spec.Password, o.env("ODBC_PASSWORD")), "ODBC_PASSWORD", "Password for the SQL database: ",
		func(password string) (*odbcsrc.DB, error) {
			config.Password = password
			return odbcsrc.Open(ctx, config)
		})
	return Endpoint{Closer: db, Kind: "the database"}, err
}

var odbcHasSecret = odbcsrc.HasSecret
