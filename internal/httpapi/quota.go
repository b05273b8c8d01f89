package httpapi

import (
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"nearby/internal/percore"
)

// quota limits how many requests are at some stage at once. Each core keeps the
// last place that it was given back, and so seldom writes the shared count.
type quota struct {
	limit int64
	// taken counts the spare places too.
	taken atomic.Int64
	spare percore.Striped[atomic.Bool]
}

// take takes a place, if one is free.
func (q *quota) take(core percore.Stripe) bool {
	if q.spare.At(core).Swap(false) || q.taken.Add(1) <= q.limit {
		return true
	}
	q.taken.Add(-1)
	for spare := range q.spare.All() {
		if spare.Load() && spare.Swap(false) {
			return true
		}
	}
	return false
}

// retake takes a place even past the limit, for a request that was admitted before.
func (q *quota) retake(core percore.Stripe) {
	if !q.take(core) {
		q.taken.Add(1)
	}
}

func (q *quota) give(core percore.Stripe) {
	if q.taken.Load() > q.limit || q.spare.At(core).Swap(true) {
		q.taken.Add(-1)
	}
}

// pace limits how many requests arrive in a second. Each core draws up to half
// a millisecond's worth from the shared bucket at a time.
type pace struct {
	bucket *rate.Limiter
	draw   int
	drawn  percore.Striped[atomic.Int64]
}

func newPace(perSecond int) *pace {
	return &pace{bucket: rate.NewLimiter(rate.Limit(perSecond), max(perSecond/10, 1)), draw: min(max(perSecond/2000, 1), 32)}
}

func (p *pace) allow(core percore.Stripe) bool {
	drawn := p.drawn.At(core)
	for left := drawn.Load(); left > 0; left = drawn.Load() {
		if drawn.CompareAndSwap(left, left-1) {
			return true
		}
	}
	if !p.bucket.AllowN(time.Now(), p.draw) {
		return false
	}
	drawn.Add(int64(p.draw - 1))
	return true
}
