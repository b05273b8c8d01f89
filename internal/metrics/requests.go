package metrics

import (
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"nearby/internal/percore"
)

var (
	requestSeconds = prometheus.NewDesc("nearby_http_request_seconds", "Time to answer a request, by route and status.", []string{"route", "status"}, nil)
	bounds         = [...]time.Duration{100 * time.Microsecond, time.Millisecond, 10 * time.Millisecond, 100 * time.Millisecond, time.Second, 10 * time.Second}
)

// requests collects the histogram of every route. Prometheus's own would have
// every request on every core write the same three cache lines.
type requests struct {
	routes sync.Map // of name to *Route
}

// Route times the requests of one route.
type Route struct {
	statuses sync.Map // of status to *percore.Striped[tally]
}

type tally struct {
	// counts ends with the requests that were slower than the last bound.
	counts [len(bounds) + 1]atomic.Uint64
	// Under 10,000 streams, a count of nanoseconds would overflow in three weeks.
	micros atomic.Uint64
}

// Route returns the timer for a route, named by its template and never by a URL.
func (r *Registry) Route(name string) *Route {
	route, _ := r.requests.routes.LoadOrStore(name, new(Route))
	return route.(*Route)
}

// Observe counts one request.
func (r *Route) Observe(core percore.Stripe, status int, took time.Duration) {
	tallies, ok := r.statuses.Load(status)
	if !ok {
		tallies, _ = r.statuses.LoadOrStore(status, new(percore.Striped[tally]))
	}
	t, bucket := tallies.(*percore.Striped[tally]).At(core), 0
	for bucket < len(bounds) && took > bounds[bucket] {
		bucket++
	}
	t.counts[bucket].Add(1)
	t.micros.Add(uint64((took + time.Microsecond/2) / time.Microsecond))
}

// Describe implements prometheus.Collector.
func (*requests) Describe(to chan<- *prometheus.Desc) { to <- requestSeconds }

// Collect implements prometheus.Collector.
func (r *requests) Collect(to chan<- prometheus.Metric) {
	for name, route := range r.routes.Range {
		for status, tallies := range route.(*Route).statuses.Range {
			to <- histogramOf(tallies.(*percore.Striped[tally]), name.(string), strconv.Itoa(status.(int)))
		}
	}
}

func histogramOf(tallies *percore.Striped[tally], labels ...string) prometheus.Metric {
	var count, micros uint64
	upTo := make(map[float64]uint64, len(bounds))
	for bucket := range len(bounds) + 1 {
		for t := range tallies.All() {
			count += t.counts[bucket].Load()
		}
		if bucket < len(bounds) {
			upTo[bounds[bucket].Seconds()] = count
		}
	}
	for t := range tallies.All() {
		micros += t.micros.Load()
	}
	return prometheus.MustNewConstHistogram(requestSeconds, count, float64(micros)/1e6, upTo, labels...)
}
