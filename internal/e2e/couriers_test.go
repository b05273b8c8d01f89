package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/geo"
	"nearby/internal/privacy"
	"nearby/internal/testkit/apptest"
)

func TestACourierNeedsEnrolmentConsentAndAShift(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann, neighbour, here := s.Join("ann", berlin), s.Join("neighbour", berlin), apptest.At(berlin)
		ann.Do("PUT /v1/me/courier", nil).Refused(403, "missing_role")
		s.Role(authz.Admin).Do("PUT /v1/me/courier", nil).Refused(403, "missing_role")
		ann.Do("GET /v1/me/courier", nil).Refused(403, "not_a_courier")
		ann.Do("PUT /v1/me/courier/shift", nil).Refused(403, "not_a_courier")

		enrolled := apptest.Decode[api.CourierStanding](backendOf(s, "ann").Do("PUT /v1/me/courier", nil))
		assert.NotEqual(t, ann.ID, enrolled.ID)
		ann.Do("PUT /v1/me/courier/shift", nil).Refused(403, "consent_required")
		ann.Consent("courier").Do("PUT /v1/me/courier/position", here).Refused(409, "off_shift")
		assert.Equal(t, enrolled, apptest.Decode[api.CourierStanding](ann.Do("GET /v1/me/courier", nil)))
		assert.Equal(t, []string{ann.ID}, neighbour.Sees(nil))

		ann.Do("PUT /v1/me/courier/shift", nil).OK()
		ann.Do("PUT /v1/me/courier/position", here).OK()
		assert.Equal(t, api.UnseenOnShift, *ann.Move(berlin).Reason)
		assert.Empty(t, neighbour.Sees(nil))
		assert.Equal(t, enrolled.ID, couriersSeen(neighbour, berlin)[0].ID)
		for _, other := range []*apptest.Client{neighbour, s.Role(authz.Admin), backendOf(s, "neighbour")} {
			other.Do("POST /v1/couriers/dispatch", here).Refused(403, "missing_role")
		}

		ann.Do("DELETE /v1/me/courier/shift", nil).OK()
		ann.Do("PUT /v1/me/courier/shift", nil).OK()
		assert.Empty(t, dispatched(s.Role(authz.Service), berlin), "a fix does not outlive its shift")
	})
}

func TestCouriersFixes(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		r, backend, next := hire(s, "rider"), s.Role(authz.Service), berlin.Offset(3, 0)
		assert.Equal(t, api.ReceiptResultStale, r.send(fixWith(berlin, "age_ms", 120_000)).Result)
		assert.Empty(t, dispatched(backend, berlin))

		assert.Equal(t, api.Receipt{Result: "moved", Visible: true, ExpiresInS: 120}, r.send(fixWith(berlin, "speed", -1)))
		s.Clock.Advance(time.Second)
		r.send(object{"lat": next.Lat(), "lon": next.Lon(), "accuracy_m": 12.3, "age_ms": 400, "mocked": true})
		assert.Equal(t, api.ReceiptResultStale, r.send(fixWith(berlin, "age_ms", 500)).Result)
		for _, bad := range []struct {
			code string
			fix  object
		}{
			{"fix_too_coarse", fixWith(berlin, "accuracy_m", 2000)}, {"invalid_field", fixWith(berlin, "accuracy_m", -1)},
			{"invalid_field", fixWith(berlin, "age_ms", -1)}, {"invalid_field", object{"lat": 0, "lon": 0}}, {"invalid_field", object{"lat": 52}},
		} {
			r.Do("PUT /v1/me/courier/position", bad.fix).Refused(422, bad.code)
		}
		assert.Equal(t, []api.LocatedCourier{{
			ID: r.courierID, Issuer: "local", Subject: "rider", DistanceM: 3, Mocked: true,
			Position: api.CourierPosition{Lat: float64(next.Lat()), Lon: float64(next.Lon()), AccuracyM: 12.3, AgeMs: 400},
		}}, roundDistances(dispatched(backend, berlin)))

		s.Clock.Advance(119 * time.Second)
		r.Do("PATCH /v1/me", object{"tags": []string{"chess"}}).OK()
		assert.Len(t, dispatched(backend, berlin), 1)
		assert.Len(t, couriersSeen(s.Person("ann"), berlin), 1)
		s.Clock.Advance(time.Second)
		assert.Empty(t, dispatched(backend, berlin))
		assert.Empty(t, couriersSeen(s.Person("ann"), berlin))

		beijing := geo.Wrap(39.9, 116.4)
		r.send(fixWith(beijing, "datum", "gcj02"))
		assert.InDelta(t, 555, dispatched(backend, beijing)[0].DistanceM, 30)
		same := apptest.Decode[api.DispatchPage](backend.Do("POST /v1/couriers/dispatch", fixWith(beijing, "datum", "gcj02")))
		assert.Less(t, geo.Distance(beijing, pointOf(same.Couriers[0].Position)), geo.Meters(0.02))
		assert.NotContains(t, s.Log(), "116.4")
	})
}

