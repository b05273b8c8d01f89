package geo_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/geo"
	"nearby/internal/testkit/shareddata"
)

func TestEllipsoidDistanceMatchesReference(t *testing.T) {
	for _, row := range shareddata.Rows(t, "reference/geodesic_inverse_wgs84.csv") {
		a, b := row.Point(t, "lat1", "lon1"), row.Point(t, "lat2", "lon2")
		// Some reference distances are themselves rounded to the metre.
		tolerance := max(0.001, row.Float(t, "s12_tolerance_m"))
		assert.InDelta(t, row.Float(t, "s12_m"), float64(geo.EllipsoidDistance(a, b)), tolerance, row["case"])
		assert.InDelta(t, row.Float(t, "s12_m"), float64(geo.EllipsoidDistance(b, a)), tolerance, row["case"])
	}
}

func TestEllipsoidDistanceIsSmoothEverywhere(t *testing.T) {
	g := newGlobe()
	for range 10000 {
		a := g.point()
		b := g.partner(a)
		got, sphere := float64(geo.EllipsoidDistance(a, b)), float64(geo.Distance(a, b))
		require.InDelta(t, sphere, got, 0.006*sphere+1e-6, "%v %v", a, b)
		require.Zero(t, geo.EllipsoidDistance(a, a), "%v", a)
		nudged := b.Offset(geo.Meters(g.scale(-6, -3.4)), geo.Meters(g.scale(-6, -3.4)))
		require.Less(t, math.Abs(got-float64(geo.EllipsoidDistance(a, nudged))), 0.001, "%v %v", a, b)
	}
}
