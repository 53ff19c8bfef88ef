// Package access says who a server's callers are: by password, bearer token or client certificate.
package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"strings"
	"time"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"

	"github.com/graphferry/graphferry/frame"
)

// Owner is the user of whoever has the server's own password, or of everyone if it
// wants no login. xGT's clients start in the namespace that is named after their
// user, so this is the name of the store's default one.
const Owner = "main"

// User is the secrets that one user may log in with. An empty one lets nobody in.
type User struct {
	Password, Token string
}

// Gate checks logins.
type Gate struct {
	// Open lets everyone in, as the [Owner].
	Open bool
	// Password is the owner's. It goes with any name that is not among the Users.
	Password string
	Users    map[string]User
}

// ByPassword finds the user of a name and a password.
func (g Gate) ByPassword(name, password string) (string, error) {
	user, known := g.Users[name]
	switch {
	case g.Open, !known && matches(g.Password, password):
		return Owner, nil
	case matches(user.Password, password):
		return name, nil
	case password == "":
		return "", frame.Errorf(frame.ErrDenied, "the server needs a login: its password is in the file that graphferry serve named when it started")
	}
	return "", refusal("the user or the password is wrong")
}

// ByToken finds the user of a bearer token.
func (g Gate) ByToken(token string) (string, error) {
	if g.Open {
		return Owner, nil
	}
	for name, user := range g.Users {
		if matches(user.Token, token) {
			return name, nil
		}
	}
	return "", refusal("the token is wrong")
}

// ByCertificate finds the user of a call's client certificate: its common name, if the server's authority signed it.
func (g Gate) ByCertificate(ctx context.Context) (string, error) {
	if g.Open {
		return Owner, nil
	}
	if caller, ok := peer.FromContext(ctx); ok {
		if info, ok := caller.AuthInfo.(credentials.TLSInfo); ok && len(info.State.VerifiedChains) > 0 {
			if name := info.State.VerifiedChains[0][0].Subject.CommonName; name != "" {
				return name, nil
			}
		}
	}
	return "", frame.Errorf(frame.ErrDenied, "the server needs a login: a password, a token, or a client certificate that it trusts")
}

// ByHeader finds the user of a call's authorization header, Basic or Bearer, or else of its certificate.
func (g Gate) ByHeader(ctx context.Context) (string, error) {
	request := http.Request{Header: http.Header{"Authorization": metadata.ValueFromIncomingContext(ctx, "authorization")}}
	if name, password, ok := request.BasicAuth(); ok {
		return g.ByPassword(name, password)
	}
	if token, ok := strings.CutPrefix(request.Header.Get("Authorization"), "Bearer "); ok {
		return g.ByToken(token)
	}
	return g.ByCertificate(ctx)
}

// matches compares digests, so that its time tells nothing of the secret or its length.
func matches(secret, given string) bool {
	a, b := sha256.Sum256([]byte(secret)), sha256.Sum256([]byte(given))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1 && secret != ""
}

// refusal takes a moment, to slow down guessing.
func refusal(reason string) error {
	time.Sleep(200 * time.Millisecond)
	return frame.Errorf(frame.ErrDenied, "%s", reason)
}

type userKey struct{}

// WithUser notes whose call it is.
func WithUser(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, userKey{}, name)
}

// UserOf is the user that [WithUser] noted.
func UserOf(ctx context.Context) string {
	name, _ := ctx.Value(userKey{}).(string)
	return name
}

// PasswordIn reads the password in a file that only its owner can read. If there
// is no such file, it makes one, with a new password.
func PasswordIn(path string) (string, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		password := rand.Text()
		_, err = fmt.Fprintln(file, password)
		return password, errors.Join(err, file.Close())
	} else if !errors.Is(err, os.ErrExist) {
		return "", err
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		return "", frame.Errorf(frame.ErrDenied, "others can read or change the password in %s: delete the file to get a new one, or run chmod 600 on it",
			path)
	}
	text, err := os.ReadFile(path)
	password := strings.TrimSpace(string(text))
	if err == nil && password == "" {
		err = frame.Errorf(frame.ErrUsage, "%s holds no password: delete it to get a new one", path)
	}
	return password, err
}
