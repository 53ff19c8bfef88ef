package xgtclient

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/xgtwire"
	"github.com/graphferry/graphferry/proto/xgtpb"
)

// DefaultKeepAlive is how often the official client tells the server that it is still there.
const DefaultKeepAlive = 30 * time.Minute

// patience bounds logging in and out.
const patience = 20 * time.Second

// Config says where an xGT is, and how to log in.
type Config struct {
	// Address is a host, with a port unless that is 4367.
	Address string
	// Token is a bearer token. Without one the login is User and Password, or, if
	// both are empty and TLS has a client certificate, that certificate.
	User, Password, Token string
	// TLS is nil for a connection that is not encrypted.
	TLS *tls.Config
	// Namespace is the default one. Empty means the one named after the user.
	Namespace string
	// KeepAlive is how often an idle session is renewed. Zero means [DefaultKeepAlive].
	KeepAlive time.Duration

	// TransactionSize caps the rows of each upload of a transfer. With zero, only their size does: 64 MiB.
	TransactionSize int
	// Reshape applies to the rows of each frame that a transfer writes.
	Reshape Reshape

	// Allocator gives Arrow its memory. Nil means the default one.
	Allocator memory.Allocator
}

// Client is a session on an xGT. It is safe for concurrent use.
type Client struct {
	config Config
	conn   *grpc.ClientConn
	admin  xgtpb.AdminServiceClient
	graph  xgtpb.GraphTypesServiceClient
	jobs   xgtpb.JobServiceClient
	flight flight.FlightServiceClient

	token, user string
	// modern says that the server has protocol 1.2.0 or later.
	modern bool
	close  func() error

	// scheduling guards selected, the session's default namespace on the server, if that is known.
	scheduling sync.Mutex
	selected   *string
}

// Dial connects and logs in. The caller closes the client.
func Dial(ctx context.Context, config Config) (_ *Client, err error) {
	if config.TransactionSize < 0 || config.KeepAlive < 0 {
		return nil, frame.Errorf(frame.ErrUsage, "the transaction size and the keep-alive time cannot be negative")
	}
	config.Address = xgtwire.WithPort(config.Address)
	if config.Allocator == nil {
		config.Allocator = memory.DefaultAllocator
	}
	c := &Client{config: config}
	security := insecure.NewCredentials()
	if config.TLS != nil {
		security = credentials.NewTLS(config.TLS)
	}
	c.conn, err = xgtwire.Connect(config.Address, security, grpc.WithUnaryInterceptor(c.intercept))
	if err != nil {
		return nil, frame.Errorf(frame.ErrUsage, "%w", err)
	}
	c.admin, c.graph, c.jobs = xgtpb.NewAdminServiceClient(c.conn), xgtpb.NewGraphTypesServiceClient(c.conn), xgtpb.NewJobServiceClient(c.conn)
	c.flight = flight.NewFlightServiceClient(c.conn)
	if err := c.connect(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("xGT at %s: %w", config.Address, err), c.conn.Close())
	}
	c.keepAlive(ctx)
	return c, nil
}

// Close logs out. It may be called twice.
func (c *Client) Close() error { return c.close() }

// Name is the server and the default namespace.
func (c *Client) Name() string { return "xgt://" + c.config.Address + "/" + c.config.Namespace }

// User is the user that the server knows the session by.
func (c *Client) User() string { return c.user }

// Namespace is the one that an empty name means.
func (c *Client) Namespace() string { return c.config.Namespace }
