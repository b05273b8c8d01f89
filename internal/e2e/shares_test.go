package e2e

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/geo"
	"nearby/internal/store"
	"nearby/internal/testkit/apptest"
)

func TestAShareShowsNothingFromBeforeItsGrant(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		r, home, road := hire(s, "rider"), berlin.Offset(900, 0), berlin.Offset(500, 0)
		r.ride(home)
		s.Clock.Advance(10 * time.Second)
		o := placeOrder(s, r, "ann")
		stream := follow(t, s, o.customer, o.path+"/events")
		assert.Nil(t, o.poll().Position)

		assert.Equal(t, api.ReceiptResultMoved, r.send(fixWith(road, "age_ms", 1000)).Result)
		assert.Nil(t, o.poll().Position, "sent after the grant, but not measured after it")

		r.send(fixWith(berlin, "age_ms", 999))
		assert.Equal(t, berlin, stream.position())
		s.Clock.Advance(2 * time.Second)
		assert.Equal(t, &api.CourierPosition{Lat: 52.52, Lon: 13.405, AgeMs: 2999}, o.poll().Position)

		// The clock of the node that grants is behind that of the node that took the fix.
		r.ride(home)
		s.Clock.Advance(-3 * time.Second)
		assert.Nil(t, placeOrder(s, r, "bob").poll().Position)
	})
}

func TestOnlyTheCustomerAndTheBackendReachAShare(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		o, beijing := placeOrder(s, hire(s, "rider"), "ann"), geo.Wrap(39.9, 116.4)
		o.rider.ride(beijing)
		for _, other := range []*apptest.Client{s.Person("bob"), o.rider.Client, s.Role(authz.Admin), backendOf(s, "bob")} {
			for _, call := range []string{"GET %", "GET %/events", "POST %/ticket", "DELETE %"} {
				other.Do(strings.Replace(call, "%", o.path, 1), nil).Refused(404, "share_not_found")
			}
			other.Do("POST /v1/shares", offerOf("rider", "bob")).Refused(403, "missing_role")
			assert.Empty(t, apptest.Decode[api.ShareList](other.Do("GET /v1/shares", nil)).Shares)
		}
		s.Anonymous().Do("GET "+o.path+"/events", nil).Refused(401, "token_missing")
		o.customer.Do("GET /v1/shares/nonsense", nil).Refused(422, "invalid_id")
		o.customer.Do("GET "+o.path+"?datum=mars", nil).Refused(422, "invalid_field")
		for _, holder := range []*apptest.Client{o.customer, o.backend, backendOf(s, "ann")} {
			share := apptest.Decode[api.Share](holder.Do("GET "+o.path+"?datum=gcj02", nil))
			assert.Equal(t, geo.GCJ02.FromWGS84(beijing), pointOf(*share.Position))
		}
		assert.Equal(t, geo.BD09.FromWGS84(beijing), follow(t, s, o.customer, o.path+"/events?datum=bd09").position())
		assert.Equal(t, []api.Share{o.Share}, apptest.Decode[api.ShareList](o.customer.Do("GET /v1/shares", nil)).Shares)
	})
}

func TestOffersAreCheckedCappedAndSafeToRepeat(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		hire(s, "rider")
		hire(s, "second")
		backend := s.Role(authz.Service)
		offer := func(courier, customer, field string, value any) *apptest.Reply {
			body := offerOf(courier, customer)
			body[field] = value
			return backend.Do("POST /v1/shares", body)
		}
		for _, seconds := range []int{0, -1, 4*3600 + 1, 1 << 62} {
			assert.Equal(t, "expires_in_s", offer("rider", "ann", "expires_in_s", seconds).Refused(422, "invalid_field").Field)
		}
		assert.Equal(t, "order", offer("rider", "ann", "order", strings.Repeat("x", 257)).Refused(422, "invalid_field").Field)
		assert.Equal(t, "customer", offer("rider", "rider", "order", "1").Refused(422, "invalid_field").Field)
		assert.Equal(t, "courier.subject", backend.Do("POST /v1/shares", object{}).Refused(422, "invalid_field").Field)
		offer("nobody", "ann", "order", "1").Refused(403, "not_a_courier")
		alterRecord(t, s, s.Person("banned"), setSuspension)
		offer("rider", "banned", "order", "1").Refused(403, "customer_suspended")

		first := apptest.Decode[api.Share](offer("rider", "ann", "order", "1"))
		assert.Equal(t, time.Hour, first.ExpiresAt.Sub(first.GrantedAt))
		offer("rider", "ann", "expires_in_s", 60).OK()
		assert.Equal(t, first, apptest.Decode[api.Share](offer("rider", "ann", "order", "1")))
		offer("rider", "bob", "order", "1").Refused(409, "too_many_shares")
		offer("second", "ann", "order", "1").Refused(409, "too_many_shares")

		backend.Do("DELETE /v1/shares/"+first.ID, nil).OK()
		backend.Do("DELETE /v1/shares/"+first.ID, nil).OK()
		assert.NotEqual(t, first.ID, apptest.Decode[api.Share](offer("rider", "ann", "order", "1")).ID)
		s.Clock.Advance(time.Minute)
		offer("rider", "bob", "order", "2").OK()
	}, func(c *config.Config) { c.Couriers.MaxLiveShares = 2 })
}

