package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/couriers"
	"nearby/internal/geo"
	"nearby/internal/store"
	"nearby/internal/testkit/apptest"
)

// eventStream reads server-sent events.
type eventStream struct {
	tb    testing.TB
	lines *bufio.Scanner
}

func follow(tb testing.TB, s *apptest.Server, c *apptest.Client, path string) *eventStream {
	tb.Helper()
	request, err := http.NewRequest(http.MethodGet, s.URL()+path, nil)
	require.NoError(tb, err)
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	response, err := apptest.HTTP.Do(request) //nolint:bodyclose // closed on cleanup
	require.NoError(tb, err)
	tb.Cleanup(func() { response.Body.Close() })
	require.Equal(tb, http.StatusOK, response.StatusCode)
	require.Equal(tb, "text/event-stream", response.Header.Get("Content-Type"))
	return &eventStream{tb, bufio.NewScanner(response.Body)}
}

// frame returns the next event, which has no name if it is a comment.
func (e *eventStream) frame() (name, data string, more bool) {
	for e.lines.Scan() {
		switch field, value, _ := strings.Cut(e.lines.Text(), ": "); {
		case field == "event":
			name = value
		case field == "data":
			data = value
		case e.lines.Text() == "":
			return name, data, true
		}
	}
	return "", "", false
}

func (e *eventStream) next(want string) (data string) {
	e.tb.Helper()
	name, more := "", true
	for name == "" && more {
		name, data, more = e.frame()
	}
	require.Equal(e.tb, want, name, data)
	return data
}

func (e *eventStream) position() geo.Point {
	e.tb.Helper()
	var p api.CourierPosition
	require.NoError(e.tb, json.Unmarshal([]byte(e.next("position")), &p))
	return pointOf(p)
}

// ends checks that the next event is the last, and why.
func (e *eventStream) ends(reason string) {
	e.tb.Helper()
	assert.JSONEq(e.tb, `{"reason":"`+reason+`"}`, e.next("end"))
	assert.False(e.tb, e.lines.Scan())
	assert.NoError(e.tb, e.lines.Err())
}

func TestAStreamFollowsKeepsAliveAndTellsOfALostCourier(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		o, other := placeOrder(s, hire(s, "rider"), "ann"), hire(s, "other")
		stream := follow(t, s, o.customer, o.path+"/events")
		for i := range 5 {
			other.ride(berlin.Offset(0, 900))
			o.rider.ride(berlin.Offset(geo.Meters(i), 0))
			assert.Equal(t, berlin.Offset(geo.Meters(i), 0), stream.position())
		}
		s.Clock.Advance(couriers.KeepAlive)
		name, _, more := stream.frame()
		assert.True(t, more)
		assert.Empty(t, name)

		s.Clock.Advance(2 * time.Minute)
		stream.next("lost")
		assert.Nil(t, o.poll().Position)
		o.rider.ride(berlin)
		assert.Equal(t, berlin, stream.position())
	})
}

func TestNothingSentAfterAShareEndsIsDelivered(t *testing.T) {
	for name, c := range map[string]struct {
		end    func(*testing.T, *apptest.Server, order)
		reason string
	}{
		"revocation":          {func(_ *testing.T, _ *apptest.Server, o order) { o.backend.Do("DELETE "+o.path, nil).OK() }, "revoked"},
		"customer gives up":   {func(_ *testing.T, _ *apptest.Server, o order) { o.customer.Do("DELETE "+o.path, nil).OK() }, "revoked"},
		"expiry":              {func(_ *testing.T, s *apptest.Server, _ order) { s.Clock.Advance(time.Hour) }, "expired"},
		"customer erased":     {func(_ *testing.T, _ *apptest.Server, o order) { o.customer.Do("DELETE /v1/me", nil).OK() }, "ended"},
		"customer suspension": {func(t *testing.T, s *apptest.Server, o order) { alterRecord(t, s, o.customer, setSuspension) }, "ended"},
	} {
		t.Run(name, func(t *testing.T) {
			apptest.Each(t, func(t *testing.T, s *apptest.Server) {
				r := hire(s, "rider")
				// The first round shows that a silent stream closes too.
				for round, customer := range []string{"ann", "bob", "cat", "dan"} {
					o := placeOrder(s, r, customer)
					ticket := apptest.Decode[api.ShareTicket](o.customer.Do("POST "+o.path+"/ticket", nil))
					streams := []*eventStream{follow(t, s, o.customer, o.path+"/events"), follow(t, s, s.Anonymous(), ticket.Path)}
					if c.end(t, s, o); round > 0 {
						r.ride(berlin)
					}
					for _, stream := range streams {
						stream.ends(c.reason)
					}
					assert.NotContains(t, string(o.customer.Do("GET "+o.path, nil).Body), "position")
					assert.Equal(t, 4, o.customer.Do("GET "+o.path+"/events", nil).Status/100)
					assert.Equal(t, 4, s.Anonymous().Do("GET "+ticket.Path, nil).Status/100)
				}
			})
		})
	}
}

