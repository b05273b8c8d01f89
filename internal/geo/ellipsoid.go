package geo

import "math"

// The WGS-84 ellipsoid.
const (
	equatorialRadius = 6378137
	flattening       = 1 / 298.257223563
	polarRadius      = equatorialRadius * (1 - flattening)
)

// EllipsoidDistance returns the length of the shortest path between two points
// on the WGS-84 ellipsoid, to within a millimetre.
//
// It uses Vincenty's series, but not his iteration, which fails near the
// antipode. Once the points are arranged as in Karney's "Algorithms for
// geodesics", the longitude that a path covers grows with its first bearing, so
// bisection always finds that bearing.
func EllipsoidDistance(a, b Point) Meters {
	if math.Abs(float64(a.lat)) < math.Abs(float64(b.lat)) {
		a, b = b, a
	}
	if !math.Signbit(float64(a.lat)) {
		a.lat, b.lat = -a.lat, -b.lat
	}
	east := math.Abs(Wrap(0, b.lon-a.lon).lon.radians())
	if within(a.lat, 1e-12) && east <= (1-flattening)*math.Pi {
		return Meters(equatorialRadius * east)
	}
	from, to := reduce(a.lat), reduce(b.lat)
	// Bearings count from due east, where floats are dense and paths are sensitive.
	low, high := -math.Pi/2, math.Pi/2
	var path geodesic
	for range 128 {
		middle := (low + high) / 2
		path = newGeodesic(from, to, middle)
		miss := path.east() - east
		if math.Abs(miss) < 1e-14 {
			break
		}
		if miss < 0 {
			low = middle
		} else {
			high = middle
		}
	}
	return path.length()
}

// parallel is a latitude on the auxiliary sphere.
type parallel struct{ sin, cos float64 }

func reduce(lat Degrees) parallel {
	sin, cos := math.Sincos(lat.radians())
	norm := math.Hypot(sin*(1-flattening), cos)
	return parallel{sin * (1 - flattening) / norm, cos / norm}
}

// geodesic is a path between two parallels, as seen on the auxiliary sphere.
type geodesic struct {
	sinCrossing    float64 // of the bearing at which it crosses the equator
	arc, turn      float64 // its length and the longitude that it covers
	sinArc, cosArc float64
	cosMiddle      float64 // of twice the arc from the equator to its midpoint
}

func newGeodesic(from, to parallel, southOfEast float64) geodesic {
	south, east := math.Sincos(southOfEast)
	widening := (from.sin - to.sin) * (from.sin + to.sin)
	if from.cos < -from.sin {
		widening = (to.cos - from.cos) * (to.cos + from.cos)
	}
	north1 := -south * from.cos
	north2 := math.Sqrt(max(0, north1*north1+widening))
	arc1, arc2 := math.Atan2(from.sin, north1), math.Atan2(to.sin, north2)
	g := geodesic{sinCrossing: east * from.cos, arc: max(0, arc2-arc1), cosMiddle: math.Cos(arc1 + arc2)}
	g.turn = math.Atan2(g.sinCrossing*to.sin, north2) - math.Atan2(g.sinCrossing*from.sin, north1)
	g.sinArc, g.cosArc = math.Sincos(g.arc)
	return g
}

// east returns the longitude that the path covers on the ellipsoid, in radians.
func (g geodesic) east() float64 {
	cos2 := 1 - g.sinCrossing*g.sinCrossing
	c := flattening / 16 * cos2 * (4 + flattening*(4-3*cos2))
	series := g.arc + c*g.sinArc*(g.cosMiddle+c*g.cosArc*(2*g.cosMiddle*g.cosMiddle-1))
	return g.turn - (1-c)*flattening*g.sinCrossing*series
}

func (g geodesic) length() Meters {
	u := (1 - g.sinCrossing*g.sinCrossing) * (1/((1-flattening)*(1-flattening)) - 1)
	a := 1 + u/16384*(4096+u*(-768+u*(320-175*u)))
	b := u / 1024 * (256 + u*(-128+u*(74-47*u)))
	m, m2 := g.cosMiddle, g.cosMiddle*g.cosMiddle
	shortfall := b * g.sinArc * (m + b/4*(g.cosArc*(2*m2-1)-b/6*m*(4*g.sinArc*g.sinArc-3)*(4*m2-3)))
	return Meters(polarRadius * a * (g.arc - shortfall))
}
