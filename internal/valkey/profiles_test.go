package valkey

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/fault"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/store"
)

func TestAChangeOfRecordHidesAMemberThoughValkeyNeverHears(t *testing.T) {
	d := onCluster(t)
	n, m := d.node(), memberAt(1, paris)
	d.add(n, m)
	require.Len(t, nearest(t, n, paris, 1000, start), 1)

	m.Profile.Revision = 2
	d.enrol(m)
	assert.Empty(t, nearest(t, n, paris, 1000, start))
	stale, _, err := n.Enter(t.Context(), m.ID, start)
	require.NoError(t, err)
	assert.True(t, stale.Stale)

	for revision, want := range []int{1: 0, 2: 1} {
		if revision == 2 {
			stale.Profile = m.Profile
		}
		_, err = n.Renew(t.Context(), stale, start)
		require.NoError(t, err)
		assert.Len(t, nearest(t, n, paris, 1000, start), want, "only the new profile makes them current")
	}
}

func TestALoadThatAChangeOvertookIsNotKept(t *testing.T) {
	for _, missed := range []bool{false, true} {
		d := onCluster(t)
		n, m := d.node(), memberAt(1, paris)
		d.add(n, m)
		load := n.profiles.load
		n.profiles.load = func(ctx context.Context, ids []person.ID) ([]presence.Profile, error) {
			if n.profiles.load = load; missed {
				n.profiles.void.Store(n.profiles.tickets.Load())
				return load(ctx, ids)
			}
			m.Profile.Revision++
			defer d.enrol(m)
			return load(ctx, ids)
		}
		require.Len(t, nearest(t, n, paris, 1000, start), 1)
		assert.Equal(t, missed, len(nearest(t, n, paris, 1000, start)) == 1)
		assert.EqualValues(t, 2, n.loads.Load())
	}
}

func TestTheCacheKeepsToItsBoundAndEmptiesWhenIdle(t *testing.T) {
	d := onCluster(t)
	n, members := d.node(), make([]presence.Member, 90)
	n.profiles.limit = 2000
	for i := range members {
		members[i] = memberAt(i, paris)
		members[i].Profile.Card = []byte(`{"a":1}`)
	}
	d.add(n, members...)
	for range 2 {
		assert.Len(t, nearest(t, n, paris, 1000, start), len(members))
		assert.InDelta(t, 1500, n.profiles.Bytes(), 500)
	}
	for range maxIdle + 1 {
		require.NoError(t, n.profiles.Sweep(t.Context()))
	}
	assert.Zero(t, n.profiles.Bytes())
	assert.Zero(t, n.profiles.rows.Len())
}

type unsyncable struct{ store.DB }

func (unsyncable) BeginSync() func(context.Context) error {
	return func(context.Context) error { return store.Unreadable(errDead) }
}

func TestNothingIsAnsweredWithoutASync(t *testing.T) {
	d := onCluster(t)
	n := d.node()
	d.add(n, memberAt(1, paris))
	held(t, n, idOf(1))
	n.profiles.db = unsyncable{d.db}
	_, present, err := n.Enter(t.Context(), idOf(1), start)
	assert.False(t, present)
	assert.Equal(t, fault.Unavailable, fault.From(err).Kind)
	_, err = n.Members(t.Context(), start, idOf(1))
	assert.Equal(t, fault.Unavailable, fault.From(err).Kind)
}
