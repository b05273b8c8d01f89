package valkey

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	driver "github.com/valkey-io/valkey-go"

	"nearby/internal/geo"
)

const (
	// maxSquares is the most cells, or parts of the directory, that a search tries on the chance.
	maxSquares = 24
	// maxPatches is the most that one round trip reads.
	maxPatches = 96
	// patchEntries is the most entries that a patch should hold. Smaller patches fit
	// the circle better, but a command costs as much as a dozen entries.
	patchEntries = 20
)

// patch is a square of the globe that a search has yet to read. One coarser than a
// cell is read from the directory, and any other from its cell.
type patch struct {
	best geo.Rank
	cell geo.Cell
	// overflows counts the reads around it that were cut short.
	overflows int
	// first and last are the geohashes at its ends, once it is taken.
	first, last uint64
}

func (p *patch) coarse() bool { return p.cell.Level() < cellLevel }

// key numbers the sorted set that holds the patch.
func (p *patch) key() uint64 {
	if p.coarse() {
		return 1<<63 | p.first>>(2*(geo.MaxLevel-regionLevel))
	}
	return p.first >> cellShift
}

// area returns a cell's share of the globe, near enough.
func area(c geo.Cell) density {
	side := math.Ldexp(1, -c.Level())
	middle := float64(c.First().Point().Lat())*(math.Pi/180) + side*math.Pi/2
	return density(side * side * math.Cos(middle) * math.Pi / 2)
}

// consider adds a patch to those unread, if it could hold someone for the page.
func (s *search) consider(c geo.Cell, overflows int) {
	best, ok := s.page.Wants(c)
	if !ok {
		return
	}
	at := len(s.unread)
	if at > 0 && s.unread[at-1].best < best {
		at, _ = slices.BinarySearchFunc(s.unread, best, func(p patch, best geo.Rank) int { return cmp.Compare(best, p.best) })
	}
	s.unread = slices.Insert(s.unread, at, patch{best: best, cell: c, overflows: overflows})
}

func (s *search) split(c geo.Cell, overflows int) {
	for quadrant := range 4 {
		s.consider(c.Child(quadrant), overflows)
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
// a size that is worth one command.
func (s *search) take(reach, width geo.Rank) {
	coarsest := s.coarsest(reach)
	most := min(max(patchEntries, s.density*density(min(width, reach))/2), 1024)

	for s.taken = s.taken[:0]; s.edge() <= reach && len(s.taken) < maxPatches; {
		p := s.unread[len(s.unread)-1]
		s.unread = s.unread[:len(s.unread)-1]
		var tooLarge bool
		if level := p.cell.Level(); p.coarse() {
			tooLarge = level < coarsest
		} else {
			tooLarge = level < geo.MaxLevel && area(p.cell)*s.density > most
		}
		if tooLarge {
			s.split(p.cell, p.overflows)
			continue
		}
		p.first, p.last = p.cell.First().Bits(), p.cell.Last().Bits()
		s.taken = append(s.taken, p)
	}
	slices.SortFunc(s.taken, func(a, b patch) int { return cmp.Compare(a.first, b.first) })
}

// stretch is patches that follow one another in one sorted set, and share a command.
type stretch struct {
	patches []patch
	area    density
	// limit, unless it is negative, keeps a crowd that was not foreseen from being read whole.
	limit int
}

func (s *search) stretches(dst []stretch) []stretch {
	for rest := s.taken; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].first == rest[n-1].last+1 && rest[n].key() == rest[0].key() {
			n++
		}
		st, overflows, indivisible := stretch{patches: rest[:n]}, 0, false
		for _, p := range st.patches {
			st.area, overflows = st.area+area(p.cell), max(overflows, p.overflows)
			indivisible = indivisible || p.cell.Level() == geo.MaxLevel
		}
		switch {
		case indivisible:
			st.limit = -1
		case rest[0].coarse():
			st.limit = 96
		default:
			st.limit = int(min(3*st.area*s.density, 1<<14)+48) << overflows
		}
		dst, rest = append(dst, st), rest[n:]
	}
	return dst
}

func (s *search) command(st *stretch) command {
	first, last := st.patches[0].first, st.patches[len(st.patches)-1].last
	from, limit := cellAt(s.space, first), strconv.Itoa(st.limit)
	if st.patches[0].coarse() {
		low, high := "["+from.listing(), "["+cellAt(s.space, last).listing()
		return plain("ZRANGE", s.set.buckets[from.region()].directory, low, high, "BYLEX", "LIMIT", "0", limit)
	}
	// No placement and version are all ones, so the high bound is past any entry at its point.
	b := append(make([]byte, 0, 2+pointEnd+versionEnd), '[')
	b = append(appendPoint(append(appendPoint(b, first), '['), last), "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff"...)
	bounds := string(b)
	return plain("ZRANGE", s.set.cellKey(from), bounds[:1+pointEnd], bounds[1+pointEnd:], "BYLEX", "LIMIT", "0", limit)
}

// read makes one round trip for the patches within reach, and updates the density
// from what it finds. Crowded says that some held too much, and must be read in parts.
func (s *search) read(ctx context.Context, reach, width geo.Rank) (crowded bool, err error) {
	s.take(reach, width)
	stretches := s.stretches(make([]stretch, 0, 16))
	commands := make([]command, len(stretches))
	for i := range stretches {
		commands[i] = s.command(&stretches[i])
	}
	results, err := s.set.client.do(ctx, commands...)
	if err != nil {
		return false, err
	}
	var entries, covered, crowd density
	for i := range stretches {
		st := &stretches[i]
		members, err := results[i].ToArray()
		switch {
		case err != nil:
			return false, unavailable(err)
		case len(members) == st.limit:
			crowd = max(crowd, s.overflow(st, &members[len(members)-1]))
		case st.patches[0].coarse():
			s.noteCells(members)
		default:
			s.noteEntries(members, st.patches[0].first)
			entries, covered = entries+density(len(members)), covered+st.area
		}
	}
	if crowd > 0 {
		s.density = crowd
	} else if covered > 0 {
		s.density = (entries + 1) / covered
	}
	return crowd > 0, s.locate(ctx)
}

// overflow puts a stretch back in quarters, and returns the density of what was read of it.
func (s *search) overflow(st *stretch, lastRead *driver.ValkeyMessage) density {
	first, last := st.patches[0].first, st.patches[len(st.patches)-1].last
	reached, deeper := last, 0
	if text, _ := lastRead.ToString(); len(text) >= entrySize {
		reached, deeper = pointOf(text, first), 1
	} else if len(text) == listingSize {
		reached = parseListing(text).bits()
	}
	for _, p := range st.patches {
		s.split(p.cell, p.overflows+deeper)
	}
	return density(st.limit) / (st.area * max(density(reached-first)/density(last-first), 1.0/1024))
}

func (s *search) noteCells(listings []driver.ValkeyMessage) {
	for i := range listings {
		if text, _ := listings[i].ToString(); len(text) == listingSize {
			s.consider(geo.HashFromBits(parseListing(text).bits()).Cell(cellLevel), 0)
		}
	}
}

func (s *search) noteEntries(entries []driver.ValkeyMessage, inCell uint64) {
	for i := range entries {
		switch entry, _ := entries[i].ToString(); {
		case len(entry) < entrySize || expired(expiryOf(entry), s.query.Now):
		case len(entry) == entrySize:
			s.propose(entry, geo.HashFromBits(pointOf(entry, inCell)))
		default:
			s.leaving = append(s.leaving, entry)
		}
	}
}
