package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/consent"
	"nearby/internal/geo"
	"nearby/internal/people"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/privacy"
	"nearby/internal/testkit/apptest"
)

const shakeWindow = 3 * time.Second

// shaken is one person's shake.
type shaken struct {
	*apptest.Client
	receipt api.ShakeReceipt
}

func shaker(s *apptest.Server, subject string) *apptest.Client {
	return s.Person(subject).Consent("shake")
}

func shake(c *apptest.Client, at geo.Point) shaken {
	return shaken{c, apptest.Decode[api.ShakeReceipt](c.Do("POST /v1/shakes", apptest.At(at)))}
}

func (s shaken) read(query string) *apptest.Reply {
	return s.Do("GET /v1/shakes/"+s.receipt.ID+query, nil)
}

func (s shaken) met(t *testing.T) (ids []string) {
	t.Helper()
	page := apptest.Decode[api.ShakeMatches](s.read(""))
	require.True(t, page.Ready)
	for _, p := range page.People {
		ids = append(ids, p.ID)
	}
	return ids
}

// nextBeat moves the clock to the start of a beat.
func nextBeat(s *apptest.Server) {
	s.Clock.Advance(shakeWindow - time.Duration(s.Clock.Now().UnixNano())%shakeWindow)
}

// untilReady moves the clock until a shake made now can be read.
func untilReady(s *apptest.Server) {
	nextBeat(s)
	s.Clock.Advance(shakeWindow + time.Second)
}

func TestBothShakersLearnOfAMatchAndNeitherWhenTheOtherShook(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		s.Join("nearby-only", berlin).Do("POST /v1/shakes", apptest.At(berlin)).Refused(403, "consent_required")
		nextBeat(s)
		ann := shake(shaker(s, "ann"), berlin)
		assert.Equal(t, api.ShakeReceipt{Result: "shaken", ID: ann.receipt.ID, ReadyInMs: 6250, ExpiresInMs: 18_000}, ann.receipt)
		ann.Do("POST /v1/shakes", object{"lat": 0, "lon": 0}).Refused(422, "invalid_field")
		shake(shaker(s, "far"), berlin.Offset(9000, 0))
		shake(s.With(authz.Grant{Subject: "pooled", Pool: "other"}).Consent("shake"), berlin)

		s.Clock.Advance(5999 * time.Millisecond)
		bob := shake(shaker(s, "bob"), berlin)
		assert.JSONEq(t, `{"ready":false,"ready_in_ms":251,"people":[]}`, string(ann.read("").OK().Body))
		s.Clock.Advance(time.Millisecond)
		cat := shake(shaker(s, "cat"), berlin)
		s.Clock.Advance(250 * time.Millisecond)
		assert.Equal(t, []string{bob.ID}, ann.met(t))

		// Shaking again, somewhere else, takes nothing from the first match.
		assert.Equal(t, api.ShakeReceiptResultShaken, shake(ann.Client, berlin.Offset(0, 9000)).receipt.Result)
		s.Clock.Advance(11_749 * time.Millisecond)
		assert.Equal(t, []string{bob.ID}, ann.met(t))
		assert.Equal(t, []string{bob.ID}, cat.met(t))
		s.Clock.Advance(3 * time.Second)
		assert.ElementsMatch(t, []string{ann.ID, cat.ID}, bob.met(t), "the last moment at which Bob can ask")
		ann.read("").Refused(404, "shake_not_found")

		shaker(s, "onlooker").Do("GET /v1/shakes/"+bob.receipt.ID, nil).Refused(404, "shake_not_found")
		for _, id := range []string{"soon", "-5", "9223372036854775807"} {
			bob.Do("GET /v1/shakes/"+id, nil).Refused(404, "shake_not_found")
		}
		assert.Contains(t, string(exportOf(bob.Client).Features["shakes"]), "shown_at")
		assert.NotContains(t, string(exportOf(bob.Client).Features["shakes"]), "last_fix")
		s.Clock.Advance(4 * time.Second)
		assert.NotContains(t, exportOf(bob.Client).Features, "shakes")
	}, farAndFree)
}

