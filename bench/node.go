//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/consent"
	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/privacy"
	"nearby/internal/roster"
	"nearby/internal/store"
	"nearby/internal/store/bolt"
)

const (
	benchConfig = "configs/bench.yaml"
	secret      = "a secret for benchmarks, and for nothing else"
	searchBody  = `{"radius_m":5000,"limit":20}`
)

var keys = must(privacy.NewKeys(secret))

// node is a Nearby server and its people.
type node struct {
	child
	*population
	issuer  issuer
	dataDir string
	config  string
	env     []string
	// stores are the other processes that serve it.
	stores func() []int
	// tokens returns each caller's token.
	tokens func() []string
}

// newNode prepares a node whose people have all consented.
func (b *bench) newNode(p *population, by issuer, env ...string) *node {
	n := &node{population: p, issuer: by, dataDir: must(os.MkdirTemp(b.dir, "node-")), config: benchConfig, stores: only()}
	b.later(func() { check(os.RemoveAll(n.dataDir)) })
	n.env = slices.Concat(env, []string{"NEARBY_SECRET=" + secret, "NEARBY_JWT_SECRET=" + secret, "NEARBY_DATA_DIR=" + n.dataDir})
	if by.settings != "" {
		n.config = filepath.Join(n.dataDir, "settings.yaml")
		check(os.WriteFile(n.config, append(must(os.ReadFile(benchConfig)), by.settings...), 0o600))
	}
	n.tokens = sync.OnceValue(func() []string { return by.tokensOf(p.callers) })
	progress("recording %d people", len(p.at))
	db := must(bolt.Open(filepath.Join(n.dataDir, config.StoreFile)))
	n.record(db)
	check(db.Close())
	return n
}

func (n *node) identity(i int) person.Identity {
	return person.Identity{Issuer: n.issuer.name, Subject: subject(i)}
}

func (n *node) id(i int) person.ID { return keys.PersonID(n.identity(i)) }

type numbered struct {
	id person.ID
	i  int
}

// inStoreOrder returns everyone by id. The store is many times quicker to write and to read in that order.
func (n *node) inStoreOrder() []numbered {
	all := make([]numbered, len(n.at))
	for i := range all {
		all[i] = numbered{n.id(i), i}
	}
	slices.SortFunc(all, func(a, b numbered) int { return a.id.Compare(b.id) })
	return all
}

// record writes everyone's consent straight to the store.
func (n *node) record(db store.DB) {
	all, now := n.inStoreOrder(), time.Now().UTC()
	grant := consent.Grant{Version: "1", Number: 1, At: now}
	for batch := range slices.Chunk(all, 20_000) {
		check(db.Update(context.Background(), func(w store.Writer) error {
			for _, p := range batch {
				c := roster.Change{ID: p.id, At: now, By: consent.Act{Actor: consent.ByPerson, Source: "api"}}
				c.After = roster.Record{Identity: n.identity(p.i), CreatedAt: now, Consents: map[consent.Purpose]consent.Grant{consent.Nearby: grant}}
				if n.settings != nil {
					c.After.Settings = n.settings(p.i)
				}
				if err := c.Save(w); err != nil {
					return err
				}
			}
			return nil
		}))
	}
}

// start runs the real binary, or under --profile the same node with a profiler.
func (b *bench) start(n *node) {
	if b.Profile != "" {
		b.startOnOurClock(n)
		return
	}
	n.child = b.spawn(b.binary, []string{"serve", "--config", n.config}, n.env...)
}

func (b *bench) startOnOurClock(n *node) {
	n.child = b.spawn(must(os.Executable()), []string{n.config, b.Profile}, append(n.env, roleVariable+"=node")...)
}

// serve returns a running node at which everyone is present.
func (b *bench) serve(p *population, by issuer, env ...string) *node {
	n := b.newNode(p, by, env...)
	b.start(n)
	n.arrive()
	return n
}

// arrive has the app's backend report everyone's position.
func (n *node) arrive() {
	progress("placing %d people", len(n.at))
	backend, all := staffToken(authz.Service), n.inStoreOrder()
	inLanes(2*connections, n.addr, len(all), func(i int) []byte {
		i = all[i].i
		return request("PUT /v1/me/position", backend, position(n.at[i]), api.HeaderSubject+": "+subject(i))
	})
	if len(n.at) > 500_000 {
		n.settle()
	}
}

// settle waits until the node has checked its store, and written the day's arrivals, which it begins within 10 s.
func (n *node) settle() {
	time.Sleep(10 * time.Second)
	for range 900 {
		before := cpuTime([]int{n.pid})
		if time.Sleep(time.Second); cpuTime([]int{n.pid})-before < time.Second/20 {
			return
		}
	}
}

func (n *node) pids() []int { return append(n.stores(), n.pid) }

// call makes one request.
func (n *node) call(call, token, body string) []byte {
	c := dial(n.addr)
	defer c.Close()
	return must(c.do(request(call, token, body)))
}

// each returns one request for each caller.
func (n *node) each(call, body string) [][]byte {
	requests := make([][]byte, len(n.callers))
	for i, token := range n.tokens() {
		requests[i] = request(call, token, body)
	}
	return requests
}

func (n *node) target(name string, requests [][]byte, want string) *target {
	t := httpTarget(name, n.addr, n.pids, requests, func(body []byte) bool { return bytes.Contains(body, []byte(want)) })
	t.warmUp = len(requests)
	return t
}

func (n *node) search(name, body string) *target {
	return n.target(name, n.each("POST /v1/nearby", body), `"people"`)
}

// moves returns requests that take every caller away and back.
func (n *node) moves() [][]byte {
	requests := make([][]byte, 2*len(n.callers))
	for i := range requests {
		_, to := n.stepOf(i)
		requests[i] = request("PUT /v1/me/position", n.tokens()[i%len(n.callers)], position(to))
	}
	return requests
}

// mix returns requests of which seven in ten are moves, and the rest searches.
func (n *node) mix() (requests [][]byte) {
	searches := n.each("POST /v1/nearby", searchBody)
	for i, move := range n.moves() {
		if requests = append(requests, move); i%7%2 == 1 {
			requests = append(requests, searches[i*7919%len(searches)])
		}
	}
	return requests
}

// checkSearches compares some answers with brute force over the cloaked points.
func (n *node) checkSearches() {
	cloak, cloaked, index := privacy.NewCloak(keys, privacy.DefaultConfig()), make([]geo.Point, len(n.at)), map[string]int{}
	pages := make([]api.NearbyPage, checked)
	for i := range pages {
		check(json.Unmarshal(n.call("POST /v1/nearby", n.tokens()[i], searchBody), &pages[i]))
		for _, p := range pages[i].People {
			index[p.ID] = -1
		}
	}
	for i, at := range n.at {
		id := n.id(i)
		if cloaked[i] = cloak.Person(id, privacy.FixAt(at), privacy.Standard).Point(); index[id.String()] < 0 {
			index[id.String()] = i
		}
	}
	for i, page := range pages {
		var got []int
		for _, p := range page.People {
			got = append(got, index[p.ID])
		}
		checkNearest(fmt.Sprintf("Nearby (%s)", n.issuer.name), cloaked, n.at[n.callers[i]], 5000, n.callers[i], got)
	}
}
