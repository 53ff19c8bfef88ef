package server

import (
	"context"
	"errors"
	"math"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/internal/app/server/access"
)

// Private configures a server that works for one program of the same user, as a library within it would. It listens on a socket
// that only that user can reach, and so lets its callers do all that the command can: they name URLs, paths and model files, and send SQL.
func Private(opener endpoint.Opener) Config {
	const environmentBytes = 16 << 20
	return Config{
		private: true, Gate: access.Gate{Open: true}, Opener: opener,
		Limits:  Limits{QueryTime: math.MaxInt64, Shutdown: time.Millisecond},
		Options: []grpc.ServerOption{grpc.MaxHeaderListSize(environmentBytes)},
	}
}

// privateListener is a socket in a folder of its own, which no other user can enter.
type privateListener struct {
	net.Listener
	folder string
}

func listenPrivately() (net.Listener, error) {
	const longestParent = 64 // as a socket's whole path has about 100 bytes at most
	parent := os.TempDir()
	if runtime.GOOS != "windows" && (len(parent) > longestParent || !filepath.IsAbs(parent)) {
		parent = "/tmp"
	}
	folder, err := os.MkdirTemp(parent, "graphferry-")
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", filepath.Join(folder, "socket"))
	if err != nil {
		return nil, errors.Join(err, os.Remove(folder))
	}
	return privateListener{listener, folder}, nil
}

func (l privateListener) Close() error {
	return errors.Join(l.Listener.Close(), os.RemoveAll(l.folder))
}

// The headers in which a private server's caller gives its working folder, and its variables as NAME=value with NUL between them.
const folderHeader, environmentHeader = "graphferry-folder-bin", "graphferry-environment-bin"

// surroundings keeps the process's working folder and environment the same as its caller's,
// so that a relative path, or a password that was set after the start, means here what it does there.
type surroundings struct {
	mu          sync.Mutex
	environment string
}

func (s *surroundings) follow(ctx context.Context) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, environment := range metadata.ValueFromIncomingContext(ctx, environmentHeader) {
		if environment != s.environment {
			s.environment, err = environment, setEnvironment(strings.Split(environment, "\x00"))
		}
	}
	for _, folder := range metadata.ValueFromIncomingContext(ctx, folderHeader) {
		err = errors.Join(err, os.Chdir(folder))
	}
	return err
}

// setEnvironment touches only the variables that differ, as calls under way may be reading the others.
func setEnvironment(entries []string) (err error) {
	wanted := map[string]bool{}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		wanted[name] = true
		if old, set := os.LookupEnv(name); name != "" && (!set || old != value) {
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); !wanted[name] {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	return err
}
