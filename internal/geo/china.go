package geo

import "math"

// ToWGS84 converts a point that is written in this datum. It undoes FromWGS84
// for every point in China, even one that the shift carries out of the rectangle.
func (d Datum) ToWGS84(p Point) Point {
	if d != GCJ02 && d != BD09 || !nearChina(p, greatestShift) {
		return p
	}
	source := p
	if d == BD09 {
		source = invert(gcj02ToBD09, source)
	}
	if source = invert(wgs84ToGCJ02, source); nearChina(source, converged) {
		return source
	}
	return p
}

// FromWGS84 writes a WGS-84 point in this datum. Outside China the three datums
// are the same.
func (d Datum) FromWGS84(p Point) Point {
	switch {
	case !nearChina(p, converged):
		return p
	case d == GCJ02:
		return wgs84ToGCJ02(p)
	case d == BD09:
		return gcj02ToBD09(wgs84ToGCJ02(p))
	default:
		return p
	}
}

const (
	greatestShift Degrees = 0.05
	converged     Degrees = 1e-11
)

// nearChina tests for the rectangle within which the published conversions shift a point.
func nearChina(p Point, margin Degrees) bool {
	return p.lat >= 0.8293-margin && p.lat <= 55.8271+margin && p.lon >= 72.004-margin && p.lon <= 137.8347+margin
}

// invert finds the point that forward maps to target. Both shifts vary slowly,
// so each step gains about two digits.
func invert(forward func(Point) Point, target Point) Point {
	guess := target
	for range 12 {
		got := forward(guess)
		lat, lon := target.lat-got.lat, target.lon-got.lon
		guess = Point{guess.lat + lat, guess.lon + lon}
		if within(lat, converged) && within(lon, converged) {
			break
		}
	}
	return guess
}

func wgs84ToGCJ02(p Point) Point {
	// GCJ-02 is defined on the Krasovsky ellipsoid.
	const axis, eccentricity2 = 6378245, 0.00669342162296594323
	x, y := float64(p.lon-105), float64(p.lat-35)
	wave := func(size, angle float64) float64 { return size * 2 / 3 * math.Sin(angle*math.Pi) }
	ripple, root := wave(20, 6*x)+wave(20, 2*x), math.Sqrt(math.Abs(x))
	north := -100 + 2*x + 3*y + 0.2*y*y + 0.1*x*y + 0.2*root + ripple +
		wave(20, y) + wave(40, y/3) + wave(160, y/12) + wave(320, y/30)
	east := 300 + x + 2*y + 0.1*x*x + 0.1*x*y + 0.1*root + ripple +
		wave(20, x) + wave(40, x/3) + wave(150, x/12) + wave(300, x/30)
	sin, cos := math.Sincos(p.lat.radians())
	w2 := 1 - eccentricity2*sin*sin
	normal := axis / math.Sqrt(w2)
	return Point{p.lat + degrees(north*w2/(normal*(1-eccentricity2))), p.lon + degrees(east/(normal*cos))}
}

func gcj02ToBD09(p Point) Point {
	const frequency = math.Pi * 3000 / 180
	x, y := float64(p.lon), float64(p.lat)
	radius := math.Hypot(x, y) + 0.00002*math.Sin(y*frequency)
	sin, cos := math.Sincos(math.Atan2(y, x) + 0.000003*math.Cos(x*frequency))
	return Point{Degrees(radius*sin + 0.006), Degrees(radius*cos + 0.0065)}
}
