package stats

import (
	"context"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/person"
	"nearby/internal/privacy"
	"nearby/internal/roster"
	"nearby/internal/store"
	"nearby/internal/store/bolt"
	"nearby/internal/store/storetest"
)

var epoch = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// countingDB counts the rows that are written.
type countingDB struct {
	store.DB
	puts int
}

type countingWriter struct {
	store.Writer
	puts *int
}

func (db *countingDB) Update(ctx context.Context, write func(store.Writer) error) error {
	return db.DB.Update(ctx, func(w store.Writer) error { return write(countingWriter{w, &db.puts}) })
}

func (w countingWriter) Put(table store.Name, key, value []byte) error {
	*w.puts++
	return w.Writer.Put(table, key, value)
}

func populate(tb testing.TB, size int) (*countingDB, *privacy.Keys, []person.ID) {
	db, err := bolt.Open(filepath.Join(tb.TempDir(), "db"))
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, db.Close()) })
	keys, err := privacy.NewKeys(strings.Repeat("k", 32))
	require.NoError(tb, err)
	ids := make([]person.ID, size)
	for i := range ids {
		ids[i] = keys.PersonID(person.Identity{Subject: strconv.Itoa(i)})
	}
	sorted := slices.SortedFunc(slices.Values(ids), person.ID.Compare)
	for batch := range slices.Chunk(sorted, 10_000) {
		require.NoError(tb, db.Update(tb.Context(), func(w store.Writer) (err error) {
			for i := 0; i < len(batch) && err == nil; i++ {
				err = roster.Records.Put(w, batch[i][:], roster.Record{Identity: person.Identity{Issuer: "local", Subject: "someone"}})
			}
			return err
		}))
	}
	return &countingDB{DB: db}, keys, ids
}

func series(t *testing.T, db store.DB, now time.Time, days int) (all []Day) {
	require.NoError(t, db.View(t.Context(), func(r store.Reader) (err error) { all, err = Series(r, now, days); return err }))
	return all
}

func TestTheFiguresOfTwoNodesMatchABruteForceCount(t *testing.T) {
	const days = 45
	db, keys, ids := populate(t, 1500)
	nodes, r := []*Tracker{NewTracker(db, keys), NewTracker(db, keys)}, rand.New(rand.NewPCG(1, 2))
	seen := make([]map[person.ID]bool, days)
	for d := range seen {
		seen[d] = map[person.ID]bool{}
		for range 200 * min(d%9, 1) {
			id := ids[r.IntN(len(ids))]
			seen[d][id] = true
			nodes[r.IntN(2)].Active(id, epoch.AddDate(0, 0, d))
		}
		require.NoError(t, nodes[0].Flush(t.Context()))
		if d%2 == 0 { // one node records each odd day after the other has recorded the next
			require.NoError(t, nodes[1].Flush(t.Context()))
		}
		if d%5 == 0 {
			require.NoError(t, nodes[0].CloseDays(t.Context(), epoch.AddDate(0, 0, d), 400))
		}
	}
	union := func(last, span int) int {
		all := map[person.ID]bool{}
		for _, day := range seen[max(0, last-span+1) : last+1] {
			maps.Copy(all, day)
		}
		return len(all)
	}
	newcomers := 0
	for d, got := range series(t, db, epoch.AddDate(0, 0, days-1), days) {
		for span, estimate := range map[int]uint64{1: got.Daily, 7: got.Weekly, 30: got.Monthly} {
			assert.InDelta(t, union(d, span), estimate, 0.025*float64(union(d, span)), "%d days to day %d", span, d)
		}
		newcomers += int(got.New)
		want := []Return{}
		for _, gap := range ReturnDays {
			if d+gap < days-1 {
				back := Return{AfterDays: gap, Cohort: int64(len(seen[d]))}
				for id := range seen[d] {
					if seen[d+gap][id] {
						back.Returned++
					}
				}
				want = append(want, back)
			}
		}
		assert.Equal(t, want, got.Returns, "day %d", d)
	}
	assert.Equal(t, union(days-1, days), newcomers)
}

func TestADayIsWrittenOnceAndOnlyForPeopleOnRecord(t *testing.T) {
	db, keys, ids := populate(t, 3)
	tracker := NewTracker(db, keys)
	require.NoError(t, db.DB.Update(t.Context(), func(w store.Writer) error {
		return roster.Records.Put(w, ids[1][:], roster.Record{Suspension: roster.Restriction{Since: epoch, Reason: `"identity":`}})
	}))
	for range 2 {
		for _, id := range append(ids, person.ID{9}, ids[0]) {
			tracker.Active(id, epoch)
		}
		require.NoError(t, tracker.Flush(t.Context()))
		assert.Equal(t, 3, db.puts, "two people and one sketch")
	}
	assert.NotContains(t, storetest.Rows(t, db, activities), string(ids[1][:]))
}

func TestArrivalsWaitOutAFailureWithinABound(t *testing.T) {
	db, keys, ids := populate(t, 2)
	tracker := NewTracker(db, keys)
	tracker.Active(ids[0], epoch)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	require.Error(t, tracker.Flush(ended))
	for range maxWaiting + 4 {
		tracker.Active(ids[1], epoch)
	}
	assert.EqualValues(t, 5, tracker.Dropped())
	require.NoError(t, tracker.Flush(t.Context()))
	assert.EqualValues(t, 2, series(t, db, epoch, 1)[0].Daily)
}

func TestOldActiveDaysAreTrimmedButTheLatestStays(t *testing.T) {
	db, keys, ids := populate(t, 1)
	tracker := NewTracker(db, keys)
	for _, d := range []int{0, 1, 20} {
		tracker.Active(ids[0], epoch.AddDate(0, 0, d))
	}
	require.NoError(t, tracker.Flush(t.Context()))
	for _, step := range []struct {
		today int
		want  string
	}{{34, `"2030-01-01","2030-01-02","2030-01-21"`}, {35, `"2030-01-02","2030-01-21"`}, {500, `"2030-01-21"`}} {
		require.NoError(t, tracker.TrimActivity(t.Context(), epoch.AddDate(0, 0, step.today), 35))
		section, err := tracker.Section(t.Context(), ids[0], true)
		require.NoError(t, err)
		assert.JSONEq(t, `{"active_days":[`+step.want+`]}`, string(section))
	}
}

// BenchmarkArrivals records a million people in six flushes, as when all arrive within a minute.
func BenchmarkArrivals(b *testing.B) {
	db, keys, ids := populate(b, 1_000_000)
	tracker, now := NewTracker(db.DB, keys), epoch
	for b.Loop() {
		for part := range slices.Chunk(ids, len(ids)/6+1) {
			for _, id := range part {
				tracker.Active(id, now)
			}
			require.NoError(b, tracker.Flush(b.Context()))
		}
		now = now.AddDate(0, 0, 1)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(ids)), "ns/person")
}
