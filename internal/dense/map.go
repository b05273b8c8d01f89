// Package dense provides a concurrent map for millions of small rows.
//
// Go's own map takes up to twice the size of its rows, and never shrinks. Here
// rows lie end to end, so a map of values without pointers costs the collector
// nothing, and its memory returns as it empties.
package dense

import (
	"context"
	"hash/maphash"
	"math/bits"
	"sync"
	"time"
)

const shardBits = 6

var seed = maphash.MakeSeed()

// Map is safe for concurrent use. The zero value is empty. A function passed to
// a method runs under a lock that covers the key, and must not use the same Map.
type Map[K comparable, V any] struct {
	shards [1 << shardBits]shard[K, V]
}

type shard[K comparable, V any] struct {
	mu sync.Mutex
	table[K, V]
	_ [8]byte // one cache line each
}

func shardOf(hash uint64) uint64 { return hash >> (64 - shardBits) }

func (m *Map[K, V]) lock(key K) (*shard[K, V], uint64) {
	hash := maphash.Comparable(seed, key)
	s := &m.shards[shardOf(hash)]
	s.mu.Lock()
	return s, hash
}

// Get returns a copy of the key's value.
func (m *Map[K, V]) Get(key K) (value V, found bool) {
	found = m.View(key, func(v *V) { value = *v })
	return value, found
}

// View calls read with the key's value, if it has one.
func (m *Map[K, V]) View(key K, read func(*V)) (found bool) {
	s, hash := m.lock(key)
	defer s.mu.Unlock()
	if _, at := s.find(key, hash); at >= 0 {
		read(&s.rows[at].value)
		return true
	}
	return false
}

// together is how many keys ViewAll looks up at once.
const together = 32

// ViewAll is View for the keys numbered from 0 to n-1. In a large map it is several
// times quicker than a View of each, because its waits for memory overlap.
func (m *Map[K, V]) ViewAll(n int, key func(i int) K, read func(i int, value *V)) {
	for first := 0; first < n; first += together {
		m.viewSome(first, min(together, n-first), key, read)
	}
}

func (m *Map[K, V]) viewSome(first, n int, key func(int) K, read func(int, *V)) {
	var (
		keys   [together]K
		hashes [together]uint64
		slots  [together]uint32
		rows   [together]int
		used   uint64
	)
	for i := range n {
		keys[i] = key(first + i)
		hashes[i] = maphash.Comparable(seed, keys[i])
		used |= 1 << shardOf(hashes[i])
	}
	// Taking a lock waits for every load before it, so the locks come first, in order.
	for rest := used; rest != 0; rest &= rest - 1 {
		m.shards[bits.TrailingZeros64(rest)].mu.Lock()
	}
	defer func() {
		for rest := used; rest != 0; rest &= rest - 1 {
			m.shards[bits.TrailingZeros64(rest)].mu.Unlock()
		}
	}()
	// Each step is short, so that the processor runs ahead into the next keys' loads.
	for i, hash := range hashes[:n] {
		slots[i] = m.shards[shardOf(hash)].home(hash)
	}
	for i, hash := range hashes[:n] {
		rows[i] = m.shards[shardOf(hash)].likely(slots[i], hash)
	}
	for i, hash := range hashes[:n] {
		if t := &m.shards[shardOf(hash)].table; rows[i] >= 0 && t.rows[rows[i]].key != keys[i] {
			_, rows[i] = t.find(keys[i], hash)
		}
	}
	for i, hash := range hashes[:n] {
		if rows[i] >= 0 {
			read(first+i, &m.shards[shardOf(hash)].rows[rows[i]].value)
		}
	}
}

// Update calls change with the key's value, which is zero if it had none. The
// row stays only if change returns true.
func (m *Map[K, V]) Update(key K, change func(value *V, found bool) (keep bool)) {
	s, hash := m.lock(key)
	defer s.mu.Unlock()
	_, at := s.find(key, hash)
	found := at >= 0
	if !found {
		at = s.add(key, hash)
	}
	if !change(&s.rows[at].value, found) {
		s.remove(at)
	}
}

// Put sets the key's value.
func (m *Map[K, V]) Put(key K, value V) {
	m.Update(key, func(v *V, _ bool) bool { *v = value; return true })
}

// Delete removes the key, first calling last, unless that is nil, with its value.
func (m *Map[K, V]) Delete(key K, last func(*V)) {
	s, hash := m.lock(key)
	defer s.mu.Unlock()
	if _, at := s.find(key, hash); at >= 0 {
		if last != nil {
			last(&s.rows[at].value)
		}
		s.remove(at)
	}
}

// Len returns the number of rows.
func (m *Map[K, V]) Len() int {
	n := 0
	for i := range m.shards {
		s := &m.shards[i]
		s.mu.Lock()
		n += len(s.rows)
		s.mu.Unlock()
	}
	return n
}

// A sweep rests after each burst of work, about 50 µs, so that requests never
// queue behind it. Dropping a row costs about as much as reading dropCost rows.
// One that has taken longer than patience stops resting, or it might never catch up.
const (
	burst    = 2048
	dropCost = 64
	rest     = 400 * time.Microsecond
	patience = time.Minute
)

// Sweep removes the rows for which drop returns true. The judgement and the
// removal share one lock, so a row that was just renewed stays. A row may be
// judged twice.
func (m *Map[K, V]) Sweep(ctx context.Context, drop func(key K, value *V) bool) {
	work, start := 0, time.Now()
	for i := range m.shards {
		s := &m.shards[i]
		s.mu.Lock()
		for at := len(s.rows) - 1; at >= 0; at = min(at, len(s.rows)) - 1 {
			if r := &s.rows[at]; drop(r.key, &r.value) {
				s.remove(at)
				work += dropCost
			}
			if work++; work >= burst {
				work = 0
				s.mu.Unlock()
				if time.Since(start) < patience {
					time.Sleep(rest)
				}
				if ctx.Err() != nil {
					return
				}
				s.mu.Lock()
			}
		}
		s.mu.Unlock()
	}
}
