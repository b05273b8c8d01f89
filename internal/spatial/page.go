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
	Accept func(Entry) bool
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

	order   []ranked // the page so far
	found   []Hit    // what order refers to, followed by hits yet to be admitted
	pending int      // where those begin
	seen    [64]uint64
	hits    []Hit
	queue   []visit
}

type ranked struct {
	key geo.Rank
	hit int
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
	p.order, p.found, p.pending, p.seen = p.order[:0], p.found[:0], 0, [64]uint64{}
}

// Offer considers entries for the page.
func (p *Page) Offer(entries []Entry) {
	p.sift(entries)
	p.admit()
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

// Hits returns the page in order. The slice is valid until the next Reset.
func (p *Page) Hits() []Hit {
	p.hits = p.hits[:0]
	for _, r := range p.order {
		p.hits = append(p.hits, p.found[r.hit])
	}
	return p.hits
}

// sift copies out the entries that may make the page. It calls nothing of the
// owner's, so that it can run under a leaf's lock.
func (p *Page) sift(entries []Entry) {
	n := len(p.found)
	found := slices.Grow(p.found, len(entries))[:n+len(entries)]
	need, minStamp, sign, floor, ceiling := &p.query.Need, p.query.MinStamp, p.sign, p.floor, p.ceiling
	for i := range entries {
		e := &entries[i]
		if e.Stamp < minStamp || !need.MayMatch(e.Mask) {
			continue
		}
		// Whether an entry is in range is a toss-up, so it is counted and not
		// branched on. That lets the loads of a leaf that is not in cache overlap.
		rank := p.origin.Rank(e.At)
		found[n].Entry, found[n].Rank = *e, rank
		n += count(sign*rank <= ceiling) & count(sign*rank >= floor)
	}
	p.found = found[:n]
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// admit puts the sifted hits in their places.
func (p *Page) admit() {
	kept := p.pending
	for i := p.pending; i < len(p.found); i++ {
		h := &p.found[i]
		key := p.sign * h.Rank
		if key > p.ceiling || p.behind(h) || p.query.Accept != nil && !p.query.Accept(h.Entry) || p.holds(&h.ID) {
			continue
		}
		if kept != i {
			p.found[kept] = *h
		}
		if p.insert(ranked{key, kept}) {
			kept++
		}
	}
	p.found, p.pending = p.found[:kept], kept
}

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
	return slices.ContainsFunc(p.order, func(r ranked) bool { return p.found[r.hit].ID == *id })
}

func (p *Page) insert(r ranked) bool {
	order := p.order
	order = append(order, r)
	at := len(order) - 1
	for ; at > 0; at-- {
		prev := order[at-1]
		if prev.key < r.key || prev.key == r.key && bytes.Compare(p.found[prev.hit].ID[:], p.found[r.hit].ID[:]) < 0 {
			break
		}
		order[at] = prev
	}
	order[at] = r
	if len(order) >= p.query.Limit {
		order = order[:p.query.Limit]
		p.ceiling = order[len(order)-1].key
	}
	p.order = order
	return at < len(order)
}
