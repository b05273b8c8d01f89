package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/config"
	"nearby/internal/geo"
	"nearby/internal/testkit/apptest"
	"nearby/internal/testkit/shareddata"
)

func lastFixOf(c *apptest.Client) geo.Point {
	fix := exportOf(c).Presence.LastFix
	return geo.Wrap(fix.Lat, fix.Lon)
}

func TestSmallMovesAreMeasuredFromTheLastAcceptedFix(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann := s.Join("ann", berlin)
		assert.Equal(t, api.ReceiptResultUnchanged, ann.Move(berlin.Offset(30, 0)).Result)
		assert.Equal(t, api.ReceiptResultUnchanged, ann.Move(berlin.Offset(49.9, 0)).Result)
		assert.Equal(t, berlin, lastFixOf(ann))
		assert.Equal(t, api.Receipt{Result: api.ReceiptResultMoved, Visible: true, ExpiresInS: 900}, ann.Move(berlin.Offset(50.1, 0)))
	})
}

func TestPresenceExpiresOnTimeWhateverIsEdited(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann, idle, beating, creeping := s.Join("ann", berlin), s.Join("idle", berlin), s.Join("beating", berlin), s.Join("creeping", berlin)
		s.Clock.Advance(14*time.Minute + 59*time.Second)
		idle.Do("PATCH /v1/me", object{"tags": []string{"chess"}, "precision": "wide"}).OK()
		idle.Do("PUT /v1/me/blocks/"+beating.ID, nil).OK()
		idle.Sees(nil)
		beating.Do("POST /v1/me/heartbeat", nil).OK()
		creeping.Move(berlin.Offset(10, 0))
		ann.Move(berlin)
		assert.Contains(t, ann.Sees(nil), idle.ID)

		s.Clock.Advance(time.Second)
		assert.ElementsMatch(t, []string{beating.ID, creeping.ID}, ann.Sees(nil))
		idle.Do("POST /v1/me/heartbeat", nil).Refused(409, "not_present")
		idle.Do("POST /v1/nearby", nil).Refused(409, "not_present")
		s.RunJobs()
		assert.Len(t, ann.Sees(nil), 2)
		assert.Equal(t, api.ReceiptResultMoved, idle.Move(berlin).Result, "the last fix went with them")

		s.Clock.Advance(time.Hour)
		s.RunJobs()
		count, err := s.Nodes[0].People.Present.Count(t.Context(), s.Clock.Now())
		require.NoError(t, err)
		assert.Zero(t, count)
	})
}

func TestLeavingForgetsTheFix(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann, bob := s.Join("ann", berlin), s.Join("bob", berlin)
		ann.Do("DELETE /v1/me/position", nil).OK()
		assert.Empty(t, bob.Sees(nil))
		assert.Nil(t, exportOf(ann).Presence)
		assert.Equal(t, api.ReceiptResultMoved, ann.Move(berlin).Result)
	})
}

func TestFixesAsPhonesSendThem(t *testing.T) {
	s := apptest.Start(t)
	for i, body := range []string{
		`{"lat":52.5,"lon":13.4,"accuracy_m":0}`, `{"lat":52.5,"lon":13.4,"accuracy_m":null,"age_ms":null,"mocked":null,"datum":null}`,
		`{"lat":52.5,"lon":13.4,"accuracy_m":20000}`, `{"lat":0,"lon":13.4}`, `{"lat":51.48,"lon":0}`, `{"lat":90,"lon":180}`,
		`{"lat":-90,"lon":-180}`, `{"lat":52.5,"lon":13.4,"speed":-1,"heading":null}`, `{"lat":52.5,"lon":13.4,"mocked":true}`,
		`{"lat":52.5,"lon":13.4,"age_ms":1e300}`, `{"lat":52.5,"lon":13.4,"age_ms":12.5}`, "\uFEFF{\"lat\":5.25e1,\r\n\"lon\":13}\r\n",
	} {
		receipt := apptest.Decode[api.Receipt](s.Person(strconv.Itoa(i)).Consent("nearby").Do("PUT /v1/me/position", body))
		assert.Equal(t, api.ReceiptResultMoved, receipt.Result, body)
	}

	ann := s.Join("ann", berlin)
	for body, want := range map[string]struct{ field, hint string }{
		`{"lat":48.137,"lon":11.575,"accuracy_m":-1}`:  {"accuracy_m", "invalid"},
		`{"lat":0,"lon":0}`:                            {"lat", "both zero"},
		`{"lat":5e-324,"lon":5e-324,"datum":"bd09"}`:   {"lat", "both zero"},
		`{"lon":11.575}`:                               {"lat", "required"},
		`{"lat":48.137,"lon":null}`:                    {"lon", "required"},
		`{"lat":116.397,"lon":39.909}`:                 {"lat", "swapped"},
		`{"lat":48.137,"lon":181}`:                     {"lon", "-180 to 180"},
		`{"lat":48.137e999,"lon":11.575}`:              {"lat", "finite number"},
		`{"lat":"48.137","lon":11.575}`:                {"lat", "number"},
		`{"lat":48.137,"lon":11.575,"age_ms":-5}`:      {"age_ms", "negative"},
		`{"lat":48.137,"lon":11.575,"datum":"mars42"}`: {"datum", "gcj02"},
	} {
		problem := ann.Do("PUT /v1/me/position", body).Refused(422, "invalid_field")
		assert.Equal(t, want.field, problem.Field, body)
		assert.Contains(t, problem.Detail, want.hint, body)
		assert.NotRegexp(t, `48\.1|11\.5|116\.3`, problem.Detail)
	}
	for _, body := range []string{"", "null", "[]", `{"lat":NaN,"lon":1}`, `{"lat":48.137,"lon":11.575} {}`, `{"lat":48.137`} {
		ann.Do("PUT /v1/me/position", body).Refused(400, "invalid_json")
	}
	ann.Do("PUT /v1/me/position", `{"lat":1,"lon":1,"x":"`+strings.Repeat("x", 70000)+`"}`).Refused(413, "body_too_large")
	assert.Equal(t, berlin, lastFixOf(ann), "a refused fix leaves the old position")
}

