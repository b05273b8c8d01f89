package abuse

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/geo"
	"nearby/internal/presence"
	"nearby/internal/privacy"
	"nearby/internal/testkit/shareddata"
)

func TestNoRealTrackIsHeldOrRaisesASignal(t *testing.T) {
	rows := shareddata.Rows(t, "tracks.csv")
	times, points := make([]time.Time, len(rows)), make([]geo.Point, len(rows))
	for i, row := range rows {
		times[i], points[i] = time.UnixMilli(int64(row.Float(t, "unix_seconds")*1000)), row.Point(t, "lat", "lon")
	}
	for secret := range 20 {
		w, phones := newWorld(t, secret), map[string]*phone{}
		for i, row := range rows {
			p := phones[row["track"]]
			if p == nil {
				p = w.phone(len(phones))
				p.precision, phones[row["track"]] = privacy.Precision(secret%2), p
			}
			w.now = times[i]
			require.False(t, p.report(points[i], 0, 0), "%s was held", row["track"])
			p.search()
			w.merge()
		}
		require.Len(t, phones, 11)
		assert.Empty(t, w.take())
	}
}

// day is one ordinary person's day.
type day struct {
	*phone
	random *rand.Rand
	crowd  []presence.Hit
	truth  geo.Point
	// interval is the time between fixes while the app is open.
	interval time.Duration
	// noise scales the error of a fix. A silent phone gives no accuracy.
	noise               float64
	silent, approximate bool
	// wildness is the chance of a wild fix, and keenness that of a search after a fix.
	wildness, keenness float64
	// router is where a moved Wi-Fi router puts the phone.
	router geo.Point

	fixes, wronglyHeld, searches int
	wasWild                      bool
}

func (d *day) between(least, most float64) float64 {
	return least * math.Pow(most/least, d.random.Float64())
}

func (d *day) away(from geo.Point, least, most float64) geo.Point {
	east, north := math.Sincos(d.random.Float64() * 2 * math.Pi)
	length := d.between(least, most)
	return from.Offset(geo.Meters(north*length), geo.Meters(east*length))
}

func (d *day) sendFix() {
	accuracy := d.noise * []float64{10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 30, 30, 30, 100, 500}[d.random.IntN(20)]
	if d.approximate {
		accuracy = d.between(2000, 20_000)
	}
	sigma := accuracy / 1.5 // the accuracy is the radius that holds 68%
	at := d.truth.Offset(geo.Meters(d.random.NormFloat64()*sigma), geo.Meters(d.random.NormFloat64()*sigma))
	wild := d.random.Float64() < d.wildness
	if wild {
		switch roll := d.random.IntN(100); {
		case roll == 0:
			at = d.away(d.truth, 200e3, 10_000e3)
		case roll < 40 && geo.Distance(d.router, d.truth) < 200e3:
			at = d.router
		default:
			at = d.away(d.truth, 10e3, 200e3)
		}
	}
	if d.silent && !d.approximate {
		accuracy = 0
	}
	if d.report(at, geo.Meters(accuracy), time.Duration(d.random.IntN(3000))*time.Millisecond) && !wild && !d.wasWild {
		d.wronglyHeld++
	}
	d.fixes, d.wasWild = d.fixes+1, wild
}

// browse reads the list, which is all new whenever the person's point is.
func (d *day) browse(pages int) {
	const pageSize = 20
	first := int(d.at.Hash().Bits() % uint64(len(d.crowd)-pages*pageSize))
	for page := range pages {
		d.search(d.crowd[first+page*pageSize:][:pageSize]...)
		d.searches++
	}
	d.merge()
}

// use has the app open for a while, on the way to a place if speed is not zero.
func (d *day) use(length time.Duration, to geo.Point, speed float64) {
	if d.random.IntN(4) == 0 {
		d.browse(1 + d.random.IntN(25))
	}
	for end := d.now.Add(length); d.now.Before(end); d.pass(d.interval, to, speed) {
		if d.sendFix(); d.random.Float64() < d.keenness {
			d.browse(1)
		}
	}
}

