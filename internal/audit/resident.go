package audit

import (
	"math"

	"nearby/internal/geo"
)

// latitudes are where simulated people live.
var latitudes = [...]geo.Degrees{0, 40, 70}

// fixErrors is how far off a phone's fix is on each axis, and how often.
var fixErrors = [...]struct{ sigma, share float64 }{{10, 0.80}, {30, 0.15}, {100, 0.05}}

const (
	// A phone's errors are all multiplied by a number in this range.
	bestPhone, worstPhone = 0.5, 2.0

	nightsWatched = 365
	// stride is a minute's walk in metres. A phone sends a fix a minute.
	stride = 80
	// repeats is how many times the stalker watches each regular walk.
	repeats = 8
)

// resident is a simulated person. The home is not at the frame's origin, so an
// estimator gains nothing by guessing zero.
type resident struct {
	dice
	frame frame
	home  vec
	phone float64
}

// newResident houses person n at each latitude in turn, and at any longitude.
func newResident(seed uint64, use stream, n int) *resident {
	d := newDice(seed, use, n)
	lat := latitudes[n%len(latitudes)] + geo.Degrees(d.between(-0.25, 0.25))
	return &resident{
		dice:  d,
		frame: frame{geo.Wrap(lat, geo.Degrees(d.between(-180, 180)))},
		home:  d.inDisc(3000),
		phone: d.between(bestPhone, worstPhone),
	}
}

// fix returns what the phone reports from a place.
func (r *resident) fix(at vec) vec {
	roll, kind := r.Float64(), 0
	for ; kind < len(fixErrors)-1 && roll >= fixErrors[kind].share; kind++ {
		roll -= fixErrors[kind].share
	}
	return at + r.gaussian(fixErrors[kind].sigma*r.phone)
}

// habit is what the stalker watches a person do, besides sleep at home.
type habit int

const (
	staysHome habit = iota
	sixWalks
	hundredWalks
	straightRides
	twoAccounts
	habits
)

func (h habit) travels() bool { return h != staysHome && h != twoAccounts }

// knowledge is which of a person's true positions the stalker knows.
type knowledge int

const (
	nothing knowledge = iota
	farPlaces
	nearPlaces
	commute
	knowledges
)

// trip is a fix a minute, from leaving home.
type trip []vec

// meeting is a place where the stalker knows the person to be, and the fix sent from it.
type meeting struct{ place, fix vec }

// year is every fix that a person's phone sends. Each scheme is given the same ones.
type year struct {
	nights   []vec
	trips    [habits][]trip
	meetings [knowledges][]meeting
}

func (r *resident) live() *year {
	y := &year{nights: make([]vec, nightsWatched)}
	for i := range y.nights {
		y.nights[i] = r.fix(r.home)
	}
	y.trips[sixWalks], y.trips[hundredWalks] = r.walks(6, repeats), r.walks(100, 1)
	y.trips[straightRides] = r.rides()
	y.meetings[farPlaces], y.meetings[nearPlaces] = r.places(3000, 15_000), r.places(300, 2000)
	y.meetings[commute] = r.commute()
	return y
}

// walks are straight, and 300 to 1,000 m long.
func (r *resident) walks(routes, times int) []trip {
	trips := make([]trip, 0, routes*times)
	for range routes {
		way, minutes := r.direction(), int(math.Round(r.between(300, 1000)/stride))
		for range times {
			t, late := make(trip, minutes), r.Float64()
			for minute := range t {
				t[minute] = r.fix(r.home + way.times((float64(minute)+late)*stride))
			}
			trips = append(trips, t)
		}
	}
	return trips
}

// rides are dead straight and steady, which suits a stalker who traces them back.
func (r *resident) rides() []trip {
	const count, minutes = 20, 15
	trips := make([]trip, count)
	for i := range trips {
		way, speed := r.direction(), r.between(300, 500)
		for minute := range minutes {
			trips[i] = append(trips[i], r.fix(r.home+way.times((float64(minute)+0.5)*speed)))
		}
	}
	return trips
}

func (r *resident) places(nearest, farthest float64) []meeting {
	meetings := make([]meeting, 10)
	for i := range meetings {
		place := r.home + r.direction().times(r.between(nearest, farthest))
		meetings[i] = meeting{place, r.fix(place)}
	}
	return meetings
}

// commute is a 10 km line from a station 1 km from home, with a fix each 100 m. It
// does not point back at the home, or the route alone would give the home away.
func (r *resident) commute() []meeting {
	out := r.direction()
	station, way := r.home+out.times(1000), out*heading(r.between(-math.Pi/2, math.Pi/2))
	meetings := make([]meeting, 100)
	for i := range meetings {
		place := station + way.times(float64(i)*100)
		meetings[i] = meeting{place, r.fix(place)}
	}
	return meetings
}
