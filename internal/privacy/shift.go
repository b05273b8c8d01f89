package privacy

import (
	"math"

	"nearby/internal/geo"
)

// driftCells is how many lattice cells apart the shift's nodes are. Closer, and
// a person's walks would start to average the shift away; farther, and a meeting
// across town would start to reveal it.
const driftCells = 10

// vector is a direction or an offset in space, with the Earth's axis last.
type vector [3]float64

func (v vector) dot(w vector) float64 { return v[0]*w[0] + v[1]*w[1] + v[2]*w[2] }

func (v vector) plus(times float64, w vector) vector {
	return vector{v[0] + times*w[0], v[1] + times*w[1], v[2] + times*w[2]}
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
	level, length := math.Sqrt(up[0]*up[0]+up[1]*up[1]), math.Sqrt(up.dot(up))
	return bearings{math.Atan2(up[2], level), math.Atan2(up[1], up[0]), level / length, up[2] / length}
}

// blend mixes the Gaussian offsets at the corners of the tetrahedron of nodes
// that holds a place. The mix is Gaussian too, with the returned variance.
func (s shift) blend(d *draws, at vector) (offset vector, variance float64) {
	var corner node
	var past vector
	for axis := range at {
		whole := math.Floor(at[axis] * s.nodes)
		corner[axis], past[axis] = int32(whole), at[axis]*s.nodes-whole
	}
	// The corners lie along a path across the cube, which takes the axes in falling order of past.
	for left, n := 1.0, 0; n <= len(at); n++ {
		axis := 0
		for other := range past {
			if past[other] > past[axis] {
				axis = other
			}
		}
		weight := left - past[axis]
		offset, variance = offset.plus(weight, d.gaussian3(corner)), variance+weight*weight
		left, past[axis] = past[axis], 0
		corner[axis]++
	}
	return offset, variance
}

var insideCut = 1 - math.Exp(-cut*cut/2.0)

// cutSquare maps the squared length of a standard Gaussian offset to that of one
// which is drawn again when too long, quantile for quantile, and without a jump.
func cutSquare(length2 float64) float64 {
	return -2 * math.Log(1-insideCut*(1-math.Exp(-length2/2)))
}
