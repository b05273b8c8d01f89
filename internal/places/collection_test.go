package places

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/geo"
	"nearby/internal/spatial"
)

func TestMemoryFollowsTheLivePlaces(t *testing.T) {
	var c collection
	var searching sync.WaitGroup
	fixed, err := New(Draft{ID: "fixed", Name: "fixed"})
	require.NoError(t, err)
	require.NoError(t, c.put(fixed))
	var done atomic.Bool
	searching.Go(func() {
		var page Page
		for !done.Load() {
			c.search(&query{radius: geo.Antipode, limit: 100}, spatial.Position{}, &page)
			assert.Equal(t, fixed, page.Matches[0].Place)
			for _, m := range page.Matches {
				assert.True(t, strings.HasPrefix(m.Name(), m.ID()))
			}
		}
	})
	r, live := rand.New(rand.NewPCG(1, 2)), map[string]Place{}
	for range 40000 {
		id := fmt.Sprint(r.IntN(3000))
		p, err := New(Draft{ID: id, Name: id + strings.Repeat("x", r.IntN(500)), Point: geo.Wrap(geo.Degrees(r.Float64()), 0)})
		require.NoError(t, err)
		require.NoError(t, c.put(p))
		live[id] = p
	}
	done.Store(true)
	searching.Wait()
	held := func() (bytes int) {
		for _, chunk := range c.arena.chunks {
			bytes += len(chunk.text)
		}
		return bytes
	}
	assert.Less(t, held(), 2*3000*300+chunkBytes)
	for id, want := range live {
		got, _ := c.get(id)
		require.Equal(t, want, got)
		require.NoError(t, c.delete(id))
	}
	assert.Less(t, held(), chunkBytes)
}

// With this many attributes every mask is full, so the index offers only false hits at first.
func TestFalseHitsDoNotCrowdOutTrueOnes(t *testing.T) {
	var c collection
	for i := range 100 {
		d := Draft{ID: fmt.Sprint(i), Point: geo.Wrap(geo.Degrees(i)/100, 0), Attributes: []Attribute{{"far", Bool(i >= 90)}}}
		for j := range 200 {
			d.Attributes = append(d.Attributes, Attribute{fmt.Sprint(j), Number(float64(i))})
		}
		p, err := New(d)
		require.NoError(t, err)
		require.NoError(t, c.put(p))
	}
	far, err := Where{"far": Bool(true)}.compile()
	require.NoError(t, err)
	var page Page
	_, more := c.search(&query{radius: geo.Antipode, limit: 9, filter: far}, spatial.Position{}, &page)
	assert.True(t, more)
	require.Len(t, page.Matches, 9)
	assert.Equal(t, "90", page.Matches[0].ID())
}

func TestUnpackRefusesAPlaceCutShort(t *testing.T) {
	p, err := New(Draft{ID: "id", Name: "name", Attributes: []Attribute{{"a", Bool(true)}}})
	require.NoError(t, err)
	withoutAttribute := len(p.Packed()) - len("..a..true")
	for size := range len(p.Packed()) {
		_, err := Unpack(p.Packed()[:size])
		assert.Equal(t, size != withoutAttribute, err != nil, size)
	}
}
