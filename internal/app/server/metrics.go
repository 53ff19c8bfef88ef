package server

import (
	"net/http"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	shared "github.com/graphferry/graphferry/internal/app/metrics"
	"github.com/graphferry/graphferry/internal/app/server/jobs"
	"github.com/graphferry/graphferry/internal/app/server/streams"
)

// metrics name no user, frame or query, as they are served without a login.
type metrics struct {
	registry    *prometheus.Registry
	calls, rows *prometheus.CounterVec
	jobs        *prometheus.HistogramVec
}

func newMetrics(activeJobs, sessions func() int, views func() []streams.View) *metrics {
	m := &metrics{registry: shared.NewRegistry()}
	m.registry.MustRegister(shared.Streams(func() (all []shared.Stream) {
		for _, v := range views() {
			all = append(all, shared.Stream{Name: v.Name, Lag: v.Lag, Messages: v.Messages, Rejected: v.Rejected})
		}
		return all
	}))
	add := promauto.With(m.registry)
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "graphferry_active_jobs", Help: "Jobs that are running or queued."},
		func() float64 { return float64(activeJobs()) })
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "graphferry_sessions", Help: "Open sessions of xGT's protocol."},
		func() float64 { return float64(sessions()) })
	for _, state := range streams.States {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: "graphferry_streams", Help: "Streams in each state.",
			ConstLabels: prometheus.Labels{"state": string(state)}}, func() float64 {
			return float64(len(slices.DeleteFunc(views(), func(v streams.View) bool { return v.State != state })))
		})
	}
	m.calls = add.NewCounterVec(prometheus.CounterOpts{Name: "graphferry_calls_total", Help: "Calls that have ended."}, []string{"method", "result"})
	m.rows = add.NewCounterVec(prometheus.CounterOpts{Name: "graphferry_rows_total", Help: "Rows that jobs have stored or returned."}, []string{"kind"})
	m.jobs = add.NewHistogramVec(prometheus.HistogramOpts{
		Name: "graphferry_job_seconds", Help: "How long jobs took, with their time in the queue.", Buckets: prometheus.ExponentialBuckets(0.01, 4, 10),
	}, []string{"kind", "state"})
	return m
}

func (m *metrics) handler() http.Handler { return shared.Handler(m.registry) }

func (m *metrics) callEnded(method string, err error) {
	// Callers can make names up, and each would be a series of its own.
	name, result := strings.ReplaceAll(strings.TrimPrefix(method, "/"), "/", "."), "ok"
	if _, unknown := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(name)); unknown != nil {
		name = "unknown"
	}
	if err != nil {
		result = "error"
	}
	m.calls.WithLabelValues(name, result).Inc()
}

func (m *metrics) jobEnded(job jobs.Status) {
	m.rows.WithLabelValues(string(job.Kind)).Add(float64(job.Rows))
	m.jobs.WithLabelValues(string(job.Kind), string(job.State)).Observe(job.Ended.Sub(job.Submitted).Seconds())
}
