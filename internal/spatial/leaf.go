package spatial

import (
	"iter"

	"nearby/internal/dense"
	"nearby/internal/geo"
)

// A leaf keeps its entries in order of patch, so that a search or a write reads
// only part of it. All of this needs the leaf's lock.

// start returns where a patch's entries begin, which is where those of the one before end.
func (n *node) start(patch int) int {
	switch patch {
	case 0:
		return 0
	case geo.Patches:
		return len(n.entries)
	}
	return int(n.ends[patch-1])
}

// runs yields the entries of each of a block's rows that has some.
func (n *node) runs(b geo.Block) iter.Seq[[]Entry] {
	return func(yield func([]Entry) bool) {
		for first := b.First; first <= b.Last; first += geo.PatchColumns {
			if run := n.entries[n.start(first):n.start(first+b.Width)]; len(run) > 0 && !yield(run) {
				return
			}
		}
	}
}

// find returns an entry's place in its patch, or -1.
func (n *node) find(patch int, at geo.Hash, id ID) int {
	for i, end := n.start(patch), n.start(patch+1); i < end; i++ {
		if e := &n.entries[i]; e.At == at && e.ID == id {
			return i
		}
	}
	return -1
}

// add makes room by moving the first entry of each later patch to that patch's end.
func (n *node) add(patch int, e *Entry) {
	entries := append(dense.Fit(n.entries), Entry{})
	free := len(entries) - 1
	for later := geo.Patches - 1; later > patch; later-- {
		first := n.start(later)
		entries[free], free = entries[first], first
		n.ends[later-1]++
	}
	entries[free], n.entries = *e, entries
}

// remove closes the gap at free by moving the last entry of each patch from there on.
func (n *node) remove(patch, free int) {
	for later := patch + 1; later <= geo.Patches; later++ {
		last := n.start(later) - 1
		n.entries[free], free = n.entries[last], last
		if later < geo.Patches {
			n.ends[later-1]--
		}
	}
	n.entries = dense.Fit(n.entries[:free])
}

// remask makes the mask exact.
func (n *node) remask() {
	var mask Mask
	for i := range n.entries {
		mask |= n.entries[i].Mask
	}
	n.mask.Store(uint64(mask))
}
