package httpapi

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/percore"
)

func TestAQuotaAdmitsAsAPlainCountWould(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, limit := range []int64{1, 3, 40} {
		q, held := quota{limit: limit}, int64(0)
		for range 20000 {
			switch core, step := percore.Stripe(r.IntN(8)), r.IntN(20); {
			case step == 0:
				q.retake(core)
				held++
			case step < 10:
				require.Equal(t, held < limit, q.take(core), "with %d of %d held", held, limit)
				held = max(held, min(held+1, limit))
			case held > 0:
				q.give(core)
				held--
			}
		}
	}
}

func TestAQuotaHoldsUnderContention(t *testing.T) {
	q := quota{limit: 2}
	var held, over atomic.Int64
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for range 20000 {
				if core := percore.Mine(); q.take(core) {
					over.Add(max(0, held.Add(1)-q.limit))
					held.Add(-1)
					q.give(core)
				}
			}
		})
	}
	wg.Wait()
	assert.Zero(t, over.Load())
	assert.Equal(t, []bool{true, true, false}, []bool{q.take(0), q.take(0), q.take(0)}, "no place was lost or made")
}

func TestAPaceAdmitsItsRateOverAllCores(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, perSecond := range []int{5, 2000, 20_000, 100_000} {
			p, admitted, offered := newPace(perSecond), 0, 0
			for tick := range 2000 {
				for ; offered < 3*perSecond*(tick+1)/1000; offered++ {
					if p.allow(percore.Stripe(offered % 8)) {
						admitted++
					}
				}
				time.Sleep(time.Millisecond)
			}
			assert.InEpsilon(t, 2*perSecond+perSecond/10, admitted, 0.01, "two seconds' worth, and the burst, at %d", perSecond)
		}
	})
}
