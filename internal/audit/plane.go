package audit

import (
	"math"
	"math/rand/v2"

	"nearby/internal/geo"
)

// vec is a place or a step on a stalker's map: metres east, plus i times metres north.
type vec complex128

func (v vec) length() float64     { return math.Sqrt(v.dot(v)) }
func (v vec) dot(w vec) float64   { return real(v)*real(w) + imag(v)*imag(w) }
func (v vec) times(k float64) vec { return vec(complex(real(v)*k, imag(v)*k)) }

func heading(radians float64) vec {
	sin, cos := math.Sincos(radians)
	return vec(complex(cos, sin))
}

// frame pins a map to the globe, keeping distances from its origin true.
type frame struct{ origin geo.Point }

func (f frame) point(v vec) geo.Point {
	return f.origin.Offset(geo.Meters(imag(v)), geo.Meters(real(v)))
}

func (f frame) vec(p geo.Point) vec {
	north, east := f.origin.Toward(p)
	return vec(complex(float64(east), float64(north)))
}

// dice is the randomness of one simulated person. Each has their own, so that a
// seed gives the same result however the work is shared out.
type dice struct{ *rand.Rand }

// stream keeps the people of different parts of the audit apart.
type stream uint64

const (
	forHomes stream = iota
	forTraining
	forTargets
	forLearning
)

func newDice(seed uint64, use stream, n int) dice {
	// PCG streams whose seeds differ in a few bits start out alike, so they are mixed first.
	mix := rand.NewPCG(seed, (uint64(use)<<40|uint64(n))*0x9e3779b97f4a7c15)
	return dice{rand.New(rand.NewPCG(mix.Uint64(), mix.Uint64()))}
}

func (d dice) between(low, high float64) float64 { return low + (high-low)*d.Float64() }
func (d dice) direction() vec                    { return heading(d.between(0, 2*math.Pi)) }
func (d dice) inDisc(radius float64) vec {
	return d.direction().times(radius * math.Sqrt(d.Float64()))
}

func (d dice) gaussian(sigma float64) vec {
	return vec(complex(d.NormFloat64()*sigma, d.NormFloat64()*sigma))
}
