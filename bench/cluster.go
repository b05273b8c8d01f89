//go:build linux

package main

import (
	"context"
	"os/exec"
	"regexp"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"

	"nearby/internal/testkit/servers"
)

// cluster measures one node on three Redis primaries and PostgreSQL, which share its core.
func (b *bench) cluster() {
	ctx, p := context.Background(), gaussian(b.scaled(1_000_000), citySigma)
	shards := must(servers.StartClusterProgram(ctx, must(exec.LookPath(b.Redis)), 3, 0))
	b.later(func() { check(shards.Close()) })
	postgres := must(servers.StartPostgres(ctx, "shared_buffers=1GB"))
	b.later(func() { check(postgres.Close()) })
	url := must(postgres.NewDatabase(ctx))

	n := b.newNode(p, hs256, "NEARBY_POSTGRES_URL="+url, "NEARBY_PRESENCE_LIFETIME=1h")
	copied, _ := b.command(n.env, "copy-to-postgres")
	n.env = append(n.env, "NEARBY_VALKEY_URL="+shards.URL())
	var valkeys []int
	for _, s := range shards.Servers {
		valkeys = append(valkeys, s.PID())
	}
	n.stores = func() []int { return slices.Concat(valkeys, family(postgres.PID())) }
	b.start(n)
	n.arrive()
	n.checkSearches()
	largest, people := largestShare(shards), float64(len(p.at))
	db := must(pgx.Connect(ctx, url))
	defer db.Close(ctx)
	var stored float64
	check(db.QueryRow(ctx, "SELECT pg_database_size(current_database())").Scan(&stored))
	note("Copying the store to PostgreSQL took %.0f s. A person takes %.0f bytes there, and %.0f in Redis while present.",
		copied.Seconds(), stored/people, resident(valkeys...)/people)

	search, r := n.search("Nearby, whole search", searchBody), b.redis(p)
	search.saturate(10 * b.Round) // the node's cache of records fills
	move, beat := n.target("Nearby, move", n.moves(), "result"), n.target("Nearby, heartbeat", n.each("POST /v1/me/heartbeat", ""), "unchanged")
	usual, best := b.usual("Usual stack, one GEOSEARCH at 1 km", r, 1000), b.usual("Usual stack, doubling radius", r, doubling...)
	b.measure("A city of 1,000,000 on a cluster: CPU of the node and both stores", search, usual, best, move, beat)
	for _, t := range []*target{search, move} {
		node, shard, all := cpuTime([]int{n.pid}), cpuTime(valkeys), cpuTime(n.pids())
		t.saturate(b.Round)
		node, shard, all = cpuTime([]int{n.pid})-node, cpuTime(valkeys)-shard, cpuTime(n.pids())-all
		note("%s: %d%% on the node, %d%% in Redis and %d%% in PostgreSQL.", t.name, 100*node/all, 100*shard/all, 100*(all-node-shard)/all)
	}
	note("Against the usual stack with a doubling radius, a search costs %.2f. The node holds %.0f MB.", ratio(search, best), resident(n.pid)/1e6)
	b.atMost("Cluster search, against the usual stack", ratio(search, usual), 1.0/20)
	b.atMost("The largest of three shards' share of a city", largest, 0.4)
}

// largestShare returns the greatest part of all index entries, or of all memory, that one shard holds.
func largestShare(shards *servers.Cluster) float64 {
	const countEntries = `local n = 0
		for _, key in ipairs(redis.call('KEYS', '*')) do
			local kind = redis.call('TYPE', key).ok
			if key:find(':crowd$') then
				n = n + redis.call('ZCARD', key)
			elseif kind == 'hash' and not key:find(':records$') then
				for _, run in ipairs(redis.call('HVALS', key)) do n = n + math.floor(#run / 64) end
			end
		end
		return tostring(n)`
	var largest, total [2]float64
	for _, s := range shards.Servers {
		c := dial(s.Addr())
		var held [2]float64
		check(c.ask(command(nil, "EVAL", "#!lua flags=allow-cross-slot-keys\n"+countEntries, "0"), func(n []byte) { held[0] = float64(number(n)) }))
		check(c.ask(command(nil, "INFO", "memory"), func(info []byte) {
			held[1] = must(strconv.ParseFloat(string(regexp.MustCompile(`used_memory:(\d+)`).FindSubmatch(info)[1]), 64))
		}))
		check(c.Close())
		for i := range held {
			largest[i], total[i] = max(largest[i], held[i]), total[i]+held[i]
		}
	}
	return max(largest[0]/total[0], largest[1]/total[1])
}
