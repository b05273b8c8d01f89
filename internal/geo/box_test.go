package geo_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/geo"
)

func TestBoxLongitudes(t *testing.T) {
	for _, c := range []struct {
		west, east, center geo.Degrees
		in, out            []geo.Degrees
	}{
		{10, 20, 15, []geo.Degrees{10, 20}, []geo.Degrees{9.999999999, 21, 180}},
		{170, -160, -175, []geo.Degrees{170, 180, -180, -160}, []geo.Degrees{0, 169, -159}},
		{170, 200, -175, []geo.Degrees{175, -165}, []geo.Degrees{0, -159}},
		{170, 180, 175, []geo.Degrees{180, -180}, []geo.Degrees{-179}},
		{-400, 300, 0, []geo.Degrees{-180, -50, 0, 180}, nil},
	} {
		box, err := geo.NewBox(-1, c.west, 1, c.east)
		require.NoError(t, err)
		assert.Equal(t, geo.Wrap(0, c.center), box.Center())
		for _, lon := range c.in {
			assert.True(t, box.Contains(geo.Wrap(1, lon)), "%v holds %v", box, lon)
			assert.False(t, box.Contains(geo.Wrap(1.1, lon)))
		}
		for _, lon := range c.out {
			assert.False(t, box.Contains(geo.Wrap(0, lon)), "%v lacks %v", box, lon)
			assert.False(t, box.Touches(geo.Wrap(5, lon).Hash().Cell(12)))
		}
	}
	_, err := geo.NewBox(2, 0, 1, 0)
	assert.EqualError(t, err, "box.south must not be above box.north")
}

func TestBoxTouchesTheCellOfEveryPointInIt(t *testing.T) {
	g := newGlobe()
	for range 50000 {
		a, b := g.point(), g.point()
		box, err := geo.NewBox(min(a.Lat(), b.Lat()), a.Lon(), max(a.Lat(), b.Lat()), b.Lon())
		require.NoError(t, err)
		require.True(t, box.Contains(a) && box.Contains(b))
		for _, p := range []geo.Point{a, b, g.point(), geo.Wrap(a.Lat(), -a.Lon())} {
			if box.Contains(p) {
				require.True(t, box.Touches(p.Hash().Cell(g.IntN(geo.MaxLevel+1))), "%v %v", box, p)
				require.True(t, box.Grow(0.01).Contains(p), "%v %v", box, p)
			}
		}
	}
}

func TestRectangleLiesWithinItsBounds(t *testing.T) {
	g := newGlobe()
	inside := 0
	for range 100000 {
		r := geo.Rectangle{Center: g.point(), Width: geo.Meters(math.Abs(g.scale(0, 8))), Height: geo.Meters(math.Abs(g.scale(0, 8)))}
		if p := g.partner(r.Center); r.Contains(p) {
			inside++
			require.True(t, r.Bounds().Touches(p.Hash().Cell(geo.MaxLevel)), "%v %v", r, p)
		}
	}
	assert.Greater(t, inside, 10000)
}
