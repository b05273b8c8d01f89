package valkey

import (
	"context"
	"sync/atomic"
	"time"
)

// timeouts lets the round trips that begin at about one time share a timer.
type timeouts struct{ latest atomic.Pointer[timeout] }

type timeout struct {
	context.Context
	ends time.Time
}

// get returns a context that ends within the period, and no more than a tenth sooner.
func (t *timeouts) get(period time.Duration) *timeout {
	latest := t.latest.Load()
	if latest == nil || time.Until(latest.ends) < period-period/10 {
		ends := time.Now().Add(period)
		ctx, cancel := context.WithDeadline(context.Background(), ends)
		context.AfterFunc(ctx, cancel)
		latest = &timeout{ctx, ends}
		t.latest.Store(latest)
	}
	return latest
}
