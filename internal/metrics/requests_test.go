package metrics

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/percore"
)

func TestRequestsAreCountedAsPrometheusWould(t *testing.T) {
	ours, r := New(), rand.New(rand.NewPCG(1, 2))
	theirs := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: "theirs", Buckets: []float64{0.0001, 0.001, 0.01, 0.1, 1, 10}}, []string{"route", "status"})
	for i := range 5000 {
		route, status := []string{"GET /a", "PUT /b"}[r.IntN(2)], []int{200, 204, 503}[r.IntN(3)]
		took := bounds[r.IntN(len(bounds))] + time.Duration(r.IntN(3)-1)*time.Microsecond
		ours.Route(route).Observe(percore.Stripe(i), status, took)
		theirs.WithLabelValues(route, strconv.Itoa(status)).Observe(took.Seconds())
	}
	both := prometheus.NewPedanticRegistry()
	both.MustRegister(&ours.requests, theirs)
	families, err := both.Gather()
	require.NoError(t, err)
	got, want := families[0].GetMetric(), families[1].GetMetric()
	require.Len(t, got, 6)
	for i := range want {
		assert.InDelta(t, want[i].Histogram.GetSampleSum(), got[i].Histogram.GetSampleSum(), 1e-6)
		got[i].Histogram.SampleSum, got[i].Histogram.CreatedTimestamp = want[i].Histogram.SampleSum, want[i].Histogram.CreatedTimestamp
		assert.Equal(t, want[i].String(), got[i].String())
	}
}
