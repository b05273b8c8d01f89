package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/privacy"
	"nearby/internal/testkit/apptest"
	"nearby/internal/testkit/servers"
)

// storm is load on two nodes, which checks every answer that it gets.
type storm struct {
	t       *testing.T
	ctx     context.Context
	keys    *privacy.Keys
	secret  string
	nodes   [2]atomic.Value
	watcher *actor
	actors  []*actor
	checks  atomic.Int64
}

type actor struct {
	id, token string
	home      geo.Point
	// phase is odd from when a protection is acknowledged until its end is asked for.
	phase, sightings atomic.Int64
}

func (s *storm) actor(subject string, roles authz.Roles) *actor {
	token, err := authz.Issue(s.secret, authz.Grant{Subject: subject, Roles: roles, Lifetime: time.Hour}, time.Now())
	require.NoError(s.t, err)
	id := s.keys.PersonID(person.Identity{Issuer: authz.LocalIssuer, Subject: subject})
	return &actor{id: id.String(), token: token, home: berlin.Offset(geo.Meters(len(s.actors)%5*500), geo.Meters(len(s.actors)/5*500))}
}

// try sends a request to either node. A fault may leave it unanswered, unavailable or absent.
func (s *storm) try(a *actor, call string, body object) (int, []byte) {
	status, reply := send(s.nodes[rand.IntN(2)].Load().(string), a.token, call, body)
	assert.True(s.t, slices.Contains([]int{0, 200, 204, 403, 409, 503}, status), "%s: %s", call, reply)
	if status/100 != 2 {
		time.Sleep(10 * time.Millisecond)
	}
	return status, reply
}

// insist repeats a request until it is acknowledged, or the storm is over.
func (s *storm) insist(a *actor, call string, body object) (reply []byte, ok bool) {
	for s.ctx.Err() == nil {
		if status, reply := s.try(a, call, body); status/100 == 2 {
			return reply, true
		}
	}
	return nil, false
}

func (s *storm) consent(a *actor) {
	s.insist(a, "PUT /v1/me/consents/nearby", object{"notice_version": "1"})
}

func (s *storm) wander(a *actor) {
	s.try(a, "PUT /v1/me/position", apptest.At(a.home.Offset(geo.Meters(rand.IntN(600)), geo.Meters(rand.IntN(600)))))
}

func (s *storm) watch() {
	phases := make([]int64, len(s.actors))
	for i, a := range s.actors {
		phases[i] = a.phase.Load()
	}
	status, reply := s.try(s.watcher, "POST /v1/nearby", object{"limit": 100})
	if status != http.StatusOK {
		s.wander(s.watcher)
		return
	}
	var page api.NearbyPage
	assert.NoError(s.t, json.Unmarshal(reply, &page))
	shown := map[string]int{}
	for _, p := range page.People {
		shown[p.ID]++
	}
	for i, a := range s.actors {
		assert.LessOrEqual(s.t, shown[a.id], 1, "actor %d appears twice", i)
		a.sightings.Add(int64(shown[a.id]))
		if phases[i]%2 == 1 && a.phase.Load() == phases[i] {
			s.checks.Add(1)
			assert.Zero(s.t, shown[a.id], "actor %d is shown though protected", i)
		}
	}
}

func (s *storm) until(done func() bool) bool {
	for ; s.ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		if done() {
			return true
		}
	}
	return false
}

func (s *storm) untilSeen(actors ...*actor) bool {
	for _, a := range actors {
		if before := a.sightings.Load(); !s.until(func() bool { s.wander(a); return a.sightings.Load() > before }) {
			return false
		}
	}
	return true
}

// protection is a request that hides an actor from the watcher, and one that ends that.
type protection struct {
	by              *actor
	on, off         string
	onBody, offBody object
}

func (s *storm) protection(kind int, a, staff *actor) protection {
	block, suspension, agree := " /v1/me/blocks/"+s.watcher.id, " /v1/admin/people/"+a.id+"/suspension", object{"notice_version": "1"}
	return []protection{
		{a, "PUT" + block, "DELETE" + block, nil, nil},
		{a, "DELETE /v1/me/consents/nearby", "PUT /v1/me/consents/nearby", nil, agree},
		{a, "DELETE /v1/me", "PUT /v1/me/consents/nearby", nil, agree},
		{staff, "PUT" + suspension, "DELETE" + suspension, object{"reason": "a test"}, nil},
		{a, "PATCH /v1/me", "PATCH /v1/me", object{"hidden": true}, object{"hidden": false}},
	}[kind]
}

