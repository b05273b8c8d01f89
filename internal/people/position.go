package people

import (
	"context"
	"time"

	"nearby/internal/authz"
	"nearby/internal/fault"
	"nearby/internal/geo"
	"nearby/internal/presence"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
)

// MinMove is how far a fix must be from the last accepted one to count as a move.
const MinMove geo.Meters = 50

// Outcome is what became of a fix or a heartbeat.
type Outcome string

// The outcomes.
const (
	Moved     Outcome = "moved"
	Unchanged Outcome = "unchanged"
	// Stale is a fix older than one that came before it. It is ignored.
	Stale Outcome = "stale"
	// Held is an impossible jump, which waits for a second fix to confirm it.
	Held Outcome = "held"
)

// Receipt answers a fix or a heartbeat.
type Receipt struct {
	Outcome Outcome
	// Unseen is the rule that keeps the person from others, as they may be told it.
	Unseen roster.Rule
	// Remaining is how long they stay present if nothing more is sent.
	Remaining time.Duration
}

// Report takes a position that the caller's phone measured age ago.
func (s *Service) Report(ctx context.Context, caller authz.Caller, reading privacy.Reading, age time.Duration) (Receipt, error) {
	if err := caller.RequireNeighbour(); err != nil {
		return Receipt{}, err
	}
	fix, err := s.Config.Fix(reading, age)
	if err != nil {
		return Receipt{}, err
	}

	defer s.Roster.Lock(caller.ID).Unlock()
	v, err := s.enter(ctx, &caller)
	if err != nil {
		return Receipt{}, err
	}
	if fix.Mocked() {
		s.Monitor.Mocked(caller.ID, v.now)
	}
	takenAt := v.now.Add(-age)
	if v.present && geo.Distance(v.Fix.Reveal(), fix.Reveal()) < MinMove {
		if takenAt.After(v.FixedAt) {
			v.FixedAt = takenAt
		}
		if renewed, err := s.renew(ctx, &v); renewed || err != nil {
			return v.receipt(Unchanged), err
		}
	} else if v.present && age > 0 && takenAt.Before(v.FixedAt) {
		// A fix with no age is never stale: nodes' clocks differ a little.
		return v.receipt(Stale), nil
	}
	if err := s.Limiter.Spend(ctx, caller.ID, v.now, ratelimit.Move); err != nil {
		return Receipt{}, err
	}

	next := v
	next.Fix, next.FixedAt = fix, takenAt
	if s.place(&next); next.off {
		err := s.drop(ctx, &next)
		return next.receipt(Moved), err
	}
	hold, err := s.Monitor.Moved(ctx, Move{caller.ID, next.At, next.Shown, fix.Accuracy(), takenAt, v.now})
	if err != nil {
		return Receipt{}, err
	}
	if hold {
		_, err := s.renew(ctx, &v)
		return v.receipt(Held), err
	}
	s.extend(&next)
	return next.receipt(Moved), s.Present.Put(ctx, next.Member, v.now)
}

// Fix checks a reading that was measured age ago, in the deployment's datum if it declares none.
func (c Config) Fix(reading privacy.Reading, age time.Duration) (privacy.Fix, error) {
	if age < 0 {
		return privacy.Fix{}, fault.Field("age_ms", "must not be negative")
	}
	if reading.Datum == "" {
		reading.Datum = c.Datum
	}
	return privacy.NewFix(reading)
}

// Heartbeat keeps the caller present where they are.
func (s *Service) Heartbeat(ctx context.Context, caller authz.Caller) (Receipt, error) {
	if err := caller.RequireNeighbour(); err != nil {
		return Receipt{}, err
	}
	defer s.Roster.Lock(caller.ID).Unlock()
	v, err := s.enter(ctx, &caller)
	if err != nil {
		return Receipt{}, err
	}
	renewed, err := s.renew(ctx, &v)
	if err == nil && !renewed {
		err = roster.Absent.Err()
	}
	return v.receipt(Unchanged), err
}

// Leave takes the caller out of the index, and forgets their last fix.
func (s *Service) Leave(ctx context.Context, caller authz.Caller) error {
	if err := s.Admit(ctx, &caller, ratelimit.Protect); err != nil {
		return err
	}
	defer s.Roster.Lock(caller.ID).Unlock()
	return s.Present.Remove(ctx, caller.ID)
}

// enter begins a write of the caller's presence, whose lock is held.
func (s *Service) enter(ctx context.Context, caller *authz.Caller) (v visit, err error) {
	v.now = s.Now()
	if v.Member, v.present, err = s.Present.Enter(ctx, caller.ID, v.now, requestCost...); err != nil {
		return v, err
	}
	if pool := presence.KeyOf(caller.Pool); !s.settled(&v, pool) {
		v.ID, v.Space.Pool = caller.ID, pool
		err = s.review(ctx, &v)
	}
	return v, err
}

// renew starts the lifetime of someone who is present again.
func (s *Service) renew(ctx context.Context, v *visit) (renewed bool, err error) {
	if !v.present {
		return false, nil
	}
	s.extend(v)
	return s.Present.Renew(ctx, v.Member, v.now)
}

func (s *Service) extend(v *visit) {
	const day = 24 * 60 * 60
	if last := v.Expires.Add(-s.Config.Lifetime); !v.present || last.Unix()/day != v.now.Unix()/day {
		s.Active(v.ID, v.now)
	}
	v.present, v.Expires = true, v.now.Add(s.Config.Lifetime)
}

func (v *visit) receipt(o Outcome) Receipt {
	r := Receipt{Outcome: o, Unseen: v.told()}
	if v.present {
		r.Remaining = v.Expires.Sub(v.now)
	}
	return r
}
