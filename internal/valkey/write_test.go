package valkey

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/geo"
	"nearby/internal/presence"
	"nearby/internal/privacy"
)

func points(hits []presence.Hit) (at []privacy.Cloaked) {
	for _, hit := range hits {
		at = append(at, hit.At)
	}
	return at
}

// entries counts what the cells hold, whether or not a search would return it.
func (n *node) entries(tb testing.TB) (count int) {
	for _, key := range n.stored(tb) {
		read := plain("HVALS", key)
		if strings.HasSuffix(key, crowdKey("")) {
			read = plain("ZRANGE", key, "0", "-1")
		} else if len(key)-strings.IndexByte(key, '}')-1 != len(spaceAlias{}) {
			continue
		}
		results, err := n.client.do(tb.Context(), read)
		require.NoError(tb, err)
		members, err := results[0].AsStrSlice()
		require.NoError(tb, err)
		for _, member := range members {
			count += len(member) / entrySize
		}
	}
	return count
}

// lasting returns the keys but for fences, which the server soon drops by itself.
func (n *node) lasting(tb testing.TB) []string {
	return slices.DeleteFunc(n.stored(tb), func(key string) bool { return strings.Contains(key, ":fence") })
}

func TestANodeCanDieAtAnyStepOfAMove(t *testing.T) {
	away := paris.Offset(4000, 0)
	for steps := int64(0); ; steps++ {
		d := onCluster(t)
		doomed, other, m := d.node(), d.node(), memberAt(1, paris)
		d.add(doomed, m)
		doomed.wire.at(steps, func() error { return errDead })
		m.At = cloaked(away)
		err := doomed.Put(t.Context(), m, start)

		m, _ = held(t, other, m.ID)
		assert.Equal(t, []privacy.Cloaked{m.At}, points(nearest(t, other, paris, 10_000, start)), "once, where the record says; step %d", steps)
		assert.Equal(t, m.At == cloaked(paris), len(nearest(t, other, paris, 1000, start)) == 1)

		_, renewErr := other.Renew(t.Context(), m, start)
		require.NoError(t, renewErr)
		assert.Len(t, nearest(t, other, m.At.Point(), 500_000, start.Add(30*time.Minute)), 1, "a heartbeat repairs the entry")
		require.NoError(t, other.Remove(t.Context(), m.ID))
		assert.Empty(t, nearest(t, other, paris, 10_000, start))
		require.NoError(t, other.Sweep(t.Context(), start.Add(2*time.Hour)))
		if err == nil {
			assert.GreaterOrEqual(t, steps, int64(4))
			assert.Empty(t, other.lasting(t))
			return
		}
	}
}

func TestAMoverIsNotShownAtAFinerPointThatAFailoverBroughtBack(t *testing.T) {
	d := onCluster(t)
	n, doomed, m := d.node(), d.node(), memberAt(1, paris)
	d.add(n, m)
	who := aliasOf(n.aliases, m.ID)
	finer, err := n.client.text(t.Context(), n.fetch(who))
	require.NoError(t, err)

	m.Profile.Revision, m.Shown, m.At = 2, privacy.Wide, cloaked(paris.Offset(2000, 0))
	d.add(doomed, m)
	doomed.wire.at(1, func() error { return errDead })
	m.At = cloaked(paris.Offset(4000, 0))
	require.Error(t, doomed.Put(t.Context(), m, start))
	require.Len(t, nearest(t, n, paris, 10_000, start), 1)

	_, err = n.client.do(t.Context(), plain("HSET", n.buckets[who.bucket()].records, string(who[:]), finer))
	require.NoError(t, err)
	assert.Empty(t, nearest(t, n, paris, 10_000, start))
}

func TestACrowdThatNoHintForesawIsRead(t *testing.T) {
	d, r := onCluster(t), rand.New(rand.NewPCG(2, 1))
	n, members := d.node(), make([]presence.Member, 3*runEntries)
	for i := range members {
		members[i] = memberAt(i, gaussian(r, paris, 1))
		d.add(n, members[i])
	}
	// Those who came first fill the run, and to remove them leaves only the crowd.
	for _, m := range members[:runEntries] {
		require.NoError(t, n.Remove(t.Context(), m.ID))
	}
	q := presence.Query{Origin: paris.Offset(3000, 0).Hash(), Radius: 5000, Limit: 100, Now: start}
	got, err := d.node().Nearest(t.Context(), q, nil)
	require.NoError(t, err)
	assert.Equal(t, bruteForce(members[runEntries:], q), got)
	assert.Len(t, got, 2*runEntries)
}

