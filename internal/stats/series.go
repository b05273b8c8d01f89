package stats

import (
	"context"
	"encoding/binary"
	"strings"
	"time"

	"github.com/axiomhq/hyperloglog"

	"nearby/internal/store"
)

// Counters is the prefix of this package's daily counters.
const Counters = "stats/day/"

const active, newcomers = "active", "new"

var returned = [len(ReturnDays)]string{"back1", "back7", "back30"}

func counterName(d day, name string) string { return Counters + d.String() + "/" + name }

const (
	week, month = 7, 30
	// SketchDays is how long a sketch is kept: it covers the month of each day whose totals may still change.
	SketchDays = month + 5
)

// Uniques estimates the different people of a day, and of the 7 and 30 days that end with it.
type Uniques struct {
	Daily   uint64 `json:"daily"`
	Weekly  uint64 `json:"weekly"`
	Monthly uint64 `json:"monthly"`
}

// totals keeps the Uniques of past days, since each takes a millisecond to work out.
const totals = store.Table[Uniques]("day_totals")

// Return says how many of the people of one day were present again a number of days later.
type Return struct {
	AfterDays int   `json:"after_days"`
	Cohort    int64 `json:"cohort"`
	Returned  int64 `json:"returned"`
}

// Rate returns the share who came back, from 0 to 1.
func (r Return) Rate() float64 { return float64(r.Returned) / float64(max(r.Cohort, 1)) }

// Day is the figures of one day, in UTC.
type Day struct {
	Date time.Time `json:"date"`
	Uniques
	// New people had never been present before.
	New int64 `json:"new"`
	// Returns has an entry for each of ReturnDays whose later day is over.
	Returns []Return `json:"returns"`
}

// Series returns the figures of a number of days, oldest first and ending with today.
func Series(r store.Reader, now time.Time, days int) ([]Day, error) {
	today := dayOf(now)
	first := today - day(days) + 1
	counters, err := r.Counters(Counters)
	if err != nil {
		return nil, err
	}
	uniques, _, err := uniquesSince(r, first, today, today)
	if err != nil {
		return nil, err
	}
	series := make([]Day, days)
	for i := range series {
		d := first + day(i)
		series[i] = Day{Date: d.time(), Uniques: uniques[d], New: counters[counterName(d, newcomers)], Returns: []Return{}}
		for n, gap := range ReturnDays {
			if d+day(gap) < today {
				series[i].Returns = append(series[i].Returns, Return{gap, counters[counterName(d, active)], counters[counterName(d, returned[n])]})
			}
		}
	}
	return series, nil
}

// uniquesSince returns the Uniques from first to last, and the days that it had to
// work out: those with no stored total, and all from fresh on.
func uniquesSince(r store.Reader, first, last, fresh day) (all map[day]Uniques, worked []day, err error) {
	all, byDay := map[day]Uniques{}, map[day]*hyperloglog.Sketch{}
	err = totals.Scan(r, store.Range{After: (first - 1).key()}, func(key []byte, u Uniques) error {
		all[day(binary.BigEndian.Uint16(key))] = u
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	err = r.Scan(sketches, store.Range{}, func(key, value []byte) (err error) {
		byDay[day(binary.BigEndian.Uint16(key))], err = readSketch(value)
		return err
	})
	for d := first; d <= last && err == nil; d++ {
		if _, stored := all[d]; !stored || d >= fresh {
			if all[d], err = estimate(byDay, d); all[d].Monthly > 0 {
				worked = append(worked, d)
			}
		}
	}
	return all, worked, err
}

func estimate(byDay map[day]*hyperloglog.Sketch, d day) (u Uniques, err error) {
	var union hyperloglog.Sketch
	for back := day(0); back < month && err == nil; back++ {
		switch err = union.Merge(byDay[d-back]); back + 1 {
		case 1:
			u.Daily = union.Estimate()
		case week:
			u.Weekly = union.Estimate()
		case month:
			u.Monthly = union.Estimate()
		}
	}
	return u, err
}

// CloseDays stores the totals of the days that are over. It then deletes the
// sketches that no total needs, and the totals from before the last keep days.
func (t *Tracker) CloseDays(ctx context.Context, now time.Time, keep int) error {
	today := dayOf(now)
	first := today - day(keep) + 1
	var uniques map[day]Uniques
	var worked []day
	err := t.db.View(ctx, func(r store.Reader) (err error) {
		// An arrival can be recorded late, after an outage.
		uniques, worked, err = uniquesSince(r, first, today-1, today-2)
		return err
	})
	if err != nil {
		return err
	}
	return t.db.Update(ctx, func(w store.Writer) error {
		for _, d := range worked {
			if err := totals.Put(w, d.key(), uniques[d]); err != nil {
				return err
			}
		}
		for table, first := range map[store.Name]day{totals.Name(): first, sketches: today - SketchDays + 1} {
			old, err := store.Rows(w, table, store.Range{After: first.key(), Reverse: true})
			for i := 0; i < len(old) && err == nil; i++ {
				err = w.Delete(table, old[i].Key)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// PruneCounters clears the counters, named by a prefix and then a date, from before the last keep days.
func PruneCounters(ctx context.Context, db store.DB, prefix string, now time.Time, keep int) error {
	first, old := prefix+(dayOf(now)-day(keep)+1).String(), map[string]bool{}
	err := db.View(ctx, func(r store.Reader) error {
		counters, err := r.Counters(prefix)
		for name := range counters {
			if date, _, _ := strings.Cut(name[len(prefix):], "/"); name < first {
				old[prefix+date] = true
			}
		}
		return err
	})
	if err != nil || len(old) == 0 {
		return err
	}
	return db.Update(ctx, func(w store.Writer) error {
		for date := range old {
			counters, err := w.Counters(date)
			if err != nil {
				return err
			}
			for name, value := range counters {
				if err := w.Add(name, -value); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
