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
	// A command costs as much as commandEntries in runs. So a patch is split only if it
	// should hold more, and one command reads across a gap that should hold fewer.
	commandEntries = 64
)

// patch is a square of the globe that a search has yet to read. One coarser than a
// cell is read from the directory, and any other from its cell.
type patch struct {
	best geo.Rank
	cell geo.Cell
	// overflows counts the reads around it that were cut short.
	overflows int
	// run limits a block to its run, once the rest of it has been split.
	run bool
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
func (s *search) consider(p patch) {
	var ok bool
	if p.best, ok = s.page.Wants(p.cell); !ok {
		return
	}
	at := len(s.unread)
	if at > 0 && s.unread[at-1].best < p.best {
		at, _ = slices.BinarySearchFunc(s.unread, p.best, func(other patch, best geo.Rank) int { return cmp.Compare(best, other.best) })
	}
	s.unread = slices.Insert(s.unread, at, p)
}

func (s *search) split(c geo.Cell, overflows int) {
	for quadrant := range 4 {
		s.consider(patch{cell: c.Child(quadrant), overflows: overflows})
	}
	if c.Level() == blockLevel {
		s.consider(patch{cell: c, run: true})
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
	most := min(max(commandEntries, s.density*density(min(width, reach))/2), 1024)

	for s.taken = s.taken[:0]; s.edge() <= reach && len(s.taken) < maxPatches; {
		p := s.unread[len(s.unread)-1]
		s.unread = s.unread[:len(s.unread)-1]
		var tooLarge bool
		if level := p.cell.Level(); p.coarse() {
			tooLarge = level < coarsest
		} else if !p.run && level < geo.MaxLevel {
			// What a block holds beyond its run is dearer to read.
			expected := area(p.cell) * s.density
			tooLarge = expected > most || level > blockLevel && expected > most/3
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

// stretch is patches that lie close in one sorted set, and share a command. What
// it reads between them may be read again, and the page keeps it once.
type stretch struct {
	patches []patch
	area    density
	// limit, unless it is negative, keeps a crowd that was not foreseen from being read whole.
	limit int
}

// bridges reports whether one command should read both a patch and the next.
func (s *search) bridges(p, next *patch) bool {
	if p.key() != next.key() || p.run || next.run {
		return false
	}
	gap := density(next.first-p.last-1) / density(p.last-p.first+1)
	return gap == 0 || !p.coarse() && p.cell.Level() <= blockLevel && gap*area(p.cell)*s.density < commandEntries
}

func (s *search) stretches(dst []stretch) []stretch {
	for rest := s.taken; len(rest) > 0; {
		n, p := 1, &rest[0]
		for n < len(rest) && s.bridges(&rest[n-1], &rest[n]) {
			n++
		}
		st := stretch{patches: rest[:n], area: area(p.cell) * density(rest[n-1].last-p.first+1) / density(p.last-p.first+1)}
		overflows, indivisible := 0, p.run
		for _, p := range st.patches {
			overflows, indivisible = max(overflows, p.overflows), indivisible || p.cell.Level() == geo.MaxLevel
		}
		switch {
		case indivisible:
			st.limit = -1
		case p.coarse():
			st.limit = 96
		default:
			st.limit = int(min(3*st.area*s.density, 1<<14)+48) << overflows
		}
		dst, rest = append(dst, st), rest[n:]
	}
	return dst
}

func (s *search) command(st *stretch) command {
	p, last := &st.patches[0], st.patches[len(st.patches)-1].last
	from, limit := cellAt(s.space, p.first), strconv.Itoa(st.limit)
	if p.coarse() {
		low, high := "["+from.listing(), "["+cellAt(s.space, last).listing()
		return plain("ZRANGE", s.set.buckets[from.region()].directory, low, high, "BYLEX", "LIMIT", "0", limit)
	}
	// Placement 1 lies between a run and the entries at its first point. No version is all ones.
	lowest, highest := uint64(0), uint64(math.MaxUint64)
	if p.run {
		last, highest = p.first, 1
	} else if p.cell.Level() > blockLevel {
		lowest = 1
	}
	b := order.AppendUint64(appendPoint(append(make([]byte, 0, 2+placementEnd+versionEnd), '['), p.first), lowest)
	bounds := string(order.AppendUint32(order.AppendUint64(appendPoint(append(b, '['), last), highest), math.MaxUint32))
	return plain("ZRANGE", s.set.cellKey(from), bounds[:len(b)], bounds[len(b):], "BYLEX", "LIMIT", "0", limit)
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
			if count := s.noteEntries(members, st.patches[0].first); !st.patches[0].run {
				entries, covered = entries+density(count), covered+st.area
			}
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
			s.consider(patch{cell: geo.HashFromBits(parseListing(text).bits()).Cell(cellLevel)})
		}
	}
}

func (s *search) noteEntries(members []driver.ValkeyMessage, inCell uint64) (count int) {
	now := s.query.Now.UnixMilli()
	for i := range members {
		member, _ := members[i].ToString()
		count += len(member) / entrySize
		for rest := member[len(member)%entrySize:]; rest != ""; rest = rest[entrySize:] {
			switch entry := rest[:entrySize]; {
			case expiryOf(entry) <= now:
			case entry[sealedEnd] == 0:
				s.propose(entry, geo.HashFromBits(pointOf(entry, inCell)))
			default:
				s.leaving = append(s.leaving, entry)
			}
		}
	}
	return count
}
