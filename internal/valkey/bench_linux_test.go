package valkey

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nearby/internal/geo"
	"nearby/internal/presence"
	"nearby/internal/ratelimit"
	"nearby/internal/store/postgres"
	"nearby/internal/testkit/servers"
)

var cityPeople = flag.Int("people", 100_000, "the size of BenchmarkCluster's city, which is always as dense as one of a million")

// cpu returns the time that a process's threads, and its children, have run.
func cpu(pid int, children bool) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid))
	for _, thread := range threads {
		var ran time.Duration
		stat, _ := os.ReadFile(thread + "/schedstat")
		_, _ = fmt.Sscan(string(stat), &ran)
		total += ran
		if list, _ := os.ReadFile(thread + "/children"); children {
			for child := range strings.FieldsSeq(string(list)) {
				id, _ := strconv.Atoi(child)
				total += cpu(id, false)
			}
		}
	}
	return total
}

// BenchmarkCluster gives the CPU time of each tier for 32 callers at once, on three
// primaries and PostgreSQL. It leaves out HTTP.
func BenchmarkCluster(b *testing.B) {
	ctx, pg := b.Context(), servers.NewPostgres(b, "fsync=off", "autovacuum=off")
	cluster, err := servers.StartCluster(ctx, 3, 0, "--hz", "10")
	servers.Require(b, err)
	b.Cleanup(func() { require.NoError(b, cluster.Close()) })
	d := deploy(b, cluster.URL())
	d.db, err = postgres.Open(ctx, pg.URL("postgres"))
	require.NoError(b, err)
	defer d.db.Close()
	n, r := d.node(), rand.New(rand.NewPCG(1, 1))

	tiers := func() (t [3]time.Duration) {
		for _, v := range cluster.Servers {
			t[1] += cpu(v.PID(), false)
		}
		t[0], t[2] = cpu(os.Getpid(), false), cpu(pg.PID(), true)
		return t
	}
	measure := func(name string, prepare func(), work func(i int) error) {
		prepare = sync.OnceFunc(prepare)
		b.Run(name, func(b *testing.B) {
			prepare()
			b.ReportAllocs()
			b.ResetTimer()
			before, trips, commands, members := tiers(), n.wire.trips.Load(), n.wire.commands.Load(), n.wire.members.Load()
			together(b, b.N, work)
			for i, after := range tiers() {
				b.ReportMetric(float64((after-before[i]).Microseconds())/float64(b.N), [...]string{"node", "valkey", "postgres"}[i]+"-µs/op")
			}
			b.ReportMetric(float64(n.wire.trips.Load()-trips)/float64(b.N), "trips/op")
			b.ReportMetric(float64(n.wire.commands.Load()-commands)/float64(b.N), "commands/op")
			b.ReportMetric(float64(n.wire.members.Load()-members)/float64(b.N), "members/op")
		})
	}
	enrolled := 0
	settle := func(count int, centre geo.Point, sigma float64) []presence.Member {
		members := make([]presence.Member, count)
		for i := range members {
			members[i] = memberAt(enrolled+i, gaussian(r, centre, sigma))
			if i%1000 == 0 {
				members[i].Profile.Tags = []string{"rare"}
			}
		}
		enrolled += count
		d.add(n, members...)
		return append([]presence.Member(nil), members[:min(count, 50_000)]...)
	}
	search := func(name string, from func() []presence.Member, change func(*presence.Query)) {
		var callers []presence.Member
		work := func(i int) error {
			m, _, err := n.Enter(ctx, callers[i%len(callers)].ID, start, ratelimit.Request, ratelimit.Search)
			if err != nil {
				return err
			}
			q := presence.Query{Origin: m.Fix.Reveal().Hash(), Radius: 1000, Limit: 21, Now: start, Viewer: m.ID}
			change(&q)
			_, err = n.Nearest(ctx, q, make([]presence.Hit, 0, 21))
			return err
		}
		measure(name, func() { callers = from(); together(b, len(callers), work) }, work)
	}

	city := settle(*cityPeople, paris, 8000*math.Sqrt(float64(*cityPeople)/1e6))
	for _, v := range cluster.Servers {
		info, err := v.Do(ctx, "INFO", "memory")
		require.NoError(b, err)
		fmt.Println(v.Addr(), regexp.MustCompile(`used_memory(_rss)?:\d+`).FindAllString(info, -1))
	}
	measure("cold", func() {}, func(i int) error {
		m, _, err := n.Enter(ctx, city[i%len(city)].ID, start, ratelimit.Request, ratelimit.Search)
		n.profiles.void.Store(n.profiles.tickets.Load())
		if err == nil {
			_, err = n.Nearest(ctx, presence.Query{Origin: m.At.Hash(), Radius: 1000, Limit: 21, Now: start}, nil)
		}
		return err
	})
	first := func(count int) func() []presence.Member {
		return func() []presence.Member { return city[:min(count, len(city))] }
	}
	search("city", first(50_000), func(*presence.Query) {})
	search("deep", first(2000), func(q *presence.Query) { q.Radius, q.After.Rank = 5000, geo.Meters(900).Rank() })
	search("rare tag", first(100), func(q *presence.Query) { q.Tags.All = []string{"rare"} })
	search("empty", first(2000), func(q *presence.Query) { q.Origin, q.Radius = q.Origin.Point().Offset(-900_000, 0).Hash(), 500_000 })
	search("far", first(2000), func(q *presence.Query) { q.Origin, q.Radius = q.Origin.Point().Offset(-300_000, 0).Hash(), 500_000 })
	search("town", func() []presence.Member { return settle(10_000, geo.Wrap(52.52, 13.4), 8000) }, func(*presence.Query) {})
	stadium := sync.OnceValue(func() []presence.Member { return settle(100_000, geo.Wrap(40.45, -3.69), 250) })
	search("stadium", stadium, func(*presence.Query) {})
	search("near stadium", stadium, func(q *presence.Query) { q.Origin, q.Radius = q.Origin.Point().Offset(2000, 0).Hash(), 5000 })

	measure("heartbeat", func() {}, func(i int) error {
		m, _, err := n.Enter(ctx, city[i%len(city)].ID, start, ratelimit.Request)
		if err == nil {
			_, err = n.Renew(ctx, m, start)
		}
		return err
	})
	measure("move", func() {}, func(i int) error {
		m, _, err := n.Enter(ctx, city[i%len(city)].ID, start, ratelimit.Request)
		if err == nil {
			err = n.limiter.Spend(ctx, m.ID, start, ratelimit.Move)
		}
		if m.At = cloaked(m.At.Point().Offset(300, 0)); err == nil {
			err = n.Put(ctx, m, start)
		}
		return err
	})
}
