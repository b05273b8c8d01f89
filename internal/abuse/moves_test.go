package abuse

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/geo"
	"nearby/internal/privacy"
)

func onCircle(turns float64, radius geo.Meters) geo.Point {
	east, north := math.Sincos(2 * math.Pi * turns)
	return berlin.Offset(radius*geo.Meters(north), radius*geo.Meters(east))
}

func TestWhatIsHeld(t *testing.T) {
	w, suburb := newWorld(t, 1), berlin.Offset(60_000, 0)
	assert.NotContains(t, w.phone(0).goTo(berlin, berlin.Offset(60, 0), berlin.Offset(900, 0), berlin.Offset(-4000, 0), berlin.Offset(5000, 0)), true)
	assert.Equal(t, []bool{false, true, false, true, false}, w.phone(1).goTo(berlin, suburb, suburb, berlin, berlin))
	assert.Equal(t, []bool{false, true, false, true}, w.phone(2).goTo(berlin, suburb, berlin.Offset(3000, 0), suburb), "a refuted jump is not confirmed later")

	coarse := w.phone(3)
	coarse.report(berlin, 10, 0)
	assert.False(t, coarse.report(berlin.Offset(40_000, 0), 20_000, 0))
	assert.True(t, coarse.report(paris, 2000e3, 0), "no claim of accuracy excuses any jump")

	rested := w.phone(4)
	rested.goTo(berlin)
	w.wait(20 * time.Minute)
	assert.Equal(t, []bool{false, false}, rested.goTo(suburb, berlin), "the way back from a wild fix is open")

	assert.NotContains(t, newWorld(t, 1, observing).phone(0).goTo(berlin, paris, tokyo, berlin), true)
	assert.Empty(t, w.take())
}

func TestImpossibleTravel(t *testing.T) {
	inBothModes(t, func(t *testing.T, w *world) {
		glitches := func(n int, back bool) (points []geo.Point) {
			for i := range n {
				if points = append(points, onCircle(float64(i)*0.38, 15e3+geo.Meters(i%10)*20e3)); back {
					points = append(points, berlin)
				}
			}
			return append([]geo.Point{berlin}, points...)
		}
		var creep []geo.Point
		for i := range 15 {
			creep = append(creep, berlin.Offset(geo.Meters(i)*9000, 0))
		}
		for i, c := range []struct {
			name   string
			points []geo.Point
			gap    time.Duration
			signal bool
		}{
			{"a lone wild fix", []geo.Point{berlin, tokyo, berlin, berlin.Offset(2000, 0)}, time.Second, false},
			{"a stale first fix", []geo.Point{tokyo, berlin, berlin, berlin.Offset(30e3, 0), berlin}, time.Second, false},
			{"flapping between two places", slices.Repeat([]geo.Point{berlin, berlin.Offset(190e3, 0)}, 50), time.Second, false},
			{"a phone at rest that jumps", glitches(10, true), time.Second, false},
			{"two cities in turn", []geo.Point{berlin, paris, berlin, paris, berlin}, 0, true},
			{"three cities", []geo.Point{berlin, paris, tokyo}, time.Second, true},
			{"a city a minute", []geo.Point{berlin, paris, tokyo, geo.Wrap(40.7, -74)}, time.Minute, true},
			{"all over the region", glitches(15, false), time.Second, true},
			{"steps too short to hold", creep, time.Second, true},
		} {
			p := w.phone(i)
			for _, to := range c.points {
				w.wait(c.gap)
				p.goTo(to)
			}
			assert.Equal(t, c.signal, slices.Equal(w.kinds(), []Kind{ImpossibleTravel}), c.name)
		}
	})
}

