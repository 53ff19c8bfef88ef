package neo4jsrc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/graphferry/graphferry/frame"
)

// explain gives a driver's error its kind and a message with the cause.
func (db *DB) explain(ctx context.Context, err error) error {
	var refusal *neo4j.Neo4jError
	var expired *neo4j.TokenExpiredError
	switch {
	case err == nil:
		return nil
	case errors.Is(context.Cause(ctx), frame.ErrStalled):
		return fmt.Errorf("Neo4j at %s: %w", db.uri.Host, context.Cause(ctx))
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.As(err, &expired):
		return frame.Errorf(frame.ErrDenied, "Neo4j at %s says that the token has expired", db.uri.Host)
	case errors.As(err, &refusal):
		return db.explainRefusal(refusal)
	case strings.Contains(err.Error(), "x509: "), strings.Contains(err.Error(), "tls: "):
		return frame.Errorf(frame.ErrDenied, "no secure connection to Neo4j at %s: %w "+
			"(a +s URL needs TLS and a trusted certificate; +ssc takes a self-signed one)", db.uri.Host, err)
	case isOutage(err):
		if strings.Contains(err.Error(), context.DeadlineExceeded.Error()) { // which the driver does not always wrap
			return frame.Errorf(frame.ErrUnavailable, "Neo4j at %s did not answer in time: %w", db.uri.Host, frame.ErrStalled)
		}
		cause := strings.TrimPrefix(err.Error(), "ConnectivityError: ")
		return frame.Errorf(frame.ErrUnavailable, "no connection to Neo4j at %s: %s", db.uri.Host, cause)
	}
	return err
}

func isOutage(err error) bool {
	cutOff := errors.As(err, new(net.Error)) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	return cutOff || neo4j.IsConnectivityError(err) || neo4j.IsRetryable(err)
}

func (db *DB) explainRefusal(e *neo4j.Neo4jError) error {
	switch c := db.config; {
	case e.IsAuthenticationFailed() && c.Token != "":
		return frame.Errorf(frame.ErrDenied, "Neo4j at %s refused the token: %s", db.uri.Host, e.Msg)
	case e.IsAuthenticationFailed() && c.Password == "" && c.Driver == nil:
		return frame.Errorf(frame.ErrDenied, "Neo4j at %s needs a login: %w", db.uri.Host, frame.ErrNoPassword)
	case e.IsAuthenticationFailed():
		return frame.Errorf(frame.ErrDenied, "Neo4j at %s refused the login of %q: the user or the password is wrong",
			db.uri.Host, cmp.Or(c.User, "neo4j"))
	case e.Title() == "DatabaseNotFound":
		return frame.Errorf(frame.ErrNotFound, "Neo4j at %s has no database %q", db.uri.Host, c.Database)
	case e.Title() == "AccessMode":
		return frame.Errorf(frame.ErrDenied, "the query writes, and queries here may only read")
	case e.HasSecurityCode() && !e.IsRetriable(): // after AuthorizationExpired, the driver logs in again
		return frame.Errorf(frame.ErrDenied, "Neo4j refused: %s", e.Msg)
	case strings.Contains(e.Title(), "Memory"): // classed as transient, yet the same query fails again
		return frame.Errorf(frame.ErrExhausted, "Neo4j ran out of memory: %s", e.Msg)
	case e.IsRetriable():
		return frame.Errorf(frame.ErrUnavailable, "Neo4j at %s: %s", db.uri.Host, e.Msg)
	case e.Category() == "Statement" && e.Classification() == "ClientError":
		return frame.Errorf(frame.ErrUsage, "Neo4j: %s", e.Msg)
	}
	return e
}

func (db *DB) explainWrite(ctx context.Context, err error) error {
	var refusal *neo4j.Neo4jError
	if !errors.As(err, &refusal) || ctx.Err() != nil {
		return db.explain(ctx, err)
	}
	switch title := refusal.Title(); {
	case title == "DeadlockDetected":
		return frame.Errorf(errClash, "%w", db.explain(ctx, err))
	case title == "EntityNotFound", title == "EquivalentSchemaRuleAlreadyExists": // another was quicker to delete or create it
		return frame.Errorf(errClash, "%w", frame.Errorf(frame.ErrUnavailable, "Neo4j at %s: %s", db.uri.Host, refusal.Msg))
	case title == "Terminated", title == "LockClientStopped": // as in a shutdown; the driver calls them final
		return frame.Errorf(frame.ErrUnavailable, "Neo4j at %s: %s", db.uri.Host, refusal.Msg)
	case title == "ConstraintValidationFailed":
		return frame.Errorf(errClash, "%w", frame.Errorf(frame.ErrData, "a constraint in Neo4j refuses a row: %s", refusal.Msg))
	case title == "ConstraintCreationFailed":
		return frame.Errorf(frame.ErrData, "the key is not unique among the nodes in Neo4j, so choose another with --key: %s", refusal.Msg)
	case strings.Contains(refusal.Msg, "too large to index"): // which has no code of its own
		details, _, _ := strings.Cut(refusal.Msg, ", value: ")
		return frame.Errorf(frame.ErrData, "Neo4j cannot index a key or other value of over about 8 kB: %s", details)
	case strings.Contains(title, "Memory"):
		return frame.Errorf(frame.ErrTooLarge, "%w", db.explain(ctx, err))
	case title == "AccessMode", title == "ForbiddenOnReadOnlyDatabase" && !strings.HasPrefix(db.uri.Scheme, "neo4j"):
		return frame.Errorf(frame.ErrDenied, "Neo4j at %s is read-only: %s", db.uri.Host, refusal.Msg)
	}
	return db.explain(ctx, err)
}

// errClash marks a transaction that failed for what another was doing at the same time.
var errClash = errors.New("transactions clashed")
