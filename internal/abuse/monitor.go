// Package abuse notices people who fake their position or harvest others, from
// cloaked points alone. It raises signals for staff, and at most slows anyone down.
package abuse

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"nearby/internal/consent"
	"nearby/internal/metrics"
	"nearby/internal/people"
	"nearby/internal/person"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
)

// Deps is what a Monitor works with.
type Deps struct {
	Config  Config
	States  States
	Cloak   *privacy.Cloak
	Roster  *roster.Roster
	Limiter ratelimit.Limiter
	Metrics *metrics.Registry
	Now     func() time.Time
}

// Monitor implements people.Monitor. It judges a move at once. Everything else
// waits for Merge and Deliver, which must be called several times a second.
type Monitor struct {
	deps    Deps
	physics physics
	sampler sampler

	queue queue
	// merging covers batch and sightingBudget.
	merging        sync.Mutex
	batch          batch
	sightingBudget *rate.Limiter

	outbox    outbox
	receivers []func(context.Context, Signal) error

	raised                                    *prometheus.CounterVec
	held, lostEvents, lostSights, lostSignals prometheus.Counter
}

// New returns a monitor that follows the roster from then on.
func New(deps Deps) *Monitor {
	m := &Monitor{
		deps: deps, physics: newPhysics(deps.Config, deps.Cloak), sampler: newSampler(deps.Config.Scraping.Count),
		sightingBudget: rate.NewLimiter(sightingsPerSecond, sightingsBurst),
	}
	m.raised = deps.Metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "nearby_abuse_signals_total", Help: "Signals raised from moves and searches, by kind.",
	}, []string{"kind"})
	m.held = deps.Metrics.NewCounter(prometheus.CounterOpts{
		Name: "nearby_abuse_held_total", Help: "Impossible jumps that were held for a second fix.",
	})
	lost := deps.Metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "nearby_abuse_dropped_total", Help: "Evidence that abuse monitoring could not keep up with.",
	}, []string{"what"})
	m.lostEvents, m.lostSights, m.lostSignals = lost.WithLabelValues("events"), lost.WithLabelValues("sightings"), lost.WithLabelValues("signals")
	if !deps.Config.ObserveOnly {
		m.OnSignal(m.tighten)
	}
	deps.Roster.Watch(m.follow)
	return m
}

// tighten spares mocked fixes, which an external GPS receiver sends too.
func (m *Monitor) tighten(ctx context.Context, s Signal) error {
	if s.Kind == MockedFixes {
		return nil
	}
	return m.deps.Limiter.Tighten(ctx, s.Person, m.deps.Now(), m.deps.Config.TightenFor)
}

// raise appends a signal to dst, unless the person had one of its kind lately.
func (m *Monitor) raise(dst []Signal, s *State, signal Signal) []Signal {
	now, quietUntil := secondOf(signal.At), &s.quietUntil[slices.Index(Kinds, signal.Kind)]
	if now < *quietUntil {
		return dst
	}
	*quietUntil = now + seconds(m.deps.Config.RepeatAfter)
	s.keep(*quietUntil)
	return append(dst, signal)
}

// follow forgets everything on erasure. A withdrawal leaves the tallies, which
// hold no position, so that toggling consent starts no count again.
func (m *Monitor) follow(ctx context.Context, c *roster.Change) error {
	if c.Erased {
		defer m.queue.discard(c.ID).Unlock()
		m.outbox.discard(c.ID)
		return m.deps.States.Delete(ctx, c.ID)
	}
	if !c.Withdrew(consent.Nearby) && !c.Withdrew(consent.Shake) {
		return nil
	}
	now := secondOf(c.At)
	return m.deps.States.Update(ctx, []person.ID{c.ID}, c.At, func(_ int, s *State) {
		if s.prune(now); s.last.exists() {
			s.withdrewAt = now
			s.keep(now + seconds(m.deps.Config.Probing.Window))
		}
		s.last, s.other, s.dash, s.ring = point{}, point{}, 0, ring{}
		clear(s.hops[:])
	})
}

// Export implements people.Section. It leaves out the tallies, which would show
// an abuser how to stay under them, and who was seen circling the person.
func (m *Monitor) Export(ctx context.Context, id person.ID, own bool) (json.RawMessage, error) {
	var state State
	now := m.deps.Now()
	err := m.deps.States.Update(ctx, []person.ID{id}, now, func(_ int, s *State) {
		s.prune(secondOf(now))
		state = *s
	})
	if err != nil || !state.Expires().After(now) {
		return nil, err
	}
	type stop struct {
		ReceivedAt time.Time           `json:"received_at"`
		ShownAt    *people.Coordinates `json:"shown_at"`
	}
	var section struct {
		Points int `json:"trail_points"`
		// The times are the person's alone too: nothing tells others when they moved.
		Trail     []stop    `json:"trail,omitempty"`
		KeptUntil time.Time `json:"kept_until,omitzero"`
	}
	for _, p := range append([]point{state.last, state.other}, state.hops[:]...) {
		if p.exists() {
			section.Trail = append(section.Trail, stop{p.arrived.time(), people.CoordinatesOf(p.at)})
		}
	}
	section.Points, section.KeptUntil = len(section.Trail), state.Expires()
	if !own {
		section.Trail, section.KeptUntil = nil, time.Time{}
	}
	return json.Marshal(section)
}
