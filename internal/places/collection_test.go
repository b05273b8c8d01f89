package places

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/geo"
	"nearby/internal/spatial"
)

func TestMemoryFollowsTheLivePlaces(t *testing.T) {
	var c collection
	var searching sync.WaitGroup
	searching.Go(func() {
		var page Page
		for range 2000 {
			c.search(&query{radius: geo.Antipode, limit: 20}, spatial.Position{}, &page)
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

func TestUnpackRefusesAPlaceCutShort(t *testing.T) {
	p, err := New(Draft{ID: "id", Name: "name", Attributes: []Attribute{{"a", Bool(true)}}})
	require.NoError(t, err)
	withoutAttribute := len(p.Packed()) - len("..a..true")
	for size := range len(p.Packed()) {
		_, err := Unpack(p.Packed()[:size])
		assert.Equal(t, size != withoutAttribute, err != nil, size)
	}
}
