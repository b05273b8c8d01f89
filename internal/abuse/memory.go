package abuse

import (
	"context"
	"sync"
	"time"

	"nearby/internal/dense"
	"nearby/internal/person"
)

// Memory is the States of a single process. The zero value is empty.
type Memory struct {
	// A person is in one map: the smallest that holds their state. Their lock
	// covers a move from one to another.
	locks    [1024]sync.Mutex
	trails   dense.Map[person.ID, trail]
	browsers dense.Map[person.ID, browser]
	suspects dense.Map[person.ID, State]
}

type tier uint8

const (
	nowhere tier = iota
	inTrails
	inBrowsers
	inSuspects
)

func (s *State) tier(now second) tier {
	switch {
	case now >= s.expiry(max(s.seen.until, s.until)):
		return nowhere
	case s.until != 0:
		return inSuspects
	case s.seen.until != 0:
		return inBrowsers
	}
	return inTrails
}

// scratch holds states whose suspicion is zero.
var scratch = sync.Pool{New: func() any { return new(State) }}

// Update implements States.
func (m *Memory) Update(_ context.Context, ids []person.ID, now time.Time, change func(int, *State)) error {
	s, at := scratch.Get().(*State), secondOf(now)
	if len(ids) > 1 { // looking them all up first brings their rows into the processor's cache together
		m.browsers.ViewAll(len(ids), func(i int) person.ID { return ids[i] }, func(int, *browser) {})
	}
	for i, id := range ids {
		m.update(id, s, func() tier { change(i, s); return s.tier(at) })
		if s.browser = (browser{}); s.until != 0 {
			s.suspicion = suspicion{}
		}
	}
	scratch.Put(s)
	return nil
}

// update loads the person's state into s, which is zero, and saves what change makes of it.
func (m *Memory) update(id person.ID, s *State, change func() tier) {
	defer m.lock(id).Unlock()
	var from, to tier
	// Browsers come first: a search then stays clear of the largest map.
	switch {
	case m.browsers.View(id, func(row *browser) { s.browser = *row; to = change(); *row = s.browser }):
		from = inBrowsers
	case m.trails.View(id, func(row *trail) { s.trail = *row; to = change(); *row = s.trail }):
		from = inTrails
	case m.suspects.View(id, func(row *State) { *s = *row; to = change(); *row = *s }):
		from = inSuspects
	default:
		to = change()
	}
	if from == to {
		return
	}
	m.remove(id, from)
	switch to {
	case inTrails:
		m.trails.Put(id, s.trail)
	case inBrowsers:
		m.browsers.Put(id, s.browser)
	case inSuspects:
		m.suspects.Put(id, *s)
	}
}

func (m *Memory) lock(id person.ID) *sync.Mutex {
	mu := &m.locks[id.Hash()%uint64(len(m.locks))]
	mu.Lock()
	return mu
}

func (m *Memory) remove(id person.ID, from tier) {
	switch from {
	case inTrails:
		m.trails.Delete(id, nil)
	case inBrowsers:
		m.browsers.Delete(id, nil)
	case inSuspects:
		m.suspects.Delete(id, nil)
	}
}

// Delete implements States.
func (m *Memory) Delete(_ context.Context, id person.ID) error {
	defer m.lock(id).Unlock()
	for from := inTrails; from <= inSuspects; from++ {
		m.remove(id, from)
	}
	return nil
}

// Len returns how many people have a state.
func (m *Memory) Len() int { return m.trails.Len() + m.browsers.Len() + m.suspects.Len() }

// Sweep forgets the states that have expired, and shrinks those that have in part.
func (m *Memory) Sweep(ctx context.Context, now time.Time) {
	at := secondOf(now)
	var shrinking []person.ID
	expired := func(id person.ID, t *trail, rest, largest second) bool {
		if at >= t.expiry(rest) {
			return true
		}
		if at >= largest {
			shrinking = append(shrinking, id)
		}
		return false
	}
	m.trails.Sweep(ctx, func(_ person.ID, t *trail) bool { return at >= t.expiry(0) })
	m.browsers.Sweep(ctx, func(id person.ID, b *browser) bool { return expired(id, &b.trail, b.seen.until, b.seen.until) })
	m.suspects.Sweep(ctx, func(id person.ID, s *State) bool { return expired(id, &s.trail, max(s.seen.until, s.until), s.until) })
	_ = m.Update(ctx, shrinking, now, func(_ int, s *State) { s.prune(at) }) // it cannot fail
}
