package geo

import (
	"math"

	"nearby/internal/fault"
)

// Box is the area between two parallels and two meridians, edges included. It
// runs eastward from its west edge, so it crosses 180 degrees if west > east.
type Box struct{ south, west, north, east Degrees }

// NewBox checks a box's edges. Its longitudes may lie beyond 180 degrees, as
// those of a map's viewport do once it is dragged round the globe.
func NewBox(south, west, north, east Degrees) (Box, error) {
	const turns = 100 * 360
	switch {
	case !within(south, 90):
		return Box{}, fault.Field("box.south", "must be a number from -90 to 90")
	case !within(north, 90):
		return Box{}, fault.Field("box.north", "must be a number from -90 to 90")
	case south > north:
		return Box{}, fault.Field("box.south", "must not be above box.north")
	case !within(west, turns):
		return Box{}, fault.Field("box.west", "must be a longitude")
	case !within(east, turns):
		return Box{}, fault.Field("box.east", "must be a longitude")
	}
	return wrapBox(south, west, north, east), nil
}

func wrapBox(south, west, north, east Degrees) Box {
	if east-west >= 360 {
		west, east = -180, 180
	}
	low, high := Wrap(south, west), Wrap(north, east)
	return Box{low.lat, low.lon, high.lat, high.lon}
}

func (b Box) width() Degrees {
	if b.west > b.east {
		return b.east - b.west + 360
	}
	return b.east - b.west
}

// Center returns the point midway between the edges.
func (b Box) Center() Point { return Wrap((b.south+b.north)/2, b.west+b.width()/2) }

// Grow returns the box with every edge moved outward.
func (b Box) Grow(margin Degrees) Box {
	return wrapBox(b.south-margin, b.west-margin, b.north+margin, b.west+b.width()+margin)
}

// Contains reports whether the point is in the box.
func (b Box) Contains(p Point) bool {
	return p.lat >= b.south && p.lat <= b.north &&
		(b.meets(p.lon, p.lon) || (p.lon == 180 || p.lon == -180) && b.meets(-p.lon, -p.lon))
}

// Touches is true if the box contains any point whose hash is in the cell.
func (b Box) Touches(c Cell) bool {
	// A hash's centre is half a step from its points.
	const step = 360.0 / steps
	low, high := c.First().Point(), c.Last().Point()
	west, east := low.lon-step, high.lon+step
	return high.lat+step >= b.south && low.lat-step <= b.north &&
		(b.meets(west, east) || b.west == -180 && east >= 180 || b.east == 180 && west <= -180)
}

// meets reports whether the box shares a longitude with a range that does not wrap.
func (b Box) meets(west, east Degrees) bool {
	if b.west > b.east {
		return east >= b.west || west <= b.east
	}
	return east >= b.west && west <= b.east
}

// Rectangle is an area given by its centre and size, as in Redis's BYBOX: a
// point is inside if it is within half the height of the centre's parallel, and
// within half the width of the spot where its own parallel meets the centre's meridian.
type Rectangle struct {
	Center        Point
	Width, Height Meters
}

// Contains reports whether the point is in the rectangle.
func (r Rectangle) Contains(p Point) bool {
	return Meters(math.Abs((p.lat-r.Center.lat).radians()))*EarthRadius <= r.Height/2 &&
		Distance(p, Point{p.lat, r.Center.lon}) <= r.Width/2
}

// Bounds returns a box that holds the whole rectangle.
func (r Rectangle) Bounds() Box {
	rise, run := degrees(float64(r.Height/2/EarthRadius)), Degrees(360)
	poleward := min(90, max(r.Center.lat, -r.Center.lat)+rise)
	if sin := math.Sin(float64(min(r.Width/2, Antipode)/2/EarthRadius)) / math.Cos(poleward.radians()); sin < 1 {
		run = degrees(2 * math.Asin(sin))
	}
	return wrapBox(r.Center.lat-rise, r.Center.lon-run, r.Center.lat+rise, r.Center.lon+run)
}
