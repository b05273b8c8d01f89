package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/geo"
	"nearby/internal/testkit/apptest"
)

func crowd(s *apptest.Server, name string, size int, at geo.Point) (clients []*apptest.Client, ids []string) {
	for i := range size {
		c := s.Join(fmt.Sprint(name, i), at)
		clients, ids = append(clients, c), append(ids, c.ID)
	}
	return clients, ids
}

func TestAReplyHoldsOnlyAnIDABucketAndTheCard(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann, bob := s.Join("ann", berlin), s.Join("bob", berlin.Offset(3500, 0))
		bob.Do("PATCH /v1/me", `{"tags":["chess"],"card":{ "nick": "<b>Bö\"b</b>\ud83d", "n": 1, "n": 12345678901234567890 }}`).OK()
		assert.Equal(t, `{"people":[{"id":"`+bob.ID+`","bucket_m":5000,"card":{"n":12345678901234567890,"nick":"\u003cb\u003eBö\"b\u003c/b\u003e�"}}]}`,
			string(ann.Do("POST /v1/nearby", nil).Body))
		bob.Do("PATCH /v1/me", `{"card":null}`).OK()
		assert.Equal(t, `{"people":[{"id":"`+bob.ID+`","bucket_m":5000}]}`, string(ann.Do("POST /v1/nearby", "{}").Body))
	})
}

func TestBadSearchesAndSettingsNameTheirField(t *testing.T) {
	s := apptest.Start(t)
	ann := s.Join("ann", berlin)
	for call, cases := range map[string]map[string]string{
		"POST /v1/nearby": {
			`{"radius_m":5001}`: "radius_m", `{"radius_m":-1}`: "radius_m", `{"limit":0}`: "limit", `{"limit":101}`: "limit", `{"limit":1.5}`: "limit",
			`{"exclude":["ann"]}`: "exclude", `{"tags":{"any":[""]}}`: "tags", `{"tags":["chess"]}`: "tags", `{"lat":1,"lon":2}`: "lat", `{"cursor":"abc"}`: "cursor",
		},
		"PATCH /v1/me": {
			`{"hiden":true}`: "hiden", `{"hidden":"yes"}`: "hidden", `{"precision":"exact"}`: "precision", `{"card":"text"}`: "card", `{"card":{"n":1e999}}`: "card",
			`{"card":{"a":"` + strings.Repeat("x", 1024) + `"}}`: "card", `{"card":{"a":[[[[[[[[1]]]]]]]]}}`: "card",
			`{"tags":["a\nb"]}`: "tags", `{"hidden":true,"paused_until":"2001-01-01T00:00:00Z"}`: "paused_until",
		},
	} {
		for body, field := range cases {
			reply := ann.Do(call, body)
			assert.Equal(t, 422, reply.Status, body)
			assert.Contains(t, string(reply.Body), `"field":"`+field+`"`, body)
		}
	}
	assert.True(t, apptest.Decode[api.Account](ann.Do("GET /v1/me", nil)).Visible, "a refused patch changes nothing")
	ann.Do("PUT /v1/me/blocks/"+ann.ID, nil).Refused(422, "invalid_field")
	ann.Do("PUT /v1/me/blocks/bob", nil).Refused(422, "invalid_id")
}

func TestFiltersApplyBeforeTheLimit(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann := s.Join("ann", berlin)
		near, nearIDs := crowd(s, "near", 100, berlin)
		far, farIDs := crowd(s, "far", 10, berlin.Offset(0, 3400))
		var excluded []string
		for i, c := range near {
			switch i % 4 {
			case 0:
				ann.Do("PUT /v1/me/blocks/"+c.ID, nil).OK()
			case 1:
				c.Do("PUT /v1/me/blocks/"+ann.ID, nil).OK()
			case 2:
				c.Do("PATCH /v1/me", object{"hidden": true}).OK()
			case 3:
				excluded = append(excluded, nearIDs[i])
			}
		}
		page := apptest.Decode[api.NearbyPage](ann.Do("POST /v1/nearby", object{"limit": 10, "exclude": excluded}))
		assert.Len(t, page.People, 10)
		assert.Empty(t, page.NextCursor, "a full last page has no cursor")
		assert.ElementsMatch(t, farIDs, ann.Sees(object{"exclude": excluded}))

		for i, tags := range [][]string{{"a"}, {"b"}, {"a", "b"}, {"a", "c"}} {
			far[i].Do("PATCH /v1/me", object{"tags": tags}).OK()
		}
		sees := func(filter object) []string { return ann.Sees(object{"limit": 1, "tags": filter, "exclude": excluded}) }
		assert.ElementsMatch(t, farIDs[1:4], sees(object{"any": []string{"b", "c"}}))
		assert.ElementsMatch(t, farIDs[2:3], sees(object{"all": []string{"a", "b"}}))
		assert.ElementsMatch(t, farIDs[4:], sees(object{"none": []string{"a", "b"}}))
		assert.ElementsMatch(t, farIDs[:1], sees(object{"any": []string{"a"}, "none": []string{"b", "c"}}))
	})
}

