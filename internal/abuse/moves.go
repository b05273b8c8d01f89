package abuse

import (
	"context"
	"sync"

	"nearby/internal/geo"
	"nearby/internal/people"
	"nearby/internal/person"
)

// The weights in the tally of jumps.
const (
	farJump     = 4
	glitchJump  = 1
	quickRepeat = 30 // seconds within which a second far jump counts double
)

// The weights in the tally of probes.
const (
	plainHop marks = 8
	// A vagueHop is as long as a glitch, or hidden by a withdrawal.
	vagueHop marks = 4
	// A coarseHop leads to a new place within the claimed accuracy. A phone that
	// is really so coarse seldom sends a fix, so the claim excuses only the first
	// few: once the tally holds coarseExcused, they count as plain.
	coarseHop     marks = 2
	coarseExcused       = 3 * uint16(coarseHop)
	// A backHop leads back to the place before.
	backHop marks = 1
)

// judgement is one call of Moved. Pooling them keeps a move from allocating.
type judgement struct {
	monitor *Monitor
	move    people.Move
	ids     [1]person.ID
	change  func(int, *State)

	hold, hopped bool
	signals      []Signal
}

var judgements = sync.Pool{New: func() any {
	j := new(judgement)
	j.change = j.judge
	return j
}}

// Moved implements people.Monitor.
func (m *Monitor) Moved(ctx context.Context, move people.Move) (hold bool, err error) {
	j := judgements.Get().(*judgement)
	defer func() { *j = judgement{change: j.change}; judgements.Put(j) }()
	j.monitor, j.move, j.ids[0] = m, move, move.ID
	if err := m.deps.States.Update(ctx, j.ids[:], move.Now, j.change); err != nil {
		return false, err
	}
	if j.hopped {
		m.queue.heed(move.ID, secondOf(move.Now))
	}
	if j.hold {
		m.held.Inc()
	}
	m.post(j.signals)
	return j.hold, nil
}

func (j *judgement) judge(_ int, s *State) {
	j.hold, j.hopped, j.signals = false, false, nil
	m, ph, now := j.monitor, &j.monitor.physics, secondOf(j.move.Now)
	s.prune(now)
	next, waiting := pointOf(&j.move, &s.last), s.other.has(unconfirmed)
	if !s.last.exists() {
		if s.withdrewAt != 0 && now.since(s.withdrewAt) < seconds(m.deps.Config.Probing.Window) {
			next.marks, j.hopped = next.marks|vagueHop, true
		}
		s.last = next
		return
	}
	published := &s.last
	if waiting && m.deps.Config.ObserveOnly {
		published = &s.other
	}
	if next.at == published.at {
		return // or evidence would tell of movement within a cell
	}

	origin := geo.NewOrigin(next.at.Hash())
	r := route{trail: &s.trail, next: &next, origin: &origin, physics: ph, step: ph.step(&origin, &s.last, &next)}
	excess := ph.excess(r.step, r.step.claimed)
	switch {
	case waiting && excess > ph.holdBeyond && r.excessFromOther() <= ph.holdBeyond:
		next.marks |= confirmed | s.other.marks&hopWeight
		s.other, s.last = s.last, next
		j.hopped = next.has(hopWeight)
		return
	case waiting && excess <= ph.holdBeyond:
		s.forgive(&s.other)
		s.other.marks &^= unconfirmed
	}

	j.countJump(s, &r, excess)
	next.marks |= r.hop(excess)
	j.hopped = next.has(hopWeight)
	s.spill(now)
	if excess > ph.holdBeyond && !r.undoesWildFix() {
		next.marks |= unconfirmed
		s.other, j.hold = next, !m.deps.Config.ObserveOnly
		return
	}
	if !j.hopped && r.step.length <= r.step.flicker {
		// A shuffle between a hop and its search hides nothing.
		next.marks, s.last.marks = next.marks|s.last.marks&hopWeight, s.last.marks&^hopWeight
	}
	s.other, s.last = s.last, next
}

