package e2e

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/abuse"
	"nearby/internal/authz"
	"nearby/internal/geo"
	"nearby/internal/places"
	"nearby/internal/testkit/apptest"
)

func TestStaffCannotWorkTheirOwnCase(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		admin, analyst, ann := s.Role(authz.Admin), s.Role(authz.Safety), s.Join("ann", berlin)
		self := s.Person("the-admin").Consent("nearby")
		raiseSignal(t, s, self, abuse.Probing)
		sendReport(ann, self.ID, "").OK()
		analyst.Do("PUT /v1/admin/people/"+self.ID+"/hiding", object{"reason": "r"}).OK()
		require.Contains(t, string(analyst.Do("GET /v1/admin/cases/1", nil).OK().Body), ann.ID)

		for _, r := range adminRoutes {
			if r.roles == authz.Safety && r.route != "GET signals" && r.route != "GET cases" {
				r.send(admin, self.ID).Refused(403, "own_case")
			}
		}
		assert.Empty(t, adminGet[api.SignalList](admin, "signals").Signals)
		assert.Empty(t, adminGet[api.CaseQueue](admin, "cases?status=actioned").Cases)
		own := adminGet[api.StaffPerson](admin, "people/"+self.ID)
		assert.True(t, own.Hiding == nil && own.Cases == nil)
		assert.NotContains(t, string(admin.Do("GET /v1/admin/audit", nil).OK().Body), ann.ID)

		analyst.Do("PUT /v1/admin/people/"+self.ID+"/suspension", object{"reason": "r"}).OK()
		for _, r := range adminRoutes {
			r.send(admin, ann.ID).Refused(403, "suspended")
		}
		admin.Do("PUT /v1/places/shops/a", apptest.At(berlin)).Refused(403, "suspended")
		analyst.Do("GET /v1/places/shops", nil).Refused(404, "no_such_collection")
		analyst.Do("DELETE /v1/admin/people/"+self.ID+"/suspension", nil).OK()
		admin.Do("GET /v1/admin/overview", nil).OK()
	})
}

func TestChangesToPlacesAreAuditedForStaffAlone(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		admin, shops, ctx := s.Role(authz.Admin), s.Nodes[0].Places, t.Context()
		var batch []places.Document
		require.NoError(t, json.Unmarshal([]byte(`[{"id":"b","lat":1,"lon":2},{"id":"c","lat":3,"lon":4}]`), &batch))
		for _, by := range []*apptest.Client{s.Role(authz.Service), admin} {
			caller, err := s.Nodes[0].Verifier.Verify(ctx, by.Token, s.Clock.Now())
			require.NoError(t, err)
			by.Do("PUT /v1/places/shops/a", apptest.At(berlin)).OK()
			require.NoError(t, shops.PutAll(ctx, caller, "shops", batch, geo.WGS84))
			by.Do("DELETE /v1/places/shops/a", nil).OK()
			id, err := shops.Begin(ctx, caller, "shops")
			require.NoError(t, err)
			require.NoError(t, shops.Stage(ctx, caller, id, batch, geo.WGS84))
			for range 2 {
				_, err = shops.Commit(ctx, caller, id)
				require.NoError(t, err)
			}
			by.Do("DELETE /v1/places/shops", nil).OK()
		}
		var got []string
		for _, e := range adminGet[api.AuditPage](admin, "audit").Entries {
			assert.Equal(t, admin.ID, e.Actor)
			got = append(got, e.Action+" "+e.Detail)
		}
		assert.Equal(t, []string{"places.drop shops", "places.import shops", "places.delete shops", "places.put 2 in shops", "places.put 1 in shops"}, got)
	})
}

func TestLookingUpAnUnknownIDGivesThatID(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		lookUp := func(query string) string {
			return apptest.Decode[api.StaffPerson](s.Role(authz.Privacy).Do("POST /v1/admin/people/lookup", object{"query": query})).ID
		}
		nobody := s.Person("nobody")
		assert.Equal(t, nobody.ID, lookUp(nobody.ID))
		assert.Equal(t, nobody.ID, lookUp("nobody"))
		lookalike := s.Person(nobody.ID).Consent("nearby")
		assert.Equal(t, lookalike.ID, lookUp(nobody.ID), "a subject on record comes first")
	})
}