func (d *day) pass(length time.Duration, to geo.Point, speed float64) {
	d.wait(length)
	if speed == 0 {
		return
	}
	north, east := d.truth.Toward(to)
	left := math.Hypot(float64(north), float64(east))
	// No road is straight.
	sin, cos := math.Sincos(math.Atan2(float64(east), float64(north)) + d.random.NormFloat64()*0.3)
	step := min(left, speed*length.Seconds())
	d.truth = d.truth.Offset(geo.Meters(cos*step), geo.Meters(sin*step))
}

func (d *day) stay() {
	d.use(time.Duration(d.between(60, 900))*time.Second, d.truth, 0)
	d.wait(time.Duration(d.between(600, 3*3600)) * time.Second)
}

// travel has the app open for part of a journey. On arrival the phone may first
// send the fix that it had cached, with or without its age.
func (d *day) travel(to geo.Point, speed float64) {
	d.use(time.Duration(d.between(120, 1200))*time.Second, to, speed)
	cached, rest := d.truth, time.Duration(float64(geo.Distance(d.truth, to))/speed)*time.Second
	d.wait(rest)
	if d.truth = to; d.random.IntN(2) == 0 {
		d.report(cached, 10, rest*time.Duration(d.random.IntN(2)))
		d.wait(2 * time.Second)
		d.wasWild = true
	}
	d.stay()
}

func (d *day) live() {
	home := d.truth
	d.sendFix()
	d.stay()
	var (
		to    geo.Point
		speed float64
	)
	switch roll := d.random.IntN(100); {
	case roll < 5: // a flight
		to, speed = d.away(home, 500e3, 9000e3), d.between(200, 330)
	case roll < 15: // a fast train
		to, speed = d.away(home, 100e3, 700e3), d.between(50, 90)
	case roll < 60: // a car, or a local train
		to, speed = d.away(home, 5e3, 60e3), d.between(10, 40)
	default: // on foot, or by bicycle
		to, speed = d.away(home, 500, 8e3), d.between(1.2, 7)
	}
	d.travel(to, speed)
	d.travel(home, speed)
}

func TestOrdinaryPeopleSeldomRaiseASignal(t *testing.T) {
	const population = 10_000
	crowd := strangers(50_000)
	inBothModes(t, func(t *testing.T, w *world) {
		random, flagged := rand.New(rand.NewPCG(4, 4)), 0
		var fixes, wronglyHeld, searches int
		for n := range population {
			w.now = midnight
			d := day{phone: w.phone(n), random: random, crowd: crowd, silent: n%4 == 0, approximate: n%10 == 1}
			d.truth, d.noise = d.away(berlin, 100, 3000e3), d.between(0.5, 2)
			d.router, d.interval = d.away(d.truth, 10e3, 200e3), time.Duration(d.between(10, 120))*time.Second
			d.wildness, d.keenness = d.between(0.001, 0.05), d.between(0.02, 1)
			switch {
			case d.approximate:
				d.interval = 10 * time.Minute
			case n%50 == 2:
				d.interval, d.wildness, d.keenness = time.Second, d.wildness/10, d.keenness/10
			}
			if n%7 == 0 {
				d.precision = privacy.Wide
			}
			d.live()
			if signals := w.take(); len(signals) > 0 {
				flagged++
				t.Log(n, signals[0].Evidence)
			}
			fixes, wronglyHeld, searches = fixes+d.fixes, wronglyHeld+d.wronglyHeld, searches+d.searches
		}
		t.Logf("%d people flagged; %d good fixes of %d held; %d searches", flagged, wronglyHeld, fixes, searches)
		assert.LessOrEqual(t, flagged, population/1000)
		assert.Less(t, wronglyHeld, fixes/10_000)
	})
}
