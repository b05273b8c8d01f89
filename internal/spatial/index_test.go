package spatial

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/geo"
)

func randomID(r *rand.Rand) (id ID) {
	binary.BigEndian.PutUint64(id[:], r.Uint64())
	binary.BigEndian.PutUint32(id[8:], r.Uint32())
	return id
}

// awkward holds the places where a grid has its seams.
var awkward = []geo.Point{
	geo.Wrap(90, 180), geo.Wrap(-90, 0), geo.Wrap(89.999, -30), geo.Wrap(0, 0), geo.Wrap(0, 180),
	geo.Wrap(40.89111, -180), geo.Wrap(45, 90), geo.Wrap(52.52, 13.405), geo.Wrap(-33.9, 151.2),
}

var scales = []geo.Meters{0, 0.02, 30, 1000, 50e3, 5000e3}

func scatter(r *rand.Rand, centre geo.Point, scale geo.Meters) geo.Hash {
	return centre.Offset(geo.Meters(r.NormFloat64())*scale, geo.Meters(r.NormFloat64())*scale).Hash()
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// owned is the rows of an index's owner.
type owned map[ID]Entry

func (o owned) put(x *Index, e Entry) {
	if old, found := o[e.ID]; found {
		x.Move(old.At, e)
	} else {
		x.Put(e)
	}
	o[e.ID] = e
}

func (o owned) delete(x *Index, id ID) {
	if old, found := o[id]; found {
		x.Delete(old.At, id)
		delete(o, id)
	}
}

func bruteForce(entries owned, q Query) []Hit {
	origin, hits := geo.NewOrigin(q.Origin), []Hit{}
	for _, e := range entries {
		if rank := origin.Rank(e.At); rank <= q.Within && e.Stamp >= q.MinStamp && e.Mask.Has(q.Need.All) && q.Accept(&e) {
			hits = append(hits, Hit{e, rank})
		}
	}
	slices.SortFunc(hits, func(a, b Hit) int {
		order := cmp.Compare(a.Rank, b.Rank)
		if q.Farthest {
			order = -order
		}
		return cmp.Or(order, bytes.Compare(a.ID[:], b.ID[:]))
	})
	return hits
}

func allPages(x *Index, q Query) []Hit {
	var page Page
	for all := []Hit{}; ; q.After = all[len(all)-1].Position() {
		page.Reset(q)
		x.Search(&page)
		if all = append(all, page.Hits()...); len(page.Hits()) < q.Limit {
			return all
		}
	}
}

func TestPagesEqualBruteForceOverTheGlobe(t *testing.T) {
	total := 0
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 1))
		centre, scale := pick(r, awkward), pick(r, scales)
		var x Index
		entries, ids := owned{}, make([]ID, 11*splitAt)
		for i := range ids {
			ids[i] = randomID(r)
		}
		for range 3 * len(ids) {
			id := pick(r, ids)
			if r.IntN(5) == 0 {
				entries.delete(&x, id)
			} else {
				entries.put(&x, Entry{scatter(r, centre, scale), id, r.Uint32N(10), MaskOf(pick(r, []string{"a", "a", "a", "b"}))})
			}
		}
		for range 8 {
			q := Query{
				Origin:   scatter(r, pick(r, []geo.Point{centre, centre, centre, pick(r, awkward)}), scale),
				Within:   pick(r, []geo.Meters{0, scale / 2, scale * 2, 50000e3}).Rank(),
				Farthest: r.IntN(3) == 0, Limit: 1 + r.IntN(60), MinStamp: r.Uint32N(3),
				Need:   Need{All: pick(r, []Mask{0, MaskOf("b")})},
				Accept: func(e *Entry) bool { return e.ID[3]%7 != 0 },
			}
			want := bruteForce(entries, q)
			require.Equal(t, want, allPages(&x, q), "seed %d", seed)
			total += len(want)
		}
	}
	assert.Greater(t, total, 20000, "the searches should mostly find something")
}

