// Package geo provides points, distances, geohash cells and datums. It does no I/O.
package geo

import (
	"math"

	"nearby/internal/fault"
)

// Degrees is a latitude, a longitude or a bearing.
type Degrees float64

// Meters is a length.
type Meters float64

const (
	// EarthRadius is the radius of the sphere that searches measure on.
	EarthRadius Meters = 6371008.8
	// Antipode is the greatest distance on that sphere.
	Antipode = math.Pi * EarthRadius
)

func (d Degrees) radians() float64 { return float64(d) * (math.Pi / 180) }

func degrees(radians float64) Degrees { return Degrees(radians * (180 / math.Pi)) }

// Point is a finite latitude and longitude, both in range. The zero value is
// where the equator meets the prime meridian.
type Point struct{ lat, lon Degrees }

// NewPoint checks a pair of coordinates. Its errors name the field and quote no value.
func NewPoint(lat, lon Degrees) (Point, error) {
	switch {
	case within(lat, 90) && within(lon, 180):
		return Point{lat, lon}, nil
	case within(lat, 90):
		return Point{}, fault.Field("lon", "must be a number from -180 to 180")
	case within(lat, 180) && within(lon, 90):
		return Point{}, fault.Field("lat", "must be a number from -90 to 90; lat and lon may be swapped")
	default:
		return Point{}, fault.Field("lat", "must be a number from -90 to 90")
	}
}

// RequirePoint is NewPoint for a request in which either field may be absent.
func RequirePoint(lat, lon *Degrees) (Point, error) {
	switch {
	case lat == nil:
		return Point{}, fault.Field("lat", "is required")
	case lon == nil:
		return Point{}, fault.Field("lon", "is required")
	}
	return NewPoint(*lat, *lon)
}

// Wrap returns the point for finite, computed coordinates: it wraps the
// longitude, and holds the latitude at the poles.
func Wrap(lat, lon Degrees) Point {
	if !within(lon, 180) {
		lon = Degrees(math.Remainder(float64(lon), 360))
	}
	return Point{max(-90, min(90, lat)), lon}
}

// within is false for NaN.
func within(d, limit Degrees) bool { return d >= -limit && d <= limit }

// Lat returns the latitude.
func (p Point) Lat() Degrees { return p.lat }

// Lon returns the longitude.
func (p Point) Lon() Degrees { return p.lon }

// Distance returns the great-circle distance between two points.
func Distance(a, b Point) Meters {
	north := math.Sin((b.lat - a.lat).radians() / 2)
	east := math.Sin((b.lon - a.lon).radians() / 2)
	return Rank(north*north + math.Cos(a.lat.radians())*math.Cos(b.lat.radians())*east*east).Meters()
}

// Offset returns the point reached by setting out along a great circle with the
// given components. It holds at the poles and across 180 degrees.
func (p Point) Offset(north, east Meters) Point {
	length := math.Sqrt(float64(north*north + east*east))
	if length == 0 {
		return p
	}
	sinLat, cosLat := math.Sincos(p.lat.radians())
	sinArc, cosArc := math.Sincos(length / float64(EarthRadius))
	n, e := sinArc*float64(north)/length, sinArc*float64(east)/length
	x, z := cosArc*cosLat-n*sinLat, cosArc*sinLat+n*cosLat
	return Wrap(degrees(math.Atan2(z, math.Sqrt(x*x+e*e))), p.lon+degrees(math.Atan2(e, x)))
}

// Toward is the inverse of Offset: the components that lead from p to q.
func (p Point) Toward(q Point) (north, east Meters) {
	sinP, cosP := math.Sincos(p.lat.radians())
	sinQ, cosQ := math.Sincos(q.lat.radians())
	sinLon, cosLon := math.Sincos((q.lon - p.lon).radians())
	n, e := cosP*sinQ-sinP*cosQ*cosLon, cosQ*sinLon
	sinArc := math.Sqrt(n*n + e*e)
	if sinArc == 0 {
		return 0, 0
	}
	scale := EarthRadius * Meters(math.Atan2(sinArc, sinP*sinQ+cosP*cosQ*cosLon)/sinArc)
	return Meters(n) * scale, Meters(e) * scale
}
