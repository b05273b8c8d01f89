package valkey

import (
	"hash/maphash"
	"math"
	"sync/atomic"

	"nearby/internal/geo"
)

// density is entries to the whole globe's area. A rank is the share of that area
// which its circle covers, so a density times a rank is a count.
type density float64

// hints remembers how crowded this node's searches found each place. It is lossy,
// and decides only how much a search reads at once, never what it returns.
type hints struct {
	// A slot is half of a cell's hash, and a float32.
	slots [1 << 16]atomic.Uint64
}

var (
	hintLevels = [...]int{cellLevel - 5, cellLevel - 2, cellLevel, cellLevel + 2, cellLevel + 4}
	hintSeed   = maphash.MakeSeed()
)

// worthHint is false for a part of a cell that is too empty to need its own hint.
func worthHint(o *geo.Origin, c geo.Cell, d density) bool {
	return c.Level() <= cellLevel || density(o.Area(c))*d > 100
}

func (h *hints) slot(space spaceAlias, c geo.Cell) (slot *atomic.Uint64, check uint64) {
	type place struct {
		space spaceAlias
		cell  geo.Cell
	}
	sum := maphash.Comparable(hintSeed, place{space, c})
	return &h.slots[sum%uint64(len(h.slots))], sum>>32 | 1
}

// get returns the hint of the smallest square that has one.
func (h *hints) get(space spaceAlias, o *geo.Origin) density {
	const townsfolk = 100 * 510e6 // a hundred to the square kilometre
	found := density(townsfolk)
	for _, level := range hintLevels {
		c := o.Hash().Cell(level)
		if !worthHint(o, c, found) {
			break
		}
		slot, check := h.slot(space, c)
		if held := slot.Load(); held>>32 == check {
			found = density(math.Float32frombits(uint32(held)))
		}
	}
	return found
}

// learn blends in one search's finding, which is noisy, unless it shows a real change.
func (h *hints) learn(space spaceAlias, o *geo.Origin, found density) {
	var above density
	for _, level := range hintLevels {
		// This keeps fresh every hint that get would come to.
		c := o.Hash().Cell(level)
		if !worthHint(o, c, above) {
			break
		}
		slot, check := h.slot(space, c)
		next, held := float32(found), slot.Load()
		if old := math.Float32frombits(uint32(held)); held>>32 == check && next < 3*old && old < 3*next {
			next = old + (next-old)/4
		}
		slot.Store(check<<32 | uint64(math.Float32bits(next)))
		above = density(next)
	}
}