func TestShakesMatchBruteForce(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		type entry struct {
			shaken
			beat int
			at   geo.Point
		}
		random, buckets, matches := rand.New(rand.NewPCG(7, 7)), s.Config.Privacy.Buckets(), 0
		clients, homes := make([]*apptest.Client, 24), make([]geo.Point, 24)
		for i := range clients {
			clients[i], homes[i] = shaker(s, fmt.Sprint("shaker-", i)), around(random, geo.Wrap(65, 180), 2500)
			clients[i].Do("PATCH /v1/me", object{"precision": privacy.Precision(i % 2)}).OK()
		}
		var all []entry
		// More beats than there are sets, so each set is used again.
		for beat := range 20 {
			nextBeat(s)
			s.Clock.Advance(time.Duration(300+random.IntN(2600)) * time.Millisecond)
			for _, i := range random.Perm(len(clients))[:5] {
				all = append(all, entry{shake(clients[i], homes[i]), beat, cloakOf(t, s, clients[i], homes[i], privacy.Precision(i%2)).Point()})
			}
			for _, mine := range all {
				if age := beat - mine.beat; age != 2 && age != 5 {
					continue
				}
				others := slices.DeleteFunc(slices.Clone(all), func(e entry) bool {
					return e.ID == mine.ID || max(e.beat-mine.beat, mine.beat-e.beat) > 1 || geo.Distance(e.at, mine.at) > 5000
				})
				slices.SortFunc(others, func(a, b entry) int { return cmp.Compare(geo.Distance(a.at, mine.at), geo.Distance(b.at, mine.at)) })
				var want, got []api.Neighbour
				for _, e := range slices.CompactFunc(others, func(a, b entry) bool { return a.ID == b.ID }) {
					want = append(want, api.Neighbour{ID: e.ID, BucketM: int(buckets.Of(geo.Distance(e.at, mine.at).Rank()))})
				}
				for query := "?limit=4"; query != "?limit=4&cursor="; {
					page := apptest.Decode[api.ShakeMatches](mine.read(query))
					got, query = append(got, page.People...), "?limit=4&cursor="+page.NextCursor
				}
				require.Equal(t, want, got)
				matches += len(got)
			}
		}
		assert.Greater(t, matches, 300)
	}, farAndFree)
}

func TestAChangeBetweenShakeAndAnswerHolds(t *testing.T) {
	call := func(call string, body any) func(*testing.T, *apptest.Server, shaken, shaken) {
		return func(_ *testing.T, _ *apptest.Server, _, bob shaken) { bob.Do(call, body).OK() }
	}
	for name, c := range map[string]struct {
		change func(t *testing.T, s *apptest.Server, ann, bob shaken)
		// refusal is what Bob gets when he asks, if he gets one.
		refusal string
		bobSees int
	}{
		"hiding":     {change: call("PATCH /v1/me", object{"hidden": true}), refusal: "hidden"},
		"pause":      {change: call("PATCH /v1/me", object{"paused_until": time.Now().Add(time.Hour)}), refusal: "paused"},
		"withdrawal": {change: call("DELETE /v1/me/consents/shake", nil), refusal: "consent_required"},
		"erasure":    {change: call("DELETE /v1/me", nil), refusal: "consent_required"},
		"going wide": {change: call("PATCH /v1/me", object{"precision": "wide"}), refusal: "shake_not_found"},
		"shift":      {change: func(_ *testing.T, s *apptest.Server, _, _ shaken) { hire(s, "bob") }, refusal: "on_shift"},
		"suspension": {change: func(t *testing.T, s *apptest.Server, _, bob shaken) { alterRecord(t, s, bob.Client, setSuspension) }, refusal: "suspended"},
		"quiet hide": {change: func(t *testing.T, s *apptest.Server, _, bob shaken) { alterRecord(t, s, bob.Client, setHiding) }, bobSees: 1},
		"her block":  {change: func(_ *testing.T, _ *apptest.Server, ann, bob shaken) { ann.Do("PUT /v1/me/blocks/"+bob.ID, nil).OK() }},
		"his block":  {change: func(_ *testing.T, _ *apptest.Server, ann, bob shaken) { bob.Do("PUT /v1/me/blocks/"+ann.ID, nil).OK() }},
	} {
		t.Run(name, func(t *testing.T) {
			apptest.Each(t, func(t *testing.T, s *apptest.Server) {
				ann, bob := shake(shaker(s, "ann"), berlin), shake(shaker(s, "bob"), berlin)
				bob.Do("PATCH /v1/me", object{"card": object{"nick": "Bobby"}}).OK()
				untilReady(s)
				require.Contains(t, string(ann.read("").Body), "Bobby")

				c.change(t, s, ann, bob)
				assert.Empty(t, ann.met(t))
				switch c.refusal {
				case "":
					assert.Len(t, bob.met(t), c.bobSees)
				case "shake_not_found":
					bob.read("").Refused(404, c.refusal)
					return
				default:
					bob.read("").Refused(403, c.refusal)
					bob.Do("POST /v1/shakes", apptest.At(berlin)).Refused(403, c.refusal)
					assert.NotContains(t, exportOf(bob.Client).Features, "shakes")
					return
				}
				ann, bob = shake(ann.Client, berlin), shake(bob.Client, berlin)
				untilReady(s)
				assert.Empty(t, ann.met(t))
				assert.Len(t, bob.met(t), c.bobSees)
			})
		})
	}
}

