package valkey

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"nearby/internal/geo"
	"nearby/internal/presence"
	"nearby/internal/privacy"
	"nearby/internal/spatial"
)

// search is the reusable state of one Nearest. It reads ring after ring around the
// origin, each as wide as should fill the page, so the first is usually the last.
type search struct {
	set     *Set
	query   presence.Query
	spatial spatial.Query
	space   spaceAlias
	origin  geo.Origin
	page    spatial.Page
	// found is how many the page holds, and matched how many entries could have been on it.
	found, matched int

	// unread covers all that is still to be read, with the nearest last.
	unread  []patch
	taken   []patch
	density density
	// commands is one round trip, and words the arguments in it.
	commands []command
	words    []string
	// candidates have been read, and not yet judged.
	candidates []candidate
	// leaving holds the entries of those who were read in the middle of a move.
	leaving []string

	batch   []spatial.Entry
	lookups []lookup
	// admitted holds the profiles of those on the page who have one.
	admitted []lookup
	scratch  [entrySize]byte
}

type candidate struct {
	rank  geo.Rank
	at    geo.Hash
	entry string
}

var searches = sync.Pool{New: func() any { return new(search) }}

// Nearest implements presence.Set.
func (s *Set) Nearest(ctx context.Context, q presence.Query, dst []presence.Hit) ([]presence.Hit, error) {
	run := searches.Get().(*search)
	defer run.release()
	run.set, run.query, run.spatial = s, q, q.Spatial()
	run.space, run.origin = s.spaceAlias(q.Space), geo.NewOrigin(q.Origin)
	run.page.Reset(run.spatial)
	run.density = s.hints.get(run.space, &run.origin)
	if err := run.fill(ctx); err != nil {
		return dst, err
	}

	hits, covered := run.page.Hits(), min(run.spatial.Within, 1)
	for _, found := range hits {
		hit := presence.Hit{ID: found.ID, At: privacy.RestoreCloaked(found.At), Rank: found.Rank}
		if found.Stamp > 0 {
			profile := run.admitted[found.Stamp-1].profile
			if hit.Card = profile.Card; q.Identities {
				hit.Identity = profile.Identity
			}
		}
		dst = append(dst, hit)
	}
	if len(hits) == q.Limit {
		covered = hits[len(hits)-1].Rank
	}
	if q.After == (spatial.Position{}) && q.Tags.IsZero() && covered > 0 {
		s.hints.learn(run.space, &run.origin, density(max(len(hits), 1))/density(covered))
	}
	return dst, nil
}

func (s *search) release() {
	clear(s.candidates[:cap(s.candidates)])
	s.found, s.matched, s.leaving = 0, 0, nil
	s.unread, s.candidates, s.admitted = s.unread[:0], s.candidates[:0], s.admitted[:0]
	if cap(s.candidates) <= 4096 {
		searches.Put(s)
	}
}

// wanted is how many to aim for, so that chance seldom leaves the page short.
func (s *search) wanted() density {
	need := float64(s.query.Limit - s.found)
	return density(need + 1.5*math.Sqrt(need) + 2)
}

func (s *search) fill(ctx context.Context) error {
	width := geo.Rank(s.wanted() / s.density)
	reach := s.query.After.Rank + width
	s.begin(min(reach, s.spatial.Within))
	for len(s.unread) > 0 && s.found < s.query.Limit {
		crowded, err := s.read(ctx, min(reach, s.spatial.Within), width)
		before := s.matched
		if err == nil {
			err = s.judge(ctx)
		}
		switch {
		case err != nil:
			return err
		case crowded:
			width = min(width, geo.Rank(s.wanted()/s.density))
		case s.edge() <= reach:
			continue // the ring is not finished
		default:
			width *= geo.Rank(max(1, 2*s.wanted()/density(s.matched-before+1)))
		}
		reach = max(s.edge(), s.query.After.Rank) + width
	}
	return nil
}

