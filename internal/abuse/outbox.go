package abuse

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"nearby/internal/person"
	"nearby/internal/roster"
)

const (
	outboxSize = 10_000
	// retryFor is how long a signal that keeps failing is offered again.
	retryFor = time.Hour
)

// outbox holds the signals that are not yet delivered, oldest first.
type outbox struct {
	mu      sync.Mutex
	letters []*letter
	// delivering lets one Deliver run at a time.
	delivering sync.Mutex
}

// letter is read and changed, but for its Person, under that person's roster lock.
type letter struct {
	Signal
	// received has a bit for each receiver that has taken the signal.
	received uint64
	void     bool
}

// OnSignal adds a receiver of signals. It is called off the request path, under
// the person's roster lock, so it must not edit the roster or take that lock. A
// signal that it fails is offered again. It is for wiring, before any request.
func (m *Monitor) OnSignal(receive func(context.Context, Signal) error) {
	m.receivers = append(m.receivers, receive)
}

func (m *Monitor) post(signals []Signal) {
	for _, s := range signals {
		m.raised.WithLabelValues(string(s.Kind)).Inc()
		m.outbox.mu.Lock()
		if len(m.outbox.letters) < outboxSize {
			m.outbox.letters = append(m.outbox.letters, &letter{Signal: s})
		} else {
			m.lostSignals.Inc()
		}
		m.outbox.mu.Unlock()
	}
}

// discard voids the signals of a person whose roster lock is held.
func (o *outbox) discard(id person.ID) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, l := range o.letters {
		if l.Person == id {
			l.void = true
		}
	}
}

// oldest returns the next letter, which stays in the outbox, or nil.
func (o *outbox) oldest() *letter {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.letters) == 0 {
		return nil
	}
	return o.letters[0]
}

// advance removes the oldest letter, or sends it to the back.
func (o *outbox) advance(retry bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if retry {
		o.letters = append(o.letters, o.letters[0])
	}
	o.letters[0], o.letters = nil, o.letters[1:]
}

// Deliver hands the waiting signals to the receivers. It stops at a failure, and
// that signal goes last, so that it cannot hold up the others.
func (m *Monitor) Deliver(ctx context.Context) error {
	m.outbox.delivering.Lock()
	defer m.outbox.delivering.Unlock()
	for l := m.outbox.oldest(); l != nil && ctx.Err() == nil; l = m.outbox.oldest() {
		err := m.deliver(ctx, l)
		retry := err != nil && m.deps.Now().Sub(l.At) < retryFor
		if m.outbox.advance(retry); err != nil {
			if !retry {
				m.lostSignals.Inc()
			}
			return err
		}
	}
	return nil
}

func (m *Monitor) deliver(ctx context.Context, l *letter) (problems error) {
	defer m.deps.Roster.Lock(l.Person).Unlock()
	if l.void {
		return nil
	}
	// The records tell of an erasure that another node made, or of anyone else's.
	named := append([]person.ID{l.Person, l.Target}, l.Others...)
	records, err := m.deps.Roster.GetAll(ctx, named...)
	if err != nil || erasedSince(&records[0], l.At) {
		return err
	}
	signal := l.Signal
	if erasedSince(&records[1], l.At) {
		signal.Target = person.ID{}
	}
	signal.Others = slices.DeleteFunc(slices.Clone(l.Others), func(id person.ID) bool {
		return erasedSince(&records[slices.Index(named, id)], l.At)
	})
	for i, receive := range m.receivers {
		if l.received&(1<<i) != 0 {
			continue
		}
		if err := receive(ctx, signal); err != nil {
			problems = errors.Join(problems, err)
		} else {
			l.received |= 1 << i
		}
	}
	return problems
}

func erasedSince(r *roster.Record, at time.Time) bool {
	// The second allows for another node's clock.
	return r.Identity == person.Identity{} || r.CreatedAt.After(at.Add(time.Second))
}
