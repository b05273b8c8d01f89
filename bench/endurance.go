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
// Abuse evidence on those who have left is kept for longer than the soak lasts. So the
// node's clock then moves on by an hour, and the visits go on while the node sweeps.
func (b *bench) soak() {
	const lifetime, perSecond = 30 * time.Second, 2000
	n := b.newNode(gaussian(200, citySigma), hs256, fmt.Sprint("NEARBY_PRESENCE_LIFETIME=", lifetime), "NEARBY_RETENTION_COMPACT_EVERY=5m")
	b.startOnOurClock(n)
	var ahead time.Duration
	places := gaussian(100_000, citySigma).at
	visits := &target{name: "Visits", pids: n.pids, connect: func() (step, func() error) {
		c := dial(n.addr)
		return func(i int) (err error) {
			// Tokens are short, as the lifetime is, so that they too run out within the soak.
			token := must(authz.Issue(secret, authz.Grant{Subject: fmt.Sprint("visitor", i), Lifetime: 2 * lifetime}, time.Now().Add(ahead)))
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
	type state struct{ memory, goroutines, remembered float64 }
	visit := func() state {
		visits.offer(perSecond/8, b.Soak/15, connections)
		time.Sleep(time.Second) // the load's connections have only just closed
		s := state{resident(n.pid), n.metric("go_goroutines"), n.metric("nearby_abuse_people_tracked")}
		progress("soak: %d visitors, %.0f present, %.0f with abuse evidence, %.0f MB, %.0f goroutines",
			visits.next.Load(), n.metric("nearby_people_present"), s.remembered, s.memory/1e6, s.goroutines)
		return s
	}
	first := visit() // by now people leave as fast as they come
	last := first
	for range 14 {
		last = visit()
	}
	note("Over %s, %d people came and went. Memory went from %.0f to %.0f MB, with abuse evidence on %.0f and then %.0f people.",
		b.Soak, visits.next.Load(), first.memory/1e6, last.memory/1e6, first.remembered, last.remembered)

	for ; ahead < time.Hour; ahead += clockStep {
		check(syscall.Kill(n.pid, syscall.SIGUSR1))
		time.Sleep(50 * time.Millisecond) // signals that wait together arrive as one
	}
	visit()
	after := visit()
	note("An hour on by its clock, under the same load, it held %.0f MB and evidence on %.0f people. Goroutines went from %.0f to %.0f.",
		after.memory/1e6, after.remembered, first.goroutines, after.goroutines)
	b.atMost("Memory once the soak's evidence has run out, against its first minute", after.memory/first.memory, 1.25)
	b.atMost("Goroutines at the end of the soak, against its first minute", max(last.goroutines, after.goroutines)/first.goroutines, 1.25)
}
