package neo4jsrc

import (
	"crypto/tls"
	"testing"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/internal/dev/testserver"
)

func TestConnecting(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a server")
	}
	const password = "p@ss#word/1"
	dir := t.TempDir()
	roots, err := testserver.SelfSigned(dir)
	must(t, err)
	server, err := testserver.StartNeo4j(t.Context(), testserver.Neo4jOptions{Password: password, Settings: []string{
		"server.bolt.tls_level=OPTIONAL", "dbms.ssl.policy.bolt.enabled=true",
		"dbms.ssl.policy.bolt.base_directory=" + dir, "dbms.ssl.policy.bolt.client_auth=NONE",
	}})
	must(t, err)
	defer server.Close()
	server.Must(t, "CREATE (:Person {id: 1})", nil)
	at, trusted := "://"+server.Address, &tls.Config{RootCAs: roots}

	for name, config := range map[string]Config{
		"as on Aura":          {URI: "neo4j+s" + at, Password: password, TLS: trusted},
		"self-signed":         {URI: "bolt+ssc" + at, User: "neo4j", Password: password, Database: "neo4j"},
		"the caller's driver": {Driver: server.Driver},
	} {
		t.Run(name, func(t *testing.T) {
			frametest.EqualLines(t, mustCopy(t, openDB(t, config)).Lines(), []string{"(:Person {id: 1})"})
		})
	}
	server.Must(t, "RETURN 'the driver is still open'", nil)

	nowhere, err := testserver.FreeAddress()
	must(t, err)
	for _, tc := range []struct {
		config Config
		kind   error
		text   string
	}{
		{Config{URI: "neo4j" + at, Password: "wrong"}, frame.ErrDenied, `refused the login of "neo4j"`},
		{Config{URI: "bolt" + at}, frame.ErrNoPassword, "needs a login"},
		{
			Config{URI: "bolt" + at, Token: "community servers take none"},
			frame.ErrDenied, "refused the token: Unsupported authentication token, scheme 'bearer'",
		},
		{Config{URI: "neo4j+s" + at, Password: password}, frame.ErrDenied, "no secure connection"},
		{Config{URI: "neo4j" + at, Password: password, Database: "movies"}, frame.ErrNotFound, `has no database "movies"`},
		{Config{URI: "bolt" + at, Password: password, Database: "movies"}, frame.ErrNotFound, `has no database "movies"`},
		{Config{URI: "neo4j://" + nowhere}, frame.ErrUnavailable, "connection refused"},
		{Config{URI: "neo4j://user:secret@localhost"}, frame.ErrUsage, "a host, and no login"},
	} {
		_, err := Open(t.Context(), tc.config)
		frametest.Fails(t, err, tc.kind, tc.text)
	}
}
