package geo_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/geo"
	"nearby/internal/testkit/shareddata"
)

var shifted = []geo.Datum{geo.GCJ02, geo.BD09}

func TestDatumsMatchReference(t *testing.T) {
	for _, row := range shareddata.Rows(t, "reference/china_datums_gcoord.csv") {
		plain := row.Point(t, "wgs84_lat", "wgs84_lon")
		for _, datum := range shifted {
			want := row.Point(t, string(datum)+"_lat", string(datum)+"_lon")
			assert.Less(t, geo.Distance(datum.FromWGS84(plain), want), geo.Meters(1), "%s %v", datum, plain)
			assert.Less(t, geo.Distance(datum.ToWGS84(want), plain), geo.Meters(1), "%s %v", datum, plain)
		}
	}
}

func TestDatumsRoundTripUpToTheEdgeOfChina(t *testing.T) {
	g := newGlobe()
	points := []geo.Point{geo.Wrap(27.2239054, 111.4387778), geo.Wrap(35, 105)}
	for range 2000 {
		lat, lon := geo.Degrees(1+54*g.Float64()), geo.Degrees(73+64*g.Float64())
		inset := geo.Degrees(g.Float64() / 100)
		points = append(points, geo.Wrap(lat, lon), geo.Wrap(0.8293+inset, lon), geo.Wrap(55.8271-inset, lon),
			geo.Wrap(lat, 72.004+inset), geo.Wrap(lat, 137.8347-inset))
	}
	for _, datum := range shifted {
		for _, p := range points {
			there := datum.FromWGS84(p)
			require.NotEqual(t, p, there)
			require.Less(t, geo.Distance(datum.ToWGS84(there), p), geo.Meters(1e-4), "%s %v", datum, p)
		}
	}
}

func TestDatumsAgreeOutsideChina(t *testing.T) {
	for _, p := range []geo.Point{geo.Wrap(52.5, 13.4), geo.Wrap(35.68, 139.69), geo.Wrap(90, 180), geo.Wrap(30, 72.0039)} {
		for _, datum := range shifted {
			assert.Equal(t, p, datum.FromWGS84(p))
			assert.Equal(t, p, datum.ToWGS84(p))
		}
	}
}

func TestDatumIsNeverGuessed(t *testing.T) {
	datum, err := geo.Datum("").Or(geo.BD09)
	require.NoError(t, err)
	assert.Equal(t, geo.BD09, datum)
	_, err = geo.Datum("mars").Or(geo.WGS84)
	assert.EqualError(t, err, "datum must be wgs84, gcj02 or bd09")
}