func TestBlockedHiddenAndOfflineLookTheSame(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann, bob := s.Join("ann", berlin), s.Person("bob")
		view := func() []string {
			return []string{string(ann.Do("POST /v1/nearby", nil).Body), string(ann.Do("GET /v1/me", nil).Body), string(ann.Do("GET /v1/me/blocks", nil).Body)}
		}
		offline := view()
		bob.Consent("nearby").Move(berlin)
		require.NotEqual(t, offline, view())

		bob.Do("PUT /v1/me/blocks/"+ann.ID, nil).OK()
		assert.Equal(t, offline, view())
		assert.Empty(t, bob.Sees(nil), "a block works both ways")
		ann.Do("DELETE /v1/me/blocks/"+bob.ID, nil).OK()
		assert.Equal(t, offline, view(), "only the blocker can lift it")
		bob.Do("DELETE /v1/me/blocks/"+ann.ID, nil).OK()

		bob.Do("PATCH /v1/me", object{"hidden": true}).OK()
		assert.Equal(t, api.UnseenHidden, *bob.Move(berlin.Offset(100, 0)).Reason)
		assert.Equal(t, offline, view())
		bob.Do("POST /v1/nearby", nil).Refused(403, "hidden")
		bob.Do("PATCH /v1/me", object{"hidden": false}).OK()
		assert.Equal(t, []string{bob.ID}, ann.Sees(nil))
	})
}

func TestCursorsAreTiedToTheCallerTheSearchAndATime(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann := s.Join("ann", berlin)
		others, _ := crowd(s, "other", 6, berlin)
		s.Join("far", berlin.Offset(3500, 0))
		all := ann.Sees(object{"radius_m": 1001})
		require.Len(t, all, 6)
		cursor := apptest.Decode[api.NearbyPage](ann.Do("POST /v1/nearby", object{"radius_m": 1001, "limit": 2})).NextCursor

		ann.Move(berlin.Offset(700, 0))
		assert.Equal(t, all[2:], ann.Sees(object{"cursor": cursor, "limit": 1}), "later pages keep the first one's origin and radius")
		others[0].Do("POST /v1/nearby", object{"cursor": cursor}).Refused(422, "invalid_cursor")
		ann.Do("POST /v1/nearby", object{"cursor": cursor, "tags": object{"none": []string{"x"}}}).Refused(422, "invalid_cursor")
		ann.Do("POST /v1/nearby", object{"cursor": cursor, "radius_m": 5000}).Refused(422, "invalid_field")
		s.Clock.Advance(11 * time.Minute)
		ann.Do("POST /v1/nearby", object{"cursor": cursor}).Refused(422, "cursor_expired")
	})
}

func TestSeamsThatOtherSystemsTripOn(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		for i, pair := range [][2]geo.Point{
			{geo.Wrap(10.952859, 106.526802), geo.Wrap(10.958879, 106.528055)},
			{geo.Wrap(40.89111, 179.978), geo.Wrap(40.89111, -179.978)},
			{geo.Wrap(90, 180), geo.Wrap(89.99, 0)},
			{geo.Wrap(-89.99, 90), geo.Wrap(-89.99, -90)},
			{geo.Wrap(13.0257553, 77.6672509), geo.Wrap(17.385044, 78.486671)},
		} {
			a, b := s.Join(fmt.Sprint("a", i), pair[0]), s.Join(fmt.Sprint("b", i), pair[1])
			assert.Equal(t, []string{b.ID}, a.Sees(nil), pair)
			assert.Equal(t, []string{a.ID}, b.Sees(nil), pair)
		}
	}, func(c *config.Config) { c.Privacy.BucketEdges = []geo.Meters{1000, 500_000} })
}

func TestPoolsNeverMeet(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		join := func(grant authz.Grant) *apptest.Client {
			c := s.With(grant).Consent("nearby")
			c.Move(berlin)
			return c
		}
		adult, minor, friend := s.Join("adult", berlin), join(authz.Grant{Subject: "kim", Pool: "minors"}), join(authz.Grant{Subject: "lee", Pool: "minors"})
		assert.Empty(t, adult.Sees(nil))
		assert.Equal(t, []string{friend.ID}, minor.Sees(nil))

		grown := s.Person("kim") // the same person, with a newer token
		assert.Equal(t, []string{adult.ID}, grown.Sees(nil))
		assert.Empty(t, friend.Sees(nil))
	})
}

func TestTheBackendActsForPeopleAndSeesSubjects(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		long := `auth0|"<é>%3A` + strings.Repeat("x", 100)
		bob, odd, backend := s.Join("bob", berlin), s.Join(long, berlin), s.Role(authz.Service)
		backend.Do("POST /v1/nearby", nil).Refused(403, "subject_required")
		backend.Header.Set(api.HeaderSubject, "ann")
		backend.Consent("nearby").Move(berlin)
		subjects := map[string]string{}
		for _, p := range apptest.Decode[api.NearbyPage](backend.Do("POST /v1/nearby", nil)).People {
			subjects[p.ID] = p.Subject
		}
		assert.Equal(t, map[string]string{bob.ID: "bob", odd.ID: long}, subjects)
		assert.Contains(t, bob.Sees(nil), s.Person("ann").ID)
		assert.NotContains(t, string(bob.Do("POST /v1/nearby", nil).Body), "subject")

		request := object{"subjects": []string{"new"}, "ids": []string{s.Person("unknown").ID, bob.ID}}
		assert.Equal(t, []api.PersonName{{ID: s.Person("new").ID, Issuer: "local", Subject: "new"}, {ID: bob.ID, Issuer: "local", Subject: "bob"}},
			apptest.Decode[api.NameList](s.Role(authz.Service).Do("POST /v1/people/resolve", request)).People)

		for _, other := range []*apptest.Client{bob, s.Role(authz.Admin)} {
			other.Header.Set(api.HeaderSubject, "ann")
			assert.Equal(t, 403, other.Do("GET /v1/me/export", nil).Status)
		}
	})
}
