package abuse

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/privacy"
)

const (
	queueShards = 64
	// A shard holds this much between merges: in all, half a million searches a second.
	shardEvents = 2048
	shardFound  = 4096
	// The people on a page this short are kept whoever asked.
	shortPage = 8
	// heedFor is how long after a hop the people in a person's results are kept.
	heedFor second = 5 * 60
)

// event is a search, or a mocked fix, that waits to be merged.
type event struct {
	id   person.ID
	from privacy.Cloaked
	seen bitmap
	// first and count are its part of the buffer's found.
	first, count uint16
	mocked       bool
	// hop is set by the merge: the weight of the hop that the search followed.
	hop marks
}

// found is someone in a search's results.
type found struct {
	id person.ID
	at privacy.Cloaked
}

type buffer struct {
	events []event
	found  []found
}

// queue takes evidence off the request path. One person's events stay in order.
type queue struct {
	shards [queueShards]shard
	// heeded says, by a few bits of id, until when results are worth copying. A
	// collision costs only the copy.
	heeded [1 << 13]atomic.Uint32
}

type shard struct {
	mu sync.Mutex
	buffer
	// merging is held while events that were taken are being applied.
	merging sync.Mutex
	_       [64]byte // keeps shards off each other's cache lines
}

func (q *queue) shard(id person.ID) *shard { return &q.shards[id.Hash()%queueShards] }

func (q *queue) heedSlot(id person.ID) *atomic.Uint32 {
	return &q.heeded[id.Hash()%uint64(len(q.heeded))]
}

func (q *queue) heed(id person.ID, now second) { q.heedSlot(id).Store(uint32(now + heedFor)) }

// Searched implements people.Monitor.
func (m *Monitor) Searched(id person.ID, from privacy.Cloaked, hits []presence.Hit, now time.Time) {
	e := event{id: id, from: from}
	m.sampler.sample(hits, &e.seen)
	if len(hits) > shortPage && second(m.queue.heedSlot(id).Load()) <= secondOf(now) {
		hits = nil
	}
	m.enqueue(&e, hits)
}

// Mocked implements people.Monitor.
func (m *Monitor) Mocked(id person.ID, _ time.Time) { m.enqueue(&event{id: id, mocked: true}, nil) }

func (m *Monitor) enqueue(e *event, hits []presence.Hit) {
	s := m.queue.shard(e.id)
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.events) == shardEvents {
		m.lostEvents.Inc()
		return
	}
	if len(s.found)+len(hits) > shardFound {
		m.lostSights.Add(float64(len(hits)))
		hits = nil
	}
	e.first, e.count = uint16(len(s.found)), uint16(len(hits))
	s.events = append(s.events, *e)
	for i := range hits {
		s.found = append(s.found, found{hits[i].ID, hits[i].At})
	}
}

// swap exchanges the shard's buffer for an empty one.
func (s *shard) swap(b *buffer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.buffer, *b = *b, s.buffer
}

// wipe empties a buffer, leaving no point behind in its arrays.
func (b *buffer) wipe() {
	clear(b.events)
	clear(b.found)
	b.events, b.found = b.events[:0], b.found[:0]
}

// discard drops a person's events. None of theirs is being merged while the returned lock is held.
func (q *queue) discard(id person.ID) sync.Locker {
	s := q.shard(id)
	s.merging.Lock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events = slices.DeleteFunc(s.events, func(e event) bool { return e.id == id })
	return &s.merging
}
