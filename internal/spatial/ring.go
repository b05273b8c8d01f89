package spatial

import (
	"math/bits"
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

// sift copies out the entries in the ring's window that may make the page. It calls nothing
// of the owner's. Whether one is in the window is a toss-up, so it is noted and not branched on.
func (p *Page) sift(entries []Entry, r *ring) {
	sifted, window, need, minStamp := p.sifted, r.window, &p.query.Need, p.query.MinStamp
	for some := range slices.Chunk(entries, 64) {
		var inside uint64
		for i := len(some) - 1; i >= 0; i-- {
			inside = 2*inside + uint64(window.Count(some[i].At))
		}
		for ; inside != 0; inside &= inside - 1 {
			if e := &some[bits.TrailingZeros64(inside)]; e.Stamp >= minStamp && need.MayMatch(e.Mask) {
				sifted = slices.Grow(sifted, 1)[:len(sifted)+1]
				sifted[len(sifted)-1].Entry = *e
			}
		}
	}
	p.sifted = sifted
}

// bands is how finely admit orders hits before it judges them.
const bands = 256

// banding sorts the sifted hits into bands, each a list through the page's links. A link is a
// hit's number, from one. Band zero is all that lies outside the ring.
type banding struct {
	first [bands + 1]int32
	used  [bands/64 + 1]uint64
}

// band ranks the sifted hits. A rank grows as its circle's area, so they spread evenly over the ring's bands.
func (p *Page) band(r *ring, b *banding) {
	p.links = slices.Grow(p.links[:0], len(p.sifted))[:len(p.sifted)]
	sifted, links, sign, low, high := p.sifted, p.links, p.sign, r.low, r.high
	top := low // the hits may fill only the start of a wide ring
	for i := range sifted {
		rank := p.origin.Rank(sifted[i].At)
		if sifted[i].Rank = rank; sign*rank > top {
			top = sign * rank
		}
	}
	scale := (bands - 1) / (min(top, high) - low + 1e-30) // a ring may have no width
	for i := range sifted {
		key := sign * sifted[i].Rank
		links[i] = (count(key >= low) & count(key <= high)) * (1 + int32((key-low)*scale))
	}
	for i, band := range links {
		links[i], b.first[band] = b.first[band], int32(i+1)
		b.used[band>>6] |= 1 << (band & 63)
	}
	b.used[0] &^= 1
}

// admit puts the sifted hits in their places. Taking them band by band, it judges
// few beyond the page, and moves few to make room.
func (p *Page) admit(r *ring) {
	if len(p.sifted) == 0 {
		return
	}
	var b banding
	p.band(r, &b)
	sifted := p.sifted
	p.sifted = sifted[:0]
	for word, rest := range &b.used {
		for ; rest != 0; rest &= rest - 1 {
			inReach := false
			for link := b.first[word*64+bits.TrailingZeros64(rest)]; link != 0; link = p.links[link-1] {
				if h := &sifted[link-1]; p.sign*h.Rank <= p.ceiling {
					inReach = true
					p.judge(h)
				}
			}
			if !inReach {
				return
			}
		}
	}
}

func (p *Page) judge(h *Hit) {
	if !p.behind(h) && (p.query.Accept == nil || p.query.Accept(&h.Entry)) && !p.holds(&h.ID) {
		p.insert(h)
	}
}

func count(b bool) int32 {
	if b {
		return 1
	}
	return 0
}
