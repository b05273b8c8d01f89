package abuse

import (
	"time"

	"nearby/internal/person"
	"nearby/internal/privacy"
)

// second is Unix time, or a length of it. As a time, zero is never.
type second uint32

func secondOf(t time.Time) second { return second(t.Unix()) }

func seconds(d time.Duration) second { return second(d / time.Second) }

func (s second) time() time.Time { return time.Unix(int64(s), 0).UTC() }

// since is never negative, though nodes' clocks differ.
func (s second) since(earlier second) second { return s - min(s, earlier) }

const (
	// pointLife is how long a point is of use.
	pointLife second = 45 * 60
	// pointLimit is when a point must go even if nothing touches its state. It
	// leaves a sweep time to come round within the hour.
	pointLimit second = 58 * 60
	// mergeLag is longer than a search waits to be merged.
	mergeLag second = 5
)

// State is what is remembered of one person. It holds no pointers, and the zero
// value is nothing. Most people have only a trail.
type State struct {
	browser
	suspicion
}

// browser is the state of someone who has searched.
type browser struct {
	trail
	seen sketch
}

// trail is a person's latest cloaked points.
type trail struct {
	// last is where they are believed to be. other is a jump that waits to be
	// confirmed, or else where they were before.
	last, other point
	jumps       tally
	// farJumpLeft is how many seconds of the window of jumps were left at its latest far jump.
	farJumpLeft uint16
	dash        dash
}

// point is a cloaked point, and what is known of the fix behind it.
type point struct {
	at      privacy.Cloaked
	arrived second
	// age is in seconds, and accuracy in units of accuracyStep.
	age      uint16
	accuracy uint8
	marks    marks
}

type marks uint8

const (
	// hopWeight covers what a search from the point adds to the tally of probes.
	hopWeight marks = 0x0f

	wide marks = 0x10
	// unconfirmed marks a jump that no second fix has agreed with.
	unconfirmed marks = 0x20
	// glitched marks a point that added a glitch to the tally of jumps.
	glitched marks = 0x40
	// confirmed marks the fix that agreed with a jump.
	confirmed marks = 0x80
)

func (p *point) exists() bool { return p.arrived != 0 }

func (p *point) has(m marks) bool { return p.marks&m != 0 }

func (p *point) taken() second { return p.arrived - second(p.age) }

// suspicion is the state of the few who behave oddly, or are circled.
type suspicion struct {
	// until is when the last part runs out. While it is zero, so is every part.
	until second
	// hops fell off the trail so fast that searches from them may still be queued.
	hops           [6]point
	probes, mocked tally
	// withdrewAt is when a withdrawal last wiped the trail.
	withdrewAt second
	// quietUntil is indexed like Kinds.
	quietUntil [5]second
	ring       ring
}

// keep must follow any change to a suspicion.
func (s *suspicion) keep(until second) { s.until = max(s.until, until) }

const maxWatchers = 6

// ring is the accounts that found a person just after a hop.
type ring struct {
	until    second
	watchers [maxWatchers]watcher
	// north and east sum the directions that they looked from, each of length ringUnit.
	north, east int16
	sightings   uint8
}

type watcher struct {
	id        person.ID
	sightings uint8
}

// tally adds up weighted events in a window that opens with the first.
type tally struct {
	until          second
	weight, events uint16
}

// add reports whether the threshold is met, with unit as the weight of one count.
func (t *tally) add(weight, unit int, limit Threshold, now second) bool {
	if now >= t.until {
		*t = tally{until: now + seconds(limit.Window)}
	}
	t.weight += uint16(weight)
	t.events++
	return int(t.weight) >= limit.Count*unit
}

// Expires returns when the state must be forgotten.
func (s *State) Expires() time.Time { return s.expiry(max(s.seen.until, s.until)).time() }

// expiry is Expires for a trail whose state has other parts that last until rest.
func (t *trail) expiry(rest second) second {
	useful, limit := max(rest, t.jumps.until), ^second(0)
	for _, p := range [...]*point{&t.last, &t.other} {
		if p.exists() {
			useful, limit = max(useful, p.arrived+pointLife), min(limit, p.arrived+pointLimit)
		}
	}
	return min(useful, limit)
}

// prune drops the parts that have run out. Every change begins with it.
func (s *State) prune(now second) {
	if now >= s.other.arrived+pointLife {
		s.other = point{}
	}
	if now >= s.last.arrived+pointLife {
		s.last, s.other, s.dash = point{}, point{}, 0
	}
	if now >= s.jumps.until {
		s.jumps, s.farJumpLeft = tally{}, 0
	}
	if now >= s.seen.until {
		s.seen = sketch{}
	}
	if s.until == 0 {
		return
	}
	if now >= s.until {
		s.suspicion = suspicion{}
	}
	if now >= s.ring.until {
		s.ring = ring{}
	}
	for i := range s.hops {
		if now > s.hops[i].arrived+2*mergeLag {
			s.hops[i] = point{}
		}
	}
}
