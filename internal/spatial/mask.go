package spatial

import (
	"hash/fnv"
	"math/bits"
	"math/rand/v2"
)

// Mask is a small Bloom filter of an entry's labels. It lets a search pass over
// entries, and whole cells, that cannot match. A match proves nothing: the
// query's Accept has the last word.
type Mask uint64

// The two bits that no label sets, for the owner's own flags.
const (
	FlagA Mask = 1 << 62
	FlagB Mask = 1 << 63
)

// MaskOf returns a label's four bits. They are the same in every process.
func MaskOf(label string) (m Mask) {
	h := fnv.New64a()
	_, _ = h.Write([]byte(label)) // it cannot fail
	for draws := rand.NewPCG(h.Sum64(), 0); bits.OnesCount64(uint64(m)) < 4; {
		m |= 1 << (draws.Uint64() % 62)
	}
	return m
}

// Has reports whether m holds every bit of other.
func (m Mask) Has(other Mask) bool { return m&other == other }

// Need is the labels that a search asks for. The zero value asks for none.
type Need struct {
	All Mask
	// Any, unless it is empty, asks for at least one of its masks.
	Any []Mask
}

// MayMatch reports whether something with the given mask could meet the need.
func (n *Need) MayMatch(m Mask) bool {
	if !m.Has(n.All) {
		return false
	}
	for _, one := range n.Any {
		if m.Has(one) {
			return true
		}
	}
	return len(n.Any) == 0
}