func TestANewShakeNoticeEndsEarlierShakes(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann, bob := shake(shaker(s, "ann"), berlin), shake(shaker(s, "bob"), berlin)
		demandNewConsent(t, s, consent.Shake)
		ann.Do("PUT /v1/me/consents/shake", object{"notice_version": "2"}).OK()
		ann = shake(ann.Client, berlin)
		untilReady(s)
		assert.Empty(t, ann.met(t))
		bob.read("").Refused(403, "consent_outdated")
	})
}

func TestAShakeShowsThePointThatPeopleNearbyDoes(t *testing.T) {
	clinic, moor := berlin.Offset(30_000, 0), berlin.Offset(60_000, 0)
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		shakenAt := func(c *apptest.Client, at geo.Point) people.Coordinates {
			shake(c, at)
			var stays []people.Stay
			require.NoError(t, json.Unmarshal(exportOf(c).Features["shakes"], &stays))
			return *stays[0].ShownAt
		}
		// Walk to where one more step of 10 m changes the cloaked point.
		ann, edge := shaker(s, "ann").Consent("nearby"), berlin
		for cloakOf(t, s, ann, edge, privacy.Standard) == cloakOf(t, s, ann, edge.Offset(10, 0), privacy.Standard) {
			edge = edge.Offset(10, 0)
		}
		ann.Move(edge)
		assert.Equal(t, shownAt(ann), shakenAt(ann, edge.Offset(10, 0)))

		shaker(s, "patient").Do("POST /v1/shakes", apptest.At(clinic)).Refused(403, "off_in_area")
		shepherd := shaker(s, "shepherd")
		assert.Equal(t, *people.CoordinatesOf(cloakOf(t, s, shepherd, moor, privacy.Wide)), shakenAt(shepherd, moor))
	}, zone(t, clinic, privacy.RuleOff), zone(t, moor, privacy.RuleWide))
}

func TestShakingSpendsTheAllowancesOfMovesAndSearches(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann := shaken{Client: shaker(s, "ann").Consent("nearby")}
		for range s.Config.Limits.Moves.Burst {
			ann = shake(ann.Client, berlin)
		}
		ann.Do("POST /v1/shakes", apptest.At(berlin)).Refused(429, "rate_limited")
		ann.Do("PUT /v1/me/position", apptest.At(berlin)).Refused(429, "rate_limited")
		untilReady(s)
		for range s.Config.Limits.Searches.Burst {
			ann.met(t)
		}
		ann.read("").Refused(429, "rate_limited")
		ann.Do("POST /v1/nearby", nil).Refused(429, "rate_limited")
	}, apptest.DefaultLimits)
}

// shakeWitness notes what abuse monitoring is told, and passes it on.
type shakeWitness struct {
	people.Monitor
	hold         bool
	moved, from  privacy.Cloaked
	mocked, seen int
}

func (w *shakeWitness) Moved(ctx context.Context, m people.Move) (bool, error) {
	w.moved = m.To
	hold, err := w.Monitor.Moved(ctx, m)
	return hold || w.hold, err
}

func (w *shakeWitness) Mocked(person.ID, time.Time) { w.mocked++ }

func (w *shakeWitness) Searched(_ person.ID, from privacy.Cloaked, hits []presence.Hit, _ time.Time) {
	w.from, w.seen = from, len(hits)
}

func TestAbuseMonitoringHearsOfShakes(t *testing.T) {
	s := apptest.Start(t)
	witness := &shakeWitness{Monitor: s.Nodes[0].People.Monitor}
	s.Nodes[0].People.Monitor = witness
	shaker(s, "bob").Do("POST /v1/shakes", fixWith(berlin, "mocked", true)).OK()
	ann := shake(shaker(s, "ann"), berlin)
	point := cloakOf(t, s, ann.Client, berlin, privacy.Standard)
	assert.True(t, point == witness.moved)
	witness.hold = true
	assert.Equal(t, api.ShakeReceipt{Result: "held"}, shake(shaker(s, "jumper"), berlin).receipt)

	untilReady(s)
	assert.Len(t, ann.met(t), 1)
	assert.True(t, point == witness.from)
	assert.Equal(t, [2]int{1, 1}, [2]int{witness.mocked, witness.seen})
}
