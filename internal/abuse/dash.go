package abuse

import (
	"math/bits"

	"nearby/internal/geo"
	"nearby/internal/privacy"
)

// dash is the wide cells that someone has been in over the last few seconds. One
// step between them proves nothing, but nobody is in many at once. The low bits
// are its length in seconds, and each other bit stands for the cells that hash to it.
type dash uint16

const (
	dashClockBits      = 3
	dashClock     dash = 1<<dashClockBits - 1
	// cornerCells is how many cells a phone at rest can flicker between.
	cornerCells = 3
	// A traveller meets a new cell at most this many times in the length of a flicker.
	cellsPerFlicker = 6
)

func cellBit(at privacy.Cloaked) dash {
	const mix = 0x9e3779b97f4a7c15
	return 1 << (dashClockBits + (at.Hash().Bits()*mix>>32)%(16-dashClockBits))
}

// dashes adds the step to the trail's dash, and reports whether that now holds
// more cells than a corner and the fastest travel explain.
func (r *route) dashes() bool {
	took := geo.Meters(r.dash&dashClock) + r.step.hopTime()
	if r.dash == 0 || took > geo.Meters(dashClock) {
		r.dash, took = cellBit(r.last.at), 0
	}
	cells := r.dash&^dashClock | cellBit(r.next.at)
	r.dash = cells | dash(took)
	return geo.Meters(bits.OnesCount16(uint16(cells))-cornerCells)*r.step.flicker > cellsPerFlicker*r.physics.maxSpeed*took
}
