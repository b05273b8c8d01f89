package valkey

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/geo"
	"nearby/internal/presence"
	"nearby/internal/ratelimit"
)

func TestATypicalSearchMakesAtMostThreeRoundTripsAndReadsLittle(t *testing.T) {
	// People stand evenly in a square, of which the callers are in the middle quarter.
	const people = 2000
	for _, place := range []struct {
		name           string
		perKm2         float64
		radius, offset geo.Meters
	}{
		{"the centre of a city of a million", 2500, 1000, 0},
		{"the centre of a town of ten thousand", 25, 1000, 0},
		{"a stadium of a hundred thousand", 250_000, 1000, 0},
		{"an empty region", 25, 500_000, 2_000_000},
	} {
		t.Run(place.name, func(t *testing.T) {
			d, r, side := onCluster(t), rand.New(rand.NewPCG(1, 1)), 1000*math.Sqrt(people/place.perKm2)
			within := func(side float64) geo.Point {
				return paris.Offset(geo.Meters((r.Float64()-0.5)*side), geo.Meters((r.Float64()-0.5)*side))
			}
			n, members := d.node(), make([]presence.Member, people)
			for i := range members {
				members[i] = memberAt(i, within(side))
			}
			d.add(n, members...)
			const warm, searches = 50, 200
			typical := 0
			for i, m := range members[:warm+searches] {
				if i == warm {
					typical = 0
					n.wire.members.Store(0)
					n.wire.commands.Store(0)
				}
				// The Sync, and any load of the caller's own profile, run alongside Enter's one trip.
				before := n.wire.trips.Load()
				_, _, err := n.Enter(t.Context(), m.ID, start, ratelimit.Request, ratelimit.Search)
				require.NoError(t, err)
				before += n.loads.Load()
				_, err = n.Nearest(t.Context(), presence.Query{Origin: within(side/2).Offset(place.offset, 0).Hash(), Radius: place.radius, Limit: 21, Now: start}, nil)
				require.NoError(t, err)
				if n.wire.trips.Load()+n.loads.Load()-before <= 3 {
					typical++
				}
			}
			t.Logf("%d of %d in three trips, with %d commands and %d members each", typical, searches, n.wire.commands.Load()/searches, n.wire.members.Load()/searches)
			assert.Greater(t, typical, searches*9/10)
			assert.Less(t, n.wire.members.Load(), int64(searches*150))
			assert.Less(t, n.wire.commands.Load(), int64(searches*25))
		})
	}
}

func TestALaterPageFromWithinATightCrowdTakesFewRoundTrips(t *testing.T) {
	d, r := onCluster(t), rand.New(rand.NewPCG(1, 1))
	n, members := d.node(), make([]presence.Member, 500)
	for i := range members {
		members[i] = memberAt(i, gaussian(r, paris, []float64{0.01, 100}[i%2]))
	}
	d.add(n, members...)
	q := presence.Query{Origin: paris.Hash(), Radius: 1000, Limit: 21, Now: start}
	all := bruteForce(members, q)
	for _, skip := range []int{0, 0, 300} { // the first pages leave their hints
		if skip > 0 {
			q.After = all[skip-1].Position()
		}
		before := n.wire.trips.Load()
		got, err := n.Nearest(t.Context(), q, nil)
		require.NoError(t, err)
		assert.Equal(t, all[skip:skip+q.Limit], got)
		assert.Less(t, n.wire.trips.Load()-before, int64(20))
	}
}

// A key's slot depends on its tag alone, so this holds for every secret and pool.
func TestNoShardOfThreeHoldsOverTwoFifthsOfACity(t *testing.T) {
	n, r := onCluster(t).node(), rand.New(rand.NewPCG(1, 1))
	shardOf := func(key string) int {
		read := n.wire.B().Get().Key(key).Build()
		return int(read.Slot()) * 3 / 16384
	}
	check := func(name string, total int, key func(i int) string) {
		var shards [3]int
		for i := range total {
			shards[shardOf(key(i))]++
		}
		assert.Less(t, max(shards[0], shards[1], shards[2]), total*2/5, name)
	}
	check("records", buckets, func(i int) string { return n.buckets[i].records })
	for city := range 50 {
		centre := geo.Wrap(geo.Degrees(r.Float64()*120-60), geo.Degrees(r.Float64()*360))
		check("city "+strconv.Itoa(city), 10_000, func(int) string {
			return n.cellKey(cellAt(spaceAlias{}, gaussian(r, centre, 8000).Hash().Bits()))
		})
	}
}
