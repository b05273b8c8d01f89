package spatial

import (
	"bytes"
	"encoding/binary"
	"slices"

	"nearby/internal/geo"
)

// Query asks for the first entries in order of distance, and then of id.
type Query struct {
	Origin geo.Hash
	// Within is the greatest rank to return.
	Within geo.Rank
	// Farthest reverses the order of distance.
	Farthest bool
	// After, unless it is zero, is where the page before ended.
	After Position
	// Limit must be at least 1.
	Limit    int
	MinStamp uint32
	Need     Need
	// Region, if set, rules out whole cells. It only saves work.
	Region func(geo.Cell) bool
	// Accept, if set, judges the entries that would make the page. No lock is held.
	// An entry is valid only during the call.
	Accept func(*Entry) bool
}

// Position is a place in a search's order. The zero value is the start.
type Position struct {
	Rank geo.Rank
	ID   ID
}

// Hit is an entry and the rank of its distance from the origin.
type Hit struct {
	Entry
	Rank geo.Rank
}

// Position returns the hit's place in the order.
func (h *Hit) Position() Position { return Position{h.Rank, h.ID} }

// Page gathers the best hits for a query from the entries that it is offered,
// in any order, and keeps each id once. Reusing one saves its buffers.
type Page struct {
	query  Query
	origin geo.Origin
	// A key is a rank times sign, so that lower is always better. Only keys from
	// floor to ceiling can make the page; the ceiling falls once it is full.
	sign, floor, ceiling geo.Rank

	hits []Hit // the page so far
	seen [64]uint64

	// sifted waits to be admitted. Links is scratch for its banding.
	sifted []Hit
	links  []int32

	queue []visit
	// guessed is set once a search has had its one guess at a horizon.
	guessed bool
	// warmed is never read. It keeps the compiler from dropping the loads of warm.
	warmed uint32
}

// Reset empties the page and sets its query.
func (p *Page) Reset(q Query) {
	p.query, p.origin = q, geo.NewOrigin(q.Origin)
	p.sign, p.floor, p.ceiling = 1, -1, q.Within
	if q.Farthest {
		p.sign, p.floor, p.ceiling = -1, -q.Within, 1
	}
	if q.After != (Position{}) {
		p.floor = max(p.floor, p.sign*q.After.Rank)
	}
	p.hits, p.sifted, p.seen = p.hits[:0], p.sifted[:0], [64]uint64{}
}

// Offer considers entries for the page.
func (p *Page) Offer(entries []Entry) {
	all := p.ring(p.floor, p.ceiling)
	p.sift(entries, &all)
	p.admit(&all)
}

// Wants reports whether an entry in the cell could still make the page, and a
// key that none of them is better than. Lower keys are better.
func (p *Page) Wants(c geo.Cell) (best geo.Rank, ok bool) {
	if p.query.Farthest {
		best = -p.origin.Farthest(c)
		ok = best <= p.ceiling && -p.origin.Nearest(c) >= p.floor
	} else {
		best = p.origin.Nearest(c)
		ok = best <= p.ceiling && (best >= p.floor || p.origin.Farthest(c) >= p.floor)
	}
	return best, ok && (p.query.Region == nil || p.query.Region(c))
}

// Hits returns the page in order. The slice is valid until the page next changes.
func (p *Page) Hits() []Hit { return p.hits }

// behind reports whether an earlier page had a hit that ties with its last one.
func (p *Page) behind(h *Hit) bool {
	return h.Rank == p.query.After.Rank && bytes.Compare(h.ID[:], p.query.After.ID[:]) <= 0
}

// holds reports whether the id is on the page, as it can be for someone who
// moves during a search. A bit for each id offered makes the usual answer quick.
func (p *Page) holds(id *ID) bool {
	bit := binary.LittleEndian.Uint16(id[len(id)-2:])
	word, mask := &p.seen[bit/64%64], uint64(1)<<(bit%64)
	if *word&mask == 0 {
		*word |= mask
		return false
	}
	return slices.ContainsFunc(p.hits, func(h Hit) bool { return h.ID == *id })
}

func (p *Page) insert(h *Hit) {
	hits, key := slices.Grow(p.hits, 1)[:len(p.hits)+1], p.sign*h.Rank
	at := len(hits) - 1
	for ; at > 0; at-- {
		prev := &hits[at-1]
		if p.sign*prev.Rank < key || prev.Rank == h.Rank && bytes.Compare(prev.ID[:], h.ID[:]) < 0 {
			break
		}
		hits[at] = *prev
	}
	hits[at] = *h
	if len(hits) >= p.query.Limit {
		hits = hits[:p.query.Limit]
		p.ceiling = p.sign * hits[len(hits)-1].Rank
	}
	p.hits = hits
}
