package valkey

import (
	"encoding/binary"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/abuse"
	"nearby/internal/person"
)

// stateUntil returns a state whose only content is when it expires: its binary
// form is that of an empty one, with the right field set.
func stateUntil(t *testing.T, until time.Time) (s abuse.State) {
	empty, err := s.AppendBinary(nil)
	require.NoError(t, err)
	for at := 1; at < len(empty); at++ {
		data := append(binary.AppendVarint(empty[:at:at], until.Unix()), empty[at+1:]...)
		for padding := range 16 {
			if s.UnmarshalBinary(append(data, make([]byte, padding)...)) == nil && s.Expires().Equal(until) {
				return s
			}
		}
	}
	require.FailNow(t, "no field sets the expiry")
	return s
}

func TestNoNodeLosesAnothersChangeOfAState(t *testing.T) {
	ctx, d := t.Context(), onCluster(t)
	a, b, ids := d.node(), d.node(), []person.ID{idOf(1), idOf(2), idOf(3)}
	states, first := []*States{a.client.NewStates(), b.client.NewStates()}, start.Add(time.Minute)
	expiries := func(now time.Time) (list []int64) {
		require.NoError(t, states[0].Update(ctx, ids, now, func(_ int, s *abuse.State) { list = append(list, s.Expires().Unix()) }))
		return list
	}
	const changes = 30
	together(t, changes, func(i int) error {
		return states[i%2].Update(ctx, ids, start, func(_ int, s *abuse.State) { *s = stateUntil(t, later(s.Expires(), first).Add(time.Second)) })
	})
	end := first.Add(changes * time.Second)
	require.NoError(t, states[1].Delete(ctx, ids[1]))
	assert.Equal(t, []int64{end.Unix(), 0, end.Unix()}, expiries(start))
	assert.Equal(t, []int64{0, 0, 0}, expiries(end))
	assert.Empty(t, a.stored(t))
}
