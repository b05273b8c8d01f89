package presence

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
)

func BenchmarkCity(b *testing.B) {
	for _, size := range []int{10_000, 1_000_000} {
		ctx, now, r := context.Background(), time.Now(), rand.New(rand.NewPCG(1, 1))
		set, members := NewMemory(ratelimit.NewMemory(ratelimit.Unlimited()), now), make([]Member, 50_000)
		somewhere := func() privacy.Cloaked {
			at := geo.Wrap(48.85, 2.35).Offset(geo.Meters(r.NormFloat64()*8000), geo.Meters(r.NormFloat64()*8000))
			return privacy.RestoreCloaked(at.Hash())
		}
		for i := range size {
			m := Member{ID: person.IDFromHash(sha256.Sum256(fmt.Append(nil, i))), At: somewhere(), Listed: true, Expires: now.Add(time.Hour)}
			if m.Profile.Tags = []string{fmt.Sprint("sport", r.IntN(10)), fmt.Sprint("taste", r.IntN(10))}; i%1000 == 0 {
				m.Profile.Tags[0] = "rare"
			}
			require.NoError(b, set.Put(ctx, m, now))
			members[i%len(members)] = m
		}
		members = members[:min(size, len(members))]
		search := func(name string, change func(*Query)) {
			queries := make([]Query, len(members))
			for i, m := range members {
				queries[i] = Query{Origin: m.At.Hash(), Radius: 5000, Limit: 21, Now: now, Viewer: m.ID}
				change(&queries[i])
			}
			b.Run(fmt.Sprint(size, "/", name), func(b *testing.B) {
				var hits []Hit
				for i := 0; b.Loop(); i++ {
					hits, _ = set.Nearest(ctx, queries[i%len(queries)], hits[:0])
				}
			})
		}
		search("search", func(*Query) {})
		search("rare tag", func(q *Query) { q.Tags.All = []string{"rare"} })
		search("from 400 m", func(q *Query) { q.After.Rank = geo.Meters(400).Rank() })
		nearest, err := set.Nearest(ctx, Query{Origin: members[0].At.Hash(), Radius: 5000, Limit: 5000, Now: now}, nil)
		require.NoError(b, err)
		var blocks []person.ID
		for _, hit := range nearest {
			blocks = append(blocks, hit.ID)
		}
		sorted := SortIDs(blocks)
		search("nearest 5,000 blocked", func(q *Query) { q.Origin, q.Blocks = members[0].At.Hash(), sorted })
		b.Run(fmt.Sprint(size, "/move"), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				m := &members[i%len(members)]
				m.At = members[(i*7+1)%len(members)].At
				_ = set.Put(ctx, *m, now)
			}
		})
	}
}
