package clock

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestSteps(t *testing.T) {
	const decade = 10 * 365 * 24 * time.Hour
	var logged strings.Builder
	log := slog.New(slog.NewTextHandler(&logged, nil))
	machine := reading{system: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	s := newSteady(func() reading { return machine })
	pass := func(elapsed, step time.Duration) {
		machine = reading{machine.system.Add(elapsed + step), machine.elapsed + elapsed}
	}

	for range 5 {
		pass(time.Second, 10*time.Hour)
		s.check(log)
		assert.Equal(t, machine.system, s.Now(), "small steps are followed, and do not add up")
	}
	assert.Equal(t, 5, strings.Count(logged.String(), "step=10h0m0s"))

	for _, step := range []time.Duration{decade, -decade} {
		logged.Reset()
		want := machine.system.Add(time.Second)
		pass(time.Second, step)
		assert.Equal(t, want, s.Now(), "a large step is refused even before it is checked")
		s.check(log)
		pass(time.Hour, 0)
		s.check(log)
		assert.Equal(t, want.Add(time.Hour), s.Now())
		assert.Equal(t, step, s.Refused())
		assert.Equal(t, 1, strings.Count(logged.String(), "keeps its own time"))

		pass(time.Second, -step)
		s.check(log)
		assert.Equal(t, machine.system, s.Now())
		assert.Zero(t, s.Refused())
		assert.Contains(t, logged.String(), "follows the system clock again")
	}
}

func TestFollowsTheSystemClock(t *testing.T) {
	assert.WithinDuration(t, time.Now(), New().Now(), time.Minute)
}
