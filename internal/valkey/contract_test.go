package valkey

import (
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/fault"
	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/ratelimit"
	"nearby/internal/spatial"
	"nearby/internal/testkit/servers"
)

// backend is a set and a limiter as two nodes see them.
type backend struct {
	*deployment
	sets     [2]presence.Set
	limiters [2]ratelimit.Limiter
	sweep    func(now time.Time)
}

func eachBackend(t *testing.T, limits ratelimit.Config, test func(*testing.T, backend)) {
	t.Run("memory", func(t *testing.T) {
		limiter := ratelimit.NewMemory(limits)
		set := presence.NewMemory(limiter, start)
		test(t, backend{deploy(t, ""), [2]presence.Set{set, set}, [2]ratelimit.Limiter{limiter, limiter}, func(now time.Time) { set.Sweep(t.Context(), now) }})
	})
	shared := func(t *testing.T, d *deployment) {
		d.limits = limits
		a, b := d.node(), d.node()
		test(t, backend{d, [2]presence.Set{a, b}, [2]ratelimit.Limiter{a.limiter, b.limiter}, func(now time.Time) { require.NoError(t, b.Sweep(t.Context(), now)) }})
	}
	t.Run("single", func(t *testing.T) { shared(t, deploy(t, servers.NewValkey(t).URL())) })
	t.Run("cluster", func(t *testing.T) { shared(t, onCluster(t)) })
}

func gaussian(r *rand.Rand, centre geo.Point, sigma float64) geo.Point {
	return centre.Offset(geo.Meters(r.NormFloat64()*sigma), geo.Meters(r.NormFloat64()*sigma))
}

// bruteForce returns all that a query matches, in order.
func bruteForce(members []presence.Member, q presence.Query) (hits []presence.Hit) {
	origin := geo.NewOrigin(q.Origin)
	for _, m := range members {
		hit := presence.Hit{ID: m.ID, At: m.At, Rank: origin.Rank(m.At.Hash()), Card: m.Profile.Card}
		if q.Identities {
			hit.Identity = m.Profile.Identity
		}
		if m.Listed && m.Space == q.Space && m.Expires.After(q.Now) && hit.Rank <= q.Radius.Rank() && q.AdmitsID(&m.ID) && q.AdmitsProfile(&m.Profile) {
			hits = append(hits, hit)
		}
	}
	slices.SortFunc(hits, func(a, b presence.Hit) int {
		if a.Rank == b.Rank {
			return a.ID.Compare(b.ID)
		} else if a.Rank < b.Rank {
			return -1
		}
		return 1
	})
	return hits
}

func TestSearchesEqualBruteForceOverTheGlobe(t *testing.T) {
	centres := []geo.Point{paris, geo.Wrap(90, 180), geo.Wrap(-89.999, 0), geo.Wrap(40.89, 180), geo.Wrap(0, 0), geo.Wrap(86, -179.99)}
	r, viewer := rand.New(rand.NewPCG(6, 1)), idOf(1)
	members := make([]presence.Member, 4000)
	for i := range members {
		m := &members[i]
		// A spread of zero piles more than one read's worth on a single point.
		*m = memberAt(i, gaussian(r, centres[r.IntN(len(centres))], []float64{0, 30, 2000, 50_000, 3e6}[r.IntN(5)]))
		switch r.IntN(12) {
		case 0:
			m.Listed = false
		case 1:
			m.Expires = start.Add(time.Minute)
		case 2:
			m.Space.Pool = 7
		case 3:
			m.Space.Notice = 2
		case 4:
			m.Profile.Blocks = presence.IDs{viewer}
		case 5:
			m.Profile.Tags = []string{"chess"}
		case 6:
			m.Profile.Tags, m.Profile.Card = []string{"chess", "go"}, []byte(`{"n":1}`)
		}
	}
	filters := []presence.TagFilter{{}, {}, {}, {Any: []string{"go", "tennis"}}, {All: []string{"chess", "go"}}, {None: []string{"chess"}}}
	eachBackend(t, ratelimit.Unlimited(), func(t *testing.T, b backend) {
		b.add(b.sets[0], members...)
		r, compared := rand.New(rand.NewPCG(6, 2)), 0
		for range 80 {
			q := presence.Query{
				Origin: gaussian(r, centres[r.IntN(len(centres))], []float64{0, 500, 20_000, 2e6}[r.IntN(4)]).Hash(),
				Radius: []geo.Meters{0, 1000, 5000, 500_000, 50_000_000}[r.IntN(5)], Limit: []int{1, 21, 101}[r.IntN(3)],
				Now: start.Add(time.Duration(r.IntN(2)) * time.Minute), Viewer: viewer, Tags: filters[r.IntN(len(filters))], Identities: r.IntN(4) == 0,
				Exclude: presence.SortIDs([]person.ID{idOf(2), idOf(3)}), Space: []presence.Space{{}, {}, {}, {Pool: 7}, {Notice: 2}}[r.IntN(5)],
			}
			all := bruteForce(members, q)
			for _, skip := range []int{0, q.Limit, r.IntN(len(all) + 1)} {
				if q.After = (spatial.Position{}); skip > len(all) {
					continue
				} else if skip > 0 {
					q.After = all[skip-1].Position()
				}
				got, err := b.sets[1].Nearest(t.Context(), q, nil)
				require.NoError(t, err)
				require.Equal(t, append([]presence.Hit(nil), all[skip:min(skip+q.Limit, len(all))]...), got)
				compared += len(got)
			}
		}
		assert.Greater(t, compared, 2000)
	})
}

