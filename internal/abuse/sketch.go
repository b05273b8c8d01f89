package abuse

import (
	"encoding/binary"
	"math"
	"math/bits"

	"nearby/internal/presence"
)

const sketchBits = 256

type bitmap [sketchBits / 32]uint32

// sketch estimates how many different people someone has seen, to about 8% near
// the threshold, by linear counting over a sample of ids. It names none of them.
type sketch struct {
	until second
	bits  bitmap
}

// add merges one search, and returns how many bits are set.
func (s *sketch) add(seen *bitmap, window, now second) (set int) {
	if s.until == 0 {
		s.until = now + window
	}
	for i, word := range seen {
		s.bits[i] |= word
		set += bits.OnesCount32(s.bits[i])
	}
	return set
}

// sampler picks so many ids that a sketch is two thirds full at the threshold.
type sampler struct {
	// An id is in the sample if 32 bits of it are below cutoff.
	cutoff uint64
	// full is how many bits are set at the threshold.
	full int
}

func newSampler(threshold int) sampler {
	sampled := float64(min(threshold, sketchBits))
	return sampler{
		cutoff: uint64(sampled / float64(threshold) * (1 << 32)),
		full:   int(math.Round(sketchBits * -math.Expm1(-sampled/sketchBits))),
	}
}

func (s sampler) sample(hits []presence.Hit, into *bitmap) {
	for i := range hits {
		hash := binary.LittleEndian.Uint64(hits[i].ID[4:]) // in place: ID.Hash would stall on its copy
		// The borrow stands in for a branch that could not be predicted.
		chosen, bit := uint32((hash>>32-s.cutoff)>>63), uint8(hash)
		into[bit/32] |= chosen << (bit % 32)
	}
}
