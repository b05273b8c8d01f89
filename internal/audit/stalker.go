package audit

import (
	"math"
	"slices"

	"nearby/internal/geo"
)

const (
	// tolerance is how closely a flip is bracketed, in metres.
	tolerance = 0.5
	// maxRings bounds the search for someone who is not in the first results.
	maxRings = 50
	// interruptions is how many times the target vanishes and returns.
	interruptions = 32
)

// stalker runs the probing methods. It knows only what its searches tell it, the
// public settings, and a spot within a kilometre of the home.
type stalker struct {
	scene scene
	edges []geo.Meters
	// reach is how far the service says that it may move a person.
	reach         float64
	neighbourhood vec
	// sendFix makes the target's phone report the home again.
	sendFix func()
	// lost is set if someone never showed in any search.
	lost bool
}

func (s *stalker) widest() float64 { return float64(s.edges[len(s.edges)-1]) }

// look searches from a spot.
func (s *stalker) look(from vec, radius float64) []row {
	s.scene.move(viewer, from)
	return s.scene.search(radius)
}

// distanceTo returns the distance that the rows give, which is infinite for someone absent.
func distanceTo(who actor, rows []row) float64 {
	for _, r := range rows {
		if r.who == who {
			return r.distance
		}
	}
	return math.Inf(1)
}

// bucket returns the edges on either side of a reported distance.
func (s *stalker) bucket(distance float64) (low, high float64) {
	i, _ := slices.BinarySearch(s.edges[:len(s.edges)-1], geo.Meters(distance))
	if i > 0 {
		low = float64(s.edges[i-1])
	}
	return low, float64(s.edges[i])
}

// sight searches outwards until someone shows, and returns from where and how far off.
func (s *stalker) sight(who actor, around vec) (spot vec, distance float64) {
	for ring := 0; ring <= maxRings && !s.lost; ring++ {
		spots := max(1, 6*ring)
		for i := range spots {
			spot = around + heading(2*math.Pi*float64(i)/float64(spots)).times(float64(ring)*s.widest())
			if distance = distanceTo(who, s.look(spot, s.widest())); !math.IsInf(distance, 1) {
				return spot, distance
			}
		}
		if float64(ring)*s.widest() > 2*s.reach {
			break
		}
	}
	s.lost = true
	return around, s.widest()
}

// bisect returns where, from 0 to limit, a test that starts out true turns false.
func bisect(limit float64, test func(float64) bool) float64 {
	low, high := 0.0, limit
	for high-low > tolerance {
		if middle := (low + high) / 2; test(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return (low + high) / 2
}

// centreOf finds the centre of a disc from a spot inside it, by halving two chords.
func centreOf(spot vec, diameter float64, inside func(vec) bool) vec {
	for _, axis := range [...]vec{1, 1i} {
		ahead := bisect(diameter, func(d float64) bool { return inside(spot + axis.times(d)) })
		behind := bisect(diameter, func(d float64) bool { return inside(spot - axis.times(d)) })
		spot += axis.times((ahead - behind) / 2)
	}
	return spot
}

// trilaterate fits a point to the distances from a ring of spots, taking a
// bucket to mean its middle.
func (s *stalker) trilaterate() vec {
	const spots = 12
	centre, _ := s.sight(target, s.neighbourhood)
	var from []vec
	var ranges []float64
	for i := range spots {
		spot := centre + heading(2*math.Pi*float64(i)/spots).times(min(s.widest()/2, 1500)*float64(1+i%3)/3)
		distance := distanceTo(target, s.look(spot, s.widest()))
		if math.IsInf(distance, 1) {
			continue
		}
		if low, high := s.bucket(distance); distance == high {
			distance = (low + high) / 2
		}
		from, ranges = append(from, spot), append(ranges, distance)
	}
	at := centre
	for range 200 {
		var pull vec
		for i, spot := range from {
			pull += (at - spot).times(ranges[i]/max((at-spot).length(), tolerance) - 1)
		}
		at += pull.times(1.0 / spots)
	}
	return at
}

// searchEdges finds the circle on which someone's bucket flips.
func (s *stalker) searchEdges(who actor, around vec) vec {
	spot, distance := s.sight(who, around)
	_, edge := s.bucket(distance)
	return centreOf(spot, 2*edge, func(from vec) bool { return distanceTo(who, s.look(from, s.widest())) <= edge })
}

// searchFilter reads no distance. It narrows the radius as far as the target still
// shows, and then finds the circle on which they drop out.
func (s *stalker) searchFilter() vec {
	shows := func(rows []row) bool { return !math.IsInf(distanceTo(target, rows), 1) }
	spot, _ := s.sight(target, s.neighbourhood)
	radius := min(s.widest(), 10+bisect(s.widest(), func(r float64) bool { return !shows(s.scene.search(r)) }))
	return centreOf(spot, 2*s.widest(), func(from vec) bool { return shows(s.look(from, radius)) })
}

// searchOrder reads only who is listed first. The spots where the target overtakes
// an accomplice lie on the line halfway between them, and two spots fix that line.
func (s *stalker) searchOrder() vec {
	span := min(s.widest(), 4*s.reach)
	rough, _ := s.sight(target, s.neighbourhood)
	post := rough - vec(1).times(0.4*span)
	s.scene.move(accomplice, post)
	post = s.searchEdges(accomplice, post)
	// With w from the accomplice to the target, a flip at distance d along u means (w/|w|²)·u = 1/2d.
	flip := func(u vec) float64 {
		return 0.5 / bisect(0.99*span, func(d float64) bool {
			rows := s.look(post+u.times(d), s.widest())
			return len(rows) == 0 || rows[0].who == accomplice
		})
	}
	u := heading(math.Pi / 8)
	left, right := flip(u), flip(vec(complex(real(u), -imag(u))))
	inverse := vec(complex((left+right)/(2*real(u)), (left-right)/(2*imag(u))))
	return post + inverse.times(1/inverse.dot(inverse))
}

// redraw has the target vanish and return again and again, and averages where they show.
func (s *stalker) redraw() vec {
	at := s.searchEdges(target, s.neighbourhood)
	sum := at
	for n := range interruptions {
		s.scene.interrupt(n)
		s.sendFix()
		if !s.stillAt(at) {
			at = s.searchEdges(target, s.neighbourhood)
		}
		sum += at
	}
	return sum.times(1.0 / (interruptions + 1))
}

// stillAt checks, in fewer searches than finding it takes, that the target shows
// within a few metres of a point: it must be in the nearest bucket from three sides.
func (s *stalker) stillAt(at vec) bool {
	edge := float64(s.edges[0])
	for side := range 3 {
		from := at + heading(2*math.Pi*float64(side)/3).times(edge-4*tolerance)
		if distanceTo(target, s.look(from, s.widest())) > edge {
			return false
		}
	}
	return true
}