func roundDistances(list []api.LocatedCourier) []api.LocatedCourier {
	for i := range list {
		list[i].DistanceM = float64(int(list[i].DistanceM + 0.5))
	}
	return list
}

func TestDefaultLimitsTakeACouriersFixEverySecond(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		r, refused := hire(s, "rider"), 0
		for range 100 {
			r.ride(berlin)
			s.Clock.Advance(time.Second)
		}
		for range 40 {
			if r.Do("PUT /v1/me/courier/position", apptest.At(berlin)).Status == 429 {
				refused++
			}
		}
		assert.Positive(t, refused)
		r.Do("DELETE /v1/me/courier/shift", nil).OK()
	}, apptest.DefaultLimits)
}

func TestEachEndingHidesACourierFromEveryone(t *testing.T) {
	for name, ending := range courierEndings {
		t.Run(name, func(t *testing.T) {
			apptest.Each(t, func(t *testing.T, s *apptest.Server) {
				o := placeOrder(s, hire(s, "rider"), "ann")
				o.rider.ride(berlin)
				stream := follow(t, s, o.customer, o.path+"/events")
				assert.Equal(t, berlin, stream.position())
				require.Len(t, couriersSeen(o.customer, berlin), 1)

				ending.do(t, s, o.rider)
				o.rider.Do("PUT /v1/me/courier/position", apptest.At(berlin)).Refused(ending.status, ending.refusal)
				assert.Empty(t, couriersSeen(o.customer, berlin))
				assert.Empty(t, dispatched(o.backend, berlin))
				stream.ends("ended")
				assert.NotContains(t, string(o.customer.Do("GET "+o.path, nil).Body), "position")
				o.backend.Do("POST /v1/shares", offerOf("rider", "ann")).Refused(ending.status, ending.refusal)
			})
		})
	}
}

func TestCustomersCannotTieACourierToAPerson(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		r, ann := hire(s, "rider"), s.Person("ann")
		r.Do("PATCH /v1/me", object{"card": object{"nick": "Speedy"}, "tags": []string{"chess"}}).OK()
		o := placeOrder(s, r, "ann")
		r.ride(berlin)
		views := func() (all string) {
			for _, c := range []*apptest.Client{ann, backendOf(s, "ann")} {
				all += string(c.Do("POST /v1/couriers/nearby", apptest.At(berlin)).OK().Body)
				all += string(c.Do("GET "+o.path, nil).OK().Body) + string(exportOf(c).Features["shares"])
			}
			return all
		}
		before := views()
		assert.Contains(t, before, r.courierID)
		for _, social := range []string{r.ID, "Speedy", "chess", "rider"} {
			assert.NotContains(t, before, social)
		}
		ann.Do("PUT /v1/me/blocks/"+r.ID, nil).OK()
		ann.Do("PUT /v1/me/blocks/"+r.courierID, nil).OK()
		r.Do("PUT /v1/me/blocks/"+ann.ID, nil).OK()
		assert.Equal(t, before, views())

		alterRecord(t, s, ann, setSuspension)
		ann.Do("POST /v1/couriers/nearby", apptest.At(berlin)).Refused(403, "suspended")
	})
}

