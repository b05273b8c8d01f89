package spatial

import (
	"slices"
	"sync"
	"sync/atomic"

	"nearby/internal/geo"
)

const (
	// A leaf splits above splitAt entries, and four merge at mergeAt in all.
	// The count of a leaf that is about to split must fit in a byte.
	splitAt = 254
	mergeAt = 64
	// Below the geohash's last level, entries at one point divide by their ids.
	maxDepth = geo.MaxLevel + 16
	// Above the leaves, stamps are rounded up to this, so that they seldom change.
	stampStep = 1<<6 - 1
)

// node is a leaf while it has no children. It fills one cache line.
type node struct {
	children atomic.Pointer[[4]node]
	entries  []Entry
	// No entry at or below the node has a bit that mask lacks, or a greater stamp.
	mask  atomic.Uint64
	stamp atomic.Uint32

	// mu covers entries and all below.
	mu sync.Mutex
	// ends says where each patch but the last ends. Only that one can pass splitAt, at maxDepth.
	ends [geo.Patches - 1]uint8
	// merged marks a leaf whose parent took its entries. Searches that are under
	// way may still read it; a writer starts again from the root.
	merged bool
}

func (e *Entry) quadrant(depth int) int {
	if depth < geo.MaxLevel {
		return e.At.Quadrant(depth)
	}
	depth -= geo.MaxLevel
	return int(e.ID[len(e.ID)-1-depth/4] >> (depth % 4 * 2) & 3)
}

// lockLeaf returns the locked leaf that an entry belongs in, and its ancestors.
// Those, and the leaf, are made to cover the entry.
func (n *node) lockLeaf(e *Entry, path []*node) (*node, []*node) {
	root := n
	for {
		children := n.children.Load()
		if children == nil {
			n.mu.Lock()
			if !n.merged && n.children.Load() == nil {
				n.cover(e.Mask, e.Stamp)
				return n, path
			}
			n.mu.Unlock()
			n, path = root, path[:0]
			continue
		}
		n.cover(e.Mask, e.Stamp|stampStep)
		n, path = &children[e.quadrant(len(path))], append(path, n)
	}
}

// cover writes only when it must, to keep the upper nodes shared between cores.
func (n *node) cover(mask Mask, stamp uint32) {
	if !Mask(n.mask.Load()).Has(mask) {
		n.mask.Or(uint64(mask))
	}
	for held := n.stamp.Load(); held < stamp && !n.stamp.CompareAndSwap(held, stamp); {
		held = n.stamp.Load()
	}
}

func (n *node) size() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(n.entries)
}

func (n *node) put(e Entry) {
	var ancestors [maxDepth]*node
	leaf, path := n.lockLeaf(&e, ancestors[:0])
	defer leaf.mu.Unlock()
	patch := e.At.Patch(len(path))
	if i := leaf.find(patch, e.At, e.ID); i >= 0 {
		leaf.entries[i] = e
		return
	}
	leaf.add(patch, &e)
	leaf.split(len(path))
}

// split divides a leaf that is too full.
func (n *node) split(depth int) {
	if len(n.entries) <= splitAt || depth == maxDepth {
		return
	}
	children := new([4]node)
	for _, e := range n.entries {
		child := &children[e.quadrant(depth)]
		child.add(e.At.Patch(depth+1), &e)
		child.cover(e.Mask, e.Stamp)
	}
	for i := range children {
		children[i].split(depth + 1)
	}
	n.entries, n.ends = nil, [geo.Patches - 1]uint8{}
	n.children.Store(children)
}

func (n *node) delete(at geo.Hash, id ID) {
	var ancestors [maxDepth]*node
	leaf, path := n.lockLeaf(&Entry{At: at, ID: id}, ancestors[:0])
	patch := at.Patch(len(path))
	i := leaf.find(patch, at, id)
	gone, left := leaf.entries[i].Mask, len(leaf.entries)-1
	leaf.remove(patch, i)
	if gone != 0 {
		leaf.remask()
	}
	leaf.mu.Unlock()
	if left > mergeAt/4 {
		return
	}
	for depth, parent := range slices.Backward(path) {
		if !parent.merge(depth) {
			return
		}
	}
}

// merge makes a leaf of a node whose children are nearly empty leaves. Locks are
// taken from the top down, and left to right.
func (n *node) merge(depth int) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	children := n.children.Load()
	if children == nil {
		return false
	}
	total := 0
	for i := range children {
		child := &children[i]
		child.mu.Lock()
		defer child.mu.Unlock()
		if total += len(child.entries); total > mergeAt || child.children.Load() != nil {
			return false
		}
	}
	for i := range children {
		for _, e := range children[i].entries {
			n.add(e.At.Patch(depth), &e)
		}
		children[i].merged = true
	}
	n.remask()
	n.children.Store(nil)
	return true
}
