package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"nearby/internal/testkit/apptest"
)

// Movers never stop sending positions, so one is often in flight when a block or
// a withdrawal lands. Once that is acknowledged, no later search may show them.
func TestProtectionWinsAgainstMovesSearchesAndSweeps(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		watcher := s.Join("watcher", berlin)
		var stop atomic.Bool
		var background, protectors sync.WaitGroup
		background.Go(func() {
			for i := 0; !stop.Load(); i++ { // passers-by arrive and expire
				s.Join(fmt.Sprint("passer", i), berlin)
				watcher.Move(berlin)
				s.Clock.Advance(time.Minute)
				s.RunJobs()
			}
		})
		for i, protect := range []struct{ on, off string }{
			{"DELETE /v1/me/consents/nearby", ""}, {"DELETE /v1/me", ""}, {"PUT /v1/me/blocks/" + watcher.ID, "DELETE /v1/me/blocks/" + watcher.ID},
		} {
			mover, r := s.Join(fmt.Sprint("mover", i), berlin), rand.New(rand.NewPCG(uint64(i), 0))
			background.Go(func() {
				for !stop.Load() {
					assert.Contains(t, []int{200, 403}, mover.Do("PUT /v1/me/position", apptest.At(around(r, berlin, 500))).Status)
				}
			})
			protectors.Go(func() {
				shown := 0
				for range 25 {
					mover.Do(protect.on, nil).OK()
					for range 2 {
						seen := watcher.Sees(nil)
						assert.NotContains(t, seen, mover.ID)
						assert.Len(t, slices.Compact(slices.Sorted(slices.Values(seen))), len(seen), "nobody appears twice")
					}
					if mover.Consent("nearby"); protect.off != "" {
						mover.Do(protect.off, nil).OK()
					}
					if mover.Move(berlin); slices.Contains(watcher.Sees(nil), mover.ID) {
						shown++
					}
				}
				assert.Greater(t, shown, 12, "without the protection they are seen")
			})
		}
		protectors.Wait()
		stop.Store(true)
		background.Wait()
	}, farAndFree)
}