func TestHidingAndAreasKeepACourierFromCustomersButNotFromDispatch(t *testing.T) {
	clinic := berlin.Offset(30_000, 0)
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		r, ann, backend := hire(s, "rider"), s.Person("ann"), s.Role(authz.Service)
		seenAt := func(at geo.Point) bool {
			require.Len(t, dispatched(backend, at), 1)
			return len(couriersSeen(ann, at)) == 1
		}
		assert.Equal(t, api.UnseenOffInArea, *r.ride(clinic).Reason)
		assert.False(t, seenAt(clinic))
		r.ride(berlin)
		assert.True(t, seenAt(berlin))

		r.Do("PATCH /v1/me", object{"hidden": true}).OK()
		assert.False(t, seenAt(berlin))
		assert.Equal(t, api.UnseenHidden, *r.ride(berlin).Reason)
		r.Do("PATCH /v1/me", object{"hidden": false, "paused_until": s.Clock.Now().Add(time.Minute)}).OK()
		assert.False(t, seenAt(berlin))
		s.Clock.Advance(time.Minute)
		r.ride(berlin)
		assert.True(t, seenAt(berlin))

		alterRecord(t, s, r.Client, setHiding)
		assert.True(t, r.ride(berlin).Visible, "quiet hiding is not told")
		assert.False(t, seenAt(berlin))
	}, zone(t, clinic, privacy.RuleOff))
}

func TestCouriersStayWithinTheirPoolAndTheirBackend(t *testing.T) {
	secret := config.NewSecret()
	t.Setenv("OTHER_APP_SECRET", secret)
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		r, backend := hireInto(s, authz.Grant{Subject: "rider", Pool: "north"}), s.Role(authz.Service)
		o := placeOrder(s, r, "ann")
		r.ride(berlin)
		assert.Empty(t, couriersSeen(o.customer, berlin))
		assert.Empty(t, dispatched(backend, berlin))
		o.customer.Do("GET "+o.path, nil).Refused(403, "other_pool")
		o.customer.Do("GET "+o.path+"/events", nil).Refused(403, "other_pool")
		o.customer.Do("POST "+o.path+"/ticket", nil).Refused(403, "other_pool")

		o.customer = s.With(authz.Grant{Subject: "ann", Pool: "north"})
		backend.Header.Set(api.HeaderPool, "north")
		assert.Len(t, couriersSeen(o.customer, berlin), 1)
		assert.Len(t, dispatched(backend, berlin), 1)
		assert.NotNil(t, o.poll().Position)

		// The other app's people share the pool, but its backend acts for them alone.
		stranger := s.Anonymous()
		var err error
		stranger.Token, err = jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{
			"iss": "other", "aud": "other", "sub": "backend", "scope": "service", "exp": s.Clock.Now().Add(time.Hour).Unix(),
		}).SignedString([]byte(secret))
		require.NoError(t, err)
		assert.Empty(t, dispatched(stranger, berlin))
		stranger.Do("GET "+o.path, nil).Refused(404, "share_not_found")
		stranger.Do("DELETE "+o.path, nil).Refused(404, "share_not_found")
		offer := object{"courier": object{"subject": "rider", "issuer": "local"}, "customer": object{"subject": "bob"}}
		assert.Equal(t, 403, stranger.Do("POST /v1/shares", offer).Status)
	}, func(c *config.Config) {
		c.Auth.Local = new(true)
		c.Auth.Issuers = []authz.IssuerConfig{{
			Name: "other", Issuer: "other", Audiences: []string{"other"}, SecretEnv: "OTHER_APP_SECRET", Algorithms: []string{"HS256"},
			Pool: "north", Roles: []authz.RoleMapping{{Role: "service", Claim: "scope", Values: []string{"service"}}},
		}}
	})
}

