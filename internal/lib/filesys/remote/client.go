package remote

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/stall"
)

// client sends all of a place's requests, also those of the clouds' libraries. It gives one up once no byte has moved for the stall limit.
type client struct {
	http      http.Client
	transport *http.Transport
}

func newClient() *client {
	const connectLimit, bufferBytes = 30 * time.Second, 64 << 10
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectLimit}).DialContext, TLSHandshakeTimeout: connectLimit,
		MaxIdleConnsPerHost: 64, IdleConnTimeout: 15 * time.Second, ReadBufferSize: bufferBytes, WriteBufferSize: bufferBytes,
		DisableCompression: true, // as ranges and sizes are those of the stored bytes
	}
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &client{http.Client{Transport: transport, CheckRedirect: noRedirects}, transport}
}

func (c *client) close() { c.transport.CloseIdleConnections() }

// Do fails with [lost], and so do the reads of the body.
func (c *client) Do(request *http.Request) (*http.Response, error) {
	ctx, giveUp := context.WithCancelCause(request.Context())
	watch := stall.Start(frame.StallLimit(ctx), func(context.Context) bool { return false }, giveUp)
	end := func() {
		watch.Stop()
		giveUp(nil)
	}
	if request = request.WithContext(ctx); request.Body != nil && request.Body != http.NoBody {
		request.Body = &watchedBody{request.Body, ctx, watch, func() {}}
	}
	response, err := c.http.Do(request)
	if err != nil {
		defer end()
		return nil, lostTo(ctx, err)
	}
	watch.Alive()
	response.Body = &watchedBody{response.Body, ctx, watch, end}
	return response, nil
}

func lostTo(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); errors.Is(cause, frame.ErrStalled) {
		err = cause
	}
	return lost{err}
}

type watchedBody struct {
	io.ReadCloser
	ctx   context.Context
	watch *stall.Watch
	end   func()
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.watch.Alive(); err != nil && !errors.Is(err, io.EOF) {
		err = lostTo(b.ctx, err)
	}
	return n, err
}

func (b *watchedBody) Close() error {
	defer b.end()
	return b.ReadCloser.Close()
}