func TestAMemberIsKeptMovedRenewedAndRemoved(t *testing.T) {
	eachBackend(t, ratelimit.Unlimited(), func(t *testing.T, b backend) {
		ctx, here, there := t.Context(), b.sets[0], b.sets[1]
		put := memberAt(1, paris)
		put.Space, put.Shown, put.Profile.Tags = presence.Space{Pool: 3, Notice: 4}, 1, []string{"a"}
		b.add(here, put)
		m, present, err := there.Enter(ctx, put.ID, start, ratelimit.Request)
		require.NoError(t, err)
		require.True(t, present)
		put.Serial = m.Serial
		assert.Equal(t, put, m)

		m.Space, m.At = presence.Space{}, cloaked(paris.Offset(3000, 0))
		require.NoError(t, there.Put(ctx, m, start))
		assert.Empty(t, nearest(t, here, paris, 1000, start))
		assert.Len(t, nearest(t, here, paris, 5000, start), 1)

		for _, listed := range []bool{false, true} {
			m, _ = held(t, here, m.ID)
			m.Listed = listed
			renewed, err := here.Renew(ctx, m, start)
			require.NoError(t, err)
			assert.True(t, renewed)
			assert.Equal(t, listed, len(nearest(t, there, paris, 5000, start)) == 1)
		}

		require.NoError(t, there.Remove(ctx, m.ID))
		renewed, err := here.Renew(ctx, m, start)
		require.NoError(t, err)
		assert.False(t, renewed, "a renewal brings nobody back")
		_, present = held(t, here, m.ID)
		assert.False(t, present)
		assert.Empty(t, nearest(t, here, paris, 5000, start))
	})
}

func TestMembersExpireOnTimeAndAreSwept(t *testing.T) {
	eachBackend(t, ratelimit.Unlimited(), func(t *testing.T, b backend) {
		ctx, set, end := t.Context(), b.sets[0], start.Add(time.Hour)
		stays := memberAt(2, paris)
		stays.Expires = end.Add(time.Hour)
		b.add(set, memberAt(1, paris), stays)
		for now, want := range map[time.Time]int{end.Add(-time.Second): 2, end: 1} {
			members, err := set.Members(ctx, now, idOf(1), idOf(3), idOf(2))
			require.NoError(t, err)
			assert.Len(t, members, want)
			assert.Len(t, nearest(t, set, paris, 1000, now), want)
		}
		for want, now := range slices.Backward([]time.Time{stays.Expires, end, start}) {
			b.sweep(now)
			count, err := set.Count(ctx, now)
			require.NoError(t, err)
			assert.Equal(t, want, count)
			assert.Len(t, nearest(t, set, paris, 500_000, now), want)
		}
	})
}

func TestAllowancesAreSharedRefillAndTighten(t *testing.T) {
	limits := ratelimit.DefaultConfig()
	limits.Requests, limits.Searches = ratelimit.Limit{PerMinute: 60, Burst: 10}, ratelimit.Limit{PerMinute: 30, Burst: 8}
	eachBackend(t, limits, func(t *testing.T, b backend) {
		ctx, id := t.Context(), idOf(1)
		allowed := func(now time.Time, kinds ...ratelimit.Kind) int {
			var count atomic.Int64
			together(t, 40, func(i int) error {
				err := b.limiters[i%2].Spend(ctx, id, now, kinds...)
				if err == nil {
					count.Add(1)
				} else if fault.From(err).Kind == fault.Limited {
					return nil
				}
				return err
			})
			return int(count.Load())
		}
		assert.Equal(t, 8, allowed(start, ratelimit.Search))
		_, _, err := b.sets[0].Enter(ctx, id, start, ratelimit.Request, ratelimit.Search)
		require.ErrorContains(t, err, "too many searches")
		assert.Equal(t, 2*time.Second, fault.From(err).RetryAfter.Round(time.Millisecond))
		assert.Equal(t, 9, allowed(start, ratelimit.Request), "the refused search cost a request")
		require.NoError(t, b.limiters[0].Spend(ctx, idOf(2), start, ratelimit.Search))

		assert.Equal(t, 3, allowed(start.Add(6*time.Second), ratelimit.Search))
		later := start.Add(time.Hour)
		require.NoError(t, b.limiters[1].Tighten(ctx, id, later, time.Minute))
		assert.Equal(t, 2, allowed(later, ratelimit.Search))
		assert.Equal(t, 10, allowed(later, ratelimit.Request))
		assert.Equal(t, 8, allowed(later.Add(time.Minute), ratelimit.Search))
	})
}
