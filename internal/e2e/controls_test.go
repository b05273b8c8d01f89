package e2e

import (
	"encoding/json"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"nearby/api"
	"nearby/internal/app"
	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/people"
	"nearby/internal/privacy"
	"nearby/internal/roster"
	"nearby/internal/testkit/apptest"
)

func shownAt(c *apptest.Client) people.Coordinates { return *exportOf(c).Presence.ShownAt }

func TestTheCloakIsNeverDrawnTwice(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann := s.Join("ann", berlin)
		first := shownAt(ann)
		for name, disturb := range map[string]func(){
			"restart":    s.Restart,
			"withdrawal": func() { ann.Do("DELETE /v1/me/consents/nearby", nil).OK() },
			"erasure":    func() { ann.Do("DELETE /v1/me", nil).OK() },
			"expiry":     func() { s.Clock.Advance(48 * time.Hour) },
			"precision": func() {
				ann.Do("PATCH /v1/me", object{"precision": "wide"}).OK()
				assert.Equal(t, *people.CoordinatesOf(cloakOf(t, s, ann, berlin, privacy.Wide)), shownAt(ann), "wide applies at once")
				ann.Do("PATCH /v1/me", object{"precision": "standard"}).OK()
			},
		} {
			disturb()
			ann.Consent("nearby").Move(berlin)
			assert.Equal(t, first, shownAt(ann), name)
		}
	})
}

func TestAStoreRefusesAnotherSecretOrCloak(t *testing.T) {
	s := apptest.Start(t)
	s.Stop()
	for want, change := range map[string]func(*config.Config){
		"another secret":    func(c *config.Config) { c.Secret = config.NewSecret() },
		"set NEARBY_SECRET": func(c *config.Config) { c.Secret = "" },
		"other cloak sizes": func(c *config.Config) { c.Privacy.Shift = 200 },
	} {
		c := s.Config
		change(&c)
		_, err := app.Open(t.Context(), c, slog.New(slog.DiscardHandler), time.Now)
		assert.ErrorContains(t, err, want)
	}
	s.Restart()
}

func TestAPauseEndsByItself(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann, bob := s.Join("ann", berlin), s.Join("bob", berlin)
		pause := func() { bob.Do("PATCH /v1/me", object{"paused_until": s.Clock.Now().Add(time.Minute)}).OK() }
		pause()
		assert.Equal(t, api.UnseenPaused, *bob.Move(berlin.Offset(100, 0)).Reason)
		bob.Do("POST /v1/nearby", nil).Refused(403, "paused")
		s.RunJobs()
		assert.Empty(t, ann.Sees(nil))

		s.Clock.Advance(time.Minute)
		s.RunJobs()
		assert.Equal(t, []string{bob.ID}, ann.Sees(nil))

		pause()
		assert.Nil(t, apptest.Decode[api.Account](bob.Do("PATCH /v1/me", object{"paused_until": nil})).PausedUntil)
		assert.Equal(t, []string{bob.ID}, ann.Sees(nil))
	})
}

func TestAreasWidenOrSwitchOff(t *testing.T) {
	clinic, moor := berlin, berlin.Offset(50_000, 0)
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		outside := s.Join("outside", clinic.Offset(4000, 0))
		patients, _ := crowd(s, "patient", 20, clinic)
		assert.Empty(t, outside.Sees(object{"radius_m": 5000}))
		assert.Equal(t, api.UnseenOffInArea, *patients[0].Move(clinic).Reason)
		assert.True(t, patients[0].Move(clinic.Offset(4000, 0)).Visible)
		assert.False(t, patients[0].Move(clinic).Visible)
		patients[0].Do("POST /v1/nearby", nil).Refused(409, "not_present")
		why := s.Role(authz.Safety).Do("GET /v1/admin/explain?viewer="+outside.ID+"&target="+patients[0].ID, nil).OK()
		assert.Contains(t, string(why.Body), `"not_present"`, "staff cannot tell that they are there")

		shepherd := s.Join("shepherd", moor)
		assert.Equal(t, *people.CoordinatesOf(cloakOf(t, s, shepherd, moor, privacy.Wide)), shownAt(shepherd))
	}, farAndFree, zone(t, clinic, privacy.RuleOff), zone(t, moor, privacy.RuleWide))
}

func TestErasureLeavesOnlyOthersBlocksAndProofOfConsent(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann, blocker, blocked := s.Join("ann", berlin), s.Join("blocker", berlin), s.Join("blocked", berlin)
		ann.Do("PATCH /v1/me", object{"tags": []string{"chess"}, "card": object{"nick": "Annie"}, "precision": "wide"}).OK()
		ann.Do("PUT /v1/me/blocks/"+blocked.ID, nil).OK()
		blocker.Do("PUT /v1/me/blocks/"+ann.ID, nil).OK()
		s.RunJobs()
		before := string(ann.Do("GET /v1/me/export", nil).Body)
		for _, held := range []string{`"subject":"ann"`, "chess", "Annie", "wide", blocked.ID, `"lat":52.52,`} {
			assert.Contains(t, before, held)
		}
		assert.NotContains(t, before, blocker.ID)

		ann.Do("DELETE /v1/me", nil).OK()
		s.RunJobs()
		after := exportOf(ann)
		assert.Len(t, after.ConsentHistory, 3, "the grant, its end and the erasure")
		assert.Equal(t, people.Export{ID: after.ID, ExportedAt: after.ExportedAt, ConsentHistory: after.ConsentHistory,
			Blocks: []roster.Block{}, Features: map[string]json.RawMessage{}}, after)

		ann.Consent("nearby").Move(berlin)
		assert.Equal(t, []string{blocked.ID}, ann.Sees(nil), "erasing and rejoining does not shed a block")
	})
}
