package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"nearby/api"
	"nearby/internal/geo"
	"nearby/internal/testkit/apptest"
)

type object = apptest.Object

var berlin = geo.Wrap(52.52, 13.405)

func TestNothingWorksBeforeConsentOrAfterWithdrawal(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		bob, ann := s.Join("bob", berlin), s.Person("ann")
		me := apptest.Decode[api.Account](ann.Do("GET /v1/me", nil))
		assert.Equal(t, ann.ID, me.ID)
		assert.False(t, me.Consents["nearby"].Granted)

		refused := func() {
			ann.Do("PUT /v1/me/position", apptest.At(berlin)).Refused(403, "consent_required")
			ann.Do("POST /v1/me/heartbeat", nil).Refused(403, "consent_required")
			ann.Do("POST /v1/nearby", nil).Refused(403, "consent_required")
			assert.Empty(t, bob.Sees(nil))
		}
		refused()
		ann.Consent("shake") // another purpose
		refused()

		ann.Consent("nearby").Move(berlin)
		assert.Equal(t, []string{ann.ID}, bob.Sees(nil))
		ann.Do("DELETE /v1/me/consents/nearby", nil).OK()
		refused()

		ann.Consent("nearby") // the old fix is gone for good
		ann.Do("POST /v1/me/heartbeat", nil).Refused(409, "not_present")
		assert.Empty(t, bob.Sees(nil))
	})
}
