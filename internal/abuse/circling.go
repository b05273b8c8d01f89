package abuse

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"nearby/internal/person"
)

const (
	// A sighting can make a ring for someone who had none, so their rate bounds a node's memory.
	sightingsPerSecond = 200
	sightingsBurst     = 20_000

	ringUnit = 100
	// An account is circling once it has found the person after this many hops.
	leastSightings = 2
	// mostLean is the longest mean direction of sightings that surround someone:
	// it is 0 when they come from all sides alike, and 1 when from one.
	mostLean = 0.5
)

// sightings holds, for each person found, the searches that found them just after a hop.
type sightings map[person.ID][]sighting

type sighting struct {
	by          person.ID
	north, east int16
}

func (m *Monitor) sight(seen *sightings, e *event, people []found, now time.Time) {
	if !m.sightingBudget.AllowN(now, len(people)) {
		m.lostSights.Add(float64(len(people)))
		return
	}
	if *seen == nil {
		*seen = sightings{}
	}
	for _, p := range people {
		north, east := p.at.Point().Toward(e.from.Point())
		sin, cos := math.Sincos(math.Atan2(float64(east), float64(north)))
		(*seen)[p.id] = append((*seen)[p.id], sighting{e.id, int16(cos * ringUnit), int16(sin * ringUnit)})
	}
}

// add gives a new account the place of the one with the fewest sightings.
func (r *ring) add(s sighting) {
	at := slices.IndexFunc(r.watchers[:], func(w watcher) bool { return w.id == s.by })
	if at < 0 {
		at = 0
		for i, w := range r.watchers {
			if w.sightings < r.watchers[at].sightings {
				at = i
			}
		}
		r.watchers[at] = watcher{id: s.by}
	}
	r.watchers[at].sightings = min(r.watchers[at].sightings, math.MaxUint8-1) + 1
	if r.sightings < math.MaxUint8 {
		r.north, r.east, r.sightings = r.north+s.north, r.east+s.east, r.sightings+1
	}
}

func (r *ring) lean() float64 {
	return math.Hypot(float64(r.north), float64(r.east)) / ringUnit / float64(r.sightings)
}

func (r *ring) accounts() (ids []person.ID) {
	for _, w := range r.watchers {
		if w.sightings >= leastSightings {
			ids = append(ids, w.id)
		}
	}
	return ids
}

// circle is a person and their ring.
type circle struct {
	target person.ID
	ring
	// hops is 1 if the person hops about too, as the other accounts of a ring do.
	hops int
}

// encircle adds sightings to rings, and raises a signal for each account of a ring that closes.
func (m *Monitor) encircle(ctx context.Context, seen sightings, at time.Time) error {
	if len(seen) == 0 {
		return nil
	}
	now, limit := secondOf(at), m.deps.Config.Circling
	targets := slices.SortedFunc(maps.Keys(seen), person.ID.Compare)
	circles := make([]circle, len(targets))
	err := m.deps.States.Update(ctx, targets, at, func(i int, s *State) {
		if s.prune(now); s.ring.until == 0 {
			s.ring.until = now + seconds(limit.Window)
			s.keep(s.ring.until)
		}
		for _, one := range seen[targets[i]] {
			s.ring.add(one)
		}
		circles[i] = circle{targets[i], s.ring, min(1, int(s.probes.events))}
	})
	if err != nil {
		return err
	}
	circles = slices.DeleteFunc(circles, func(c circle) bool { return c.lean() > mostLean || len(c.accounts()) < limit.Count })
	// A ring holds bystanders too. The likeliest target is the one seen most often, and most evenly.
	slices.SortStableFunc(circles, func(a, b circle) int {
		return cmp.Or(cmp.Compare(a.hops, b.hops), cmp.Compare(b.sightings, a.sightings), cmp.Compare(a.lean(), b.lean()))
	})
	accused := map[person.ID]bool{}
	for _, c := range circles {
		ids := slices.DeleteFunc(c.accounts(), func(id person.ID) bool { return accused[id] })
		if err := m.accuse(ctx, ids, &c, at); err != nil {
			return err
		}
		for _, id := range ids {
			accused[id] = true
		}
	}
	return nil
}

func (m *Monitor) accuse(ctx context.Context, ids []person.ID, c *circle, at time.Time) error {
	if len(ids) == 0 {
		return nil
	}
	evidence := circlingEvidence(&c.ring, m.deps.Config.Circling, secondOf(at))
	signals := make([][]Signal, len(ids))
	err := m.deps.States.Update(ctx, ids, at, func(i int, s *State) {
		signals[i] = nil
		// An account with no probes of its own has been erased since it was sighted.
		if s.prune(secondOf(at)); s.until != 0 {
			others := slices.DeleteFunc(c.accounts(), func(id person.ID) bool { return id == ids[i] })
			signals[i] = m.raise(nil, s, Signal{Person: ids[i], Kind: Circling, At: at, Evidence: evidence, Target: c.target, Others: others})
		}
	})
	if err == nil {
		m.post(slices.Concat(signals...))
	}
	return err
}
