package xgtclient

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/xgtwire"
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

// Error is an error that xGT reported. Its Code is xGT's own, and [errors.Is] finds its kind, such as [frame.ErrDenied].
type Error = xgtwire.Error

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

	// scheduling guards selected, the session's default namespace on the server.
	scheduling sync.Mutex
	selected   string
}

// Dial connects and logs in. The caller closes the client.
func Dial(ctx context.Context, config Config) (_ *Client, err error) {
	if config.TransactionSize < 0 || config.KeepAlive < 0 {
		return nil, frame.Errorf(frame.ErrUsage, "a transaction size or a time cannot be negative")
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

func (c *Client) connect(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, frame.Errorf(frame.ErrUnavailable, "it did not answer within %s", patience))
	defer cancel()
	// Servers from before this call refuse it, and the login's reply has the version too.
	_, _ = c.admin.ProtocolVersion(ctx, &xgtpb.ProtocolVersionRequest{ProtocolVersion: xgtwire.Version()})
	session, err := c.logIn(ctx)
	if err != nil {
		return err
	}
	version := session.GetProtocolVersion()
	c.token, c.modern = session.GetSessionToken(), version.GetMajor() > 1 || version.GetMajor() == 1 && version.GetMinor() >= 2
	c.user = cmp.Or(session.GetUserid(), c.config.User, xgtwire.DefaultUser)
	c.config.Namespace = cmp.Or(c.config.Namespace, c.user)
	return c.handshake(ctx)
}

func (c *Client) logIn(ctx context.Context) (*xgtpb.AuthenticateResponse, error) {
	config := c.config
	switch {
	case config.Token != "":
		return c.admin.TokenAuthenticate(ctx, &xgtpb.TokenAuthenticateRequest{AccessToken: config.Token, ProtocolVersion: xgtwire.Version()})
	case config.User+config.Password == "" && config.TLS != nil && (len(config.TLS.Certificates) > 0 || config.TLS.GetClientCertificate != nil):
		return c.admin.PKIAuthenticate(ctx, &xgtpb.AuthenticateRequest{ProtocolVersion: xgtwire.Version()})
	}
	session, err := c.admin.Authenticate(ctx, &xgtpb.AuthenticateRequest{
		Userid: cmp.Or(config.User, xgtwire.DefaultUser), Credentials: config.Password, ProtocolVersion: xgtwire.Version(),
	})
	if config.Password == "" && errors.Is(err, frame.ErrDenied) {
		err = fmt.Errorf("%w; %w", err, frame.ErrNoPassword)
	}
	return session, err
}

// handshake lets Flight know the session.
func (c *Client) handshake(ctx context.Context) error {
	payload, err := proto.Marshal(&flight.BasicAuth{Username: xgtwire.HandshakeUser, Password: c.token})
	if err != nil {
		return err
	}
	stream, err := c.flight.Handshake(ctx)
	if err != nil {
		return callError(ctx, err)
	}
	_ = stream.Send(&flight.HandshakeRequest{Payload: payload}) // Recv has the reason for a failure
	if _, err := stream.Recv(); err != nil {
		return flightError(ctx, stream, err)
	}
	return stream.CloseSend()
}

// keepAlive renews the session until the client is closed.
func (c *Client) keepAlive(dialed context.Context) {
	lasting := frame.WithStallLimit(context.Background(), frame.StallLimit(dialed))
	ctx, stop := context.WithCancel(lasting)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for ticks := time.Tick(cmp.Or(c.config.KeepAlive, DefaultKeepAlive)); ctx.Err() == nil; {
			select {
			case <-ticks:
				_, _ = c.admin.KeepAliveSession(ctx, &xgtpb.KeepAliveSessionRequest{}) // the next real call reports a lost session
			case <-ctx.Done():
			}
		}
	})
	c.close = sync.OnceValue(func() error {
		stop()
		renewing.Wait()
		ctx, cancel := context.WithTimeout(lasting, patience)
		defer cancel()
		_, _ = c.admin.CloseSession(ctx, &xgtpb.CloseSessionRequest{}) // a session that is left open expires
		return c.conn.Close()
	})
}

// Close logs out. It may be called twice.
func (c *Client) Close() error { return c.close() }

// Name is the server and the default namespace.
func (c *Client) Name() string { return "xgt://" + c.config.Address + "/" + c.config.Namespace }

// User is the user that the server knows the session by.
func (c *Client) User() string { return c.user }

// Namespace is the one that an empty name means.
func (c *Client) Namespace() string { return c.config.Namespace }

// intercept gives a call the session's token, and makes an error of what its reply lists.
func (c *Client) intercept(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	err := invoke(metadata.AppendToOutgoingContext(ctx, xgtwire.SessionHeader, c.token), method, request, reply, conn, options...)
	if err = cmp.Or(err, xgtwire.First(reply.(interface{ GetError() []*xgtpb.Error }).GetError())); err != nil {
		return callError(ctx, err)
	}
	return nil
}

var statusKinds = map[codes.Code]error{
	codes.Unavailable: frame.ErrUnavailable, codes.Unauthenticated: frame.ErrDenied, codes.PermissionDenied: frame.ErrDenied,
	codes.Unimplemented: frame.ErrUnsupported, codes.ResourceExhausted: frame.ErrExhausted,
}

// callError gives a failure of gRPC itself its kind.
func callError(ctx context.Context, err error) error {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) <= 0 {
		<-ctx.Done() // the server knows the deadline too, and may have been quicker
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if failure, ok := errors.AsType[interface {
		error
		GRPCStatus() *status.Status
	}](err); ok {
		if kind, known := statusKinds[failure.GRPCStatus().Code()]; known {
			return frame.Errorf(kind, "%s", failure.GRPCStatus().Message())
		}
		return errors.New(failure.GRPCStatus().Message())
	}
	return err
}

// flightError is callError for a stream that has ended, whose trailers may hold xGT's code.
func flightError(ctx context.Context, stream grpc.ClientStream, err error) error {
	err = callError(ctx, err)
	if code, ok := xgtwire.TrailerCode(stream.Trailer()); ok && ctx.Err() == nil {
		return &Error{Code: code, Message: err.Error()}
	}
	return err
}
