// Package metrics provides a node's Prometheus metrics. Labels come from fixed
// lists, and never name a person or a cell.
package metrics

import (
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Registry holds one node's metrics.
type Registry struct {
	// Factory registers a feature's own metrics.
	promauto.Factory
	Handler http.Handler

	requests *prometheus.HistogramVec
}

// New returns a registry with the process's and the runtime's metrics.
func New() *Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	r := &Registry{Factory: promauto.With(registry), Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{})}
	r.requests = r.NewHistogramVec(prometheus.HistogramOpts{
		Name: "nearby_http_request_seconds", Help: "Time to answer a request, by route and status.",
		Buckets: []float64{0.0001, 0.001, 0.01, 0.1, 1, 10},
	}, []string{"route", "status"})
	return r
}

// Gauge registers a value that is read at each scrape.
func (r *Registry) Gauge(name, help string, read func() int64) {
	r.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
}

// Route times the requests of one route.
type Route struct {
	name     string
	requests *prometheus.HistogramVec
	ok       atomic.Pointer[prometheus.Observer]
}

// Route returns the timer for a route, named by its template and never by a URL.
func (r *Registry) Route(name string) *Route { return &Route{name: name, requests: r.requests} }

// Observe counts one request.
func (r *Route) Observe(status int, took time.Duration) {
	observer := r.ok.Load()
	if observer == nil || status != http.StatusOK {
		observer = new(r.requests.WithLabelValues(r.name, strconv.Itoa(status)))
		if status == http.StatusOK {
			r.ok.Store(observer)
		}
	}
	(*observer).Observe(took.Seconds())
}
