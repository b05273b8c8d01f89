//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"nearby/api"
	"nearby/internal/authz"
)

// command runs nearby, and returns how long it took and its peak memory.
func (b *bench) command(env []string, args ...string) (took time.Duration, memory float64) {
	cmd := exec.Command(b.binary, args...)
	cmd.Env, cmd.Dir = env, b.dir
	var output strings.Builder
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = &output, &output, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	start, ended := time.Now(), make(chan error, 1)
	check(cmd.Start())
	go func() { ended <- cmd.Wait() }()
	for ticks := time.Tick(10 * time.Millisecond); ; {
		select {
		case <-ticks:
			memory = max(memory, resident(cmd.Process.Pid))
		case err := <-ended:
			if err != nil {
				panic(fmt.Errorf("nearby %s: %w: %s", args[0], err, output.String()))
			}
			return time.Since(start), memory
		}
	}
}

type timing struct {
	name string
	took time.Duration
}

// routes times the remaining routes and commands, one call at a time, at two sizes.
func (b *bench) routes() {
	var small, large []timing
	b.scope(func() { small = b.timeEverything(b.scaled(10_000)) })
	b.scope(func() { large = b.timeEverything(b.scaled(1_000_000)) })
	fmt.Print("\n### Other routes and commands: milliseconds for one call\n\n| | 10,000 people and places | 1,000,000 |\n|---|--:|--:|\n")
	for i, t := range small {
		fmt.Printf("| `%s` | %.2f | %.2f |\n", t.name, micros(t.took)/1000, micros(large[i].took)/1000)
	}
}

// timeEverything has as many places as people, and a hundredth as many couriers.
func (b *bench) timeEverything(size int) (timings []timing) {
	n := b.serve(gaussian(size, citySigma), hs256)
	record := func(name string) func(time.Duration, float64) {
		return func(took time.Duration, _ float64) { timings = append(timings, timing{name, took}) }
	}
	record("nearby import")(b.client(n, "import", b.placesFile(n.population)))
	record("nearby export")(b.client(n, "export", filepath.Join(b.dir, fmt.Sprintf("export-%d.csv", size))))
	backend, couriers := staffToken(authz.Service), max(size/100, 100)
	for _, call := range []string{"PUT /v1/me/courier", "PUT /v1/me/consents/courier", "PUT /v1/me/courier/shift", "PUT /v1/me/courier/position"} {
		inLanes(connections, n.addr, couriers, func(i int) []byte {
			body := map[string]string{"PUT /v1/me/consents/courier": agree, "PUT /v1/me/courier/position": position(n.at[i])}[call]
			return request(call, backend, body, fmt.Sprint(api.HeaderSubject, ": rider", i))
		})
	}
	timings = append(timings, n.timeRoutes()...)

	saved := filepath.Join(n.dataDir, "saved.backup")
	record("nearby token")(b.command(n.env, "token", "--subject", "ann"))
	record("nearby backup")(b.command(n.env, "backup", saved))
	n.stop()
	record("nearby restore")(b.command(n.env, "restore", saved))
	check(os.Remove(saved))
	return timings
}

const agree = `{"notice_version":"1"}`

// timeRoutes takes the median of several calls, each as or about another person.
func (n *node) timeRoutes() (timings []timing) {
	const calls = 51
	c, backend, admin := dial(n.addr), staffToken(authz.Service), staffToken(authz.Admin)
	defer c.Close()
	made := make([]string, calls) // the id that a route last made for each person
	for _, r := range [][3]string{
		{"person", "GET /v1/me"}, {"person", "GET /v1/notices"}, {"person", "PUT /v1/me/consents/shake", agree},
		{"person", "PATCH /v1/me", `{"tags":["chess"],"card":{"nickname":"Otter"}}`}, {"person", "PUT /v1/me/blocks/{other}"},
		{"person", "GET /v1/me/blocks"}, {"person", "DELETE /v1/me/blocks/{other}"}, {"person", "POST /v1/me/reports", `{"id":"{other}","reason":"spam"}`},
		{"person", "POST /v1/shakes", `{at}`}, {"person", "GET /v1/shakes/{made}"}, {"person", "GET /v1/me/export"},
		{"backend", "POST /v1/people/resolve", `{"ids":[` + strings.Repeat(`"{other}",`, 999) + `"{id}"]}`},
		{"person", "POST /v1/places/shops/search", `{"box":{"south":48.8,"west":2.3,"north":48.9,"east":2.4},"limit":100}`},
		{"person", "GET /v1/places/shops/{i}"}, {"person", "POST /v1/distance", `{"from":{at},"to":{"collection":"shops","id":"7"}}`},
		{"backend", "PUT /v1/places/shops/{i}", `{at}`}, {"backend", "DELETE /v1/places/shops/{i}"},
		{"rider", "PUT /v1/me/courier/position", `{at}`}, {"person", "POST /v1/couriers/nearby", `{at}`}, {"backend", "POST /v1/couriers/dispatch", `{at}`},
		{"backend", "POST /v1/shares", `{"courier":{"subject":"rider{i}"},"customer":{"subject":"{subject}"}}`},
		{"person", "GET /v1/shares/{made}"}, {"backend", "DELETE /v1/shares/{made}"},
		{"admin", "GET /v1/admin/overview"}, {"admin", "GET /v1/admin/signals"}, {"admin", "GET /v1/admin/cases"},
		{"admin", "POST /v1/admin/people/lookup", `{"query":"{subject}"}`}, {"admin", "GET /v1/admin/people/{id}/timeline"},
		{"admin", "GET /v1/admin/explain?viewer={id}&target={other}"}, {"admin", "GET /v1/admin/people/{id}/consents"},
		{"admin", "PUT /v1/admin/people/{id}/suspension", `{"reason":"spam"}`}, {"admin", "GET /v1/admin/audit"}, {"admin", "POST /v1/admin/audit/verify"},
		{"person", "DELETE /v1/me/position"}, {"person", "DELETE /v1/me/consents/nearby"}, {"person", "DELETE /v1/me"},
		{"admin", "GET /metrics"}, {"once", "GET /v1/admin/ledger"}, {"once", "POST /v1/admin/compact"},
	} {
		var took []time.Duration
		for i := 0; i < calls && (i == 0 || r[0] != "once"); i++ {
			who := n.callers[i]
			fill := strings.NewReplacer("{i}", fmt.Sprint(i+10), "{id}", n.id(who).String(), "{other}", n.id(n.callers[calls+i]).String(),
				"{subject}", subject(who), "{at}", fmt.Sprintf(`{"lat":%s,"lon":%s}`, degrees(n.at[who].Lat()), degrees(n.at[who].Lon())), "{made}", made[i])
			token := map[string]string{"person": n.tokens()[i], "rider": localToken(fmt.Sprint("rider", i), 0), "backend": backend, "admin": admin, "once": admin}[r[0]]
			raw, start := request(fill.Replace(r[1]), token, fill.Replace(r[2])), time.Now()
			body := must(c.do(raw))
			took = append(took, time.Since(start))
			if reply := (struct{ ID string }{}); strings.HasPrefix(r[1], "POST /v1/sha") {
				check(json.Unmarshal(body, &reply))
				made[i] = reply.ID
			}
		}
		name, _, _ := strings.Cut(strings.NewReplacer("{other}", "{id}", "{made}", "{id}", "{i}", "{id}").Replace(r[1]), "?")
		timings = append(timings, timing{name, median(took, func(d time.Duration) time.Duration { return d })})
	}
	return timings
}
