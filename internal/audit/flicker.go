package audit

import (
	"math"
	"slices"
)

const (
	// candidates is how many places across a cell are tried on each axis.
	candidates = 40
	// around is how many cells on each side of the commonest one are modelled.
	around = 2
	block  = 2*around + 1
)

var phones = [...]float64{0.6, 0.9, 1.3, 1.8}

// gridReader finds a home from how often its fixes fall in each cell of a public
// grid, by weighing every place in the commonest cell by its likelihood.
type gridReader struct {
	side   float64
	places []vec
	// logPrior and each table have an entry for every phone and place.
	logPrior []float32
	logOdds  [block][block][]float32
}

func newGridReader(side float64) *gridReader {
	g := &gridReader{side: side}
	// Candidates crowd towards the edges, where the counts say most.
	border := func(i int) float64 { return -side / 2 * math.Cos(math.Pi*float64(i)/candidates) }
	spill := func(from float64, cell int, sigma float64) float64 {
		centre, width := float64(cell-around)*side-from, sigma*math.Sqrt2
		return (math.Erf((centre+side/2)/width) - math.Erf((centre-side/2)/width)) / 2
	}
	for _, phone := range phones {
		for n := range candidates * candidates {
			west, east, south, north := border(n%candidates), border(n%candidates+1), border(n/candidates), border(n/candidates+1)
			x, y := (west+east)/2, (south+north)/2
			g.places = append(g.places, vec(complex(x, y)))
			g.logPrior = append(g.logPrior, float32(math.Log((east-west)*(north-south))))
			for cell := range block * block {
				col, row, odds := cell%block, cell/block, 1e-12
				for _, e := range fixErrors {
					odds += e.share * spill(x, col, e.sigma*phone) * spill(y, row, e.sigma*phone)
				}
				g.logOdds[col][row] = append(g.logOdds[col][row], float32(math.Log(odds)))
			}
		}
	}
	return g
}

// locate returns the mean of the posterior.
func (g *gridReader) locate(nights []sighting) vec {
	centre := slices.MaxFunc(nights, func(a, b sighting) int { return int(a.nights - b.nights) }).at
	var scores [len(phones) * candidates * candidates]float32
	copy(scores[:], g.logPrior)
	for _, s := range nights {
		step := (s.at - centre).times(1 / g.side)
		col, row := int(math.Round(real(step)))+around, int(math.Round(imag(step)))+around
		if min(col, row) < 0 || max(col, row) >= block {
			continue
		}
		for i, odds := range g.logOdds[col][row] {
			scores[i] += float32(s.nights) * odds
		}
	}
	best := scores[0]
	for _, score := range scores {
		if score > best {
			best = score
		}
	}
	var sum vec
	var total float64
	for i, score := range scores {
		if score > best-8 {
			w := math.Exp(float64(score - best))
			sum, total = sum+g.places[i].times(w), total+w
		}
	}
	return centre + sum.times(1/total)
}
