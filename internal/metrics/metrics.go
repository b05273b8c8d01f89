// Package metrics provides a node's Prometheus metrics. Labels come from fixed
// lists, and never name a person or a cell.
package metrics

import (
	"net/http"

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

	requests requests
}

// New returns a registry with the process's and the runtime's metrics.
func New() *Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	r := &Registry{Factory: promauto.With(registry), Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{})}
	registry.MustRegister(&r.requests)
	return r
}

// Gauge registers a value that is read at each scrape.
func (r *Registry) Gauge(name, help string, read func() int64) {
	r.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
}
