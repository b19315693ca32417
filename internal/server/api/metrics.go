package api

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"bunraku/internal/server/catalogs"
	"bunraku/internal/server/store"
)

// metrics has no label that a client chooses, so its size is bounded.
type metrics struct {
	registry          *prometheus.Registry
	requests, reports *prometheus.CounterVec
	seconds           *prometheus.HistogramVec
}

func newMetrics(queue *catalogs.Queue, db *store.Store) *metrics {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge := func(name, help string, read func() int) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
	}
	m := &metrics{
		registry: prometheus.NewRegistry(),
		requests: counter("bunraku_requests_total", "Requests answered.", "endpoint", "status"),
		reports:  counter("bunraku_reports_total", "Reports received.", "status"),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "bunraku_request_seconds", Help: "Time to answer a request, with any wait.", Buckets: prometheus.ExponentialBuckets(0.002, 3, 11),
		}, []string{"endpoint"}),
	}
	m.registry.MustRegister(m.requests, m.reports, m.seconds,
		gauge("bunraku_compiles_running", "Catalogs being compiled.", queue.Running),
		gauge("bunraku_compiles_waiting", "Requests for catalogs that are not being compiled.", queue.Waiting),
		gauge("bunraku_reports_waiting", "Reports that a processor has yet to take, or -1 if the database does not say.", func() int {
			ctx, release := context.WithTimeout(context.Background(), 5*time.Second)
			defer release()
			count, err := db.CountDeliveries(ctx)
			if err != nil {
				return -1
			}
			return count
		}),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Metrics returns a handler of GET /metrics, which asks for no certificate.
func (a *API) Metrics() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(a.metrics.registry, promhttp.HandlerOpts{}))
	return mux
}
