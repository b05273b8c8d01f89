package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/config"
	"nearby/internal/geo"
	"nearby/internal/privacy"
	"nearby/internal/testkit/apptest"
)

// farAndFree gives searches a long reach, and lets people jump about.
func farAndFree(c *config.Config) {
	c.Privacy.BucketEdges = []geo.Meters{500, 1000, 5000, 50_000, 500_000}
	c.Abuse.ObserveOnly = true
}

var seams = []geo.Point{berlin, geo.Wrap(90, 0), geo.Wrap(-89.99, 60), geo.Wrap(0, 180), geo.Wrap(65, -180), geo.Wrap(0.01, 0), geo.Wrap(45, 90)}

func around(r *rand.Rand, centre geo.Point, sigma geo.Meters) geo.Point {
	return centre.Offset(geo.Meters(r.NormFloat64())*sigma, geo.Meters(r.NormFloat64())*sigma)
}

func cloakOf(t *testing.T, s *apptest.Server, c *apptest.Client, at geo.Point, p privacy.Precision) privacy.Cloaked {
	return s.Nodes[0].Cloak.Person(mustID(t, c.ID), privacy.FixAt(at), p)
}

// modelled is what the oracle knows of a person.
type modelled struct {
	*apptest.Client
	at        geo.Point
	precision privacy.Precision
	expires   time.Time
	hidden    bool
	tag       string
	blocks    map[string]bool
}

func TestSearchEqualsBruteForceOverTheGlobe(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		r, world, compared := rand.New(rand.NewPCG(1, 2)), make([]*modelled, 210), 0
		move := func(i int) {
			m := world[i]
			m.Do("DELETE /v1/me/position", nil).OK()
			m.at, m.expires = around(r, seams[i%len(seams)], []geo.Meters{300, 3000, 100_000}[r.IntN(3)]), s.Clock.Now().Add(15*time.Minute)
			m.Move(m.at)
		}
		for i := range world {
			world[i] = &modelled{Client: s.Person(fmt.Sprint(i)).Consent("nearby"), blocks: map[string]bool{}}
			move(i)
		}
		for range 600 {
			s.Clock.Advance(2 * time.Second)
			i := r.IntN(len(world))
			switch m, other := world[i], world[(i+len(seams)*(1+r.IntN(20)))%len(world)]; r.IntN(6) {
			case 0, 1:
				move(i)
			case 2:
				m.hidden, m.tag, m.precision = r.IntN(4) == 0, fmt.Sprint(r.IntN(2)), privacy.Precision(r.IntN(2))
				m.Do("PATCH /v1/me", object{"hidden": m.hidden, "tags": []string{m.tag}, "precision": m.precision}).OK()
			case 3:
				m.blocks[other.ID] = true
				m.Do("PUT /v1/me/blocks/"+other.ID, nil).OK()
			default:
				if !m.hidden && m.expires.After(s.Clock.Now()) {
					compared += compareWithOracle(t, s, r, world, m)
				}
			}
		}
		assert.Greater(t, compared, 500)
	}, farAndFree)
}

func compareWithOracle(t *testing.T, s *apptest.Server, r *rand.Rand, world []*modelled, viewer *modelled) int {
	edges := s.Config.Privacy.BucketEdges
	radius, without := edges[r.IntN(len(edges))], fmt.Sprint(r.IntN(4))
	distances, want := map[string]geo.Meters{}, []api.Neighbour{}
	for _, m := range world {
		d := geo.Distance(viewer.at.Hash().Point(), cloakOf(t, s, m.Client, m.at, m.precision).Point())
		if m != viewer && d <= radius && !m.hidden && m.expires.After(s.Clock.Now()) && m.tag != without && !m.blocks[viewer.ID] && !viewer.blocks[m.ID] {
			distances[m.ID] = d
			want = append(want, api.Neighbour{ID: m.ID, BucketM: int(edges[slices.IndexFunc(edges, func(edge geo.Meters) bool { return d <= edge })])})
		}
	}
	slices.SortFunc(want, func(a, b api.Neighbour) int { return cmp.Compare(distances[a.ID], distances[b.ID]) })

	got, search := []api.Neighbour{}, object{"radius_m": radius - 1, "limit": 1 + r.IntN(12), "tags": object{"none": []string{without}}}
	for search["cursor"] != "" {
		page := apptest.Decode[api.NearbyPage](viewer.Do("POST /v1/nearby", search))
		got, search["cursor"] = append(got, page.People...), page.NextCursor
	}
	require.Equal(t, want, got)
	return len(want)
}

func TestTwoPositionsInOneCloakCellLookIdenticalToEveryoneElse(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		r := rand.New(rand.NewPCG(3, 4))
		for i, centre := range seams {
			target := s.Person(fmt.Sprint("target", i)).Consent("nearby")
			var first, second geo.Point
			for geo.Distance(first, second) < 100 || cloakOf(t, s, target, first, 0) != cloakOf(t, s, target, second, 0) {
				first, second = around(r, centre, 300), around(r, centre, 300)
			}
			watchers := make([]*apptest.Client, 8)
			for j := range watchers {
				watchers[j] = s.Join(fmt.Sprint("watcher", i, j), around(r, centre, 600))
			}
			observe := func(at geo.Point) (seen []any) {
				require.Equal(t, api.ReceiptResultMoved, target.Move(at).Result)
				for _, w := range watchers {
					for _, search := range []object{{"radius_m": 500}, {"radius_m": 1000}, {"limit": 3}, {}} {
						page := apptest.Decode[api.NearbyPage](w.Do("POST /v1/nearby", search))
						seen = append(seen, page.People, len(page.NextCursor))
					}
				}
				return seen
			}
			before := observe(first)
			require.Equal(t, before, observe(second))
			require.NotEqual(t, before, observe(first.Offset(3000, 0)), "the watchers do notice a real move")
		}
	}, farAndFree)
}
