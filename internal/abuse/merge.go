package abuse

import (
	"context"
	"math/bits"
	"time"

	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/privacy"
)

// batch is one shard's events, grouped by person.
type batch struct {
	buffer
	ids []person.ID
	// first holds, for each of ids, the number of their first event, and next that
	// of the event after each. Numbers start at one.
	first []uint16
	next  [shardEvents + 1]uint16
	// slots finds a person's number in ids by open addressing.
	slots   [2 * shardEvents]uint16
	signals [shardEvents][]Signal
}

func (b *batch) group() {
	b.ids, b.first = b.ids[:0], b.first[:0]
	slots := b.slots[:2<<bits.Len(uint(len(b.events)-1))]
	clear(slots)
	for n := len(b.events); n > 0; n-- {
		id := b.events[n-1].id
		slot := int(id.Hash()>>32) & (len(slots) - 1)
		for slots[slot] != 0 && b.ids[slots[slot]-1] != id {
			slot = (slot + 1) & (len(slots) - 1)
		}
		if slots[slot] == 0 {
			b.ids, b.first = append(b.ids, id), append(b.first, 0)
			slots[slot] = uint16(len(b.ids))
		}
		first := &b.first[slots[slot]-1]
		b.next[n], *first = *first, uint16(n)
	}
}

// Merge adds the queued searches and mocked fixes to people's states. If it
// fails, the batch in hand is lost, and counted.
func (m *Monitor) Merge(ctx context.Context) error {
	m.merging.Lock()
	defer m.merging.Unlock()
	now := m.deps.Now()
	var seen sightings
	change := func(i int, s *State) { m.apply(i, s, now) }
	for i := range m.queue.shards {
		if err := m.mergeShard(ctx, &m.queue.shards[i], now, change, &seen); err != nil {
			return err
		}
	}
	return m.encircle(ctx, seen, now)
}

func (m *Monitor) mergeShard(ctx context.Context, shard *shard, now time.Time, change func(int, *State), seen *sightings) error {
	shard.merging.Lock()
	defer shard.merging.Unlock()
	b := &m.batch
	shard.swap(&b.buffer)
	defer b.wipe()
	if len(b.events) == 0 {
		return nil
	}
	b.group()
	signals := b.signals[:len(b.ids)]
	defer clear(signals)
	if err := m.deps.States.Update(ctx, b.ids, now, change); err != nil {
		m.lostEvents.Add(float64(len(b.events)))
		return err
	}
	for _, raised := range signals {
		m.post(raised)
	}
	for i := range b.events {
		if e := &b.events[i]; e.hop >= vagueHop {
			m.queue.heed(e.id, secondOf(now)) // the hop may have gone to another node
			m.sight(seen, e, b.found[e.first:][:e.count], now)
		}
	}
	return nil
}

// apply adds the events of the batch's i-th person to their state.
func (m *Monitor) apply(i int, s *State, at time.Time) {
	b, c, now := &m.batch, &m.deps.Config, secondOf(at)
	b.signals[i] = nil
	raise := func(kind Kind, evidence string) {
		b.signals[i] = m.raise(b.signals[i], s, Signal{Person: b.ids[i], Kind: kind, At: at, Evidence: evidence})
	}
	s.prune(now)
	for n := b.first[i]; n != 0; n = b.next[n] {
		e := &b.events[n-1]
		if e.mocked {
			met := s.mocked.add(1, 1, c.MockedFixes, now)
			if s.keep(s.mocked.until); met {
				raise(MockedFixes, mockedEvidence(s.mocked, c.MockedFixes, now))
				s.mocked = tally{}
			}
			continue
		}
		if s.seen.add(&e.seen, seconds(c.Scraping.Window), now) >= m.sampler.full {
			raise(Scraping, scrapingEvidence(s.seen.until, c.Scraping, now))
			s.seen = sketch{}
		}
		if e.hop = m.takeHop(s, e.from); e.hop != 0 {
			if e.hop == coarseHop && now < s.probes.until && s.probes.weight >= coarseExcused {
				e.hop = plainHop
			}
			met := s.probes.add(int(e.hop), int(plainHop), c.Probing, now)
			if s.keep(s.probes.until); met {
				raise(Probing, probingEvidence(s.probes, c.Probing, s.withdrewAt, now))
				s.probes = tally{}
			}
		}
	}
}

// takeHop returns the weight of the hop that led to where a search was made.
// Each hop counts for one search.
func (m *Monitor) takeHop(s *State, from privacy.Cloaked) marks {
	if s.until == 0 && !s.last.has(hopWeight) && !s.other.has(hopWeight) {
		return 0
	}
	var nearest *point
	least := geo.Antipode
	consider := func(p *point) {
		if p.has(hopWeight) {
			if d := distance(from, p.at); d <= m.physics.flicker(p) && d <= least {
				nearest, least = p, d
			}
		}
	}
	consider(&s.last)
	consider(&s.other)
	for i := range s.hops {
		consider(&s.hops[i])
	}
	if nearest == nil {
		return 0
	}
	weight := nearest.marks & hopWeight
	nearest.marks &^= hopWeight
	return weight
}
