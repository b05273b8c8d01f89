package abuse

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/privacy"
)

func TestScrapingCountsDifferentPeople(t *testing.T) {
	crowd := strangers(200_000)
	for _, threshold := range []int{100, 3000} {
		w := newWorld(t, 1, func(c *Config) { c.Scraping.Count = threshold })
		for n := range 40 {
			p, mine := w.phone(n), crowd[n*5000:]
			read := func(people int) []Kind {
				for page := range slices.Chunk(mine[:people], 100) {
					p.search(page...)
				}
				return w.kinds()
			}
			for range 3 {
				require.Empty(t, read(threshold*3/4))
			}
			require.Equal(t, []Kind{Scraping}, read(threshold*13/10))
		}
	}
}

func TestScrapingStartsAgainWithEachWindow(t *testing.T) {
	w := newWorld(t, 1)
	for batch := range slices.Chunk(strangers(20_000), 2000) {
		w.phone(0).search(batch...)
		require.Empty(t, w.take())
		w.wait(w.deps.Config.Scraping.Window)
	}
}

// surround has accounts hop about a target, each within an arc of the circle, and search.
func surround(w *world, accounts int, arc float64, hops int, hits ...presence.Hit) (ids []person.ID) {
	for n := range accounts {
		p := w.phone(100 + n)
		for hop := range hops + 1 {
			p.goTo(onCircle(arc*(float64(n)/float64(accounts)+float64(hop)*0.3), 2500+geo.Meters(hop*int(3300-3000*arc))))
			p.search(hits...)
		}
		ids = append(ids, p.id)
	}
	return ids
}

func TestCircling(t *testing.T) {
	for name, c := range map[string]struct {
		accounts, hops int
		arc            float64
		signal         bool
	}{
		"three from all sides": {3, 3, 1, true},
		"two accounts":         {2, 4, 1, false},
		"all from one side":    {3, 3, 0.1, false},
		"many who stay put":    {30, 0, 1, false},
		"many who glitch once": {30, 1, 1, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 1)
			target, bystander := w.phone(0), w.phone(1)
			target.goTo(berlin)
			bystander.goTo(berlin.Offset(2000, 0))
			ids := surround(w, c.accounts, c.arc, c.hops, append(strangers(20), bystander.hit(), target.hit())...)
			signals := w.take()
			if !c.signal {
				assert.Empty(t, signals)
				return
			}
			require.Len(t, signals, c.accounts)
			for _, s := range signals {
				assert.Equal(t, Circling, s.Kind)
				assert.Equal(t, target.id, s.Target)
				assert.ElementsMatch(t, ids, append(s.Others, s.Person))
			}
		})
	}
}

func TestMockedFixesRepeatOnlyAfterAWhile(t *testing.T) {
	w := newWorld(t, 1)
	mock := func(n int) []Kind {
		for range n {
			w.Mocked(idOf(0), w.now)
		}
		return w.kinds()
	}
	assert.Empty(t, mock(2))
	assert.Equal(t, []Kind{MockedFixes}, mock(1))
	w.wait(w.deps.Config.RepeatAfter - time.Second)
	assert.Empty(t, mock(30))
	w.wait(time.Second)
	assert.Equal(t, []Kind{MockedFixes}, mock(30))
}

func TestAFullQueueDropsAndCounts(t *testing.T) {
	w := newWorld(t, 1)
	p := w.phone(0)
	for range shardEvents + 7 {
		p.search()
	}
	w.merge()
	p.search()
	assert.HTTPBodyContains(t, w.deps.Metrics.Handler.ServeHTTP, "GET", "/", nil, "nearby_abuse_dropped_total{what=\"events\"} 7\n")
}

func TestClaimingToBeCoarseOrWideHidesNoRing(t *testing.T) {
	const rings, accounts, hops = 100, 3, 15
	for name, c := range map[string]struct {
		accuracy  geo.Meters
		precision privacy.Precision
		// The least shares, in percent, of rings that raise anything and that raise circling.
		flagged, circled int
	}{
		"coarse": {3000, privacy.Standard, 100, 100},
		"wide":   {10, privacy.Wide, 95, 50},
		"both":   {3000, privacy.Wide, 95, 50},
	} {
		w, flagged, circled := newWorld(t, 1), 0, 0
		for ring := range rings {
			target := w.phone(-1 - ring)
			target.goTo(berlin)
			for n := range accounts {
				p := w.phone(ring*accounts + n)
				p.precision = c.precision
				for hop := range hops + 1 {
					p.report(onCircle(float64(n)/accounts+float64(hop)*0.38, 1500), c.accuracy, 0)
					p.search(target.hit())
				}
			}
			kinds := w.kinds()
			if flagged += min(len(kinds), 1); slices.Contains(kinds, Circling) {
				circled++
			}
		}
		t.Logf("%s: of %d rings, %d raised a signal and %d circling", name, rings, flagged, circled)
		assert.GreaterOrEqual(t, flagged, c.flagged, name)
		assert.GreaterOrEqual(t, circled, c.circled, name)
	}
}

func TestFastTravelThroughWideCellsIsNoDash(t *testing.T) {
	w := newWorld(t, 1)
	for n := range 100 {
		p, speed := w.phone(n), []geo.Meters{30, 90, 250, 330}[n%4]
		p.precision = privacy.Wide
		for elapsed := range 600 {
			p.goTo(berlin.Offset(0.6*speed*geo.Meters(elapsed), 0.8*speed*geo.Meters(elapsed)))
			p.search()
			w.wait(time.Second)
			w.merge()
		}
		require.Empty(t, w.take(), "at %v m/s", speed)
	}
}
