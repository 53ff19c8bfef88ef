// Package metrics tells Prometheus of a server, a copy and their streams, over HTTP or in a file.
//
// Metrics are read with no login, so they name no user, label, table or query.
package metrics

import (
	"context"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/graphferry/graphferry/frame"
)

// NewRegistry has Go's and the process's own metrics.
func NewRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// Handler answers at /metrics.
func Handler(registry *prometheus.Registry) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	return mux
}

// OnLoopback makes an address of a port that stands alone.
func OnLoopback(address string) string {
	if address == "" || strings.Trim(address, "0123456789") != "" {
		return address
	}
	return "127.0.0.1:" + address
}

// Serve serves a copy's metrics until the context ends, and gives the address that it has got. With no host, that is on loopback.
func Serve(ctx context.Context, address string, state func() Copy) (string, error) {
	if !strings.HasPrefix(address, "::") {
		address = OnLoopback(strings.TrimPrefix(address, ":"))
	}
	if _, _, err := net.SplitHostPort(address); err != nil {
		return "", frame.Errorf(frame.ErrUsage, "write a port, such as 9090, or a host and a port, such as 0.0.0.0:9090")
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return "", frame.Errorf(frame.ErrConflict, "%w: choose another address", err)
	}
	registry := NewRegistry()
	registry.MustRegister(collector(func(add adder) { state().collect(add) }))
	server := &http.Server{Handler: Handler(registry), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { server.Close() })
	go func() { _ = server.Serve(listener) }() // a copy outlives its metrics
	return listener.Addr().String(), nil
}

// adder takes one sample. A name that ends in _total is a counter's, and the label is a name and a value, or nothing.
type adder func(name, help string, value float64, label ...string)

// collector makes its samples when they are asked for. It describes none beforehand, as they come and go.
type collector func(adder)

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(samples chan<- prometheus.Metric) {
	c(func(name, help string, value float64, label ...string) {
		kind := prometheus.GaugeValue
		if strings.HasSuffix(name, "_total") {
			kind = prometheus.CounterValue
		}
		half := len(label) / 2
		samples <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, label[:half], nil), kind, value, label[half:]...)
	})
}

// Stream is how a stream stands, whether a copy or a server runs it.
type Stream struct {
	Name string
	// Lag is nil if there is no telling.
	Lag                *int64
	Messages, Rejected int64
}

// Streams collects the metrics of some streams.
func Streams(list func() []Stream) prometheus.Collector {
	return collector(func(add adder) {
		for _, s := range list() {
			s.collect(add)
		}
	})
}

func (s Stream) collect(add adder) {
	if s.Lag != nil {
		add("graphferry_stream_lag", "Messages or changed rows that are not yet in the target.", float64(*s.Lag), "stream", s.Name)
	}
	add("graphferry_stream_messages_total", "Messages or changed rows that the stream has read, in all its runs.", float64(s.Messages), "stream", s.Name)
	add("graphferry_stream_rejected_total", "Those of them that were set aside.", float64(s.Rejected), "stream", s.Name)
}