func TestAnEmptiedIndexLetsGoOfItsNodes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var x Index
	entries := owned{}
	for i := range 20000 {
		entries.put(&x, Entry{At: scatter(r, awkward[i%3], scales[i%len(scales)]), ID: randomID(r)})
	}
	for id := range entries {
		entries.delete(&x, id)
	}
	assert.Empty(t, x.root.entries)
	assert.Nil(t, x.root.children.Load())
}

func TestSearchesSeeEachMoverOnceWhileLeavesSplitAndMerge(t *testing.T) {
	var x Index
	centre := awkward[3]
	r := rand.New(rand.NewPCG(3, 4))
	residents, homes := make([]ID, 100), owned{}
	for i := range residents {
		residents[i] = randomID(r)
		homes.put(&x, Entry{At: scatter(r, centre, 100), ID: residents[i], Stamp: 1})
	}
	var searches atomic.Int64
	var wg sync.WaitGroup
	wg.Go(func() { // visitors come and go in crowds
		r := rand.New(rand.NewPCG(5, 6))
		for crowd := (owned{}); searches.Load() < 2000; {
			for range 8 * splitAt {
				crowd.put(&x, Entry{At: scatter(r, centre, 100), ID: randomID(r)})
			}
			for id := range crowd {
				crowd.delete(&x, id)
			}
		}
	})
	moved := make(chan struct{})
	wg.Go(func() { // fewer moves during one search than the log holds
		for range moved {
			for range 20 {
				homes.put(&x, Entry{At: scatter(r, centre, 100), ID: pick(r, residents), Stamp: 1})
			}
		}
	})
	var page Page
	for ; searches.Load() < 2000; searches.Add(1) {
		moved <- struct{}{}
		page.Reset(Query{Origin: centre.Hash(), Within: 1, Limit: 200, MinStamp: 1})
		x.Search(&page)
		assert.Len(t, page.Hits(), len(residents))
		page.Reset(Query{Origin: centre.Hash(), Within: 1, Limit: 5, MinStamp: 1})
		x.Search(&page)
		assert.Len(t, page.Hits(), 5, "though the visitors make its first guess too near")
	}
	close(moved)
	wg.Wait()
}

func TestALeafThatCannotSplitHoldsAnyNumber(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	var x Index
	entries, at := owned{}, awkward[7].Hash()
	for range 3 * splitAt {
		id := randomID(r)
		clear(id[8:]) // the bytes that divide entries at one point
		entries.put(&x, Entry{At: at, ID: id})
	}
	q := Query{Origin: at, Within: geo.Meters(1).Rank(), Limit: 100, Accept: func(*Entry) bool { return true }}
	for id := range entries {
		if len(entries)%50 == 1 {
			require.Equal(t, bruteForce(entries, q), allPages(&x, q))
		}
		entries.delete(&x, id)
	}
	assert.Empty(t, allPages(&x, q))
}

func TestANodeFitsACacheLine(t *testing.T) {
	assert.LessOrEqual(t, unsafe.Sizeof(node{}), uintptr(64))
}

// Judging an entry can cost its owner several reads of memory.
func TestAFilteredSearchJudgesFewEntriesBeyondItsPage(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	var x Index
	for i := range 50000 {
		x.Put(Entry{At: scatter(r, awkward[7], 1000), ID: randomID(r), Mask: MaskOf(string(rune('a' + i%10)))})
	}
	const searches, limit = 200, 20
	var page Page
	judged := 0
	for range searches {
		page.Reset(Query{
			Origin: scatter(r, awkward[7], 1000), Within: geo.Meters(50e3).Rank(), Limit: limit,
			Need: Need{All: MaskOf("a")}, Accept: func(*Entry) bool { judged++; return true },
		})
		x.Search(&page)
		require.Len(t, page.Hits(), limit)
	}
	assert.Less(t, judged, searches*limit*5/4)
}
