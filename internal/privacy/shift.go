package privacy

import (
	"math"

	"nearby/internal/geo"
)

// driftCells is how many lattice cells apart the shift's nodes are. Closer, and
// a person's walks would start to average the shift away; farther, and a meeting
// across town would start to reveal it.
const driftCells = 10

// vector is a direction or an offset in space. The z axis is the Earth's.
type vector struct{ x, y, z float64 }

func (v vector) dot(w vector) float64 { return v.x*w.x + v.y*w.y + v.z*w.z }

func (v vector) plus(times float64, w vector) vector {
	return vector{v.x + times*w.x, v.y + times*w.y, v.z + times*w.z}
}

// shift is a person's secret offset. It never changes with time, and is nearly
// the same across a neighbourhood, so it cannot be averaged away. It drifts
// with distance, so what is learnt of it in one district is no use in the next.
//
// It is drawn in space and flattened onto the ground: an offset held as north
// and east would spin around a pole, and tell on which side a person stands.
type shift struct {
	sigma float64 // in radians
	nodes float64 // in one Earth radius
}

func (s shift) apply(d *draws, p geo.Point) bearings {
	sinLat, cosLat := math.Sincos(float64(p.Lat()) / radian)
	sinLon, cosLon := math.Sincos(float64(p.Lon()) / radian)
	up := vector{cosLat * cosLon, cosLat * sinLon, sinLat}
	offset, variance := s.blend(d, up)
	offset = offset.plus(-offset.dot(up), up)
	if length2 := offset.dot(offset); length2 > 0 {
		up = up.plus(s.sigma*math.Sqrt(cutSquare(length2/variance)/length2), offset)
	}
	level, length := math.Sqrt(up.x*up.x+up.y*up.y), math.Sqrt(up.dot(up))
	return bearings{math.Atan2(up.z, level), math.Atan2(up.y, up.x), level / length, up.z / length}
}

// blend mixes the Gaussian offsets of four nodes. The mix is Gaussian too, with
// the returned variance. Nodes are the corners of cubes that fill space, and a
// place takes the tetrahedron that crosses its cube along the axis on which it
// is furthest in, then the next, then the last.
func (s shift) blend(d *draws, at vector) (offset vector, variance float64) {
	split := func(v float64) (int32, float64) {
		whole := math.Floor(v * s.nodes)
		return int32(whole), v*s.nodes - whole
	}
	i, x := split(at.x)
	j, y := split(at.y)
	k, z := split(at.z)
	xy, xz, yz := oneIf(x >= y), oneIf(x >= z), oneIf(y >= z)
	d.label(0, forShift, i, j, k)
	d.label(1, forShift, i+xy&xz, j+yz&^xy, k+1-(xz|yz))
	d.label(2, forShift, i+(xy|xz), j+(yz|(1-xy)), k+1-xz&yz)
	d.label(3, forShift, i+1, j+1, k+1)
	most, middle, least := max(x, y, z), max(min(x, y), min(max(x, y), z)), min(x, y, z)
	for node, weight := range [...]float64{1 - most, most - middle, middle - least, least} {
		a, b, c := d.words(node)
		offset, variance = offset.plus(weight, vector{gaussian(a), gaussian(b), gaussian(c)}), variance+weight*weight
	}
	return offset, variance
}

func oneIf(condition bool) int32 {
	if condition {
		return 1
	}
	return 0
}

var insideCut = 1 - math.Exp(-cut*cut/2.0)

// cutSquare maps the squared length of a standard Gaussian offset to that of one
// which is drawn again when too long, quantile for quantile, and without a jump.
func cutSquare(length2 float64) float64 {
	return -2 * math.Log(1-insideCut*(1-math.Exp(-length2/2)))
}
