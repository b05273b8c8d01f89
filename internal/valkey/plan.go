package valkey

import (
	"cmp"
	"math"
	"slices"

	"nearby/internal/geo"
)

const (
	// maxSquares is the most cells, or parts of the directory, that a search tries on the chance.
	maxSquares = 24
	// maxPatches is the most that one round trip reads.
	maxPatches = 96
	// commandEntries is how many entries cost as much as a command does.
	commandEntries = 48
)

// source is where a patch is read from.
type source uint8

const (
	fromDirectory source = iota
	fromRuns
	fromCrowd
)

// patch is a square of the globe that a search has yet to read.
type patch struct {
	best geo.Rank
	cell geo.Cell
	// outside makes it all the rest of the globe, around a square that holds the origin.
	outside bool
	// divided marks a block whose crowd has patches of its own.
	divided bool
	// overflows counts the reads around it that were cut short.
	overflows uint8
	// first and last are the geohashes at its ends, once it is taken.
	first, last uint64
}

func (p *patch) source() source {
	switch level := p.cell.Level(); {
	case level < cellLevel:
		return fromDirectory
	case level <= blockLevel:
		return fromRuns
	}
	return fromCrowd
}

// key numbers the key that holds the patch, among those of its source.
func (p *patch) key() uint64 {
	if p.source() == fromDirectory {
		return p.first >> (2 * (geo.MaxLevel - regionLevel))
	}
	return p.first >> cellShift
}

func (s *search) area(c geo.Cell) density { return density(s.origin.Area(c)) }

// begin has a search start from the origin's square, and climb only as far as it must.
func (s *search) begin(reach geo.Rank) {
	own := s.query.Origin.Cell(s.coarsest(reach))
	s.consider(patch{cell: own})
	s.considerOutside(own)
}

func (s *search) considerOutside(own geo.Cell) {
	if own.Level() > 0 {
		if best := s.origin.Outside(own); best <= s.spatial.Within {
			s.queue(patch{best: best, cell: own, outside: true})
		}
	}
}

func (s *search) climb(own geo.Cell) {
	parent := s.query.Origin.Cell(own.Level() - 1)
	for quadrant := range 4 {
		if c := parent.Child(quadrant); c != own {
			s.consider(patch{cell: c})
		}
	}
	s.considerOutside(parent)
}

// consider adds a patch to those unread, if it could hold someone for the page.
func (s *search) consider(p patch) {
	var ok bool
	if p.best, ok = s.page.Wants(p.cell); ok {
		s.queue(p)
	}
}

func (s *search) queue(p patch) {
	at := len(s.unread)
	for s.unread = append(s.unread, p); at > 0 && s.unread[at-1].best < p.best; at-- {
		s.unread[at] = s.unread[at-1]
	}
	s.unread[at] = p
}

func (s *search) split(c geo.Cell, overflows uint8) {
	for quadrant := range 4 {
		s.consider(patch{cell: c.Child(quadrant), overflows: overflows})
	}
}

// coarsest returns the finest level at which few squares cover the circle. At
// cellLevel, the search has no need of the directory.
func (s *search) coarsest(reach geo.Rank) int {
	arc := float64(reach.Meters() / geo.EarthRadius)
	poleward := math.Abs(float64(s.query.Origin.Point().Lat()))*(math.Pi/180) + arc
	narrowing := max(math.Cos(min(poleward, math.Pi/2)), 1e-9)
	level := cellLevel
	for ; level > regionLevel; level-- {
		around := float64(int(1) << level)
		rows := 2 * arc / math.Pi * around
		if (rows+1)*min(rows/2/narrowing+1, around) <= maxSquares {
			break
		}
	}
	return level
}

// take moves the nearest patches within reach from unread to taken, each split to
// a size that is worth reading whole.
func (s *search) take(reach, width geo.Rank) {
	coarsest := s.coarsest(reach)
	most := min(max(commandEntries, s.density*density(min(width, reach))/2), 1024)
	// However crowded the origin, the ring of a later page takes only so many patches.
	most = max(most, s.density*density(s.query.After.Rank)/256)

	for s.taken = s.taken[:0]; s.edge() <= reach && len(s.taken) < maxPatches; {
		p := s.unread[len(s.unread)-1]
		s.unread = s.unread[:len(s.unread)-1]
		level, expected := p.cell.Level(), s.area(p.cell)*s.density
		switch {
		case p.outside:
			s.climb(p.cell)
			continue
		case level < coarsest,
			level == cellLevel && expected > most,
			level > cellLevel && level < blockLevel && expected > most/4,
			level > blockLevel && level < geo.MaxLevel && expected > most/2:
			s.split(p.cell, p.overflows)
			continue
		case level == blockLevel && expected > runEntries*3/4:
			// To wait for the run to say that there is a crowd would take another round trip.
			s.split(p.cell, 0)
			p.divided = true
		}
		p.first, p.last = p.cell.First().Bits(), p.cell.Last().Bits()
		s.taken = append(s.taken, p)
	}
	slices.SortFunc(s.taken, func(a, b patch) int {
		return cmp.Or(cmp.Compare(a.source(), b.source()), cmp.Compare(a.first, b.first))
	})
}

// stretch is patches that share a command.
type stretch struct {
	patches []patch
	area    density
	// limit, unless it is negative, keeps a crowd that was not foreseen from being read whole.
	limit int
}

// shares reports whether one command can read both a patch and the next, and nothing else.
func (p *patch) shares(next *patch) bool {
	return p.source() == next.source() && p.key() == next.key() && (p.source() == fromRuns || p.last+1 == next.first)
}

func (s *search) stretches(dst []stretch) []stretch {
	for rest := s.taken; len(rest) > 0; {
		n, from := 1, rest[0].source()
		for n < len(rest) && rest[n-1].shares(&rest[n]) {
			n++
		}
		st, overflows, indivisible := stretch{patches: rest[:n]}, uint8(0), from == fromRuns
		for _, p := range st.patches {
			st.area += s.area(p.cell)
			overflows, indivisible = max(overflows, p.overflows), indivisible || p.cell.Level() == geo.MaxLevel
		}
		switch {
		case indivisible:
			st.limit = -1
		case from == fromDirectory:
			st.limit = 96
		default:
			st.limit = int(min(3*st.area*s.density, 1<<14)+48) << overflows
		}
		dst, rest = append(dst, st), rest[n:]
	}
	return dst
}
