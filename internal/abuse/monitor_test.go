package abuse

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/consent"
	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/roster"
	"nearby/internal/store"
)

func (w *world) receive(fail *error) *[]Signal {
	var received []Signal
	w.OnSignal(func(_ context.Context, s Signal) error {
		if *fail == nil {
			received = append(received, s)
		}
		return *fail
	})
	return &received
}

func TestAFailedSignalIsOfferedAgainToThatReceiverAlone(t *testing.T) {
	w, down := newWorld(t, 1), errors.New("the store is down")
	steady, flaky := w.receive(new(error)), w.receive(&down)
	w.phone(0).enrol().goTo(berlin, paris, tokyo)
	require.ErrorIs(t, w.Deliver(t.Context()), down)
	down = nil
	for range 2 {
		require.NoError(t, w.Deliver(t.Context()))
	}
	assert.Len(t, *steady, 1)
	assert.Equal(t, *steady, *flaky)
}

func TestErasureLeavesNothingAndSilencesSignals(t *testing.T) {
	w := newWorld(t, 1)
	received, p := w.receive(new(error)), w.phone(0).enrol()
	p.goTo(berlin, paris, tokyo)
	p.search(strangers(100)...)
	p.erase()
	p.enrol()
	w.merge()
	require.NoError(t, w.Deliver(t.Context()))
	assert.Empty(t, *received)
	assert.Zero(t, w.memory.Len())
}

func TestASignalNamesNobodyWhoHasBeenErased(t *testing.T) {
	w := newWorld(t, 1)
	received, target := w.receive(new(error)), w.phone(0).enrol()
	target.goTo(berlin)
	accounts := []*phone{w.phone(100).enrol(), w.phone(101).enrol(), w.phone(102).enrol()}
	surround(w, 3, 1, 3, target.hit())
	w.merge()
	target.erase()
	accounts[0].erase()
	require.NoError(t, w.Deliver(t.Context()))
	require.Len(t, *received, 2)
	for _, s := range *received {
		assert.Zero(t, s.Target)
		assert.ElementsMatch(t, []person.ID{accounts[1].id, accounts[2].id}, append(s.Others, s.Person))
	}
}

// suspect returns someone in whose state every part is in use.
func suspect(w *world) *phone {
	p := w.phone(0).enrol()
	p.goTo(berlin)
	p.withdraw()
	p.enrol()
	for i := range 12 {
		p.report(onCircle(float64(i)*0.38, 3000), 100, time.Second)
		p.search(strangers(100)...)
	}
	p.goTo(paris, tokyo)
	w.Mocked(p.id, w.now)
	surround(w, 3, 1, 3, p.hit())
	w.merge()
	return p
}

func TestWithdrawalTakesThePointsAndLeavesTheTallies(t *testing.T) {
	w := newWorld(t, 1)
	p := suspect(w)
	want := w.state(p.id)
	require.True(t, want.hops[0].exists() && want.ring.until != 0 && want.jumps.until != 0 && want.seen.until != 0)
	p.withdraw()
	want.last, want.other, want.hops, want.ring = point{}, point{}, [6]point{}, ring{}
	assert.Equal(t, want, w.state(p.id))
}

func TestWithdrawingFromShakeTakesThePointsToo(t *testing.T) {
	w := newWorld(t, 1)
	p := w.phone(0)
	p.edit(func(_ store.Writer, c *roster.Change) error {
		c.After.Consents[consent.Shake], c.By = consent.Grant{Number: 1}, byPerson
		return nil
	})
	p.goTo(berlin)
	require.NotZero(t, w.state(p.id).last)
	p.edit(func(_ store.Writer, c *roster.Change) error { c.Withdraw(consent.Shake, byPerson); return nil })
	assert.Zero(t, w.state(p.id).last)
}

