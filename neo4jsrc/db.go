package neo4jsrc

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
	"github.com/neo4j/neo4j-go-driver/v5/neo4j/config"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/kept"
	"github.com/graphferry/graphferry/internal/lib/stall"
)

// Schemes are the ways that a Neo4j URL can start. Those with "+s" use TLS, and
// those with "+ssc" take any certificate.
var Schemes = []string{"neo4j", "neo4j+s", "neo4j+ssc", "bolt", "bolt+s", "bolt+ssc"}

// connectLimit bounds the wait for a server that takes a connection and says nothing.
const connectLimit = 30 * time.Second

// Config says how to reach a database.
type Config struct {
	// URI is a scheme, a host and perhaps a port, such as "neo4j+s://abc.databases.neo4j.io".
	URI string
	// User and Password are a basic login; the user is "neo4j" unless it is given.
	User, Password string
	// Token is a bearer token, in their place.
	Token string
	// Database is empty for the user's home database.
	Database string
	// TLS can hold root certificates other than the system's.
	TLS *tls.Config
	// Driver is one that the caller already has, in the place of URI, login and
	// TLS. It stays open, and chooses cluster members itself.
	Driver neo4j.DriverWithContext
	// Allocator is where Arrow memory comes from. Nil is Arrow's default.
	Allocator memory.Allocator
	// TempDir is where a query's result waits to be copied. Empty is the system's temporary folder.
	TempDir string
}

// DB is a Neo4j database. It is safe for concurrent use.
type DB struct {
	config  Config
	uri     url.URL
	entry   neo4j.DriverWithContext // to the URI as given
	server  neo4j.ServerInfo
	results kept.Results
	holds   holds
	// seen has the latest transactions that the DB has committed or read. A member that lags catches up with them before it answers.
	seen neo4j.BookmarkManager
	// releases has what ends each open hold, those of loads too. The driver closes no connection that is in use.
	releases sync.Map

	mu      sync.Mutex
	reader  neo4j.DriverWithContext            // nil until a member is chosen
	drivers map[string]neo4j.DriverWithContext // those that the DB opened, by URI
}

// Open connects, and checks the login and the database's name.
func Open(ctx context.Context, c Config) (_ *DB, err error) {
	c.Allocator = cmp.Or(c.Allocator, memory.DefaultAllocator)
	db := &DB{config: c, entry: c.Driver, results: kept.Results{Dir: c.TempDir}, drivers: map[string]neo4j.DriverWithContext{}}
	db.seen = neo4j.NewBookmarkManager(neo4j.BookmarkManagerConfig{})
	if db.entry == nil {
		uri, err := url.Parse(c.URI)
		if err != nil || !slices.Contains(Schemes, uri.Scheme) || uri.User != nil || uri.Host == "" {
			return nil, frame.Errorf(frame.ErrUsage, "a Neo4j URI must have a scheme (%s) and a host, and no login", strings.Join(Schemes, ", "))
		}
		if db.entry, err = db.driver(c.URI); err != nil {
			return nil, err
		}
	}
	db.uri = db.entry.Target()
	summary, err := db.greet(ctx)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	db.server, db.config.Database = summary.Server(), summary.Database().Name()
	return db, nil
}

// driver returns the one driver that the DB has for a URI.
func (db *DB) driver(uri string) (neo4j.DriverWithContext, error) {
	if known, ok := db.drivers[uri]; ok {
		return known, nil
	}
	driver, err := db.newDriver(uri)
	if err == nil {
		db.drivers[uri] = driver
	}
	return driver, err
}

func (db *DB) newDriver(uri string) (neo4j.DriverWithContext, error) {
	c, auth := db.config, neo4j.NoAuth()
	if c.Token != "" {
		auth = neo4j.BearerAuth(c.Token)
	} else if c.Password != "" {
		auth = neo4j.BasicAuth(cmp.Or(c.User, "neo4j"), c.Password, "")
	}
	driver, err := neo4j.NewDriverWithContext(uri, auth, func(settings *config.Config) {
		settings.UserAgent, settings.TelemetryDisabled = "graphferry", true
		settings.TlsConfig, settings.ReadBufferSize = c.TLS.Clone(), 256<<10
	})
	if err != nil {
		return nil, frame.Errorf(frame.ErrUsage, "%w", err)
	}
	return driver, nil
}

// greet runs a query on whichever member the entry driver chooses for reading.
func (db *DB) greet(ctx context.Context) (neo4j.ResultSummary, error) {
	limited, cancel := context.WithTimeout(ctx, stall.Brief(ctx, connectLimit))
	defer cancel()
	session := db.entry.NewSession(limited, db.readOnly())
	defer session.Close(limited)
	result, err := session.Run(limited, "RETURN 1", nil, tagged)
	if err != nil {
		return nil, db.explain(ctx, err)
	}
	summary, err := result.Consume(limited)
	return summary, db.explain(ctx, err)
}

// member returns the driver to read with. Behind a routing URL that is one
// member's, since members may lag behind each other.
func (db *DB) member(ctx context.Context) (neo4j.DriverWithContext, error) {
	encryption, routes := strings.CutPrefix(db.uri.Scheme, "neo4j")
	if !routes || db.config.Driver != nil {
		return db.entry, nil
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.reader == nil {
		summary, err := db.greet(ctx)
		if err != nil {
			return nil, err
		}
		if db.reader, err = db.driver("bolt" + encryption + "://" + summary.Server().Address()); err != nil {
			return nil, err
		}
	}
	return db.reader, nil
}

// failed explains an error. After a lost connection the next query chooses a member afresh.
func (db *DB) failed(ctx context.Context, err error) error {
	if err = db.explain(ctx, err); errors.Is(err, frame.ErrUnavailable) {
		db.mu.Lock()
		defer db.mu.Unlock()
		db.reader = nil
	}
	return err
}

func (db *DB) isVersion4() bool { return db.server.ProtocolVersion().Major < 5 }

// Name is the server and the database.
func (db *DB) Name() string {
	return "neo4j://" + db.uri.Hostname() + ":" + cmp.Or(db.uri.Port(), "7687") + "/" + db.config.Database
}

// Close closes the connections that the DB opened. It may be called twice.
func (db *DB) Close() (err error) {
	for _, release := range db.releases.Range {
		release.(func())()
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	for _, driver := range db.drivers {
		err = errors.Join(err, driver.Close(context.Background()))
	}
	clear(db.drivers)
	db.results.Close()
	return err
}
