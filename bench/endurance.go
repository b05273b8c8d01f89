//go:build linux

package main

import (
	"fmt"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"nearby/internal/authz"
)

// metric reads one of a node's Prometheus metrics.
func (n *node) metric(name string) float64 {
	found := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindSubmatch(n.call("GET /metrics", staffToken(authz.Admin), ""))
	return must(strconv.ParseFloat(string(found[1]), 64))
}

// expiry measures latency while everyone but the callers expires in one instant.
func (b *bench) expiry() {
	n := b.newNode(gaussian(b.scaled(1_050_000), citySigma), hs256)
	b.startOnOurClock(n)
	n.arrive()
	check(syscall.Kill(n.pid, syscall.SIGUSR1))
	mix := n.target("Mix", n.mix(), "{")
	mix.saturate(2 * b.Round) // every caller renews their stay
	rate, window := mix.saturate(b.Round).perSecond/2, 15*b.Round
	calm, _ := mix.offer(rate, window, connections)

	check(syscall.Kill(n.pid, syscall.SIGUSR1))
	during, _ := mix.offer(rate, window, connections)
	note("At %.0f requests a second of the mix, p99 was %.0f µs, and %.0f µs over the %s after the expiry, by when %.0f people were left.",
		rate, micros(calm.p99), micros(during.p99), window, n.metric("nearby_people_present"))
	b.atMost("p99 while 1,000,000 expire, against calm", float64(during.p99)/float64(calm.p99), 2)
}

// overload offers a node five times what it admits by default.
func (b *bench) overload() {
	const admitted = 20_000
	n := b.newNode(gaussian(admitted, citySigma), hs256, fmt.Sprint("NEARBY_MAX_REQUESTS_PER_SECOND=", admitted))
	b.start(n)
	n.target("Arrive", n.moves(), "result").offer(admitted/2, 4*time.Second, connections) // slowly enough to be admitted
	search := n.search("Search", searchBody)
	search.offer(admitted, 2*b.Round, 8*connections)
	_, peak := search.offer(admitted, 5*b.Round, 8*connections)
	_, first := search.offer(5*admitted, 5*b.Round, 8*connections)
	before := resident(n.pid)
	_, second := search.offer(5*admitted, 10*b.Round, 8*connections)
	note("Offered %d searches a second, a node served %.0f. Offered five times that, it served %.0f and then %.0f, in %.0f and then %.0f MB.",
		admitted, peak, first, second, before/1e6, resident(n.pid)/1e6)
	b.atLeast("Served at five times the admitted load, against the peak", min(first, second)/peak, 0.8)
	b.atMost("Memory after more of that overload, against before", resident(n.pid)/before, 1.1)
}

// soak has new people join, move, search, block and leave in every way, without a break.
func (b *bench) soak() {
	const lifetime, perSecond = 30 * time.Second, 2000
	n := b.serve(gaussian(200, citySigma), hs256, fmt.Sprint("NEARBY_PRESENCE_LIFETIME=", lifetime), "NEARBY_RETENTION_COMPACT_EVERY=5m")
	places := gaussian(100_000, citySigma).at
	visits := &target{name: "Visits", pids: n.pids, connect: func() (step, func() error) {
		c := dial(n.addr)
		return func(i int) (err error) {
			// Tokens are short, as the lifetime is, so that they too run out within the soak.
			token := must(authz.Issue(secret, authz.Grant{Subject: fmt.Sprint("visitor", i), Lifetime: 2 * lifetime}, time.Now()))
			at := places[i%len(places)]
			for _, r := range [][2]string{
				{"PUT /v1/me/consents/nearby", agree}, {"PUT /v1/me/position", position(at)}, {"POST /v1/nearby", searchBody},
				{"PUT /v1/me/position", position(at.Offset(200, 0))}, {"PATCH /v1/me", `{"tags":["new"],"card":{"nickname":"Visitor"}}`},
				{"PUT /v1/me/blocks/" + n.id(i).String(), ""}, {"POST /v1/nearby", searchBody},
				{[]string{"DELETE /v1/me", "DELETE /v1/me/consents/nearby", "DELETE /v1/me/position", "POST /v1/me/heartbeat"}[i%4], ""},
			} {
				if _, err = c.do(request(r[0], token, r[1])); err != nil {
					break
				}
			}
			return err
		}, c.Close
	}}
	state := func() (memory, goroutines float64) {
		time.Sleep(time.Second) // the load's connections have only just closed
		return resident(n.pid), n.metric("go_goroutines")
	}
	var memory, goroutines float64
	for part := range 15 {
		visits.offer(perSecond/8, b.Soak/15, connections)
		m, g := state()
		progress("soak %d/15: %d visitors, %.0f present, %.0f MB, %.0f goroutines", part+1, visits.next.Load(), n.metric("nearby_people_present"), m/1e6, g)
		if part == 0 { // by now people leave as fast as they come
			memory, goroutines = m, g
		}
	}
	m, g := state()
	note("Over %s, %d people came and went. Memory went from %.0f to %.0f MB, and goroutines from %.0f to %.0f.", b.Soak, visits.next.Load(), memory/1e6, m/1e6, goroutines, g)
	b.atMost("Memory at the end of the soak, against its first minute", m/memory, 1.25)
	b.atMost("Goroutines at the end of the soak, against its first minute", g/goroutines, 1.25)
}