func TestATicketOpensOneShareForAShortTime(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		r, anyone := hire(s, "rider"), s.Anonymous()
		o, other := placeOrder(s, r, "ann"), placeOrder(s, r, "ann")
		ann := s.With(authz.Grant{Subject: "ann", Lifetime: 20 * time.Minute})
		ticket := apptest.Decode[api.ShareTicket](ann.Do("POST "+o.path+"/ticket", nil))
		assert.WithinDuration(t, s.Clock.Now().Add(10*time.Minute), ticket.ExpiresAt, 0)
		anyone.Do("GET "+other.path+"/events?ticket="+ticket.Ticket, nil).Refused(401, "ticket_invalid")
		for _, wrong := range []string{ann.Token, ticket.Ticket[1:], "AAAA"} {
			anyone.Do("GET "+o.path+"/events?ticket="+wrong, nil).Refused(401, "ticket_invalid")
		}
		anyone.Do("GET "+o.path+"?ticket="+ticket.Ticket, nil).Refused(401, "token_missing")

		s.Clock.Advance(9 * time.Minute)
		streams := []*eventStream{follow(t, s, anyone, ticket.Path), follow(t, s, ann, o.path+"/events")}
		s.Clock.Advance(2 * time.Minute)
		anyone.Do("GET "+ticket.Path, nil).Refused(401, "ticket_expired")
		late := apptest.Decode[api.ShareTicket](ann.Do("POST "+o.path+"/ticket", nil))
		assert.WithinDuration(t, s.Clock.Now().Add(9*time.Minute), late.ExpiresAt, 0, "no ticket outlasts its token")
		r.ride(berlin)
		for _, stream := range streams {
			assert.Equal(t, berlin, stream.position())
		}
		s.Clock.Advance(9 * time.Minute)
		for _, stream := range streams {
			stream.ends("token_expired")
		}
		assert.NotContains(t, s.Log(), ticket.Ticket)
	})
}

func TestStreamsAreCappedAndLeaveRoomForRequests(t *testing.T) {
	s := apptest.Start(t, func(c *config.Config) { c.Server.MaxConnections, c.Server.MaxInFlight = 8, 2 })
	r := hire(s, "rider")
	ann, bob := placeOrder(s, r, "ann"), placeOrder(s, r, "bob")
	var streams []*eventStream
	for range couriers.MaxStreamsPerShare + 1 {
		streams = append(streams, follow(t, s, ann.customer, ann.path+"/events"))
	}
	streams[0].ends("replaced")
	streams = append(streams[1:], follow(t, s, bob.customer, bob.path+"/events"), follow(t, s, bob.customer, bob.path+"/events"))
	bob.customer.Do("GET "+bob.path+"/events", nil).Refused(503, "too_many_streams")
	r.ride(berlin)
	for _, stream := range streams {
		assert.Equal(t, berlin, stream.position())
	}
	r.Do("DELETE /v1/me/courier/shift", nil).OK()
	for _, stream := range streams {
		stream.ends("ended")
	}
	assert.Zero(t, s.Nodes[0].Couriers.OpenStreams())
}

func TestAStreamOutlastsTheServersTimeouts(t *testing.T) {
	s := apptest.Start(t)
	o := placeOrder(s, hire(s, "rider"), "ann")
	s.Config.Server.ReadTimeout, s.Config.Server.WriteTimeout = 400*time.Millisecond, 300*time.Millisecond
	s.Restart()
	stream := follow(t, s, o.customer, o.path+"/events")
	// The server hangs up on a later, silent connection once both have passed.
	silent, err := net.Dial("tcp", strings.TrimPrefix(s.URL(), "http://"))
	require.NoError(t, err)
	defer silent.Close()
	_, err = io.ReadAll(silent)
	require.NoError(t, err)
	o.rider.ride(berlin)
	assert.Equal(t, berlin, stream.position())
}

// partitioned is a store that can lose touch with the other nodes.
type partitioned struct {
	store.DB
	cut atomic.Bool
}

func (p *partitioned) Sync(ctx context.Context) error {
	if p.cut.Load() {
		return store.Unreadable(errors.New("cut off"))
	}
	return p.DB.Sync(ctx)
}

func TestASlowReaderGetsTheLatestAndANodeInDoubtDeliversNothing(t *testing.T) {
	s := apptest.Start(t)
	o, ctx, deps := placeOrder(s, hire(s, "rider"), "ann"), t.Context(), s.Nodes[0].Couriers.Deps
	db := &partitioned{DB: deps.DB}
	deps.DB = db
	node, err := couriers.New(ctx, deps)
	require.NoError(t, err)
	ann, err := deps.Verifier.Verify(ctx, o.customer.Token, s.Clock.Now())
	require.NoError(t, err)
	stream, err := node.Follow(ctx, ann, mustID(t, o.ID))
	require.NoError(t, err)
	defer stream.Close()
	assert.Zero(t, stream.Next(ctx, nil))

	for i := range 100 {
		o.rider.ride(berlin.Offset(geo.Meters(99-i), 0))
	}
	assert.Equal(t, berlin, stream.Next(ctx, nil).Position.Fix.Reveal())
	db.cut.Store(true)
	o.rider.ride(berlin.Offset(5, 0))
	assert.Equal(t, couriers.Event{End: couriers.Interrupted}, stream.Next(ctx, nil))
}