func TestAShareSurvivesARestartButNotAShift(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		o := placeOrder(s, hire(s, "rider"), "ann")
		stream := follow(t, s, o.customer, o.path+"/events")
		s.Restart()
		stream.ends("interrupted")
		o.rider.ride(berlin)
		assert.NotNil(t, o.poll().Position)

		// A courier who is also a customer keeps their own order.
		own := placeOrder(s, hire(s, "colleague"), "rider")
		o.rider.Do("DELETE /v1/me/courier/shift", nil).OK()
		o.rider.Do("PUT /v1/me/courier/shift", nil).OK()
		o.rider.ride(berlin)
		o.State = api.ShareStateEnded
		assert.Equal(t, o.Share, o.poll())
		assert.Equal(t, api.ShareStateLive, own.poll().State)
	})
}

func TestSharesAreExportedErasedAndPruned(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		rows := func() (n int) {
			require.NoError(t, s.Nodes[0].DB.View(t.Context(), func(r store.Reader) error {
				for _, table := range []store.Name{"shares", "share_sides"} {
					require.NoError(t, r.Scan(table, store.Range{}, func(_, value []byte) error {
						n++
						assert.NotRegexp(t, `52\.52|13\.405|"ann"|"rider"`, string(value))
						return nil
					}))
				}
				return nil
			}))
			return n
		}
		exported := func(c *apptest.Client) (list []object) {
			if section := exportOf(c).Features["shares"]; section != nil {
				require.NoError(t, json.Unmarshal(section, &list))
			}
			return list
		}
		r := hire(s, "rider")
		ann, bob, cat := placeOrder(s, r, "ann"), placeOrder(s, r, "bob"), placeOrder(s, hire(s, "second"), "cat")
		r.ride(berlin)
		bob.backend.Do("DELETE "+bob.path, nil).OK()
		assert.Equal(t, 9, rows())
		assert.Equal(t, "customer", exported(ann.customer)[0]["as"])
		assert.Equal(t, "revoked", exported(r.Client)[1]["end"])
		own := string(r.Do("GET /v1/me/export", nil).Body)
		assert.Contains(t, own, `"last_fix":{"lat":52.52,`)
		assert.NotContains(t, own, ann.customer.ID)

		forStaff, err := s.Nodes[0].People.ExportFor(t.Context(), authz.Caller{Roles: authz.Privacy}, mustID(t, r.ID))
		require.NoError(t, err)
		assert.Contains(t, string(forStaff.Features["courier"]), `"on_shift":true`)
		assert.NotRegexp(t, `"lat"|`+r.courierID, string(forStaff.Features["courier"])+string(forStaff.Features["shares"]))

		ann.customer.Do("DELETE /v1/me", nil).OK()
		assert.Len(t, exported(r.Client), 1)
		r.Do("DELETE /v1/me", nil).OK()
		assert.Empty(t, exported(bob.customer))
		assert.NotContains(t, exportOf(r.Client).Features, "courier")
		assert.Equal(t, 3, rows())

		s.Clock.Advance(7 * 24 * time.Hour)
		s.RunJobs()
		assert.Equal(t, api.ShareStateExpired, cat.poll().State)
		s.Clock.Advance(2 * time.Hour)
		s.RunJobs()
		assert.Zero(t, rows())
	})
}