func TestAFixOlderThanOneAlreadyTakenIsIgnored(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann, elsewhere := s.Join("ann", berlin), apptest.At(berlin.Offset(300, 0))
		s.Clock.Advance(time.Minute)
		ann.Move(berlin)
		s.Clock.Advance(time.Minute)
		elsewhere["age_ms"] = 90_000
		assert.Equal(t, api.ReceiptResultStale, apptest.Decode[api.Receipt](ann.Do("PUT /v1/me/position", elsewhere)).Result)
		assert.Equal(t, berlin, lastFixOf(ann))

		resent := fixWith(berlin, "age_ms", 90_000)
		assert.Equal(t, 900, apptest.Decode[api.Receipt](ann.Do("PUT /v1/me/position", resent)).ExpiresInS, "a cached fix sent again is a heartbeat")

		elsewhere["age_ms"] = 30_000
		assert.Equal(t, api.Receipt{Result: api.ReceiptResultMoved, Visible: true, ExpiresInS: 900},
			apptest.Decode[api.Receipt](ann.Do("PUT /v1/me/position", elsewhere)))
	})
}

func TestDatumsAreDeclaredPerRequestOrDeployment(t *testing.T) {
	s := apptest.Start(t, func(c *config.Config) { c.Presence.Datum = geo.GCJ02 })
	beijing := geo.Wrap(39.9042, 116.4074)
	ann := s.Join("ann", geo.GCJ02.FromWGS84(beijing))
	assert.Less(t, geo.Distance(beijing, lastFixOf(ann)), geo.Meters(0.01))
	for _, datum := range []geo.Datum{geo.WGS84, geo.BD09} {
		body := apptest.At(datum.FromWGS84(beijing))
		body["datum"] = datum
		assert.Equal(t, api.ReceiptResultUnchanged, apptest.Decode[api.Receipt](ann.Do("PUT /v1/me/position", body)).Result)
	}
}

func TestLimitsHoldThroughTogglingAndNeverStopProtection(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann, bob, limits := s.Person("ann").Consent("nearby"), s.Join("bob", berlin), s.Config.Limits
		for i := range limits.Moves.Burst {
			require.Equal(t, api.ReceiptResultMoved, ann.Move(berlin.Offset(geo.Meters(i%2*60), 0)).Result)
		}
		tooSoon := ann.Do("PUT /v1/me/position", apptest.At(berlin))
		assert.Contains(t, tooSoon.Refused(429, "rate_limited").Detail, "moves")
		assert.Equal(t, "1", tooSoon.Header.Get("Retry-After"))
		assert.Equal(t, api.ReceiptResultUnchanged, ann.Move(berlin.Offset(60, 0)).Result, "staying put is no move")

		ann.Do("DELETE /v1/me", nil).OK()
		s.RunJobs()
		ann.Consent("nearby").Do("PUT /v1/me/position", apptest.At(berlin)).Refused(429, "rate_limited")
		s.Clock.Advance(time.Second)
		ann.Move(berlin)

		for range limits.Searches.Burst {
			bob.Sees(nil)
		}
		assert.Contains(t, bob.Do("POST /v1/nearby", nil).Refused(429, "rate_limited").Detail, "searches")
		for range limits.Requests.Burst {
			bob.Do("POST /v1/me/heartbeat", nil)
		}
		assert.Contains(t, bob.Do("GET /v1/me", nil).Refused(429, "rate_limited").Detail, "requests")
		bob.Do("PATCH /v1/me", object{"hidden": true}).OK()
		bob.Do("PUT /v1/me/blocks/"+ann.ID, nil).OK()
		bob.Do("DELETE /v1/me/consents/nearby", nil).OK()
		ann.Sees(nil)
	}, apptest.DefaultLimits)
}

// Each track goes at its own pace under the default limits, and a neighbour who
// follows it always finds the person within the cloak's reach.
func TestRealTracksReplay(t *testing.T) {
	rows := shareddata.Rows(t, "tracks.csv")
	s := apptest.Start(t, apptest.DefaultLimits)
	var walker *apptest.Client
	var accepted geo.Point
	moves, held := 0, 0
	for i, row := range rows {
		at, first := row.Point(t, "lat", "lon"), i == 0 || rows[i-1]["track"] != row["track"]
		if first {
			walker = s.Person(row["track"]).Consent("nearby")
		} else {
			s.Clock.Advance(time.Duration((row.Float(t, "unix_seconds") - rows[i-1].Float(t, "unix_seconds")) * float64(time.Second)))
		}
		wasPresent := !first && row.Float(t, "unix_seconds")-rows[i-1].Float(t, "unix_seconds") < 900
		switch result, where := walker.Move(at).Result, fmt.Sprintf("%s, line %d", row["track"], i+2); {
		case wasPresent && geo.Distance(accepted, at) < 50:
			require.Equal(t, api.ReceiptResultUnchanged, result, where)
		case result == api.ReceiptResultHeld:
			held++
		default:
			require.Equal(t, api.ReceiptResultMoved, result, where)
			if accepted, moves = at, moves+1; moves%50 == 0 {
				require.Contains(t, s.Join(where, at).Sees(object{"radius_m": 2000}), walker.ID, where)
			}
		}
	}
	assert.Greater(t, moves, 1000)
	assert.LessOrEqual(t, held, 2, "only the recorded jump may be held")
}
