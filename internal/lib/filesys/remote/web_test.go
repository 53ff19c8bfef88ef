package remote

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// breaking ends a connection after some bytes of the body.
type breaking struct {
	http.ResponseWriter
	left int
}

func (b *breaking) Write(p []byte) (int, error) {
	n, err := b.ResponseWriter.Write(p[:min(len(p), b.left)])
	if b.left -= n; n < len(p) {
		b.ResponseWriter.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func serveVersion(w http.ResponseWriter, r *http.Request, version any, data []byte) {
	w.Header().Set("ETag", fmt.Sprintf(`"%v"`, version))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
}

// openWeb serves a handler, which is told the number of each request, and opens a signed address of it over TLS.
func openWeb(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, turn int64)) (_ filesys.File, requests *atomic.Int64, _ error) {
	requests = new(atomic.Int64)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, requests.Add(1)) }))
	t.Cleanup(server.Close)
	fsys := reach(t, nil, server.URL+"/a%20b?sig=%2Fsesame")
	fsys.(*web).client.transport.TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig
	file, err := fsys.Open(t.Context(), server.URL+"/a b")
	if err != nil && strings.Contains(err.Error(), "sesame") {
		t.Errorf("the signature shows in %v", err)
	}
	return file, requests, err
}

func TestDownloads(t *testing.T) {
	data := noise(100_000)
	for name, tc := range map[string]struct {
		requests int64
		handle   func(w http.ResponseWriter, r *http.Request, turn int64)
	}{
		"with ranges": {1, func(w http.ResponseWriter, r *http.Request, _ int64) {
			if r.URL.RawQuery == "sig=%2Fsesame" {
				serveVersion(w, r, 1, data)
			}
		}},
		"of no known size": {1, func(w http.ResponseWriter, _ *http.Request, _ int64) { _, _ = w.Write(data) }},
		"in ten connections": {10, func(w http.ResponseWriter, r *http.Request, _ int64) {
			serveVersion(&breaking{w, 10_000}, r, 1, data)
		}},
		"anew, with no ranges": {2, func(w http.ResponseWriter, _ *http.Request, turn int64) {
			_, _ = (&breaking{w, int(turn) * 50_000}).Write(data)
		}},
		"after a redirect": {3, func(w http.ResponseWriter, r *http.Request, turn int64) {
			switch {
			case turn == 1:
				w.WriteHeader(http.StatusTooManyRequests)
			case turn == 2:
				http.Redirect(w, r, "/elsewhere", http.StatusFound)
			case r.Referer() == "":
				serveVersion(w, r, 1, data)
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			file, requests, err := openWeb(t, tc.handle)
			if wantContent(t, file, err, data); requests.Load() != tc.requests {
				t.Errorf("it took %d requests", requests.Load())
			}
		})
	}
}

func TestDownloadsThatAreRefused(t *testing.T) {
	for want, tc := range map[string]struct {
		kind   error
		handle func(w http.ResponseWriter, r *http.Request, turn int64)
	}{
		"there is no file at": {frame.ErrNotFound, func(w http.ResponseWriter, r *http.Request, _ int64) { http.NotFound(w, r) }},
		"is a web page": {frame.ErrData, func(w http.ResponseWriter, _ *http.Request, _ int64) {
			fmt.Fprint(w, "<!DOCTYPE html><title>Sign in</title>")
		}},
		"changed while": {frame.ErrConflict, func(w http.ResponseWriter, r *http.Request, turn int64) {
			serveVersion(&breaking{w, 1000}, r, turn, noise(2000))
		}},
		"10 redirects": {frame.ErrNotFound, func(w http.ResponseWriter, r *http.Request, _ int64) {
			http.Redirect(w, r, r.URL.String(), http.StatusFound)
		}},
		"not https://": {frame.ErrDenied, func(w http.ResponseWriter, r *http.Request, _ int64) {
			http.Redirect(w, r, "http://"+r.Host+r.URL.String(), http.StatusFound)
		}},
	} {
		_, _, err := openWeb(t, tc.handle)
		frametest.Fails(t, err, tc.kind, want)
	}
	stranger := httptest.NewUnstartedServer(http.NotFoundHandler())
	stranger.Config.ErrorLog = log.New(io.Discard, "", 0)
	stranger.StartTLS()
	defer stranger.Close()
	_, err := reach(t, nil, stranger.URL+"/x").Stat(t.Context(), stranger.URL+"/x")
	frametest.Fails(t, err, frame.ErrDenied, "not trusted")
	_, _, err = filesys.Settings{Target: true}.Locate(stranger.URL + "/x")
	frametest.Fails(t, err, frame.ErrUnsupported, "not written")
}

func TestParquetOnTheWebIsReadByRanges(t *testing.T) {
	data := append([]byte("PAR1"), noise(3*blockBytes)...)
	file, _, err := openWeb(t, func(w http.ResponseWriter, r *http.Request, turn int64) { serveVersion(w, r, turn > 2, data) })
	must(t, err)
	end := make([]byte, 4)
	if _, err := file.ReadAt(end, 3*blockBytes); err != nil || !bytes.HasSuffix(data, end) {
		t.Errorf("its end is %q, %v", end, err)
	}
	_, err = file.ReadAt(end, blockBytes)
	frametest.Fails(t, err, frame.ErrConflict, "changed while")
}