func (s *storm) protect(a *actor, p protection) (acknowledged bool) {
	if _, acknowledged = s.insist(p.by, p.on, p.onBody); acknowledged {
		a.phase.Add(1)
	}
	return acknowledged
}

func TestClusterKeepsItsPromisesThroughFaults(t *testing.T) {
	const kinds = 5
	cluster, postgres := servers.NewCluster(t, "--cluster-node-timeout", "1500"), servers.NewPostgres(t)
	ctx, stop := context.WithTimeout(t.Context(), 90*time.Second)
	s, secret := &storm{t: t, ctx: ctx, secret: config.NewSecret()}, config.NewSecret()
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	var err error
	s.keys, err = privacy.NewKeys(secret)
	require.NoError(t, err)
	startNode := func(i int) (kill func()) {
		url, kill := startNodeProcess(t, "NEARBY_SECRET="+secret, "NEARBY_JWT_SECRET="+s.secret,
			"NEARBY_VALKEY_URL="+cluster.URL(), "NEARBY_POSTGRES_URL="+postgres.URL("postgres"))
		s.nodes[i].Store(url)
		return kill
	}
	killNode := startNode(0)
	startNode(1)

	staff, keeper := s.actor("staff", authz.Safety), s.actor("keeper", 0)
	s.watcher = s.actor("watcher", 0)
	s.consent(s.watcher)
	for i := range 3 * kinds {
		s.actors = append(s.actors, s.actor(fmt.Sprint("actor", i), 0))
		s.consent(s.actors[i])
	}
	// Sleepers protect themselves once, while a primary is down, so its replica never hears of it.
	togglers, sleepers := s.actors[:kinds], s.actors[kinds:]
	forever := func(step func()) {
		load.Go(func() {
			for ctx.Err() == nil {
				step()
			}
		})
	}
	forever(s.watch)
	forever(s.watch)
	forever(func() { s.wander(togglers[rand.IntN(kinds)]) })
	for kind, a := range togglers {
		p := s.protection(kind, a, staff)
		forever(func() {
			if s.untilSeen(a) && s.protect(a, p) {
				s.watch()
				a.phase.Add(1)
				s.insist(p.by, p.off, p.offBody)
			}
		})
	}
	var mu sync.Mutex
	var blocked []string
	forever(func() {
		other := s.keys.PersonID(person.Identity{Subject: fmt.Sprint(rand.Uint64())}).String()
		if status, _ := s.try(keeper, "PUT /v1/me/blocks/"+other, nil); status/100 == 2 {
			mu.Lock()
			blocked = append(blocked, other)
			mu.Unlock()
		}
	})
	began := time.Now()
	recovers := func(from string) {
		for _, a := range togglers {
			goal := a.phase.Load() + 3 // which takes in a sighting
			require.True(t, s.until(func() bool { return a.phase.Load() >= goal }), "no recovery from %s", from)
		}
		t.Logf("serving again at %.1f s, after %s", time.Since(began).Seconds(), from)
	}
	require.True(t, s.untilSeen(sleepers...))
	recovers("the start")

	killNode()
	recovers("the death of a node")
	startNode(0)

	require.NoError(t, cluster.Settle(ctx))
	cluster.Primaries(ctx)[0].Kill()
	var protecting sync.WaitGroup
	for i, a := range sleepers {
		protecting.Go(func() { s.protect(a, s.protection(i%kinds, a, staff)) })
	}
	protecting.Wait()
	require.True(t, s.until(func() bool { return len(cluster.Primaries(ctx)) == 3 }))
	recovers("a failover")

	for _, primary := range cluster.Primaries(ctx) {
		for _, words := range [][]string{{"FLUSHALL"}, {"SCRIPT", "FLUSH"}} {
			_, err := primary.Do(ctx, words...)
			require.NoError(t, err)
		}
	}
	forever(func() { s.wander(sleepers[rand.IntN(len(sleepers))]) })
	recovers("emptying Valkey")

	postgres.Kill()
	require.NoError(t, postgres.Start(ctx))
	recovers("a crash of PostgreSQL")

	mu.Lock()
	acknowledged := slices.Clone(blocked)
	mu.Unlock()
	reply, ok := s.insist(keeper, "GET /v1/me/export", nil)
	require.True(t, ok)
	for _, id := range acknowledged {
		require.Contains(t, string(reply), id, "an acknowledged block was lost")
	}
	t.Logf("%d protections checked, and %d blocks kept", s.checks.Load(), len(acknowledged))
	assert.Greater(t, s.checks.Load(), int64(100))
	assert.Greater(t, len(acknowledged), 5)
}
