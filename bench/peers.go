//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strconv"

	"github.com/jackc/pgx/v5"

	"nearby/internal/geo"
	"nearby/internal/testkit/servers"
)

// finder asks a peer for the people nearest to a point, and appends them to dst.
type finder func(from geo.Point, dst []int) ([]int, error)

// peer checks a finder's answers, and returns it as a target. A peer has no
// callers, so the person at the origin is among the results.
func peer(name string, p *population, radius geo.Meters, pids func() []int, connect func() (finder, func() error)) *target {
	find, closer := connect()
	for _, who := range p.callers[:checked] {
		checkNearest(name, p.at, p.at[who], radius, -1, must(find(p.at[who], nil)))
	}
	check(closer())
	return &target{name: name, pids: pids, connect: func() (step, func() error) {
		find, closer := connect()
		found := make([]int, 0, pageSize)
		return func(i int) error {
			_, err := find(p.at[p.callers[i%len(p.callers)]], found)
			return err
		}, closer
	}}
}

// respFinder connects to a server that answers a command with a list of members.
// It tries each radius in turn until the page is full.
func respFinder(addr string, radii []geo.Meters, args func(lat, lon, radius string) []string) func() (finder, func() error) {
	return func() (finder, func() error) {
		c := dial(addr)
		var buf []byte
		return func(from geo.Point, dst []int) (found []int, err error) {
			lat, lon := degrees(from.Lat()), degrees(from.Lon())
			for i := 0; i < len(radii) && len(found) < pageSize && err == nil; i++ {
				buf, found = command(buf[:0], args(lat, lon, strconv.Itoa(int(radii[i])))...), dst
				err = c.ask(buf, func(text []byte) {
					if !bytes.ContainsRune(text, '.') { // or it is a distance
						found = append(found, number(text))
					}
				})
			}
			return found, err
		}, c.Close
	}
}

// doubling is the radii of Redis at its best.
var doubling = []geo.Meters{100, 200, 400, 800, 1600, 3200, 5000}

type redis struct {
	*servers.Valkey
	*population
}

func (b *bench) redis(p *population) redis {
	r := redis{must(servers.StartValkeyProgram(context.Background(), must(exec.LookPath(b.Redis)))), p}
	b.later(func() { check(r.Close()) })
	pipeline(r.Addr(), len(p.at), func(i int) []byte { return geoAdd(i, p.at[i]) }, readRESP)
	return r
}

func readRESP(c *conn) error { return c.answer(nil) }

func geoAdd(who int, at geo.Point) []byte {
	return command(nil, "GEOADD", "people", degrees(at.Lon()), degrees(at.Lat()), strconv.Itoa(who))
}

// search asks for ids alone, which is the least that Redis can do.
func (r redis) search(name string, radii ...geo.Meters) *target { return r.searchWith(name, radii) }

func (r redis) searchWith(name string, radii []geo.Meters, options ...string) *target {
	return peer(name, r.population, radii[len(radii)-1], only(r.PID()), respFinder(r.Addr(), radii, func(lat, lon, radius string) []string {
		return append([]string{"GEOSEARCH", "people", "FROMLONLAT", lon, lat, "BYRADIUS", radius, "m", "ASC", "COUNT", strconv.Itoa(pageSize)}, options...)
	}))
}

func (r redis) move() *target {
	return &target{name: "Redis, GEOADD", pids: only(r.PID()), connect: func() (step, func() error) {
		c := dial(r.Addr())
		return func(i int) error { return c.ask(geoAdd(r.stepOf(i)), nil) }, c.Close
	}}
}

// guests returns the peers that the run was given the addresses of.
func (b *bench) guests(p *population) (targets []*target) {
	if b.Tile38 != "" {
		targets = append(targets, b.tile38(p))
	}
	if b.PostGIS != "" {
		targets = append(targets, b.postGIS(p))
	}
	return targets
}

// guestTable is the only key or table that the run touches in a server that is not its own.
const guestTable = "nearby_bench"

func (b *bench) tile38(p *population) *target {
	c := dial(b.Tile38)
	b.later(func() { check(c.ask(command(nil, "DROP", guestTable), nil)); check(c.Close()) })
	pid, previous := 0, ""
	check(c.ask(command(nil, "SERVER"), func(field []byte) {
		if previous == "pid" {
			pid = number(field)
		}
		previous = string(field)
	}))
	pipeline(b.Tile38, len(p.at), func(i int) []byte {
		return command(nil, "SET", guestTable, strconv.Itoa(i), "POINT", degrees(p.at[i].Lat()), degrees(p.at[i].Lon()))
	}, readRESP)
	return peer("Tile38, NEARBY", p, 5000, only(pid), respFinder(b.Tile38, []geo.Meters{5000}, func(lat, lon, radius string) []string {
		return []string{"NEARBY", guestTable, "LIMIT", strconv.Itoa(pageSize), "IDS", "POINT", lat, lon, radius}
	}))
}

func (b *bench) postGIS(p *population) *target {
	ctx, settings := context.Background(), must(pgx.ParseConfig(b.PostGIS))
	requireLoopback(settings.Host)
	db := must(pgx.ConnectConfig(ctx, settings))
	must(db.Exec(ctx, "CREATE EXTENSION IF NOT EXISTS postgis; CREATE TEMP TABLE arrivals (id int, lat float8, lon float8)"))
	must(db.CopyFrom(ctx, pgx.Identifier{"arrivals"}, []string{"id", "lat", "lon"}, pgx.CopyFromSlice(len(p.at), func(i int) ([]any, error) {
		return []any{i, float64(p.at[i].Lat()), float64(p.at[i].Lon())}, nil
	})))
	must(db.Exec(ctx, fmt.Sprintf(`CREATE UNLOGGED TABLE %s AS SELECT id, ST_Point(lon, lat, 4326)::geography AS at FROM arrivals ORDER BY 2;
		CREATE INDEX ON %[1]s USING gist (at); ANALYZE %[1]s`, guestTable)))
	b.later(func() { must(db.Exec(ctx, "DROP TABLE "+guestTable)); check(db.Close(ctx)) })

	// A new backend takes tens of milliseconds to load PostGIS, so connections are kept.
	var backends []int
	var idle []*pgx.Conn
	query := fmt.Sprintf(`SELECT id FROM (SELECT id, at <-> ST_Point($2, $1, 4326)::geography AS d FROM %s ORDER BY d LIMIT %d) n WHERE d <= 5000`, guestTable, pageSize)
	return peer("PostGIS, nearest neighbours", p, 5000, func() []int { return backends }, func() (finder, func() error) {
		if len(idle) == 0 {
			c := must(pgx.ConnectConfig(ctx, settings))
			b.later(func() { check(c.Close(ctx)) })
			must(c.Exec(ctx, query, 0.0, 0.0))
			idle, backends = append(idle, c), append(backends, int(c.PgConn().PID()))
		}
		c := idle[0]
		idle = idle[1:]
		find := func(from geo.Point, dst []int) ([]int, error) {
			rows, _ := c.Query(ctx, query, float64(from.Lat()), float64(from.Lon())) // AppendRows reports its error
			return pgx.AppendRows(dst, rows, pgx.RowTo[int])
		}
		return find, func() error { idle = append(idle, c); return nil }
	})
}
