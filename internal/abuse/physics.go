package abuse

import (
	"math"

	"nearby/internal/geo"
	"nearby/internal/people"
	"nearby/internal/privacy"
)

const (
	accuracyStep geo.Meters = 100
	// maxAccuracy is the coarsest fix that phones give. A greater claim excuses no more.
	maxAccuracy geo.Meters = 20_000
	// A phone's accuracy is a radius that holds two fixes in three, so twice it is allowed.
	accuracyMargin = 2
	// deliveryLag is how much of a fix's claimed age can excuse a hop.
	deliveryLag second = 30
	// A path is straight if its ends are this much of its length apart: a turn of under 75 degrees.
	straightness = 0.8
)

// physics says which steps between cloaked points an honest phone can make.
type physics struct {
	// The speeds are in metres a second.
	maxSpeed, hopSpeed geo.Meters
	holdBeyond, glitch geo.Meters
	standard, wide     geo.Meters
}

func newPhysics(c Config, cloak *privacy.Cloak) physics {
	return physics{
		maxSpeed: geo.Meters(c.MaxSpeedKMH / 3.6), hopSpeed: geo.Meters(c.HopSpeedKMH / 3.6),
		holdBeyond: geo.Meters(c.HoldBeyondKM * 1000), glitch: geo.Meters(c.GlitchKM * 1000),
		standard: cloak.Reach(privacy.Standard), wide: cloak.Reach(privacy.Wide),
	}
}

// pointOf never dates a fix before the last one, so a claimed age buys time only once.
func pointOf(move *people.Move, last *point) point {
	p := point{at: move.To, arrived: secondOf(move.Now)}
	age := min(move.Now.Unix()-move.TakenAt.Unix(), int64(p.arrived.since(last.taken())), math.MaxUint16)
	p.age, p.accuracy = uint16(max(age, 0)), uint8(math.Round(float64(min(move.Accuracy, maxAccuracy)/accuracyStep)))
	if move.Shown != privacy.Standard {
		p.marks = wide
	}
	return p
}

func (ph *physics) reach(p *point) geo.Meters {
	if p.has(wide) {
		return ph.wide
	}
	return ph.standard
}

// flicker is a distance that a cloaked point seldom covers when its owner crosses one cell's edge.
func (ph *physics) flicker(p *point) geo.Meters { return ph.reach(p) * 2 / 3 }

// step is the way from one point to a later one.
type step struct {
	length geo.Meters
	// blur is what the fixes' accuracy explains. cloak is the most that the cloak
	// can add, and flicker the most that it usually does.
	blur, cloak, flicker geo.Meters
	// claimed is the time between the fixes by the phone's word, and observed by the server's clock.
	claimed, observed second
}

func (ph *physics) step(origin *geo.Origin, from, to *point) step {
	return step{
		length: origin.Rank(from.at.Hash()).Meters(),
		blur:   accuracyMargin * accuracyStep * (geo.Meters(from.accuracy) + geo.Meters(to.accuracy)),
		cloak:  ph.reach(from) + ph.reach(to), flicker: max(ph.flicker(from), ph.flicker(to)),
		claimed: to.taken().since(from.taken()), observed: to.arrived.since(from.arrived),
	}
}

// excess is how much of a step nothing explains, given the time that it took.
func (ph *physics) excess(s step, took second) geo.Meters {
	return s.length - s.blur - s.cloak - ph.maxSpeed*geo.Meters(took)
}

// hopTime is the time that a step is allowed when it is judged as a hop.
func (s step) hopTime() geo.Meters { return geo.Meters(min(s.claimed, s.observed+deliveryLag)) }

func distance(a, b privacy.Cloaked) geo.Meters {
	origin := geo.NewOrigin(a.Hash())
	return origin.Rank(b.Hash()).Meters()
}
