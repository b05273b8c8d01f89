// Package spatial provides the one index that people, couriers and places share:
// a set of points in geohash order, searched outward from an origin.
package spatial

import (
	"sync"
	"sync/atomic"

	"nearby/internal/geo"
)

// ID names an entry, and breaks ties between entries at one distance. It should
// be a hash, since entries at one point are spread by its bits.
type ID = [12]byte

// Entry is a member of the index: 32 bytes, with no pointers.
type Entry struct {
	At geo.Hash
	ID ID
	// Stamp is the owner's to define, such as an expiry. A search skips the
	// entries below its MinStamp.
	Stamp uint32
	Mask  Mask
}

// Index is a quadtree on the bits of the geohash. It is safe for concurrent use,
// and only a leaf is ever locked, so writers and searches seldom meet. The zero
// value is empty.
//
// It finds an entry by its point. The owner, who has a row for each id anyway,
// remembers that point, and makes one change to an id at a time.
type Index struct {
	root  node
	moves moveLog
}

// Put adds an entry, or replaces the one with its id at the same point.
func (x *Index) Put(e Entry) { x.root.put(e) }

// Move replaces the entry with e's id that is at from.
func (x *Index) Move(from geo.Hash, e Entry) {
	if x.root.put(e); from != e.At {
		x.moves.add(e)
		x.root.delete(from, e.ID)
	}
}

// Delete removes an entry, which must be there. No search that starts afterwards returns it.
func (x *Index) Delete(at geo.Hash, id ID) { x.root.delete(at, id) }

// moveLog holds the latest moves. A search may read a mover's new leaf before
// they arrive and their old one after they leave; it finds them here instead.
type moveLog struct {
	mu     sync.Mutex
	count  atomic.Uint64
	recent [64]Entry
}

func (l *moveLog) add(e Entry) {
	l.mu.Lock()
	l.recent[(l.count.Add(1)-1)%uint64(len(l.recent))] = e
	l.mu.Unlock()
}

// since gives p the moves made after the log held start of them.
func (l *moveLog) since(start uint64, p *Page) {
	if l.count.Load() == start {
		return
	}
	all := p.ring(p.floor, p.ceiling)
	l.mu.Lock()
	end, size := l.count.Load(), uint64(len(l.recent))
	for i := end - min(end-start, size); i < end; i++ {
		p.sift(l.recent[i%size:][:1], &all)
	}
	l.mu.Unlock()
	p.admit(&all)
}
