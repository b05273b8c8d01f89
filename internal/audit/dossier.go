package audit

import (
	"math"
	"slices"
)

// sighting is one published point, and when the stalker saw it.
type sighting struct {
	at     vec
	nights float64
	// The rest count fixes on trips. Minutes run from leaving home.
	fixes, minutes, earliest, trips float64
	lastTrip                        int
}

// clue is a published point, and the mean of the true places it was seen from.
type clue struct {
	at, place vec
	fixes     float64
}

// dossier is all that a stalker learns of one person in a year. It assumes the
// worst: every published point exactly, and no fix dropped by the server.
type dossier struct {
	sightings [habits][]sighting
	// starts is where a habit's trips lead back to, on average.
	starts [habits]vec
	clues  [knowledges][]clue
	track  trip
}

// watch fills the dossier, reusing its memory.
func (d *dossier) watch(s scheme, r *resident, y *year) {
	publish := s.open(r)
	home := logbook{d.sightings[staysHome][:0], s.repeats}
	home.sleep(publish, y.nights)
	d.sightings[staysHome] = home.sightings
	for h := staysHome + 1; h < habits; h++ {
		book := logbook{append(d.sightings[h][:0], home.sightings...), s.repeats}
		if h == twoAccounts {
			book.sleep(s.open(r), y.nights)
		}
		d.starts[h] = 0
		for n, t := range y.trips[h] {
			d.track = d.track[:0]
			for _, fix := range t {
				d.track = append(d.track, publish(fix))
			}
			d.starts[h] += traceBack(d.track).times(1 / float64(len(y.trips[h])))
			// A ride's points are too far from home to say anything one by one.
			if h != straightRides {
				book.follow(n+1, d.track)
			}
		}
		d.sightings[h] = book.sightings
	}
	for k, meetings := range y.meetings {
		clues := d.clues[k][:0]
		for _, m := range meetings {
			at, i := publish(m.fix), -1
			if s.repeats {
				i = slices.IndexFunc(clues, func(c clue) bool { return c.at == at })
			}
			if i < 0 {
				i, clues = len(clues), append(clues, clue{at: at})
			}
			clues[i].fixes++
			clues[i].place += (m.place - clues[i].place).times(1 / clues[i].fixes)
		}
		d.clues[k] = clues
	}
}

type logbook struct {
	sightings []sighting
	repeats   bool
}

func (l *logbook) entry(at vec) *sighting {
	if l.repeats {
		for i := range l.sightings {
			if l.sightings[i].at == at {
				return &l.sightings[i]
			}
		}
	}
	l.sightings = append(l.sightings, sighting{at: at})
	return &l.sightings[len(l.sightings)-1]
}

func (l *logbook) sleep(publish publisher, nights []vec) {
	for _, fix := range nights {
		l.entry(publish(fix)).nights++
	}
}

func (l *logbook) follow(number int, published trip) {
	for i, at := range published {
		s, minute := l.entry(at), float64(i)
		if s.fixes == 0 || minute < s.earliest {
			s.earliest = minute
		}
		s.fixes++
		s.minutes += minute
		if s.lastTrip != number {
			s.trips, s.lastTrip = s.trips+1, number
		}
	}
}

// traceBack fits steady motion to a trip by least squares, and returns where that began.
func traceBack(t trip) vec {
	n := float64(len(t))
	var mean, velocity vec
	for i, at := range t {
		mean += at.times(1 / n)
		velocity += at.times((float64(i) + 0.5 - n/2) * 12 / (n * (n*n - 1)))
	}
	return mean - velocity.times(n/2)
}

func centroid(sightings []sighting, weight func(*sighting) float64) vec {
	var sum vec
	var total float64
	for i := range sightings {
		w := weight(&sightings[i])
		sum, total = sum+sightings[i].at.times(w), total+w
	}
	return sum.times(1 / total)
}

func byNights(s *sighting) float64 { return s.nights }

// byFlicker favours rare points, whose own offsets are as telling as a common one's.
func byFlicker(s *sighting) float64 { return math.Sqrt(math.Sqrt(s.nights)) }

// byEarliness also counts the points of trips, the more the sooner after leaving home.
func byEarliness(s *sighting) float64 {
	if s.fixes == 0 {
		return byFlicker(s)
	}
	return byFlicker(s) + 2/(1+s.minutes/s.fixes)
}

// meanOffset returns the mean step from a published point to the truth.
func meanOffset(clues []clue) vec {
	var sum vec
	for _, c := range clues {
		sum += c.place - c.at
	}
	return sum.times(1 / float64(len(clues)))
}
