package testserver

import (
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

// Gateway stands before a server of objects, to count what passes and to bring faults in.
type Gateway struct {
	// Bucket has the variables that lead through the gateway. It is not closed.
	Bucket
	// Sent counts the bytes that clients have sent, and Fetched those that they have been sent.
	Sent, Fetched atomic.Int64

	meddle atomic.Pointer[Meddler]
}

// Meddler answers a request in the server's place, or has pass send it on.
type Meddler func(w http.ResponseWriter, r *http.Request, pass http.Handler)

// Meddle sets what becomes of each request from now on. Nil passes them all.
func (g *Gateway) Meddle(m Meddler) { g.meddle.Store(&m) }

// Gateway starts one, which ends with the test.
func (b *Bucket) Gateway(t testing.TB) *Gateway {
	g := &Gateway{Bucket: Bucket{URL: b.URL, Env: maps.Clone(b.Env)}}
	g.Meddle(nil)
	server, _ := url.Parse(b.Endpoint)
	proxy := httputil.NewSingleHostReverseProxy(server) // which keeps the Host header, and so the signature
	transport := &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64}
	proxy.Transport, proxy.ErrorLog = transport, log.New(io.Discard, "", 0)
	proxy.ModifyResponse = func(r *http.Response) error {
		if r.Request.Method != http.MethodHead {
			g.Fetched.Add(max(0, r.ContentLength))
		}
		return nil
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.Sent.Add(max(0, r.ContentLength))
		if meddle := *g.meddle.Load(); meddle != nil {
			meddle(w, r, proxy)
		} else {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(transport.CloseIdleConnections)
	t.Cleanup(front.Close)
	g.Endpoint = front.URL
	for name, text := range g.Env {
		g.Env[name] = strings.Replace(text, b.Endpoint, front.URL, 1)
	}
	return g
}
