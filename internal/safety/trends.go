package safety

import (
	"time"

	"nearby/internal/abuse"
	"nearby/internal/store"
)

// Counters is the prefix of this package's daily counters.
const Counters = "safety/day/"

const totalCounters = "safety/signals/"

func dayCounter(day time.Time, name string) string {
	return Counters + day.UTC().Format(time.DateOnly) + "/" + name
}

// Trend is what came in on one day, in UTC. It names nobody.
type Trend struct {
	Signals     map[abuse.Kind]int64 `json:"signals"`
	Reports     int64                `json:"reports"`
	CasesOpened int64                `json:"cases_opened"`
}

// Trends holds the daily counts.
type Trends struct{ counters map[string]int64 }

// ReadTrends reads the daily counts.
func ReadTrends(r store.Reader) (Trends, error) {
	counters, err := r.Counters(Counters)
	return Trends{counters}, err
}

// On returns one day's counts.
func (t Trends) On(day time.Time) Trend {
	prefix := dayCounter(day, "")
	return Trend{byKind(t.counters, prefix), t.counters[prefix+"reports"], t.counters[prefix+"cases"]}
}

// CountSignals returns how many signals of each kind were ever raised.
func CountSignals(r store.Reader) (map[abuse.Kind]int64, error) {
	counters, err := r.Counters(totalCounters)
	return byKind(counters, totalCounters), err
}

func byKind(counters map[string]int64, prefix string) map[abuse.Kind]int64 {
	counts := make(map[abuse.Kind]int64, len(abuse.Kinds))
	for _, kind := range abuse.Kinds {
		counts[kind] = counters[prefix+string(kind)]
	}
	return counts
}
