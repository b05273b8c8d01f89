package valkey

import (
	"context"
	"math"
	"slices"
	"strconv"

	driver "github.com/valkey-io/valkey-go"

	"nearby/internal/geo"
)

func (s *search) command(st *stretch) command {
	p, last := &st.patches[0], st.patches[len(st.patches)-1].last
	from := cellAt(s.space, p.first)
	switch {
	case p.source() == fromDirectory:
		return st.ranged(s.set.buckets[from.region()].directory, from.listing(), cellAt(s.space, last).listing())
	case p.source() == fromCrowd:
		// No version is all ones.
		high := order.AppendUint32(order.AppendUint64(appendPoint(make([]byte, 0, versionEnd), last), math.MaxUint64), math.MaxUint32)
		return st.ranged(crowdKey(s.set.cellKey(from)), string(appendPoint(make([]byte, 0, pointEnd), p.first)), string(high))
	case p.cell.Level() == cellLevel:
		return plain("HVALS", s.set.cellKey(from))
	}
	start := len(s.words)
	s.words = append(s.words, s.set.cellKey(from))
	for _, p := range st.patches {
		s.words = append(s.words, fields[blockOf(p.first):blockOf(p.last)+1]...)
	}
	return plain("HMGET", s.words[start:]...)
}

func (st *stretch) ranged(key, low, high string) command {
	return plain("ZRANGE", key, "["+low, "["+high, "BYLEX", "LIMIT", "0", strconv.Itoa(st.limit))
}

// read makes one round trip for the patches within reach, and updates the density
// from what it finds. Crowded says that some held too much, and must be read in parts.
func (s *search) read(ctx context.Context, reach, width geo.Rank) (crowded bool, err error) {
	s.take(reach, width)
	stretches := s.stretches(make([]stretch, 0, 16))
	s.commands, s.words = s.commands[:0], s.words[:0]
	for i := range stretches {
		s.commands = append(s.commands, s.command(&stretches[i]))
	}
	results, err := s.set.client.do(ctx, s.commands...)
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
		case st.patches[0].source() == fromDirectory:
			s.noteCells(members)
		default:
			// A divided block's area is counted with its crowd.
			if entries += density(s.noteEntries(st, members)); !st.patches[0].divided {
				covered += st.area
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
	reached, deeper := last, uint8(0)
	if text, _ := lastRead.ToString(); len(text) == entrySize {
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

func (s *search) noteEntries(st *stretch, members []driver.ValkeyMessage) (count int) {
	now, inCell := s.query.Now.UnixMilli(), st.patches[0].first
	for i := range members {
		if members[i].IsNil() {
			continue
		}
		rest, _ := members[i].ToString()
		for count += len(rest) / entrySize; len(rest) >= entrySize; rest = rest[entrySize:] {
			switch entry := rest[:entrySize]; {
			case expiryOf(entry) <= now:
			case entry[sealedEnd] == 0:
				s.propose(entry, geo.HashFromBits(pointOf(entry, inCell)))
			default:
				s.leaving = append(s.leaving, entry)
			}
		}
		if rest != "" {
			s.noteCrowd(st, inCell>>cellShift<<cellShift|uint64(rest[0])%uint64(len(fields))<<blockShift)
		}
	}
	return count
}

// noteCrowd sees to it that a block's crowd is read.
func (s *search) noteCrowd(st *stretch, block uint64) {
	if !slices.ContainsFunc(st.patches, func(p patch) bool { return p.divided && p.first == block }) {
		s.split(geo.HashFromBits(block).Cell(blockLevel), 0)
	}
}
