package presence

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/privacy"
)

func numbered(i int, expires time.Time) Member {
	at := geo.Wrap(10, 10).Offset(geo.Meters(i%300), geo.Meters(i/300))
	m := Member{ID: person.ID{0: 1, 9: byte(i >> 16), 10: byte(i >> 8), 11: byte(i)}, At: privacy.RestoreCloaked(at.Hash()), Listed: true, Expires: expires}
	if i%2 == 0 {
		m.Profile = Profile{Revision: 1, Card: []byte("{}")}
	}
	return m
}

func TestASweepNeverTakesSomeoneWhoHasJustRenewed(t *testing.T) {
	const size = 5000
	now := time.Now()
	set, deadline := NewMemory(nil, now), now.Add(time.Minute)
	for i := range size {
		require.NoError(t, set.Put(t.Context(), numbered(i, deadline), now))
	}
	var sweeping sync.WaitGroup
	sweeping.Go(func() { set.Sweep(t.Context(), deadline) })
	renewed := 0
	for i := range size {
		if ok, _ := set.Renew(t.Context(), numbered(i, deadline.Add(time.Minute)), now); ok {
			renewed++
		}
	}
	sweeping.Wait()
	hits, err := set.Nearest(t.Context(), Query{Origin: geo.Wrap(10, 10).Hash(), Radius: 1000, Limit: size, Now: deadline}, nil)
	require.NoError(t, err)
	assert.Equal(t, renewed, len(hits))
	assert.Equal(t, renewed, set.rows.Len())
}

func TestMemoryReturnsOnceEveryoneHasExpired(t *testing.T) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	now := time.Now()
	set, empty := NewMemory(nil, now), heap()
	for i := range 30_000 {
		require.NoError(t, set.Put(t.Context(), numbered(i, now.Add(time.Minute)), now))
	}
	full := heap()
	set.Sweep(t.Context(), now.Add(time.Minute))
	assert.Less(t, heap()-empty, (full-empty)/20)
	assert.Zero(t, set.rows.Len()+set.extras.Len())
}

func TestAListFindsItsIDsHoweverTheyAreSpread(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, spread := range []uint32{2, 1 << 8, 1 << 31, math.MaxUint32} {
		draw := func() (id person.ID) {
			binary.BigEndian.PutUint32(id[:], r.Uint32N(spread))
			id[11] = byte(r.IntN(256))
			return id
		}
		for _, size := range []int{0, 1, 2, 300} {
			var ids IDs
			for range size {
				ids = append(ids, draw())
			}
			ids = SortIDs(ids)
			for _, id := range append(slices.Clone(ids), draw(), draw(), draw(), draw(), person.ID{}) {
				require.Equal(t, slices.Contains(ids, id), ids.Has(id))
			}
		}
	}
}
