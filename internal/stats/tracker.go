package stats

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/axiomhq/hyperloglog"

	"nearby/internal/person"
	"nearby/internal/privacy"
	"nearby/internal/roster"
	"nearby/internal/store"
)

const (
	// maxWaiting bounds the queue at 28 MB.
	maxWaiting = 2_000_000
	batchSize  = 2000
)

// ReturnDays are the gaps, in days, for which return rates are counted.
var ReturnDays = [...]int{1, 7, 30}

type arrival struct {
	id  person.ID
	day day
}

// Tracker gathers arrivals in memory, and records them in batches.
type Tracker struct {
	db     store.DB
	hasher *privacy.Hasher

	flushing sync.Mutex
	mu       sync.Mutex
	waiting  []arrival
	dropped  atomic.Int64
}

// NewTracker returns the tracker of a store.
func NewTracker(db store.DB, keys *privacy.Keys) *Tracker {
	return &Tracker{db: db, hasher: keys.Hasher("unique people")}
}

// Active notes that a person is present. It returns at once.
func (t *Tracker) Active(id person.ID, now time.Time) { t.queue(arrival{id, dayOf(now)}) }

func (t *Tracker) queue(arrivals ...arrival) {
	t.mu.Lock()
	defer t.mu.Unlock()
	room := min(len(arrivals), maxWaiting-len(t.waiting))
	t.waiting = append(t.waiting, arrivals[:room]...)
	t.dropped.Add(int64(len(arrivals) - room))
}

// Dropped returns how many arrivals went uncounted because the queue was full.
func (t *Tracker) Dropped() int64 { return t.dropped.Load() }

// Flush records the waiting arrivals. Those that it cannot go on waiting.
func (t *Tracker) Flush(ctx context.Context) error {
	t.flushing.Lock()
	defer t.flushing.Unlock()
	t.mu.Lock()
	waiting := t.waiting
	t.waiting = nil
	t.mu.Unlock()

	// In key order, a batch touches few of the store's pages.
	slices.SortFunc(waiting, func(a, b arrival) int { return cmp.Or(cmp.Compare(a.day, b.day), a.id.Compare(b.id)) })
	for waiting = slices.Compact(waiting); len(waiting) > 0; {
		var ids []person.ID
		for _, a := range waiting[:min(batchSize, len(waiting))] {
			if a.day == waiting[0].day {
				ids = append(ids, a.id)
			}
		}
		if err := t.db.Update(ctx, func(w store.Writer) error { return t.record(w, waiting[0].day, ids) }); err != nil {
			t.queue(waiting...)
			return err
		}
		waiting = waiting[len(ids):]
	}
	return nil
}

// record marks people active on a day. Only a day that is new to a person is
// counted, so repeats and other nodes change nothing.
func (t *Tracker) record(w store.Writer, d day, ids []person.ID) error {
	before, err := activitiesOf(w, ids)
	if err != nil {
		return err
	}
	type counter struct {
		day  day
		name string
	}
	counts, hashes := map[counter]int64{}, make([]uint64, 0, len(ids))
	for i := range ids {
		a := before[i]
		if a == nil || a.with(d) == *a {
			continue
		}
		if err := w.Put(activities, ids[i][:], a.with(d).bytes()); err != nil {
			return err
		}
		if a.bits == 0 {
			counts[counter{d, newcomers}]++
		}
		for n, gap := range ReturnDays {
			// Nodes flush apart, so the later day of a pair can be recorded first.
			if a.has(d - day(gap)) {
				counts[counter{d - day(gap), returned[n]}]++
			}
			if a.has(d + day(gap)) {
				counts[counter{d, returned[n]}]++
			}
		}
		sum := t.hasher.Sum(ids[i][:])
		hashes = append(hashes, binary.BigEndian.Uint64(sum[:]))
	}
	if len(hashes) == 0 {
		return nil
	}
	counts[counter{d, active}] = int64(len(hashes))
	for c, n := range counts {
		if err := w.Add(counterName(c.day, c.name), n); err != nil {
			return err
		}
	}
	return addToSketch(w, d, hashes)
}

// activitiesOf returns nil for someone who was erased while their arrival waited.
func activitiesOf(r store.Reader, ids []person.ID) ([]*activity, error) {
	values, err := r.Get(activities, keysOf(ids)...)
	if err != nil {
		return nil, err
	}
	var unseen []person.ID
	for i, value := range values {
		if value == nil {
			unseen = append(unseen, ids[i])
		}
	}
	known, err := roster.Known(r, unseen...)
	all, found := make([]activity, len(ids)), make([]*activity, len(ids))
	for i, value := range values {
		if all[i] = readActivity(value); value != nil || known[0] {
			found[i] = &all[i]
		}
		if value == nil {
			known = known[1:]
		}
	}
	return found, err
}

// sketches holds a HyperLogLog for each recent day.
const sketches store.Name = "day_sketches"

func readSketch(value []byte) (*hyperloglog.Sketch, error) {
	// The sparse form would keep 25 bits of each person's hash.
	sketch := hyperloglog.NewNoSparse()
	if value != nil {
		if err := sketch.UnmarshalBinary(value); err != nil {
			return nil, store.Unreadable(fmt.Errorf("a day's sketch is damaged: %w", err))
		}
	}
	return sketch, nil
}

func addToSketch(w store.Writer, d day, hashes []uint64) error {
	values, err := w.Get(sketches, d.key())
	if err != nil {
		return err
	}
	sketch, err := readSketch(values[0])
	if err != nil {
		return err
	}
	for _, hash := range hashes {
		sketch.InsertHash(hash)
	}
	value, err := sketch.MarshalBinary()
	if err != nil {
		return err
	}
	return w.Put(sketches, d.key(), value)
}
