package ratelimit

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/fault"
	"nearby/internal/person"
)

func TestASweepForgetsOnlyFullAllowances(t *testing.T) {
	config := DefaultConfig()
	config.Moves = Limit{PerMinute: 1, Burst: 4}
	m, ctx, now := NewMemory(config), t.Context(), time.Now()
	spent, tightened, rested := person.ID{1}, person.ID{2}, person.ID{3}
	for range 4 {
		require.NoError(t, m.Spend(ctx, spent, now, Request, Move))
	}
	require.NoError(t, m.Tighten(ctx, tightened, now, time.Hour))
	require.NoError(t, m.Spend(ctx, rested, now, Request))

	now = now.Add(20 * time.Second)
	m.Sweep(ctx, now)
	m.Sweep(ctx, now)
	assert.Equal(t, 2, m.people.Len())
	refusal := fault.From(m.Spend(ctx, spent, now, Move))
	assert.Equal(t, fault.Limited, refusal.Kind)
	assert.InDelta(t, 40, refusal.RetryAfter.Seconds(), 0.01)
	require.NoError(t, m.Spend(ctx, tightened, now, Move))
	require.Error(t, m.Spend(ctx, tightened, now, Move), "one tightened move took the whole burst")

	m.Sweep(ctx, now.Add(time.Hour))
	m.Sweep(ctx, now.Add(time.Hour))
	assert.Zero(t, m.people.Len())
}
