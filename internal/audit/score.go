package audit

import (
	"math"
	"slices"
)

// Score is how well a method located homes. Each figure is that of whichever
// estimator did best on it, which favours the stalker.
type Score struct {
	Homes  int     `json:"homes"`
	Median float64 `json:"median_m"`
	// WorstGroup is the lowest median among homes grouped by how many distinct
	// points they showed at night: 1, 2, 3 or more.
	WorstGroup float64 `json:"worst_group_median_m"`
	// Within50 is the percentage of homes that were found within 50 m.
	Within50 float64 `json:"within_50m_percent"`
	// Estimator is the one with the lowest median.
	Estimator string `json:"estimator"`
}

// Result is one method against one scheme.
type Result struct {
	Score
	// ByLatitude follows the order of Report.Latitudes.
	ByLatitude []Score `json:"by_latitude"`
	// Percentiles are the errors in metres, from the 1st to the 99th.
	Percentiles []float64 `json:"percentiles_m"`
	// misses are the first few guesses, less the homes, of the estimator behind Within50.
	misses []vec
}

const (
	found   = 50
	groups  = 4
	sampled = 400
)

// attempts is one estimator's error for each person.
type attempts struct {
	estimator string
	errors    []float32
	misses    [sampled]vec
}

func newAttempts(estimator string, people int) *attempts {
	return &attempts{estimator: estimator, errors: make([]float32, people)}
}

func (a *attempts) record(n int, miss vec) {
	a.errors[n] = float32(miss.length())
	if n < sampled {
		a.misses[n] = miss
	}
}

// hits counts the homes that were found, among every step'th from first.
func (a *attempts) hits(first, step int) (count int) {
	for n := first; n < len(a.errors); n += step {
		if a.errors[n] <= found {
			count++
		}
	}
	return count
}

// summarise scores rival estimators. Person n is in group[n], at latitude n modulo their number.
func summarise(rivals []*attempts, group []uint8) Result {
	r := Result{Score: score(rivals, group, 0, 1)}
	for i := range latitudes {
		r.ByLatitude = append(r.ByLatitude, score(rivals, group, i, len(latitudes)))
	}
	sharpest := slices.MaxFunc(rivals, func(a, b *attempts) int { return a.hits(0, 1) - b.hits(0, 1) })
	r.misses = slices.Clone(sharpest.misses[:min(sampled, len(group))])
	r.Percentiles = slices.Repeat([]float64{math.Inf(1)}, 99)
	for _, a := range rivals {
		sorted := slices.Sorted(slices.Values(a.errors))
		for i, lowest := range r.Percentiles {
			r.Percentiles[i] = min(lowest, tenths(float64(sorted[(i+1)*len(sorted)/100])))
		}
	}
	return r
}

func score(rivals []*attempts, group []uint8, first, step int) Score {
	s := Score{Median: math.Inf(1), WorstGroup: math.Inf(1)}
	for _, a := range rivals {
		var all []float32
		var grouped [groups][]float32
		for n := first; n < len(a.errors); n += step {
			all, grouped[group[n]] = append(all, a.errors[n]), append(grouped[group[n]], a.errors[n])
		}
		s.Homes, s.Within50 = len(all), max(s.Within50, percent(a.hits(first, step), len(all)))
		if m := median(all); m < s.Median {
			s.Median, s.Estimator = m, a.estimator
		}
		s.WorstGroup = min(s.WorstGroup, s.Median)
		for _, members := range grouped {
			// The median of a smaller group is mostly chance.
			if len(members) >= max(30, len(all)/50) && len(members) < len(all) {
				s.WorstGroup = min(s.WorstGroup, median(members))
			}
		}
	}
	return s
}

// median sorts the values.
func median(values []float32) float64 {
	slices.Sort(values)
	return tenths(float64(values[len(values)/2]+values[(len(values)-1)/2]) / 2)
}

func tenths(x float64) float64 { return math.Round(x*10) / 10 }

func percent(part, whole int) float64 { return math.Round(1e4*float64(part)/float64(whole)) / 100 }
