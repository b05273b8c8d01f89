package dense

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMapAgreesWithGosOwn(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var m Map[int, int]
	want := map[int]int{}
	for step := range 200000 {
		key := r.IntN(5000)
		// Phases of mostly putting and mostly deleting make it grow and shrink.
		if r.IntN(20) < 1+step/25000%2*18 {
			m.Delete(key, nil)
			delete(want, key)
		} else {
			m.Put(key, step)
			want[key] = step
		}
		probe := r.IntN(5000)
		got, found := m.Get(probe)
		if value, ok := want[probe]; got != value || found != ok {
			require.Failf(t, "wrong value", "step %d: got %d, %v; want %d, %v", step, got, found, value, ok)
		}
	}
	assert.Equal(t, len(want), m.Len())
}

func TestViewAllFindsEachKeyThatHasAValue(t *testing.T) {
	const keys = 200_000 // enough that some share both a slot and its piece of the hash
	var m Map[int, int]
	m.ViewAll(1, func(i int) int { return i }, func(int, *int) { t.Error("an empty map has no values") })
	for key := 0; key < keys; key += 2 {
		m.Put(key, -key)
	}
	next := 0
	m.ViewAll(keys+7, func(i int) int { return i }, func(i int, value *int) {
		if i != next || *value != -i {
			require.Failf(t, "wrong row", "key %d has %d, and %d was due", i, *value, next)
		}
		next += 2
	})
	assert.Equal(t, keys, next)
}

func TestSweepDropsWhatItIsToldAndReturnsTheMemory(t *testing.T) {
	var m Map[int, int]
	for i := range 10000 {
		m.Put(i, i%100)
	}
	m.Sweep(t.Context(), func(_ int, v *int) bool { return *v != 0 })
	assert.Equal(t, 100, m.Len())
	_, found := m.Get(9900)
	assert.True(t, found)

	m.Sweep(t.Context(), func(int, *int) bool { return true })
	for i := range m.shards {
		assert.LessOrEqual(t, cap(m.shards[i].rows), 6)
		assert.Len(t, m.shards[i].slots, minSlots)
	}
}
