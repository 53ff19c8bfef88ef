package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// refusal is a server's answer. Code is its word for the cause, such as AccessDenied.
type refusal struct {
	status int
	code   string
}

func (r refusal) Error() string {
	return strings.TrimSpace(fmt.Sprintf("%d %.60s", r.status, cmp.Or(r.code, http.StatusText(r.status))))
}

// lost is a request that had no answer, or only half of one.
type lost struct{ cause error }

func (l lost) Error() string {
	if failed, is := errors.AsType[*url.Error](l.cause); is {
		return withoutQueries(failed.Err.Error())
	}
	return withoutQueries(l.cause.Error())
}

var query = regexp.MustCompile(`\?\S+`)

func withoutQueries(text string) string { return query.ReplaceAllString(text, "") }

// told is an error that is in the user's words already.
type told struct{ error }

func (t told) Unwrap() error { return t.error }

func tell(kind error, format string, args ...any) error {
	return told{frame.Errorf(kind, format, args...)}
}

// errStale says that an object is not as a request's condition has it.
var errStale = errors.New("the object has changed")

// login explains the failures of a cloud's library to find or renew a login.
type login struct {
	// advice completes "set".
	advice string
	worked atomic.Bool
}

func (l *login) check(err error) error {
	if err == nil {
		l.worked.Store(true)
		return nil
	} else if _, away := errors.AsType[net.Error](err); away && l.worked.Load() {
		return lost{err}
	}
	return tell(frame.ErrDenied, "there is no login for the bucket: set %s, or use --env-file. For a public bucket, add the option anonymous=true\n%s",
		l.advice, withoutQueries(err.Error()))
}

// firstPause doubles with each try. An outage that outlasts them is left to the transfer's own retries.
var firstPause = 100 * time.Millisecond

const tries = 6

// try makes a request for a file until it has an answer, and explains any failure.
func try[T any](ctx context.Context, name string, request func() (T, error)) (T, error) {
	pauses, stalls := &backoff.ExponentialBackOff{InitialInterval: firstPause, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: time.Minute}, 0
	result, err := backoff.Retry(ctx, func() (T, error) {
		result, err := request()
		if err = explain(name, err); errors.Is(err, frame.ErrStalled) {
			stalls++
		}
		if err != nil && (!errors.Is(err, frame.ErrUnavailable) || stalls > 1) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(tries), backoff.WithMaxElapsedTime(0))
	if permanent, is := errors.AsType[*backoff.PermanentError](err); is {
		err = permanent.Unwrap()
	}
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return result, err
}

// do is try for a request that has no result.
func do(ctx context.Context, name string, request func() error) error {
	_, err := try(ctx, name, func() (none struct{}, _ error) { return none, request() })
	return err
}

func explain(name string, err error) error {
	if err == nil {
		return nil
	} else if plain, is := errors.AsType[told](err); is {
		return plain
	} else if gone, is := errors.AsType[lost](err); is {
		return told{gone.explain(name)}
	} else if answer, is := errors.AsType[refusal](err); is {
		return told{answer.explain(name)}
	}
	return told{fmt.Errorf("%s: %s", name, withoutQueries(err.Error()))}
}

// explain wraps no cause, as an io.EOF would pass for the end of the file.
func (l lost) explain(name string) error {
	if plain, is := errors.AsType[told](l.cause); is {
		return plain
	} else if errors.Is(l.cause, frame.ErrStalled) {
		return fmt.Errorf("%s: %w", name, l.cause)
	} else if _, untrusted := errors.AsType[*tls.CertificateVerificationError](l.cause); untrusted {
		return frame.Errorf(frame.ErrDenied, "%s: the server is not trusted (%s). If its certificate is your own, name its issuer's in SSL_CERT_FILE",
			name, l.Error())
	}
	return frame.Errorf(frame.ErrUnavailable, "%s is out of reach: %s", name, l.Error())
}

func (r refusal) explain(name string) error {
	status := func(oneOf ...int) bool { return slices.Contains(oneOf, r.status) }
	code := func(oneOf ...string) bool { return slices.Contains(oneOf, r.code) }
	switch {
	case code(noBucket, "ContainerNotFound"):
		return frame.Errorf(frame.ErrNotFound, "there is no bucket for %s: check its name, or create it", name)
	case code(noUpload):
		return frame.Errorf(frame.ErrConflict, "the upload of %s was ended by someone else: run the transfer again", name)
	case status(http.StatusNotFound, http.StatusGone) && filesys.IsWeb(name):
		return frame.Errorf(frame.ErrNotFound, "there is no file at %s (%s)", name, r)
	case status(http.StatusNotFound):
		return filesys.Absent(name)
	case status(http.StatusPreconditionFailed, http.StatusRequestedRangeNotSatisfiable), code("BlobAlreadyExists"):
		return errStale
	case status(http.StatusUnauthorized, http.StatusForbidden) && filesys.IsWeb(name):
		return frame.Errorf(frame.ErrDenied, "%s is refused (%s): it needs a login, or its signature is wrong or has expired", name, r)
	case status(http.StatusUnauthorized, http.StatusForbidden), code("ExpiredToken", "InvalidToken", "TokenRefreshRequired"):
		return frame.Errorf(frame.ErrDenied, "%s is refused (%s): check the login, and what it may do in the bucket", name, r)
	case status(http.StatusNotImplemented):
		return frame.Errorf(frame.ErrUnsupported, "%s: the server lacks something that is needed, such as conditional writes (%s)", name, r)
	case status(http.StatusInsufficientStorage, http.StatusRequestEntityTooLarge), code("EntityTooLarge", "QuotaExceeded"):
		return frame.Errorf(frame.ErrExhausted, "%s: the server has no room for it (%s)", name, r)
	case r.status >= http.StatusInternalServerError, status(http.StatusRequestTimeout, http.StatusTooManyRequests),
		code("RequestTimeout", "InternalError", "SlowDown", "ConditionalRequestConflict", "OperationAborted", "PendingCopyOperation"):
		return frame.Errorf(frame.ErrUnavailable, "%s is out of reach: the server answers %s", name, r)
	}
	return fmt.Errorf("%s: the server answers %w", name, r)
}

// These are S3's codes, which the other stores take over.
const noBucket, noUpload = "NoSuchBucket", "NoSuchUpload"
