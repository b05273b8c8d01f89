package geo_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/geo"
)

// globe draws points that crowd the poles, the equator and 180 degrees.
type globe struct{ *rand.Rand }

func newGlobe() globe { return globe{rand.New(rand.NewPCG(1, 2))} }

// scale returns a signed number whose size is spread evenly over the given powers of ten.
func (g globe) scale(low, high float64) float64 {
	return math.Copysign(math.Pow(10, low+g.Float64()*(high-low)), g.Float64()-0.5)
}

func (g globe) degrees(limit float64) geo.Degrees {
	mark := limit * float64(g.IntN(3)-1)
	switch g.IntN(5) {
	case 0:
		return geo.Degrees(mark)
	case 1, 2:
		return geo.Degrees(mark + g.scale(-9, 1))
	}
	return geo.Degrees((2*g.Float64() - 1) * limit)
}

func (g globe) point() geo.Point { return geo.Wrap(g.degrees(90), g.degrees(180)) }

// partner returns a point near p, near its antipode, or anywhere.
func (g globe) partner(p geo.Point) geo.Point {
	switch g.IntN(4) {
	case 0:
		return g.point()
	case 1:
		p = geo.Wrap(-p.Lat(), p.Lon()+180)
	}
	return p.Offset(geo.Meters(g.scale(-3, 6)), geo.Meters(g.scale(-3, 6)))
}

func TestNewPointNamesTheField(t *testing.T) {
	for _, c := range []struct {
		lat, lon float64
		message  string
	}{
		{91, 200, "lat must be a number from -90 to 90"},
		{116.4, 39.9, "lat must be a number from -90 to 90; lat and lon may be swapped"},
		{math.NaN(), 0, "lat must be a number from -90 to 90"},
		{0, math.Inf(1), "lon must be a number from -180 to 180"},
	} {
		_, err := geo.NewPoint(geo.Degrees(c.lat), geo.Degrees(c.lon))
		assert.EqualError(t, err, c.message)
	}
	_, err := geo.RequirePoint(new(geo.Degrees(1)), nil)
	assert.EqualError(t, err, "lon is required")
}

func TestDistance(t *testing.T) {
	same := geo.Wrap(40.71199035644531, -74.0081)
	assert.Zero(t, geo.Distance(same, same))
	assert.InDelta(t, 683, float64(geo.Distance(geo.Wrap(10.952859, 106.526802), geo.Wrap(10.958879, 106.528055))), 0.5)
	assert.InDelta(t, 3699, float64(geo.Distance(geo.Wrap(40.89111, 179.978), geo.Wrap(40.89111, -179.978))), 0.5)
	assert.InDelta(t, float64(geo.Antipode), float64(geo.Distance(geo.Wrap(90, 0), geo.Wrap(-90, 0))), 1e-6)
}

func TestTowardUndoesOffset(t *testing.T) {
	g := newGlobe()
	for range 20000 {
		p, north, east := g.point(), g.scale(-2, 7), g.scale(-2, 7)
		q := p.Offset(geo.Meters(north), geo.Meters(east))
		require.InDelta(t, math.Hypot(north, east), float64(geo.Distance(p, q)), 1e-4, "%v", p)
		n, e := p.Toward(q)
		require.InDelta(t, 0, math.Hypot(float64(n)-north, float64(e)-east), 1e-4, "%v", p)
	}
	assert.InDelta(t, 1, float64(geo.Point{}.Offset(geo.Antipode/180, 0).Lat()), 1e-12)
	assert.InDelta(t, -179, float64(geo.Wrap(0, 179).Offset(0, geo.Antipode/90).Lon()), 1e-12)
}

func TestUnits(t *testing.T) {
	mile, err := geo.Unit("mi").Length()
	require.NoError(t, err)
	foot, err := geo.Unit("ft").Length()
	require.NoError(t, err)
	assert.InDelta(t, 5280, float64(mile/foot), 1e-9)
	_, err = geo.Unit("yd").Length()
	assert.EqualError(t, err, "unit must be m, km, mi or ft")
}