func TestExportHoldsCoordinatesOnlyForTheirOwner(t *testing.T) {
	w := newWorld(t, 1)
	export := func(own bool) string {
		section, err := w.Export(t.Context(), idOf(0), own)
		require.NoError(t, err)
		return string(section)
	}
	assert.Empty(t, export(true))
	w.phone(0).goTo(berlin, berlin.Offset(3000, 0))
	assert.Contains(t, export(true), `"shown_at":{"lat":52.5`)
	assert.JSONEq(t, `{"trail_points": 2}`, export(false))
}

func TestNoPointOutlivesAnHour(t *testing.T) {
	for name, meanwhile := range map[string]func(*phone, int){
		"idle":      func(*phone, int) {},
		"searching": func(p *phone, _ int) { p.search() },
		"one late move": func(p *phone, minute int) {
			if minute == 44 {
				p.goTo(berlin.Offset(9000, 0))
			}
		},
	} {
		w := newWorld(t, 1)
		p := suspect(w)
		for minute := range 59 {
			meanwhile(p, minute)
			w.merge()
			w.wait(time.Minute)
			w.memory.Sweep(t.Context(), w.now)
		}
		s := w.state(p.id)
		for _, kept := range append(s.hops[:], s.last, s.other) {
			assert.NotEqual(t, secondOf(midnight), kept.arrived, name)
		}
		w.wait(time.Hour)
		w.memory.Sweep(t.Context(), w.now)
		assert.Zero(t, w.memory.Len(), name)
	}
}

func TestTheBinaryFormKeepsEverything(t *testing.T) {
	w := newWorld(t, 1)
	w.phone(1).goTo(berlin, berlin.Offset(2000, 0))
	for most, state := range map[int]State{10: {}, 60: w.state(idOf(1)), 400: w.state(suspect(w).id)} {
		data, err := state.AppendBinary(nil)
		require.NoError(t, err)
		assert.Less(t, len(data), most)
		var read State
		require.NoError(t, read.UnmarshalBinary(data))
		assert.Equal(t, state, read)
		for n := range data {
			require.ErrorIs(t, read.UnmarshalBinary(data[:n]), errBadState)
			require.Zero(t, read)
		}
	}
}

func TestRequestsMergesAndSweepsRunTogether(t *testing.T) {
	w, crowd := newWorld(t, 1), strangers(20)
	received := w.receive(new(error))
	var running sync.WaitGroup
	for n := range 4 {
		running.Go(func() {
			p := w.phone(n).enrol()
			for i := range 100 {
				p.goTo(onCircle(float64(i)*0.38, 2000))
				p.search(crowd...)
				w.merge()
				w.memory.Sweep(t.Context(), w.now)
				assert.NoError(t, w.Deliver(t.Context()))
			}
			p.erase()
		})
	}
	running.Wait()
	assert.GreaterOrEqual(t, len(*received), 4)
	for n := range 4 {
		assert.Zero(t, w.state(idOf(n)))
	}
}

func TestAMillionTrailsTakeUnder70BytesEach(t *testing.T) {
	const population = 1_000_000
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	w := newWorld(t, 1)
	moves := [...]geo.Point{berlin, berlin.Offset(5000, 0)} // a hop and a glitch too fit in a trail
	first, second := moveTo(w, moves[0]), moveTo(w, moves[1])
	before := heap()
	for n := range population {
		first.ID = spread(n)
		second.ID = first.ID
		_, _ = w.Moved(t.Context(), first)
		_, _ = w.Moved(t.Context(), second)
	}
	each := float64(heap()-before) / population
	t.Logf("%.1f bytes each", each)
	assert.Less(t, each, 70.0)
	assert.Equal(t, population, w.memory.Len())
}

func TestValidateNamesEveryBadSetting(t *testing.T) {
	c := DefaultConfig()
	c.MaxSpeedKMH, c.Circling.Count, c.Probing.Window = 0, 7, 2*time.Hour
	for _, name := range []string{"abuse.max_speed_kmh", "abuse.circling.count", "abuse.probing.window"} {
		assert.ErrorContains(t, c.Validate(), name)
	}
}
