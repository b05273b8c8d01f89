// Package clock provides the time of a server whose system clock may be stepped.
package clock

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"
)

// MaxStep is the largest step that is followed. Following a wrong step of years
// would end every pause and timed suspension, and prune the ledger and the audit log.
const MaxStep = 24 * time.Hour

// noticeable is more than a time daemon slews the clock between two checks.
const noticeable = 5 * time.Second

// Steady follows the system clock, except that it counts on by itself for as long
// as the system clock is off by more than MaxStep.
type Steady struct {
	read    func() reading
	trusted atomic.Pointer[reading]
	// refusing belongs to Watch.
	refusing bool
}

// reading is the system's time, and a count of elapsed time that no step moves.
type reading struct {
	system  time.Time
	elapsed time.Duration
}

// New trusts the system clock as it is now.
func New() *Steady {
	start := time.Now()
	return newSteady(func() reading {
		now := time.Now()
		return reading{now, now.Sub(start)}
	})
}

func newSteady(read func() reading) *Steady {
	s := &Steady{read: read}
	s.trusted.Store(new(read()))
	return s
}

func (r reading) stepSince(earlier *reading) time.Duration {
	return time.Duration(r.system.UnixNano()-earlier.system.UnixNano()) - (r.elapsed - earlier.elapsed)
}

// Now returns the time.
func (s *Steady) Now() time.Time {
	now, trusted := s.read(), s.trusted.Load()
	if now.stepSince(trusted).Abs() > MaxStep {
		return trusted.system.Add(now.elapsed - trusted.elapsed)
	}
	return now.system
}

// Refused returns how far the system clock is ahead of Now, which is zero while it is followed.
func (s *Steady) Refused() time.Duration {
	if step := s.read().stepSince(s.trusted.Load()); step.Abs() > MaxStep {
		return step
	}
	return 0
}

// Watch logs each step until ctx ends, and keeps small ones from adding up to a large one.
func (s *Steady) Watch(ctx context.Context, log *slog.Logger) {
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			s.check(log)
		}
	}
}

func (s *Steady) check(log *slog.Logger) {
	now := s.read()
	step := now.stepSince(s.trusted.Load())
	refuse := step.Abs() > MaxStep
	switch {
	case refuse && !s.refusing:
		log.Error("the system clock stepped by more than a day, so the server keeps its own time; correct the clock, or restart the server if it is right",
			"step", step.Round(time.Second).String())
	case !refuse && s.refusing:
		log.Info("the server follows the system clock again")
	case !refuse && step.Abs() > noticeable:
		log.Warn("the system clock stepped", "step", step.Round(time.Second).String())
	}
	if s.refusing = refuse; !refuse {
		s.trusted.Store(&now)
	}
}