func TestAnotherNodeCanWriteAtAnyStepOfAWrite(t *testing.T) {
	d := onCluster(t)
	slow, quick, ctx := d.node(), d.node(), t.Context()
	moveTo := func(north geo.Meters) func(*node, presence.Member) error {
		return func(n *node, m presence.Member) error {
			m.At = cloaked(paris.Offset(north, 0))
			return n.Put(ctx, m, start)
		}
	}
	writes := map[string]func(*node, presence.Member) error{
		"move north": moveTo(3000), "move south": moveTo(-3000),
		"leave":     func(n *node, m presence.Member) error { return n.Remove(ctx, m.ID) },
		"heartbeat": func(n *node, m presence.Member) error { _, err := n.Renew(ctx, m, start); return err },
	}
	d.enrol(memberAt(1, paris))
	for first, begin := range writes {
		for second, interrupt := range writes {
			for step := range int64(4) {
				require.NoError(t, quick.Put(ctx, memberAt(1, paris), start))
				m, _ := held(t, slow, idOf(1))
				interrupted := false
				slow.wire.at(step, func() error { interrupted = true; return interrupt(quick, m) })
				require.NoError(t, begin(slow, m))
				slow.wire.before = nil

				var want []privacy.Cloaked
				after, present := held(t, quick, m.ID)
				if present {
					want = append(want, after.At)
				}
				assert.Equal(t, want, points(nearest(t, quick, paris, 10_000, start)), "%s at step %d of %s", second, step, first)
				assert.EqualValues(t, len(want), quick.entries(t), "%s at step %d of %s", second, step, first)
				if interrupted && (first == "heartbeat") != (second == "heartbeat") {
					assert.NotEqual(t, m.At, after.At, "a heartbeat undoes neither a move nor leaving")
				}
			}
		}
	}
}

func TestRenewalsThatCrossKeepTheLaterExpiryAndRevision(t *testing.T) {
	d := onCluster(t)
	a, b := d.node(), d.node()
	d.add(a, memberAt(1, paris))
	heartbeat, _ := held(t, a, idOf(1))
	hidden := heartbeat
	hidden.Listed, hidden.Profile.Revision, heartbeat.Expires = false, 2, start.Add(2*time.Hour)
	d.enrol(hidden)
	for _, m := range []presence.Member{hidden, heartbeat} {
		_, err := b.Renew(t.Context(), m, start)
		require.NoError(t, err)
	}
	m, _ := held(t, a, idOf(1))
	assert.False(t, m.Listed || m.Stale)
	assert.Equal(t, heartbeat.Expires, m.Expires)
}

func TestSweepsEmptyTheServerThoughANodeDiesInThem(t *testing.T) {
	d, r := onCluster(t), rand.New(rand.NewPCG(1, 1))
	members := make([]presence.Member, 500)
	for i := range members {
		members[i] = memberAt(i, gaussian(r, paris, 3000))
	}
	a, b, end := d.node(), d.node(), start.Add(2*time.Hour)
	d.add(a, members...)
	for steps := range int64(8) {
		doomed := d.node()
		doomed.wire.at(steps, func() error { return errDead })
		require.ErrorIs(t, doomed.Sweep(t.Context(), end), errDead)
	}
	require.NotEmpty(t, a.stored(t))
	together(t, 2, func(i int) error { return []*node{a, b}[i].Sweep(t.Context(), end) })
	assert.Empty(t, a.stored(t))
}

func TestAHeartbeatAtAnyStepOfASweepStays(t *testing.T) {
	d := onCluster(t)
	sweeper, other, who := d.node(), d.node(), aliasOf(d.node().aliases, idOf(1))
	for step := range int64(3) {
		d.add(other, memberAt(1, paris))
		m, _ := held(t, other, idOf(1))
		end := m.Expires
		m.Expires = end.Add(time.Hour)
		sweeper.wire.at(step, func() error { _, err := other.Renew(t.Context(), m, start); return err })
		require.NoError(t, sweeper.free(t.Context(), &sweeper.buckets[who.bucket()], []string{string(who[:])}, end))
		assert.Len(t, nearest(t, other, paris, 1000, end), 1, "step %d", step)
	}
}

func TestAnEntryThatLostItsRecordIsRemovedOnceExpired(t *testing.T) {
	d := onCluster(t)
	n, neighbour := d.node(), memberAt(2, paris)
	d.add(n, memberAt(1, paris))
	b := n.buckets[aliasOf(n.aliases, idOf(1)).bucket()]
	_, err := n.client.do(t.Context(), plain("DEL", b.records))
	require.NoError(t, err)
	neighbour.Expires = start.Add(3 * time.Hour)
	for range 40 { // each has an even chance of finding it
		require.NoError(t, n.Put(t.Context(), neighbour, start.Add(2*time.Hour)))
	}
	assert.EqualValues(t, 1, n.entries(t))
}

func TestACrowdMovesAndLeavesWithoutATrace(t *testing.T) {
	d, r := onCluster(t), rand.New(rand.NewPCG(1, 1))
	n, members := d.node(), make([]presence.Member, 400)
	for i := range members {
		members[i] = memberAt(i, gaussian(r, paris, 50))
	}
	d.add(n, members...)
	for i := range members {
		switch m := &members[i]; i % 4 {
		case 0:
			m.At = cloaked(gaussian(r, paris, 50))
		case 1:
			m.Listed = false
		case 2:
			m.Expires = start.Add(3 * time.Hour)
		}
	}
	d.add(n, members...)
	assert.Equal(t, 300, n.entries(t))
	q := presence.Query{Origin: paris.Hash(), Radius: 1000, Limit: 400, Now: start}
	got, err := n.Nearest(t.Context(), q, nil)
	require.NoError(t, err)
	assert.Equal(t, bruteForce(members, q), got)

	require.NoError(t, n.Sweep(t.Context(), start.Add(2*time.Hour)))
	assert.Equal(t, 100, n.entries(t))
	require.NoError(t, n.Sweep(t.Context(), start.Add(4*time.Hour)))
	assert.Empty(t, n.lasting(t))
}