// countJump adds the step to the tally of jumps, if it was impossible.
func (j *judgement) countJump(s *State, r *route, excess geo.Meters) {
	m, now := j.monitor, r.next.arrived
	var weight int
	switch {
	case r.far(excess):
		if weight = farJump; s.farJumpLeft != 0 && now.since(s.jumps.until-second(s.farJumpLeft)) <= quickRepeat {
			weight *= 2
		}
	case excess <= 0:
		return
	case s.other.exists() && r.excessFromOther() <= 0:
		s.forgive(&s.last) // back from a wild fix, or flapping between two places
		return
	default:
		weight = glitchJump
		r.next.marks |= glitched
	}
	if limit := m.deps.Config.ImpossibleTravel; s.jumps.add(weight, farJump, limit, now) {
		evidence := travelEvidence(s.jumps, limit, r.step.length, now)
		j.signals = m.raise(j.signals, s, Signal{Person: j.move.ID, Kind: ImpossibleTravel, At: j.move.Now, Evidence: evidence})
		s.jumps, s.farJumpLeft = tally{}, 0
	} else if weight >= farJump {
		s.farJumpLeft = uint16(s.jumps.until - now)
	}
}

// forgive takes back the glitch that a point counted for, now that it has proved a lone wild fix.
func (t *trail) forgive(p *point) {
	if p.has(glitched) && t.jumps.events > 0 {
		t.jumps.weight -= glitchJump
		t.jumps.events--
	}
	p.marks &^= glitched
}

// spill saves the point that is about to leave the trail, if a search from it may be queued.
func (s *State) spill(now second) {
	if s.other.has(hopWeight) && now.since(s.other.arrived) < mergeLag {
		copy(s.hops[1:], s.hops[:])
		s.hops[0] = s.other
		s.keep(now + 2*mergeLag)
	}
}

// route is a trail, and the step from its last point to a new one.
type route struct {
	*trail
	next    *point
	origin  *geo.Origin
	physics *physics
	step    step
}

func (r *route) fromOther() step { return r.physics.step(r.origin, &r.other, r.next) }

func (r *route) excessFromOther() geo.Meters {
	s := r.fromOther()
	return r.physics.excess(s, s.claimed)
}

// far reports whether the step is a jump that no glitch explains.
func (r *route) far(excess geo.Meters) bool {
	ph := r.physics
	if r.other.has(unconfirmed) && r.excessFromOther() <= ph.glitch {
		return false // that jump has been counted, and may be the truth
	}
	// A claimed age excuses only fixes that lie along one path, as those queued on a flight do.
	return excess > ph.glitch || ph.excess(r.step, r.step.observed) > ph.glitch && !r.straight()
}

// undoesWildFix reports whether the step leads back from a point that nothing has
// confirmed. A wild fix is accepted after a long rest, and the true one must not wait.
func (r *route) undoesWildFix() bool {
	return r.other.exists() && !r.other.has(unconfirmed) && !r.last.has(confirmed) && r.physics.excess(r.fromOther(), 0) <= 0
}

// straight reports whether the step carries on the way that the last one went.
func (r *route) straight() bool {
	return r.other.exists() && r.fromOther().length > straightness*(distance(r.other.at, r.last.at)+r.step.length)
}

// hop weighs the step as a hop: one too fast for any vehicle, or for one that turns.
func (r *route) hop(excess geo.Meters) marks {
	ph, s := r.physics, r.step
	length, took := s.length-s.flicker, s.hopTime()
	if !r.next.has(wide) && !r.last.has(wide) {
		r.dash = 0
	} else if r.dashes() && excess <= ph.holdBeyond {
		return plainHop
	}
	if length <= ph.hopSpeed*took {
		return 0
	}
	speed := ph.maxSpeed
	if r.other.exists() && !r.straight() {
		speed = min(speed, ph.hopSpeed)
	}
	back := r.other.exists() && r.fromOther().length <= s.flicker
	switch {
	case length <= speed*took, back && excess > ph.holdBeyond:
		return 0
	case back:
		return backHop
	case length-s.blur <= speed*took:
		return coarseHop
	case excess > ph.holdBeyond:
		return vagueHop
	}
	return plainHop
}