func TestCourierSearchesMatchBruteForce(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		type placed struct {
			rider
			precision      privacy.Precision
			exact, cloaked geo.Point
		}
		random, fleet := rand.New(rand.NewPCG(5, 5)), make([]placed, 150)
		for i := range fleet {
			fleet[i].rider = hire(s, fmt.Sprint("rider-", i))
			if i%5 == 0 {
				fleet[i].precision = privacy.Wide
				fleet[i].Do("PATCH /v1/me", object{"precision": "wide"}).OK()
			}
		}
		// within returns the couriers in a radius, and their distances, nearest first.
		within := func(from geo.Point, radius geo.Meters, at func(*placed) geo.Point) (ids []string, distances []geo.Meters) {
			distance := func(p *placed) geo.Meters { return geo.Distance(from.Hash().Point(), at(p).Hash().Point()) }
			slices.SortFunc(fleet, func(a, b placed) int { return cmp.Compare(distance(&a), distance(&b)) })
			for i := 0; i < len(fleet) && distance(&fleet[i]) <= radius; i++ {
				ids, distances = append(ids, fleet[i].courierID), append(distances, distance(&fleet[i]))
			}
			return ids, distances
		}
		ann, backend, buckets := s.Person("ann"), s.Role(authz.Service), s.Config.Privacy.Buckets()
		for round, centre := range []geo.Point{berlin, geo.Wrap(0.01, 180), geo.Wrap(90, 0)} {
			// In the tightest crowd, cloaked order says next to nothing of true order.
			sigma := []geo.Meters{100, 3000, 800}[round]
			for i := range fleet {
				p := &fleet[i]
				p.exact = around(random, centre, sigma)
				p.cloaked = s.Nodes[0].Cloak.Courier(mustID(t, p.ID), privacy.FixAt(p.exact), p.precision).Point()
				p.ride(p.exact)
			}
			for _, limit := range []int{3, 7, 20, 100} {
				from, radius := around(random, centre, sigma), sigma*geo.Meters(1+random.Float64())
				want, distances := within(from, radius, func(p *placed) geo.Point { return p.exact })
				var got []string
				for search := (object{"lat": from.Lat(), "lon": from.Lon(), "radius_m": radius, "limit": limit}); search["cursor"] != ""; {
					page := apptest.Decode[api.DispatchPage](backend.Do("POST /v1/couriers/dispatch", search))
					for _, c := range page.Couriers {
						require.Less(t, len(got), len(want))
						assert.InDelta(t, float64(distances[len(got)]), c.DistanceM, 0.02)
						got = append(got, c.ID)
					}
					search["cursor"] = page.NextCursor
				}
				require.Equal(t, want, got)

				want, distances = within(from, 2000, func(p *placed) geo.Point { return p.cloaked })
				got = nil
				for search := (object{"lat": from.Lat(), "lon": from.Lon(), "radius_m": 1001, "limit": limit}); search["cursor"] != ""; {
					page := apptest.Decode[api.CourierPage](ann.Do("POST /v1/couriers/nearby", search))
					for _, c := range page.Couriers {
						require.Less(t, len(got), len(want))
						assert.EqualValues(t, buckets.Of(distances[len(got)].Rank()), c.BucketM)
						got = append(got, c.ID)
					}
					search["cursor"] = page.NextCursor
				}
				require.Equal(t, want, got)
			}
		}

		pole := geo.Wrap(90, 0)
		cursor := apptest.Decode[api.DispatchPage](backend.Do("POST /v1/couriers/dispatch", apptest.At(pole))).NextCursor
		backend.Do("POST /v1/couriers/dispatch", fixWith(berlin, "cursor", cursor)).Refused(422, "invalid_cursor")
		ann.Do("POST /v1/couriers/nearby", fixWith(pole, "cursor", cursor)).Refused(422, "invalid_cursor")
		assert.Equal(t, "radius_m", backend.Do("POST /v1/couriers/dispatch", fixWith(pole, "radius_m", 200_001)).Refused(422, "invalid_field").Field)
		assert.Equal(t, "lon", ann.Do("POST /v1/couriers/nearby", object{"lat": 52}).Refused(422, "invalid_field").Field)
	})
}