func TestClaimedAges(t *testing.T) {
	inBothModes(t, func(t *testing.T, w *world) {
		cached := w.phone(0)
		assert.False(t, cached.report(tokyo, 10, 12*time.Hour))
		assert.False(t, cached.report(berlin, 10, 0))
		queued := w.phone(1)
		for i := range 12 {
			assert.False(t, queued.report(berlin.Offset(0, geo.Meters(i)*240e3), 10, time.Duration(11-i)*15*time.Minute))
		}
		assert.Empty(t, w.take())

		countdown := w.phone(2)
		for i := range 4 {
			countdown.report([]geo.Point{berlin, paris}[i%2], 10, time.Duration(10-2*i)*time.Hour)
		}
		assert.Equal(t, []Kind{ImpossibleTravel}, w.kinds())

		leaver := w.phone(3)
		for _, to := range []geo.Point{berlin, paris, tokyo} {
			leaver.present = false
			leaver.report(to, 10, 1000*time.Hour)
			leaver.report(to.Offset(2000, 0), 10, 0)
		}
		assert.Equal(t, []Kind{ImpossibleTravel}, w.kinds())
	})
}

func TestMovingWithinACellChangesNothing(t *testing.T) {
	inBothModes(t, func(t *testing.T, w *world) {
		random, tried := rand.New(rand.NewPCG(1, 1)), 0
		for n := range 100 {
			p := w.phone(n)
			p.goTo(berlin, onCircle(random.Float64(), []geo.Meters{3e3, 300e3}[n%2]))
			w.wait(time.Minute)
			before, beside := w.state(p.id), p.fix.Offset(60, 0)
			if w.deps.Cloak.Person(p.id, privacy.FixAt(beside), privacy.Standard) == p.at {
				assert.False(t, p.report(beside, 5000, time.Second))
				require.Equal(t, before, w.state(p.id))
				tried++
			}
		}
		assert.Greater(t, tried, 50)
	})
}

func TestProbing(t *testing.T) {
	inBothModes(t, func(t *testing.T, w *world) {
		people := 0
		for _, c := range []struct {
			name             string
			hops             int
			turn             float64
			radius, accuracy geo.Meters
			gap              time.Duration
			precision        privacy.Precision
			signal           bool
		}{
			{name: "all at once", hops: 6, turn: 0.38, radius: 2000, signal: true},
			{name: "in order round a ring", hops: 8, turn: 0.125, radius: 3000, signal: true},
			{name: "slowly", hops: 8, turn: 0.38, radius: 2000, gap: 30 * time.Second, signal: true},
			{name: "at wide precision", hops: 10, turn: 0.38, radius: 7000, precision: privacy.Wide, signal: true},
			{name: "claiming to be coarse", hops: 8, turn: 0.38, radius: 2000, accuracy: 20_000, gap: time.Second, signal: true},
			{name: "a few hops", hops: 4, turn: 0.38, radius: 2000},
			{name: "at a car's pace", hops: 20, turn: 0.38, radius: 2000, gap: 3 * time.Minute},
			{name: "a coarse phone", hops: 20, turn: 0.38, radius: 10_000, accuracy: 10_000, gap: 10 * time.Minute},
			{name: "a few coarse fixes", hops: 6, turn: 0.38, radius: 2000, accuracy: 3000, gap: time.Second},
			{name: "between Wi-Fi and a mast", hops: 20, turn: 0.5, radius: 1500, gap: time.Second},
			{name: "the cloak's own flicker", hops: 200, turn: 0.38, radius: 120, gap: time.Second},
			{name: "the wide cloak's flicker", hops: 200, turn: 0.38, radius: 120, gap: time.Second, precision: privacy.Wide},
		} {
			for range 20 { // each has another cloak
				people++
				p := w.phone(people)
				p.precision = c.precision
				for i := range c.hops + 1 {
					p.report(onCircle(float64(i)*c.turn, c.radius), c.accuracy, 0)
					p.search()
					if w.wait(c.gap); c.gap > 0 {
						w.merge()
					}
				}
				kinds := w.kinds()
				assert.Equal(t, c.signal, slices.Contains(kinds, Probing), c.name)
				assert.Equal(t, c.signal, len(kinds) > 0, c.name)
			}
		}
	})
}
