//go:build linux

package main

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"

	"nearby/internal/geo"
	"nearby/internal/roster"
)

const (
	pageSize   = 20
	maxCallers = 50_000
	citySigma  = 8000
)

var cityCentre = geo.Wrap(48.8566, 2.3522)

// population is where simulated people truly are. A person is an index into it.
type population struct {
	at []geo.Point
	// callers are those who make requests, in a random order.
	callers []int
	// settings returns a person's tags and card, if people have them.
	settings func(i int) roster.Settings
}

// subject is as long as a UUID.
func subject(i int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", i) }

func newPopulation(n int, place func(*rand.Rand) geo.Point) *population {
	r := rand.New(rand.NewPCG(uint64(n), 7))
	p := &population{at: make([]geo.Point, n), callers: r.Perm(n)[:min(n, maxCallers)]}
	for i := range p.at {
		// Six decimals, as a request carries.
		at := place(r)
		p.at[i] = geo.Wrap(geo.Degrees(math.Round(float64(at.Lat())*1e6)/1e6), geo.Degrees(math.Round(float64(at.Lon())*1e6)/1e6))
	}
	return p
}

func scatter(r *rand.Rand, centre geo.Point, sigma float64) geo.Point {
	return centre.Offset(geo.Meters(r.NormFloat64()*sigma), geo.Meters(r.NormFloat64()*sigma))
}

func gaussian(n int, sigma float64) *population {
	return newPopulation(n, func(r *rand.Rand) geo.Point { return scatter(r, cityCentre, sigma) })
}

// worldwide spreads people over cities by population. A city of a million has citySigma.
func worldwide(n int, citiesFile string) *population {
	file := must(os.Open(citiesFile))
	defer file.Close()
	rows := must(csv.NewReader(file).ReadAll())
	column := func(row int, name string) float64 {
		return must(strconv.ParseFloat(rows[row][slices.Index(rows[0], name)], 64))
	}
	centres, sigmas, cumulative := make([]geo.Point, len(rows)), make([]float64, len(rows)), make([]float64, len(rows))
	for i := 1; i < len(rows); i++ {
		centres[i] = geo.Wrap(geo.Degrees(column(i, "lat")), geo.Degrees(column(i, "lon")))
		sigmas[i], cumulative[i] = citySigma*math.Sqrt(column(i, "population")/1e6), cumulative[i-1]+column(i, "population")
	}
	return newPopulation(n, func(r *rand.Rand) geo.Point {
		i, _ := slices.BinarySearch(cumulative, (1-r.Float64())*cumulative[len(rows)-1])
		return scatter(r, centres[i], sigmas[i])
	})
}

func degrees(d geo.Degrees) string { return strconv.FormatFloat(float64(d), 'f', 6, 64) }

func position(p geo.Point) string {
	return `{"lat":` + degrees(p.Lat()) + `,"lon":` + degrees(p.Lon()) + `,"accuracy_m":12}`
}

// stepOf returns where a caller's i-th move ends: 150 m off, and then back.
func (p *population) stepOf(i int) (who int, to geo.Point) {
	who = p.callers[i%len(p.callers)]
	return who, p.at[who].Offset(geo.Meters(150*(1-i/len(p.callers)%2)), 0)
}

// checkNearest compares an answer with brute force over the points. Peers round
// coordinates and differ on the Earth's radius, so distances may be a little off.
func checkNearest(name string, points []geo.Point, from geo.Point, radius geo.Meters, self int, got []int) {
	var want []geo.Meters
	for i, p := range points {
		if lat := p.Lat() - from.Lat(); i != self && math.Abs(float64(lat))*111e3 <= float64(radius) {
			if d := geo.Distance(from, p); d <= radius {
				want = append(want, d)
			}
		}
	}
	slices.SortFunc(want, cmp.Compare)
	want = want[:min(pageSize, len(want))]
	for i := range max(len(want), len(got)) {
		wanted, found := radius, radius
		if i < len(want) {
			wanted = want[i]
		}
		if i < len(got) {
			found = geo.Distance(from, points[got[i]])
		}
		if math.Abs(float64(found-wanted)) > 1+0.001*float64(wanted) || len(got) > pageSize {
			panic(fmt.Errorf("%s gave a wrong answer: result %d is %.1f m away, and should be %.1f m", name, i+1, found, wanted))
		}
	}
}

// checked is how many answers of each kind are compared with brute force.
const checked = 5
