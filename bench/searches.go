//go:build linux

package main

import (
	"cmp"
	"runtime"
	"slices"
	"time"

	"nearby/internal/dense"
	"nearby/internal/geo"
	"nearby/internal/spatial"
)

func (b *bench) town() {
	p := gaussian(b.scaled(10_000), citySigma)
	n, r := b.serve(p, hs256), b.redis(p)
	n.checkSearches()
	ours, usual := n.search("Nearby, whole search", searchBody), b.usual("Usual stack, one GEOSEARCH at 1 km", r, 1000)
	b.measure("A town of 10,000", append([]*target{
		b.floor("Echo, the same bytes", n, n.each("POST /v1/nearby", searchBody)), ours, usual,
		r.search("Redis, one GEOSEARCH at 1 km", 1000), r.search("Redis, doubling radius", doubling...),
	}, b.guests(p)...)...)
	b.atMost("Town search, against the usual stack", ratio(ours, usual), 1.0/3)
}

func (b *bench) city() {
	p := gaussian(b.scaled(1_000_000), citySigma)
	people := float64(len(p.at))
	n, long, r := b.serve(p, hs256), b.serve(p, b.rs256()), b.redis(p)
	n.checkSearches()
	long.checkSearches()
	ours, oursLong := n.search("Nearby, whole search", searchBody), long.search("Nearby, whole search, RS256", searchBody)
	peers := append([]*target{r.search("Redis, doubling radius", doubling...)}, b.guests(p)...)
	peers = append(peers, r.searchWith("Redis, doubling, with distances", doubling, "WITHDIST"), r.search("Redis, one GEOSEARCH at 1 km", 1000))
	all := slices.Concat([]*target{b.floor("Echo, the same bytes", n, n.each("POST /v1/nearby", searchBody)), ours, oursLong}, peers,
		[]*target{b.usual("Usual stack, doubling radius", r, doubling...), b.usual("Usual stack, one GEOSEARCH at 1 km", r, 1000)})
	b.measure("A city of 1,000,000: the nearest 20", all...)
	byCPU := func(a, b *target) int { return cmp.Compare(a.cpu, b.cpu) }
	best := slices.MinFunc(peers, byCPU)
	b.atMost("City search, against the best peer's bare query", ratio(ours, best), 1.0/3)
	b.atMost("City search with RS256, against Redis's doubling radius", ratio(oursLong, peers[0]), 1.0/2)
	if b.Chart != "" {
		writeChart(b.Chart, "Server CPU to find the nearest 20 of 1,000,000 people", slices.SortedFunc(slices.Values(all), byCPU))
	}
	long.stop()

	moves, beats := n.moves(), n.each("POST /v1/me/heartbeat", "")
	moveFloor, beatFloor := b.floor("Echo, a move's bytes", n, slices.Concat(moves[len(moves)/2:], moves[:len(moves)/2])), b.floor("Echo, a heartbeat's bytes", n, beats)
	move, beat := n.target("Nearby, move", moves, `"moved"`), n.target("Nearby, heartbeat", beats, `"unchanged"`)
	move.next.Store(-1)
	b.measure("A city of 1,000,000: writes", moveFloor, move, beatFloor, beat, r.move())
	b.atMost("Position update, against the floor", ratio(move, moveFloor), 1.8)
	b.atMost("Heartbeat, against the floor", ratio(beat, beatFloor), 1.8)
	mix := n.target("Nearby", n.mix(), "{")
	b.measure("A city of 1,000,000: 70% moves and 30% searches", mix)

	b.atMost("Bytes for a present person, whole process", max(ours.memory, move.memory, mix.memory)/people, 390)
	b.atMost("Bytes for a present person, index", indexBytes(p), 73)
	note("Redis holds %.0f bytes a person.", peers[0].memory/people)

	n.stop()
	begin := time.Now()
	b.start(n)
	n.call("GET /readyz", "", "")
	b.atMost("Seconds to restart with 1,000,000 on record", time.Since(begin).Seconds(), 2)
}

// indexBytes returns the heap that the index takes for each person, after everyone
// has moved once. It counts a table from id to point, which the server keeps as
// part of each person's row.
func indexBytes(p *population) float64 {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	n, before := node{issuer: hs256}, heap()
	index, points := new(spatial.Index), new(dense.Map[spatial.ID, geo.Hash])
	for i, at := range p.at {
		index.Put(spatial.Entry{ID: n.id(i), At: at.Hash()})
	}
	for i, at := range p.at {
		to := p.at[(i+1)%len(p.at)].Hash()
		index.Move(at.Hash(), spatial.Entry{ID: n.id(i), At: to})
		points.Put(n.id(i), to)
	}
	defer runtime.KeepAlive(index)
	defer runtime.KeepAlive(p)
	return (heap() - before) / float64(points.Len())
}

func (b *bench) world() {
	small := b.serve(gaussian(b.scaled(10_000), citySigma), hs256, "NEARBY_PRESENCE_LIFETIME=1h")
	large := b.serve(worldwide(b.scaled(10_000_000), b.Cities), hs256, "NEARBY_PRESENCE_LIFETIME=1h")
	large.checkSearches()
	town, world := small.search("Search among 10,000", searchBody), large.search("Search among 10,000,000", searchBody)
	b.measure("10,000,000 people over the world's cities", town, world, large.target("Move among 10,000,000", large.moves(), "result"))
	b.atMost("Search among 10,000,000, against 10,000", ratio(world, town), 1.5)
}
