package spatial

import (
	"slices"

	"nearby/internal/geo"
)

// ring is a range of keys, and a window around the entries that have them. A page
// takes a ring's entries in two steps: sift under a leaf's lock, and admit with none.
type ring struct {
	low, high geo.Rank
	window    geo.Window
}

func (p *Page) ring(low, high geo.Rank) ring {
	if p.query.Farthest {
		return ring{low, high, p.origin.Window(-low)}
	}
	return ring{max(low, 0), high, p.origin.Window(high)}
}

// sift copies out the ring's entries that may make the page. It calls nothing of
// the owner's. Whether an entry is in range is a toss-up, so it is counted and not branched on.
func (p *Page) sift(entries []Entry, r *ring) {
	near, inside, window := p.scratch(len(entries)), 0, r.window
	for i := range entries {
		near[inside] = int32(i)
		inside += window.Count(entries[i].At)
	}
	n := len(p.sifted)
	sifted := slices.Grow(p.sifted, inside)[:n+inside]
	need, minStamp, sign, low, high := &p.query.Need, p.query.MinStamp, p.sign, r.low, r.high
	for _, i := range near[:inside] {
		e := &entries[i]
		if e.Stamp < minStamp || !need.MayMatch(e.Mask) {
			continue
		}
		rank := p.origin.Rank(e.At)
		sifted[n].Entry, sifted[n].Rank = *e, rank
		n += count(sign*rank <= high) & count(sign*rank >= low)
	}
	p.sifted = sifted[:n]
}

func (p *Page) scratch(n int) []int32 {
	p.numbers = slices.Grow(p.numbers[:0], n)[:n]
	return p.numbers
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// bands is how finely admit orders hits before it judges them.
const bands = 64

// admit puts the sifted hits in their places. A rank grows as its circle's area,
// so hits spread evenly over a ring's bands. Taking them band by band, it judges
// few beyond the page, and moves few to make room.
func (p *Page) admit(r *ring) {
	sifted, sign := p.sifted, p.sign
	if p.sifted = sifted[:0]; len(sifted) == 0 {
		return
	}
	scale := (bands - 1) / (r.high - r.low + 1e-30) // a ring may have no width
	bandOf := func(h *Hit) uint { return uint(int((sign*h.Rank-r.low)*scale)) % bands }
	var ends [bands]int32
	for i := range sifted {
		ends[bandOf(&sifted[i])]++
	}
	var total int32
	for band, size := range &ends {
		total += size
		ends[band] = total
	}
	order := p.scratch(len(sifted))
	for i := range sifted {
		end := &ends[bandOf(&sifted[i])]
		*end--
		order[*end] = int32(i)
	}
	for _, i := range order {
		h := &sifted[i]
		if sign*h.Rank <= p.ceiling && !p.behind(h) && (p.query.Accept == nil || p.query.Accept(h.Entry)) && !p.holds(&h.ID) {
			p.insert(h)
		}
	}
}
