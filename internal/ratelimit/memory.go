package ratelimit

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"nearby/internal/dense"
	"nearby/internal/person"
)

// Memory is the Limiter of a single process.
type Memory struct {
	config Config
	people dense.Map[person.ID, allowances]
}

// allowances has a nil bucket for each allowance that is full.
type allowances struct {
	buckets    [NumKinds]*rate.Limiter
	tightUntil *time.Time
	// used spares the buckets of someone who is busy from being made anew after each sweep.
	used bool
}

// NewMemory returns a limiter with every allowance full.
func NewMemory(config Config) *Memory { return &Memory{config: config} }

// Spend implements Limiter.
func (m *Memory) Spend(_ context.Context, id person.ID, now time.Time, kinds ...Kind) (err error) {
	m.people.Update(id, func(a *allowances, _ bool) bool {
		a.used = true
		for _, k := range kinds {
			if a.buckets[k] == nil {
				limit := m.config.Of(k)
				a.buckets[k] = rate.NewLimiter(rate.Limit(limit.PerMinute/60), limit.Burst)
			}
			if cost := m.config.Cost(k, a.tight(now)); !a.buckets[k].AllowN(now, cost) {
				err = m.config.Refusal(k, float64(cost)-a.buckets[k].TokensAt(now))
				break
			}
		}
		return true
	})
	return err
}

// Tighten implements Limiter.
func (m *Memory) Tighten(_ context.Context, id person.ID, now time.Time, period time.Duration) error {
	m.people.Update(id, func(a *allowances, _ bool) bool {
		a.tightUntil = new(now.Add(period))
		return true
	})
	return nil
}

func (a *allowances) tight(now time.Time) bool {
	return a.tightUntil != nil && now.Before(*a.tightUntil)
}

// Sweep forgets the people who have done nothing since the last sweep and whose
// allowances are all full, which changes no answer.
func (m *Memory) Sweep(ctx context.Context, now time.Time) {
	m.people.Sweep(ctx, func(_ person.ID, a *allowances) bool {
		if a.used {
			a.used = false
			return false
		}
		for _, b := range a.buckets {
			if b != nil && b.TokensAt(now) < float64(b.Burst()) {
				return false
			}
		}
		return !a.tight(now)
	})
}