// edge returns the rank below which everything has been read.
func (s *search) edge() geo.Rank {
	if len(s.unread) == 0 {
		return geo.Rank(math.Inf(1))
	}
	return s.unread[len(s.unread)-1].best
}

func (s *search) propose(entry string, at geo.Hash) {
	if rank := s.origin.Rank(at); rank >= s.query.After.Rank && rank <= s.spatial.Within {
		s.candidates = append(s.candidates, candidate{rank, at, entry})
	}
}

// locate proposes those who are leaving at the points that their records give.
func (s *search) locate(ctx context.Context) error {
	if len(s.leaving) == 0 {
		return nil
	}
	aliases, reads := make([]alias, len(s.leaving)), make([]command, len(s.leaving))
	revisions := make([]uint64, len(s.leaving))
	for i, entry := range s.leaving {
		id, revision, _, _ := s.set.openEntry(entry, &s.scratch) // nobody has the id of one that does not open
		aliases[i], revisions[i] = aliasOf(s.set.aliases, id), revision
		reads[i] = s.set.fetch(aliases[i])
	}
	results, err := s.set.client.do(ctx, reads...)
	for i := range results {
		r := s.set.open(aliases[i], textOf(&results[i]))
		// The entry is what gets judged, so the point must be of the same revision: an older one may be finer.
		if r.Listed && r.Profile.Revision == revisions[i] && r.Space == s.query.Space && !expired(r.Expires.UnixMilli(), s.query.Now) {
			s.propose(s.leaving[i], r.At.Hash())
		}
	}
	s.leaving = nil
	return err
}

// judge offers the page, nearest first, the candidates that nothing unread can
// beat. So it opens few entries, and asks for few profiles, beyond those it returns.
func (s *search) judge(ctx context.Context) error {
	edge, all, split := s.edge(), s.candidates, len(s.candidates)
	for i := split - 1; i >= 0; i-- {
		if all[i].rank < edge {
			split--
			all[i], all[split] = all[split], all[i]
		}
	}
	sure := all[split:]
	s.candidates = all[:split]
	slices.SortFunc(sure, func(a, b candidate) int { return cmp.Compare(a.rank, b.rank) })

	for spare := 0; len(sure) > 0 && s.found < s.query.Limit; spare = min(4*spare+8, 1024) {
		s.batch, s.lookups = s.batch[:0], s.lookups[:0]
		// A batch never ends between two at one distance, which their ids must order.
		for last := geo.Rank(-1); len(sure) > 0 && (len(s.batch) < s.query.Limit-s.found+spare || sure[0].rank == last); sure = sure[1:] {
			last = sure[0].rank
			id, revision, mask, ok := s.set.openEntry(sure[0].entry, &s.scratch)
			if ok && s.spatial.Need.MayMatch(mask) && s.query.AdmitsID(&id) {
				s.batch = append(s.batch, spatial.Entry{At: sure[0].at, ID: id, Mask: mask})
				s.lookups = append(s.lookups, lookup{id: id, revision: revision})
			}
		}
		if err := s.offer(ctx); err != nil {
			return err
		}
	}
	return nil
}

// offer gives the page those of the batch whose current profiles admit them.
func (s *search) offer(ctx context.Context) error {
	if err := s.set.profiles.answer(ctx, s.lookups, s.query.Identities); err != nil {
		return err
	}
	kept := s.batch[:0]
	for i, e := range s.batch {
		l := &s.lookups[i]
		if !l.current || !s.query.AdmitsProfile(cmp.Or(l.profile, &emptyProfile)) {
			continue
		}
		if l.profile != nil {
			s.admitted = append(s.admitted, *l)
			e.Stamp = uint32(len(s.admitted))
		}
		kept = append(kept, e)
	}
	s.page.Offer(kept)
	s.found, s.matched = len(s.page.Hits()), s.matched+len(kept)
	return nil
}

var emptyProfile presence.Profile
