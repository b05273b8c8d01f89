package spatial

import (
	"slices"
	"sync"
	"sync/atomic"

	"nearby/internal/dense"
	"nearby/internal/geo"
)

const (
	// A leaf splits above splitAt entries, and four merge at mergeAt in all.
	splitAt = 128
	mergeAt = 32
	// Below the geohash's last level, entries at one point divide by their ids.
	maxDepth = geo.MaxLevel + 16
)

// node is a leaf while it has no children. It fills one cache line.
type node struct {
	children atomic.Pointer[[4]node]
	// No entry at or below the node has a bit that mask lacks, or a greater stamp.
	mask  atomic.Uint64
	stamp atomic.Uint32

	mu      sync.Mutex
	entries []Entry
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
				n.cover(e)
				return n, path
			}
			n.mu.Unlock()
			n, path = root, path[:0]
			continue
		}
		n.cover(e)
		n, path = &children[e.quadrant(len(path))], append(path, n)
	}
}

// cover writes only when it must, to keep the upper nodes shared between cores.
func (n *node) cover(e *Entry) {
	if !Mask(n.mask.Load()).Has(e.Mask) {
		n.mask.Or(uint64(e.Mask))
	}
	for stamp := n.stamp.Load(); stamp < e.Stamp && !n.stamp.CompareAndSwap(stamp, e.Stamp); {
		stamp = n.stamp.Load()
	}
}

func (n *node) size() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(n.entries)
}

func (n *node) find(at geo.Hash, id ID) int {
	for i := range n.entries {
		if e := &n.entries[i]; e.At == at && e.ID == id {
			return i
		}
	}
	return -1
}

func (n *node) put(e Entry) {
	var ancestors [maxDepth]*node
	leaf, path := n.lockLeaf(&e, ancestors[:0])
	defer leaf.mu.Unlock()
	if i := leaf.find(e.At, e.ID); i >= 0 {
		leaf.entries[i] = e
		return
	}
	leaf.entries = append(dense.Fit(leaf.entries), e)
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
		child.entries = append(dense.Fit(child.entries), e)
		child.cover(&e)
	}
	for i := range children {
		children[i].split(depth + 1)
	}
	n.entries = nil
	n.children.Store(children)
}

func (n *node) delete(at geo.Hash, id ID) {
	var ancestors [maxDepth]*node
	leaf, path := n.lockLeaf(&Entry{At: at, ID: id}, ancestors[:0])
	i, last := leaf.find(at, id), len(leaf.entries)-1
	gone := leaf.entries[i].Mask
	leaf.entries[i] = leaf.entries[last]
	leaf.entries = dense.Fit(leaf.entries[:last])
	if gone != 0 {
		leaf.remask()
	}
	leaf.mu.Unlock()
	if last > mergeAt/4 {
		return
	}
	for _, parent := range slices.Backward(path) {
		if !parent.merge() {
			return
		}
	}
}

// remask makes a locked leaf's mask exact.
func (n *node) remask() {
	var mask Mask
	for i := range n.entries {
		mask |= n.entries[i].Mask
	}
	n.mask.Store(uint64(mask))
}

// merge makes a leaf of a node whose children are nearly empty leaves. Locks are
// taken from the top down, and left to right.
func (n *node) merge() bool {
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
		n.entries = append(n.entries, children[i].entries...)
		children[i].merged = true
	}
	n.remask()
	n.children.Store(nil)
	return true
}
