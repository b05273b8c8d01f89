package audit

import "math"

// trained is the strongest estimator here against the cloak. The stalker runs
// the same software with a secret of their own, and learns from people whose
// homes they know how much to trust each published point and each clue. The
// guess is a weighted mean of the points, plus one of the clues' offsets.
type trained struct{ points, clues *network }

// vote is a point or an offset, and what decides its weight.
type vote struct {
	value    vec
	features features
}

// evidence is one dossier, as the estimator sees it.
type evidence struct{ points, clues []vote }

// lesson is evidence about a known home.
type lesson struct {
	evidence
	home vec
}

// pointVotes describes sightings. Lengths are in units of size, the cloak's cell.
func pointVotes(sightings []sighting, size float64) []vote {
	night, early := centroid(sightings, byFlicker), centroid(sightings, byEarliness)
	var atNight, busiest float64
	for _, s := range sightings {
		atNight, busiest = atNight+min(s.nights, 1), max(busiest, s.trips)
	}
	votes := make([]vote, len(sightings))
	for i, s := range sightings {
		var crowd float64
		for _, other := range sightings {
			crowd += closeness(s.at-other.at, size)
		}
		minute := s.minutes / max(s.fixes, 1)
		votes[i] = vote{s.at, features{
			min(s.nights, 1), math.Log1p(s.nights) / 3, math.Sqrt(s.nights / nightsWatched), math.Log(atNight),
			min(s.fixes, 1), math.Log1p(s.fixes) / 3, s.trips / max(busiest, 1), minute / 5, s.earliest / 5,
			(s.at - night).length() / size, (s.at - early).length() / size, math.Log(crowd),
		}}
	}
	return votes
}

func clueVotes(clues []clue, sightings []sighting, size float64) []vote {
	home, mean := centroid(sightings, byEarliness), meanOffset(clues)
	votes := make([]vote, len(clues))
	for i, c := range clues {
		var crowd, wider, nearer float64
		away := (c.place - home).length()
		for _, other := range clues {
			crowd += closeness(c.place-other.place, size)
			wider += closeness(c.place-other.place, 5*size)
			if (other.place - home).length() < away {
				nearer++
			}
		}
		var same sighting
		for _, s := range sightings {
			if s.at == c.at {
				same = s
			}
		}
		offset := c.place - c.at
		votes[i] = vote{offset, features{
			math.Log1p(away / size), closeness(c.place-home, size), closeness(c.place-home, 8*size), closeness(c.at-home, size),
			math.Log(crowd), math.Log(wider), math.Log1p(nearer), math.Log(c.fixes),
			math.Log1p(same.nights) / 3, math.Log1p(same.fixes) / 3, offset.length() / size, (offset - mean).length() / size,
		}}
	}
	return votes
}

func closeness(step vec, size float64) float64 { return 1 / (1 + step.dot(step)/(size*size)) }

// ballot is one weighted mean, kept so that its error can be traced back.
type ballot struct {
	shares []float64
	units  [][hidden]float64
	mean   vec
}

// count takes the mean of the votes. An abstention is a vote for zero.
func (b *ballot) count(n *network, votes []vote, abstention float64) vec {
	b.shares, b.units, b.mean = b.shares[:0], b.units[:0], 0
	total := abstention
	for i := range votes {
		b.units = append(b.units, [hidden]float64{})
		w := math.Exp(max(-50, min(50, n.score(&votes[i].features, &b.units[i]))))
		b.shares, total = append(b.shares, w), total+w
	}
	for i := range votes {
		b.shares[i] /= total
		b.mean += votes[i].value.times(b.shares[i])
	}
	return b.mean
}

func (b *ballot) blame(n *network, votes []vote, slope vec) {
	for i := range votes {
		n.blame(&votes[i].features, &b.units[i], b.shares[i]*slope.dot(votes[i].value-b.mean))
	}
}

// desk is the memory that one goroutine needs to guess.
type desk struct{ points, clues ballot }

// guess lets the clues abstain, so that it can learn to trust them only in part.
func (t *trained) guess(e evidence, d *desk) vec {
	return d.points.count(t.points, e.points, 0) + d.clues.count(t.clues, e.clues, 1)
}

// train minimises the mean distance from guess to home.
func train(lessons []lesson, d dice) *trained {
	const epochs, batch, rate = 10, 32, 0.02
	t, work := &trained{newNetwork(d), newNetwork(d)}, &desk{}
	total := epochs * len(lessons)
	for n := 1; n <= total; n++ {
		l := &lessons[d.IntN(len(lessons))]
		miss := t.guess(l.evidence, work) - l.home
		slope := miss.times(1 / (miss.length() + 1))
		work.points.blame(t.points, l.points, slope)
		work.clues.blame(t.clues, l.clues, slope)
		if n%batch == 0 {
			now := rate * (1 - float64(n)/float64(total))
			t.points.step(now)
			t.clues.step(now)
		}
	}
	return t
}
